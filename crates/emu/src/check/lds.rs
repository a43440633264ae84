//! Watches LDS for reads of data that is still on its way from memory, for writes that could overtake
//! another wave's read from before a barrier, and for races between waves.

use std::collections::VecDeque;
use std::ops::Range;

use crate::fault::{FaultKind, Outcome, Trap};
use crate::wave::{Lanes, MAX_LANES, Wave, lanes_of};

/// A wait that is missing leaves at least the latest reads outstanding, so a few are enough.
const REMEMBERED_READS: usize = 8;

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
    /// `addresses` have passed the bounds check.
    pub fn new(wave: &Wave, addresses: &[u64; MAX_LANES], lanes: u64, size: usize, site: u64) -> Self {
        let mut offsets = [0; MAX_LANES];
        offsets.iter_mut().zip(addresses).for_each(|(offset, &address)| *offset = address as u32);
        Self { wave: wave.index, offsets, lanes, size: size as u32, site, time: wave.time }
    }

    fn bytes(&self, lane: usize) -> Range<u32> {
        self.offsets[lane]..self.offsets[lane] + self.size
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

/// The accesses of one kind to one byte since the last barrier.
#[derive(Clone, Copy, Default)]
struct Accesses {
    epoch: u32,
    /// The wave and instruction of up to two accesses by different waves, which is enough to find one
    /// that is not the current wave's.
    by: [Option<(u8, u32)>; 2],
}

#[derive(Default)]
pub(crate) struct LdsWatch {
    /// Loads from memory to LDS.
    fills: Vec<InFlight>,
    /// Each wave's latest reads.
    reads: Vec<VecDeque<Footprint>>,
    /// Reads that were outstanding at the barrier being gathered, and at the last one passed.
    late_reads: [Vec<InFlight>; 2],
    /// For each byte, by [`Touch`]. Empty unless races are looked for.
    history: Vec<[Accesses; 3]>,
    epoch: u32,
}

impl LdsWatch {
    pub fn new(bytes: usize, waves: usize, races: bool) -> Self {
        let history = vec![Default::default(); if races { bytes } else { 0 }];
        Self { history, reads: vec![VecDeque::new(); waves], ..Self::default() }
    }

    /// `wave` arrives at the barrier, and has not waited for the reads that it made from `time` on.
    pub fn arrive_with_reads(&mut self, wave: usize, time: u64) {
        self.late_reads[0]
            .extend(self.reads[wave].iter().filter(|read| read.time >= time).map(Footprint::in_flight));
    }

    pub fn pass_barrier(&mut self) {
        self.epoch += 1;
        self.late_reads[1] = std::mem::take(&mut self.late_reads[0]);
    }

    pub fn begin_fill(&mut self, fill: &Footprint) {
        self.fills.push(fill.in_flight());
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

    pub fn check(&mut self, touch: Touch, access: &Footprint) -> Outcome {
        let fail = |(lane, other): (usize, &InFlight), what: &str, until: &str| {
            let (offset, wave) = (access.offsets[lane], other.wave);
            let message = format!("LDS offset {offset} is {what} wave {wave} {until}");
            Err(Trap::new(FaultKind::MissingWait, message).in_lane(lane).after(other.site))
        };
        if let Some(found) = access.meets(self.fills.iter().filter(|_| touch != Touch::Write)) {
            return fail(found, "read before", "has waited for the load that fills it");
        }
        if touch == Touch::Read {
            let reads = &mut self.reads[access.wave];
            if reads.len() == REMEMBERED_READS {
                reads.pop_front();
            }
            reads.push_back(*access);
        } else if let Some(found) =
            access.meets(self.late_reads[1].iter().filter(|read| read.wave != access.wave))
        {
            return fail(found, "written, and", "passed the barrier without waiting for its read of it");
        }
        for lane in lanes_of(if self.history.is_empty() { 0 } else { access.lanes }) {
            let bytes = access.bytes(lane);
            for offset in bytes.start as usize..self.history.len().min(bytes.end as usize) {
                self.record(offset, access.wave as u8, touch, access.site as u32)
                    .map_err(|trap| trap.in_lane(lane))?;
            }
        }
        Ok(())
    }

    fn record(&mut self, offset: usize, wave: u8, touch: Touch, site: u32) -> Outcome {
        const VERBS: [&str; 3] = ["read", "written", "updated atomically"];
        for (kind, accesses) in self.history[offset].iter_mut().enumerate() {
            if accesses.epoch != self.epoch {
                *accesses = Accesses { epoch: self.epoch, by: [None; 2] };
            }
            let conflicts = kind != touch as usize || touch == Touch::Write;
            if let Some(&(other, earlier)) = accesses.by.iter().flatten().find(|by| conflicts && by.0 != wave)
            {
                let (now, then) = (VERBS[touch as usize], VERBS[kind]);
                let message = format!(
                    "LDS offset {offset} is {now} with no barrier since it was {then} by wave {other}"
                );
                return Err(Trap::new(FaultKind::Race, message).after(earlier.into()));
            }
        }
        let by = &mut self.history[offset][touch as usize].by;
        by[usize::from(by[0].is_some_and(|(first, _)| first != wave))] = Some((wave, site));
        Ok(())
    }
}
