//! What each register of the bank holds during the walk through a block.

use super::survey::NONE;
use crate::register::{Set, Subset, table_len};

#[derive(Default)]
pub struct File {
    pub usable: Set,
    /// The unit in each register, and the registers that have one.
    pub holds: Vec<u32>,
    pub occupied: Set,
    /// The unit that each register held when the block started, and those where anything has happened since.
    pub at_entry: Vec<u32>,
    pub changed: Set,
    /// Those that the current instruction needs.
    pub locked: Set,
    /// Those that the current instruction reads last. It may write them, but nothing before it may.
    pub released: Set,
    /// Those that some web will want, and until which position. Other values take them only if they must.
    pub promised: Set,
    pub promised_until: Vec<u32>,
    used: Set,
}

impl File {
    pub fn new(usable: Set) -> Self {
        let len = table_len(usable.iter().last().map_or(0, |last| last + 1));
        let holds = vec![NONE; len];
        Self { usable, at_entry: holds.clone(), holds, promised_until: vec![0; len], ..Self::default() }
    }

    #[inline]
    pub fn subset<'a>(&self, set: &'a Set) -> Subset<impl Fn(usize) -> u64 + Copy + use<'a>> {
        Subset { registers: self.holds.len(), word: |index| set.word(index) }
    }

    #[inline]
    pub fn put(&mut self, register: usize, unit: u32) {
        self.holds[register] = unit;
        self.occupied.set(register, unit != NONE);
        self.changed.set(register, true);
        self.used.set(register, true);
    }

    /// The occupied registers that may hold something else than when the block started.
    #[inline]
    pub fn changed_and_occupied(&self) -> Set {
        self.occupied.without(self.occupied.without(self.changed))
    }

    #[inline]
    pub fn promise(&mut self, register: usize, until: u32) {
        self.promised.set(register, true);
        self.promised_until[register] = self.promised_until[register].max(until);
    }

    /// The registers that can be written without harm to anything.
    #[inline]
    pub fn vacant(&self) -> Subset<impl Fn(usize) -> u64 + Copy> {
        self.subset(&self.usable).without(&self.occupied).without(&self.locked)
    }

    /// The registers to which a value can be moved out of the way.
    #[inline]
    pub fn spares(&self) -> Subset<impl Fn(usize) -> u64 + Copy> {
        self.vacant().without(&self.promised).without(&self.released)
    }

    pub fn used(&self) -> impl Iterator<Item = usize> + use<> {
        self.used.iter()
    }

    /// A place for `len` registers that is vacant and not promised. Single registers come from the top and
    /// tuples from the bottom, so that the space between stays whole.
    #[inline]
    pub fn find_spare(&self, len: usize, stride: usize) -> Option<usize> {
        let spare = self.vacant().without(&self.promised);
        if len == 1 {
            return spare.last();
        }
        let fits = |&first: &usize| first % stride == 0 && (first..first + len).all(|at| spare.contains(at));
        spare.iter().find(fits)
    }
}
