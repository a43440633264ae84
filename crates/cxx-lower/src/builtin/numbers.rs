//! The builtins that compute with integers and floats.

use wavesmith_cxx_ast::{BinaryOp, Scalar, Ty};
use wavesmith_cxx_builtin::{BitCount, Builtin, FloatClasses, FloatRelation, Operation, SpecialFloat};
use wavesmith_ir::{AccessFlags, Flags, FloatCond, Inst, IntCond, Opcode, Payload, Type, Value};
use wavesmith_ir_build::expand::integer::{Checked, CheckedOp, checked};
use wavesmith_ir_build::expand::{float, vector};
use wavesmith_ir_build::int_like;
use wavesmith_support::Result;

use crate::state::Lowering;
use crate::types::element_of;

fn opcode(operation: Operation, element: Scalar) -> Opcode {
    use Opcode as O;
    use Operation::*;
    let by_type = |float, signed, unsigned| match element {
        _ if element.is_float() => float,
        _ if element.is_signed() => signed,
        _ => unsigned,
    };
    let by_sign = |signed, unsigned| by_type(signed, signed, unsigned);
    match operation {
        Add => by_type(O::FAdd, O::Add, O::Add),
        Multiply => by_type(O::FMul, O::Mul, O::Mul),
        Abs => by_type(O::FAbs, O::Abs, O::Abs),
        Min => by_type(O::FMin, O::SMin, O::UMin),
        Max => by_type(O::FMax, O::SMax, O::UMax),
        AddSaturating => by_sign(O::SAddSat, O::UAddSat),
        SubtractSaturating => by_sign(O::SSubSat, O::USubSat),
        MultiplyHigh => by_sign(O::MulHiS, O::MulHiU),
        Divide => O::FDiv,
        And => O::And,
        Or => O::Or,
        Xor => O::Xor,
        Minimum => O::FMinimum,
        Maximum => O::FMaximum,
        Population => O::Ctpop,
        LeadingZeros => O::Ctlz,
        TrailingZeros => O::Cttz,
        ReverseBits => O::BitReverse,
        SwapBytes => O::ByteSwap,
        RotateLeft | FunnelLeft => O::FShl,
        RotateRight | FunnelRight => O::FShr,
        Floor => O::Floor,
        Ceil => O::Ceil,
        Trunc => O::FTrunc,
        RoundEven => O::RoundEven,
        Round => O::Round,
        Sqrt => O::Sqrt,
        Canonicalize => O::Canonicalize,
        CopySign => O::CopySign,
        Fma => O::Fma,
        MultiplyAdd => O::FMulAdd,
        Ldexp => O::Ldexp,
        PowInteger => O::PowI,
        Pow => O::Pow,
        Exp => O::Exp,
        Exp2 => O::Exp2,
        Exp10 => O::Exp10,
        Log => O::Log,
        Log2 => O::Log2,
        Log10 => O::Log10,
        Sin => O::Sin,
        Cos => O::Cos,
    }
}

fn checked_op(op: BinaryOp) -> CheckedOp {
    match op {
        BinaryOp::Add => CheckedOp::Add,
        BinaryOp::Subtract => CheckedOp::Sub,
        _ => CheckedOp::Mul,
    }
}

/// The payload that `nan`'s argument spells, as `strtoull` reads it.
fn nan_payload(text: &[u8]) -> u64 {
    let text = String::from_utf8_lossy(text).to_lowercase();
    let (digits, radix) = match text.strip_prefix("0x") {
        Some(digits) => (digits, 16),
        None => (&*text, if text.starts_with('0') { 8 } else { 10 }),
    };
    u64::from_str_radix(digits, radix).unwrap_or(0)
}

