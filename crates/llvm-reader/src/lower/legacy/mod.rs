//! All that is particular to AMDIL and to the IR of 2016: intrinsics that LLVM has dropped, and older
//! meanings of today's syntax. No other module knows their names.

pub mod dialect;
mod expand;
mod image;
mod names;

pub use names::{Legacy, Retired};
