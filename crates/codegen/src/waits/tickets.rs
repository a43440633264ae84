//! Which memory operations are outstanding, and which registers they fill.
//!
//! Every operation takes the next *ticket* of its counter. A *slot* remembers one ticket of each counter.
//! Each register has a slot for the load that fills it, and some operations that fill none have one too.

use std::ops::{Index, IndexMut, Range};

use wavesmith_isa::Operand;
use wavesmith_mir::{Inst, Opd};

/// A hardware counter, by its name on gfx12. Older chips count stores with loads, and scalar loads with LDS.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Counter {
    Load,
    Store,
    Ds,
    Km,
    Export,
    /// Ray queries have a counter of their own. Here they share this one, out of order.
    Sample,
    /// These two count gfx1250's copies to and from LDS, and its tensor transfers.
    Async,
    Tensor,
}

impl Counter {
    pub const ALL: [Self; 8] =
        [Self::Load, Self::Store, Self::Ds, Self::Km, Self::Export, Self::Sample, Self::Async, Self::Tensor];
}

/// Tickets are short and signed, since then any processor takes the maximum of eight in one instruction.
pub type Ticket = i16;

/// Numbering starts again at this ticket, well before it could wrap.
const LAST_TICKET: Ticket = 30_000;

/// A ticket or a count for each counter.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(align(16))]
pub struct PerCounter([Ticket; Counter::ALL.len()]);

impl PerCounter {
    #[inline]
    pub fn from_fn(value: impl FnMut(Counter) -> Ticket) -> Self {
        Self(Counter::ALL.map(value))
    }

    #[inline]
    pub fn max(self, other: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index].max(other.0[index])))
    }

    /// Whether any of its tickets is later than that of `other`.
    #[inline]
    pub fn exceeds(self, other: Self) -> bool {
        self.0.iter().zip(other.0).fold(false, |found, (&own, other)| found | (own > other))
    }
}

impl Index<Counter> for PerCounter {
    type Output = Ticket;

    #[inline]
    fn index(&self, counter: Counter) -> &Ticket {
        &self.0[counter as usize]
    }
}

impl IndexMut<Counter> for PerCounter {
    #[inline]
    fn index_mut(&mut self, counter: Counter) -> &mut Ticket {
        &mut self.0[counter as usize]
    }
}

/// A set of counters.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Counters(u8);

impl Counters {
    #[inline]
    pub fn contains(self, counter: Counter) -> bool {
        self.0 & 1 << counter as u8 != 0
    }

    #[inline]
    pub fn insert(&mut self, counter: Counter) {
        self.0 |= 1 << counter as u8;
    }

    #[inline]
    fn remove(&mut self, counter: Counter) {
        self.0 &= !(1 << counter as u8);
    }
}

/// A register's slot is its operand code. These follow the registers, each for the latest operation of a kind.
pub mod slot {
    use wavesmith_mir::{Alias, Opd};

    /// Every operand code has a slot. Those of constants stay empty, and so need not be told from registers.
    const REGISTERS: usize = wavesmith_isa::Operand::LITERAL64 as usize + 1;

    pub const ANY: usize = REGISTERS;
    pub const LOAD_TO_LDS: usize = REGISTERS + 1;
    /// A scalar load of memory that a store may yet change.
    pub const MUTABLE_SCALAR_LOAD: usize = REGISTERS + 2;
    pub const LDS_WRITE: usize = REGISTERS + 3;
    pub const IMAGE_LOAD: usize = REGISTERS + 4;
    /// A direct load from LDS, which counts as an export.
    pub const DIRECT_LOAD: usize = REGISTERS + 5;
    pub const LDS_ACCESS: usize = REGISTERS + 6;
    /// An LDS access that a fence has ordered before later transfers.
    pub const FENCED_LDS_ACCESS: usize = REGISTERS + 7;
    /// An asynchronous transfer to or from LDS.
    pub const TRANSFER: usize = REGISTERS + 8;
    /// What `TRANSFER` was at each of the latest marks, from the newest on.
    pub const MARKS: std::ops::Range<usize> = REGISTERS + 9..REGISTERS + 9 + 16;
    /// For each alias bucket, `LDS_ACCESS` as far as it may have touched that.
    pub const LDS_ACCESS_IN_BUCKET: usize = MARKS.end;
    const LOADS_TO_BUFFERS: usize = LDS_ACCESS_IN_BUCKET + Alias::BUCKETS;
    pub const COUNT: usize = Opd::CODES;
    // The last stays empty, and serves for an absent operand.
    const _: () = assert!(LOADS_TO_BUFFERS + Alias::BUCKETS * (Alias::SCOPES + 1) < COUNT);

