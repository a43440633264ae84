//! Hands out spill slots, and uses each again once its web is dead.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use wavesmith_isa::Operand;
use wavesmith_mir::{Bank, Code, Frame};

use super::slot::Slot;
use super::survey::Survey;
use crate::environment::Environment;

const WIDEST_TUPLE: usize = 32;

#[derive(Default)]
pub struct Slots {
    is_scalar: bool,
    /// The AGPRs that can still be handed out.
    agprs: Range<u32>,
    /// For each AGPR, the position from which it is free.
    free_from: Vec<u32>,
    /// No AGPR from this number on has been handed out.
    top: u32,
    /// For each length, the lanes or frame offsets that exist, by the last position at which they are busy.
    made: Vec<BinaryHeap<Reverse<(u32, u32)>>>,
}

impl Slots {
    pub fn reset(&mut self, code: &Code, environment: Environment<'_>, bank: Bank, taken_agprs: u32) {
        self.agprs = taken_agprs.next_multiple_of(2)..environment.agprs_for_spills(code, bank);
        self.is_scalar = bank == Bank::Scalar;
        self.top = 0;
        wavesmith_mir::refill(&mut self.free_from, self.agprs.end as usize, 0);
        self.made.iter_mut().for_each(BinaryHeap::clear);
        self.made.resize_with(WIDEST_TUPLE + 1, BinaryHeap::new);
    }

    pub fn has_agprs(&self) -> bool {
        !self.agprs.is_empty()
    }

    pub fn used_agprs(&self) -> impl Iterator<Item = u16> + use<> {
        (0..self.top as u16).map(|index| Operand::AGPR0 + index)
    }

    /// Serves the webs that can be worked on in AGPRs before any others, those that cross blocks first.
    pub fn reserve_agprs(&mut self, code: &Code, survey: &mut Survey) {
        let mut wanting: Vec<usize> = survey
            .firsts
            .iter()
            .map(|&first| first as usize)
            .filter(|&first| survey.webs[first].works_in_slot)
            .collect();
        wanting.sort_by_key(|&first| !survey.webs[first].is_global);
        let mut were_global = true;
        for first in wanting {
            let web = &mut survey.webs[first];
            if were_global && !web.is_global {
                self.agprs.start = self.agprs.start.max(self.top);
            }
            were_global = web.is_global;
            web.slot =
                self.take_agprs(u32::from(code.units[first].len), web.start, web.end).unwrap_or(Slot::None);
            web.works_in_slot = web.slot != Slot::None;
            web.slot_until = if web.works_in_slot { web.end } else { 0 };
        }
        self.agprs.start = self.agprs.start.max(self.top);
    }

    fn take_agprs(&mut self, len: u32, start: u32, end: u32) -> Option<Slot> {
        let step = len.next_power_of_two().min(4);
        let run = |first: u32| first as usize..(first + len) as usize;
        let first = (self.agprs.start.next_multiple_of(step)..(self.agprs.end + 1).saturating_sub(len))
            .step_by(step as usize)
            .find(|&first| self.free_from[run(first)].iter().all(|&free| free <= start))?;
        self.free_from[run(first)].fill(end + 1);
        self.top = self.top.max(first + len);
        Some(Slot::Agpr(first))
    }

    /// A slot for `len` units that nothing else has from position `start` to `end`.
    pub fn take(&mut self, len: u32, start: u32, end: u32, frame: &mut Frame) -> Slot {
        if let Some(slot) = self.take_agprs(len, start, end) {
            return slot;
        }
        let made = &mut self.made[len as usize];
        let place = match made.peek() {
            Some(&Reverse((until, place))) if until < start => {
                made.pop();
                place
            }
            _ if self.is_scalar => {
                frame.lane_slots += len;
                frame.lane_slots - len
            }
            _ => {
                frame.vgpr_spills += len;
                frame.allocate(4 * len, 4)
            }
        };
        made.push(Reverse((end, place)));
        if self.is_scalar { Slot::Lane(place) } else { Slot::Frame(place) }
    }
}
