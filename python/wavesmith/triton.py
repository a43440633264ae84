"""Makes Triton 3.9 generate its AMD code with wavesmith, in place of LLVM's back end, assembler and linker."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from triton import knobs

import wavesmith

__all__ = ["install", "uninstall"]


def _replace_stages(stages: dict[str, Callable[[Any, dict[str, Any]], Any]], options: Any) -> None:
    flags = ["-ffp-contract=fast"] * options.enable_fp_fusion + ["--mattr=+xnack"] * knobs.compilation.enable_asan
    compiled: dict[str, bytes] = {}

    def amdgcn(ir: str, metadata: dict[str, Any]) -> str:
        code = wavesmith.compile(ir, options.arch, options=flags)
        (kernel,) = wavesmith.inspect(code)
        metadata["name"] = kernel.name
        listing = wavesmith.disassemble(code)
        compiled[listing] = code
        if knobs.amd.dump_amdgcn:
            print(listing)
        return listing

    def hsaco(listing: str, metadata: dict[str, Any]) -> bytes:
        # The listing is another if the user has overridden it.
        return compiled.pop(listing, None) or wavesmith.assemble(listing, options.arch)

    stages.update(amdgcn=amdgcn, hsaco=hsaco)


class _Hook:
    """Triton calls this with no arguments for what to add to its cache keys, and otherwise to change its stages."""

    def __init__(self, earlier: Callable[..., Any] | None) -> None:
        self.earlier = earlier

    def __call__(self, *arguments: Any) -> tuple[str, str] | None:
        if not arguments:
            key, digest = self.earlier() if self.earlier else ("", "")
            return f"{key}-wavesmith-{wavesmith.__version__}", f"{digest}-wavesmith"
        backend, stages, options, *_ = arguments
        if backend.target.backend == "hip":
            _replace_stages(stages, options)
        if self.earlier:
            self.earlier(*arguments)
        return None


def install() -> None:
    """From now on, wavesmith turns Triton's LLVM IR into AMD code objects. A hook that was set before still runs."""
    if not isinstance(knobs.runtime.add_stages_inspection_hook, _Hook):
        knobs.runtime.add_stages_inspection_hook = _Hook(knobs.runtime.add_stages_inspection_hook)


def uninstall() -> None:
    """Gives Triton its own code generator back."""
    if isinstance(hook := knobs.runtime.add_stages_inspection_hook, _Hook):
        knobs.runtime.add_stages_inspection_hook = hook.earlier
