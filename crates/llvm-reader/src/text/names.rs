//! Maps the names of one function's values and blocks to slots.
//!
//! Numbers index a vector. Other names go in an open-addressed table, which is emptied by starting a
//! new generation. A name of up to eight bytes is its own key, so only longer ones are compared.

use wavesmith_support::Result;

use super::cursor::{Cursor, is_word};

const ABSENT: u32 = u32::MAX;
/// The bounds of the table's size when a function starts. It grows from there.
const LEAST_CAPACITY: usize = 256;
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

#[inline]
fn mix(key: u64, byte: u8) -> u64 {
    key.rotate_left(8) ^ u64::from(byte)
}

impl Cursor<'_> {
    /// Reads a name, whose sigil lies before `start`.
    #[inline(always)]
    pub fn local_name(&mut self, start: usize) -> Result<Name> {
        let first = self.byte(start);
        if first.is_ascii_digit() {
            let (number, end) = self.digits(start);
            // A larger number is taken as text, so that the vector of numbers is no longer than the input.
            if !is_word(self.byte(end)) && number < self.bytes.len() as u64 {
                self.resume(end);
                return Ok(Name::Number(number as u32));
            }
        }
        let mut key = 0;
        let mut end = start;
        let mut byte = first;
        while is_word(byte) {
            key = mix(key, byte);
            end += 1;
            byte = self.byte(end);
        }
        if end == start {
            return self.quoted_name(start);
        }
        self.resume(end);
        Ok(Name::Text { key, start: start as u32, len: (end - start) as u32 })
    }

    #[cold]
    fn quoted_name(&mut self, start: usize) -> Result<Name> {
        self.pos = start;
        if self.peek() != b'"' {
            return Err(self.expected("a name"));
        }
        let text = self.raw_string()?;
        Ok(Name::Text {
            key: text.iter().copied().fold(0, mix),
            start: start as u32 + 1,
            len: text.len() as u32,
        })
    }
}

impl Names {
    /// Forgets every name, and makes room for about `expected`.
    pub fn clear(&mut self, expected: usize) {
        self.numbered.clear();
        let capacity = (2 * expected).clamp(LEAST_CAPACITY, MOST_INITIAL_CAPACITY);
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
        self.entries.resize(self.entries.len().max(1 << capacity_log2), Entry::default());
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

    #[inline(always)]
    fn find(&mut self, new: Entry, source: &[u8]) -> u32 {
        let text = |entry: &Entry| &source[entry.start as usize..][..entry.len as usize];
        let mut index = (new.key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - self.capacity_log2)) as usize;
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
            if entry.key == new.key && entry.len == new.len && (new.len <= 8 || text(entry) == text(&new)) {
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
