//! What the analysis remembers of each declaration, beyond what the typed tree holds.

use smallvec::SmallVec;
use wavesmith_cxx_ast::*;
use wavesmith_cxx_lex::At;
use wavesmith_cxx_parse::syntax as syn;

use super::scope::{Overload, ScopeId};

/// Where a declaration stands.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub scope: ScopeId,
    pub access: Access,
    pub has_c_linkage: bool,
}

impl Site {
    pub fn new(scope: ScopeId) -> Self {
        Self { scope, access: Access::Public, has_c_linkage: false }
    }
}

/// One declarator with its specifiers, and the scope in which to read them.
#[derive(Clone, Copy, Debug)]
pub struct Written<'a> {
    pub specifiers: &'a syn::Specifiers<'a>,
    pub item: &'a syn::InitDeclarator<'a>,
    pub scope: ScopeId,
}

impl<'a> Written<'a> {
    pub fn first_of(simple: &'a syn::Simple<'a>, scope: ScopeId) -> Self {
        Self { specifiers: &simple.specifiers, item: &simple.declarators[0], scope }
    }

    pub fn at(&self) -> At {
        self.item.declarator.at
    }

    pub fn has(&self, keywords: syn::Keywords) -> bool {
        self.specifiers.keywords.intersects(keywords)
    }

    pub fn attributes(&self) -> impl Iterator<Item = &'a syn::Attribute> + use<'a> {
        self.specifiers.attributes.iter().chain(self.item.declarator.attributes)
    }

    pub fn has_body(&self) -> bool {
        matches!(
            self.item.definition,
            syn::Definition::Body { .. } | syn::Definition::Defaulted | syn::Definition::Deleted
        )
    }
}

/// A declaration that waits for the first lookup of its name.
#[derive(Clone, Copy, Debug)]
pub struct Pending<'a> {
    pub written: Written<'a>,
    pub site: Site,
    pub head: Option<&'a syn::TemplateHead<'a>>,
    pub table: ScopeId,
    pub name: DeclName,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Progress {
    #[default]
    Waiting,
    Running,
    Done,
    Failed(ErrorId),
}

pub struct NamespaceInfo<'a> {
    pub scope: ScopeId,
    /// The same namespace as the built-in headers see it, if they have it.
    pub library_scope: ScopeId,
    /// Its qualified name, by which the index of the built-in headers knows it.
    pub library_path: &'a [u8],
    /// Its functions that only friend declarations have named so far, or none.
    pub hidden: ScopeId,
    pub inline_children: Vec<NamespaceId>,
    pub unnamed_child: NamespaceId,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
    pub struct Traits: u32 {
        // What it declares itself.
        const CONSTRUCTOR = 1;
        /// A constructor that is explicit, inherited or not defaulted.
        const PROVIDED_CONSTRUCTOR = 1 << 1;
        const COPY_CONSTRUCTOR = 1 << 2;
        const MOVE_CONSTRUCTOR = 1 << 3;
        const COPY_ASSIGNMENT = 1 << 4;
        const MOVE_ASSIGNMENT = 1 << 5;
        const DESTRUCTOR = 1 << 6;
        const FIELD_INITIALISER = 1 << 7;
        const HIDDEN_FIELD = 1 << 8;
        const ASSIGNMENT = 1 << 9;
        const DEFAULT_CONSTRUCTOR = 1 << 10;

        // What follows from that, and from its subobjects.
        const CONVERSIONS = 1 << 11;
        const AGGREGATE = 1 << 12;
        const ABSTRACT = 1 << 13;
        /// It is as a struct of C: no code runs to make, copy, assign or destroy it, and all of that is allowed.
        const PLAIN = 1 << 14;
        /// No other unit can name it.
        const INTERNAL = 1 << 15;
        /// It comes from an explicit specialisation, so the template's members are not its own.
        const SPECIALISED = 1 << 16;

        /// Its copies and moves are all public and trivial, and so is its destructor.
        const TRIVIAL_COPY = 1 << 21;
        const CONSTRUCTOR_TEMPLATE = 1 << 22;

        // Which implicit members have been declared.
        const HAS_IMPLICIT_CONSTRUCTORS = 1 << 17;
        const HAS_IMPLICIT_ASSIGNMENTS = 1 << 18;
        const HAS_IMPLICIT_DESTRUCTOR = 1 << 19;
        const HAS_IMPLICIT_CONVERSION = 1 << 20;
    }
}

