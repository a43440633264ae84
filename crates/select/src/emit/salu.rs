//! Scalar ALU instructions. Their sources must be uniform, and become inline constants, one literal or SGPRs.

use wavesmith_isa::op::*;
use wavesmith_isa::{Op, OperandType, inline_constant};
use wavesmith_mir::{Bank, Inst, Kind, Marks, Opd, Payload};

use crate::context::{Context, Src};
use crate::emit::copy;

/// The 32 bits that stand for a constant in a slot of this type and length, if any do.
pub fn literal_for(bits: u64, ty: OperandType, len: u32) -> Option<u32> {
    match ty {
        _ if len == 1 => Some(bits as u32),
        // The literal is the high half.
        OperandType::F64 => (bits as u32 == 0).then_some((bits >> 32) as u32),
        OperandType::PackedB32 | OperandType::PackedF32 => None,
        // Zero and sign extension agree on these.
        _ => (bits <= i32::MAX as u64).then_some(bits as u32),
    }
}

/// An instruction with legal sources. It is not yet emitted, but any copies of its sources are.
pub fn make(cx: &mut Context<'_>, op: Op, dst: Opd, sources: &[Src]) -> Inst {
    let mut inst = Inst::new(op, dst, &[]);
    for (slot, &src) in sources.iter().enumerate() {
        if !src.is_constant() && !cx.is_vector_src(src) {
            inst.src[slot] = src.opd;
            continue;
        }
        let ty = op.src_type(slot);
        let len = u32::from(ty.len(cx.target));
        inst.src[slot] = if !src.is_constant() {
            copy::source_to(cx, src, len, Bank::Scalar)
        } else if let Some(code) = inline_constant(src.bits, ty, cx.target) {
            Opd::physical(code, len)
        } else if let Some(bits) = literal_for(src.bits, ty, len)
            && (!inst.has_literal() || inst.literal() == bits)
        {
            inst.payload = Payload::Literal(bits);
            Opd::LITERAL
        } else {
            copy::source_to(cx, src, len, Bank::Scalar)
        };
    }
    inst
}

/// Emits an instruction with a new destination, which it returns.
#[inline]
pub fn emit(cx: &mut Context<'_>, op: Op, sources: &[Src]) -> Opd {
    let dst = new_destination(cx, op);
    let inst = make(cx, op, dst, sources);
    cx.mir.push(inst);
    dst
}

/// New SGPRs for the result of `op`.
#[inline]
pub fn new_destination(cx: &mut Context<'_>, op: Op) -> Opd {
    cx.mir.sgpr(u32::from(op.dst_type(0).len(cx.target)))
}

/// Emits `inst` with `m0` set to a uniform value. A later pass deletes the writes of `m0` that are redundant.
pub fn push_with_m0(cx: &mut Context<'_>, m0: Src, inst: Inst) {
    let set = make(cx, S_MOV_B32, Opd::M0, &[m0]);
    cx.mir.push_glued(&[set, inst]);
}

/// An instruction that turns `scc` into a boolean in new SGPRs. It is not yet emitted.
pub fn make_flag_from_scc(cx: &mut Context<'_>) -> Inst {
    let flag = cx.mir.sgpr(cx.mask_len());
    Inst::new(cx.lane_ops.select, flag, &[Opd::int(-1), Opd::ZERO])
}

/// Emits an instruction that reads some state of the machine, and so stays where it is.
pub fn read_state(cx: &mut Context<'_>, op: Op, immediate: u16) -> Opd {
    let dst = new_destination(cx, op);
    cx.mir.push_pinned(Inst::new(op, dst, &[]).with(Payload::Immediate(immediate)));
    dst
}

/// Asks for a value with `s_sendmsg_rtn`. The answer arrives as a scalar load's does.
pub fn read_message(cx: &mut Context<'_>, dwords: u32, message: u16) -> Opd {
    let op = if dwords == 1 { S_SENDMSG_RTN_B32 } else { S_SENDMSG_RTN_B64 };
    let dst = read_state(cx, op, message);
    cx.mir.last().kind = Kind::Smem;
    dst
}

/// An `s_setreg` of the packed `field`. Nothing moves across it, since it may change how any float instruction rounds.
pub fn make_setreg(op: Op, field: u16, bits: Opd) -> Inst {
    let inst = Inst::new(op, Opd::NONE, &[bits]).with(Payload::Immediate(field));
    Inst { kind: Kind::Control, ..inst }.marked(Marks::EFFECT | Marks::PINNED)
}
