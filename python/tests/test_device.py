"""`Device`, arrays that share memory, and Triton on the emulator."""

# mypy: disable-error-code="untyped-decorator"

from pathlib import Path

import numpy as np
import pytest
import triton
import triton.language as tl
import wavesmith
import wavesmith.triton

SOURCE = """
struct Span { int *data; int size; };
__device__ int calls;
extern "C" __global__ void twice(Span span) { calls++; for (int i = 0; i < span.size; i++) span.data[i] *= 2; }
extern "C" __global__ void carry(int *to, const int *from, int n) { for (int i = 0; i < n; i++) to[i] = from[i]; }
"""


@pytest.fixture(scope="module")
def code() -> bytes:
    return wavesmith.compile(SOURCE, "gfx1100", language="hip")


@pytest.fixture(autouse=True)
def own_cache(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))


def test_memory_and_variables_last_between_launches(code: bytes) -> None:
    device = wavesmith.Device()
    module = device.load(code)
    x = device.upload(np.arange(4, dtype="i4"), name="x")
    for _ in range(2):
        module.launch(np.array([x + 4, 3], "u8"), kernel="twice")
    assert device.read(x, 4, "i4").tolist() == [0, 4, 8, 12]
    assert device.read(module.variable("calls").address, (), "i4") == 2
    y = np.zeros(2, "i4")
    module.launch(y, x + 8, 2, kernel="carry")
    assert y.tolist() == [8, 12] and device.allocations() == [wavesmith.Allocation("x", x, 16)]
    device.free(x)
    with pytest.raises(wavesmith.Fault, match="x, which has been freed"):
        module.launch(y, x, 1, kernel="carry")
    module.unload()
    with pytest.raises(wavesmith.Error, match="has been unloaded"):
        module.launch()


def test_arrays_that_share_memory_share_it_on_the_device(code: bytes) -> None:
    x = np.arange(7, 13, dtype="i4")
    source = x[:4]
    source.flags.writeable = False
    wavesmith.run(code, x[1:5], source, 4, kernel="carry")
    assert x.tolist() == [7, 7, 7, 7, 7, 12]
    with pytest.raises(wavesmith.Fault, match="arguments 0 and 1"):
        wavesmith.run(code, x[1:], x[2:], 6, kernel="carry")
    x[2] = 9
    with pytest.raises(ValueError, match="argument 0, which is read-only"):
        wavesmith.run(code, source, x[2:], 4, kernel="carry")
    assert x.tolist() == [7, 7, 9, 7, 7, 12]


@triton.autotune([triton.Config({"BLOCK": size}, num_warps=1) for size in [1, 256]], ["n"], restore_value=["x"])
@triton.jit
def scale(x: tl.tensor, stride: tl.tensor, factor: tl.tensor, n: tl.tensor, BLOCK: tl.constexpr) -> None:
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(x + index * stride, factor * tl.load(x + index * stride, mask=index < n), mask=index < n)


@triton.jit
def show(x: tl.tensor, offset: tl.tensor) -> None:
    tl.device_print("value", tl.load(x + offset))


@pytest.mark.parametrize("processor", ["gfx942", "gfx1100"])
def test_triton_runs_in_place_and_tunes_by_cycles(processor: str) -> None:
    x = np.ones((300, 2), "f4")
    with wavesmith.triton.emulate(processor) as emulation:
        scale[lambda meta: (triton.cdiv(300, meta["BLOCK"]),)](x[:, 1], 2, 2.5, 300)
    assert (x == [1, 2.5]).all() and scale.best_config.kwargs == {"BLOCK": 256}
    assert emulation.last_report and emulation.last_report.waves == 2


def test_triton_prints_and_faults(capsys: pytest.CaptureFixture[str]) -> None:
    x = np.arange(40, 44, dtype="i4")
    with wavesmith.triton.emulate("gfx942"):
        show[(1,)](x, 2, num_warps=1)
        assert "value: 42" in capsys.readouterr().out
        with pytest.raises(wavesmith.Fault, match="offset 20 of x, which has 16 bytes"):
            show[(1,)](x, 5, num_warps=1)
