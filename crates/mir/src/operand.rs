//! The operands of machine instructions, and the register banks that they live in.

use std::ops::Range;

use wavesmith_isa::{Feature, Operand, Target};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Bank {
    Scalar,
    Vector,
    Accumulator,
}

impl Bank {
    /// The bank of an operand code. Constants count as scalar.
    #[inline]
    pub const fn of_code(code: u16) -> Self {
        match code {
            Operand::VGPR0..Operand::AGPR0 => Self::Vector,
            Operand::AGPR0..Operand::FLAT_SCRATCH_LO => Self::Accumulator,
            _ => Self::Scalar,
        }
    }

    /// The operand code of the bank's first register.
    #[inline]
    pub const fn first_code(self) -> u16 {
        match self {
            Self::Scalar => 0,
            Self::Vector => Operand::VGPR0,
            Self::Accumulator => Operand::AGPR0,
        }
    }

    /// The multiple that the first register of a tuple must be.
    #[inline]
    pub fn alignment(self, len: u32, target: &Target) -> u32 {
        match self {
            Self::Scalar => len.next_power_of_two().min(4),
            _ if len > 1 && target.has(Feature::AlignedVgprs) => 2,
            _ => 1,
        }
    }
}

/// An operand: a run of units, a run of physical registers, a constant's operand code, or nothing.
///
/// It fills one word, since passes copy and compare operands more than anything else.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Opd(u32);

const LEN_SHIFT: u32 = 25;
const LEN_MASK: u32 = 63;
const INDEX_MASK: u32 = (1 << LEN_SHIFT) - 1;
const PHYSICAL: u32 = 1 << 31;

impl Opd {
    pub const NONE: Self = Self::physical(u16::MAX, 0);
    /// Stands for the instruction's [literal](crate::Payload::Literal).
    pub const LITERAL: Self = Self::physical(Operand::LITERAL, 1);
    pub const M0: Self = Self::physical(Operand::M0, 1);
    pub const NULL: Self = Self::physical(Operand::NULL, 1);
    pub const ZERO: Self = Self::int(0);
    pub const MAX_UNITS: usize = INDEX_MASK as usize;
    /// A power of two above every operand code, with room to spare.
    pub const CODES: usize = 2048;
    /// The integers that need no literal.
    pub const INLINE_INTEGERS: std::ops::RangeInclusive<i32> = -16..=64;

    #[inline]
    pub const fn units(first: usize, len: u32) -> Self {
        Self(len << LEN_SHIFT | first as u32)
    }

    #[inline]
    pub const fn physical(code: u16, len: u32) -> Self {
        Self(PHYSICAL | len << LEN_SHIFT | code as u32)
    }

    /// One of the [inline integers](Self::INLINE_INTEGERS). The negative ones follow 64.
    #[inline]
    pub const fn int(value: i32) -> Self {
        let index = if value < 0 { 64 - value } else { value };
        Self::physical(Operand::INT0 + index as u16, 1)
    }

    #[inline]
    pub const fn is_none(self) -> bool {
        self.0 == Self::NONE.0
    }

    #[inline]
    pub const fn is_some(self) -> bool {
        !self.is_none()
    }

    #[inline]
    pub const fn is_virtual(self) -> bool {
        self.0 & PHYSICAL == 0
    }

    /// The number of units or registers.
    #[inline]
    #[expect(clippy::len_without_is_empty, reason = "`is_none` says that")]
    pub const fn len(self) -> u32 {
        self.0 >> LEN_SHIFT & LEN_MASK
    }

    /// Whether any is longer than one register.
    #[inline(always)]
    pub fn any_is_tuple(operands: &[Self]) -> bool {
        Self(operands.iter().fold(0, |bits, opd| bits | opd.0)).len() > 1
    }

    /// The first unit, or the first operand code.
    #[inline]
    pub const fn first(self) -> usize {
        (self.0 & INDEX_MASK) as usize
    }

    /// The units, or the operand codes.
    #[inline]
    pub const fn range(self) -> Range<usize> {
        self.first()..self.first() + self.len() as usize
    }

