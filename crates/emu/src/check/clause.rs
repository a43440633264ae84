//! After a page fault, XNACK runs a whole clause of memory instructions again, so none of them may have
//! changed the clause's inputs.

use wavesmith_isa::{Setting, Target};

use crate::catalog::Check;
use crate::class::Unit;
use crate::fault::Outcome;
use crate::policy::Monitor;
use crate::span::{REGISTER_CODES, Span, register_name};
use crate::step::Step;

/// How far back LLVM looks in a clause. Its longer clauses do reuse their earliest inputs.
const LLVM_WINDOW: usize = 5;

#[derive(Default)]
struct RegisterSet([u64; REGISTER_CODES / 64]);

impl RegisterSet {
    fn add(&mut self, spans: &[Span]) {
        for code in spans.iter().flat_map(|span| span.codes()) {
            self.0[code / 64] |= 1 << (code % 64);
        }
    }

    fn meets(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).fold(0, |common, (a, b)| common | a & b) != 0
    }
}

/// The memory instructions of one kind that have run back to back.
#[derive(Default)]
pub(super) struct Clause<'p> {
    members: Vec<&'p Step>,
    read: RegisterSet,
    written: RegisterSet,
    has_loaded: bool,
    /// The code asks for XNACK, and does not just allow it.
    requires_xnack: bool,
}

impl<'p> Clause<'p> {
    pub fn new(target: &Target) -> Self {
        Self { requires_xnack: target.xnack() == Setting::On, ..Self::default() }
    }

    #[inline]
    pub fn end(&mut self) {
        if !self.members.is_empty() {
            self.members.clear();
            self.read = RegisterSet::default();
            self.written = RegisterSet::default();
            self.has_loaded = false;
        }
    }

    #[inline]
    pub fn check(&mut self, step: &'p Step, monitor: &mut Monitor) -> Outcome {
        if step.class.unit == Unit::ScalarMemory || step.class.is_vmem() {
            return self.extend(step, monitor);
        }
        self.end();
        Ok(())
    }

    fn extend(&mut self, step: &'p Step, monitor: &mut Monitor) -> Outcome {
        if self.members.last().is_some_and(|last| last.class.is_vmem() != step.class.is_vmem()) {
            self.end();
        }
        self.members.push(step);
        self.read.add(&step.class.reads);
        self.written.add(&step.class.writes);
        // A load by itself may overwrite its own inputs.
        let follows_load = self.has_loaded;
        self.has_loaded |= !step.class.writes.is_empty();
        if follows_load && self.read.meets(&self.written) {
            return self.report_overwrite(step, monitor);
        }
        Ok(())
    }

    /// The sets know only whole registers, so this may find that just their halves were shared out.
    #[cold]
    fn report_overwrite(&self, step: &Step, monitor: &mut Monitor) -> Outcome {
        for (distance, &member) in self.members.iter().rev().enumerate() {
            let is_near = distance <= LLVM_WINDOW || self.requires_xnack;
            let check = if is_near { Check::XnackClause } else { Check::XnackLongClause };
            if !monitor.applies(check) {
                continue;
            }
            // A member may have overwritten its own inputs while it was alone.
            let pairs = [(member, step), (step, member), (member, member)];
            let overwritten =
                pairs.iter().find_map(|(reader, writer)| reader.class.reads_from(&writer.class).next());
            if let Some(span) = overwritten {
                let register = register_name(span.first);
                let message = format!(
                    "a clause that XNACK may replay overwrites {register}, which is one of its inputs"
                );
                let other = if distance == 0 { self.members[0] } else { member };
                monitor.report_after(check, message, other.address)?;
            }
        }
        Ok(())
    }
}
