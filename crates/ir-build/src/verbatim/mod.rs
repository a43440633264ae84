//! The strategy of front ends. It appends each instruction as it is given.
//!
//! It assumes nothing about the order of blocks, and lets a value be used before it is defined. It
//! guarantees a body in SSA form with no placeholder left, which is what the middle end takes.

mod blocks;
mod insert;
mod placeholders;
mod redundant;
mod restrict;
mod shortcuts;
mod state;
mod structured;
mod variables;

pub use blocks::Mark;
pub use state::{FunctionBuilder, Variable, Verbatim};
