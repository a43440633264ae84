//! Turns what the input promises about integers into `bounded`, which carries a range through every pass.

use wavesmith_ir::{Facts, IntCond, Intrinsic, Opcode, Value, sign_extend};
use wavesmith_ir_build::{Builder, is_tracked};

use crate::rewrite::Rewriter;

/// How many levels of `and` are searched for comparisons.
const MAX_DEPTH: u32 = 3;

/// `value`, known to lie within `min..=max`.
fn bounded(b: &mut Builder, value: Value, min: i64, max: i64) -> Value {
    let known = b.facts(value);
    if min > max || min <= known.signed_min() && known.signed_max() <= max {
        return value;
    }
    let ty = b.ty(value);
    let [min, max] = [min, max].map(|bound| b.int(ty, bound as u64));
    b.intrinsic(Intrinsic::BOUNDED, ty, &[value, min, max])
}

/// `loaded`, which is not negative and at most the constant `greatest`.
pub fn at_most(b: &mut Builder, loaded: Value, greatest: Value) -> Value {
    let max = b.facts(greatest).signed_max();
    bounded(b, loaded, 0, max)
}

/// Lets the rest of the walk know that `condition`, a new value, holds.
pub fn assume(rw: &mut Rewriter, condition: Value) {
    assume_parts(rw, condition, MAX_DEPTH);
}

fn assume_parts(rw: &mut Rewriter, condition: Value, depth: u32) {
    let inst = rw.out.body[condition];
    let [left, right, _] = inst.args;
    if inst.op == Opcode::And && depth > 0 {
        assume_parts(rw, left, depth - 1);
        assume_parts(rw, right, depth - 1);
    } else if inst.op == Opcode::ICmp && is_tracked(rw.out.ty(left)) {
        let value = rw.sharpest(left);
        let bits = rw.out.ty(value).bits();
        let range = rw.out.constant(right).and_then(|bound| range_where(inst.int_cond(), bits, bound));
        // A value from an earlier block may also be used where the promise is never made.
        if rw.out.is_in_current_block(value)
            && let Some((min, max)) = range
        {
            let sharper = bounded(&mut rw.out, value, min, max);
            rw.sharpen(value, sharper);
        }
    }
}

/// The signed range of the values for which a comparison with `bound` holds.
fn range_where(cond: IntCond, bits: u32, bound: u64) -> Option<(i64, i64)> {
    let any = Facts::any(bits);
    let bound = sign_extend(bound, bits);
    Some(match cond {
        IntCond::Eq => (bound, bound),
        IntCond::Slt => (any.signed_min(), bound.checked_sub(1)?),
        IntCond::Sle => (any.signed_min(), bound),
        IntCond::Sgt => (bound.checked_add(1)?, any.signed_max()),
        IntCond::Sge => (bound, any.signed_max()),
        IntCond::Ult if bound >= 0 => (0, bound - 1),
        IntCond::Ule if bound >= 0 => (0, bound),
        _ => return None,
    })
}
