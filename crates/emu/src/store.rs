//! The bytes of one piece of memory, which several host threads may share.

use std::ops::Deref;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, fence};

use crate::junk::Junk;
use crate::lanes::{Lanes, MAX_LANES};
use crate::written::Written;

/// A scalar load of this size may start at the last word of a store.
pub(crate) const WIDEST_LOAD: usize = 64;
/// Junk beyond this would only make the host commit pages that a program may never use.
const MOST_JUNK_WORDS: usize = 4 << 20;

enum Words {
    Own(Box<[AtomicU32]>),
    /// The host's memory, for as long as the store lasts.
    Lent(&'static [AtomicU32]),
}

impl Deref for Words {
    type Target = [AtomicU32];

    #[inline(always)]
    fn deref(&self) -> &[AtomicU32] {
        match self {
            Self::Own(words) => words,
            Self::Lent(words) => words,
        }
    }
}

/// Bytes that several threads may read and write. Offsets are checked by the caller.
pub(crate) struct Store {
    words: Words,
    len: usize,
    /// If it starts uninitialised, and that is checked.
    pub written: Option<Written>,
}

fn padded_words(len: usize) -> usize {
    if len == 0 { 0 } else { len.saturating_add(WIDEST_LOAD).div_ceil(4) }
}

impl Store {
    pub fn junk(len: usize, junk: &mut Junk) -> Self {
        Self {
            written: None,
            words: Words::Own((0..padded_words(len)).map(|_| AtomicU32::new(junk.word())).collect()),
            len,
        }
    }

    /// The host commits a page only when it is written. `None` if the host refuses the size.
    pub fn zeroed(len: usize) -> Option<Self> {
        Some(Self {
            written: None,
            words: Words::Own(bytemuck::try_zeroed_slice_box(padded_words(len)).ok()?),
            len,
        })
    }

    /// Like [`Self::zeroed`], with junk in all but the far part of a large one.
    pub fn fresh(len: usize, junk: &mut Junk) -> Option<Self> {
        let store = Self::zeroed(len)?;
        store.words.iter().take(MOST_JUNK_WORDS).for_each(|word| word.store(junk.word(), Relaxed));
        Some(store)
    }

    /// From now on it knows which of its bytes have been written.
    pub fn watch(&mut self) {
        self.written = Written::nothing(self.words.len());
    }

    pub fn lent(words: &'static [AtomicU32]) -> Self {
        Self { written: None, words: Words::Lent(words), len: 4 * words.len() }
    }

    pub fn from_bytes(bytes: &[u8], junk: &mut Junk) -> Self {
        let (whole, rest) = bytes.as_chunks::<4>();
        let padding = (0..=WIDEST_LOAD / 4).map(|_| junk.word());
        let words = whole.iter().map(|word| u32::from_le_bytes(*word)).chain(padding);
        let store =
            Self { written: None, words: Words::Own(words.map(AtomicU32::new).collect()), len: bytes.len() };
        store.write_bytes(whole.len() * 4, rest);
        store
    }

    pub fn read_bytes(&self, offset: usize, bytes: &mut [u8]) {
        let (head, rest) = bytes.split_at_mut(bytes.len().min(offset.wrapping_neg() % 4));
        head.iter_mut().zip(offset..).for_each(|(byte, at)| *byte = self.read(at, 1) as u8);
        let start = offset + head.len();
        let (whole, tail) = rest.as_chunks_mut::<4>();
        for (chunk, word) in whole.iter_mut().zip(&self.words[start / 4..]) {
            *chunk = word.load(Relaxed).to_le_bytes();
        }
        tail.iter_mut().zip(start + 4 * whole.len()..).for_each(|(byte, at)| *byte = self.read(at, 1) as u8);
    }

    pub fn write_bytes(&self, offset: usize, bytes: &[u8]) {
        self.written.iter().for_each(|written| written.note_all(offset, bytes.len()));
        let (head, rest) = bytes.split_at(bytes.len().min(offset.wrapping_neg() % 4));
        head.iter().zip(offset..).for_each(|(&byte, at)| self.write(at, 1, byte.into()));
        let start = offset + head.len();
        let (whole, tail) = rest.as_chunks::<4>();
        for (chunk, word) in whole.iter().zip(&self.words[start / 4..]) {
            word.store(u32::from_le_bytes(*chunk), Relaxed);
        }
        tail.iter().zip(start + 4 * whole.len()..).for_each(|(&byte, at)| self.write(at, 1, byte.into()));
    }

    pub fn read_u64(&self, offset: usize) -> u64 {
        u64::from(self.read(offset, 4)) | u64::from(self.read(offset + 4, 4)) << 32
    }

    pub fn write_u64(&self, offset: usize, value: u64) {
        self.write_bytes(offset, &value.to_le_bytes());
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn word(&self, index: usize) -> u32 {
        self.words[index].load(Acquire)
    }

    /// Loads `rows.len()` words for each lane, from word `indices[lane]` on.
    #[inline(always)]
    pub fn gather(&self, indices: &[u32], rows: &mut [Lanes]) {
        match rows {
            [a] => self.gather_words(indices, [a]),
            [a, b] => self.gather_words(indices, [a, b]),
            [a, b, c] => self.gather_words(indices, [a, b, c]),
            [a, b, c, d, ..] => self.gather_words(indices, [a, b, c, d]),
            [] => {}
        }
        fence(Acquire);
    }

    #[inline(always)]
    fn gather_words<const N: usize>(&self, indices: &[u32], rows: [&mut Lanes; N]) {
        let all = &*self.words;
        for (lane, &index) in indices.iter().enumerate().take(MAX_LANES) {
            let words = &all[index as usize..index as usize + N];
            for word in 0..N {
                rows[word][lane] = words[word].load(Relaxed);
            }
        }
    }

    /// Reads one to four bytes at any alignment.
    #[inline]
    pub fn read(&self, offset: usize, size: usize) -> u32 {
        let high = if offset % 4 + size > 4 { self.word(offset / 4 + 1) } else { 0 };
        let pair = u64::from(self.word(offset / 4)) | u64::from(high) << 32;
        (pair >> (offset % 4 * 8)) as u32 & u32::MAX >> (32 - 8 * size)
    }

    /// Writes one to four bytes at any alignment.
    #[inline]
    pub fn write(&self, offset: usize, size: usize, value: u32) {
        if size == 4 && offset.is_multiple_of(4) {
            return self.words[offset / 4].store(value, Release);
        }
        // Flipping only our own bits leaves the bytes of other threads alone.
        let flips =
            u64::from((self.read(offset, size) ^ value) & u32::MAX >> (32 - 8 * size)) << (offset % 4 * 8);
        self.words[offset / 4].fetch_xor(flips as u32, Release);
        if flips >> 32 != 0 {
            self.words[offset / 4 + 1].fetch_xor((flips >> 32) as u32, Release);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unaligned_writes_keep_their_neighbours() {
        let store = Store::from_bytes(&[1, 2, 3, 4, 5, 6, 7], &mut Junk::new(0, 0));
        store.write(3, 2, 0xffff_bbaa);
        let mut bytes = [0; 7];
        store.read_bytes(0, &mut bytes);
        assert_eq!(bytes, [1, 2, 3, 0xaa, 0xbb, 6, 7]);
        assert_eq!(store.read(2, 4), 0x06bb_aa03);
    }
}
