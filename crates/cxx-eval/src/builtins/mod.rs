//! The builtins that have constant values: those whose results are exact, and so the same on the device.

mod floats;
mod integers;

use smallvec::SmallVec;
use wavesmith_cxx_ast::{BinaryOp, BuiltinId, ExprId, ExprKind, List, Scalar, Ty};
use wavesmith_cxx_builtin::{Builtin, FloatClasses, Operation, SpecialFloat, describe, string_literal};

use crate::arithmetic::Number;
use crate::casts::is_similar;
use crate::evaluator::Evaluator;
use crate::failure::{Failure, Mode, Outcome, Stop, refusal, refuse};
use crate::memory::Access;
use crate::place::{Place, Shape};
use crate::value::Value;

const NOT_CONSTANT: &str = "it calls a builtin that has no constant value";

fn lane(operation: Operation, scalar: Scalar, operands: &[Value], mode: Mode) -> Outcome<Value> {
    let result = match scalar.is_float() {
        true => floats::operate(operation, scalar, operands, mode)?,
        false => integers::operate(operation, scalar, operands)?.map(Value::Int),
    };
    result.ok_or_else(|| refusal(NOT_CONSTANT))
}

impl Evaluator<'_> {
    pub fn builtin(&mut self, id: BuiltinId, list: List<ExprId>, result: Ty) -> Outcome<Value> {
        let arguments = SmallVec::<[ExprId; 4]>::from_slice(&self.program()[list]);
        match describe(id) {
            Builtin::IsConstantEvaluated if self.mode == Mode::Speculative => refuse(NOT_CONSTANT),
            Builtin::IsConstantEvaluated => Ok(true.into()),
            Builtin::ConstantP => self.is_constant(arguments[0]),
            Builtin::Assume => Ok(Value::Indeterminate),
            Builtin::ObjectSize => self.object_size(arguments[0], arguments[1]),
            Builtin::IsLockFree => Ok(matches!(self.integer(arguments[0])?, 1 | 2 | 4 | 8).into()),
            Builtin::Special(special, scalar) => {
                let text = arguments.first().map(|&text| string_literal(self.program(), text));
                match text {
                    Some(None) if special != SpecialFloat::Infinity => {
                        refuse("a NaN's payload is no string literal")
                    }
                    _ => floats::special(special, scalar, &text.flatten().unwrap_or_default()),
                }
            }
            Builtin::AssertFail => refuse("an assertion fails"),
            Builtin::Unreachable => refuse("it reaches `__builtin_unreachable`"),
            Builtin::Amdgcn(_) | Builtin::Atomic(..) | Builtin::Printf => refuse(NOT_CONSTANT),
            builtin => {
                let values = arguments.iter().map(|&argument| self.operand(argument));
                let values = values.collect::<Outcome<SmallVec<[_; 4]>>>()?;
                let types: SmallVec<[_; 4]> =
                    arguments.iter().map(|&argument| self.expr(argument).ty).collect();
                self.apply(builtin, &values, &types, result)
            }
        }
    }

    /// A refusal leaves scopes half open, so the operand is tried in an evaluation of its own.
    fn is_constant(&mut self, operand: ExprId) -> Outcome<Value> {
        let mut inner = Evaluator::new(&mut *self.definitions, Mode::Speculative);
        match inner.constant(operand) {
            Ok(_) => return Ok(true.into()),
            Err(error @ Stop::Failure(Failure::Error(_))) => return Err(error),
            Err(_) => {}
        }
        match self.mode {
            Mode::Speculative => refuse(NOT_CONSTANT),
            _ => Ok(matches!(self.local_value(operand), Some(Value::Int(_) | Value::Float(_))).into()),
        }
    }

    /// What a variable of the running call holds, if the expression only reads that.
    fn local_value(&self, operand: ExprId) -> Option<&Value> {
        let ExprKind::Load(object) = self.expr(operand).kind else { return None };
        let ExprKind::Variable(variable) = self.expr(object).kind else { return None };
        Some(&self.memory.object(self.local(variable)?).ok()?.value)
    }

    /// It knows only what the evaluation has allocated, which is how `delete[]` counts the elements.
    fn object_size(&mut self, pointer: ExprId, kind: ExprId) -> Outcome<Value> {
        let wants_minimum = self.integer(kind)? & 2 != 0;
        let known = match self.local_value(pointer) {
            Some(Value::Pointer(place)) => {
                self.heap_bytes(place).map(|bytes| bytes.saturating_sub(place.offset as u64))
            }
            _ => None,
        };
        Ok(Value::Int(known.unwrap_or(if wants_minimum { 0 } else { u64::MAX }).into()))
    }

    fn apply(&mut self, builtin: Builtin, values: &[Value], types: &[Ty], result: Ty) -> Outcome<Value> {
        let number = |index: usize| Number::of(self.program(), types[index]);
        let class = |index: usize| floats::class(number(index)?.element, &values[index]);
        let is_in = |classes: FloatClasses, index: usize| Ok::<_, Stop>(class(index)?.0 & classes.0 != 0);
        let is_negative =
            || Ok::<_, Stop>(values[0].float_bits()? & number(0)?.element.format().sign_bit() != 0);
        match builtin {
            Builtin::Expect | Builtin::AssumeAligned => Ok(values[0].clone()),
            Builtin::Lanewise(operation, _) => {
                let number = number(0)?;
                number.map(|index| {
                    let operands: SmallVec<[_; 3]> = values.iter().map(|value| value.part(index)).collect();
                    lane(operation, number.element, &operands, self.mode)
                })
            }
            Builtin::Reduce(operation) => {
                let number = number(0)?;
                (1..number.lanes.unwrap_or(1).into())
                    .try_fold(values[0].part(0), |total, index| {
                        lane(operation, number.element, &[total, values[0].part(index)], self.mode)
                    })
                    .map(|total| total.settled(self.program(), Shape::Scalar(result)))
            }
            Builtin::Count(count, _) => {
                integers::count(count, number(0)?.element, values, self.mode).map(Value::Int)
            }
            Builtin::IsInClasses(classes) => Ok(is_in(classes, 0)?.into()),
            Builtin::IsFpClass => {
                let number = number(0)?;
                let truth = if number.lanes.is_some() { -1 } else { 1 };
                number.map(|index| {
                    let class = floats::class(number.element, &values[0].part(index))?;
                    Ok(Value::Int(if i128::from(class.0) & values[1].int()? != 0 { truth } else { 0 }))
                })
            }
            Builtin::FpClassify => {
                let own = class(5)?;
                let order = [
                    FloatClasses::NAN,
                    FloatClasses::INFINITE,
                    FloatClasses::NORMAL,
                    FloatClasses::SUBNORMAL,
                ];
                Ok(values[order.iter().position(|classes| classes.0 & own.0 != 0).unwrap_or(order.len())]
                    .clone())
            }
            Builtin::InfinitySign if !is_in(FloatClasses::INFINITE, 0)? => Ok(Value::Int(0)),
            Builtin::InfinitySign => Ok(Value::Int(if is_negative()? { -1 } else { 1 })),
            Builtin::SignBit(_) => Ok(is_negative()?.into()),
            Builtin::Relation(relation) => {
                Ok(floats::relate(relation, number(0)?.element, &values[0], &values[1])?.into())
            }
            _ => self.apply_with_effects(builtin, values, types),
        }
    }

    fn apply_with_effects(&mut self, builtin: Builtin, values: &[Value], types: &[Ty]) -> Outcome<Value> {
        let program = self.program();
        let element =
            |ty: Ty| Number::of(program, program.pointee(ty).unwrap_or(ty)).map(|number| number.element);
        let (result, output) = match builtin {
            Builtin::Overflow(op, _) => {
                let a = (element(types[0])?, values[0].int()?);
                let b = (element(types[1])?, values[1].int()?);
                let (wrapped, overflows) = integers::checked(op, a, b, element(types[2])?);
                (overflows.into(), wrapped)
            }
            Builtin::Carry(op, scalar) => {
                let change = values[1].int()? + values[2].int()?;
                let exact = values[0].int()? + if op == BinaryOp::Add { change } else { -change };
                (Value::Int(scalar.wrap(exact)), (scalar.wrap(exact) != exact).into())
            }
            Builtin::Frexp(scalar) => floats::split(scalar, &values[0])?,
            Builtin::MemCpy | Builtin::MemMove => {
                return self.copy(values, types, builtin == Builtin::MemMove);
            }
            _ => return refuse(NOT_CONSTANT),
        };
        let target = self.pointee(values[values.len() - 1].clone())?;
        self.store(&target, Value::Int(output), Access::Modify)?;
        Ok(result)
    }

    /// Copies whole elements between arrays of one type.
    fn copy(&mut self, values: &[Value], types: &[Ty], may_overlap: bool) -> Outcome<Value> {
        let program = self.program();
        let bytes = values[2].int()?;
        if bytes == 0 {
            return Ok(values[0].clone());
        }
        let element = match (program.pointee(types[0]), program.pointee(types[1])) {
            (Some(target), Some(source)) if !target.is_void() && is_similar(program, target, source) => {
                source
            }
            _ => return refuse("it copies bytes between objects of different types"),
        };
        let size = program.size_of(element).max(1);
        let target = self.pointee(values[0].clone())?;
        let source = self.pointee(values[1].clone())?;
        if bytes % i128::from(size) != 0 {
            return refuse("it copies a part of an object");
        }
        if !may_overlap
            && target.root == source.root
            && i128::from(target.offset.abs_diff(source.offset)) < bytes
        {
            return refuse("it copies between overlapping arrays");
        }
        let is_backward = target.offset > source.offset;
        let count = bytes / i128::from(size);
        for done in 0..count {
            self.spend(1)?;
            let index = if is_backward { count - 1 - done } else { done };
            let at = |this: &Self, start: &Place| this.advance(start.clone(), index, size);
            let value = self.peek(&at(self, &source)?)?;
            self.store(&at(self, &target)?, value, Access::Modify)?;
        }
        Ok(values[0].clone())
    }
}
