//! Floating-point arithmetic.

use smallvec::SmallVec;
use wavesmith_ir::{self as ir, Opcode, Type, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Op, Operand};
use wavesmith_mir::{Marks, Opd};
use wavesmith_support::Result;

use crate::alu::{bits, mixed, modifiers, packed, patterns};
use crate::context::{Context, Piece, Pieces, Src};
use crate::emit::{read, salu, valu};

/// The operand code of the inline constant 1.0. It follows those of 0.5 and -0.5.
const INLINE_ONE: u16 = Operand::FLOAT0 + 2;
/// Any exponent beyond this, either way, scales an `f16` as this one does.
const LARGEST_F16_SCALING: i32 = 64;

pub fn select(cx: &mut Context<'_>, value: Value, inst: &ir::Inst) -> Result<()> {
    if inst.ty.is_vector() {
        return packed::float(cx, value, inst);
    }
    let result = match on_scalar_unit(cx, inst).or_else(|| fuse(cx, inst)) {
        Some(result) => result,
        None => on_vector_unit(cx, inst)?,
    };
    cx.values.bind(value, result);
    Ok(())
}

fn on_scalar_unit(cx: &mut Context<'_>, inst: &ir::Inst) -> Option<Opd> {
    if inst.ty != Type::F32 || !cx.has(Feature::SaluFloat) {
        return None;
    }
    let op = match inst.op {
        Opcode::FAdd => S_ADD_F32,
        Opcode::FSub => S_SUB_F32,
        Opcode::FMul => S_MUL_F32,
        Opcode::Fma => S_FMAC_F32,
        Opcode::FMin => S_MIN_NUM_F32,
        Opcode::FMax => S_MAX_NUM_F32,
        Opcode::Floor => S_FLOOR_F32,
        Opcode::Ceil => S_CEIL_F32,
        Opcode::FTrunc => S_TRUNC_F32,
        Opcode::RoundEven => S_RNDNE_F32,
        _ => return None,
    };
    let operands = inst.args.into_iter().filter(|operand| operand.is_some());
    if !operands.clone().all(|operand| read::is_scalar(cx, operand)) {
        return None;
    }
    let mut sources: SmallVec<[Src; 3]> = operands.map(|operand| read::src(cx, operand)).collect();
    if op != S_FMAC_F32 {
        return Some(salu::emit(cx, op, &sources));
    }
    // The addend is what the destination starts out as.
    sources[2] = read::sgprs(cx, inst.args[2]).into();
    let sum = salu::emit(cx, op, &sources);
    cx.mir.last().marks |= Marks::TIED_2;
    Some(sum)
}

/// The instructions for `f16`, `f32` and `f64`.
fn instructions(cx: &Context<'_>, op: Opcode) -> [Op; 3] {
    match op {
        Opcode::FAdd => [V_ADD_F16, V_ADD_F32, V_ADD_F64],
        // No instruction subtracts `f64`s, so the second source is negated.
        Opcode::FSub => [V_SUB_F16, V_SUB_F32, V_ADD_F64],
        Opcode::FMul => [V_MUL_F16, V_MUL_F32, V_MUL_F64],
        Opcode::Fma if !cx.supports(V_FMA_F16) => [V_FMA_LEGACY_F16, V_FMA_F32, V_FMA_F64],
        Opcode::Fma => [V_FMA_F16, V_FMA_F32, V_FMA_F64],
        Opcode::FMin => [V_MIN_F16, V_MIN_F32, V_MIN_F64],
        Opcode::FMax => [V_MAX_F16, V_MAX_F32, V_MAX_F64],
        Opcode::Canonicalize if cx.has(Feature::MinMaxFlushDenormals) => [V_MAX_F16, V_MAX_F32, V_MAX_F64],
        Opcode::Canonicalize => [V_MUL_F16, V_MUL_F32, V_MUL_F64],
        Opcode::Floor => [V_FLOOR_F16, V_FLOOR_F32, V_FLOOR_F64],
        Opcode::Ceil => [V_CEIL_F16, V_CEIL_F32, V_CEIL_F64],
        Opcode::FTrunc => [V_TRUNC_F16, V_TRUNC_F32, V_TRUNC_F64],
        Opcode::RoundEven => [V_RNDNE_F16, V_RNDNE_F32, V_RNDNE_F64],
        Opcode::Ldexp => [V_LDEXP_F16, V_LDEXP_F32, V_LDEXP_F64],
        Opcode::FrexpMant => [V_FREXP_MANT_F16, V_FREXP_MANT_F32, V_FREXP_MANT_F64],
        Opcode::FrexpExp => [V_FREXP_EXP_I16_F16, V_FREXP_EXP_I32_F32, V_FREXP_EXP_I32_F64],
        _ => unreachable!("{op:?} is not float arithmetic"),
    }
}

