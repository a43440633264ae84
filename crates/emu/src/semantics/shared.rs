//! What an instruction can reach besides its own wave.

use std::ops::Range;

use super::kernel::Alu;
use crate::check::{GlobalWatch, LdsWatch, Races};
use crate::cluster::Membership;
use crate::exports::Exports;
use crate::hostcall::HostCalls;
use crate::lanes::{Lanes, MAX_LANES};
use crate::memory::Memory;
use crate::policy::Monitor;
use crate::store::Store;
use crate::sync::{Barrier, NamedBarriers};
use crate::timing::Contention;
use crate::written::Unset;

/// What one instruction touched, for the counters and the cycle model.
#[derive(Clone, Copy, Default)]
pub(crate) struct Traffic {
    pub lds: bool,
    pub vector_memory: bool,
    /// How often the cache line changes from one active lane to the next.
    pub lines: u32,
}

/// What the waves of a workgroup share.
pub(crate) struct Shared<'a> {
    pub memory: &'a Memory,
    /// If the kernel can call the host.
    pub host: Option<&'a HostCalls<'a>>,
    /// Where the code object is mapped.
    pub image_base: u64,
    pub lds: Store,
    /// The parts of `lds` that belong to no variable or argument.
    pub lds_gaps: &'a [Range<u64>],
    pub monitor: Monitor,
    pub lds_watch: LdsWatch,
    /// If the workgroup has a barrier, and its waves have different vector caches.
    pub global_watch: Option<GlobalWatch>,
    pub races: Option<Box<Races<'a>>>,
    pub barrier: Barrier,
    pub named_barriers: NamedBarriers,
    pub cluster: Option<Membership<'a>>,
    pub exports: Exports,
    /// What the last memory instruction touched.
    pub traffic: Traffic,
    pub contention: Contention,
    /// Working space, kept here so that no instruction has to clear its own.
    pub alus: [Alu; 2],
    pub data: [Lanes; 4],
    pub unset: Unset,
    pub matrices: [Vec<f64>; 3],
}

impl<'a> Shared<'a> {
    /// For a workgroup of one wave, which needs no watching.
    pub fn new(memory: &'a Memory, image_base: u64, lds: Store) -> Box<Self> {
        Box::new(Self {
            memory,
            host: None,
            image_base,
            lds,
            lds_gaps: &[],
            monitor: Monitor::default(),
            lds_watch: LdsWatch::new(1),
            global_watch: None,
            races: None,
            unset: Unset::default(),
            barrier: Barrier::default(),
            named_barriers: NamedBarriers::default(),
            cluster: None,
            exports: Exports::default(),
            traffic: Traffic::default(),
            contention: Contention::default(),
            alus: Default::default(),
            data: [[0; MAX_LANES]; 4],
            matrices: Default::default(),
        })
    }
}
