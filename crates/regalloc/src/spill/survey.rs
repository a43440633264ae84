//! What each web of the bank is used for, and what it would cost to keep it outside the bank.

use wavesmith_isa::Flags;
use wavesmith_isa::op::{V_MOV_B32, V_MOV_B64};

use super::slot::Slot;
use crate::colour::Home;
use wavesmith_mir::liveness::Liveness;
use wavesmith_mir::{Bank, Code, Inst, Kind, Marks, Opd, Unit, refill};

pub const NONE: u32 = u32::MAX;
pub const SOURCES: usize = 4;

#[derive(Clone, Copy)]
pub struct Web {
    pub home: Home,
    /// Whether it is live from one block into another.
    pub is_global: bool,
    /// Whether the instructions that can name an AGPR use its slot as it is.
    pub works_in_slot: bool,
    /// The first and last positions at which it is live.
    pub start: u32,
    pub end: u32,
    /// The loads and stores of each register that an outside home would need, weighted by loop depth.
    pub cost: u32,
    /// What evicting it from registers of its own has been found to cost so far.
    pub eviction_cost: u32,
    /// Whether it has been sent to live outside the bank, to lower the pressure somewhere.
    pub is_demoted: bool,
    /// If it is a constant, the index in [`Survey::constants`] of the move that rematerialises it.
    pub constant: u32,
    pub slot: Slot,
    /// The position after which the slot is someone else's.
    pub slot_until: u32,
    /// The last block that read it, and the last that wrote it.
    read_in: u32,
    written_in: u32,
}

#[derive(Default)]
pub struct Survey {
    /// By first unit.
    pub webs: Vec<Web>,
    pub firsts: Vec<u32>,
    pub constants: Vec<Inst>,
}

/// Where an operand is. `slot` indexes [`operands`].
#[derive(Clone, Copy)]
struct Place {
    block: usize,
    position: usize,
    slot: usize,
}

/// The sources and then the destinations.
#[inline]
pub fn operands(inst: &Inst) -> [Opd; 6] {
    [inst.src[0], inst.src[1], inst.src[2], inst.src[3], inst.dst[0], inst.dst[1]]
}

/// The first unit of the tuple that `unit` is in.
#[inline]
pub fn first_of(units: &[Unit], unit: usize) -> usize {
    unit - usize::from(units[unit].offset)
}

/// How often a block is taken to run: eight times for each loop around it.
pub fn frequency(loop_depth: u8) -> u32 {
    1 << (3 * loop_depth.min(6))
}

/// Whether operand `slot` may be an AGPR, on chips whose two files are one.
pub fn takes_agpr(inst: &Inst, slot: usize) -> bool {
    let is_plain_access = inst.tied_slot() == 0 && !inst.op.is(Flags::ATOMIC | Flags::IMAGE);
    match inst.kind {
        Kind::Matrix => slot < 2 || slot == SOURCES || slot == inst.tied_slot(),
        _ if inst.has(Marks::GLUED) => false,
        Kind::Copy => true,
        Kind::Def => inst.src[0].is_none() && !inst.has(Marks::EFFECT),

        Kind::Lds | Kind::Vmem | Kind::Flat if is_plain_access => {
            slot == SOURCES && inst.op.is(Flags::LOAD)
                || slot == 1 && inst.op.is(Flags::STORE) && (inst.kind != Kind::Lds || inst.src[2].is_none())
        }
        _ => matches!(inst.op, V_MOV_B32 | V_MOV_B64) && inst.is_constant_move() && !inst.has_literal(),
    }
}

impl Survey {
    pub fn run(&mut self, code: &Code, liveness: &Liveness, bank: Bank, has_agprs: bool) {
        let unseen = Web {
            home: Home::Outside,
            is_global: false,
            works_in_slot: false,
            start: NONE,
            end: 0,
            cost: 0,
            eviction_cost: 0,
            is_demoted: false,
            constant: NONE,
            slot: Slot::None,
            slot_until: 0,
            read_in: NONE,
            written_in: NONE,
        };
        refill(&mut self.webs, code.units.len(), unseen);
        self.firsts.clear();
        self.constants.clear();
        let is_own = |unit: &usize| code.units[*unit].bank == bank;
        for unit in liveness.crossing().filter(is_own) {
            let web = &mut self.webs[first_of(&code.units, unit)];
            web.is_global = true;
            web.home = Home::Wanted;
        }
        for (index, block) in code.blocks.iter().enumerate() {
            liveness.live_out(index.wrapping_sub(1)).compare(liveness.live_in(index), |unit, _| {
                if is_own(&unit) {
                    self.reach(first_of(&code.units, unit), block.start);
                }
            });
            for position in block.range() {
                for (slot, opd) in operands(&code.insts[position]).into_iter().enumerate() {
                    if opd.is_virtual() && is_own(&opd.first()) {
                        let first = first_of(&code.units, opd.first());
                        self.note_operand(code, first, Place { block: index, position, slot }, has_agprs);
                    }
                }
            }
        }
        for unit in liveness.live_out(code.blocks.len() - 1).filter(is_own) {
            self.reach(first_of(&code.units, unit), code.insts.len() as u32);
        }
    }

    #[inline]
    fn note_operand(&mut self, code: &Code, first: usize, place: Place, has_agprs: bool) {
        let inst = &code.insts[place.position];
        let unit = code.units[first];
        let is_write = place.slot >= SOURCES;
        if is_write {
            self.note_write(first, unit.len, inst);
        }
        let web = self.reach(first, place.position as u32);
        // No store could go between this write and the branch.
        let is_glued_to_branch =
            is_write && inst.has(Marks::GLUED) && code.insts[place.position + 1].kind == Kind::Branch;
        if unit.fixed != Unit::FREE || unit.is_whole_wave || is_glued_to_branch {
            web.home = Home::Required;
        }
        if has_agprs && takes_agpr(inst, place.slot) {
            web.works_in_slot |= inst.kind == Kind::Matrix;
            return;
        }
        // A block needs at most one load and one store.
        let last_block = if is_write { &mut web.written_in } else { &mut web.read_in };
        if *last_block != place.block as u32 {
            *last_block = place.block as u32;
            web.cost = web.cost.saturating_add(frequency(code.blocks[place.block].loop_depth));
        }
    }

    /// Extends the web's life to `position`.
    #[inline]
    fn reach(&mut self, first: usize, position: u32) -> &mut Web {
        let web = &mut self.webs[first];
        if web.start == NONE {
            web.start = position;
            self.firsts.push(first as u32);
        }
        web.end = position;
        web
    }

    /// Only a web's first write can make it a constant, and any other undoes that.
    fn note_write(&mut self, first: usize, len: u8, inst: &Inst) {
        let web = &mut self.webs[first];
        web.constant = NONE;
        if web.start == NONE && len == 1 && inst.is_constant_move() {
            web.constant = self.constants.len() as u32;
            self.constants.push(*inst);
        }
    }
}
