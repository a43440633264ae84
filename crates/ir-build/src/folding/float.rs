//! Folds of scalar float arithmetic. Each is exact, or is allowed by the instruction's flags.

use wavesmith_ir::{Flags, FloatCond, Inst, Opcode, Opcode::*, Payload, Type, Value, low_mask};
use wavesmith_support::float;

use crate::builder::Builder;
use crate::evaluate::{self, float_format};

/// The outcomes of comparing two numbers.
const ORDERED: u8 = FloatCond::LESS | FloatCond::EQUAL | FloatCond::GREATER;

/// Two of the classes of `IsFpClass`.
const NEGATIVE_NORMAL: u64 = 1 << 3;
const POSITIVE_NORMAL: u64 = 1 << 8;

impl Builder {
    /// The value of a constant, unless the function's mode would flush it.
    pub fn float_constant(&self, value: Value) -> Option<f64> {
        let bits = self.constant(value)?;
        let ty = self.ty(value);
        self.survives_mode(ty, bits).then(|| float_format(ty).decode(bits))
    }

    /// False for a denormal that the function flushes.
    fn survives_mode(&self, ty: Type, bits: u64) -> bool {
        !self.state.modes.flushes(ty) || float_format(ty).flush(bits) == bits
    }

    pub(super) fn evaluate_float(&mut self, inst: &Inst) -> Option<Value> {
        if inst.op == Ldexp && self.ty(inst.args[1]) != Type::I32 {
            return None;
        }
        let mut operands = [0; 3];
        for (bits, &arg) in operands.iter_mut().zip(&inst.args).filter(|(_, arg)| arg.is_some()) {
            *bits = self
                .constant(arg)
                .filter(|&bits| self.ty(arg) != inst.ty || self.survives_mode(inst.ty, bits))?;
        }
        let bits = evaluate::float(inst.op, float_format(inst.ty), operands)?;
        self.survives_mode(inst.ty, bits).then(|| self.int(inst.ty, bits))
    }

    /// The exponent or the class of a constant that is a normal number.
    pub(super) fn fold_float_property(&mut self, inst: &Inst) -> Option<Value> {
        let operand = inst.args[0];
        let number = self.float_constant(operand).filter(|number| number.is_normal())?;
        let bits = self.constant(operand)?;
        if inst.op == FrexpExp {
            return Some(self.int(inst.ty, evaluate::exponent(number)? as u64));
        }
        let class = if number < 0.0 { NEGATIVE_NORMAL } else { POSITIVE_NORMAL };
        let is_normal = float_format(self.ty(operand)).flush(bits) == bits;
        is_normal.then(|| self.bool(inst.classes() & class != 0))
    }

    /// The hardware's reciprocal is approximate, so the exact one may stand for it.
    pub(super) fn fold_reciprocal(&mut self, divisor: Value) -> Option<Value> {
        self.constant(divisor)?;
        let one = self.float(self.ty(divisor), 1.0);
        let quotient = self.evaluate_float(&Inst::new(FDiv, self.ty(divisor), &[one, divisor]))?;
        // The instruction for singles flushes denormals in every mode.
        let format = float_format(self.ty(divisor));
        [divisor, quotient]
            .iter()
            .all(|&value| self.constant(value).is_some_and(|bits| format.flush(bits) == bits))
            .then_some(quotient)
    }

    /// A quick test that rules out most arithmetic: an operation on several variables has no fold.
    #[inline(always)]
    pub(super) fn may_fold_float(&self, inst: &Inst) -> bool {
        let is_variable =
            |value: Value| self.body.insts.get(value.index()).is_some_and(|inst| inst.op != Const);
        !(is_variable(inst.args[0]) && is_variable(inst.args[1]))
    }

