//! The pairs of instructions that must not be issued together.

use wavesmith_isa::{Feature, Form, Inst, Target};

use crate::catalog::Check;
use crate::class::Traits;
use crate::fault::{Outcome, Trap};
use crate::policy::Monitor;
use crate::span::register_name;
use crate::step::Step;

/// The shortest delay after which the report from hardware saw no wrong result.
const DPP_WAIT_STATES: u64 = 26;

/// The rule that the two halves of `inst` break between them.
pub(super) fn flaw_of_pair(inst: &Inst, target: &Target) -> Option<Trap> {
    if inst.form != Form::Dual {
        return None;
    }
    if target.has(Feature::DualIssueParityHazard) {
        // The third sources already differ in parity in any pair that can be encoded.
        for (x, y) in inst.src.into_iter().zip(inst.dual.src).take(2) {
            if x.is_vgpr() && y.is_vgpr() && x.code != y.code && x.code % 2 == y.code % 2 {
                let [x, y] = [x.code, y.code].map(register_name);
                let message = format!("a dual-issue pair reads one source from {x} and {y}, of equal parity");
                return Some(*Trap::new(Check::DualIssueParity, message));
            }
        }
    }
    let result = inst.dst[0].code;
    if target.has(Feature::DualIssueOverwriteHazard) && inst.dual.src.iter().any(|it| it.code == result) {
        let register = register_name(result);
        let message =
            format!("the first half of a dual-issue pair overwrites {register}, a source of the second");
        return Some(*Trap::new(Check::DualIssueOverwrite, message));
    }
    None
}

/// The DPP results that a pair could read before they have settled.
#[derive(Default)]
pub(super) struct FreshDpp<'p> {
    /// Wait states, which are counted only while there is a result.
    clock: u64,
    /// Each with the clock just after it.
    results: Vec<(&'p Step, u64)>,
}

impl<'p> FreshDpp<'p> {
    #[inline]
    pub fn check(&mut self, step: &'p Step, monitor: &mut Monitor) -> Outcome {
        if self.results.is_empty() && !step.class.has(Traits::DPP) {
            return Ok(());
        }
        self.follow(step, monitor)
    }

    #[inline(never)]
    fn follow(&mut self, step: &'p Step, monitor: &mut Monitor) -> Outcome {
        if step.inst.form == Form::Dual && monitor.applies(Check::DualIssueAfterDpp) {
            for &(dpp, then) in &self.results {
                if let Some(span) = step.class.reads_from(&dpp.class).find(|span| span.is_vector()) {
                    let register = register_name(span.first);
                    let distance = self.clock - then;
                    let message = format!(
                        "a dual-issue pair's use of {register} from DPP needs {DPP_WAIT_STATES} wait states \
                         and has {distance}"
                    );
                    monitor.report_after(Check::DualIssueAfterDpp, message, dpp.address)?;
                }
            }
        }
        if step.facts.drains.vector_results {
            self.results.clear();
        }
        self.clock += u64::from(step.facts.spacing.provides);
        self.results.retain(|&(dpp, then)| {
            let is_replaced = dpp.class.writes.first().is_none_or(|&result| step.class.overwrites(result));
            !is_replaced && self.clock - then < DPP_WAIT_STATES
        });
        if step.class.has(Traits::DPP) {
            self.results.push((step, self.clock));
        }
        Ok(())
    }
}
