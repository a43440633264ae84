//! The heads of classes and enumerations.

use wavesmith_cxx_ast::{Access, ClassKey};
use wavesmith_cxx_lex::Kind;

use crate::attribute::Attributes;
use crate::name::NameUse;
use crate::parser::{Parser, Place, Result};
use crate::syntax::*;

pub(crate) fn access(kind: Kind) -> Option<Access> {
    match kind {
        Kind::Public => Some(Access::Public),
        Kind::Protected => Some(Access::Protected),
        Kind::PrivateAccess => Some(Access::Private),
        _ => None,
    }
}

impl<'a> Parser<'a, '_> {
    /// The name after `struct` or `enum`.
    fn tag_name(&mut self, may_be_member: bool) -> Result<Option<&'a Path<'a>>> {
        self.mentions_tag = true;
        if !matches!(self.peek(), Kind::Identifier | Kind::Scope) {
            return Ok(None);
        }
        let name = self.parsed_path(NameUse::Declared)?;
        let path = self.keep(name.path);
        if may_be_member
            && name.is_dependent
            && (matches!(self.peek(), Kind::OpenBrace | Kind::Colon) || self.at_final())
        {
            return self.give_up_on_member(path);
        }
        Ok(Some(path))
    }

    fn at_final(&self) -> bool {
        matches!(self.peek_ahead(1), Kind::Colon | Kind::OpenBrace) && self.at_word("final")
    }

    pub(super) fn class_specifier(
        &mut self,
        place: Option<Place>,
        keywords: Keywords,
    ) -> Result<TypeSpecifier<'a>> {
        let key = match self.peek() {
            Kind::Struct => ClassKey::Struct,
            Kind::Class => ClassKey::Class,
            _ => ClassKey::Union,
        };
        let at = self.advance();
        let mut attributes = Attributes::new();
        self.attributes(&mut attributes)?;
        let name = self.tag_name(place == Some(Place::Namespace))?;
        let is_final = self.at_final();
        if is_final {
            self.advance();
        }
        let mut bases = None;
        if !self.is_c() && self.eat(Kind::Colon) {
            bases = Some(self.at());
            self.skip_bases()?;
        }
        // In C++ a brace after a type that is not being declared starts an initialiser or a body.
        let may_have_body = place.is_some() || self.is_c() || name.is_none() || bases.is_some();
        let body = (self.peek() == Kind::OpenBrace && may_have_body).then(|| self.skip_brackets());
        while body.is_some() && self.peek() == Kind::Attribute {
            self.attributes(&mut attributes)?;
        }
        if body.is_none() && name.is_none() {
            return self.expected("a name or `{`");
        }
        let stands_alone =
            self.peek() == Kind::Semicolon && place.is_some() && !keywords.contains(Keywords::TYPEDEF);
        let attributes = self.keep_all(&attributes);
        Ok(TypeSpecifier::Class(self.keep(ClassSpecifier {
            at,
            key,
            name,
            attributes,
            is_final,
            bases,
            body,
            stands_alone,
        })))
    }

    /// The bases of a class, from the token after the colon.
    pub fn bases(&mut self) -> Result<&'a [BaseSpecifier<'a>]> {
        let bases = self.separated(|parser| {
            parser.skip_attributes()?;
            let mut is_virtual = parser.eat(Kind::Virtual);
            let access = access(parser.peek());
            if access.is_some() {
                parser.advance();
            }
            is_virtual |= parser.eat(Kind::Virtual);
            let name = parser.path(NameUse::Declared)?;
            Ok(BaseSpecifier { name, access, is_virtual, is_expansion: parser.eat(Kind::Ellipsis) })
        })?;
        self.require(Kind::OpenBrace).map(|()| bases)
    }

    pub(super) fn enum_specifier(&mut self, place: Option<Place>) -> Result<TypeSpecifier<'a>> {
        let at = self.advance();
        let is_scoped = self.eat(Kind::Class) || self.eat(Kind::Struct);
        let mut attributes = Attributes::new();
        self.attributes(&mut attributes)?;
        let name = self.tag_name(place == Some(Place::Namespace))?;
        let mut underlying = None;
        if self.peek() == Kind::Colon && self.peek_ahead(1) != Kind::Number {
            self.advance();
            let specifiers = self.nested(|parser| parser.specifiers(None))?;
            underlying = Some(self.keep(specifiers));
        }
        let body = (self.peek() == Kind::OpenBrace).then(|| self.skip_brackets());
        while body.is_some() && self.peek() == Kind::Attribute {
            self.attributes(&mut attributes)?;
        }
        if body.is_none() && name.is_none() {
            return self.expected("a name or `{`");
        }
        let attributes = self.keep_all(&attributes);
        Ok(TypeSpecifier::Enum(self.keep(EnumSpecifier {
            at,
            name,
            attributes,
            is_scoped,
            underlying,
            body,
        })))
    }

    /// One enumerator, with its comma.
    pub fn enumerator(&mut self) -> Result<Enumerator<'a>> {
        let at = self.at();
        let name = self.identifier()?;
        self.skip_attributes()?;
        let value = if self.eat(Kind::Assign) { Some(self.conditional()?) } else { None };
        if !self.eat(Kind::Comma) {
            self.require(Kind::CloseBrace)?;
        }
        Ok(Enumerator { at, name, value: value.map(|value| self.keep(value)), next: self.at() })
    }
}
