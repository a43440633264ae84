//! Intrinsics that are one vector ALU instruction, with the operands as its sources.

use smallvec::SmallVec;
use wavesmith_ir::{Intrinsic, Type, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Flags, Form, Format, Op, OperandType, Traits};
use wavesmith_mir::{Inst, Marks, Opd, Payload};
use wavesmith_support::Result;

use crate::alu::{bits, compare, modifiers};
use crate::context::{Context, Piece, Src};
use crate::emit::{copy, read, valu};
use crate::intrinsic_call::Call;
use crate::intrinsics::selectors;

/// The sources of `op`, with the signs of floats folded into modifiers where it has those.
fn sources(cx: &mut Context<'_>, op: Op, operands: &[Value]) -> Result<SmallVec<[Src; 3]>> {
    let fits = |(slot, &operand): (usize, &Value)| {
        cx.width(cx.ty(operand)) == u32::from(op.src_type(slot).len(cx.target))
    };
    if operands.len() != valu::arity(op) || !operands.iter().enumerate().all(fits) {
        return cx.wrong_operands();
    }
    let is_dot = op.is(Flags::DOT);
    let traits = cx.target.traits(op);
    let slots_with_modifiers = if is_dot { 0 } else { traits.neg_mask() & traits.abs_mask() };
    let source = |(slot, &operand): (usize, &Value)| {
        let ty = cx.ty(operand);
        if ty.dwords() > 2 {
            read::vgprs(cx, operand).into()
        } else if slots_with_modifiers >> slot & 1 != 0 && matches!(ty, Type::F32 | Type::F64) {
            modifiers::src(cx, operand)
        } else if is_dot && ty.is_vector() && read::src(cx, operand).is_constant() {
            // What a constant means to a dot product differs between chips.
            read::sgprs(cx, operand).into()
        } else {
            read::src(cx, operand)
        }
    };
    Ok(operands.iter().enumerate().map(source).collect())
}

fn emit(cx: &mut Context<'_>, op: Op, operands: &[Value]) -> Result<Opd> {
    let sources = sources(cx, op, operands)?;
    let result = valu::emit(cx, op, &sources);
    if matches!(op, V_QSAD_PK_U16_U8 | V_MQSAD_PK_U16_U8 | V_MQSAD_U32_U8) {
        // These write part of their result before they have read all of their sources.
        cx.mir.last().marks |= Marks::EARLY;
    }
    Ok(result)
}

pub fn plain(cx: &mut Context<'_>, call: Call<'_>, op: Op) -> Result<()> {
    let ty = cx.ty(call.operands[0]);
    let is_misread = ty == Type::BF16 || ty == Type::F16 && op.src_type(0) == OperandType::F32;
    if is_misread || call.ty.dwords() != u32::from(op.dst_type(0).len(cx.target)) {
        return call.unsupported(cx);
    }
    let result = emit(cx, op, call.operands)?;
    cx.values.bind(call.value, result);
    Ok(())
}

/// The instruction of a float intrinsic whose first operand has type `ty`.
fn float_instruction(cx: &Context<'_>, intrinsic: Intrinsic, ty: Type) -> Option<Op> {
    let any_width = |ops: [Op; 3]| Some(modifiers::by_width(ty, ops));
    let up_to_f32 = |half: Op, single: Op| match ty.bits() {
        16 => Some(half),
        32 => Some(single),
        _ => None,
    };
    match intrinsic {
        Intrinsic::RCP => any_width([V_RCP_F16, V_RCP_F32, V_RCP_F64]),
        Intrinsic::RSQ => any_width([V_RSQ_F16, V_RSQ_F32, V_RSQ_F64]),
        Intrinsic::SQRT => any_width([V_SQRT_F16, V_SQRT_F32, V_SQRT_F64]),
        Intrinsic::FRACT => any_width([V_FRACT_F16, V_FRACT_F32, V_FRACT_F64]),
        Intrinsic::FREXP_MANT => any_width([V_FREXP_MANT_F16, V_FREXP_MANT_F32, V_FREXP_MANT_F64]),
        Intrinsic::FREXP_EXP => any_width([V_FREXP_EXP_I16_F16, V_FREXP_EXP_I32_F32, V_FREXP_EXP_I32_F64]),
        Intrinsic::DIV_FIXUP => {
            let half = if cx.supports(V_DIV_FIXUP_F16) { V_DIV_FIXUP_F16 } else { V_DIV_FIXUP_LEGACY_F16 };
            any_width([half, V_DIV_FIXUP_F32, V_DIV_FIXUP_F64])
        }
        Intrinsic::EXP2 => up_to_f32(V_EXP_F16, V_EXP_F32),
        Intrinsic::LOG => up_to_f32(V_LOG_F16, V_LOG_F32),
        Intrinsic::SIN => up_to_f32(V_SIN_F16, V_SIN_F32),
        Intrinsic::COS => up_to_f32(V_COS_F16, V_COS_F32),
        Intrinsic::TANH => up_to_f32(V_TANH_F16, V_TANH_F32),
        Intrinsic::FMED3 => up_to_f32(V_MED3_F16, V_MED3_F32),
        Intrinsic::FMAD_FTZ => up_to_f32(V_MAD_F16, V_MAD_F32),
        Intrinsic::TRIG_PREOP => (ty == Type::F64).then_some(V_TRIG_PREOP_F64),
        Intrinsic::RSQ_CLAMP => Some(if ty == Type::F64 { V_RSQ_CLAMP_F64 } else { V_RSQ_CLAMP_F32 }),
        _ => None,
    }
}

