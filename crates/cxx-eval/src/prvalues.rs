//! Expressions that give values.

use std::rc::Rc;

use wavesmith_cxx_ast::{BinaryOp, Comparison, Expr, ExprId, ExprKind, List, MemberPointer, Ty};

use crate::arithmetic::{self, Number, holds, order};
use crate::evaluator::Evaluator;
use crate::failure::{Outcome, refusal, refuse};
use crate::place::{Place, Root, Shape};
use crate::statements::Flow;
use crate::value::Value;

impl Evaluator<'_> {
    pub fn prvalue(&mut self, id: ExprId) -> Outcome<Value> {
        let program = self.program();
        let expr = program[id];
        if let (ExprKind::Int(bits), Some(scalar)) = (expr.kind, program.representation(expr.ty)) {
            let extended = if scalar.is_signed() { (bits as i64).into() } else { bits.into() };
            return Ok(Value::Int(scalar.wrap(extended)));
        }
        if program.is_aggregate(expr.ty) {
            // Only its value is wanted, so its own destructor does not run.
            let object = self.create(expr.ty);
            let place = Place::whole(Root::Own(object));
            self.initialise(id, &place)?;
            let value = self.peek(&place);
            self.memory.release(object);
            return value;
        }
        self.step(expr.loc, |this| this.compute(expr))
    }

    pub fn integer(&mut self, id: ExprId) -> Outcome<i128> {
        self.prvalue(id)?.int()
    }

    pub fn condition(&mut self, id: ExprId) -> Outcome<bool> {
        Ok(self.integer(id)? != 0)
    }

    /// A prvalue's value, or what a glvalue holds.
    pub fn value_of(&mut self, id: ExprId) -> Outcome<Value> {
        let expr = self.expr(id);
        if !expr.is_glvalue() {
            return self.prvalue(id);
        }
        if let (ExprKind::Variable(variable), Some(_)) = (expr.kind, expr.ty.scalar())
            && let Some(object) = self.local(variable)
            && let value @ (Value::Int(_) | Value::Float(_)) = &self.memory.object(object)?.value
            && !expr.ty.is_volatile()
        {
            // Loops spend most of their time on this.
            return Ok(value.clone());
        }
        let place = self.glvalue(id)?;
        self.load(&place, expr.ty)
    }

    /// A prvalue's value, or a glvalue's address.
    pub fn operand(&mut self, id: ExprId) -> Outcome<Value> {
        if self.expr(id).is_glvalue() {
            Ok(Value::Pointer(Rc::new(self.glvalue(id)?)))
        } else {
            self.prvalue(id)
        }
    }

    pub fn discard(&mut self, id: ExprId) -> Outcome<()> {
        let expr = self.expr(id);
        if expr.is_glvalue() {
            self.glvalue(id).map(drop)
        } else if self.program().is_aggregate(expr.ty) {
            self.materialise(id, expr.ty).map(drop)
        } else {
            self.prvalue(id).map(drop)
        }
    }

    /// The expressions that give what one of their operands does, in any category. `finish` evaluates that one.
    pub fn forward<T>(
        &mut self,
        expr: Expr,
        finish: impl FnOnce(&mut Self, ExprId) -> Outcome<T>,
    ) -> Outcome<T> {
        match expr.kind {
            ExprKind::Comma(first, second) => {
                self.discard(first)?;
                finish(self, second)
            }
            ExprKind::Conditional(condition, then, otherwise) => {
                let branch = if self.condition(condition)? { then } else { otherwise };
                finish(self, branch)
            }
            ExprKind::Let(variable, body) => {
                self.define(variable, self.program()[variable].initialiser)?;
                finish(self, body)
            }
            ExprKind::WithThis(value) => {
                let object = self.frame.aggregate.map(|index| Rc::new(self.memory.unfinished[index].clone()));
                let outer = std::mem::replace(&mut self.frame.this, object);
                let result = finish(self, value)?;
                self.frame.this = outer;
                Ok(result)
            }
            ExprKind::Statements(statements, result) => {
                self.scope(|this| match this.run_all(statements)? {
                    Flow::Next => this.full_expression(|this| finish(this, result)),
                    _ => refuse("it jumps out of a statement expression"),
                })
            }
            ExprKind::Invalid(_) => refuse("it does what a constant expression cannot, such as `throw`"),
            _ => refuse("it has an operation that cannot be evaluated"),
        }
    }

    fn compute(&mut self, expr: Expr) -> Outcome<Value> {
        match expr.kind {
            ExprKind::Float(bits) => Ok(Value::Float(bits)),
            ExprKind::Constant(constant) => Ok((&self.program()[constant]).into()),
            ExprKind::Zero => Ok(Value::Zero.settled(self.program(), Shape::of(self.program(), expr.ty))),
            ExprKind::Uninitialised => Ok(Value::Indeterminate),
            ExprKind::This => {
                self.frame.this.clone().map(Value::Pointer).ok_or_else(|| refusal("it uses `this`"))
            }
            ExprKind::Load(operand) => self.value_of(operand),
            ExprKind::AddressOf(operand) => Ok(Value::pointer(self.glvalue(operand)?)),
            ExprKind::Decay(array) => {
                let place = self.glvalue(array)?;
                self.require_object(&place)?;
                Ok(Value::pointer(place.element(0, 0)))
            }
            ExprKind::Cast(cast, operand) => self.cast(cast, operand, expr.ty),
            ExprKind::ToBase { .. } | ExprKind::ToDerived { .. } => self.change_class(expr.kind),
            ExprKind::Unary(op, operand) => {
                let operand = self.prvalue(operand)?;
                let number = Number::of(self.program(), expr.ty)?;
                number.map(|lane| {
                    arithmetic::unary(op, number.element, &operand.part(lane), number.mode(self.mode))
                })
            }
            ExprKind::Binary(op, a, b) => {
                let a = self.prvalue(a)?;
                let b = self.prvalue(b)?;
                self.binary(op, expr.ty, &a, &b)
            }
            ExprKind::Compare(comparison, a, b) => self.compare(comparison, a, b, expr.ty),
            ExprKind::Offset { pointer, count, is_backward } => {
                let pointer = self.prvalue(pointer)?;
                let count = self.integer(count)?;
                self.offset_pointer(pointer, expr.ty, if is_backward { count.wrapping_neg() } else { count })
            }
            ExprKind::Distance(a, b) => {
                let end = self.prvalue(a)?;
                let start = self.prvalue(b)?;
                self.distance(end, start, self.expr(a).ty)
            }
            ExprKind::And(a, b) => Ok((self.condition(a)? && self.condition(b)?).into()),
            ExprKind::Or(a, b) => Ok((self.condition(a)? || self.condition(b)?).into()),
            ExprKind::Step { target, is_decrement, is_postfix: true } => {
                Ok(self.increment(target, is_decrement)?.1)
            }
            ExprKind::Lane(..) | ExprKind::Swizzle(..) | ExprKind::Select(..) | ExprKind::Vector(_) => {
                self.rearrange(expr)
            }
            ExprKind::Call { .. } => self.call(expr, None),
            ExprKind::Builtin(builtin, arguments) => self.builtin(builtin, arguments, expr.ty),
            ExprKind::ConstructAt { pointer, count, value } => self.construct_at(pointer, count, value),
            ExprKind::DestroyElements { pointer, count } => self.destroy_elements(pointer, count),
            _ => self.forward(
                expr,
                |this, id| if id.is_some() { this.prvalue(id) } else { Ok(Value::Indeterminate) },
            ),
        }
    }

    pub fn binary(&self, op: BinaryOp, ty: Ty, a: &Value, b: &Value) -> Outcome<Value> {
        if let Some(scalar) = ty.scalar() {
            return arithmetic::binary(op, scalar, a, b, self.mode);
        }
        let number = Number::of(self.program(), ty)?;
        number.map(|lane| {
            arithmetic::binary(op, number.element, &a.part(lane), &b.part(lane), number.mode(self.mode))
        })
    }

    fn compare(&mut self, comparison: Comparison, left: ExprId, right: ExprId, result: Ty) -> Outcome<Value> {
        let a = self.prvalue(left)?;
        let b = self.prvalue(right)?;
        let Ok(number) = Number::of(self.program(), self.expr(left).ty) else {
            return Ok(self.compare_pointers(comparison, &a, &b)?.into());
        };
        let truth =
            Number::of(self.program(), result)?.element.wrap(if number.lanes.is_some() { -1 } else { 1 });
        number.map(|lane| {
            let ordering = order(number.element, &a.part(lane), &b.part(lane))?;
            Ok(Value::Int(if holds(comparison, ordering) { truth } else { 0 }))
        })
    }

    fn change_class(&mut self, kind: ExprKind) -> Outcome<Value> {
        let (ExprKind::ToBase { operand, derived, base } | ExprKind::ToDerived { operand, derived, base }) =
            kind
        else {
            unreachable!("it is a conversion between classes")
        };
        let is_to_base = matches!(kind, ExprKind::ToBase { .. });
        Ok(match self.prvalue(operand)? {
            Value::Null => Value::Null,
            Value::MemberPointer(MemberPointer { member, adjustment }) => {
                let offset = self.program()[derived].layout.base_offsets[base as usize] as i64;
                let adjustment = if is_to_base { adjustment - offset } else { adjustment + offset };
                Value::MemberPointer(MemberPointer { member, adjustment })
            }
            pointer if is_to_base => {
                Value::pointer(self.base_place(self.pointee(pointer)?, derived, base)?)
            }
            pointer => Value::pointer(self.derived_place(self.pointee(pointer)?, derived, base)?),
        })
    }

    /// The operations that only move lanes.
    fn rearrange(&mut self, expr: Expr) -> Outcome<Value> {
        let number = Number::of(self.program(), expr.ty)?;
        match expr.kind {
            ExprKind::Lane(vector, index) => {
                let value = self.prvalue(vector)?;
                let index = self.integer(index)?;
                let lanes = Number::of(self.program(), self.expr(vector).ty)?.lanes.unwrap_or(1);
                if !(0..lanes.into()).contains(&index) {
                    return refuse("it reaches past the end of a vector");
                }
                Ok(value.part(index as u64).settled(self.program(), Shape::Scalar(expr.ty)))
            }
            ExprKind::Swizzle(vector, lanes) => {
                let value = self.prvalue(vector)?;
                Ok(Value::aggregate(
                    self.program()[lanes].iter().map(|&lane| value.part(lane.into())).collect(),
                ))
            }
            ExprKind::Select(mask, then, otherwise) => {
                let sign_bit = Number::of(self.program(), self.expr(mask).ty)?.element.bits() - 1;
                let mask = self.prvalue(mask)?;
                let then = self.prvalue(then)?;
                let otherwise = self.prvalue(otherwise)?;
                number.map(|lane| {
                    Ok(if mask.part(lane).int()? >> sign_bit & 1 != 0 { &then } else { &otherwise }
                        .part(lane))
                })
            }
            ExprKind::Vector(parts) => self.vector(parts),
            _ => unreachable!("it is an operation on lanes"),
        }
    }

    fn vector(&mut self, parts: List<ExprId>) -> Outcome<Value> {
        let mut lanes = Vec::with_capacity(parts.len());
        for index in 0..parts.len() {
            let part = self.program()[parts][index];
            let count = Number::of(self.program(), self.expr(part).ty)?.lanes.unwrap_or(1);
            let value = self.prvalue(part)?;
            lanes.extend((0..count.into()).map(|lane| value.part(lane)));
        }
        Ok(Value::aggregate(lanes))
    }
}
