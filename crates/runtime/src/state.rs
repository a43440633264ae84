//! The one runtime of a process, and how work reaches its device.

use std::collections::BTreeSet;
use std::ffi::c_int;

use wavesmith::session::Session;
use wavesmith_emu::{self as emu, Argument, Device, FaultKind, Launch, Policy};
use wavesmith_isa::Target;
use wavesmith_support::demangled;

use crate::allocations::Allocations;
use crate::graph::Schedule;
use crate::handles::{Handle, Table};
use crate::modules::Modules;
use crate::properties::BYTES_A_CYCLE;
use crate::report::{self, Reporter, say};
use crate::status::{Outcome, Status};
use crate::streams::Streams;
use crate::textures::Array;
use crate::work::{Arguments, Extent, Kernel, Work};

/// What `hipDeviceGetLimit` gives at first: the stack of a lane, the printf buffer and the heap.
const LIMITS: [usize; 3] = [16 << 10, 4 << 20, 8 << 20];

pub struct Runtime {
    pub target: Target,
    pub device: Device,
    pub allocations: Allocations,
    pub modules: Modules,
    pub streams: Streams,
    pub schedules: Table<Schedule>,
    pub arrays: Table<Array>,
    pub reporter: Reporter,
    /// The modelled cycles of all the work so far.
    pub clock: u64,
    /// A kernel's fault, until a call that waits for the device has returned it.
    pub failure: Option<Status>,
    /// A callback and the work behind it, which wait until the present call has given up the lock.
    pub deferred: Vec<Work>,
    /// What programs set and read back, with no effect on the emulator.
    pub limits: [usize; 3],
    pub device_flags: u32,
    pub release_threshold: u64,
    session: Session,
    policy: Policy,
    /// The calls that have said that they are not supported.
    refused: BTreeSet<String>,
}

fn status_of(fault: &emu::Fault) -> Status {
    match fault.kind {
        FaultKind::BadAccess => Status::IllegalAddress,
        FaultKind::StepLimit | FaultKind::Deadlock => Status::LaunchTimeOut,
        FaultKind::Trap if fault.is_assertion() => Status::Assert,
        _ => Status::LaunchFailure,
    }
}

fn cycles_to_move(extent: Extent) -> u64 {
    (extent.iter().product::<usize>() as u64).div_ceil(BYTES_A_CYCLE)
}

impl Runtime {
    pub fn new(session: Session) -> Result<Self, String> {
        let target = Target::new(&session.target, "").map_err(|error| error.to_string())?;
        let mut policy = if session.strict { Policy::STRICT } else { Policy::default() };
        session.allow.iter().try_for_each(|name| policy.allow_named(name))?;
        Ok(Self {
            target,
            device: Device::new(session.seed),
            allocations: Allocations::default(),
            modules: Modules::new(target),
            streams: Streams::new(),
            schedules: Table::new(Status::InvalidValue),
            arrays: Table::new(Status::InvalidHandle),
            reporter: Reporter::new(&session),
            clock: 0,
            failure: None,
            deferred: Vec::new(),
            limits: LIMITS,
            device_flags: 0,
            release_threshold: 0,
            session,
            policy,
            refused: BTreeSet::new(),
        })
    }

    /// Says once that `what` is not supported.
    pub fn refuse<T>(&mut self, what: &str) -> Outcome<T> {
        if self.refused.insert(what.into()) {
            say("warning", format_args!("{what} is not supported"));
        }
        Err(Status::NotSupported)
    }

    /// What a call that waits for the device returns.
    pub fn synchronise(&mut self) -> Outcome {
        self.failure.take().map_or(Ok(()), Err)
    }

    pub fn failure_code(&self) -> c_int {
        self.failure.map_or(0, |status| status as c_int)
    }

    pub fn submit(&mut self, stream: Handle, work: Work) -> Outcome {
        self.streams.enqueue(stream, work)?.map_or(Ok(()), |work| self.perform(work))
    }

    pub fn perform(&mut self, work: Work) -> Outcome {
        match work {
            Work::Graph(works) => return works.into_iter().try_for_each(|work| self.perform(work)),
            _ if !self.deferred.is_empty() => self.deferred.push(work),
            Work::Callback(_) => self.deferred.push(work),
            Work::Kernel(kernel) => self.launch(kernel)?,
            Work::Copy(transfer) => {
                self.reporter.judge(transfer.perform(&mut self.device))?;
                self.clock += cycles_to_move(transfer.extent);
            }
            Work::Fill(fill) => {
                self.reporter.judge(fill.perform(&mut self.device))?;
                self.clock += cycles_to_move(fill.extent);
            }
            Work::Nothing => {}
        }
        Ok(())
    }

    /// As on a GPU, a launch whose kernel faults succeeds, and the error comes when the program waits.
    fn launch(&mut self, Kernel { function, shape, arguments }: Kernel) -> Outcome {
        let function = self.modules.functions.get(function)?;
        let symbol = &function.facts.symbol;
        let (arguments, packed) = match arguments {
            Arguments::Each(values) => (values.into_iter().map(Argument::Value).collect(), None),
            Arguments::Packed(bytes) => (Vec::new(), Some(bytes)),
        };
        let mut text = Vec::new();
        let mut errors = Vec::new();
        let launch = Launch {
            kernel: Some(symbol),
            grid: shape.grid,
            block: shape.block,
            remainder: shape.remainder,
            cooperative: shape.is_cooperative,
            cluster: shape.cluster,
            lds: shape.lds as u32,
            arguments,
            packed: packed.as_deref(),
            seed: self.session.seed,
            max_steps: self.session.max_steps,
            races: self.session.races,
            policy: self.policy,
            printed: Some(&mut text),
            printed_errors: Some(&mut errors),
            ..Launch::default()
        };
        let outcome = self.device.launch(&self.modules.loaded.get(function.module)?.module, launch);
        report::print(&text, &errors);
        match outcome {
            Ok(report) => {
                self.clock += report.cycles;
                self.reporter.launch(symbol, &report);
                for warning in report.warnings {
                    say("warning", format_args!("{warning}\n       of the kernel {}", demangled(symbol)));
                    // Each kind of warning is given once.
                    _ = self.policy.allow_named(warning.check.name());
                }
                Ok(())
            }
            Err(emu::Error::Fault(fault)) => {
                self.reporter.fault(format_args!("{fault}\n       of the kernel {}", demangled(symbol)));
                self.failure.get_or_insert(status_of(&fault));
                Ok(())
            }
            Err(error) => {
                say("note", format_args!("a launch of {} is refused: {error}", demangled(symbol)));
                Err(Status::LaunchFailure)
            }
        }
    }
}
