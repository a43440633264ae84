//! The hash table behind value numbering. It holds values, and its caller compares their instructions.

use wavesmith_ir::{Inst, Value};

/// Open addressing with linear probing. It is emptied without being written: a slot holds `base` plus a value,
/// so raising `base` past all of them makes them vacant.
#[derive(Default)]
pub(super) struct Table {
    slots: Vec<u32>,
    /// One less than the number of slots in use, which is a power of two.
    mask: usize,
    base: u32,
    /// No slot holds this much.
    ceiling: u32,
}

/// Where a search ended.
#[derive(Clone, Copy)]
pub(super) struct Probe {
    slot: usize,
    /// The equal value there, or none.
    pub found: Value,
}

impl Table {
    /// Forgets every value, and makes room for twice the `expected` number.
    pub fn reset(&mut self, expected: usize) {
        // A vacant slot must read as a value past the end of any body.
        const MAX_BASE: u32 = 1 << 30;
        let size = (4 * expected).next_power_of_two().max(256);
        if self.slots.len() < size || self.ceiling > MAX_BASE {
            self.slots = vec![0; size];
            self.ceiling = 1;
        }
        self.mask = size - 1;
        self.base = self.ceiling;
        self.ceiling += size as u32;
    }

    #[inline(always)]
    pub fn probe(&self, insts: &[Inst], hash: u32, is_equal: impl Fn(&Inst) -> bool) -> Probe {
        let mut slot = hash as usize;
        loop {
            slot &= self.mask;
            let value = Value(self.slots[slot].wrapping_sub(self.base));
            match insts.get(value.index()) {
                None => return Probe { slot, found: Value::NONE },
                Some(inst) if is_equal(inst) => return Probe { slot, found: value },
                Some(_) => slot += 1,
            }
        }
    }

    /// Where the next of `insts` can go, if the first slot shows that none of them has this hash and there is room.
    #[inline(always)]
    pub fn vacancy(&self, insts: &[Inst], hash: u32) -> Option<Probe> {
        let slot = hash as usize & self.mask;
        let is_vacant = *self.slots.get(slot)? < self.base;
        (is_vacant && self.has_room_for(Value::new(insts.len())))
            .then_some(Probe { slot, found: Value::NONE })
    }

    /// Whether the table stays at most half full with every value up to this one in it.
    #[inline(always)]
    pub fn has_room_for(&self, value: Value) -> bool {
        value.index() * 2 < self.mask
    }

    #[inline(always)]
    pub fn set(&mut self, probe: Probe, value: Value) {
        self.slots[probe.slot] = self.base + value.0;
    }

    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.slots[..=self.mask].iter().filter_map(|slot| slot.checked_sub(self.base)).map(Value)
    }
}
