//! Checks the arguments of generic intrinsics, and makes each an opcode or one of `ir-build`'s expansions.

use smallvec::SmallVec;
use wavesmith_ir::{
    Access, AccessFlags, AtomicOp, Flags, Inst, Intrinsic, Opcode, Ordering, Payload, Scope, Space, Type,
    Value,
};
use wavesmith_ir_build::expand::fixed_point::{self, FixedPoint};
use wavesmith_ir_build::expand::{bits, float, integer, memory, vector, wave};
use wavesmith_support::Result;

use super::builtin::Generic;
use crate::lower::{Argument, Cast, FLOAT_PREDICATES, Lower, Ty, Typed};

/// A bit for each class of float that `is.fpclass` knows.
const ALL_CLASSES: u64 = 0x3ff;

impl Lower {
    /// `texts` are the call's metadata strings. The caller checks the type of what this gives.
    pub(crate) fn generic(
        &mut self,
        generic: Generic,
        result: Ty,
        flags: Flags,
        arguments: &[Argument],
        texts: &[&[u8]],
    ) -> Result<Typed> {
        let text = texts.first().copied().unwrap_or_default();
        let mut values = SmallVec::<[Typed; 4]>::new();
        arguments.iter().for_each(|argument| values.push(argument.value));
        let values = &values[..];
        let ty = result.ir;
        let has_result_lanes = |value: Typed| value.lanes() == ty.lanes();
        let all_have_result_type = || values.iter().all(|value| value.ty == result);
        let builder = &mut self.builder;
        let value = match (generic, values) {
            // Arithmetic with an opcode of its own.
            (Generic::Int(op, count), _)
                if ty.is_int() && values.len() == count.into() && all_have_result_type() =>
            {
                self.direct(op, flags, values)
            }
            (Generic::Float(op, count), _)
                if ty.is_float() && values.len() == count.into() && all_have_result_type() =>
            {
                self.direct(op, flags, values)
            }
            (Generic::IntWithFlag(op), &[a, poison]) if a.is_int() && a.ty == result => {
                let promise = if op == Opcode::Abs { Flags::NSW } else { Flags::NONZERO };
                let flags = if builder.constant(poison.value) == Some(1) { promise } else { Flags::empty() };
                builder.flagged(op, flags, &[a.value])
            }

            // Hints and queries.
            (Generic::DeclareScope, _) if result == Ty::VOID => {
                self.scopes.are_declared = true;
                return Ok(Typed::VOID);
            }
            (Generic::Nothing, _) if result == Ty::VOID => return Ok(Typed::VOID),
            (Generic::Nothing, _) => return self.undefined(result),
            (Generic::Assume, &[condition]) if condition.ty.ir == Type::I1 && result == Ty::VOID => {
                builder.intrinsic(Intrinsic::ASSUME, Type::VOID, &[condition.value]);
                return Ok(Typed::VOID);
            }
            (Generic::Identity, &[a, ..]) => return Ok(a),
            (Generic::Constant(number), _) if result.is_plain() => builder.splat_int(ty, number),
            (Generic::ObjectSize, &[_, wants_least, ..]) if ty.is_int() => {
                let unknown_size = if builder.constant(wants_least.value) == Some(1) { 0 } else { -1 };
                builder.splat_int(ty, unknown_size)
            }

            // Integers.
            (Generic::WithOverflow(op, signed), &[a, b]) if a.is_int() && a.ty == b.ty => {
                let checked = integer::checked(builder, op, signed, a.value, b.value);
                return self.pair(checked.wrapped, checked.overflows);
            }
            (Generic::ShiftSaturating(signed), &[a, b]) if ty.is_int() && all_have_result_type() => {
                integer::shift_saturating(builder, signed, a.value, b.value)
            }
            (Generic::ThreeWay(signed), &[a, b])
                if a.is_int() && a.ty == b.ty && ty.is_int() && has_result_lanes(a) =>
            {
                integer::three_way(builder, ty, signed, a.value, b.value)
            }
            (Generic::FixedPoint(kind), &[a, b, scale]) if a.is_int() && a.ty == result && b.ty == result => {
                self.fixed_point(kind, [a.value, b.value], scale)?
            }
            (Generic::DepositBits, &[a, mask]) if ty.is_int() && all_have_result_type() => {
                bits::deposit(builder, a.value, mask.value)
            }
            (Generic::ExtractBits, &[a, mask]) if ty.is_int() && all_have_result_type() => {
                bits::extract(builder, a.value, mask.value)
            }
            (Generic::MaskedDivision(op), &[a, b, mask]) if a.is_int() => {
                self.require_type(b.ty, a.ty)?;
                self.require_condition(mask, a.ty)?;
                let value = integer::masked_division(&mut self.builder, op, a.value, b.value, mask.value);
                return Ok(Typed { ty: a.ty, value });
            }

            // Floats.
            (Generic::Scale(op), &[a, exponent]) if a.is_float() && a.ty == result && exponent.is_int() => {
                self.require_usage(exponent.is_scalar_int() || has_result_lanes(exponent))?;
                float::with_exponent(&mut self.builder, op, flags, a.value, exponent.value)
            }
            (Generic::ToIntSaturating(signed), &[a])
                if a.is_float() && ty.is_int() && has_result_lanes(a) =>
            {
                float::to_int_saturating(builder, ty, signed, a.value)
            }
            (Generic::RoundToInt(op), &[a]) if a.is_float() => {
                let whole = Typed { ty: a.ty, value: builder.op(op, &[a.value]) };
                return self.cast(Cast::Plain(Opcode::FpToSi), Flags::empty(), whole, result);
            }
            (Generic::Frexp, &[a]) if a.is_float() => return self.frexp(a, flags, result),
            (Generic::Modf, &[a]) if a.is_float() => {
                let parts = float::modf(builder, a.value);
                return self.pair(parts.fraction, parts.whole);
            }
            (Generic::SinCos, &[a]) if a.is_float() => {
                let sin = builder.flagged(Opcode::Sin, flags, &[a.value]);
                let cos = builder.flagged(Opcode::Cos, flags, &[a.value]);
                return self.pair(sin, cos);
            }
            (Generic::Class, &[a, mask]) if a.is_float() => return self.class_test(a, mask, flags),
            (Generic::FromHalf, &[a]) => {
                let half = self.cast(Cast::Plain(Opcode::Bitcast), flags, a, Type::F16.into())?;
                return self.cast(Cast::Plain(Opcode::FpExt), flags, half, result);
            }
            (Generic::ToHalf, &[a]) => {
                let half = self.cast(Cast::Plain(Opcode::FpTrunc), flags, a, Type::F16.into())?;
                return self.cast(Cast::Plain(Opcode::Bitcast), flags, half, result);
            }
            (Generic::FromNarrowFloat, &[a]) if a.is_int() && ty.is_float() && has_result_lanes(a) => {
                self.widen_narrow_float(a.value, text, ty)?
            }
            (Generic::ToNarrowFloat, &[a, saturates])
                if a.is_float() && ty.is_int() && has_result_lanes(a) =>
            {
                self.round_to_narrow_float(a.value, texts, saturates.value, ty)?
            }

            // The floating-point environment.
            (Generic::Constrained(Opcode::FCmp, _), &[a, b]) => {
                let predicate = FLOAT_PREDICATES.iter().position(|name| name.as_bytes() == text);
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
            (Generic::Set(state), &[a]) => {
                self.set_state(state, a.value, text)?;
                return Ok(Typed::VOID);
            }
            (Generic::Reset(state), []) => {
                self.reset_state(state);
                return Ok(Typed::VOID);
            }

            // Vectors.
            (Generic::Reduce(op), _) => self.reduce(op, flags, values, result)?,
            (Generic::FirstSetLane, &[a, _]) if a.is_int() && ty.is_int() && !ty.is_vector() => {
                vector::first_set_lane(builder, ty, a.value)
            }
            (Generic::Vector(kind), _) => return self.vector_intrinsic(kind, result, values),

            // Memory.
            (Generic::Memory(op), [_, _, _, _]) => return self.memory_intrinsic(op, arguments),
            (Generic::MaskedLoad(layout), &[.., fallback]) if result.is_plain() && fallback.ty == result => {
                let place = self.masked_place(layout, ty, &arguments[..arguments.len() - 1])?;
                memory::masked_load(&mut self.builder, place, fallback.value)
            }
            (Generic::MaskedStore(layout), &[data, ..]) if data.ty.is_plain() => {
                let place = self.masked_place(layout, data.ty.ir, &arguments[1..])?;
                memory::masked_store(&mut self.builder, place, data.value);
                return Ok(Typed::VOID);
            }
            (Generic::Pattern, _) => {
                self.fill_with_pattern(arguments)?;
                return Ok(Typed::VOID);
            }
            (Generic::LoadRelative, &[table, offset]) => {
                let entry = self.element_pointer(Type::I8.into(), Flags::empty(), table, &[offset])?;
                let distance = self.load(Type::I32.into(), entry, Access::aligned(4))?;
                return self.element_pointer(Type::I8.into(), Flags::empty(), table, &[distance]);
            }
            (Generic::PointerMask, &[pointer, mask])
                if ty.is_ptr() && pointer.ty == result && mask.is_int() && has_result_lanes(mask) =>
            {
                memory::mask_pointer(builder, pointer.value, mask.value)
            }
            (Generic::CoherentLoad, &[pointer]) if ty.bits() == 128 => {
                return self.load(result, pointer, self.coherent_access(text)?);
            }
            (Generic::CoherentStore, &[pointer, data]) if data.ty.ir.bits() == 128 => {
                self.store(data, pointer, self.coherent_access(text)?)?;
                return Ok(Typed::VOID);
            }
            (Generic::Atomic(op), &[pointer, operand, ref rest @ ..]) => {
                return self.atomic_intrinsic(op, pointer, operand, rest);
            }

            // Control flow and calls.
            (Generic::Trap, [_]) => {
                builder.intrinsic(Intrinsic::TRAP, Type::VOID, &[]);
                return Ok(Typed::VOID);
            }
            (Generic::Spin, [] | [_]) => return self.spin(values.first().copied()),
            (Generic::VariadicStart, &[list]) => return self.start_variadic(list),
            (Generic::VariadicCopy, &[to, from]) => return self.copy_variadic(to, from),
            _ => return Err(self.misused()),
        };
        Ok(Typed { ty: result, value })
    }

    /// An opcode with up to three operands of the result's type.
    #[inline]
    pub(crate) fn direct(&mut self, op: Opcode, flags: Flags, values: &[Typed]) -> Value {
        let operands: [Value; 3] =
            std::array::from_fn(|index| values.get(index).map_or(Value::NONE, |a| a.value));
        self.builder.flagged(op, flags, &operands)
    }

    fn fixed_point(&mut self, kind: FixedPoint, operands: [Value; 2], scale: Typed) -> Result<Value> {
        use fixed_point::MAX_BITS;
        self.require_type(scale.ty, Type::I32.into())?;
        let ty = self.builder.ty(operands[0]);
        if ty.element_bits() > MAX_BITS {
            return Err(self.error(format!("a fixed-point number may have at most {MAX_BITS} bits")));
        }
        let scale = self.builder.constant(scale.value).filter(|&scale| scale <= kind.max_scale(ty).into());
        let scale =
            scale.ok_or_else(|| self.error("the scale must be a constant that the type has room for"))?;
        Ok(fixed_point::apply(&mut self.builder, kind, operands, scale as u32))
    }

    fn frexp(&mut self, a: Typed, flags: Flags, result: Ty) -> Result<Typed> {
        let exponent_type = self.types.member(result, 1).ok_or_else(|| self.misused())?.ty.ir;
        self.require_usage(exponent_type.is_int() && exponent_type.lanes() == a.lanes())?;
        let parts = float::frexp(&mut self.builder, flags, a.value, exponent_type);
        self.pair(parts.mantissa, parts.exponent)
    }

    fn class_test(&mut self, a: Typed, mask: Typed, flags: Flags) -> Result<Typed> {
        let mask =
            self.builder.constant(mask.value).ok_or_else(|| self.error("the mask must be a constant"))?;
        let ty = Type::I1.with_lanes(a.lanes());
        let test = Inst::new(Opcode::IsFpClass, ty, &[a.value]).with(Payload::classes(mask & ALL_CLASSES));
        Ok(Typed::new(ty, self.builder.emit(test.with_flags(flags))))
    }

    fn spin(&mut self, condition: Option<Typed>) -> Result<Typed> {
        let condition = condition.unwrap_or_else(|| Typed::new(Type::I1, self.builder.bool(true)));
        self.require_type(condition.ty, Type::I1.into())?;
        wave::spin(&mut self.builder, condition.value);
        Ok(Typed::VOID)
    }

    /// Such an access bypasses the same caches as a relaxed atomic one.
    fn coherent_access(&self, scope: &[u8]) -> Result<Access> {
        let (scope, flags) = Scope::named(scope).ok_or_else(|| self.error("AMD GPUs have no such scope"))?;
        Ok(Access { ordering: Ordering::Monotonic, scope, flags, ..Access::aligned(16) })
    }

    fn memory_intrinsic(&mut self, op: Opcode, arguments: &[Argument]) -> Result<Typed> {
        let [to, from, bytes, volatile] = std::array::from_fn(|index| arguments[index].value);
        self.require_pointer(to)?;
        self.require_usage(bytes.is_scalar_int())?;
        let mut align = arguments[0].attributes.align.unwrap_or(1);
        if op == Opcode::MemSet {
            self.require_type(from.ty, Type::I8.into())?;
        } else {
            self.require_pointer(from)?;
            align = align.min(arguments[1].attributes.align.unwrap_or(1));
        }
        let mut access = Access::aligned(align);
        access.flags.set(AccessFlags::VOLATILE, self.builder.constant(volatile.value) != Some(0));
        self.builder.emit(Inst::new(op, Type::VOID, &[to.value, from.value, bytes.value]).with(access));
        Ok(Typed::VOID)
    }

    /// `rest` is empty, or an ordering, a scope that never worked, and a volatile flag.
    fn atomic_intrinsic(
        &mut self,
        op: AtomicOp,
        pointer: Typed,
        operand: Typed,
        rest: &[Typed],
    ) -> Result<Typed> {
        let known = |index: usize| rest.get(index).and_then(|a| self.builder.constant(a.value));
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
