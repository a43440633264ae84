//! Calls of the functions that `cxx-builtin` describes.

use wavesmith_cxx_builtin::{Parameter as BuiltinParameter, known_value, prototype};

use crate::prelude::*;

impl<'a> Sema<'a> {
    pub(super) fn call_builtin(
        &mut self,
        builtin: BuiltinId,
        written: &'a [syn::Expr<'a>],
        at: At,
    ) -> Result<ExprId> {
        let operands = self.operands(written)?;
        let values =
            operands.into_iter().map(|operand| self.resolved(operand)).collect::<Result<Values>>()?;
        self.builtin_with(builtin, &values, at)
    }

    pub(super) fn builtin_with(&mut self, builtin: BuiltinId, values: &[ExprId], at: At) -> Result<ExprId> {
        let types: SmallVec<[Ty; 4]> = values.iter().map(|&value| self.decayed(self[value].ty)).collect();
        for &ty in &types {
            if let Some(class) = self.class_of(self.pointee(ty).unwrap_or(ty)) {
                self.try_complete(class, at)?;
            }
        }
        let is_hip = self.is_hip();
        let prototype = prototype(builtin, &types, &mut self.program, is_hip)
            .map_err(|problem| error!(self, at, "{problem}"))?;
        let mut arguments = Values::new();
        for (&value, &parameter) in values.iter().zip(&prototype.parameters) {
            arguments.push(
                self.builtin_argument(value, parameter, at)
                    .map_err(|error| self.at_operand(error, value.into()))?,
            );
        }
        if let Some(known) =
            known_value(builtin, &arguments, &self.program, self.settings.target, self.settings.flags)
        {
            return Ok(self.integer(prototype.result, known.into(), at));
        }
        let arguments = self.program.expr_list(&arguments);
        let (ty, category) = self.result_of(prototype.result);
        Ok(self.node(ExprKind::Builtin(builtin, arguments), ty, category, at))
    }

    fn builtin_argument(&mut self, value: ExprId, parameter: BuiltinParameter, at: At) -> Result<ExprId> {
        let value = match parameter.is_lenient {
            true => self.cast(CastStyle::C, parameter.ty, value.into(), at)?,
            false => self.convert(value.into(), parameter.ty, at)?,
        };
        if !parameter.is_constant || self.context.is_unevaluated {
            return Ok(value);
        }
        let constant = self.evaluated(value, at, "this argument")?;
        Ok(self.constant_node(parameter.ty, constant, at))
    }
}
