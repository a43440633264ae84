//! The places where the language wants a constant.

use wavesmith_cxx_eval::{Failure, Mode};

use crate::prelude::*;

impl<'a> Sema<'a> {
    /// Analyses something that will be evaluated at compile time, even inside an operand that is not evaluated.
    pub fn for_constant<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let change = |context: &mut Context| {
            context.is_unevaluated = false;
            context.is_constant = true;
            context.effects = None;
        };
        self.adjusted(change, run)
    }

    pub fn try_evaluate(&mut self, value: ExprId, mode: Mode, at: At) -> Result<Option<Constant>> {
        match wavesmith_cxx_eval::evaluate(self, value, mode) {
            Ok(constant) => Ok(Some(constant)),
            Err(Failure::NotConstant { .. }) => Ok(None),
            Err(failure) => Err(self.evaluation_error(failure, at, "this")),
        }
    }

    /// `what` is the subject of the error's sentence.
    pub fn evaluated(&mut self, value: ExprId, at: At, what: &str) -> Result<Constant> {
        if let Some(number) = self.known_integer(value) {
            return Ok(Constant::Int(number));
        }
        let mode = if self.context.is_c { Mode::Folding } else { Mode::Strict };
        wavesmith_cxx_eval::evaluate(self, value, mode)
            .map_err(|failure| self.evaluation_error(failure, at, what))
    }

    #[cold]
    pub fn evaluation_error(&self, failure: Failure, at: At, what: &str) -> Error {
        match failure {
            Failure::Error(diagnostic) => Error::Hard(diagnostic).placed(self.loc(at)),
            Failure::NotConstant { loc, call, reason } => {
                let error =
                    error!(self, at, "{what} is not a constant expression").noted(loc, || reason.into());
                if call.is_some() && call != loc {
                    error.noted(call, || "in this call".into())
                } else {
                    error
                }
            }
        }
    }

    pub fn evaluated_integer(&mut self, value: ExprId, at: At) -> Result<i128> {
        let constant = self.evaluated(value, at, "this")?;
        Ok(constant.as_int().unwrap_or(0))
    }

    /// A prvalue of an integer type or an enumeration.
    pub fn integer_operand(&mut self, mut value: ExprId, at: At) -> Result<ExprId> {
        if self.is_class(self[value].ty) {
            value = self.contextually_converted(value, Ty::INT, Self::is_discrete, at)?;
        }
        if !self.is_discrete(self[value].ty) {
            fail!(self, at, "expected an integer, found `{}`", self.show(self[value].ty.plain()));
        }
        self.rvalue(value, at)
    }

    /// Calls the one conversion function that gives a suitable type. A template is asked for `usual`.
    pub fn contextually_converted(
        &mut self,
        value: ExprId,
        usual: Ty,
        suits: fn(&Self, Ty) -> bool,
        at: At,
    ) -> Result<ExprId> {
        let mut viables = Viables::new();
        let second = |sema: &mut Self, result: ExprId| {
            Ok(suits(sema, sema[result].ty).then_some(Conversion::standard(Rank::Exact, usual, usual)))
        };
        self.add_conversion_functions(value, usual, Style::Copy, second, &mut viables, at)?;
        if viables.iter().any(|viable| self[viable.function].specialisation.is_none()) {
            viables.retain(|viable| self[viable.function].specialisation.is_none());
        }
        match self.best(viables, crate::templates::Purpose::Conversion, at)? {
            Best::One(viable) => self.apply_user(value.into(), &viable, Ty::VOID, at),
            Best::Ambiguous(rivals) => Err(self.ambiguity(&rivals, "a conversion", at)),
            Best::None => Ok(value),
        }
    }

    pub fn constant_integer(&mut self, expr: &'a syn::Expr<'a>) -> Result<i128> {
        self.for_constant(|sema| {
            let value = sema.value(expr)?;
            let value = sema.integer_operand(value, expr.at)?;
            sema.evaluated_integer(value, expr.at)
        })
    }

    pub fn constant_condition(&mut self, expr: &'a syn::Expr<'a>) -> Result<bool> {
        self.for_constant(|sema| {
            let value = sema.value(expr)?;
            let value = sema.condition_value(value, expr.at)?;
            Ok(sema.evaluated_integer(value, expr.at)? != 0)
        })
    }

    pub fn constant_text(&mut self, expr: &'a syn::Expr<'a>) -> Result<String> {
        let value = self.value(expr)?;
        let ExprKind::Text(text) = self[value].kind else {
            fail!(self, expr.at, "expected a string literal")
        };
        Ok(String::from_utf8_lossy(&self[text].bytes()).into_owned())
    }

    /// A call of a `consteval` function is evaluated where it stands.
    #[inline]
    pub fn evaluated_if_immediate(&mut self, function: FunctionId, call: ExprId, at: At) -> Result<ExprId> {
        let is_immediate = |function: FunctionId| {
            function.is_some() && self[function].flags.contains(FunctionFlags::CONSTEVAL)
        };
        if !is_immediate(function)
            || self.context.is_unevaluated
            || self.context.is_constant
            || is_immediate(self.context.function)
        {
            return Ok(call);
        }
        let Expr { ty, category, .. } = self[call];
        // A function template that cannot evaluate it is left to its own callers, which must be constant.
        if self.scopes[self.context.scope].is_templated
            && self.try_evaluate(call, Mode::Strict, at)?.is_none()
        {
            return Ok(call);
        }
        let value = self.evaluated(call, at, "this call of a `consteval` function")?;
        match category {
            _ if ty.is_void() => self.value_initialised(ty, at),
            Category::Prvalue => Ok(self.constant_node(ty, value, at)),
            _ => {
                let address = self.program.constant(value);
                Ok(self.node(ExprKind::Constant(address), ty, category, at))
            }
        }
    }
}