    /// `LOAD_TO_LDS` for one alias bucket, and for the loads of one scope or of none.
    pub fn load_to_buffer(bucket: usize, scope: Option<usize>) -> usize {
        LOADS_TO_BUFFERS + bucket * (Alias::SCOPES + 1) + scope.unwrap_or(Alias::SCOPES)
    }
}

/// What is outstanding at the edge of a block, in a form that does not depend on ticket numbers.
#[derive(Clone, Default)]
pub struct Outstanding {
    /// Sorted by their keys.
    entries: Vec<Entry>,
    unordered: Counters,
}

#[derive(Clone, Copy)]
struct Entry {
    key: (u16, Counter),
    /// How many operations of that counter came after the slot's.
    age: u8,
}

impl Outstanding {
    /// Keeps the younger of two operations, and returns whether anything changed.
    pub fn merge(&mut self, other: &Self) -> bool {
        let unordered = Counters(self.unordered.0 | other.unordered.0);
        let mut changed = std::mem::replace(&mut self.unordered, unordered) != unordered;
        let known = self.entries.len();
        for entry in &other.entries {
            match self.entries[..known].binary_search_by_key(&entry.key, |own| own.key) {
                Ok(index) if self.entries[index].age <= entry.age => continue,
                Ok(index) => self.entries[index].age = entry.age,
                Err(_) => self.entries.push(*entry),
            }
            changed = true;
        }
        if known > 0 && self.entries.len() > known {
            self.entries.sort_unstable_by_key(|entry| entry.key);
        }
        changed
    }
}

/// Tickets go on growing from one function to the next, so the slots seldom need clearing.
pub struct Tickets {
    slots: Box<[PerCounter; slot::COUNT]>,
    /// The latest ticket of each counter.
    pub issued: PerCounter,
    /// The latest ticket that is known to be done.
    pub done: PerCounter,
    /// The counters whose outstanding operations may finish in any order.
    pub unordered: Counters,
    /// The slots that have been given a ticket in this block.
    touched: Vec<u16>,
}

impl Default for Tickets {
    fn default() -> Self {
        Self {
            slots: vec![PerCounter::default(); slot::COUNT].try_into().ok().expect("it has that length"),
            issued: PerCounter::default(),
            done: PerCounter::default(),
            unordered: Counters::default(),
            touched: Vec::new(),
        }
    }
}

impl Tickets {
    /// Whether the current block has to be left and entered again, so that numbering can start from zero.
    #[inline]
    pub fn are_running_out(&self) -> bool {
        self.issued.exceeds(PerCounter([LAST_TICKET; Counter::ALL.len()]))
    }

    #[inline]
    pub fn of(&self, slot: usize) -> PerCounter {
        self.slots[slot]
    }

    #[inline]
    pub fn set(&mut self, slots: Range<usize>, counter: Counter, ticket: Ticket) {
        for slot in slots {
            self.slots[slot][counter] = ticket;
            self.touched.push(slot as u16);
        }
    }

    /// Makes `slot` stand for the latest operation of `counter`.
    #[inline]
    pub fn set_to_latest(&mut self, slot: usize, counter: Counter) {
        self.set(slot..slot + 1, counter, self.issued[counter]);
    }

    /// Notes a new operation, which has `busy` to itself until it is done, if that is a register.
    #[inline]
    pub fn issue(&mut self, counter: Counter, busy: Opd) {
        self.issued[counter] += 1;
        self.slots[slot::ANY][counter] = self.issued[counter];
        if busy.is_register() {
            self.set(busy.range(), counter, self.issued[counter]);
        }
    }

