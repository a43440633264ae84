//! The steps of a float division.

use wavesmith_ir::{Intrinsic, Type, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::{Operand, inline_constant};
use wavesmith_mir::{Inst, Opd};
use wavesmith_support::Result;

use crate::alu::modifiers;
use crate::context::{Context, Src};
use crate::emit::{read, valu};
use crate::intrinsic_call::Call;

pub fn select(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    let result = match call.intrinsic {
        Intrinsic::DIV_SCALE => return scale(cx, call),
        Intrinsic::DIV_FMAS => scaled_multiply_add(cx, call.fixed_operands(cx)?),
        Intrinsic::FDIV_FAST => fast_quotient(cx, call.fixed_operands(cx)?),
        _ => return call.unsupported(cx),
    };
    cx.values.bind(call.value, result);
    Ok(())
}

/// `div.scale`. Its second result says whether the quotient will have to be scaled back.
fn scale(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    let [numerator, denominator, scales_numerator] = call.fixed_operands(cx)?;
    let op = if cx.ty(numerator) == Type::F64 { V_DIV_SCALE_F64 } else { V_DIV_SCALE_F32 };
    // The first source has to be the same operand as one of the others, so neither may be copied on its own later.
    let [denominator, numerator] = [denominator, numerator].map(|operand| {
        let src = read::src(cx, operand);
        let is_inline = src.is_constant() && inline_constant(src.bits, op.src_type(0), cx.target).is_some();
        if is_inline { src } else { read::vgprs(cx, operand).into() }
    });
    let scaled = if cx.immediate_flag(scales_numerator)? { numerator } else { denominator };
    let result = valu::emit(cx, op, &[scaled, denominator, numerator]);
    if let Some(was_scaled) = cx.result(call.value, 1) {
        let mask = valu::new_mask(cx);
        cx.mir.last().dst[1] = mask;
        cx.values.bind(was_scaled, mask);
    }
    if let Some(scaled) = cx.result(call.value, 0) {
        cx.values.bind(scaled, result);
    }
    Ok(())
}

/// `div.fmas`, which finds in `vcc` the lanes whose result is to be scaled back.
fn scaled_multiply_add(cx: &mut Context<'_>, [a, b, c, was_scaled]: [Value; 4]) -> Opd {
    let ty = cx.ty(a);
    let op = if ty == Type::F64 { V_DIV_FMAS_F64 } else { V_DIV_FMAS_F32 };
    let sources = [a, b, c].map(|operand| modifiers::src(cx, operand));
    let dst = cx.mir.vgpr(ty.dwords());
    let mut fma = valu::make(cx, op, dst, &sources);
    let mask = read::sgprs(cx, was_scaled);
    let vcc = cx.mir.code.fixed_tuple(Operand::new(Operand::VCC_LO, cx.target.mask_len()));
    fma.src[3] = vcc;
    cx.mir.push_glued(&[Inst::copy(vcc, mask), fma]);
    dst
}

/// `fdiv.fast`. A huge divisor is scaled down first, so that its reciprocal is not flushed to zero.
fn fast_quotient(cx: &mut Context<'_>, operands: [Value; 2]) -> Opd {
    let huge = Src::float(2f32.powi(96));
    let scale_down = Src::float(2f32.powi(-32));
    let [dividend, divisor] = operands.map(|operand| modifiers::src(cx, operand));
    let is_huge = valu::emit(cx, V_CMP_LT_F32, &[huge, Src { neg: false, abs: true, ..divisor }]);
    let scale = valu::emit(cx, V_CNDMASK_B32, &[Src::float(1.0), scale_down, is_huge.into()]);
    let scaled = valu::emit(cx, V_MUL_F32, &[divisor, scale.into()]);
    let reciprocal = valu::emit(cx, V_RCP_F32, &[scaled.into()]);
    let quotient = valu::emit(cx, V_MUL_F32, &[dividend, reciprocal.into()]);
    valu::emit(cx, V_MUL_F32, &[scale.into(), quotient.into()])
}
