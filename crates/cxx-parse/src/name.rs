//! Qualified names and template arguments.

use smallvec::SmallVec;
use wavesmith_cxx_ast::Operator;
use wavesmith_cxx_lex::{Kind, Name};

use crate::operator::{binary_operator, prefix_operator};
use crate::parser::{Meaning, MemberUse, ParsedArguments, Parser, Result};
use crate::syntax::{Argument, Expr, ExprKind, Path, Segment, Word};

/// Where a name stands, which decides what a `<` after it means.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum NameUse {
    /// No expression can stand here, so a `<` opens template arguments.
    Declared,
    Expression,
    /// After `.` or `->`.
    Member,
}

#[derive(Clone, Copy)]
pub(crate) struct ParsedPath<'a> {
    pub path: Path<'a>,
    /// A qualifier names one of the parser's locals.
    pub is_dependent: bool,
}

impl<'a> Parser<'a, '_> {
    fn local(&self, name: Name) -> Option<Meaning> {
        self.locals.iter().rev().find(|local| local.0 == name).map(|local| local.1)
    }

    pub(crate) fn meaning(&mut self, ParsedPath { path, is_dependent }: &ParsedPath<'a>) -> Meaning {
        if *is_dependent {
            return Meaning::Dependent;
        }
        match path.last.word {
            Word::Identifier(name) if !path.is_qualified() => {
                self.local(name).unwrap_or_else(|| self.oracle.meaning(path))
            }
            Word::Identifier(_) => self.oracle.meaning(path),
            Word::Decltype(_) => Meaning::Type,
            _ => Meaning::Function,
        }
    }

    pub(crate) fn path(&mut self, place: NameUse) -> Result<&'a Path<'a>> {
        let path = self.parsed_path(place)?.path;
        Ok(self.keep(path))
    }

    pub(crate) fn parsed_path(&mut self, place: NameUse) -> Result<ParsedPath<'a>> {
        let uses_before = self.local_uses;
        let is_global = self.eat(Kind::Scope);
        let mut qualifiers: &'a [Segment<'a>] = &[];
        loop {
            let is_dependent = self.local_uses != uses_before;
            let is_said_template = self.eat(Kind::Template);
            let at = self.at();
            let word = self.word()?;
            let path = Path { is_global, qualifiers, last: Segment { at, word, arguments: None } };
            let is_member = place == NameUse::Member && self.peek() != Kind::Scope;
            if let Word::Identifier(name) = word
                && !path.is_qualified()
                && !is_member
                && self.local(name).is_some()
            {
                self.local_uses += 1;
            }
            let mut parsed = ParsedPath { path, is_dependent };
            if self.peek() == Kind::Less && !self.is_c() {
                let place = if is_said_template { NameUse::Declared } else { place };
                parsed.path.last.arguments = self.arguments_if_template(&parsed, place)?;
            }
            let continues = matches!(
                self.peek_ahead(1),
                Kind::Identifier | Kind::Template | Kind::Operator | Kind::Tilde
            );
            if self.peek() != Kind::Scope
                || !continues
                || !matches!(word, Word::Identifier(_) | Word::Decltype(_))
            {
                return Ok(parsed);
            }
            self.advance();
            let mut longer = SmallVec::<[Segment; 4]>::from_slice(qualifiers);
            longer.push(parsed.path.last);
            qualifiers = self.keep_all(&longer);
        }
    }

    fn word(&mut self) -> Result<Word<'a>> {
        match self.peek() {
            Kind::Operator => self.operator_name(),
            Kind::Decltype => {
                self.advance();
                let operand = self.bracketed(Kind::OpenParen, Self::expression)?;
                Ok(Word::Decltype(operand))
            }
            Kind::Tilde if self.peek_ahead(1) != Kind::Tilde => {
                self.advance();
                let at = self.at();
                let word = self.word()?;
                let arguments =
                    if self.peek() == Kind::Less { Some(self.template_arguments()?) } else { None };
                Ok(Word::Destructor(self.keep(Segment { at, word, arguments })))
            }
            _ => self.identifier().map(Word::Identifier),
        }
    }

    fn operator_name(&mut self) -> Result<Word<'a>> {
        self.advance();
        let kind = self.peek();
        let is_array = self.peek_ahead(1) == Kind::OpenBracket && self.peek_ahead(2) == Kind::CloseBracket;
        let (operator, length) = match kind {
            Kind::OpenParen if self.peek_ahead(1) == Kind::CloseParen => (Operator::Call, 2),
            Kind::OpenBracket if self.peek_ahead(1) == Kind::CloseBracket => (Operator::Subscript, 2),
            Kind::New if is_array => (Operator::NewArray, 3),
            Kind::Delete if is_array => (Operator::DeleteArray, 3),
            Kind::New => (Operator::New, 1),
            Kind::Delete => (Operator::Delete, 1),
            Kind::Arrow => (Operator::Arrow, 1),
            Kind::String => {
                let literal = self.token().name;
                self.advance();
                let suffix = if self.peek().is_word() {
                    // The standard's own `if` is a keyword.
                    let word = self.token().name;
                    self.advance();
                    word
                } else {
                    self.oracle.literal_suffix(literal)
                };
                return Ok(Word::Literal(suffix));
            }
            _ => match binary_operator(kind).map(|found| found.0).or(prefix_operator(kind)) {
                Some(operator) => (operator, 1),
                None => return self.conversion_type().map(Word::Conversion),
            },
        };
        for _ in 0..length {
            self.advance();
        }
        Ok(Word::Operator(operator))
    }

    /// Decides whether the `<` that is next opens template arguments, and parses them if so.
    fn arguments_if_template(
        &mut self,
        name: &ParsedPath<'a>,
        place: NameUse,
    ) -> Result<Option<&'a [Argument<'a>]>> {
        if place == NameUse::Declared {
            return self.template_arguments().map(Some);
        }
        if place == NameUse::Member {
            return Ok(self.member_arguments(name));
        }
        Ok(match self.meaning(name) {
            Meaning::TypeTemplate | Meaning::ValueTemplate | Meaning::Concept => {
                Some(self.template_arguments()?)
            }
            // The name of a class template inside itself is a type and a template.
            Meaning::Type | Meaning::Function | Meaning::Unknown => self.attempt(Self::template_arguments),
            Meaning::Value | Meaning::Dependent => None,
        })
    }

    /// The parser does not know the type of the object. But a member template must be called, and the classes so far
    /// tell which names are those of templates.
    fn member_arguments(&mut self, name: &ParsedPath<'a>) -> Option<&'a [Argument<'a>]> {
        let usage =
            name.path.last.identifier().map_or(MemberUse::Template, |name| self.oracle.member_use(name));
        self.attempt(|parser| {
            let arguments = parser.template_arguments()?;
            let is_called = matches!(parser.peek(), Kind::OpenParen | Kind::Scope);
            let is_plausible = match (usage, arguments) {
                (MemberUse::Template, _) => true,
                // As comparisons, these would be `a.b < c > (d)`, or no expression at all.
                (_, [] | [Argument::Type(_), ..]) => true,
                (_, [Argument::Expr(only)]) => !is_logical(only),
                (usage, _) => usage != MemberUse::Field,
            };
            if is_called && is_plausible { Ok(arguments) } else { parser.expected("a call") }
        })
    }

    pub(crate) fn template_arguments(&mut self) -> Result<&'a [Argument<'a>]> {
        let start = self.position.index;
        if let Some(&known) = self.parsed_arguments.get(&start) {
            self.position = known.end;
            self.local_uses += u32::from(known.uses_locals);
            return known.arguments;
        }
        let uses_before = self.local_uses;
        self.advance();
        let arguments = self.with_greater_ending(true, |parser| {
            let arguments = if parser.at_greater() {
                &[]
            } else {
                parser.nested(|parser| parser.separated(Self::argument))?
            };
            parser.expect_greater().map(|()| arguments)
        });
        let uses_locals = self.local_uses != uses_before;
        self.parsed_arguments.insert(start, ParsedArguments { arguments, end: self.position, uses_locals });
        arguments
    }

    /// A type if it can be one, and else an expression.
    pub(crate) fn argument(&mut self) -> Result<Argument<'a>> {
        let argument = self.unexpanded_argument()?;
        Ok(if self.eat(Kind::Ellipsis) { Argument::Expansion(self.keep(argument)) } else { argument })
    }

    pub(crate) fn unexpanded_argument(&mut self) -> Result<Argument<'a>> {
        if self.starts_type(self.ends_at_greater) {
            let ty = self.attempt(|parser| {
                let ty = parser.type_id()?;
                let is_whole = parser.at_greater()
                    || matches!(parser.peek(), Kind::Comma | Kind::CloseParen | Kind::Ellipsis);
                if is_whole { Ok(ty) } else { parser.expected("the end of the type") }
            });
            if let Some(ty) = ty {
                return Ok(Argument::Type(ty));
            }
        }
        let expr = self.initialiser_clause()?;
        Ok(Argument::Expr(self.keep(expr)))
    }
}

fn is_logical(expr: &Expr) -> bool {
    matches!(
        expr.kind,
        ExprKind::Conditional(..)
            | ExprKind::Binary(
                Operator::And
                    | Operator::Or
                    | Operator::Amp
                    | Operator::Pipe
                    | Operator::Caret
                    | Operator::Equal
                    | Operator::NotEqual,
                ..
            )
    )
}
