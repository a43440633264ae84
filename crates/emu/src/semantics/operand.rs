//! Source operands, with constants already expanded to the type that the instruction reads.

use wavesmith_isa::Operand;
use wavesmith_support::float::{Format, Round};

use crate::wave::{FLAT_SCRATCH, SINK, VCC, Wave};

/// How an instruction reads or writes a value.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Type {
    B16,
    F16,
    Bf16,
    B32,
    F32,
    /// Two halves that the lane function takes apart itself.
    PairF16,
    PairBf16,
    B64,
    I64,
    F64,
    /// One bit of a lane mask.
    Mask,
}

impl Type {
    #[inline(always)]
    pub const fn bits(self) -> u32 {
        match self {
            Self::B16 | Self::F16 | Self::Bf16 => 16,
            Self::B64 | Self::I64 | Self::F64 => 64,
            _ => 32,
        }
    }

    /// The format, if MODE governs values of this type.
    pub fn format(self) -> Option<Format> {
        match self {
            Self::F16 => Some(Format::F16),
            Self::F32 => Some(Format::F32),
            Self::F64 => Some(Format::F64),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Source {
    Vector(usize),
    Scalar(usize),
    ScalarPair(usize),
    Constant(u64),
    Scc,
    VccIsZero,
    ExecIsZero,
}

impl Source {
    /// The value that every lane sees; a vector register gives its first lane.
    #[inline]
    pub fn uniform(self, wave: &Wave) -> u64 {
        match self {
            Self::Scalar(slot) => wave.scalars[slot].into(),
            Self::ScalarPair(slot) => wave.pair(slot),
            Self::Constant(value) => value,
            Self::Scc => wave.scc.into(),
            Self::VccIsZero => (wave.mask(VCC) == 0).into(),
            Self::ExecIsZero => (wave.exec() == 0).into(),
            Self::Vector(register) => wave.vector(register)[0].into(),
        }
    }

    /// One word of one lane's value.
    #[inline]
    pub fn word(self, wave: &Wave, index: usize, lane: usize) -> u32 {
        match self {
            Self::Vector(register) => wave.vector(register + index)[lane],
            _ => (self.uniform(wave) >> (32 * (index % 2))) as u32,
        }
    }
}

/// The index in [`Wave::scalars`] of a scalar register.
pub(crate) fn scalar_slot(operand: Operand) -> Option<usize> {
    let slot = match operand.code {
        Operand::NULL => return Some(SINK),
        code @ ..=Operand::EXEC_HI => code.into(),
        code @ Operand::FLAT_SCRATCH_LO.. => usize::from(code - Operand::FLAT_SCRATCH_LO) + FLAT_SCRATCH,
        _ => return None,
    };
    (slot + usize::from(operand.len) <= SINK).then_some(slot)
}

pub(super) fn inline_float(index: u16, ty: Type) -> u64 {
    // The hardware's 1/(2 pi) is one place below the nearest double.
    const INVERSE_TWO_PI: f64 = f64::from_bits(0x3fc4_5f30_6dc9_c882);
    let value = [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, INVERSE_TWO_PI][usize::from(index)];
    match ty {
        Type::F16 | Type::PairF16 => Format::F16.encode(value, Round::NearestEven),
        Type::Bf16 | Type::PairBf16 => Format::BF16.encode(value, Round::TowardZero),
        Type::B64 | Type::I64 | Type::F64 => value.to_bits(),
        _ => (value as f32).to_bits().into(),
    }
}
