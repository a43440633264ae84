//! The specifiers that start a declaration or a type.

use wavesmith_cxx_ast::{AddressSpace, Qualifiers, Scalar, Ty};
use wavesmith_cxx_lex::Kind;

use crate::attribute::Attributes;
use crate::name::NameUse;
use crate::parser::{Meaning, Parser, Place, Result, Special, SyntaxError};
use crate::syntax::*;

/// The keywords of a built-in type, which may come in any order.
#[derive(Default)]
struct BuiltinWords {
    base: Option<Ty>,
    longs: u8,
    is_short: bool,
    is_signed: Option<bool>,
}

impl BuiltinWords {
    fn is_empty(&self) -> bool {
        self.base.is_none() && self.longs == 0 && !self.is_short && self.is_signed.is_none()
    }

    fn ty(&self) -> Option<Ty> {
        let base = self.base.unwrap_or(Ty::INT);
        let integer = match (base.scalar(), self.longs, self.is_short) {
            (_, 0, false) if self.is_signed.is_none() => return Some(base),
            (Some(Scalar::Double), 1, false) if self.is_signed.is_none() => {
                return Some(Ty::of(Scalar::LongDouble));
            }
            (Some(scalar @ (Scalar::Char | Scalar::Int | Scalar::Int128)), 0, false) => scalar,
            (Some(Scalar::Int), 0, true) => Scalar::Short,
            (Some(Scalar::Int), 1, false) => Scalar::Long,
            (Some(Scalar::Int), 2, false) => Scalar::LongLong,
            _ => return None,
        };
        Some(Ty::of(integer.with_sign(self.is_signed.unwrap_or(true))))
    }
}

fn builtin_type(kind: Kind) -> Option<Ty> {
    Some(Ty::of(match kind {
        Kind::Void => return Some(Ty::VOID),
        Kind::Bool => Scalar::Bool,
        Kind::Char => Scalar::Char,
        Kind::Int => Scalar::Int,
        Kind::Float => Scalar::Float,
        Kind::Double => Scalar::Double,
        Kind::Int128 => Scalar::Int128,
        Kind::Float16 => Scalar::Float16,
        Kind::Fp16 => Scalar::Half,
        Kind::BFloat => Scalar::BFloat,
        Kind::WChar => Scalar::WChar,
        Kind::Char8 => Scalar::Char8,
        Kind::Char16 => Scalar::Char16,
        Kind::Char32 => Scalar::Char32,
        _ => return None,
    }))
}

pub(crate) fn is_type_keyword(kind: Kind) -> bool {
    builtin_type(kind).is_some()
        || matches!(
            kind,
            Kind::Short
                | Kind::Long
                | Kind::Signed
                | Kind::Unsigned
                | Kind::Typename
                | Kind::Typeof
                | Kind::Auto
        )
}

fn keyword(kind: Kind) -> Option<Keywords> {
    Some(match kind {
        Kind::Typedef => Keywords::TYPEDEF,
        Kind::Static => Keywords::STATIC,
        Kind::Extern => Keywords::EXTERN,
        Kind::Inline => Keywords::INLINE,
        Kind::Constexpr => Keywords::CONSTEXPR,
        Kind::Consteval => Keywords::CONSTEVAL,
        Kind::Constinit => Keywords::CONSTINIT,
        Kind::Friend => Keywords::FRIEND,
        Kind::Virtual => Keywords::VIRTUAL,
        Kind::Explicit => Keywords::EXPLICIT,
        Kind::Mutable => Keywords::MUTABLE,
        Kind::ThreadLocal => Keywords::THREAD_LOCAL,
        Kind::Kernel => Keywords::KERNEL,
        Kind::ReadOnly => Keywords::READ_ONLY,
        Kind::WriteOnly => Keywords::WRITE_ONLY,
        Kind::ReadWrite => Keywords::READ_WRITE,
        Kind::Register => Keywords::empty(),
        _ => return None,
    })
}

