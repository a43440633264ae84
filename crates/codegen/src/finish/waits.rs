//! Waits for memory before a register that it fills is touched, and where the memory model asks.
//!
//! Every operation takes a ticket from its counter, and each register remembers the ticket of its
//! pending load. A counter whose operations return in order is waited down to the number issued since;
//! one with scalar or flat accesses outstanding can only be waited down to zero.
//!
//! Asynchronous transfers to and from LDS are not waited for until the program asks. Each of its marks
//! remembers the tickets of the latest transfers, so a wait for an old mark leaves newer ones running.

use wavesmith_isa::image::traces_ray;
use wavesmith_isa::op::*;
use wavesmith_isa::wait::{Counter, Waitcnt, pack_memory_and_ds};
use wavesmith_isa::{Feature, Flags, Format, Generation, Operand, Target};

use super::dataflow::{self, Tracker};
use super::hazards::Start;
use super::{reads, writes};
use crate::mir::{Code, Inst, Kind, Marks, Opd, Waits};

const LOAD: usize = 0;
const STORE: usize = 1;
const DS: usize = 2;
const KM: usize = 3;
const EXPORT: usize = 4;
/// From gfx12 on. Ray queries have a counter of their own, and here share this one out of order.
const SAMPLE: usize = 5;
/// The counters of gfx1250's copies and of its tensor transfers.
const ASYNC: usize = 6;
const TENSOR: usize = 7;
const COUNTERS: usize = 8;
const NO_WAIT: u32 = u32::MAX;

/// Past the registers come stand-ins for operations that fill none: the latest of each counter, the
/// latest load to LDS, the latest LDS write, and the latest scalar load of memory that a store may yet change.
const LATEST: usize = 768;
const TO_LDS: usize = 769;
const MUTABLE_SCALAR: usize = 770;
const LDS_WRITE: usize = 771;
/// The latest image load, and the latest direct load from LDS.
const IMAGE_LOAD: usize = 772;
const DIRECT_LOAD: usize = 773;
/// The latest LDS access, and the latest that a fence has ordered before later transfers.
const LDS_ACCESS: usize = 774;
const FENCED_LDS: usize = 775;
/// The latest asynchronous transfer, and what that was at each of the latest marks, from the newest on.
const TRANSFER: usize = 776;
const FIRST_MARK: usize = 777;
/// A wait for an older mark waits for the oldest of these instead.
const MARKS: usize = 16;
const SLOTS: usize = FIRST_MARK + MARKS;
/// The counters that a transfer may use. Before gfx1250, it is an ordinary load.
const TRANSFER_COUNTERS: [usize; 3] = [LOAD, ASYNC, TENSOR];
/// The largest count that gfx1250's waits for transfers can name.
const MOST_TRANSFERS: u32 = 62;

/// A wait also serves the next few instructions, if they need only a little more.
const LOOKAHEAD: usize = 6;
const MOST_EXTRA_TICKETS: u32 = 4;

#[derive(Clone, Default)]
pub struct Outstanding {
    /// A slot and a counter, with how many operations of that counter came after; sorted.
    entries: Vec<((u16, u8), u8)>,
    /// A bit for each counter that does not count down in order.
    unordered: u8,
}

pub struct Waiter {
    tickets: Box<[[u32; COUNTERS]; SLOTS]>,
    issued: [u32; COUNTERS],
    done: [u32; COUNTERS],
    unordered: u8,
    /// The slots that have been given a ticket in this block.
    touched: Vec<u16>,
}

impl Default for Waiter {
    fn default() -> Self {
        Self {
            tickets: Box::new([[0; COUNTERS]; SLOTS]),
            issued: [0; COUNTERS],
            done: [0; COUNTERS],
            unordered: 0,
            touched: Vec::new(),
        }
    }
}

struct Pass<'a> {
    waiter: &'a mut Waiter,
    target: &'a Target,
    start: Start,
    /// The counters of stores and of scalar loads, which older chips share with others.
    store: usize,
    scalar: usize,
    most: [u32; COUNTERS],
}

