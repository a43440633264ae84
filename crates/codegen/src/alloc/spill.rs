//! Lowers the register pressure of one bank.
//!
//! Within a block it evicts the value whose next use is farthest off (Belady's rule, as in Braun and
//! Hack, "Register Spilling and Live-Range Splitting for SSA-Form Programs"). A value that crosses
//! blocks and is evicted anywhere makes its home outside the bank: it is stored where it is written
//! and reloaded in each block that reads it. So every store runs with the lanes that wrote the value,
//! and every reload with those that read it. A first walk chooses those values; a second rewrites.
//!
//! Constants are moved again rather than stored. SGPRs go to lanes of VGPRs, VGPRs to AGPRs where
//! there are spare ones, and the rest to the frame.

use super::Environment;
use crate::abi::is_preserved;
use crate::liveness::Liveness;
use crate::mir::{Bank, Code, Inst, Kind, Marks, Opd, Unit, refill};

const NONE: u32 = u32::MAX;
/// The distance that stands for a use in some later block.
const BEYOND_BLOCK: u32 = 2000;
const CLOSE: u32 = 16;
const EVICTION_BATCH: usize = 4;

#[derive(Clone, Copy)]
struct Value {
    /// The unit that holds it now, if any, and the position of its next use in the block.
    current: u32,
    next_use: u32,
    /// The lane, the AGPR unit or the frame offset of its copy.
    slot: u32,
    is_stored: bool,
    has_left: bool,
    is_unspillable: bool,
    is_evicted: bool,
    /// The position of the move that makes it again.
    constant: u32,
    /// How often the function reads and writes it, by an estimate from loop depths.
    weight: u32,
    /// Its index among the resident ones.
    seat: u32,
    /// Whether the current glued run needs it.
    is_locked: bool,
}

#[derive(Default)]
pub struct Spiller {
    values: Vec<Value>,
    resident: Vec<u32>,
    next_uses: Vec<u32>,
    free_slots: Vec<u32>,
    constants: Vec<Inst>,
    renamed: Vec<Inst>,
    ranked: Vec<u64>,
}

struct Walk<'a> {
    spiller: &'a mut Spiller,
    code: &'a mut Code,
    liveness: &'a Liveness,
    out: &'a mut Vec<Inst>,
    bank: Bank,
    /// The most values in registers, at any point and across a call.
    limits: (usize, usize),
    to_agprs: bool,
    rewrites: bool,
    block: usize,
    position: u32,
}

/// The sources and then the destinations.
#[inline]
fn operands(inst: &Inst) -> [Opd; 6] {
    [inst.src[0], inst.src[1], inst.src[2], inst.src[3], inst.dst[0], inst.dst[1]]
}

fn frequency(loop_depth: u8) -> u32 {
    1 << (3 * loop_depth.min(6))
}

impl Spiller {
    /// Leaves `slack` registers of the bank unused, as far as single instructions allow. The `evicted`
    /// units are in registers only close to where they are used.
    pub fn run(
        &mut self,
        code: &mut Code,
        liveness: &Liveness,
        environment: Environment<'_>,
        bank: Bank,
        slack: u32,
        evicted: &[usize],
    ) {
        let limit = environment.limit(code, bank) as usize;
        let reserved = environment.reserved_sgprs(code);
        let is_usable = |&index: &usize| bank != Bank::Scalar || reserved >> index & 1 == 0;
        let usable = (0..limit).filter(is_usable);
        let limits = [usable.clone().count(), usable.filter(|&index| is_preserved(bank, index)).count()]
            .map(|count| count.saturating_sub(slack as usize));
        let to_agprs = bank == Bank::Vector
            && environment.limits.agprs > 0
            && !code.frame.has_calls
            && environment.target.has(wavesmith_isa::Feature::Gfx90aInsts);
        self.survey(code);
        for &unit in evicted {
            let value = &mut self.values[unit];
            value.is_evicted = !value.is_unspillable;
            value.has_left = value.is_evicted && liveness.is_global(unit);
        }
        let mut by_depth: Vec<usize> = (0..code.blocks.len()).collect();
        by_depth.sort_by_key(|&block| std::cmp::Reverse(code.blocks[block].loop_depth));
        let (insts, mut discarded) = (std::mem::take(&mut code.insts), Vec::new());
        let limits = (limits[0], limits[1]);
        for block in by_depth {
            let range = code.blocks[block].range();
            Walk {
                spiller: self,
                code,
                liveness,
                out: &mut discarded,
                bank,
                limits,
                to_agprs,
                rewrites: false,
                block,
                position: 0,
            }
            .run(&insts[range]);
        }
        code.insts = insts;
        self.free_slots.clear();
        code.stream(|code, block, insts, out| {
            Walk {
                spiller: self,
                code,
                liveness,
                out,
                bank,
                limits,
                to_agprs,
                rewrites: true,
                block,
                position: 0,
            }
            .run(insts);
        });
    }

