//! Runs the parser on a piece of the program, and answers its questions about names.

use rustc_hash::FxHashMap;
use wavesmith_cxx_lex::literal::Quoted;
use wavesmith_cxx_parse::{Meaning, MemberUse, Oracle, Parser, Place, Special, SyntaxError};

use crate::model::special::special;
use crate::prelude::*;
use crate::sema::Parsed;

type Parse<T> = std::result::Result<T, SyntaxError>;

impl<'a> Oracle<'a> for Sema<'a> {
    fn meaning(&mut self, path: &Path<'a>) -> Meaning {
        let context = Context {
            is_quiet: true,
            is_unevaluated: true,
            expansion: None,
            uses_parameters: false,
            ..self.context
        };
        self.within(context, |sema| match sema.look_up_path(path, Filter::Any) {
            Ok((Qualifier::Dependent(_), _)) => Meaning::Dependent,
            Ok((_, found)) if !found.is_empty() => sema.meaning_of(&found),
            _ if sema.context.uses_parameters => Meaning::Dependent,
            _ => Meaning::Unknown,
        })
    }

    fn member_use(&self, name: Name) -> MemberUse {
        self.tables.member_uses.get(&name).copied().unwrap_or(MemberUse::Unseen)
    }

    #[inline]
    fn special(&self, name: Name) -> Option<Special> {
        special(self.names.bytes(name))
    }

    fn enter(&mut self, declared: &Path<'a>) {
        let context = Context { is_quiet: true, ignores_access: true, ..self.context };
        if let Ok(qualifier) = self.within(context, |sema| sema.qualifier(declared)) {
            self.context.scope = self.reentered(self.context.scope, qualifier);
        }
    }

    fn spelling(&self, name: Name) -> &[u8] {
        self.names.bytes(name)
    }

    fn literal_suffix(&mut self, literal: Name) -> Name {
        let suffix = Quoted::new(self.names.bytes(literal)).suffix.to_vec();
        self.program.names.intern(&suffix)
    }
}

impl<'a> Sema<'a> {
    fn meaning_of(&self, found: &Found<'a>) -> Meaning {
        match found[0].entity {
            Entity::Tag(_) | Entity::Typedef(_) | Entity::Synonym(..) => Meaning::Type,
            Entity::Template(template) => match self[template].kind {
                TemplateKind::Class | TemplateKind::Alias => Meaning::TypeTemplate,
                TemplateKind::Concept => Meaning::Concept,
                TemplateKind::Function | TemplateKind::Variable => Meaning::ValueTemplate,
            },
            Entity::Argument(_, parameter) => match parameter.kind {
                syn::TemplateParameterKind::Type(_) => Meaning::Type,
                syn::TemplateParameterKind::Template(_) => Meaning::TypeTemplate,
                syn::TemplateParameterKind::Value(_) => Meaning::Value,
            },
            Entity::Overload(_)
                if found.iter().any(|it| matches!(it.overload(), Some(Overload::Template(_)))) =>
            {
                Meaning::ValueTemplate
            }
            Entity::Overload(_) => Meaning::Function,
            Entity::MemberOf(..) => Meaning::Unknown,
            _ => Meaning::Value,
        }
    }

    /// Parses from `at`, with names as the current scope has them.
    pub fn parse<T>(&mut self, at: At, rule: impl FnOnce(&mut Parser<'a, '_>) -> Parse<T>) -> Result<T> {
        let scope = self.context.scope;
        let (chunk, arena) = (self.chunk(at), self.arena);
        let result = rule(&mut Parser::new(chunk, at, arena, self));
        self.context.scope = scope;
        result.map_err(|error| self.syntax_error(error))
    }

    #[cold]
    fn syntax_error(&self, error: SyntaxError) -> Error {
        Error::Hard(match error {
            SyntaxError::Expected(at, what) => self.names.expected(what, self.token(at)),
            SyntaxError::ExpectedToken(at, kind) => {
                self.names.expected(&format!("`{}`", kind.text()), self.token(at))
            }
            SyntaxError::Other(at, message) => self.diagnostic(at, message.into()),
        })
    }

    /// The same, but only once if it is in a template.
    #[inline]
    pub fn parse_shared<T: Copy>(
        &mut self,
        at: At,
        cache: for<'p> fn(&'p mut Parsed<'a>) -> &'p mut FxHashMap<At, T>,
        rule: impl FnOnce(&mut Parser<'a, '_>) -> Parse<T>,
    ) -> Result<T> {
        if !self.scopes[self.context.scope].is_templated {
            return self.parse(at, rule);
        }
        if let Some(&known) = cache(&mut self.parsed).get(&at) {
            return Ok(known);
        }
        let parsed = self.parse(at, rule)?;
        cache(&mut self.parsed).insert(at, parsed);
        Ok(parsed)
    }

    pub fn parse_declaration(&mut self, at: At, place: Place) -> Result<&'a syn::Declaration<'a>> {
        self.parse_shared(at, |parsed| &mut parsed.declarations, |parser| parser.declaration(place))
    }

    pub fn parse_initialiser(&mut self, at: At) -> Result<&'a syn::Expr<'a>> {
        self.parse_shared(at, |parsed| &mut parsed.expressions, |parser| parser.whole_initialiser())
    }

    pub fn parse_closed_expression(&mut self, at: At) -> Result<&'a syn::Expr<'a>> {
        self.parse_shared(at, |parsed| &mut parsed.expressions, |parser| parser.closed_expression())
    }

    pub fn parse_list(&mut self, open: At) -> Result<&'a [syn::Expr<'a>]> {
        self.parse_shared(open, |parsed| &mut parsed.lists, |parser| parser.call_arguments())
    }
}
