//! The wait states that one instruction needs after another.

use crate::catalog::Check;
use crate::policy::Monitor;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Need {
    pub states: u32,
    pub check: Check,
    /// What needs them, as the subject of a sentence.
    pub reason: &'static str,
}

/// The greatest need among the rules that have applied so far.
pub(super) struct Needs<'a> {
    monitor: &'a Monitor,
    pub greatest: Option<Need>,
}

impl<'a> Needs<'a> {
    pub fn new(monitor: &'a Monitor) -> Self {
        Self { monitor, greatest: None }
    }

    /// Counts a rule whose condition holds, unless its check is off. Of equal needs, the later one is kept.
    #[inline(always)]
    pub fn add(&mut self, states: u32, check: Check, reason: &'static str) {
        if self.monitor.applies(check) && self.greatest.is_none_or(|need| need.states <= states) {
            self.greatest = Some(Need { states, check, reason });
        }
    }
}
