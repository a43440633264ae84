//! Division, square roots and elementary functions, from the hardware's approximations.
//!
//! Those instructions flush `f32` denormals whatever the mode, so operands are scaled around them.

use std::f64::consts;

use wavesmith_ir::{
    Flags, FloatCond, Inst, IntCond, Intrinsic, Named, Opcode, Opcode::*, Payload, Type, Value, sign_extend,
};
use wavesmith_isa::Feature;
use wavesmith_support::{Result, bail_unsupported};

use super::context::Lower;

const LEAST_NORMAL_F32: f64 = f32::MIN_POSITIVE as f64;
/// `2^-64`, far enough from zero that a root's residuals are not denormal either.
const TINY_RADICAND: f64 = 1.0 / (1u128 << 64) as f64;
/// Bits of an `IsFpClass` mask.
const CLASS_ZEROS_AND_INFINITY: u64 = 0x260;

/// A constant as the sum of two floats.
fn split(constant: f64) -> (f64, f64) {
    let high = f64::from(constant as f32);
    (high, constant - high)
}

impl Lower<'_> {
    fn unary(&mut self, intrinsic: Intrinsic, x: Value) -> Value {
        self.b.intrinsic(intrinsic, self.b.ty(x), &[x])
    }

    /// `c - a * b`, rounded once.
    fn residual(&mut self, a: Value, b: Value, c: Value) -> Value {
        let negated = self.b.op(FNeg, &[a]);
        self.b.op(Fma, &[negated, b, c])
    }

    /// `x * 2^exponent` where `condition` holds, and otherwise `x`.
    fn scale_if(&mut self, condition: Value, x: Value, exponent: i32) -> Value {
        if self.b.ty(x) == Type::F32 {
            // These two can be paired with others, which `Ldexp` cannot.
            let scaled = self.b.op_float(FMul, x, 2f64.powi(exponent));
            return self.b.select(condition, scaled, x);
        }
        let exponent = self.b.i32(exponent);
        let zero = self.b.i32(0);
        let exponent = self.b.select(condition, exponent, zero);
        self.b.op(Ldexp, &[x, exponent])
    }

    fn constant_if(&mut self, condition: Value, constant: f64, otherwise: Value) -> Value {
        let constant = self.b.float(self.b.ty(otherwise), constant);
        self.b.select(condition, constant, otherwise)
    }

    /// `1 / y`, after enough of Newton's steps to be within about an ulp.
    pub(super) fn refined_reciprocal(&mut self, y: Value) -> Value {
        let ty = self.b.ty(y);
        let mut inverse = self.unary(Intrinsic::RCP, y);
        let one = self.b.float(ty, 1.0);
        for _ in 0..ty.dwords() {
            let error = self.residual(y, inverse, one);
            inverse = self.b.op(Fma, &[error, inverse, inverse]);
        }
        inverse
    }

    /// A quotient after `steps` corrections, with the operands of the `Fma` that makes one more.
    fn correction(&mut self, x: Value, y: Value, inverse: Value, steps: u32) -> [Value; 3] {
        let mut quotient = self.b.op(FMul, &[x, inverse]);
        for _ in 0..steps {
            let error = self.residual(y, quotient, x);
            quotient = self.b.op(Fma, &[error, inverse, quotient]);
        }
        [self.residual(y, quotient, x), inverse, quotient]
    }

    pub(super) fn float_divide(&mut self, x: Value, y: Value, flags: Flags) -> Value {
        let ty = self.b.ty(x);
        let is_reciprocal = self.b.float_constant(x).is_some_and(|x| x.abs() == 1.0);
        let is_loose = ty == Type::F32 && flags.contains(Flags::LOOSE);
        let flushes = self.env.modes.flush_f32;
        let approximates = flags.contains(Flags::AFN)
            || ty == Type::F16 && (is_reciprocal || flags.contains(Flags::ARCP))
            || is_loose && flushes && (is_reciprocal || flags.contains(Flags::ARCP));
        if approximates && ty == Type::F64 {
            let inverse = self.refined_reciprocal(y);
            let last = self.correction(x, y, inverse, 0);
            return self.b.op(Fma, &last);
        }
        if approximates {
            let inverse = self.unary(Intrinsic::RCP, y);
            return self.b.flagged(FMul, flags, &[x, inverse]);
        }
        if ty == Type::F16 {
            // One correction in `f32` is nearer than any inexact quotient of halves is to a tie.
            let [x, y] = [x, y].map(|operand| self.b.cast(FpExt, Type::F32, operand));
            let inverse = self.unary(Intrinsic::RCP, y);
            let last = self.correction(x, y, inverse, 0);
            let quotient = self.b.op(Fma, &last);
            let quotient = self.b.intrinsic(Intrinsic::DIV_FIXUP, Type::F32, &[quotient, y, x]);
            return self.b.cast(FpTrunc, ty, quotient);
        }
        if is_loose {
            return self.divide_mantissas(x, y, false);
        }
        let quotient = if ty == Type::F32 && flushes {
            self.divide_mantissas(x, y, true)
        } else {
            self.divide_scaled(x, y)
        };
        self.b.intrinsic(Intrinsic::DIV_FIXUP, ty, &[quotient, y, x])
    }

    /// No step meets a denormal, so this needs no change of mode where they are flushed.
    fn divide_mantissas(&mut self, x: Value, y: Value, exactly: bool) -> Value {
        let [top, bottom] = [x, y].map(|operand| self.b.op(FrexpMant, &[operand]));
        let exponents = [x, y].map(|operand| self.b.cast(FrexpExp, Type::I32, operand));
        let quotient = if exactly {
            let inverse = self.refined_reciprocal(bottom);
            let last = self.correction(top, bottom, inverse, 1);
            self.b.op(Fma, &last)
        } else {
            let inverse = self.unary(Intrinsic::RCP, bottom);
            self.b.op(FMul, &[top, inverse])
        };
        let exponent = self.b.op(Sub, &exponents);
        self.b.op(Ldexp, &[quotient, exponent])
    }

    /// The sequence that the hardware's division helpers were made for.
    fn divide_scaled(&mut self, x: Value, y: Value) -> Value {
        let ty = self.b.ty(x);
        let [(bottom, _), (top, mut rescales)] = [false, true].map(|numerator| {
            let numerator = self.b.bool(numerator);
            let call = self.b.intrinsic(Intrinsic::DIV_SCALE, Type::VOID, &[x, y, numerator]);
            let scaled = self.b.emit(Inst::new(Opcode::Result, ty, &[call]));
            (scaled, self.b.emit(Inst::new(Opcode::Result, Type::I1, &[call]).with_index(1)))
        });
        if ty == Type::F64 && self.env.has(Feature::DivScaleFlagBug) {
            // The flag should be set when just one of the operands was scaled.
            let kept = [(x, top), (y, bottom)].map(|(old, new)| {
                let old = self.b.halves(old).1;
                let new = self.b.halves(new).1;
                self.b.icmp(IntCond::Eq, old, new)
            });
            rescales = self.b.op(Xor, &kept);
        }
        let inverse = self.refined_reciprocal(bottom);
        let [error, inverse, quotient] = self.correction(top, bottom, inverse, u32::from(ty == Type::F32));
        self.b.intrinsic(Intrinsic::DIV_FMAS, ty, &[error, inverse, quotient, rescales])
    }

    pub(super) fn square_root(&mut self, x: Value, flags: Flags) -> Value {
        let ty = self.b.ty(x);
        if ty == Type::F64 {
            return self.square_root_f64(x);
        }
        let is_loose = flags.contains(Flags::LOOSE);
        if ty == Type::F16 || flags.contains(Flags::AFN) || is_loose && self.env.modes.flush_f32 {
            return self.unary(Intrinsic::SQRT, x);
        }

        let is_tiny = self.b.fcmp_imm(FloatCond::LESS, x, TINY_RADICAND);
        let x = self.scale_if(is_tiny, x, 64);
        let near = self.unary(Intrinsic::SQRT, x);
        let mut root = near;
        if !is_loose {
            // The product of two neighbours tells on which side of their midpoint the root lies.
            let bits = self.b.bitcast(Type::I32, near);
            for (step, side) in [(u64::MAX, FloatCond::LESS | FloatCond::EQUAL), (1, FloatCond::GREATER)] {
                let neighbour = self.b.op_imm(Add, bits, step);
                let neighbour = self.b.bitcast(ty, neighbour);
                let excess = self.residual(neighbour, near, x);
                let is_nearer = self.b.fcmp_imm(side, excess, 0.0);
                root = self.b.select(is_nearer, neighbour, root);
            }
        }
        self.scale_if(is_tiny, root, -32)
    }

    /// Goldschmidt's iteration on the root and half its reciprocal, then two corrections of the root.
    fn square_root_f64(&mut self, x: Value) -> Value {
        let is_tiny = self.b.fcmp_imm(FloatCond::LESS, x, 2f64.powi(-767));
        let x = self.scale_if(is_tiny, x, 256);
        let estimate = self.unary(Intrinsic::RSQ, x);
        let half = self.b.float(Type::F64, 0.5);
        let [root, half_inverse] = [x, half].map(|factor| self.b.op(FMul, &[factor, estimate]));
        let error = self.residual(half_inverse, root, half);
        let [mut root, half_inverse] =
            [root, half_inverse].map(|value| self.b.op(Fma, &[value, error, value]));
        for _ in 0..2 {
            let error = self.residual(root, root, x);
            root = self.b.op(Fma, &[error, half_inverse, root]);
        }
        let root = self.scale_if(is_tiny, root, -128);
        let is_own_root = self
            .b
            .emit(Inst::new(IsFpClass, Type::I1, &[x]).with(Payload::classes(CLASS_ZEROS_AND_INFINITY)));
        self.b.select(is_own_root, x, root)
    }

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

    fn keeps_denormals(&self, x: Value) -> bool {
        self.b.ty(x) == Type::F32 && !self.env.modes.flush_f32
    }

    fn add_if(&mut self, condition: Value, x: Value, addend: f64) -> Value {
        let sum = self.b.op_float(FAdd, x, addend);
        self.b.select(condition, sum, x)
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

    /// An approximate `x / sqrt(radicand)` in `f32`, no worse than the reciprocal of an exact root.
    pub fn divide_by_root(&mut self, x: Value, radicand: Value, flags: Flags, root_flags: Flags) -> Value {
        let inverse = if self.keeps_denormals(x) && !root_flags.contains(Flags::AFN) {
            let is_tiny = self.b.fcmp_imm(FloatCond::LESS, radicand, TINY_RADICAND);
            let scaled = self.scale_if(is_tiny, radicand, 64);
            let inverse = self.unary(Intrinsic::RSQ, scaled);
            self.scale_if(is_tiny, inverse, 32)
        } else {
            self.unary(Intrinsic::RSQ, radicand)
        };
        self.b.flagged(FMul, flags, &[x, inverse])
    }

    /// `x * constant` as a rounded product and what that lacks.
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
            rest = rest >> 1;
        }
        if exponent < 0 { self.float_divide(one, power, flags) } else { power }
    }

    /// Long division: each step takes away the largest `y * 2^n` that fits, which is exact.
    fn float_remainder(&mut self, x: Value, y: Value) -> Value {
        const AT_LEAST: u8 = FloatCond::GREATER | FloatCond::EQUAL;
        let b = &mut *self.b;
        let [size, divisor] = [x, y].map(|operand| b.op(FAbs, &[operand]));
        let is_valid =
            [b.fcmp_imm(FloatCond::LESS, size, f64::INFINITY), b.fcmp_imm(FloatCond::GREATER, divisor, 0.0)];
        let is_valid = b.op(And, &is_valid);
        let nan = b.float(b.ty(x), f64::NAN);
        let start = b.select(is_valid, size, nan);
        let again = b.new_label();
        let done = b.new_label();
        let mut values = Vec::new();
        let fits = b.fcmp(AT_LEAST, start, divisor);
        b.branch(fits, (again, &[]), (done, &[start]));
        if b.enter(again, &mut values) {
            let header = b.enter_loop(&[start], &mut values);
            b.loop_back(again, header);
            let rest = values[0];
            let exponents = [rest, divisor].map(|value| b.cast(FrexpExp, Type::I32, value));
            let gap = b.op(Sub, &exponents);
            let aligned = b.op(Ldexp, &[divisor, gap]);
            let is_over = b.fcmp(FloatCond::GREATER, aligned, rest);
            let half = b.op_float(FMul, aligned, 0.5);
            let taken = b.select(is_over, half, aligned);
            let rest = b.op(FSub, &[rest, taken]);
            let fits = b.fcmp(AT_LEAST, rest, divisor);
            b.branch(fits, (again, &[rest]), (done, &[rest]));
        }
        b.enter(done, &mut values);
        b.op(CopySign, &[values[0], x])
    }
}
