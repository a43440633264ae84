//! The untyped tree. Every node is `Copy`, and lives in an arena.

use wavesmith_cxx_ast::{Access, AddressSpace, CastStyle, ClassKey, Operator, Qualifiers, RefQualifier, Ty};
use wavesmith_cxx_lex::{At, Name};

// Names.

/// A name that may be qualified, such as `::a::b<int>::c`.
#[derive(Clone, Copy, Debug)]
pub struct Path<'a> {
    pub is_global: bool,
    pub qualifiers: &'a [Segment<'a>],
    pub last: Segment<'a>,
}

#[derive(Clone, Copy, Debug)]
pub struct Segment<'a> {
    pub at: At,
    pub word: Word<'a>,
    pub arguments: Option<&'a [Argument<'a>]>,
}

#[derive(Clone, Copy, Debug)]
pub enum Word<'a> {
    Identifier(Name),
    Operator(Operator),
    Conversion(&'a TypeId<'a>),
    Literal(Name),
    Destructor(&'a Segment<'a>),
    Decltype(&'a Expr<'a>),
}

impl<'a> Path<'a> {
    pub fn unqualified(at: At, word: Word<'a>) -> Self {
        Self { is_global: false, qualifiers: &[], last: Segment { at, word, arguments: None } }
    }

    pub fn is_qualified(&self) -> bool {
        self.is_global || !self.qualifiers.is_empty()
    }

    /// The name, if it is one identifier and no more.
    pub fn identifier(&self) -> Option<Name> {
        self.last.identifier().filter(|_| !self.is_qualified() && self.last.arguments.is_none())
    }

    /// The path that ends at its last qualifier.
    pub fn parent(&self) -> Option<Self> {
        let (&last, qualifiers) = self.qualifiers.split_last()?;
        Some(Self { is_global: self.is_global, qualifiers, last })
    }
}

impl Segment<'_> {
    pub fn identifier(&self) -> Option<Name> {
        if let Word::Identifier(name) = self.word { Some(name) } else { None }
    }
}

/// What stands where a type and an expression are both allowed. The name of a template counts as a type.
#[derive(Clone, Copy, Debug)]
pub enum Argument<'a> {
    Type(&'a TypeId<'a>),
    Expr(&'a Expr<'a>),
    /// The argument, followed by `...`.
    Expansion(&'a Argument<'a>),
}

impl Argument<'_> {
    pub fn at(&self) -> At {
        match self {
            Self::Type(ty) => ty.specifiers.at,
            Self::Expr(expr) => expr.at,
            Self::Expansion(inner) => inner.at(),
        }
    }
}

// Types.

#[derive(Clone, Copy, Debug)]
pub struct Attribute {
    /// The place of its name, or of `alignas`.
    pub at: At,
    pub name: Name,
    /// The opening parenthesis.
    pub arguments: Option<At>,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
    pub struct Keywords: u16 {
        const TYPEDEF = 1;
        const STATIC = 1 << 1;
        const EXTERN = 1 << 2;
        const INLINE = 1 << 3;
        const CONSTEXPR = 1 << 4;
        const CONSTEVAL = 1 << 5;
        const CONSTINIT = 1 << 6;
        const FRIEND = 1 << 7;
        const VIRTUAL = 1 << 8;
        const EXPLICIT = 1 << 9;
        const MUTABLE = 1 << 10;
        const THREAD_LOCAL = 1 << 11;
        const KERNEL = 1 << 12;
const READ_ONLY = 1 << 13;
const WRITE_ONLY = 1 << 14;
const READ_WRITE = 1 << 15;
        const ACCESS = Self::READ_ONLY.bits() | Self::WRITE_ONLY.bits() | Self::READ_WRITE.bits();
    }
}

/// `const`, `volatile`, `restrict` and OpenCL's address spaces.
#[derive(Clone, Copy, Debug, Default)]
pub struct Decoration {
    pub qualifiers: Qualifiers,
    pub space: Option<AddressSpace>,
}