fn bfloat_instruction(intrinsic: Intrinsic) -> Option<Op> {
    match intrinsic {
        Intrinsic::RCP => Some(V_RCP_BF16),
        Intrinsic::RSQ => Some(V_RSQ_BF16),
        Intrinsic::SQRT => Some(V_SQRT_BF16),
        Intrinsic::EXP2 => Some(V_EXP_BF16),
        Intrinsic::LOG => Some(V_LOG_BF16),
        Intrinsic::SIN => Some(V_SIN_BF16),
        Intrinsic::COS => Some(V_COS_BF16),
        Intrinsic::TANH => Some(V_TANH_BF16),
        _ => None,
    }
}

pub fn overloaded(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    let ty = cx.ty(call.operands[0]);
    let result = match call.intrinsic {
        Intrinsic::BITOP3 => {
            return selectors::select(cx, call, if ty == Type::I16 { V_BITOP3_B16 } else { V_BITOP3_B32 });
        }
        Intrinsic::MUL_U24 => multiply_24(cx, call, V_MUL_U32_U24, V_MUL_HI_U32_U24)?,
        Intrinsic::MUL_I24 => multiply_24(cx, call, V_MUL_I32_I24, V_MUL_HI_I32_I24)?,
        Intrinsic::CLASS => {
            let [operand, classes] = call.fixed_operands(cx)?;
            let classes = read::src(cx, classes);
            compare::class(cx, operand, classes)
        }
        Intrinsic::RSQ_CLAMP if !cx.supports(V_RSQ_CLAMP_F32) => clamped_rsq(cx, call.operands[0]),
        _ if ty == Type::BF16 => {
            let Some(op) = bfloat_instruction(call.intrinsic) else { return call.unsupported(cx) };
            return selectors::select(cx, call, op);
        }
        _ => {
            let Some(op) = float_instruction(cx, call.intrinsic, ty) else { return call.unsupported(cx) };
            return plain(cx, call, op);
        }
    };
    cx.values.bind(call.value, result);
    Ok(())
}

fn multiply_24(cx: &mut Context<'_>, call: Call<'_>, low: Op, high: Op) -> Result<Opd> {
    let low = emit(cx, low, call.operands)?;
    if call.ty != Type::I64 {
        return Ok(low);
    }
    let high = emit(cx, high, call.operands)?;
    Ok(copy::to_vgprs(cx, &[low, high].map(Piece::of)))
}

/// A reciprocal square root that gives the largest finite number in place of an infinity.
fn clamped_rsq(cx: &mut Context<'_>, operand: Value) -> Opd {
    let is_double = cx.ty(operand) == Type::F64;
    let [rsq, min, max] =
        if is_double { [V_RSQ_F64, V_MIN_F64, V_MAX_F64] } else { [V_RSQ_F32, V_MIN_F32, V_MAX_F32] };
    let largest = if is_double { Src::constant(f64::MAX.to_bits()) } else { Src::float(f32::MAX) };
    let src = modifiers::src(cx, operand);
    let root = valu::emit(cx, rsq, &[src]);
    let capped = valu::emit(cx, min, &[largest, root.into()]);
    valu::emit(cx, max, &[Src { neg: true, ..largest }, capped.into()])
}

