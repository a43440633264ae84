//! A priority queue of nodes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

#[derive(Clone, Copy)]
pub struct Entry {
    pub key: u32,
    pub node: usize,
}

/// Gives the lowest key first, and among equal keys the earliest node. Both share a word, which compares at once.
#[derive(Default)]
pub struct Queue(BinaryHeap<Reverse<u64>>);

impl Queue {
    #[inline]
    pub fn push(&mut self, key: u32, node: usize) {
        self.0.push(Reverse(u64::from(key) << 32 | node as u64));
    }

    #[inline]
    pub fn peek(&self) -> Option<Entry> {
        self.0.peek().copied().map(unpack)
    }

    #[inline]
    pub fn pop(&mut self) -> Option<Entry> {
        self.0.pop().map(unpack)
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

#[inline]
fn unpack(Reverse(word): Reverse<u64>) -> Entry {
    Entry { key: (word >> 32) as u32, node: word as u32 as usize }
}
