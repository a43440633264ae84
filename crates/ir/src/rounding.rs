//! Rounding modes, and the fields of the hardware's MODE register that hold them.

use wavesmith_support::float::Round;

/// How an operation rounds. Front ends state it in the payload of arithmetic and conversions. The middle
/// end's first pass spells it out, so later passes see only operations that state none.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Rounding {
    Fixed(Round),
    /// As MODE says when the operation runs.
    Dynamic,
}

impl Rounding {
    pub const NEAREST: Self = Self::Fixed(Round::NearestEven);
}

/// Some bits of MODE.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct ModeField {
    offset: u64,
    bits: u64,
}

impl ModeField {
    const REGISTER: u64 = 1;
    const OFFSET_SHIFT: u64 = 6;
    const SIZE_SHIFT: u64 = 11;

    pub const F32_ROUNDING: Self = Self { offset: 0, bits: 2 };
    /// `f16` shares it.
    pub const F64_ROUNDING: Self = Self { offset: 2, bits: 2 };
    pub const ROUNDING: Self = Self { offset: 0, bits: 4 };
    pub const ROUNDING_AND_DENORMALS: Self = Self { offset: 0, bits: 8 };

    /// The operand by which `s.getreg` and `s.setreg` name it.
    pub const fn operand(self) -> u64 {
        Self::REGISTER | self.offset << Self::OFFSET_SHIFT | (self.bits - 1) << Self::SIZE_SHIFT
    }

    /// Whether the field that `operand` names has any of these bits.
    pub const fn overlaps(self, operand: u64) -> bool {
        let register = operand & 63;
        let offset = operand >> Self::OFFSET_SHIFT & 31;
        let bits = (operand >> Self::SIZE_SHIFT & 31) + 1;
        register == Self::REGISTER && offset < self.offset + self.bits && self.offset < offset + bits
    }
}
