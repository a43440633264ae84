//! Which units are live into and out of each block.
//!
//! Backward dataflow over bit sets of the few units that cross a block's boundary. Vector units flow
//! along logical edges and scalar units along linear ones.

use crate::mir::{Bank, Code, refill};

const LOCAL: u32 = u32::MAX;

#[derive(Default)]
pub struct Liveness {
    /// Each unit's bit, or `LOCAL`, and each bit's unit.
    bits: Vec<u32>,
    units: Vec<u32>,
    words: usize,
    live_in: Vec<u64>,
    live_out: Vec<u64>,
    defined: Vec<u64>,
    is_scalar: Vec<u64>,
    defined_in: Vec<u32>,
    exposed: Vec<(u32, u32)>,
}

/// The units of a set.
pub struct Members<'a> {
    words: &'a [u64],
    units: &'a [u32],
    next_word: usize,
    bits: u64,
}

impl Iterator for Members<'_> {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        while self.bits == 0 {
            self.bits = *self.words.get(self.next_word)?;
            self.next_word += 1;
        }
        let bit = (self.next_word - 1) * 64 + self.bits.trailing_zeros() as usize;
        self.bits &= self.bits - 1;
        Some(self.units[bit] as usize)
    }
}

impl Liveness {
    pub fn compute(&mut self, code: &Code) {
        self.number_units(code);
        let (words, count) = (self.words, code.blocks.len());
        for table in [&mut self.live_in, &mut self.live_out, &mut self.defined] {
            refill(table, words * (count + 1), 0);
        }
        if words == 0 {
            return;
        }
        let set = |table: &mut [u64], block: usize, bit: u32| {
            table[block * words + bit as usize / 64] |= 1 << (bit % 64)
        };
        refill(&mut self.is_scalar, words, 0);
        for (bit, _) in
            (0..).zip(&self.units).filter(|&(_, &unit)| code.units[unit as usize].bank == Bank::Scalar)
        {
            set(&mut self.is_scalar, 0, bit);
        }
        self.exposed.iter().for_each(|&(block, bit)| set(&mut self.live_in, block as usize, bit));
        for (index, block) in code.blocks.iter().enumerate() {
            for opd in code.insts[block.range()].iter().flat_map(|inst| inst.virtual_defs()) {
                self.bits[opd.range()]
                    .iter()
                    .filter(|&&bit| bit != LOCAL)
                    .for_each(|&bit| set(&mut self.defined, index, bit));
            }
        }
        let has_loops = code.blocks.iter().any(|block| block.loop_depth > 0);
        while self.sweep(code) && has_loops {}
    }

    /// Numbers the units that some block reads before writing them.
    fn number_units(&mut self, code: &Code) {
        refill(&mut self.bits, code.units.len(), LOCAL);
        refill(&mut self.defined_in, code.units.len(), u32::MAX);
        self.units.clear();
        self.exposed.clear();
        for (index, block) in (0..).zip(&code.blocks) {
            for inst in &code.insts[block.range()] {
                for opd in inst.virtual_uses() {
                    for unit in opd.range() {
                        if std::mem::replace(&mut self.defined_in[unit], index) != index {
                            if self.bits[unit] == LOCAL {
                                self.bits[unit] = self.units.len() as u32;
                                self.units.push(unit as u32);
                            }
                            self.exposed.push((index, self.bits[unit]));
                        }
                    }
                }
                inst.virtual_defs().for_each(|opd| self.defined_in[opd.range()].fill(index));
            }
        }
        self.words = self.units.len().div_ceil(64);
    }

    fn sweep(&mut self, code: &Code) -> bool {
        let (words, mut changed) = (self.words, false);
        for (index, block) in code.blocks.iter().enumerate().rev() {
            // An absent successor reads as the empty set that follows the last block's.
            let start = |next: u32| (next as usize).min(code.blocks.len()) * words;
            let (linear, logical) = (block.linear.map(start), block.logical.map(start));
            for (word, &is_scalar) in self.is_scalar.iter().enumerate() {
                let gather =
                    |starts: [usize; 2]| self.live_in[starts[0] + word] | self.live_in[starts[1] + word];
                let (out, at) =
                    (gather(linear) & is_scalar | gather(logical) & !is_scalar, index * words + word);
                self.live_out[at] = out;
                let added = out & !self.defined[at] & !self.live_in[at];
                self.live_in[at] |= added;
                changed |= added != 0;
            }
        }
        changed
    }

    fn members<'a>(&'a self, table: &'a [u64], block: usize) -> Members<'a> {
        Members {
            words: &table[block * self.words..][..self.words],
            units: &self.units,
            next_word: 0,
            bits: 0,
        }
    }

    pub fn live_in(&self, block: usize) -> Members<'_> {
        self.members(&self.live_in, block)
    }

    pub fn live_out(&self, block: usize) -> Members<'_> {
        self.members(&self.live_out, block)
    }
}
