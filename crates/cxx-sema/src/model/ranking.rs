//! Implicit conversions and candidates, as overload resolution compares them.

use smallvec::SmallVec;
use wavesmith_cxx_ast::*;
use wavesmith_cxx_lex::At;

use super::operand::{Given, Operand, Style};
use super::scope::Declared;

/// From the best to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Rank {
    Exact,
    Promotion,
    Conversion,
    /// From a scalar to a vector, or between vectors of one size.
    Vector,
    /// What only C allows, such as from `void *` to another pointer.
    Lax,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Form {
    Standard,
    /// By this function. It is none for an aggregate, or where several would do.
    User(FunctionId),
    Ellipsis,
    /// It compares as equal with any: the object of a static function, or a value of unknown type.
    Neutral,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct ReferenceBinding {
    pub is_rvalue_reference: bool,
    pub binds_rvalue: bool,
    /// It is for the object of a function that has no ref-qualifier.
    pub takes_any_category: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ListTarget {
    None,
    InitializerList,
    Array(u64),
}

/// The rest describes the standard conversion, which in a user-defined conversion is the second one.
#[derive(Clone, Copy, Debug)]
pub struct Conversion {
    pub form: Form,
    pub rank: Rank,
    pub from: Ty,
    /// For a reference, what it refers to.
    pub to: Ty,
    pub binding: Option<ReferenceBinding>,
    pub list: ListTarget,
}

impl Conversion {
    pub const NEUTRAL: Self = Self { form: Form::Neutral, ..Self::standard(Rank::Exact, Ty::VOID, Ty::VOID) };
    pub const ELLIPSIS: Self = Self { form: Form::Ellipsis, ..Self::NEUTRAL };

    pub const fn standard(rank: Rank, from: Ty, to: Ty) -> Self {
        Self { form: Form::Standard, rank, from, to, binding: None, list: ListTarget::None }
    }
}

/// What a call offers to its candidates.
#[derive(Clone, Copy)]
pub struct Call<'a, 'b> {
    pub at: At,
    /// A value of class type, or none.
    pub object: ExprId,
    pub arguments: &'b [Operand<'a>],
    pub template_arguments: Option<&'a [Given<'a>]>,
    pub style: Style,
    /// Whether the first argument may undergo a user-defined conversion.
    pub converts_first: bool,
}

impl<'a, 'b> Call<'a, 'b> {
    pub fn new(at: At, arguments: &'b [Operand<'a>]) -> Self {
        Self {
            at,
            object: ExprId::NONE,
            arguments,
            template_arguments: None,
            style: Style::Direct,
            converts_first: true,
        }
    }
}

/// How a comparison uses a function that is named for another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Rewrite {
    None,
    Rewritten,
    Reversed,
}

/// A candidate that can take the arguments.
#[derive(Clone, Debug)]
pub struct Viable<'a> {
    /// None for a built-in operator, and for a call through a conversion to a function pointer.
    pub function: FunctionId,
    pub declared: Declared<'a>,
    /// For the object if the call has one, and then for each argument.
    pub conversions: SmallVec<[Conversion; 3]>,
    /// From the result of a conversion function to what is wanted.
    pub result: Option<Conversion>,
    pub rewrite: Rewrite,
    /// The operand types of a built-in operator, or the function pointer's type.
    pub operands: [Ty; 2],
}

pub type Viables<'a> = SmallVec<[Viable<'a>; 2]>;

pub enum Best<'a> {
    None,
    One(Viable<'a>),
    Ambiguous(Vec<Viable<'a>>),
}

/// The values that deduction has found for a template's parameters so far.
pub struct Deduction<'a> {
    pub parameters: &'a [TemplateParameter],
    pub values: SmallVec<[Option<Arg>; 4]>,
    /// How many of the first parameters have explicit arguments. A pack among them may still grow.
    pub explicit: usize,
    /// The other side is a pattern too.
    pub is_ordering: bool,
}

impl<'a> Deduction<'a> {
    pub fn new(parameters: &'a [TemplateParameter]) -> Self {
        Self {
            parameters,
            values: smallvec::smallvec![None; parameters.len()],
            explicit: 0,
            is_ordering: false,
        }
    }
}

impl<'a> Viable<'a> {
    pub fn new(function: FunctionId, declared: Declared<'a>, conversions: SmallVec<[Conversion; 3]>) -> Self {
        Self {
            function,
            declared,
            conversions,
            result: None,
            rewrite: Rewrite::None,
            operands: [Ty::VOID; 2],
        }
    }
}
