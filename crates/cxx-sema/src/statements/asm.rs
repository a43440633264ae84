//! GNU inline assembly.

use wavesmith_cxx_eval::Mode;

use crate::prelude::*;

impl<'a> Sema<'a> {
    pub(super) fn asm_statement(&mut self, written: &'a syn::Asm<'a>, at: At) -> Result<StmtId> {
        let asm = Asm {
            text: self.constant_text(written.text)?,
            is_volatile: written.is_volatile,
            is_basic: written.is_basic,
            outputs: written
                .outputs
                .iter()
                .map(|operand| self.asm_operand(operand, true))
                .collect::<Result<_>>()?,
            inputs: written
                .inputs
                .iter()
                .map(|operand| self.asm_operand(operand, false))
                .collect::<Result<_>>()?,
            clobbers: written
                .clobbers
                .iter()
                .map(|clobber| self.constant_text(clobber))
                .collect::<Result<_>>()?,
        };
        let asm = self.program.add_asm(asm);
        Ok(self.statement_node(StmtKind::Asm(asm), at))
    }

    fn asm_operand(&mut self, written: &syn::AsmOperand<'a>, is_output: bool) -> Result<AsmOperand> {
        let at = written.value.at;
        let constraint = self.constant_text(written.constraint)?;
        let mut value = self.value(written.value)?;
        if is_output {
            self.require_assignable(value, at)?;
        } else {
            let ty = self.decayed(self[value].ty);
            value = self.convert(value.into(), ty, at)?;
            let mode =
                if constraint.contains(['v', 's', 'a', 'r']) { Mode::Speculative } else { Mode::Folding };
            if let Some(constant @ (Constant::Int(_) | Constant::Float(_))) =
                self.try_evaluate(value, mode, at)?
            {
                value = self.constant_node(ty, constant, at);
            }
        }
        Ok(AsmOperand { name: written.name, constraint, value })
    }
}
