//! Turns generic intrinsics into opcodes or short sequences of them.

use smallvec::SmallVec;
use wavesmith_ir::{
    Access, AccessFlags, AtomicOp, Flags, FloatCond, IntCond, Intrinsic, Opcode, Ordering, Payload, Scope,
    Space, Type, Value,
};
use wavesmith_support::Result;
use wavesmith_support::float::Round;

use super::Generic;
use crate::lower::arithmetic::as_int;
use crate::lower::{Argument, Cast, FLOAT_PREDICATES, Lower, Ty, Typed};

pub const MISUSED: &str = "this intrinsic does not take these types or this many operands";
const NONE: Value = Value::NONE;

impl Lower {
    /// The caller checks the type of what this gives.
    pub(crate) fn generic(
        &mut self,
        generic: Generic,
        result: Ty,
        flags: Flags,
        arguments: &[Argument],
        texts: &[&[u8]],
    ) -> Result<Typed> {
        let text = texts.first().copied().unwrap_or_default();
        let values: SmallVec<[Typed; 4]> = arguments.iter().map(|argument| argument.value).collect();
        let ty = result.ir;
        let is_int = |value: Typed| value.ty.ir.is_int();
        let is_float = |value: Typed| value.ty.ir.is_float();
        let like_result = |value: Typed| value.ty.ir.lanes() == ty.lanes();
        let value = match (generic, &values[..]) {
            (Generic::Int(op, count) | Generic::Float(op, count), _) => {
                let suits = if matches!(generic, Generic::Int(..)) { ty.is_int() } else { ty.is_float() };
                self.require(
                    suits && values.len() == count.into() && values.iter().all(|a| a.ty == result),
                    MISUSED,
                )?;
                self.push(
                    op,
                    ty,
                    std::array::from_fn(|index| values.get(index).map_or(NONE, |a| a.value)),
                    flags,
                    Payload::NONE,
                )
            }
            (Generic::IntWithFlag(op), &[a, poison]) if is_int(a) && a.ty == result => {
                let promise = if op == Opcode::Abs { Flags::NSW } else { Flags::NONZERO };
                let flags =
                    if self.body.constant(poison.value) == Some(1) { promise } else { Flags::empty() };
                self.push(op, ty, [a.value, NONE, NONE], flags, Payload::NONE)
            }
            (Generic::Scale(op), &[a, b]) if is_float(a) && a.ty == result && is_int(b) => {
                let exponent = self.exponent(b.value, ty.lanes())?;
                self.push(op, ty, [a.value, exponent, NONE], flags, Payload::NONE)
            }
            (Generic::Nothing, _) if result == Ty::VOID => return Ok(Typed::VOID),
            (Generic::Nothing, _) => {
                return self.for_each_leaf(result, |lower, leaf, _, _| lower.undef(leaf));
            }
            (Generic::Identity, &[a, ..]) => return Ok(a),
            (Generic::Constant(number), _) if result.is_plain() => self.number(ty, number),
            (Generic::ObjectSize, &[_, least, ..]) if ty.is_int() => {
                self.number(ty, if self.body.constant(least.value) == Some(1) { 0 } else { -1 })
            }
            (Generic::WithOverflow(op, signed), &[a, b]) if is_int(a) && a.ty == b.ty => {
                return self.with_overflow(op, signed, a.value, b.value);
            }
            (Generic::ShiftSaturating(signed), &[a, b]) if is_int(a) && a.ty == result && b.ty == result => {
                self.shift_saturating(signed, a.value, b.value)
            }
            (Generic::ThreeWay(signed), &[a, b])
                if is_int(a) && a.ty == b.ty && ty.is_int() && like_result(a) =>
            {
                let order = if signed { IntCond::Sgt } else { IntCond::Ugt };
                let [above, below] = [order, order.swapped()].map(|order| {
                    let holds = self.test(order, a.value, b.value);
                    self.resize(holds, ty, false)
                });
                self.apply(Opcode::Sub, above, below)
            }
            (Generic::ToIntSaturating(signed), &[a]) if is_float(a) && ty.is_int() && like_result(a) => {
                self.convert_saturating(signed, a.value, ty)
            }
            (Generic::RoundToInt(op), &[a]) if is_float(a) => {
                let value = self.emit(op, a.ty.ir, &[a.value]);
                return self.cast(Cast::Plain(Opcode::FpToSi), Flags::empty(), Typed { value, ..a }, result);
            }
            (Generic::Reduce(op), [start @ .., vector]) => self.reduce(op, flags, start, *vector, result)?,
            (Generic::FirstSetLane, &[a, _]) if is_int(a) && ty.is_int() && !ty.is_vector() => {
                self.first_set_lane(a.value, ty)
            }
            (Generic::Vector(kind), _) => return self.vector_intrinsic(kind, result, &values),
            (Generic::FixedPoint(kind), &[a, b, scale]) if is_int(a) && a.ty == result && b.ty == result => {
                self.require_type(scale.ty, Type::I32.into())?;
                self.fixed_point(kind, [a.value, b.value], scale.value)?
            }
            (Generic::Frexp, &[a]) if is_float(a) => return self.frexp(a, flags, result),
            (Generic::Modf, &[a]) if is_float(a) => return self.modf(a.value),
            (Generic::SinCos, &[a]) if is_float(a) => {
                let [sin, cos] = [Opcode::Sin, Opcode::Cos]
                    .map(|op| self.push(op, a.ty.ir, [a.value, NONE, NONE], flags, Payload::NONE));
                return self.pair(sin, cos);
            }
            (Generic::Class, &[a, mask]) if is_float(a) => {
                let mask = self
                    .body
                    .constant(mask.value)
                    .ok_or_else(|| self.error("the mask must be a constant"))?;
                let ty = Type::I1.with_lanes(a.ty.ir.lanes());
                return Ok(Typed::new(
                    ty,
                    self.push(
                        Opcode::IsFpClass,
                        ty,
                        [a.value, NONE, NONE],
                        flags,
                        Payload::classes(mask & 0x3ff),
                    ),
                ));
            }
            (Generic::Memory(op), [_, _, _, _]) => return self.memory_intrinsic(op, arguments),
            (Generic::MaskedLoad(layout), &[.., fallback]) if result.is_plain() && fallback.ty == result => {
                self.masked_load(layout, &arguments[..arguments.len() - 1], fallback.value)?
            }
            (Generic::MaskedStore(layout), &[data, ..]) if data.ty.is_plain() => {
                return self.masked_store(layout, &arguments[1..], data.value);
            }
            (Generic::Pattern, _) => return self.fill_with_pattern(arguments),
            (Generic::LoadRelative, &[table, offset]) => {
                let entry = self.element_pointer(Type::I8.into(), Flags::empty(), table, &[offset])?;
                let distance = self.load(Type::I32.into(), entry, Access::aligned(4))?;
                return self.element_pointer(Type::I8.into(), Flags::empty(), table, &[distance]);
            }
            (Generic::Trap, [_]) => {
                self.call_target(Intrinsic::TRAP, &[], Type::VOID);
                return Ok(Typed::VOID);
            }
            (Generic::PointerMask, &[pointer, mask])
                if ty.is_ptr() && pointer.ty == result && is_int(mask) && like_result(mask) =>
            {
                self.mask_pointer(pointer.value, mask.value)
            }
            (Generic::FromHalf, &[a]) => {
                let half = self.cast(Cast::Plain(Opcode::Bitcast), flags, a, Type::F16.into())?;
                return self.cast(Cast::Plain(Opcode::FpExt), flags, half, result);
            }
            (Generic::ToHalf, &[a]) => {
                let half = self.cast(Cast::Plain(Opcode::FpTrunc), flags, a, Type::F16.into())?;
                return self.cast(Cast::Plain(Opcode::Bitcast), flags, half, result);
            }
            (Generic::FromNarrowFloat, &[a]) if is_int(a) && ty.is_float() && like_result(a) => {
                self.widen_narrow_float(a.value, text, ty)?
            }
            (Generic::ToNarrowFloat, &[a, saturates]) if is_float(a) && ty.is_int() && like_result(a) => {
                self.round_to_narrow_float(a.value, texts, saturates.value, ty)?
            }
            (Generic::DepositBits, &[a, mask]) if is_int(a) && a.ty == result && mask.ty == result => {
                self.deposit_bits(a.value, mask.value)
            }
            (Generic::ExtractBits, &[a, mask]) if is_int(a) && a.ty == result && mask.ty == result => {
                self.extract_bits(a.value, mask.value)
            }
            (Generic::MaskedDivision(op), &[a, b, mask]) if is_int(a) => {
                // An element that is left out must not divide by zero.
                let one = Typed { ty: a.ty, value: self.number(a.ty.ir, 1) };
                let divisor = self.select(Flags::empty(), mask, b, one)?;
                return self.binary(op, Flags::empty(), a, divisor);
            }
            (Generic::Spin, [] | [_]) => return self.spin(values.first().copied()),
            (Generic::VariadicStart, &[list]) => return self.start_variadic(list),
            (Generic::VariadicCopy, &[to, from]) => return self.copy_variadic(to, from),
            (Generic::CoherentLoad, &[pointer]) if ty.bits() == 128 => {
                return self.load(result, pointer, self.coherent_access(text)?);
            }
            (Generic::CoherentStore, &[pointer, data]) if data.ty.ir.bits() == 128 => {
                self.store(data, pointer, self.coherent_access(text)?)?;
                return Ok(Typed::VOID);
            }
            (Generic::Constrained(Opcode::FCmp, _), &[a, b]) => {
                let predicate = FLOAT_PREDICATES.iter().position(|&name| name == text);
                return self.compare(predicate.ok_or_else(|| self.misused())? as u8, flags, a, b);
            }
            (Generic::Constrained(op, count), [_, ..]) => {
                return self.constrained(op, count, result, flags, arguments, text);
            }
            (Generic::ConstrainedToInt, &[a]) => {
                let whole = self.constrained(Opcode::RoundEven, 1, a.ty, flags, arguments, text)?;
                return self.cast(Cast::Plain(Opcode::FpToSi), Flags::empty(), whole, result);
            }
            (Generic::Get(state), []) => self.get_state(state, ty, text)?,
            (Generic::Set(state), &[a]) => return self.set_state(state, a.value, text),
            (Generic::Reset(state), []) => return Ok(self.reset_state(state)),
            (Generic::Atomic(op), &[pointer, operand, ref rest @ ..]) => {
                return self.retired_atomic(op, pointer, operand, rest);
            }
            _ => return Err(self.error(MISUSED)),
        };
        Ok(Typed { ty: result, value })
    }