    /// Notes that `unit` is now held by `holder`.
    #[inline]
    fn admit(&mut self, unit: usize, holder: usize) {
        let value = &mut self.values[unit];
        if std::mem::replace(&mut value.current, holder as u32) == NONE {
            value.seat = self.resident.len() as u32;
            self.resident.push(unit as u32);
        }
    }

    #[inline]
    fn dismiss(&mut self, unit: usize) {
        if std::mem::replace(&mut self.values[unit].current, NONE) != NONE {
            let seat = self.values[unit].seat;
            self.resident.swap_remove(seat as usize);
            if let Some(&moved) = self.resident.get(seat as usize) {
                self.values[moved as usize].seat = seat;
            }
        }
    }

    fn survey(&mut self, code: &Code) {
        let fresh = Value {
            current: NONE,
            next_use: NONE,
            slot: NONE,
            is_stored: false,
            has_left: false,
            is_unspillable: false,
            is_evicted: false,
            constant: NONE,
            weight: 0,
            seat: 0,
            is_locked: false,
        };
        refill(&mut self.values, code.units.len(), fresh);
        self.constants.clear();
        for block in &code.blocks {
            let insts = &code.insts[block.range()];
            for (index, inst) in insts.iter().enumerate() {
                for unit in inst.virtual_uses().chain(inst.virtual_defs()).flat_map(|opd| opd.range()) {
                    let value = &mut self.values[unit];
                    value.weight = value.weight.saturating_add(frequency(block.loop_depth));
                    value.is_unspillable |= code.units[unit].fixed != Unit::FREE;
                }
                let dst = inst.dst[0];
                if dst.is_virtual()
                    && dst.len() == 1
                    && inst.is_constant_move()
                    && !code.units[dst.first()].is_variable
                {
                    self.values[dst.first()].constant = self.constants.len() as u32;
                    self.constants.push(*inst);
                }
                // Nothing can be stored between this and the branch.
                if dst.is_virtual() && inst.has(Marks::GLUED) && insts[index + 1].kind == Kind::Branch {
                    self.values[dst.range()].iter_mut().for_each(|value| value.is_unspillable = true);
                }
            }
        }
    }
}

