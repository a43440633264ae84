//! Places the webs that are one interval in one register, in the order in which they start.
//!
//! This is linear scan (Poletto and Sarkar, 1999), around the intervals that the other webs have already taken.

use wavesmith_mir::{Bank, refill};

use super::assignment::{Assignment, Context, Interval, VCC, VCC_REACH};

#[derive(Default)]
pub struct LinearScan {
    /// For each register, the position from which it is free, as far as the scan has come.
    free_from: Vec<u32>,
    /// For each register, the start of the next interval that another web has taken, and that interval's index.
    next_taken: Vec<u32>,
    next_index: Vec<u32>,
    /// No register from this number on is in use.
    top: usize,
    /// The register after the last one chosen, at which the next search starts.
    cursor: usize,
    /// Whether to take the next free register, rather than the one with the smallest gap.
    rotates: bool,
    has_vcc: bool,
}

impl LinearScan {
    /// `rotation` is a number of registers that may all be used at no cost.
    pub fn start(&mut self, assignment: &mut Assignment, context: &Context<'_>, rotation: Option<u32>) {
        assignment.seal_whole_wave();
        refill(&mut self.free_from, assignment.taken.len(), 0);
        refill(&mut self.next_index, assignment.taken.len(), 0);
        self.next_taken.clear();
        self.next_taken
            .extend(assignment.taken.iter().map(|it| it.first().map_or(u32::MAX, |first| first.start)));
        self.top = assignment.top.max(rotation.unwrap_or(0) as usize);
        self.cursor = 0;
        self.rotates = rotation.is_some() || assignment.bank == Bank::Scalar;
        self.has_vcc = assignment.has_vcc_for(1, context.target);
    }

    /// Returns whether the unit has found a register.
    #[inline]
    pub fn place(&mut self, assignment: &Assignment, context: &mut Context<'_>, unit: usize) -> bool {
        let segment = context.webs.segments(unit).next().expect("it has one segment");
        let life = Interval { start: segment.start, end: segment.end };
        let chosen = (self.preferred(assignment, context, unit, life))
            .or_else(|| self.reuse(assignment, life))
            .or_else(|| {
                (self.top..assignment.limit).find(|&register| self.admits(assignment, register, life))
            });
        let Some(register) = chosen else { return false };
        self.free_from[register] = life.end;
        if register < assignment.limit {
            self.top = self.top.max(register + 1);
        }
        context.registers[unit] = assignment.bank.first_code() + register as u16;
        true
    }

    /// The register of the unit's hint, or `vcc` for a short-lived lane mask.
    #[inline]
    fn preferred(
        &mut self,
        assignment: &Assignment,
        context: &Context<'_>,
        unit: usize,
        life: Interval,
    ) -> Option<usize> {
        if let Some(hinted) = context.hinted_register(unit, 1)
            && hinted < self.top
            && self.admits(assignment, hinted, life)
        {
            return Some(hinted);
        }
        let wants_vcc =
            self.has_vcc && context.code.units[unit].is_mask && life.end - life.start <= VCC_REACH;
        (wants_vcc && self.admits(assignment, VCC, life)).then_some(VCC)
    }

    /// One of the registers that are in use already.
    #[inline]
    fn reuse(&mut self, assignment: &Assignment, life: Interval) -> Option<usize> {
        let mut registers = (self.cursor..self.top).chain(0..self.cursor);
        let chosen = if self.rotates {
            registers.find(|&register| self.admits(assignment, register, life))?
        } else {
            let mut tightest: Option<usize> = None;
            for register in registers {
                if self.free_from[register] <= life.start
                    && self.admits(assignment, register, life)
                    && tightest.is_none_or(|other| self.next_taken[register] < self.next_taken[other])
                {
                    tightest = Some(register);
                }
            }
            tightest?
        };
        self.cursor = chosen + 1;
        Some(chosen)
    }

    /// Whether the register is free for all of `life`. No later call may ask about an earlier start.
    #[inline]
    fn admits(&mut self, assignment: &Assignment, register: usize, life: Interval) -> bool {
        while self.next_taken[register] <= life.start {
            let intervals = &assignment.taken[register];
            let index = self.next_index[register] as usize;
            self.free_from[register] = self.free_from[register].max(intervals[index].end);
            self.next_index[register] += 1;
            self.next_taken[register] = intervals.get(index + 1).map_or(u32::MAX, |next| next.start);
        }
        self.free_from[register] <= life.start && life.end <= self.next_taken[register]
    }
}