    /// Such an access bypasses the same caches as a relaxed atomic one.
    fn coherent_access(&self, scope: &[u8]) -> Result<Access> {
        let (scope, flags) = Scope::named(scope).ok_or_else(|| self.error("AMD GPUs have no such scope"))?;
        Ok(Access { ordering: Ordering::Monotonic, scope, flags, ..Access::aligned(16) })
    }

    fn spin(&mut self, condition: Option<Typed>) -> Result<Typed> {
        let always = self.scalar(Type::I1, 1);
        let condition = condition.unwrap_or(Typed::new(Type::I1, always));
        self.require_type(condition.ty, Type::I1.into())?;
        self.guarded(condition.value, [], |lower| {
            lower.repeat([], |lower, []| {
                // A loop with no effect may be deleted.
                let wait_states = lower.scalar(Type::I16, 0);
                lower.call_target(Intrinsic::S_NOP, &[wait_states], Type::VOID);
                (always, [])
            })
        });
        Ok(Typed::VOID)
    }

    /// An exponent as one `i32` a lane. Beyond that range every result is the same.
    fn exponent(&mut self, mut value: Value, lanes: u32) -> Result<Value> {
        if !self.type_of(value).is_vector() {
            value = self.splat(value, lanes);
        }
        let ty = self.type_of(value);
        self.require(ty.lanes() == lanes, MISUSED)?;
        if ty.element_bits() > 32 {
            for (op, bound) in [(Opcode::SMax, i32::MIN), (Opcode::SMin, i32::MAX)] {
                let bound = self.number(ty, bound.into());
                value = self.apply(op, value, bound);
            }
        }
        Ok(self.resize(value, Type::I32.with_lanes(lanes), true))
    }

