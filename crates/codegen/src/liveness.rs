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

impl Liveness {
    pub fn compute(&mut self, code: &Code) {
        self.number_units(code);
        let (words, count) = (self.words, code.blocks.len());
        for table in [&mut self.live_in, &mut self.live_out, &mut self.defined] {
            refill(table, words * count, 0);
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
            for word in 0..words {
                let gather = |successors: &mut dyn Iterator<Item = usize>| {
                    successors.fold(0, |all, next| all | self.live_in[next * words + word])
                };
                let out = gather(&mut block.linear_successors()) & self.is_scalar[word]
                    | gather(&mut block.logical_successors()) & !self.is_scalar[word];
                let at = index * words + word;
                changed |= std::mem::replace(&mut self.live_out[at], out) != out;
                self.live_in[at] |= out & !self.defined[at];
            }
        }
        changed
    }

    fn members<'a>(&'a self, table: &'a [u64], block: usize) -> impl Iterator<Item = usize> + 'a {
        table[block * self.words..][..self.words].iter().enumerate().flat_map(move |(word, &bits)| {
            let rest = std::iter::successors(Some(bits), |bits| Some(bits & bits.wrapping_sub(1)))
                .take_while(|&bits| bits != 0);
            rest.map(move |bits| self.units[word * 64 + bits.trailing_zeros() as usize] as usize)
        })
    }

    pub fn live_in(&self, block: usize) -> impl Iterator<Item = usize> + '_ {
        self.members(&self.live_in, block)
    }

    pub fn live_out(&self, block: usize) -> impl Iterator<Item = usize> + '_ {
        self.members(&self.live_out, block)
    }

    /// Whether the unit crosses the boundary of any block.
    #[inline]
    pub fn is_global(&self, unit: usize) -> bool {
        self.bits.get(unit).is_some_and(|&bit| bit != LOCAL)
    }
}
