//! What stops a run: a launch that cannot start, or an instruction that breaks a rule.

use std::fmt;

use crate::catalog::{Check, FaultKind};
use crate::source::Frame;

/// An instruction as a fault names it.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Site {
    /// The address in the code object, as a disassembler shows it.
    pub address: u64,
    /// The enclosing symbol and the offset in it, such as `main+0x1c`.
    pub symbol: String,
    pub text: String,
    /// Its place in the source, and then the calls into which it was inlined.
    pub frames: Vec<Frame>,
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Fault {
    pub check: Check,
    pub kind: FaultKind,
    pub message: String,
    pub site: Site,
    /// The calls that have not returned, latest first.
    pub callers: Vec<Site>,
    /// The other instruction involved, such as the load that was not waited for.
    pub earlier: Option<Site>,
    pub workgroup: [u32; 3],
    pub wave: u32,
    /// The lane at fault or, where the whole wave is, its first active one.
    pub lane: Option<u32>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The code object or the launch is wrong, and nothing has run.
    #[error("{0}")]
    Input(String),
    #[error("{0}")]
    Fault(Box<Fault>),
    /// The host has broken a rule, as by freeing an allocation twice.
    #[error("{message} [{check}]", message = .1, check = .0.name())]
    Misuse(Check, String),
    #[error("{0}")]
    OutOfMemory(String),
    #[error("the launch was cancelled")]
    Cancelled,
    #[error("cannot write the trace: {0}")]
    Trace(#[from] std::io::Error),
}

/// What the message of a failed `assert` has in it.
pub(crate) const ASSERTION: &str = "Device-side assertion `";

impl Fault {
    pub fn is_assertion(&self) -> bool {
        self.kind == FaultKind::Trap && self.message.contains(ASSERTION)
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x} <{}>: {}", self.address, self.symbol, self.text)?;
        for (depth, frame) in self.frames.iter().enumerate() {
            write!(f, "\n          {}{frame}", if depth == 0 { "" } else { "from " })?;
        }
        Ok(())
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} [{}]\n       at {}", self.message, self.check.name(), self.site)?;
        self.callers.iter().try_for_each(|caller| write!(f, "\n     from {caller}"))?;
        if let Some(earlier) = &self.earlier {
            write!(f, "\n    after {earlier}")?;
        }
        let [x, y, z] = self.workgroup;
        write!(f, "\n       in workgroup {x},{y},{z}, wave {}", self.wave)?;
        self.lane.map_or(Ok(()), |lane| write!(f, ", lane {lane}"))
    }
}

/// A fault before the runner has added where it happened.
#[derive(Clone, Debug)]
pub(crate) struct Trap {
    pub check: Check,
    pub message: String,
    /// If it is not the wave that is running.
    pub wave: Option<usize>,
    pub lane: Option<u32>,
    /// The address of the other instruction involved.
    pub earlier: Option<u64>,
}

pub(crate) type Outcome<T = ()> = Result<T, Box<Trap>>;

impl Trap {
    #[cold]
    pub fn new(check: Check, message: impl Into<String>) -> Box<Self> {
        Box::new(Self { check, message: message.into(), wave: None, lane: None, earlier: None })
    }

    pub fn in_lane(mut self: Box<Self>, lane: usize) -> Box<Self> {
        self.lane = Some(lane as u32);
        self
    }

    pub fn after(mut self: Box<Self>, address: u64) -> Box<Self> {
        self.earlier = Some(address);
        self
    }
}