    #[inline]
    pub(super) fn fold_float(&mut self, inst: &mut Inst) -> Option<Value> {
        // Only constants are moved to the right, so that operations that `pack` may pair keep their operand order.
        if matches!(inst.op, FAdd | FMul | Fma | FMulAdd | FMin | FMax) && self.body[inst.args[0]].op == Const
        {
            inst.args.swap(0, 1);
        }
        let ty = inst.ty;
        let flags = inst.flags;
        let [a, b, c] = inst.args;
        let left = self.body[a];
        let sign = 1 << (ty.bits() - 1);
        match (inst.op, left.op) {
            (FNeg | FAbs, Const) => {
                return Some(self.int(ty, evaluate::float_sign(inst.op, float_format(ty), left.bits())));
            }
            (FNeg, FNeg) => return Some(left.args[0]),
            (FAbs, FNeg | FAbs | CopySign) => return Some(self.flagged(FAbs, flags, &[left.args[0]])),
            (
                Floor | Ceil | FTrunc | RoundEven | Round,
                Floor | Ceil | FTrunc | RoundEven | Round | SiToFp | UiToFp,
            ) => {
                return Some(a);
            }
            (_, Const) => {
                if let Some(result) = self.evaluate_float(inst) {
                    return Some(result);
                }
            }
            _ => {}
        }
        if b.is_none() || self.body[b].op != Const {
            return None;
        }
        if matches!(inst.op, Ldexp | PowI) {
            return (inst.op == Ldexp && self.constant(b) == Some(0)).then_some(a);
        }
        let k = self.float_constant(b)?;
        match inst.op {
            FAdd if k == 0.0 && (k.is_sign_negative() || flags.contains(Flags::NSZ)) => Some(a),
            FSub if !k.is_nan() => {
                let negated = self.op(FNeg, &[b]);
                Some(self.flagged(FAdd, flags, &[a, negated]))
            }
            FMul | FDiv if k == 1.0 => Some(a),
            FMul | FDiv if k == -1.0 => Some(self.flagged(FNeg, flags, &[a])),
            FMul if k == 0.0 && flags.contains(Flags::NNAN | Flags::NSZ) => Some(b),
            FMul if left.op == FNeg => {
                let negated = self.op(FNeg, &[b]);
                Some(self.flagged(FMul, flags, &[left.args[0], negated]))
            }
            FMul | FAdd
                if left.op == inst.op && (flags & left.flags).contains(Flags::REASSOC | Flags::NSZ) =>
            {
                let combined = self.evaluate_float(&Inst::new(inst.op, ty, &[left.args[1], b]))?;
                Some(self.flagged(inst.op, flags & left.flags, &[left.args[0], combined]))
            }
            Fma | FMulAdd if k == 1.0 => Some(self.flagged(FAdd, flags - Flags::CONTRACT, &[a, c])),
            FDiv => {
                let format = float_format(ty);
                let bits = format.encode(1.0 / k, float::Round::default());
                let inverse = format.decode(bits);
                let is_power_of_two = k.to_bits() & low_mask(f64::MANTISSA_DIGITS - 1) == 0;
                let is_exact = is_power_of_two && inverse * k == 1.0;
                let is_normal = inverse.is_finite() && inverse != 0.0 && format.flush(bits) == bits;
                (is_normal && (is_exact || flags.contains(Flags::ARCP))).then(|| {
                    let inverse = self.int(ty, bits);
                    self.flagged(FMul, flags, &[a, inverse])
                })
            }
            CopySign => {
                let magnitude = self.op(FAbs, &[a]);
                Some(if self.body[b].bits() & sign != 0 { self.op(FNeg, &[magnitude]) } else { magnitude })
            }
            _ => None,
        }
    }

    /// `value` in the narrower type `ty`, if that loses nothing.
    fn exactly_narrowed(&mut self, value: Value, ty: Type) -> Option<Value> {
        if let Some([source, ..]) = self.operands_of(value, FpExt) {
            return (self.ty(source) == ty).then_some(source);
        }
        let k = self.float_constant(value)?;
        let format = float_format(ty);
        let bits = format.encode(k, float::Round::default());
        (format.decode(bits) == k && self.survives_mode(ty, bits)).then(|| self.int(ty, bits))
    }

    /// Whether an operation in `wide` may be done in `narrow`. The two must agree on denormals, and lowering
    /// must still be to come.
    fn may_narrow(&self, narrow: Type, wide: Type) -> bool {
        !self.state.lowering
            && narrow != Type::BF16
            && !self.state.modes.flushes(narrow)
            && !self.state.modes.flushes(wide)
    }

