//! `wavesmith llc` and `wavesmith llvm-mc`, which take the flags of LLVM's tools.

pub mod flags;
pub mod llc;
pub mod mc;
