//! What each register of the bank holds during the walk through a block.

use std::ops::Range;

use super::survey::NONE;
use crate::Environment;
use wavesmith_mir::{Bank, Code};

pub const REGISTERS: usize = 256;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Set([u64; 4]);

impl Set {
    #[inline]
    pub fn contains(&self, register: usize) -> bool {
        self.0[register / 64] >> (register % 64) & 1 != 0
    }

    #[inline]
    pub fn set(&mut self, register: usize, is_member: bool) {
        let word = &mut self.0[register / 64];
        *word = *word & !(1 << (register % 64)) | u64::from(is_member) << (register % 64);
    }

    #[inline]
    pub fn add(&mut self, registers: Range<usize>) {
        registers.for_each(|register| self.set(register, true));
    }

    #[inline]
    pub fn without(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & !other.0[word]))
    }

    #[inline]
    pub fn iter(self) -> impl Iterator<Item = usize> {
        (0..4).flat_map(move |word| {
            std::iter::successors(Some(self.0[word]), |bits| Some(bits & bits.wrapping_sub(1)))
                .take_while(|&bits| bits != 0)
                .map(move |bits| 64 * word + bits.trailing_zeros() as usize)
        })
    }

    #[inline]
    pub fn last(self) -> Option<usize> {
        (0..4).rev().find(|&word| self.0[word] != 0).map(|word| 64 * word + self.0[word].ilog2() as usize)
    }
}

/// The registers that values may be given.
pub fn usable(code: &Code, environment: Environment<'_>, bank: Bank) -> Set {
    let mut usable = Set::default();
    for register in 0..environment.limit(code, bank) as usize {
        usable.set(register, bank != Bank::Scalar || environment.reserved_sgprs >> register & 1 == 0);
    }
    usable
}

pub struct File {
    pub usable: Set,
    /// The unit in each register, and the registers that have one.
    pub holds: [u32; REGISTERS],
    pub occupied: Set,
    /// The unit that each register held when the block started, and those where anything has happened since.
    pub residents: [u32; REGISTERS],
    pub changed: Set,
    /// Those that the current instruction needs.
    pub locked: Set,
    /// Those that the current instruction reads last. It may write them, but nothing before it may.
    pub released: Set,
    /// Those that some web will want, and until when; others take them only if they must.
    pub promised: Set,
    pub promised_until: [u32; REGISTERS],
    used: Set,
}

impl Default for File {
    fn default() -> Self {
        let empty = Set::default();
        let holds = [NONE; REGISTERS];
        let promised_until = [0; REGISTERS];
        Self {
            usable: empty,
            holds,
            occupied: empty,
            residents: holds,
            changed: empty,
            locked: empty,
            released: empty,
            promised: empty,
            promised_until,
            used: empty,
        }
    }
}

impl File {
    pub fn new(usable: Set) -> Self {
        Self { usable, ..Self::default() }
    }

    #[inline]
    pub fn put(&mut self, register: usize, unit: u32) {
        self.holds[register] = unit;
        self.occupied.set(register, unit != NONE);
        self.changed.set(register, true);
        self.used.set(register, true);
    }

    /// The occupied registers that may hold anything but their residents.
    #[inline]
    pub fn newcomers(&self) -> Set {
        self.occupied.without(self.occupied.without(self.changed))
    }

    #[inline]
    pub fn promise(&mut self, register: usize, until: u32) {
        self.promised.set(register, true);
        self.promised_until[register] = self.promised_until[register].max(until);
    }

    /// The registers that can be written without harm to anything.
    #[inline]
    pub fn vacant(&self) -> Set {
        self.usable.without(self.occupied).without(self.locked)
    }

    /// The registers to which a value can be moved out of the way.
    #[inline]
    pub fn refuges(&self) -> Set {
        self.vacant().without(self.promised).without(self.released)
    }

    pub fn used(&self) -> impl Iterator<Item = usize> + use<> {
        self.used.iter()
    }

    /// A place for `len` registers that is vacant and not promised. Single registers come from the top and
    /// tuples from the bottom, so that the space between stays whole.
    #[inline]
    pub fn find_spare(&self, len: usize, stride: usize) -> Option<usize> {
        let spare = self.vacant().without(self.promised);
        if len == 1 {
            return spare.last();
        }
        let fits = |&first: &usize| {
            first % stride == 0
                && first + len <= REGISTERS
                && (first..first + len).all(|at| spare.contains(at))
        };
        spare.iter().find(fits)
    }
}
