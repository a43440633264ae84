//! What an expression gives before its user says what it wants.

use smallvec::SmallVec;
use wavesmith_cxx_ast::*;
use wavesmith_cxx_lex::{At, Name};

use super::scope::Declared;

#[derive(Clone, Copy, Debug)]
pub enum Operand<'a> {
    Value(ExprId),
    Overloads(&'a Overloads<'a>),
    Braces(&'a Braces<'a>),
}

pub type Operands<'a> = SmallVec<[Operand<'a>; 4]>;
pub type Values = SmallVec<[ExprId; 4]>;

impl Operand<'_> {
    pub fn value(self) -> Option<ExprId> {
        if let Self::Value(value) = self { Some(value) } else { None }
    }
}

impl From<ExprId> for Operand<'_> {
    fn from(value: ExprId) -> Self {
        Self::Value(value)
    }
}

/// The functions that a name stands for.
#[derive(Clone, Copy, Debug)]
pub struct Overloads<'a> {
    pub at: At,
    pub name: DeclName,
    pub candidates: &'a [Declared<'a>],
    pub arguments: Option<&'a [Given<'a>]>,
    /// The glvalue before the `.`, or none.
    pub object: ExprId,
    /// The class in which the name was looked up, or none.
    pub naming_class: ClassId,
    pub is_qualified: bool,
    /// An `&` stands before it.
    pub is_addressed: bool,
}

impl<'a> Overloads<'a> {
    pub fn new(at: At, name: DeclName, candidates: &'a [Declared<'a>]) -> Self {
        Self {
            at,
            name,
            candidates,
            arguments: None,
            object: ExprId::NONE,
            naming_class: ClassId::NONE,
            is_qualified: false,
            is_addressed: false,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Braces<'a> {
    pub at: At,
    pub elements: &'a [Operand<'a>],
    /// Those of each element, or empty if none has any.
    pub designators: &'a [&'a [Designator]],
}

#[derive(Clone, Copy, Debug)]
pub enum Designator {
    Field(Name),
    Elements(u64, u64),
}

/// A template argument that has not met its parameter yet.
#[derive(Clone, Copy, Debug)]
pub enum Given<'a> {
    Arg(Arg),
    Operand(Operand<'a>),
}

pub type ArgList = SmallVec<[Arg; 4]>;

/// Whether explicit constructors and conversion functions count.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Style {
    Copy,
    Direct,
}

#[derive(Clone, Copy, Debug)]
pub enum Initialiser<'a, 'b> {
    None,
    /// `= x`, `= {…}` or `{…}`.
    One(Operand<'a>, Style),
    /// `(…)`.
    List(&'b [Operand<'a>]),
}
