//! LLVM's intrinsics: their names, the checks of their arguments, and which of `ir-build`'s expansions
//! each one is.

mod builtin;
mod constrained;
mod environment;
mod generic;
mod masked;
mod names;
mod narrow_float;
mod structured;
mod vector;

pub use builtin::{Builtin, Generic};
