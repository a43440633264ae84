//! The `restrict` parameters of a call that a front end inlines.
//!
//! An access through such a parameter takes a token in place of its lane offset. Two accesses do not overlap if
//! their tokens name one call and different parameters. The call is an instruction, so each copy that unrolling
//! makes of it is another call.

use wavesmith_ir::{Inst, Intrinsic, Opcode::*, Type, Value};

use super::state::FunctionBuilder;

/// How many offsets and casts are followed back to a parameter.
const MAX_POINTER_STEPS: usize = 12;

/// A call whose body is being built.
pub struct RestrictScope {
    call: Value,
    /// The pointer that stands for each parameter, and its token.
    params: Vec<(Value, Value)>,
}

impl FunctionBuilder {
    pub fn begin_restrict_scope(&mut self) -> RestrictScope {
        RestrictScope { call: self.intrinsic(Intrinsic::RESTRICT_CALL, Type::I32, &[]), params: Vec::new() }
    }

    /// What the callee is to use in place of the argument `pointer`.
    pub fn restrict(&mut self, scope: &mut RestrictScope, pointer: Value) -> Value {
        let number = self.i32(scope.params.len() as i32);
        let token = self.intrinsic(Intrinsic::RESTRICT_PARAM, Type::I32, &[scope.call, number]);
        let zero = self.int(self.offset_type(pointer), 0);
        let own = self.emit(Inst::new(PtrAdd, self.ty(pointer), &[pointer, zero]));
        scope.params.push((own, token));
        own
    }

    /// Gives the accesses of the callee their tokens, unless an inner call has.
    pub fn end_restrict_scope(&mut self, scope: &RestrictScope) {
        for value in (scope.call.0..self.body.insts.len() as u32).map(Value) {
            let Inst { op, args: [pointer, token, _], .. } = self.body[value];
            if matches!(op, Load | Store) && token.is_none() {
                self.body[value].args[1] = self.token_of(scope, pointer).unwrap_or(Value::NONE);
            }
        }
    }

    fn token_of(&mut self, scope: &RestrictScope, mut pointer: Value) -> Option<Value> {
        for _ in 0..MAX_POINTER_STEPS {
            pointer = self.resolved(pointer);
            if let Some(&(_, token)) = scope.params.iter().find(|&&(own, _)| own == pointer) {
                return Some(token);
            }
            let inst = &self.body[pointer];
            pointer = matches!(inst.op, PtrAdd | AddrSpaceCast).then_some(inst.args[0])?;
        }
        None
    }
}
