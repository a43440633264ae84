//! One stretch of global memory.

use std::borrow::Cow;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use super::shadow::Shadow;
use crate::store::Store;

/// Who made a region, and so who may remove it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Owner {
    /// The program allocated it.
    Program,
    /// It is the host's own memory, at the host's address.
    Host,
    Module,
    /// It serves kernels for as long as the device lasts.
    Device,
    /// It lasts for one launch.
    Launch,
}

pub(crate) const READ_ONLY: usize = usize::MAX;

pub(crate) struct Region {
    pub name: Cow<'static, str>,
    pub owner: Owner,
    pub base: u64,
    pub len: usize,
    pub store: Store,
    /// The bytes of the store that come before `base`. Only the host's memory has any, as it may start anywhere.
    pub lead: usize,
    /// Kernels may store from this offset on.
    pub writable_from: usize,
    /// The runtime hands its parts from wave to wave, in ways that the check for races cannot see.
    pub is_shared_with_runtime: bool,
    /// For each word of the store, the address of the last instruction of this launch that wrote it, or 0.
    writers: Shadow<AtomicU32>,
    changed: AtomicBool,
}

impl Region {
    /// It has no address until it is mapped.
    pub fn new(name: impl Into<Cow<'static, str>>, owner: Owner, store: Store) -> Self {
        Self {
            name: name.into(),
            owner,
            base: 0,
            len: store.len(),
            lead: 0,
            writable_from: 0,
            is_shared_with_runtime: false,
            writers: Shadow::new(store.len().div_ceil(4)),
            changed: false.into(),
            store,
        }
    }

    pub fn writable_from(self, writable_from: usize) -> Self {
        Self { writable_from, ..self }
    }

    pub fn shared_with_runtime(self) -> Self {
        Self { is_shared_with_runtime: true, ..self }
    }

    /// Keeps only the `len` bytes of the store that follow `lead`.
    pub fn within(self, lead: usize, len: usize) -> Self {
        Self { lead, len, ..self }
    }

    pub fn end(&self) -> u64 {
        self.base + self.len as u64
    }

    #[inline(always)]
    pub fn holds(&self, address: u64) -> bool {
        address.wrapping_sub(self.base) < self.len as u64
    }

    /// Where `size` bytes at `address` are in the store. They must start in the region, and may run on to the end of
    /// its last aligned `block`.
    #[inline(always)]
    pub fn locate(&self, address: u64, size: usize, block: u64) -> Option<usize> {
        let end = address.wrapping_add(size as u64);
        let fits = self.holds(address) && (end <= self.end() || end <= self.end().next_multiple_of(block));
        fits.then(|| (address - self.base) as usize + self.lead)
    }

    #[inline(always)]
    pub fn is_writable(&self, address: u64) -> bool {
        (address - self.base) as usize >= self.writable_from
    }

    /// `offset` counts in the store. Returns whether this is the launch's first write to the region.
    #[inline]
    pub(super) fn note_write(&self, offset: usize, size: usize, instruction: u64) -> bool {
        for word in offset / 4..(offset + size).div_ceil(4) {
            self.writers.entry(word).store(instruction as u32, Relaxed);
        }
        !self.changed() && !self.changed.swap(true, Relaxed)
    }

    /// The instruction of this launch, if any, that wrote the word at `offset` of the store.
    pub fn writer(&self, offset: usize) -> Option<u64> {
        self.writers.get(offset / 4).map(|writer| writer.load(Relaxed).into()).filter(|&address| address != 0)
    }

    /// Whether this launch has written to it.
    pub fn changed(&self) -> bool {
        self.changed.load(Relaxed)
    }

    pub(super) fn forget_launch(&mut self) {
        self.writers.clear();
        self.changed = false.into();
    }
}
