//! The objects that an evaluation makes, and what it may read and write.

use wavesmith_cxx_ast::{AddressBase, ClassFlags, Program, Step, Ty, VariableId};

use crate::failure::{Outcome, refusal, refuse};
use crate::place::{ObjectId, Place, Root, Shape};
use crate::value::{Value, first_member};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Origin {
    Local,
    /// It came from `operator new`, and is an array of whatever the first cast of its address says.
    Heap,
    /// So many bytes from `operator new` that have no type yet.
    RawHeap(u64),
}

pub struct Object {
    serial: u32,
    pub shape: Shape,
    pub is_const: bool,
    pub origin: Origin,
    pub value: Value,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Starts or ends the life of an object, which may be `const` or a union's member.
    Lifetime,
    /// Assigns to a member by its name, which may make that the active one.
    AssignMember,
    Modify,
}

#[derive(Default)]
pub struct Memory {
    objects: Vec<Object>,
    free_slots: Vec<u32>,
    /// The variables whose initialisers are being evaluated. Pointers know them by name, and not by slot.
    pub named: Vec<(VariableId, ObjectId)>,
    /// The objects that are being constructed or destroyed, the innermost last.
    pub unfinished: Vec<Place>,
    pub heap_count: u32,
    /// The steps taken. Making and copying values counts, which is why they are kept here.
    pub steps: u64,
}

impl Memory {
    pub fn create(&mut self, program: &Program, ty: Ty, value: Value) -> ObjectId {
        let shape = Shape::of(program, ty);
        let mut object = Object { serial: 0, shape, is_const: ty.is_const(), origin: Origin::Local, value };
        let Some(slot) = self.free_slots.pop() else {
            self.objects.push(object);
            return ObjectId { slot: self.objects.len() as u32 - 1, serial: 0 };
        };
        object.serial = self.objects[slot as usize].serial;
        let id = ObjectId { slot, serial: object.serial };
        self.objects[slot as usize] = object;
        id
    }

    pub fn release(&mut self, id: ObjectId) {
        let object = &mut self.objects[id.slot as usize];
        object.serial += 1;
        object.value = Value::Dead;
        self.free_slots.push(id.slot);
    }

    pub fn object(&self, id: ObjectId) -> Outcome<&Object> {
        let object = &self.objects[id.slot as usize];
        if object.serial == id.serial { Ok(object) } else { refuse("it uses an object whose life has ended") }
    }

    pub fn object_mut(&mut self, id: ObjectId) -> Outcome<&mut Object> {
        self.object(id)?;
        Ok(&mut self.objects[id.slot as usize])
    }

    /// The object, if its life began within the evaluation.
    pub fn own(&self, root: Root) -> Option<ObjectId> {
        match root {
            Root::Own(id) => Some(id),
            Root::Named(AddressBase::Variable(variable)) => {
                self.named.iter().rev().find(|found| found.0 == variable).map(|found| found.1)
            }
            Root::Named(_) => None,
        }
    }

    fn root_shape(&self, program: &Program, root: Root) -> Outcome<Shape> {
        match root {
            Root::Own(id) => Ok(self.object(id)?.shape),
            Root::Named(AddressBase::Variable(variable)) => Ok(Shape::of(program, program[variable].ty)),
            Root::Named(AddressBase::Function(function)) => Ok(Shape::Scalar(program[function].ty)),
            Root::Named(AddressBase::Text(text)) => {
                Ok(Shape::Sequence(Ty::of(program[text].element), program[text].units.len() as u64 + 1))
            }
            Root::Named(AddressBase::Absolute) => refuse("it uses an integer as an address"),
        }
    }

    pub fn shape_at(&self, program: &Program, root: Root, steps: &[Step]) -> Outcome<Shape> {
        steps
            .iter()
            .try_fold(self.root_shape(program, root)?, |shape, &step| Ok(shape.part(program, step)?.1))
    }

