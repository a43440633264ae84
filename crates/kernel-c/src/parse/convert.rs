//! Values of expressions, and conversions between types.

use wavesmith_ir::{Flags, FloatCond, IntCond, Opcode, Space, Symbol, Type, Value};
use wavesmith_support::{Diagnostic, Result};

use super::place::Part;
use super::{At, Expr, Form, Parser, Place};
use crate::flags::Severity;
use crate::types::{Qualifiers, Scalar, Shape, Ty};

impl Parser<'_> {
    /// The type and value of an expression that is no struct. Arrays and functions become pointers.
    #[inline]
    pub fn rvalue(&mut self, expr: Expr) -> Result<(Ty, Value)> {
        match (expr.form, expr.ty.shape) {
            (_, Shape::Void | Shape::Record(_)) => {
                Err(self.type_error(expr.at, "a value of type {} cannot be used here", expr.ty))
            }
            (Form::Value(value), _) => Ok((expr.ty, value)),
            (Form::Place(place), Shape::Array(element, _)) => {
                Ok(self.pointer_to(self.types[element].within(expr.ty), place.pointer))
            }
            (Form::Place(place), Shape::Function(_)) => Ok(self.pointer_to(expr.ty, place.pointer)),
            (Form::Place(place), _) => Ok((place.value_type(expr.ty), self.load(expr.ty, place))),
            (Form::Function(id), _) => {
                let info = &self.functions[id.index()];
                if !self.is_hip() || info.is_kernel || info.is_host || info.overload.is_some() {
                    return Err(self.error(expr.at, "this function can only be called"));
                }
                let address = self.code.address_of(Symbol::Function(id), Type::ptr(Space::FLAT));
                Ok(self.pointer_to(expr.ty, address))
            }
        }
    }

    /// Reads the expression now, unless it is a struct or `void`.
    pub fn decayed(&mut self, expr: Expr) -> Result<Expr> {
        if expr.ty.is_record() || expr.ty.is_void() {
            return Ok(expr);
        }
        self.rvalue(expr).map(|(ty, value)| Expr::value(ty, expr.at, value))
    }

    /// The result of a comparison is held as a `bool`, but C gives it the type `int`, which shows in
    /// its size and in a cast to a vector.
    pub(super) fn with_type_of_c(&mut self, expr: Expr) -> Result<Expr> {
        let operator = self.tokens[expr.at as usize].text();
        let is_comparison =
            matches!(expr.form, Form::Value(_)) && (super::precedence(operator) > 0 || operator == "!");
        if expr.ty == Ty::BOOL && is_comparison && !self.is_hip() {
            self.convert(expr, Ty::INT)
        } else {
            Ok(expr)
        }
    }

    /// The bits of a scalar that is known.
    pub fn constant_of(&self, expr: Expr) -> Option<u64> {
        match expr.form {
            Form::Value(value) | Form::Place(Place { part: Part::Known(value), .. }) if value.is_some() => {
                self.code.body.constant(value)
            }
            _ => None,
        }
    }

    pub fn integer_type(&self, expr: Expr) -> Result<Scalar> {
        expr.ty
            .scalar()
            .filter(|scalar| !scalar.is_float())
            .ok_or_else(|| self.type_error(expr.at, "expected an integer, found {}", expr.ty))
    }

    /// Whether a scalar is not zero.
    pub fn truth(&mut self, expr: Expr) -> Result<Value> {
        let (ty, value) = self.rvalue(expr)?;
        if ty.lanes() > 1 || ty.shape == Shape::Buffer {
            return Err(self.type_error(expr.at, "a condition cannot have the type {}", ty));
        }
        Ok(self.is_nonzero(value))
    }

    pub(super) fn is_nonzero(&mut self, value: Value) -> Value {
        match self.code.ty(value) {
            Type::I1 => value,
            ty if ty.is_float() => {
                let zero = self.code.constant(ty, 0);
                self.code.compare(FloatCond(FloatCond::EQUAL).negated().0, Flags::empty(), value, zero)
            }
            ty => self.code.test(IntCond::Ne, value, if ty.is_ptr() { ty.space().null() } else { 0 }),
        }
    }

    /// Converts each lane.
    pub fn convert_number(&mut self, value: Value, from: Scalar, to: Scalar) -> Value {
        let lanes = self.code.ty(value).lanes();
        let ty = to.ir().with_lanes(lanes);
        let op = match (from.is_float(), to.is_float()) {
            _ if from.ir() == to.ir() => return value,
            _ if to == Scalar::Bool => return self.is_nonzero(value),
            (false, false) => return self.code.resize(value, ty, from.is_signed()),
            (false, true) if from.is_signed() => Opcode::SiToFp,
            (false, true) => Opcode::UiToFp,
            (true, false) if to.is_signed() => Opcode::FpToSi,
            (true, false) => Opcode::FpToUi,
            (true, true) if from.bits() < to.bits() => Opcode::FpExt,
            (true, true) if from.bits() > to.bits() => Opcode::FpTrunc,
            (true, true) => {
                let wide = self.code.op(Opcode::FpExt, Type::F32.with_lanes(lanes), &[value]);
                return self.code.op(Opcode::FpTrunc, ty, &[wide]);
            }
        };
        self.code.op(op, ty, &[value])
    }

    pub(super) fn is_null(&self, expr: Expr) -> bool {
        match self.types.pointee(expr.ty) {
            Some(target) => {
                target.is_void() && self.constant_of(expr) == Some(target.space.unwrap_or_default().null())
            }
            None => expr.ty.is_integer() && self.constant_of(expr) == Some(0),
        }
    }

    #[cold]
    fn inconvertible(&self, at: At, from: Ty, to: Ty) -> Box<Diagnostic> {
        self.type_error(at, &format!("cannot convert {{}} to `{}`", self.types.name(to.plain())), from)
    }

    /// Converts as assignment does.
    #[inline]
    pub fn convert(&mut self, expr: Expr, to: Ty) -> Result<Expr> {
        if to.is_record() && expr.ty.shape == to.shape {
            return Ok(expr);
        }
        self.converted(expr, to).map(|value| Expr::value(to.plain(), expr.at, value))
    }

    #[inline]
    pub fn converted(&mut self, expr: Expr, to: Ty) -> Result<Value> {
        self.conversion(expr, to, false)
    }

    pub fn cast(&mut self, expr: Expr, to: Ty, at: At) -> Result<Expr> {
        let expr = if to.lanes() > 1 { self.with_type_of_c(expr)? } else { expr };
        match to.shape {
            Shape::Void => self.discard(expr).map(|()| Expr::void(at)),
            Shape::Reference(target) => {
                let (pointer, target) = (self.address_of(expr, at)?, self.types[target]);
                let ty = self.types.pointer(target);
                self.conversion(pointer, ty, true).map(|pointer| self.object_at(target, pointer, at))
            }
            Shape::Record(_) => self.convert(expr, to),
            _ => self.conversion(expr, to, true).map(|value| Expr::value(to.plain(), at, value)),
        }
    }

    fn conversion(&mut self, expr: Expr, to: Ty, is_explicit: bool) -> Result<Value> {
        if expr.ty.is_record() || expr.ty.is_void() || to.is_aggregate() {
            return Err(self.inconvertible(expr.at, expr.ty, to));
        }
        let ((from, value), ty) = (self.rvalue(expr)?, self.types.ir(to));
        let may_reinterpret = self.is_hip() && self.code.ty(value).bits() == ty.bits();
        Ok(match (from.shape, to.shape) {
            (a, b) if a == b => value,
            // OpenCL's true is all ones in a vector.
            (Shape::Number(Scalar::Bool, 1), Shape::Number(b, lanes @ 2..))
                if !self.is_hip() && is_explicit && !b.is_float() =>
            {
                let ones = self.code.resize(value, b.ir(), true);
                self.code.splat(ones, lanes.into())
            }
            (Shape::Number(a, 1), Shape::Number(b, lanes)) => {
                let scalar = self.convert_number(value, a, b);
                self.code.splat(scalar, lanes.into())
            }
            (Shape::Number(..), Shape::Number(_, lanes)) if may_reinterpret && (lanes > 1 || is_explicit) => {
                self.code.reinterpret(value, ty)
            }
            (Shape::Pointer(_), Shape::Number(Scalar::Bool, 1)) => self.is_nonzero(value),
            (_, Shape::Pointer(_)) if self.is_null(Expr::value(from, expr.at, value)) => {
                self.code.constant(ty, ty.space().null())
            }
            (Shape::Pointer(a), Shape::Pointer(b)) => {
                let (a, b) = (self.types[a], self.types[b]);
                let spaces = [a.space, b.space].map(Option::unwrap_or_default);
                let is_lenient = self.is_hip() || self.library.is_active();
                let widens = spaces[1] == Space::FLAT;
                if !(spaces[0] == spaces[1]
                    || widens
                    || (is_explicit && (spaces[0] == Space::FLAT || is_lenient)))
                {
                    return Err(self
                        .inconvertible(expr.at, from, to)
                        .note(wavesmith_support::Loc::NONE, "their address spaces differ"));
                }
                if !is_explicit {
                    self.check_pointee(expr.at, (from, a), (to, b));
                }
                self.code.cast_space(value, ty)
            }
            (Shape::Pointer(_), _) | (_, Shape::Pointer(_)) if from.is_integer() || to.is_integer() => {
                if !is_explicit {
                    self.warn("int-conversion", Severity::Error, *self.inconvertible(expr.at, from, to));
                }
                let bits = self.code.reinterpret(value, self.code.offset_type(value));
                let bits = self.code.resize(bits, Type::int(ty.bits()), from.is_signed());
                self.code.reinterpret(bits, ty)
            }
            _ => return Err(self.inconvertible(expr.at, from, to)),
        })
    }

    fn check_pointee(&mut self, at: At, (from, a): (Ty, Ty), (to, b): (Ty, Ty)) {
        let same_bits = a.number().is_some() && b.number().is_some() && self.types.ir(a) == self.types.ir(b);
        let (name, severity) = match () {
            () if a.shape != b.shape && !a.is_void() && !b.is_void() && !same_bits => {
                ("incompatible-pointer-types", Severity::Error)
            }
            () if !b.qualifiers.contains(a.qualifiers - Qualifiers::RESTRICT)
                && b.space != Some(Space::CONSTANT) =>
            {
                ("incompatible-pointer-types-discards-qualifiers", Severity::Warning)
            }
            () if a.shape != b.shape && same_bits => ("pointer-sign", Severity::Warning),
            () => return,
        };
        let message = format!("{{}} is used as `{}`", self.types.name(to.plain()));
        self.warn(name, severity, *self.type_error(at, &message, from));
    }

    /// The same bits as another type of the same size. Three lanes have the size of four.
    pub fn reinterpret(&mut self, expr: Expr, to: Ty, at: At) -> Result<Expr> {
        let expr = self.with_type_of_c(expr)?;
        let expr = if expr.ty.is_aggregate() { expr } else { self.decayed(expr)? };
        if self.size_of(expr.ty, at)? != self.size_of(to, at)? {
            return Err(self.type_error(
                at,
                &format!("{{}} and `{}` differ in size", self.types.name(to)),
                expr.ty,
            ));
        }
        if [expr.ty, to].iter().any(|ty| ty.is_aggregate() || ty.shape == Ty::BOOL.shape) {
            let place = self.temporary(to, self.types.align(to).max(self.types.align(expr.ty)), at)?;
            self.store(expr.ty.plain(), place, expr)?;
            return self.decayed(Expr { ty: to.in_space(Space::PRIVATE), at, form: Form::Place(place) });
        }
        let (mut value, ty) = (self.rvalue(expr)?.1, self.types.ir(to));
        if self.code.ty(value).bits() != ty.bits() {
            value = self.code.with_lanes(value, expr.ty.lanes().next_power_of_two().into());
            value = self.code.reinterpret(value, ty.with_lanes(ty.lanes().next_power_of_two()));
            value = self.code.with_lanes(value, ty.lanes());
        }
        Ok(Expr::value(to.plain(), at, self.code.reinterpret(value, ty)))
    }

    /// Drops a result. A volatile object is still read.
    pub(super) fn discard(&mut self, expr: Expr) -> Result<()> {
        if expr.ty.qualifiers.contains(Qualifiers::VOLATILE) { self.decayed(expr).map(drop) } else { Ok(()) }
    }
}
