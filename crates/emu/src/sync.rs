//! The state of barriers: each workgroup's own, and those of global wave sync.

use std::sync::{Mutex, PoisonError};

use crate::check::Knowledge;
use crate::lanes::lanes_of;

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
    /// The waves that have not ended.
    pub members: u32,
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

/// One of gfx1250's barriers for some of a workgroup's waves. It counts signals, whichever waves they come from.
#[derive(Clone, Copy, Default)]
pub(crate) struct NamedBarrier {
    pub members: u32,
    pub signals: u32,
    /// The waves that listen for it.
    joined: u64,
    /// The modelled time of the latest signal.
    pub time: u64,
    /// What the signals so far have told the check for races, and what those of completed rounds have.
    pub gathered: Knowledge,
    pub released: Knowledge,
}

#[derive(Default)]
pub(crate) struct NamedBarriers {
    pub all: Vec<NamedBarrier>,
    /// The waves whose next wait their barrier has completed for.
    pub released: u64,
}

impl NamedBarriers {
    /// The place in `all` of the barrier with this number, if the workgroup has it.
    pub fn index(&self, id: i32) -> Option<usize> {
        usize::try_from(id).ok()?.checked_sub(1).filter(|&index| index < self.all.len())
    }

    pub fn joined(&self, wave: usize) -> Option<usize> {
        self.all.iter().position(|barrier| barrier.joined >> wave & 1 != 0)
    }

    /// Joining a barrier that does not exist only stops the wave from listening.
    pub fn join(&mut self, wave: usize, id: i32) {
        self.all.iter_mut().for_each(|barrier| barrier.joined &= !(1 << wave));
        if let Some(index) = self.index(id) {
            self.all[index].joined |= 1 << wave;
        }
    }

    /// Returns whether the wave was the last member.
    pub fn leave(&mut self, wave: usize) -> bool {
        let Some(index) = self.joined(wave) else { return false };
        self.join(wave, 0);
        self.all[index].members = self.all[index].members.saturating_sub(1);
        self.settle(index);
        self.all[index].members == 0
    }

    /// Completes the barrier if it can.
    pub fn settle(&mut self, index: usize) {
        let barrier = &mut self.all[index];
        if barrier.signals == barrier.members {
            barrier.signals = 0;
            barrier.released = barrier.gathered;
            self.released |= barrier.joined;
        }
    }

    /// Those of the `waiting` waves that may go on, each with its barrier.
    pub fn wake(&mut self, waiting: u64) -> impl Iterator<Item = (usize, &NamedBarrier)> {
        let woken = waiting & self.released;
        self.released &= !woken;
        lanes_of(woken).filter_map(|wave| Some((wave, &self.all[self.joined(wave)?])))
    }
}
