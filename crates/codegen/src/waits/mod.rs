//! Waits for memory before a register that it fills is touched, and where the memory model asks.
//!
//! Assumes allocated code. Guarantees that no instruction reads or overwrites a register whose load is
//! outstanding, and replaces each pseudo-instruction that waits by the real waits that it needs, if any.
//!
//! It is a scoreboard, which [`tickets`] keeps and [`dataflow`] carries across blocks. A counter whose
//! operations finish in order is waited down to the number that have been issued since the needed one.
//! One with scalar or flat accesses outstanding can only be waited down to zero.
//!
//! An access of LDS waits only for the loads to LDS that its alias class and scopes let it overlap, so a load into
//! another buffer stays in flight.
//!
//! Asynchronous transfers to and from LDS are not waited for until the program asks. Each of its marks
//! remembers the tickets of the latest transfers, so a wait for an old mark leaves newer ones running.

mod tickets;

use wavesmith_isa::image::traces_ray;
use wavesmith_isa::op::*;
use wavesmith_isa::wait::{self, Waitcnt, pack_memory_and_ds};
use wavesmith_isa::{Feature, Flags, Format, Op, Operand, Target};
use wavesmith_mir::{Alias, Code, Inst, Kind, Marks, Opd, Payload, Waits};

use self::tickets::Counter::{self, Async, Ds, Export, Km, Load, Sample, Store, Tensor};
pub use self::tickets::Tickets;
use self::tickets::{Outstanding, PerCounter, Ticket, slot};
use crate::dataflow::{self, Start, Tracker};

/// A wait also serves this many later instructions, if they need at most a few more tickets.
const LOOKAHEAD: usize = 6;
const MOST_EXTRA_TICKETS: Ticket = 4;
/// The largest count that gfx1250's waits for transfers can name.
const MOST_TRANSFERS: Ticket = 62;

/// For each counter, the count to wait for, if any.
type Counts = [Option<u8>; Counter::ALL.len()];

pub fn insert(code: &mut Code, tickets: &mut Tickets, target: &Target, start: Start) {
    // The largest value of a field waits for nothing.
    let largest = |counter| Ticket::from(target.counter_max(counter).saturating_sub(1));
    let largest_counts = PerCounter::from_fn(|counter| match counter {
        Load => largest(wait::Counter::Load),
        Store => largest(wait::Counter::Store),
        Ds => largest(wait::Counter::Ds),
        Km => largest(wait::Counter::Km),
        Export => largest(wait::Counter::Exp),
        Sample => largest(wait::Counter::Sample),
        Async | Tensor => MOST_TRANSFERS,
    });
    let stores = if target.has(Feature::Vscnt) { Store } else { Load };
    let scalar_loads = if target.has(Feature::SplitWaitCounters) { Km } else { Ds };
    let loads_to_lds =
        target.has(Feature::VmemToLdsLoad) && code.insts.iter().any(|inst| inst.has(Marks::TO_LDS));
    dataflow::run(
        code,
        &mut Pass {
            tickets,
            target,
            start,
            stores,
            scalar_loads,
            largest_counts,
            loads_to_lds,
            block_start: 0,
        },
    );
    if start == Start::Caller {
        // The wait at the entry serves no one instruction.
        code.fill_locations();
    }
}

struct Pass<'a> {
    tickets: &'a mut Tickets,
    target: &'a Target,
    start: Start,
    /// The counters that stores and scalar loads use on this chip.
    stores: Counter,
    scalar_loads: Counter,
    largest_counts: PerCounter,
    /// Whether the function has any load to LDS.
    loads_to_lds: bool,
    /// Where the current block starts in the output.
    block_start: usize,
}

