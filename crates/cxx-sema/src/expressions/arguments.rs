//! Gives the arguments of a call to its parameters.

use crate::prelude::*;

impl<'a> Sema<'a> {
    /// The arguments as the parameters take them, and then the defaults.
    pub fn call_arguments(
        &mut self,
        function: FunctionId,
        arguments: &[Operand<'a>],
        at: At,
    ) -> Result<Values> {
        let parameters = self.signature_of(function).parameters.clone();
        let mut values = self.converted_arguments(&parameters, arguments, at)?;
        for (index, &ty) in parameters.iter().enumerate().skip(arguments.len()) {
            let Some(&Some(default)) = self.function(function).defaults.get(index) else {
                return self.require_count(function, arguments.len(), at).map(|()| values);
            };
            values.push(self.default_value(function, default, ty, at)?);
        }
        Ok(values)
    }

    fn default_value(
        &mut self,
        function: FunctionId,
        default: DefaultArgument,
        ty: Ty,
        at: At,
    ) -> Result<ExprId> {
        let scope = self.scopes.add(ScopeKind::Block, default.scope);
        let Context { side, is_unevaluated, is_tolerant, is_constant, effects, call_site, .. } = self.context;
        let call_site = if call_site.is_some() { call_site } else { at };
        let context = Context {
            side,
            is_unevaluated,
            is_tolerant,
            is_constant,
            effects,
            call_site,
            ..self.fresh(scope)
        };
        let result = self.on_demand(context, at, |sema| {
            let written = sema.parse_initialiser(default.at)?;
            let operand = sema.operand(written)?;
            Ok((sema.parameter_value(operand, ty, default.at)?, sema.context.effects))
        });
        let value;
        (value, self.context.effects) = result.map_err(|error| {
            error.noted(self.loc(at), || {
                format!("in a default argument of `{}`, needed here", self.show_function(function))
            })
        })?;
        Ok(value)
    }

    #[inline]
    fn parameter_value(&mut self, argument: Operand<'a>, ty: Ty, at: At) -> Result<ExprId> {
        let value = self.convert(argument, ty, at)?;
        if self.is_class(ty) {
            self.require_object(ty, at)?;
        }
        Ok(value)
    }

    pub(super) fn converted_arguments(
        &mut self,
        parameters: &[Ty],
        arguments: &[Operand<'a>],
        at: At,
    ) -> Result<Values> {
        let mut values = Values::with_capacity(parameters.len());
        for (index, &argument) in arguments.iter().enumerate() {
            let value = match parameters.get(index) {
                Some(&ty) => self.parameter_value(argument, ty, at),
                None => self.variadic_argument(argument, at),
            };
            values.push(value.map_err(|error| self.at_operand(error, argument))?);
        }
        Ok(values)
    }

    fn variadic_argument(&mut self, argument: Operand<'a>, at: At) -> Result<ExprId> {
        let value = self.resolved(argument)?;
        let ty = self.decayed(self[value].ty);
        let ty = match self.promoted_type(value) {
            _ if ty.is_void() => fail!(self, at, "an argument cannot have the type `void`"),
            _ if self.context.is_unevaluated => return Ok(value),
            Some(Scalar::Float | Scalar::Half) => Ty::DOUBLE,
            Some(scalar) => Ty::of(scalar),
            None => ty,
        };
        self.parameter_value(value.into(), ty, at)
    }
}
