//! Memory counters: which operations a wait is sure to have finished, and which registers the others
//! may still write.
//!
//! Loads take effect at once in the emulator, and stay on these lists until a wait proves them done.
//! A wait for at most N outstanding operations proves an in-order one done if N or more of its kind
//! came after it. Only a wait for zero proves anything about one that may overtake the others.

use std::collections::VecDeque;

use wavesmith_isa::{Feature, Generation, Inst, Operand, Target};

use super::release;
use super::streams::{Stream, Streams};
use crate::catalog::Check;
use crate::class::{REGISTER_CODES, Span, Traits, Unit, register_name};
use crate::fault::Outcome;
use crate::policy::Monitor;
use crate::program::Step;
use crate::semantics::Traffic;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Counter {
    /// Vector loads, and up to gfx9 also stores.
    Load,
    Store,
    /// LDS, and up to gfx11 also scalar memory.
    Lds,
    Scalar,
}

const COUNTERS: [Counter; 4] = [Counter::Load, Counter::Store, Counter::Lds, Counter::Scalar];
/// More operations than any counter can hold.
const NO_LIMIT: u8 = u8::MAX;

/// How many operations a wait leaves outstanding in each counter.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub(super) common: [u8; COUNTERS.len()],
    pub(super) export: u8,
    pub(super) sample: u8,
}

impl Limits {
    pub(super) const NONE: Self = Self::all(NO_LIMIT);
    /// The most that any counter holds.
    pub(super) const DEEPEST: u8 = 63;

    pub(super) const fn all(limit: u8) -> Self {
        Self { common: [limit; COUNTERS.len()], export: limit, sample: limit }
    }

    fn with(mut self, counter: Counter, limit: u8) -> Self {
        self.common[counter as usize] = limit;
        self
    }

    pub(super) fn load(&self) -> u8 {
        self.common[Counter::Load as usize]
    }

    pub(super) fn store(&self) -> u8 {
        self.common[Counter::Store as usize]
    }

    pub(super) fn lds(&self) -> u8 {
        self.common[Counter::Lds as usize]
    }
}

/// The most that each counter holds before it stalls the wave.
fn capacities(generation: Generation) -> [u8; COUNTERS.len()] {
    match generation {
        Generation::Gfx9 => [63, 63, 15, 15],
        _ if generation < Generation::Gfx9 => [15; 4],
        _ => [Limits::DEEPEST; 4],
    }
}

pub(super) fn limits(inst: &Inst, target: &Target) -> Option<Limits> {
    let field = |low: u32, bits: u32| (inst.imm >> low & ((1 << bits) - 1)) as u8;
    let count = field(0, 6);
    let none = Limits::NONE;
    let combined = |load, export, lds| {
        Limits { export, ..Limits::NONE }.with(Counter::Load, load).with(Counter::Lds, lds)
    };
    Some(match inst.op.name().strip_prefix("s_wait")? {
        "cnt" => match target.generation() {
            Generation::Gfx12 => Limits::all(0),
            Generation::Gfx11 => combined(field(10, 6), field(0, 3), field(4, 6)),
            Generation::Gfx10 => combined(field(0, 4) | field(14, 2) << 4, field(4, 3), field(8, 6)),
            Generation::Gfx9 => combined(field(0, 4) | field(14, 2) << 4, field(4, 3), field(8, 4)),
            _ => combined(field(0, 4), field(4, 3), field(8, 4)),
        },
        "cnt_vmcnt" | "_loadcnt" => none.with(Counter::Load, count),
        "cnt_vscnt" | "_storecnt" => none.with(Counter::Store, count),
        "cnt_lgkmcnt" | "_dscnt" => none.with(Counter::Lds, count),
        "cnt_expcnt" | "_expcnt" => Limits { export: count, ..none },
        "_samplecnt" => Limits { sample: count, ..none },
        "_kmcnt" => none.with(Counter::Scalar, count),
        "_loadcnt_dscnt" => none.with(Counter::Load, field(8, 6)).with(Counter::Lds, count),
        "_storecnt_dscnt" => none.with(Counter::Store, field(8, 6)).with(Counter::Lds, count),
        "_idle" => Limits::all(0),
        _ => return None,
    })
}

#[derive(Clone, Copy)]
struct Pending<'p> {
    step: &'p Step,
    in_order: bool,
    /// Its data goes through this counter. A flat instruction ticks two but may use only one.
    carries_data: bool,
    time: Interval,
}

