//! Follows uninitialised bits between registers and memory, and stops them at an address and at global memory.
//!
//! Only plain loads, stores and atomics carry them. What is converted or transposed on its way counts as having a value.

use wavesmith_isa::Op;
use wavesmith_isa::op::*;

use super::registers::{Origin, Registers};
use crate::bits::sign_extend;
use crate::class::{Traits, Unit};
use crate::fault::Outcome;
use crate::lanes::{MAX_LANES, lanes_of};
use crate::memory::NEVER_WRITTEN;
use crate::opcode::atomic::atomic;
use crate::opcode::memory::{Portion, plain_move};
use crate::program::Program;
use crate::semantics::Shared;
use crate::span::{IMPLIED, STORED, Span};
use crate::step::Step;
use crate::wave::Wave;
use crate::written::Source;

/// These go through LDS's crossbar, and touch no memory.
pub(super) fn only_permutes(op: Op) -> bool {
    matches!(op, DS_SWIZZLE_B32 | DS_PERMUTE_B32 | DS_BPERMUTE_B32 | DS_BPERMUTE_FI_B32)
}

/// The bytes that each lane moves, if the instruction carries uninitialised bits.
fn carried_bytes(op: Op) -> Option<usize> {
    plain_move(op).map(|plain| plain.data.bytes()).or(atomic(op).map(|(_, ty)| ty.bytes()))
}

fn is_data(span: &Span, unit: Unit) -> bool {
    span.role == STORED || unit == Unit::Lds && span.role == STORED + 1
}

/// Checks the address, and describes the data to the request. Gives the origin of that data's uninitialised bits.
pub(super) fn start(
    registers: &Registers,
    program: &Program,
    step: &Step,
    wave: &Wave,
    shared: &mut Shared,
) -> Outcome<Option<Origin>> {
    let class = &step.class;
    let exec = wave.exec();
    let Some(size) = carried_bytes(step.inst.op) else { return Ok(None) };
    let (data, address): (Vec<&Span>, Vec<&Span>) =
        class.reads.iter().partition(|span| is_data(span, class.unit));
    // Of a resource, only the first two words are an address.
    let mut words =
        address.into_iter().filter(|span| span.role != IMPLIED).flat_map(|span| span.codes().take(2));
    if let Some(code) = words.find(|&code| registers.is_unset(code, exec))
        && (exec != 0 || class.unit == Unit::ScalarMemory)
    {
        let trap =
            registers.origin(code, step.address).trap("is used as an address", step.address, shared.memory);
        let lane = lanes_of(exec).find(|&lane| registers.is_unset(code, 1 << lane));
        shared.monitor.report(trap.in_lane(lane.unwrap_or(0)))?;
    }

    let shift =
        if plain_move(step.inst.op).is_some_and(|plain| plain.portion == Portion::High) { 16 } else { 0 };
    let stored_bits = u32::MAX >> (32 - 8 * size.min(4));

    let unset = &mut shared.unset;
    let mut found = None;
    let codes = data.into_iter().filter(|span| span.is_vector()).flat_map(|span| span.codes());
    for (row, code) in
        codes.enumerate().take(unset.rows.len()).filter(|&(_, code)| registers.is_unset(code, exec))
    {
        let origin = registers.origin(code, step.address);
        unset.rows[row] = registers.bits(code).map(|bits| bits >> shift & stored_bits);
        // Padding is never computed with, and never comes first.
        let is_never_padding = origin.is_computed || matches!(origin.source, Source::PastEnd(..));
        // A bit field in a new allocation is written together with its neighbours, which may have no value yet.
        let is_in_place =
            matches!(origin.source, Source::Device(address) if !NEVER_WRITTEN.contains(&address));
        let first = if is_in_place { 0xff } else { 1 };
        let starts_object = || !program.continues_store(step.address);
        let is_unfit = |bits: u32| {
            if is_never_padding { bits != 0 } else { row == 0 && bits & first == first && starts_object() }
        };
        let unfit: u64 =
            lanes_of(exec).filter(|&lane| is_unfit(unset.rows[row][lane])).map(|lane| 1 << lane).sum();
        if unset.unfit_lanes == 0 {
            found = Some(origin);
        }
        unset.unfit_lanes |= unfit;
        unset.source = Some(origin.source);
    }
    Ok(found)
}

/// `stored` is what [`start`] gave.
#[inline(never)]
pub(super) fn finish(
    registers: &mut Registers,
    step: &Step,
    wave: &Wave,
    shared: &mut Shared,
    stored: Option<Origin>,
) -> Outcome {
    registers.set_results(&step.class, wave.exec());
    let Some(source) = shared.unset.source else { return Ok(()) };
    let loaded = Origin { site: step.address, source, is_computed: false };
    if carried_bytes(step.inst.op).is_some() && !step.class.has(Traits::GDS) {
        deliver(registers, step, wave, shared, loaded);
    }
    let escaped_lane = shared.unset.escaped_lane;
    shared.unset.clear();
    let Some(lane) = escaped_lane else { return Ok(()) };
    let what = if stored.is_some() { "is stored to global memory" } else { "is updated by an atomic" };
    shared.monitor.report(stored.unwrap_or(loaded).trap(what, step.address, shared.memory).in_lane(lane))
}

fn deliver(registers: &mut Registers, step: &Step, wave: &Wave, shared: &Shared, origin: Origin) {
    let rows = &shared.unset.rows;
    let plain = plain_move(step.inst.op);
    let placed = |bits: u32| {
        let Some(plain) = plain.filter(|plain| plain.data.bytes() < 4) else { return bits };
        let width = 8 * plain.data.bytes() as u32;
        let extended = if plain.data.is_signed() { sign_extend(bits.into(), width) as u32 } else { bits };
        match plain.portion {
            Portion::Whole => extended,
            Portion::Low => extended & 0xffff,
            Portion::High => extended << 16,
        }
    };
    for (word, code) in step.class.writes.iter().flat_map(|span| span.codes()).enumerate() {
        // A scalar load has its words in the lanes of the first row.
        let bits = match step.class.unit {
            Unit::ScalarMemory => [rows[0][word]; MAX_LANES],
            _ => rows.get(word).copied().unwrap_or([0; MAX_LANES]),
        };
        registers.assign(code, wave.exec(), &bits.map(placed), origin);
    }
}