impl Waiter {
    pub fn run(&mut self, code: &mut Code, target: &Target, start: Start) {
        if self.issued.iter().any(|&issued| issued > u32::MAX / 2) {
            *self = Self::default();
        }
        let store = if target.has(Feature::Vscnt) { STORE } else { LOAD };
        let scalar = if target.generation() >= Generation::Gfx12 { KM } else { DS };
        let mut most = [MOST_TRANSFERS; COUNTERS];
        let counters =
            [Counter::Load, Counter::Store, Counter::Ds, Counter::Km, Counter::Exp, Counter::Sample];
        for (most, counter) in most.iter_mut().zip(counters) {
            *most = u32::from(target.counter_max(counter)).saturating_sub(1);
        }
        dataflow::run(code, &mut Pass { waiter: self, target, start, store, scalar, most });
    }

    #[inline]
    fn mark(&mut self, slots: std::ops::Range<usize>, counter: usize, ticket: u32) {
        self.tickets[slots.clone()].iter_mut().for_each(|tickets| tickets[counter] = ticket);
        self.touched.extend(slots.map(|slot| slot as u16));
    }

    #[inline]
    fn issue(&mut self, counter: usize, filled: Opd) {
        self.issued[counter] += 1;
        self.tickets[LATEST][counter] = self.issued[counter];
        if filled.is_register() {
            self.mark(filled.range(), counter, self.issued[counter]);
        }
    }

    /// Makes `slot` stand for the latest operation of `counter`.
    fn mark_latest(&mut self, slot: usize, counter: usize) {
        self.mark(slot..slot + 1, counter, self.issued[counter]);
    }

    fn add_async_mark(&mut self) {
        self.tickets.copy_within(FIRST_MARK..FIRST_MARK + MARKS - 1, FIRST_MARK + 1);
        self.tickets[FIRST_MARK] = self.tickets[TRANSFER];
        self.touched.extend((FIRST_MARK..SLOTS).map(|slot| slot as u16));
    }

    /// The ticket of each counter that has to be done before the instruction's registers are touched.
    #[inline]
    fn needs(&self, inst: &Inst, overwrites_in_order: Option<usize>) -> [u32; COUNTERS] {
        let latest = |needed: [u32; COUNTERS], opd: Opd| {
            self.tickets[opd.range()]
                .iter()
                .fold(needed, |needed, own| std::array::from_fn(|counter| needed[counter].max(own[counter])))
        };
        let mut needed = reads(inst).fold([0; COUNTERS], latest);
        // A register that an export is still reading may be read again, unlike one that is being loaded.
        needed[EXPORT] = needed[EXPORT].min(self.tickets[DIRECT_LOAD][EXPORT]);
        let mut written = writes(inst).fold([0; COUNTERS], latest);
        if let Some(counter) = overwrites_in_order.filter(|&counter| self.unordered >> counter & 1 == 0) {
            written[counter] = 0;
        }
        std::array::from_fn(|counter| needed[counter].max(written[counter]))
    }
}

impl Tracker for Pass<'_> {
    type State = Outstanding;

    fn merge(into: &mut Outstanding, from: &Outstanding) -> bool {
        let (mut changed, known) = (from.unordered & !into.unordered != 0, into.entries.len());
        into.unordered |= from.unordered;
        for &(key, age) in &from.entries {
            match into.entries[..known].binary_search_by_key(&key, |entry| entry.0) {
                Ok(index) if into.entries[index].1 <= age => continue,
                Ok(index) => into.entries[index].1 = age,
                Err(_) => into.entries.push((key, age)),
            }
            changed = true;
        }
        if known > 0 && into.entries.len() > known {
            into.entries.sort_unstable();
        }
        changed
    }

    fn block(&mut self, index: usize, state: &mut Outstanding, insts: &[Inst], out: &mut Vec<Inst>) {
        self.import(state);
        if index == 0 && self.start == Start::Caller {
            self.assume_unknown();
            self.wait_for(self.all_but_stores(), out);
        }
        for (position, inst) in insts.iter().enumerate() {
            if self.waiter.issued != self.waiter.done {
                self.wait_before(&insts[position..], out);
            }
            if !matches!(inst.kind, Kind::Wait | Kind::AsyncMark | Kind::AsyncWait) {
                out.push(*inst);
            }
            self.account(inst);
        }
        self.export(state);
    }
}