#[derive(Clone, Copy, Debug)]
pub struct Specifiers<'a> {
    pub at: At,
    pub ty: TypeSpecifier<'a>,
    pub decoration: Decoration,
    pub keywords: Keywords,
    /// The operand of `explicit(…)`.
    pub explicit_if: Option<&'a Expr<'a>>,
    pub attributes: &'a [Attribute],
}

impl<'a> Specifiers<'a> {
    pub fn of(at: At, ty: TypeSpecifier<'a>) -> Self {
        let (decoration, keywords) = Default::default();
        Self { at, ty, decoration, keywords, explicit_if: None, attributes: &[] }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum TypeSpecifier<'a> {
    /// That of a constructor, a destructor, a conversion function or a deduction guide.
    None,
    Builtin(Ty),
    Named(&'a Path<'a>),
    /// `auto` or `decltype(auto)`, and the concept that constrains it.
    Placeholder(Ty, Option<&'a Path<'a>>),
    Decltype(&'a Expr<'a>),
    Typeof(Argument<'a>),
    /// A trait that gives a type, such as `__underlying_type(T)`.
    Trait(Name, &'a [Argument<'a>]),
    /// `_BitInt(width)`.
    BitInt {
        width: &'a Expr<'a>,
        is_signed: bool,
    },
    Class(&'a ClassSpecifier<'a>),
    Enum(&'a EnumSpecifier<'a>),
    Unsupported(&'static str),
}

#[derive(Clone, Copy, Debug)]
pub struct ClassSpecifier<'a> {
    pub at: At,
    pub key: ClassKey,
    pub name: Option<&'a Path<'a>>,
    pub attributes: &'a [Attribute],
    pub is_final: bool,
    /// The token after the colon.
    pub bases: Option<At>,
    /// The opening brace.
    pub body: Option<At>,
    /// It is all of its declaration, as in `struct S;`.
    pub stands_alone: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct BaseSpecifier<'a> {
    pub name: &'a Path<'a>,
    pub access: Option<Access>,
    pub is_virtual: bool,
    pub is_expansion: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct EnumSpecifier<'a> {
    pub at: At,
    pub name: Option<&'a Path<'a>>,
    pub attributes: &'a [Attribute],
    pub is_scoped: bool,
    pub underlying: Option<&'a Specifiers<'a>>,
    /// The opening brace.
    pub body: Option<At>,
}

#[derive(Clone, Copy, Debug)]
pub struct Enumerator<'a> {
    pub at: At,
    pub name: Name,
    pub value: Option<&'a Expr<'a>>,
    pub next: At,
}

#[derive(Clone, Copy, Debug)]
pub struct TypeId<'a> {
    pub specifiers: Specifiers<'a>,
    pub declarator: Declarator<'a>,
}

impl<'a> TypeId<'a> {
    /// The name, if the type is no more than one.
    pub fn bare_name(&self) -> Option<&'a Path<'a>> {
        let is_bare = self.declarator.derivations.is_empty()
            && self.specifiers.decoration.qualifiers.is_empty()
            && self.specifiers.decoration.space.is_none()
            && self.specifiers.attributes.is_empty();
        match self.specifiers.ty {
            TypeSpecifier::Named(path) if is_bare => Some(path),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Declarator<'a> {
    /// The place of the name, or where it would be.
    pub at: At,
    pub name: Option<&'a Path<'a>>,
    /// In the order in which they apply to the type of the specifiers.
    pub derivations: &'a [Derivation<'a>],
    pub attributes: &'a [Attribute],
    pub is_pack: bool,
}

impl<'a> Declarator<'a> {
    pub fn empty(at: At) -> Self {
        Self { at, name: None, derivations: &[], attributes: &[], is_pack: false }
    }

    pub fn identifier(&self) -> Name {
        self.name.and_then(|path| path.last.identifier()).unwrap_or(Name::NONE)
    }

