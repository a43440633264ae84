"""Gives arrays that share memory in Python one copy on the device."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import NDArray


@dataclass
class Member:
    index: int
    array: NDArray[Any]
    offset: int


@dataclass
class Group:
    """Arguments that overlap, and the bytes that they cover together."""

    members: list[Member]
    contents: bytearray

    def name(self) -> str:
        return "arguments " + " and ".join(str(index) for index in sorted(it.index for it in self.members))

    def changed(self, new: bytearray) -> Iterator[tuple[int, NDArray[Any], bytes]]:
        """Each member that the kernel has written, with its bytes. A read-only one is left to others that cover it."""
        merged = bytearray(self.contents)
        for member in sorted(self.members, key=lambda member: not member.array.flags.writeable):
            part = slice(member.offset, member.offset + member.array.nbytes)
            if merged[part] != new[part]:
                merged[part] = new[part]
                yield member.index, member.array, bytes(new[part])


def groups(arguments: Sequence[object]) -> list[Group]:
    """A kernel sees each array in C order. So arrays can share if they are in C order, or are the same view."""
    import numpy as np

    placed = []
    for index, array in enumerate(arguments):
        if isinstance(array, np.ndarray) and array.size:
            start = array.ctypes.data
            view = () if array.flags.c_contiguous else (start, array.shape, array.strides, array.itemsize)
            placed.append((view, start, index, array))

    found: list[Group] = []
    first = end = 0
    last_view = None
    for view, start, index, array in sorted(placed, key=lambda it: it[:3]):
        if view != last_view or start >= end:
            found.append(Group([], bytearray()))
            first = end = start
            last_view = view
        found[-1].members.append(Member(index, array, start - first))
        end = max(end, start + array.nbytes)

    shared = [group for group in found if len(group.members) > 1]
    for group in shared:
        for member in group.members:
            group.contents[member.offset : member.offset + member.array.nbytes] = member.array.tobytes()
    return shared
