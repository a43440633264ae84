//! Declarations.

use smallvec::SmallVec;
use wavesmith_cxx_lex::{At, Kind, Name};

use crate::attribute::Attributes;
use crate::declarator::Naming;
use crate::name::NameUse;
use crate::parser::{Meaning, Parser, Place, Result};
use crate::syntax::*;
use crate::tag::access;

impl<'a> Parser<'a, '_> {
    pub fn declaration(&mut self, place: Place) -> Result<&'a Declaration<'a>> {
        let at = self.at();
        let invented_count = self.invented.len();
        let kind = self.declaration_kind(place)?;
        let declaration = self.keep(Declaration { at, kind, next: self.at() });
        // A function with `auto` parameters is a template, though it has no head.
        Ok(match self.head_with_invented(None, invented_count) {
            Some(head) => {
                self.keep(Declaration { kind: DeclarationKind::Template(head, declaration), ..*declaration })
            }
            None => declaration,
        })
    }

    pub(crate) fn declaration_kind(&mut self, place: Place) -> Result<DeclarationKind<'a>> {
        while self.eat(Kind::Extension) {}
        let second = self.peek_ahead(1);
        match self.peek() {
            Kind::Semicolon => self.ended(DeclarationKind::Empty),
            Kind::Namespace => self.namespace(),
            Kind::Inline if second == Kind::Namespace => self.namespace(),
            Kind::Using => self.using(),
            Kind::StaticAssert => self.static_assert(),
            Kind::Template if second == Kind::Less => {
                self.nested(|parser| parser.template_declaration(place))
            }
            Kind::Template => self.explicit_instantiation(place),
            Kind::Extern if second == Kind::Template => self.explicit_instantiation(place),
            Kind::Extern if second == Kind::String => self.linkage(),
            Kind::Concept => self.concept(),
            Kind::PragmaContract | Kind::PragmaUnroll | Kind::Asm => {
                let kind = self.peek();
                self.advance();
                let operand = self.skip_parentheses()?.next();
                Ok(match kind {
                    Kind::PragmaContract => DeclarationKind::Contraction(operand),
                    Kind::Asm => DeclarationKind::Asm,
                    _ => DeclarationKind::Empty,
                })
            }
            kind => match access(kind) {
                Some(access) => {
                    self.advance();
                    self.expect(Kind::Colon).map(|_| DeclarationKind::Access(access))
                }
                None => self.simple_declaration(place),
            },
        }
    }

    pub(crate) fn ended<T>(&mut self, construct: T) -> Result<T> {
        self.expect(Kind::Semicolon).map(|_| construct)
    }

    fn namespace(&mut self) -> Result<DeclarationKind<'a>> {
        let mut is_inline = self.eat(Kind::Inline);
        self.advance();
        self.skip_attributes()?;
        let mut names = SmallVec::<[NamespaceName; 2]>::new();
        loop {
            let name = if self.peek() == Kind::Identifier { self.identifier()? } else { Name::NONE };
            names.push(NamespaceName { name, is_inline });
            if !self.eat(Kind::Scope) {
                break;
            }
            is_inline = self.eat(Kind::Inline);
        }
        self.skip_attributes()?;
        if self.eat(Kind::Assign) {
            let target = self.path(NameUse::Declared)?;
            return self.ended(DeclarationKind::NamespaceAlias(names[0].name, target));
        }
        self.require(Kind::OpenBrace)?;
        Ok(DeclarationKind::Namespace { names: self.keep_all(&names), body: self.skip_brackets() })
    }

    fn using(&mut self) -> Result<DeclarationKind<'a>> {
        self.advance();
        let kind = if self.eat(Kind::Namespace) {
            DeclarationKind::UsingNamespace(self.path(NameUse::Declared)?)
        } else if self.eat(Kind::Enum) {
            DeclarationKind::UsingEnum(self.path(NameUse::Declared)?)
        } else if matches!(
            self.peek_ahead(1),
            Kind::Assign | Kind::Attribute | Kind::OpenBracket | Kind::Alignas
        ) {
            DeclarationKind::Simple(self.alias()?)
        } else {
            DeclarationKind::Using(self.separated(|parser| {
                parser.eat(Kind::Typename);
                let name = parser.path(NameUse::Declared)?;
                Ok(UsingDeclarator { name, is_expansion: parser.eat(Kind::Ellipsis) })
            })?)
        };
        self.ended(kind)
    }

    fn alias(&mut self) -> Result<&'a Simple<'a>> {
        let at = self.at();
        let name = self.identifier()?;
        let mut attributes = Attributes::new();
        self.attributes(&mut attributes)?;
        self.expect(Kind::Assign)?;
        self.mentions_tag = false;
        let mut specifiers = self.specifiers(Some(Place::Block))?;
        specifiers.keywords |= Keywords::TYPEDEF;
        let mut declarator = self.declarator(Naming::Abstract)?;
        attributes.extend_from_slice(declarator.attributes);
        declarator.attributes = self.keep_all(&attributes);
        declarator.name = Some(self.keep(Path::unqualified(at, Word::Identifier(name))));
        // The name is declared at the end, so that `using T = T;` finds the outer one.
        declarator.at = self.at();
        Ok(self.simple(specifiers, &[InitDeclarator::new(declarator)]))
    }

    pub(crate) fn simple(
        &self,
        specifiers: Specifiers<'a>,
        declarators: &[InitDeclarator<'a>],
    ) -> &'a Simple<'a> {
        self.keep(Simple {
            specifiers,
            declarators: self.keep_all(declarators),
            mentions_tag: self.mentions_tag,
        })
    }

    fn static_assert(&mut self) -> Result<DeclarationKind<'a>> {
        self.advance();
        let operands = self.bracketed(Kind::OpenParen, |parser| parser.separated(Self::assignment))?;
        self.ended(DeclarationKind::StaticAssert { condition: &operands[0], message: operands.get(1) })
    }

    fn linkage(&mut self) -> Result<DeclarationKind<'a>> {
        self.advance();
        let is_c = self.oracle.spelling(self.token().name) == b"\"C\"";
        self.advance();
        let body = self.at();
        if self.peek() == Kind::OpenBrace {
            self.skip_brackets();
        }
        Ok(DeclarationKind::Linkage { is_c, body })
    }

    fn simple_declaration(&mut self, place: Place) -> Result<DeclarationKind<'a>> {
        self.mentions_tag = false;
        let specifiers = self.specifiers(Some(place))?;
        if matches!(specifiers.ty, TypeSpecifier::None)
            && matches!(self.peek(), Kind::Using | Kind::Template | Kind::Namespace)
        {
            return self.nested(|parser| parser.declaration_kind(place));
        }
        if self.eat(Kind::Semicolon) {
            return Ok(DeclarationKind::Simple(self.simple(specifiers, &[])));
        }
        if let Some((mut declarator, names)) = self.binding_declarator(&specifiers)? {
            declarator.definition = self.initialiser()?;
            return self.ended(DeclarationKind::Bindings(self.simple(specifiers, &[declarator]), names));
        }
        let mut declarators = SmallVec::<[InitDeclarator; 1]>::new();
        loop {
            let local_count = self.locals.len();
            let declarator = self.init_declarator(&specifiers, place)?;
            self.locals.truncate(local_count);
            declarators.push(declarator);
            if matches!(declarator.definition, Definition::Body { .. }) {
                break;
            }
            if !self.eat(Kind::Comma) {
                self.expect(Kind::Semicolon)?;
                break;
            }
            // The oracle hears of the earlier names only after the whole declaration. C needs none of them.
            if !self.is_c() && declarators.len() < 64 {
                let is_type = specifiers.keywords.contains(Keywords::TYPEDEF);
                self.locals.push((
                    declarator.declarator.identifier(),
                    if is_type { Meaning::Type } else { Meaning::Value },
                ));
            }
        }
        Ok(DeclarationKind::Simple(self.simple(specifiers, &declarators)))
    }

    /// `&[a, b]`, if that is next.
    pub(crate) fn binding_declarator(
        &mut self,
        specifiers: &Specifiers,
    ) -> Result<Option<(InitDeclarator<'a>, &'a [At])>> {
        let derivations: &[Derivation] = match self.peek() {
            Kind::Amp => &[Derivation::LvalueReference],
            Kind::AmpAmp => &[Derivation::RvalueReference],
            _ => &[],
        };
        let distance = derivations.len();
        if !matches!(specifiers.ty, TypeSpecifier::Placeholder(..))
            || self.peek_ahead(distance) != Kind::OpenBracket
            || self.peek_ahead(distance + 1) != Kind::Identifier
        {
            return Ok(None);
        }
        if distance > 0 {
            self.advance();
        }
        let declarator = Declarator { derivations, ..Declarator::empty(self.at()) };
        let names = self.bracketed(Kind::OpenBracket, |parser| {
            parser.separated(|parser| parser.expect(Kind::Identifier))
        })?;
        Ok(Some((InitDeclarator::new(declarator), names)))
    }

    fn init_declarator(&mut self, specifiers: &Specifiers, place: Place) -> Result<InitDeclarator<'a>> {
        let is_member = matches!(place, Place::Class(_));
        let declarator = if is_member && self.peek() == Kind::Colon {
            Declarator::empty(self.at())
        } else {
            self.declarator(Naming::Required {
                place,
                is_friend: specifiers.keywords.contains(Keywords::FRIEND),
            })?
        };
        let is_function = declarator.function().is_some();
        let mut found = InitDeclarator::new(declarator);
        let mut attributes = Attributes::new();
        loop {
            match self.peek() {
                Kind::Asm => {
                    self.advance();
                    found.symbol = Some(self.bracketed(Kind::OpenParen, Self::expression)?);
                }
                Kind::Requires => found.requirement = self.requires_clause()?,
                Kind::Colon if is_member && !is_function => {
                    self.advance();
                    let width = self.bit_field_width()?;
                    found.width = Some(self.keep(width));
                }
                Kind::Identifier if is_member && (self.at_word("override") || self.at_word("final")) => {
                    found.is_final |= self.at_word("final");
                    found.is_override |= self.at_word("override");
                    self.advance();
                }
                _ if self.at_attribute() => self.attributes(&mut attributes)?,
                _ => break,
            }
        }
        if !attributes.is_empty() {
            attributes.insert_from_slice(0, declarator.attributes);
            found.declarator.attributes = self.keep_all(&attributes);
        }
        found.definition = if is_function { self.function_definition()? } else { self.initialiser()? };
        Ok(found)
    }

    /// In `int a : N {0};` the braces are the initialiser.
    fn bit_field_width(&mut self) -> Result<Expr<'a>> {
        if self.peek() == Kind::Identifier && self.peek_ahead(1) == Kind::OpenBrace {
            let at = self.at();
            return Ok(Expr { at, kind: ExprKind::Name(self.path(NameUse::Expression)?) });
        }
        self.conditional()
    }

    pub(crate) fn initialiser(&mut self) -> Result<Definition> {
        Ok(match self.peek() {
            Kind::Assign => {
                self.advance();
                let start = self.at();
                // A template declares one thing, so no comma ends its initialiser.
                if self.in_template {
                    self.skip_to_semicolon();
                } else {
                    self.skip_initialiser()?;
                }
                Definition::Assigned(start)
            }
            Kind::OpenParen | Kind::OpenBrace if !self.is_c() => Definition::Direct(self.skip_brackets()),
            _ => Definition::None,
        })
    }

    fn function_definition(&mut self) -> Result<Definition> {
        if self.eat(Kind::Assign) {
            return Ok(if self.eat(Kind::Default) {
                Definition::Defaulted
            } else if self.eat(Kind::Delete) {
                Definition::Deleted
            } else {
                Definition::Assigned(self.expect(Kind::Number)?)
            });
        }
        self.eat(Kind::Try);
        let mut initialisers = None;
        if !self.is_c() && self.eat(Kind::Colon) {
            initialisers = Some(self.at());
            self.skip_member_initialisers()?;
        }
        if self.peek() != Kind::OpenBrace {
            return Ok(Definition::None);
        }
        let open = self.skip_brackets();
        self.skip_handlers()?;
        Ok(Definition::Body { initialisers, open })
    }

    /// A constructor's initialisers, from the token after the colon.
    pub fn member_initialisers(&mut self) -> Result<&'a [MemberInitialiser<'a>]> {
        let initialisers = self.separated(|parser| {
            let name = parser.path(NameUse::Declared)?;
            if !matches!(parser.peek(), Kind::OpenParen | Kind::OpenBrace) {
                return parser.expected("`(` or `{`");
            }
            let arguments = parser.skip_brackets();
            Ok(MemberInitialiser { name, arguments, is_expansion: parser.eat(Kind::Ellipsis) })
        })?;
        self.require(Kind::OpenBrace).map(|()| initialisers)
    }
}
