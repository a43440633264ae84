//! Internal to wavesmith, with no stable interface: the checking emulator.
//!
//! # Invariants
//!
//! - The emulator has its own opcode tables, its own reading of descriptors and its own rules for waits and
//!   hazards. One mistake therefore cannot blind both it and the compiler.
//! - An instruction is decoded and classified once, when a wave first reaches it. Nothing looks at its name.
//! - A run is deterministic. What hardware leaves undefined is junk made from the seed, and the order of waves
//!   comes from the seed too.
//! - A launch's own buffers change only if it succeeds.
//! - Every access to memory goes through `semantics::request`, which is where the checks watch it.
//!
//! # A run
//!
//! A [`Device`] owns the `memory`, in which it loads code objects (`image`). [`run`] is a device that lasts for one
//! launch. The device sets up the launch (`dispatch`), answers its calls to the host (`hostcall`) and hands out workgroups
//! (`schedule`). A `group` interleaves its waves. The `program` decodes each instruction into a `step`, which
//! holds an action (`semantics`), a class for the checks (`class`, `check`) and a cost (`timing`).
//! The `sanitizer` and `check::races` look for bugs of the source.
//! Each check has an entry in the `catalog`, and the `policy` says what breaking it does to the run.
//! A [`ShaderWave`] (`shader`) is a group of one wave whose registers the caller sets.

mod bits;
mod catalog;
mod check;
mod class;
mod cluster;
mod copies;
mod descriptor;
mod device;
mod dispatch;
mod exports;
mod fault;
mod group;
mod hostcall;
mod image;
mod junk;
mod lanes;
mod launch;
mod lds_gaps;
mod limits;
mod matrix_core;
mod memory;
mod mode;
mod observe;
mod opcode;
mod paging;
mod policy;
mod printf;
mod program;
mod sanitizer;
mod schedule;
mod semantics;
mod shader;
mod simd;
mod source;
mod span;
mod step;
mod store;
mod sync;
pub mod texture;
mod timing;
mod wave;
mod written;

pub use catalog::{Check, Entry, FaultKind, Level};
pub use device::{Allocation, Device, KernelFacts, Module, Variable};
pub use exports::Export;
pub use fault::{Error, Fault, Site};
pub use launch::{Argument, Launch, Report};
pub use memory::Owner;
pub use observe::ProfileLine;
pub use policy::Policy;
pub use shader::{Attribute, Buffer, ShaderOutput, ShaderWave};
pub use source::{Frame, SourceMap, source_lines};

/// Runs one kernel of a linked code object on a device of its own.
pub fn run(code_object: &[u8], launch: Launch) -> Result<Report, Error> {
    let mut device = Device::new(launch.seed);
    let module = device.load(code_object)?;
    device.launch(&module, launch)
}
