//! The frame: setting up private memory, saving what a caller expects to keep, and spill code.

mod plan;
mod prologue;
mod spills;

pub use self::plan::FramePlan;
