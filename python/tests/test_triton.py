"""The real `triton.compile`, switched in each way, with its code run on the emulator."""

# mypy: disable-error-code="untyped-decorator"

import re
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


@triton.jit
def matmul(
    a: tl.tensor, b: tl.tensor, c: tl.tensor, n: tl.tensor, k: tl.tensor, TILE: tl.constexpr, STEP: tl.constexpr
) -> None:
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)
    inner = tl.arange(0, STEP)
    left = a + rows[:, None] * k + inner[None, :]
    right = b + inner[:, None] * n + columns[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, k, STEP):
        has_more = inner < k - start
        total = tl.dot(tl.load(left, has_more[None, :], 0.0), tl.load(right, has_more[:, None], 0.0), total)
        left += STEP
        right += STEP * n
    tl.store(c + rows[:, None] * n + columns[None, :], total.to(tl.float16))


@pytest.mark.parametrize("is_small", [False, True])
def test_the_default_matmul_for_gfx950_gives_numpys_values(is_small: bool) -> None:
    wavesmith.triton.install(strict=True)
    signature = {"a": "*fp16", "b": "*fp16", "c": "*fp16", "n": "i32", "k": "i32"}
    # What Triton's launcher notes of aligned arguments, and of tensors below 2 GiB.
    facts = {(index,): [["tt.divisibility", 16]] for index in range(5)}
    for index in range(3 if is_small else 0):
        facts[index,].append(["tt.pointer_range", 32])
    constants = {"TILE": 64, "STEP": 64}
    source = ASTSource(matmul, signature | dict.fromkeys(constants, "constexpr"), constants, facts)
    kernel = triton.compile(source, GPUTarget("hip", "gfx950", 64))
    settings = kernel.metadata
    assert is_ours(kernel) and settings.num_stages == 2 and "llvm.amdgcn.asyncmark" in kernel.asm["llir"]

    random = np.random.default_rng(0)
    m, n, k = 128, 192, 272
    a = random.normal(0, 1, (m, k)).astype(np.float16)
    b = random.normal(0, 1, (k, n)).astype(np.float16)
    c = np.zeros((m, n), np.float16)
    shape = {"grid": (m // 64, n // 64), "block": settings.num_warps * 64, "lds": settings.shared}
    wavesmith.run(kernel.asm["hsaco"], a, b, c, n, k, None, None, strict=True, **shape)
    np.testing.assert_allclose(c, a.astype(float) @ b.astype(float), rtol=1e-3, atol=1e-3)


@triton.jit
def with_assembly(out: tl.tensor, TEXT: tl.constexpr) -> None:
    tl.store(out, tl.inline_asm_elementwise(TEXT, "=s", [], tl.int32, is_pure=False, pack=1))


def build_with_assembly(text: str) -> Any:
    source = ASTSource(with_assembly, {"out": "*i32", "TEXT": "constexpr"}, {"TEXT": text})
    return triton.compile(source, GPUTarget("hip", "gfx942", 64))


def test_only_an_unsupported_kernel_falls_back() -> None:
    names_a_symbol = "s_mov_b32 $0, with_assembly@rel32@lo"
    wavesmith.triton.install()
    with pytest.warns(wavesmith.FallbackWarning, match="names a symbol") as caught:
        kernel = build_with_assembly(names_a_symbol)
    assert len(caught) == 1 and not is_ours(kernel)
    assert wavesmith.inspect(kernel.asm["hsaco"])[0].name == kernel.name == "with_assembly"
    with pytest.raises(wavesmith.Error, match="v_nonsense") as invalid:
        build_with_assembly("v_nonsense $0")
    assert not isinstance(invalid.value, wavesmith.UnsupportedError)
    wavesmith.triton.install(strict=True)
    with pytest.raises(wavesmith.UnsupportedError):
        build_with_assembly(names_a_symbol)


def test_another_build_does_not_reuse_the_cache(monkeypatch: pytest.MonkeyPatch) -> None:
    from triton.backends.amd.compiler import get_amd_codegen_revision

    wavesmith.triton.install()
    first = build("gfx1100").hash
    assert build("gfx1100").hash == first
    own = wavesmith.triton._BUILD
    monkeypatch.setattr(wavesmith.triton, "_BUILD", "another")
    assert build("gfx1100").hash != first
    monkeypatch.setenv("TRITON_AMD_CODEGEN_PATH", str(LIBRARY))
    assert re.fullmatch(r"wavesmith-[\d.]+-[0-9a-f]{16}", get_amd_codegen_revision())
    assert own.startswith(get_amd_codegen_revision())


def test_both_ways_name_a_setting_that_only_llvm_obeys(
    monkeypatch: pytest.MonkeyPatch, capfd: pytest.CaptureFixture[str]
) -> None:
    monkeypatch.setenv("TRITON_AMD_CODEGEN_PATH", str(LIBRARY))
    build("gfx942")
    assert capfd.readouterr().err == ""
    monkeypatch.setenv("DISABLE_LLVM_OPT", "disable-lsr")
    build("gfx942")
    assert "DISABLE_LLVM_OPT=disable-lsr is not honoured" in capfd.readouterr().err
    wavesmith.triton.install()
    with pytest.warns(wavesmith.CompileWarning, match="DISABLE_LLVM_OPT is not honoured"):
        build("gfx942")
