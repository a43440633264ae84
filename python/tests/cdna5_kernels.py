"""Triton and Gluon kernels for gfx1250, each with a function that launches it and compares the result with NumPy's."""

# mypy: disable-error-code="untyped-decorator, no-untyped-def, no-untyped-call, no-any-return"

import mmap
from collections.abc import Callable
from functools import partial

import numpy as np
import triton
import triton.language as tl
from numpy.testing import assert_allclose, assert_array_equal
from numpy.typing import NDArray
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.language.amd import cdna5
from triton.tools.tensor_descriptor import TensorDescriptor
from wavesmith._triton_driver import as_tensors


def aligned(array):
    """A copy in pages of its own, since the cycles depend on where an array lies."""
    copy = np.frombuffer(mmap.mmap(-1, array.nbytes), array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def zeros(shape, dtype):
    return aligned(np.zeros(shape, dtype))


def normal(*shape: int) -> NDArray[np.float16]:
    return aligned(np.random.default_rng(shape).standard_normal(shape).astype(np.float16))


def product(a: NDArray[np.generic], b: NDArray[np.generic]) -> NDArray[np.float64]:
    return a.astype(np.float64) @ b.astype(np.float64)


@triton.jit
def matmul(a, b, c, M, N, K, ROWS: tl.constexpr, COLUMNS: tl.constexpr, DEPTH: tl.constexpr):
    row = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    column = tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS)[None, :]
    inner = tl.arange(0, DEPTH)
    left = a + row * K + inner[None, :]
    right = b + inner[:, None] * N + column
    total = tl.zeros((ROWS, COLUMNS), tl.int32 if a.dtype.element_ty.is_int() else tl.float32)
    for k in range(0, K, DEPTH):
        x = tl.load(left, mask=(row < M) & (inner[None, :] < K - k), other=0)
        y = tl.load(right, mask=(column < N) & (inner[:, None] < K - k), other=0)
        total = tl.dot(x, y, total, out_dtype=total.dtype)
        left += DEPTH
        right += DEPTH * N
    tl.store(c + row * N + column, total, mask=(row < M) & (column < N))


def run_matmul(rows: int, columns: int, depth: int, dtype: type[np.number] = np.float16) -> None:
    m, n, k = 240, 256, 496
    a = aligned((normal(m, k) * 20).astype(dtype))
    b = aligned((normal(k, n) * 20).astype(dtype))
    c = zeros((m, n), np.int32 if dtype == np.int8 else np.float32)
    matmul[triton.cdiv(m, rows), triton.cdiv(n, columns)](a, b, c, m, n, k, rows, columns, depth)
    assert_allclose(c, product(a, b), rtol=1e-4, atol=0.1)


@triton.jit
def attention(q, k, v, out, scale, LENGTH, QUERIES: tl.constexpr, KEYS: tl.constexpr, HEAD: tl.constexpr):
    query = tl.program_id(0) * QUERIES + tl.arange(0, QUERIES)
    feature = tl.arange(0, HEAD)
    queries = tl.load(q + query[:, None] * HEAD + feature[None, :])
    highest = tl.full((QUERIES,), -float("inf"), tl.float32)
    weight = tl.zeros((QUERIES,), tl.float32)
    total = tl.zeros((QUERIES, HEAD), tl.float32)
    for start in range(0, LENGTH, KEYS):
        key = start + tl.arange(0, KEYS)
        scores = tl.dot(queries, tl.load(k + key[None, :] * HEAD + feature[:, None])) * scale
        scores = tl.where(query[:, None] >= key[None, :], scores, -1e6)
        higher = tl.maximum(highest, tl.max(scores, 1))
        odds = tl.exp2(scores - higher[:, None])
        decay = tl.exp2(highest - higher)
        weight = weight * decay + tl.sum(odds, 1)
        values = tl.load(v + key[:, None] * HEAD + feature[None, :])
        total = tl.dot(odds.to(tl.float16), values, total * decay[:, None])
        highest = higher
    tl.store(out + query[:, None] * HEAD + feature[None, :], (total / weight[:, None]).to(tl.float16))