    fn with_overflow(&mut self, op: Opcode, signed: bool, a: Value, b: Value) -> Result<Typed> {
        let ty = self.type_of(a);
        let value = self.apply(op, a, b);
        let zero = self.number(ty, 0);
        let overflow = match (op, signed) {
            (Opcode::Add, false) => self.test(IntCond::Ult, value, a),
            (Opcode::Sub, false) => self.test(IntCond::Ult, a, b),
            (Opcode::Mul, false) => {
                let high = self.apply(Opcode::MulHiU, a, b);
                self.test(IntCond::Ne, high, zero)
            }
            (Opcode::Mul, true) => {
                let high = self.apply(Opcode::MulHiS, a, b);
                let sign = self.sign_mask(value);
                self.test(IntCond::Ne, high, sign)
            }
            _ => {
                let should_fall =
                    self.test(if op == Opcode::Add { IntCond::Slt } else { IntCond::Sgt }, b, zero);
                let fell = self.test(IntCond::Slt, value, a);
                self.apply(Opcode::Xor, should_fall, fell)
            }
        };
        self.pair(value, overflow)
    }

    pub(super) fn sign_mask(&mut self, value: Value) -> Value {
        let ty = self.type_of(value);
        let top = self.number(ty, i64::from(ty.element_bits()) - 1);
        self.apply(Opcode::AShr, value, top)
    }

