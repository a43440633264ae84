//! The few ways to insert an instruction, of which all others are made.

use wavesmith_ir::{Inst, Opcode, Payload, Type, Value};

use crate::builder::Builder;

/// What a [`Builder`] does with an instruction. Callers use the builder's methods of the same names.
pub trait Strategy: Sized {
    fn emit(b: &mut Builder<Self>, inst: Inst) -> Value;
    fn emit_pooled(b: &mut Builder<Self>, inst: Inst, operands: &[Value]) -> Value;
    fn positionless(b: &mut Builder<Self>, op: Opcode, ty: Type, payload: Payload) -> Value;
    fn bitcast(b: &mut Builder<Self>, ty: Type, value: Value) -> Value;
    fn extract(b: &mut Builder<Self>, vector: Value, lane: u32) -> Value;
    fn build(b: &mut Builder<Self>, ty: Type, lanes: &[Value]) -> Value;
}

impl<S: Strategy> Builder<S> {
    /// Inserts any instruction with inline operands, other than a parameter or a terminator.
    #[inline(always)]
    pub fn emit(&mut self, inst: Inst) -> Value {
        S::emit(self, inst)
    }

    /// Inserts an instruction with pooled operands, other than a return.
    #[inline(always)]
    pub fn emit_pooled(&mut self, inst: Inst, operands: &[Value]) -> Value {
        S::emit_pooled(self, inst, operands)
    }

    /// A constant, an undefined value or the address of a symbol. Any block may use it.
    #[inline(always)]
    pub fn positionless(&mut self, op: Opcode, ty: Type, payload: Payload) -> Value {
        S::positionless(self, op, ty, payload)
    }

    /// The bits of `value` as a type of the same size, which may be its own.
    #[inline(always)]
    pub fn bitcast(&mut self, ty: Type, value: Value) -> Value {
        S::bitcast(self, ty, value)
    }

    /// One element of a vector. A scalar counts as a vector of one, and a lane past the end is undefined.
    #[inline(always)]
    pub fn extract(&mut self, vector: Value, lane: u32) -> Value {
        S::extract(self, vector, lane)
    }

    /// The vector of type `ty` with these elements. A single element is its own vector.
    #[inline(always)]
    pub fn build(&mut self, ty: Type, lanes: &[Value]) -> Value {
        S::build(self, ty, lanes)
    }
}
