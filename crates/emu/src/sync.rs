//! The state of barriers: each workgroup's own, and those of global wave sync.

use std::sync::{Mutex, PoisonError};

pub(crate) const RESOURCES: usize = 64;

#[derive(Clone, Copy, Default)]
pub(crate) struct Resource {
    pub counter: u32,
    /// How often it has completed as a barrier.
    pub round: u32,
    /// The waves that wait for it as a semaphore.
    pub queued: u32,
}

pub(crate) struct WaveSync(Mutex<[Resource; RESOURCES]>);

impl Default for WaveSync {
    fn default() -> Self {
        Self(Mutex::new([Resource::default(); RESOURCES]))
    }
}

impl WaveSync {
    /// Runs `work` on one resource while no other thread can.
    pub fn with_resource<R>(&self, index: usize, work: impl FnOnce(&mut Resource) -> R) -> R {
        work(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner)[index % RESOURCES])
    }
}

/// The workgroup's barrier. As on hardware, waves that have ended no longer count.
#[derive(Default)]
pub(crate) struct Barrier {
    /// The workgroup has more than one wave.
    pub is_shared: bool,
    /// The waves that have signalled since it last completed.
    pub arrived: u64,
    /// The waves whose next wait it has completed for.
    pub released: u64,
    /// The modelled time of the latest arrival.
    pub time: u64,
}

impl Barrier {
    /// Returns whether wave `index` is the first to arrive.
    pub fn signal(&mut self, index: usize, time: u64) -> bool {
        let first = self.arrived == 0;
        self.arrived |= 1 << index;
        self.time = self.time.max(time);
        first
    }
}
