//! Running a kernel on the checking emulator.

use std::io::Write;
use std::num::NonZero;

use wavesmith_emu::{self as emu, Argument};

use crate::file_kind::not_a_code_object;
use crate::guard::guarded;
use crate::{Error, ErrorKind};

/// One run of one kernel: its shape, its arguments in order, and the checks and reports wanted.
///
/// ```no_run
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let code_object = std::fs::read("scale.hsaco")?;
/// let mut values: Vec<u8> = (0..64).flat_map(|i| (i as f32).to_le_bytes()).collect();
/// let report = wavesmith::Launch::new()
///     .block([64, 1, 1])
///     .buffer(&mut values)
///     .value(2.5f32.to_le_bytes())
///     .run(&code_object)?;
/// println!("{} cycles", report.cycles());
/// # Ok(()) }
/// ```
#[derive(Default)]
#[must_use]
pub struct Launch<'a>(emu::Launch<'a>);

impl<'a> Launch<'a> {
    /// One work-item of the code object's only kernel, with no arguments.
    pub fn new() -> Self {
        Self::default()
    }

    /// Picks the kernel, which is needed if the code object has several.
    pub fn kernel(self, name: &'a str) -> Self {
        Self(emu::Launch { kernel: Some(name), ..self.0 })
    }

    /// The number of workgroups in x, y and z.
    pub fn grid(self, grid: [u32; 3]) -> Self {
        Self(emu::Launch { grid, ..self.0 })
    }

    /// The number of work-items of a workgroup in x, y and z.
    pub fn block(self, block: [u32; 3]) -> Self {
        Self(emu::Launch { block, ..self.0 })
    }

    /// The bytes of dynamic LDS, which follow the kernel's own.
    pub fn lds(self, bytes: u32) -> Self {
        Self(emu::Launch { lds: bytes, ..self.0 })
    }

    fn argument(mut self, argument: Argument<'a>) -> Self {
        self.0.arguments.push(argument);
        self
    }

    /// Adds a pointer to a buffer, which gets the kernel's writes if the run succeeds.
    pub fn buffer(self, contents: &'a mut [u8]) -> Self {
        self.argument(Argument::Buffer(contents))
    }

    /// Adds a pointer to a buffer whose final contents are not wanted.
    pub fn input(self, contents: &'a [u8]) -> Self {
        self.argument(Argument::Input(contents))
    }

    /// Adds an argument that is passed by value, as its little-endian bytes.
    pub fn value(self, bytes: impl AsRef<[u8]>) -> Self {
        self.argument(Argument::Value(bytes.as_ref().into()))
    }

    /// Adds a pointer to this many bytes of LDS, like OpenCL's `__local` arguments.
    pub fn local(self, bytes: u32) -> Self {
        self.argument(Argument::Local(bytes))
    }

    /// Adds a null pointer.
    pub fn null(self) -> Self {
        self.argument(Argument::Null)
    }

    /// Changes the junk in registers, LDS and scratch memory, and the order in which waves run.
    pub fn seed(self, seed: u64) -> Self {
        Self(emu::Launch { seed, ..self.0 })
    }

    /// Faults after this many instructions in all. By default each workgroup may run 200 million.
    pub fn max_steps(self, steps: u64) -> Self {
        Self(emu::Launch { max_steps: Some(steps), ..self.0 })
    }

    /// Also faults when two waves use a byte of LDS, one of them writing, with no barrier between.
    pub fn races(self, races: bool) -> Self {
        Self(emu::Launch { races, ..self.0 })
    }

    /// Uses at most this many threads, instead of one for each core.
    pub fn threads(self, threads: NonZero<usize>) -> Self {
        Self(emu::Launch { threads: Some(threads), ..self.0 })
    }

    /// Writes a line for each executed instruction, with the values that it wrote.
    pub fn trace(self, output: &'a mut dyn Write) -> Self {
        Self(emu::Launch { trace: Some(output), ..self.0 })
    }

    /// Appends what the kernel's calls of `printf` write to `text`, even if the kernel then faults.
    pub fn printed(self, text: &'a mut Vec<u8>) -> Self {
        Self(emu::Launch { printed: Some(text), ..self.0 })
    }

    /// Gathers what [`Report::profile`] shows.
    pub fn profile(self, profile: bool) -> Self {
        Self(emu::Launch { profile, ..self.0 })
    }

    /// Calls `report` after each workgroup, from any thread, with the numbers done and in all.
    pub fn progress(self, report: &'a (dyn Fn(u64, u64) + Sync)) -> Self {
        Self(emu::Launch { progress: Some(report), ..self.0 })
    }

    /// Runs the kernel from a linked code object, whoever compiled it.
    ///
    /// An error of kind [`ErrorKind::Fault`] means that the kernel broke a rule. Its text names the
    /// instruction, the workgroup, the wave and the lane.
    pub fn run(self, code_object: &[u8]) -> Result<Report, Error> {
        let result = guarded("the emulator", || Ok(emu::run(code_object, self.0)))?;
        result.map(Report).map_err(|error| emulator_error(code_object, error))
    }
}

pub(crate) fn emulator_error(code_object: &[u8], error: emu::Error) -> Error {
    let kind = match &error {
        emu::Error::Fault(fault) if fault.kind != emu::FaultKind::Unimplemented => ErrorKind::Fault,
        emu::Error::Trace(_) => ErrorKind::Io,
        _ => return not_a_code_object(code_object, error),
    };
    Error::new(kind, error.to_string())
}

/// What a successful run cost.
#[derive(Clone, Debug)]
pub struct Report(emu::Report);

impl Report {
    /// Executed instructions, counted once a wave.
    pub fn instructions(&self) -> u64 {
        self.0.instructions
    }

    /// Executed instructions, counted once an active lane.
    pub fn lane_instructions(&self) -> u64 {
        self.0.lane_instructions
    }

    /// The modelled cycles that one SIMD would take for all the waves. The model may improve from one
    /// version to the next, so compare only figures from the same version.
    pub fn cycles(&self) -> u64 {
        self.0.cycles
    }

    /// The number of waves that ran.
    pub fn waves(&self) -> u64 {
        self.0.waves
    }

    /// How many of the kernel's waves fit on a SIMD.
    pub fn occupancy(&self) -> u32 {
        self.0.occupancy
    }

    /// The listing of each function that ran, with counts and stalls, if the launch asked for it.
    pub fn profile(&self) -> Option<String> {
        let lines = self.0.profile.iter().map(|line| {
            let label = line.label.as_ref().map(|name| format!("{name}:\n")).unwrap_or_default();
            format!("{label}{:>10} {:>10}  {:#06x}  {}\n", line.count, line.stalls, line.address, line.text)
        });
        let heading = format!("{:>10} {:>10}  address\n", "count", "stalls");
        (!self.0.profile.is_empty()).then(|| std::iter::once(heading).chain(lines).collect())
    }
}
