//! Templates, their arguments, and the dependent expressions in their signatures.
//!
//! Patterns serve deduction, partial ordering, the matching of redeclarations and mangling. Nothing is
//! substituted into them: an instantiation analyses the template's syntax again, with its arguments bound.

use wavesmith_cxx_lex::Name;
use wavesmith_support::Loc;

use crate::declarations::Owner;
use crate::ids::{Args, ConstantId, FunctionId, TemplateId, TermId, VariableId};
use crate::operator::{DeclName, Operator};
use crate::types::{Parameter, Ty};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Arg {
    Type(Ty),
    /// A value, and the type of the parameter that takes it. A reference's value is an address.
    Value(Ty, ConstantId),
    Template(TemplateId),
    /// The arguments of a parameter pack. A complete list has exactly one argument for each parameter.
    Pack(Args),
    /// A dependent value.
    Term(TermId),
    /// A dependent template: a `Parameter`, a `Member`, or an `Expansion` of one.
    DependentTemplate(Ty),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum CastStyle {
    /// `(T)x`.
    C,
    /// `T(x…)`.
    Functional,
    /// `T{x…}`.
    Braced,
    Static,
    Const,
    Reinterpret,
    Dynamic,
}

/// An expression in a pattern. Lists of operands are [`Args`] of [`Arg::Term`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Term {
    Value(Ty, ConstantId),
    Parameter(Parameter),
    /// A parameter of the function, counted from 0, with its declared type.
    FunctionParameter(u16, Ty),
    This,
    Variable(VariableId),
    Function(FunctionId),
    /// A name that only an instantiation resolves. The qualifier is a dependent type or a class; a namespace is
    /// given as its `owner`, and only if it was written. `args` is none without a `<…>`.
    Name {
        qualifier: Option<Ty>,
        owner: Option<Owner>,
        name: DeclName,
        args: Args,
    },
    /// `object.member` or `object->member`, where the member is a [`Term::Name`].
    Member {
        object: TermId,
        is_arrow: bool,
        member: TermId,
    },
    Prefix(Operator, TermId),
    Postfix(Operator, TermId),
    /// Subscripts too.
    Binary(Operator, TermId, TermId),
    Conditional(TermId, TermId, TermId),
    Call(TermId, Args),
    Cast(CastStyle, Ty, Args),
    /// `{x…}`.
    Braces(Args),
    /// The operand is a type or a term.
    SizeOf(Arg),
    AlignOf(Arg),
    /// `sizeof...`, of a parameter or of the partly known pack that has taken its place.
    SizeOfPack(Arg),
    Noexcept(TermId),
    /// `x...`.
    Expansion(TermId),
    /// `(left op ... op right)`, where one side may be none.
    Fold {
        operator: Operator,
        left: TermId,
        right: TermId,
        is_left_fold: bool,
    },
    /// A trait such as `__is_same(T, U)`.
    Trait(Name, Args),
    /// An expression with no form here, such as a lambda, known by its spelling. It cannot be mangled.
    Other(Name),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum TemplateKind {
    Class,
    Function,
    Variable,
    Alias,
    Concept,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum ParameterKind {
    /// With the concept that constrains it, as a [`Term::Name`] with its written arguments, or none.
    Type(TermId),
    /// With its type as a pattern.
    Value(Ty),
    Template,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct TemplateParameter {
    pub kind: ParameterKind,
    pub is_pack: bool,
}

/// What tells one function template from the others of its name.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct FunctionPattern {
    pub parameters: Vec<TemplateParameter>,
    /// Its function type.
    pub ty: Ty,
    /// The `requires` clause after its parameter list, or none.
    pub requirement: TermId,
    /// The `requires` clause after its declarator, or none.
    pub trailing_requirement: TermId,
}

#[derive(Debug)]
pub struct Template {
    pub name: DeclName,
    pub owner: Owner,
    pub loc: Loc,
    pub kind: TemplateKind,
    /// A function template has it from its first use on.
    pub pattern: Option<std::rc::Rc<FunctionPattern>>,
}
