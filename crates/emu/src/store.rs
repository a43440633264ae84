//! The bytes of one piece of memory, which several host threads may share.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, fence};

use crate::junk::Junk;
use crate::lanes::{Lanes, MAX_LANES};

/// A scalar load of this size may start at the last word of a store.
const WIDEST_LOAD: usize = 64;

/// Bytes that several threads may read and write. Offsets are checked by the caller.
pub(crate) struct Store {
    words: Box<[AtomicU32]>,
    len: usize,
}

impl Store {
    pub fn junk(len: usize, junk: &mut Junk) -> Self {
        let padded = if len == 0 { 0 } else { len + WIDEST_LOAD };
        Self { words: (0..padded.div_ceil(4)).map(|_| AtomicU32::new(junk.word())).collect(), len }
    }

    pub fn from_bytes(bytes: &[u8], junk: &mut Junk) -> Self {
        let (whole, rest) = bytes.as_chunks::<4>();
        let padding = (0..=WIDEST_LOAD / 4).map(|_| junk.word());
        let words = whole.iter().map(|word| u32::from_le_bytes(*word)).chain(padding);
        let store = Self { words: words.map(AtomicU32::new).collect(), len: bytes.len() };
        for (index, &byte) in rest.iter().enumerate() {
            store.write(whole.len() * 4 + index, 1, byte.into());
        }
        store
    }

    pub fn copy_to(&self, bytes: &mut [u8]) {
        for (chunk, word) in bytes.chunks_mut(4).zip(&self.words) {
            chunk.copy_from_slice(&word.load(Relaxed).to_le_bytes()[..chunk.len()]);
        }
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
        let pair = u64::from(self.word(offset / 4)) | u64::from(self.word(offset / 4 + 1)) << 32;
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
        store.copy_to(&mut bytes);
        assert_eq!(bytes, [1, 2, 3, 0xaa, 0xbb, 6, 7]);
        assert_eq!(store.read(2, 4), 0x06bb_aa03);
    }
}
