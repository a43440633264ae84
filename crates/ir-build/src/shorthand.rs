//! Short ways to build common instructions.

use wavesmith_ir::{
    Access, Flags, FloatCond, Inst, IntCond, Intrinsic, Opcode, Payload, Type, Value, low_mask,
};
use wavesmith_support::float::Round;

use super::{Builder, float_format};

impl Builder {
    /// A scalar constant of any type, from its low bits.
    #[inline]
    pub fn int(&mut self, ty: Type, bits: u64) -> Value {
        self.positionless(Opcode::Const, ty, Payload::constant(bits & low_mask(ty.bits())))
    }

    pub fn i32(&mut self, value: i32) -> Value {
        self.int(Type::I32, value as u64)
    }

    pub fn bool(&mut self, value: bool) -> Value {
        self.int(Type::I1, u64::from(value))
    }

    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        self.int(ty, float_format(ty).encode(value, Round::default()))
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.positionless(Opcode::Undef, ty, Payload::NONE)
    }

    /// An operation whose type is that of its first operand.
    pub fn op(&mut self, op: Opcode, operands: &[Value]) -> Value {
        self.flagged(op, Flags::empty(), operands)
    }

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

    /// A float operation with a constant on the right.
    pub fn op_float(&mut self, op: Opcode, a: Value, constant: f64) -> Value {
        let b = self.float(self.ty(a), constant);
        self.op(op, &[a, b])
    }

    pub fn not(&mut self, a: Value) -> Value {
        self.op_imm(Opcode::Xor, a, u64::MAX)
    }

    pub fn neg(&mut self, a: Value) -> Value {
        let zero = self.int(self.ty(a), 0);
        self.op(Opcode::Sub, &[zero, a])
    }

    pub fn cast(&mut self, op: Opcode, ty: Type, a: Value) -> Value {
        self.emit(Inst::new(op, ty, &[a]))
    }

    /// Extends or truncates an integer.
    pub fn resize(&mut self, ty: Type, a: Value, signed: bool) -> Value {
        match self.ty(a).bits().cmp(&ty.bits()) {
            std::cmp::Ordering::Equal => a,
            std::cmp::Ordering::Greater => self.cast(Opcode::Trunc, ty, a),
            std::cmp::Ordering::Less => self.cast(if signed { Opcode::SExt } else { Opcode::ZExt }, ty, a),
        }
    }

    pub fn icmp(&mut self, cond: IntCond, a: Value, b: Value) -> Value {
        self.emit(Inst::new(Opcode::ICmp, Type::I1, &[a, b]).with(cond))
    }

    pub fn icmp_imm(&mut self, cond: IntCond, a: Value, constant: u64) -> Value {
        let b = self.int(self.ty(a), constant);
        self.icmp(cond, a, b)
    }

    /// `outcomes` is a union of the constants of [`FloatCond`].
    pub fn fcmp(&mut self, outcomes: u8, a: Value, b: Value) -> Value {
        self.emit(Inst::new(Opcode::FCmp, Type::I1, &[a, b]).with(FloatCond(outcomes)))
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

    pub fn intrinsic(&mut self, intrinsic: Intrinsic, ty: Type, operands: &[Value]) -> Value {
        self.emit_pooled(Inst::new(Opcode::Intrinsic, ty, &[]).with(intrinsic), operands)
    }

    /// The type of the offsets of `pointer`.
    pub fn offset_type(&self, pointer: Value) -> Type {
        if self.ty(pointer).bits() == 64 { Type::I64 } else { Type::I32 }
    }

    pub fn pointer_add_imm(&mut self, pointer: Value, offset: i64) -> Value {
        if offset == 0 {
            return pointer;
        }
        let offset = self.int(self.offset_type(pointer), offset as u64);
        self.op(Opcode::PtrAdd, &[pointer, offset])
    }

    pub fn load(&mut self, ty: Type, pointer: Value, access: Access) -> Value {
        self.emit(Inst::new(Opcode::Load, ty, &[pointer]).with(access))
    }

    pub fn store(&mut self, pointer: Value, value: Value, access: Access) -> Value {
        self.emit(Inst::new(Opcode::Store, Type::VOID, &[pointer, Value::NONE, value]).with(access))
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
