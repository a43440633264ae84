//! Watches LDS for reads of data that is still on its way from memory, and for races between waves.

use std::ops::Range;

use crate::fault::{FaultKind, Outcome, Trap};
use crate::wave::{MAX_LANES, lanes_of};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Touch {
    Read,
    Write,
    Atomic,
}

/// A load to LDS that its wave has not waited for.
struct Fill {
    wave: usize,
    bytes: Vec<Range<u64>>,
    site: u64,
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
    fills: Vec<Fill>,
    /// For each byte, by [`Touch`]. Empty unless races are looked for.
    history: Vec<[Accesses; 3]>,
    epoch: u32,
}

impl LdsWatch {
    pub fn new(bytes: usize, races: bool) -> Self {
        Self { history: vec![Default::default(); if races { bytes } else { 0 }], ..Self::default() }
    }

    pub fn pass_barrier(&mut self) {
        self.epoch += 1;
    }

    pub fn begin_fill(
        &mut self,
        wave: usize,
        addresses: &[u64; MAX_LANES],
        lanes: u64,
        size: usize,
        site: u64,
    ) {
        let mut bytes: Vec<Range<u64>> = Vec::new();
        for start in lanes_of(lanes).map(|lane| addresses[lane]) {
            match bytes.last_mut() {
                Some(last) if last.end == start => last.end += size as u64,
                _ => bytes.push(start..start + size as u64),
            }
        }
        self.fills.push(Fill { wave, bytes, site });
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

    pub fn check(
        &mut self,
        wave: usize,
        touch: Touch,
        addresses: &[u64; MAX_LANES],
        lanes: u64,
        size: usize,
        site: u64,
    ) -> Outcome {
        if self.fills.is_empty() && self.history.is_empty() {
            return Ok(());
        }
        for lane in lanes_of(lanes) {
            let bytes = addresses[lane]..addresses[lane] + size as u64;
            let overlaps =
                |fill: &&Fill| fill.bytes.iter().any(|it| it.start < bytes.end && bytes.start < it.end);
            if let Some(fill) = self.fills.iter().filter(|_| touch != Touch::Write).find(overlaps) {
                let (offset, other) = (bytes.start, fill.wave);
                let message = format!(
                    "LDS offset {offset} is read before wave {other} has waited for the load that fills it"
                );
                return Err(Trap::new(FaultKind::MissingWait, message).in_lane(lane).after(fill.site));
            }
            for offset in bytes.start as usize..self.history.len().min(bytes.end as usize) {
                self.record(offset, wave as u8, touch, site as u32).map_err(|trap| trap.in_lane(lane))?;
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
