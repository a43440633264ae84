"""Makes tinygrad 0.14 compile its AMD kernels with wavesmith, in place of comgr and LLVM."""

from __future__ import annotations

import struct
from typing import Any

from tinygrad.device import CompileError, Compiler, Device
from tinygrad.engine.worker import terminate_worker_pool
from tinygrad.renderer.cstyle import HIPRenderer
from tinygrad.renderer.llvmir import AMDLLVMRenderer
from tinygrad.runtime.support import compiler_amd, compiler_llvm
from tinygrad.runtime.support.elf import elf_loader

import wavesmith

from ._errors import warn_of_fallback

__all__ = ["install", "uninstall"]

# tinygrad fills in the dispatch packet and no hidden arguments, so the size must come from there.
_LOCAL_SIZE = """
extern "C" inline __attribute__((device)) unsigned long __ockl_get_local_size(unsigned axis) {
  return ((const __attribute__((address_space(4))) unsigned short *)__builtin_amdgcn_dispatch_ptr())[2 + axis];
}"""
_PROPERTIES_OFFSET = 56
# The descriptor's bits for the queue, the dispatch id, flat scratch, the private size and a dynamic stack.
_NOT_SUPPLIED = 1 << 2 | 1 << 4 | 1 << 5 | 1 << 6 | 1 << 11
_SHT_NOBITS = 8


def _problem(code: bytes) -> str | None:
    """What tinygrad's loader would get wrong about a code object, without noticing."""
    kernels = wavesmith.inspect(code)
    if len(kernels) != 1:
        return f"it has {len(kernels)} kernels"
    if any(argument.kind.startswith("hidden_") for argument in kernels[0].arguments):
        return "it reads hidden arguments"
    if b".rela.dyn\0" in code:
        return "it needs dynamic relocations"
    sections = elf_loader(code)[1]
    if any(section.header.sh_type == _SHT_NOBITS and section.name == ".bss" for section in sections):
        return "it has global variables"
    descriptor = next(section.content for section in sections if section.name == ".rodata")
    if struct.unpack_from("<H", descriptor, _PROPERTIES_OFFSET)[0] & _NOT_SUPPLIED:
        return "it needs a queue, flat scratch or a dynamic stack"
    return None


class _Compiler(Compiler):  # type: ignore[misc]
    strict = False
    # tinygrad's class for the same language.
    replaced: type

    def __init__(self, arch: str) -> None:
        self.arch = arch
        # There is no cache key: a look-up in tinygrad's disk cache costs about as much as compiling.
        super().__init__()

    def _build(self, source: str) -> bytes:
        raise NotImplementedError

    def _own_compiler(self) -> Any:
        """The compiler that tinygrad would have used, or None if its library is not installed."""
        try:
            return self.replaced(self.arch)
        except (AssertionError, AttributeError, OSError):
            return None

    def compile(self, source: str) -> bytes:
        try:
            code = self._build(source)
        except wavesmith.UnsupportedError as refusal:
            if self.strict or (own := self._own_compiler()) is None:
                raise CompileError(str(refusal)) from refusal
            warn_of_fallback("tinygrad", refusal)
            return bytes(own.compile_cached(source))
        except wavesmith.Error as error:
            raise CompileError(str(error)) from error
        if problem := _problem(code):
            raise CompileError(f"tinygrad cannot load this code object: {problem}")
        return code

    def disassemble(self, code: bytes) -> None:
        print(wavesmith.disassemble(code))


class _LlvmCompiler(_Compiler):
    replaced = compiler_llvm.AMDLLVMCompiler

    def _build(self, source: str) -> bytes:
        return wavesmith.compile(source, self.arch, language="llvm", options=["--mattr=+cumode"])


class _HipCompiler(_Compiler):
    replaced = compiler_amd.HIPCompiler

    def _build(self, source: str) -> bytes:
        if source.split("\n", 1)[0].strip() == ".text":
            return wavesmith.assemble(source, self.arch)
        if "size_t __ockl_get_local_size(" in source:
            source += _LOCAL_SIZE
        return wavesmith.compile(source, self.arch, language="hip", options=["--mattr=+cumode", "-w"])

    def _own_compiler(self) -> Any:
        own = super()._own_compiler()
        # `COMGR_PATH` may name wavesmith too.
        return None if own is None or hasattr(compiler_amd.comgr.dll, "wavesmith_version") else own


def _renderer(kind: type, target: object, strict: bool) -> object:
    """Rebuilds a renderer in one of tinygrad's worker processes, which start with nothing installed."""
    _replace(strict)
    return kind(target)


def _reduce(renderer: Any) -> tuple[object, ...]:
    return _renderer, (type(renderer), renderer.target, _Compiler.strict)


_REPLACEMENTS = [
    (compiler_amd, "HIPCompiler", _HipCompiler),
    (compiler_llvm, "AMDLLVMCompiler", _LlvmCompiler),
    (HIPRenderer, "__reduce__", _reduce),
    (AMDLLVMRenderer, "__reduce__", _reduce),
]
_ORIGINALS = [getattr(owner, name) for owner, name, _ in _REPLACEMENTS]


def _replace(strict: bool) -> None:
    _Compiler.strict = strict
    for owner, name, replacement in _REPLACEMENTS:
        setattr(owner, name, replacement)


def _forget_renderers() -> None:
    """A renderer keeps the compiler that it was made with, here and in the workers."""
    terminate_worker_pool()
    for name in Device._opened_devices:
        Device[name].cached_renderer.clear()


def install(*, strict: bool = False) -> None:
    """From now on, wavesmith compiles what tinygrad renders as HIP or as LLVM IR for an AMD GPU.

    A kernel that wavesmith does not support goes to comgr or LLVM, with a `FallbackWarning`. If tinygrad cannot load
    that library, or with `strict`, it raises tinygrad's `CompileError`.
    """
    _replace(strict)
    _forget_renderers()


def uninstall() -> None:
    """Gives tinygrad its own compilers back. Kernels that it has already compiled stay in use."""
    for (owner, name, _), original in zip(_REPLACEMENTS, _ORIGINALS, strict=True):
        setattr(owner, name, original)
    _forget_renderers()