    pub fn issue_unordered(&mut self, counter: Counter, busy: Opd) {
        self.issue(counter, busy);
        self.unordered.insert(counter);
    }

    pub fn add_async_mark(&mut self) {
        self.slots.copy_within(slot::MARKS.start..slot::MARKS.end - 1, slot::MARKS.start + 1);
        self.slots[slot::MARKS.start] = self.slots[slot::TRANSFER];
        self.touched.extend(slot::MARKS.map(|slot| slot as u16));
    }

    /// The tickets of the mark that has `newer` marks after it. The oldest that is kept stands for older ones.
    pub fn of_async_mark(&self, newer: u16) -> PerCounter {
        self.of((slot::MARKS.start + usize::from(newer)).min(slot::MARKS.end - 1))
    }

    pub fn of_exec(&self) -> PerCounter {
        self.of(Operand::EXEC_LO.into())
    }

    /// Notes that at most `count` operations of `counter` are outstanding.
    pub fn note_wait(&mut self, counter: Counter, count: Ticket) {
        if count == 0 {
            self.unordered.remove(counter);
        }
        if !self.unordered.contains(counter) {
            self.done[counter] = self.done[counter].max(self.issued[counter] - count);
        }
    }

    /// The latest tickets of any of these registers.
    #[inline(always)]
    fn latest_of<const N: usize>(&self, operands: &[Opd; N]) -> PerCounter {
        let mut latest = PerCounter::default();
        for opd in operands {
            latest = latest.max(self.slots[opd.code_index()]);
        }
        if Opd::any_is_tuple(operands) {
            for opd in operands {
                opd.for_each_further_register(|code| latest = latest.max(self.slots[code]));
            }
        }
        latest
    }

    /// The latest tickets of any register that the instruction names.
    #[inline(always)]
    pub fn of_registers(&self, inst: &Inst) -> PerCounter {
        self.latest_of(&inst.src).max(self.latest_of(&inst.dst))
    }

    /// The tickets that have to be done before the instruction touches its registers. It need not wait to
    /// overwrite what the counter `in_order` fills, if its own data is sure to land later.
    #[inline]
    pub fn needed_by(&self, inst: &Inst, in_order: Option<Counter>) -> PerCounter {
        let mut read = self.latest_of(&inst.src);
        // A register that an export is still reading may be read again, unlike one that is being loaded.
        read[Counter::Export] = read[Counter::Export].min(self.slots[slot::DIRECT_LOAD][Counter::Export]);
        let mut written = self.latest_of(&inst.dst);
        if let Some(counter) = in_order
            && !self.unordered.contains(counter)
        {
            written[counter] = 0;
        }
        read.max(written)
    }

    /// Starts a block with fresh tickets for what is outstanding there.
    pub fn enter_block(&mut self, state: &Outstanding) {
        if self.are_running_out() {
            *self = Self::default();
        }
        self.done = self.issued;
        self.unordered = state.unordered;
        self.touched.clear();
        for &Entry { key: (_, counter), age } in &state.entries {
            self.issued[counter] = self.issued[counter].max(self.done[counter] + Ticket::from(age) + 1);
        }
        for &Entry { key: (slot, counter), age } in &state.entries {
            let slot = usize::from(slot);
            self.set(slot..slot + 1, counter, self.issued[counter] - Ticket::from(age));
        }
    }

    /// Records what is outstanding. Ages stop at `oldest`, since no wait can name more.
    pub fn leave_block(&mut self, state: &mut Outstanding, oldest: PerCounter) {
        state.entries.clear();
        state.unordered = self.unordered;
        if self.issued == self.done {
            return;
        }
        self.touched.push(slot::ANY as u16);
        self.touched.retain(|&slot| self.slots[usize::from(slot)].exceeds(self.done));
        self.touched.sort_unstable();
        self.touched.dedup();
        for &slot in &self.touched {
            for counter in Counter::ALL {
                let ticket = self.slots[usize::from(slot)][counter];
                if ticket > self.done[counter] {
                    let age = (self.issued[counter] - ticket).min(oldest[counter]) as u8;
                    state.entries.push(Entry { key: (slot, counter), age });
                }
            }
        }
    }
}