    /// The parameter list, if it is written as a function.
    pub fn function(&self) -> Option<&'a FunctionSuffix<'a>> {
        if let Some(Derivation::Function(function)) = self.derivations.last() { Some(function) } else { None }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Derivation<'a> {
    Pointer(Decoration, &'a [Attribute]),
    LvalueReference,
    RvalueReference,
    MemberPointer(&'a Path<'a>, Decoration),
    Array(Option<&'a Expr<'a>>),
    Function(&'a FunctionSuffix<'a>),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct FunctionSuffix<'a> {
    pub parameters: &'a [Parameter<'a>],
    pub is_variadic: bool,
    pub qualifiers: Qualifiers,
    pub reference: RefQualifier,
    pub exceptions: Exceptions,
    pub trailing_result: Option<&'a TypeId<'a>>,
}

#[derive(Clone, Copy, Debug, Default)]
pub enum Exceptions {
    #[default]
    Unstated,
    Never,
    /// `noexcept(…)`, with the first token of the operand.
    NeverIf(At),
}

#[derive(Clone, Copy, Debug)]
pub struct Parameter<'a> {
    pub ty: TypeId<'a>,
    /// The first token of the default argument.
    pub default: Option<At>,
}

// Declarations.

#[derive(Clone, Copy, Debug)]
pub struct Declaration<'a> {
    pub at: At,
    pub kind: DeclarationKind<'a>,
    /// The token that follows it.
    pub next: At,
}

#[derive(Clone, Copy, Debug)]
pub enum DeclarationKind<'a> {
    Empty,
    /// An alias declaration is one too, as the `typedef` that it equals.
    Simple(&'a Simple<'a>),
    /// `auto [a, b] = …`, with the places of the names. The declarator has no name.
    Bindings(&'a Simple<'a>, &'a [At]),
    Namespace {
        names: &'a [NamespaceName],
        body: At,
    },
    NamespaceAlias(Name, &'a Path<'a>),
    UsingNamespace(&'a Path<'a>),
    UsingEnum(&'a Path<'a>),
    Using(&'a [UsingDeclarator<'a>]),
    StaticAssert {
        condition: &'a Expr<'a>,
        message: Option<&'a Expr<'a>>,
    },
    /// `extern "C"`, with the first token of its one declaration, or its opening brace.
    Linkage {
        is_c: bool,
        body: At,
    },
    Access(Access),
    Template(&'a TemplateHead<'a>, &'a Declaration<'a>),
    /// An explicit instantiation.
    Instantiation {
        is_extern: bool,
        declaration: &'a Declaration<'a>,
    },
    Concept(Name, &'a Expr<'a>),
    /// Only in a template: a member whose class depends on the template's parameters. It can be parsed only once
    /// they have arguments.
    OutOfLine(&'a Path<'a>),
    /// A pragma for contraction, with the place of its number.
    Contraction(At),
    Asm,
}

#[derive(Clone, Copy, Debug)]
pub struct NamespaceName {
    pub name: Name,
    pub is_inline: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct UsingDeclarator<'a> {
    pub name: &'a Path<'a>,
    pub is_expansion: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Simple<'a> {
    pub specifiers: Specifiers<'a>,
    pub declarators: &'a [InitDeclarator<'a>],
    /// Somewhere in it a name follows `struct` or its like, which may declare that name.
    pub mentions_tag: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct InitDeclarator<'a> {
    pub declarator: Declarator<'a>,
    pub definition: Definition,
    pub width: Option<&'a Expr<'a>>,
    /// The string of an `asm` label.
    pub symbol: Option<&'a Expr<'a>>,
    pub requirement: Option<&'a Expr<'a>>,
    pub is_final: bool,
    pub is_override: bool,
}

impl<'a> InitDeclarator<'a> {
    pub fn new(declarator: Declarator<'a>) -> Self {
        Self {
            declarator,
            definition: Definition::None,
            width: None,
            symbol: None,
            requirement: None,
            is_final: false,
            is_override: false,
        }
    }
}