/// Access is granted by name, so that a friend declaration needs no analysis until it matters.
#[derive(Clone, Copy, Debug)]
pub enum Friend<'a> {
    Named(DeclName),
    Type(&'a syn::Specifiers<'a>),
}

#[derive(Default)]
pub struct ClassInfo<'a> {
    /// None until its definition is read.
    pub scope: ScopeId,
    pub progress: Progress,
    pub definition: Option<(&'a syn::ClassSpecifier<'a>, ScopeId)>,
    pub traits: Traits,
    /// The bases that an unqualified name does not search, as they depend on a template's parameters.
    pub dependent_bases: Vec<ClassId>,
    /// The bases whose constructors it inherits.
    pub inherited: Vec<ClassId>,
    pub friends: Vec<Friend<'a>>,
    /// The table of its friend functions, which only argument-dependent lookup finds, or none.
    pub friend_scope: ScopeId,
    /// For an anonymous struct or union, the field that holds it.
    pub holder: FieldId,
    /// Why it is only for the host, or none.
    pub host_error: ErrorId,
    /// Its pure virtual functions and those that it inherits without overriding them.
    pub pure_functions: Vec<FunctionId>,
    /// Its defaulted `<=>`s, with the tables that they are in.
    pub spaceships: Vec<(Written<'a>, Site, ScopeId)>,
    pub closure: Option<Box<Closure>>,
}

pub struct Closure {
    pub default: Option<syn::CaptureMode>,
    /// The variable is none for `this`.
    pub captures: Vec<(VariableId, FieldId)>,
    /// The function whose body has the lambda, or none.
    pub enclosing: FunctionId,
    /// What `this` points to around the lambda.
    pub this: Option<Ty>,
    pub has_capture_list: bool,
    pub is_in_host_code: bool,
    pub call: Option<Overload>,
}

#[derive(Clone, Copy, Debug)]
pub struct FieldInfo {
    pub access: Access,
    pub initialiser: syn::Definition,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum SpecialMember {
    DefaultConstructor,
    CopyConstructor,
    MoveConstructor,
    CopyAssignment,
    MoveAssignment,
    Destructor,
}

/// Where a function's body comes from.
#[derive(Clone, Copy, Debug, Default)]
pub enum Origin<'a> {
    /// No definition has been seen. A template or a later declaration may yet have one.
    #[default]
    Undefined,
    Written(Written<'a>),
    Special(SpecialMember),
    /// A defaulted comparison.
    Comparison,
    /// It passes its arguments to this constructor of a base.
    Inherited(FunctionId),
    /// It passes its arguments to this call operator of a closure with no captures.
    Invoker(FunctionId),
    /// It gives the address of this function.
    Address(FunctionId),
}

#[derive(Clone, Copy, Debug)]
pub struct DefaultArgument {
    pub at: At,
    pub scope: ScopeId,
}

#[derive(Default)]
pub struct FunctionInfo<'a> {
    pub declarations: SmallVec<[Written<'a>; 1]>,
    pub origin: Origin<'a>,
    pub progress: Progress,
    /// One for each parameter, or empty if none has a default.
    pub defaults: Vec<Option<DefaultArgument>>,
    /// The parameters of its first declaration, or none.
    pub prototype: ScopeId,
    /// Whether it is known yet if it is `noexcept`, and for a defaulted function if it is deleted or trivial.
    pub exceptions: Progress,
    pub settled: Progress,
    pub is_explicit_specialisation: bool,
    /// `extern template` says that another unit instantiates it.
    pub is_instantiated_elsewhere: bool,
    /// How many instantiated bodies lead to its first use.
    pub depth: u32,
    /// Where it was first used, and in which function, for the notes of an error in its body.
    pub first_use: Option<(At, FunctionId)>,
}

#[derive(Default)]
pub struct VariableInfo<'a> {
    /// The declaration that has the initialiser, or that defines it.
    pub definition: Option<Written<'a>>,
    pub progress: Progress,
    pub is_computed: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum TemplateBody<'a> {
    Class(&'a syn::ClassSpecifier<'a>),
    /// A function, a variable or an alias.
    Item(&'a syn::Specifiers<'a>, &'a syn::InitDeclarator<'a>),
    Concept(&'a syn::Expr<'a>),
}

