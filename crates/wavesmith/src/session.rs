//! What `wavesmith exec` and the HIP runtime in its program tell each other. It is no part of the public interface.
//!
//! Settings go down in the environment. Records come back as lines of a file, the journal, so they survive a crash
//! and may come from any process that the program starts.

#![allow(missing_docs)]

use std::env;
use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use crate::launch::allow_checks;
use crate::{Error, ErrorKind, Target};

pub const RUNTIME_SONAME: &str = "libamdhip64.so.7";

const DEVICE: &str = "WAVESMITH_DEVICE";
const SWITCHES: &str = "WAVESMITH_SWITCHES";
const ALLOW: &str = "WAVESMITH_ALLOW";
const SEED: &str = "WAVESMITH_SEED";
const MAX_STEPS: &str = "WAVESMITH_MAX_STEPS";
const JOURNAL: &str = "WAVESMITH_JOURNAL";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Session {
    /// A target id.
    pub target: String,
    pub seed: u64,
    pub max_steps: Option<u64>,
    pub races: bool,
    pub strict: bool,
    pub allow: Vec<String>,
    pub profile: bool,
    pub leaks: bool,
    pub journal: Option<PathBuf>,
}

impl Session {
    /// Finds what the runtime would refuse, before a program starts.
    pub fn check(&self) -> Result<(), Error> {
        let target = Target::new(&self.target)?;
        let name = target.processor();
        if target.isa.processor().generic_version == 0 {
            return allow_checks(&mut wavesmith_emu::Policy::default(), &self.allow);
        }
        Err(Error::new(ErrorKind::Target, format!("{name} is a family, and a device is one chip")))
    }

    /// Whether the kernels that the program compiles are instrumented, which would add to a profile.
    pub fn instruments(&self) -> bool {
        !self.profile
    }

    pub fn environment(&self) -> [(&'static str, OsString); 6] {
        let switches = [
            ("races", self.races),
            ("strict", self.strict),
            ("profile", self.profile),
            ("leaks", self.leaks),
        ];
        let switches = Vec::from_iter(switches.into_iter().filter(|&(_, is_on)| is_on).map(|(name, _)| name));
        [
            (DEVICE, (&self.target).into()),
            (SWITCHES, switches.join(",").into()),
            (ALLOW, self.allow.join(",").into()),
            (SEED, self.seed.to_string().into()),
            (MAX_STEPS, self.max_steps.map(|steps| steps.to_string()).unwrap_or_default().into()),
            (JOURNAL, self.journal.clone().unwrap_or_default().into()),
        ]
    }

    pub fn from_environment() -> Result<Self, String> {
        let list =
            |name| Vec::from_iter(env::var(name).unwrap_or_default().split_terminator(',').map(String::from));
        let number = |name| env::var(name).ok()?.parse().ok();
        let is_on = |switch: &str| list(SWITCHES).iter().any(|name| name == switch);
        Ok(Self {
            target: env::var(DEVICE).map_err(|_| "this HIP runtime works only under `wavesmith exec`")?,
            seed: number(SEED).unwrap_or(0),
            max_steps: number(MAX_STEPS),
            races: is_on("races"),
            strict: is_on("strict"),
            allow: list(ALLOW),
            profile: is_on("profile"),
            leaks: is_on("leaks"),
            journal: env::var_os(JOURNAL).map(PathBuf::from),
        })
    }
}

/// One line of the journal.
#[derive(Debug, PartialEq, Eq)]
pub enum Record {
    Fault,
    Launch { cycles: u64, instructions: u64, kernel: String },
    Allocated { process: u32, address: u64, size: usize, name: String },
    Freed { process: u32, address: u64 },
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fault => write!(f, "fault"),
            Self::Launch { cycles, instructions, kernel } => {
                write!(f, "launch\t{cycles}\t{instructions}\t{kernel}")
            }
            Self::Allocated { process, address, size, name } => {
                write!(f, "allocated\t{process}\t{address}\t{size}\t{name}")
            }
            Self::Freed { process, address } => write!(f, "freed\t{process}\t{address}"),
        }
    }
}

impl Record {
    pub fn parse(line: &str) -> Option<Self> {
        fn read<T: FromStr>(field: &str) -> Option<T> {
            field.parse().ok()
        }
        Some(match Vec::from_iter(line.split('\t'))[..] {
            ["fault"] => Self::Fault,
            ["launch", cycles, instructions, kernel] => Self::Launch {
                cycles: read(cycles)?,
                instructions: read(instructions)?,
                kernel: kernel.into(),
            },
            ["allocated", process, address, size, name] => Self::Allocated {
                process: read(process)?,
                address: read(address)?,
                size: read(size)?,
                name: name.into(),
            },
            ["freed", process, address] => Self::Freed { process: read(process)?, address: read(address)? },
            _ => return None,
        })
    }
}

/// Where the parts of wavesmith are, if it runs inside another program such as Python.
#[derive(Clone, Debug)]
pub struct Installation {
    /// The shared library that has the runtime.
    pub library: PathBuf,
    /// What runs the `wavesmith` command.
    pub command: Vec<OsString>,
}

pub static INSTALLATION: std::sync::OnceLock<Installation> = std::sync::OnceLock::new();
