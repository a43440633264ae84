//! The rules that hardware does not enforce. Each check watches one wave's instructions as they run.

mod attributes;
mod clause;
mod counters;
mod dual_issue;
mod errata;
mod facts;
mod gfx10;
mod global;
mod hazards;
mod lds;
mod matrix_states;
mod need;
mod operands;
mod races;
mod release;
mod sgpr_reads;
mod spacing;
mod streams;
mod wait_states;
mod waits;

pub(crate) use counters::Interval;
pub(crate) use facts::Facts;
pub(crate) use global::{GlobalAccess, GlobalWatch};
pub(crate) use hazards::Hazards;
pub(crate) use lds::{Footprint, LdsWatch, Touch};
pub(crate) use operands::flaws;
pub(crate) use races::{Doubt, LaunchHistory, Manner, Races, Role, Scope, Sighting};
pub(crate) use waits::Waits;
