//! Clusters: workgroups that run at the same time and share a barrier.

use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

use crate::check::Knowledge;

pub(crate) const MAX_WORKGROUPS: u32 = 16;

/// The barrier of one cluster. It counts workgroups, and those that have ended no longer count.
#[derive(Default)]
pub(crate) struct ClusterBarrier {
    signals: u32,
    ended: u32,
    /// How often it has completed.
    pub round: u32,
    /// The workgroups that can do nothing until it completes.
    blocked: u16,
    /// The modelled time of the latest signal.
    pub time: u64,
    /// What the signals so far have told the check for races, and what those of completed rounds have.
    pub gathered: Knowledge,
    pub released: Knowledge,
}

/// The barriers of a launch's running clusters. Those run on one thread, so the lock is always free.
#[derive(Default)]
pub(crate) struct Clusters(Mutex<FxHashMap<u64, ClusterBarrier>>);

/// A workgroup's place in its cluster.
#[derive(Clone, Copy)]
pub(crate) struct Membership<'a> {
    all: &'a Clusters,
    number: u64,
    /// Counts the cluster's workgroups with x running fastest.
    pub rank: u32,
    pub size: u32,
}

impl Clusters {
    /// The workgroups of a cluster have consecutive numbers.
    pub fn membership(&self, workgroup: u64, size: u32) -> Membership<'_> {
        Membership {
            all: self,
            number: workgroup / u64::from(size),
            rank: (workgroup % u64::from(size)) as u32,
            size,
        }
    }
}

impl Membership<'_> {
    /// Runs `work` on the barrier, and then completes it if it can.
    pub fn with_barrier<R>(self, work: impl FnOnce(&mut ClusterBarrier) -> R) -> R {
        let mut all = self.all.0.lock().unwrap_or_else(PoisonError::into_inner);
        let barrier = all.entry(self.number).or_default();
        let result = work(barrier);
        if barrier.ended == self.size {
            all.remove(&self.number);
        } else if barrier.signals + barrier.ended >= self.size {
            barrier.signals = 0;
            barrier.round += 1;
            barrier.blocked = 0;
            barrier.released = barrier.gathered;
        }
        result
    }

    /// Returns whether this is the first signal since the barrier last completed.
    pub fn signal(self, time: u64) -> bool {
        self.with_barrier(|barrier| {
            barrier.signals += 1;
            barrier.time = barrier.time.max(time);
            barrier.signals == 1
        })
    }

    /// The signals so far, and the workgroups that have not ended.
    pub fn counts(self) -> (u32, u32) {
        self.with_barrier(|barrier| (barrier.signals, self.size - barrier.ended))
    }

    /// Notes that the workgroup can only wait, and returns whether all the others are in that state or have ended.
    pub fn block(self) -> bool {
        self.with_barrier(|barrier| {
            barrier.blocked |= 1 << self.rank;
            barrier.blocked.count_ones() + barrier.ended == self.size
        })
    }

    pub fn end(self) {
        self.with_barrier(|barrier| barrier.ended += 1);
    }
}
