//! Finds the parameters of a loop that keep their first value, such as the index into a ring of one buffer.

use wavesmith_ir::{Body, Opcode::*, Value, low_mask};
use wavesmith_ir_build::{evaluate, holds, is_tracked};

/// Enough for `i + 1 < n ? i + 1 : 0`.
const MAX_DEPTH: u32 = 3;

/// Whether `param` never changes, when it starts as `first` and the back edge gives it `next`.
pub fn is_steady(body: &Body, param: Value, first: Value, next: Value) -> bool {
    if next == param || next == first || are_same_address(body, first, next) {
        return true;
    }
    let Some(start) = body.constant(first) else { return false };
    FirstTrip { body, param, start }.value_of(next, MAX_DEPTH) == Some(start)
}

/// Until lowering, equal pointer arithmetic may stand twice.
fn are_same_address(body: &Body, first: Value, next: Value) -> bool {
    let [first, next] = [&body[first], &body[next]];
    first.op == PtrAdd && next.op == PtrAdd && first.args == next.args && next.flags.contains(first.flags)
}

struct FirstTrip<'a> {
    body: &'a Body,
    param: Value,
    start: u64,
}

impl FirstTrip<'_> {
    /// The value of an integer that depends on nothing but the parameter.
    fn value_of(&self, value: Value, depth: u32) -> Option<u64> {
        let inst = &self.body[value];
        if !is_tracked(inst.ty) {
            return None;
        }
        let bits = inst.ty.bits();
        let operand = |index: usize| self.value_of(inst.args[index], depth.checked_sub(1)?);
        match inst.op {
            _ if value == self.param => Some(self.start),
            Const => Some(inst.bits()),
            Select => operand(if operand(0)? != 0 { 1 } else { 2 }),
            ICmp => {
                let [a, b] = [operand(0)?, operand(1)?];
                Some(holds(inst.int_cond(), self.body[inst.args[0]].ty.bits(), a, b).into())
            }
            Add | Sub | Mul | And | Or | Xor | SMin | SMax | UMin | UMax => {
                Some(evaluate::integer(inst.op, bits, [operand(0)?, operand(1)?, 0])? & low_mask(bits))
            }
            _ => None,
        }
    }
}
