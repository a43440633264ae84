//! The hash table behind value numbering. It holds values, and its caller compares their instructions.

use wavesmith_ir::{Inst, Value};

/// How many homes each value has for its users.
pub const HOMES_PER_VALUE: u32 = 4;
/// It is odd, so a search reaches every slot.
const STEP: u32 = 61;

/// Open addressing. A search starts at a *home* that lies by the instruction's newest operand, so successive searches
/// stay in the cache. Only if another value is there does it go on, from a hash of the whole instruction.
///
/// The table is emptied without being written: a slot holds `base` plus a value, so raising `base` past all of
/// them makes them vacant.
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
        let size = (HOMES_PER_VALUE as usize * expected).next_power_of_two().max(1024);
        if self.slots.len() < size || self.ceiling > MAX_BASE {
            // Memory that is fresh from the system would fault twice if it were read first.
            self.slots = Vec::new();
            self.slots.resize(size, 1);
            self.ceiling = 2;
        }
        self.mask = size - 1;
        self.base = self.ceiling;
        self.ceiling += size as u32;
    }

    #[inline(always)]
    pub fn probe(
        &self,
        insts: &[Inst],
        home: u32,
        hash: impl FnOnce() -> u32,
        is_equal: impl Fn(&Inst) -> bool,
    ) -> Probe {
        let try_slot = |slot: u32| {
            let slot = slot as usize & self.mask;
            let value = Value(self.slots[slot].wrapping_sub(self.base));
            match insts.get(value.index()) {
                None => Some(Probe { slot, found: Value::NONE }),
                Some(inst) => is_equal(inst).then_some(Probe { slot, found: value }),
            }
        };
        if let Some(probe) = try_slot(home) {
            return probe;
        }
        let mut slot = hash();
        loop {
            if let Some(probe) = try_slot(slot) {
                return probe;
            }
            // Runs of homes are dense, and a longer step leaves them sooner.
            slot = slot.wrapping_add(STEP);
        }
    }

    /// Where the next of `insts` can go, if its home is vacant and there is room.
    #[inline(always)]
    pub fn vacancy(&self, insts: &[Inst], home: u32) -> Option<Probe> {
        let slot = home as usize & self.mask;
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
