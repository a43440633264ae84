//! Running a kernel on the checking emulator.

use std::io::Write;
use std::num::NonZero;
use std::sync::atomic::AtomicBool;

use wavesmith_emu::{self as emu, Argument};

use crate::file_kind::not_a_code_object;
use crate::guard::guarded;
use crate::{Diagnostic, Error, ErrorKind, ImageLayout, Sampler};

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
pub struct Launch<'a> {
    launch: emu::Launch<'a>,
    /// The names of the checks that are off.
    allowed: Vec<String>,
}

impl<'a> Launch<'a> {
    /// One work-item of the code object's only kernel, with no arguments.
    pub fn new() -> Self {
        Self::default()
    }

    /// Picks the kernel, which is needed if the code object has several. The name is its symbol, or as much of
    /// its C++ name as tells it apart: `scale`, `scale<4>` or `scale<4>(float*)`.
    pub fn kernel(mut self, name: &'a str) -> Self {
        self.launch.kernel = Some(name);
        self
    }

    /// The number of workgroups in x, y and z.
    pub fn grid(mut self, grid: [u32; 3]) -> Self {
        self.launch.grid = grid;
        self
    }

    /// The number of work-items of a workgroup in x, y and z.
    pub fn block(mut self, block: [u32; 3]) -> Self {
        self.launch.block = block;
        self
    }

    /// Runs all workgroups at once, so that they can wait for each other as in HIP's `grid.sync()`.
    pub fn cooperative(mut self, cooperative: bool) -> Self {
        self.launch.cooperative = cooperative;
        self
    }

    /// The number of workgroups of a cluster in x, y and z, on gfx1250. A kernel that was compiled for one size has it
    /// without this.
    pub fn cluster(mut self, cluster: [u32; 3]) -> Self {
        self.launch.cluster = Some(cluster);
        self
    }

    /// The bytes of dynamic LDS, which follow the kernel's own.
    pub fn lds(mut self, bytes: u32) -> Self {
        self.launch.lds = bytes;
        self
    }

