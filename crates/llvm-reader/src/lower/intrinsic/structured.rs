//! The structured control-flow intrinsics `if`, `else` and `loop`, in the form that has a label as its last
//! operand and gives no condition. The label says where the other lanes go, so the call and the jump after it
//! together become one branch.

use wavesmith_ir::prototype::Class;
use wavesmith_ir::{Block, Intrinsic, Type, Value};
use wavesmith_support::Result;

use crate::lower::state::Fork;
use crate::lower::{Lower, Ty, Typed};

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
        let has_right_result = if has_mask { Class::Word.has(result.ir) } else { result == Ty::VOID };
        self.require_usage(is_target && suits && has_right_result)?;
        let [condition, mask] = if has_mask {
            self.builder.intrinsic_with_results(intrinsic, [Type::I1, result.ir], &[operand.value])
        } else {
            [self.builder.intrinsic(intrinsic, Type::I1, &[operand.value]), Value::NONE]
        };
        let otherwise = if target.ty == Ty::LABEL { Block(target.value.0) } else { Block::NONE };
        self.fork = Some(Fork { condition, otherwise, after_call: self.builder.mark() });
        Ok(Typed { ty: result, value: mask })
    }

    /// Ends the block with a jump that a fork makes conditional.
    pub(in crate::lower) fn jump_after(&mut self, fork: Fork, target: Block) -> Result<()> {
        self.require(
            fork.otherwise.is_some(),
            "a label or a conditional branch has to say where the other lanes go",
        )?;
        let is_last = self.builder.is_positionless_since(fork.after_call);
        self.require(
            is_last,
            "a control-flow intrinsic with a label must come just before its block's branch",
        )?;
        self.branch(Typed::new(Type::I1, fork.condition), target, fork.otherwise)
    }
}
