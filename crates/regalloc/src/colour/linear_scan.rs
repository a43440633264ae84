//! Places the webs that are one interval in one register, in the order in which they start.
//!
//! This is linear scan (Poletto and Sarkar, 1999), around the intervals that the other webs have already taken.

use wavesmith_mir::{Bank, refill};

use super::assignment::{Assignment, Context, Interval, VCC, VCC_REACH};
use crate::webs::STEP;

/// What the scan knows of a register, as far as it has come.
#[derive(Clone, Copy)]
struct Register {
    free_from: u32,
    /// The start of the next interval that another web has taken, and that interval's index.
    next_taken: u32,
    next_index: u32,
    /// The next register that sleeps until the same instruction.
    next_sleeper: u32,
}

const NO_SLEEPER: u32 = u32::MAX;

impl Register {
    /// Whether it is free for all of `life`. No later call may ask about an earlier start.
    #[inline(always)]
    fn admits(&mut self, number: usize, assignment: &Assignment, life: Interval) -> bool {
        if self.next_taken <= life.start {
            self.catch_up(&assignment.taken[number], life.start);
        }
        self.free_from <= life.start && life.end <= self.next_taken
    }

    #[inline(never)]
    fn catch_up(&mut self, taken: &[Interval], position: u32) {
        while self.next_taken <= position {
            self.free_from = self.free_from.max(taken[self.next_index as usize].end);
            self.next_index += 1;
            self.next_taken = taken.get(self.next_index as usize).map_or(u32::MAX, |next| next.start);
        }
    }
}

#[derive(Default)]
pub struct LinearScan {
    registers: Vec<Register>,
    /// No register from this number on is in use.
    top: usize,
    /// The register after the last one chosen, at which the next search starts.
    cursor: usize,
    /// Whether to take the next free register, rather than the one with the smallest gap.
    rotates: bool,
    has_vcc: bool,
    /// The search for the smallest gap looks only at these. The others *sleep* until they may be free.
    awake: Vec<u32>,
    /// For each instruction, the first register that sleeps until then.
    sleepers: Vec<u32>,
    /// The sleepers of all instructions before this one are awake.
    woken_until: usize,
}

/// A gap that is at most this much longer than a life ends the search for the smallest.
const SNUG: u32 = 8 * STEP;
/// So do this many gaps that are large enough.
const ENOUGH_GAPS: u32 = 8;

impl LinearScan {
    /// `rotation` is a number of registers that may all be used at no cost.
    pub fn start(&mut self, assignment: &mut Assignment, context: &Context<'_>, rotation: Option<u32>) {
        assignment.seal_whole_wave();
        self.registers.clear();
        self.registers.extend(assignment.taken[..assignment.len()].iter().map(|taken| {
            let next_taken = taken.first().map_or(u32::MAX, |first| first.start);
            Register { free_from: 0, next_taken, next_index: 0, next_sleeper: NO_SLEEPER }
        }));
        self.top = assignment.top.max(rotation.unwrap_or(0) as usize);
        self.cursor = 0;
        self.rotates = rotation.is_some() || assignment.bank == Bank::Scalar;
        self.has_vcc = assignment.has_vcc_for(1, context.target);
        self.awake.clear();
        if !self.rotates {
            self.awake.extend(0..self.top as u32);
            refill(&mut self.sleepers, context.webs.instruction_count + 1, NO_SLEEPER);
            self.woken_until = 0;
        }
    }

    /// Returns whether the unit has found a register.
    #[inline(always)]
    pub fn place(
        &mut self,
        assignment: &Assignment,
        context: &mut Context<'_>,
        unit: usize,
        life: Interval,
    ) -> bool {
        let chosen = match self.preferred(assignment, context, unit, life) {
            None if self.rotates => self.next_in_turn(assignment, life),
            None => self.smallest_gap(assignment, life),
            preferred => preferred,
        };
        let Some(register) = chosen.or_else(|| self.unused(assignment, life)) else { return false };
        self.registers[register].free_from = life.end;
        context.registers[unit] = assignment.bank.first_code() + register as u16;
        true
    }

    /// The register of the unit's hint, or `vcc` for a short-lived lane mask.
    #[inline(always)]
    fn preferred(
        &mut self,
        assignment: &Assignment,
        context: &Context<'_>,
        unit: usize,
        life: Interval,
    ) -> Option<usize> {
        if let Some(hinted) = context.hinted_register(unit, 1)
            && hinted < self.top
            && self.registers[hinted].admits(hinted, assignment, life)
        {
            return Some(hinted);
        }
        let wants_vcc =
            self.has_vcc && context.code.units[unit].is_mask && life.end - life.start <= VCC_REACH;
        (wants_vcc && self.registers[VCC].admits(VCC, assignment, life)).then_some(VCC)
    }

    /// The first free one from the cursor on, of the registers that are in use already.
    #[inline(always)]
    fn next_in_turn(&mut self, assignment: &Assignment, life: Interval) -> Option<usize> {
        let in_use = &mut self.registers[..self.top];
        for _ in 0..in_use.len() {
            let number = if self.cursor < in_use.len() { self.cursor } else { 0 };
            self.cursor = number + 1;
            if in_use[number].admits(number, assignment, life) {
                return Some(number);
            }
        }
        None
    }

    /// Of the free registers that are in use already, one that is needed again soon.
    fn smallest_gap(&mut self, assignment: &Assignment, life: Interval) -> Option<usize> {
        let now = (life.start / STEP) as usize;
        self.wake(now);
        let mut best = None;
        let mut best_end = u64::MAX;
        let mut gaps = 0;
        let mut index = 0;
        while let Some(&number) = self.awake.get(index) {
            let register = &mut self.registers[number as usize];
            if register.admits(number as usize, assignment, life) {
                if u64::from(register.next_taken) < best_end {
                    best_end = register.next_taken.into();
                    best = Some(number as usize);
                }
                gaps += 1;
                if gaps == ENOUGH_GAPS || register.next_taken - life.end <= SNUG {
                    break;
                }
            } else if (register.free_from / STEP) as usize > now {
                if let Some(first) = self.sleepers.get_mut((register.free_from / STEP) as usize) {
                    register.next_sleeper = std::mem::replace(first, number);
                }
                self.awake.swap_remove(index);
                continue;
            }
            index += 1;
        }
        best
    }

    #[inline(always)]
    fn wake(&mut self, now: usize) {
        while self.woken_until <= now {
            let mut sleeper = self.sleepers[self.woken_until];
            while let Some(register) = self.registers.get(sleeper as usize) {
                self.awake.push(sleeper);
                sleeper = register.next_sleeper;
            }
            self.woken_until += 1;
        }
    }

    /// The first free register that has not been in use.
    fn unused(&mut self, assignment: &Assignment, life: Interval) -> Option<usize> {
        let number = (self.top..assignment.limit)
            .find(|&number| self.registers[number].admits(number, assignment, life))?;
        self.awake.extend(self.top as u32..=number as u32);
        self.top = number + 1;
        Some(number)
    }
}
