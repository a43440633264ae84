//! The device's address space: regions with nothing between them, which outlast a launch.
//!
//! Regions come and go only between launches, so a running kernel reads the map without a lock.

mod layout;
mod region;
mod shadow;

use std::borrow::Cow;
use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::{Mutex, OnceLock, PoisonError};

use self::layout::{
    GUARD_BYTES, LASTING_SLICES, LAUNCH_SLICES, PACKED, failed_bounds_check, is_device_address,
};
pub(crate) use self::layout::{
    LANE_APERTURE, LANE_SHIFT, MAX_REGION_BYTES, NEVER_WRITTEN, PRIVATE_APERTURE, SCRATCH_BACKING,
    SCRATCH_FROM_HIDDEN_BASE, SHARED_APERTURE, SLICES, straddling,
};
pub use self::region::Owner;
pub(crate) use self::region::{READ_ONLY, Region};
use crate::catalog::Check;
use crate::fault::Trap;
use crate::junk::Junk;
use crate::store::Store;
use crate::sync::WaveSync;

const GDS_BYTES: usize = 64 << 10;
/// A use of an older freed region is still a fault, but its message cannot name the region.
const REMEMBERED_FREES: usize = 1 << 16;
/// A stray host address says nothing about regions that are further away than this.
const HOST_NEIGHBOURHOOD: u64 = 4096;

/// A region that is gone.
struct Freed {
    name: Cow<'static, str>,
    addresses: Range<u64>,
}

pub(crate) struct Memory {
    regions: BTreeMap<u64, Box<Region>>,
    launch_slices: Range<usize>,
    lasting_slices: Range<usize>,
    next_packed: u64,
    /// Oldest first.
    freed: VecDeque<Freed>,
    /// The regions that end with this launch.
    transient: Vec<u64>,
    /// The regions about which the checks remember something of this launch.
    touched: Mutex<Vec<u64>>,
    gds: OnceLock<Store>,
    pub wave_sync: WaveSync,
}

impl Default for Memory {
    fn default() -> Self {
        Self {
            regions: BTreeMap::new(),
            launch_slices: LAUNCH_SLICES,
            lasting_slices: LASTING_SLICES,
            next_packed: PACKED.start,
            freed: VecDeque::new(),
            transient: Vec::new(),
            touched: Mutex::default(),
            gds: OnceLock::new(),
            wave_sync: WaveSync::default(),
        }
    }
}

impl Memory {
    pub fn gds(&self) -> &Store {
        self.gds.get_or_init(|| Store::junk(GDS_BYTES, &mut Junk::new(0, 0)))
    }

    /// Adds what instrumented code needs.
    pub fn for_kernels(junk: &mut Junk) -> Self {
        let mut memory = Self::default();
        let mut store = Store::junk((NEVER_WRITTEN.end - NEVER_WRITTEN.start) as usize, junk);
        store.watch();
        memory.map_at(
            NEVER_WRITTEN.start,
            Region::new("the emulator's own memory", Owner::Device, store).writable_from(READ_ONLY),
        );
        memory
    }

    /// Chooses the address of a region that is about to be mapped.
    pub fn place(&mut self, owner: Owner, len: usize, alignment: u64) -> u64 {
        let slices = if owner == Owner::Launch { &mut self.launch_slices } else { &mut self.lasting_slices };
        if let Some(slice) = slices.next() {
            return straddling(slice, len, alignment);
        }
        // The host runs out of memory long before the regions fill the range, so a gap is always found.
        loop {
            let base = self.next_packed.next_multiple_of(alignment);
            let end = base + len as u64 + GUARD_BYTES;
            match self.overlapping(base - GUARD_BYTES..end) {
                _ if end > PACKED.end => self.next_packed = PACKED.start,
                Some(taken) => self.next_packed = taken.end().max(taken.base + 1) + GUARD_BYTES,
                None => {
                    self.next_packed = end + u64::from(len == 0);
                    return base;
                }
            }
        }
    }

    pub fn map(&mut self, region: Region, alignment: u64) -> u64 {
        let base = self.place(region.owner, region.len, alignment);
        self.map_at(base, region)
    }

    pub fn map_at(&mut self, base: u64, mut region: Region) -> u64 {
        region.base = base;
        self.transient.extend((region.owner == Owner::Launch).then_some(base));
        self.regions.insert(base, Box::new(region));
        base
    }

    /// Whether the host's memory could be mapped at `addresses`, where the device will never put its own.
    pub fn is_for_host(addresses: &Range<u64>) -> bool {
        !is_device_address(addresses.start) && !is_device_address(addresses.end)
    }

    /// Later uses of the region are reported as uses after it was freed.
    pub fn unmap(&mut self, base: u64) {
        let Some(region) = self.regions.remove(&base) else { return };
        if self.freed.len() == REMEMBERED_FREES {
            self.freed.pop_front();
        }
        self.freed.push_back(Freed { addresses: base..region.end(), name: region.name });
    }