fn decoration(kind: Kind) -> Option<Decoration> {
    let qualifier = |qualifiers| Some(Decoration { qualifiers, space: None });
    let space = |space| Some(Decoration { qualifiers: Qualifiers::empty(), space: Some(space) });
    match kind {
        Kind::Const => qualifier(Qualifiers::CONST),
        Kind::Volatile => qualifier(Qualifiers::VOLATILE),
        Kind::Restrict => qualifier(Qualifiers::RESTRICT),
        Kind::Global => space(AddressSpace::GLOBAL),
        Kind::Local => space(AddressSpace::LOCAL),
        Kind::Constant => space(AddressSpace::CONSTANT),
        Kind::Private => space(AddressSpace::PRIVATE),
        Kind::Generic => space(AddressSpace::GENERIC),
        _ => None,
    }
}

impl<'a> Parser<'a, '_> {
    /// Whether specifiers start here, where an expression could too. With `prefers_type`, a lone name that has no
    /// declaration counts as a type.
    pub(crate) fn starts_type(&mut self, prefers_type: bool) -> bool {
        match self.peek() {
            Kind::Identifier if self.peek_ahead(1) == Kind::OpenParen && self.at_type_trait() => true,
            Kind::Decltype
                if self.peek_ahead(1) == Kind::OpenParen && self.peek_after_brackets(1) != Kind::Scope =>
            {
                true
            }
            Kind::Identifier | Kind::Scope | Kind::Decltype => {
                let start = self.position;
                let is_type = self.names_type(prefers_type);
                self.position = start;
                is_type
            }
            Kind::Struct
            | Kind::Class
            | Kind::Union
            | Kind::Enum
            | Kind::Complex
            | Kind::Atomic
            | Kind::BitInt => true,
            kind => {
                is_type_keyword(kind)
                    || decoration(kind).is_some()
                    || keyword(kind).is_some()
                    || self.at_attribute()
            }
        }
    }

    fn at_type_trait(&self) -> bool {
        self.oracle.special(self.token().name) == Some(Special::GivesType)
    }

    fn names_type(&mut self, prefers_type: bool) -> bool {
        let Ok(name) = self.parsed_path(NameUse::Expression) else { return false };
        // No type is followed by one of these, so most names need no lookup.
        if matches!(
            self.peek(),
            Kind::Dot | Kind::Arrow | Kind::Plus | Kind::Minus | Kind::Slash | Kind::Less | Kind::PlusAssign
        ) {
            return false;
        }
        match self.meaning(&name) {
            Meaning::Type | Meaning::TypeTemplate => true,
            Meaning::Concept => matches!(self.peek(), Kind::Auto | Kind::Decltype),
            Meaning::Dependent => self.peek() == Kind::Identifier,
            Meaning::Unknown => self.follows_unknown_type(prefers_type),
            Meaning::ValueTemplate | Meaning::Function | Meaning::Value => false,
        }
    }

    fn follows_unknown_type(&mut self, prefers_type: bool) -> bool {
        let start = self.position.index;
        while matches!(self.peek(), Kind::Star | Kind::Amp | Kind::AmpAmp) {
            self.advance();
        }
        let has_operators = self.position.index != start;
        match self.peek() {
            Kind::Identifier if has_operators => {
                let after = self.peek_ahead(1);
                matches!(after, Kind::Assign | Kind::Semicolon | Kind::Colon)
                    || (prefers_type && matches!(after, Kind::Comma | Kind::CloseParen | Kind::OpenBracket))
            }
            Kind::Identifier => true,
            Kind::CloseParen if matches!(self.peek_ahead(1), Kind::Identifier | Kind::Number) => true,
            Kind::CloseParen | Kind::Comma | Kind::Greater | Kind::ShiftRight | Kind::Ellipsis => {
                has_operators || prefers_type
            }
            kind => decoration(kind).is_some(),
        }
    }

    #[inline]
    pub(crate) fn eat_decoration(&mut self, found: &mut Decoration) -> bool {
        let Some(next) = decoration(self.peek()) else { return false };
        self.advance();
        found.qualifiers |= next.qualifiers;
        found.space = next.space.or(found.space);
        true
    }

    /// `place` is that of the declaration that they start, and none for a parameter or a type.
    pub(crate) fn specifiers(&mut self, place: Option<Place>) -> Result<Specifiers<'a>> {
        let mut found = Specifiers::of(self.at(), TypeSpecifier::None);
        let mut words = BuiltinWords::default();
        let mut attributes = Attributes::new();
        let mut unsupported = None;
        let mut bit_width = None;
        loop {
            let kind = self.peek();
            let has_type = !matches!(found.ty, TypeSpecifier::None) || !words.is_empty();
            match kind {
                Kind::Identifier
                    if found.keywords.intersects(Keywords::ACCESS)
                        && self.oracle.spelling(self.token().name) == b"pipe" =>
                {
                    return Err(SyntaxError::Other(self.at(), "pipes are not supported"));
                }
                Kind::Identifier | Kind::Scope | Kind::Decltype if has_type => break,
                Kind::Identifier | Kind::Scope | Kind::Decltype | Kind::Typename => {
                    match self.named_specifier(place)? {
                        Some(ty) => found.ty = ty,
                        None => break,
                    }
                }
                Kind::Struct | Kind::Class | Kind::Union | Kind::Enum | Kind::Typeof if has_type => {
                    return Err(SyntaxError::ExpectedToken(self.at(), Kind::Semicolon));
                }
                Kind::Struct | Kind::Class | Kind::Union => {
                    found.ty = self.class_specifier(place, found.keywords)?
                }
                Kind::Enum => found.ty = self.enum_specifier(place)?,
                Kind::Typeof => {
                    self.advance();
                    found.ty = TypeSpecifier::Typeof(self.type_or_operand()?);
                }
                Kind::Explicit if self.peek_ahead(1) == Kind::OpenParen => {
                    self.advance();
                    found.explicit_if = Some(self.bracketed(Kind::OpenParen, Self::expression)?);
                }
                Kind::BitInt => {
                    self.advance();
                    bit_width = Some(self.bracketed(Kind::OpenParen, Self::expression)?);
                    words.base = Some(Ty::INT);
                }
                Kind::Atomic if self.peek_ahead(1) == Kind::OpenParen => {
                    self.advance();
                    self.skip_brackets();
                    found.ty = TypeSpecifier::Unsupported("_Atomic");
                }
                _ if self.at_attribute() => self.attributes(&mut attributes)?,
                _ if self.eat_decoration(&mut found.decoration) => {}
                _ => {
                    match kind {
                        Kind::Short => words.is_short = true,
                        Kind::Long => words.longs = words.longs.saturating_add(1),
                        Kind::Signed | Kind::Unsigned => words.is_signed = Some(kind == Kind::Signed),
                        Kind::Auto if self.is_c() => {}
                        Kind::Auto => found.ty = TypeSpecifier::Placeholder(Ty::AUTO, None),
                        Kind::Complex | Kind::Atomic => unsupported = Some(kind.text()),
                        Kind::Extension => {}
                        _ => match (keyword(kind), builtin_type(kind)) {
                            (Some(keyword), _) => found.keywords |= keyword,
                            (_, Some(ty)) if words.base.is_none() => words.base = Some(ty),
                            _ => break,
                        },
                    }
                    self.advance();
                }
            }
        }
        if !words.is_empty() {
            let ty = words.ty().filter(|_| matches!(found.ty, TypeSpecifier::None));
            found.ty = TypeSpecifier::Builtin(
                ty.ok_or(SyntaxError::Other(found.at, "these words do not make one type"))?,
            );
        }
        if let Some(width) = bit_width {
            found.ty = TypeSpecifier::BitInt { width, is_signed: words.is_signed.unwrap_or(true) };
        }
        if let Some(what) = unsupported {
            found.ty = TypeSpecifier::Unsupported(what);
        }
        if place.is_none() && matches!(found.ty, TypeSpecifier::None) {
            return self.expected("a type");
        }
        found.attributes = self.keep_all(&attributes);
        Ok(found)
    }

    /// One word of a type, as a functional cast has it.
    pub(crate) fn simple_type_specifier(&mut self) -> Result<TypeSpecifier<'a>> {
        let ty = match self.peek() {
            Kind::Short => Ty::of(Scalar::Short),
            Kind::Long => Ty::of(Scalar::Long),
            Kind::Signed => Ty::INT,
            Kind::Unsigned => Ty::UINT,
            Kind::Auto => Ty::AUTO,
            Kind::Typeof => {
                self.advance();
                return self.type_or_operand().map(TypeSpecifier::Typeof);
            }
            kind => match builtin_type(kind) {
                Some(ty) => ty,
                None => return self.named_specifier(None).map(|ty| ty.unwrap_or(TypeSpecifier::None)),
            },
        };
        self.advance();
        Ok(TypeSpecifier::Builtin(ty))
    }

    fn eat_placeholder(&mut self) -> Option<Ty> {
        if self.peek() == Kind::Decltype
            && self.peek_ahead(2) == Kind::Auto
            && self.peek_ahead(3) == Kind::CloseParen
        {
            self.advance();
            self.skip_brackets();
            return Some(Ty::DECLTYPE_AUTO);
        }
        (!self.is_c() && self.eat(Kind::Auto)).then_some(Ty::AUTO)
    }

    /// A type that starts with a name. It is none if that name is the one being declared.
    fn named_specifier(&mut self, place: Option<Place>) -> Result<Option<TypeSpecifier<'a>>> {
        if let Some(placeholder) = self.eat_placeholder() {
            return Ok(Some(TypeSpecifier::Placeholder(placeholder, None)));
        }
        if self.peek() == Kind::Identifier && self.peek_ahead(1) == Kind::OpenParen && self.at_type_trait() {
            let name = self.identifier()?;
            return Ok(Some(TypeSpecifier::Trait(name, self.special_arguments()?)));
        }
        let start = self.position;
        let is_said_type = self.eat(Kind::Typename);
        let path = self.path(NameUse::Declared)?;
        if !is_said_type && place.is_some_and(|place| self.is_declared_name(path, place)) {
            self.position = start;
            return Ok(None);
        }
        Ok(Some(match (path.last.word, self.eat_placeholder()) {
            (_, Some(placeholder)) => TypeSpecifier::Placeholder(placeholder, Some(path)),
            (Word::Decltype(operand), None) => TypeSpecifier::Decltype(operand),
            _ => TypeSpecifier::Named(path),
        }))
    }

    /// Whether the name just read is that of a function with no result type, or of a deduction guide.
    fn is_declared_name(&self, path: &Path, place: Place) -> bool {
        let name = match path.last.word {
            Word::Identifier(name) => name,
            Word::Decltype(_) => return false,
            _ => return true,
        };
        if self.is_c() || place == Place::Block || (self.peek() != Kind::OpenParen && !self.at_attribute()) {
            return false;
        }
        if let Some(class) = path.qualifiers.last() {
            return class.identifier() == Some(name);
        }
        if self.peek() != Kind::OpenParen {
            return false;
        }
        let after = self.peek_after_brackets(0);
        let is_nested_declarator =
            matches!(self.peek_ahead(1), Kind::Star | Kind::Amp) || after == Kind::OpenParen;
        (place == Place::Class(name) && !is_nested_declarator)
            || (after == Kind::Arrow && path.last.arguments.is_none())
    }
}
