//! The values of constant expressions.

use std::rc::Rc;

use crate::ids::{ClassId, FieldId, FunctionId, TextId, VariableId};

/// A value has no type of its own: the expression or the object that has it gives one.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Constant {
    /// What default initialisation leaves, and the value of `void`.
    Indeterminate,
    /// A zero-initialised class, array or vector.
    Zero,
    /// An integer or an enumeration, within its type's range: see [`Scalar::wrap`](crate::Scalar::wrap).
    Int(i128),
    /// The bits, in the format of its type.
    Float(u64),
    /// A null pointer or member pointer.
    Null,
    /// A pointer that is not null, or a reference.
    Address(Rc<Address>),
    MemberPointer(MemberPointer),
    /// An array's elements or a vector's lanes, of which any missing at the end are zero. For a class, its
    /// direct bases and then all its fields.
    Aggregate(Rc<[Constant]>),
    /// A union with its active member.
    Union(FieldId, Rc<Constant>),
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Address {
    pub base: AddressBase,
    /// In bytes from the base.
    pub offset: i64,
    /// The way from the base to the subobject. It is none once a cast has lost it.
    pub path: Option<Vec<Step>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum AddressBase {
    /// A variable with static storage.
    Variable(VariableId),
    Function(FunctionId),
    Text(TextId),
    /// An integer that was cast to a pointer. The offset holds it.
    Absolute,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Step {
    /// An element, or the place one past the last.
    Element(u64),
    Field(FieldId),
    /// A direct base.
    Base(ClassId),
    /// The place one past an object that is in no array.
    PastEnd,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Member {
    Field(FieldId),
    Function(FunctionId),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct MemberPointer {
    pub member: Member,
    /// The bytes from an object of the pointer's class to the subobject of the member's own class.
    pub adjustment: i64,
}

impl Constant {
    /// The address of a whole object or function.
    pub fn address_of(base: AddressBase) -> Self {
        Self::Address(Rc::new(Address { base, offset: 0, path: Some(Vec::new()) }))
    }

    pub fn as_int(&self) -> Option<i128> {
        if let Self::Int(value) = *self { Some(value) } else { None }
    }
}
