//! What each register of the bank holds during the walk through a block.

use super::survey::NONE;
use crate::register::{REGISTERS, Set};

pub struct File {
    pub usable: Set,
    /// The unit in each register, and the registers that have one.
    pub holds: [u32; REGISTERS],
    pub occupied: Set,
    /// The unit that each register held when the block started, and those where anything has happened since.
    pub at_entry: [u32; REGISTERS],
    pub changed: Set,
    /// Those that the current instruction needs.
    pub locked: Set,
    /// Those that the current instruction reads last. It may write them, but nothing before it may.
    pub released: Set,
    /// Those that some web will want, and until which position. Other values take them only if they must.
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
            at_entry: holds,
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
    pub fn vacant(&self) -> Set {
        self.usable.without(self.occupied).without(self.locked)
    }

    /// The registers to which a value can be moved out of the way.
    #[inline]
    pub fn spares(&self) -> Set {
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
