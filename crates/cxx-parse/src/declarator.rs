//! Declarators, parameter lists and the names of types.

use smallvec::SmallVec;
use wavesmith_cxx_ast::{RefQualifier, Ty};
use wavesmith_cxx_lex::{Kind, Name};

use crate::attribute::Attributes;
use crate::name::NameUse;
use crate::parser::{Meaning, Parser, Place, Result};
use crate::syntax::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Naming {
    /// In a type, which declares nothing.
    Abstract,
    /// In a parameter.
    Optional,
    Required {
        place: Place,
        is_friend: bool,
    },
}

type Derivations<'a> = SmallVec<[Derivation<'a>; 4]>;

/// A declarator while it is parsed. Its derivations are listed from the name outwards.
struct Partial<'a> {
    declarator: Declarator<'a>,
    derivations: Derivations<'a>,
    attributes: Attributes,
}

impl<'a> Parser<'a, '_> {
    pub fn type_id(&mut self) -> Result<&'a TypeId<'a>> {
        let specifiers = self.nested(|parser| parser.specifiers(None))?;
        let local_count = self.locals.len();
        let invented_count = self.invented.len();
        let declarator = self.declarator(Naming::Abstract)?;
        self.locals.truncate(local_count);
        self.invented.truncate(invented_count);
        Ok(self.keep(TypeId { specifiers, declarator }))
    }

    /// The type after `operator`.
    pub(crate) fn conversion_type(&mut self) -> Result<&'a TypeId<'a>> {
        let ty = self.type_without_suffixes()?;
        Ok(self.keep(ty))
    }

    /// Specifiers, and the `*` and `&` that follow them.
    pub(crate) fn type_without_suffixes(&mut self) -> Result<TypeId<'a>> {
        let specifiers = self.nested(|parser| parser.specifiers(None))?;
        let mut declarator = Declarator::empty(self.at());
        let derivations = self.pointer_operators(&mut Attributes::new())?;
        declarator.derivations = self.keep_all(&derivations);
        Ok(TypeId { specifiers, declarator })
    }

    /// The names of a function's parameters stay among the locals, for what follows the declarator.
    pub(crate) fn declarator(&mut self, naming: Naming) -> Result<Declarator<'a>> {
        let declarator = Declarator::empty(self.at());
        let mut partial =
            Partial { declarator, derivations: Derivations::new(), attributes: Attributes::new() };
        self.declarator_level(naming, &mut partial)?;
        partial.derivations.reverse();
        let derivations = self.keep_all(&partial.derivations);
        Ok(Declarator { derivations, attributes: self.keep_all(&partial.attributes), ..partial.declarator })
    }

    fn declarator_level(&mut self, naming: Naming, partial: &mut Partial<'a>) -> Result<()> {
        self.attributes(&mut partial.attributes)?;
        let operators = self.pointer_operators(&mut partial.attributes)?;
        // In `f(int...)` the ellipsis is C's. The parameter list sorts that out.
        if naming != Naming::Abstract && self.eat(Kind::Ellipsis) {
            partial.declarator.is_pack = true;
        }
        partial.declarator.at = self.at();
        match self.peek() {
            Kind::OpenParen if self.opens_nested_declarator(naming) => {
                self.bracketed(Kind::OpenParen, |parser| {
                    parser.nested(|parser| parser.declarator_level(naming, partial))
                })?;
            }
            _ if naming == Naming::Abstract => {}
            Kind::Identifier | Kind::Scope | Kind::Operator | Kind::Tilde | Kind::Decltype => {
                self.declared_name(naming, partial)?
            }
            _ if naming == Naming::Optional => {}
            _ => return self.expected("a name"),
        }
        self.suffixes(naming, partial)?;
        partial.derivations.extend(operators.into_iter().rev());
        Ok(())
    }

    fn declared_name(&mut self, naming: Naming, partial: &mut Partial<'a>) -> Result<()> {
        let Naming::Required { place, is_friend } = naming else {
            let at = self.at();
            let name = self.identifier()?;
            partial.declarator.name = Some(self.keep(Path::unqualified(at, Word::Identifier(name))));
            return Ok(());
        };
        let name = self.parsed_path(NameUse::Declared)?;
        let path = self.keep(name.path);
        if path.is_qualified() && !is_friend {
            match place {
                Place::Block => return self.expected("a name that is not qualified"),
                Place::Namespace if name.is_dependent => return self.give_up_on_member(path),
                Place::Namespace => self.oracle.enter(path),
                Place::Class(_) => {}
            }
        }
        partial.declarator.at = path.last.at;
        partial.declarator.name = Some(path);
        Ok(())
    }

    /// Whether the `(` that is next groups a declarator, and opens no parameter list.
    fn opens_nested_declarator(&mut self, naming: Naming) -> bool {
        if matches!(naming, Naming::Required { .. }) {
            return true;
        }
        let start = self.position;
        self.advance();
        let _ = self.skip_attributes();
        let is_nested = match self.peek() {
            Kind::Star | Kind::Amp | Kind::AmpAmp | Kind::OpenParen | Kind::OpenBracket => true,
            Kind::Ellipsis => self.peek_ahead(1) == Kind::Identifier,
            Kind::Identifier | Kind::Scope | Kind::Decltype => {
                self.attempt(Self::member_pointer_class).is_some()
                    || (naming == Naming::Optional && !self.starts_type(false))
            }
            _ => false,
        };
        self.position = start;
        is_nested
    }

    /// `C::*`.
    fn member_pointer_class(&mut self) -> Result<&'a Path<'a>> {
        let class = self.parsed_path(NameUse::Declared)?.path;
        self.expect(Kind::Scope)?;
        self.expect(Kind::Star)?;
        Ok(self.keep(class))
    }

    fn pointer_operators(&mut self, outer_attributes: &mut Attributes) -> Result<Derivations<'a>> {
        let mut operators = Derivations::new();
        loop {
            let kind = self.peek();
            let class = match kind {
                Kind::Star | Kind::Amp | Kind::AmpAmp => {
                    self.advance();
                    None
                }
                Kind::Identifier if !matches!(self.peek_ahead(1), Kind::Scope | Kind::Less) => {
                    return Ok(operators);
                }
                Kind::Identifier | Kind::Scope | Kind::Decltype => {
                    match self.attempt(Self::member_pointer_class) {
                        None => return Ok(operators),
                        class => class,
                    }
                }
                _ => return Ok(operators),
            };
            let mut decoration = Decoration::default();
            let mut attributes = Attributes::new();
            while self.eat_decoration(&mut decoration) || self.at_attribute() {
                self.attributes(&mut attributes)?;
            }
            // An attribute here may be the pointer's or the declaration's. Only its name tells.
            outer_attributes
                .extend(attributes.iter().copied().filter(|attribute| !self.is_address_space(attribute)));
            attributes.retain(|attribute| self.is_address_space(attribute));
            operators.push(match (kind, class) {
                (_, Some(class)) => Derivation::MemberPointer(class, decoration),
                (Kind::Star, _) => Derivation::Pointer(decoration, self.keep_all(&attributes)),
                (Kind::Amp, _) => Derivation::LvalueReference,
                _ => Derivation::RvalueReference,
            });
        }
    }

    fn is_address_space(&self, attribute: &Attribute) -> bool {
        matches!(self.oracle.spelling(attribute.name), b"address_space" | b"__address_space__")
    }

    fn suffixes(&mut self, naming: Naming, partial: &mut Partial<'a>) -> Result<()> {
        loop {
            self.attributes(&mut partial.attributes)?;
            let derivation = match self.peek() {
                Kind::OpenBracket => Derivation::Array(self.array_bound()?),
                Kind::OpenParen => match self.function_suffix_if_any(naming, partial)? {
                    Some(function) => Derivation::Function(self.keep(function)),
                    None => return Ok(()),
                },
                _ => return Ok(()),
            };
            partial.derivations.push(derivation);
        }
    }

    pub(crate) fn array_bound(&mut self) -> Result<Option<&'a Expr<'a>>> {
        self.bracketed(Kind::OpenBracket, |parser| {
            while parser.eat(Kind::Static) || parser.eat_decoration(&mut Decoration::default()) {}
            if parser.peek() == Kind::CloseBracket { Ok(None) } else { parser.expression().map(Some) }
        })
    }

    /// None if the parentheses hold an initialiser.
    fn function_suffix_if_any(
        &mut self,
        naming: Naming,
        partial: &mut Partial<'a>,
    ) -> Result<Option<FunctionSuffix<'a>>> {
        let is_special = partial.declarator.name.is_some_and(|name| name.last.identifier().is_none());
        let place = match naming {
            _ if self.is_c() || is_special => None,
            Naming::Required { place: Place::Class(_), .. } => None,
            Naming::Required { place, .. } => Some(place),
            _ => Some(Place::Namespace),
        };
        let is_certain = place.is_none()
            || matches!(self.peek_ahead(1), Kind::CloseParen | Kind::Ellipsis)
            || (matches!(naming, Naming::Required { .. }) && self.peek_after_brackets(0) == Kind::OpenBrace);
        if is_certain {
            return self.function_suffix(&mut partial.attributes, None).map(Some);
        }
        let prefers_type = place != Some(Place::Block);
        let start = self.position;
        self.advance();
        let starts_type = self.starts_type(prefers_type);
        let is_cast = starts_type
            && self.simple_type_specifier().is_ok()
            && matches!(self.peek(), Kind::OpenParen | Kind::OpenBrace);
        self.position = start;
        match (starts_type, is_cast) {
            (false, _) => Ok(None),
            (true, false) => self.function_suffix(&mut partial.attributes, None).map(Some),
            (true, true) => {
                Ok(self.attempt(|parser| parser.function_suffix(&mut partial.attributes, Some(prefers_type))))
            }
        }
    }

    /// With `doubt`, the list may be one of expressions, and the value is as for [`Self::starts_type`].
    fn function_suffix(
        &mut self,
        attributes: &mut Attributes,
        doubt: Option<bool>,
    ) -> Result<FunctionSuffix<'a>> {
        let mut function = self.parameter_list(doubt)?;
        let mut decoration = Decoration::default();
        while self.eat_decoration(&mut decoration) {}
        function.qualifiers = decoration.qualifiers - wavesmith_cxx_ast::Qualifiers::RESTRICT;
        if self.eat(Kind::Amp) {
            function.reference = RefQualifier::Lvalue;
        } else if self.eat(Kind::AmpAmp) {
            function.reference = RefQualifier::Rvalue;
        }
        self.function_tail(&mut function, attributes)?;
        Ok(function)
    }

    /// The exception specification and the trailing result.
    pub(crate) fn function_tail(
        &mut self,
        function: &mut FunctionSuffix<'a>,
        attributes: &mut Attributes,
    ) -> Result<()> {
        self.attributes(attributes)?;
        if self.eat(Kind::Noexcept) {
            let has_operand = self.peek() == Kind::OpenParen;
            function.exceptions = if has_operand {
                Exceptions::NeverIf(self.skip_brackets().next())
            } else {
                Exceptions::Never
            };
        } else if self.peek() == Kind::Throw && self.peek_ahead(1) == Kind::OpenParen {
            self.advance();
            if self.peek_ahead(1) == Kind::CloseParen {
                function.exceptions = Exceptions::Never;
            }
            self.skip_brackets();
        }
        self.attributes(attributes)?;
        if self.eat(Kind::Arrow) {
            function.trailing_result = Some(self.type_id()?);
        }
        Ok(())
    }

    pub(crate) fn parameter_list(&mut self, doubt: Option<bool>) -> Result<FunctionSuffix<'a>> {
        self.bracketed(Kind::OpenParen, |parser| {
            let mut parameters = SmallVec::<[Parameter; 4]>::new();
            if parser.peek() == Kind::Void && parser.peek_ahead(1) == Kind::CloseParen {
                parser.advance();
            }
            while !matches!(parser.peek(), Kind::CloseParen | Kind::Ellipsis) {
                if doubt.is_some_and(|prefers_type| !parser.starts_type(prefers_type)) {
                    return parser.expected("a parameter");
                }
                parameters.push(parser.nested(Self::parameter)?);
                if !parser.eat(Kind::Comma) {
                    break;
                }
            }
            let is_variadic = parser.eat(Kind::Ellipsis);
            Ok(FunctionSuffix {
                parameters: parser.keep_all(&parameters),
                is_variadic,
                ..FunctionSuffix::default()
            })
        })
    }

    fn parameter(&mut self) -> Result<Parameter<'a>> {
        let mut ty = self.parameter_type()?;
        if let TypeSpecifier::Placeholder(Ty::AUTO, concept) = ty.specifiers.ty
            && !ty
                .declarator
                .derivations
                .iter()
                .any(|it| matches!(it, Derivation::Function(f) if f.trailing_result.is_some()))
        {
            ty.specifiers.ty = self.invent_parameter(&ty, concept);
        }
        let default = if self.eat(Kind::Assign) { Some(self.skip_initialiser()?) } else { None };
        Ok(Parameter { ty, default })
    }

    /// The type and the name of a function's or a template's parameter.
    pub(crate) fn parameter_type(&mut self) -> Result<TypeId<'a>> {
        let specifiers = self.specifiers(None)?;
        let local_count = self.locals.len();
        let declarator = self.declarator(Naming::Optional)?;
        self.locals.truncate(local_count);
        if declarator.name.is_some() && !self.is_c() {
            self.locals.push((declarator.identifier(), Meaning::Value));
        }
        Ok(TypeId { specifiers, declarator })
    }

    /// `auto` in a parameter stands for a new template parameter, with a name that no token has.
    fn invent_parameter(&mut self, ty: &TypeId<'a>, concept: Option<&'a Path<'a>>) -> TypeSpecifier<'a> {
        let at = ty.specifiers.at;
        let name = Name(Name::NONE.0 - 1 - at.0);
        let kind = TemplateParameterKind::Type(concept);
        self.invented.push(TemplateParameter {
            at,
            name,
            kind,
            is_pack: ty.declarator.is_pack,
            default: None,
        });
        TypeSpecifier::Named(self.keep(Path::unqualified(at, Word::Identifier(name))))
    }
}