/// What follows a declarator.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Definition {
    None,
    /// `= …`, with the token after the sign. A pure virtual function has it too.
    Assigned(At),
    /// The opening bracket of `(…)` or `{…}`.
    Direct(At),
    /// `initialisers` is the token after a constructor's colon.
    Body {
        initialisers: Option<At>,
        open: At,
    },
    Defaulted,
    Deleted,
}

#[derive(Clone, Copy, Debug)]
pub struct MemberInitialiser<'a> {
    pub name: &'a Path<'a>,
    /// The opening bracket.
    pub arguments: At,
    pub is_expansion: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct TemplateHead<'a> {
    pub parameters: &'a [TemplateParameter<'a>],
    pub requirement: Option<&'a Expr<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct TemplateParameter<'a> {
    pub at: At,
    pub name: Name,
    pub kind: TemplateParameterKind<'a>,
    pub is_pack: bool,
    pub default: Option<Argument<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub enum TemplateParameterKind<'a> {
    /// With the concept that constrains it.
    Type(Option<&'a Path<'a>>),
    Value(&'a TypeId<'a>),
    Template(&'a TemplateHead<'a>),
}

// Expressions.

#[derive(Clone, Copy, Debug)]
pub struct Expr<'a> {
    /// The token that an error about it points at: the operator, if it has one.
    pub at: At,
    pub kind: ExprKind<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum ExprKind<'a> {
    Number(Name),
    Character(Name),
    /// So many adjacent string literals.
    Strings(u32),
    Bool(bool),
    Nullptr,
    This,
    Name(&'a Path<'a>),
    Parenthesised(&'a Expr<'a>),
    Prefix(Operator, &'a Expr<'a>),
    Postfix(Operator, &'a Expr<'a>),
    /// Subscripts too.
    Binary(Operator, &'a Expr<'a>, &'a Expr<'a>),
    /// GNU C lets the middle operand be left out.
    Conditional(&'a Expr<'a>, Option<&'a Expr<'a>>, &'a Expr<'a>),
    /// The callee may turn out to name a type.
    Call(&'a Expr<'a>, &'a [Expr<'a>]),
    /// `kernel<<<…>>>(arguments)`. Only the host cares about what is in the chevrons.
    Launch(&'a Expr<'a>, &'a [Expr<'a>]),
    Member {
        object: &'a Expr<'a>,
        is_arrow: bool,
        name: &'a Path<'a>,
    },
    /// With [`CastStyle::C`] and braces it is a compound literal. [`CastStyle::Braced`] always has braces.
    Cast(CastStyle, &'a TypeId<'a>, &'a Expr<'a>),
    /// `T(arguments)`, where the parser knows `T` for a type.
    Construct(&'a TypeId<'a>, &'a [Expr<'a>]),
    Braces(&'a [Expr<'a>]),
    /// Only in braces.
    Designated(&'a [Designator<'a>], &'a Expr<'a>),
    /// Only in lists.
    Expansion(&'a Expr<'a>),
    Fold(&'a Fold<'a>),
    SizeOf(Argument<'a>),
    AlignOf(Argument<'a>),
    VecStep(Argument<'a>),
    SizeOfPack(Name),
    Noexcept(&'a Expr<'a>),
    New(&'a New<'a>),
    Delete {
        operand: &'a Expr<'a>,
        is_array: bool,
        is_global: bool,
    },
    Lambda(&'a Lambda<'a>),
    Requires(&'a [Parameter<'a>], &'a [Requirement<'a>]),
    /// GNU's `({ … })`, with the opening brace.
    Statements(At),
    /// A trait or a builtin that takes types.
    Special(Name, &'a [Argument<'a>]),
    /// C's `_Generic`. The association with no type is the default.
    Generic(&'a Expr<'a>, &'a [(Option<&'a TypeId<'a>>, Expr<'a>)]),
    Throw,
    /// What no device code can have, by its name.
    HostOnly(&'static str),
}

