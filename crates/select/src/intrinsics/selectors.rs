//! Intrinsics that are one vector ALU instruction, and end with constants that pick parts or set modifiers.
//!
//! The instruction's row says how many operands are sources. If it writes only part of its destination, one more
//! operand is the old value of that.

use wavesmith_ir::{Family, Intrinsic, Type, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::{Accepts, Feature, Flags, Form, Op, Traits, scales_blocks_of_16};
use wavesmith_mir::{Bank, Inst, Marks, Payload};
use wavesmith_support::Result;

use crate::context::Context;
use crate::emit::{read, valu};
use crate::intrinsic_call::Call;

/// The `op_sel` that picks a byte of the first source.
pub fn source_byte(byte: u8) -> u8 {
    byte % 4
}

/// The `op_sel` that picks a byte of the destination.
pub fn destination_byte(byte: u8) -> u8 {
    (byte % 4) << 2
}

pub fn select(cx: &mut Context<'_>, call: Call<'_>, op: Op) -> Result<()> {
    if !cx.supports(op) {
        return call.unsupported(cx);
    }
    let keeps_rest = op.is(Flags::READS_DST);
    let Some((data, constants)) = call.operands.split_at_checked(valu::arity(op) + usize::from(keeps_rest))
    else {
        return cx.wrong_operands();
    };
    if call.ty.dwords() != u32::from(cx.target.dst_len(op, 0)) {
        return cx.wrong_operands();
    }
    let is_scaled = call.intrinsic.family() == Family::ScaledConversion;
    let has_old_first = is_scaled || matches!(op, V_CVT_SR_F16_F32 | V_CVT_SR_BF16_F32);
    let (sources, old) = match data {
        [old, sources @ ..] if keeps_rest && has_old_first => (sources, Some(*old)),
        [sources @ .., old] if keeps_rest => (sources, Some(*old)),
        _ => (data, None),
    };

    cx.accesses.note_write(call.value);
    let dst = cx.mir.vgpr(call.ty.dwords());
    let mut inst = Inst::new(op, dst, &[]);
    // A literal would take the place of a selector, so constants go through registers.
    for (slot, &source) in sources.iter().enumerate() {
        if cx.width(cx.ty(source)) != u32::from(cx.target.src_len(op, slot)) {
            return cx.wrong_operands();
        }
        let bank =
            if op.shape().src[slot].accepts.contains(Accepts::VGPR) { Bank::Vector } else { Bank::Scalar };
        inst.src[slot] = read::in_bank(cx, source, bank);
    }
    if let Some(old) = old {
        valu::tie_to(&mut inst, read::vgprs(cx, old));
    }
    apply_constants(cx, &mut inst, constants)?;
    if is_e5m3(call.intrinsic) {
        // These conversions cannot clamp, and the bit picks their other format.
        if !cx.target.traits(op).contains(Traits::CLAMP) {
            return cx.unsupported("the format e5m3");
        }
        inst.marks |= Marks::CLAMP;
    }
    inst.marks.set(Marks::EARLY, is_scaled || dst.len() > 1);
    inst.marks.set(Marks::CONVERGENT, op.is(Flags::CROSS_LANE));
    if op.is(Flags::PACKED) {
        inst.op_sel_hi = valu::ALL_SOURCES;
    }
    cx.mir.push(inst);
    cx.values.bind(call.value, dst);
    Ok(())
}

fn is_e5m3(intrinsic: Intrinsic) -> bool {
    matches!(
        intrinsic,
        Intrinsic::CVT_F32_FP8_E5M3 | Intrinsic::CVT_PK_FP8_F32_E5M3 | Intrinsic::CVT_SR_FP8_F32_E5M3
    )
}

fn apply_constants(cx: &Context<'_>, inst: &mut Inst, constants: &[Value]) -> Result<()> {
    let op = inst.op;
    let traits = cx.target.traits(op);
    let has_selector = traits.intersects(Traits::BYTE_SEL | Traits::SCALE_SEL | Traits::BITOP3);
    for &constant in constants {
        let number = cx.immediate(constant)? as u8;
        let is_flag = cx.ty(constant) == Type::I1;
        if is_flag && op.is(Flags::READS_DST) {
            inst.op_sel |= number * Inst::DESTINATION_HIGH;
        } else if is_flag {
            inst.marks.set(Marks::CLAMP, number != 0);
        } else if !has_selector {
            // If a flag for the destination's half follows, the byte is the source's.
            inst.op_sel = if constants.len() == 2 { source_byte(number) } else { destination_byte(number) };
        } else if number != 0 {
            inst.payload = Payload::Selector(number);
            // Only the long encoding has room for it.
            if cx.target.has_form(op, Form::Vop3) {
                inst.form = Form::Vop3;
            }
        }
    }
    if traits.contains(Traits::SCALE_SEL)
        && cx.has(Feature::Block16ConversionBug)
        && scales_blocks_of_16(op, inst.selector())
    {
        return cx.unsupported("a conversion with one scale for each 16 values");
    }
    Ok(())
}
