//! Watches global memory for accesses that were outstanding at a barrier.
//!
//! Where the waves of a workgroup have different vector caches, such an access is not ordered with what
//! the other waves do after the barrier. It is a fault once one of them touches the same bytes.

use std::collections::VecDeque;
use std::ops::Range;

use super::lds::Touch;
use crate::catalog::Check;
use crate::fault::{Outcome, Trap};
use crate::lanes::{MAX_LANES, lanes_of};
use crate::policy::Monitor;
use crate::wave::Wave;

/// If a wait is missing, the latest accesses are among those outstanding, so remembering a few is enough.
const REMEMBERED: usize = 8;

#[derive(Clone, Copy)]
pub(crate) struct GlobalAccess {
    pub touch: Touch,
    pub addresses: [u64; MAX_LANES],
    pub lanes: u64,
    pub size: u64,
    pub site: u64,
}

impl GlobalAccess {
    fn bytes(&self, lane: usize) -> Range<u64> {
        self.addresses[lane]..self.addresses[lane].saturating_add(self.size)
    }

    fn extent(&self) -> Range<u64> {
        let join = |all: Range<u64>, one: Range<u64>| all.start.min(one.start)..all.end.max(one.end);
        lanes_of(self.lanes).map(|lane| self.bytes(lane)).reduce(join).unwrap_or_default()
    }
}

fn overlap(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start < b.end && b.start < a.end
}

pub(crate) struct GlobalWatch {
    /// Each wave's latest accesses, with the time at which they issued.
    recent: Vec<VecDeque<(u64, GlobalAccess)>>,
    /// What was outstanding when its wave arrived at the barrier that has yet to complete.
    arriving: Vec<(usize, Range<u64>, GlobalAccess)>,
    /// The same for the last barrier that has completed.
    passed: Vec<(usize, Range<u64>, GlobalAccess)>,
}

impl GlobalWatch {
    pub fn new(waves: usize) -> Self {
        Self { recent: vec![VecDeque::new(); waves], arriving: Vec::new(), passed: Vec::new() }
    }

    pub fn arrive(&mut self, wave: usize, is_outstanding: impl Fn(u64) -> bool) {
        let late = self.recent[wave].drain(..).filter(|&(time, _)| is_outstanding(time));
        self.arriving.extend(late.map(|(_, access)| (wave, access.extent(), access)));
    }

    pub fn pass_barrier(&mut self) {
        self.passed = std::mem::take(&mut self.arriving);
    }

    pub fn check(&mut self, wave: &Wave, access: GlobalAccess, monitor: &mut Monitor) -> Outcome {
        // Atomics meet in the one cache that all waves share.
        let conflicts = |other: Touch| (other == Touch::Read) != (access.touch == Touch::Read);
        let mut extent = None;
        for (other_wave, other_extent, other) in
            self.passed.iter().filter(|(owner, _, other)| *owner != wave.index && conflicts(other.touch))
        {
            if !overlap(extent.get_or_insert_with(|| access.extent()), other_extent) {
                continue;
            }
            let meets = |&lane: &usize| {
                lanes_of(other.lanes).any(|at| overlap(&access.bytes(lane), &other.bytes(at)))
            };
            if let Some(lane) = lanes_of(access.lanes).find(meets) {
                let (now, then) =
                    if other.touch == Touch::Read { ("written", "read") } else { ("read", "write") };
                let message = format!(
                    "{:#x} is {now}, and wave {other_wave} passed the barrier without waiting for its {then} of it",
                    access.addresses[lane]
                );
                monitor.report(
                    Trap::new(Check::GlobalAccessAtBarrier, message).in_lane(lane).after(other.site),
                )?;
            }
        }
        let recent = &mut self.recent[wave.index];
        if recent.len() == REMEMBERED {
            recent.pop_front();
        }
        recent.push_back((wave.time, access));
        Ok(())
    }
}
