//! Stack slots, dynamic allocations and the stack pointer.

use wavesmith_ir::{self as ir, Value};
use wavesmith_isa::op::*;
use wavesmith_mir::{Marks, Opd, abi};

use crate::alu::bits;
use crate::context::{Context, Piece};
use crate::control::waterfall;
use crate::emit::{read, salu};

/// The private address of byte `offset` of what the stack register `base` points at. A frame with no base starts at 0.
pub fn pointer(cx: &mut Context<'_>, base: Option<Opd>, offset: u32) -> Piece {
    let Some(mut base) = base else { return Piece::Const(offset) };
    // On some chips, the stack registers count the bytes of the whole wave.
    let shift = cx.inputs.stack_shift(cx.target);
    if shift != 0 {
        base = salu::emit(cx, S_LSHR_B32, &[base.into(), shift.into()]);
    }
    // Even an offset of 0 is added, since the stack pointer may move.
    Piece::of(salu::emit(cx, S_ADD_I32, &[base.into(), offset.into()]))
}

/// The private address of byte `offset` of the function's frame.
pub fn in_frame(cx: &mut Context<'_>, offset: u32) -> Piece {
    pointer(cx, cx.inputs.frame_base(cx.function), offset)
}

/// The private address of the top of the stack.
pub fn top(cx: &mut Context<'_>) -> Piece {
    pointer(cx, Some(abi::STACK_POINTER), 0)
}

pub fn set_top(cx: &mut Context<'_>, address: Piece) {
    let shift = cx.inputs.stack_shift(cx.target);
    let set = salu::make(cx, S_LSHL_B32, abi::STACK_POINTER, &[address.into(), shift.into()]);
    cx.mir.push_pinned(set);
}

fn round_up(cx: &mut Context<'_>, address: Piece, align: u32) -> Piece {
    let raised = salu::emit(cx, S_ADD_I32, &[address.into(), (align - 1).into()]);
    bits::mask(cx, Piece::of(raised), !(align - 1))
}

fn alignment(inst: &ir::Inst) -> u32 {
    const LARGEST_LOG2: u32 = 30;
    1 << inst.stack_slot().align_log2.min(LARGEST_LOG2)
}

pub fn alloca(cx: &mut Context<'_>, value: Value, inst: &ir::Inst) {
    let bytes = inst.stack_slot().bytes;
    let align = alignment(inst);
    let is_overaligned = cx.inputs.frame_base(cx.function).is_some() && align > abi::STACK_ALIGN;
    let address = if is_overaligned {
        let offset = cx.mir.code.frame.allocate(bytes.saturating_add(align), abi::STACK_ALIGN);
        let start = in_frame(cx, offset);
        round_up(cx, start, align)
    } else {
        let offset = cx.mir.code.frame.allocate(bytes, align.max(4));
        in_frame(cx, offset)
    };
    cx.values.set(value, &[address]);
}

pub fn dynamic_alloca(cx: &mut Context<'_>, value: Value, inst: &ir::Inst) {
    let mut bytes = read::low(cx, inst.args[0]);
    if cx.is_divergent(inst.args[0]) {
        // The wave has one stack pointer, so every lane gets as much as any asks for.
        bytes = waterfall::reduce(cx, S_MAX_U32, 0, bytes);
    }
    let first_inst = cx.mir.position();
    let top = top(cx);
    let start = round_up(cx, top, alignment(inst));
    let end = salu::emit(cx, S_ADD_I32, &[start.into(), bytes.into()]);
    let end = round_up(cx, Piece::of(end), abi::STACK_ALIGN);
    set_top(cx, end);
    cx.mir.mark_from(first_inst, Marks::PINNED);
    cx.values.set(value, &[start]);
}
