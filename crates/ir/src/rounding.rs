//! Rounding modes, and the fields of the hardware's MODE register that hold them.

use wavesmith_support::float::Round;

use crate::Inst;

/// How an operation rounds. Front ends state it in the `imm` of arithmetic and conversions. The middle
/// end's first pass spells it out, so later passes see only operations that state none.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Rounding {
    Fixed(Round),
    /// As MODE says when the operation runs.
    Dynamic,
}

impl Rounding {
    pub const NEAREST: Self = Self::Fixed(Round::NearestEven);
    const ALL: [Self; 5] = [
        Self::NEAREST,
        Self::Fixed(Round::Up),
        Self::Fixed(Round::Down),
        Self::Fixed(Round::TowardZero),
        Self::Dynamic,
    ];

    /// What an instruction's `imm` holds for it. Zero means that none is stated.
    pub const fn pack(self) -> u64 {
        match self {
            Self::Fixed(round) => 1 + round as u64,
            Self::Dynamic => Self::ALL.len() as u64,
        }
    }
}

impl Inst {
    /// The rounding that the instruction states, if any.
    #[inline]
    pub fn rounding(&self) -> Option<Rounding> {
        if self.imm == 0 || !(self.op.follows_rounding_mode() || self.op.expands_for_nearest()) {
            return None;
        }
        Rounding::ALL.get(self.imm as usize - 1).copied()
    }
}

impl crate::Opcode {
    /// Whether its result is defined for every rounding mode. A `RoundEven` that states a mode is C's `rint`.
    pub const fn follows_rounding_mode(self) -> bool {
        use crate::Opcode::*;
        matches!(self, FAdd | FSub | FMul | FDiv | Fma | FMulAdd | Sqrt | Ldexp | RoundEven)
            || matches!(self, FpTrunc | SiToFp | UiToFp)
    }

    /// Whether it becomes a sequence of float instructions that has to round to nearest.
    pub const fn expands_for_nearest(self) -> bool {
        use crate::Opcode::*;
        matches!(self, FRem | Round | Exp | Exp2 | Exp10 | Log | Log2 | Log10 | Sin | Cos | Pow | PowI)
            || matches!(self, UDiv | SDiv | URem | SRem)
    }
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