/// When a memory instruction issues, and when the cycle model says that it is done.
pub(crate) type Interval = (u64, u64);

#[derive(Default)]
struct Queue<'p> {
    pending: VecDeque<Pending<'p>>,
    in_order: usize,
}

pub(crate) struct Waits<'p> {
    generation: Generation,
    /// A wave at a barrier cannot step back to replay an access that has faulted.
    barrier_blocks_replay: bool,
    queues: [Queue<'p>; COUNTERS.len()],
    streams: Streams<'p>,
    /// For each register, how many pending operations will write it.
    writers: Box<[u16; REGISTER_CODES]>,
    /// How many pending operations will write any register.
    loads: usize,
    /// How many pending loads will write LDS.
    pub lds_fills: usize,
    /// When a write-back of the cache issued, if no store has followed it yet.
    write_back: Option<u64>,
    /// An `s_barrier_signal_isfirst` that may not have written `scc` yet.
    late_scc: Option<u64>,
}

impl<'p> Waits<'p> {
    pub fn new(target: &Target) -> Self {
        let writers = Box::new([0; REGISTER_CODES]);
        Self {
            generation: target.generation(),
            barrier_blocks_replay: target.xnack().may_be_on() && !target.has(Feature::BackOffBarrier),
            queues: Default::default(),
            streams: Streams::default(),
            writers,
            loads: 0,
            lds_fills: 0,
            write_back: None,
            late_scc: None,
        }
    }

    /// Fails if `step` touches a register that a load may still write, or lets other waves see LDS
    /// that a store may not have reached.
    #[inline(always)]
    pub fn check(&mut self, step: &Step, monitor: &mut Monitor) -> Outcome {
        let mut writers = 0;
        if self.loads != 0 {
            step.class.for_each_read(|code| writers |= self.writers[code]);
            step.class.for_each_write(|code| writers |= self.writers[code]);
        }
        if writers != 0 {
            self.find_conflict(step, monitor)?;
        }
        if !self.streams.is_empty() {
            self.streams.check(step, self.generation, monitor)?;
        }
        if self.write_back.is_some() || self.late_scc.is_some() {
            self.check_write_back(step, monitor)?;
            self.check_late_scc(step, monitor)?;
        }
        if step.class.has(Traits::SIGNALS) { self.check_barrier(step, monitor) } else { Ok(()) }
    }

    /// The outstanding vector memory instructions, with the times at which they issued.
    fn vector_memory(&self) -> impl Iterator<Item = (&'p Step, u64)> {
        let queues = &self.queues[..=Counter::Store as usize];
        queues.iter().flat_map(|queue| &queue.pending).map(|it| (it.step, it.time.0))
    }

    #[cold]
    fn check_write_back(&mut self, step: &Step, monitor: &mut Monitor) -> Outcome {
        match self.write_back.take_if(|_| release::may_publish(step)) {
            Some(time) => release::check_store(self.vector_memory(), time, monitor),
            None => Ok(()),
        }
    }

    #[cold]
    fn check_late_scc(&mut self, step: &Step, monitor: &mut Monitor) -> Outcome {
        const READERS: [&str; 7] =
            ["s_cbranch_scc", "s_cselect", "s_cmov", "s_addc", "s_subb", "s_add_co_ci", "s_sub_co_ci"];
        let Some(signal) = self.late_scc else { return Ok(()) };
        let drains = step.facts.limits.is_some_and(|limits| limits.common[Counter::Scalar as usize] == 0);
        if drains || step.name == "s_barrier_wait" {
            self.late_scc = None;
        } else if READERS.iter().any(|reader| step.name.starts_with(reader))
            || step.inst.src.iter().any(|source| source.code == Operand::SCC)
        {
            let message = "scc is read before a wait on kmcnt has covered the barrier's write of it";
            monitor.report_after(Check::BarrierSccWait, message, signal)?;
        }
        Ok(())
    }

