"""The Python interface."""

import pickle
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import wavesmith
from conftest import ROOT, Shell

SCALE = """
kernel void scale(global float *out, global const float *in, float factor, char add, local float *tile) {
  tile[get_local_id(0)] = in ? in[get_global_id(0)] : 1;
  out[get_global_id(0)] = tile[get_local_id(0)] * factor * TIMES + add;
}"""


def scale(target: str | list[str] = "gfx1100") -> bytes:
    return wavesmith.compile(SCALE, target, language="opencl", options=["-DTIMES=2"])


def test_arrays_and_numbers_reach_the_kernel() -> None:
    given, out = np.arange(128, dtype=np.float32), np.zeros((2, 128), np.float32)
    given.flags.writeable = False
    report = wavesmith.run(scale(), out[:, ::2], given, 3, -1, wavesmith.Local(256), grid=2, block=(64, 1))
    assert (out[:, ::2].ravel() == given * 6 - 1).all() and not out[:, 1::2].any()
    assert report.waves == 4 and report.cycles > report.instructions > 0
    wavesmith.run(scale("gfx942"), out, None, np.float32(0.5), b"\x02", wavesmith.Local(4))
    assert out[0, 0] == 3


@pytest.mark.parametrize(
    ("arguments", "kind", "words"),
    [
        ((1, None, 1.0, 0), TypeError, "argument 0"),
        ((np.zeros(1, "f4"), None, 1.0, 0.5), TypeError, "argument 3 .add. has the type `char`"),
        ((np.zeros(1, "f4"), None, 1.0, 256), OverflowError, "cannot hold 256"),
        ((np.zeros(1, "f4"), None, np.float64(1), 0), wavesmith.Error, "cannot take f64; it needs f32"),
        ((np.zeros(1, "f4"), None, np.int32(1), 0), wavesmith.ArgumentError, "argument 2 .factor."),
        ((np.zeros(1, "f4"), None, 1e39, 0), OverflowError, "cannot hold 1e39"),
        ((np.zeros(1, "f4"), np.zeros(1), 1.0, 0), wavesmith.ArgumentError, "argument 1 .in. .* an array of f64"),
        ((np.zeros(1, "f4"), None, b"12345", 0), wavesmith.Error, "has 4 bytes"),
        ((np.zeros(1, "f4"), [1], 1.0, 0), TypeError, "cannot be a list"),
        ((np.frombuffer(bytes(4)[:], np.float32), None, 1.0, 0), ValueError, "read-only"),
        ((np.zeros(1, "f4"), None, 1.0), wavesmith.Error, "takes 5 arguments"),
    ],
)
def test_wrong_arguments_are_named(arguments: tuple[None, ...], kind: type[Exception], words: str) -> None:
    with pytest.raises(kind, match=words):
        wavesmith.run(scale(), *arguments, wavesmith.Local(4))


def test_numbers_take_the_types_of_llvm_ir() -> None:
    text = """define amdgpu_kernel void @k(ptr addrspace(1) %out, bfloat %a, float %b, i32 %c) {
      %wide = fpext bfloat %a to float
      %sum = fadd float %wide, %b
      store float %sum, ptr addrspace(1) %out
      ret void
    }"""
    code, out = wavesmith.compile(text, "gfx942"), np.zeros(1, np.float32)
    wavesmith.run(code, out, 1.5, 2, 3)
    assert out[0] == 3.5
    with pytest.raises(wavesmith.ArgumentError, match="argument 1 .a. has the type `bfloat`"):
        wavesmith.run(code, out, np.float16(1.5), 2, 3)
    with pytest.raises(wavesmith.ArgumentError, match="argument 3 .c. has the type `i32`"):
        wavesmith.run(code, out, 1.5, 2, 3.5)


def test_ctrl_c_stops_a_run_that_would_never_end() -> None:
    text = "kernel void k(volatile global int *p) { for (p[0] = 1; p[0];) p[1]++; }"
    code, data = wavesmith.compile(text, "gfx1100", language="opencl"), np.zeros(2, np.int32)
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        wavesmith.run(code, data, max_steps=2**62)
    assert not data.any()


def test_a_fault_leaves_the_arrays_and_keeps_what_was_printed(capsys: pytest.CaptureFixture[str]) -> None:
    text = '__global__ void k(int *p) { *p = 5; printf("at %d\\n", p[1]); assert(p[1] > 0); }'
    data = np.zeros(2, np.int32)
    with pytest.raises(wavesmith.Fault, match="assertion `p\\[1\\] > 0' failed"):
        wavesmith.run(wavesmith.compile(text, "gfx1201", language="hip"), data)
    assert capsys.readouterr().out == "at 0\n" and not data.any()


