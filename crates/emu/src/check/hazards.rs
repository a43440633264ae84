//! Chooses between the two ways in which chips deal with hazards.

use wavesmith_isa::Feature;

use super::errata::Errata;
use super::wait_states::WaitStates;
use crate::descriptor::Descriptor;
use crate::fault::Outcome;
use crate::policy::Monitor;
use crate::step::Step;

/// Up to gfx9 hazards need wait states. Later chips interlock, apart from their errata.
pub(crate) enum Hazards<'p> {
    WaitStates(Box<WaitStates<'p>>),
    Errata(Box<Errata<'p>>),
}

impl<'p> Hazards<'p> {
    pub fn new(descriptor: &Descriptor) -> Self {
        let target = &descriptor.target;
        if !target.has(Feature::ManualWaitStates) {
            Self::Errata(Box::new(Errata::new(target, descriptor.is_shader)))
        } else {
            Self::WaitStates(Box::new(WaitStates::new(target)))
        }
    }

    #[inline(always)]
    pub fn check(&mut self, step: &'p Step, monitor: &mut Monitor) -> Outcome {
        match self {
            Self::WaitStates(states) => states.check(step, monitor),
            Self::Errata(errata) => errata.check(step, monitor),
        }
    }
}
