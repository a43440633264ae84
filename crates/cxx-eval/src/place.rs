//! Where an object is, and what parts it has.

use std::rc::Rc;

use smallvec::SmallVec;
use wavesmith_cxx_ast::{Address, AddressBase, ClassId, FieldId, Program, Step, Ty, TypeKind};

use crate::failure::{Outcome, refusal, refuse};

/// An object that the evaluation made. A slot is used again, but never with the same serial number.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct ObjectId {
    pub slot: u32,
    pub serial: u32,
}

/// A complete object, or a function.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Root {
    Own(ObjectId),
    /// What has a name outside the evaluation. Here a variable may also be automatic.
    Named(AddressBase),
}

#[derive(Clone, Debug)]
pub struct Place {
    pub root: Root,
    /// In bytes from the root.
    pub offset: i64,
    /// None once a cast has lost it. Nothing can then be read or written.
    pub path: Option<SmallVec<[Step; 2]>>,
    /// The lanes that a swizzle selects of the vector there.
    pub lanes: Option<Rc<[u16]>>,
}

impl Place {
    pub fn whole(root: Root) -> Self {
        Self { root, offset: 0, path: Some(SmallVec::new()), lanes: None }
    }

    pub fn absolute(address: i64) -> Self {
        Self { root: Root::Named(AddressBase::Absolute), offset: address, path: None, lanes: None }
    }

    pub fn of_address(address: &Address) -> Self {
        let path = address.path.as_deref().map(SmallVec::from_slice);
        Self { root: Root::Named(address.base), offset: address.offset, path, lanes: None }
    }

    pub fn is_absolute(&self) -> bool {
        self.root == Root::Named(AddressBase::Absolute)
    }

    pub fn steps(&self) -> Outcome<&[Step]> {
        self.path.as_deref().ok_or_else(|| refusal("it reaches an object through a pointer of another type"))
    }

    pub fn last_step(&self) -> Option<Step> {
        self.path.as_ref()?.last().copied()
    }

    pub fn enter(mut self, step: Step, bytes: u64) -> Self {
        self.offset = self.offset.wrapping_add(bytes as i64);
        if let Some(path) = &mut self.path {
            path.push(step);
        }
        self
    }

    pub fn field(self, program: &Program, field: FieldId) -> Self {
        self.enter(Step::Field(field), program[field].offset())
    }

    pub fn element(self, index: u64, element_size: u64) -> Self {
        self.enter(Step::Element(index), index.wrapping_mul(element_size))
    }

    pub fn base(self, program: &Program, derived: ClassId, index: usize) -> Self {
        let derived = &program[derived];
        self.enter(Step::Base(derived.bases[index].class), derived.layout.base_offsets[index])
    }

    /// Whether it is `other` or has `other` as a subobject.
    pub fn contains(&self, other: &Self) -> bool {
        let paths = self.path.as_ref().zip(other.path.as_ref());
        self.root == other.root && paths.is_some_and(|(outer, inner)| inner.starts_with(outer))
    }
}

/// A type, as far as it says what parts an object has.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Shape {
    Class(ClassId),
    /// An array or a vector.
    Sequence(Ty, u64),
    Scalar(Ty),
}

impl Shape {
    pub fn of(program: &Program, ty: Ty) -> Self {
        match program[ty] {
            TypeKind::Class(class) => Self::Class(class),
            TypeKind::Array(element, count) => Self::Sequence(element, count),
            TypeKind::UnboundedArray(element) => Self::Sequence(element, u64::MAX),
            TypeKind::Vector(vector) => Self::Sequence(Ty::of(vector.element), vector.lanes.into()),
            _ => Self::Scalar(ty.plain()),
        }
    }

    pub fn is_union(self, program: &Program) -> bool {
        matches!(self, Self::Class(class) if program[class].is_union())
    }

    pub fn part_count(self, program: &Program) -> u64 {
        match self {
            Self::Class(class) => (program[class].bases.len() + program[class].fields.len()) as u64,
            Self::Sequence(_, count) => count,
            Self::Scalar(_) => 0,
        }
    }

    /// The step to the part with this index, that part's shape, and its offset in bytes.
    pub fn part_at(self, program: &Program, index: u64) -> (Step, Self, u64) {
        match self {
            Self::Class(class) => {
                let class = &program[class];
                if let Some(base) = class.bases.get(index as usize) {
                    let offset = class.layout.base_offsets[index as usize];
                    return (Step::Base(base.class), Self::Class(base.class), offset);
                }
                let field = class.fields[index as usize - class.bases.len()];
                (Step::Field(field), Self::of(program, program[field].ty), program[field].offset())
            }
            Self::Sequence(element, _) | Self::Scalar(element) => (
                Step::Element(index),
                Self::of(program, element),
                index.wrapping_mul(program.size_of(element)),
            ),
        }
    }

    /// The index and the shape of the part that a step leads to.
    pub fn part(self, program: &Program, step: Step) -> Outcome<(u64, Self)> {
        match (self, step) {
            (Self::Sequence(element, count), Step::Element(index)) if index < count => {
                return Ok((index, Self::of(program, element)));
            }
            (Self::Class(class), Step::Field(field)) if program[field].class == class => {
                let index = program[class].bases.len() as u64 + u64::from(program[field].index);
                return Ok((index, Self::of(program, program[field].ty)));
            }
            (Self::Class(class), Step::Base(base)) => {
                if let Some(index) = program[class].bases.iter().position(|found| found.class == base) {
                    return Ok((index as u64, Self::Class(base)));
                }
            }
            (_, Step::Element(_) | Step::PastEnd) => return refuse("it reaches past the end of an object"),
            _ => {}
        }
        refuse("it reaches an object through a pointer of another type")
    }
}
