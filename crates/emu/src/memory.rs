//! The device's address space: buffers that straddle 4 GiB boundaries, with nothing between them.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use crate::junk::Junk;
use crate::store::Store;
use crate::sync::WaveSync;

pub(crate) const SHARED_APERTURE: u64 = 0x0001_0000_0000_0000;
pub(crate) const PRIVATE_APERTURE: u64 = 0x0002_0000_0000_0000;
/// Where the waves' scratch memory appears to buffer instructions and to `flat_scratch`.
pub(crate) const SCRATCH_BACKING: u64 = 0x7f00_ffff_f000;
/// On gfx7 and gfx8, how far that lies above a base that the kernel cannot see.
pub(crate) const SCRATCH_FROM_HIDDEN_BASE: u32 = 1 << 20;
const GDS_BYTES: usize = 64 << 10;
/// Each region has a slice of the address space to itself.
const SLICE_BITS: u32 = 36;
/// What OpenCL's widest type needs. More would keep small buffers from straddling.
const BUFFER_ALIGNMENT: u64 = 128;
pub(crate) const MAX_REGIONS: usize = (SCRATCH_BACKING >> SLICE_BITS) as usize - 2;
pub(crate) const MAX_REGION_BYTES: u64 = 1 << (SLICE_BITS - 1);

/// One allocation in global memory.
pub(crate) struct Region {
    pub name: String,
    pub base: u64,
    pub store: Store,
    /// Stores are allowed from this offset on.
    pub writable_from: usize,
    /// For each word, the address of the last instruction that wrote it, or 0.
    writers: Box<[AtomicU32]>,
    changed: AtomicBool,
}

impl Region {
    #[inline]
    pub fn note_write(&self, offset: usize, size: usize, instruction: u64) {
        for writer in &self.writers[offset / 4..(offset + size).div_ceil(4)] {
            writer.store(instruction as u32, Relaxed);
        }
        if !self.changed() {
            self.changed.store(true, Relaxed);
        }
    }

    /// The instruction of this dispatch, if any, that wrote the word at `offset`.
    pub fn writer(&self, offset: usize) -> Option<u64> {
        self.writers.get(offset / 4).map(|writer| writer.load(Relaxed).into()).filter(|&address| address != 0)
    }

    pub fn changed(&self) -> bool {
        self.changed.load(Relaxed)
    }
}

#[derive(Default)]
pub(crate) struct Memory {
    regions: Vec<Region>,
    gds: OnceLock<Store>,
    pub wave_sync: WaveSync,
}

impl Memory {
    pub fn gds(&self) -> &Store {
        self.gds.get_or_init(|| Store::junk(GDS_BYTES, &mut Junk::new(0, 0)))
    }

    /// The 4 GiB boundary in the middle of the next region's slice.
    pub fn next_boundary(&self) -> u64 {
        Self::buffer_address(self.regions.len(), 0, 1)
    }

    /// Where region `index` starts if it is a buffer: with the boundary near its middle, so that a lost
    /// carry lands outside it.
    pub fn buffer_address(index: usize, len: usize, alignment: u64) -> u64 {
        let boundary = ((index as u64 + 1) << SLICE_BITS) + (1 << (SLICE_BITS - 1));
        boundary.wrapping_sub((len as u64 / 2).next_multiple_of(alignment))
    }

    pub fn regions(&self) -> &[Region] {
        &self.regions
    }

    /// Maps something of the runtime's at [`Self::next_boundary`].
    pub fn map(&mut self, name: &str, store: Store, writable_from: usize) -> u64 {
        self.map_at(self.next_boundary(), name.into(), store, writable_from)
    }

    pub fn map_buffer(&mut self, name: String, store: Store) -> u64 {
        self.map_aligned_buffer(name, store, BUFFER_ALIGNMENT)
    }

    pub fn map_aligned_buffer(&mut self, name: String, store: Store, alignment: u64) -> u64 {
        self.map_at(Self::buffer_address(self.regions.len(), store.len(), alignment), name, store, 0)
    }

    fn map_at(&mut self, base: u64, name: String, store: Store, writable_from: usize) -> u64 {
        let tracked = if writable_from < store.len() { store.len().div_ceil(4) } else { 0 };
        let writers = (0..tracked).map(|_| AtomicU32::new(0)).collect();
        self.regions.push(Region { name, base, store, writable_from, writers, changed: false.into() });
        base
    }

    /// The region whose slice holds `address`, which may still lie outside the region.
    #[inline]
    pub fn region_near(&self, address: u64) -> Option<&Region> {
        self.regions.get(((address >> SLICE_BITS) as usize).wrapping_sub(1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buffers_straddle_a_4_gib_boundary() {
        let mut memory = Memory::default();
        for len in [132, 1000, 1 << 20] {
            let base = memory.map_buffer(String::new(), Store::junk(len, &mut Junk::new(0, 0)));
            assert_eq!((base + len as u64 - 1) >> 32, (base >> 32) + 1);
            assert_eq!(memory.region_near(base).map(|region| region.base), Some(base));
        }
    }
}
