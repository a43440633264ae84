//! Exponentials, logarithms, powers and trigonometry, from the hardware's approximations.
//!
//! Those instructions flush `f32` denormals whatever the mode, so operands are scaled around them.

use std::f64::consts;

use wavesmith_ir::{Flags, FloatCond, Inst, Intrinsic, Named, Opcode::*, Type, Value, sign_extend};
use wavesmith_isa::Feature;
use wavesmith_support::{Result, bail_unsupported};

use super::context::Lower;

const LEAST_NORMAL_F32: f64 = f32::MIN_POSITIVE as f64;
/// A constant as the sum of two floats.
fn split(constant: f64) -> (f64, f64) {
    let high = f64::from(constant as f32);
    (high, constant - high)
}

impl Lower<'_> {
    pub(super) fn math(&mut self, inst: Inst) -> Result<Value> {
        let ty = inst.ty;
        let flags = inst.flags;
        let [x, y, _] = inst.args;
        let is_exact = !flags.contains(Flags::AFN);
        Ok(match inst.op {
            FRem => self.float_remainder(x, y),
            PowI if self.b.constant(y).is_some() => self.constant_power(x, y, flags),
            _ if ty == Type::F64 => {
                let name = inst.op.name();
                bail_unsupported!(
                    inst.loc,
                    "`llvm.{name}` of a double has no instruction; call a math library instead"
                )
            }
            Exp2 => self.exp2(x),
            Log2 => self.log2(x),
            Sin | Cos => {
                let mut turns = self.b.op_float(FMul, x, 0.5 * consts::FRAC_1_PI);
                if self.env.has(Feature::TrigReducedRange) {
                    turns = self.unary(Intrinsic::FRACT, turns);
                }
                self.unary(if inst.op == Sin { Intrinsic::SIN } else { Intrinsic::COS }, turns)
            }
            // Single precision has digits to spare.
            _ if ty == Type::F16 => return self.in_f32(inst.with_flags(flags | Flags::AFN)),
            Exp | Exp10 => {
                let log2_base = if inst.op == Exp { consts::LOG2_E } else { consts::LOG2_10 };
                if is_exact {
                    return Ok(self.exponential(x, log2_base));
                }
                let power = self.b.op_float(FMul, x, log2_base);
                self.exp2(power)
            }
            Log | Log10 => {
                let log2 = self.log2(x);
                let factor = if inst.op == Log { consts::LN_2 } else { consts::LOG10_2 };
                if !is_exact {
                    return Ok(self.b.op_float(FMul, log2, factor));
                }
                let (high, low) = self.extended_product(log2, factor);
                let sum = self.b.op(FAdd, &[high, low]);
                let size = self.b.op(FAbs, &[log2]);
                let is_finite = self.b.fcmp_imm(FloatCond::LESS, size, f64::INFINITY);
                self.b.select(is_finite, sum, log2)
            }
            _ => {
                let y = if inst.op == PowI { self.int_to_float(ty, y, true) } else { y };
                let log2 = self.log2(x);
                let power = self.b.intrinsic(Intrinsic::FMUL_LEGACY, ty, &[y, log2]);
                self.exp2(power)
            }
        })
    }

    fn exp2(&mut self, x: Value) -> Value {
        if !self.keeps_denormals(x) {
            return self.unary(Intrinsic::EXP2, x);
        }
        let is_tiny = self.b.fcmp_imm(FloatCond::LESS, x, -126.0);
        let lifted = self.add_if(is_tiny, x, 64.0);
        let power = self.unary(Intrinsic::EXP2, lifted);
        self.scale_if(is_tiny, power, -64)
    }

    fn log2(&mut self, x: Value) -> Value {
        let is_from_half = self.b.operands_of(x, FpExt).is_some();
        if !self.keeps_denormals(x) || is_from_half {
            return self.unary(Intrinsic::LOG, x);
        }
        let is_tiny = self.b.fcmp_imm(FloatCond::LESS, x, LEAST_NORMAL_F32);
        let scaled = self.scale_if(is_tiny, x, 32);
        let log = self.unary(Intrinsic::LOG, scaled);
        self.add_if(is_tiny, log, -32.0)
    }

    /// `x * constant` as a rounded product and its rounding error.
    fn extended_product(&mut self, x: Value, constant: f64) -> (Value, Value) {
        let (high, low) = split(constant);
        let [high, low] = [high, low].map(|part| self.b.float(Type::F32, part));
        let product = self.b.op(FMul, &[x, high]);
        let negated = self.b.op(FNeg, &[product]);
        let error = self.b.op(Fma, &[x, high, negated]);
        (product, self.b.op(Fma, &[x, low, error]))
    }

    /// Takes the whole part of the binary exponent out first, so that the rest keeps its digits.
    fn exponential(&mut self, x: Value, log2_base: f64) -> Value {
        let (high, low) = self.extended_product(x, log2_base);
        let whole = self.b.op(RoundEven, &[high]);
        let fraction = self.b.op(FSub, &[high, whole]);
        let fraction = self.b.op(FAdd, &[fraction, low]);
        let power = self.unary(Intrinsic::EXP2, fraction);
        let exponent = self.b.cast(FpToSi, Type::I32, whole);
        let result = self.b.op(Ldexp, &[power, exponent]);
        let vanishes = self.b.fcmp_imm(FloatCond::LESS, high, -160.0);
        let result = self.constant_if(vanishes, 0.0, result);
        let overflows = self.b.fcmp_imm(FloatCond::GREATER, high, 130.0);
        self.constant_if(overflows, f64::INFINITY, result)
    }

    fn constant_power(&mut self, mut x: Value, exponent: Value, flags: Flags) -> Value {
        let exponent = sign_extend(self.b.body[exponent].bits(), self.b.ty(exponent).bits());
        let one = self.b.float(self.b.ty(x), 1.0);
        let mut power = one;
        let mut rest = exponent.unsigned_abs();
        while rest != 0 {
            if rest & 1 != 0 {
                power = self.b.flagged(FMul, flags, &[power, x]);
            }
            x = self.b.flagged(FMul, flags, &[x, x]);
            rest >>= 1;
        }
        if exponent < 0 { self.float_divide(one, power, flags) } else { power }
    }
}
