//! Removes the instructions that selection's patterns made unnecessary, and puts hoisted ones in place.
//!
//! One backward sweep. It assumes that whatever is read only by earlier code, around a back edge, is
//! marked as having an effect.

use wavesmith_mir::{Code, Inst, Kind, Marks, refill};

#[derive(Default)]
pub struct DeadCode {
    used: Vec<bool>,
}

impl DeadCode {
    /// Each insertion goes before the instruction at its position, in that instruction's block.
    pub fn run(&mut self, code: &mut Code, insertions: &mut Vec<(u32, Inst)>) {
        insertions.sort_by_key(|&(position, _)| position);
        refill(&mut self.used, code.units.len(), false);
        let mut kept = std::mem::take(&mut code.spare);
        kept.clear();
        let mut next_is_live = false;
        for block in code.blocks.iter_mut().rev() {
            let end = kept.len() as u32;
            for position in (block.start..block.end).rev() {
                self.visit(code.insts[position as usize], &mut next_is_live, &mut kept);
                while let Some((_, inst)) = insertions.pop_if(|insertion| insertion.0 >= position) {
                    self.visit(inst, &mut next_is_live, &mut kept);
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

    /// `next_is_live` says whether any later part of the glued run is kept.
    #[inline]
    fn visit(&mut self, mut inst: Inst, next_is_live: &mut bool, kept: &mut Vec<Inst>) {
        let feeds_next = inst.has(Marks::GLUED) && *next_is_live;
        let is_live = feeds_next
            || inst.has(Marks::EFFECT)
            || inst.kind == Kind::Use && !inst.has(Marks::GLUED)
            || inst.virtual_defs().any(|opd| self.used[opd.range()].contains(&true));
        *next_is_live = is_live;
        if is_live {
            inst.marks.set(Marks::GLUED, feeds_next);
            inst.virtual_uses().for_each(|opd| self.used[opd.range()].fill(true));
            kept.push(inst);
        }
    }
}
