//! The cycle model, which docs/emulator.md describes.
//!
//! Each wave is timed as if alone on its SIMD: it issues in order, and stalls for a busy pipe, for an
//! operand, at a wait and at a barrier. [`Totals::cycles`] then lets other waves fill the stalls.

mod clock;
mod contention;
mod cost;

pub(crate) use clock::{Clock, Losses, Totals};
pub(crate) use contention::Contention;
pub(crate) use cost::Cost;
