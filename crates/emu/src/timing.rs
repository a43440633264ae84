//! The cycle model, which docs/emulator.md describes.
//!
//! Each wave is timed as if alone on its SIMD: it issues in order, and stalls for a busy pipe, for an
//! operand, at a wait and at a barrier. [`Totals::cycles`] then lets other waves fill the stalls.

use wavesmith_isa::{Feature, Generation, Inst, Target};

use crate::class::{Class, REGISTER_CODES, Traits, Unit};
use crate::program::Step;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pipe {
    /// Branches, waits and hints, which hold up only their own wave.
    None,
    Scalar,
    Vector,
    Transcendental,
    Matrix,
    Memory,
    Lds,
}

const PIPES: usize = Pipe::Lds as usize + 1;
const SCALAR_MEMORY_LATENCY: u32 = 80;
const VECTOR_MEMORY_LATENCY: u32 = 320;
const LDS_LATENCY: u32 = 48;
/// Refilling the instruction buffer after a jump.
const TAKEN_BRANCH: u64 = 12;
/// GCN runs a wave64 on a SIMD of 16 lanes.
const GCN_CADENCE: u32 = 4;

#[derive(Clone, Copy)]
pub(crate) struct Cost {
    pipe: Pipe,
    /// Until the wave can issue again.
    issue: u32,
    /// Until the pipe can take another instruction.
    busy: u32,
    /// Until the result can be used; for memory, counted from the end of `busy`.
    latency: u32,
    /// What each cache line takes of the pipe, if that comes to more than `busy`.
    per_line: u8,
    /// The operand of an `s_delay_alu`.
    delays: Option<u16>,
}

/// How many times longer than `v_add_f32` an instruction keeps the vector ALU.
fn slowness(name: &str, class: &Class, target: &Target) -> u32 {
    let double = match target.generation() {
        _ if target.has(Feature::FullRate64) => 1,
        _ if target.has(Feature::HalfRate64) => 2,
        Generation::Gfx11 | Generation::Gfx12 => 32,
        _ => 16,
    };
    let is_full_multiply =
        matches!(name, "v_mul_lo_u32" | "v_mul_hi_u32" | "v_mul_hi_i32" | "v_mad_u64_u32" | "v_mad_i64_i32");
    match name.contains("f64") {
        true if class.has(Traits::TRANSCENDENTAL) => (2 * double).max(4),
        true => double,
        false if class.has(Traits::TRANSCENDENTAL) || name.contains("qsad") => 4,
        false if is_full_multiply => {
            if target.has(Feature::Gfx90aInsts) {
                2
            } else {
                4
            }
        }
        false if name.ends_with("64") && !target.has(Feature::FullRate64) => 2,
        false => 1,
    }
}