    /// Does nothing for an operand that is not virtual.
    ///
    /// This is the innermost loop of most passes, and most operands are one unit. So the first is visited apart, and
    /// pays nothing for setting up a loop.
    #[inline(always)]
    pub fn for_each_unit(self, mut visit: impl FnMut(usize)) {
        // As a signed number, a physical operand is shorter than any virtual one.
        let has_units = |count: i32| self.0 as i32 >= count << LEN_SHIFT;
        if has_units(1) {
            visit(self.first());
            if has_units(2) {
                for unit in self.first() + 1..self.range().end {
                    visit(unit);
                }
            }
        }
    }

    #[inline]
    pub const fn part(self, offset: u32, len: u32) -> Self {
        Self(((self.0 & (PHYSICAL | INDEX_MASK)) + offset) | len << LEN_SHIFT)
    }

    /// Both operands must be virtual, or both physical.
    #[inline]
    pub const fn overlaps(self, other: Self) -> bool {
        self.first() < other.range().end && other.first() < self.range().end
    }

    /// With no early exit, it tests them all at once.
    #[inline(always)]
    pub fn overlaps_any(self, others: &[Self]) -> bool {
        let bounds = |opd: Self| (opd.first() as i32, opd.first() as i32 + opd.len() as i32);
        let (start, end) = bounds(self);
        others
            .iter()
            .map(|&other| bounds(other))
            .fold(false, |found, other| found | (start < other.1) & (other.0 < end))
    }

    #[inline]
    pub const fn is_literal(self) -> bool {
        !self.is_virtual() && self.code() == Operand::LITERAL
    }

    #[inline]
    pub const fn is_exec(self) -> bool {
        !self.is_virtual() && matches!(self.code(), Operand::EXEC_LO | Operand::EXEC_HI)
    }
}

/// These mean something for physical operands only.
impl Opd {
    #[inline]
    pub const fn code(self) -> u16 {
        self.0 as u16
    }

    #[inline]
    pub const fn is_vgpr(self) -> bool {
        matches!(self.code(), Operand::VGPR0..Operand::AGPR0)
    }

    /// Whether it is a VGPR or an AGPR.
    #[inline]
    pub const fn is_vector(self) -> bool {
        matches!(self.code(), Operand::VGPR0..Operand::FLAT_SCRATCH_LO)
    }

    /// Whether it is an SGPR or one of the named scalar registers, but not `null`.
    #[inline]
    pub const fn is_sgpr(self) -> bool {
        self.code() < Operand::INT0 && self.code() != Operand::NULL
    }

    #[inline]
    pub const fn is_vcc(self) -> bool {
        matches!(self.code(), Operand::VCC_LO | Operand::VCC_HI)
    }

    #[inline]
    pub fn is_register(self) -> bool {
        // Looking it up takes a third of the instructions that the tests do.
        static ANSWERS: [bool; Opd::CODES] = {
            let mut answers = [false; Opd::CODES];
            let mut code = 0;
            while code < Opd::CODES {
                let opd = Opd::physical(code as u16, 1);
                answers[code] = opd.is_sgpr() || opd.is_vector();
                code += 1;
            }
            answers
        };
        ANSWERS[self.code_index()]
    }

    /// Its place in a table of [`Self::CODES`] entries. That of no operand is the last.
    #[inline(always)]
    pub const fn code_index(self) -> usize {
        self.code() as usize % Self::CODES
    }

    /// The codes of all its registers but the first.
    #[inline(always)]
    pub fn for_each_further_register(self, mut visit: impl FnMut(usize)) {
        if self.len() > 1 && self.is_register() {
            visit(self.first() + 1);
            if self.len() > 2 {
                (self.first() + 2..self.range().end).for_each(visit);
            }
        }
    }

    #[inline]
    pub const fn operand(self) -> Operand {
        Operand::new(self.code(), self.len() as u8)
    }
}

impl From<Operand> for Opd {
    fn from(operand: Operand) -> Self {
        Self::physical(operand.code, u32::from(operand.len))
    }
}
