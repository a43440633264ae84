"""Makes Triton 3.9 generate its AMD code with wavesmith, and run it on the emulator."""

from __future__ import annotations

import functools
import hashlib
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, final

from triton import knobs

import wavesmith

from . import _native, _triton_stages

__all__ = ["Emulation", "emulate", "install", "uninstall"]

# That file chooses the compiler's input and options, so it is part of what makes the code.
_BUILD = f"{_native.BUILD}-{hashlib.sha256(Path(_triton_stages.__file__).read_bytes()).hexdigest()[:16]}"


class _Hook:
    """Triton calls this with no arguments for what to add to its cache keys, and otherwise to change its stages."""

    def __init__(self, earlier: Callable[..., Any] | None, strict: bool, llvm_optimizer: bool) -> None:
        self.earlier = earlier
        self.strict = strict
        self.llvm_optimizer = llvm_optimizer

    def __call__(self, *arguments: Any) -> tuple[str, str] | None:
        if not arguments:
            key, digest = self.earlier() if self.earlier else ("", "")
            # A strict compilation must not find a kernel that fell back in the cache.
            own = f"{_BUILD}-{self.strict}-{self.llvm_optimizer}"
            return f"{key}-{own}", f"{digest}-{own}"
        backend, stages, options, *_ = arguments
        if backend.target.backend == "hip":
            ours = _triton_stages.Stages(backend, stages, options, self.strict, self.llvm_optimizer)
            stages.update(llir=ours.llir, amdgcn=ours.amdgcn, hsaco=ours.hsaco)
        if self.earlier:
            self.earlier(*arguments)
        return None


def install(*, strict: bool = False, llvm_optimizer: bool = False) -> None:
    """From now on, wavesmith turns Triton's LLVM IR into AMD code objects. A hook that was set before still runs.

    A kernel that wavesmith does not support goes to Triton's own code generator, with a `FallbackWarning`. With
    `strict`, it raises `UnsupportedError`.

    wavesmith optimises the IR and supplies the math functions. With `llvm_optimizer`, Triton first links ROCm's library
    and runs LLVM's optimiser, as it does without wavesmith.
    """
    uninstall()
    knobs.runtime.add_stages_inspection_hook = _Hook(knobs.runtime.add_stages_inspection_hook, strict, llvm_optimizer)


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
