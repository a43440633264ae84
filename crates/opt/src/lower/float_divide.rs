//! Float division, remainders and square roots, refined from the hardware's approximations.
//!
//! Those instructions flush `f32` denormals whatever the mode, so operands are scaled around them.

use wavesmith_ir::{Flags, FloatCond, Inst, IntCond, Intrinsic, Opcode, Opcode::*, Payload, Type, Value};
use wavesmith_isa::Feature;

use super::context::Lower;

/// `2^-64`, far enough from zero that a root's residuals are not denormal either.
const TINY_RADICAND: f64 = 1.0 / (1u128 << 64) as f64;
/// The `IsFpClass` mask of both zeros and positive infinity, which are their own square roots.
const CLASS_ZEROS_AND_INFINITY: u64 = 0x260;

impl Lower<'_> {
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
            // After one correction in `f32`, the error is too small to change how the quotient rounds to `f16`.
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
                let (_, old) = self.b.halves(old);
                let (_, new) = self.b.halves(new);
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

    /// Long division: each step takes away the largest `y * 2^n` that fits, which is exact.
    pub(super) fn float_remainder(&mut self, x: Value, y: Value) -> Value {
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
