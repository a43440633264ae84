"""The real `triton.compile`, switched in each way, with its code run on the emulator."""

# mypy: disable-error-code="untyped-decorator"

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import triton
import triton.language as tl
import wavesmith
import wavesmith.triton
from conftest import LIBRARY
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

SIZE = 32


@triton.jit
def attend(a: tl.tensor, b: tl.tensor, out: tl.tensor, scale: tl.tensor, N: tl.constexpr) -> None:
    cells = tl.arange(0, N)[:, None] * N + tl.arange(0, N)[None, :]
    scores = tl.dot(tl.load(a + tl.program_id(0) * N * N + cells), tl.load(b + cells)) * scale
    odds = tl.exp(scores - tl.max(scores, 1)[:, None])
    tl.store(out + tl.program_id(0) * N * N + cells, odds / tl.sum(odds, 1)[:, None])


def build(processor: str, **options: object) -> Any:
    signature = {"a": "*fp16", "b": "*fp16", "out": "*fp32", "scale": "fp32", "N": "constexpr"}
    target = GPUTarget("hip", processor, 64 if processor.startswith("gfx9") else 32)
    return triton.compile(ASTSource(attend, signature, {"N": SIZE}), target, options)


def is_ours(kernel: Any) -> bool:
    """LLVM ends each function of its listings with comments on its size."""
    return "; codeLenInByte" not in kernel.asm["amdgcn"]


@pytest.fixture(autouse=True)
def own_cache(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[None]:
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    yield
    wavesmith.triton.uninstall()


@pytest.mark.parametrize("way", ["hook", "library", "package's library"])
@pytest.mark.parametrize("processor", ["gfx942", "gfx1100"])
def test_kernels_give_numpys_values(way: str, processor: str, monkeypatch: pytest.MonkeyPatch) -> None:
    if way == "hook":
        wavesmith.triton.install()
    else:
        monkeypatch.setenv("TRITON_AMD_CODEGEN_PATH", str(LIBRARY) if way == "library" else wavesmith.library_path())
    kernel = build(processor, wgp_cu_mode="cu", enable_fp_fusion=True)
    assert is_ours(kernel) and kernel.name == "attend"
    assert (".amdhsa_workgroup_processor_mode 0" in kernel.asm["amdgcn"]) == (processor == "gfx1100")

    random = np.random.default_rng(0)
    a, b = random.normal(0, 1, (2, SIZE, SIZE)).astype(np.float16), random.normal(0, 1, (SIZE, SIZE)).astype(np.float16)
    out, settings = np.zeros(a.shape, np.float32), kernel.metadata
    block = settings.num_warps * settings.warp_size
    # Triton adds two pointers to scratch buffers.
    wavesmith.run(kernel.asm["hsaco"], a, b, out, 0.25, None, None, grid=2, block=block, lds=settings.shared)
    odds = np.exp(a.astype(float) @ b.astype(float) * 0.25)
    np.testing.assert_allclose(out, odds / odds.sum(2, keepdims=True), 1e-4)


def test_the_hook_keeps_an_earlier_one_and_comes_off_despite_the_cache(monkeypatch: pytest.MonkeyPatch) -> None:
    seen = []

    def earlier(*arguments: Any) -> tuple[str, str]:
        seen.append(len(arguments))
        return "earlier", "earlier"

    monkeypatch.setattr(triton.knobs.runtime, "add_stages_inspection_hook", earlier)
    wavesmith.triton.install()
    wavesmith.triton.install()
    assert is_ours(build("gfx1201")) and seen == [0, 5]
    wavesmith.triton.uninstall()
    assert not is_ours(build("gfx1201"))


def test_the_library_reports_errors(monkeypatch: pytest.MonkeyPatch) -> None:
    from triton.backends.amd.compiler import assemble_amdgcn

    monkeypatch.setenv("TRITON_AMD_CODEGEN_PATH", str(LIBRARY))
    with pytest.raises(RuntimeError, match="wavesmith.*v_nonsense"):
        assemble_amdgcn("v_nonsense v0", "gfx942", "")
