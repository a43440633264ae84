//! The sources of ALU instructions, before they are fitted to an encoding.

use wavesmith_mir::Opd;

use super::piece::Piece;

/// A register, or the constant `bits` if there is none.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Src {
    pub opd: Opd,
    pub bits: u64,
    pub neg: bool,
    pub abs: bool,
    /// If set, a 16-bit value is in the high half of `opd`, and also in the low half of this register. An
    /// instruction that cannot pick a half reads this one.
    pub shifted: Opd,
}

impl Src {
    pub const ZERO: Self = Self::constant(0);

    #[inline]
    pub const fn constant(bits: u64) -> Self {
        Self { opd: Opd::NONE, bits, neg: false, abs: false, shifted: Opd::NONE }
    }

    pub const fn float(number: f32) -> Self {
        Self::constant(number.to_bits() as u64)
    }

    #[inline]
    pub const fn is_constant(self) -> bool {
        self.opd.is_none()
    }

    #[inline]
    pub const fn is_high(self) -> bool {
        self.shifted.is_some()
    }

    /// Whether it is an inline constant that has already been given its operand code.
    #[inline]
    pub const fn is_inline(self) -> bool {
        !self.opd.is_virtual() && (is_inline_integer(self.opd.code()) || is_inline_float(self.opd.code()))
    }

    #[inline]
    pub const fn is_modified(self) -> bool {
        self.neg | self.abs | self.is_high()
    }
}

/// Whether the operand code stands for an integer from -16 to 64.
#[inline]
const fn is_inline_integer(code: u16) -> bool {
    Opd::ZERO.code() <= code && code <= Opd::int(-16).code()
}

/// Whether the operand code stands for plus or minus 0.5, 1, 2 or 4, or for 1/(2 pi).
#[inline]
const fn is_inline_float(code: u16) -> bool {
    const FIRST: u16 = wavesmith_isa::Operand::FLOAT0;
    const COUNT: u16 = 9;
    FIRST <= code && code < FIRST + COUNT
}

impl From<Opd> for Src {
    #[inline]
    fn from(opd: Opd) -> Self {
        Self { opd, ..Self::ZERO }
    }
}

impl From<u32> for Src {
    #[inline]
    fn from(bits: u32) -> Self {
        Self::constant(u64::from(bits))
    }
}

impl From<Piece> for Src {
    #[inline]
    fn from(piece: Piece) -> Self {
        match piece {
            Piece::Unit(unit) => Opd::units(unit as usize, 1).into(),
            Piece::Fixed(code) => Opd::physical(code as u16, 1).into(),
            Piece::Const(bits) => bits.into(),
            Piece::Undef => Self::ZERO,
        }
    }
}
