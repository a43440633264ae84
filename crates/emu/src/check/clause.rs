//! After a page fault, XNACK runs a whole clause of memory instructions again, so none of them may have
//! changed the clause's inputs.

use crate::class::{Unit, register_name};
use crate::fault::{FaultKind, Outcome, Trap};
use crate::program::Step;

/// How far back a clause is checked. LLVM's longer clauses do reuse their earliest inputs.
const WINDOW: usize = 5;

/// The memory instructions of one kind that have run back to back.
#[derive(Default)]
pub(super) struct Clause<'p>(Vec<&'p Step>);

impl<'p> Clause<'p> {
    pub fn end(&mut self) {
        self.0.clear();
    }

    pub fn check(&mut self, step: &'p Step) -> Outcome {
        let kind = |step: &Step| (step.class.unit == Unit::ScalarMemory, step.class.is_vmem());
        if self.0.last().is_some_and(|last| kind(last) != kind(step)) {
            self.end();
        }
        if kind(step) == (false, false) {
            return Ok(());
        }
        if self.0.len() > WINDOW {
            self.0.remove(0);
        }
        let has_loaded = self.0.iter().any(|member| !member.class.writes.is_empty());
        self.0.push(step);
        let first = self.0[0];
        let pairs = self.0.iter().flat_map(|&member| [(member, step), (step, member)]);
        for (reader, writer) in pairs.chain([(first, first)]).filter(|_| has_loaded) {
            if let Some(span) = reader.class.reads_from(&writer.class).next() {
                let register = register_name(span.first);
                let message = format!(
                    "a clause that XNACK may replay overwrites {register}, which is one of its inputs"
                );
                let other = [reader, writer, first].into_iter().find(|other| other.address != step.address);
                return Err(Trap::new(FaultKind::Hazard, message).after(other.unwrap_or(first).address));
            }
        }
        Ok(())
    }
}