    fn check_barrier(&mut self, step: &Step, monitor: &mut Monitor) -> Outcome {
        if self.generation >= Generation::Gfx12 {
            release::check_invalidations(self.vector_memory(), monitor)?;
            if step.name == "s_barrier_signal_isfirst" {
                self.late_scc = Some(step.address);
            }
        }
        let mut report = |check, counter, what: &str, pending: &Pending| {
            let counter = self.name(counter);
            let message = format!("the wave reaches a barrier before a wait on {counter} has covered {what}");
            monitor.report_after(check, message, pending.step.address)
        };
        let mut stores = self.queues[Counter::Lds as usize].pending.iter();
        if let Some(store) = stores.rfind(|it| it.carries_data && it.step.class.has(Traits::WRITES_MEMORY)) {
            report(Check::LdsWriteAtBarrier, Counter::Lds, "its LDS write", store)?;
        }
        let mut accesses = self.queues[Counter::Load as usize].pending.iter();
        if self.barrier_blocks_replay
            && let Some(access) = accesses.rfind(|it| !it.step.class.reads.is_empty())
        {
            report(Check::XnackBarrier, Counter::Load, "an access that XNACK may replay", access)?;
        }
        Ok(())
    }

    /// Whether the vector memory instruction that issued at `time` is outstanding. One that bypasses a
    /// cache is taken to be an atomic access, which needs no order.
    pub fn is_outstanding(&self, time: u64) -> bool {
        self.vector_memory().any(|(step, issued)| issued == time && step.inst.mem.cache.is_empty())
    }

    /// A load whose register no wait has covered.
    pub fn outstanding_load(&self) -> Option<u64> {
        let mut pending = self.queues.iter().flat_map(|queue| &queue.pending).map(|it| it.step);
        pending
            .rfind(|step| !step.class.writes.is_empty())
            .or(self.streams.outstanding_load())
            .map(|step| step.address)
    }

    /// When the oldest LDS instruction that is still outstanding issued.
    pub fn oldest_lds_access(&self) -> Option<u64> {
        let mut pending = self.queues[Counter::Lds as usize].pending.iter();
        pending.find(|it| it.step.class.unit == Unit::Lds).map(|it| it.time.0)
    }

