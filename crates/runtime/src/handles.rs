//! The numbers that stand for streams, events, modules and the like.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::status::{Outcome, Status};

/// What C sees as a pointer to something opaque.
pub type Handle = u64;
/// A pointer to the memory of the device or of the host.
pub type Address = u64;

/// No two things ever have the same one. Small numbers have meanings of their own.
pub fn new_handle() -> Handle {
    static NEXT: AtomicU64 = AtomicU64::new(0x1_0000);
    NEXT.fetch_add(16, Relaxed)
}

pub struct Table<T> {
    items: BTreeMap<Handle, T>,
    /// What a wrong handle gives.
    error: Status,
}

impl<T> Table<T> {
    pub const fn new(error: Status) -> Self {
        Self { items: BTreeMap::new(), error }
    }

    pub fn add(&mut self, item: T) -> Handle {
        let handle = new_handle();
        self.put(handle, item);
        handle
    }

    pub fn put(&mut self, handle: Handle, item: T) {
        self.items.insert(handle, item);
    }

    pub fn get(&self, handle: Handle) -> Outcome<&T> {
        self.items.get(&handle).ok_or(self.error)
    }

    pub fn get_mut(&mut self, handle: Handle) -> Outcome<&mut T> {
        self.items.get_mut(&handle).ok_or(self.error)
    }

    pub fn remove(&mut self, handle: Handle) -> Outcome<T> {
        self.items.remove(&handle).ok_or(self.error)
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.items.values_mut()
    }
}
