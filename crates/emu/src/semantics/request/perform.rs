//! Checks the bounds of a request and moves its data.

use super::watch::{Place, carry_unset};
use super::{Operation, Request, Space};
use crate::catalog::Check;
use crate::check::{Footprint, GlobalAccess};
use crate::fault::{Outcome, Trap};
use crate::lanes::{Lanes, MAX_LANES, lanes_of};
use crate::memory::Region;
use crate::opcode::atomic::AtomicOperation;
use crate::policy::Monitor;
use crate::semantics::shared::Shared;
use crate::simd::widest;
use crate::store::Store;
use crate::timing::Contention;
use crate::wave::{M0, Wave};
use crate::written::Unset;

/// A load that starts in bounds may run to the end of its aligned block of this size. Compilers widen
/// loads that far, since the block cannot cross a page.
const HARMLESS_BLOCK: u64 = 16;
const CACHE_LINE_BITS: u32 = 7;

/// Whether `size` bytes at `offset` may be touched in something of `len` bytes that starts aligned.
#[inline(always)]
fn fits(offset: u64, size: usize, len: usize, widened_within: u64) -> bool {
    let size = size as u64;
    let len = len as u64;
    offset < len && (offset + size <= len || offset + size <= len.next_multiple_of(widened_within))
}

/// The `len` bytes of a store that appear at the address `base`.
struct Window<'a> {
    store: &'a Store,
    base: u64,
    first_word: u32,
    len: usize,
}

impl<'a> Window<'a> {
    fn of(region: &'a Region) -> Self {
        Self { store: &region.store, base: region.base, first_word: region.lead as u32 / 4, len: region.len }
    }
}

