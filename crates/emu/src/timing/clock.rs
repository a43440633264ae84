//! The modelled time of one wave, and the totals of a launch.

use wavesmith_isa::{Feature, Target};

use super::contention::Contention;
use super::cost::{Cost, PIPES, Pipe};
use crate::class::{Class, Unit};
use crate::span::REGISTER_CODES;

/// Refilling the instruction buffer after a jump.
const TAKEN_BRANCH: u64 = 12;

/// The cycles that one execution of an instruction took.
#[derive(Clone, Copy, Default)]
pub(crate) struct Losses {
    /// Those in which the wave was issuing it.
    pub issue: u64,
    /// Those in which it was not.
    pub stalls: u64,
    /// Those for which its lanes kept a memory pipe by taking turns.
    pub conflicts: u64,
}

/// One wave's time.
pub(crate) struct Clock {
    pub now: u64,
    /// When each register's latest ALU result arrives.
    ready: Box<[u64; REGISTER_CODES]>,
    free: [u64; PIPES],
    busy: [u64; PIPES],
    /// From gfx11 on, a stall that no `s_delay_alu` announces blocks the vector ALU for every wave.
    stalls_block: bool,
    /// When the latest results of the vector ALU and of the transcendental unit arrive, newest first.
    results: [[u64; 4]; 2],
    /// The dependency of a later instruction, and how many come before that one.
    deferred: Option<(u16, u16)>,
    /// What the latest memory instruction lost to contention.
    conflicts: u32,
}

impl Clock {
    pub fn new(target: &Target) -> Self {
        Self {
            now: 0,
            ready: Box::new([0; REGISTER_CODES]),
            free: [0; PIPES],
            busy: [0; PIPES],
            stalls_block: target.has(Feature::HasDelayAlu),
            results: [[0; 4]; 2],
            deferred: None,
            conflicts: 0,
        }
    }

    pub fn wait_until(&mut self, time: u64) {
        self.now = self.now.max(time);
    }

    pub fn jump(&mut self) {
        self.now += TAKEN_BRANCH;
    }

    /// Waits for one dependency of `s_delay_alu`: on a vector result, a transcendental one or the scalar ALU.
    fn delay(&mut self, dependency: u16) {
        match usize::from(dependency & 15) {
            back @ 1..=4 => self.wait_until(self.results[0][back - 1]),
            back @ 5..=7 => self.wait_until(self.results[1][back - 5]),
            8..=11 => self.wait_until(self.free[Pipe::Scalar as usize] + 1),
            _ => {}
        }
    }

    /// Issues an instruction that touched `lines` cache lines, and returns when its result arrives.
    #[inline(always)]
    pub fn issue(&mut self, cost: &Cost, class: &Class, lines: u32, contention: &mut Contention) -> u64 {
        let pipe = cost.pipe as usize;
        if let Some(operand) = cost.delays {
            self.delay(operand);
            self.deferred = Some((operand >> 7, operand >> 4 & 7));
            return self.now;
        }
        match &mut self.deferred {
            Some((dependency, 0)) => {
                let dependency = *dependency;
                self.deferred = None;
                self.delay(dependency);
            }
            Some((_, skipped)) => *skipped -= 1,
            None => {}
        }
        let mut operands = 0;
        class.for_each_read(|code| operands = operands.max(self.ready[code]));
        let busy = u64::from(cost.busy.max(u32::from(cost.per_line) * lines));
        if matches!(cost.pipe, Pipe::Memory | Pipe::Lds) || class.unit == Unit::ScalarMemory {
            self.conflicts = contention.take();
            let busy = busy + u64::from(self.conflicts);
            // A queue in front of the pipe lets the wave go on.
            let start = self.now.max(operands);
            self.free[pipe] = self.free[pipe].max(start) + busy;
            self.busy[pipe] += busy;
            self.now = start + u64::from(cost.issue);
            return self.free[pipe] + u64::from(cost.latency);
        }
        let earliest = self.now.max(self.free[pipe]);
        let mut start = earliest.max(operands);
        if cost.crosses != 0 {
            let other = if cost.pipe == Pipe::Matrix { Pipe::Vector } else { Pipe::Matrix } as usize;
            start = start.max(self.free[other]);
            self.free[other] = start + u64::from(cost.crosses);
            self.busy[other] += u64::from(cost.crosses);
        }
        let done = start + u64::from(cost.latency);
        if self.stalls_block && class.is_valu() {
            self.busy[Pipe::Vector as usize] += start - earliest;
            // On gfx1250, `s_delay_alu` counts a WMMA among the transcendentals.
            let results = &mut self.results[usize::from(cost.pipe != Pipe::Vector)];
            let [a, b, c, _] = *results;
            *results = [done, a, b, c];
        }
        self.free[pipe] = start + busy;
        self.busy[pipe] += busy;
        self.now = start + u64::from(cost.issue);
        class.for_each_write(|code| self.ready[code] = done);
        done
    }

    /// What the latest instruction, which has this `cost` and began at `before`, has lost.
    pub fn losses_since(&self, before: u64, cost: &Cost) -> Losses {
        let conflicts = if matches!(cost.pipe, Pipe::Memory | Pipe::Lds) { self.conflicts } else { 0 };
        let issue = (self.now - before).min(cost.issue.into());
        Losses { issue, stalls: self.now - before - issue, conflicts: conflicts.into() }
    }
}

/// Sums over the waves that have ended.
#[derive(Clone, Copy, Default)]
pub(crate) struct Totals {
    pub instructions: u64,
    pub lane_instructions: u64,
    pub waves: u64,
    alone: u64,
    busy: [u64; PIPES],
}

impl Totals {
    pub fn add_wave(&mut self, clock: &Clock) {
        self.add(&Self { waves: 1, alone: clock.now, busy: clock.busy, ..Self::default() });
    }

    pub fn add(&mut self, other: &Self) {
        self.instructions += other.instructions;
        self.lane_instructions += other.lane_instructions;
        self.waves += other.waves;
        self.alone += other.alone;
        self.busy.iter_mut().zip(other.busy).for_each(|(sum, busy)| *sum += busy);
    }

    /// The busiest pipe's work cannot overlap. The rest is shared between the waves of a SIMD.
    pub fn cycles(&self, occupancy: u32) -> u64 {
        let bottleneck = self.busy.into_iter().fold(0, u64::max);
        bottleneck + self.alone.saturating_sub(bottleneck).div_ceil(occupancy.max(1).into())
    }
}
