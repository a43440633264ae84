//! Short ways to build common instructions, under either strategy.
//!
//! A method that ends in `_imm` takes scalars, and one that ends in `_splat` takes vectors and integers of
//! more than 64 bits too.

use wavesmith_ir::{
    Access, Flags, FloatCond, Inst, IntCond, Intrinsic, Opcode, Payload, Type, Value, low_mask,
};
use wavesmith_support::float::Round;

use crate::builder::Builder;
use crate::strategy::Strategy;

/// The integer type with the lanes and the width of `ty`.
#[inline]
pub fn int_like(ty: Type) -> Type {
    Type::int(ty.element_bits()).with_lanes(ty.lanes())
}

/// The type of the offsets of a pointer, or of a vector of pointers.
#[inline]
pub fn offset_type_of(pointer: Type) -> Type {
    let element = if pointer.element_bits() == 64 { Type::I64 } else { Type::I32 };
    element.with_lanes(pointer.lanes())
}

/// Constants.
impl<S: Strategy> Builder<S> {
    /// A scalar constant of any type, from its low bits.
    #[inline(always)]
    pub fn int(&mut self, ty: Type, bits: u64) -> Value {
        self.positionless(Opcode::Const, ty, Payload::constant(bits & low_mask(ty.bits())))
    }

    pub fn i32(&mut self, value: i32) -> Value {
        self.int(Type::I32, value as u64)
    }

    pub fn bool(&mut self, value: bool) -> Value {
        self.int(Type::I1, u64::from(value))
    }

    /// `number` in every lane of any type, sign-extended where that has more than 64 bits.
    #[inline]
    pub fn splat_int(&mut self, ty: Type, number: i64) -> Value {
        if ty.is_vector() || ty.element_bits() > 64 {
            return self.composite_int(ty, number);
        }
        self.int(ty, number as u64)
    }

    fn composite_int(&mut self, ty: Type, number: i64) -> Value {
        let element = ty.element();
        let scalar = if element.bits() <= 64 {
            self.int(element, number as u64)
        } else {
            let narrow = self.int(Type::I64, number as u64);
            let wide = self.cast(Opcode::SExt, int_like(element), narrow);
            self.bitcast(element, wide)
        };
        self.splat(scalar, ty.lanes())
    }

    /// The nearest value of a float type, in every lane.
    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        let bits = ty.float_format().encode(value, Round::NearestEven);
        self.splat_int(ty, bits as i64)
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.positionless(Opcode::Undef, ty, Payload::NONE)
    }
}

/// Arithmetic and casts.
impl<S: Strategy> Builder<S> {
    /// An operation whose type is that of its first operand.
    #[inline]
    pub fn op(&mut self, op: Opcode, operands: &[Value]) -> Value {
        self.flagged(op, Flags::empty(), operands)
    }

    /// Like [`Self::op`], with flags.
    #[inline]
    pub fn flagged(&mut self, op: Opcode, flags: Flags, operands: &[Value]) -> Value {
        self.emit(Inst::new(op, self.ty(operands[0]), operands).with_flags(flags))
    }

    /// An integer operation with a constant on the right.
    pub fn op_imm(&mut self, op: Opcode, a: Value, constant: u64) -> Value {
        self.flagged_imm(op, Flags::empty(), a, constant)
    }

    pub fn flagged_imm(&mut self, op: Opcode, flags: Flags, a: Value, constant: u64) -> Value {
        let b = self.int(self.ty(a), constant);
        self.flagged(op, flags, &[a, b])
    }

    pub fn op_splat(&mut self, op: Opcode, a: Value, constant: i64) -> Value {
        let b = self.splat_int(self.ty(a), constant);
        self.op(op, &[a, b])
    }

    /// A float operation with a constant on the right.
    pub fn op_float(&mut self, op: Opcode, a: Value, constant: f64) -> Value {
        let b = self.float(self.ty(a), constant);
        self.op(op, &[a, b])
    }

    pub fn not(&mut self, a: Value) -> Value {
        self.op_splat(Opcode::Xor, a, -1)
    }

    pub fn neg(&mut self, a: Value) -> Value {
        let zero = self.splat_int(self.ty(a), 0);
        self.op(Opcode::Sub, &[zero, a])
    }

    /// An operation with one operand and a result of type `ty`.
    #[inline]
    pub fn cast(&mut self, op: Opcode, ty: Type, a: Value) -> Value {
        self.emit(Inst::new(op, ty, &[a]))
    }

    /// Extends or truncates an integer, unless it has the width of `ty` already.
    #[inline]
    pub fn resize(&mut self, ty: Type, a: Value, signed: bool) -> Value {
        match Opcode::resizing(self.ty(a), ty, signed) {
            Some(op) => self.cast(op, ty, a),
            None => a,
        }
    }
}