    #[cold]
    fn find_conflict(&self, step: &Step, monitor: &mut Monitor) -> Outcome {
        for (counter, queue) in COUNTERS.into_iter().zip(&self.queues) {
            for pending in queue.pending.iter().rev().filter(|pending| pending.carries_data) {
                // Results of one in-order kind arrive in order, except from gfx12's vector memory.
                let queues_behind = pending.in_order
                    && match counter {
                        Counter::Load => {
                            let samples = |step: &Step| {
                                step.class.has(Traits::SAMPLES) && self.generation >= Generation::Gfx10
                            };
                            step.class.is_vmem()
                                && self.generation < Generation::Gfx12
                                && samples(step) == samples(pending.step)
                        }
                        _ => step.class.unit == Unit::Lds && !step.class.has(Traits::GDS),
                    };
                // A load of one half may write the other back, and so undo what another unit did to it.
                let whole_registers = self.generation >= Generation::Gfx11
                    && (step.class.is_valu() || step.class.unit != pending.step.class.unit);
                let writes =
                    step.class.writes.iter().filter(|_| !queues_behind).map(|span| (span, "written"));
                for (span, verb) in step.class.reads.iter().map(|span| (span, "read")).chain(writes) {
                    let clashes = |loaded: &&Span| {
                        loaded.overlaps(*span) || (whole_registers && loaded.shares_register(*span))
                    };
                    if let Some(loaded) = pending.step.class.writes.iter().find(clashes) {
                        let register = register_name(loaded.first.max(span.first));
                        let counter = self.name(counter);
                        let check =
                            if loaded.overlaps(*span) { Check::MissingWait } else { Check::HalfLoadWait };
                        let message =
                            format!("{register} is {verb} before a wait on {counter} has covered its load");
                        monitor.report_after(check, message, pending.step.address)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn name(&self, counter: Counter) -> &'static str {
        let split = self.generation >= Generation::Gfx12;
        (if split {
            ["loadcnt", "storecnt", "dscnt", "kmcnt"]
        } else {
            ["vmcnt", "vscnt", "lgkmcnt", "lgkmcnt"]
        })[counter as usize]
    }

    /// Counts a memory instruction that has just run, and returns the time until which a full
    /// counter stalls the wave.
    pub fn issue(&mut self, step: &'p Step, traffic: Traffic, time: Interval) -> u64 {
        let class = &step.class;
        let generation = self.generation;
        let is_store = class.writes.is_empty()
            && (class.has(Traits::WRITES_MEMORY) || step.name.starts_with("global_wb"));
        let vector = if is_store && generation >= Generation::Gfx10 { Counter::Store } else { Counter::Load };
        match class.unit {
            Unit::Export => return self.streams.push(Stream::of_export(step.inst.export.target), step, time),
            Unit::Attribute => return self.streams.push(Stream::Attribute, step, time),
            Unit::Lds if class.has(Traits::GDS) => {
                return self.streams.push(Stream::Gds, step, time).max(self.streams.push(
                    Stream::GdsSources,
                    step,
                    time,
                ));
            }
            _ if generation >= Generation::Gfx12 && class.has(Traits::SAMPLES) => {
                return self.streams.push(Stream::Sample, step, time);
            }
            _ if generation == Generation::Gfx6 && class.is_vmem() && class.has(Traits::WRITES_MEMORY) => {
                self.streams.push(Stream::StoreData, step, (time.0, time.0));
            }
            Unit::VectorMemory if release::is_write_back(step) => self.write_back = Some(time.0),
            _ => {}
        }
        let mut push = |counter, in_order, carries_data| {
            self.push(counter, Pending { step, in_order, carries_data, time })
        };
        match class.unit {
            Unit::Lds => push(Counter::Lds, true, true),
            // No counter sees these invalidations.
            Unit::VectorMemory if step.name.starts_with("buffer_gl") => 0,
            Unit::VectorMemory => push(vector, true, true),
            // Up to gfx9, the part of a flat instruction that has nothing to do reports early.
            Unit::Flat if generation < Generation::Gfx10 => {
                let in_vector_memory = traffic.vector_memory || !traffic.lds;
                push(vector, !traffic.lds, in_vector_memory).max(if traffic.lds {
                    push(Counter::Lds, false, true)
                } else {
                    0
                })
            }
            Unit::Flat => push(vector, true, traffic.vector_memory || !traffic.lds).max(push(
                Counter::Lds,
                true,
                traffic.lds,
            )),
            _ => push(
                if generation >= Generation::Gfx12 { Counter::Scalar } else { Counter::Lds },
                false,
                true,
            ),
        }
    }

    fn push(&mut self, counter: Counter, pending: Pending<'p>) -> u64 {
        self.count(pending, 1);
        let queue = &mut self.queues[counter as usize];
        queue.pending.push_back(pending);
        queue.in_order += usize::from(pending.in_order);
        if queue.pending.len() > NO_LIMIT.into() {
            // Only operations that write no register can pile up like this.
            let idle = queue.pending.iter().position(|it| !it.in_order && it.step.class.writes.is_empty());
            idle.map(|index| queue.pending.remove(index));
        }
        let capacity = capacities(self.generation)[counter as usize];
        if queue.in_order > capacity.into() { self.retire(counter, capacity) } else { 0 }
    }

    #[inline(always)]
    fn count(&mut self, pending: Pending, change: i16) {
        if pending.carries_data {
            for span in &pending.step.class.writes {
                self.loads = self.loads.wrapping_add_signed(change.into());
                self.writers[span.codes()]
                    .iter_mut()
                    .for_each(|count| *count = count.wrapping_add_signed(change));
            }
        }
        if pending.carries_data && pending.step.class.has(Traits::FILLS_LDS) {
            self.lds_fills = self.lds_fills.wrapping_add_signed(change.into());
        }
    }

    /// Applies a wait, and returns the time at which it ends.
    pub fn wait(&mut self, limits: Limits) -> u64 {
        let mut time = if self.streams.is_empty() { 0 } else { self.streams.wait(&limits) };
        for (counter, limit) in COUNTERS.into_iter().zip(limits.common) {
            if self.queues[counter as usize].pending.len() > limit.into() {
                time = time.max(self.retire(counter, limit));
            }
        }
        time
    }

    #[inline]
    fn retire(&mut self, counter: Counter, limit: u8) -> u64 {
        let mut time = 0;
        loop {
            let queue = &mut self.queues[counter as usize];
            let oldest = match limit {
                0 => queue.pending.pop_front(),
                _ if queue.in_order <= limit.into() => None,
                _ if queue.in_order == queue.pending.len() => queue.pending.pop_front(),
                _ => queue
                    .pending
                    .iter()
                    .position(|it| it.in_order)
                    .and_then(|index| queue.pending.remove(index)),
            };
            let Some(oldest) = oldest else { return time };
            queue.in_order -= usize::from(oldest.in_order);
            self.count(oldest, -1);
            time = time.max(oldest.time.1);
        }
    }
}
