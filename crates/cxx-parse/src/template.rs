//! Template heads, concepts and requirements.

use smallvec::SmallVec;
use wavesmith_cxx_ast::Operator;
use wavesmith_cxx_lex::{Kind, Name};

use crate::name::NameUse;
use crate::parser::{Meaning, Parser, Place, Result};
use crate::syntax::*;

impl<'a> Parser<'a, '_> {
    pub(crate) fn template_declaration(&mut self, place: Place) -> Result<DeclarationKind<'a>> {
        self.advance();
        let local_count = self.locals.len();
        let invented_count = self.invented.len();
        let head = self.template_head()?;
        let at = self.at();
        let was_in_template = std::mem::replace(&mut self.in_template, true);
        let kind = match (self.declaration_kind(place), self.out_of_line.take()) {
            (Err(_), Some(name)) => {
                self.go_to(name.last.at);
                self.skip_declaration();
                DeclarationKind::OutOfLine(name)
            }
            (kind, _) => kind?,
        };
        self.in_template = was_in_template;
        self.locals.truncate(local_count);
        let head = self.head_with_invented(Some(head), invented_count).unwrap_or(head);
        Ok(DeclarationKind::Template(head, self.keep(Declaration { at, kind, next: self.at() })))
    }

    /// Adds the parameters that have been invented since there were `count`, if there are any.
    pub(crate) fn head_with_invented(
        &mut self,
        head: Option<&'a TemplateHead<'a>>,
        count: usize,
    ) -> Option<&'a TemplateHead<'a>> {
        if self.invented.len() == count {
            return head;
        }
        let head = head.copied().unwrap_or_default();
        let parameters: Vec<_> =
            head.parameters.iter().copied().chain(self.invented.drain(count..)).collect();
        Some(self.keep(TemplateHead { parameters: self.keep_all(&parameters), ..head }))
    }

    pub(crate) fn explicit_instantiation(&mut self, place: Place) -> Result<DeclarationKind<'a>> {
        let is_extern = self.eat(Kind::Extern);
        self.advance();
        Ok(DeclarationKind::Instantiation {
            is_extern,
            declaration: self.nested(|parser| parser.declaration(place))?,
        })
    }

    /// From the `<` on. The parameters stay among the locals.
    pub(crate) fn template_head(&mut self) -> Result<&'a TemplateHead<'a>> {
        self.expect(Kind::Less)?;
        let parameters = self.with_greater_ending(true, |parser| {
            if parser.at_greater() { Ok(&[][..]) } else { parser.separated(Self::template_parameter) }
        })?;
        self.expect_greater()?;
        let requirement = self.requires_clause()?;
        Ok(self.keep(TemplateHead { parameters, requirement }))
    }

    fn template_parameter(&mut self) -> Result<TemplateParameter<'a>> {
        let at = self.at();
        let (kind, meaning) = if self.eat(Kind::Template) {
            let local_count = self.locals.len();
            let head = self.nested(Self::template_head)?;
            self.locals.truncate(local_count);
            if !self.eat(Kind::Typename) {
                self.expect(Kind::Class)?;
            }
            (TemplateParameterKind::Template(head), Meaning::TypeTemplate)
        } else if self.at_type_parameter() {
            self.advance();
            (TemplateParameterKind::Type(None), Meaning::Type)
        } else if let Some(concept) = self.attempt(Self::type_constraint) {
            (TemplateParameterKind::Type(Some(concept)), Meaning::Type)
        } else {
            let ty = self.parameter_type()?;
            let (name, is_pack) = (ty.declarator.identifier(), ty.declarator.is_pack);
            let default = if self.eat(Kind::Assign) { Some(self.initialiser_clause()?) } else { None };
            let default = default.map(|value| Argument::Expr(self.keep(value)));
            return Ok(TemplateParameter {
                at,
                name,
                kind: TemplateParameterKind::Value(self.keep(ty)),
                is_pack,
                default,
            });
        };
        let is_pack = self.eat(Kind::Ellipsis);
        let name = if self.peek() == Kind::Identifier { self.identifier()? } else { Name::NONE };
        let default = if self.eat(Kind::Assign) { Some(Argument::Type(self.type_id()?)) } else { None };
        self.locals.push((name, meaning));
        Ok(TemplateParameter { at, name, kind, is_pack, default })
    }

    /// `typename T::type N` and `class C *p` are parameters for values.
    fn at_type_parameter(&self) -> bool {
        let after_name = self.peek_ahead(if self.peek_ahead(1) == Kind::Identifier { 2 } else { 1 });
        matches!(self.peek(), Kind::Class | Kind::Typename)
            && matches!(
                after_name,
                Kind::Comma | Kind::Greater | Kind::ShiftRight | Kind::Assign | Kind::Ellipsis
            )
    }

    fn type_constraint(&mut self) -> Result<&'a Path<'a>> {
        let name = self.parsed_path(NameUse::Declared)?;
        if matches!(self.peek(), Kind::Auto | Kind::Decltype) || self.meaning(&name) != Meaning::Concept {
            return self.expected("a concept");
        }
        Ok(self.keep(name.path))
    }

    pub(crate) fn concept(&mut self) -> Result<DeclarationKind<'a>> {
        self.advance();
        let name = self.identifier()?;
        self.skip_attributes()?;
        self.expect(Kind::Assign)?;
        let constraint = self.expression()?;
        self.ended(DeclarationKind::Concept(name, constraint))
    }

    pub(crate) fn requires_clause(&mut self) -> Result<Option<&'a Expr<'a>>> {
        if !self.eat(Kind::Requires) {
            return Ok(None);
        }
        let conjunction = |parser: &mut Self| {
            parser.constraint_chain(Kind::AmpAmp, Operator::And, Self::constraint_operand)
        };
        self.constraint_chain(Kind::PipePipe, Operator::Or, conjunction).map(Some)
    }

    fn constraint_chain(
        &mut self,
        sign: Kind,
        operator: Operator,
        operand: impl Fn(&mut Self) -> Result<&'a Expr<'a>>,
    ) -> Result<&'a Expr<'a>> {
        let mut left = operand(self)?;
        while self.peek() == sign {
            let at = self.advance();
            let right = operand(self)?;
            left = self.keep(Expr { at, kind: ExprKind::Binary(operator, left, right) });
        }
        Ok(left)
    }

    /// A name here is not called or constructed: the brackets after it belong to what is constrained.
    fn constraint_operand(&mut self) -> Result<&'a Expr<'a>> {
        let at = self.at();
        let is_name = match self.peek() {
            Kind::Identifier => self.oracle.special(self.token().name).is_none(),
            kind => kind == Kind::Scope,
        };
        let operand = if is_name {
            Expr { at, kind: ExprKind::Name(self.path(NameUse::Expression)?) }
        } else {
            self.primary()?
        };
        Ok(self.keep(operand))
    }

    pub(crate) fn requires_expression(&mut self) -> Result<ExprKind<'a>> {
        self.advance();
        let local_count = self.locals.len();
        let parameters =
            if self.peek() == Kind::OpenParen { self.parameter_list(None)?.parameters } else { &[] };
        let requirements = self.bracketed(Kind::OpenBrace, |parser| {
            let mut requirements = SmallVec::<[Requirement; 4]>::new();
            while parser.peek() != Kind::CloseBrace {
                requirements.push(parser.requirement()?);
                parser.expect(Kind::Semicolon)?;
            }
            Ok(parser.keep_all(&requirements))
        })?;
        self.locals.truncate(local_count);
        Ok(ExprKind::Requires(parameters, requirements))
    }

    fn requirement(&mut self) -> Result<Requirement<'a>> {
        if self.eat(Kind::Requires) {
            return self.expression().map(Requirement::Nested);
        }
        if self.peek() == Kind::OpenBrace {
            let expr = self.bracketed(Kind::OpenBrace, Self::expression)?;
            let is_noexcept = self.eat(Kind::Noexcept);
            let concept = if self.eat(Kind::Arrow) { Some(self.path(NameUse::Declared)?) } else { None };
            return Ok(Requirement::Expr { expr, is_noexcept, concept });
        }
        let ty = self.attempt(|parser| {
            parser.expect(Kind::Typename)?;
            let name = parser.path(NameUse::Declared)?;
            parser.require(Kind::Semicolon).map(|()| name)
        });
        match ty {
            Some(name) => Ok(Requirement::Type(name)),
            None => Ok(Requirement::Expr { expr: self.expression()?, is_noexcept: false, concept: None }),
        }
    }
}
