//! Small kernels in assembly, run on the emulator.

mod checks;
mod common;
mod hazards;
mod launch;
mod older_chips;
mod semantics;
mod shaders;
