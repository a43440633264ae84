"""The real `triton.compile`, switched in each way, with its code run on the emulator."""

# mypy: disable-error-code="untyped-decorator"

import math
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
from triton.language.extra import libdevice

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


@pytest.mark.parametrize("way", ["hook", "hook after LLVM's optimiser", "library", "package's library"])
@pytest.mark.parametrize("processor", ["gfx942", "gfx1100"])
def test_kernels_give_numpys_values(way: str, processor: str, monkeypatch: pytest.MonkeyPatch) -> None:
    if way.startswith("hook"):
        wavesmith.triton.install(llvm_optimizer=way != "hook")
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


def is_optimised_by_llvm(kernel: Any) -> bool:
    return "local_unnamed_addr" in kernel.asm["llir"].split("define amdgpu_kernel")[1].splitlines()[0]


@triton.jit
def apply(x: tl.tensor, FUNCTION: tl.constexpr) -> None:
    cells = x + tl.arange(0, 64)
    tl.store(cells, FUNCTION(tl.load(cells)))


@triton.jit
def mixed_math(x: tl.tensor) -> tl.tensor:
    return libdevice.tanh(x) + libdevice.erf(x) * libdevice.log1p(x) + libdevice.pow(x, x) + tl.sin(x)


@pytest.mark.parametrize("number", [np.float32, np.float64])
def test_math_comes_from_our_library_without_llvms_optimiser(number: Any) -> None:
    x = np.linspace(0.1, 3, 64, dtype=number)
    expected = [math.tanh(it) + math.erf(it) * math.log1p(it) + it**it + math.sin(it) for it in x.tolist()]
    with wavesmith.triton.emulate("gfx942"):
        kernel = apply[1,](x, mixed_math, num_warps=1)
    assert not is_optimised_by_llvm(kernel) and re.search("declare .*@__ocml_tanh", kernel.asm["llir"])
    np.testing.assert_allclose(x, expected, 16 * np.finfo(number).eps)


@triton.jit
def chatter(x: tl.tensor) -> None:
    tl.device_print("sum", tl.sum(tl.load(x + tl.arange(0, 256))))


def test_a_kernel_that_needs_rocms_library_gets_tritons_usual_ir() -> None:
    source, target = ASTSource(chatter, {"x": "*i32"}), GPUTarget("hip", "gfx942", 64)
    wavesmith.triton.install(strict=True)
    retried = triton.compile(source, target)
    wavesmith.triton.install(strict=True, llvm_optimizer=True)
    usual = triton.compile(source, target)
    assert is_ours(retried) and is_optimised_by_llvm(retried) and retried.hash != usual.hash
    assert retried.asm["hsaco"] == usual.asm["hsaco"] and retried.metadata.shared == usual.metadata.shared > 0


@tl.core.extern
def twice(x: tl.tensor, _semantic: Any = None) -> Any:
    overloads = {(tl.float32,): ("mine_twice_tanh", tl.float32)}
    return tl.core.extern_elementwise("", "", [x], overloads, is_pure=True, _semantic=_semantic)


@triton.jit
def with_library(x: tl.tensor) -> None:
    tl.store(x, twice(tl.load(x)))


def test_a_users_library_is_linked_and_may_call_ours(tmp_path: Path) -> None:
    library = tmp_path / "mine.ll"
    library.write_text("""
        declare float @__ocml_tanh_f32(float)
        define float @mine_twice_tanh(float %x) {
          %once = call float @__ocml_tanh_f32(float %x)
          %twice = fadd float %once, %once
          ret float %twice
        }""")
    x = np.array([0.5], np.float32)
    with wavesmith.triton.emulate("gfx1100"):
        kernel = with_library[1,](x, num_warps=1, extern_libs={"mine": str(library)})
    assert not is_optimised_by_llvm(kernel) and x[0] == pytest.approx(2 * math.tanh(0.5))


def test_dumps_have_lines_and_can_be_overridden(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    wavesmith.triton.install(strict=True)
    dumps = tmp_path / "dumps"
    monkeypatch.setenv("TRITON_ALWAYS_COMPILE", "1")
    monkeypatch.setenv("TRITON_KERNEL_DUMP", "1")
    monkeypatch.setenv("TRITON_DUMP_DIR", str(dumps))
    kernel = build_with_assembly("s_movk_i32 $0, 0x1234")
    assert b".debug_line" in kernel.asm["hsaco"] and b"test_triton.py" in kernel.asm["hsaco"]
    dumped = {file.suffix: file for file in dumps.glob("*/with_assembly.*")}
    assert dumped[".amdgcn"].read_text() == kernel.asm["amdgcn"]

    dumped[".llir"].write_text(kernel.asm["llir"].replace("0x1234", "0x4321"))
    for suffix in dumped.keys() - {".llir"}:
        dumped[suffix].unlink()
    monkeypatch.setenv("TRITON_KERNEL_DUMP", "0")
    monkeypatch.setenv("TRITON_KERNEL_OVERRIDE", "1")
    monkeypatch.setenv("TRITON_OVERRIDE_DIR", str(dumps))
    assert "0x4321" in wavesmith.disassemble(build_with_assembly("s_movk_i32 $0, 0x1234").asm["hsaco"])