impl Cost {
    pub fn of(inst: &Inst, class: &Class, target: &Target) -> Self {
        let name = inst.op.name();
        let rdna = target.generation() >= Generation::Gfx10;
        let beat = if rdna { 1 } else { GCN_CADENCE };
        let pass = if rdna { target.wave_size() / 32 } else { GCN_CADENCE };
        // The memory pipes move 128 bytes a cycle on RDNA, shared by two SIMDs. On GCN four share them.
        let sharers = if rdna { 2 } else { 4 };
        let words = |spans: &[crate::class::Span]| -> u32 {
            spans.iter().filter(|span| span.is_vector()).map(|span| u32::from(span.len)).sum()
        };
        let data = words(&class.writes).max(
            u32::from(inst.src[1].len) + if class.unit == Unit::Lds { inst.src[2].len.into() } else { 0 },
        );
        let transfer = data.max(1) * target.wave_size() / 32 * sharers;
        let (pipe, issue, busy, latency) = match class.unit {
            Unit::Scalar if name == "s_delay_alu" => (Pipe::None, 0, 0, 0),
            Unit::Scalar if name == "s_nop" => (Pipe::None, beat * ((inst.imm as u32 & 15) + 1), 0, 0),
            Unit::Scalar if class.writes.is_empty() && !name.contains("cmp") => (Pipe::None, beat, 0, 0),
            Unit::Scalar => (Pipe::Scalar, beat, beat, if name.contains("_f") || !rdna { 4 } else { 2 }),
            Unit::ScalarMemory => (Pipe::Scalar, beat, beat, SCALAR_MEMORY_LATENCY),
            Unit::Vector => {
                let busy = pass * slowness(name, class, target);
                match class.has(Traits::TRANSCENDENTAL) && !name.contains("f64") {
                    true if rdna => (Pipe::Transcendental, pass, busy, busy + 6),
                    _ => (Pipe::Vector, busy, busy, busy + if rdna { 4 } else { 0 }),
                }
            }
            Unit::Matrix => {
                let busy = 4 * class.matrix.map_or(1, |(_, passes)| passes);
                if rdna { (Pipe::Vector, busy, busy, busy + 4) } else { (Pipe::Matrix, beat, busy, busy) }
            }
            Unit::Lds | Unit::Attribute => (Pipe::Lds, pass, transfer, LDS_LATENCY),
            Unit::Export => (Pipe::Memory, pass, transfer, LDS_LATENCY),
            // GCN's vector cache is half as wide as its LDS.
            Unit::VectorMemory | Unit::Flat => {
                (Pipe::Memory, pass, transfer * if rdna { 1 } else { 2 }, VECTOR_MEMORY_LATENCY)
            }
        };
        let per_line = if pipe == Pipe::Memory { sharers as u8 } else { 0 };
        Self {
            pipe,
            issue,
            busy,
            latency,
            per_line,
            delays: (name == "s_delay_alu").then_some(inst.imm as u16),
        }
    }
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
}

impl Clock {
    pub fn new(target: &Target) -> Self {
        Self {
            now: 0,
            ready: Box::new([0; REGISTER_CODES]),
            free: [0; PIPES],
            busy: [0; PIPES],
            stalls_block: target.generation() >= Generation::Gfx11,
            results: [[0; 4]; 2],
            deferred: None,
        }
    }

    pub fn wait_until(&mut self, time: u64) {
        self.now = self.now.max(time);
    }

    pub fn jump(&mut self) {
        self.now += TAKEN_BRANCH;
    }

    fn delay(&mut self, dependency: u16) {
        match usize::from(dependency & 15) {
            back @ 1..=4 => self.wait_until(self.results[0][back - 1]),
            back @ 5..=7 => self.wait_until(self.results[1][back - 5]),
            8..=11 => self.wait_until(self.free[Pipe::Scalar as usize] + 1),
            _ => {}
        }
    }

    /// Issues `step`, which touched `lines` cache lines, and returns when its result arrives.
    #[inline(always)]
    pub fn issue(&mut self, step: &Step, lines: u32) -> u64 {
        let cost = &step.cost;
        let pipe = step.cost.pipe as usize;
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
        step.class.for_each_read(|code| operands = operands.max(self.ready[code]));
        let busy = u64::from(cost.busy.max(u32::from(cost.per_line) * lines));
        if matches!(cost.pipe, Pipe::Memory | Pipe::Lds) || step.class.unit == Unit::ScalarMemory {
            // A queue in front of the pipe lets the wave go on.
            let start = self.now.max(operands);
            self.free[pipe] = self.free[pipe].max(start) + busy;
            self.busy[pipe] += busy;
            self.now = start + u64::from(cost.issue);
            return self.free[pipe] + u64::from(cost.latency);
        }
        let earliest = self.now.max(self.free[pipe]);
        let start = earliest.max(operands);
        let done = start + u64::from(cost.latency);
        if self.stalls_block && step.class.is_valu() {
            self.busy[Pipe::Vector as usize] += start - earliest;
            let [a, b, c, _] = self.results[usize::from(cost.pipe == Pipe::Transcendental)];
            self.results[usize::from(cost.pipe == Pipe::Transcendental)] = [done, a, b, c];
        }
        self.free[pipe] = start + busy;
        self.busy[pipe] += busy;
        self.now = start + u64::from(cost.issue);
        step.class.for_each_write(|code| self.ready[code] = done);
        done
    }

    /// The cycles since `before` in which the wave did not issue `step`.
    pub fn stall_since(&self, before: u64, step: &Step) -> u64 {
        (self.now - before).saturating_sub(step.cost.issue.into())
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
