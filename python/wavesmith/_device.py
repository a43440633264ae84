"""A virtual GPU, whose memory lasts between launches."""

from __future__ import annotations

import math
import sys
import warnings
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from . import _native, _sharing
from ._arguments import KernelArgument, Pointer, described, extents, raw_bytes, write_back
from ._errors import HazardWarning, translated

# NumPy takes longer to import than most kernels take to compile, so only the functions that need it import it.
if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import DTypeLike, NDArray


@dataclass(frozen=True, kw_only=True)
class Report:
    """What a run cost. Instructions are counted once a wave, and cycles are modelled."""

    instructions: int
    cycles: int
    waves: int
    occupancy: int


@dataclass(frozen=True)
class Allocation:
    """A stretch of a device's memory. Faults call it by `name`."""

    name: str
    address: Pointer
    size: int


def _allocation(name: str, address: int, size: int) -> Allocation:
    return Allocation(name, Pointer(address), size)


class Device:
    """One address space on the checking emulator. It runs code for any chip.

    Using memory that is not allocated raises `Fault`, whether a kernel or the host does it.
    """

    def __init__(self) -> None:
        self._native = _native.Device()

    def allocate(self, size: int, *, name: str | None = None) -> Pointer:
        """The address of `size` bytes, whose contents are undefined."""
        with translated():
            return Pointer(self._native.allocate(size, name))

    def upload(self, contents: NDArray[Any] | np.generic | bytes, *, name: str | None = None) -> Pointer:
        """The address of a new copy of `contents`, in C order."""
        raw = raw_bytes(contents)
        address = self.allocate(len(raw), name=name)
        self.write(address, raw)
        return address

    def free(self, address: int) -> None:
        with translated():
            self._native.free(address)

    def allocations(self) -> list[Allocation]:
        """What has been allocated and not freed."""
        with translated():
            return [_allocation(*parts) for parts in self._native.allocations()]

    def read(self, address: int, shape: int | Sequence[int], dtype: DTypeLike = "u1") -> NDArray[Any]:
        """A copy of the array at `address`."""
        import numpy as np

        count = math.prod(shape) if isinstance(shape, Sequence) else shape
        with translated():
            return np.frombuffer(self._native.read(address, count * np.dtype(dtype).itemsize), dtype).reshape(shape)

    def write(self, address: int, contents: NDArray[Any] | np.generic | bytes) -> None:
        with translated():
            self._native.write(address, raw_bytes(contents))

    def fill(self, address: int, size: int, pattern: np.generic | bytes = b"\0") -> None:
        """Repeats `pattern` over `size` bytes."""
        with translated():
            self._native.fill(address, size, raw_bytes(pattern))

    def copy(self, to: int, source: int, size: int) -> None:
        with translated():
            self._native.copy(to, source, size)

    def load(self, code: bytes) -> Module:
        """Loads a code object. Its variables keep their values until it is unloaded."""
        with translated():
            return Module(self, self._native.load(code))


class Module:
    """A code object that a `Device` has loaded."""

    def __init__(self, device: Device, native: _native.Module) -> None:
        self.device = device
        self._native = native

    def variable(self, name: str) -> Allocation:
        """Where a `__device__` or `__constant__` variable is."""
        with translated():
            return _allocation(*self._native.variable(name))

    def unload(self) -> None:
        with translated():
            self.device._native.unload(self._native)

    def launch(
        self,
        *arguments: KernelArgument,
        kernel: str | None = None,
        grid: int | Sequence[int] = 1,
        block: int | Sequence[int] = 1,
        lds: int = 0,
        cooperative: bool = False,
        cluster: int | Sequence[int] | None = None,
        seed: int = 0,
        races: bool = False,
        strict: bool = False,
        allow: str | Sequence[str] = (),
        max_steps: int | None = None,
    ) -> Report:
        """Runs a kernel as `wavesmith.run` does. An argument may also be a `Pointer` into the device's memory.

        In a `cooperative` launch all workgroups run at once, so that they can wait for each other.
        On gfx1250, `cluster` counts the workgroups of a cluster. The default is what the kernel was compiled for.
        """
        shape = {"grid": grid, "block": block, "lds": lds, "cooperative": cooperative, "cluster": cluster}
        checks = {"seed": seed, "races": races, "strict": strict, "allow": allow, "max_steps": max_steps}
        return self._launch(arguments, {"kernel": kernel, **shape, **checks})

    def _launch(self, arguments: Sequence[KernelArgument], given: dict[str, Any]) -> Report:
        passed = [described(value, index) for index, value in enumerate(arguments)]
        settings = given | {name: extents(given[name], name) for name in ["grid", "block"]}
        settings["cluster"] = None if given["cluster"] is None else extents(given["cluster"], "cluster")
        settings["allow"] = [given["allow"]] if isinstance(given["allow"], str) else list(given["allow"])
        printed = bytearray()
        with ExitStack() as cleanup, translated():
            cleanup.callback(lambda: printed and sys.stdout.write(printed.decode(errors="replace")))
            shared = []
            for group in _sharing.groups(arguments):
                address = self.device.upload(bytes(group.contents), name=group.name())
                cleanup.callback(self.device.free, address)
                shared.append((group, address))
                for member in group.members:
                    passed[member.index] = {**(passed[member.index] or {}), "address": address + member.offset}
            counts, contents, doubts = self.device._native.launch(self._native, passed, settings, printed)
            after = [group.changed(self.device._native.read(at, len(group.contents))) for group, at in shared]
        for doubt in doubts:
            warnings.warn(doubt, HazardWarning, stacklevel=3)
        write_back(arguments, contents, [change for changes in after for change in changes])
        instructions, cycles, waves, occupancy = counts
        return Report(instructions=instructions, cycles=cycles, waves=waves, occupancy=occupancy)


def run(
    code: bytes,
    *arguments: KernelArgument,
    kernel: str | None = None,
    grid: int | Sequence[int] = 1,
    block: int | Sequence[int] = 1,
    lds: int = 0,
    seed: int = 0,
    races: bool = False,
    strict: bool = False,
    allow: str | Sequence[str] = (),
    max_steps: int | None = None,
) -> Report:
    """Runs a kernel on the checking emulator, with `grid` workgroups of `block` work-items.

    For a pointer, the kernel gets a copy of an array in C order, and its writes are copied back if it succeeds. `None`
    is a null pointer. For a value it gets a number, or the bytes of a NumPy scalar, an array or a `bytes`. `lds` is
    the size of dynamic LDS. What the kernel prints goes to `sys.stdout`. If it breaks a rule, `Fault` is raised.
    An argument whose type is not its parameter's raises `ArgumentError`.
    A few rules only give a `HazardWarning`, unless `strict` is set. `allow` names the checks to turn off.
    """
    shape = {"grid": grid, "block": block, "lds": lds, "cooperative": False, "cluster": None}
    checks = {"seed": seed, "races": races, "strict": strict, "allow": allow, "max_steps": max_steps}
    return Device().load(code)._launch(arguments, {"kernel": kernel, **shape, **checks})
