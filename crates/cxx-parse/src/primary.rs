//! Expressions that have no operator outside brackets.

use wavesmith_cxx_ast::CastStyle;
use wavesmith_cxx_lex::{At, Kind};

use crate::name::NameUse;
use crate::operator::binary_operator;
use crate::parser::{Parser, Result, Special, SyntaxError};
use crate::specifier::is_type_keyword;
use crate::syntax::*;

impl<'a> Parser<'a, '_> {
    pub(crate) fn primary(&mut self) -> Result<Expr<'a>> {
        let at = self.at();
        let token = self.token();
        let kind = match self.peek() {
            Kind::Identifier | Kind::Scope | Kind::Operator | Kind::Decltype => {
                return self.name_expression();
            }
            Kind::Number => self.taken(ExprKind::Number(token.name)),
            Kind::Character => self.taken(ExprKind::Character(token.name)),
            Kind::True => self.taken(ExprKind::Bool(true)),
            Kind::False => self.taken(ExprKind::Bool(false)),
            Kind::Nullptr => self.taken(ExprKind::Nullptr),
            Kind::This => self.taken(ExprKind::This),
            Kind::String => return self.strings(),
            Kind::OpenParen if self.peek_ahead(1) == Kind::OpenBrace => {
                ExprKind::Statements(self.bracketed(Kind::OpenParen, |parser| Ok(parser.skip_brackets()))?)
            }
            Kind::OpenParen => self.bracketed(Kind::OpenParen, Self::parenthesised)?,
            Kind::OpenBracket if !self.is_c() => self.lambda()?,
            Kind::Requires => self.requires_expression()?,
            Kind::StaticCast => self.named_cast(CastStyle::Static)?,
            Kind::ConstCast => self.named_cast(CastStyle::Const)?,
            Kind::ReinterpretCast => self.named_cast(CastStyle::Reinterpret)?,
            Kind::DynamicCast => self.named_cast(CastStyle::Dynamic)?,
            Kind::Typeid => {
                self.advance();
                self.skip_parentheses()?;
                ExprKind::HostOnly("`typeid`")
            }
            kind if is_type_keyword(kind) && !self.is_c() => {
                let ty = self.simple_type_specifier()?;
                self.construction(at, ty)?
            }
            Kind::Caret if self.is_c() && matches!(self.peek_ahead(1), Kind::OpenBrace | Kind::OpenParen) => {
                return Err(SyntaxError::Other(at, "blocks and device-side enqueue are not supported"));
            }
            _ => return self.expected("an expression"),
        };
        Ok(Expr { at, kind })
    }

    #[inline]
    fn taken<T>(&mut self, value: T) -> T {
        self.advance();
        value
    }

    pub(crate) fn strings(&mut self) -> Result<Expr<'a>> {
        let at = self.expect(Kind::String)?;
        while self.eat(Kind::String) {}
        Ok(Expr { at, kind: ExprKind::Strings(self.at().0 - at.0) })
    }

    fn name_expression(&mut self) -> Result<Expr<'a>> {
        let at = self.at();
        if self.peek() == Kind::Identifier
            && self.peek_ahead(1) == Kind::OpenParen
            && let Some(special) = self.oracle.special(self.token().name)
        {
            let name = self.identifier()?;
            let kind = match special {
                Special::Selection => self.generic_selection()?,
                Special::GivesValue => ExprKind::Special(name, self.special_arguments()?),
                Special::GivesType => {
                    let arguments = self.special_arguments()?;
                    self.construction(at, TypeSpecifier::Trait(name, arguments))?
                }
            };
            return Ok(Expr { at, kind });
        }
        let path = self.path(NameUse::Expression)?;
        let kind = match path.last.word {
            Word::Decltype(operand) => self.construction(at, TypeSpecifier::Decltype(operand))?,
            _ if self.peek() == Kind::OpenBrace && !self.is_c() => {
                self.construction(at, TypeSpecifier::Named(path))?
            }
            _ => ExprKind::Name(path),
        };
        Ok(Expr { at: path.last.at, kind })
    }

    /// The `(…)` or `{…}` after a type.
    fn construction(&mut self, at: At, ty: TypeSpecifier<'a>) -> Result<ExprKind<'a>> {
        let ty = self.keep(TypeId { specifiers: Specifiers::of(at, ty), declarator: Declarator::empty(at) });
        if self.peek() == Kind::OpenBrace {
            let braces = self.braces()?;
            return Ok(ExprKind::Cast(CastStyle::Braced, ty, self.keep(braces)));
        }
        Ok(ExprKind::Construct(ty, self.call_arguments()?))
    }

    fn named_cast(&mut self, style: CastStyle) -> Result<ExprKind<'a>> {
        self.advance();
        self.expect(Kind::Less)?;
        let ty = self.type_id()?;
        self.expect_greater()?;
        Ok(ExprKind::Cast(style, ty, self.bracketed(Kind::OpenParen, Self::expression)?))
    }

    /// What stands in parentheses: an expression or a fold.
    fn parenthesised(&mut self) -> Result<ExprKind<'a>> {
        let left = if self.peek() == Kind::Ellipsis { None } else { Some(self.expression()?) };
        let mut operator = None;
        if let Some(left) = left {
            operator = binary_operator(self.peek());
            if operator.is_none() {
                return Ok(ExprKind::Parenthesised(left));
            }
            self.advance();
        }
        self.expect(Kind::Ellipsis)?;
        let mut right = None;
        if let Some(second) =
            binary_operator(self.peek()).filter(|&second| operator.is_none_or(|first| first == second))
        {
            self.advance();
            operator = Some(second);
            right = Some(self.operand()?);
        }
        let Some((operator, _)) = operator else { return self.expected("an operator") };
        Ok(ExprKind::Fold(self.keep(Fold { operator, left, right })))
    }

    fn generic_selection(&mut self) -> Result<ExprKind<'a>> {
        self.bracketed(Kind::OpenParen, |parser| {
            let control = parser.assignment()?;
            parser.expect(Kind::Comma)?;
            let associations = parser.separated(|parser| {
                let ty = if parser.eat(Kind::Default) { None } else { Some(parser.type_id()?) };
                parser.expect(Kind::Colon)?;
                Ok((ty, parser.assignment()?))
            })?;
            Ok(ExprKind::Generic(parser.keep(control), associations))
        })
    }
}
