//! The operators that may skip an operand: `&&`, `||` and `?:`.
//!
//! Each is emitted with branches, which are taken out again if the operands prove harmless.

use wavesmith_ir::{Block, Flags, IntCond, Opcode, Space, Type, Value};
use wavesmith_support::Result;

use super::{At, Expr, Form, Parser, Place};
use crate::types::{Scalar, Ty};

impl Parser<'_> {
    /// Parses something whose code never runs.
    pub fn unevaluated<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let [after] = self.code.blocks();
        self.code.jump(after, &[]);
        let result = parse(self);
        self.code.terminate(Opcode::Unreachable, &[], &[], &[]);
        self.code.begin(after);
        result
    }

    /// Reads the right operand of `&&` or `||`, which binds as `level` says.
    pub(super) fn logical(&mut self, is_and: bool, level: u8, at: At, left: Expr) -> Result<Expr> {
        let left = self.decayed(left)?;
        if left.ty.lanes() > 1 {
            let right = self.binary_expression(level)?;
            return self.logical_lanes(is_and, at, left, right);
        }
        let first = self.truth(left)?;
        let operand =
            |parser: &mut Self| parser.binary_expression(level).and_then(|right| parser.truth(right));
        let result = match self.code.body.constant(first) {
            Some(known) if (known != 0) == is_and => operand(self)?,
            Some(_) => self.unevaluated(operand).map(|_| first)?,
            None => {
                let (start, [second_block, decided, end]) = (self.code.checkpoint(), self.code.blocks());
                let targets = if is_and { [second_block, decided] } else { [decided, second_block] };
                self.code.branch(first, targets[0], targets[1]);
                self.code.begin(second_block);
                let (second, early) = (operand(self)?, self.code.constant(Type::I1, (!is_and).into()));
                if self.code.flatten(start, 3) {
                    if is_and {
                        self.code.select(first, second, early)
                    } else {
                        self.code.select(first, early, second)
                    }
                } else {
                    self.code.jump(end, &[second]);
                    self.code.begin(decided);
                    self.join(end, early)
                }
            }
        };
        Ok(Expr::value(Ty::BOOL, at, result))
    }

    /// Jumps to `end` with `value`, if there is one, and gives the parameter that receives it there.
    fn join(&mut self, end: Block, value: Value) -> Value {
        self.code.jump(end, Some(value).filter(|value| value.is_some()).as_slice());
        self.code.begin(end);
        if value.is_some() { self.code.body.push_param(end, self.code.ty(value)) } else { value }
    }

    fn logical_lanes(&mut self, is_and: bool, at: At, a: Expr, b: Expr) -> Result<Expr> {
        let number = self.common_number(a.ty, b.ty).ok_or_else(|| self.unsuited(at, a.ty, b.ty))?;
        let values = [self.converted(a, a.ty)?, self.converted(b, a.ty)?].map(|value| self.is_nonzero(value));
        let holds = self.code.apply(if is_and { Opcode::And } else { Opcode::Or }, Flags::empty(), &values);
        Ok(self.truth_result(holds, number, at))
    }

    fn first_choice(&mut self) -> Result<Expr> {
        let choice = self.expression().and_then(|choice| self.decayed(choice))?;
        self.expect(":").map(|()| choice)
    }

    fn second_choice(&mut self) -> Result<Expr> {
        self.nested(Self::conditional_expression).and_then(|choice| self.decayed(choice))
    }

    fn common_choice(&mut self, at: At, a: Expr, b: Expr) -> Result<Ty> {
        let number = self.common_number(a.ty, b.ty).map(|(element, lanes)| Ty::vector(element, lanes));
        match () {
            () if a.ty.is_void() || b.ty.is_void() => Ok(Ty::VOID),
            () if a.ty.shape == b.ty.shape && (self.is_hip() || number.is_none()) => Ok(a.ty.plain()),
            () => number.or_else(|| self.common_pointer(a, b)).ok_or_else(|| self.unsuited(at, a.ty, b.ty)),
        }
    }

    /// A choice as the value that is passed on: none for `void`.
    fn chosen(&mut self, choice: Expr, ty: Ty) -> Result<Value> {
        if ty.is_void() { Ok(Value::NONE) } else { self.converted(choice, ty) }
    }

    /// Reads from after the `?`, which is at `at`.
    pub(super) fn choice(&mut self, condition: Expr, at: At) -> Result<Expr> {
        if condition.ty.lanes() > 1 {
            return self.choice_of_lanes(condition, at);
        }
        let condition = self.truth(condition)?;
        if let Some(known) = self.code.body.constant(condition) {
            let a = if known != 0 { self.first_choice()? } else { self.unevaluated(Self::first_choice)? };
            let b = if known == 0 { self.second_choice()? } else { self.unevaluated(Self::second_choice)? };
            let ty = self.common_choice(at, a, b)?;
            return if ty.is_void() {
                Ok(Expr::void(at))
            } else {
                self.convert(if known != 0 { a } else { b }, ty)
            };
        }
        // The first choice is converted in a block of its own, once the second's type is known.
        let (start, [yes, no, yes_again, end]) = (self.code.checkpoint(), self.code.blocks());
        self.code.branch(condition, yes, no);
        self.code.begin(yes);
        let a = self.first_choice()?;
        self.code.jump(yes_again, &[]);
        self.code.begin(no);
        let b = self.second_choice()?;
        let ty = self.common_choice(at, a, b)?;
        if ty.is_record() {
            let copy = self.copy_of(b)?;
            self.code.jump(end, &[]);
            self.code.begin(yes_again);
            let place: Place = if let Form::Place(place) = copy.form { place } else { return Ok(copy) };
            self.store(ty.in_space(Space::PRIVATE), place, a)?;
            self.code.begin(end);
            return Ok(copy);
        }
        let second = self.chosen(b, ty)?;
        if second.is_some() && self.code.flatten(start, 4) {
            let first = self.chosen(a, ty)?;
            return Ok(Expr::value(ty, at, self.code.select(condition, first, second)));
        }
        self.code.jump(end, Some(second).filter(|value| value.is_some()).as_slice());
        self.code.begin(yes_again);
        let first = self.chosen(a, ty)?;
        Ok(Expr::value(ty, at, self.join(end, first)))
    }

    /// The top bit of each lane of the condition picks that lane, and both choices are evaluated.
    fn choice_of_lanes(&mut self, condition: Expr, at: At) -> Result<Expr> {
        let ((mask_type, mask), a, b) =
            (self.rvalue(condition)?, self.first_choice()?, self.second_choice()?);
        let lanes = mask_type.lanes();
        let element: Option<Scalar> = match self.common_number(a.ty, b.ty) {
            Some((_, 1)) if a.ty == b.ty => a.ty.scalar(),
            common => common.filter(|common| common.1 == 1 || common.1 == lanes).map(|common| common.0),
        };
        let ty = Ty::vector(element.ok_or_else(|| self.unsuited(at, a.ty, b.ty))?, lanes);
        if !self.code.ty(mask).is_int() {
            return Err(self.type_error(condition.at, "a condition cannot have the type {}", mask_type));
        }
        let (picks, a, b) =
            (self.code.test(IntCond::Slt, mask, 0), self.converted(a, ty)?, self.converted(b, ty)?);
        Ok(Expr::value(ty, at, self.code.select(picks, a, b)))
    }
}