impl Tracker for Pass<'_> {
    type State = Outstanding;

    fn merge(into: &mut Outstanding, from: &Outstanding) -> bool {
        into.merge(from)
    }

    fn block(&mut self, index: usize, state: &mut Outstanding, insts: &[Inst], out: &mut Vec<Inst>) {
        self.tickets.enter_block(state);
        self.block_start = out.len();
        if index == 0 && self.start == Start::Caller {
            self.assume_caller();
            self.wait_for(self.needed_across_calls(), out);
        }
        for (position, inst) in insts.iter().enumerate() {
            if is_plain_arithmetic(inst) {
                let Tickets { issued, done, .. } = *self.tickets;
                if issued.exceeds(done) && self.tickets.of_registers(inst).exceeds(done) {
                    self.wait_before(&insts[position..], out);
                }
                inst.copy_to(out);
                continue;
            }
            if self.tickets.are_running_out() {
                self.tickets.leave_block(state, self.largest_counts);
                self.tickets.enter_block(state);
            }
            if self.tickets.issued.exceeds(self.tickets.done) {
                self.wait_before(&insts[position..], out);
            }
            if !matches!(inst.kind, Kind::Wait | Kind::AsyncMark | Kind::AsyncWait) {
                inst.copy_to(out);
            }
            self.account(inst);
        }
        self.tickets.leave_block(state, self.largest_counts);
    }
}

/// Whether only its own registers can make it wait, and it leaves nothing outstanding.
#[inline]
fn is_plain_arithmetic(inst: &Inst) -> bool {
    inst.kind.is_valu() && !inst.has(Marks::GLUED) || inst.kind == Kind::Salu && !inst.writes_exec()
}

