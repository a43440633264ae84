"""Running a kernel on the emulator."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from . import _native
from ._errors import HazardWarning, translated

# NumPy takes longer to import than most kernels take to compile, so only `run` imports it.
if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


@dataclass(frozen=True)
class Local:
    """A pointer to `size` bytes of LDS, for OpenCL's `local` arguments."""

    size: int


@dataclass(frozen=True, kw_only=True)
class Report:
    """What a run cost. Instructions are counted once a wave, and cycles are modelled."""

    instructions: int
    cycles: int
    waves: int
    occupancy: int


def _extents(extents: int | Sequence[int], what: str) -> list[int]:
    sizes = list(extents) if isinstance(extents, Sequence) else [extents]
    if not 1 <= len(sizes) <= 3 or not all(0 < size < 2**32 for size in sizes):
        raise ValueError(f"{what} must be one to three numbers above zero, not {extents!r}")
    return [*sizes, 1, 1][:3]


def _described(value: object, index: int) -> dict[str, Any] | None:
    """An argument as the extension module takes it. That checks it against the kernel's parameter, and packs it."""
    import numpy as np

    if isinstance(value, np.ndarray | np.generic):
        if value.dtype.hasobject or not value.dtype.isnative:
            raise TypeError(f"argument {index} has the dtype {value.dtype}, which a kernel cannot read")
        # This dtype comes from the ml_dtypes package, and its type string says only its size.
        dtype = "bf16" if value.dtype.name == "bfloat16" else value.dtype.str
        return {"contents": value.tobytes(), "dtype": dtype, "is_array": isinstance(value, np.ndarray)}
    if isinstance(value, bytes):
        return {"contents": value, "dtype": "", "is_array": False}
    if isinstance(value, int) and value.bit_length() < 128:
        return {"integer": value}
    if isinstance(value, int | float):
        return {"float": float(value)}
    if isinstance(value, Local):
        return {"local": value.size}
    if value is None:
        return None
    raise TypeError(f"argument {index} cannot be a {type(value).__name__}")


def run(
    code: bytes,
    *arguments: NDArray[Any] | np.generic | float | bytes | Local | None,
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
    import numpy as np

    passed = [_described(value, index) for index, value in enumerate(arguments)]
    shape = {"grid": _extents(grid, "grid"), "block": _extents(block, "block"), "lds": lds}
    checks = {"races": races, "strict": strict, "allow": [allow] if isinstance(allow, str) else list(allow)}
    settings = {"kernel": kernel, "seed": seed, "max_steps": max_steps, **shape, **checks}
    printed = bytearray()
    try:
        with translated():
            (instructions, cycles, waves, occupancy), contents, doubts = _native.run(code, passed, settings, printed)
    finally:
        if printed:
            sys.stdout.write(printed.decode(errors="replace"))
    for doubt in doubts:
        warnings.warn(doubt, HazardWarning, stacklevel=2)

    pairs = enumerate(zip(arguments, contents, strict=True))
    written = [(index, array, new) for index, (array, new) in pairs if new and isinstance(array, np.ndarray)]
    for place, (index, array, _) in enumerate(written):
        if not array.flags.writeable:
            raise ValueError(f"the kernel wrote to argument {index}, which is read-only")
        if any(np.shares_memory(array, other) for _, other, _ in written[:place]):
            raise ValueError(f"the kernel wrote to argument {index} and to another that shares its memory")
    for _, array, new in written:
        array[...] = np.frombuffer(new, array.dtype).reshape(array.shape)
    return Report(instructions=instructions, cycles=cycles, waves=waves, occupancy=occupancy)
