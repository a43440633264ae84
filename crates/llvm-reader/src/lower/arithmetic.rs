//! Arithmetic, comparisons, selects and casts.

use wavesmith_ir::{Flags, FloatCond, IntCond, Opcode, Payload, Type, Value};
use wavesmith_support::Result;

use super::{Lower, Ty, Typed};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cast {
    Plain(Opcode),
    PtrToInt,
    IntToPtr,
}

/// LLVM numbers the float predicates from 0 and the integer ones from here.
pub const FIRST_INT_PREDICATE: u8 = 32;
pub const FLOAT_PREDICATES: [&[u8]; 16] = [
    b"false", b"oeq", b"ogt", b"oge", b"olt", b"ole", b"one", b"ord", b"uno", b"ueq", b"ugt", b"uge", b"ult",
    b"ule", b"une", b"true",
];

impl Lower {
    #[inline]
    pub fn binary(&mut self, op: Opcode, flags: Flags, a: Typed, b: Typed) -> Result<Typed> {
        let ty = a.ty.ir;
        self.require_type(b.ty, a.ty)?;
        if matches!(op, Opcode::FAdd | Opcode::FSub | Opcode::FMul | Opcode::FDiv | Opcode::FRem) {
            self.require(ty.is_float(), "this operation needs floating-point operands")?;
        } else {
            self.require(ty.is_int(), "this operation needs integer operands")?;
        }
        Ok(Typed {
            ty: a.ty,
            value: self.push(op, ty, [a.value, b.value, Value::NONE], flags, Payload::NONE),
        })
    }

    pub fn negate(&mut self, flags: Flags, a: Typed) -> Result<Typed> {
        self.require(a.ty.ir.is_float(), "this operation needs a floating-point operand")?;
        Ok(Typed {
            ty: a.ty,
            value: self.push(
                Opcode::FNeg,
                a.ty.ir,
                [a.value, Value::NONE, Value::NONE],
                flags,
                Payload::NONE,
            ),
        })
    }

    pub fn freeze(&mut self, a: Typed) -> Result<Typed> {
        self.for_each_leaf(a.ty, |lower, leaf, _, index| {
            let operand = lower.leaves_of(&a)[index];
            lower.emit(Opcode::Freeze, leaf, &[operand])
        })
    }

    #[inline]
    pub fn compare(&mut self, predicate: u8, flags: Flags, a: Typed, b: Typed) -> Result<Typed> {
        let ty = a.ty.ir;
        self.require_type(b.ty, a.ty)?;
        let comparison = match predicate.checked_sub(FIRST_INT_PREDICATE) {
            Some(int) if ty.is_int() || ty.is_ptr() => {
                IntCond::ALL.get(usize::from(int)).map(|&condition| (Opcode::ICmp, Payload::from(condition)))
            }
            None if predicate < 16 && ty.is_float() => Some((Opcode::FCmp, FloatCond(predicate).into())),
            _ => None,
        };
        let Some((op, condition)) = comparison else {
            return Err(self.error("this comparison does not suit the type of its operands"));
        };
        let result = Type::I1.with_lanes(ty.lanes());
        Ok(Typed::new(result, self.push(op, result, [a.value, b.value, Value::NONE], flags, condition)))
    }

    #[inline]
    pub fn select(&mut self, flags: Flags, condition: Typed, a: Typed, b: Typed) -> Result<Typed> {
        self.require_type(b.ty, a.ty)?;
        if condition.ty.ir != Type::I1 {
            self.require_type(condition.ty, Type::I1.with_lanes(a.ty.ir.lanes()).into())?;
        }
        self.for_each_leaf(a.ty, |lower, leaf, _, index| {
            let args = [condition.value, lower.leaves_of(&a)[index], lower.leaves_of(&b)[index]];
            lower.push(Opcode::Select, leaf, args, flags, Payload::NONE)
        })
    }

    pub fn cast(&mut self, cast: Cast, flags: Flags, a: Typed, to: Ty) -> Result<Typed> {
        let from = a.ty.ir;
        let ty = to.ir;
        let old = from.element_bits();
        let new = ty.element_bits();
        let ints = from.is_int() && ty.is_int();
        let floats = from.is_float() && ty.is_float();
        let suits = match cast {
            Cast::Plain(Opcode::Bitcast) => to.is_plain() && from.bits() == ty.bits(),
            _ if from.lanes() != ty.lanes() => false,
            Cast::Plain(Opcode::Trunc) => ints && new < old,
            Cast::Plain(Opcode::ZExt | Opcode::SExt) => ints && new > old,
            Cast::Plain(Opcode::FpTrunc) => floats && new < old,
            Cast::Plain(Opcode::FpExt) => floats && new > old,
            Cast::Plain(Opcode::FpToSi | Opcode::FpToUi) => from.is_float() && ty.is_int(),
            Cast::Plain(Opcode::SiToFp | Opcode::UiToFp) => from.is_int() && ty.is_float(),
            Cast::Plain(_) => from.is_ptr() && ty.is_ptr(),
            Cast::PtrToInt => from.is_ptr() && ty.is_int(),
            Cast::IntToPtr => from.is_int() && ty.is_ptr(),
        };
        if !suits {
            let from = self.types.name(a.ty);
            let to = self.types.name(to);
            return Err(self.error(format!("this cast cannot turn `{from}` into `{to}`")));
        }
        let value = match cast {
            _ if from == ty => a.value,
            Cast::Plain(op) => self.push(op, ty, [a.value, Value::NONE, Value::NONE], flags, Payload::NONE),
            Cast::PtrToInt => {
                let bits = self.reinterpret(a.value, as_int(from));
                self.resize(bits, ty, false)
            }
            Cast::IntToPtr => {
                let bits = self.resize(a.value, as_int(ty), false);
                self.reinterpret(bits, ty)
            }
        };
        Ok(Typed { ty: to, value })
    }

    /// Truncates or extends an integer, if its type differs.
    #[inline]
    pub(super) fn resize(&mut self, value: Value, to: Type, signed: bool) -> Value {
        Opcode::resizing(self.type_of(value), to, signed).map_or(value, |op| self.emit(op, to, &[value]))
    }

    pub(super) fn reinterpret(&mut self, value: Value, to: Type) -> Value {
        if self.type_of(value) == to { value } else { self.emit(Opcode::Bitcast, to, &[value]) }
    }

    /// An operation whose result has the type of `a`.
    pub(super) fn apply(&mut self, op: Opcode, a: Value, b: Value) -> Value {
        self.emit(op, self.type_of(a), &[a, b])
    }

    pub(super) fn test(&mut self, condition: IntCond, a: Value, b: Value) -> Value {
        let ty = Type::I1.with_lanes(self.type_of(a).lanes());
        self.push(Opcode::ICmp, ty, [a, b, Value::NONE], Flags::empty(), condition)
    }

    pub(super) fn choose(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.emit(Opcode::Select, self.type_of(a), &[condition, a, b])
    }
}

/// The integer type with the same lanes and width.
pub(super) fn as_int(ty: Type) -> Type {
    Type::int(ty.element_bits()).with_lanes(ty.lanes())
}

/// What `fast` stands for.
pub const FAST_MATH: Flags = Flags::NNAN
    .union(Flags::NINF)
    .union(Flags::NSZ)
    .union(Flags::ARCP)
    .union(Flags::CONTRACT)
    .union(Flags::AFN)
    .union(Flags::REASSOC);