def test_a_check_warns_faults_or_is_off(recwarn: pytest.WarningsRecorder) -> None:
    text = '__global__ void k() { asm volatile("v_dual_mov_b32 v4, v0 :: v_dual_mov_b32 v5, v2" ::: "v4", "v5"); }'
    code = wavesmith.compile(text, "gfx1100", language="hip")
    with pytest.warns(wavesmith.HazardWarning, match="dual-issue-parity"):
        wavesmith.run(code)
    with pytest.raises(wavesmith.Fault, match="dual-issue-parity"):
        wavesmith.run(code, strict=True)
    wavesmith.run(code, strict=True, allow=["dual-issue-parity"])
    assert not recwarn


def test_errors_carry_their_places_and_survive_pickling() -> None:
    with pytest.raises(wavesmith.Error) as caught:
        wavesmith.compile("kernel void k() {\n  a;\n  b;\n}", "gfx1100", language="opencl")
    error = pickle.loads(pickle.dumps(caught.value))
    found = [(it.line, it.column, it.message) for it in error.diagnostics]
    assert found == [(2, 3, "unknown name `a`"), (3, 3, "unknown name `b`")] and "2 |   a;" in str(error)
    with pytest.raises(wavesmith.Error, match="gfx9999"):
        scale("gfx9999")
    with pytest.warns(wavesmith.CompileWarning, match="divides by zero"):
        wavesmith.compile("kernel void k(global int *p) { *p /= 0; }", "gfx1100", language="opencl")


def test_a_panic_is_an_error_and_the_next_compilation_is_right() -> None:
    before = scale()
    with pytest.raises(wavesmith.InternalError, match="in the pass `schedule` on `scale`"):
        wavesmith.compile(SCALE, "gfx1100", language="opencl", options=["-DTIMES=2", "-fpanic-after=schedule"])
    assert scale() == before


def test_a_run_that_memory_cannot_hold_is_an_error(shell: Shell) -> None:
    script = """
import numpy, pathlib, pytest, resource, wavesmith
code = wavesmith.compile("kernel void k(global int *p) {}", "gfx1100", language="opencl")
# The first run sets up what its thread needs.
wavesmith.run(code, None)
array = numpy.zeros(100 << 20, "u1")
for copies, words in [(1, "a buffer needs 104857600 bytes"), (2, "the emulator needs 200 MiB")]:
    used = int(pathlib.Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + copies * array.size + (50 << 20), resource.RLIM_INFINITY))
    with pytest.raises(wavesmith.Error, match=words):
        wavesmith.run(code, array)
"""
    shell(sys.executable, "-c", script)


def test_listings_assemble_back_and_bundles_list_each_target() -> None:
    code = wavesmith.compile(ROOT / "examples" / "saxpy.cl", "gfx90a:xnack-")
    listing = wavesmith.disassemble(code)
    assert "s_endpgm" in listing and wavesmith.inspect(wavesmith.assemble(listing)) == wavesmith.inspect(code)
    kernels = wavesmith.inspect(scale(["gfx942", "gfx1100"]))
    assert [(it.name, it.target, it.wave_size) for it in kernels] == [("scale", "gfx942", 64), ("scale", "gfx1100", 32)]
    assert (kernels[0].arguments[2].name, kernels[0].arguments[2].offset) == ("factor", 16)


def test_other_threads_run_meanwhile() -> None:
    """With so long a switch interval, this thread gets the lock back only if the other gives it up in native code."""
    text = "kernel void k(volatile global int *p) { for (int i = 0; i < 20000; i++) p[0] += i; }"
    code, data, events = wavesmith.compile(text, "gfx1100", language="opencl"), np.zeros(1, np.int32), []
    wavesmith.run(code, data)

    def work() -> None:
        events.append("start")
        while len(events) < 2 and time.monotonic() < deadline:
            wavesmith.compile(text, "gfx1100", language="opencl")
        events.append("end")

    interval, deadline, thread = sys.getswitchinterval(), time.monotonic() + 20, threading.Thread(target=work)
    sys.setswitchinterval(1000)
    try:
        thread.start()
        events.append("meanwhile")
        thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert events == ["start", "meanwhile", "end"]
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: scale(), range(16))) == {scale()}


def test_the_package_installs_the_command(shell: Shell, tmp_path: Path) -> None:
    command = Path(sys.executable).with_name("wavesmith")
    assert shell(sys.executable, "-m", "wavesmith", "--version") == f"wavesmith {wavesmith.__version__}\n"
    assert "cannot read" in shell(command, "info", "missing", status=1)
    (tmp_path / "llc").symlink_to(command)
    assert "s_endpgm" in shell("./llc", "-march=amdgcn", "-mcpu=gfx942", ROOT / "examples" / "squares.ll", "-o", "-")