/// What has to be done before an instruction.
impl Pass<'_> {
    /// A callee waits for these when it starts, and again before it returns.
    fn needed_across_calls(&self) -> PerCounter {
        PerCounter::from_fn(|counter| match counter {
            Store | Async | Tensor => 0,
            _ => self.tickets.issued[counter],
        })
    }

    /// The counter that fills the instruction's destination, if a later fill always lands later.
    fn fills_in_order(&self, inst: &Inst) -> Option<Counter> {
        match inst.kind {
            Kind::Vmem if self.target.has(Feature::LoadsWriteInOrder) && !inst.op.is(Flags::IMAGE) => {
                // Samples take a longer way than other loads.
                let has_samples = self.tickets.of(slot::IMAGE_LOAD)[Load] > self.tickets.done[Load];
                if has_samples { None } else { Some(Load) }
            }
            Kind::Lds => Some(Ds),
            _ => None,
        }
    }

    /// The tickets that the first of `insts` needs.
    #[inline]
    fn needed(&self, insts: &[Inst]) -> PerCounter {
        let inst = &insts[0];
        let tickets = &*self.tickets;
        let mut needed = tickets.needed_by(inst, self.fills_in_order(inst));
        let mut also =
            |slot: usize, counter: Counter| needed[counter] = needed[counter].max(tickets.of(slot)[counter]);
        match inst.kind {
            Kind::Valu if inst.has(Marks::GLUED) => return needed.max(tickets.needed_by(&insts[1], None)),
            Kind::Return => return self.needed_across_calls(),
            Kind::Wait | Kind::AsyncWait => return needed.max(self.asked_for(inst.payload)),
            Kind::Salu if inst.writes_exec() => {
                needed[Export] = needed[Export].max(tickets.of_exec()[Export])
            }
            // The scheduler may have moved a load of constant memory past the barrier's own wait.
            Kind::Control if inst.op == S_BARRIER && !self.target.has(Feature::BackOffBarrier) => {
                also(slot::ANY, Load);
                also(slot::ANY, self.scalar_loads);
            }
            Kind::Lds if self.loads_to_lds && !inst.has(Marks::INVARIANT) => {
                let scopes = (0..Alias::SCOPES).filter(|&scope| !inst.alias.is_outside(scope));
                for scope in scopes.map(Some).chain([None]) {
                    inst.alias.buckets().for_each(|bucket| also(slot::load_to_buffer(bucket, scope), Load));
                }
            }
            Kind::Vmem | Kind::Flat => {
                if inst.has(Marks::EFFECT) && !inst.has(Marks::PRIVATE) {
                    also(slot::MUTABLE_SCALAR_LOAD, self.scalar_loads);
                }
                if inst.kind == Kind::Flat {
                    also(slot::LOAD_TO_LDS, Load);
                }
                // A transfer to LDS can overtake the wave's earlier LDS accesses (llvm/llvm-project#220288).
                // The program orders an asynchronous one with a fence.
                if inst.has(Marks::ASYNC) || inst.is_asynchronous() {
                    also(slot::FENCED_LDS_ACCESS, Ds);
                } else if inst.has(Marks::TO_LDS) {
                    inst.alias.buckets().for_each(|bucket| also(slot::LDS_ACCESS_IN_BUCKET + bucket, Ds));
                }
            }
            _ => {}
        }
        needed
    }

    /// The tickets that a pseudo-instruction with this payload waits for.
    fn asked_for(&self, payload: Payload) -> PerCounter {
        let waits = match payload {
            Payload::KeptMarks(kept) => return self.tickets.of_async_mark(kept),
            Payload::Waits(waits) => waits,
            _ => Waits::empty(),
        };
        let meanings = [
            (Waits::LOADS, slot::ANY, Load),
            (Waits::LOADS, slot::ANY, Sample),
            (Waits::STORES, slot::ANY, self.stores),
            (Waits::LDS, slot::ANY, Ds),
            (Waits::SCALAR, slot::ANY, self.scalar_loads),
            (Waits::LOADS_TO_LDS, slot::LOAD_TO_LDS, Load),
            (Waits::LDS_WRITES, slot::LDS_WRITE, Ds),
        ];
        let mut needed = PerCounter::default();
        for (kind, slot, counter) in meanings {
            if waits.contains(kind) {
                needed[counter] = needed[counter].max(self.tickets.of(slot)[counter]);
            }
        }
        needed
    }

    #[inline(never)]
    fn wait_before(&mut self, insts: &[Inst], out: &mut Vec<Inst>) {
        let own = self.needed(insts);
        let done = self.tickets.done;
        if !own.exceeds(done) {
            return;
        }
        let mut needed = own;
        let following = insts[1..].iter().take(LOOKAHEAD);
        for later in following.take_while(|later| later.kind.is_valu() || later.kind == Kind::Salu) {
            let more = self.tickets.of_registers(later);
            for counter in [Load, Ds] {
                if own[counter] > done[counter] && more[counter] <= own[counter] + MOST_EXTRA_TICKETS {
                    needed[counter] = needed[counter].max(more[counter]);
                }
            }
        }
        self.wait_for(needed, out);
        let inserted = out[self.block_start..].iter_mut().rev().take_while(|inst| inst.loc.is_none());
        inserted.for_each(|inst| inst.loc = insts[0].loc);
    }

    /// Takes over the counts of a wait that comes just before, so that one instruction serves for both.
    fn absorb_last_wait(&self, counts: &mut Counts, out: &mut Vec<Inst>) {
        let is_ours = |last: &mut Inst| last.op == S_WAITCNT && !last.has(Marks::ORDERED);
        if out.len() > self.block_start
            && let Some(last) = out.pop_if(is_ours)
        {
            let Waitcnt { vm, exp, lgkm } = Waitcnt::unpack(last.immediate(), self.target);
            for (counter, count) in [(Load, vm), (Export, exp), (Ds, lgkm)] {
                counts[counter as usize] = Some(counts[counter as usize].map_or(count, |own| own.min(count)));
            }
        }
    }

    fn wait_for(&mut self, needed: PerCounter, out: &mut Vec<Inst>) {
        let mut counts = Counts::default();
        for counter in Counter::ALL {
            if needed[counter] <= self.tickets.done[counter] {
                continue;
            }
            let is_unordered = self.tickets.unordered.contains(counter);
            if counter == Sample && is_unordered {
                out.push(Inst::control(S_WAIT_BVHCNT, 0));
            }
            let newer = if is_unordered { 0 } else { self.tickets.issued[counter] - needed[counter] };
            let count = newer.min(self.largest_counts[counter]);
            self.tickets.note_wait(counter, count);
            counts[counter as usize] = Some(count as u8);
        }
        if self.target.has(Feature::SplitWaitCounters) {
            push_split_waits(counts, out);
        } else {
            self.absorb_last_wait(&mut counts, out);
            push_waitcnt(counts, self.target, out);
        }
    }
}

fn wait_instruction(counter: Counter) -> Op {
    match counter {
        Load => S_WAIT_LOADCNT,
        Store => S_WAIT_STORECNT,
        Ds => S_WAIT_DSCNT,
        Km => S_WAIT_KMCNT,
        Export => S_WAIT_EXPCNT,
        Sample => S_WAIT_SAMPLECNT,
        Async => S_WAIT_ASYNCCNT,
        Tensor => S_WAIT_TENSORCNT,
    }
}

