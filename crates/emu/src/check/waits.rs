//! Memory counters: which operations a wait is sure to have finished, and which registers the others
//! may still write.
//!
//! Loads take effect at once in the emulator, and stay on these lists until a wait proves them done.
//! A wait for at most N outstanding operations proves an in-order one done if N or more of its kind
//! came after it. Only a wait for zero proves anything about one that may overtake the others.

use std::collections::VecDeque;

use wavesmith_isa::{Feature, Target};

use super::counters::{COUNTERS, Counter, Interval, Limits, NO_LIMIT, capacities};
use super::release;
use super::streams::{Stream, Streams};
use crate::catalog::Check;
use crate::class::{Traits, Unit};
use crate::fault::Outcome;
use crate::opcode::kind::Kind;
use crate::policy::Monitor;
use crate::semantics::Traffic;
use crate::span::{REGISTER_CODES, Span, register_name};
use crate::step::Step;

#[derive(Clone, Copy)]
struct Pending<'p> {
    step: &'p Step,
    in_order: bool,
    /// Its data goes through this counter. A flat instruction ticks two but may use only one.
    carries_data: bool,
    time: Interval,
}

#[derive(Default)]
struct Queue<'p> {
    pending: VecDeque<Pending<'p>>,
    in_order: usize,
}

pub(crate) struct Waits<'p> {
    target: Target,
    capacities: [u8; COUNTERS.len()],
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
            target: *target,
            capacities: capacities(target),
            barrier_blocks_replay: target.xnack().may_be_on()
                && !target.has(Feature::BackOffBarrier)
                && !target.has(Feature::WaitXcnt),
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
            self.streams.check(step, &self.target, monitor)?;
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
        queues.iter().flat_map(|queue| &queue.pending).map(|it| (it.step, it.time.issued))
    }

    #[cold]
    fn check_write_back(&mut self, step: &Step, monitor: &mut Monitor) -> Outcome {
        if !release::may_publish(step) {
            return Ok(());
        }
        match self.write_back.take() {
            Some(time) => release::check_store(self.vector_memory(), time, monitor),
            None => Ok(()),
        }
    }

    #[cold]
    fn check_late_scc(&mut self, step: &Step, monitor: &mut Monitor) -> Outcome {
        let Some(signal) = self.late_scc else { return Ok(()) };
        let drains = step.facts.limits.is_some_and(|limits| limits.common[Counter::Scalar as usize] == 0);
        if drains || step.class.kind == Kind::BarrierWait {
            self.late_scc = None;
        } else if step.class.has(Traits::READS_SCC) {
            let message = "scc is read before a wait on kmcnt has covered the barrier's write of it";
            monitor.report_after(Check::BarrierSccWait, message, signal)?;
        }
        Ok(())
    }

    fn check_barrier(&mut self, step: &Step, monitor: &mut Monitor) -> Outcome {
        if self.target.has(Feature::SplitBarriers) {
            release::check_invalidations(self.vector_memory(), monitor)?;
            if step.class.kind == Kind::BarrierSignalIsFirst {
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

    /// Whether any vector memory instruction that issued at `time` is outstanding.
    pub fn is_in_flight(&self, time: u64) -> bool {
        self.vector_memory().any(|(_, issued)| issued == time)
    }

    /// Whether an instruction that issued at `time` is outstanding in any of the four common counters.
    pub fn is_counted(&self, time: u64) -> bool {
        self.queues.iter().any(|queue| queue.pending.iter().rev().any(|it| it.time.issued == time))
    }

    /// On gfx1250, a cache operation keeps no order with the accesses around it.
    pub fn check_cache_order(&self, step: &Step, monitor: &mut Monitor) -> Outcome {
        release::check_order(self.vector_memory().map(|(earlier, _)| earlier), step, monitor)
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
        pending.find(|it| it.step.class.unit == Unit::Lds).map(|it| it.time.issued)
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
                                step.class.has(Traits::SAMPLES)
                                    && self.target.has(Feature::SamplesOvertakeLoads)
                            };
                            step.class.is_vmem()
                                && self.target.has(Feature::LoadsWriteInOrder)
                                && samples(step) == samples(pending.step)
                        }
                        _ => step.class.unit == Unit::Lds && !step.class.has(Traits::GDS),
                    };
                // A load of one half may write the other back, and so undo what another unit did to it.
                let whole_registers = self.target.has(Feature::HalfLoadRewritesRegister)
                    && (step.class.is_valu() || step.class.unit != pending.step.class.unit);
                let writes = if queues_behind { &[][..] } else { &step.class.writes };
                let writes = writes.iter().map(|span| (span, "written"));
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
        let names = if self.target.has(Feature::SplitWaitCounters) {
            ["loadcnt", "storecnt", "dscnt", "kmcnt"]
        } else {
            ["vmcnt", "vscnt", "lgkmcnt", "lgkmcnt"]
        };
        names[counter as usize]
    }

    /// Counts a memory instruction that has just run, and returns the time until which a full
    /// counter stalls the wave.
    pub fn issue(&mut self, step: &'p Step, traffic: Traffic, time: Interval) -> u64 {
        let class = &step.class;
        let target = self.target;
        let is_split = target.has(Feature::SplitWaitCounters);
        let is_store = class.writes.is_empty()
            && (class.has(Traits::WRITES_MEMORY)
                || matches!(class.kind, Kind::WriteBack | Kind::WriteBackAndInvalidate));
        let vector = if is_store && target.has(Feature::Vscnt) { Counter::Store } else { Counter::Load };
        match class.unit {
            _ if class.kind == Kind::Prefetch => return 0,
            Unit::Export => return self.streams.push(Stream::of_export(step.inst.export.target), step, time),
            Unit::Attribute => return self.streams.push(Stream::Attribute, step, time),
            Unit::Lds if class.has(Traits::GDS) => {
                let results = self.streams.push(Stream::Gds, step, time);
                let sources = self.streams.push(Stream::GdsSources, step, time);
                return results.max(sources);
            }
            _ if is_split && class.has(Traits::SAMPLES) => {
                return self.streams.push(Stream::Sample, step, time);
            }
            _ if target.has(Feature::StoreDataInExpcnt)
                && class.is_vmem()
                && class.has(Traits::WRITES_MEMORY) =>
            {
                self.streams.push(Stream::StoreData, step, Interval { done: time.issued, ..time });
            }
            Unit::VectorMemory if class.kind == Kind::WriteBack => self.write_back = Some(time.issued),
            _ => {}
        }
        let mut push = |counter, in_order, carries_data| {
            self.push(counter, Pending { step, in_order, carries_data, time })
        };
        match class.unit {
            Unit::Lds => push(Counter::Lds, true, true),
            Unit::VectorMemory if class.kind == Kind::UncountedInvalidate => 0,
            Unit::VectorMemory => push(vector, true, true),
            // Up to gfx9, the part of a flat instruction that has nothing to do reports early.
            Unit::Flat if target.has(Feature::FlatReportsUnusedCounterEarly) => {
                let in_vector_memory = traffic.vector_memory || !traffic.lds;
                let stall = push(vector, !traffic.lds, in_vector_memory);
                if traffic.lds { stall.max(push(Counter::Lds, false, true)) } else { stall }
            }
            Unit::Flat => {
                let stall = push(vector, true, traffic.vector_memory || !traffic.lds);
                stall.max(push(Counter::Lds, true, traffic.lds))
            }
            _ => push(if is_split { Counter::Scalar } else { Counter::Lds }, false, true),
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
        let capacity = self.capacities[counter as usize];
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
            time = time.max(oldest.time.done);
        }
    }
}
