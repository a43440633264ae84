//! Internal to wavesmith, with no stable interface: the checking emulator.
//!
//! # Invariants
//!
//! - The emulator has its own opcode tables, its own reading of descriptors and its own rules for waits and
//!   hazards. One mistake therefore cannot blind both it and the compiler.
//! - An instruction is decoded and classified once, when a wave first reaches it. Nothing looks at its name.
//! - A run is deterministic. What hardware leaves undefined is junk made from the seed, and the order of waves
//!   comes from the seed too.
//! - The caller's buffers change only if the run succeeds.
//!
//! # A run
//!
//! [`run`] loads a code object (`image`), sets up the launch (`dispatch`) and hands out workgroups
//! (`schedule`). A `group` interleaves its waves. The `program` decodes each instruction into a `step`, which
//! holds an action (`semantics`), a class for the checks (`class`, `check`) and a cost (`timing`).
//! Each check has an entry in the `catalog`, and the `policy` says what breaking it does to the run.
//! A [`ShaderWave`] (`shader`) is a group of one wave whose registers the caller sets.

mod bits;
mod catalog;
mod check;
mod class;
mod descriptor;
mod dispatch;
mod exports;
mod fault;
mod group;
mod image;
mod junk;
mod lanes;
mod launch;
mod limits;
mod matrix_core;
mod memory;
mod mode;
mod observe;
mod opcode;
mod policy;
mod printf;
mod program;
mod schedule;
mod semantics;
mod shader;
mod simd;
mod span;
mod step;
mod store;
mod sync;
pub mod texture;
mod timing;
mod wave;

pub use catalog::{Check, Entry, FaultKind, Level};
pub use exports::Export;
pub use fault::{Error, Fault, Site};
pub use launch::{Argument, Launch, Report};
pub use observe::ProfileLine;
pub use policy::Policy;
pub use shader::{Attribute, Buffer, ShaderOutput, ShaderWave};

use crate::descriptor::Allocation;
use crate::dispatch::Dispatch;
use crate::image::Image;
use crate::observe::Observer;
use crate::program::Program;
use crate::schedule::Scheduler;

/// Runs one kernel of a linked code object. The buffers change only if it succeeds.
pub fn run(code_object: &[u8], mut launch: Launch) -> Result<Report, Error> {
    let image = Image::load(code_object).map_err(Error::Input)?;
    let kernel = image.kernel(launch.kernel).map_err(Error::Input)?;
    let mut descriptor = image.descriptor(kernel).map_err(Error::Input)?;
    descriptor.make_room_for(&launch.policy);
    let dispatch = Dispatch::new(&image, kernel, &descriptor, &launch).map_err(Error::Input)?;
    let program = Program::new(&image, &descriptor);
    let mut observer = Observer::new(launch.trace.take(), launch.profile);
    let scheduler = Scheduler::new(&dispatch, &program, &launch);
    let mut totals = scheduler.run(launch.threads, &mut observer);
    let warnings = scheduler.into_warnings();
    if let Some(region) = dispatch.printf_buffer.and_then(|address| dispatch.memory.region_near(address)) {
        let mut buffer = vec![0; region.store.len()];
        region.store.copy_to(&mut buffer);
        let text = printf::text(&buffer, &image.printf_formats, totals.as_mut().err());
        if let Some(printed) = launch.printed.take() {
            printed.extend(&text);
        }
    }
    let totals = totals?;

    for (argument, address) in launch.arguments.iter_mut().zip(&dispatch.buffers) {
        let region = address.and_then(|address| dispatch.memory.region_near(address));
        if let (Argument::Buffer(bytes), Some(region)) = (argument, region.filter(|region| region.changed()))
        {
            region.store.copy_to(bytes);
        }
    }
    let Allocation { vgprs, sgprs } = descriptor.allocation;
    let lds = (dispatch.lds_bytes as u32).next_multiple_of(descriptor.target.lds_allocation_granule());
    let occupancy = descriptor.target.occupancy(vgprs, sgprs, lds, dispatch.workgroup_size());
    Ok(Report {
        instructions: totals.instructions,
        lane_instructions: totals.lane_instructions,
        cycles: totals.cycles(occupancy),
        waves: totals.waves,
        occupancy,
        profile: observer.profile(&program),
        warnings,
    })
}