pub fn dot(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    let mut op = call.opcode();
    let mut signed_factors = None;
    let (operands, clamps) = match *call.operands {
        [a, b, sum] => ([a, b, sum], false),
        [a, b, sum, clamps] => ([a, b, sum], cx.immediate_flag(clamps)?),
        [a_signed, a, b_signed, b, sum, clamps] => {
            signed_factors = Some([cx.immediate_flag(a_signed)?, cx.immediate_flag(b_signed)?]);
            ([a, b, sum], cx.immediate_flag(clamps)?)
        }
        _ => return cx.wrong_operands(),
    };
    // Some chips have only the instructions for mixed signs.
    if matches!(op, V_DOT4_I32_I8 | V_DOT8_I32_I4) && !cx.supports(op) {
        op = if op == V_DOT4_I32_I8 { V_DOT4_I32_IU8 } else { V_DOT8_I32_IU4 };
        signed_factors = Some([true, true]);
    }
    let sources = sources(cx, op, &operands)?;
    let result = if clamps { valu::emit_clamped(cx, op, &sources) } else { valu::emit(cx, op, &sources) };
    if cx.target.traits(op).contains(Traits::OP_SEL) && cx.target.format(op) == Some(Format::Vop3p) {
        cx.mir.last().op_sel_hi = valu::ALL_SOURCES;
    }
    // In the instructions for mixed signs, `neg` says which factors have a sign.
    if let Some(signed_factors) = signed_factors {
        cx.mir.last().neg = valu::slot_bits(signed_factors);
    }
    cx.values.bind(call.value, result);
    Ok(())
}

/// A conversion from or to small floats, whose last operand says which part of a register holds them.
pub fn convert_part(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    let op = call.opcode();
    if matches!(op, V_CVT_SR_FP8_F32 | V_CVT_SR_BF8_F32) && !cx.has(Feature::Fp8ByteInOpSel) {
        return selectors::select(cx, call, op);
    }
    let [ref operands @ .., part] = *call.operands else { return cx.wrong_operands() };
    let part = cx.immediate(part)? as u8;
    let destination_half = part * Inst::DESTINATION_HIGH;
    let result = match (op, operands) {
        (V_CVT_F32_FP8 | V_CVT_F32_BF8, &[packed]) => unpack(cx, op, packed, 8, part),
        (V_CVT_PK_F32_FP8 | V_CVT_PK_F32_BF8, &[packed]) => unpack(cx, op, packed, 16, part),
        (V_CVT_PK_FP8_F32 | V_CVT_PK_BF8_F32, [sources @ .., old]) => {
            into_part(cx, op, sources, *old, destination_half)?
        }
        (V_CVT_SR_FP8_F32 | V_CVT_SR_BF8_F32, [sources @ .., old]) => {
            into_part(cx, op, sources, *old, selectors::destination_byte(part))?
        }
        (
            V_CVT_SCALEF32_PK_FP8_F32
            | V_CVT_SCALEF32_PK_BF8_F32
            | V_CVT_SCALEF32_PK_FP8_F16
            | V_CVT_SCALEF32_PK_BF8_F16
            | V_CVT_SCALEF32_PK_FP8_BF16
            | V_CVT_SCALEF32_PK_BF8_BF16,
            [old, sources @ ..],
        ) => into_part(cx, op, sources, *old, destination_half)?,
        // The rest scale a part of their first source.
        _ => {
            let result = emit(cx, op, operands)?;
            cx.mir.last().op_sel = selectors::source_byte(part);
            result
        }
    };
    cx.values.bind(call.value, result);
    Ok(())
}

/// Converts the field of `width` bits that has this index.
fn unpack(cx: &mut Context<'_>, op: Op, packed: Value, width: u32, index: u8) -> Opd {
    let whole = read::low(cx, packed);
    let field = bits::lshr(cx, whole, u32::from(index) * width % 32);
    let field = copy::to_vgprs(cx, &[field]);
    let result = valu::emit(cx, op, &[field.into()]);
    if cx.has(Feature::Fp8ConvertNeedsSdwa) {
        let inst = cx.mir.last();
        inst.form = Form::Sdwa;
        inst.payload = Payload::Sdwa([if width == 16 { valu::sdwa::WORD_0 } else { valu::sdwa::BYTE_0 }, 0]);
    }
    result
}

/// Emits a conversion that writes the part that `op_sel` picks, and keeps the rest of `old`.
fn into_part(cx: &mut Context<'_>, op: Op, sources: &[Value], old: Value, op_sel: u8) -> Result<Opd> {
    let old = read::low(cx, old);
    let kept = (old != Piece::Undef).then(|| copy::to_vgprs(cx, &[old]));
    let result = emit(cx, op, sources)?;
    cx.mir.last().op_sel = op_sel;
    if let Some(kept) = kept {
        valu::tie_to(cx.mir.last(), kept);
    }
    Ok(result)
}
