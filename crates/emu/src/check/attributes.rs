//! From gfx11 on, a load of an attribute takes a path of its own, and can overwrite a VGPR that an earlier
//! instruction has not read or written yet.

use std::collections::VecDeque;

use wavesmith_isa::{Feature, Target};

use crate::catalog::Check;
use crate::class::{Traits, Unit};
use crate::fault::Outcome;
use crate::policy::Monitor;
use crate::span::register_name;
use crate::step::Step;

/// The most vector ALU instructions that can be outstanding.
const VALU_DEPTH: usize = 15;

pub(super) struct AttributeLoads<'p> {
    can_wait_for_memory: bool,
    /// Newest first.
    valus: VecDeque<&'p Step>,
    /// Memory instructions that may not have read their sources.
    accesses: Vec<&'p Step>,
}

impl<'p> AttributeLoads<'p> {
    pub fn new(target: &Target) -> Self {
        Self {
            can_wait_for_memory: target.has(Feature::AttributeLoadCanWaitForMemory),
            valus: VecDeque::new(),
            accesses: Vec::new(),
        }
    }

    #[inline(never)]
    pub fn check(&mut self, step: &'p Step, monitor: &mut Monitor) -> Outcome {
        let class = &step.class;
        let drains = step.facts.drains;
        let waits_for_sources =
            class.unit == Unit::Attribute && self.can_wait_for_memory && !step.inst.interp.wait_vm_vsrc;
        if class.is_valu() || class.unit == Unit::Export || drains.memory_sources || waits_for_sources {
            self.accesses.clear();
        } else if let Some(limits) = step.facts.limits {
            let is_done = |access: &Step| match access.class.unit {
                Unit::Lds => limits.lds() == 0,
                _ => limits.load() == 0 || limits.store() == 0 || limits.sample == 0,
            };
            self.accesses.retain(|access| !is_done(access));
        }
        match class.unit {
            Unit::Vector | Unit::Matrix => {
                self.valus.truncate(VALU_DEPTH - 1);
                self.valus.push_front(step);
            }
            Unit::Attribute => return self.check_load(step, monitor),
            Unit::Lds | Unit::VectorMemory | Unit::Flat => {
                self.valus.clear();
                self.accesses.retain(|access| access.address != step.address);
                self.accesses.push(step);
            }
            _ if class.unit == Unit::Export || drains.vector_results => self.valus.clear(),
            _ => {}
        }
        Ok(())
    }

    fn check_load(&mut self, step: &Step, monitor: &mut Monitor) -> Outcome {
        // Transcendentals finish out of order, so with one among them only a wait for zero proves anything.
        let left = usize::from(step.inst.interp.wait);
        let in_order = |valus: &VecDeque<&Step>| {
            !valus.iter().take(left + 1).any(|it| it.class.has(Traits::TRANSCENDENTAL))
        };
        if left == 0 || in_order(&self.valus) {
            self.valus.truncate(left);
        }
        let users =
            self.valus.iter().map(|it| (it, "va_vdst")).chain(self.accesses.iter().map(|it| (it, "vm_vsrc")));
        for (user, counter) in users {
            let mut spans = user.class.reads.iter().chain(&user.class.writes);
            if spans.any(|span| step.class.overwrites(*span)) {
                let register = register_name(step.inst.dst[0].code);
                let message = format!(
                    "an attribute is loaded into {register} before a wait on {counter} has covered its last use"
                );
                monitor.report_after(Check::AttributeLoad, message, user.address)?;
            }
        }
        Ok(())
    }
}