fn push_split_waits(mut counts: Counts, out: &mut Vec<Inst>) {
    for (counter, op) in [(Load, S_WAIT_LOADCNT_DSCNT), (Store, S_WAIT_STORECNT_DSCNT)] {
        if let Some(memory) = counts[counter as usize]
            && let Some(ds) = counts[Ds as usize].take()
        {
            out.push(Inst::control(op, pack_memory_and_ds(memory, ds)));
            counts[counter as usize] = None;
        }
    }
    for (counter, count) in Counter::ALL.into_iter().zip(counts) {
        out.extend(count.map(|count| Inst::control(wait_instruction(counter), count.into())));
    }
}

fn push_waitcnt(counts: Counts, target: &Target, out: &mut Vec<Inst>) {
    let count = |counter: Counter| counts[counter as usize].unwrap_or(u8::MAX);
    let waitcnt = Waitcnt { vm: count(Load), exp: count(Export), lgkm: count(Ds) };
    if waitcnt != Waitcnt::NONE {
        out.push(Inst::control(S_WAITCNT, waitcnt.pack(target)));
    }
    out.extend(counts[Store as usize].map(|count| Inst::counter_wait(S_WAITCNT_VSCNT, count.into())));
}

/// What an instruction leaves outstanding.
impl Pass<'_> {
    /// Anything may be outstanding when a function is called.
    fn assume_caller(&mut self) {
        for counter in [Load, self.stores, Ds] {
            self.tickets.issue(counter, Opd::NONE);
        }
        self.tickets.issue_unordered(self.scalar_loads, Opd::NONE);
        if self.target.supports(EXP) {
            self.tickets.issue(Export, Opd::NONE);
        }
        if self.target.counter_max(wait::Counter::Sample) > 0 {
            self.tickets.issue_unordered(Sample, Opd::NONE);
        }
        self.assume_transfers();
    }

    /// Other code may have started transfers, and the next mark covers those too.
    fn assume_transfers(&mut self) {
        if self.target.supports(S_WAIT_ASYNCCNT) {
            for counter in [Async, Tensor] {
                self.tickets.issue_unordered(counter, Opd::NONE);
                self.tickets.set_to_latest(slot::TRANSFER, counter);
            }
        }
    }

    #[inline]
    fn account(&mut self, inst: &Inst) {
        match inst.kind {
            Kind::Vmem | Kind::Lds if inst.is_asynchronous() => self.account_transfer(inst),
            Kind::Vmem | Kind::Flat => self.account_vector_memory(inst),
            Kind::Lds => self.account_lds(inst),
            Kind::Export => self.account_export(inst),
            Kind::Smem => {
                self.tickets.issue_unordered(self.scalar_loads, inst.dst[0]);
                if !inst.has(Marks::INVARIANT) {
                    self.tickets.set_to_latest(slot::MUTABLE_SCALAR_LOAD, self.scalar_loads);
                }
            }
            Kind::Control => self.account_control(inst),
            Kind::Call => {
                for counter in [Load, Ds, Km, Export, Sample] {
                    self.tickets.note_wait(counter, 0);
                }
                self.tickets.issue(self.stores, Opd::NONE);
                self.assume_transfers();
            }
            Kind::AsyncMark => self.tickets.add_async_mark(),
            Kind::Wait => {
                if let Payload::Waits(waits) = inst.payload
                    && waits.contains(Waits::LDS_BEFORE_TRANSFERS)
                {
                    let fenced = slot::FENCED_LDS_ACCESS;
                    self.tickets.set(fenced..fenced + 1, Ds, self.tickets.of(slot::LDS_ACCESS)[Ds]);
                }
            }
            _ => {}
        }
    }

    fn account_transfer(&mut self, inst: &Inst) {
        let is_tensor = matches!(inst.op, TENSOR_LOAD_TO_LDS | TENSOR_STORE_FROM_LDS);
        let counter = if is_tensor { Tensor } else { Async };
        self.tickets.issue(counter, Opd::NONE);
        self.tickets.set_to_latest(slot::TRANSFER, counter);
        // Copies to memory and copies from it pass each other.
        if !is_tensor && inst.op.is(Flags::STORE) {
            self.tickets.unordered.insert(Async);
        }
    }

    fn account_vector_memory(&mut self, inst: &Inst) {
        let dst = inst.dst[0];
        let is_image_load = inst.op.is(Flags::IMAGE) && dst.is_some();
        let is_ray = is_image_load && traces_ray(inst.op) && self.target.has(Feature::SplitWaitCounters);
        let counter = match inst.op {
            // It counts as a load, and a later release has to wait for it (llvm/llvm-project#135340).
            GLOBAL_INV => Load,
            BUFFER_WBL2 | GLOBAL_WB => self.stores,
            // Older invalidations are not waited for. If the hardware counts one, waits only last longer.
            op if !op.is(Flags::LOAD | Flags::STORE | Flags::ATOMIC | Flags::IMAGE) => return,
            op if is_ray || is_image_load && self.target.format(op) == Some(Format::Vsample) => Sample,
            _ if dst.is_some() || inst.has(Marks::TO_LDS) => Load,
            _ => self.stores,
        };
        self.tickets.issue(counter, dst);
        if is_image_load {
            self.tickets.set_to_latest(slot::IMAGE_LOAD, counter);
        }
        if is_ray {
            self.tickets.unordered.insert(Sample);
        }
        if inst.has(Marks::ASYNC) {
            self.tickets.set_to_latest(slot::TRANSFER, Load);
        } else if inst.has(Marks::TO_LDS) {
            self.tickets.set_to_latest(slot::LOAD_TO_LDS, Load);
            for bucket in inst.alias.buckets() {
                self.tickets.set_to_latest(slot::load_to_buffer(bucket, inst.alias.scope()), Load);
            }
        }
        if inst.kind == Kind::Flat {
            // It counts in both, and either half may finish at once.
            self.tickets.issue_unordered(Ds, dst);
            self.note_lds_access(Alias::default());
            self.tickets.unordered.insert(counter);
        }
        if self.target.has(Feature::StoreDataInExpcnt) && inst.src[1].is_some() {
            self.tickets.issue(Export, inst.src[1]);
        }
    }

    fn note_lds_access(&mut self, alias: Alias) {
        self.tickets.set_to_latest(slot::LDS_ACCESS, Ds);
        if self.loads_to_lds {
            alias
                .buckets()
                .for_each(|bucket| self.tickets.set_to_latest(slot::LDS_ACCESS_IN_BUCKET + bucket, Ds));
        }
    }

    fn account_lds(&mut self, inst: &Inst) {
        self.tickets.issue(Ds, inst.dst[0]);
        // Lane exchanges use the unit, but none of its memory.
        if !inst.has(Marks::INVARIANT) {
            self.note_lds_access(inst.alias);
        }
        if inst.has(Marks::EFFECT) {
            self.tickets.set_to_latest(slot::LDS_WRITE, Ds);
        }
        if inst.has(Marks::GDS) {
            self.tickets.unordered.insert(Ds);
            self.tickets.unordered.insert(Export);
            inst.reads().for_each(|source| self.tickets.issue(Export, source));
        }
    }

    fn account_export(&mut self, inst: &Inst) {
        if inst.dst[0].is_some() {
            self.tickets.issue(Export, inst.dst[0]);
            self.tickets.set_to_latest(slot::DIRECT_LOAD, Export);
            return;
        }
        // Exports of different kinds pass each other, and each reads `exec` as late as its data.
        self.tickets.issue_unordered(Export, Opd::physical(Operand::EXEC_LO, 2));
        inst.reads().for_each(|source| self.tickets.set(source.range(), Export, self.tickets.issued[Export]));
    }

    fn account_control(&mut self, inst: &Inst) {
        match inst.op {
            S_SENDMSG | S_SENDMSGHALT => self.tickets.issue_unordered(self.scalar_loads, Opd::NONE),
            S_WAITCNT if !self.target.has(Feature::SplitWaitCounters) => {
                let Waitcnt { vm, lgkm, .. } = Waitcnt::unpack(inst.immediate(), self.target);
                self.note_own_wait(Load, vm.into());
                self.note_own_wait(Ds, lgkm.into());
            }
            S_WAIT_ASYNCCNT => self.note_own_wait(Async, inst.immediate()),
            S_WAIT_TENSORCNT => self.note_own_wait(Tensor, inst.immediate()),
            _ => {}
        }
    }

    /// Credits a wait that the program has written itself.
    fn note_own_wait(&mut self, counter: Counter, count: u16) {
        if let Ok(count) = Ticket::try_from(count)
            && count <= self.largest_counts[counter]
        {
            self.tickets.note_wait(counter, count);
        }
    }
}