impl Pass<'_> {
    fn import(&mut self, state: &Outstanding) {
        let waiter = &mut *self.waiter;
        (waiter.done, waiter.unordered) = (waiter.issued, state.unordered);
        waiter.touched.clear();
        for &((_, counter), age) in &state.entries {
            let counter = usize::from(counter);
            waiter.issued[counter] = waiter.issued[counter].max(waiter.done[counter] + u32::from(age) + 1);
        }
        for &((slot, counter), age) in &state.entries {
            let (slot, counter) = (usize::from(slot), usize::from(counter));
            waiter.mark(slot..slot + 1, counter, waiter.issued[counter] - u32::from(age));
        }
    }

    fn export(&mut self, state: &mut Outstanding) {
        let Waiter { tickets, issued, done, unordered, touched } = &mut *self.waiter;
        state.entries.clear();
        state.unordered = *unordered;
        if issued == done {
            return;
        }
        touched.push(LATEST as u16);
        touched
            .retain(|&slot| (0..COUNTERS).any(|counter| tickets[usize::from(slot)][counter] > done[counter]));
        touched.sort_unstable();
        touched.dedup();
        for &slot in touched.iter() {
            for (counter, &ticket) in tickets[usize::from(slot)]
                .iter()
                .enumerate()
                .filter(|&(counter, &ticket)| ticket > done[counter])
            {
                state
                    .entries
                    .push(((slot, counter as u8), (issued[counter] - ticket).min(self.most[counter]) as u8));
            }
        }
    }

    /// After code that is not ours, anything may be outstanding.
    fn assume_unknown(&mut self) {
        for counter in [LOAD, self.store, DS, self.scalar] {
            self.waiter.issue(counter, Opd::NONE);
        }
        self.waiter.unordered |= 1 << self.scalar;
        if self.target.supports(EXP) {
            self.waiter.issue(EXPORT, Opd::NONE);
        }
        if self.target.counter_max(Counter::Sample) > 0 {
            self.waiter.issue(SAMPLE, Opd::NONE);
            self.waiter.unordered |= 1 << SAMPLE;
        }
        self.assume_transfers();
    }

    /// Other code may have started transfers, and the next mark covers those too.
    fn assume_transfers(&mut self) {
        if self.target.supports(S_WAIT_ASYNCCNT) {
            for counter in [ASYNC, TENSOR] {
                self.waiter.issue(counter, Opd::NONE);
                self.waiter.mark_latest(TRANSFER, counter);
                self.waiter.unordered |= 1 << counter;
            }
        }
    }

    fn all_but_stores(&self) -> [u32; COUNTERS] {
        std::array::from_fn(|counter| match counter {
            STORE | ASYNC | TENSOR => 0,
            _ => self.waiter.issued[counter],
        })
    }

    /// The counter that fills the instruction's destination, if a later fill always lands later.
    fn fills_in_order(&self, inst: &Inst) -> Option<usize> {
        match inst.kind {
            Kind::Vmem if self.target.generation() < Generation::Gfx12 && !inst.op.is(Flags::IMAGE) => {
                // Samples take a longer way than other loads.
                (self.waiter.tickets[IMAGE_LOAD][LOAD] <= self.waiter.done[LOAD]).then_some(LOAD)
            }
            Kind::Lds => Some(DS),
            _ => None,
        }
    }

    #[inline]
    fn wait_before(&mut self, insts: &[Inst], out: &mut Vec<Inst>) {
        let (inst, waiter) = (&insts[0], &*self.waiter);
        let mut needed = waiter.needs(inst, self.fills_in_order(inst));
        let mut also = |slot: usize, counter: usize| {
            needed[counter] = needed[counter].max(waiter.tickets[slot][counter])
        };
        match inst.kind {
            Kind::Valu if inst.has(Marks::GLUED) => {
                let second = waiter.needs(&insts[1], None);
                needed = std::array::from_fn(|counter| needed[counter].max(second[counter]));
            }
            Kind::Wait => {
                let waits = Waits::from_bits_retain(inst.imm as u8);
                let counters = [
                    (Waits::LOADS, LOAD),
                    (Waits::STORES, self.store),
                    (Waits::LDS, DS),
                    (Waits::SCALAR, self.scalar),
                ];
                if waits.contains(Waits::LOADS) {
                    also(LATEST, SAMPLE);
                }
                counters.into_iter().filter(|row| waits.contains(row.0)).for_each(|row| also(LATEST, row.1));
                if waits.contains(Waits::LOADS_TO_LDS) {
                    also(TO_LDS, LOAD);
                }
                if waits.contains(Waits::LDS_WRITES) {
                    also(LDS_WRITE, DS);
                }
            }
            Kind::AsyncWait => {
                let mark = FIRST_MARK + (inst.imm as usize).min(MARKS - 1);
                TRANSFER_COUNTERS.into_iter().for_each(|counter| also(mark, counter));
            }
            Kind::Salu if inst.writes_exec() => also(usize::from(Operand::EXEC_LO), EXPORT),
            // The scheduler may have moved a load of constant memory past the barrier's own wait.
            Kind::Control if inst.op == S_BARRIER && !self.target.has(Feature::BackOffBarrier) => {
                also(LATEST, LOAD);
                also(LATEST, self.scalar);
            }
            Kind::Return => needed = self.all_but_stores(),
            Kind::Lds if !inst.has(Marks::INVARIANT) => also(TO_LDS, LOAD),
            Kind::Vmem | Kind::Flat => {
                if inst.has(Marks::EFFECT) && !inst.has(Marks::PRIVATE) {
                    also(MUTABLE_SCALAR, self.scalar);
                }
                if inst.kind == Kind::Flat {
                    also(TO_LDS, LOAD);
                }
                // A transfer to LDS can overtake the wave's earlier LDS accesses (llvm/llvm-project#220288).
                // The program orders an asynchronous one with a fence.
                if inst.has(Marks::ASYNC) || inst.is_asynchronous() {
                    also(FENCED_LDS, DS);
                } else if inst.has(Marks::TO_LDS) {
                    also(LDS_ACCESS, DS);
                }
            }
            _ => {}
        }
        if (0..COUNTERS).all(|counter| needed[counter] <= waiter.done[counter]) {
            return;
        }
        let first = needed;
        for later in insts[1..]
            .iter()
            .take(LOOKAHEAD)
            .take_while(|later| later.kind.is_valu() || later.kind == Kind::Salu)
        {
            let more = waiter.needs(later, None);
            for counter in [LOAD, DS].into_iter().filter(|&counter| first[counter] > waiter.done[counter]) {
                if more[counter] <= first[counter] + MOST_EXTRA_TICKETS {
                    needed[counter] = needed[counter].max(more[counter]);
                }
            }
        }
        self.wait_for(needed, out);
    }

    fn wait_for(&mut self, needed: [u32; COUNTERS], out: &mut Vec<Inst>) {
        let waiter = &*self.waiter;
        let counts: [u32; COUNTERS] = std::array::from_fn(|counter| match needed[counter] {
            ticket if ticket <= waiter.done[counter] => NO_WAIT,
            _ if waiter.unordered >> counter & 1 != 0 => 0,
            ticket => (waiter.issued[counter] - ticket).min(self.most[counter]),
        });
        if counts[SAMPLE] != NO_WAIT && waiter.unordered >> SAMPLE & 1 != 0 {
            out.push(Inst::control(S_WAIT_BVHCNT, 0));
        }
        (0..COUNTERS).for_each(|counter| self.note_wait(counter, counts[counter]));
        let mut bytes = counts.map(|count| (count != NO_WAIT).then_some(count as u8));
        if self.target.generation() >= Generation::Gfx12 {
            for (counter, op) in [(LOAD, S_WAIT_LOADCNT_DSCNT), (STORE, S_WAIT_STORECNT_DSCNT)] {
                if let (Some(memory), Some(ds)) = (bytes[counter], bytes[DS]) {
                    out.push(Inst::control(op, pack_memory_and_ds(memory, ds)));
                    (bytes[counter], bytes[DS]) = (None, None);
                }
            }
            let ops = [
                S_WAIT_LOADCNT,
                S_WAIT_STORECNT,
                S_WAIT_DSCNT,
                S_WAIT_KMCNT,
                S_WAIT_EXPCNT,
                S_WAIT_SAMPLECNT,
                S_WAIT_ASYNCCNT,
                S_WAIT_TENSORCNT,
            ];
            out.extend(
                ops.into_iter()
                    .zip(bytes)
                    .filter_map(|(op, count)| Some(Inst::control(op, u16::from(count?)))),
            );
            return;
        }
        if [LOAD, DS, EXPORT].iter().any(|&counter| bytes[counter].is_some()) {
            let [vm, lgkm, exp] = [LOAD, DS, EXPORT].map(|counter| bytes[counter].unwrap_or(u8::MAX));
            out.push(Inst::control(S_WAITCNT, Waitcnt { vm, exp, lgkm }.pack(self.target)));
        }
        if let Some(count) = bytes[STORE] {
            out.push(Inst::counter_wait(S_WAITCNT_VSCNT, u16::from(count)));
        }
    }

    fn note_wait(&mut self, counter: usize, count: u32) {
        let waiter = &mut *self.waiter;
        if count == 0 {
            waiter.unordered &= !(1 << counter);
        }
        if count <= self.most[counter] && waiter.unordered >> counter & 1 == 0 {
            waiter.done[counter] = waiter.done[counter].max(waiter.issued[counter].saturating_sub(count));
        }
    }

    #[inline]
    fn account(&mut self, inst: &Inst) {
        let (waiter, dst) = (&mut *self.waiter, inst.dst[0]);
        match inst.kind {
            Kind::Vmem | Kind::Lds if inst.is_asynchronous() => {
                let is_tensor = matches!(inst.op, TENSOR_LOAD_TO_LDS | TENSOR_STORE_FROM_LDS);
                let counter = if is_tensor { TENSOR } else { ASYNC };
                waiter.issue(counter, Opd::NONE);
                waiter.mark_latest(TRANSFER, counter);
                // Copies to memory and copies from it pass each other.
                if !is_tensor && inst.op.is(Flags::STORE) {
                    waiter.unordered |= 1 << ASYNC;
                }
            }
            Kind::AsyncMark => waiter.add_async_mark(),
            Kind::Wait if inst.imm & i32::from(Waits::LDS_BEFORE_TRANSFERS.bits()) != 0 => {
                waiter.mark(FENCED_LDS..FENCED_LDS + 1, DS, waiter.tickets[LDS_ACCESS][DS]);
            }
            // It counts as a load, and a later release has to wait for it (llvm/llvm-project#135340).
            Kind::Vmem if inst.op == GLOBAL_INV => waiter.issue(LOAD, Opd::NONE),
            Kind::Vmem | Kind::Flat => {
                // Older invalidations are not waited for. If the hardware counts one, waits only last longer.
                if !inst.op.is(Flags::LOAD | Flags::STORE | Flags::ATOMIC | Flags::IMAGE)
                    && !matches!(inst.op, BUFFER_WBL2 | GLOBAL_WB)
                {
                    return;
                }
                let mut counter = if dst.is_some() || inst.has(Marks::TO_LDS) { LOAD } else { self.store };
                if inst.op.is(Flags::IMAGE) && dst.is_some() {
                    let is_ray = traces_ray(inst.op) && self.target.generation() >= Generation::Gfx12;
                    if is_ray || self.target.format(inst.op) == Some(Format::Vsample) {
                        counter = SAMPLE;
                        waiter.unordered |= u8::from(is_ray) << SAMPLE;
                    }
                    waiter.mark(IMAGE_LOAD..IMAGE_LOAD + 1, counter, waiter.issued[counter] + 1);
                }
                waiter.issue(counter, dst);
                if inst.has(Marks::TO_LDS) {
                    waiter.mark_latest(if inst.has(Marks::ASYNC) { TRANSFER } else { TO_LDS }, LOAD);
                }
                if inst.kind == Kind::Flat {
                    waiter.issue(DS, dst);
                    waiter.mark_latest(LDS_ACCESS, DS);
                    waiter.unordered |= 1 << counter | 1 << DS;
                }
                if self.target.generation() == Generation::Gfx6 && inst.src[1].is_some() {
                    waiter.issue(EXPORT, inst.src[1]);
                }
            }
            Kind::Lds => {
                waiter.issue(DS, dst);
                // Lane exchanges use the unit, but none of its memory.
                if !inst.has(Marks::INVARIANT) {
                    waiter.mark_latest(LDS_ACCESS, DS);
                }
                if inst.has(Marks::EFFECT) {
                    waiter.mark_latest(LDS_WRITE, DS);
                }
                if inst.has(Marks::GDS) {
                    waiter.unordered |= 1 << DS | 1 << EXPORT;
                    reads(inst).for_each(|opd| waiter.issue(EXPORT, opd));
                }
            }
            Kind::Export if dst.is_some() => {
                waiter.issue(EXPORT, dst);
                waiter.mark(DIRECT_LOAD..DIRECT_LOAD + 1, EXPORT, waiter.issued[EXPORT]);
            }
            Kind::Export => {
                // Exports of different kinds pass each other.
                waiter.issue(EXPORT, Opd::NONE);
                waiter.unordered |= 1 << EXPORT;
                reads(inst).for_each(|opd| waiter.mark(opd.range(), EXPORT, waiter.issued[EXPORT]));
                // It reads `exec` as late as its data.
                let exec = usize::from(Operand::EXEC_LO);
                waiter.mark(exec..exec + 2, EXPORT, waiter.issued[EXPORT]);
            }
            Kind::Smem => {
                waiter.issue(self.scalar, dst);
                waiter.unordered |= 1 << self.scalar;
                if !inst.has(Marks::INVARIANT) {
                    waiter.mark(MUTABLE_SCALAR..MUTABLE_SCALAR + 1, self.scalar, waiter.issued[self.scalar]);
                }
            }
            Kind::Call => {
                // The callee waits for everything when it starts, and for all but stores before it returns.
                [LOAD, DS, KM, EXPORT, SAMPLE].into_iter().for_each(|counter| self.note_wait(counter, 0));
                self.waiter.issue(self.store, Opd::NONE);
                self.assume_transfers();
            }
            Kind::Control => match inst.op {
                S_SENDMSG | S_SENDMSGHALT => {
                    waiter.issue(self.scalar, Opd::NONE);
                    waiter.unordered |= 1 << self.scalar;
                }
                S_WAITCNT if self.target.generation() < Generation::Gfx12 => {
                    let Waitcnt { vm, lgkm, .. } = Waitcnt::unpack(inst.imm as u16, self.target);
                    self.note_wait(LOAD, u32::from(vm));
                    self.note_wait(DS, u32::from(lgkm));
                }
                S_WAIT_ASYNCCNT => self.note_wait(ASYNC, inst.imm as u32),
                S_WAIT_TENSORCNT => self.note_wait(TENSOR, inst.imm as u32),
                _ => {}
            },
            _ => {}
        }
    }
}
