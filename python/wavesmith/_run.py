"""Running a kernel on the emulator."""

from __future__ import annotations

import struct
import sys
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from . import _native
from ._build import Argument, inspect
from ._errors import HazardWarning, translated

# NumPy takes longer to import than most kernels take to compile, so only `run` imports it.
if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_FLOAT_FORMATS = {2: "<e", 4: "<f", 8: "<d"}
_FLOAT_TYPES = {"half", "_Float16", "float", "double"}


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


def _number(value: float, parameter: Argument, what: str) -> bytes:
    """A Python number has no size, so it takes the parameter's, and its type where the metadata has one."""
    is_float = parameter.type_name in _FLOAT_TYPES if parameter.type_name else isinstance(value, float)
    is_vector = (parameter.type_name or "").removeprefix("_Float16")[-1:].isdigit()
    if parameter.kind == "by_value" and parameter.size <= 8 and not is_vector:
        if is_float and parameter.size in _FLOAT_FORMATS:
            return struct.pack(_FLOAT_FORMATS[parameter.size], value)
        if isinstance(value, int):
            try:
                return value.to_bytes(parameter.size, "little", signed=value < 0)
            except OverflowError:
                raise OverflowError(f"{what} has {parameter.size} bytes, which cannot hold {value}") from None
    raise TypeError(f"{what} is a {parameter.type_name or parameter.kind}, and cannot take {value!r}")


def _passed(value: object, parameter: Argument | None, what: str) -> int | bytes | tuple[bytes] | None:
    import numpy as np

    if isinstance(value, np.ndarray | np.generic):
        if value.dtype.hasobject or not value.dtype.isnative:
            raise TypeError(f"{what} has the dtype {value.dtype}, which a kernel cannot read")
        is_buffer = isinstance(value, np.ndarray) and not (parameter and parameter.kind == "by_value")
        return (value.tobytes(),) if is_buffer else value.tobytes()
    if isinstance(value, int | float):
        # With no parameter to match, the emulator will report the wrong count or name.
        return _number(value, parameter, what) if parameter else b""
    if isinstance(value, Local):
        return value.size
    if value is None or isinstance(value, bytes):
        return value
    raise TypeError(f"{what} cannot be a {type(value).__name__}")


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
    A few rules only give a `HazardWarning`, unless `strict` is set. `allow` names the checks to turn off.
    """
    import numpy as np

    kernels = [it for it in inspect(code) if kernel in (None, it.name)]
    parameters = [it for it in kernels[0].arguments if not it.kind.startswith("hidden_")] if len(kernels) == 1 else []
    passed = [
        _passed(value, parameters[index] if index < len(parameters) else None, f"argument {index}")
        for index, value in enumerate(arguments)
    ]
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
