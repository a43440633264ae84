//! Sets and counts of physical registers.

use wavesmith_isa::Operand;
use wavesmith_mir::{Inst, Opd};

const WORD_BITS: u16 = 64;
/// Enough for every operand code up to the last AGPR, and one more for a tuple that starts there.
const WORDS: usize = (Operand::FLAT_SCRATCH_LO / WORD_BITS + 1) as usize;

/// A set of registers, with a bit for each operand code.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Registers([u64; WORDS]);

impl Registers {
    /// The word that holds the operand's first register, and its bits in that word and the next.
    #[inline]
    fn bits(opd: Opd) -> (usize, [u64; 2]) {
        let bits = ((1u128 << opd.len()) - 1) << (opd.code() % WORD_BITS);
        (usize::from(opd.code() / WORD_BITS), [bits as u64, (bits >> WORD_BITS) as u64])
    }

    /// Does nothing for an operand that is no register.
    #[inline]
    pub fn insert(&mut self, opd: Opd) {
        if opd.is_register() {
            let (word, [low, high]) = Self::bits(opd);
            self.0[word] |= low;
            self.0[word + 1] |= high;
        }
    }

    pub fn add_all(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own |= other);
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).any(|(own, other)| own & other != 0)
    }

    #[inline]
    pub fn intersects(&self, opd: Opd) -> bool {
        if !opd.is_register() {
            return false;
        }
        let (word, [low, high]) = Self::bits(opd);
        (self.0[word] & low) | (self.0[word + 1] & high) != 0
    }
}

/// How many registers of each bank the code needs, which is one more than the last that it names.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub sgprs: u32,
    pub vgprs: u32,
    pub agprs: u32,
    pub uses_vcc: bool,
}

impl Usage {
    #[inline(always)]
    pub fn add(&mut self, opd: Opd) {
        let end = |first_code: u16| u32::from(opd.code() - first_code) + opd.len();
        if opd.is_vgpr() {
            self.vgprs = self.vgprs.max(end(Operand::VGPR0));
        } else if opd.code() < Operand::VCC_LO {
            self.sgprs = self.sgprs.max(end(0));
        } else if opd.is_vector() {
            self.agprs = self.agprs.max(end(Operand::AGPR0));
        } else {
            self.uses_vcc |= opd.is_vcc();
        }
    }

    #[inline]
    pub fn add_all(&mut self, insts: &[Inst]) {
        for inst in insts {
            inst.dst.iter().chain(&inst.src).filter(|opd| opd.is_some()).for_each(|&opd| self.add(opd));
        }
    }

    pub fn max(self, other: Self) -> Self {
        Self {
            sgprs: self.sgprs.max(other.sgprs),
            vgprs: self.vgprs.max(other.vgprs),
            agprs: self.agprs.max(other.agprs),
            uses_vcc: self.uses_vcc || other.uses_vcc,
        }
    }
}
