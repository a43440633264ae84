//! In the expert scheduling mode, the hardware no longer orders the vector ALU and memory instructions by their VGPRs.
//!
//! `va_vdst` counts the vector instructions that have not finished, and `vm_vsrc` the memory instructions that have not
//! read their sources. Vector instructions are taken to finish in order. Memory instructions do so only within a kind.

use std::collections::VecDeque;

use wavesmith_isa::op::S_WAITCNT_DEPCTR;

use crate::catalog::Check;
use crate::class::{Traits, Unit};
use crate::fault::Outcome;

use crate::opcode::kind::Kind;
use crate::policy::Monitor;
use crate::span::{Span, register_name};
use crate::step::Step;

/// The most that `va_vdst` and `vm_vsrc` hold, which is also the count that waits for nothing.
const MOST_RESULTS: usize = 15;
const MOST_READERS: usize = 7;

#[derive(Default)]
pub(super) struct ExpertMode<'p> {
    /// Newest first.
    results: VecDeque<&'p Step>,
    /// For each kind of memory instruction, with the times at which they issued.
    readers: [VecDeque<(&'p Step, u64)>; 3],
}

fn memory_kind(step: &Step) -> Option<usize> {
    match step.class.unit {
        _ if step.class.kind == Kind::Prefetch => None,
        Unit::Lds => Some(0),
        Unit::VectorMemory if step.class.has(Traits::BUFFER) => Some(1),
        Unit::VectorMemory | Unit::Flat => Some(2),
        _ => None,
    }
}

fn report(span: Option<Span>, counter: &str, earlier: &Step, monitor: &mut Monitor) -> Outcome {
    let Some(span) = span else { return Ok(()) };
    let register = register_name(span.first);
    let message = format!("in the expert scheduling mode, {register} is used with no wait on {counter}");
    monitor.report_after(Check::ExpertModeWait, message, earlier.address)
}

impl<'p> ExpertMode<'p> {
    pub fn check(&mut self, step: &'p Step, now: u64, monitor: &mut Monitor) -> Outcome {
        let class = &step.class;
        if class.is_valu() {
            for (reader, _) in self.readers.iter().flatten() {
                report(reader.class.reads_from(class).find(|it| it.is_vector()), "vm_vsrc", reader, monitor)?;
            }
            // The scales of a WMMA are loaded by an instruction of their own.
            for _ in 0..1 + usize::from(!step.inst.matrix.scale[0].is_none()) {
                self.results.truncate(MOST_RESULTS - 1);
                self.results.push_front(step);
            }
        } else if let Some(kind) = memory_kind(step) {
            for earlier in &self.results {
                let overwritten = earlier.class.writes.iter().copied().filter(|&span| class.overwrites(span));
                let mut shared = class
                    .reads_from(&earlier.class)
                    .chain(overwritten)
                    .chain(earlier.class.reads_from(class));
                report(shared.find(|it| it.is_vector()), "va_vdst", earlier, monitor)?;
            }
            self.readers[kind].truncate(MOST_READERS - 1);
            self.readers[kind].push_front((step, now));
        } else if step.inst.op == S_WAITCNT_DEPCTR {
            let counts = step.inst.imm as usize;
            self.results.truncate(counts >> 12 & MOST_RESULTS);
            self.readers.iter_mut().for_each(|readers| readers.truncate(counts >> 2 & MOST_READERS));
        }
        Ok(())
    }

    /// `is_counted` takes the time at which an instruction issued.
    pub fn finish(&mut self, is_counted: impl Fn(u64) -> bool) {
        let is_done =
            |&(step, time): &(&Step, u64)| !step.class.has(Traits::ASYNCHRONOUS) && !is_counted(time);
        for readers in &mut self.readers {
            readers.truncate(readers.iter().position(is_done).unwrap_or(MOST_READERS));
        }
    }
}
