//! The formats of typed buffer accesses.

use crate::{Generation, Target};

/// One byte as an unsigned normalised number, in every generation's encoding.
pub const DEFAULT_BUFFER_FORMAT: u8 = 1;

/// How the components are laid out, and how each is read as a number.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct BufferFormat {
    /// An index into [`Self::DATA_NAMES`].
    pub data: u8,
    pub number: u8,
}

// Sets of number formats: bit `i` is format `i`.
const INTEGERS: u8 = 0b0011_1111;
const FLOAT: u8 = 0b1000_0000;
const ALL: u8 = INTEGERS | FLOAT;
const UNCONVERTED: u8 = 0b1011_0000;
const UNSCALED: u8 = 0b0011_0011;

/// From gfx10 on, one number counts through the combinations that exist, in order.
#[rustfmt::skip]
const GFX10: [u8; 15] =
    [1, INTEGERS, ALL, INTEGERS, UNCONVERTED, ALL, ALL, ALL, INTEGERS, INTEGERS, INTEGERS, UNCONVERTED, ALL, UNCONVERTED, UNCONVERTED];
#[rustfmt::skip]
const GFX11: [u8; 15] =
    [1, INTEGERS, ALL, INTEGERS, UNCONVERTED, ALL, FLOAT, FLOAT, UNSCALED, INTEGERS, INTEGERS, UNCONVERTED, ALL, UNCONVERTED, UNCONVERTED];

impl BufferFormat {
    pub const DEFAULT: Self = Self { data: 1, number: 0 };

    #[rustfmt::skip]
    pub const DATA_NAMES: [&str; 16] = [
        "INVALID", "8", "16", "8_8", "32", "16_16", "10_11_11", "11_11_10", "10_10_10_2", "2_10_10_10", "8_8_8_8",
        "32_32", "16_16_16_16", "32_32_32", "32_32_32_32", "RESERVED_15",
    ];

    pub fn number_names(target: &Target) -> [&'static str; 8] {
        let sixth = if target.generation() < Generation::Gfx8 { "SNORM_OGL" } else { "RESERVED_6" };
        ["UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", sixth, "FLOAT"]
    }

    /// Every format of the target, in the order of `MemMods::format`.
    pub fn all(target: &Target) -> impl Iterator<Item = Self> {
        let unified = match target.generation() {
            Generation::Gfx10 => Some(&GFX10),
            generation => (generation > Generation::Gfx10).then_some(&GFX11),
        };
        (0..128).filter_map(move |index: u8| match unified {
            None => Some(Self { data: index & 15, number: index >> 4 }),
            Some(sets) => (sets.get(usize::from(index / 8))? >> (index % 8) & 1 != 0)
                .then_some(Self { data: index / 8, number: index % 8 }),
        })
    }

    pub fn decode(format: u8, target: &Target) -> Option<Self> {
        Self::all(target).nth(format.into())
    }

    pub fn encode(self, target: &Target) -> Option<u8> {
        Self::all(target).position(|other| other == self).map(|index| index as u8)
    }
}
