//! The start and the end of objects' lives.

use wavesmith_cxx_ast::{AddressBase, Expr, ExprId, ExprKind, List, Ty, VariableFlags, VariableId};
use wavesmith_support::Loc;

use crate::evaluator::Evaluator;
use crate::failure::{Outcome, refuse};
use crate::memory::Access;
use crate::place::{Place, Root, Shape};
use crate::pointers::stride;
use crate::value::Value;

impl Evaluator<'_> {
    /// Initialises an object with a prvalue, or a reference with a glvalue.
    pub fn initialise(&mut self, id: ExprId, place: &Place) -> Outcome<()> {
        let expr = self.expr(id);
        let is_in_place =
            self.program().is_aggregate(expr.ty) || matches!(expr.kind, ExprKind::Uninitialised);
        if is_in_place && !expr.is_glvalue() {
            return self.step(expr.loc, |this| this.build(expr, place));
        }
        let value = self.operand(id)?;
        self.store(place, value, Access::Lifetime)
    }

    /// Brings an object to life, and leaves any zeros that it already has.
    pub fn begin_life(&mut self, place: &Place) -> Outcome<&mut Value> {
        let value = self.memory.locate(self.definitions.program(), place, Access::Lifetime)?;
        if matches!(value, Value::Dead) {
            *value = Value::Indeterminate;
        }
        Ok(value)
    }

    fn build(&mut self, expr: Expr, place: &Place) -> Outcome<()> {
        let shape = Shape::of(self.program(), expr.ty);
        let value = match expr.kind {
            ExprKind::Constant(constant) => (&self.program()[constant]).into(),
            ExprKind::Zero => Value::Zero,
            ExprKind::Load(source) => self.value_of(source)?,
            ExprKind::Cast(cast, operand) => self.cast(cast, operand, expr.ty)?,
            ExprKind::Uninitialised => return self.begin_life(place).map(drop),
            ExprKind::Call { .. } => return self.call(expr, Some(place)).map(drop),
            ExprKind::Construct { constructor, arguments, zeroes_first } => {
                return self.construct(constructor, arguments, zeroes_first, place, expr.loc);
            }
            ExprKind::Record(parts) => {
                return self.in_braces(place, |this| this.initialise_parts(parts, place, shape));
            }
            ExprKind::Union(field, value) => {
                let member = place.clone().field(self.program(), field);
                return self.in_braces(place, |this| this.initialise(value, &member));
            }
            ExprKind::Array { elements, rest } => return self.array(elements, rest, place, shape),
            _ => return self.forward(expr, |this, id| this.initialise(id, place)),
        };
        self.store(place, value, Access::Lifetime)
    }

    fn in_braces(&mut self, place: &Place, run: impl FnOnce(&mut Self) -> Outcome<()>) -> Outcome<()> {
        self.begin_life(place)?;
        let outer = self.frame.aggregate.replace(self.memory.unfinished.len());
        self.memory.unfinished.push(place.clone());
        run(self)?;
        self.memory.unfinished.pop();
        self.frame.aggregate = outer;
        Ok(())
    }

    pub fn part_place(&self, whole: &Place, shape: Shape, index: u64) -> (Place, Shape) {
        let (step, part_shape, offset) = shape.part_at(self.program(), index);
        (whole.clone().enter(step, offset), part_shape)
    }

    fn initialise_parts(&mut self, values: List<ExprId>, place: &Place, shape: Shape) -> Outcome<()> {
        (0..values.len()).try_for_each(|index| {
            self.initialise(self.program()[values][index], &self.part_place(place, shape, index as u64).0)
        })
    }

    fn array(&mut self, elements: List<ExprId>, rest: ExprId, place: &Place, shape: Shape) -> Outcome<()> {
        self.begin_life(place)?;
        let mut end = shape.part_count(self.program());
        match rest.is_some().then(|| self.expr(rest).kind) {
            None | Some(ExprKind::Uninitialised) => end = 0,
            Some(ExprKind::Zero | ExprKind::Int(0) | ExprKind::Float(0)) => {
                self.store(place, Value::Zero, Access::Lifetime)?;
                end = 0;
            }
            Some(_) => {}
        }
        self.initialise_parts(elements, place, shape)?;
        (elements.len() as u64..end).try_for_each(|index| {
            self.full_expression(|this| this.initialise(rest, &this.part_place(place, shape, index).0))
        })
    }

    /// A temporary. It is destroyed before those that were made while it was initialised.
    pub fn materialise(&mut self, value: ExprId, ty: Ty) -> Outcome<Place> {
        let object = self.create(ty);
        let place = Place::whole(Root::Own(object));
        self.initialise(value, &place)?;
        self.temporaries.push(object);
        Ok(place)
    }

    /// The object of a variable whose value outlives the evaluation.
    pub fn create_named(&mut self, variable: VariableId) -> Place {
        let object = self.create(self.program()[variable].ty);
        self.memory.named.push((variable, object));
        Place::whole(Root::Named(AddressBase::Variable(variable)))
    }

    /// Starts the life of a variable, with an initialiser that may be none.
    pub fn define(&mut self, id: VariableId, initialiser: ExprId) -> Outcome<Place> {
        let variable = &self.program()[id];
        if !variable.is_local() {
            if self.memory.named.is_empty() {
                return refuse("it initialises a static temporary");
            }
            let place = self.create_named(id);
            self.initialise(initialiser, &place)?;
            return Ok(place);
        }
        let is_constexpr = variable.flags.contains(VariableFlags::CONSTEXPR);
        let known = if is_constexpr { variable.value.as_ref() } else { None };
        let known = known.map(Value::from);
        let object = self.create(variable.ty);
        let place = Place::whole(Root::Own(object));
        let position = self.variables.len();
        self.variables.push((id, object));
        match known {
            Some(value) => self.store(&place, value, Access::Lifetime)?,
            None if initialiser.is_some() => self.initialise(initialiser, &place)?,
            None => {}
        }
        // The temporaries whose lives it extends were finished first, and so are destroyed later.
        self.variables[position..].rotate_left(1);
        Ok(place)
    }

    pub fn construct_at(&mut self, pointer: ExprId, count: ExprId, value: ExprId) -> Outcome<Value> {
        let address = self.prvalue(pointer)?;
        let count = if count.is_some() { self.integer(count)? } else { 1 };
        let element_size = self.program().size_of(self.expr(value).ty);
        for index in 0..count {
            self.spend(1)?;
            let place = self.advance(self.pointee(address.clone())?, index, element_size)?;
            // The initialiser may read the old object, if that is a scalar.
            if self.program().is_aggregate(self.expr(value).ty) {
                self.store(&place, Value::Indeterminate, Access::Lifetime)?;
            }
            self.initialise(value, &place)?;
        }
        Ok(address)
    }

    pub fn destroy_elements(&mut self, pointer: ExprId, count: ExprId) -> Outcome<Value> {
        let address = self.prvalue(pointer)?;
        let count = self.integer(count)?;
        let ty = self.expr(pointer).ty;
        let shape = Shape::of(self.program(), self.program().pointee(ty).unwrap_or(ty));
        for index in (0..count).rev() {
            self.spend(1)?;
            let place = self.advance(self.pointee(address.clone())?, index, stride(self.program(), ty))?;
            self.destroy(&place, shape)?;
        }
        Ok(Value::Indeterminate)
    }

    /// Runs the destructor of an object or of each of its elements, if it has one.
    pub fn destroy(&mut self, place: &Place, shape: Shape) -> Outcome<()> {
        match shape {
            Shape::Class(class) => match self.program()[class].destructor {
                Some(destructor) => self.run_destructor(destructor, place, Loc::NONE),
                None => Ok(()),
            },
            Shape::Sequence(element, count) if self.program().destructor_of(element).is_some() => {
                (0..count).rev().try_for_each(|index| {
                    let (element, element_shape) = self.part_place(place, shape, index);
                    self.step(Loc::NONE, |this| this.destroy(&element, element_shape))
                })
            }
            _ => Ok(()),
        }
    }
}
