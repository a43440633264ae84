//! The builder's data, and ways to look at what it has built.

use wavesmith_ir::{Body, Flags, Opcode, Type, Value};
use wavesmith_support::Loc;

use crate::folding::Folding;

/// Writes one function's body. See the [crate's documentation](crate) for the two strategies.
#[derive(Default)]
pub struct Builder<S = Folding> {
    pub body: Body,
    /// The location that each new instruction gets.
    pub loc: Loc,
    pub state: S,
}

impl<S> Builder<S> {
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.body[value].ty
    }

    /// The bits of `value`, if it is a scalar constant.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<u64> {
        self.body.constant(value)
    }

    /// The bits of a scalar constant, or of the one constant that fills a vector.
    #[inline]
    pub fn splat_constant(&self, value: Value) -> Option<u64> {
        let inst = &self.body[value];
        if inst.op != Opcode::Build {
            return self.constant(value);
        }
        let mut lanes = self.body.operands(inst).iter().map(|&lane| self.constant(lane));
        let first = lanes.next()??;
        lanes.all(|lane| lane == Some(first)).then_some(first)
    }

    /// The operands of `value`, if `op` defines it.
    #[inline]
    pub fn operands_of(&self, value: Value, op: Opcode) -> Option<[Value; 3]> {
        let inst = &self.body[value];
        (inst.op == op).then_some(inst.args)
    }

    /// The left operand, the constant and the flags, if `value` is `op` of something and a constant.
    #[inline]
    pub fn with_constant(&self, value: Value, op: Opcode) -> Option<(Value, u64, Flags)> {
        let inst = &self.body[value];
        if inst.op != op {
            return None;
        }
        Some((inst.args[0], self.constant(inst.args[1])?, inst.flags))
    }
}