    #[inline]
    pub(super) fn fold_float_compare(&mut self, inst: &mut Inst) -> Option<Value> {
        if self.body[inst.args[0]].op == Const {
            inst.args.swap(0, 1);
            inst.payload = inst.float_cond().swapped().into();
        }
        let outcomes = inst.float_cond().0;
        let [a, b, _] = inst.args;
        if outcomes == 0 || outcomes == ORDERED | FloatCond::UNORDERED {
            return Some(self.bool(outcomes != 0));
        }
        if a == b {
            let ordered = if outcomes & FloatCond::EQUAL != 0 { ORDERED } else { 0 };
            let plain = ordered | outcomes & FloatCond::UNORDERED;
            if plain != outcomes {
                return Some(self.fcmp(plain, a, a));
            }
        }
        if let (Some(x), Some(y)) = (self.float_constant(a), self.float_constant(b)) {
            return Some(self.bool(outcomes & evaluate::float_outcome(x, y) != 0));
        }
        let [source, ..] = self.operands_of(a, FpExt)?;
        if !self.may_narrow(self.ty(source), self.ty(a)) {
            return None;
        }
        let other = self.exactly_narrowed(b, self.ty(source))?;
        Some(self.fcmp(outcomes, source, other))
    }

    /// The operand and the classes, if `test` only asks which class of float a value is in.
    fn class_test(&self, test: &Inst) -> Option<(Value, u64)> {
        const NANS: u64 = 0x003;
        const NEGATIVE_INFINITY: u64 = 0x004;
        const POSITIVE_INFINITY: u64 = 0x200;
        const NUMBERS: u64 = 0x3fc;
        let [x, y, _] = test.args;
        if test.op == IsFpClass {
            return Some((x, test.classes()));
        }
        let magnitude_of = self.operands_of(x, FAbs).map(|[inner, ..]| inner);
        let (equal, others) = match self.float_constant(y) {
            _ if x == y => (NUMBERS, 0),
            Some(f64::INFINITY) if magnitude_of.is_some() => {
                (POSITIVE_INFINITY | NEGATIVE_INFINITY, FloatCond::LESS)
            }
            Some(f64::INFINITY) => (POSITIVE_INFINITY, FloatCond::LESS),
            Some(f64::NEG_INFINITY) if magnitude_of.is_none() => (NEGATIVE_INFINITY, FloatCond::GREATER),
            _ => return None,
        };
        let outcomes = [(FloatCond::UNORDERED, NANS), (FloatCond::EQUAL, equal), (others, NUMBERS & !equal)];
        let classes = outcomes
            .into_iter()
            .filter(|(outcome, _)| test.float_cond().0 & outcome != 0)
            .map(|(_, classes)| classes);
        Some((magnitude_of.unwrap_or(x), classes.sum()))
    }

    /// Joins two tests for infinities or NaNs.
    pub(super) fn fold_class_pair(&mut self, op: Opcode, a: Value, b: Value) -> Option<Value> {
        let (x, first) = self.class_test(&self.body[a])?;
        let (y, second) = self.class_test(&self.body[b])?;
        let classes = if op == And { first & second } else { first | second };
        (x == y && self.ty(x) != Type::BF16)
            .then(|| self.emit(Inst::new(IsFpClass, Type::I1, &[x]).with(Payload::classes(classes))))
    }

    #[inline]
    pub(super) fn fold_conversion(&mut self, inst: &mut Inst) -> Option<Value> {
        let ty = inst.ty;
        let a = inst.args[0];
        let inner = self.body[a];
        let [x, y, _] = inner.args;
        match (inst.op, inner.op) {
            (_, Undef) => Some(self.undef(ty)),
            (_, Const) => {
                if inner.ty.is_float() && !self.survives_mode(inner.ty, inner.bits()) {
                    return None;
                }
                let bits = evaluate::cast(inst.op, inner.ty, ty, inner.bits())?;
                (!ty.is_float() || self.survives_mode(ty, bits)).then(|| self.int(ty, bits))
            }
            (FpTrunc, FpExt) if self.ty(x) == ty => Some(x),
            // With over twice the digits in the wide type, rounding twice equals rounding once.
            (FpTrunc, FAdd | FSub | FMul) if self.may_narrow(ty, inner.ty) => {
                let operands = [self.exactly_narrowed(x, ty)?, self.exactly_narrowed(y, ty)?];
                Some(self.flagged(inner.op, inner.flags - Flags::NINF, &operands))
            }
            _ => None,
        }
    }
}
