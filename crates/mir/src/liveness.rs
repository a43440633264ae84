//! Which units are live into and out of each block.
//!
//! Few units are live from one block into another. Those get a bit each, in *words* of 64 that are all scalar or
//! all vector. Each word's liveness is propagated backwards from its uses with a worklist, so the work follows the
//! live ranges and not the function's size. Vector units flow along logical edges and scalar units along linear ones.

use std::collections::BinaryHeap;

use crate::code::{Code, NO_BLOCK, refill};

const NONE: u32 = u32::MAX;
/// From this many rows a block on, it pays to put each block's rows side by side.
const LONG_LIST: usize = 4;

/// The two sets of a row: the units that are live into its block, and those that are live out.
const IN: usize = 0;
const OUT: usize = 1;
/// The two sets of a mention: the units that its block reads before writing them, and those that it writes.
const READ: usize = 0;
const WRITTEN: usize = 1;

/// An entry in one of several linked lists that share a vector. It is a *row*, in a block's list of words, or a
/// *mention*, in a word's list of blocks.
#[derive(Clone, Copy)]
struct Link {
    /// The word of a row, or the block of a mention.
    key: u32,
    next: u32,
    bits: [u64; 2],
}

#[derive(Clone, Copy)]
struct Word {
    is_scalar: bool,
    /// The first of its mentions.
    mentions: u32,
}

/// What is known of one block, for the word that is being propagated.
#[derive(Clone, Copy, Default)]
struct Sets {
    live: [u64; 2],
    written: u64,
    is_touched: bool,
    is_queued: bool,
}

/// The last block that has named a unit, and the last that has written it.
#[derive(Clone, Copy)]
struct Sighting {
    named_in: u32,
    written_in: u32,
}

#[derive(Default)]
pub struct Liveness {
    /// Each unit's bit, if it has one.
    bits: Vec<u32>,
    /// Each bit's unit.
    units: Vec<u32>,
    words: Vec<Word>,
    mentions: Vec<Link>,
    /// For each block, the first of its rows, which are sorted by word.
    first_rows: Vec<u32>,
    rows: Vec<Link>,
    /// For each block, its first incoming edge in the logical and in the linear graph. Block `n` has the outgoing
    /// edges `2n` and `2n + 1`.
    first_edges: Vec<[u32; 2]>,
    /// For each edge, the next that goes to the same block.
    next_edges: Vec<[u32; 2]>,
    /// One for each unit.
    sightings: Vec<Sighting>,
    /// The units that several blocks write, with each such block but the last.
    earlier_writes: Vec<(u32, u32)>,
    sets: Vec<Sets>,
    touched: Vec<u32>,
    queue: BinaryHeap<u32>,
}

/// The units of a set.
pub struct Members<'a> {
    liveness: &'a Liveness,
    among: &'a [u64],
    side: usize,
    next_row: u32,
    first_bit: usize,
    bits: u64,
}

/// Some of the units that cross blocks.
#[derive(Default)]
pub struct Selection(Vec<u64>);

impl Selection {
    pub fn remove(&mut self, liveness: &Liveness, unit: usize) {
        let bit = liveness.bits[unit] as usize;
        if let Some(word) = self.0.get_mut(bit / 64) {
            *word &= !(1 << (bit % 64));
        }
    }
}

impl<'a> Members<'a> {
    pub fn among(self, selection: &'a Selection) -> Self {
        Self { among: &selection.0, ..self }
    }

    fn rows(self) -> impl Iterator<Item = (usize, u64)> {
        let rows = &self.liveness.rows;
        std::iter::successors(rows.get(self.next_row as usize), |row| rows.get(row.next as usize))
            .map(move |row| (row.key as usize, row.bits[self.side]))
    }

    /// How many scalar and how many vector units it has.
    pub fn sizes(self) -> [i32; 2] {
        let words = &self.liveness.words;
        self.rows().fold([0; 2], |mut sizes, (word, bits)| {
            sizes[usize::from(!words[word].is_scalar)] += bits.count_ones() as i32;
            sizes
        })
    }

    pub fn contains(self, unit: usize) -> bool {
        let bit = self.liveness.bits[unit] as usize;
        self.rows().any(|(word, bits)| word == bit / 64 && bits >> (bit % 64) & 1 != 0)
    }

