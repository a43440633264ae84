//! Saturating conversions, and the functions of `<math.h>` that take a float apart or scale it.

use wavesmith_ir::{Flags, FloatCond, Inst, Opcode, Rounding, Type, Value};

use super::integer::limits;
use crate::{Builder, FunctionBuilder, Strategy};

/// Converts a float to the integer type `ty`. What is out of range gives the nearest limit, and NaN gives 0.
pub fn to_int_saturating(b: &mut Builder<impl Strategy>, ty: Type, signed: bool, value: Value) -> Value {
    let from = b.ty(value);
    // A power of two is exact in every format, or becomes infinite, which serves as well.
    let bound = 2f64.powi((ty.element_bits() - u32::from(signed)) as i32);
    let low = b.float(from, if signed { -bound } else { 0.0 });
    let high = b.float(from, bound);
    let limits = limits(b, ty, signed);
    let zero = b.splat_int(ty, 0);
    let mut result = b.cast(if signed { Opcode::FpToSi } else { Opcode::FpToUi }, ty, value);
    for (outcomes, other, instead) in [
        (FloatCond::LESS | FloatCond::EQUAL, low, limits.least),
        (FloatCond::GREATER | FloatCond::EQUAL, high, limits.greatest),
        (FloatCond::UNORDERED, value, zero),
    ] {
        let applies = b.fcmp(outcomes, value, other);
        result = b.select(applies, instead, result);
    }
    result
}

/// `op` is `Ldexp` or `PowI`. The exponent is a signed integer of any width: one, or one for each element.
pub fn with_exponent(
    b: &mut Builder<impl Strategy>,
    op: Opcode,
    flags: Flags,
    value: Value,
    mut exponent: Value,
) -> Value {
    let lanes = b.ty(value).lanes();
    if !b.ty(exponent).is_vector() {
        exponent = b.splat(exponent, lanes);
    }
    // Beyond the range of `i32` every result is the same.
    if b.ty(exponent).element_bits() > 32 {
        exponent = b.op_splat(Opcode::SMax, exponent, i32::MIN.into());
        exponent = b.op_splat(Opcode::SMin, exponent, i32::MAX.into());
    }
    let exponent = b.resize(Type::I32.with_lanes(lanes), exponent, true);
    b.flagged(op, flags, &[value, exponent])
}

pub struct Frexp {
    pub mantissa: Value,
    pub exponent: Value,
}

/// `exponent_type` is an integer type with the lanes of `value`.
pub fn frexp(b: &mut Builder<impl Strategy>, flags: Flags, value: Value, exponent_type: Type) -> Frexp {
    let words = Type::I32.with_lanes(exponent_type.lanes());
    let mantissa = b.flagged(Opcode::FrexpMant, flags, &[value]);
    let exponent = b.emit(Inst::new(Opcode::FrexpExp, words, &[value]).with_flags(flags));
    Frexp { mantissa, exponent: b.resize(exponent_type, exponent, true) }
}

pub struct Modf {
    pub fraction: Value,
    pub whole: Value,
}

/// Both parts have the sign of `value`, and the fraction of an infinity is zero.
pub fn modf(b: &mut Builder<impl Strategy>, value: Value) -> Modf {
    let whole = b.op(Opcode::FTrunc, &[value]);
    let zero = b.float(b.ty(value), 0.0);
    let difference = b.op(Opcode::FSub, &[value, whole]);
    let is_whole = b.fcmp(FloatCond::EQUAL, value, whole);
    let fraction = b.select(is_whole, zero, difference);
    Modf { fraction: b.op(Opcode::CopySign, &[fraction, value]), whole }
}

/// Makes the instruction that defines `value` state a rounding mode, which the middle end then obeys.
pub fn state_rounding(b: &mut FunctionBuilder, value: Value, rounding: Rounding) {
    let inst = &mut b.body[value];
    if inst.op.follows_rounding_mode() {
        inst.payload = rounding.into();
    } else if inst.op.expands_for_nearest() {
        // Such a function is an approximation in any mode.
        inst.payload = Rounding::NEAREST.into();
    }
}
