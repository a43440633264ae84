//! The memory behind `malloc` in ROCm's device library.
//!
//! The library keeps its own books, which start as zeros. It asks the host for slabs and for large blocks.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use crate::limits::refused;
use crate::memory::{Memory, Owner, Region};
use crate::store::Store;

const BOOKS_BYTES: usize = 128 << 10;
/// The host commits only the pages that kernels write.
const ARENA_BYTES: usize = 1 << 30;
/// The library finds a block's slab by rounding its address down to this.
const SLAB_BYTES: u64 = 2 << 20;
const PAGE_BYTES: u64 = 4096;

pub(crate) struct Heap {
    /// What `hidden_heap_v1` points to.
    pub books: u64,
    arena: u64,
    /// The start and the end of each block that is in use.
    blocks: Mutex<BTreeMap<u64, u64>>,
}

impl Heap {
    pub fn new(memory: &mut Memory) -> Result<Self, String> {
        let mut region = |name, size| {
            let store = Store::zeroed(size).ok_or_else(|| refused(size))?;
            Ok::<_, String>(
                memory.map(Region::new(name, Owner::Device, store).shared_with_runtime(), SLAB_BYTES),
            )
        };
        Ok(Self {
            books: region("the heap's books", BOOKS_BYTES)?,
            arena: region("the heap", ARENA_BYTES)?,
            blocks: Mutex::default(),
        })
    }

    /// The first gap that is large enough, if there is one.
    pub fn allocate(&self, size: u64) -> Option<u64> {
        let mut blocks = self.blocks.lock().unwrap_or_else(PoisonError::into_inner);
        let alignment = if size >= SLAB_BYTES { SLAB_BYTES } else { PAGE_BYTES };
        let mut start = self.arena;
        for (&taken, &end) in blocks.iter() {
            if start.checked_add(size)? <= taken {
                break;
            }
            start = end.next_multiple_of(alignment);
        }
        let end = start.checked_add(size.max(1)).filter(|&end| end <= self.arena + ARENA_BYTES as u64)?;
        blocks.insert(start, end);
        Some(start)
    }

    /// Returns whether a block started at `address`.
    pub fn free(&self, address: u64) -> bool {
        self.blocks.lock().unwrap_or_else(PoisonError::into_inner).remove(&address).is_some()
    }
}
