//! Expressions that name objects, assignments among them.

use wavesmith_cxx_ast::{
    AddressBase, BinaryOp, Expr, ExprId, ExprKind, FieldId, List, Member, Scalar, Ty, VariableId,
};

use crate::arithmetic::{Number, encode};
use crate::casts::is_similar;
use crate::evaluator::Evaluator;
use crate::failure::{Outcome, refuse};
use crate::memory::Access;
use crate::place::{Place, Root};
use crate::value::Value;

impl Evaluator<'_> {
    pub fn glvalue(&mut self, id: ExprId) -> Outcome<Place> {
        let expr = self.expr(id);
        self.step(expr.loc, |this| this.place_of(expr))
    }

    fn place_of(&mut self, expr: Expr) -> Outcome<Place> {
        match expr.kind {
            ExprKind::Variable(variable) => self.variable(variable),
            ExprKind::Text(text) => Ok(Place::whole(Root::Named(AddressBase::Text(text)))),
            ExprKind::Function(function) => Ok(Place::whole(Root::Named(AddressBase::Function(function)))),
            ExprKind::Constant(constant) => self.pointee((&self.program()[constant]).into()),
            ExprKind::Field(object, field) => {
                let object = self.glvalue(object)?;
                self.field(object, field)
            }
            ExprKind::Element(array, index) | ExprKind::Lane(array, index) => {
                let array = self.glvalue(array)?;
                let index = self.integer(index)?;
                self.element(array, index, self.program().size_of(expr.ty))
            }
            ExprKind::Deref(pointer) => {
                let pointer = self.prvalue(pointer)?;
                self.pointee(pointer)
            }
            ExprKind::FieldThrough(object, pointer) => {
                let object = self.glvalue(object)?;
                let pointer = self.prvalue(pointer)?;
                match self.apply_member_pointer(object, &pointer)? {
                    (holder, Member::Field(field)) => self.field(holder, field),
                    _ => refuse("it reinterprets a member pointer"),
                }
            }
            ExprKind::Reinterpret(operand) => {
                let place = self.glvalue(operand)?;
                let is_same = is_similar(self.program(), self.expr(operand).ty, expr.ty);
                if is_same { Ok(place) } else { self.without_path(place) }
            }
            ExprKind::Temporary(value) => self.materialise(value, expr.ty),
            ExprKind::Extended(variable, value) => self.define(variable, value),
            ExprKind::Swizzle(vector, lanes) => self.swizzle(vector, lanes),
            ExprKind::ToBase { operand, derived, base } => {
                let place = self.glvalue(operand)?;
                self.base_place(place, derived, base)
            }
            ExprKind::ToDerived { operand, derived, base } => {
                let place = self.glvalue(operand)?;
                self.derived_place(place, derived, base)
            }
            ExprKind::Assign { target, value } => self.assign(target, value),
            ExprKind::Update { op, target, value, computation } => {
                self.update(op, target, value, computation)
            }
            ExprKind::Step { target, is_decrement, .. } => Ok(self.increment(target, is_decrement)?.0),
            ExprKind::Call { .. } => {
                let reference = self.call(expr, None)?;
                self.pointee(reference)
            }
            _ => self.forward(expr, Self::glvalue),
        }
    }

    /// What a variable or field of reference type refers to.
    fn referent(&mut self, reference: &Place) -> Outcome<Place> {
        match self.peek(reference)? {
            Value::Indeterminate => refuse("it uses a reference that is not initialised"),
            value => self.pointee(value),
        }
    }

    fn variable(&mut self, variable: VariableId) -> Outcome<Place> {
        let place = Place::whole(
            self.local(variable).map_or(Root::Named(AddressBase::Variable(variable)), Root::Own),
        );
        let program = self.program();
        if program.referent(program[variable].ty).is_some() { self.referent(&place) } else { Ok(place) }
    }

    fn field(&mut self, object: Place, field: FieldId) -> Outcome<Place> {
        self.require_object(&object)?;
        let program = self.program();
        let place = object.field(program, field);
        if program.referent(program[field].ty).is_some() { self.referent(&place) } else { Ok(place) }
    }

    fn element(&self, mut array: Place, mut index: i128, element_size: u64) -> Outcome<Place> {
        if let Some(lanes) = array.lanes.take() {
            let Some(&lane) = usize::try_from(index).ok().and_then(|index| lanes.get(index)) else {
                return refuse("it reaches past the end of a vector");
            };
            index = lane.into();
        }
        self.advance(array.element(0, element_size), index, element_size)
    }

    fn swizzle(&mut self, vector: ExprId, lanes: List<u16>) -> Outcome<Place> {
        let mut place = self.glvalue(vector)?;
        let inner = place.lanes.take();
        let resolve = |&lane: &u16| match &inner {
            Some(inner) => inner.get(usize::from(lane)).copied().unwrap_or(u16::MAX),
            None => lane,
        };
        place.lanes = Some(self.program()[lanes].iter().map(resolve).collect());
        Ok(place)
    }

    /// Only an assignment that names a union's member, or a part of that, makes the member active.
    fn access_of(&self, mut target: ExprId) -> Access {
        let program = self.program();
        loop {
            target = match program[target].kind {
                ExprKind::Field(_, field) if program[program[field].class].is_union() => {
                    return Access::AssignMember;
                }
                ExprKind::Field(operand, _) | ExprKind::Element(operand, _) | ExprKind::Lane(operand, _) => {
                    operand
                }
                ExprKind::ToBase { operand, .. } | ExprKind::Reinterpret(operand) => operand,
                _ => return Access::Modify,
            };
        }
    }

    fn assign(&mut self, target: ExprId, value: ExprId) -> Outcome<Place> {
        let value = self.value_of(value)?;
        let place = self.glvalue(target)?;
        if self.expr(target).ty.is_volatile() {
            return refuse("it writes a `volatile` object");
        }
        self.store(&place, value, self.access_of(target))?;
        Ok(place)
    }

    fn update(&mut self, op: BinaryOp, target: ExprId, value: ExprId, computation: Ty) -> Outcome<Place> {
        let operand = self.prvalue(value)?;
        let place = self.glvalue(target)?;
        let ty = self.expr(target).ty;
        let old = self.load(&place, ty)?;
        let new = self.updated(op, old, &operand, ty, computation)?;
        self.store(&place, new, Access::Modify)?;
        Ok(place)
    }

    fn updated(&self, op: BinaryOp, old: Value, operand: &Value, ty: Ty, computation: Ty) -> Outcome<Value> {
        if self.program().pointee(ty).is_some() {
            let count = operand.int()?;
            return self.offset_pointer(
                old,
                ty,
                if op == BinaryOp::Subtract { count.wrapping_neg() } else { count },
            );
        }
        if ty.plain() == computation.plain() {
            return self.binary(op, ty, &old, operand);
        }
        let result = self.binary(op, computation, &self.convert(&old, ty, computation)?, operand)?;
        self.convert(&result, computation, ty)
    }

    /// Gives the target and its old value.
    pub fn increment(&mut self, target: ExprId, is_decrement: bool) -> Outcome<(Place, Value)> {
        let place = self.glvalue(target)?;
        let ty = self.expr(target).ty;
        let old = self.load(&place, ty)?;
        let element = Number::of(self.program(), ty).map_or(Scalar::Int, |number| number.element);
        let one = if element.is_float() { encode(element, 1.0) } else { Value::Int(1) };
        let computation = self.program().representation(ty).map_or(ty, |scalar| Ty::of(scalar.promoted()));
        let op = if is_decrement { BinaryOp::Subtract } else { BinaryOp::Add };
        let new = self.updated(op, old.clone(), &one, ty, computation)?;
        self.store(&place, new, Access::Modify)?;
        Ok((place, old))
    }
}
