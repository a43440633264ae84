//! What a caller asks of the emulator, and what it gets back.

use std::io::Write;
use std::num::NonZero;
use std::sync::atomic::AtomicBool;

use crate::fault::Fault;
use crate::observe::ProfileLine;
use crate::policy::Policy;
use crate::texture::{ImageLayout, Sampler};

/// One explicit kernel argument.
pub enum Argument<'a> {
    /// A buffer that gets the kernel's writes if the run succeeds.
    Buffer(&'a mut [u8]),
    /// A buffer whose final contents are dropped.
    Input(&'a [u8]),
    /// The texels of an image, with no padding. They get the kernel's writes as a buffer does.
    Image(ImageLayout, &'a mut [u8]),
    Sampler(Sampler),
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
    /// The work-items of the last workgroup in each dimension, or 0 where it is whole.
    pub remainder: [u32; 3],
    /// All workgroups run at once, so that they can wait for each other.
    pub cooperative: bool,
    /// The workgroups of a cluster in each dimension. Left out, they are what the kernel was compiled for.
    pub cluster: Option<[u32; 3]>,
    /// Bytes of LDS after the kernel's own.
    pub lds: u32,
    pub arguments: Vec<Argument<'a>>,
    /// The explicit arguments as they lie in memory, in place of `arguments`.
    pub packed: Option<&'a [u8]>,
    pub seed: u64,
    pub max_steps: Option<u64>,
    pub races: bool,
    pub policy: Policy,
    pub threads: Option<NonZero<usize>>,
    pub trace: Option<&'a mut dyn Write>,
    /// Gets what the kernel printed, even if it then faulted.
    pub printed: Option<&'a mut Vec<u8>>,
    /// Gets what it printed to standard error, which otherwise goes to `printed` too.
    pub printed_errors: Option<&'a mut Vec<u8>>,
    pub profile: bool,
    /// Is called after each workgroup, with the number that are done and the total.
    pub progress: Option<&'a (dyn Fn(u64, u64) + Sync)>,
    /// Once another thread sets this, the launch ends with [`Error::Cancelled`](crate::Error::Cancelled).
    pub cancel: Option<&'a AtomicBool>,
}

impl Default for Launch<'_> {
    fn default() -> Self {
        Self {
            kernel: None,
            grid: [1; 3],
            block: [1; 3],
            remainder: [0; 3],
            cooperative: false,
            cluster: None,
            lds: 0,
            arguments: Vec::new(),
            packed: None,
            seed: 0,
            max_steps: None,
            races: false,
            policy: Policy::default(),
            threads: None,
            trace: None,
            printed: None,
            printed_errors: None,
            profile: false,
            progress: None,
            cancel: None,
        }
    }
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Report {
    /// Executed instructions, counted once for each wave.
    pub instructions: u64,
    /// Executed instructions, counted once for each active lane.
    pub lane_instructions: u64,
    pub cycles: u64,
    pub waves: u64,
    /// Waves per SIMD.
    pub occupancy: u32,
    pub profile: Vec<ProfileLine>,
    /// The first breach of each rule that only warns.
    pub warnings: Vec<Fault>,
}
