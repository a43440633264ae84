//! The host's side of ROCm's host calls, on which clang's `printf`, `assert` and `malloc` rest.
//!
//! A wave pops a packet from a free stack, fills one slot for each lane and pushes it on a ready stack. It then rings
//! a doorbell, whose interrupt is an `s_sendmsg`, and polls the packet's flag. We serve the ready stack at that
//! instruction. The stacks are atomics in global memory, so such a kernel runs on one thread.

mod heap;

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) use self::heap::Heap;
use crate::catalog::Check;
use crate::fault::{Outcome, Trap};
use crate::lanes::{MAX_LANES, lanes_of};
use crate::limits::refused;
use crate::memory::{Memory, Owner, Region};
use crate::printf::{self, Printed};
use crate::store::Store;

// The fields of the buffer.
const HEADERS_POINTER: usize = 0;
const PAYLOADS_POINTER: usize = 8;
const DOORBELL_POINTER: usize = 16;
const FREE_STACK: usize = 24;
const READY_STACK: usize = 32;
const INDEX_MASK: usize = 40;

// We put the doorbell, an `amd_signal_t`, and its mailbox after them. With no mailbox there is no interrupt.
const DOORBELL: usize = 64;
const DOORBELL_MAILBOX_POINTER: usize = DOORBELL + 16;
const MAILBOX: usize = 128;
const HEADERS: usize = 192;

// The fields of a packet's header.
const NEXT: usize = 0;
const ACTIVE_LANES: usize = 8;
const SERVICE: usize = 16;
const CONTROL: usize = 20;
const HEADER_BYTES: usize = 24;
const READY: u32 = 1;

const SLOT_BYTES: usize = 64;
const PAYLOAD_BYTES: usize = SLOT_BYTES * MAX_LANES;

const PRINTF_SERVICE: u32 = 2;
const MEMORY_SERVICE: u32 = 3;

// A message spans packets. The first word of each slot describes its piece.
const BEGINS: u64 = 1;
const ENDS: u64 = 2;
const WORDS_SHIFT: u32 = 5;
const WORDS_MASK: u64 = 7;
const ID_SHIFT: u32 = 8;

#[derive(Default)]
struct Messages {
    unfinished: BTreeMap<u64, Vec<u8>>,
    last_id: u64,
    printed: Vec<Printed>,
}

pub(crate) struct HostCalls<'a> {
    /// What `hidden_hostcall_buffer` points to.
    pub buffer: u64,
    /// A power of two. A pointer to a packet has its index in the low bits, and a tag above them.
    packets: usize,
    heap: Option<&'a Heap>,
    messages: Mutex<Messages>,
}

fn bad_call(problem: impl std::fmt::Display) -> Box<Trap> {
    Trap::new(Check::HostCall, format!("the kernel calls the host {problem}"))
}

impl<'a> HostCalls<'a> {
    /// A wave does not check that the free stack has a packet, so there is one for each of `waves`.
    pub fn new(memory: &mut Memory, waves: usize, heap: Option<&'a Heap>) -> Result<Self, String> {
        let packets = waves.next_power_of_two().max(2);
        let payloads = HEADERS + packets * HEADER_BYTES;
        let size = payloads + packets * PAYLOAD_BYTES;
        let store = Store::zeroed(size).ok_or_else(|| refused(size))?;
        let buffer = memory.place(Owner::Launch, size, 64);
        let pointers = [
            (HEADERS_POINTER, HEADERS),
            (PAYLOADS_POINTER, payloads),
            (DOORBELL_POINTER, DOORBELL),
            (DOORBELL_MAILBOX_POINTER, MAILBOX),
        ];
        pointers.into_iter().for_each(|(field, offset)| store.write_u64(field, buffer + offset as u64));
        store.write_u64(INDEX_MASK, packets as u64 - 1);
        // The tag keeps the pointer to packet 0 from being null.
        let pointer = |index: usize| (packets + index) as u64;
        (1..packets)
            .for_each(|index| store.write_u64(HEADERS + index * HEADER_BYTES + NEXT, pointer(index - 1)));
        store.write_u64(FREE_STACK, pointer(packets - 1));
        memory.map_at(
            buffer,
            Region::new("the buffer for host calls", Owner::Launch, store).shared_with_runtime(),
        );
        Ok(Self { buffer, packets, heap, messages: Mutex::default() })
    }

    fn messages(&self) -> MutexGuard<'_, Messages> {
        self.messages.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn take_printed(&self) -> Vec<Printed> {
        std::mem::take(&mut self.messages().printed)
    }

    /// Answers every packet on the ready stack.
    pub fn serve(&self, memory: &Memory) -> Outcome {
        let Some(Region { store, .. }) = memory.starting_at(self.buffer) else { return Ok(()) };
        let mut next = store.read_u64(READY_STACK);
        store.write_u64(READY_STACK, 0);
        for _ in 0..self.packets {
            if next == 0 {
                break;
            }
            let index = next as usize % self.packets;
            let header = HEADERS + index * HEADER_BYTES;
            let payload = HEADERS + self.packets * HEADER_BYTES + index * PAYLOAD_BYTES;
            next = store.read_u64(header + NEXT);
            for lane in lanes_of(store.read_u64(header + ACTIVE_LANES)) {
                let slot = payload + lane * SLOT_BYTES;
                let answer = match store.read(header + SERVICE, 4) {
                    PRINTF_SERVICE => self.print(store, slot),
                    MEMORY_SERVICE => self.allocate_or_free(store.read_u64(slot), store.read_u64(slot + 8)),
                    other => Err(bad_call(format_args!("for service {other}, which the emulator lacks"))),
                };
                store.write_u64(slot, answer.map_err(|trap| trap.in_lane(lane))?);
            }
            store.write(header + CONTROL, 4, store.read(header + CONTROL, 4) & !READY);
        }
        Ok(())
    }

    /// Takes one piece of a message. The answer describes the next piece, or is what `printf` returns.
    fn print(&self, store: &Store, slot: usize) -> Outcome<u64> {
        let descriptor = store.read_u64(slot);
        let mut messages = self.messages();
        let mut id = descriptor >> ID_SHIFT;
        if descriptor & BEGINS != 0 {
            messages.last_id += 1;
            id = messages.last_id;
            messages.unfinished.insert(id, Vec::new());
        }
        let message = messages.unfinished.get_mut(&id);
        let message = message.ok_or_else(|| bad_call("to go on with a message that has not begun"))?;
        let start = message.len();
        message.resize(start + 8 * (descriptor >> WORDS_SHIFT & WORDS_MASK) as usize, 0);
        store.read_bytes(slot + 8, &mut message[start..]);
        if descriptor & ENDS == 0 {
            return Ok(id << ID_SHIFT);
        }
        let printed = printf::message(&messages.unfinished.remove(&id).unwrap_or_default());
        let length = printed.text.len();
        messages.printed.push(printed);
        Ok(length as u64)
    }

    fn allocate_or_free(&self, address: u64, size: u64) -> Outcome<u64> {
        let heap = self.heap.ok_or_else(|| bad_call("for memory, but has not asked for a heap"))?;
        match address {
            0 => Ok(heap.allocate(size).unwrap_or(0)),
            _ if heap.free(address) => Ok(0),
            _ => {
                let message = format!("the address {address:#x} is freed, but is no block of the heap");
                Err(Trap::new(Check::BadFree, message))
            }
        }
    }
}
