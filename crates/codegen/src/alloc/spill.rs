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

use smallvec::SmallVec;

use super::Environment;
use crate::abi::is_preserved;
use crate::liveness::Liveness;
use crate::mir::{Bank, Code, Inst, Kind, Marks, Opd, Unit, refill};

const NONE: u32 = u32::MAX;
/// The distance that stands for a use in some later block.
const BEYOND_BLOCK: u32 = 2000;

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
    /// The position of the move that makes it again.
    constant: u32,
    /// How often the function reads and writes it, by an estimate from loop depths.
    weight: u32,
    /// The last glued run that needs it.
    locked_by: u32,
}

#[derive(Default)]
pub struct Spiller {
    values: Vec<Value>,
    resident: Vec<u32>,
    next_uses: Vec<u32>,
    free_slots: Vec<u32>,
    constants: Vec<Inst>,
    discarded: Vec<Inst>,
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

fn frequency(loop_depth: u8) -> u32 {
    1 << (3 * loop_depth.min(6))
}

impl Spiller {
    /// Leaves `slack` registers of the bank unused, as far as single instructions allow.
    pub fn run(
        &mut self,
        code: &mut Code,
        liveness: &Liveness,
        environment: Environment<'_>,
        bank: Bank,
        slack: u32,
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
        let mut by_depth: Vec<usize> = (0..code.blocks.len()).collect();
        by_depth.sort_by_key(|&block| std::cmp::Reverse(code.blocks[block].loop_depth));
        let (insts, mut discarded) = (std::mem::take(&mut code.insts), std::mem::take(&mut self.discarded));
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
        (code.insts, self.discarded) = (insts, discarded);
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

    fn survey(&mut self, code: &Code) {
        let fresh = Value {
            current: NONE,
            next_use: NONE,
            slot: NONE,
            is_stored: false,
            has_left: false,
            is_unspillable: false,
            constant: NONE,
            weight: 0,
            locked_by: NONE,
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
    fn own(&self, operands: impl Iterator<Item = Opd>) -> SmallVec<[Opd; 4]> {
        operands.filter(|&opd| self.code.bank(opd) == self.bank).collect()
    }

    fn run(&mut self, insts: &[Inst]) {
        self.find_next_uses(insts);
        for unit in self.liveness.live_in(self.block).filter(|&unit| self.code.units[unit].bank == self.bank)
        {
            let value = &mut self.spiller.values[unit];
            value.is_stored = value.has_left;
            if !value.has_left {
                value.current = unit as u32;
                self.spiller.resident.push(unit as u32);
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
        for unit in self.liveness.live_in(self.block).chain(self.liveness.live_out(self.block)) {
            (self.spiller.values[unit].next_use, self.spiller.values[unit].locked_by) = (NONE, NONE);
        }
    }

    /// Stacks, for each unit that each instruction names, where it is read next.
    fn find_next_uses(&mut self, insts: &[Inst]) {
        let start = self.code.blocks[self.block].start;
        let after_block = start + insts.len() as u32 + BEYOND_BLOCK;
        self.liveness.live_out(self.block).for_each(|unit| self.spiller.values[unit].next_use = after_block);
        for (offset, inst) in insts.iter().enumerate().rev() {
            for (operands, next) in [
                (self.own(inst.virtual_defs()), NONE),
                (self.own(inst.virtual_uses()), start + offset as u32),
            ] {
                for unit in operands.into_iter().flat_map(|opd| opd.range()).rev() {
                    self.spiller
                        .next_uses
                        .push(std::mem::replace(&mut self.spiller.values[unit].next_use, next));
                }
            }
        }
    }

    fn visit(&mut self, run: &[Inst]) {
        let mut run: SmallVec<[Inst; 2]> = SmallVec::from_slice(run);
        let original = run.clone();
        let (mut written, mut missing, mut defs) = (SmallVec::<[Opd; 4]>::new(), 0, 0);
        for inst in &original {
            for opd in self
                .own(inst.virtual_uses())
                .into_iter()
                .filter(|opd| !written.iter().any(|def| def.overlaps(*opd)))
            {
                for value in &mut self.spiller.values[opd.range()] {
                    missing += usize::from(
                        std::mem::replace(&mut value.locked_by, self.position) != self.position
                            && value.current == NONE,
                    );
                }
            }
            written.extend(self.own(inst.virtual_defs()));
            // A tied result takes the place of its source.
            defs += self.own(inst.virtual_defs()).iter().map(|opd| opd.len() as usize).sum::<usize>()
                * usize::from(inst.tied_slot() == 0);
        }
        self.make_room(self.limits.0.saturating_sub(missing + defs));
        written.clear();
        for inst in &mut run {
            for slot in 0..4 {
                let opd = inst.src[slot];
                if opd.is_virtual()
                    && self.code.bank(opd) == self.bank
                    && !written.iter().any(|def| def.overlaps(opd))
                {
                    inst.src[slot] = self.bring_in(opd);
                }
            }
            written.extend(self.own(inst.virtual_defs()));
        }
        for inst in &original {
            for unit in self
                .own(inst.virtual_uses())
                .into_iter()
                .chain(self.own(inst.virtual_defs()))
                .flat_map(|opd| opd.range())
            {
                self.spiller.values[unit].next_use =
                    self.spiller.next_uses.pop().expect("each operand has an entry");
            }
        }
        let named = |this: &Self| {
            original
                .iter()
                .flat_map(|inst| this.own(inst.virtual_uses().chain(inst.virtual_defs())))
                .collect::<SmallVec<[Opd; 4]>>()
        };
        for unit in named(self).into_iter().flat_map(|opd| opd.range()) {
            self.spiller.values[unit].locked_by = NONE;
            if self.spiller.values[unit].next_use == NONE
                || written.iter().any(|def| def.range().contains(&unit))
            {
                self.forget(unit);
            }
        }
        if original[0].kind == Kind::Call {
            self.make_room(self.limits.1);
        }
        if self.rewrites {
            self.out.extend_from_slice(&run);
        }
        written.into_iter().flat_map(|opd| opd.range()).for_each(|unit| self.define(unit));
    }

    /// Drops a value that is dead or about to be overwritten.
    fn forget(&mut self, unit: usize) {
        let value = &mut self.spiller.values[unit];
        if std::mem::replace(&mut value.current, NONE) != NONE {
            let index = self
                .spiller
                .resident
                .iter()
                .rposition(|&other| other as usize == unit)
                .expect("it is resident");
            self.spiller.resident.swap_remove(index);
        }
        value.is_stored = false;
        if value.slot != NONE && !self.to_agprs && !self.liveness.is_global(unit) {
            self.spiller.free_slots.push(std::mem::replace(&mut value.slot, NONE));
        }
    }

    fn define(&mut self, unit: usize) {
        let value = &mut self.spiller.values[unit];
        if value.next_use != NONE && value.current == NONE {
            value.current = unit as u32;
            self.spiller.resident.push(unit as u32);
            if value.has_left {
                self.store(unit);
            }
        }
    }

    fn make_room(&mut self, most: usize) {
        let block = self.code.blocks[self.block];
        while self.spiller.resident.len() > most {
            let score = |unit: u32| {
                let value = &self.spiller.values[unit as usize];
                let must_leave = !value.has_left && self.liveness.is_global(unit as usize);
                if value.locked_by == self.position || value.is_unspillable || must_leave && self.rewrites {
                    return 0;
                }
                let mut distance =
                    u64::from(value.next_use.saturating_sub(self.position).min(2 * BEYOND_BLOCK) + 1) << 8;
                if must_leave {
                    // Leaving costs a store or a reload wherever else it appears.
                    distance = distance * u64::from(frequency(block.loop_depth))
                        / u64::from(value.weight.max(1))
                        + 1;
                } else if value.next_use >= block.end {
                    distance <<= 20;
                }
                distance << if value.constant != NONE { 2 } else { u32::from(value.is_stored) }
            };
            let victim = self
                .spiller
                .resident
                .iter()
                .enumerate()
                .map(|(index, &unit)| (score(unit), unit, index))
                .max();
            // Nothing more can go; colouring will tell whether this is enough.
            let Some((1.., unit, index)) = victim else { return };
            self.spiller.resident.swap_remove(index);
            self.store(unit as usize);
            let value = &mut self.spiller.values[unit as usize];
            value.current = NONE;
            value.has_left |= self.liveness.is_global(unit as usize);
        }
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
            if value.current == NONE {
                self.spiller.resident.push(unit as u32);
            } else if !value.has_left && self.liveness.is_global(unit) {
                // Other blocks expect it where it is.
                self.out.extend(self.rewrites.then(|| Inst::copy(register, Opd::units(unit, 1))));
                continue;
            }
            self.spiller.values[unit].current = new as u32;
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
