//! Whole evaluations, and the canonical form in which their values leave.

use std::rc::Rc;

use wavesmith_cxx_ast::{Address, AddressBase, Constant, ExprId, FunctionFlags, Step, VariableId};
use wavesmith_support::Loc;

use crate::evaluator::Evaluator;
use crate::failure::{Limit, MAX_VALUES, Outcome, exceed, refuse};
use crate::memory::Access;
use crate::place::{Place, Root, Shape};
use crate::value::{Value, first_member};

fn is_zero(constant: &Constant) -> bool {
    matches!(constant, Constant::Zero | Constant::Null | Constant::Int(0) | Constant::Float(0))
}

impl Evaluator<'_> {
    pub fn constant(&mut self, id: ExprId) -> Outcome<Constant> {
        let expr = self.expr(id);
        let constant = self.scope(|this| {
            this.full_expression(|this| {
                if expr.is_glvalue() {
                    let place = this.glvalue(id)?;
                    return this.export_address(&place);
                }
                let value = this.prvalue(id)?;
                if expr.ty.is_void() {
                    return Ok(Constant::Indeterminate);
                }
                this.export(value, Shape::of(this.program(), expr.ty))
            })
        })?;
        self.check_for_leaks()?;
        Ok(constant)
    }

    pub fn initial_value(&mut self, variable: VariableId) -> Outcome<Constant> {
        let initialiser = self.program()[variable].initialiser;
        let place = self.create_named(variable);
        if initialiser.is_some() {
            self.full_expression(|this| this.initialise(initialiser, &place))?;
        } else if self.program()[variable].is_local() {
            return refuse("it has no initialiser");
        } else {
            self.store(&place, Value::Zero, Access::Lifetime)?;
        }
        self.check_for_leaks()?;
        let mut values = Vec::new();
        for (variable, id) in std::mem::take(&mut self.memory.named) {
            let object = self.memory.object(id)?;
            values.push((variable, self.export(object.value.clone(), object.shape)?));
        }
        for (temporary, value) in values.drain(1..) {
            self.definitions.program_mut()[temporary].value = Some(value);
        }
        Ok(values.swap_remove(0).1)
    }

    fn check_for_leaks(&self) -> Outcome<()> {
        if self.memory.heap_count == 0 { Ok(()) } else { refuse("it does not free what it allocates") }
    }

    fn export_address(&self, place: &Place) -> Outcome<Constant> {
        let program = self.program();
        match place.root {
            Root::Own(_) => refuse("its value points to an object that does not outlive it"),
            Root::Named(AddressBase::Variable(variable)) if program[variable].is_local() => {
                refuse("its value points to an automatic variable")
            }
            Root::Named(AddressBase::Function(function))
                if program[function].flags.contains(FunctionFlags::CONSTEVAL) =>
            {
                refuse("its value points to a `consteval` function")
            }
            _ if place.lanes.is_some() => refuse("its value refers to lanes of a vector"),
            Root::Named(base) => {
                let path = place.path.as_ref().map(|path| path.to_vec());
                Ok(Constant::Address(Rc::new(Address { base, offset: place.offset, path })))
            }
        }
    }

    fn export(&mut self, value: Value, shape: Shape) -> Outcome<Constant> {
        Ok(match (value.settled(self.program(), shape), shape) {
            (Value::Int(value), _) => Constant::Int(value),
            (Value::Float(bits), _) => Constant::Float(bits),
            (Value::Null, _) => Constant::Null,
            (Value::Zero, _) => Constant::Zero,
            (Value::Pointer(place), _) => self.export_address(&place)?,
            (Value::MemberPointer(pointer), _) => Constant::MemberPointer(pointer),
            (Value::Union(field, member), _) => {
                let member = self.export_part(
                    Rc::unwrap_or_clone(member),
                    Shape::of(self.program(), self.program()[field].ty),
                )?;
                match is_zero(&member) && first_member(self.program(), shape) == Some(field) {
                    true => Constant::Zero,
                    false => Constant::Union(field, Rc::new(member)),
                }
            }
            (Value::Dead, _) => return refuse("a part of its value has been destroyed"),
            (Value::Indeterminate, _) if shape.is_union(self.program()) => Constant::Indeterminate,
            (_, Shape::Scalar(_)) => return refuse("a part of its value is not initialised"),
            (value, _) => self.export_parts(&value, shape)?,
        })
    }

    fn export_part(&mut self, value: Value, shape: Shape) -> Outcome<Constant> {
        // Static storage starts as zeros, whatever a constructor leaves out.
        let value =
            if self.is_folding() && matches!(value, Value::Indeterminate) { Value::Zero } else { value };
        self.step(Loc::NONE, |this| this.export(value, shape))
    }

    /// All zeros become `Zero`, and an array loses the zeros at its end.
    fn export_parts(&mut self, value: &Value, shape: Shape) -> Outcome<Constant> {
        let mut count = shape.part_count(self.program());
        if let Shape::Sequence(element, _) = shape
            && value.written_count() < count
            && is_zero(&self.export_part(value.part(count - 1), Shape::of(self.program(), element))?)
        {
            count = value.written_count();
        }
        if count > MAX_VALUES as u64 {
            return exceed(Limit::Values);
        }
        let mut parts = Vec::with_capacity(count as usize);
        for index in 0..count {
            let (step, part_shape, _) = shape.part_at(self.program(), index);
            let is_padding =
                matches!(step, Step::Field(field) if self.program()[field].is_unnamed_bit_field());
            parts.push(
                self.export_part(if is_padding { Value::Zero } else { value.part(index) }, part_shape)?,
            );
        }
        let significant = parts.iter().rposition(|part| !is_zero(part)).map_or(0, |last| last + 1);
        match shape {
            // Its virtual pointer is not zero.
            Shape::Class(class) if self.program()[class].layout.is_dynamic => {}
            _ if significant == 0 => return Ok(Constant::Zero),
            Shape::Sequence(..) => parts.truncate(significant),
            _ => {}
        }
        Ok(Constant::Aggregate(parts.into()))
    }
}