def run_attention(queries: int, keys: int, head: int) -> None:
    length = 256
    q, k, v = normal(3, length, head)
    out = zeros(q.shape, q.dtype)
    attention[(length // queries,)](q, k, v, out, head**-0.5, length, queries, keys, head)
    odds = np.tril(np.exp2(product(q, k.T) * head**-0.5))
    assert_allclose(out, product(odds / odds.sum(1, keepdims=True), v), atol=3e-3)


@triton.jit
def scaled_matmul(a, a_scales, b, b_scales, c, K, SIZE: tl.constexpr, FORMAT: tl.constexpr, PER_BYTE: tl.constexpr):
    edge = tl.arange(0, SIZE)
    total = tl.zeros((SIZE, SIZE), tl.float32)
    for k in range(0, K, 256):
        byte = k // PER_BYTE + tl.arange(0, 256 // PER_BYTE)
        scale = edge[:, None] * (K // 32) + k // 32 + tl.arange(0, 8)[None, :]
        x = tl.load(a + edge[:, None] * (K // PER_BYTE) + byte[None, :])
        y = tl.load(b + byte[:, None] * SIZE + edge[None, :])
        total = tl.dot_scaled(x, tl.load(a_scales + scale), FORMAT, y, tl.load(b_scales + scale), FORMAT, total)
    tl.store(c + edge[:, None] * SIZE + edge[None, :], total)


def run_scaled_matmul(size: int, format: str) -> None:
    k = 1024
    random = np.random.default_rng(0)
    if format == "e2m1":
        codes = random.integers(0, 16, (2, size, k), np.uint8)
        values = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6])[codes & 7] * np.where(codes & 8, -1, 1)
        packed = codes[..., ::2] | codes[..., 1::2] << 4
    else:
        packed = (normal(2, size, k).view(np.uint16) >> 8).astype(np.uint8)
        values = (packed.astype(np.uint16) << 8).view(np.float16)
    scales = random.integers(124, 130, (2, size, k // 32), np.uint8)
    values = values * np.exp2(scales - 127.0).repeat(32, axis=2)
    c = zeros((size, size), np.float32)
    per_byte = k // packed.shape[2]
    scaled_matmul[(1,)](*map(aligned, [packed[0], scales[0], packed[1].T, scales[1]]), c, k, size, format, per_byte)
    assert_allclose(c, product(values[0], values[1].T), rtol=1e-4, atol=0.01)


@triton.jit
def described_matmul(a, b, c, M, N, K, TILE: tl.constexpr):
    left = tl.make_tensor_descriptor(a, [M, K], [K, 1], [TILE, 64])
    right = tl.make_tensor_descriptor(b, [K, N], [N, 1], [64, TILE])
    result = tl.make_tensor_descriptor(c, [M, N], [N, 1], [TILE, TILE])
    row = tl.program_id(0) * TILE
    column = tl.program_id(1) * TILE
    total = tl.zeros((TILE, TILE), tl.float32)
    for k in range(0, K, 64):
        total = tl.dot(left.load([row, k]), right.load([k, column]), total)
    result.store([row, column], total)


@gluon.jit
def tensor_copy_matmul(a, b, c, M, N, K, TILE: gl.constexpr):
    """Two buffers for each factor: one is filled by a tensor copy while the other is multiplied."""
    DEPTH: gl.constexpr = 64
    SUMS: gl.constexpr = gl.amd.AMDWMMALayout(3, True, [[0, 1], [1, 0]], [], [16, 16, 32])
    LEFT: gl.constexpr = gl.PaddedSharedLayout.with_identity_for([[DEPTH, 8]], [TILE, DEPTH], [1, 0])
    RIGHT: gl.constexpr = gl.PaddedSharedLayout.with_identity_for([[TILE, 16]], [DEPTH, TILE], [1, 0])
    RESULT: gl.constexpr = gl.SwizzledSharedLayout(1, 1, 1, [1, 0])
    left = cdna5.tdm.make_tensor_descriptor(a, [M, K], [K, 1], [TILE, DEPTH], LEFT)
    right = cdna5.tdm.make_tensor_descriptor(b, [K, N], [N, 1], [DEPTH, TILE], RIGHT)
    result = cdna5.tdm.make_tensor_descriptor(c, [M, N], [N, 1], [TILE, TILE], RESULT)
    lefts = gl.allocate_shared_memory(gl.float16, [2, TILE, DEPTH], LEFT)
    rights = gl.allocate_shared_memory(gl.float16, [2, DEPTH, TILE], RIGHT)
    row = gl.program_id(0) * TILE
    column = gl.program_id(1) * TILE
    cdna5.tdm.async_load(left, [row, 0], lefts.index(0))
    cdna5.tdm.async_load(right, [0, column], rights.index(0))
    total = gl.zeros((TILE, TILE), gl.float32, SUMS)
    for step in range(gl.cdiv(K, DEPTH)):
        following = (step + 1) * DEPTH
        cdna5.tdm.async_load(left, [row, following], lefts.index((step + 1) % 2))
        cdna5.tdm.async_load(right, [following, column], rights.index((step + 1) % 2))
        cdna5.tdm.async_wait(2)
        x = lefts.index(step % 2).load(gl.DotOperandLayout(0, SUMS, 8))
        y = rights.index(step % 2).load(gl.DotOperandLayout(1, SUMS, 8))
        total = cdna5.wmma(x, y, total)
    cdna5.tdm.async_wait(0)
    cdna5.tdm.async_store(result, [row, column], gl.allocate_shared_memory(gl.float32, [TILE, TILE], RESULT, total))
    cdna5.tdm.async_wait(0)


def run_tiled(kernel: triton.JITFunction, tile: int) -> None:
    m, n, k = 200, 240, 496
    a = normal(m, k)
    b = normal(k, n)
    c = zeros((m, n), np.float32)
    kernel[triton.cdiv(m, tile), triton.cdiv(n, tile)](a, b, c, m, n, k, tile)
    assert_allclose(c, product(a, b), atol=1e-3)


@gluon.jit
def gather_rows(table, indices, out, ROWS):
    """A tensor copy fetches 16 rows by their indices."""
    PLAIN: gl.constexpr = gl.SwizzledSharedLayout(1, 1, 1, [1, 0])
    TILE: gl.constexpr = gl.BlockedLayout([1, 4], [2, 16], [4, 1], [1, 0])
    EVERY_LANE: gl.constexpr = gl.SliceLayout(1, gl.BlockedLayout([16, 1], [1, 32], [1, 4], [1, 0]))
    source = cdna5.tdm.make_tensor_descriptor(table, [ROWS, 64], [64, 1], [16, 64], PLAIN)
    tile = gl.allocate_shared_memory(gl.int32, [16, 64], PLAIN)
    cdna5.tdm.async_gather(source, gl.load(indices + gl.arange(0, 16, EVERY_LANE)), tile)
    cdna5.tdm.async_wait(0)
    cells = gl.arange(0, 16, gl.SliceLayout(1, TILE))[:, None] * 64 + gl.arange(0, 64, gl.SliceLayout(0, TILE))[None, :]
    gl.store(out + cells, tile.load(TILE))


def run_gather() -> None:
    table = aligned(np.arange(100 * 64, dtype=np.int32).reshape(100, 64))
    indices = np.arange(16, dtype=np.int32) * 37 % 100
    out = zeros((16, 64), np.int32)
    gather_rows[(1,)](table, indices, out, 100)
    assert_array_equal(out, table[indices])


@gluon.jit
def copy_through_barrier(source, out):
    """A tensor copy tells a barrier in LDS when it is done, and an asynchronous store takes the tile away."""
    PLAIN: gl.constexpr = gl.SwizzledSharedLayout(1, 1, 1, [2, 1, 0])
    TILE: gl.constexpr = gl.BlockedLayout([1, 1, 4], [1, 4, 8], [4, 1, 1], [2, 1, 0])
    tensor = cdna5.tdm.make_tensor_descriptor(source, [5, 10, 40], [400, 40, 1], [4, 8, 32], PLAIN)
    tile = gl.allocate_shared_memory(gl.int32, [4, 8, 32], PLAIN)
    barrier = gl.allocate_shared_memory(gl.int64, [1], cdna5.mbarrier.MBarrierLayout())
    cdna5.mbarrier.init(barrier, gl.num_warps())
    cdna5.tdm.async_load(tensor, [2, 4, 16], tile, mbarrier=barrier)
    cdna5.mbarrier.wait(barrier, 0)
    plane = gl.arange(0, 4, gl.SliceLayout(1, gl.SliceLayout(2, TILE)))[:, None, None]
    row = gl.arange(0, 8, gl.SliceLayout(0, gl.SliceLayout(2, TILE)))[None, :, None]
    column = gl.arange(0, 32, gl.SliceLayout(0, gl.SliceLayout(1, TILE)))[None, None, :]
    cdna5.async_copy.shared_to_global(out + plane * 256 + row * 32 + column, tile)
    cdna5.async_copy.commit_group()
    cdna5.async_copy.wait_group(0)


def run_copy_through_barrier() -> None:
    source = aligned(np.arange(2000, dtype=np.int32).reshape(5, 10, 40))
    out = aligned(np.full((4, 8, 32), -1, np.int32))
    copy_through_barrier[(1,)](source, out)
    assert_array_equal(out, np.pad(source[2:, 4:, 16:], [(0, 1), (0, 2), (0, 8)]))


@triton.jit
def double_tile(source, out):
    corner = [0, 1, 2, 0, 8]
    out.store(corner, 2 * source.load(corner))


def run_host_descriptors() -> None:
    """All five dimensions, with a tile that reaches past the tensor's end."""
    source = as_tensors(aligned(np.arange(7200, dtype=np.int32).reshape(3, 4, 5, 6, 20)))
    out = as_tensors(zeros(source.shape, source.dtype))
    double_tile[(1,)](*[TensorDescriptor.from_tensor(it, [2, 2, 4, 4, 16]) for it in [source, out]])
    expected = np.zeros_like(source)
    expected[:2, 1:3, 2:, :4, 8:] = 2 * source[:2, 1:3, 2:, :4, 8:]
    assert_array_equal(out, expected)


@triton.jit
def number_cells(out, SIZE: tl.constexpr):
    cell = tl.program_id(0) * SIZE + tl.arange(0, SIZE)
    tl.store(out + cell, cell)


def run_clusters() -> None:
    out = zeros(3 * 2048, np.int32)
    number_cells[(3,)](out, 2048, num_ctas=4)
    assert_array_equal(out, np.arange(out.size))


CASES: dict[str, Callable[[], None]] = {
    "matmul": partial(run_matmul, 128, 128, 64),
    "small matmul": partial(run_matmul, 64, 64, 32),
    "matmul in 1,024 VGPRs": partial(run_matmul, 256, 256, 64),
    "matmul of bytes": partial(run_matmul, 128, 128, 128, np.int8),
    "matmul of floats": partial(run_matmul, 64, 64, 32, np.float32),
    "attention": partial(run_attention, 128, 64, 64),
    "attention with long heads": partial(run_attention, 128, 128, 128),
    "scaled fp4": partial(run_scaled_matmul, 64, "e2m1"),
    "scaled bf8": partial(run_scaled_matmul, 128, "e5m2"),
    "tensor descriptors": partial(run_tiled, described_matmul, 128),
    "tensor copies": partial(run_tiled, tensor_copy_matmul, 128),
    "tensor gather": run_gather,
    "barrier in LDS": run_copy_through_barrier,
    "descriptors from the host": run_host_descriptors,
    "clusters": run_clusters,
}
