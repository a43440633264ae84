"""Makes Triton 3.9 generate its AMD code with wavesmith, and run it on the emulator."""

from __future__ import annotations

import functools
import hashlib
import os
import warnings
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, final

from triton import knobs

import wavesmith

from . import _native
from ._errors import warn_of_fallback

__all__ = ["Emulation", "emulate", "install", "uninstall"]

# This file chooses the compiler's options, so it is part of what makes the code.
_BUILD = f"{_native.BUILD}-{hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:16]}"
_LLVM_SETTINGS = ["DISABLE_LLVM_OPT", "LLVM_IR_ENABLE_DUMP", "LLVM_ENABLE_TIMING"]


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
    from triton.backends.amd.compiler import get_amd_codegen_revision

    try:
        return not get_amd_codegen_revision().startswith("wavesmith")
    except OSError:
        return False


def _replace_stages(stages: dict[str, Callable[[Any, dict[str, Any]], Any]], options: Any, strict: bool) -> None:
    features = ["--mattr=+xnack"] if knobs.compilation.enable_asan else []
    fusion = ["-ffp-contract=fast"] if options.enable_fp_fusion else []
    own_stages = dict(stages)
    compiled: dict[str, bytes] = {}
    has_fallen_back = False

    def amdgcn(ir: str, metadata: dict[str, Any]) -> Any:
        nonlocal has_fallen_back
        try:
            code = wavesmith.compile(ir, options.arch, options=[*features, *fusion])
        except wavesmith.UnsupportedError as refusal:
            if strict or not _has_own_compiler():
                raise
            warn_of_fallback("Triton", refusal)
            has_fallen_back = True
            return own_stages["amdgcn"](ir, metadata)
        _warn_of_llvm_settings()
        (kernel,) = wavesmith.inspect(code)
        metadata["name"] = kernel.name
        listing = wavesmith.disassemble(code)
        compiled[listing] = code
        if knobs.amd.dump_amdgcn:
            print(listing)
        return listing

    def hsaco(listing: str, metadata: dict[str, Any]) -> Any:
        if has_fallen_back:
            return own_stages["hsaco"](listing, metadata)
        # The listing is another if the user has overridden it.
        return compiled.pop(listing, None) or wavesmith.assemble(listing, options.arch, options=features)

    stages.update(amdgcn=amdgcn, hsaco=hsaco)


class _Hook:
    """Triton calls this with no arguments for what to add to its cache keys, and otherwise to change its stages."""

    def __init__(self, earlier: Callable[..., Any] | None, strict: bool) -> None:
        self.earlier = earlier
        self.strict = strict

    def __call__(self, *arguments: Any) -> tuple[str, str] | None:
        if not arguments:
            key, digest = self.earlier() if self.earlier else ("", "")
            # A strict compilation must not find a kernel that fell back in the cache.
            own = f"{_BUILD}-strict" if self.strict else _BUILD
            return f"{key}-{own}", f"{digest}-{own}"
        backend, stages, options, *_ = arguments
        if backend.target.backend == "hip":
            _replace_stages(stages, options, self.strict)
        if self.earlier:
            self.earlier(*arguments)
        return None


def install(*, strict: bool = False) -> None:
    """From now on, wavesmith turns Triton's LLVM IR into AMD code objects. A hook that was set before still runs.

    A kernel that wavesmith does not support goes to Triton's own code generator, with a `FallbackWarning`. With
    `strict`, it raises `UnsupportedError`.
    """
    uninstall()
    knobs.runtime.add_stages_inspection_hook = _Hook(knobs.runtime.add_stages_inspection_hook, strict)


def uninstall() -> None:
    """Gives Triton its own code generator back."""
    if isinstance(hook := knobs.runtime.add_stages_inspection_hook, _Hook):
        knobs.runtime.add_stages_inspection_hook = hook.earlier


def _taking_arrays(run: Callable[..., Any]) -> Callable[..., Any]:
    from ._triton_driver import as_tensors

    @functools.wraps(run)
    def wrapper(self: Any, *arguments: Any, **named: Any) -> Any:
        return run(self, *map(as_tensors, arguments), **{name: as_tensors(value) for name, value in named.items()})

    return wrapper


@final
class Emulation:
    """What `emulate` gives. It lasts until `close`, or the end of its `with` block."""

    def __init__(self, target: str, checks: dict[str, Any]) -> None:
        from triton.runtime import Autotuner, Heuristics, JITFunction, driver

        from ._triton_driver import Driver

        self._driver = Driver(target, checks)
        self._undo = ExitStack()
        # Reading `driver.active` would look for a real GPU.
        self._undo.callback(driver.set_active, driver._active)
        driver.set_active(self._driver)
        hook = knobs.runtime.add_stages_inspection_hook
        if not isinstance(hook, _Hook):
            self._undo.callback(uninstall)
            install()
        for launchable in [Autotuner, Heuristics, JITFunction]:
            self._undo.callback(setattr, launchable, "run", launchable.run)
            launchable.run = _taking_arrays(launchable.run)

    @property
    def cycles(self) -> int:
        """The modelled cycles of all launches so far."""
        return self._driver.cycles

    @property
    def last_report(self) -> wavesmith.Report | None:
        return self._driver.last_report

    def attach(self, tensor: object) -> None:
        """Lets kernels reach a tensor that is not among their arguments, as through a table of pointers."""
        self._driver.attached.append(tensor)

    def close(self) -> None:
        self._undo.close()

    def __enter__(self) -> Emulation:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def emulate(
    target: str = "gfx1100",
    *,
    seed: int = 0,
    races: bool = False,
    strict: bool = False,
    allow: str | Sequence[str] = (),
    max_steps: int | None = None,
) -> Emulation:
    """From now on, `kernel[grid](...)` compiles with wavesmith for `target`, and runs on the checking emulator.

    Kernels work in place on NumPy arrays and PyTorch's CPU tensors. Autotuning ranks by modelled cycles. A kernel that
    breaks a rule raises `wavesmith.Fault`. The other arguments are those of `wavesmith.run`.
    """
    return Emulation(target, {"seed": seed, "races": races, "strict": strict, "allow": allow, "max_steps": max_steps})
