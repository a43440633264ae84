//! The rules that hardware does not enforce. Each check watches one wave's instructions as they run.

mod attributes;
mod cdna5;
mod clause;
mod copies;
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

pub(crate) use cdna5::Cdna5;
pub(crate) use copies::CopyKind;
pub(crate) use counters::Interval;
pub(crate) use facts::Facts;
pub(crate) use global::{GlobalAccess, GlobalWatch};
pub(crate) use hazards::Hazards;
pub(crate) use lds::{Footprint, LdsWatch, Touch};
pub(crate) use operands::flaws;
pub(crate) use races::{Doubt, Knowledge, LaunchHistory, Manner, Races, Role, Scope, Sighting};
pub(crate) use waits::Waits;