    /// Tells `change` of each unit that only one of the sets has, and whether that is `next`. Passes that
    /// follow such differences do no work for a unit that only passes through a block.
    #[inline]
    pub fn compare(self, next: Self, mut change: impl FnMut(usize, bool)) {
        let Liveness { units, rows, .. } = self.liveness;
        let mut old = rows.get(self.next_row as usize);
        let mut new = rows.get(next.next_row as usize);
        loop {
            let word = old.map_or(NONE, |row| row.key).min(new.map_or(NONE, |row| row.key));
            if word == NONE {
                return;
            }
            let take = |cursor: &mut Option<&'a Link>, side: usize| {
                let Some(row) = cursor.filter(|row| row.key == word) else { return 0 };
                *cursor = rows.get(row.next as usize);
                row.bits[side]
            };
            let before = take(&mut old, self.side);
            let after = take(&mut new, next.side);
            let mut changed = before ^ after;
            while changed != 0 {
                let bit = changed.trailing_zeros();
                change(units[(64 * word + bit) as usize] as usize, after >> bit & 1 != 0);
                changed &= changed - 1;
            }
        }
    }
}

impl Iterator for Members<'_> {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        while self.bits == 0 {
            let row = self.liveness.rows.get(self.next_row as usize)?;
            self.next_row = row.next;
            self.first_bit = 64 * row.key as usize;
            self.bits = row.bits[self.side];
            self.bits &= self.among.get(row.key as usize).unwrap_or(&u64::MAX);
        }
        let bit = self.first_bit + self.bits.trailing_zeros() as usize;
        self.bits &= self.bits - 1;
        Some(self.liveness.units[bit] as usize)
    }
}

impl Liveness {
    pub fn compute(&mut self, code: &Code) {
        refill(&mut self.first_rows, code.blocks.len(), NONE);
        self.rows.clear();
        self.find_exposed_reads(code);
        if self.words.is_empty() {
            return;
        }
        for bit in 0..self.units.len() {
            if let Some(sighting) = self.sightings.get(self.units[bit] as usize)
                && sighting.written_in != NONE
            {
                self.mention(bit as u32, sighting.written_in, WRITTEN);
            }
        }
        while let Some((unit, block)) = self.earlier_writes.pop() {
            if self.bits[unit as usize] != NONE {
                self.mention(self.bits[unit as usize], block, WRITTEN);
            }
        }
        self.invert_edges(code);
        refill(&mut self.sets, code.blocks.len(), Sets::default());
        (0..self.words.len()).rev().for_each(|word| self.propagate(word));
        if self.rows.len() > LONG_LIST * code.blocks.len() {
            self.gather_rows();
        }
    }

    /// Puts each block's rows side by side. They were made word by word, so each step along a list missed the cache.
    fn gather_rows(&mut self) {
        let gathered = &mut self.mentions;
        gathered.clear();
        for first in self.first_rows.iter_mut().filter(|first| **first != NONE) {
            let mut next = std::mem::replace(first, gathered.len() as u32);
            while let Some(&row) = self.rows.get(next as usize) {
                next = row.next;
                gathered
                    .push(Link { next: if next == NONE { NONE } else { gathered.len() as u32 + 1 }, ..row });
            }
        }
        std::mem::swap(&mut self.rows, gathered);
    }

    #[inline]
    fn mention(&mut self, bit: u32, block: u32, side: usize) {
        let first = &mut self.words[bit as usize / 64].mentions;
        if self.mentions.get(*first as usize).is_none_or(|last| last.key != block) {
            let next = std::mem::replace(first, self.mentions.len() as u32);
            self.mentions.push(Link { key: block, next, bits: [0; 2] });
        }
        self.mentions[*first as usize].bits[side] |= 1 << (bit % 64);
    }

    /// Numbers the units that some block reads before writing them, and notes where each unit is written.
    fn find_exposed_reads(&mut self, code: &Code) {
        let mut table = std::mem::take(&mut self.sightings);
        refill(&mut table, code.units.len(), Sighting { named_in: NONE, written_in: NONE });
        let sightings = &mut table[..];
        refill(&mut self.bits, code.units.len(), NONE);
        self.earlier_writes.clear();
        self.units.clear();
        self.words.clear();
        self.mentions.clear();
        let mut next_bits = [0u32; 2];
        for (index, block) in (0..).zip(&code.blocks) {
            for inst in &code.insts[block.range()] {
                inst.for_each_used_unit(|unit| {
                    if std::mem::replace(&mut sightings[unit].named_in, index) != index {
                        self.note_exposed_read(code, unit, index, &mut next_bits);
                    }
                });
                inst.for_each_defined_unit(|unit| {
                    let here = Sighting { named_in: index, written_in: index };
                    let earlier = std::mem::replace(&mut sightings[unit], here).written_in;
                    // `NONE` is above every block.
                    if earlier < index {
                        self.earlier_writes.push((unit as u32, earlier));
                    }
                });
            }
        }
        self.sightings = table;
    }

