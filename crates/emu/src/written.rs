//! Which bytes of a store hold a value, and how the rest shows in the data of a memory instruction.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use crate::lanes::{Lanes, MAX_LANES};

const WHOLE_WORD: u8 = 0xf;

/// For each word, a bit for each byte that has been written.
pub(crate) struct Written(Box<[AtomicU8]>);

impl Written {
    /// `None` if the host refuses the size.
    pub fn nothing(words: usize) -> Option<Self> {
        bytemuck::try_zeroed_slice_box(words).ok().map(Self)
    }

    /// Whether `count` whole words are written from each of `indices` on.
    #[inline(always)]
    pub fn covers(&self, indices: &[u32], count: usize) -> bool {
        let bytes = indices.iter().flat_map(|&index| &self.0[index as usize..][..count]);
        bytes.fold(WHOLE_WORD, |all, word| all & word.load(Relaxed)) == WHOLE_WORD
    }

    /// The bits of the `size` bytes at `offset` that hold no value. `size` is at most four.
    #[inline]
    pub fn unset_bits(&self, offset: usize, size: usize) -> u32 {
        if offset % 4 + size <= 4 && self.0[offset / 4].load(Relaxed) == WHOLE_WORD {
            return 0;
        }
        let is_unset =
            |byte: &usize| self.0[(offset + byte) / 4].load(Relaxed) >> ((offset + byte) % 4) & 1 == 0;
        (0..size).filter(is_unset).map(|byte| 0xff << (8 * byte)).sum()
    }

    /// Notes a write of at most four bytes. A byte counts as written unless all its bits are in `unset_bits`.
    #[inline]
    pub fn note(&self, offset: usize, size: usize, unset_bits: u32) {
        if size == 4 && offset.is_multiple_of(4) && unset_bits == 0 {
            return self.0[offset / 4].store(WHOLE_WORD, Relaxed);
        }
        for (at, bits) in (offset..offset + size).zip(unset_bits.to_le_bytes()) {
            let word = &self.0[at / 4];
            let bit = 1 << (at % 4);
            // Other threads may own the word's other bytes.
            if (word.load(Relaxed) & bit != 0) == (bits == u8::MAX) {
                word.fetch_xor(bit, Relaxed);
            }
        }
    }

    pub fn note_all(&self, offset: usize, size: usize) {
        let head = size.min(offset.wrapping_neg() % 4);
        let tail = (size - head) % 4;
        self.note(offset, head, 0);
        let words = &self.0[(offset + head) / 4..][..(size - head) / 4];
        words.iter().for_each(|word| word.store(WHOLE_WORD, Relaxed));
        self.note(offset + size - tail, tail, 0);
    }
}

/// Why bits have no value.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Source {
    /// By its operand code.
    Register(u16),
    Lds,
    Private,
    /// With the address.
    Device(u64),
    /// A load of this address and size ran past the end of its buffer.
    PastEnd(u64, usize),
}

/// The bits of [`Shared::data`](crate::semantics::Shared) that have no value.
pub(crate) struct Unset {
    /// All zeros unless there is a `source`.
    pub rows: [Lanes; 4],
    pub source: Option<Source>,
    /// The lanes whose data may not go to global memory.
    pub unfit_lanes: u64,
    /// Set once such a lane has tried.
    pub escaped_lane: Option<usize>,
    /// An atomic on a byte reads and compares its whole word. So in code that has compare-and-swap, a word that is
    /// partly written counts as written.
    pub judges_whole_words: bool,
}

impl Default for Unset {
    fn default() -> Self {
        Self {
            rows: [[0; MAX_LANES]; 4],
            source: None,
            unfit_lanes: 0,
            escaped_lane: None,
            judges_whole_words: false,
        }
    }
}

impl Unset {
    /// Notes what a load of `size` bytes has found for one word of one lane.
    #[cold]
    pub fn load(&mut self, row: usize, lane: usize, size: usize, bits: u32, source: Source) {
        if !self.judges_whole_words || bits == u32::MAX >> (32 - 8 * size) {
            self.rows[row][lane] = bits;
            self.source.get_or_insert(source);
        }
    }

    pub fn clear(&mut self) {
        *self = Self { judges_whole_words: self.judges_whole_words, ..Self::default() };
    }
}
