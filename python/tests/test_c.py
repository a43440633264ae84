"""What needs a C compiler: a program that uses libwavesmith, and a stand-in for the HIP runtime."""

from pathlib import Path

import pytest
from conftest import BUILD, COMMAND, ROOT, Shell

STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic"]


def test_a_c_program_uses_the_library(shell: Shell) -> None:
    capi = ROOT / "crates" / "capi"
    libraries = [f"-L{BUILD}", "-lwavesmith", "-pthread"]
    shell("cc", "-std=c99", *STRICT, "-I", capi / "include", capi / "tests" / "api.c", *libraries, "-o", "api")
    assert "works" in shell("./api", LD_LIBRARY_PATH=BUILD)
    shell("c++", *STRICT, "-fsyntax-only", "-x", "c++", capi / "include" / "wavesmith.h")


@pytest.fixture
def selftest(shell: Shell, tmp_path: Path) -> Shell:
    (tmp_path / "lib").mkdir()
    shell("cc", *STRICT, "-shared", "-fPIC", Path(__file__).with_name("stand_in_hip.c"), "-o", "lib/libamdhip64.so")
    return lambda *more, **rest: shell(COMMAND, "selftest", *more, ROCM_PATH=tmp_path, WAVESMITH=COMMAND, **rest)


@pytest.mark.parametrize("processor", ["gfx942:sramecc+:xnack-", "gfx1030", "gfx1100", "gfx1201"])
def test_selftest_finds_the_runtime_and_agrees_with_it(selftest: Shell, processor: str) -> None:
    count = 13 if processor == "gfx1030" else 14
    printed = selftest(PROCESSOR=processor)
    assert f"on Stand-in GPU ({processor})" in printed and f"{count} of {count} kernels agree" in printed


def test_selftest_shows_what_differs_and_what_fails(selftest: Shell) -> None:
    printed = selftest(status=1, PROCESSOR="gfx90a", SPOIL="lds", REFUSE="calls")
    assert "| lds             | 1 of 1536 words differ; word 5 is" in printed and "12 of 14 kernels agree" in printed
    assert "| calls           | hipModuleLaunchKernel gave error 719: launch failure |" in printed
    assert "invalid device ordinal" in selftest("--device", "1", status=1)
    assert "cannot load the HIP runtime" in selftest("--runtime", "./missing.so", status=1)
