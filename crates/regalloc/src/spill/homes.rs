//! Chooses the webs that live outside the bank.
//!
//! Blocks are visited from the most frequent on. Where one needs more registers than there are, the webs that are
//! cheapest to do without are charged for an eviction. A web is demoted to a spill slot once those charges reach
//! the cost of loading and storing it wherever it appears.

use super::survey::{NONE, Survey, first_of, frequency, operands};
use crate::colour::Home;
use crate::register::Set;
use wavesmith_mir::abi::is_preserved;
use wavesmith_mir::liveness::{Liveness, Selection};
use wavesmith_mir::{Bank, Code, Kind, Opd, refill};

/// How many peaks of one block are looked at; eviction deals with the others.
const PEAKS: usize = 3;
/// In transfers. An evicted web is stored and loaded, and its registers must be won back.
const EVICTION_COST: u32 = 3;

/// The registers that no web has as its home, so that operands from outside always find a place.
pub fn working_room(limit: u32) -> u32 {
    (limit / 8).min(8)
}

#[derive(Default)]
pub struct Homes {
    live: Vec<u32>,
    /// Each unit's index in `live`.
    indices: Vec<u32>,
    /// For each web, the last scan that met it in an instruction.
    met: Vec<u32>,
    scan: u32,
    /// The units of the bank that have not been demoted.
    staying: Selection,
    /// One for each live unit of a web that could be demoted.
    candidates: Vec<Candidate>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    cost: u32,
    first: u32,
}

/// The place in a block at which the most units have no room.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Peak {
    excess: usize,
    position: u32,
}

struct Scope<'a> {
    code: &'a Code,
    liveness: &'a Liveness,
    bank: Bank,
    block: usize,
    /// The most units that may be live at any point.
    room: usize,
    /// The most that may be live across a call.
    room_across_calls: usize,
}

impl Homes {
    pub fn choose(&mut self, code: &Code, liveness: &Liveness, survey: &mut Survey, bank: Bank, usable: Set) {
        refill(&mut self.indices, code.units.len(), NONE);
        refill(&mut self.met, code.units.len(), 0);
        self.live.clear();
        self.staying = liveness.select(|unit| code.units[unit].bank == bank);
        let all = usable.iter().count();
        let room_across_calls = usable.iter().filter(|&register| is_preserved(bank, register)).count();
        let room = all - 2 * working_room(all as u32) as usize;
        let mut blocks: Vec<usize> = (0..code.blocks.len()).collect();
        blocks.sort_by_key(|&block| std::cmp::Reverse(code.blocks[block].loop_depth));
        for block in blocks {
            let scope = Scope { code, liveness, bank, block, room, room_across_calls };
            let start = code.blocks[block].start;
            for round in 0..=PEAKS {
                let peak = self.scan_back(&scope, survey, start);
                if peak.excess == 0 || round == PEAKS {
                    break;
                }
                if !self.relieve(&scope, survey, peak, false) {
                    self.scan_back(&scope, survey, start);
                    break;
                }
            }
            // Whatever crosses the block's start has to be at home there.
            if let Some(excess @ 1..) = self.live.len().checked_sub(room) {
                self.relieve(&scope, survey, Peak { excess, position: start }, true);
            }
        }
        for &first in &survey.firsts {
            let web = &mut survey.webs[first as usize];
            // A constant has no slot: it is rematerialised.
            web.works_in_slot &= web.is_demoted && web.constant == NONE;
        }
    }

    #[inline]
    fn set_live(&mut self, unit: usize, is_live: bool) {
        match (self.indices[unit], is_live) {
            (NONE, true) => {
                self.indices[unit] = self.live.len() as u32;
                self.live.push(unit as u32);
            }
            (NONE, false) | (_, true) => {}
            (index, false) => {
                self.live.swap_remove(index as usize);
                if let Some(&moved) = self.live.get(index as usize) {
                    self.indices[moved as usize] = index;
                }
                self.indices[unit] = NONE;
            }
        }
    }

    /// Walks from the block's end back to `stop`, and leaves in `live` the units that are live there and have not
    /// been demoted. Returns the highest peak on the way.
    fn scan_back(&mut self, scope: &Scope<'_>, survey: &Survey, stop: u32) -> Peak {
        let Scope { code, liveness, bank, block, room, room_across_calls } = *scope;
        let counts = |unit: usize| {
            code.units[unit].bank == bank && !survey.webs[first_of(&code.units, unit)].is_demoted
        };
        self.live.drain(..).for_each(|unit| self.indices[unit as usize] = NONE);
        self.live.extend(liveness.live_out(block).among(&self.staying).map(|unit| unit as u32));
        self.live.iter().zip(0..).for_each(|(&unit, index)| self.indices[unit as usize] = index);
        self.scan += 1;
        let mut worst = Peak { excess: 0, position: stop };
        for position in (stop..code.blocks[block].end).rev() {
            let inst = &code.insts[position as usize];
            let mut note = |opd: Opd, is_live: bool| {
                if opd.is_virtual() && counts(opd.first()) {
                    self.met[first_of(&code.units, opd.first())] = self.scan;
                    opd.for_each_unit(|unit| self.set_live(unit, is_live));
                }
            };
            inst.dst.iter().filter(|opd| opd.is_virtual()).for_each(|&opd| note(opd, false));
            inst.src.iter().filter(|opd| opd.is_virtual()).for_each(|&opd| note(opd, true));
            let room = if inst.kind == Kind::Call { room_across_calls } else { room };
            worst = worst.max(Peak { excess: self.live.len().saturating_sub(room), position });
        }
        worst
    }

    /// Charges the cheapest webs that are live at the peak, as many as cover its excess. With `must_demote` it
    /// demotes them at once. Returns whether any was demoted.
    fn relieve(&mut self, scope: &Scope<'_>, survey: &mut Survey, peak: Peak, must_demote: bool) -> bool {
        let code = scope.code;
        let block = &scope.code.blocks[scope.block];
        self.scan_back(scope, survey, peak.position);
        let after = self.scan;
        let frequency = frequency(block.loop_depth);
        self.scan += 1;
        for opd in code.insts[block.start as usize..peak.position as usize].iter().flat_map(operands) {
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
                let cost = cost.saturating_add(frequency * u32::from(straddles));
                self.candidates.push(Candidate { cost, first: first as u32 });
            }
        }
        self.candidates.sort_unstable();
        let mut charged = 0;
        let mut has_demoted = false;
        for units in self.candidates.chunk_by(|a, b| a.first == b.first) {
            if charged >= peak.excess {
                break;
            }
            let first = units[0].first as usize;
            let web = &mut survey.webs[first];
            web.eviction_cost = web.eviction_cost.saturating_add(EVICTION_COST * frequency).min(u32::MAX - 1);
            if must_demote || web.eviction_cost >= units[0].cost {
                web.home = Home::Outside;
                web.is_demoted = true;
                has_demoted = true;
                for unit in first..first + usize::from(code.units[first].len) {
                    self.staying.remove(scope.liveness, unit);
                }
            }
            charged += units.len();
        }
        has_demoted
    }
}
