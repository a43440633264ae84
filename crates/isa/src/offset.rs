//! The immediate offsets that memory instructions can hold.

use std::ops::RangeInclusive;

use crate::{Feature, Format, Generation, Op, OperandType, Target, Traits};

const fn unsigned(bits: u32) -> RangeInclusive<i32> {
    0..=(1 << bits) - 1
}

const fn signed(bits: u32) -> RangeInclusive<i32> {
    -(1 << (bits - 1))..=(1 << (bits - 1)) - 1
}

impl Target {
    /// The byte offsets that `op` can encode, errata aside. A paired DS access has two of this
    /// range, counted in elements. Before gfx8 a scalar offset is also a multiple of four.
    pub fn offset_range(&self, op: Op) -> RangeInclusive<i32> {
        use Generation::*;
        let Some(encoding) = self.encoding(op) else { return 0..=0 };
        match (encoding.format, self.generation()) {
            (Format::Ds, _) => unsigned(if encoding.has(Traits::TWO_OFFSETS) { 8 } else { 16 }),
            (Format::Smem, generation) => {
                let buffer = encoding.shape().src[2].ty == OperandType::Tuple(4);
                match generation {
                    Gfx6 => 0..=255 * 4,
                    Gfx7 => 0..=i32::MAX - 3,
                    Gfx12 if buffer => unsigned(23),
                    Gfx12 => signed(24),
                    Gfx9 | Gfx10 | Gfx11 if !buffer => signed(21),
                    _ => unsigned(20),
                }
            }
            (Format::Mubuf | Format::Mtbuf, generation) => {
                unsigned(if generation >= Gfx12 { 23 } else { 12 })
            }
            (Format::Flat | Format::Global | Format::Scratch, Gfx12) => signed(24),
            (Format::Flat, _) if !self.has(Feature::FlatInstOffsets) => 0..=0,
            (Format::Flat, generation) => unsigned(if generation == Gfx10 { 11 } else { 12 }),
            (Format::Global | Format::Scratch, generation) => {
                signed(if generation == Gfx10 { 12 } else { 13 })
            }
            _ => 0..=0,
        }
    }
}
