//! One decoded instruction, with everything that running and checking it needs.

use std::sync::OnceLock;

use wavesmith_isa::Inst;

use crate::check::Facts;
use crate::class::Class;
use crate::fault::{Outcome, Trap};
use crate::paging::Pages;
use crate::policy::Monitor;
use crate::semantics::Action;
use crate::timing::Cost;

/// Everything about one instruction that does not change from one execution to the next.
///
/// What every execution reads comes first, so that it takes two of the host's cache lines.
#[repr(C, align(64))]
pub(crate) struct Step {
    pub action: Action,
    pub address: u64,
    pub size: u32,
    pub cost: Cost,
    pub class: Class,
    pub facts: Facts,
    pub inst: Inst,
    /// The rules that it breaks by itself.
    pub flaws: Vec<Trap>,
    /// The same instruction with other registers, for each value of `m0` or shape of image that it has met.
    pub variants: Lazy<Lazy<Box<Step>>>,
    /// The high bits of VGPR numbers that `inst` has been given, and the same instruction with the next that it has met.
    pub pages: Pages,
    pub repaged: OnceLock<Box<Step>>,
}

impl Step {
    #[inline(never)]
    pub fn report_flaws(&self, monitor: &mut Monitor) -> Outcome {
        for flaw in &self.flaws {
            if monitor.applies(flaw.check) {
                monitor.report(Box::new(flaw.clone()))?;
            }
        }
        Ok(())
    }
}

/// A table of values that are each made once, and that takes no room until the first is.
pub(crate) struct Lazy<T>(OnceLock<Box<[OnceLock<T>]>>);

impl<T> Lazy<T> {
    pub const LEN: usize = 1 << 10;

    pub fn new() -> Self {
        Self(OnceLock::new())
    }

    pub fn slot(&self, index: usize) -> &OnceLock<T> {
        &self.0.get_or_init(|| (0..Self::LEN).map(|_| OnceLock::new()).collect())[index % Self::LEN]
    }
}
