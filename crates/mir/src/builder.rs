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
    #[inline(always)]
    pub fn push(&mut self, inst: Inst) {
        self.code.insts.push(inst.at(self.loc));
    }

    /// Appends an instruction that is always kept, and that nothing moves across.
    #[inline]
    pub fn push_pinned(&mut self, inst: Inst) {
        self.push(inst.marked(Marks::EFFECT | Marks::PINNED));
    }

    /// Appends an instruction that is always kept, and that no memory access moves across.
    #[inline]
    pub fn push_ordered(&mut self, inst: Inst) {
        self.push(inst.marked(Marks::EFFECT | Marks::ORDERED));
    }

    pub fn extend(&mut self, insts: impl IntoIterator<Item = Inst>) {
        self.code.insts.extend(insts.into_iter().map(|inst| inst.at(self.loc)));
    }

    /// Takes back the instruction that was appended last.
    pub fn pop(&mut self) -> Inst {
        self.code.insts.pop().expect("an instruction has been appended")
    }

    /// Adds marks to every instruction from a [position](Self::position) on.
    #[inline]
    pub fn mark_from(&mut self, start: usize, marks: Marks) {
        self.code.insts[start..].iter_mut().for_each(|inst| inst.marks |= marks);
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
