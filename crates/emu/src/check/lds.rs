//! Watches LDS for reads of data that is still on its way from memory, and for writes that could overtake
//! an outstanding access.

use std::collections::VecDeque;
use std::ops::Range;

use super::copies::Copies;
use super::counters::Limits;
use crate::catalog::Check;
use crate::fault::{Outcome, Trap};
use crate::lanes::{Lanes, MAX_LANES, lanes_of};
use crate::policy::Monitor;

use crate::wave::Wave;

/// If a wait is missing, the latest reads are among those outstanding, so remembering a few is enough.
const REMEMBERED_READS: usize = 8;
/// A load to LDS can overtake any outstanding access. A counter holds 63 instructions, of up to two each.
const MOST_OUTSTANDING: usize = 126;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Touch {
    Read,
    Write,
    Atomic,
}

/// One instruction's access to LDS.
#[derive(Clone, Copy)]
pub(crate) struct Footprint {
    wave: usize,
    offsets: Lanes,
    lanes: u64,
    size: u32,
    site: u64,
    time: u64,
}

impl Footprint {
    pub fn new(wave: &Wave, addresses: &[u64; MAX_LANES], lanes: u64, size: usize, site: u64) -> Self {
        let mut offsets = [0; MAX_LANES];
        offsets.iter_mut().zip(addresses).for_each(|(offset, &address)| *offset = address as u32);
        Self { wave: wave.index, offsets, lanes, size: size as u32, site, time: wave.time }
    }

    fn bytes(&self, lane: usize) -> Range<u32> {
        self.offsets[lane]..self.offsets[lane].saturating_add(self.size)
    }

    fn trap(&self, check: Check, lane: usize, what: &str) -> Box<Trap> {
        Trap::new(check, format!("LDS offset {} is {what}", self.offsets[lane])).in_lane(lane)
    }

    fn in_flight(&self) -> InFlight {
        let mut bytes: Vec<_> = lanes_of(self.lanes).map(|lane| self.bytes(lane)).collect();
        bytes.sort_by_key(|range| range.start);
        InFlight { wave: self.wave, bytes, site: self.site }
    }

    /// The first lane that touches something in flight, and that access.
    fn meets<'a>(&self, mut others: impl Iterator<Item = &'a InFlight>) -> Option<(usize, &'a InFlight)> {
        others.find_map(|other| {
            lanes_of(self.lanes).find(|&lane| other.covers(self.bytes(lane))).zip(Some(other))
        })
    }
}

/// An access that its wave has not waited for.
struct InFlight {
    wave: usize,
    /// Sorted, and all of one length.
    bytes: Vec<Range<u32>>,
    site: u64,
}

impl InFlight {
    fn covers(&self, bytes: Range<u32>) -> bool {
        self.bytes
            .get(self.bytes.partition_point(|it| it.end <= bytes.start))
            .is_some_and(|it| it.start < bytes.end)
    }
}

#[derive(Default)]
pub(crate) struct LdsWatch {
    /// Loads from memory to LDS.
    fills: Vec<InFlight>,
    expects_fills: bool,
    pub copies: Copies,
    /// Each wave's latest reads, and where fills are expected its other accesses too.
    recent: Vec<VecDeque<(Touch, Footprint)>>,
    /// What was outstanding when its wave arrived at the barrier that has yet to complete.
    arriving: Vec<InFlight>,
    /// The same for the last barrier that has completed.
    passed: Vec<InFlight>,
}

impl LdsWatch {
    pub fn new(waves: usize) -> Self {
        Self { recent: vec![VecDeque::new(); waves], ..Self::default() }
    }

    /// The code has loads to LDS, so more of each wave's accesses must be remembered.
    pub fn expect_fills(&mut self) {
        self.expects_fills = true;
    }

    /// `wave` arrives at the barrier, and has not waited for the reads that it made from `time` on.
    pub fn arrive_with_reads(&mut self, wave: usize, time: u64) {
        let late =
            self.recent[wave].iter().filter(|(touch, read)| *touch == Touch::Read && read.time >= time);
        self.arriving.extend(late.map(|(_, read)| read.in_flight()));
    }

    pub fn pass_barrier(&mut self) {
        self.passed = std::mem::take(&mut self.arriving);
    }

