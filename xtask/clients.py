"""Times what a user of tinygrad, Triton or llc waits for, with LLVM and after each one-line switch.

    python xtask/clients.py [tinygrad] [triton] [llc]

It needs the package installed, and for the other side ROCm's comgr (`COMGR_PATH`), libLLVM (`LLVM_PATH`), `clang-22` and
`llc-22`. Each time is the least CPU time of two fresh processes with empty caches, for gfx1100 and, in Triton's
case, gfx942 too. Nothing runs on a GPU.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import wavesmith

ROOT = Path(__file__).resolve().parents[1]
RUNS = 2


def tinygrad_step(hook: bool) -> Callable[[], object]:
    """The first training step of a two-layer network, on a device that compiles and runs nothing."""
    from tinygrad import Context, Tensor, nn

    if hook:
        from wavesmith.tinygrad import install

        install()
    layers: list[Any] = [nn.Linear(784, 128), Tensor.relu, nn.Linear(128, 10)]
    optimizer = nn.optim.SGD(nn.state.get_parameters(layers))

    def step() -> None:
        with Context(TRAINING=1):
            guesses = Tensor.empty(64, 784).sequential(layers)
            loss = guesses.sparse_categorical_crossentropy(Tensor.empty(64, dtype="int32"))
            loss.backward().realize(*optimizer.schedule_step())

    return step


def triton_mix(hook: bool) -> Callable[[], object]:
    """`triton.compile` of matrix, attention and reduction kernels, for gfx942 and gfx1100."""
    from triton_kernels import MIX, WARM_UP

    if hook:
        from wavesmith.triton import install

        install(strict=True)
    # The first compilation also hashes Triton's own files.
    WARM_UP.compile("gfx1100")
    return lambda: [build.compile(processor) for build in MIX for processor in ["gfx942", "gfx1100"]]


WORK = {"tinygrad": tinygrad_step, "triton": triton_mix}


def in_process(client: str, hook: bool = False, **settings: str) -> float:
    def once() -> float:
        with tempfile.TemporaryDirectory() as cache:
            variables = os.environ | {"TRITON_CACHE_DIR": cache, "CACHELEVEL": "0", "PARALLEL": "0"} | settings
            return float(
                subprocess.check_output([sys.executable, __file__, "--time", client, "hook" * hook], env=variables)
            )

    return min(once() for _ in range(RUNS))


def whole_processes(*commands: list[str]) -> float:
    def once() -> float:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        for command in commands:
            subprocess.run(command, check=True, capture_output=True)
        return float(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)

    return min(once() for _ in range(5 * RUNS))


def row(name: str, theirs: float, ours: float) -> None:
    print(f"| {name} | {theirs * 1e3:,.0f} | {ours * 1e3:,.1f} | {theirs / ours:.1f} |", flush=True)


def main(clients: list[str]) -> None:
    library = wavesmith.library_path()
    print("| Switch | Before, ms | After, ms | Times as fast |\n|---|---|---|---|")
    if "tinygrad" in clients:
        hip, llvm = "NULL:HIP:gfx1100", "NULL:AMDLLVM:gfx1100"
        comgr = in_process("tinygrad", DEV=hip)
        row("tinygrad's HIP, `install()`", comgr, in_process("tinygrad", True, DEV=hip))
        row("tinygrad's HIP, `COMGR_PATH`", comgr, in_process("tinygrad", DEV=hip, COMGR_PATH=library))
        row("tinygrad's LLVM IR, `install()`", in_process("tinygrad", DEV=llvm), in_process("tinygrad", True, DEV=llvm))
    if "triton" in clients:
        own = in_process("triton")
        row("Triton, `install()`", own, in_process("triton", True))
        row("Triton, `TRITON_AMD_CODEGEN_PATH`", own, in_process("triton", TRITON_AMD_CODEGEN_PATH=library))
    if "llc" in clients:
        with tempfile.TemporaryDirectory() as folder:
            clang = [
                "clang-22",
                "-O3",
                "-target",
                "amdgcn-amd-amdhsa",
                "-mcpu=gfx1100",
                "-nogpulib",
                "-S",
                "-emit-llvm",
            ]
            subprocess.run([*clang, *ROOT.glob("xtask/kernels/*.cl")], check=True, cwd=folder)
            flags = [["-O3", "-filetype=obj", str(module)] for module in Path(folder).glob("*.ll")]
            tools = [["llc-22"], [str(ROOT / "target/release/wavesmith"), "llc"]]
            row("`wavesmith llc`", *(whole_processes(*(tool + own for own in flags)) for tool in tools))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--time"]:
        work = WORK[sys.argv[2]](bool(sys.argv[3]))
        start = time.process_time()
        work()
        print(time.process_time() - start)
    else:
        main(sys.argv[1:] or [*WORK, "llc"])
