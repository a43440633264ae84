"""A kernel's arguments: on their way to the device, and back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

# NumPy takes longer to import than most kernels take to compile, so only the functions that need it import it.
if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


@dataclass(frozen=True)
class Local:
    """A pointer to `size` bytes of LDS, for OpenCL's `local` arguments."""

    size: int


@dataclass(frozen=True, eq=False)
class Image:
    """An OpenCL image, whose texels are those of `array`. The kernel's writes are copied back to it.

    The axes are the slices or the depth, the height, the width and the channels, as far as the image has them. `format`
    is a channel order, such as `"rgba"` or `"r"`. For integers of 8 or 16 bits, `-norm` or `-int` follows it.
    """

    array: NDArray[Any]
    format: str


@dataclass(frozen=True)
class Sampler:
    """An OpenCL sampler. `addressing` may also be `"clamp"`, `"repeat"`, `"mirrored-repeat"` or `"none"`."""

    filter: Literal["nearest", "linear"] = "nearest"
    addressing: str = "clamp-to-edge"
    normalized: bool = False


class Pointer(int):
    """An address in a `Device`'s memory. Adding a number of bytes gives another."""

    def __add__(self, offset: int) -> Pointer:
        return Pointer(int(self) + offset)

    def __repr__(self) -> str:
        return f"Pointer({self:#x})"


KernelArgument: TypeAlias = "NDArray[Any] | np.generic | float | bytes | Pointer | Local | Image | Sampler | None"


def raw_bytes(contents: NDArray[Any] | np.generic | bytes) -> bytes:
    if isinstance(contents, bytes | bytearray | memoryview):
        return bytes(contents)
    if contents.dtype.hasobject or not contents.dtype.isnative:
        raise TypeError(f"a kernel cannot read the dtype {contents.dtype}")
    return contents.tobytes()


def extents(given: int | Sequence[int], what: str) -> list[int]:
    sizes = list(given) if isinstance(given, Sequence) else [given]
    if not 1 <= len(sizes) <= 3 or not all(0 < size < 2**32 for size in sizes):
        raise ValueError(f"{what} must be one to three numbers above zero, not {given!r}")
    return [*sizes, 1, 1][:3]


def described(value: object, index: int) -> dict[str, Any] | None:
    """An argument as the extension module takes it. That checks it against the kernel's parameter, and packs it."""
    import numpy as np

    if isinstance(value, np.ndarray | np.generic):
        if value.dtype.hasobject or not value.dtype.isnative:
            raise TypeError(f"argument {index} has the dtype {value.dtype}, which a kernel cannot read")
        # This dtype comes from the ml_dtypes package, and its type string says only its size.
        dtype = "bf16" if value.dtype.name == "bfloat16" else value.dtype.str
        return {"contents": value.tobytes(), "dtype": dtype, "is_array": isinstance(value, np.ndarray)}
    if isinstance(value, Pointer):
        value = value.to_bytes(8, "little")
    if isinstance(value, bytes):
        return {"contents": value, "dtype": "", "is_array": False}
    if isinstance(value, int) and value.bit_length() < 128:
        return {"integer": value}
    if isinstance(value, int | float):
        return {"float": float(value)}
    if isinstance(value, Local):
        return {"local": value.size}
    if isinstance(value, Image):
        array = value.array
        return {"texels": raw_bytes(array), "dtype": array.dtype.str, "shape": array.shape, "format": value.format}
    if isinstance(value, Sampler):
        return {"sampler": f"{value.filter},{value.addressing},{'' if value.normalized else 'un'}normalized"}
    if value is None:
        return None
    raise TypeError(f"argument {index} cannot be a {type(value).__name__}")


def write_back(
    arguments: Sequence[object], contents: Sequence[bytes | None], shared: list[tuple[int, NDArray[Any], bytes]]
) -> None:
    """Changes every array that the kernel wrote, or none. `shared` has those that had one copy between them."""
    import numpy as np

    written = list(shared)
    for index, (argument, new) in enumerate(zip(arguments, contents, strict=True)):
        array = argument.array if isinstance(argument, Image) else argument
        if new and isinstance(array, np.ndarray):
            if any(np.shares_memory(array, other) for _, other, _ in written):
                raise ValueError(f"the kernel wrote to argument {index} and to another that shares its memory")
            written.append((index, array, new))
    for index, array, _ in written:
        if not array.flags.writeable:
            raise ValueError(f"the kernel wrote to argument {index}, which is read-only")
    for _, array, new in written:
        array[...] = np.frombuffer(new, array.dtype).reshape(array.shape)