    /// The least and greatest values of an integer type.
    pub(super) fn limits(&mut self, ty: Type, signed: bool) -> (Value, Value) {
        let ones = self.number(ty, -1);
        let shift = self.number(ty, signed.into());
        let greatest = self.apply(Opcode::LShr, ones, shift);
        (self.apply(Opcode::Xor, greatest, ones), greatest)
    }

    fn shift_saturating(&mut self, signed: bool, a: Value, amount: Value) -> Value {
        let shifted = self.apply(Opcode::Shl, a, amount);
        let back = self.apply(if signed { Opcode::AShr } else { Opcode::LShr }, shifted, amount);
        let (_, mut limit) = self.limits(self.type_of(a), signed);
        if signed {
            let sign = self.sign_mask(a);
            limit = self.apply(Opcode::Xor, limit, sign);
        }
        let fits = self.test(IntCond::Eq, back, a);
        self.choose(fits, shifted, limit)
    }

    pub(super) fn float(&mut self, ty: Type, number: f64) -> Value {
        let bits = ty.float_format().encode(number, Round::NearestEven);
        self.number(ty, bits as i64)
    }

    pub(super) fn float_test(&mut self, outcomes: u8, a: Value, b: Value) -> Value {
        let ty = Type::I1.with_lanes(self.type_of(a).lanes());
        self.push(Opcode::FCmp, ty, [a, b, NONE], Flags::empty(), FloatCond(outcomes))
    }

    fn convert_saturating(&mut self, signed: bool, a: Value, ty: Type) -> Value {
        let from = self.type_of(a);
        // A power of two is exact in every format, or becomes infinite, which serves as well.
        let bound = 2f64.powi((ty.element_bits() - u32::from(signed)) as i32);
        let low = self.float(from, if signed { -bound } else { 0.0 });
        let high = self.float(from, bound);
        let (least, greatest) = self.limits(ty, signed);
        let zero = self.number(ty, 0);
        let mut value = self.emit(if signed { Opcode::FpToSi } else { Opcode::FpToUi }, ty, &[a]);
        for (outcomes, other, instead) in [
            (FloatCond::LESS | FloatCond::EQUAL, low, least),
            (FloatCond::GREATER | FloatCond::EQUAL, high, greatest),
            (FloatCond::UNORDERED, a, zero),
        ] {
            let applies = self.float_test(outcomes, a, other);
            value = self.choose(applies, instead, value);
        }
        value
    }

    fn reduce(
        &mut self,
        op: Opcode,
        flags: Flags,
        start: &[Typed],
        vector: Typed,
        result: Ty,
    ) -> Result<Value> {
        use Opcode::*;
        let ty = result.ir;
        let suits = if matches!(op, FAdd | FMul | FMin | FMax | FMinimum | FMaximum) {
            ty.is_float()
        } else {
            ty.is_int()
        };
        let has_start =
            start.len() == usize::from(matches!(op, FAdd | FMul)) && start.iter().all(|a| a.ty == result);
        self.require(suits && has_start && vector.ty.ir.element() == ty, MISUSED)?;
        let mut total = start.first().map(|start| start.value);
        for lane in 0..vector.ty.ir.lanes() {
            let element = self.lane(vector.value, lane.into());
            total =
                Some(total.map_or(element, |total| {
                    self.push(op, ty, [total, element, NONE], flags, Payload::NONE)
                }));
        }
        total.ok_or_else(|| self.error(MISUSED))
    }

    fn first_set_lane(&mut self, vector: Value, ty: Type) -> Value {
        let from = self.type_of(vector);
        let zero = self.number(from.element(), 0);
        let mut first = self.number(ty, from.lanes().into());
        for lane in (0..from.lanes()).rev() {
            let element = self.lane(vector, lane.into());
            let number = self.number(ty, lane.into());
            let is_set = self.test(IntCond::Ne, element, zero);
            first = self.choose(is_set, number, first);
        }
        first
    }