#[derive(Clone, Copy, Debug)]
pub struct TemplateDeclaration<'a> {
    pub head: &'a syn::TemplateHead<'a>,
    /// The scope around the head.
    pub scope: ScopeId,
    pub body: TemplateBody<'a>,
}

impl<'a> TemplateDeclaration<'a> {
    /// The declaration of a function, a variable or an alias, to be read in `scope`.
    pub fn written(&self, scope: ScopeId) -> Written<'a> {
        let TemplateBody::Item(specifiers, item) = self.body else {
            unreachable!("the kind of a template tells its body")
        };
        Written { specifiers, item, scope }
    }

    pub fn is_definition(&self) -> bool {
        match self.body {
            TemplateBody::Class(class) => class.body.is_some(),
            TemplateBody::Item(_, item) => item.definition != syn::Definition::None,
            TemplateBody::Concept(_) => true,
        }
    }
}

/// A partial specialisation. An explicit specialisation of a class or a variable is one with no parameters.
#[derive(Clone, Copy)]
pub struct Partial<'a> {
    pub declaration: TemplateDeclaration<'a>,
    pub name: &'a syn::Segment<'a>,
    pub pattern: Option<PartialPattern<'a>>,
}

#[derive(Clone, Copy)]
pub struct PartialPattern<'a> {
    pub parameters: &'a [TemplateParameter],
    pub args: Args,
}

/// The definition of a member outside its class template, which is read for each class that needs it.
#[derive(Clone, Copy)]
pub struct OutOfLine<'a> {
    pub head: &'a syn::TemplateHead<'a>,
    pub scope: ScopeId,
    /// The class template with the arguments that the definition gives it.
    pub class: &'a syn::Path<'a>,
    pub member: DeclName,
    /// The token after the head.
    pub start: At,
}

#[derive(Default)]
pub struct TemplateInfo<'a> {
    pub declarations: SmallVec<[TemplateDeclaration<'a>; 1]>,
    pub partials: Vec<Partial<'a>>,
    pub out_of_line: Vec<OutOfLine<'a>>,
    /// The deduction guides that have not been made into `constructions` yet.
    pub guides: Vec<TemplateDeclaration<'a>>,
    /// The function templates from which the arguments of a class template are deduced.
    pub constructions: Vec<TemplateId>,
    /// For a function template: what its first declaration says before it has arguments.
    pub shape: Option<FunctionShape<'a>>,
}

#[derive(Clone, Copy)]
pub struct FunctionShape<'a> {
    pub parameters: &'a [TemplateParameter],
    pub ty: Ty,
    /// How many arguments a call needs at least.
    pub required: usize,
    pub has_this: bool,
    pub side: Side,
    pub guide: Option<Guide>,
}

#[derive(Clone, Copy)]
pub struct Guide {
    pub kind: GuideKind,
    /// How many of its parameters are the class's own, so that `T &&` does not forward.
    pub class_parameters: usize,
}

/// From the most preferred to the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum GuideKind {
    Declared,
    Copy,
    Constructor,
    ConstructorTemplate,
    Aggregate,
}

/// What a template has given for a list of arguments.
#[derive(Clone, Copy, Debug)]
pub enum Instance {
    Type(super::scope::Typed),
    Function(FunctionId),
    Variable(VariableId),
    Satisfied(bool),
}

/// A function's type as one declarator gives it.
pub struct Prototype {
    pub ty: Ty,
    pub scope: ScopeId,
    pub defaults: Vec<Option<DefaultArgument>>,
}
