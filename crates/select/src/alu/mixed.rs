//! Mixed-precision multiply-adds. They compute in `f32`, and read each source as an `f32` or as an `f16`.

use wavesmith_ir::{self as ir, Opcode, Type, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Op, OperandType, inline_constant};
use wavesmith_mir::{Bank, Opd};
use wavesmith_support::float::f32_to_f16;

use crate::alu::modifiers;
use crate::context::{Context, Src};
use crate::emit::{copy, valu};

const ADDEND: usize = 2;
/// The magnitudes that have an inline constant as an `f16`.
const INLINE_MAGNITUDES: [f32; 4] = [0.5, 1.0, 2.0, 4.0];

/// Emits `f32` arithmetic together with the extensions from `f16` that are its operands, if that pays.
pub fn absorb_extensions(cx: &mut Context<'_>, inst: &ir::Inst) -> Option<Opd> {
    if !cx.has(Feature::FmaMix) {
        return None;
    }
    let [a, b, c] = inst.args;
    let is_half = |operand: Value| extended_half(cx, modifiers::below_signs(cx, operand).value).is_some();
    // An addition or a multiplication has a short encoding, so it changes only if an extension becomes dead.
    let saves = |operand: Value| is_half(operand) && cx.is_single_use(operand);
    let operands = match inst.op {
        Opcode::Fma if is_half(a) || is_half(b) || is_half(c) => [a, b, c],
        Opcode::FAdd | Opcode::FSub if saves(a) || saves(b) => [a, Value::NONE, b],
        Opcode::FMul if saves(a) || saves(b) => [a, b, Value::NONE],
        _ => return None,
    };
    Some(multiply_add(cx, V_FMA_MIX_F32, operands, inst.op == Opcode::FSub))
}

/// The `f16` that `value` extends.
fn extended_half(cx: &Context<'_>, value: Value) -> Option<Value> {
    let operand = cx.matches(value, Opcode::FpExt)?.args[0];
    (cx.ty(operand) == Type::F16).then_some(operand)
}

/// The register of the `f16` that `value` extends, with the signs of both as its modifiers.
fn half_src(cx: &mut Context<'_>, value: Value) -> Option<Src> {
    let outer = modifiers::below_signs(cx, value);
    let inner = modifiers::src(cx, extended_half(cx, outer.value)?);
    let neg = outer.neg ^ (inner.neg && !outer.abs);
    (!inner.is_constant()).then_some(Src { neg, abs: outer.abs | inner.abs, ..inner })
}

/// Emits `a * b + c`. An absent factor stands for 1, and an absent addend for -0.
pub fn multiply_add(cx: &mut Context<'_>, op: Op, operands: [Value; 3], negates_addend: bool) -> Opd {
    let mut sources = [Src::ZERO; 3];
    let mut half_slots = 0;
    for (slot, operand) in operands.into_iter().enumerate() {
        let mut is_half = false;
        let mut src = if operand.is_none() {
            if slot == ADDEND { Src { neg: true, ..Src::ZERO } } else { Src::float(1.0) }
        } else if let Some(half) = half_src(cx, operand) {
            is_half = true;
            half
        } else {
            modifiers::src(cx, operand)
        };
        if src.is_constant() {
            // Some chips read an inline constant here as an `f16`, so one is used only where that is meant.
            let number = f32::from_bits(src.bits as u32);
            src.opd = match inline_constant(f32_to_f16(number).into(), OperandType::F16, cx.target) {
                Some(code) if src.bits == 0 => Opd::physical(code, 1),
                Some(code) if INLINE_MAGNITUDES.contains(&number.abs()) => {
                    is_half = true;
                    Opd::physical(code, 1)
                }
                _ => copy::source_to(cx, src, 1, Bank::Scalar),
            };
        }
        sources[slot] = src;
        half_slots |= u8::from(is_half) << slot;
    }
    sources[ADDEND].neg ^= negates_addend;
    let result = valu::emit(cx, op, &sources);
    // In these instructions, `op_sel_hi` says which sources are `f16`s.
    cx.mir.last().op_sel_hi = half_slots;
    result
}
