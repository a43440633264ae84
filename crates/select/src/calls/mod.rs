//! How kernels and functions start and end, calls as LLVM's default convention has them, and inline assembly.

pub mod callee;
pub mod caller;
pub mod fixed;
pub mod inline_asm;
pub mod kernel;
pub mod passing;
