//! Runs of registers, as the checks see them.

use wavesmith_isa::Operand;

/// More than the highest operand code, and a power of two so that indexing needs no check.
pub(crate) const REGISTER_CODES: usize = 2048;
/// The role of a register that the instruction does not name.
pub(crate) const IMPLIED: u8 = u8::MAX;
/// The role of a lane mask that selects or carries in.
pub(crate) const MASK: u8 = u8::MAX - 1;
/// The role of the data that a store or an atomic sends.
pub(crate) const STORED: u8 = 1;
/// The role of the operand that a matrix or dot instruction accumulates.
pub(crate) const ADDEND: u8 = 2;
/// The role of a buffer's scalar offset, or of a matrix instruction's scales and positions.
pub(crate) const FOURTH: u8 = 3;

pub(crate) const LOW_HALF: u8 = 1;
pub(crate) const HIGH_HALF: u8 = 2;
const BOTH_HALVES: u8 = LOW_HALF | HIGH_HALF;

/// Consecutive registers, by operand code.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct Span {
    pub first: u16,
    pub len: u8,
    /// [`LOW_HALF`], [`HIGH_HALF`] or both.
    pub halves: u8,
    /// The index of the operand, [`IMPLIED`] or [`MASK`].
    pub role: u8,
}

impl Span {
    /// `None` for an operand that is no register.
    pub fn of(operand: Operand, role: u8) -> Option<Self> {
        let is_register = operand.code != Operand::NULL
            && (operand.code <= Operand::EXEC_HI || operand.code >= Operand::VGPR0)
            && usize::from(operand.code) + usize::from(operand.len) <= REGISTER_CODES;
        is_register.then_some(Self {
            first: operand.code,
            len: operand.len.max(1),
            halves: BOTH_HALVES,
            role,
        })
    }

    #[inline]
    pub fn codes(self) -> std::ops::Range<usize> {
        usize::from(self.first)..usize::from(self.first) + usize::from(self.len)
    }

    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        self.shares_register(other) && self.halves & other.halves != 0
    }

    #[inline]
    pub fn shares_register(self, other: Self) -> bool {
        self.codes().start < other.codes().end && other.codes().start < self.codes().end
    }

    pub fn contains(self, code: u16) -> bool {
        self.codes().contains(&code.into())
    }

    #[inline]
    pub fn is_vector(self) -> bool {
        (Operand::VGPR0..Operand::FLAT_SCRATCH_LO).contains(&self.first)
    }
}

/// A register's name in assembly.
pub(crate) fn register_name(code: u16) -> String {
    match code {
        Operand::VCC_LO => "vcc_lo".into(),
        Operand::VCC_HI => "vcc_hi".into(),
        Operand::M0 => "m0".into(),
        Operand::EXEC_LO => "exec_lo".into(),
        Operand::EXEC_HI => "exec_hi".into(),
        Operand::FLAT_SCRATCH_LO => "flat_scratch_lo".into(),
        Operand::FLAT_SCRATCH_HI => "flat_scratch_hi".into(),
        _ if code > Operand::FLAT_SCRATCH_HI => "a special register".into(),
        Operand::AGPR0.. => format!("a{}", code - Operand::AGPR0),
        Operand::VGPR0.. => format!("v{}", code - Operand::VGPR0),
        Operand::TTMP0.. => format!("ttmp{}", code - Operand::TTMP0),
        _ => format!("s{code}"),
    }
}
