//! Maps the names of one function's values and blocks to slots.
//!
//! Numbers index a vector. Other names go in an open-addressed table, which is emptied by starting a
//! new generation. A word of up to seven bytes is its own key, so only longer ones are compared.

use std::hash::Hasher;

use rustc_hash::FxHasher;
use wavesmith_support::Result;

use super::cursor::Cursor;
use super::window::{self, Window, is_word};
use crate::lower::constant::little_endian;

const ABSENT: u32 = u32::MAX;
/// The bounds of the table's size when a function starts. It grows from there.
const LEAST_CAPACITY: usize = 512;
const MOST_INITIAL_CAPACITY: usize = 4096;

#[derive(Clone, Copy)]
pub enum Name {
    Number(u32),
    Text { key: u64, start: u32, len: u32 },
}

#[derive(Clone, Copy, Default)]
struct Entry {
    key: u64,
    start: u32,
    len: u32,
    slot: u32,
    generation: u32,
}

#[derive(Default)]
pub struct Names {
    numbered: Vec<u32>,
    entries: Vec<Entry>,
    /// The entries in use are the first `1 << capacity_log2`, so that a small function stays in cache.
    capacity_log2: u32,
    count: usize,
    generation: u32,
}

/// The longest name that is its own key.
const MAX_SHORT: usize = 7;
/// Set in the key of every other name.
const HASHED: u64 = 1 << 63;

#[inline]
fn hashed_key(text: &[u8]) -> u64 {
    let mut hasher = FxHasher::default();
    hasher.write(text);
    hasher.finish() | HASHED
}

#[inline]
fn key_of_word(word: &[u8]) -> u64 {
    if word.len() > MAX_SHORT { hashed_key(word) } else { little_endian(word) }
}

impl Cursor<'_> {
    /// The name at `start` in the cursor's `window` and its end, if it is a small number or a short word.
    #[inline(always)]
    pub fn short_name(&self, window: &Window, start: usize) -> Option<(Name, usize)> {
        if window[start].is_ascii_digit() {
            let (number, end) = window::short_number(window, start)?;
            let is_whole = (number as usize) < self.bytes.len() && !is_word(window[end]);
            return is_whole.then_some((Name::Number(number), end));
        }
        let end = window::word_end::<MAX_SHORT>(window, start)?;
        let len = end - start;
        let key = window::eight(window, start) & ((1 << (8 * len)) - 1);
        Some((Name::Text { key, start: (self.pos + start) as u32, len: len as u32 }, end))
    }

    /// Reads a name that follows a sigil.
    #[inline(always)]
    pub fn local_name(&mut self) -> Result<Name> {
        let window = self.window();
        match self.short_name(window, 1) {
            Some((name, end)) => {
                self.pass(window, end);
                Ok(name)
            }
            None => self.name_at(self.pos + 1),
        }
    }

    /// Reads any name, which has no sigil or has it before `start`.
    #[inline(never)]
    pub fn name_at(&mut self, start: usize) -> Result<Name> {
        if self.byte(start).is_ascii_digit() {
            let (number, end) = self.digits(start);
            // A larger number is taken as text, so that the vector of numbers is no longer than the input.
            if !is_word(self.byte(end)) && number < self.bytes.len() as u64 {
                self.resume(end);
                return Ok(Name::Number(number as u32));
            }
        }
        let end = self.word_end(start);
        if end == start {
            return self.quoted_name(start);
        }
        self.resume(end);
        Ok(Name::Text {
            key: key_of_word(&self.bytes[start..end]),
            start: start as u32,
            len: (end - start) as u32,
        })
    }

    #[cold]
    fn quoted_name(&mut self, start: usize) -> Result<Name> {
        self.pos = start;
        if self.peek() != b'"' {
            return Err(self.expected("a name"));
        }
        let text = self.raw_string()?;
        Ok(Name::Text {
            key: if text.iter().all(|&byte| is_word(byte)) { key_of_word(text) } else { hashed_key(text) },
            start: start as u32 + 1,
            len: text.len() as u32,
        })
    }
}

impl Names {
    /// Forgets every name, and makes room for about `expected`.
    pub fn clear(&mut self, expected: usize) {
        self.numbered.clear();
        let capacity = (expected + expected / 2).clamp(LEAST_CAPACITY, MOST_INITIAL_CAPACITY);
        self.start_generation(capacity.next_power_of_two().ilog2());
    }

    fn start_generation(&mut self, capacity_log2: u32) {
        self.count = 0;
        self.capacity_log2 = capacity_log2;
        if self.generation == u32::MAX {
            self.entries.clear();
            self.generation = 0;
        }
        self.generation += 1;
        if self.entries.len() < 1 << capacity_log2 {
            self.entries = vec![Entry::default(); 1 << capacity_log2];
        }
    }

    /// The slot of `name`, which becomes `fresh` if the name is new.
    #[inline(always)]
    pub fn slot(&mut self, name: Name, source: &[u8], fresh: u32) -> u32 {
        match name {
            Name::Number(number) => {
                if number as usize >= self.numbered.len() {
                    self.numbered.resize(number as usize + 64, ABSENT);
                }
                let slot = &mut self.numbered[number as usize];
                if *slot == ABSENT {
                    *slot = fresh;
                }
                *slot
            }
            Name::Text { key, start, len } => {
                self.find(Entry { key, start, len, slot: fresh, generation: self.generation }, source)
            }
        }
    }

    /// The slot of the name at `start` and where that ends, if it is short and a quick search finds it. The slot
    /// may be [`ABSENT`], and the caller has to check that no word goes on at the end.
    #[inline(always)]
    pub fn known_slot(&self, window: &Window, start: usize) -> Option<(u32, usize)> {
        if window[start].is_ascii_digit() {
            let (number, end) = window::short_number(window, start)?;
            return Some((*self.numbered.get(number as usize)?, end));
        }
        // Bytes that are no word are no key either.
        let (key, len) = window::before_separator(window::eight(window, start))?;
        let mut index = self.home_of(key);
        loop {
            let entry = self.entries.get(index).filter(|entry| entry.generation == self.generation)?;
            if entry.key == key {
                return Some((entry.slot, start + len));
            }
            index += 1;
        }
    }

    #[inline(always)]
    fn home_of(&self, key: u64) -> usize {
        (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - self.capacity_log2)) as usize
    }

    #[inline(always)]
    fn find(&mut self, new: Entry, source: &[u8]) -> u32 {
        let text = |entry: &Entry| &source[entry.start as usize..][..entry.len as usize];
        let mut index = self.home_of(new.key);
        loop {
            let entry = &mut self.entries[index];
            if entry.generation != new.generation {
                *entry = new;
                self.count += 1;
                if self.count * 2 > 1 << self.capacity_log2 {
                    self.grow(source);
                }
                return new.slot;
            }
            if entry.key == new.key && (new.key & HASHED == 0 || text(entry) == text(&new)) {
                return entry.slot;
            }
            index = (index + 1) & ((1 << self.capacity_log2) - 1);
        }
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self, source: &[u8]) {
        let in_use = self.entries[..1 << self.capacity_log2].iter();
        let live: Vec<Entry> = in_use.filter(|entry| entry.generation == self.generation).copied().collect();
        self.start_generation(self.capacity_log2 + 2);
        for entry in live {
            self.find(Entry { generation: self.generation, ..entry }, source);
        }
    }
}