impl<'a> Expr<'a> {
    pub fn without_parentheses(&'a self) -> &'a Self {
        let mut expr = self;
        while let ExprKind::Parenthesised(inner) = expr.kind {
            expr = inner;
        }
        expr
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Designator<'a> {
    Field(Name),
    /// `[first]`, or GNU's `[first ... last]`.
    Elements(&'a Expr<'a>, Option<&'a Expr<'a>>),
}

/// `(left op ... op right)`.
#[derive(Clone, Copy, Debug)]
pub struct Fold<'a> {
    pub operator: Operator,
    pub left: Option<&'a Expr<'a>>,
    pub right: Option<&'a Expr<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct New<'a> {
    pub is_global: bool,
    pub placement: &'a [Expr<'a>],
    pub ty: TypeId<'a>,
    /// The opening bracket of the initialiser.
    pub initialiser: Option<At>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum CaptureMode {
    Copy,
    Reference,
}

#[derive(Clone, Copy, Debug)]
pub struct Capture {
    pub at: At,
    /// None for `this`.
    pub name: Name,
    pub mode: CaptureMode,
    pub initialiser: Definition,
    pub is_pack: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Lambda<'a> {
    pub default: Option<CaptureMode>,
    pub captures: &'a [Capture],
    /// That of a generic lambda.
    pub head: Option<&'a TemplateHead<'a>>,
    /// The call operator, as a class would declare it.
    pub function: &'a Simple<'a>,
    /// The opening brace.
    pub body: At,
}

#[derive(Clone, Copy, Debug)]
pub enum Requirement<'a> {
    Expr { expr: &'a Expr<'a>, is_noexcept: bool, concept: Option<&'a Path<'a>> },
    Type(&'a Path<'a>),
    Nested(&'a Expr<'a>),
}

// Statements.

/// A statement, or the head of one. The statements in it are parsed once the head has been analysed, since
/// that may declare names.
#[derive(Clone, Copy, Debug)]
pub struct Statement<'a> {
    pub kind: StatementKind<'a>,
    /// The token that follows the statement or the head.
    pub next: At,
}

#[derive(Clone, Copy, Debug)]
pub enum StatementKind<'a> {
    Empty,
    Expr(&'a Expr<'a>),
    Declaration(&'a Declaration<'a>),
    Block,
    If {
        header: Header,
        is_constexpr: bool,
    },
    Switch(Header),
    While(Header),
    Do,
    For {
        header: Header,
        step: Option<At>,
    },
    /// The header's condition is the declaration of the loop's variable.
    RangeFor(Header),
    Case(&'a Expr<'a>, Option<&'a Expr<'a>>),
    Default,
    Label(Name),
    Goto(Name),
    Break,
    Continue,
    Return(Option<&'a Expr<'a>>),
    Asm(&'a Asm<'a>),
    Attributes(&'a [Attribute]),
    /// `#pragma unroll`.
    Unroll(Option<&'a Expr<'a>>),
    /// The head of `try` or of `catch (…)`.
    Try,
    Coroutine,
}

/// The first tokens of what stands in a statement's parentheses.
#[derive(Clone, Copy, Debug)]
pub struct Header {
    pub initialiser: Option<At>,
    pub condition: Option<At>,
}

#[derive(Clone, Copy, Debug)]
pub enum Condition<'a> {
    Expr(&'a Expr<'a>),
    Declaration(&'a Simple<'a>),
}

/// `declaration : range`.
#[derive(Clone, Copy, Debug)]
pub struct Range<'a> {
    pub variable: &'a Simple<'a>,
    pub bindings: Option<&'a [At]>,
    pub range: &'a Expr<'a>,
}

#[derive(Clone, Copy, Debug)]
pub struct Asm<'a> {
    pub text: &'a Expr<'a>,
    pub is_volatile: bool,
    pub is_basic: bool,
    pub outputs: &'a [AsmOperand<'a>],
    pub inputs: &'a [AsmOperand<'a>],
    pub clobbers: &'a [Expr<'a>],
}

#[derive(Clone, Copy, Debug)]
pub struct AsmOperand<'a> {
    pub name: Name,
    pub constraint: &'a Expr<'a>,
    pub value: &'a Expr<'a>,
}
