"""The last three stages of Triton's AMD compiler: to LLVM IR, to a listing, and to a code object."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable
from pathlib import Path
from types import FunctionType, SimpleNamespace
from typing import Any

from triton import knobs
from triton._C.libtriton import ir, llvm
from triton.backends.amd import compiler as amd

import wavesmith

from ._errors import warn_of_fallback

Metadata = dict[str, Any]
Stage = Callable[[Any, Metadata], Any]

_LLVM_SETTINGS = ["DISABLE_LLVM_OPT", "LLVM_IR_ENABLE_DUMP", "LLVM_ENABLE_TIMING"]
_ROCM_LIBRARIES = [str(Path(amd.__file__).parent / "lib" / name) for name in ["ocml.bc", "ockl.bc"]]


def _warn_of_llvm_settings() -> None:
    names = [name for name in _LLVM_SETTINGS if os.environ.get(name, "").lower() not in ("", "0", "false", "off")]
    if knobs.amd.dump_mir:
        names.append("TRITON_DUMP_MIR")
    if knobs.amd.swap_mir:
        names.append("TRITON_SWAP_MIR")
    for name in names:
        message = f"{name} is not honoured in code generation, which wavesmith does"
        warnings.warn(message, wavesmith.CompileWarning, stacklevel=1)


def _has_own_compiler() -> bool:
    """`TRITON_AMD_CODEGEN_PATH` may name wavesmith too, or a file that is missing."""
    try:
        return not amd.get_amd_codegen_revision().startswith("wavesmith")
    except OSError:
        return False


def _needs_llvm_optimizer(backend: Any) -> bool:
    """The address sanitiser and plugins are passes of that optimiser, and another's `make_llir` may count on it."""
    is_tritons = getattr(backend.make_llir, "__globals__", None) is vars(amd)
    return bool(knobs.compilation.enable_asan or os.environ.get("LLVM_PASS_PLUGIN_PATH") or not is_tritons)


def _link_users_libraries(module: Any, paths: list[str]) -> None:
    if users := [path for path in paths if path not in _ROCM_LIBRARIES]:
        llvm.link_extern_libs(module, users)


def _do_nothing(*_: object, **__: object) -> None:
    pass


class _IdlePassManager(ir.pass_manager):  # type: ignore[misc]
    """For a module that has been through the passes already."""

    run = _do_nothing


def _changed(module: Any, **members: object) -> SimpleNamespace:
    return SimpleNamespace(**vars(module) | members)


def _with_globals(function: Any, **names: object) -> Callable[..., str]:
    """Triton has no switch for the parts of `make_llir`. Changing a copy leaves other threads undisturbed."""
    return FunctionType(function.__code__, function.__globals__ | names)


class Stages:
    """The stages of one compilation. Between any two, the user may override the text."""

    def __init__(self, backend: Any, own: dict[str, Stage], options: Any, strict: bool, llvm_optimizer: bool) -> None:
        self._backend = backend
        self._own = dict(own)
        self._options = options
        self._strict = strict
        self._llvm_optimizer = llvm_optimizer or _needs_llvm_optimizer(backend)
        self._features = ["--mattr=+xnack"] if knobs.compilation.enable_asan else []
        # The code object of each text that a stage has given.
        self._code: dict[str, bytes] = {}
        self._has_fallen_back = False

    def _compile(self, text: str) -> bytes:
        fusion = ["-ffp-contract=fast"] if self._options.enable_fp_fusion else []
        return wavesmith.compile(text, self._options.arch, options=[*self._features, *fusion])

    def llir(self, module: Any, metadata: Metadata) -> Any:
        """IR that LLVM has not optimised, if wavesmith can compile that, and otherwise Triton's usual IR."""
        if self._llvm_optimizer:
            return self._own["llir"](module, metadata)
        make_llir = self._backend.make_llir
        bare_llvm = _changed(llvm, optimize_module=_do_nothing, link_extern_libs=_link_users_libraries)
        text = _with_globals(make_llir, llvm=bare_llvm)(module, metadata, self._options)
        try:
            self._code[text] = self._compile(text)
        except wavesmith.InternalError:
            raise
        except wavesmith.Error:
            # It may need ROCm's library, as `device_print` does. Any other error comes again in the next stage.
            idle_ir = _changed(ir, pass_manager=_IdlePassManager)
            return _with_globals(make_llir, ir=idle_ir)(module, metadata, self._options)
        return text

    def amdgcn(self, text: str, metadata: Metadata) -> Any:
        try:
            code = self._code.pop(text, None) or self._compile(text)
        except wavesmith.UnsupportedError as refusal:
            if self._strict or not _has_own_compiler():
                raise
            warn_of_fallback("Triton", refusal)
            self._has_fallen_back = True
            return self._own["amdgcn"](text, metadata)
        _warn_of_llvm_settings()
        (kernel,) = wavesmith.inspect(code)
        metadata["name"] = kernel.name
        listing = wavesmith.disassemble(code)
        self._code[listing] = code
        if knobs.amd.dump_amdgcn:
            print(listing)
        return listing

    def hsaco(self, listing: str, metadata: Metadata) -> Any:
        if self._has_fallen_back:
            return self._own["hsaco"](listing, metadata)
        return self._code.pop(listing, None) or wavesmith.assemble(listing, self._options.arch, options=self._features)