    /// What is there, initialised or not. A variable from outside must have been found readable.
    pub fn read(&self, program: &Program, place: &Place) -> Outcome<Value> {
        let steps = place.steps()?;
        let mut shape = self.root_shape(program, place.root)?;
        let own = self.own(place.root);
        let mut value = match (own, place.root) {
            (Some(id), _) => self.object(id)?.value.clone(),
            (None, Root::Named(AddressBase::Variable(variable))) => {
                let value = program[variable].value.as_ref();
                value.ok_or_else(|| refusal("it reads a variable whose initialiser is no constant"))?.into()
            }
            (None, Root::Named(AddressBase::Text(text))) => {
                let text = &program[text];
                let unit = |unit: u32| Value::Int(text.element.wrap(unit.into()));
                let Some(&step) = steps.first() else {
                    return Ok(Value::aggregate(text.units.iter().copied().map(unit).collect()));
                };
                let index = shape.part(program, step)?.0;
                return Ok(unit(text.units.get(index as usize).copied().unwrap_or(0)));
            }
            _ => return refuse("it reads what is no object"),
        };
        let mut is_mutable = false;
        for &step in steps {
            is_mutable |= matches!(step, Step::Field(field) if program[field].is_mutable);
            (value, shape) = value.follow(program, shape, step)?;
        }
        is_mutable |=
            matches!(shape, Shape::Class(class) if program[class].flags.contains(ClassFlags::HAS_MUTABLE));
        if is_mutable && own.is_none() {
            return refuse("it reads a `mutable` member");
        }
        Ok(value.settled(program, shape))
    }

    pub fn locate(&mut self, program: &Program, place: &Place, access: Access) -> Outcome<&mut Value> {
        let id = self.own(place.root).ok_or_else(|| refusal("it changes an object that it did not make"))?;
        let steps = place.steps()?;
        let object = self.object(id)?;
        let mut shape = object.shape;
        if access != Access::Lifetime && self.is_constant(program, object, place, steps) {
            return refuse("it changes a `const` object");
        }
        let mut value = &mut self.objects[id.slot as usize].value;
        for &step in steps {
            let (index, part_shape) = shape.part(program, step)?;
            value = match step {
                Step::Field(field) if shape.is_union(program) => {
                    let is_first = first_member(program, shape) == Some(field);
                    value.member_mut(field, is_first, access != Access::Modify)?
                }
                _ => value.part_mut(index, &mut self.steps)?,
            };
            shape = part_shape;
        }
        if access == Access::Modify && matches!(value, Value::Dead) {
            return refuse("it uses an object whose life has ended");
        }
        Ok(value)
    }

    /// An object is not `const` while it is being constructed or destroyed.
    fn is_constant(&self, program: &Program, object: &Object, place: &Place, steps: &[Step]) -> bool {
        let mut const_depth = object.is_const.then_some(0);
        for (index, &step) in steps.iter().enumerate() {
            match step {
                Step::Field(field) if program[field].is_mutable => const_depth = None,
                Step::Field(field) if program[field].ty.is_const() => const_depth = Some(index + 1),
                _ => {}
            }
        }
        const_depth.is_some_and(|depth| {
            let is_deep_enough = |outer: &Place| outer.path.as_ref().is_some_and(|path| path.len() >= depth);
            !self.unfinished.iter().rev().any(|outer| outer.contains(place) && is_deep_enough(outer))
        })
    }

    /// A bit field keeps only the bits that it has room for.
    pub fn write(
        &mut self,
        program: &Program,
        place: &Place,
        mut value: Value,
        access: Access,
    ) -> Outcome<()> {
        if let (Some(Step::Field(field)), Value::Int(number)) = (place.last_step(), &mut value)
            && let Some(width @ 1..128) = program[field].width
        {
            let unused = 128 - width;
            let is_signed =
                program.representation(program[field].ty).is_some_and(|scalar| scalar.is_signed());
            *number = if is_signed { *number << unused >> unused } else { *number & ((1 << width) - 1) };
        }
        *self.locate(program, place, access)? = value;
        Ok(())
    }
}