impl Request<'_> {
    /// Moves [`Shared::data`] to or from memory. An atomic leaves the old values there.
    pub fn perform(&self, operation: Operation, wave: &Wave, shared: &mut Shared) -> Outcome {
        if self.lanes == 0 {
            return Ok(());
        }
        self.note_contention(operation, &mut shared.contention);
        if shared.races.is_some() {
            self.look_for_races(operation, wave, shared)?;
        }
        let size = self.size;
        let writes = !matches!(operation, Operation::Load);
        let block = match operation {
            Operation::Load => HARMLESS_BLOCK,
            Operation::Store => 1,
            // An atomic on a byte or a half is a compare-and-swap of its word.
            Operation::Atomic(_) => 4,
        };
        let outside = |offset: u64, what: &str, len: usize| {
            let noun = operation.noun();
            let offset = offset as i64;
            let message =
                format!("{noun} of {size} bytes at offset {offset} is outside the {len} bytes of {what}");
            Trap::new(Check::OutOfBounds, message)
        };
        let Shared { memory, lds, lds_gaps, data, traffic, global_watch, monitor, unset, .. } = shared;
        let data = &mut data[self.word..];
        match self.space {
            Space::Global => {
                traffic.vector_memory = true;
                if let Some(watch) = global_watch {
                    let touch = operation.touch();
                    let Request { addresses, lanes, site, .. } = *self;
                    watch.check(
                        wave,
                        GlobalAccess { touch, addresses: *addresses, lanes, size: size as u64, site },
                        monitor,
                    )?;
                }
                // Lanes mostly stay in one region, so each tries the previous lane's first.
                let mut recent = memory.region_at(self.addresses[self.lanes.trailing_zeros() as usize]);
                if !writes
                    && let Some(region) = recent.filter(|region| region.lead.is_multiple_of(4))
                    && let Some(lines) = self.load_plainly(wave, Window::of(region), data)
                {
                    traffic.lines += lines;
                    return Ok(());
                }
                // A loop of compare-and-swap starts with a guess, which may well be stale.
                let is_swap = matches!(operation, Operation::Atomic(atomic) if atomic.operation == AtomicOperation::CompareSwap);
                let writer = if is_swap { 0 } else { self.site };
                let mut line = u64::MAX;
                self.each(operation, data, unset, monitor, |address, _| {
                    recent =
                        recent.filter(|region| region.holds(address)).or_else(|| memory.region_at(address));
                    let (region, offset) = recent
                        .filter(|region| !writes || region.is_writable(address))
                        .and_then(|region| Some((region, region.locate(address, size, block)?)))
                        .ok_or_else(|| memory.refusal(operation.noun(), address, size))?;
                    if writes {
                        memory.note_write(region, offset, size, writer);
                    }
                    traffic.lines += u32::from(address >> CACHE_LINE_BITS != line);
                    line = address >> CACHE_LINE_BITS;
                    Ok(Place { store: &region.store, offset, room: (region.end() - address) as usize })
                })
            }
            Space::Private => {
                traffic.vector_memory = true;
                self.each(operation, data, unset, monitor, |offset, lane| {
                    match fits(offset, size, wave.scratch_size, block) {
                        true => Ok(Place::whole(&wave.scratch, lane * wave.scratch_size + offset as usize)),
                        false => Err(outside(offset, "private memory", wave.scratch_size)),
                    }
                })
            }
            Space::Gds => {
                let gds = memory.gds();
                let m0 = wave.scalars[M0] as usize;
                let base = m0 >> 16;
                let len = (m0 & 0xffff).min(gds.len() - (m0 >> 16));
                self.each(operation, data, unset, monitor, |offset, _| match fits(offset, size, len, block) {
                    true => Ok(Place::whole(gds, base + offset as usize)),
                    false => Err(outside(offset, "GDS that m0 gives", len)),
                })
            }
            Space::Lds => {
                traffic.lds = true;
                let window = Window { store: lds, base: 0, first_word: 0, len: lds.len() };
                if writes || self.load_plainly(wave, window, data).is_none() {
                    self.each(operation, data, unset, monitor, |offset, _| {
                        let end = offset.saturating_add(if block == 1 { size as u64 } else { 1 });
                        if lds_gaps.iter().any(|gap| offset < gap.end && gap.start < end) {
                            let message = format!(
                                "{} of {size} bytes at LDS offset {offset} is outside the `local` arguments",
                                operation.noun()
                            );
                            return Err(Trap::new(Check::OutOfBounds, message));
                        }
                        match fits(offset, size, lds.len(), block) {
                            true => Ok(Place::whole(lds, offset as usize)),
                            false => Err(outside(offset, "LDS", lds.len())),
                        }
                    })?;
                }
                shared.lds_watch.check(
                    operation.touch(),
                    &Footprint::new(wave, self.addresses, self.lanes, size, self.site),
                    monitor,
                )
            }
        }
    }

    fn note_contention(&self, operation: Operation, contention: &mut Contention) {
        match (self.space, operation) {
            (Space::Lds, _) => contention.note_lds(operation.touch(), self.addresses, self.lanes, self.size),
            (Space::Global, Operation::Atomic(_)) => {
                contention.note_global_atomic(self.addresses, self.lanes)
            }
            _ => {}
        }
    }

    /// The common load: every lane is active and reads whole aligned words of `window`. Returns how often the cache
    /// line changes, or `None` to leave the load to the general path.
    fn load_plainly(&self, wave: &Wave, window: Window, data: &mut [Lanes]) -> Option<u32> {
        let Window { store, base, first_word, len } = window;
        let last = u32::try_from(len.checked_sub(self.size)?).ok()?;
        if self.lanes != wave.all_lanes() || self.size < 4 {
            return None;
        }
        widest(
            #[inline(always)]
            || {
                const WORDS_IN_LINE_BITS: u32 = CACHE_LINE_BITS - 2;
                let mut indices = [0; MAX_LANES];
                let mut stray = 0;
                let mut highest = 0;
                let indices = &mut indices[..wave.lanes];
                for (index, address) in indices.iter_mut().zip(self.addresses) {
                    let offset = address.wrapping_sub(base);
                    stray |= (offset >> 32) as u32 | offset as u32 & 3;
                    highest = highest.max(offset as u32);
                    *index = offset as u32 / 4 + first_word;
                }
                if stray != 0
                    || highest > last
                    || store.written.as_ref().is_some_and(|it| !it.covers(indices, self.size / 4))
                {
                    return None;
                }
                store.gather(indices, &mut data[..self.size / 4]);
                // Lines follow the addresses, wherever the host has put the bytes.
                let skew = (base as u32 / 4).wrapping_sub(first_word);
                let line = |index: &u32| index.wrapping_add(skew) >> WORDS_IN_LINE_BITS;
                let changes = indices.iter().zip(&indices[1..]).map(|(a, b)| u32::from(line(a) != line(b)));
                Some(1 + changes.sum::<u32>())
            },
        )
    }

    #[inline(always)]
    fn each<'s>(
        &self,
        operation: Operation,
        data: &mut [Lanes],
        unset: &mut Unset,
        monitor: &mut Monitor,
        mut locate: impl FnMut(u64, usize) -> Outcome<Place<'s>>,
    ) -> Outcome {
        let words = self.size.div_ceil(4);
        let each = self.size.min(4);
        for lane in lanes_of(self.lanes) {
            let place @ Place { store, offset, room } = match locate(self.addresses[lane], lane) {
                Ok(place) => place,
                Err(trap) => {
                    // Where that is allowed, a store is dropped and a load gives zero.
                    monitor.report(trap.in_lane(lane))?;
                    data[..words].iter_mut().for_each(|row| row[lane] = 0);
                    continue;
                }
            };
            if store.written.is_some() || room < self.size || unset.source.is_some() {
                carry_unset(self, operation, lane, place, unset);
            }
            let rows = data[..words].iter_mut().enumerate();
            match operation {
                Operation::Load if self.size == 4 && offset % 4 == 0 => {
                    data[0][lane] = store.word(offset / 4)
                }
                Operation::Load => {
                    rows.for_each(|(index, row)| row[lane] = store.read(offset + 4 * index, each))
                }
                Operation::Store => {
                    rows.for_each(|(index, row)| store.write(offset + 4 * index, each, row[lane]))
                }
                Operation::Atomic(atomic) => monitor.judge(atomic.apply(store, offset, data, lane))?,
            }
        }
        Ok(())
    }
}