impl Walk<'_> {
    #[inline]
    fn is_own(&self, opd: Opd) -> bool {
        opd.is_virtual() && self.code.units[opd.first()].bank == self.bank
    }

    fn run(&mut self, insts: &[Inst]) {
        self.find_next_uses(insts);
        for unit in self.liveness.live_in(self.block).filter(|&unit| self.code.units[unit].bank == self.bank)
        {
            let value = &mut self.spiller.values[unit];
            value.is_stored = value.has_left;
            if !value.has_left {
                self.spiller.admit(unit, unit);
            }
        }
        self.position = self.code.blocks[self.block].start;
        self.make_room(self.limits.0);
        for run in insts.split_inclusive(|inst| !inst.has(Marks::GLUED)) {
            self.visit(run);
            self.position += run.len() as u32;
        }
        for unit in self.spiller.resident.drain(..) {
            self.spiller.values[unit as usize].current = NONE;
        }
        self.liveness.live_out(self.block).for_each(|unit| self.spiller.values[unit].next_use = NONE);
    }

    /// Stacks, for each unit that each instruction names, where it is read next.
    fn find_next_uses(&mut self, insts: &[Inst]) {
        let start = self.code.blocks[self.block].start;
        let after_block = start + insts.len() as u32 + BEYOND_BLOCK;
        self.liveness.live_out(self.block).for_each(|unit| self.spiller.values[unit].next_use = after_block);
        for (inst, position) in insts.iter().zip(start..start + insts.len() as u32).rev() {
            for (slot, opd) in operands(inst).into_iter().enumerate().rev() {
                if self.is_own(opd) {
                    let next = if slot < inst.src.len() { position } else { NONE };
                    let Spiller { values, next_uses, .. } = &mut *self.spiller;
                    next_uses.extend(
                        values[opd.range()]
                            .iter_mut()
                            .rev()
                            .map(|value| std::mem::replace(&mut value.next_use, next)),
                    );
                }
            }
        }
    }

    /// Whether instruction `index` of the run reads a value of this bank that comes from before the run.
    #[inline]
    fn is_input(&self, run: &[Inst], index: usize, opd: Opd) -> bool {
        self.is_own(opd) && !run[..index].iter().flat_map(Inst::virtual_defs).any(|def| def.overlaps(opd))
    }

    fn visit(&mut self, run: &[Inst]) {
        let (mut needed, mut is_concerned) = (0, run[0].kind == Kind::Call);
        for (index, inst) in run.iter().enumerate() {
            for (slot, opd) in operands(inst).into_iter().enumerate() {
                if slot >= inst.src.len() && self.is_own(opd) {
                    // A tied result takes the place of its source.
                    needed += opd.len() as usize * usize::from(inst.tied_slot() == 0);
                    is_concerned = true;
                } else if self.is_input(run, index, opd) {
                    for value in &mut self.spiller.values[opd.range()] {
                        needed += usize::from(
                            !std::mem::replace(&mut value.is_locked, true) && value.current == NONE,
                        );
                    }
                    is_concerned = true;
                }
            }
        }
        if !is_concerned {
            return self.out.extend_from_slice(if self.rewrites { run } else { &[] });
        }
        self.make_room(self.limits.0.saturating_sub(needed));
        self.spiller.renamed.clear();
        for (index, inst) in run.iter().enumerate() {
            let src =
                inst.src.map(|opd| if self.is_input(run, index, opd) { self.bring_in(opd) } else { opd });
            self.spiller.renamed.push(Inst { src, ..*inst });
        }
        for inst in run {
            for (slot, opd) in operands(inst).into_iter().enumerate() {
                for unit in if self.is_own(opd) { opd.range() } else { 0..0 } {
                    let value = &mut self.spiller.values[unit];
                    (value.next_use, value.is_locked) =
                        (self.spiller.next_uses.pop().expect("each operand has an entry"), false);
                    if value.next_use == NONE || slot >= inst.src.len() {
                        self.forget(unit);
                    }
                }
            }
        }
        if run[0].kind == Kind::Call {
            self.make_room(self.limits.1);
        }
        self.out.extend_from_slice(if self.rewrites { &self.spiller.renamed } else { &[] });
        for opd in run.iter().flat_map(Inst::virtual_defs) {
            if self.is_own(opd) {
                opd.range().for_each(|unit| self.define(unit));
            }
        }
        for opd in run.iter().flat_map(operands).filter(|opd| opd.is_virtual()) {
            for unit in opd.range() {
                let value = &self.spiller.values[unit];
                if value.is_evicted && value.current != NONE && value.next_use > self.position + CLOSE {
                    self.store(unit);
                    self.spiller.dismiss(unit);
                }
            }
        }
    }

    /// Drops a value that is dead or about to be overwritten.
    #[inline]
    fn forget(&mut self, unit: usize) {
        self.spiller.dismiss(unit);
        let value = &mut self.spiller.values[unit];
        value.is_stored = false;
        if value.slot != NONE && !self.to_agprs && !self.liveness.is_global(unit) {
            self.spiller.free_slots.push(std::mem::replace(&mut value.slot, NONE));
        }
    }

    #[inline]
    fn define(&mut self, unit: usize) {
        let value = self.spiller.values[unit];
        if value.next_use != NONE {
            self.spiller.admit(unit, unit);
            if value.has_left {
                self.store(unit);
                if value.next_use >= self.code.blocks[self.block].end {
                    self.spiller.dismiss(unit);
                }
            }
        }
    }

    /// How good a victim it is; 0 if it has to stay.
    #[inline]
    fn score(&self, unit: usize) -> u32 {
        let (value, block) = (&self.spiller.values[unit], &self.code.blocks[self.block]);
        let must_leave = !value.has_left && self.liveness.is_global(unit);
        if value.is_locked || value.is_unspillable || must_leave && self.rewrites {
            return 0;
        }
        let mut distance = (value.next_use.saturating_sub(self.position).min(2 * BEYOND_BLOCK) + 1) as f32;
        if must_leave {
            // Leaving costs a store or a reload wherever else it appears.
            distance *= frequency(block.loop_depth) as f32 / value.weight as f32;
        } else if value.next_use >= block.end {
            distance *= 1e6;
        }
        (distance * if value.constant != NONE { 4.0 } else { f32::from(1 + u8::from(value.is_stored)) })
            .to_bits()
    }

    /// Evicts until at most `most` values are left, or none can go; colouring will tell if that is enough.
    #[inline]
    fn make_room(&mut self, most: usize) {
        if self.spiller.resident.len() > most {
            self.evict(self.spiller.resident.len() - most);
        }
    }

    fn evict(&mut self, count: usize) {
        let mut ranked = std::mem::take(&mut self.spiller.ranked);
        ranked.clear();
        ranked.extend(
            self.spiller
                .resident
                .iter()
                .map(|&unit| !(u64::from(self.score(unit as usize)) << 32 | u64::from(!unit))),
        );
        // A few more than are needed: the next instructions will want room too.
        let count = count.max(EVICTION_BATCH.min(self.limits.0 / 32));
        if count < ranked.len() {
            ranked.select_nth_unstable(count);
            ranked.truncate(count);
        }
        ranked.retain(|key| !key >> 32 != 0);
        ranked.sort_unstable_by_key(|&key| key as u32);
        for victim in ranked.iter().map(|&key| key as u32 as usize) {
            // What is left of a tuple would still keep other tuples out of its registers.
            let (own, next_use) = (self.code.units[victim], self.spiller.values[victim].next_use);
            for unit in (victim - usize::from(own.offset)..).take(usize::from(own.len)) {
                let value = &self.spiller.values[unit];
                if value.current != NONE && value.next_use == next_use && self.score(unit) != 0 {
                    self.store(unit);
                    self.spiller.dismiss(unit);
                    self.spiller.values[unit].has_left |= self.liveness.is_global(unit);
                }
            }
        }
        self.spiller.ranked = ranked;
    }

    fn slot(&mut self, unit: usize) -> u32 {
        if self.spiller.values[unit].slot == NONE {
            let (own, frame) = (self.code.units[unit], &mut self.code.frame);
            if self.to_agprs {
                let (first, tuple) = (
                    unit - usize::from(own.offset),
                    self.code.variable(Bank::Accumulator, u32::from(own.len)),
                );
                self.spiller.values[first..]
                    .iter_mut()
                    .zip(tuple.range())
                    .for_each(|(value, slot)| value.slot = slot as u32);
            } else {
                let reused = if self.liveness.is_global(unit) { None } else { self.spiller.free_slots.pop() };
                self.spiller.values[unit].slot = reused.unwrap_or_else(|| {
                    if self.bank == Bank::Scalar {
                        frame.lane_slots += 1;
                        frame.lane_slots - 1
                    } else {
                        frame.vgpr_spills += 1;
                        frame.allocate(4, 4)
                    }
                });
            }
        }
        self.spiller.values[unit].slot
    }

    fn store(&mut self, unit: usize) {
        let value = &mut self.spiller.values[unit];
        if std::mem::replace(&mut value.is_stored, true) || value.constant != NONE || !self.rewrites {
            return;
        }
        let (register, slot) = (Opd::units(value.current as usize, 1), self.slot(unit));
        self.out.push(match self.bank {
            _ if self.to_agprs => Inst::copy(Opd::units(slot as usize, 1), register),
            Bank::Scalar => Inst::pseudo(Kind::SpillLanes, Opd::NONE, &[register]).with_imm(slot as i32),
            _ => Inst::pseudo(Kind::Spill, Opd::NONE, &[register]).with_imm(slot as i32),
        });
    }

    /// The operand that holds these values now, after any reloads.
    fn bring_in(&mut self, opd: Opd) -> Opd {
        let values = &self.spiller.values[opd.range()];
        let first = values[0].current;
        let is_whole =
            first != NONE && values.iter().zip(first..).all(|(value, unit)| value.current == unit) && {
                let unit = self.code.units[first as usize];
                first as usize == opd.first()
                    || opd.len() == 1
                    || unit.offset == 0 && u32::from(unit.len) >= opd.len()
            };
        if is_whole {
            return Opd::units(first as usize, opd.len());
        }
        let tuple = if self.rewrites { self.code.tuple(self.bank, opd.len()) } else { opd };
        for (unit, new) in opd.range().zip(tuple.range()) {
            let (value, register) = (self.spiller.values[unit], Opd::units(new, 1));
            if value.current != NONE && !value.has_left && self.liveness.is_global(unit) {
                // Other blocks expect it where it is.
                self.out.extend(self.rewrites.then(|| Inst::copy(register, Opd::units(unit, 1))));
                continue;
            }
            self.spiller.admit(unit, new);
            if self.rewrites {
                let inst = self.reload(unit, value, register);
                self.out.push(inst);
            }
        }
        tuple
    }

    fn reload(&mut self, unit: usize, value: Value, register: Opd) -> Inst {
        if value.current != NONE {
            return Inst::copy(register, Opd::units(value.current as usize, 1));
        } else if let Some(constant) = self.spiller.constants.get(value.constant as usize) {
            return Inst { dst: [register, Opd::NONE], ..*constant };
        }
        let slot = self.slot(unit);
        match self.bank {
            _ if self.to_agprs => Inst::copy(register, Opd::units(slot as usize, 1)),
            Bank::Scalar => Inst::pseudo(Kind::ReloadLanes, register, &[]).with_imm(slot as i32),
            _ => Inst::pseudo(Kind::Reload, register, &[]).with_imm(slot as i32),
        }
    }
}
