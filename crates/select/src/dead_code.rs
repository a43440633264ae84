//! Dead code removal. It deletes the instructions that patterns have absorbed, and puts hoisted ones in place.
//!
//! It assumes that whatever is read only by earlier code, around a back edge, is marked as having an effect. Then
//! one backward sweep is enough: an instruction is kept if it has an effect, if a kept one reads its result, or if
//! it is glued to a kept one.
//!
//! The sweep also deletes a copy of vector registers that is the last reader of its source, and has the source
//! computed in the copy's destination instead. The allocator would coalesce the two, but only after the scheduler
//! had spent as much on the copy as on any instruction.

use wavesmith_isa::Target;
use wavesmith_mir::{Bank, Code, Inst, Kind, Marks, Opd, Unit, refill};

use crate::context::Insertion;

/// What the instructions that have been swept do with a unit.
#[derive(Clone, Copy, PartialEq)]
struct Fate(Opd);

impl Fate {
    const UNREAD: Self = Self(Opd::NONE);
    const READ: Self = Self(Opd::ZERO);

    /// The unit that has taken its place, if one has.
    #[inline(always)]
    fn replacement(self) -> Option<usize> {
        self.0.is_virtual().then(|| self.0.first())
    }
}

#[derive(Default)]
pub struct DeadCode {
    /// One for each unit.
    fates: Vec<Fate>,
}

impl DeadCode {
    /// Each insertion goes into the block of the instruction that it comes before. With `has_modes`, a copy may run
    /// with other lanes than its source was computed with, so all stay.
    pub fn run(&mut self, code: &mut Code, insertions: &mut [Insertion], target: &Target, has_modes: bool) {
        insertions.sort_by_key(|insertion| insertion.before);
        refill(&mut self.fates, code.units.len(), Fate::UNREAD);
        let mut sweep = Sweep {
            fates: &mut self.fates,
            units: &code.units,
            target,
            has_modes,
            is_next_kept: false,
            lacks_locations: false,
        };
        let mut end = code.insts.len();
        for insertion in insertions.iter_mut().rev() {
            let start = insertion.before as usize;
            sweep.mark_dead(&mut code.insts[start..end]);
            sweep.mark_dead(std::slice::from_mut(&mut insertion.inst));
            end = start;
        }
        sweep.mark_dead(&mut code.insts[..end]);

        let lacks_locations = sweep.lacks_locations;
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
        if lacks_locations {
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
    fates: &'a mut [Fate],
    units: &'a [Unit],
    target: &'a Target,
    has_modes: bool,
    /// Whether any later part of the current glued run is kept.
    is_next_kept: bool,
    lacks_locations: bool,
}

impl Sweep<'_> {
    /// Goes backwards. It also unglues an instruction from one that is gone.
    fn mark_dead(&mut self, mut insts: &mut [Inst]) {
        while let [earlier @ .., inst] = insts {
            let may_be_in_run = |earlier: &[Inst]| earlier.last().is_none_or(|last| last.has(Marks::GLUED));
            self.is_next_kept = self.is_needed(inst);
            if self.is_next_kept
                && !(inst.kind == Kind::Copy && !may_be_in_run(earlier) && self.forward(inst))
            {
                self.note_reads(inst);
            } else {
                inst.kind = Kind::Dead;
            }
            insts = earlier;
        }
    }

    #[inline(always)]
    fn is_needed(&self, inst: &mut Inst) -> bool {
        let mut is_needed = inst.has(Marks::EFFECT);
        if !inst.has(Marks::GLUED) {
            is_needed |= inst.kind == Kind::Use;
        } else if self.is_next_kept {
            is_needed = true;
        } else {
            inst.marks.remove(Marks::GLUED);
        }
        for opd in inst.dst.iter_mut().filter(|opd| opd.is_virtual()) {
            if let Some(first) = self.fates[opd.first()].replacement() {
                *opd = Opd::units(first, opd.len());
            }
            opd.for_each_unit(|unit| is_needed |= self.fates[unit] != Fate::UNREAD);
        }
        is_needed
    }

    #[inline(always)]
    fn note_reads(&mut self, inst: &mut Inst) {
        for opd in inst.src.iter_mut().filter(|opd| opd.is_virtual()) {
            if let Some(first) = self.fates[opd.first()].replacement() {
                *opd = Opd::units(first, opd.len());
            }
            opd.for_each_unit(|unit| self.fates[unit] = Fate::READ);
        }
        if inst.loc.is_none() {
            self.lacks_locations = true;
        }
    }

    /// Lets the destination of a copy take the place of its source, and returns whether it could.
    fn forward(&mut self, copy: &Inst) -> bool {
        let dst = copy.dst[0];
        let src = copy.src[0];
        if self.has_modes || !copy.marks.is_empty() || !dst.is_virtual() || !src.is_virtual() {
            return false;
        }
        let to = self.units[dst.first()];
        let is_ordinary = |unit: Unit| {
            unit == Unit { offset: unit.offset, ..Unit::first_of(Bank::Vector, unit.len.into()) }
        };
        let is_possible = self.units[src.first()] == Unit::first_of(Bank::Vector, src.len())
            && is_ordinary(to)
            && u32::from(to.offset).is_multiple_of(Bank::Vector.alignment(src.len(), self.target))
            && self.fates[src.range()].iter().all(|&fate| fate == Fate::UNREAD);
        if is_possible {
            src.range().zip(dst.range()).for_each(|(from, to)| self.fates[from] = Fate(Opd::units(to, 1)));
        }
        is_possible
    }
}
