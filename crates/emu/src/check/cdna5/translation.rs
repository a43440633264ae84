//! Until its address has been translated, a memory instruction may be run again, so its sources must not change.
//!
//! `xcnt` counts such instructions. Vector ones are translated in order and scalar ones in any order. The hardware
//! waits by itself between the two kinds, and at the instructions that a wave could not step back over.

use std::collections::VecDeque;

use wavesmith_isa::Operand;
use wavesmith_isa::op::*;

use crate::catalog::Check;
use crate::class::{Traits, Unit};
use crate::fault::Outcome;
use crate::mode::Mode;
use crate::opcode::kind::Kind;
use crate::policy::Monitor;
use crate::span::register_name;
use crate::step::Step;

const CAPACITY: usize = 63;
/// The modelled cycles from the issue of an instruction until its address is translated.
const LATENCY: u64 = 16;

#[derive(Default)]
pub(super) struct Translation<'p> {
    /// Oldest first, each with the time at which it issued. All are vector instructions, or all are scalar.
    pending: VecDeque<(&'p Step, u64)>,
}

/// No LLVM waits for the translation of an asynchronous copy, so its unit is taken to retry by itself.
fn is_replayed(step: &Step) -> bool {
    let class = &step.class;
    (class.is_vmem() || class.unit == Unit::ScalarMemory)
        && class.kind != Kind::Prefetch
        && !class.has(Traits::ASYNCHRONOUS)
}

fn waits_for_all(step: &Step) -> bool {
    use Kind::*;
    let kind = step.class.kind;
    kind.is_branch()
        || kind.signals_barrier()
        || matches!(
            kind,
            Jump | BarrierWait | PartialBarrier | Message | MessageWithResult | SetRegister | GetRegister
        )
        || matches!(step.inst.op, S_SET_VGPR_MSB | S_WAIT_IDLE | S_TRAP)
}

impl<'p> Translation<'p> {
    /// Forgets the oldest `count`, and returns the time at which they have been translated.
    fn retire(&mut self, count: usize) -> u64 {
        self.pending.drain(..count).next_back().map_or(0, |(_, issued)| issued + LATENCY)
    }

    fn are_scalar(&self) -> bool {
        self.pending.front().is_some_and(|(step, _)| !step.class.is_vmem())
    }

    /// Returns the time until which `step` stalls.
    pub fn check(&mut self, step: &'p Step, mode: Mode, now: u64, monitor: &mut Monitor) -> Outcome<u64> {
        let is_replayed = is_replayed(step);
        let mut stall = 0;
        if !self.pending.is_empty() {
            let changes_kind = is_replayed && step.class.is_vmem() == self.are_scalar();
            // Outside the replay mode, the hardware also waits where a group of vector accesses ends.
            let ends_group = !mode.has(Mode::MULTI_GROUP_REPLAY) && !is_replayed && !self.are_scalar();
            let limit = match step.inst.op {
                _ if waits_for_all(step) || changes_kind || ends_group => 0,
                S_WAIT_XCNT if !self.are_scalar() || step.inst.imm == 0 => step.inst.imm as usize & CAPACITY,
                _ => CAPACITY,
            };
            stall = self.retire(self.pending.len().saturating_sub(limit));
            self.check_sources(step, monitor)?;
        }
        if is_replayed {
            self.pending.push_back((step, now.max(stall)));
        }
        Ok(stall)
    }

    fn check_sources(&mut self, step: &Step, monitor: &mut Monitor) -> Outcome {
        let class = &step.class;
        if class.writes.is_empty() && !class.has(Traits::ATOMIC) {
            return Ok(());
        }
        let changed = |earlier: &Step| match earlier.class.reads_from(class).next() {
            None if class.has(Traits::WRITES_EXEC) && earlier.class.is_vmem() => Some(Operand::EXEC_LO),
            span => span.map(|span| span.first),
        };
        if class.has(Traits::ATOMIC)
            && let Some((earlier, _)) = self.pending.back()
        {
            let message = "an atomic could be run again, since no wait on xcnt has covered an earlier access";
            monitor.report_after(Check::ReplayedAtomic, message, earlier.address)?;
        }
        let latest =
            self.pending.iter().enumerate().rev().find_map(|(index, it)| Some((index, changed(it.0)?)));
        let Some((index, code)) = latest else { return Ok(()) };
        // The result of a vector load comes after the translation of those before it.
        if !class.is_vmem() {
            let register = register_name(code);
            let message =
                format!("{register} is written before a wait on xcnt has covered an access that reads it");
            monitor.report_after(Check::TranslationWait, message, self.pending[index].0.address)?;
        }
        self.retire(index + 1);
        Ok(())
    }

    /// `is_counted` takes the time at which an instruction issued.
    pub fn finish(&mut self, is_counted: impl Fn(u64) -> bool) {
        if let Some(index) = self.pending.iter().rposition(|&(_, time)| !is_counted(time)) {
            self.retire(index + 1);
        }
    }
}
