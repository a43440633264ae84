//! A call of a target intrinsic, as the function for its family gets it.

use wavesmith_ir::{self as ir, Intrinsic, Type, Value};
use wavesmith_isa::{Op, op};
use wavesmith_support::Result;

use crate::context::Context;

/// The opcode column of the intrinsic table. A row that names no instruction fails to compile here.
static OPCODES: [Option<Op>; Intrinsic::COUNT] = ir::intrinsic_opcodes!(op);

#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub intrinsic: Intrinsic,
    pub value: Value,
    /// It is void if the call has several results.
    pub ty: Type,
    pub operands: &'a [Value],
}

impl Call<'_> {
    /// The operands, which have to be `N`.
    pub fn fixed_operands<const N: usize>(self, cx: &Context<'_>) -> Result<[Value; N]> {
        self.operands.try_into().or_else(|_| cx.wrong_operands())
    }

    /// The instruction in the intrinsic's row. The target may lack it.
    pub fn opcode(self) -> Op {
        OPCODES[usize::from(self.intrinsic.0)].expect("the intrinsic's row has an opcode")
    }

    /// The instruction in the intrinsic's row, which the target has to have.
    pub fn supported_opcode(self, cx: &Context<'_>) -> Result<Op> {
        let op = self.opcode();
        if cx.supports(op) { Ok(op) } else { self.unsupported(cx) }
    }

    #[cold]
    pub fn unsupported<T>(self, cx: &Context<'_>) -> Result<T> {
        cx.unsupported(format_args!("`llvm.amdgcn.{}`", self.intrinsic.name()))
    }
}
