"""Making code objects, and looking into them."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from . import _native
from ._errors import CompileWarning, translated

Source = str | bytes | os.PathLike[str]


@dataclass(frozen=True, kw_only=True)
class Argument:
    """One argument of a kernel. `kind` is the metadata's, such as `global_buffer` or `hidden_block_count_x`."""

    name: str | None
    type_name: str | None
    kind: str
    offset: int
    size: int


@dataclass(frozen=True, kw_only=True)
class Kernel:
    """What a kernel needs to run. Sizes are in bytes, and `occupancy` is the waves that fit on a SIMD."""

    name: str
    target: str
    arguments: tuple[Argument, ...]
    code_size: int
    wave_size: int
    max_workgroup_size: int
    vgprs: int
    agprs: int
    sgprs: int
    lds_size: int
    scratch_size: int
    has_dynamic_stack: bool
    occupancy: int
    limited_by: str


def _build(
    source: Source, language: str | None, targets: Sequence[str | None], emit: str, options: Sequence[str]
) -> bytes:
    if isinstance(options, str):
        raise TypeError("options is a list of strings, not one string")
    if isinstance(source, os.PathLike):
        name, contents = os.fsencode(source).decode(errors="replace"), Path(source).read_bytes()
    else:
        name, contents = "<source>", source.encode() if isinstance(source, str) else source
    with translated():
        built = [_native.build(name, contents, language, target, [f"--emit={emit}", *options]) for target in targets]
        for text in dict.fromkeys(parts[-1] for _, doubts in built for parts in doubts):
            warnings.warn(text, CompileWarning, stacklevel=3)
        return built[0][0] if len(built) == 1 else _native.bundle([code for code, _ in built])


def compile(
    source: Source,
    target: str | Sequence[str],
    *,
    language: Literal["llvm", "opencl", "hip"] | None = None,
    emit: Literal["hsaco", "obj", "asm"] = "hsaco",
    options: Sequence[str] = (),
) -> bytes:
    """Compiles text, bytes, or the file at a `Path`, to a code object.

    `target` is a processor such as `gfx1100` or a target id such as `gfx90a:xnack-`; several give a clang offload
    bundle. Without a `language`, a file's extension picks it, and anything else is LLVM IR. Each option is one
    string as on the command line, such as `-DN=4`, `-Iinclude`, `--mattr=+cumode` or `--link=ocml.bc`.
    """
    targets = [target] if isinstance(target, str) else target
    if len(targets) != 1 and emit != "hsaco":
        raise ValueError("only code objects can be bundled, so give one target")
    return _build(source, language, targets, emit, options)


def assemble(
    source: Source, target: str | None = None, *, emit: Literal["hsaco", "obj"] = "hsaco", options: Sequence[str] = ()
) -> bytes:
    """Assembles text in the syntax of llvm-mc. Without a `target`, the text names its own with `.amdgcn_target`."""
    return _build(source, "asm", [target], emit, options)


def disassemble(code: bytes) -> str:
    """The assembly text of a code object, or of each one in a bundle."""
    with translated():
        return _native.disassemble(code)


def inspect(code: bytes) -> list[Kernel]:
    """The kernels of a code object, or of each one in a bundle."""
    with translated():
        described = _native.inspect(code)
    return [Kernel(**{**it, "arguments": tuple(Argument(**own) for own in it["arguments"])}) for it in described]


def library_path() -> str:
    """The file to name in `COMGR_PATH` or `TRITON_AMD_CODEGEN_PATH`. Only a Python process can load it."""
    return _native.__file__
