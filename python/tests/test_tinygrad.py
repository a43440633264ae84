"""The real tinygrad, switched in each way. Each run is a process, since tinygrad reads its settings once."""

import os
import sys
from pathlib import Path

import pytest
import wavesmith
from conftest import LIBRARY, Shell

STEP = Path(__file__).with_name("tinygrad_step.py")


@pytest.mark.parametrize(
    ("device", "workers"), [("HIP:gfx1100", "2"), ("AMDLLVM:gfx942", "0"), ("AMDLLVM:gfx1201", "1")]
)
def test_the_hook_gives_numpys_values(shell: Shell, device: str, workers: str) -> None:
    nothing = {"COMGR_PATH": STEP, "LLVM_PATH": STEP}
    assert "kernels agree" in shell(sys.executable, STEP, "hook", DEV=f"NULL:{device}", PARALLEL=workers, **nothing)


def test_comgr_path_alone_gives_numpys_values(shell: Shell) -> None:
    assert "kernels agree" in shell(sys.executable, STEP, DEV="NULL:HIP:gfx942", PARALLEL="0", COMGR_PATH=LIBRARY)


def test_both_ways_assemble_and_report_errors_and_the_hook_comes_off(shell: Shell) -> None:
    script = """
import pytest, struct, wavesmith, wavesmith.tinygrad
from tinygrad import Device
from tinygrad.device import CompileError
from tinygrad.runtime.support.elf import elf_loader

def check(compiler):
    assert "s_endpgm" in wavesmith.disassemble(compiler.compile(".text\\nstop: s_endpgm" + KERNEL))
    code = compiler.compile("const int table[] = {5, 3, 8}; __global__ void k(int *p) { *p = table[*p]; }")
    rodata = next(section.content for section in elf_loader(code)[1] if section.name == ".rodata")
    assert rodata.index(struct.pack("3i", 5, 3, 8)) == 64, "the descriptor must come first"
    with pytest.raises(CompileError) as error:
        compiler.compile("__global__ void k() { missing(); }")
    print(error.value)
    return type(compiler).__module__.split(".")[0]

KERNEL = "\\n.rodata\\n.amdhsa_kernel stop\\n.amdhsa_next_free_vgpr 1\\n.amdhsa_next_free_sgpr 1\\n.end_amdhsa_kernel"
assert check(Device["NULL"].compiler) == "tinygrad"
wavesmith.tinygrad.install()
assert check(Device["NULL"].compiler) == "wavesmith"
with pytest.raises(CompileError, match="hidden arguments"):
    Device["NULL"].compiler.compile("__global__ void k(int *p) { *p = gridDim.x; }")
wavesmith.tinygrad.uninstall()
assert check(Device["NULL"].compiler) == "tinygrad"
"""
    printed = shell(sys.executable, "-c", script, DEV="NULL:HIP:gfx1100", COMGR_PATH=wavesmith.library_path())
    assert printed.count("unknown name `missing`") == 3


def test_only_an_unsupported_kernel_falls_back(shell: Shell) -> None:
    script = """
import pytest, wavesmith, wavesmith.tinygrad
from tinygrad import Device
from tinygrad.device import CompileError

KERNEL = '__attribute__((device)) int get() { _Complex float unused; return 7; }\\n'
KERNEL += 'extern "C" __attribute__((global)) void k(int *p) { *p = get(); }'

def refuses(source, words):
    with pytest.raises(CompileError, match=words):
        Device["NULL"].compiler.compile(source)

wavesmith.tinygrad.install(strict=True)
assert Device["NULL"].compiler.cachekey is None, "no disk cache can hold an older build's code"
refuses(KERNEL, "not supported")
wavesmith.tinygrad.install()
refuses("__global__ void k() { missing(); }", "unknown name")
if HAS_COMGR:
    import numpy
    with pytest.warns(wavesmith.FallbackWarning, match="_Complex") as caught:
        code = Device["NULL"].compiler.compile(KERNEL)
    wavesmith.run(code, out := numpy.zeros(1, "i4"))
    assert len(caught) == 1 and out[0] == 7
else:
    refuses(KERNEL, "not supported")
"""
    for library in [STEP, LIBRARY]:
        shell(sys.executable, "-c", script.replace("HAS_COMGR", "False"), DEV="NULL:HIP:gfx1100", COMGR_PATH=library)
    if "ROCM_COMGR" not in os.environ:
        pytest.skip("falling back needs ROCm's comgr, named by ROCM_COMGR")
    comgr = os.environ["ROCM_COMGR"]
    shell(sys.executable, "-c", script.replace("HAS_COMGR", "True"), DEV="NULL:HIP:gfx1100", COMGR_PATH=comgr)
