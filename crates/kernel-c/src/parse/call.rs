//! Calls of the program's functions, and the choice among overloads.

use wavesmith_ir::{Flags, FunctionId, Inst, Opcode, Space, Type, Value};
use wavesmith_support::Result;

use super::{At, Expr, Form, Parser};
use crate::emit::Values;
use crate::types::{Qualifiers, Scalar, Shape, Signature, Ty};

/// How well an argument suits a parameter, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Exact,
    Qualified,
    Promoted,
    Converted,
    Splatted,
}

impl Parser<'_> {
    /// Reads from after the `(`.
    pub fn arguments(&mut self) -> Result<Vec<Expr>> {
        self.list(")", Self::assignment)
    }

    /// The value that passes `expr` as a parameter or a result of type `ty`.
    pub(super) fn argument(&mut self, expr: Expr, ty: Ty) -> Result<Value> {
        match ty.shape {
            Shape::Reference(target) => self.bind_reference(expr, self.types[target]),
            Shape::Record(_) => {
                let copy = self.convert(expr, ty).and_then(|value| self.copy_of(value))?;
                Ok(if let Form::Place(place) = copy.form { place.pointer } else { Value::NONE })
            }
            _ => self.converted(expr, ty),
        }
    }

    pub(super) fn call(&mut self, callee: Expr, arguments: &[Expr]) -> Result<Expr> {
        let at = callee.at;
        if let Form::Function(last) = callee.form {
            return match self.best_overload(last, arguments, at) {
                Ok(id) => self.call_function(id, arguments, at),
                // The program's overloads of a built-in function add to the built-in ones.
                Err(error) => {
                    self.library_call(&self.spelling(at), arguments, at).ok().flatten().ok_or(error)
                }
            };
        }
        let (ty, pointer) = self.rvalue(callee)?;
        let signature = self.types.pointee(ty).and_then(|target| self.types.signature(target));
        let signature = signature.ok_or_else(|| self.type_error(at, "{} cannot be called", ty))?;
        self.emit_call(
            Inst::new(Opcode::CallIndirect, Type::VOID, &[]),
            Values::from_slice(&[pointer]),
            &signature,
            arguments,
            at,
        )
    }

    pub fn call_function(&mut self, id: FunctionId, arguments: &[Expr], at: At) -> Result<Expr> {
        let info = &self.functions[id.index()];
        let (signature, declared) = (
            self.types.signature(info.ty).expect("it was declared as a function"),
            self.tokens[info.at as usize].loc,
        );
        if signature.is_variadic && self.spelling(info.at) == "printf" {
            return self.printf(arguments, at);
        }
        if info.is_host || (info.is_kernel && self.is_hip()) {
            return Err(self
                .error(at, "only a `__device__` function can be called here")
                .note(declared, "it is declared here"));
        }
        let call = Inst::new(Opcode::Call, Type::VOID, &[]).with(id);
        let result = self.emit_call(call, Values::new(), &signature, arguments, at);
        result.map_err(|error| {
            if declared == self.tokens[at as usize].loc {
                error
            } else {
                error.note(declared, "the function is declared here")
            }
        })
    }

    pub fn check_count(&self, arguments: &[Expr], count: usize, at: At) -> Result<()> {
        if arguments.len() == count {
            return Ok(());
        }
        let plural = if count == 1 { "" } else { "s" };
        Err(self.error(
            at,
            format!("`{}` takes {count} argument{plural}, not {}", self.spelling(at), arguments.len()),
        ))
    }

    fn emit_call(
        &mut self,
        call: Inst,
        mut operands: Values,
        signature: &Signature,
        arguments: &[Expr],
        at: At,
    ) -> Result<Expr> {
        if signature.is_variadic {
            return Err(self.error(at, "variadic functions are not supported").unsupported());
        }
        self.check_count(arguments, signature.parameters.len(), at)?;
        let ty = signature.result;
        let returned =
            if ty.is_record() { Some(self.temporary(ty, self.types.align(ty), at)?) } else { None };
        operands.extend(returned.map(|place| place.pointer));
        for (&argument, &parameter) in arguments.iter().zip(&signature.parameters) {
            operands.push(self.argument(argument, parameter)?);
        }
        self.locate(at);
        let result = if ty.is_record() { Type::VOID } else { self.types.ir(ty) };
        let value = self.code.push(Inst { ty: result, ..call.with_flags(Flags::CONVERGENT) }, &operands);
        Ok(match (ty.shape, returned) {
            (_, Some(place)) => Expr { ty: ty.in_space(Space::PRIVATE), at, form: Form::Place(place) },
            (Shape::Reference(target), _) => self.object_at(self.types[target], value, at),
            (Shape::Void, _) => Expr::void(at),
            _ => Expr::value(ty, at, value),
        })
    }

    /// The overload that suits no argument worse than any other does.
    fn best_overload(&self, last: FunctionId, arguments: &[Expr], at: At) -> Result<FunctionId> {
        let fits = |id: FunctionId| {
            let signature = self.types.signature(self.functions[id.index()].ty)?;
            let fits = arguments
                .iter()
                .zip(&signature.parameters)
                .map(|(&argument, &parameter)| self.fit(argument, parameter));
            Some((
                id,
                fits.collect::<Option<Vec<_>>>().filter(|_| arguments.len() == signature.parameters.len())?,
            ))
        };
        if self.functions[last.index()].overload.is_none()
            && !(self.is_hip() && fits(last).is_none() && self.has_library_function(at))
        {
            return Ok(last);
        }
        let viable: Vec<_> = self.overloads(last).filter_map(fits).collect();
        let beats = |a: &(_, Vec<Fit>), b: &(_, Vec<Fit>)| {
            a.0 == b.0 || (a.1 != b.1 && a.1.iter().zip(&b.1).all(|(x, y)| x <= y))
        };
        viable.iter().find(|a| viable.iter().all(|b| beats(a, b))).map(|best| best.0).ok_or_else(|| {
            let problem = if viable.is_empty() { "no overload takes" } else { "several overloads suit" };
            let error = self.error(at, format!("{problem} ({})", self.describe(arguments)));
            self.overloads(last).take(4).fold(error, |error, id| {
                error.note(self.module.functions[id.index()].loc, "one is declared here")
            })
        })
    }

    pub fn describe(&self, arguments: &[Expr]) -> String {
        arguments.iter().map(|argument| self.types.name(argument.ty.plain())).collect::<Vec<_>>().join(", ")
    }

    fn fit(&self, argument: Expr, parameter: Ty) -> Option<Fit> {
        let from = argument.ty;
        let pointed = |from: Ty, to: Ty| match to.qualifiers.contains(from.qualifiers)
            && (from.space == to.space || to.space == Some(Space::FLAT))
        {
            true if from.shape == to.shape => {
                Some(if from.qualifiers == to.qualifiers && (from.space == to.space || self.is_hip()) {
                    Fit::Exact
                } else {
                    Fit::Qualified
                })
            }
            is_allowed => (is_allowed && to.is_void()).then_some(Fit::Converted),
        };
        match (from.shape, parameter.shape) {
            (_, Shape::Reference(target)) => {
                let target = self.types[target];
                let copy =
                    || self.fit(argument, target).filter(|_| target.qualifiers.contains(Qualifiers::CONST));
                pointed(from, target).filter(|_| matches!(argument.form, Form::Place(_))).or_else(copy)
            }
            (a, b) if a == b => Some(Fit::Exact),
            (Shape::Number(a, 1), Shape::Number(b, 1))
                if b == a.promoted() || (a, b) == (Scalar::Float, Scalar::Double) =>
            {
                Some(Fit::Promoted)
            }
            (Shape::Number(_, 1), Shape::Number(_, lanes)) => {
                Some(if lanes == 1 { Fit::Converted } else { Fit::Splatted })
            }
            (Shape::Pointer(_), Shape::Number(Scalar::Bool, 1)) => Some(Fit::Converted),
            (_, Shape::Pointer(_)) if self.is_null(argument) => Some(Fit::Converted),
            (Shape::Function(_), Shape::Pointer(target)) => {
                (self.types[target].shape == from.shape).then_some(Fit::Exact)
            }
            (_, Shape::Pointer(target)) => {
                pointed(self.types.pointee(from).or(self.types.element(from))?, self.types[target])
            }
            _ => None,
        }
    }
}
