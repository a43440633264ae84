//! What each old value has become, and whether that calls for folding its users again.

use wavesmith_ir::{Body, Inst, Opcode, Value};
use wavesmith_ir_build::{Builder, is_tracked};

/// What has become of an old value.
#[derive(Clone, Copy)]
pub struct Mapped {
    pub value: Value,
    pub status: Status,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq)]
    pub struct Status: u32 {
        /// The new value differs from the old in a way that may let its users fold.
        const CHANGED = 1;
        /// There is no new value, or none yet.
        const MISSING = 2;
    }
}

impl Mapped {
    pub const MISSING: Self = Self { value: Value::NONE, status: Status::MISSING };

    #[inline(always)]
    pub fn same(value: Value) -> Self {
        Self { value, status: Status::empty() }
    }

    #[inline(always)]
    pub fn changed(value: Value) -> Self {
        Self { value, status: Status::CHANGED }
    }

    /// Compares the opcodes and the facts of the two values.
    #[inline(always)]
    pub fn between(src: &Body, old: Value, out: &Body, new: Value) -> Self {
        let Some(inst) = out.insts.get(new.index()) else { return Self::MISSING };
        let differs = inst.op != src[old].op
            || is_tracked(inst.ty) && out.facts.get(new.index()) != src.facts.get(old.index());
        if differs { Self::changed(new) } else { Self::same(new) }
    }

    /// The same for the result of folding, which may be an earlier value. Folds look through casts and through
    /// operations with a constant, so those pass on that an operand has changed. A bitcast may have been put in
    /// the place of a load, so its users are always folded.
    #[inline(always)]
    pub fn folded(src: &Body, old: Value, out: &Body, new: Value, has_changed_operand: bool) -> Self {
        let is_seen_through = || {
            let Inst { op, args: [_, right, _], .. } = src[old];
            op.is_simple() && src.insts.get(right.index()).is_none_or(|right| right.op == Opcode::Const)
        };
        if new.index() + 1 < out.insts.len()
            || src[old].op == Opcode::Bitcast
            || has_changed_operand && is_seen_through()
        {
            Self::changed(new)
        } else {
            Self::between(src, old, out, new)
        }
    }
}

#[inline(always)]
pub fn look_up(map: &[Mapped], operand: Value) -> Mapped {
    map.get(operand.index()).copied().unwrap_or(Mapped::same(Value::NONE))
}

/// Makes the new constants that `inst` lacks. False if it lacks something else.
#[cold]
#[inline(never)]
pub fn make_constants(src: &Body, inst: &Inst, out: &mut Builder, map: &mut [Mapped]) -> bool {
    for arg in inst.args {
        if look_up(map, arg).status == Status::MISSING {
            let Inst { op, ty, payload, .. } = src[arg];
            if !op.is_positionless() {
                return false;
            }
            out.loc = inst.loc;
            map[arg.index()] = Mapped::same(out.positionless(op, ty, payload));
        }
    }
    true
}
