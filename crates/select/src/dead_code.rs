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
}

impl DeadCode {
    /// Each insertion goes into the block of the instruction that it comes before.
    pub fn run(&mut self, code: &mut Code, insertions: &mut [Insertion]) {
        insertions.sort_by_key(|insertion| insertion.before);
        refill(&mut self.is_read, code.units.len(), false);
        let mut sweep = Sweep { is_read: &mut self.is_read, is_next_kept: false, lacks_locations: false };
        let mut end = code.insts.len();
        for insertion in insertions.iter_mut().rev() {
            let start = insertion.before as usize;
            sweep.mark_dead(&mut code.insts[start..end]);
            sweep.mark_dead(std::slice::from_mut(&mut insertion.inst));
            end = start;
        }
        sweep.mark_dead(&mut code.insts[..end]);

        let mut insertions = &*insertions;
        code.stream(|code, block, mut insts, out| {
            let end = code.blocks[block].end;
            while let [insertion, later @ ..] = insertions
                && insertion.before < end
            {
                let (before, after) = insts.split_at(insts.len() - (end - insertion.before) as usize);
                keep_live(before, out);
                keep_live(&[insertion.inst], out);
                insts = after;
                insertions = later;
            }
            keep_live(insts, out);
        });
        if sweep.lacks_locations {
            code.fill_locations();
        }
    }
}

fn keep_live(insts: &[Inst], out: &mut Vec<Inst>) {
    for inst in insts.iter().filter(|inst| inst.kind != Kind::Dead) {
        inst.copy_to(out);
    }
}

struct Sweep<'a> {
    is_read: &'a mut [bool],
    /// Whether any later part of the current glued run is kept.
    is_next_kept: bool,
    lacks_locations: bool,
}

impl Sweep<'_> {
    /// Goes backwards. It also unglues an instruction from one that is gone.
    fn mark_dead(&mut self, insts: &mut [Inst]) {
        let is_read = &mut *self.is_read;
        let mut is_next_kept = self.is_next_kept;
        for inst in insts.iter_mut().rev() {
            let mut is_kept = inst.has(Marks::EFFECT);
            if !inst.has(Marks::GLUED) {
                is_kept |= inst.kind == Kind::Use;
            } else if is_next_kept {
                is_kept = true;
            } else {
                inst.marks.remove(Marks::GLUED);
            }
            inst.for_each_defined_unit(|unit| is_kept |= is_read[unit]);
            is_next_kept = is_kept;
            if !is_kept {
                inst.kind = Kind::Dead;
                continue;
            }
            inst.for_each_used_unit(|unit| is_read[unit] = true);
            if inst.loc.is_none() {
                self.lacks_locations = true;
            }
        }
        self.is_next_kept = is_next_kept;
    }
}
