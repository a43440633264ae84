//! `if`, `else` and `loop` in the form whose last operand is where the other lanes go, and which has no
//! condition among its results. The call is then part of the branch that follows it.

use wavesmith_ir::prototype::Class;
use wavesmith_ir::{Block, Intrinsic, Type, Value};
use wavesmith_support::Result;

use crate::lower::{Lower, Ty, Typed};

/// The lanes for which `condition` holds go where the block's branch says, and the others to `otherwise`.
#[derive(Clone, Copy)]
pub struct Fork {
    condition: Value,
    otherwise: Block,
    /// The number of instructions that there were after the call.
    end: usize,
}

impl Lower {
    /// `target` is a label, or the empty structure that stands for one in the intrinsic's signature.
    pub(crate) fn fork(
        &mut self,
        intrinsic: Intrinsic,
        result: Ty,
        [operand, target]: [Typed; 2],
    ) -> Result<Typed> {
        let is_target = target.ty == Ty::LABEL || self.leaves_of(&target).is_empty();
        let suits = if intrinsic == Intrinsic::IF {
            operand.ty == Type::I1.into()
        } else {
            Class::Word.has(operand.ty.ir)
        };
        let has_mask = intrinsic != Intrinsic::LOOP;
        if !is_target || !suits || if has_mask { !Class::Word.has(result.ir) } else { result != Ty::VOID } {
            return Err(self.misused());
        }
        let [condition, mask] = if has_mask {
            self.call_target_for_two(intrinsic, &[operand.value], [Type::I1, result.ir])
        } else {
            [self.call_target(intrinsic, &[operand.value], Type::I1), Value::NONE]
        };
        let otherwise = if target.ty == Ty::LABEL { Block(target.value.0) } else { Block::NONE };
        self.fork = Some(Fork { condition, otherwise, end: self.body.insts.len() });
        Ok(Typed { ty: result, value: mask })
    }

    /// Ends the block with a jump that a fork makes conditional.
    pub(crate) fn jump_after(&mut self, fork: Fork, target: Block) -> Result<()> {
        self.require(
            fork.otherwise.is_some(),
            "a label or a conditional branch has to say where the other lanes go",
        )?;
        let is_last = self.body.insts[fork.end..].iter().all(|inst| inst.op.is_positionless());
        self.require(
            is_last,
            "a control-flow intrinsic with a label must come just before its block's branch",
        )?;
        self.branch(Typed::new(Type::I1, fork.condition), target, fork.otherwise)
    }
}
