"""The descriptor of gfx1250's tensor copies, which Triton's kernels expect the host to make of a `TensorDescriptor`."""

from collections.abc import Mapping
from typing import Any

_SIZE = 80
# The lowest bit of each field, innermost dimension first. The innermost stride is always 1.
_SHAPE_BITS = [176, 208, 384, 416, 560]
_TILE_BITS = [240, 256, 272, 496, 592]
_STRIDE_BITS = [288, 336, 448, 512]


def _tile_of_a_wave(block: list[int], waves: int) -> list[int]:
    """Triton shares a block among the waves along its outermost dimensions."""
    tile = []
    for size in block:
        parts = min(waves, 1 << size.bit_length() - 1)
        waves //= parts
        tile.append(-(-size // parts))
    return tile


def encode(address: int, shape: list[int], strides: list[int], layout: Mapping[str, Any], waves: int) -> bytes:
    """`layout` is an item of the compiled kernel's `tensordesc_meta`."""
    element_size = layout["elem_bits"] // 8
    # The descriptor is valid, and of type 2.
    fields = [(0, 1), (64, address), (126, 2), (144, element_size.bit_length() - 1)]
    for interval, padding in layout.get("interval_padding_pairs", []):
        interval_words = interval * element_size // 4
        padding_words = padding * element_size // 4
        if interval_words and padding_words:
            fields += [(148, 1), (150, interval_words.bit_length() - 2), (153, padding_words - 1)]
    fields += zip(_SHAPE_BITS, reversed(shape), strict=False)
    fields += zip(_TILE_BITS, reversed(_tile_of_a_wave(layout["block_size"], waves)), strict=False)
    fields += zip(_STRIDE_BITS, reversed(strides[:-1]), strict=False)
    return sum(int(value) << bit for bit, value in fields).to_bytes(_SIZE, "little")
