//! Appends machine instructions, and stamps each with its source location.

use wavesmith_support::Loc;

use crate::code::Code;
use crate::inst::{Inst, Marks};
use crate::operand::{Bank, Opd};

pub struct Builder<'a> {
    pub code: &'a mut Code,
    /// Given to each new instruction.
    pub loc: Loc,
}

impl Builder<'_> {
    #[inline]
    pub fn push(&mut self, inst: Inst) {
        self.code.insts.push(inst.at(self.loc));
    }

    /// Appends instructions that no pass may part.
    #[inline]
    pub fn push_glued(&mut self, run: &[Inst]) {
        if let [glued @ .., last] = run {
            glued.iter().for_each(|inst| self.push(inst.marked(Marks::GLUED)));
            self.push(*last);
        }
    }

    /// The instruction that was appended last.
    #[inline]
    pub fn last(&mut self) -> &mut Inst {
        self.code.insts.last_mut().expect("an instruction has been appended")
    }

    /// Where the next instruction will be.
    #[inline]
    pub fn position(&self) -> usize {
        self.code.insts.len()
    }

    /// A new tuple of SGPRs.
    #[inline]
    pub fn sgpr(&mut self, len: u32) -> Opd {
        self.code.tuple(Bank::Scalar, len)
    }

    /// A new tuple of VGPRs.
    #[inline]
    pub fn vgpr(&mut self, len: u32) -> Opd {
        self.code.tuple(Bank::Vector, len)
    }
}

/// Gives the instructions that a pass has inserted the location of the one that they serve.
#[inline]
pub fn stamp(inserted: &mut [Inst], loc: Loc) {
    inserted.iter_mut().for_each(|inst| inst.loc = loc);
}
