//! `s.buffer.load`. It is a scalar load if its operands are uniform and the chip has one of its size.

use smallvec::SmallVec;
use wavesmith_ir::{self as ir, Intrinsic, Opcode, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Op};
use wavesmith_mir::{Marks, Opd};
use wavesmith_support::Result;

use crate::context::{Context, Piece, Pieces};
use crate::emit::{read, salu};
use crate::intrinsic_call::Call;
use crate::intrinsics::buffer;
use crate::memory::policy::PolicyOperand;
use crate::memory::scalar_load;

/// How many instructions ahead a load looks for others that it can serve.
const NEIGHBOURHOOD: usize = 128;
/// The loads that can serve several, from the widest down.
const WIDE_LOADS: [Op; 4] = [S_BUFFER_LOAD_B512, S_BUFFER_LOAD_B256, S_BUFFER_LOAD_B128, S_BUFFER_LOAD_B64];

/// The offset of a scalar load is the sum of these.
struct Offset {
    /// It may be absent.
    register: Opd,
    held: i32,
}

pub fn select(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    let [descriptor, offset, policy] = call.fixed_operands(cx)?;
    let bytes = call.ty.bytes();
    let op = match bytes {
        1 => S_BUFFER_LOAD_U8,
        2 => S_BUFFER_LOAD_U16,
        4 => S_BUFFER_LOAD_B32,
        5..=8 => S_BUFFER_LOAD_B64,
        9..=12 if cx.supports(S_BUFFER_LOAD_B96) => S_BUFFER_LOAD_B96,
        // What lies past the end of the buffer reads as zero, so more than was asked for does no harm.
        9..=16 => S_BUFFER_LOAD_B128,
        17..=32 => S_BUFFER_LOAD_B256,
        33..=64 => S_BUFFER_LOAD_B512,
        _ => return cx.wrong_operands(),
    };
    if cx.ty(descriptor).bits() != 128 || cx.ty(offset).bits() != 32 {
        return cx.wrong_operands();
    }
    let policy = PolicyOperand::read(cx, policy)?;
    // The form that takes a pointer makes no promise that the memory stays as it is.
    let is_invariant = call.intrinsic == Intrinsic::S_BUFFER_LOAD;
    let marks = if is_invariant { Marks::INVARIANT } else { Marks::ORDERED };
    let is_served = cx.values.place(call.value).is_some();
    if is_invariant && (is_served || load_with_neighbours(cx, call, policy)) {
        return Ok(());
    }
    let pieces = if cx.supports(op) && !cx.is_divergent(descriptor) && !cx.is_divergent(offset) {
        let offset = split_offset(cx, op, offset);
        emit(cx, op, descriptor, offset, policy, marks)
    } else {
        let operands = buffer::Operands { descriptor, index: None, offset, scalar_offset: None, policy };
        buffer::load_bytes(cx, &operands, bytes, marks)
    };
    cx.values.set(call.value, &pieces[..call.ty.dwords() as usize]);
    Ok(())
}

/// The index of the dword that `load` reads, if it reads one at a constant offset, of the same buffer as `call`
/// and with the same policy.
fn dword_index(cx: &Context<'_>, call: Call<'_>, load: Value) -> Option<u64> {
    let inst = &cx.body[load];
    if inst.intrinsic() != Some(call.intrinsic) || inst.ty.bits() != 32 {
        return None;
    }
    let &[descriptor, offset, policy] = cx.body.operands(inst) else { return None };
    let &[own_descriptor, _, own_policy] = call.operands else { return None };
    let offset = cx.body.constant(offset)?;
    let is_alike = descriptor == own_descriptor && cx.body.constant(policy) == cx.body.constant(own_policy);
    (is_alike && offset % 4 == 0).then_some(offset / 4)
}

/// If the block goes on to load every dword of an aligned run around this one, serves all those loads with one
/// instruction. Returns whether it did.
fn load_with_neighbours(cx: &mut Context<'_>, call: Call<'_>, policy: PolicyOperand) -> bool {
    let descriptor = call.operands[0];
    let Some(own) = dword_index(cx, call, call.value) else { return false };
    if cx.is_divergent(descriptor) {
        return false;
    }
    let loads: SmallVec<[(Value, u64); 16]> = (call.value.0..cx.body.blocks[cx.block.index()].end)
        .take(NEIGHBOURHOOD)
        .map(Value)
        .filter(|&load| cx.values.place(load).is_none())
        .filter_map(|load| Some((load, dword_index(cx, call, load)?)))
        .collect();
    let target = cx.target;
    let run_of = |op: Op| {
        let len = u64::from(op.dst_type(0).len(target));
        let first = own - own % len;
        first..first + len
    };
    let is_wanted = |&op: &Op| run_of(op).all(|dword| loads.iter().any(|&(_, index)| index == dword));
    let Some(op) = WIDE_LOADS.into_iter().find(is_wanted) else { return false };
    let run = run_of(op);
    let Some(held) = held_offset(cx, op, 4 * run.start) else { return false };
    let pieces = emit(cx, op, descriptor, Offset { register: Opd::NONE, held }, policy, Marks::INVARIANT);
    for (load, index) in loads {
        if run.contains(&index) {
            cx.values.set(load, &[pieces[(index - run.start) as usize]]);
        }
    }
    true
}

/// The offset, if the instruction can hold it.
fn held_offset(cx: &Context<'_>, op: Op, offset: u64) -> Option<i32> {
    let offset = i32::try_from(offset).ok()?;
    let fits = cx.target.offset_range(op).contains(&offset)
        && (cx.has(Feature::ScalarOffsetInBytes) || offset % 4 == 0);
    fits.then_some(offset)
}

fn split_offset(cx: &mut Context<'_>, op: Op, offset: Value) -> Offset {
    if let Some(held) = cx.body.constant(offset).and_then(|constant| held_offset(cx, op, constant)) {
        return Offset { register: Opd::NONE, held };
    }
    // The hardware does not wrap the sum around.
    if let Some((rest, constant)) = cx.matches_with_constant(offset, Opcode::Add)
        && cx.body[offset].flags.contains(ir::Flags::NUW)
        && cx.has(Feature::ScalarOffsetPlusRegister)
        && let Some(held) = held_offset(cx, op, constant)
    {
        return Offset { register: read::sgprs(cx, rest), held };
    }
    Offset { register: read::sgprs(cx, offset), held: 0 }
}

fn emit(
    cx: &mut Context<'_>,
    op: Op,
    descriptor: Value,
    offset: Offset,
    policy: PolicyOperand,
    marks: Marks,
) -> Pieces {
    let dst = salu::new_destination(cx, op);
    let mut load = scalar_load::make(op, dst, read::sgprs(cx, descriptor), offset.register, offset.held);
    load.cache = policy.scalar_bits(cx);
    cx.mir.push(load.marked(marks));
    Piece::all(dst)
}
