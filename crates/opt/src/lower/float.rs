//! Float arithmetic: contraction, formats without instructions, minimum, maximum and rounding.

use wavesmith_ir::{Family, Flags, FloatCond, Inst, IntCond, Intrinsic, Opcode, Opcode::*, Type, Value};
use wavesmith_ir_build::float_format;
use wavesmith_isa::Feature;
use wavesmith_support::Result;

use super::context::Lower;

impl Lower<'_> {
    pub(super) fn float_op(&mut self, op: Opcode, flags: Flags, operands: &[Value]) -> Result<Value> {
        self.float(Inst::new(op, self.b.ty(operands[0]), operands).with_flags(flags))
    }

    pub(super) fn float(&mut self, mut inst: Inst) -> Result<Value> {
        let [x, y, z] = inst.args;
        let ty = self.b.ty(x);
        if ty == Type::BF16 || ty == Type::F16 && !self.env.has(Feature::Insts16Bit) {
            return self.in_f32(inst);
        }
        Ok(match inst.op {
            FAdd | FSub => self.contract(&inst).unwrap_or_else(|| self.b.emit(inst)),
            FMulAdd if self.fuses(ty) => self.b.emit(Inst { op: Fma, ..inst }),
            FMulAdd => {
                let product = self.b.flagged(FMul, inst.flags, &[x, y]);
                self.b.flagged(FAdd, inst.flags, &[product, z])
            }
            FMin | FMax => {
                if self.env.ieee_mode && !inst.flags.contains(Flags::NNAN) {
                    inst.args = [self.quiet(x), self.quiet(y), z];
                }
                self.b.emit(inst)
            }
            FMinimum | FMaximum => {
                let chosen =
                    self.b.flagged(if inst.op == FMinimum { FMin } else { FMax }, inst.flags, &[x, y]);
                if inst.flags.contains(Flags::NNAN) {
                    return Ok(chosen);
                }
                let either_is_nan = self.b.fcmp(FloatCond::UNORDERED, x, y);
                let nan = self.b.float(ty, f64::NAN);
                self.b.select(either_is_nan, nan, chosen)
            }
            Floor | Ceil | FTrunc | RoundEven
                if ty == Type::F64 && !self.env.has(Feature::F64RoundingInsts) =>
            {
                self.round_double(inst.op, x)
            }
            Round => self.round_half_away(x)?,
            Ldexp => {
                let exponent = self.exponent(y, ty);
                self.b.emit(Inst { args: [x, exponent, z], ..inst })
            }
            FrexpExp => {
                let exponent = self.b.emit(Inst { ty: Type::I32, ..inst });
                self.b.resize(inst.ty, exponent, true)
            }
            CopySign if self.b.ty(y) != ty => {
                let sign = self.resize_float(ty, y);
                self.b.op(CopySign, &[x, sign])
            }
            FDiv => self.float_divide(x, y, inst.flags),
            Sqrt => self.square_root(x, inst.flags),
            FRem | Exp | Exp2 | Exp10 | Log | Log2 | Log10 | Sin | Cos | Pow | PowI => {
                return self.math(inst);
            }
            _ => self.b.emit(inst),
        })
    }

    /// An exponent in 32 bits, clamped where the instruction reads fewer.
    fn exponent(&mut self, exponent: Value, ty: Type) -> Value {
        let bits = ty.bits().min(32);
        let mut exponent = self.b.resize(Type::int(self.b.ty(exponent).bits().max(32)), exponent, true);
        if !self.b.facts(exponent).fits_signed(bits) {
            for (op, bound) in [(SMax, -1i64 << (bits - 1)), (SMin, (1 << (bits - 1)) - 1)] {
                let bound = self.b.int(self.b.ty(exponent), bound as u64);
                exponent = self.int_op(op, &[exponent, bound]);
            }
        }
        self.b.resize(Type::I32, exponent, true)
    }

    /// Whether a fused multiply-add is as fast as a multiplication.
    #[inline]
    fn fuses(&self, ty: Type) -> bool {
        ty.element() != Type::F32 || self.env.has(Feature::FastFma) || self.env.has(Feature::DlInsts)
    }

    /// The factors of `value`, if it is a product that may be contracted, or the negation of one.
    fn factors(&mut self, value: Value, negate: bool) -> Option<[Value; 2]> {
        let (value, negate) =
            self.b.operands_of(value, FNeg).map_or((value, negate), |[inner, ..]| (inner, !negate));
        let mut product = self.b.body[value];
        let is_mixed = product.op == FpExt && product.ty == Type::F32 && self.env.has(Feature::FmaMix);
        if is_mixed {
            product = self.b.body[product.args[0]];
        }
        if product.op != FMul || !product.flags.contains(Flags::CONTRACT) {
            return None;
        }
        let [x, y] = [0, 1].map(|index| {
            if is_mixed { self.b.cast(FpExt, Type::F32, product.args[index]) } else { product.args[index] }
        });
        Some([if negate { self.b.op(FNeg, &[x]) } else { x }, y])
    }

    fn contract(&mut self, inst: &Inst) -> Option<Value> {
        if !inst.flags.contains(Flags::CONTRACT) || !self.fuses(inst.ty) {
            return None;
        }
        let [left, right, _] = inst.args;
        let subtracts = inst.op == FSub;
        let operands = if let Some([x, y]) = self.factors(right, subtracts) {
            [x, y, left]
        } else {
            let [x, y] = self.factors(left, false)?;
            [x, y, if subtracts { self.b.op(FNeg, &[right]) } else { right }]
        };
        Some(self.b.flagged(Fma, inst.flags, &operands))
    }

    /// Whether `value` is certainly not a signalling NaN.
    pub(super) fn is_quiet(&self, value: Value) -> bool {
        let is_arithmetic = |value: Value| {
            let inst = &self.b.body[value];
            let inst = if inst.op == Extract { &self.b.body[inst.args[0]] } else { inst };
            match inst.op {
                Const if inst.ty.is_vector() => false,
                Const => !float_format(inst.ty).decode(inst.bits()).is_nan(),
                FAdd | FSub | FMul | Fma | Floor | Ceil | FTrunc | RoundEven | Ldexp | Canonicalize => true,
                FpTrunc | FpExt | SiToFp | UiToFp => true,
                FMin | FMax => self.env.ieee_mode,
                _ if inst.intrinsic().is_some_and(|intrinsic| intrinsic.family() == Family::Matrix) => true,
                _ => matches!(
                    inst.intrinsic(),
                    Some(
                        Intrinsic::RCP
                            | Intrinsic::RSQ
                            | Intrinsic::SQRT
                            | Intrinsic::EXP2
                            | Intrinsic::LOG
                            | Intrinsic::DIV_FIXUP
                    )
                ),
            }
        };
        let inst = &self.b.body[value];
        match inst.op {
            FNeg | FAbs | CopySign => is_arithmetic(inst.args[0]),
            Select => is_arithmetic(inst.args[1]) && is_arithmetic(inst.args[2]),
            Build => self.b.body.operands(inst).iter().all(|&lane| is_arithmetic(lane)),
            _ => is_arithmetic(value),
        }
    }

    fn quiet(&mut self, value: Value) -> Value {
        if self.is_quiet(value) {
            value
        } else if self.b.ty(value).is_vector() {
            self.b.op(FMax, &[value, value])
        } else {
            self.b.op(Canonicalize, &[value])
        }
    }

    fn round_half_away(&mut self, x: Value) -> Result<Value> {
        let whole = self.float_op(FTrunc, Flags::empty(), &[x])?;
        let b = &mut *self.b;
        let fraction = b.op(FSub, &[x, whole]);
        let fraction = b.op(FAbs, &[fraction]);
        let goes_up = b.fcmp_imm(FloatCond::GREATER | FloatCond::EQUAL, fraction, 0.5);
        let [one, zero] = [1.0, 0.0].map(|step| b.float(b.ty(x), step));
        let step = b.select(goes_up, one, zero);
        let step = b.op(CopySign, &[step, x]);
        Ok(b.op(FAdd, &[whole, step]))
    }

    /// Rounds a double to a whole number by adding and subtracting `2^52`, which leaves no bits for a fraction.
    fn round_double(&mut self, op: Opcode, x: Value) -> Value {
        let b = &mut *self.b;
        let limit = 2f64.powi(52);
        let size = b.op(FAbs, &[x]);
        let raised = b.op_float(FAdd, size, limit);
        let mut rounded = b.op_float(FAdd, raised, -limit);
        if op != RoundEven {
            let exact = if op == FTrunc { size } else { x };
            rounded = b.op(CopySign, &[rounded, exact]);
            let overshot =
                b.fcmp(if op == Ceil { FloatCond::LESS } else { FloatCond::GREATER }, rounded, exact);
            let stepped = b.op_float(FAdd, rounded, if op == Ceil { 1.0 } else { -1.0 });
            rounded = b.select(overshot, stepped, rounded);
        }
        let signed = b.op(CopySign, &[rounded, x]);
        let has_fraction = b.fcmp_imm(FloatCond::LESS, size, limit);
        b.select(has_fraction, signed, x)
    }

    /// Does an operation on a 16-bit format that has no instructions.
    pub(super) fn in_f32(&mut self, mut inst: Inst) -> Result<Value> {
        const SIGN: u64 = 0x8000;
        let [x, y, _] = inst.args;
        let b = &mut *self.b;
        let ty = inst.ty;
        let bits = match inst.op {
            IsFpClass => return Ok(self.class_by_bits(x, inst.classes())),
            FNeg | FAbs | CopySign => b.bitcast(Type::I16, x),
            _ => {
                for arg in inst.args.iter_mut().filter(|arg| arg.is_some()) {
                    if self.b.ty(*arg).is_float() {
                        *arg = self.resize_float(Type::F32, *arg);
                    }
                }
                if !ty.is_float() {
                    return self.float(inst);
                }
                let single = self.float(Inst { ty: Type::F32, ..inst })?;
                return Ok(self.resize_float(ty, single));
            }
        };
        let mut bits =
            if inst.op == FNeg { b.op_imm(Xor, bits, SIGN) } else { b.op_imm(And, bits, SIGN - 1) };
        if inst.op == CopySign {
            let top = b.slice(y, b.ty(y).bytes() - 2, Type::I16);
            let sign = b.op_imm(And, top, SIGN);
            bits = b.op(Or, &[bits, sign]);
        }
        Ok(b.bitcast(ty, bits))
    }

    /// Tests the class of a 16-bit float with integer comparisons, since each class is a range of encodings.
    fn class_by_bits(&mut self, x: Value, mask: u64) -> Value {
        const SIGN: u64 = 0x8000;
        let format = float_format(self.b.ty(x));
        let b = &mut *self.b;
        let normal = 1 << format.fraction_bits();
        let infinity = format.max_finite() + 1;
        let quiet = infinity + normal / 2;
        let short = b.bitcast(Type::I16, x);
        let bits = b.cast(ZExt, Type::I32, short);
        let size = b.op_imm(And, bits, SIGN - 1);
        let finite = [0..1, 1..normal, normal..infinity, infinity..infinity + 1];
        let negative = finite.iter().rev().map(|range| (bits, range.start + SIGN..range.end + SIGN));
        let nans = [(size, infinity + 1..quiet), (size, quiet..SIGN)];
        let classes =
            nans.into_iter().chain(negative).chain(finite.iter().map(|range| (bits, range.clone())));
        let mut found = b.bool(false);
        for (_, (tested, range)) in classes.enumerate().filter(|(class, _)| mask >> class & 1 != 0) {
            let distance = b.op_imm(Sub, tested, range.start);
            let is_within = b.icmp_imm(IntCond::Ult, distance, range.end - range.start);
            found = b.op(Or, &[found, is_within]);
        }
        found
    }
}
