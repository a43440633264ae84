//! Lambda expressions.

use wavesmith_cxx_ast::{Operator, Qualifiers, Ty};
use wavesmith_cxx_lex::{Kind, Name};

use crate::attribute::Attributes;
use crate::parser::{Parser, Result};
use crate::syntax::*;

impl<'a> Parser<'a, '_> {
    pub(crate) fn lambda(&mut self) -> Result<ExprKind<'a>> {
        let at = self.at();
        let was_in_template = std::mem::replace(&mut self.in_template, false);
        let introducer = self.bracketed(Kind::OpenBracket, Self::captures);
        self.in_template = was_in_template;
        let (default, captures) = introducer?;

        let local_count = self.locals.len();
        let invented_count = self.invented.len();
        let head = if self.peek() == Kind::Less { Some(self.template_head()?) } else { None };
        let mut specifiers = Specifiers::of(at, TypeSpecifier::Placeholder(Ty::AUTO, None));
        let mut attributes = Attributes::new();
        self.attributes(&mut attributes)?;
        let mut function = if self.peek() == Kind::OpenParen {
            self.parameter_list(None)?
        } else {
            FunctionSuffix::default()
        };
        function.qualifiers = Qualifiers::CONST;
        loop {
            self.attributes(&mut attributes)?;
            match self.peek() {
                Kind::Mutable => function.qualifiers = Qualifiers::empty(),
                Kind::Consteval => specifiers.keywords |= Keywords::CONSTEVAL,
                Kind::Constexpr => {}
                _ => break,
            }
            self.advance();
        }
        self.function_tail(&mut function, &mut attributes)?;
        let requirement = self.requires_clause()?;
        self.require(Kind::OpenBrace)?;
        let body = self.skip_brackets();
        self.locals.truncate(local_count);

        // A lambda can be evaluated at compile time whenever its body allows it.
        specifiers.keywords |= Keywords::CONSTEXPR;
        let declarator = Declarator {
            at,
            name: Some(self.keep(Path::unqualified(at, Word::Operator(Operator::Call)))),
            derivations: self.keep_all(&[Derivation::Function(self.keep(function))]),
            attributes: self.keep_all(&attributes),
            is_pack: false,
        };
        let definition = Definition::Body { initialisers: None, open: body };
        let function = self.simple(
            specifiers,
            &[InitDeclarator { definition, requirement, ..InitDeclarator::new(declarator) }],
        );
        let head = self.head_with_invented(head, invented_count);
        Ok(ExprKind::Lambda(self.keep(Lambda { default, captures, head, function, body })))
    }

    fn captures(&mut self) -> Result<(Option<CaptureMode>, &'a [Capture])> {
        let stands_alone = matches!(self.peek_ahead(1), Kind::Comma | Kind::CloseBracket);
        let default = match self.peek() {
            Kind::Assign => Some(CaptureMode::Copy),
            Kind::Amp if stands_alone => Some(CaptureMode::Reference),
            _ => None,
        };
        if default.is_some() {
            self.advance();
            self.eat(Kind::Comma);
        }
        let captures = if self.peek() == Kind::CloseBracket { &[] } else { self.separated(Self::capture)? };
        Ok((default, captures))
    }

    fn capture(&mut self) -> Result<Capture> {
        let is_reference = self.eat(Kind::Amp) || self.peek() == Kind::This;
        let mode = if is_reference { CaptureMode::Reference } else { CaptureMode::Copy };
        let mut is_pack = self.eat(Kind::Ellipsis);
        self.eat(Kind::Star);
        let at = self.at();
        let name = if self.eat(Kind::This) { Name::NONE } else { self.identifier()? };
        is_pack |= self.eat(Kind::Ellipsis);
        Ok(Capture { at, name, mode, initialiser: self.initialiser()?, is_pack })
    }
}
