//! Calls of a function whose `asm` label names one of LLVM's intrinsics, as AMD's libraries declare them.

use wavesmith_cxx_ast::FunctionId;
use wavesmith_ir::{Intrinsic, Type, Value};
use wavesmith_support::Result;

use crate::emit::Values;
use crate::place::{Arguments, Operand};
use crate::state::Lowering;

impl Lowering<'_> {
    /// The result, if the function is such a one.
    pub fn call_labelled(&mut self, function: FunctionId, arguments: &Arguments) -> Result<Option<Operand>> {
        let program = self.program();
        if !program.names.bytes(program[function].symbol).starts_with(b"llvm.") {
            return Ok(None);
        }
        let label = program.names.show(program[function].symbol).into_owned();
        let result = program.signature_of(function).result;
        let intrinsic = label.strip_prefix("llvm.amdgcn.").and_then(Intrinsic::from_name);
        let takes_values = arguments.fixed.iter().all(|operand| matches!(operand, Operand::Value(_)));
        let has_plain_types = takes_values && !program.is_aggregate(result);
        let (Some(intrinsic), true) = (intrinsic, has_plain_types) else {
            return Err(self.error(format!("`{label}` cannot be called through a label")).unsupported());
        };
        let ty = self.type_of(result);
        let operands: Values = arguments.fixed.iter().map(|operand| operand.value()).collect();
        let results: &[Type] = if ty == Type::VOID { &[] } else { &[ty] };
        if !intrinsic.prototype().accepts(results, operands.iter().map(|&operand| self.b.ty(operand))) {
            return Err(self.error(format!("`{label}` is declared with types that it does not have")));
        }
        let value = self.plain_intrinsic(intrinsic, ty, operands);
        Ok(Some(Operand::Value(if ty == Type::VOID { Value::NONE } else { value })))
    }
}
