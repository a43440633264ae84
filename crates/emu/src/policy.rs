//! Decides whether a broken rule ends the run, gives a warning or is let pass.

use crate::catalog::{Check, Level};
use crate::fault::{Outcome, Trap};

/// Which checks a run applies, and whether warnings end it.
#[derive(Clone, Copy, Default, Debug)]
pub struct Policy {
    /// What would be a warning is a fault.
    pub strict: bool,
    /// The launch looks for races, and so is strict about barriers.
    pub(crate) races: bool,
    /// One bit for each check that is off.
    pub(crate) allowed: u128,
}

const _: () = assert!(Check::ALL.len() <= u128::BITS as usize);

impl Policy {
    pub const STRICT: Self = Self { strict: true, races: false, allowed: 0 };

    /// Turns off the check with this name.
    pub fn allow_named(&mut self, name: &str) -> Result<(), String> {
        let Some(&check) = Check::ALL.iter().find(|check| check.name() == name) else {
            let nearest = wavesmith_isa::nearest(name, Check::ALL.iter().map(|check| check.name()));
            return Err(format!("there is no check named '{name}'; did you mean '{nearest}'?"));
        };
        if check.entry().level == Level::Stop {
            return Err(format!("'{name}' cannot be allowed, since the run has no way to go on after it"));
        }
        self.allow(check);
        Ok(())
    }

    pub(crate) fn allow(&mut self, check: Check) {
        self.allowed |= 1 << check as u32;
    }

    #[inline]
    pub(crate) fn applies(&self, check: Check) -> bool {
        self.allowed >> check as u32 & 1 == 0
    }
}

/// Receives each rule that a workgroup breaks, and applies the policy to it.
#[derive(Default)]
pub(crate) struct Monitor {
    policy: Policy,
    /// The warnings about the running instruction, to which the workgroup has yet to add their place.
    pub warnings: Vec<Trap>,
}

impl Monitor {
    pub fn new(policy: Policy) -> Self {
        Self { policy, warnings: Vec::new() }
    }

    /// Whether a report for `check` would have any effect.
    #[inline]
    pub fn applies(&self, check: Check) -> bool {
        self.policy.applies(check)
    }

    /// Fails if `trap` ends the run. Otherwise the caller goes on as if the rule had been kept.
    #[cold]
    pub fn report(&mut self, trap: Box<Trap>) -> Outcome {
        let check = trap.check;
        if !self.applies(check) {
            return Ok(());
        }
        let is_strict = self.policy.strict || self.policy.races && check == Check::BarrierAfterReturn;
        let only_warns = match check.entry().level {
            Level::Advice => true,
            Level::Warning => !is_strict,
            // The scheduler makes this a fault, once it has seen whether a race explains it.
            Level::Fault => self.policy.races && check == Check::Uninitialised,
            Level::Stop => false,
        };
        if !only_warns {
            return Err(trap);
        }
        self.policy.allow(check);
        self.warnings.push(*trap);
        Ok(())
    }

    /// Reports a rule that the running instruction breaks together with the one at `earlier`.
    #[cold]
    pub fn report_after(&mut self, check: Check, message: impl Into<String>, earlier: u64) -> Outcome {
        self.report(Trap::new(check, message).after(earlier))
    }

    /// Reports `outcome` if it is a failure. For checks that stop at the first thing that they find.
    #[inline]
    pub fn judge(&mut self, outcome: Outcome) -> Outcome {
        outcome.or_else(|trap| self.report(trap))
    }
}
