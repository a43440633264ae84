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
    lacks_locations: bool,
}

impl DeadCode {
    /// Each insertion goes into the block of the instruction that it comes before.
    pub fn run(&mut self, code: &mut Code, insertions: &mut Vec<Insertion>) {
        insertions.sort_by_key(|insertion| insertion.before);
        refill(&mut self.is_read, code.units.len(), false);
        self.is_next_kept = false;
        self.lacks_locations = false;

        // The kept instructions gather at the end of the buffer, where they never overtake the sweep.
        code.insts.extend(insertions.iter().map(|insertion| insertion.inst));
        let insts = &mut code.insts[..];
        let mut first_kept = insts.len();
        let mut next_insertion = insertions.last().map_or(0, |insertion| insertion.before + 1) as usize;
        for block in code.blocks.iter_mut().rev() {
            let positions = block.range();
            block.end = first_kept as u32;
            for position in positions.rev() {
                if self.keeps(&mut insts[position]) {
                    first_kept -= 1;
                    insts[first_kept] = insts[position];
                }
                while position < next_insertion {
                    let mut inst = insertions.pop().expect("one is due").inst;
                    next_insertion = insertions.last().map_or(0, |insertion| insertion.before + 1) as usize;
                    if self.keeps(&mut inst) {
                        first_kept -= 1;
                        insts[first_kept] = inst;
                    }
                }
            }
            block.start = first_kept as u32;
        }
        code.insts.drain(..first_kept);
        for block in &mut code.blocks {
            block.start -= first_kept as u32;
            block.end -= first_kept as u32;
        }
        if self.lacks_locations {
            code.fill_locations();
        }
    }

    /// Also unglues an instruction from one that is gone.
    #[inline(always)]
    fn keeps(&mut self, inst: &mut Inst) -> bool {
        let is_read = &mut self.is_read[..];
        let mut is_kept = inst.has(Marks::EFFECT);
        if !inst.has(Marks::GLUED) {
            is_kept |= inst.kind == Kind::Use;
        } else if self.is_next_kept {
            is_kept = true;
        } else {
            inst.marks.remove(Marks::GLUED);
        }
        inst.for_each_defined_unit(|unit| is_kept |= is_read[unit]);
        self.is_next_kept = is_kept;
        if is_kept {
            inst.for_each_used_unit(|unit| is_read[unit] = true);
            self.lacks_locations |= inst.loc.is_none();
        }
        is_kept
    }
}
