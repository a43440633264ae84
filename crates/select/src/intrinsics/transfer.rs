//! Copies between memory and LDS that pass through no register.

use wavesmith_ir::{Intrinsic, Opcode, Space, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::wait::Depctr;
use wavesmith_isa::{Feature, Flags, Op};
use wavesmith_mir::{Inst, Kind, Marks, Opd, Payload, Waits};
use wavesmith_support::Result;

use crate::context::{Context, Piece};
use crate::emit::{read, salu};
use crate::intrinsic_call::Call;
use crate::memory::address::Address;
use crate::memory::opcodes::MemoryKind;
use crate::memory::policy::PolicyOperand;
use crate::memory::{address, opcodes, ordering};

/// A load from global memory to LDS, or one of the marks with which a program waits for the asynchronous ones.
pub fn load_to_lds(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    match call.intrinsic {
        Intrinsic::ASYNCMARK => cx.mir.push_ordered(Inst::pseudo(Kind::AsyncMark, Opd::NONE, &[])),
        Intrinsic::WAIT_ASYNCMARK => {
            let [kept] = call.fixed_operands(cx)?;
            let kept = Payload::KeptMarks(cx.immediate(kept)? as u16);
            cx.mir.push_ordered(Inst::pseudo(Kind::AsyncWait, Opd::NONE, &[]).with(kept));
        }
        Intrinsic::GLOBAL_LOAD_ASYNC_LDS | Intrinsic::LOAD_ASYNC_TO_LDS => {
            global_load(cx, call, Marks::ASYNC)?
        }
        _ => global_load(cx, call, Marks::empty())?,
    }
    Ok(())
}

/// The bytes that a load to LDS moves for each lane.
pub fn lds_load_size(cx: &Context<'_>, size: Value) -> Result<u32> {
    match cx.immediate(size)? {
        _ if !cx.has(Feature::VmemToLdsLoad) => cx.unsupported("a load to LDS"),
        size @ (1 | 2 | 4) => Ok(size as u32),
        size @ (12 | 16) if cx.has(Feature::WideLoadsToLds) => Ok(size as u32),
        size => cx.unsupported(format_args!("a load of {size} bytes to LDS")),
    }
}

fn global_load(cx: &mut Context<'_>, call: Call<'_>, marks: Marks) -> Result<()> {
    let [pointer, lds, size, offset, policy] = call.fixed_operands(cx)?;
    if !matches!(cx.ty(pointer).space(), Space::GLOBAL | Space::FLAT) {
        return cx.unsupported("a load to LDS through this kind of pointer");
    }
    let bytes = lds_load_size(cx, size)?;
    let dedicated = match bytes {
        1 => GLOBAL_LOAD_LDS_UBYTE,
        2 => GLOBAL_LOAD_LDS_USHORT,
        4 => GLOBAL_LOAD_LDS_DWORD,
        12 => GLOBAL_LOAD_LDS_DWORDX3,
        _ => GLOBAL_LOAD_LDS_DWORDX4,
    };
    // On other chips it is a bit of an ordinary load.
    let op = if cx.supports(dedicated) { dedicated } else { opcodes::load(MemoryKind::Global, bytes, false) };
    let address = Address { offset: cx.immediate(offset)? as i32, ..address::global_pointer(cx, pointer) };
    let mut load =
        address.instruction(op, Opd::NONE, Opd::NONE).marked(Marks::EFFECT | Marks::TO_LDS | marks);
    load.cache = PolicyOperand::read(cx, policy)?.bits(cx);
    push_load_to_lds(cx, call.value, load, lds);
    Ok(())
}

/// Emits the `load` of an intrinsic's `call`, with `m0` set to the address `lds`.
pub fn push_load_to_lds(cx: &mut Context<'_>, call: Value, mut load: Inst, lds: Value) {
    load.alias = cx.body[call].alias().into();
    let set = match cx.absorbs(lds, Opcode::PtrAdd).map(|sum| [sum.args[0], sum.args[1]]) {
        Some(terms) if terms.iter().all(|&term| read::is_scalar(cx, term)) && !is_constant(cx, lds) => {
            let terms = terms.map(|term| read::src(cx, term));
            salu::make(cx, S_ADD_I32, Opd::M0, &terms)
        }
        _ => {
            let address = read::src(cx, lds);
            salu::make(cx, S_MOV_B32, Opd::M0, &[address])
        }
    };
    cx.mir.push_glued(&[set, load]);
}

fn is_constant(cx: &mut Context<'_>, value: Value) -> bool {
    matches!(read::low(cx, value), Piece::Const(_))
}

/// A copy with a counter of its own, which the program itself waits for; or an arrival at a barrier in LDS.
pub fn select(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    let op = call.supported_opcode(cx)?;
    if op.is(Flags::STORE) {
        ordering::wait(cx, Waits::LDS_WRITES);
    }
    if matches!(op, TENSOR_LOAD_TO_LDS | TENSOR_STORE_FROM_LDS) {
        copy_tensor(cx, op, call.operands)
    } else if op.is(Flags::DS) {
        arrive(cx, call, op);
        Ok(())
    } else {
        copy_by_lanes(cx, op, call.operands)
    }
}

/// Emits a load, which a mask in `m0` may send to several workgroups of the cluster.
pub fn push_multicast(cx: &mut Context<'_>, load: Inst, workgroups: Option<Value>) {
    if let Some(workgroups) = workgroups {
        let mask = read::sgprs(cx, workgroups);
        salu::push_with_m0(cx, mask.into(), load);
    } else {
        cx.mir.push(load);
    }
}

/// Each lane has an address in memory and one in LDS, and the offset moves both.
fn copy_by_lanes(cx: &mut Context<'_>, op: Op, operands: &[Value]) -> Result<()> {
    let [pointer, lds, offset, policy, ref workgroups @ ..] = *operands else { return cx.wrong_operands() };
    let offset = cx.immediate(offset)? as i32;
    if !cx.target.offset_range(op).contains(&offset) {
        return cx.unsupported(format_args!("a copy at an offset of {offset}"));
    }
    let address = Address { offset, ..address::global_pointer(cx, pointer) };
    let mut copy =
        address.instruction(op, Opd::NONE, read::vgprs(cx, lds)).marked(Marks::EFFECT | Marks::ORDERED);
    copy.cache = PolicyOperand::read(cx, policy)?.bits(cx);
    push_multicast(cx, copy, workgroups.first().copied());
    Ok(())
}

/// The tensor's descriptor comes in groups of SGPRs. The first two are enough for two dimensions.
fn copy_tensor(cx: &mut Context<'_>, op: Op, operands: &[Value]) -> Result<()> {
    let [ref groups @ .., policy] = *operands else { return cx.wrong_operands() };
    let group_count = match *groups {
        [_, _] => 2,
        // No chip reads a fifth group yet.
        [_, _, third, fourth] | [_, _, third, fourth, _]
            if cx.ty(third).bits() == 128 && cx.ty(fourth).bits() == 128 =>
        {
            let are_unused = read::joined(cx, &[third, fourth]).iter().all(|&piece| piece == Piece::ZERO);
            if are_unused { 2 } else { 4 }
        }
        _ => return cx.wrong_operands(),
    };
    let mut copy = Inst::new(op, Opd::NONE, &[]);
    copy.cache = PolicyOperand::read(cx, policy)?.bits(cx);
    for (slot, &group) in groups[..group_count].iter().enumerate() {
        copy.src[slot] = read::sgprs(cx, group);
    }
    cx.mir.push_ordered(copy);
    Ok(())
}

fn arrive(cx: &mut Context<'_>, call: Call<'_>, op: Op) {
    const BARRIER_BYTES: u32 = 8;
    let address = address::lds(cx, call.operands[0], 0, BARRIER_BYTES);
    if let [_, count] = *call.operands {
        let state = cx.mir.vgpr(BARRIER_BYTES / 4);
        let count = read::vgprs(cx, count);
        cx.mir.push_ordered(address.instruction(op, state, count));
        return cx.values.bind(call.value, state);
    }
    // An erratum: no other access may still be reading its sources beside this one.
    let sources_read = Inst::control(S_WAITCNT_DEPCTR, Depctr::VmVsrc.set(Depctr::none(cx.target), 0));
    let arrival = address.instruction(op, Opd::NONE, Opd::NONE).marked(Marks::EFFECT | Marks::ORDERED);
    cx.mir.push_glued(&[sources_read, arrival, sources_read]);
}