/// Comparisons and selects.
impl<S: Strategy> Builder<S> {
    #[inline]
    fn comparison(&mut self, op: Opcode, condition: Payload, a: Value, b: Value) -> Value {
        let ty = Type::I1.with_lanes(self.ty(a).lanes());
        self.emit(Inst::new(op, ty, &[a, b]).with(condition))
    }

    pub fn icmp(&mut self, cond: IntCond, a: Value, b: Value) -> Value {
        self.comparison(Opcode::ICmp, cond.into(), a, b)
    }

    pub fn icmp_imm(&mut self, cond: IntCond, a: Value, constant: u64) -> Value {
        let b = self.int(self.ty(a), constant);
        self.icmp(cond, a, b)
    }

    pub fn icmp_splat(&mut self, cond: IntCond, a: Value, constant: i64) -> Value {
        let b = self.splat_int(self.ty(a), constant);
        self.icmp(cond, a, b)
    }

    /// `outcomes` is a union of the constants of [`FloatCond`].
    pub fn fcmp(&mut self, outcomes: u8, a: Value, b: Value) -> Value {
        self.comparison(Opcode::FCmp, FloatCond(outcomes).into(), a, b)
    }

    pub fn fcmp_imm(&mut self, outcomes: u8, a: Value, constant: f64) -> Value {
        let b = self.float(self.ty(a), constant);
        self.fcmp(outcomes, a, b)
    }

    pub fn is_nan(&mut self, a: Value) -> Value {
        self.fcmp(FloatCond::UNORDERED, a, a)
    }

    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        self.emit(Inst::new(Opcode::Select, self.ty(yes), &[condition, yes, no]))
    }
}

/// Vectors.
impl<S: Strategy> Builder<S> {
    /// The vector of one or more elements.
    pub fn vector(&mut self, elements: &[Value]) -> Value {
        self.build(self.ty(elements[0]).with_lanes(elements.len() as u32), elements)
    }

    /// `scalar` in each of `lanes` lanes.
    #[inline]
    pub fn splat(&mut self, scalar: Value, lanes: u32) -> Value {
        if lanes == 1 { scalar } else { self.vector(&vec![scalar; lanes as usize]) }
    }

    /// The low and high dwords of a 64-bit value.
    pub fn halves(&mut self, value: Value) -> (Value, Value) {
        let pair = self.bitcast(Type::I32.with_lanes(2), value);
        (self.extract(pair, 0), self.extract(pair, 1))
    }

    pub fn join_halves(&mut self, low: Value, high: Value) -> Value {
        let pair = self.build(Type::I32.with_lanes(2), &[low, high]);
        self.bitcast(Type::I64, pair)
    }
}

/// Memory and intrinsics.
impl<S: Strategy> Builder<S> {
    /// The type of the offsets of `pointer`.
    #[inline]
    pub fn offset_type(&self, pointer: Value) -> Type {
        offset_type_of(self.ty(pointer))
    }

    pub fn pointer_add_imm(&mut self, pointer: Value, offset: i64) -> Value {
        self.flagged_pointer_add_imm(Flags::empty(), pointer, offset)
    }

    #[inline]
    pub fn flagged_pointer_add_imm(&mut self, flags: Flags, pointer: Value, offset: i64) -> Value {
        if offset == 0 {
            return pointer;
        }
        let offset = self.splat_int(self.offset_type(pointer), offset);
        self.flagged(Opcode::PtrAdd, flags, &[pointer, offset])
    }

    /// `pointer` as a pointer of type `ty`, which may be its own.
    pub fn cast_space(&mut self, ty: Type, pointer: Value) -> Value {
        if self.ty(pointer) == ty { pointer } else { self.cast(Opcode::AddrSpaceCast, ty, pointer) }
    }

    #[inline]
    pub fn load(&mut self, ty: Type, pointer: Value, access: Access) -> Value {
        self.emit(Inst::new(Opcode::Load, ty, &[pointer]).with(access))
    }

    #[inline]
    pub fn store(&mut self, pointer: Value, value: Value, access: Access) -> Value {
        self.emit(Inst::new(Opcode::Store, Type::VOID, &[pointer, Value::NONE, value]).with(access))
    }

    /// Calls an intrinsic with one result, or with none if `ty` is void.
    pub fn intrinsic(&mut self, intrinsic: Intrinsic, ty: Type, operands: &[Value]) -> Value {
        self.emit_pooled(Inst::new(Opcode::Intrinsic, ty, &[]).with(intrinsic), operands)
    }
}
