//! Appends instructions.

use wavesmith_ir::{Inst, Intrinsic, Opcode, Payload, Type, Value};

use super::state::{FunctionBuilder, Verbatim};
use crate::strategy::Strategy;

impl Strategy for Verbatim {
    #[inline(always)]
    fn emit(b: &mut FunctionBuilder, inst: Inst) -> Value {
        b.body.push(inst.at(b.loc))
    }

    #[inline]
    fn emit_pooled(b: &mut FunctionBuilder, inst: Inst, operands: &[Value]) -> Value {
        b.body.push_pooled(inst.at(b.loc), operands)
    }

    #[inline(always)]
    fn positionless(b: &mut FunctionBuilder, op: Opcode, ty: Type, payload: Payload) -> Value {
        let inst = Inst::new(op, ty, &[]).with(payload);
        if op == Opcode::Const {
            debug_assert!(!ty.is_vector(), "a constant is a scalar; `splat_int` makes vectors");
            return b.body.shared_constant(&mut b.state.recent_constants, ty, inst.bits());
        }
        b.emit(inst)
    }

    #[inline]
    fn bitcast(b: &mut FunctionBuilder, ty: Type, value: Value) -> Value {
        if b.ty(value) == ty { value } else { b.cast(Opcode::Bitcast, ty, value) }
    }

    #[inline]
    fn extract(b: &mut FunctionBuilder, vector: Value, lane: u32) -> Value {
        let Inst { op, ty, .. } = b.body[vector];
        if lane >= ty.lanes() || op == Opcode::Undef {
            b.undef(ty.element())
        } else if op == Opcode::Build {
            b.body.operands(&b.body[vector])[lane as usize]
        } else if ty.is_vector() {
            b.emit(Inst::new(Opcode::Extract, ty.element(), &[vector]).with_index(lane))
        } else {
            vector
        }
    }

    #[inline]
    fn build(b: &mut FunctionBuilder, ty: Type, lanes: &[Value]) -> Value {
        match *lanes {
            [only] => only,
            _ => b.emit_pooled(Inst::new(Opcode::Build, ty, &[]), lanes),
        }
    }
}

impl FunctionBuilder {
    /// `vector` with one element replaced. A scalar counts as a vector of one, and a lane past the end
    /// makes the whole result undefined.
    #[inline]
    pub fn insert(&mut self, vector: Value, element: Value, lane: u32) -> Value {
        let ty = self.ty(vector);
        if !ty.is_vector() {
            element
        } else if lane >= ty.lanes() {
            self.undef(ty)
        } else {
            self.emit(Inst::new(Opcode::Insert, ty, &[vector, element]).with_index(lane))
        }
    }

    /// Calls a function, an intrinsic or inline assembly, and gives a value for each type in `results`.
    /// The type of `call` is ignored.
    #[inline]
    pub fn call(
        &mut self,
        call: Inst,
        operands: &[Value],
        results: &[Type],
    ) -> impl Iterator<Item = Value> + use<> {
        self.body.push_call(call.at(self.loc), operands, results)
    }

    /// Calls an intrinsic with several results.
    pub fn intrinsic_with_results<const N: usize>(
        &mut self,
        intrinsic: Intrinsic,
        types: [Type; N],
        operands: &[Value],
    ) -> [Value; N] {
        let call = Inst::new(Opcode::Intrinsic, Type::VOID, &[]).with(intrinsic);
        let mut results = self.call(call, operands, &types);
        types.map(|_| results.next().expect("each type has its result"))
    }
}
