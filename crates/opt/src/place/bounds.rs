//! Removes the calls of `bounded`, now that nothing derives ranges any more.

use wavesmith_ir::{Body, Intrinsic, Value};

use crate::rewrite::Rewriter;

fn unbounded(body: &Body, mut value: Value) -> Value {
    while value.is_some() && body[value].intrinsic() == Some(Intrinsic::BOUNDED) {
        value = body.operands(&body[value])[0];
    }
    value
}

/// Uses must have been counted.
pub fn remove(rw: &mut Rewriter) {
    let body = &mut rw.src;
    for value in (0..body.insts.len()).rev().map(Value::new) {
        let inst = body[value];
        if !inst.op.is_pooled() {
            body[value].args = inst.args.map(|arg| unbounded(body, arg));
        } else if inst.intrinsic() == Some(Intrinsic::BOUNDED) && rw.uses.is_live(value) {
            // The range is the operand's own if nothing else sees that.
            let operand = body.operands(&inst)[0];
            if rw.uses.count(operand) == 1 {
                body.facts[operand.index()] = body.facts[value.index()];
            }
        }
    }
    for index in 0..body.pool.len() {
        body.pool[index] = unbounded(body, body.pool[index]);
    }
    rw.recount_uses();
}