fn on_vector_unit(cx: &mut Context<'_>, inst: &ir::Inst) -> Result<Opd> {
    let [a, b, c] = inst.args;
    let ty = cx.ty(a);
    let op = modifiers::by_width(ty, instructions(cx, inst.op));
    if ty == Type::BF16 || !cx.supports(op) {
        return cx.illegal(inst);
    }
    let first = modifiers::src(cx, a);
    Ok(match inst.op {
        Opcode::Canonicalize if cx.has(Feature::MinMaxFlushDenormals) => valu::emit(cx, op, &[first, first]),
        Opcode::Canonicalize => valu::emit(cx, op, &[Opd::physical(INLINE_ONE, ty.dwords()).into(), first]),
        Opcode::Ldexp => {
            let mut exponent = read::src(cx, b);
            // The instruction for `f16` reads only 16 bits of its exponent.
            if ty == Type::F16 && !cx.body.facts(b).fits_signed(16) {
                let [least, most] =
                    [-LARGEST_F16_SCALING, LARGEST_F16_SCALING].map(|bound| Src::from(bound as u32));
                exponent = valu::emit(cx, V_MED3_I32, &[exponent, least, most]).into();
            }
            valu::emit(cx, op, &[first, exponent])
        }
        Opcode::FrexpExp if ty == Type::F16 => {
            let exponent = valu::emit(cx, op, &[first]);
            valu::emit(cx, V_BFE_I32, &[exponent.into(), 0.into(), 16.into()])
        }
        Opcode::Fma => {
            let sources = [first, modifiers::src(cx, b), modifiers::src(cx, c)];
            valu::emit(cx, op, &sources)
        }
        Opcode::FAdd | Opcode::FSub | Opcode::FMul | Opcode::FMin | Opcode::FMax => {
            let mut second = modifiers::src(cx, b);
            second.neg ^= inst.op == Opcode::FSub && ty == Type::F64;
            valu::emit(cx, op, &[first, second])
        }
        _ => valu::emit(cx, op, &[first]),
    })
}

/// Emits one instruction for `inst` and an operand of it, if there is one.
fn fuse(cx: &mut Context<'_>, inst: &ir::Inst) -> Option<Opd> {
    match inst.op {
        _ if inst.ty != Type::F32 => None,
        Opcode::FMin => clamp(cx, inst).or_else(|| of_three(cx, inst, V_MIN3_F32)),
        Opcode::FMax => of_three(cx, inst, V_MAX3_F32),
        _ => mixed::absorb_extensions(cx, inst),
    }
}

/// `min(max(x, low), high)` with constant bounds in order. That is a median of three, unless `x` is a NaN.
fn clamp(cx: &mut Context<'_>, min: &ir::Inst) -> Option<Opd> {
    let max = cx.absorbs(min.args[0], Opcode::FMax)?;
    let low = f32::from_bits(cx.body.constant(max.args[1])? as u32);
    let high = f32::from_bits(cx.body.constant(min.args[1])? as u32);
    (low < high && max.flags.contains(ir::Flags::NNAN)).then(|| {
        let sources = [modifiers::src(cx, max.args[0]), Src::float(low), Src::float(high)];
        valu::emit(cx, V_MED3_F32, &sources)
    })
}

/// Two minimums or two maximums as `op`.
fn of_three(cx: &mut Context<'_>, outer: &ir::Inst, op: Op) -> Option<Opd> {
    for [first, other] in patterns::both_orders(outer) {
        let Some(inner) = cx.absorbs(first, outer.op) else { continue };
        let sources = [inner.args[0], inner.args[1], other].map(|operand| modifiers::src(cx, operand));
        if valu::fits_bus(cx, &sources) && !patterns::has_fused(cx, first) {
            return Some(valu::emit(cx, op, &sources));
        }
    }
    None
}

/// `FNeg`, `FAbs` or `CopySign`, as logic on the sign bits. Most uses fold the first two into a modifier instead.
pub fn change_sign(cx: &mut Context<'_>, value: Value, inst: &ir::Inst) {
    let width = inst.ty.element_bits();
    let sign_bits: u32 = match width {
        16 if inst.ty.is_vector() => 0x8000_8000,
        16 => 0x8000,
        _ => 0x8000_0000,
    };
    let mut pieces = read::pieces(cx, inst.args[0]);
    let signs = if inst.op == Opcode::CopySign { read::pieces(cx, inst.args[1]) } else { Pieces::new() };
    for (index, piece) in pieces.iter_mut().enumerate() {
        let is_low_half = width == 64 && index % 2 == 0;
        *piece = match inst.op {
            _ if is_low_half => continue,
            Opcode::FNeg => bits::xor(cx, *piece, Piece::Const(sign_bits)),
            Opcode::FAbs => bits::mask(cx, *piece, !sign_bits),
            _ => Piece::of(valu::emit(
                cx,
                V_BFI_B32,
                &[(!sign_bits).into(), (*piece).into(), signs[index].into()],
            )),
        };
    }
    cx.values.set(value, &pieces);
}
