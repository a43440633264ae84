//! Chooses the webs that live outside the bank.
//!
//! Blocks are visited from the hottest on. Where one needs more registers than there are, the webs that are
//! cheapest to do without are blamed, and a web leaves once evicting it in such places would cost as much
//! as loading and storing it wherever it appears.

use super::registers::Set;
use super::survey::{NONE, SOURCES, Survey, first_of, frequency, operands};
use crate::colour::Home;
use wavesmith_mir::abi::is_preserved;
use wavesmith_mir::liveness::{Liveness, Selection};
use wavesmith_mir::{Bank, Code, Kind, refill};

/// How many peaks of one block are looked at; eviction deals with the others.
const PEAKS: usize = 3;

/// The registers that no web has as its home, so that operands from outside always find a place.
pub fn working_room(limit: u32) -> u32 {
    (limit / 8).min(8)
}

#[derive(Default)]
pub struct Homes {
    /// The live units, and each unit's index among them.
    live: Vec<u32>,
    seats: Vec<u32>,
    /// For each web, the last scan that met it in an instruction.
    met: Vec<u32>,
    scan: u32,
    /// The units of the bank that have not left it.
    staying: Selection,
    candidates: Vec<(u32, u32)>,
}

struct Scope<'a> {
    code: &'a Code,
    liveness: &'a Liveness,
    bank: Bank,
    block: usize,
    /// The most live units at any point, and across a call.
    room: [usize; 2],
}

impl Homes {
    pub fn choose(&mut self, code: &Code, liveness: &Liveness, survey: &mut Survey, bank: Bank, usable: Set) {
        refill(&mut self.seats, code.units.len(), NONE);
        refill(&mut self.met, code.units.len(), 0);
        self.live.clear();
        self.staying = liveness.select(|unit| code.units[unit].bank == bank);
        let all = usable.iter().count();
        let preserved = usable.iter().filter(|&register| is_preserved(bank, register)).count();
        let room = [all - 2 * working_room(all as u32) as usize, preserved];
        let mut blocks: Vec<usize> = (0..code.blocks.len()).collect();
        blocks.sort_by_key(|&block| std::cmp::Reverse(code.blocks[block].loop_depth));
        for block in blocks {
            let scope = Scope { code, liveness, bank, block, room };
            let start = code.blocks[block].start;
            for round in 0..=PEAKS {
                let (excess, peak) = self.scan_back(&scope, survey, start);
                if excess == 0 || round == PEAKS {
                    break;
                }
                if !self.relieve(&scope, survey, peak, excess, false) {
                    self.scan_back(&scope, survey, start);
                    break;
                }
            }
            // Whatever crosses the block's start has to be at home there.
            if let Some(excess @ 1..) = self.live.len().checked_sub(room[0]) {
                self.relieve(&scope, survey, start, excess, true);
            }
        }
        for &first in &survey.firsts {
            let web = &mut survey.webs[first as usize];
            // A constant has no slot: it is made again.
            web.works_in_slot &= web.pain == NONE && web.constant == NONE;
        }
    }

    #[inline]
    fn set_live(&mut self, unit: usize, is_live: bool) {
        match (self.seats[unit], is_live) {
            (NONE, true) => {
                self.seats[unit] = self.live.len() as u32;
                self.live.push(unit as u32);
            }
            (NONE, false) | (_, true) => {}
            (seat, false) => {
                self.live.swap_remove(seat as usize);
                self.live.get(seat as usize).into_iter().for_each(|&moved| self.seats[moved as usize] = seat);
                self.seats[unit] = NONE;
            }
        }
    }

    /// Leaves the units that are live before `stop`, less those that have left. Returns by how many the
    /// room was most exceeded on the way, and where.
    fn scan_back(&mut self, scope: &Scope<'_>, survey: &Survey, stop: u32) -> (usize, u32) {
        let Scope { code, liveness, bank, block, room } = *scope;
        let counts = |unit: usize| {
            code.units[unit].bank == bank && survey.webs[first_of(&code.units, unit)].pain != NONE
        };
        self.live.drain(..).for_each(|unit| self.seats[unit as usize] = NONE);
        self.live.extend(liveness.live_out(block).among(&self.staying).map(|unit| unit as u32));
        self.live.iter().zip(0..).for_each(|(&unit, seat)| self.seats[unit as usize] = seat);
        self.scan += 1;
        let mut worst = (0, stop);
        for position in (stop..code.blocks[block].end).rev() {
            let inst = &code.insts[position as usize];
            for (slot, opd) in operands(inst).into_iter().enumerate().rev() {
                if opd.is_virtual() && counts(opd.first()) {
                    self.met[first_of(&code.units, opd.first())] = self.scan;
                    opd.range().for_each(|unit| self.set_live(unit, slot < SOURCES));
                }
            }
            let excess = self.live.len().saturating_sub(room[usize::from(inst.kind == Kind::Call)]);
            worst = worst.max((excess, position));
        }
        worst
    }

    /// Blames `excess` of the units that are live at `peak`. Returns whether any of them left.
    fn relieve(
        &mut self,
        scope: &Scope<'_>,
        survey: &mut Survey,
        peak: u32,
        excess: usize,
        must: bool,
    ) -> bool {
        let code = scope.code;
        let block = &scope.code.blocks[scope.block];
        self.scan_back(scope, survey, peak);
        let after = self.scan;
        let heat = frequency(block.loop_depth);
        self.scan += 1;
        for opd in code.insts[block.start as usize..peak as usize].iter().flat_map(operands) {
            if opd.is_virtual() && self.met[first_of(&code.units, opd.first())] == after {
                self.met[first_of(&code.units, opd.first())] = self.scan;
            }
        }
        self.candidates.clear();
        for first in self.live.iter().map(|&unit| first_of(&code.units, unit as usize)) {
            let web = &survey.webs[first];
            // One that is used on both sides of the peak may have to be evicted in between all the same.
            let straddles = self.met[first] == self.scan && !web.works_in_slot;
            let cost = if web.constant != NONE { web.cost / 4 } else { web.cost };
            if web.home == Home::Wanted || web.home == Home::Outside && web.works_in_slot && cost == 0 {
                self.candidates.push((cost.saturating_add(heat * u32::from(straddles)), first as u32));
            }
        }
        self.candidates.sort_unstable();
        let mut blamed = 0;
        let mut any_left = false;
        for units in self.candidates.chunk_by(|a, b| a.1 == b.1) {
            if blamed >= excess {
                break;
            }
            let cost = units[0].0;
            let web = &mut survey.webs[units[0].1 as usize];
            web.pain = web.pain.saturating_add(3 * heat).min(NONE - 1);
            if must || web.pain >= cost {
                web.home = Home::Outside;
                web.pain = NONE;
                any_left = true;
                let first = units[0].1 as usize;
                (first..first + usize::from(code.units[first].len))
                    .for_each(|unit| self.staying.remove(scope.liveness, unit));
            }
            blamed += units.len();
        }
        any_left
    }
}
