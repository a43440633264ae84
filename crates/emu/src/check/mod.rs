//! The rules that hardware does not enforce. Each check watches one wave's instructions as they run.

mod attributes;
mod clause;
mod dual_issue;
mod errata;
mod gfx10;
mod global;
mod lds;
mod matrix_states;
mod operands;
mod release;
mod streams;
mod wait_states;
mod waits;

use wavesmith_isa::{Generation, Inst, Target};

pub(crate) use global::{GlobalAccess, GlobalWatch};
pub(crate) use lds::{Footprint, LdsWatch, Touch};
pub(crate) use operands::flaws;
pub(crate) use waits::Waits;

use crate::class::Class;
use crate::descriptor::Descriptor;
use crate::fault::Outcome;
use crate::policy::Monitor;
use crate::program::Step;

/// What the checks work out once for each instruction.
pub(crate) struct Facts {
    /// For a wait, how many operations it leaves outstanding in each counter.
    pub limits: Option<waits::Limits>,
    spacing: wait_states::Spacing,
    drains: errata::Drains,
}

impl Facts {
    pub fn of(inst: &Inst, class: &Class, target: &Target) -> Self {
        Self {
            limits: waits::limits(inst, target),
            spacing: wait_states::Spacing::of(inst, class, target),
            drains: errata::Drains::of(inst),
        }
    }
}

/// Up to gfx9 hazards need wait states. Later chips interlock, apart from their errata.
pub(crate) enum Hazards<'p> {
    WaitStates(Box<wait_states::WaitStates<'p>>),
    Errata(Box<errata::Errata<'p>>),
}

impl<'p> Hazards<'p> {
    pub fn new(descriptor: &Descriptor) -> Self {
        let target = &descriptor.target;
        if target.generation() >= Generation::Gfx10 {
            Self::Errata(Box::new(errata::Errata::new(target, descriptor.is_shader)))
        } else {
            Self::WaitStates(Box::new(wait_states::WaitStates::new(target)))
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
