//! The places outside a bank: lanes for SGPRs, spare AGPRs for VGPRs, and the frame.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use wavesmith_isa::{Feature, Operand};

use super::survey::Survey;
use crate::Environment;
use wavesmith_mir::{Bank, Code, Frame, Inst, Kind, Opd, Payload};

/// Where a web's first unit goes; the others follow it.
#[derive(Clone, Copy, PartialEq)]
pub enum Slot {
    None,
    Agpr(u32),
    Lane(u32),
    Frame(u32),
}

impl Slot {
    /// The AGPRs of `len` units from `column` on, if that is what it is.
    pub fn agprs(self, column: u32, len: u32) -> Option<Opd> {
        let Self::Agpr(first) = self else { return None };
        Some(Opd::physical(Operand::AGPR0 + (first + column) as u16, len))
    }

    /// The instruction that stores `registers` from `column` on, or else loads them.
    pub fn transfer(self, column: u32, registers: Opd, stores: bool) -> Inst {
        let (kinds, place) = match (self, self.agprs(column, registers.len())) {
            (_, Some(agprs)) if stores => return Inst::copy(agprs, registers),
            (_, Some(agprs)) => return Inst::copy(registers, agprs),
            (Self::Lane(first), _) => {
                ([Kind::ReloadLanes, Kind::SpillLanes], Payload::LaneSlot(first + column))
            }
            (Self::Frame(offset), _) => {
                ([Kind::Reload, Kind::Spill], Payload::FrameOffset(offset + 4 * column))
            }
            _ => unreachable!("the web has been given a slot"),
        };
        let (dst, src) = if stores { (Opd::NONE, registers) } else { (registers, Opd::NONE) };
        Inst::pseudo(kinds[usize::from(stores)], dst, &[src]).with(place)
    }
}

#[derive(Default)]
pub struct Slots {
    is_scalar: bool,
    /// The AGPRs that are still to be had, the first position at which each is free, and the last in use.
    agprs: Range<u32>,
    free_from: Vec<u32>,
    top: u32,
    /// For each length, the lanes or frame offsets that exist, by the last position at which they are busy.
    made: Vec<BinaryHeap<Reverse<(u32, u32)>>>,
}

impl Slots {
    pub fn reset(&mut self, code: &Code, environment: Environment<'_>, bank: Bank, taken_agprs: u32) {
        let has_agprs =
            bank == Bank::Vector && !code.frame.has_calls && environment.target.has(Feature::Gfx90aInsts);
        self.agprs = taken_agprs.next_multiple_of(2)..if has_agprs { environment.limits.agprs } else { 0 };
        self.is_scalar = bank == Bank::Scalar;
        self.top = 0;
        wavesmith_mir::refill(&mut self.free_from, self.agprs.end as usize, 0);
        self.made.iter_mut().for_each(BinaryHeap::clear);
        self.made.resize_with(33, BinaryHeap::new);
    }

    pub fn has_agprs(&self) -> bool {
        !self.agprs.is_empty()
    }

    pub fn used_agprs(&self) -> impl Iterator<Item = u16> + use<> {
        (0..self.top as u16).map(|index| Operand::AGPR0 + index)
    }

    /// Serves the webs that can be worked on in AGPRs before any others, the widest first.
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
            if std::mem::replace(&mut were_global, web.is_global) != web.is_global {
                self.agprs.start = self.agprs.start.max(self.top);
            }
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
            Some(&Reverse((until, place))) if until < start => made.pop().map_or(place, |_| place),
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
