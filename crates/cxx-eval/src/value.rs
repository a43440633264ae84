//! The values that objects hold while an evaluation runs.

use std::cell::Cell;
use std::rc::Rc;

use wavesmith_cxx_ast::{Constant, FieldId, MemberPointer, Program, Step};

use crate::failure::{Limit, MAX_VALUES, Outcome, exceed, refuse};
use crate::place::{Place, Shape};

/// Copies share their parts until one is written. `Indeterminate` and `Zero` stand for all the parts of a whole.
#[derive(Clone, Debug)]
pub enum Value {
    /// The object has been destroyed.
    Dead,
    Indeterminate,
    Zero,
    Int(i128),
    Float(u64),
    Null,
    Pointer(Rc<Place>),
    MemberPointer(MemberPointer),
    Aggregate(Rc<Parts>),
    /// An aggregate from outside the evaluation, so that a large table is never copied to read one element.
    Stored(Rc<[Constant]>),
    Union(FieldId, Rc<Value>),
}

#[derive(Debug)]
pub struct Parts {
    items: Vec<Value>,
    /// The value of each part after the items.
    rest: Value,
}

thread_local! {
    /// The items in all `Parts`. They are shared, so only their own drop can tell when they go.
    static LIVE_VALUES: Cell<usize> = const { Cell::new(0) };
}

impl Parts {
    fn new(items: Vec<Value>, rest: Value) -> Self {
        LIVE_VALUES.set(LIVE_VALUES.get() + items.len());
        Self { items, rest }
    }

    /// Adds the values that it had to make to `work`.
    fn get_mut(&mut self, index: u64, work: &mut u64) -> Outcome<&mut Value> {
        let missing = (index + 1).saturating_sub(self.items.len() as u64);
        if (LIVE_VALUES.get() as u64).saturating_add(missing) > MAX_VALUES as u64 {
            return exceed(Limit::Values);
        }
        if missing > 0 {
            *work += missing;
            LIVE_VALUES.set(LIVE_VALUES.get() + missing as usize);
            self.items.resize(index as usize + 1, self.rest.clone());
        }
        Ok(&mut self.items[index as usize])
    }
}

impl Clone for Parts {
    fn clone(&self) -> Self {
        Self::new(self.items.clone(), self.rest.clone())
    }
}

impl Drop for Parts {
    fn drop(&mut self) {
        LIVE_VALUES.set(LIVE_VALUES.get() - self.items.len());
    }
}

impl From<&Constant> for Value {
    fn from(constant: &Constant) -> Self {
        match constant {
            Constant::Indeterminate => Self::Indeterminate,
            Constant::Zero => Self::Zero,
            Constant::Int(value) => Self::Int(*value),
            Constant::Float(bits) => Self::Float(*bits),
            Constant::Null => Self::Null,
            Constant::Address(address) => Self::Pointer(Rc::new(Place::of_address(address))),
            Constant::MemberPointer(pointer) => Self::MemberPointer(*pointer),
            Constant::Aggregate(parts) => Self::Stored(parts.clone()),
            Constant::Union(field, member) => Self::Union(*field, Rc::new(Self::from(&**member))),
        }
    }
}

impl From<bool> for Value {
    fn from(holds: bool) -> Self {
        Self::Int(holds.into())
    }
}

/// The member that zero-initialising a union makes active.
pub fn first_member(program: &Program, shape: Shape) -> Option<FieldId> {
    let Shape::Class(class) = shape else { return None };
    program[class].fields.iter().copied().find(|&field| !program[field].is_unnamed_bit_field())
}

impl Value {
    pub fn aggregate(items: Vec<Self>) -> Self {
        Self::Aggregate(Rc::new(Parts::new(items, Self::Zero)))
    }

    pub fn pointer(place: Place) -> Self {
        if place.is_absolute() && place.offset == 0 { Self::Null } else { Self::Pointer(Rc::new(place)) }
    }

