//! Sets and counts of physical registers.

use wavesmith_isa::Operand;
use wavesmith_mir::{Inst, Opd};

const WORD_BITS: u16 = 64;
/// Enough for every operand code up to the last AGPR.
const ALL_WORDS: usize = (Operand::FLAT_SCRATCH_LO / WORD_BITS) as usize;

/// A set of registers, with a bit for each operand code.
///
/// With fewer words it is quicker to clear, but codes wrap around. It then seems to have some registers that it lacks.
#[derive(Clone, Copy, PartialEq)]
pub struct Registers<const WORDS: usize = ALL_WORDS>([u64; WORDS]);

impl<const WORDS: usize> Default for Registers<WORDS> {
    fn default() -> Self {
        Self([0; WORDS])
    }
}

impl<const WORDS: usize> Registers<WORDS> {
    /// The index of the word that holds the operand's first register, and its bits in that word and the next.
    #[inline(always)]
    fn bits(opd: Opd) -> (usize, u64, u64) {
        let word = usize::from(opd.code() / WORD_BITS) % WORDS;
        let first = opd.code() % WORD_BITS;
        if opd.len() == 1 {
            return (word, 1 << first, 0);
        }
        let bits = ((1u128 << opd.len()) - 1) << first;
        (word, bits as u64, (bits >> WORD_BITS) as u64)
    }

    /// Does nothing for an operand that is no register.
    #[inline(always)]
    pub fn insert(&mut self, opd: Opd) {
        if opd.is_register() {
            let (word, low, high) = Self::bits(opd);
            self.0[word] |= low;
            if high != 0 {
                self.0[(word + 1) % WORDS] |= high;
            }
        }
    }

    pub fn add_all(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own |= other);
    }

    #[inline(always)]
    pub fn intersects(&self, opd: Opd) -> bool {
        if !opd.is_register() {
            return false;
        }
        let (word, low, high) = Self::bits(opd);
        self.0[word] & low != 0 || high != 0 && self.0[(word + 1) % WORDS] & high != 0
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
    /// Of registers that are given by their operand codes.
    pub fn of(codes: &[u16]) -> Self {
        // Signed numbers, so that the search is vectorised on any processor.
        let end = |first: u16, count: u16| {
            let past =
                |&code: &u16| if code.wrapping_sub(first) < count { (code - first + 1) as i16 } else { 0 };
            codes.iter().map(past).fold(0, i16::max) as u32
        };
        Self {
            sgprs: end(0, Operand::VCC_LO),
            vgprs: end(Operand::VGPR0, Operand::AGPR0 - Operand::VGPR0),
            agprs: end(Operand::AGPR0, Operand::FLAT_SCRATCH_LO - Operand::AGPR0),
            uses_vcc: end(Operand::VCC_LO, 2) > 0,
        }
    }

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