impl Lowering<'_> {
    pub(super) fn number_builtin(
        &mut self,
        builtin: Builtin,
        operands: &[Value],
        types: &[Ty],
        ty: Type,
    ) -> Result<Value> {
        use Builtin::*;
        let element = types.first().map_or(Scalar::Int, |&first| element_of(self.program(), first));
        Ok(match builtin {
            Lanewise(operation, _) => self.lanewise(operation, element, operands),
            Native(Operation::Divide) => self.b.flagged(Opcode::FDiv, Flags::AFN | Flags::ARCP, operands),
            Native(operation) => self.b.flagged(opcode(operation, element), Flags::AFN, operands),
            OpenClSqrt => {
                let is_loose =
                    element == Scalar::Float && !self.is_hip() && !self.settings.flags.exact_divide_and_sqrt;
                self.b.flagged(Opcode::Sqrt, if is_loose { Flags::LOOSE } else { Flags::empty() }, operands)
            }
            Frexp(_) => {
                let parts = float::frexp(&mut self.b, Flags::empty(), operands[0], Type::I32);
                self.store_through(operands[1], types[1], parts.exponent);
                parts.mantissa
            }
            Reduce(operation) => {
                vector::reduce(&mut self.b, opcode(operation, element), Flags::empty(), None, operands[0])
            }
            Count(count, _) => self.count_bits(count, operands),
            Overflow(op, _) => self.overflow(op, operands, types),
            Carry(op, _) => {
                let first = checked(&mut self.b, checked_op(op), false, operands[0], operands[1]);
                let second = checked(&mut self.b, checked_op(op), false, first.wrapped, operands[2]);
                let carries = self.b.op(Opcode::Or, &[first.overflows, second.overflows]);
                let carry = self.resize(ty, carries, false);
                self.store_through(operands[3], types[3], carry);
                second.wrapped
            }
            Special(special, _) => self.special_float(special, operands, ty),
            _ => self.float_test(builtin, operands, ty),
        })
    }

    fn store_through(&mut self, pointer: Value, ty: Ty, value: Value) {
        let (address, _) = self.target_of(pointer, ty);
        self.store_to(address, value, AccessFlags::empty());
    }

    fn lanewise(&mut self, operation: Operation, element: Scalar, operands: &[Value]) -> Value {
        let op = opcode(operation, element);
        match (operation, operands) {
            _ if element.is_float() => self.float_op(op, operands),
            (Operation::Abs, _) if !element.is_signed() => operands[0],
            (Operation::SwapBytes, _) if element.bytes() == 1 => operands[0],
            (Operation::RotateLeft | Operation::RotateRight, &[value, amount]) => {
                self.b.op(op, &[value, value, amount])
            }
            (Operation::LeadingZeros | Operation::TrailingZeros, &[value, fallback]) => {
                let count = self.b.op(op, &[value]);
                let is_zero = self.compare_with(IntCond::Eq, value, 0);
                self.select(is_zero, fallback, count)
            }
            (_, &[a, b]) => self.integer_op(op, Flags::empty(), a, b),
            _ => self.b.op(op, operands),
        }
    }

    fn count_bits(&mut self, count: BitCount, operands: &[Value]) -> Value {
        let value = operands[0];
        let width = self.b.ty(value).bits();
        let (op, counted) = match count {
            BitCount::LeadingZeros => (Opcode::Ctlz, value),
            BitCount::TrailingZeros | BitCount::FirstSet => (Opcode::Cttz, value),
            BitCount::Population | BitCount::Parity => (Opcode::Ctpop, value),
            BitCount::RedundantSigns => {
                let signs = self.integer_op_imm(Opcode::AShr, value, i64::from(width) - 1);
                (Opcode::Ctlz, self.b.op(Opcode::Xor, &[value, signs]))
            }
        };
        let wide = self.b.op(op, &[counted]);
        let result = self.resize(Type::I32, wide, false);
        let (result, if_zero) = match count {
            BitCount::Parity => (self.integer_op_imm(Opcode::And, result, 1), None),
            BitCount::RedundantSigns => (self.integer_op_imm(Opcode::Sub, result, 1), None),
            BitCount::FirstSet => (self.integer_op_imm(Opcode::Add, result, 1), Some(self.b.i32(0))),
            _ => (result, operands.get(1).copied()),
        };
        let Some(if_zero) = if_zero else { return result };
        let is_zero = self.compare_with(IntCond::Eq, value, 0);
        self.select(is_zero, if_zero, result)
    }

    fn overflow(&mut self, op: BinaryOp, operands: &[Value], types: &[Ty]) -> Value {
        let (address, target) = self.target_of(operands[2], types[2]);
        let [a, b, result] = [types[0], types[1], target].map(|ty| element_of(self.program(), ty));
        let is_like_result =
            |own: Scalar| own.bits() == result.bits() && own.is_signed() == result.is_signed();
        let outcome = if is_like_result(a) && is_like_result(b) && matches!(result.bits(), 32 | 64) {
            checked(&mut self.b, checked_op(op), result.is_signed(), operands[0], operands[1])
        } else {
            // A signed type that holds the exact result, and every value of the result's type.
            let exact_bits =
                if op == BinaryOp::Multiply { a.bits() + b.bits() } else { a.bits().max(b.bits()) + 1 };
            let wide = Type::int((exact_bits.max(result.bits()) + 1).next_multiple_of(32));
            let x = self.resize(wide, operands[0], a.is_signed());
            let y = self.resize(wide, operands[1], b.is_signed());
            let opcode = match op {
                BinaryOp::Add => Opcode::Add,
                BinaryOp::Subtract => Opcode::Sub,
                _ => Opcode::Mul,
            };
            let exact = self.integer_op(opcode, Flags::empty(), x, y);
            let wrapped = self.resize(Type::int(result.bits()), exact, false);
            let kept = self.resize(wide, wrapped, result.is_signed());
            Checked { wrapped, overflows: self.compare_integers(IntCond::Ne, kept, exact) }
        };
        self.store_to(address, outcome.wrapped, AccessFlags::empty());
        outcome.overflows
    }

    fn special_float(&mut self, special: SpecialFloat, operands: &[Value], ty: Type) -> Value {
        let format = ty.float_format();
        let infinity = format.max_finite() + 1;
        let quiet = 1 << (format.fraction_bits() - 1);
        let text = operands.first().and_then(|&text| self.known_string(text));
        let payload = nan_payload(&text.unwrap_or_default()) & (quiet - 1);
        let fraction = match special {
            SpecialFloat::Infinity => 0,
            SpecialFloat::QuietNan => quiet | payload,
            SpecialFloat::SignallingNan if payload == 0 => quiet >> 1,
            SpecialFloat::SignallingNan => payload,
        };
        self.b.int(ty, infinity | fraction)
    }

    fn is_in_classes(&mut self, value: Value, classes: FloatClasses) -> Value {
        if classes == FloatClasses::NAN {
            return self.b.is_nan(value);
        }
        let ty = Type::I1.with_lanes(self.b.ty(value).lanes());
        self.b.emit(Inst::new(Opcode::IsFpClass, ty, &[value]).with(Payload::classes(classes.0.into())))
    }

    fn is_negative(&mut self, value: Value) -> Value {
        let bits = self.bitcast(int_like(self.b.ty(value)), value);
        self.compare_with(IntCond::Slt, bits, 0)
    }

    fn float_test(&mut self, builtin: Builtin, operands: &[Value], ty: Type) -> Value {
        let holds = match builtin {
            Builtin::IsInClasses(classes) => self.is_in_classes(operands[0], classes),
            Builtin::IsFpClass => {
                let mask = self.b.constant(operands[1]).expect("the prototype asks for a constant");
                self.is_in_classes(operands[0], FloatClasses(mask as u16 & FloatClasses::ALL.0))
            }
            Builtin::SignBit(_) => self.is_negative(operands[0]),
            Builtin::Relation(relation) => {
                let outcomes = match relation {
                    FloatRelation::Greater => FloatCond::GREATER,
                    FloatRelation::GreaterEqual => FloatCond::GREATER | FloatCond::EQUAL,
                    FloatRelation::Less => FloatCond::LESS,
                    FloatRelation::LessEqual => FloatCond::LESS | FloatCond::EQUAL,
                    FloatRelation::LessOrGreater => FloatCond::LESS | FloatCond::GREATER,
                    FloatRelation::Unordered => FloatCond::UNORDERED,
                };
                self.b.fcmp(outcomes, operands[0], operands[1])
            }
            Builtin::InfinitySign => {
                let is_infinite = self.is_in_classes(operands[0], FloatClasses::INFINITE);
                let is_negative = self.is_negative(operands[0]);
                let [minus, zero, plus] = [-1, 0, 1].map(|value| self.b.i32(value));
                let sign = self.select(is_negative, minus, plus);
                return self.select(is_infinite, sign, zero);
            }
            Builtin::FpClassify => {
                let classes = [
                    FloatClasses::NAN,
                    FloatClasses::INFINITE,
                    FloatClasses::NORMAL,
                    FloatClasses::SUBNORMAL,
                ];
                return classes.into_iter().zip(operands).fold(
                    operands[4],
                    |otherwise, (classes, &answer)| {
                        let holds = self.is_in_classes(operands[5], classes);
                        self.select(holds, answer, otherwise)
                    },
                );
            }
            _ => unreachable!("{builtin:?} is lowered elsewhere"),
        };
        self.resize(ty, holds, ty.is_vector())
    }
}