    fn argument(mut self, argument: Argument<'a>) -> Self {
        self.launch.arguments.push(argument);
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

    /// Adds an OpenCL image. Its texels have no padding, and get the kernel's writes if the run succeeds.
    pub fn image(self, layout: ImageLayout, texels: &'a mut [u8]) -> Self {
        self.argument(Argument::Image(layout.0, texels))
    }

    /// Adds an OpenCL sampler.
    pub fn sampler(self, sampler: Sampler) -> Self {
        self.argument(Argument::Sampler(sampler.0))
    }

    /// Adds an argument that is passed by value, as its little-endian bytes.
    pub fn value(self, bytes: impl AsRef<[u8]>) -> Self {
        self.argument(Argument::Value(bytes.as_ref().into()))
    }

    /// Adds a pointer into the memory of the [`Device`](crate::Device) that will run the launch.
    pub fn pointer(self, address: u64) -> Self {
        self.value(address.to_le_bytes())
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
    pub fn seed(mut self, seed: u64) -> Self {
        self.launch.seed = seed;
        self
    }

    /// Faults after this many instructions in all. By default each workgroup may run 200 million.
    pub fn max_steps(mut self, steps: u64) -> Self {
        self.launch.max_steps = Some(steps);
        self
    }

    /// Also faults on races in LDS and in global memory, and on a load that lacks its acquire or its release.
    pub fn races(mut self, races: bool) -> Self {
        self.launch.races = races;
        self
    }

    /// Makes a fault of what is otherwise one of [`Report::warnings`].
    pub fn strict(mut self, strict: bool) -> Self {
        self.launch.policy.strict = strict;
        self
    }

    /// Turns off a check, by the name that its message shows in square brackets. If there is no such
    /// check, the run gives an error of kind [`ErrorKind::Usage`].
    pub fn allow(mut self, check: &str) -> Self {
        self.allowed.push(check.into());
        self
    }

    /// Ends the run, with an error of kind [`ErrorKind::Cancelled`], soon after any thread sets `flag`.
    pub fn cancel(mut self, flag: &'a AtomicBool) -> Self {
        self.launch.cancel = Some(flag);
        self
    }

    /// Uses at most this many threads, instead of one for each core.
    pub fn threads(mut self, threads: NonZero<usize>) -> Self {
        self.launch.threads = Some(threads);
        self
    }

    /// Writes a line for each executed instruction, with the values that it wrote.
    pub fn trace(mut self, output: &'a mut dyn Write) -> Self {
        self.launch.trace = Some(output);
        self
    }

    /// Appends what the kernel's calls of `printf` write to `text`, even if the kernel then faults.
    pub fn printed(mut self, text: &'a mut Vec<u8>) -> Self {
        self.launch.printed = Some(text);
        self
    }

    /// Gathers what [`Report::profile`] shows.
    pub fn profile(mut self, profile: bool) -> Self {
        self.launch.profile = profile;
        self
    }

    /// Calls `report` after each workgroup, from any thread, with the numbers done and in all.
    pub fn progress(mut self, report: &'a (dyn Fn(u64, u64) + Sync)) -> Self {
        self.launch.progress = Some(report);
        self
    }

    /// Runs the kernel from a linked code object, whoever compiled it.
    ///
    /// An error of kind [`ErrorKind::Fault`] means that the kernel broke a rule. Its text names the
    /// instruction, the workgroup, the wave and the lane.
    pub fn run(self, code_object: &[u8]) -> Result<Report, Error> {
        self.run_with(|launch| {
            emu::run(code_object, launch).map_err(|error| emulator_error(code_object, error))
        })
    }

    pub(crate) fn run_with(
        mut self,
        run: impl FnOnce(emu::Launch) -> Result<emu::Report, Error>,
    ) -> Result<Report, Error> {
        allow_checks(&mut self.launch.policy, &self.allowed)?;
        let report = guarded("the emulator", || run(self.launch))?;
        let warnings = report.warnings.iter().map(Diagnostic::warning).collect();
        Ok(Report { report, warnings })
    }
}

pub(crate) fn allow_checks(policy: &mut emu::Policy, names: &[String]) -> Result<(), Error> {
    let outcome = names.iter().try_for_each(|name| policy.allow_named(name));
    outcome.map_err(|message| Error::new(ErrorKind::Usage, message))
}

/// Like [`device_error`], and also says what `code_object` is if it is none.
pub(crate) fn emulator_error(code_object: &[u8], error: emu::Error) -> Error {
    match error {
        emu::Error::Input(_) => not_a_code_object(code_object, error),
        _ => device_error(error),
    }
}

pub(crate) fn device_error(error: emu::Error) -> Error {
    let kind = match &error {
        emu::Error::Fault(fault) if fault.kind != emu::FaultKind::Unimplemented => ErrorKind::Fault,
        emu::Error::Misuse(..) => ErrorKind::Fault,
        emu::Error::Cancelled => ErrorKind::Cancelled,
        emu::Error::Trace(_) => ErrorKind::Io,
        _ => ErrorKind::Input,
    };
    Error::new(kind, error.to_string())
}

/// What a successful run cost.
#[derive(Clone, Debug)]
pub struct Report {
    report: emu::Report,
    warnings: Vec<Diagnostic>,
}

impl Report {
    /// The first breach of each rule that is a fault only under [`Launch::strict`].
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// Executed instructions, counted once a wave.
    pub fn instructions(&self) -> u64 {
        self.report.instructions
    }

    /// Executed instructions, counted once an active lane.
    pub fn lane_instructions(&self) -> u64 {
        self.report.lane_instructions
    }

    /// The modelled cycles that one SIMD would take for all the waves. The model may improve from one
    /// version to the next, so compare only figures from the same version.
    pub fn cycles(&self) -> u64 {
        self.report.cycles
    }

    /// The number of waves that ran.
    pub fn waves(&self) -> u64 {
        self.report.waves
    }

    /// How many of the kernel's waves fit on a SIMD.
    pub fn occupancy(&self) -> u32 {
        self.report.occupancy
    }

    #[cfg(feature = "cli")]
    pub(crate) fn profile_lines(&self) -> &[emu::ProfileLine] {
        &self.report.profile
    }

    /// The listing of each function that ran, with counts, stalls and conflicts, if the launch asked for it.
    pub fn profile(&self) -> Option<String> {
        let mut shown = None;
        let lines = self.report.profile.iter().map(|line| {
            let source = line.source.as_ref().filter(|&source| shown.replace(source) != Some(source));
            let source = source.map(|source| format!("{:34}; {source}\n", "")).unwrap_or_default();
            let label = line.label.as_ref().map(|name| format!("{name}:\n")).unwrap_or_default();
            let figures = format!("{:>10} {:>10} {:>10}", line.count, line.stalls, line.conflicts);
            format!("{label}{source}{figures}  {:#06x}  {}\n", line.address, line.text)
        });
        let heading = format!("{:>10} {:>10} {:>10}  address\n", "count", "stalls", "conflicts");
        (!self.report.profile.is_empty()).then(|| std::iter::once(heading).chain(lines).collect())
    }
}
