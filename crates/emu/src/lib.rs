//! Internal to wavesmith, with no stable interface: the checking emulator.
//!
//! [`run`] loads a code object (`image`), sets up the launch (`dispatch`) and hands out workgroups
//! (`schedule`). A `group` interleaves its waves. Each instruction is decoded once (`program`) into an
//! action (`semantics`), a class for the checks (`class`, `check`) and a cost (`timing`).
//! Each check has an entry in the `catalog`, and the `policy` says what breaking it does to the run.
//! A [`ShaderWave`] (`shader`) is a group of one wave that is set up otherwise.

mod catalog;
mod check;
mod class;
mod descriptor;
mod dispatch;
mod fault;
mod group;
mod image;
mod junk;
mod limits;
mod memory;
mod observe;
mod policy;
mod printf;
mod program;
mod schedule;
mod semantics;
mod shader;
mod simd;
mod timing;
mod wave;

use std::io::Write;
use std::num::NonZero;
use std::sync::atomic::AtomicBool;

pub use catalog::{Check, Entry, Level};
pub use fault::{Error, Fault, FaultKind, Site};
pub use observe::ProfileLine;
pub use policy::Policy;
pub use semantics::Export;
pub use shader::{Attribute, Buffer, ShaderOutput, ShaderWave};

use crate::dispatch::Dispatch;
use crate::image::Image;
use crate::observe::Observer;
use crate::program::Program;
use crate::schedule::Scheduler;

/// One explicit kernel argument.
pub enum Argument<'a> {
    /// A buffer that gets the kernel's writes if the run succeeds.
    Buffer(&'a mut [u8]),
    /// A buffer whose final contents are dropped.
    Input(&'a [u8]),
    Value(Vec<u8>),
    /// A pointer to this many bytes of LDS.
    Local(u32),
    Null,
}

pub struct Launch<'a> {
    /// May be left out if the code object has only one kernel.
    pub kernel: Option<&'a str>,
    /// In workgroups.
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// Bytes of LDS after the kernel's own.
    pub lds: u32,
    pub arguments: Vec<Argument<'a>>,
    pub seed: u64,
    pub max_steps: Option<u64>,
    pub races: bool,
    pub policy: Policy,
    pub threads: Option<NonZero<usize>>,
    pub trace: Option<&'a mut dyn Write>,
    /// Gets what the kernel printed, even if it then faulted.
    pub printed: Option<&'a mut Vec<u8>>,
    pub profile: bool,
    /// Hears of each finished workgroup: how many are done, and how many there are.
    pub progress: Option<&'a (dyn Fn(u64, u64) + Sync)>,
    /// Once another thread sets this, the launch ends with [`Error::Cancelled`].
    pub cancel: Option<&'a AtomicBool>,
}

impl Default for Launch<'_> {
    fn default() -> Self {
        Self {
            kernel: None,
            grid: [1; 3],
            block: [1; 3],
            lds: 0,
            arguments: Vec::new(),
            seed: 0,
            max_steps: None,
            races: false,
            policy: Policy::default(),
            threads: None,
            trace: None,
            printed: None,
            profile: false,
            progress: None,
            cancel: None,
        }
    }
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Report {
    /// Counted once a wave.
    pub instructions: u64,
    /// Counted once an active lane.
    pub lane_instructions: u64,
    pub cycles: u64,
    pub waves: u64,
    /// Waves a SIMD.
    pub occupancy: u32,
    pub profile: Vec<ProfileLine>,
    /// The first breach of each rule that only warns.
    pub warnings: Vec<Fault>,
}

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
        launch.printed.take().into_iter().for_each(|printed| printed.extend(&text));
    }
    let totals = totals?;

    for (argument, address) in launch.arguments.iter_mut().zip(&dispatch.buffers) {
        let region = address.and_then(|address| dispatch.memory.region_near(address));
        if let (Argument::Buffer(bytes), Some(region)) = (argument, region.filter(|region| region.changed()))
        {
            region.store.copy_to(bytes);
        }
    }
    let (vgprs, sgprs) = descriptor.allocation;
    let occupancy =
        descriptor.target.occupancy(vgprs, sgprs, dispatch.lds_bytes as u32, dispatch.workgroup_size());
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
