//! Sets of registers, and how many of each file they hold.

use std::ops::Index;

use wavesmith_isa::{Flags, Inst, Operand};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum RegisterFile {
    Vgprs,
    Agprs,
    Sgprs,
}

impl RegisterFile {
    pub const ALL: [Self; 3] = [Self::Vgprs, Self::Agprs, Self::Sgprs];

    pub fn name(self) -> &'static str {
        match self {
            Self::Vgprs => "VGPRs",
            Self::Agprs => "AGPRs",
            Self::Sgprs => "SGPRs",
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub struct Counts {
    pub vgprs: u32,
    pub agprs: u32,
    pub sgprs: u32,
}

impl Counts {
    /// The larger count of each file.
    pub fn max(self, other: Self) -> Self {
        Self {
            vgprs: self.vgprs.max(other.vgprs),
            agprs: self.agprs.max(other.agprs),
            sgprs: self.sgprs.max(other.sgprs),
        }
    }
}

impl Index<RegisterFile> for Counts {
    type Output = u32;

    fn index(&self, file: RegisterFile) -> &u32 {
        match file {
            RegisterFile::Vgprs => &self.vgprs,
            RegisterFile::Agprs => &self.agprs,
            RegisterFile::Sgprs => &self.sgprs,
        }
    }
}

/// The [`Operand::code`] after the last AGPR's.
const CODES: u16 = Operand::AGPR0 + 256;
const WORDS: usize = CODES as usize / 64;

/// A bit for each register.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Registers([u64; WORDS]);

impl Registers {
    pub const ALL: Self = Self([u64::MAX; WORDS]);

    /// Constants and special registers, other than `vcc` and its neighbours, are left out.
    pub fn of(operands: impl IntoIterator<Item = Operand>) -> Self {
        let mut set = Self::default();
        let is_register = |it: &Operand| it.code < Operand::TTMP0 || it.is_vgpr() || it.is_agpr();
        for operand in operands.into_iter().filter(is_register) {
            for code in operand.code..operand.code + u16::from(operand.len) {
                if let Some(word) = set.0.get_mut(usize::from(code) / 64) {
                    *word |= 1 << (code % 64);
                }
            }
        }
        set
    }

    pub fn read_by(inst: &Inst) -> Self {
        let named = inst.src.into_iter().chain(inst.dual.src).chain(inst.matrix.scale);
        let destination = inst.op.is(Flags::READS_DST).then_some(inst.dst[0]);
        let addresses = inst.image.nsa.into_iter().take(inst.image.nsa_count.into());
        Self::of(named.chain(destination).chain(addresses.map(|index| Operand::vgpr(index.into(), 1))))
    }

    pub fn written_by(inst: &Inst) -> Self {
        Self::of(inst.dst.into_iter().chain([inst.dual.dst]))
    }

    fn combine(self, other: Self, operation: fn(u64, u64) -> u64) -> Self {
        Self(std::array::from_fn(|index| operation(self.0[index], other.0[index])))
    }

    pub fn with(self, other: Self) -> Self {
        self.combine(other, |a, b| a | b)
    }

    pub fn without(self, other: Self) -> Self {
        self.combine(other, |a, b| a & !b)
    }

    pub fn within(self, other: Self) -> Self {
        self.combine(other, |a, b| a & b)
    }

    pub fn contains(self, other: Self) -> bool {
        self.with(other) == self
    }

    pub fn counts(self) -> Counts {
        let count = |first: u16, end: u16| {
            let words = &self.0[usize::from(first) / 64..usize::from(end) / 64];
            words.iter().map(|word| word.count_ones()).sum()
        };
        Counts {
            vgprs: count(Operand::VGPR0, Operand::AGPR0),
            agprs: count(Operand::AGPR0, CODES),
            sgprs: count(0, Operand::VGPR0),
        }
    }
}
