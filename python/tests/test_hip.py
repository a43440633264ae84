"""wavesmith as hiprtc and as hipcc, with the tools that drive them."""

import os
import shutil
import sys
import time
from pathlib import Path

import pytest
from conftest import BUILD, COMMAND, LIBRARY, ROOT, Shell

KERNEL = '#include "value.h"\ntemplate <int n> __global__ void put(int *out) { *out = n; }\n'
KERNEL += "void launch(int *out) { put<VALUE><<<1, 1>>>(out); }\n"

# Compiles with no --offload-arch, through the library that the first argument names, and writes the code.
CLIENT = """
import ctypes, sys
hiprtc, *others = map(ctypes.CDLL, sys.argv[1:])
program, size = ctypes.c_void_p(), ctypes.c_size_t()
assert not hiprtc.hiprtcCreateProgram(ctypes.byref(program), b"__global__ void k() {}", None, 0, None, None)
assert not hiprtc.hiprtcCompileProgram(program, 0, None)
hiprtc.hiprtcGetCodeSize(program, ctypes.byref(size))
code = ctypes.create_string_buffer(size.value)
hiprtc.hiprtcGetCode(program, code)
open("k.hsaco", "wb").write(code.raw)
"""


def value_from(shell: Shell, code: str) -> int:
    choice = ["--mcpu", "gfx1100"] if code.endswith(".hipfb") else []
    return int(shell(COMMAND, "run", code, *choice, "out=-:1xi32").split()[-1])


def test_a_c_program_compiles_and_links_through_hiprtc(shell: Shell) -> None:
    shell("cc", "-Wall", "-Werror", ROOT / "crates/capi/tests/hiprtc.c", f"-L{BUILD}", "-lwavesmith", "-o", "client")
    shell("./client", LD_LIBRARY_PATH=BUILD)
    assert value_from(shell, "direct.hsaco") == value_from(shell, "linked.hsaco") == 42


def test_a_program_linked_with_rocms_versions_finds_ours(shell: Shell, tmp_path: Path) -> None:
    (tmp_path / "rocm.c").write_text("int hiprtcVersion(int *major, int *minor) { return 1; }")
    (tmp_path / "versions").write_text("hip_4.2 { hiprtcVersion; };")
    (tmp_path / "main.c").write_text(
        "int hiprtcVersion(int *, int *); int main() { int n; return hiprtcVersion(&n, &n); }"
    )
    shell("cc", "-shared", "rocm.c", "-Wl,--version-script=versions", "-o", "libamdhip64.so")
    shell("cc", "main.c", "./libamdhip64.so", "-o", "main")
    shell("./main", status=1)
    shell("./main", LD_PRELOAD=LIBRARY)


def test_the_one_line_switch_compiles_for_the_current_device(shell: Shell, tmp_path: Path) -> None:
    stand_in = Path(__file__).with_name("stand_in_hip.c")
    shell("cc", "-shared", "-fPIC", stand_in, "-Wl,-soname,libamdhip64.so.7", "-o", "runtime.so")
    folder = shell(sys.executable, "-m", "wavesmith.hiprtc", XDG_CACHE_HOME=tmp_path).strip()
    client = [sys.executable, "-c", CLIENT, "libhiprtc.so.7", "./runtime.so"]
    shell(*client, LD_LIBRARY_PATH=folder, PROCESSOR="gfx90a:xnack-")
    assert shell(COMMAND, "info", "k.hsaco").startswith("gfx90a:xnack-")


@pytest.fixture
def project(tmp_path: Path) -> Path:
    (tmp_path / "hipcc").symlink_to(COMMAND)
    (tmp_path / "put.hip").write_text(KERNEL)
    set_value(tmp_path, 1, age=60)
    return tmp_path


def set_value(project: Path, value: int, age: int) -> None:
    """ccache does not trust a file that has only just changed, so `age` dates it back."""
    (project / "value.h").write_text(f"#define VALUE {value}\n")
    os.utime(project / "value.h", (time.time() - age,) * 2)


@pytest.mark.skipif(not shutil.which("ninja"), reason="needs Ninja")
def test_ninja_rebuilds_when_a_header_changes(shell: Shell, project: Path) -> None:
    (project / "build.ninja").write_text(
        "rule device\n"
        "  command = ./hipcc --genco --offload-arch=gfx1100 -MD -MT $out -MF $out.d -c $in -o $out\n"
        "  depfile = $out.d\n"
        "  deps = gcc\n"
        "build put.hipfb: device put.hip\n"
    )
    shell("ninja")
    assert value_from(shell, "put.hipfb") == 1 and "no work to do" in shell("ninja")
    set_value(project, 2, age=-60)
    shell("ninja")
    assert value_from(shell, "put.hipfb") == 2


@pytest.mark.skipif(not shutil.which("ccache"), reason="needs ccache")
def test_ccache_keeps_results_and_notices_a_header(shell: Shell, project: Path) -> None:
    cache = {"CCACHE_DIR": project / "cache", "CCACHE_SLOPPINESS": "include_file_ctime"}
    command = ["ccache", "./hipcc", "--genco", "--offload-arch=gfx1100", "-MD", "-c", "put.hip", "-o", "put.hipfb"]
    for value in [1, 1, 2, 1]:
        set_value(project, value, age=60)
        shell(*command, **cache)
        assert value_from(shell, "put.hipfb") == value and "value.h" in (project / "put.d").read_text()
    counts = dict(line.split("\t") for line in shell("ccache", "--print-stats", **cache).splitlines())
    assert int(counts["direct_cache_hit"]) + int(counts["preprocessed_cache_hit"]) == 2 == int(counts["cache_miss"])