    #[inline(never)]
    fn note_exposed_read(&mut self, code: &Code, unit: usize, block: u32, next_bits: &mut [u32; 2]) {
        if self.bits[unit] == NONE {
            self.number(unit, code.units[unit].follows_wave(), next_bits);
        }
        self.mention(self.bits[unit], block, READ);
    }

    fn number(&mut self, unit: usize, is_scalar: bool, next_bits: &mut [u32; 2]) {
        let next = &mut next_bits[usize::from(is_scalar)];
        if next.is_multiple_of(64) {
            *next = self.units.len() as u32;
            self.units.extend([NONE; 64]);
            self.words.push(Word { is_scalar, mentions: NONE });
        }
        self.bits[unit] = *next;
        self.units[*next as usize] = unit as u32;
        *next += 1;
    }

    fn invert_edges(&mut self, code: &Code) {
        refill(&mut self.first_edges, code.blocks.len(), [NONE; 2]);
        refill(&mut self.next_edges, 2 * code.blocks.len(), [NONE; 2]);
        for (index, block) in code.blocks.iter().enumerate() {
            for (graph, targets) in [block.logical, block.linear].into_iter().enumerate() {
                for (edge, target) in (2 * index..).zip(targets).filter(|&(_, target)| target != NO_BLOCK) {
                    let first = &mut self.first_edges[target as usize][graph];
                    self.next_edges[edge][graph] = std::mem::replace(first, edge as u32);
                }
            }
        }
    }

    #[inline]
    fn add_live_in(&mut self, block: u32, bits: u64) {
        let sets = &mut self.sets[block as usize];
        if !std::mem::replace(&mut sets.is_touched, true) {
            self.touched.push(block);
        }
        if bits & !sets.live[IN] != 0 && !std::mem::replace(&mut sets.is_queued, true) {
            self.queue.push(block);
        }
        sets.live[IN] |= bits;
    }

    fn propagate(&mut self, word: usize) {
        let Word { is_scalar, mut mentions } = self.words[word];
        while let Some(&Link { key: block, next, bits: [read, written] }) =
            self.mentions.get(mentions as usize)
        {
            self.sets[block as usize].written |= written;
            self.add_live_in(block, read);
            mentions = next;
        }
        while let Some(block) = self.queue.pop() {
            let sets = &mut self.sets[block as usize];
            sets.is_queued = false;
            let live = sets.live[IN];
            let mut edge = self.first_edges[block as usize][usize::from(is_scalar)];
            while edge != NONE {
                let before = &mut self.sets[edge as usize / 2];
                before.live[OUT] |= live;
                let passing = live & !before.written;
                self.add_live_in(edge / 2, passing);
                edge = self.next_edges[edge as usize][usize::from(is_scalar)];
            }
        }
        for block in self.touched.drain(..) {
            let bits = std::mem::take(&mut self.sets[block as usize]).live;
            let next = std::mem::replace(&mut self.first_rows[block as usize], self.rows.len() as u32);
            self.rows.push(Link { key: word as u32, next, bits });
        }
    }

    /// The units that are live into any block.
    pub fn crossing(&self) -> impl Iterator<Item = usize> {
        self.units.iter().filter(|&&unit| unit != NONE).map(|&unit| unit as usize)
    }

    pub fn select(&self, is_wanted: impl Fn(usize) -> bool) -> Selection {
        let word = |units: &[u32]| {
            units
                .iter()
                .rev()
                .fold(0, |bits, &unit| bits << 1 | u64::from(unit != NONE && is_wanted(unit as usize)))
        };
        Selection(self.units.chunks(64).map(word).collect())
    }

    /// Nothing is live in a block before the first or after the last.
    pub fn live_in(&self, block: usize) -> Members<'_> {
        Members {
            liveness: self,
            among: &[],
            side: IN,
            next_row: *self.first_rows.get(block).unwrap_or(&NONE),
            first_bit: 0,
            bits: 0,
        }
    }

    pub fn live_out(&self, block: usize) -> Members<'_> {
        Members { side: OUT, ..self.live_in(block) }
    }
}
