//! The small steps from which float division, roots and elementary functions are built.

use wavesmith_ir::{Intrinsic, Opcode::*, Type, Value};

use super::context::Lower;

impl Lower<'_> {
    pub(super) fn unary(&mut self, intrinsic: Intrinsic, x: Value) -> Value {
        self.b.intrinsic(intrinsic, self.b.ty(x), &[x])
    }

    /// `c - a * b`, rounded once.
    pub(super) fn residual(&mut self, a: Value, b: Value, c: Value) -> Value {
        let negated = self.b.op(FNeg, &[a]);
        self.b.op(Fma, &[negated, b, c])
    }

    /// `x * 2^exponent` where `condition` holds, and otherwise `x`.
    pub(super) fn scale_if(&mut self, condition: Value, x: Value, exponent: i32) -> Value {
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

    pub(super) fn constant_if(&mut self, condition: Value, constant: f64, otherwise: Value) -> Value {
        let constant = self.b.float(self.b.ty(otherwise), constant);
        self.b.select(condition, constant, otherwise)
    }

    pub(super) fn keeps_denormals(&self, x: Value) -> bool {
        self.b.ty(x) == Type::F32 && !self.env.modes.flush_f32
    }

    pub(super) fn add_if(&mut self, condition: Value, x: Value, addend: f64) -> Value {
        let sum = self.b.op_float(FAdd, x, addend);
        self.b.select(condition, sum, x)
    }
}
