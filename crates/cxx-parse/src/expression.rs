//! Expressions with operators, by precedence climbing.

use smallvec::SmallVec;
use wavesmith_cxx_ast::{CastStyle, Operator};
use wavesmith_cxx_lex::Kind;

use crate::name::NameUse;
use crate::operator::{ASSIGNMENT, LOGICAL_OR, binary_operator, prefix_operator};
use crate::parser::{Parser, Result};
use crate::syntax::*;

impl<'a> Parser<'a, '_> {
    pub fn expression(&mut self) -> Result<&'a Expr<'a>> {
        let first = self.assignment()?;
        let mut left = self.keep(first);
        while self.peek() == Kind::Comma && self.peek_ahead(1) != Kind::Ellipsis {
            let at = self.advance();
            let right = self.assignment()?;
            left = self.keep(Expr { at, kind: ExprKind::Binary(Operator::Comma, left, self.keep(right)) });
        }
        Ok(left)
    }

    /// An expression, or braces.
    pub(crate) fn expression_or_braces(&mut self) -> Result<&'a Expr<'a>> {
        if self.peek() != Kind::OpenBrace {
            return self.expression();
        }
        let braces = self.braces()?;
        Ok(self.keep(braces))
    }

    /// An expression with no comma, or braces.
    #[inline]
    pub(crate) fn initialiser_clause(&mut self) -> Result<Expr<'a>> {
        if self.peek() == Kind::OpenBrace { self.braces() } else { self.assignment() }
    }

    /// What follows the `=` of a variable or a parameter, or the braces that follow a variable.
    pub fn whole_initialiser(&mut self) -> Result<&'a Expr<'a>> {
        let value = self.initialiser_clause()?;
        if !matches!(value.kind, ExprKind::Braces(_))
            && !matches!(self.peek(), Kind::Comma | Kind::CloseParen | Kind::CloseBracket)
        {
            self.require(Kind::Semicolon)?;
        }
        Ok(self.keep(value))
    }

    pub(crate) fn assignment(&mut self) -> Result<Expr<'a>> {
        self.nested(|parser| {
            let left = parser.conditional()?;
            let Some((operator, ASSIGNMENT)) = parser.next_operator() else { return Ok(left) };
            let at = parser.advance();
            let right = parser.initialiser_clause()?;
            Ok(Expr { at, kind: ExprKind::Binary(operator, parser.keep(left), parser.keep(right)) })
        })
    }

    pub(crate) fn conditional(&mut self) -> Result<Expr<'a>> {
        let condition = self.binary(LOGICAL_OR)?;
        if self.peek() != Kind::Question {
            return Ok(condition);
        }
        let at = self.advance();
        let then = if self.peek() == Kind::Colon {
            None
        } else {
            Some(self.with_greater_ending(false, Self::expression)?)
        };
        self.expect(Kind::Colon)?;
        let otherwise = if self.is_c() { self.nested(Self::conditional)? } else { self.assignment()? };
        Ok(Expr { at, kind: ExprKind::Conditional(self.keep(condition), then, self.keep(otherwise)) })
    }

    /// The binary operator that continues the expression. One before `...` belongs to a fold.
    #[inline]
    fn next_operator(&self) -> Option<(Operator, u8)> {
        let found = binary_operator(self.peek())?;
        let closes_arguments =
            self.ends_at_greater && matches!(found.0, Operator::Greater | Operator::ShiftRight);
        (!closes_arguments && self.peek_ahead(1) != Kind::Ellipsis).then_some(found)
    }

    fn binary(&mut self, lowest: u8) -> Result<Expr<'a>> {
        let mut left = self.unary()?;
        while let Some((operator, precedence)) = self.next_operator()
            && precedence >= lowest
        {
            let at = self.advance();
            let right = self.binary(precedence + 1)?;
            left = Expr { at, kind: ExprKind::Binary(operator, self.keep(left), self.keep(right)) };
        }
        Ok(left)
    }

    pub(crate) fn operand(&mut self) -> Result<&'a Expr<'a>> {
        let operand = self.nested(Self::unary)?;
        Ok(self.keep(operand))
    }

    fn unary(&mut self) -> Result<Expr<'a>> {
        let at = self.at();
        let next = self.peek();
        let kind = match next {
            Kind::Identifier | Kind::Number => return self.postfix_expression(),
            Kind::OpenParen => match self.parenthesised_type() {
                Some(ty) if self.peek() == Kind::OpenBrace => {
                    let braces = self.braces()?;
                    return self
                        .postfixes(Expr { at, kind: ExprKind::Cast(CastStyle::C, ty, self.keep(braces)) });
                }
                Some(ty) => ExprKind::Cast(CastStyle::C, ty, self.operand()?),
                None => return self.postfix_expression(),
            },
            Kind::Sizeof if self.peek_ahead(1) == Kind::Ellipsis => {
                self.advance();
                self.advance();
                self.local_uses += 1;
                ExprKind::SizeOfPack(self.bracketed(Kind::OpenParen, Self::identifier)?)
            }
            Kind::Sizeof | Kind::Alignof | Kind::VecStep => {
                self.advance();
                let operand = self.type_or_operand()?;
                match next {
                    Kind::Sizeof => ExprKind::SizeOf(operand),
                    Kind::Alignof => ExprKind::AlignOf(operand),
                    _ => ExprKind::VecStep(operand),
                }
            }
            Kind::Noexcept => {
                self.advance();
                ExprKind::Noexcept(self.bracketed(Kind::OpenParen, Self::expression)?)
            }
            Kind::Extension => {
                self.advance();
                return self.operand().copied();
            }
            Kind::New | Kind::Delete => self.allocation(false)?,
            Kind::Scope if matches!(self.peek_ahead(1), Kind::New | Kind::Delete) => {
                self.advance();
                self.allocation(true)?
            }
            Kind::Throw => {
                self.advance();
                if !matches!(self.peek(), Kind::Semicolon | Kind::CloseParen | Kind::Colon | Kind::Comma) {
                    self.assignment()?;
                }
                ExprKind::Throw
            }
            Kind::CoAwait | Kind::CoYield => {
                self.advance();
                self.initialiser_clause()?;
                ExprKind::HostOnly("a coroutine")
            }
            _ => match prefix_operator(next) {
                Some(operator) => {
                    self.advance();
                    ExprKind::Prefix(operator, self.operand()?)
                }
                None => return self.postfix_expression(),
            },
        };
        Ok(Expr { at, kind })
    }

    /// The `(type)` of a cast, if that is next.
    fn parenthesised_type(&mut self) -> Option<&'a TypeId<'a>> {
        let after = self.peek_after_brackets(0);
        let starts_operand = after.is_word()
            || prefix_operator(after).is_some()
            || matches!(after, Kind::Number | Kind::Character | Kind::String | Kind::Scope)
            || matches!(after, Kind::OpenParen | Kind::OpenBrace | Kind::OpenBracket);
        if !starts_operand {
            return None;
        }
        // In `(T())(x)` and `(T()) + x` the parentheses hold an object, since nothing is cast to a function.
        self.attempt(|parser| match parser.type_in_parentheses()? {
            ty if ty.declarator.function().is_some() => parser.expected("an expression"),
            ty => Ok(ty),
        })
    }

    fn type_in_parentheses(&mut self) -> Result<&'a TypeId<'a>> {
        self.bracketed(Kind::OpenParen, |parser| {
            if parser.starts_type(false) { parser.type_id() } else { parser.expected("a type") }
        })
    }

    /// The operand of `sizeof` and its like.
    pub(crate) fn type_or_operand(&mut self) -> Result<Argument<'a>> {
        let is_compound_literal =
            self.peek() == Kind::OpenParen && self.peek_after_brackets(0) == Kind::OpenBrace;
        if !is_compound_literal && let Some(ty) = self.attempt(Self::type_in_parentheses) {
            return Ok(Argument::Type(ty));
        }
        if self.previous() == Kind::Typeof {
            return self.bracketed(Kind::OpenParen, Self::expression).map(Argument::Expr);
        }
        self.operand().map(Argument::Expr)
    }

    fn allocation(&mut self, is_global: bool) -> Result<ExprKind<'a>> {
        if self.eat(Kind::Delete) {
            let is_array = self.peek() == Kind::OpenBracket && self.peek_ahead(1) == Kind::CloseBracket;
            if is_array {
                self.skip_brackets();
            }
            return Ok(ExprKind::Delete { operand: self.operand()?, is_array, is_global });
        }
        self.advance();
        let mut placement: &[Expr] = &[];
        let mut ty = self.attempt(Self::type_in_parentheses);
        if ty.is_none() && self.peek() == Kind::OpenParen {
            placement = self.call_arguments()?;
            ty = self.attempt(Self::type_in_parentheses);
        }
        let ty = ty.map_or_else(|| self.new_type(), |ty| Ok(*ty))?;
        let initialiser =
            matches!(self.peek(), Kind::OpenParen | Kind::OpenBrace).then(|| self.skip_brackets());
        Ok(ExprKind::New(self.keep(New { is_global, placement, ty, initialiser })))
    }

    fn new_type(&mut self) -> Result<TypeId<'a>> {
        let mut ty = self.type_without_suffixes()?;
        let mut derivations = ty.declarator.derivations.to_vec();
        let pointer_count = derivations.len();
        while self.peek() == Kind::OpenBracket {
            derivations.push(Derivation::Array(self.array_bound()?));
        }
        derivations[pointer_count..].reverse();
        ty.declarator.derivations = self.keep_all(&derivations);
        Ok(ty)
    }

    #[inline]
    fn postfix_expression(&mut self) -> Result<Expr<'a>> {
        let primary = self.primary()?;
        self.postfixes(primary)
    }

    fn postfixes(&mut self, mut expr: Expr<'a>) -> Result<Expr<'a>> {
        loop {
            let mut at = self.at();
            let kind = match self.peek() {
                Kind::OpenParen => {
                    at = expr.at;
                    ExprKind::Call(self.keep(expr), self.call_arguments()?)
                }
                Kind::OpenBracket if !self.at_attribute() => {
                    let index = self.bracketed(Kind::OpenBracket, Self::expression_or_braces)?;
                    ExprKind::Binary(Operator::Subscript, self.keep(expr), index)
                }
                sign @ (Kind::Dot | Kind::Arrow) => {
                    self.advance();
                    at = self.at();
                    ExprKind::Member {
                        object: self.keep(expr),
                        is_arrow: sign == Kind::Arrow,
                        name: self.path(NameUse::Member)?,
                    }
                }
                sign @ (Kind::PlusPlus | Kind::MinusMinus) => {
                    self.advance();
                    let operator =
                        if sign == Kind::PlusPlus { Operator::Increment } else { Operator::Decrement };
                    ExprKind::Postfix(operator, self.keep(expr))
                }
                Kind::ShiftLeft if self.peek_ahead(1) == Kind::Less => {
                    at = expr.at;
                    self.skip_launch_configuration()?;
                    ExprKind::Launch(self.keep(expr), self.call_arguments()?)
                }
                _ => return Ok(expr),
            };
            expr = Expr { at, kind };
        }
    }

    fn skip_launch_configuration(&mut self) -> Result<()> {
        while !(self.peek() == Kind::ShiftRight
            && self.peek_ahead(1) == Kind::Greater
            && self.peek_ahead(2) == Kind::OpenParen)
        {
            if matches!(
                self.peek(),
                Kind::Semicolon | Kind::CloseParen | Kind::CloseBracket | Kind::CloseBrace | Kind::End
            ) {
                return self.expected("`>>>`");
            }
            self.skip_one();
        }
        self.advance();
        self.advance();
        Ok(())
    }

    fn list_element(&mut self) -> Result<Expr<'a>> {
        let element = self.initialiser_clause()?;
        Ok(if self.eat(Kind::Ellipsis) {
            Expr { at: element.at, kind: ExprKind::Expansion(self.keep(element)) }
        } else {
            element
        })
    }

    /// From the opening parenthesis.
    pub fn call_arguments(&mut self) -> Result<&'a [Expr<'a>]> {
        self.parenthesised_list(Self::list_element)
    }

    pub(crate) fn braces(&mut self) -> Result<Expr<'a>> {
        let at = self.at();
        let elements = self.bracketed(Kind::OpenBrace, |parser| {
            let mut elements = SmallVec::<[Expr; 8]>::new();
            while parser.peek() != Kind::CloseBrace {
                elements.push(parser.nested(Self::braced_element)?);
                if !parser.eat(Kind::Comma) {
                    break;
                }
            }
            Ok(parser.keep_all(&elements))
        })?;
        Ok(Expr { at, kind: ExprKind::Braces(elements) })
    }

    fn braced_element(&mut self) -> Result<Expr<'a>> {
        let at = self.at();
        // GNU C's older form of a designator.
        if self.peek() == Kind::Identifier && self.peek_ahead(1) == Kind::Colon {
            let designators = [Designator::Field(self.identifier()?)];
            self.advance();
            let value = self.initialiser_clause()?;
            return Ok(Expr {
                at,
                kind: ExprKind::Designated(self.keep_all(&designators), self.keep(value)),
            });
        }
        let mut designators = SmallVec::<[Designator; 2]>::new();
        loop {
            if self.eat(Kind::Dot) {
                designators.push(Designator::Field(self.identifier()?));
            } else if self.peek() == Kind::OpenBracket
                && matches!(self.peek_after_brackets(0), Kind::Assign | Kind::Dot | Kind::OpenBracket)
            {
                designators.push(self.bracketed(Kind::OpenBracket, |parser| {
                    let first = parser.expression()?;
                    let last = if parser.eat(Kind::Ellipsis) { Some(parser.expression()?) } else { None };
                    Ok(Designator::Elements(first, last))
                })?);
            } else if designators.is_empty() {
                return self.list_element();
            } else {
                break;
            }
        }
        if self.peek() != Kind::OpenBrace {
            self.expect(Kind::Assign)?;
        }
        let value = self.initialiser_clause()?;
        Ok(Expr { at, kind: ExprKind::Designated(self.keep_all(&designators), self.keep(value)) })
    }
}
