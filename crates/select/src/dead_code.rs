//! Dead code removal. It deletes the instructions that patterns have absorbed, and puts hoisted ones in place.
//!
//! It assumes that whatever is read only by earlier code, around a back edge, is marked as having an effect. Then
//! one backward sweep is enough: an instruction is kept if it has an effect, if a kept one reads its result, or if
//! it is glued to a kept one.

use wavesmith_mir::{Code, Inst, Kind, Marks, refill};

use crate::context::Insertion;

#[derive(Default)]
pub struct DeadCode {
    /// For each unit, whether a kept instruction reads it.
    is_read: Vec<bool>,
    /// Whether any later part of the current glued run is kept.
    is_next_kept: bool,
}

impl DeadCode {
    /// Each insertion goes into the block of the instruction that it comes before.
    pub fn run(&mut self, code: &mut Code, insertions: &mut Vec<Insertion>) {
        insertions.sort_by_key(|insertion| insertion.before);
        refill(&mut self.is_read, code.units.len(), false);
        self.is_next_kept = false;
        // The kept instructions, and for now the bounds of blocks, count from the function's end.
        let mut kept = std::mem::take(&mut code.spare);
        kept.clear();
        for block in code.blocks.iter_mut().rev() {
            let end = kept.len() as u32;
            for position in (block.start..block.end).rev() {
                self.visit(code.insts[position as usize], &mut kept);
                while let Some(insertion) = insertions.pop_if(|insertion| insertion.before >= position) {
                    self.visit(insertion.inst, &mut kept);
                }
            }
            block.start = kept.len() as u32;
            block.end = end;
        }
        kept.reverse();
        for block in &mut code.blocks {
            block.start = kept.len() as u32 - block.start;
            block.end = kept.len() as u32 - block.end;
        }
        code.spare = std::mem::replace(&mut code.insts, kept);
    }

    #[inline]
    fn visit(&mut self, mut inst: Inst, kept: &mut Vec<Inst>) {
        let feeds_next = inst.has(Marks::GLUED) && self.is_next_kept;
        let is_kept = feeds_next
            || inst.has(Marks::EFFECT)
            || inst.kind == Kind::Use && !inst.has(Marks::GLUED)
            || inst.virtual_defs().any(|opd| self.is_read[opd.range()].contains(&true));
        self.is_next_kept = is_kept;
        if is_kept {
            inst.marks.set(Marks::GLUED, feeds_next);
            inst.virtual_uses().for_each(|opd| self.is_read[opd.range()].fill(true));
            kept.push(inst);
        }
    }
}
