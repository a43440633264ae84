"""Times what a user of tinygrad, Triton or llc waits for, with LLVM and after each one-line switch.

    python xtask/clients.py [tinygrad] [triton] [llc]

It needs the package installed, and for the other side ROCm's comgr (`COMGR_PATH`), libLLVM (`LLVM_PATH`), `clang-22` and
`llc-22`. Each time is the least CPU time of two fresh processes with empty caches, for gfx1100. Nothing runs on a GPU.
"""

# mypy: disable-error-code="untyped-decorator"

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


def triton_matmuls(hook: bool) -> Callable[[], object]:
    """`triton.compile` of a matrix product at four tile sizes, as an autotuner would ask."""
    import triton
    import triton.language as tl
    from triton.backends.compiler import GPUTarget

    if hook:
        from wavesmith.triton import install

        install()

    @triton.jit
    def matmul(
        a: tl.tensor, b: tl.tensor, c: tl.tensor, n: tl.tensor, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr
    ) -> None:
        rows, columns = tl.program_id(0) * M + tl.arange(0, M), tl.program_id(1) * N + tl.arange(0, N)
        total = tl.zeros((M, N), tl.float32)
        for start in range(0, n, K):
            inner = start + tl.arange(0, K)
            left = tl.load(a + rows[:, None] * n + inner[None, :], inner[None, :] < n, 0)
            right = tl.load(b + inner[:, None] * n + columns[None, :], inner[:, None] < n, 0)
            total = tl.dot(left, right, total)
        tl.store(c + rows[:, None] * n + columns[None, :], total.to(tl.float16))

    signature = {"a": "*fp16", "b": "*fp16", "c": "*fp16", "n": "i32"} | dict.fromkeys("MNK", "constexpr")
    aligned = {(index,): [["tt.divisibility", 16]] for index in range(4)}

    def build(*tile: int) -> object:
        source = triton.compiler.ASTSource(matmul, signature, dict(zip("MNK", tile, strict=True)), aligned)
        return triton.compile(source, GPUTarget("hip", "gfx1100", 32))

    # The first compilation also hashes Triton's own files.
    build(16, 16, 16)
    return lambda: [build(*tile) for tile in [(32, 32, 32), (64, 64, 32), (128, 64, 32), (128, 128, 32)]]


WORK = {"tinygrad": tinygrad_step, "triton": triton_matmuls}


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
