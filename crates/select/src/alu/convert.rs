//! Extensions of integers, and conversions between numbers.

use wavesmith_ir::{self as ir, Opcode, Type, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Op};
use wavesmith_mir::Opd;
use wavesmith_support::Result;

use crate::alu::narrow::Field;
use crate::alu::{bits, choose, mixed, modifiers, narrow, sub_dword};
use crate::context::{Context, Piece, Src};
use crate::emit::{copy, read, salu, valu};

/// `ZExt` or `SExt`.
pub fn extend(cx: &mut Context<'_>, value: Value, inst: &ir::Inst) {
    let operand = inst.args[0];
    let signed = inst.op == Opcode::SExt;
    let low = if cx.ty(operand) == Type::I1 {
        choose::extended_boolean(cx, operand, signed)
    } else {
        narrow::extended(cx, operand, signed)
    };
    if inst.ty.bits() <= 32 {
        return cx.values.set(value, &[low]);
    }
    let may_be_negative = signed && !cx.body.facts(value).is_non_negative();
    let high = if may_be_negative { bits::sign(cx, low) } else { Piece::ZERO };
    cx.values.set(value, &[low, high]);
}

/// A `Bitcast` only renames. But the bits of a uniform float that several instructions take apart move to an SGPR, so
/// that the scalar unit does that work.
pub fn bitcast(cx: &mut Context<'_>, value: Value, inst: &ir::Inst) {
    let operand = inst.args[0];
    let is_taken_apart = inst.ty == Type::I32 && cx.ty(operand) == Type::F32 && cx.uses(value).count > 1;
    if is_taken_apart && !cx.is_divergent(value) && !read::is_scalar(cx, operand) {
        let bits = read::sgprs(cx, operand);
        cx.values.bind(value, bits);
    } else {
        read::alias(cx, value, operand, 0);
    }
}

/// A conversion from or to a float.
pub fn numeric(cx: &mut Context<'_>, value: Value, inst: &ir::Inst) -> Result<()> {
    let operand = inst.args[0];
    if inst.ty == Type::BF16 && inst.op == Opcode::FpTrunc {
        let sources = [modifiers::src(cx, operand), Src::ZERO];
        let result = valu::emit(cx, V_CVT_PK_BF16_F32, &sources);
        cx.values.bind(value, result);
        return Ok(());
    }
    let op = match (inst.op, cx.ty(operand), inst.ty) {
        (Opcode::FpTrunc, Type::F32, Type::F16) => V_CVT_F16_F32,
        (Opcode::FpTrunc, Type::F64, Type::F32) => V_CVT_F32_F64,
        (Opcode::FpExt, Type::F16, Type::F32) => V_CVT_F32_F16,
        (Opcode::FpExt, Type::F32, Type::F64) => V_CVT_F64_F32,
        (Opcode::FpToSi, Type::F32, Type::I32) => V_CVT_I32_F32,
        (Opcode::FpToUi, Type::F32, Type::I32) => V_CVT_U32_F32,
        (Opcode::FpToSi, Type::F64, Type::I32) => V_CVT_I32_F64,
        (Opcode::FpToUi, Type::F64, Type::I32) => V_CVT_U32_F64,
        (Opcode::SiToFp, Type::I32, Type::F32) => V_CVT_F32_I32,
        (Opcode::UiToFp, Type::I32, Type::F32) => V_CVT_F32_U32,
        (Opcode::SiToFp, Type::I32, Type::F64) => V_CVT_F64_I32,
        (Opcode::UiToFp, Type::I32, Type::F64) => V_CVT_F64_U32,
        _ => return cx.illegal(inst),
    };
    if let Some(result) = on_scalar_unit(cx, op, operand) {
        cx.values.bind(value, result);
        return Ok(());
    }
    let fused = match op {
        V_CVT_F16_F32 => narrowing_multiply_add(cx, V_FMA_MIXLO_F16, operand),
        V_CVT_F32_U32 | V_CVT_F32_I32 => {
            byte_to_float(cx, operand).or_else(|| sub_dword::absorb_fields(cx, inst, 1))
        }
        _ => None,
    };
    let mut result = fused.unwrap_or_else(|| {
        let src = modifiers::src(cx, operand);
        valu::emit(cx, op, &[src])
    });
    // An integer division starts with this, and the scalar unit can do the rest of a uniform one. It can
    // also take over from several users of any other uniform integer.
    let starts_division =
        op == V_CVT_U32_F32 && matches!(cx.body[operand].op, Opcode::FMul | Opcode::Extract);
    let has_several_users = inst.ty == Type::I32 && cx.uses(value).count > 1;
    if (starts_division || has_several_users) && !cx.is_divergent(value) {
        result = copy::to_sgprs(cx, &[Piece::of(result)]);
    }
    cx.values.bind(value, result);
    Ok(())
}

/// Emits the scalar twin of the conversion `vector`, if the chip has one and it can read the operand.
fn on_scalar_unit(cx: &mut Context<'_>, vector: Op, operand: Value) -> Option<Opd> {
    let op = match vector {
        V_CVT_I32_F32 => S_CVT_I32_F32,
        V_CVT_U32_F32 => S_CVT_U32_F32,
        V_CVT_F32_I32 => S_CVT_F32_I32,
        V_CVT_F32_U32 => S_CVT_F32_U32,
        _ => return None,
    };
    (cx.supports(op) && read::is_scalar(cx, operand)).then(|| {
        let src = read::src(cx, operand);
        salu::emit(cx, op, &[src])
    })
}

/// A multiply-add or a multiplication that rounds straight to `f16`. It rounds once instead of twice, which only
/// contraction allows.
pub fn narrowing_multiply_add(cx: &mut Context<'_>, op: Op, operand: Value) -> Option<Opd> {
    let inst = cx.absorbs(operand, Opcode::Fma).or(cx.absorbs(operand, Opcode::FMul))?;
    let may_fuse = cx.has(Feature::FmaMix) && inst.flags.contains(ir::Flags::CONTRACT);
    may_fuse.then(|| mixed::multiply_add(cx, op, inst.args, false))
}

/// Converts an integer that is one byte of a register, without extracting it first.
fn byte_to_float(cx: &mut Context<'_>, operand: Value) -> Option<Opd> {
    let Field { piece, offset } = unsigned_byte(cx, operand)?;
    let op = match offset {
        0 => V_CVT_F32_UBYTE0,
        8 => V_CVT_F32_UBYTE1,
        16 => V_CVT_F32_UBYTE2,
        24 => V_CVT_F32_UBYTE3,
        _ => return None,
    };
    Some(valu::emit(cx, op, &[piece.into()]))
}

/// Where the eight bits lie that `value` extends with zeros, if it does.
fn unsigned_byte(cx: &mut Context<'_>, value: Value) -> Option<Field> {
    if let Some(extension) = cx.matches(value, Opcode::ZExt) {
        let byte = extension.args[0];
        return (cx.ty(byte) == Type::I8).then(|| narrow::field(cx, byte));
    }
    let (masked, 0xff) = cx.matches_with_constant(value, Opcode::And)? else { return None };
    Some(match cx.matches_with_constant(masked, Opcode::LShr) {
        Some((whole, offset @ (8 | 16 | 24))) => Field { piece: read::low(cx, whole), offset: offset as u32 },
        _ => Field { piece: read::low(cx, masked), offset: 0 },
    })
}