    fn frexp(&mut self, a: Typed, flags: Flags, result: Ty) -> Result<Typed> {
        let lanes = a.ty.ir.lanes();
        let wanted = self
            .types
            .member(result, 1)
            .map(|member| member.ty.ir)
            .filter(|ty| ty.is_int() && ty.lanes() == lanes);
        let wanted = wanted.ok_or_else(|| self.error(MISUSED))?;
        let mantissa = self.push(Opcode::FrexpMant, a.ty.ir, [a.value, NONE, NONE], flags, Payload::NONE);
        let exponent = self.push(
            Opcode::FrexpExp,
            Type::I32.with_lanes(lanes),
            [a.value, NONE, NONE],
            flags,
            Payload::NONE,
        );
        let exponent = self.resize(exponent, wanted, true);
        self.pair(mantissa, exponent)
    }

    fn modf(&mut self, a: Value) -> Result<Typed> {
        let ty = self.type_of(a);
        let whole = self.emit(Opcode::FTrunc, ty, &[a]);
        let zero = self.float(ty, 0.0);
        let difference = self.apply(Opcode::FSub, a, whole);
        let is_whole = self.float_test(FloatCond::EQUAL, a, whole);
        let fraction = self.choose(is_whole, zero, difference);
        let fraction = self.apply(Opcode::CopySign, fraction, a);
        self.pair(fraction, whole)
    }

    /// Subtracts the bits that the mask clears, which keeps the pointer's origin in sight.
    fn mask_pointer(&mut self, pointer: Value, mask: Value) -> Value {
        let ty = self.type_of(pointer);
        let offset_type = crate::lower::memory::offset_type(ty);
        let bits = self.reinterpret(pointer, as_int(ty));
        let bits = self.resize(bits, offset_type, false);
        let mask = self.resize(mask, offset_type, false);
        let kept = self.apply(Opcode::And, bits, mask);
        let change = self.apply(Opcode::Sub, kept, bits);
        self.apply(Opcode::PtrAdd, pointer, change)
    }

    fn memory_intrinsic(&mut self, op: Opcode, arguments: &[Argument]) -> Result<Typed> {
        let [to, from, bytes, volatile] = std::array::from_fn(|index| arguments[index].value);
        self.require_pointer(to)?;
        self.require(bytes.ty.ir.is_int() && !bytes.ty.ir.is_vector(), MISUSED)?;
        let mut align = arguments[0].attributes.align.unwrap_or(1);
        if op == Opcode::MemSet {
            self.require_type(from.ty, Type::I8.into())?;
        } else {
            self.require_pointer(from)?;
            align = align.min(arguments[1].attributes.align.unwrap_or(1));
        }
        let mut access = Access::aligned(align);
        access.flags.set(AccessFlags::VOLATILE, self.body.constant(volatile.value) != Some(0));
        self.push(op, Type::VOID, [to.value, from.value, bytes.value], Flags::empty(), access);
        Ok(Typed::VOID)
    }

    /// `rest` is empty, or an ordering, a scope that never worked, and a volatile flag.
    fn retired_atomic(
        &mut self,
        op: AtomicOp,
        pointer: Typed,
        operand: Typed,
        rest: &[Typed],
    ) -> Result<Typed> {
        let known = |index: usize| rest.get(index).and_then(|a| self.body.constant(a.value));
        let ordering = match known(0) {
            Some(2) => Ordering::Monotonic,
            Some(4) => Ordering::Acquire,
            Some(5) => Ordering::Release,
            Some(6) => Ordering::AcqRel,
            _ => Ordering::SeqCst,
        };
        let mut flags = AccessFlags::NOT_PRIVATE;
        flags.set(AccessFlags::VOLATILE, known(2) == Some(1));
        if pointer.ty.ir.space() != Space::LOCAL {
            flags |=
                AccessFlags::NO_FINE_GRAINED | AccessFlags::NO_REMOTE | AccessFlags::IGNORE_DENORMAL_MODE;
        }
        let access = Access {
            op,
            ordering,
            scope: Scope::Agent,
            flags,
            ..Access::aligned(operand.ty.ir.bytes().into())
        };
        // These intrinsics are older than `bfloat`, and spelled it `i16`.
        let is_bfloat = op == AtomicOp::FAdd && operand.ty.ir == Type::I16.with_lanes(2);
        let ty = if is_bfloat { Type::BF16.with_lanes(2).into() } else { operand.ty };
        let bitcast = Cast::Plain(Opcode::Bitcast);
        let converted = self.cast(bitcast, Flags::empty(), operand, ty)?;
        let old = self.atomic(pointer, converted, access)?;
        self.cast(bitcast, Flags::empty(), old, operand.ty)
    }
}