    /// Forgets the accesses of `wave` from before its oldest outstanding one.
    pub fn finish_accesses(&mut self, wave: usize, oldest_outstanding: Option<u64>) {
        let recent = &mut self.recent[wave];
        let done =
            recent.partition_point(|(_, access)| oldest_outstanding.is_none_or(|time| access.time < time));
        recent.drain(..done);
    }

    /// For a load to LDS whose write has been through [`Self::check`]. Only outstanding accesses of its
    /// wave may still be remembered.
    pub fn begin_fill(&mut self, fill: &Footprint, monitor: &mut Monitor) -> Outcome {
        let recent = &mut self.recent[fill.wave];
        // The fill's own write does not wait in line with the others.
        if recent.back().is_some_and(|(_, access)| access.time == fill.time) {
            recent.pop_back();
        }
        let in_flight = fill.in_flight();
        for (_, access) in recent.iter() {
            if let Some((lane, _)) = access.meets(std::iter::once(&in_flight)) {
                let what = "filled by a load before a wait on lgkmcnt has covered an earlier access to it";
                monitor.report(access.trap(Check::LdsLoadOvertakes, lane, what).after(access.site))?;
            }
        }
        self.fills.push(in_flight);
        Ok(())
    }

    /// For one of gfx1250's copies, after its accesses. Only outstanding accesses of its wave may still be remembered.
    pub fn launch_copy(&mut self, monitor: &mut Monitor) -> Outcome {
        let Some(copy) = self.copies.launch() else { return Ok(()) };
        for (_, access) in
            self.recent[copy.wave].iter().filter(|(touch, _)| copy.kind.fills_lds() || *touch != Touch::Read)
        {
            if let Some(lane) = lanes_of(access.lanes).find(|&lane| copy.covers(&access.bytes(lane))) {
                let what = "copied before a wait on dscnt has covered an earlier access to it";
                monitor.report(access.trap(Check::LdsLoadOvertakes, lane, what).after(access.site))?;
            }
        }
        Ok(())
    }

    /// Applies a wait to the copies of `wave`, and returns the time at which it ends.
    #[inline]
    pub fn finish_copies(&mut self, wave: usize, limits: &Limits) -> u64 {
        if self.copies.is_empty() {
            return 0;
        }
        self.copies.wait(wave, false, limits.asynchronous.into()).max(self.copies.wait(
            wave,
            true,
            limits.tensor.into(),
        ))
    }

    /// Forgets all but the `outstanding` latest fills of `wave`.
    pub fn finish_fills(&mut self, wave: usize, outstanding: usize) {
        let mut done = self.fills.iter().filter(|fill| fill.wave == wave).count().saturating_sub(outstanding);
        self.fills.retain(|fill| {
            let is_done = fill.wave == wave && done > 0;
            done -= usize::from(is_done);
            !is_done
        });
    }

    pub fn check(&mut self, touch: Touch, access: &Footprint, monitor: &mut Monitor) -> Outcome {
        if !self.copies.is_empty() {
            let lanes = (0..MAX_LANES)
                .filter(|lane| access.lanes >> lane & 1 != 0)
                .map(|lane| (lane, access.bytes(lane)));
            self.copies.check(touch != Touch::Write, touch != Touch::Read, lanes, monitor)?;
        }
        if touch != Touch::Write
            && let Some((lane, fill)) = access.meets(self.fills.iter())
        {
            let what = format!("read before wave {} has waited for the load that fills it", fill.wave);
            monitor.report(access.trap(Check::LdsLoadWait, lane, &what).after(fill.site))?;
        }
        if touch != Touch::Read
            && let Some((lane, read)) =
                access.meets(self.passed.iter().filter(|read| read.wave != access.wave))
        {
            let what = format!(
                "written, and wave {} passed the barrier without waiting for its read of it",
                read.wave
            );
            monitor.report(access.trap(Check::LdsReadAtBarrier, lane, &what).after(read.site))?;
        }
        if (touch == Touch::Read || self.expects_fills) && !self.copies.is_starting() {
            let recent = &mut self.recent[access.wave];
            if recent.len() == if self.expects_fills { MOST_OUTSTANDING } else { REMEMBERED_READS } {
                recent.pop_front();
            }
            recent.push_back((touch, *access));
        }
        Ok(())
    }
}
