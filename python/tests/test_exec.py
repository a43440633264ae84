"""Programs on the virtual GPU, under the command of a cargo build and under the Python package's."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import triton
from conftest import COMMAND, Shell

SOURCES = Path(__file__).with_name("exec")
HEADERS = Path(triton.__file__).parent / "backends/amd/include"
DEVICE_LIBRARY = os.environ.get("ROCM_DEVICE_LIBRARY")
COMMANDS = {"cargo": [str(COMMAND)], "pip": [sys.executable, "-m", "wavesmith"]}


@pytest.fixture(scope="module")
def cache(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def on_gpu(shell: Shell, cache: Path) -> Shell:
    def run(*arguments: str | Path, status: int = 0, command: str = "cargo", **environment: str) -> str:
        return shell(*COMMANDS[command], "exec", *arguments, status=status, XDG_CACHE_HOME=cache, **environment)

    return run


def build(on_gpu: Shell, processor: str = "gfx1100", command: str = "cargo") -> None:
    on_gpu("--mcpu", processor, "hipcc", "--genco", SOURCES / "kernels.hip", "-o", "kernels.hsaco", command=command)
    on_gpu("cc", "-w", "-I", HEADERS, SOURCES / "runtime.c", "-lamdhip64", "-pthread", "-o", "runtime", command=command)


@pytest.mark.parametrize(
    ("command", "processor", "lanes"), [("cargo", "gfx942", 64), ("pip", "gfx1100", 32), ("pip", "gfx1250", 32)]
)
def test_the_runtime_serves_a_c_program(on_gpu: Shell, command: str, processor: str, lanes: int) -> None:
    build(on_gpu, processor, command)
    said = {
        part: on_gpu("--mcpu", processor, "--", "./runtime", part, command=command).removesuffix("done\n")
        for part in ["device", "errors", "memory", "launches", "graphs", "threads"]
    }
    assert said.pop("device") == f"{processor} has {lanes} lanes\n"
    assert said.pop("errors") == "wavesmith: warning: hipIpcGetMemHandle is not supported\n"
    assert set(said.values()) == {""}
    imports = on_gpu("readelf", "-W", "--dynamic", "--dyn-syms", "runtime")
    assert all(name in imports for name in ["[libamdhip64.so.7]", "hipMalloc@hip_4.2", "R0600@hip_6.0"])


def test_a_launch_can_ask_for_clusters(on_gpu: Shell) -> None:
    build(on_gpu, "gfx1250")
    assert on_gpu("--mcpu", "gfx1250", "./runtime", "clusters") == "done\n"


def test_faults_are_named_and_decide_the_exit_status(on_gpu: Shell) -> None:
    build(on_gpu)
    said = on_gpu("./runtime", "overrun", status=3)
    assert re.search(r"offset 32 of allocation 1, which has 32 bytes .*\n.*<add\+.*global_.*done", said, re.DOTALL)
    said = on_gpu("sh", "-c", "./runtime misuse; true", status=3)
    assert re.findall(r"\[([a-z-]+)\]", said) == ["out-of-bounds", "bad-free", "use-after-free"] and "done" in said
    said = on_gpu("./runtime", "printing", status=3)
    assert said.startswith("host says 1\ndevice says 1\nhost says 0\ndevice says 0\n")
    assert "assertion `n > 0' failed" in said and "done" in said
    assert "has code for gfx1100, and the device is gfx90a" in on_gpu("--mcpu=gfx90a", "./runtime", "device", status=1)


def test_the_checks_for_bugs_apply_to_what_a_program_compiles(on_gpu: Shell) -> None:
    on_gpu("cc", "-w", "-I", HEADERS, SOURCES / "bugs.c", "-lamdhip64", "-lhiprtc", "-o", "bugs")
    for check, body in {
        "uninitialised": "out[t] = fresh[t];",
        "out-of-bounds": "__shared__ int a[64], b[128]; a[t] = b[t] = t; __syncthreads(); out[t] = a[1] + b[1];",
        "divergent-barrier": "out[t] = 1; if (t & 1) __syncthreads(); fresh[t] = 2;",
        "global-race": "out[t] += 1;",
        "missing-release": "if (blockIdx.x) { fresh[t] = 1; __syncthreads(); atomicAdd(out, 1); }"
        " else { while (atomicAdd(out, 0) < 128) {} out[1 + t] = fresh[t]; }",
    }.items():
        said = on_gpu("--mcpu", "gfx942", "--races", "./bugs", body, status=3)
        assert f"[{check}]" in said and "bugs.hip:3" in said
    assert on_gpu("--races", "./bugs", "atomicAdd(out, t);") == ""


def test_kernels_read_textures_and_write_surfaces(on_gpu: Shell) -> None:
    build(on_gpu)
    assert on_gpu("./runtime", "textures") == "done\n"


def test_profiles_and_leaks_come_last(on_gpu: Shell) -> None:
    build(on_gpu)
    said = on_gpu("--profile", "--leaks", "./runtime", "threads")
    assert re.search(r"done\n.* 4 bytes leaked in 1 allocation\n  allocation 1: .*\n.*cycles.*\n +200 .* add\n$", said)


def test_the_programs_status_and_signals_pass_through(on_gpu: Shell, cache: Path) -> None:
    on_gpu("sh", "-c", "exit 7", status=7)
    on_gpu("sh", "-c", "kill -TERM $$", status=-signal.SIGTERM)
    assert "cannot run absent-program" in on_gpu("absent-program", status=127)
    script = "trap 'exit 9' TERM; echo ready; while :; do sleep 0.05; done"
    environment = os.environ | {"XDG_CACHE_HOME": str(cache)}
    with subprocess.Popen([COMMAND, "exec", "sh", "-c", script], stdout=subprocess.PIPE, env=environment) as process:
        assert process.stdout and process.stdout.readline() == b"ready\n"
        process.terminate()
        assert process.wait() == 9


def test_a_command_without_its_library_says_how_to_get_one(shell: Shell, tmp_path: Path) -> None:
    shutil.copy(COMMAND, tmp_path)
    assert "cargo build --release -p libwavesmith" in shell("./wavesmith", "exec", "true", status=1)


def test_caches_are_kept_apart(on_gpu: Shell) -> None:
    said = on_gpu("sh", "-c", "echo $CUPY_CACHE_DIR $CACHEDB", CUPY_CACHE_DIR="/own", CACHEDB="/own/cache.db")
    assert re.fullmatch(r"/own/wavesmith-\w+-gfx1100 /own/wavesmith-\w+-gfx1100-cache.db\n", said)


def test_tinygrad_runs_unmodified(on_gpu: Shell) -> None:
    program = "from tinygrad import Tensor; print((Tensor([1, 2, 3]) * 2).sum().item())"
    assert on_gpu(sys.executable, "-c", program, DEV="HIP", command="pip") == "12\n"


@pytest.mark.skipif(not (DEVICE_LIBRARY and shutil.which("clang-22")), reason="needs clang and ROCm's device library")
@pytest.mark.parametrize("processor", ["gfx942", "gfx1100"])
def test_clangs_program_prints_allocates_and_asserts(on_gpu: Shell, shell: Shell, processor: str) -> None:
    wrappers = Path(shell("clang-22", "-print-resource-dir").strip()) / "include/cuda_wrappers"
    headers = ["-nogpuinc", "-I", HEADERS, "-include", "__clang_hip_runtime_wrapper.h", "-isystem", wrappers]
    device = [f"--offload-arch={processor}", f"--rocm-device-lib-path={DEVICE_LIBRARY}", "--offload-compress"]
    shell("clang-22", "-x", "hip", "-O2", "-g", "-w", *headers, *device, "-c", SOURCES / "program.hip")
    on_gpu("c++", "program.o", "-lamdhip64", "-o", "program")
    said = on_gpu("--mcpu", processor, "./program")
    assert "lane 1 has a format that is longer than one packet:  2.50 -3\n" in said and "sum 264, hipSuccess" in said
    said = on_gpu("--mcpu", processor, "./program", "fail", status=3)
    assert "assertion `n == 1' failed" in said and "hipErrorAssert" in said
    assert re.search(r"program.hip:\d+ in insist.*: __global__ void insist", said)