    /// Drops what belonged to the launch that has just ended.
    pub fn end_launch(&mut self) {
        for base in self.transient.drain(..) {
            self.regions.remove(&base);
        }
        for base in self.touched.get_mut().unwrap_or_else(PoisonError::into_inner).drain(..) {
            if let Some(region) = self.regions.get_mut(&base) {
                region.forget_launch();
            }
        }
        self.launch_slices = LAUNCH_SLICES;
        self.gds.take();
        self.wave_sync = WaveSync::default();
    }

    pub fn regions(&self) -> impl Iterator<Item = &Region> {
        self.regions.values().map(|region| &**region)
    }

    pub fn starting_at(&self, base: u64) -> Option<&Region> {
        self.regions.get(&base).map(|region| &**region)
    }

    /// The last region that starts at `address` or below it.
    #[inline]
    fn below(&self, address: u64) -> Option<&Region> {
        self.regions.range(..=address).next_back().map(|(_, region)| &**region)
    }

    #[inline]
    pub fn region_at(&self, address: u64) -> Option<&Region> {
        self.below(address).filter(|region| region.holds(address))
    }

    /// The last region that has any of `addresses`. An empty region counts as one byte.
    pub fn overlapping(&self, addresses: Range<u64>) -> Option<&Region> {
        let last = self.below(addresses.end.checked_sub(1)?);
        last.filter(|region| region.end().max(region.base + 1) > addresses.start)
    }

    /// `offset` counts in the region's store.
    #[inline]
    pub fn note_write(&self, region: &Region, offset: usize, size: usize, instruction: u64) {
        if region.note_write(offset, size, instruction) {
            self.touched.lock().unwrap_or_else(PoisonError::into_inner).push(region.base);
        }
    }

    /// The name of the freed region that had `address`, and the offset in it.
    pub fn freed_at(&self, address: u64) -> Option<(&str, u64)> {
        let has = |freed: &&Freed| freed.addresses.contains(&address) || freed.addresses.start == address;
        self.freed.iter().rfind(has).map(|freed| (&*freed.name, address - freed.addresses.start))
    }

    /// An address as an offset in its region.
    pub fn describe(&self, address: u64) -> String {
        let region = self.region_at(address);
        region.map_or_else(
            || format!("{address:#x}"),
            |it| format!("offset {} of {}", address - it.base, it.name),
        )
    }

    /// The region that `address` was most likely meant for.
    fn nearest(&self, address: u64) -> Option<&Region> {
        let reach = if is_device_address(address) { MAX_REGION_BYTES } else { HOST_NEIGHBOURHOOD };
        let above = self.regions.range(address..).next().map(|(_, region)| &**region);
        let distance = |it: &&Region| it.base.saturating_sub(address).max(address.saturating_sub(it.end()));
        self.below(address).into_iter().chain(above).min_by_key(distance).filter(|it| distance(it) <= reach)
    }

    /// Says why `what`, of `size` bytes at `address`, may not happen.
    #[cold]
    pub fn refusal(&self, what: &str, address: u64, size: usize) -> Box<Trap> {
        if let Some(message) = failed_bounds_check(address) {
            return Trap::new(Check::OutOfBounds, message);
        }
        let trap = |check, place| Trap::new(check, format!("{what} of {size} bytes at {address:#x} {place}"));
        if self.region_at(address).is_none()
            && let Some((name, offset)) = self.freed_at(address)
        {
            return trap(
                Check::UseAfterFree,
                format!("is at offset {offset} of {name}, which has been freed"),
            );
        }
        let Some(region @ Region { name, len, .. }) = self.nearest(address) else {
            return trap(Check::OutOfBounds, "is in no buffer".into());
        };
        let offset = address.wrapping_sub(region.base) as i64;
        let fits_after = |shift: i64| region.locate(address.wrapping_add_signed(shift), size, 1).is_some();
        let place = if fits_after(0) {
            format!("is at offset {offset} of {name}, which is read-only")
        } else if fits_after(1 << 32) || fits_after(-1 << 32) {
            format!("is 4 GiB away from {name}, as if a carry had been lost")
        } else {
            format!("is at offset {offset} of {name}, which has {len} bytes")
        };
        trap(Check::OutOfBounds, place)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn map(memory: &mut Memory, len: usize) -> u64 {
        memory.map(Region::new("it", Owner::Program, Store::junk(len, &mut Junk::new(0, 0))), 128)
    }

    #[test]
    fn buffers_straddle_a_4_gib_boundary() {
        let mut memory = Memory::default();
        for len in [132, 1000, 1 << 20] {
            let base = map(&mut memory, len);
            assert_eq!((base + len as u64 - 1) >> 32, (base >> 32) + 1);
            assert_eq!(memory.region_at(base).map(|region| region.base), Some(base));
        }
    }

    #[test]
    fn packed_regions_start_again_around_those_that_live() {
        let mut memory = Memory { lasting_slices: 0..0, ..Memory::default() };
        let [first, second, third] = [0, 100, 100].map(|len| map(&mut memory, len));
        memory.unmap(second);
        memory.next_packed = PACKED.end - 8;
        let [fourth, fifth] = [100, 100].map(|len| map(&mut memory, len));
        assert!(first < fourth && fourth < third && third + GUARD_BYTES < fifth);
    }
}
