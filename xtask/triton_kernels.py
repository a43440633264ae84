"""The matrix, attention and reduction kernels whose compilation `clients.py` times."""

# mypy: disable-error-code="untyped-decorator"

from dataclasses import dataclass
from typing import Any

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.language.extra import libdevice


@triton.jit
def matmul(
    a: tl.tensor, b: tl.tensor, c: tl.tensor, n: tl.tensor, M: tl.constexpr, N: tl.constexpr, GELU: tl.constexpr
) -> None:
    rows = tl.program_id(0) * M + tl.arange(0, M)
    columns = tl.program_id(1) * N + tl.arange(0, N)
    total = tl.zeros((M, N), tl.float32)
    for start in range(0, n, 32):
        inner = start + tl.arange(0, 32)
        left = tl.load(a + rows[:, None] * n + inner[None, :], inner[None, :] < n, 0)
        right = tl.load(b + inner[:, None] * n + columns[None, :], inner[:, None] < n, 0)
        total = tl.dot(left, right, total)
    if GELU:
        total *= 0.5 + 0.5 * libdevice.tanh(0.7978846 * (total + 0.044715 * total * total * total))
    tl.store(c + rows[:, None] * n + columns[None, :], total.to(tl.float16))


@triton.jit
def attention(
    q: tl.tensor, k: tl.tensor, v: tl.tensor, out: tl.tensor, n: tl.tensor, M: tl.constexpr, CAUSAL: tl.constexpr
) -> None:
    rows = tl.program_id(0) * M + tl.arange(0, M)
    features = tl.arange(0, 64)
    queries = tl.load(q + rows[:, None] * 64 + features[None, :])
    peak = tl.full((M,), float("-inf"), tl.float32)
    weight = tl.zeros((M,), tl.float32)
    total = tl.zeros((M, 64), tl.float32)
    for start in range(0, n, 32):
        keys = start + tl.arange(0, 32)
        scores = tl.dot(queries, tl.load(k + keys[None, :] * 64 + features[:, None])) * 0.125
        if CAUSAL:
            scores = tl.where(keys[None, :] <= rows[:, None], scores, float("-inf"))
        new_peak = tl.maximum(peak, tl.max(scores, 1))
        odds = tl.exp(scores - new_peak[:, None])
        decay = tl.exp(peak - new_peak)
        values = tl.load(v + keys[:, None] * 64 + features[None, :])
        total = tl.dot(odds.to(tl.float16), values, total * decay[:, None])
        weight = weight * decay + tl.sum(odds, 1)
        peak = new_peak
    tl.store(out + rows[:, None] * 64 + features[None, :], (total / weight[:, None]).to(tl.float16))


@triton.jit
def softmax(x: tl.tensor, out: tl.tensor, n: tl.tensor, N: tl.constexpr) -> None:
    columns = tl.arange(0, N)
    cells = tl.program_id(0) * n + columns
    row = tl.load(x + cells, columns < n, float("-inf")).to(tl.float32)
    odds = tl.exp(row - tl.max(row, 0))
    tl.store(out + cells, odds / tl.sum(odds, 0), columns < n)


@triton.jit
def layer_norm(x: tl.tensor, gain: tl.tensor, out: tl.tensor, n: tl.tensor, N: tl.constexpr) -> None:
    columns = tl.arange(0, N)
    cells = tl.program_id(0) * n + columns
    row = tl.load(x + cells, columns < n, 0).to(tl.float32)
    centred = tl.where(columns < n, row - tl.sum(row, 0) / n, 0)
    scale = libdevice.rsqrt(tl.sum(centred * centred, 0) / n + 1e-5)
    tl.store(out + cells, centred * scale * tl.load(gain + columns, columns < n), columns < n)


@dataclass
class Build:
    """A kernel whose parameters are pointers to halves, then `n`, then these constants."""

    kernel: Any
    constants: dict[str, int]

    def compile(self, processor: str) -> Any:
        names = [name for name in self.kernel.arg_names if name not in self.constants]
        signature = dict.fromkeys(names, "*fp16") | {"n": "i32"} | dict.fromkeys(self.constants, "constexpr")
        aligned = {(index,): [["tt.divisibility", 16]] for index in range(len(names))}
        source = triton.compiler.ASTSource(self.kernel, signature, self.constants, aligned)
        return triton.compile(source, GPUTarget("hip", processor, 64 if processor.startswith("gfx9") else 32))


WARM_UP = Build(softmax, {"N": 64})
MIX = [
    Build(matmul, {"M": 128, "N": 128, "GELU": False}),
    Build(matmul, {"M": 64, "N": 64, "GELU": True}),
    Build(attention, {"M": 128, "CAUSAL": False}),
    Build(attention, {"M": 64, "CAUSAL": True}),
    Build(softmax, {"N": 4096}),
    Build(layer_norm, {"N": 4096}),
]