    /// Spells out `Zero` if the shape has no parts.
    pub fn settled(self, program: &Program, shape: Shape) -> Self {
        let (Self::Zero, Shape::Scalar(ty)) = (&self, shape) else { return self };
        match program.representation(ty) {
            Some(scalar) if scalar.is_float() => Self::Float(0),
            Some(_) => Self::Int(0),
            None => Self::Null,
        }
    }

    pub fn int(&self) -> Outcome<i128> {
        match *self {
            Self::Int(value) => Ok(value),
            Self::Zero => Ok(0),
            Self::Pointer(_) => refuse("it computes with an address as a number"),
            _ => refuse("it uses a value that is not initialised"),
        }
    }

    pub fn float_bits(&self) -> Outcome<u64> {
        match *self {
            Self::Float(bits) => Ok(bits),
            Self::Zero => Ok(0),
            _ => refuse("it uses a value that is not initialised"),
        }
    }

    /// How many of its parts may differ from the last.
    pub fn written_count(&self) -> u64 {
        match self {
            Self::Aggregate(parts) => parts.items.len() as u64,
            Self::Stored(parts) => parts.len() as u64,
            _ => 0,
        }
    }

    /// A part of anything but a union.
    pub fn part(&self, index: u64) -> Self {
        match self {
            Self::Aggregate(parts) => parts.items.get(index as usize).unwrap_or(&parts.rest).clone(),
            Self::Stored(parts) => parts.get(index as usize).map_or(Self::Zero, Self::from),
            _ => self.clone(),
        }
    }

    /// The part that a step leads to, with its shape.
    pub fn follow(&self, program: &Program, shape: Shape, step: Step) -> Outcome<(Self, Shape)> {
        let (index, part_shape) = shape.part(program, step)?;
        let part = match (self, step) {
            (Self::Dead, _) => return refuse("it uses an object whose life has ended"),
            (Self::Union(active, member), Step::Field(field)) if *active == field => (**member).clone(),
            (Self::Zero, Step::Field(field)) if first_member(program, shape) == Some(field) => Self::Zero,
            _ if shape.is_union(program) => return refuse("it reads a union's member that is not active"),
            _ => self.part(index),
        };
        Ok((part, part_shape))
    }

    /// Gives a whole that has no parts of its own some, and a shared one a copy.
    pub fn parts_mut(&mut self, work: &mut u64) -> Outcome<&mut Parts> {
        let parts = match self {
            Self::Dead => return refuse("it uses an object whose life has ended"),
            Self::Aggregate(_) => None,
            Self::Stored(stored) => Some(Parts::new(stored.iter().map(Self::from).collect(), Self::Zero)),
            _ => Some(Parts::new(Vec::new(), self.clone())),
        };
        if let Some(parts) = parts {
            *work += parts.items.len() as u64;
            *self = Self::Aggregate(Rc::new(parts));
        }
        let Self::Aggregate(parts) = self else { unreachable!("it has just become an aggregate") };
        if Rc::strong_count(parts) > 1 {
            *work += parts.items.len() as u64;
        }
        Ok(Rc::make_mut(parts))
    }

    pub fn part_mut(&mut self, index: u64, work: &mut u64) -> Outcome<&mut Self> {
        self.parts_mut(work)?.get_mut(index, work)
    }

    /// A member of a union. With `activates`, it replaces any other that is active.
    pub fn member_mut(&mut self, field: FieldId, is_first: bool, activates: bool) -> Outcome<&mut Self> {
        match self {
            Self::Dead => return refuse("it uses an object whose life has ended"),
            Self::Union(active, _) if *active == field => {}
            Self::Zero if is_first => *self = Self::Union(field, Rc::new(Self::Zero)),
            _ if activates => *self = Self::Union(field, Rc::new(Self::Indeterminate)),
            _ => return refuse("it writes a union's member that is not active"),
        }
        let Self::Union(_, member) = self else { unreachable!("it has just become a union") };
        Ok(Rc::make_mut(member))
    }
}
