"""Triton's kernels on a virtual gfx1250, from wavesmith and from Triton's own LLVM. `pytest -s` prints their cycles."""

from pathlib import Path

import numpy as np
import pytest
import wavesmith.triton
from cdna5_kernels import CASES, matmul

# The first has registers for five waves where LLVM's code has them for seven. The second is only one store.
SLOWER = {"scaled fp4": 1.3, "clusters": 1.3}


@pytest.fixture(autouse=True)
def own_cache(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))


@pytest.mark.parametrize("name", CASES)
def test_both_compilers_give_numpys_values_in_like_times(name: str) -> None:
    with wavesmith.triton.emulate("gfx1250") as llvm:
        wavesmith.triton.uninstall()
        CASES[name]()
    with wavesmith.triton.emulate("gfx1250", strict=True, races=True) as ours:
        wavesmith.triton.install(strict=True)
        CASES[name]()
    print(f"{name}: {ours.cycles} cycles, and LLVM's {llvm.cycles}: {ours.cycles / llvm.cycles:.2f}")
    assert ours.cycles <= SLOWER.get(name, 1.15) * llvm.cycles


def test_a_large_tile_fits_in_registers() -> None:
    sizes = {"ROWS": 256, "COLUMNS": 256, "DEPTH": 64}
    with wavesmith.triton.emulate("gfx1250"):
        pointers = [np.zeros(16, dtype) for dtype in [np.float16, np.float16, np.float32]]
        kernel = matmul.warmup(*pointers, 256, 256, 256, **sizes, grid=(1,))
    (facts,) = wavesmith.inspect(kernel.asm["hsaco"])
    assert facts.vgprs > 512 and facts.scratch_size == 0
