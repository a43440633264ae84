//! Small kernels in assembly, run on the emulator.

mod cdna5;
mod checks;
mod common;
mod errata;
mod hazards;
mod launch;
mod older_chips;
mod policy;
mod semantics;
mod shaders;
mod timing;
