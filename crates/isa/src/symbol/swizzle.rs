//! The offset of `ds_swizzle_b32`.

use crate::{Generation, Target};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Swizzle {
    /// Two bits for each lane of a group of four say which lane it reads.
    QuadPerm(u8),
    /// Within 32 lanes, lane `i` reads `(i & and | or) ^ xor`.
    Bitmask {
        and: u8,
        or: u8,
        xor: u8,
    },
    /// This and the next exist from gfx9 on.
    Rotate {
        right: bool,
        count: u8,
    },
    Fft(u8),
}

impl Swizzle {
    pub const LANE_MASK: u8 = 31;

    pub const fn pack(self) -> u16 {
        match self {
            Self::QuadPerm(lanes) => 0x8000 | lanes as u16,
            Self::Bitmask { and, or, xor } => and as u16 | (or as u16) << 5 | (xor as u16) << 10,
            Self::Rotate { right, count } => 0xc000 | (right as u16) << 10 | (count as u16) << 5,
            Self::Fft(mask) => 0xe000 | mask as u16,
        }
    }

    /// The pattern that packs to exactly `offset`.
    pub fn unpack(offset: u16, target: &Target) -> Option<Self> {
        let five = |shift: u32| (offset >> shift) as u8 & Self::LANE_MASK;
        let swizzle = match offset {
            ..0x8000 => Self::Bitmask { and: five(0), or: five(5), xor: five(10) },
            0x8000..0xc000 => Self::QuadPerm(offset as u8),
            _ if target.generation() < Generation::Gfx9 => return None,
            0xc000..0xe000 => Self::Rotate { right: five(10) & 1 != 0, count: five(5) },
            0xe000.. => Self::Fft(five(0)),
        };
        (swizzle.pack() == offset).then_some(swizzle)
    }
}
