//! Statements and their heads.

use smallvec::SmallVec;
use wavesmith_cxx_lex::{At, Kind, Name};

use crate::attribute::Attributes;
use crate::declarator::Naming;
use crate::parser::{Parser, Place, Result, SyntaxError};
use crate::syntax::*;

const LOCAL: Naming = Naming::Required { place: Place::Block, is_friend: false };

impl<'a> Parser<'a, '_> {
    pub fn statement(&mut self) -> Result<Statement<'a>> {
        let kind = self.statement_kind()?;
        Ok(Statement { kind, next: self.at() })
    }

    fn statement_kind(&mut self) -> Result<StatementKind<'a>> {
        let first = self.peek();
        let name = self.token().name;
        let start = self.position;
        if first == Kind::End {
            return self.expected("a statement");
        }
        self.advance();
        Ok(match first {
            Kind::Semicolon => StatementKind::Empty,
            Kind::OpenBrace => StatementKind::Block,
            Kind::If => {
                let is_constexpr = self.eat(Kind::Constexpr);
                StatementKind::If { header: self.selection_header()?, is_constexpr }
            }
            Kind::Switch => StatementKind::Switch(self.selection_header()?),
            Kind::While => StatementKind::While(self.selection_header()?),
            Kind::Do => StatementKind::Do,
            Kind::For => self.for_head()?,
            Kind::Case => {
                let low = self.conditional()?;
                let high = if self.eat(Kind::Ellipsis) { Some(self.conditional()?) } else { None };
                self.expect(Kind::Colon)?;
                StatementKind::Case(self.keep(low), high.map(|high| self.keep(high)))
            }
            Kind::Default => self.expect(Kind::Colon).map(|_| StatementKind::Default)?,
            Kind::Identifier if self.eat(Kind::Colon) => StatementKind::Label(name),
            Kind::Goto => {
                let label = self.identifier()?;
                self.ended(StatementKind::Goto(label))?
            }
            Kind::Break => self.ended(StatementKind::Break)?,
            Kind::Continue => self.ended(StatementKind::Continue)?,
            Kind::Return => {
                let value =
                    if self.peek() == Kind::Semicolon { None } else { Some(self.expression_or_braces()?) };
                self.ended(StatementKind::Return(value))?
            }
            Kind::CoReturn => {
                self.skip_to_semicolon();
                self.ended(StatementKind::Coroutine)?
            }
            Kind::Asm => self.asm()?,
            Kind::Try => StatementKind::Try,
            Kind::PragmaUnroll => StatementKind::Unroll(self.call_arguments()?.first()),
            _ => {
                self.position = start;
                self.declaration_or_expression()?
            }
        })
    }

    fn declaration_or_expression(&mut self) -> Result<StatementKind<'a>> {
        while self.eat(Kind::Extension) {}
        if self.at_attribute() {
            let start = self.position;
            let mut attributes = Attributes::new();
            self.attributes(&mut attributes)?;
            if !self.starts_type(false) {
                return Ok(StatementKind::Attributes(self.keep_all(&attributes)));
            }
            self.position = start;
        }
        let is_declaration =
            matches!(self.peek(), Kind::Using | Kind::Namespace | Kind::StaticAssert | Kind::PragmaContract);
        let declaration = if is_declaration {
            Some(self.declaration(Place::Block)?)
        } else {
            self.declaration_if_any(|parser| parser.declaration(Place::Block))?
        };
        if let Some(declaration) = declaration {
            return Ok(StatementKind::Declaration(declaration));
        }
        let expr = self.expression()?;
        self.ended(StatementKind::Expr(expr))
    }

    /// What can be a declaration is one. Only a type that is followed by a bracket may also start an expression.
    fn declaration_if_any<T>(
        &mut self,
        declaration: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        let is_assignment = self.peek() == Kind::Identifier && self.peek_ahead(1) == Kind::Assign;
        if is_assignment || !self.starts_type(false) {
            return Ok(None);
        }
        let start = self.position;
        let is_ambiguous = !self.is_c()
            && self.simple_type_specifier().is_ok()
            && matches!(self.peek(), Kind::OpenParen | Kind::OpenBrace);
        self.position = start;
        if is_ambiguous { Ok(self.attempt(declaration)) } else { declaration(self).map(Some) }
    }

    /// The first tokens of the parts between parentheses that semicolons separate. An empty part has none.
    fn header_parts(&mut self) -> Result<SmallVec<[Option<At>; 3]>> {
        self.bracketed(Kind::OpenParen, |parser| {
            let mut parts = SmallVec::new();
            loop {
                let start = parser.at();
                parser.skip_to_semicolon();
                parts.push((parser.at() != start).then_some(start));
                if !parser.eat(Kind::Semicolon) {
                    return Ok(parts);
                }
            }
        })
    }

    fn selection_header(&mut self) -> Result<Header> {
        let at = self.at();
        match self.header_parts()?[..] {
            [condition @ Some(_)] => Ok(Header { initialiser: None, condition }),
            [initialiser, condition @ Some(_)] => Ok(Header { initialiser, condition }),
            _ => Err(SyntaxError::Expected(at.next(), "a condition")),
        }
    }

    fn for_head(&mut self) -> Result<StatementKind<'a>> {
        let at = self.at();
        match self.header_parts()?[..] {
            [initialiser, condition, step] => {
                Ok(StatementKind::For { header: Header { initialiser, condition }, step })
            }
            [condition @ Some(_)] if !self.is_c() => {
                Ok(StatementKind::RangeFor(Header { initialiser: None, condition }))
            }
            [initialiser, condition @ Some(_)] if !self.is_c() => {
                Ok(StatementKind::RangeFor(Header { initialiser, condition }))
            }
            _ => Err(SyntaxError::Other(at, "the head of a `for` loop has two semicolons")),
        }
    }

    /// The condition of a statement, or the step of a loop.
    pub fn condition(&mut self) -> Result<Condition<'a>> {
        let declaration = self.declaration_if_any(|parser| {
            let specifiers = parser.specifiers(None)?;
            let mut declarator = InitDeclarator::new(parser.declarator(LOCAL)?);
            if parser.peek() != Kind::OpenBrace {
                parser.require(Kind::Assign)?;
            }
            declarator.definition = parser.initialiser()?;
            Ok(parser.simple(specifiers, &[declarator]))
        })?;
        let condition = match declaration {
            Some(declaration) => Condition::Declaration(declaration),
            None => Condition::Expr(self.expression()?),
        };
        if self.peek() != Kind::Semicolon {
            self.require(Kind::CloseParen)?;
        }
        Ok(condition)
    }

    /// An expression that a `)` must follow.
    pub fn closed_expression(&mut self) -> Result<&'a Expr<'a>> {
        let expr = self.expression()?;
        self.require(Kind::CloseParen).map(|()| expr)
    }

    pub fn range(&mut self) -> Result<Range<'a>> {
        let specifiers = self.specifiers(None)?;
        let (declarator, bindings) = match self.binding_declarator(&specifiers)? {
            Some((declarator, names)) => (declarator, Some(names)),
            None => (InitDeclarator::new(self.declarator(LOCAL)?), None),
        };
        self.expect(Kind::Colon)?;
        let range = self.expression_or_braces()?;
        self.require(Kind::CloseParen)?;
        Ok(Range { variable: self.simple(specifiers, &[declarator]), bindings, range })
    }

    fn asm(&mut self) -> Result<StatementKind<'a>> {
        let mut is_volatile = false;
        while matches!(self.peek(), Kind::Volatile | Kind::Inline) {
            is_volatile |= self.peek() == Kind::Volatile;
            self.advance();
        }
        let asm = self.bracketed(Kind::OpenParen, |parser| {
            let text = parser.strings()?;
            let is_basic = parser.peek() == Kind::CloseParen;
            let mut asm = Asm {
                text: parser.keep(text),
                is_volatile,
                is_basic,
                outputs: &[],
                inputs: &[],
                clobbers: &[],
            };
            let mut colons = 0;
            loop {
                match parser.peek() {
                    Kind::Colon => colons += 1,
                    Kind::Scope => colons += 2,
                    _ => return Ok(asm),
                }
                parser.advance();
                match colons {
                    _ if !matches!(parser.peek(), Kind::String | Kind::OpenBracket) => {}
                    1 => asm.outputs = parser.separated(Self::asm_operand)?,
                    2 => asm.inputs = parser.separated(Self::asm_operand)?,
                    3 => asm.clobbers = parser.separated(Self::strings)?,
                    _ => return parser.expected("`)`"),
                }
            }
        })?;
        self.ended(StatementKind::Asm(self.keep(asm)))
    }

    fn asm_operand(&mut self) -> Result<AsmOperand<'a>> {
        let is_named = self.peek() == Kind::OpenBracket;
        let name = if is_named { self.bracketed(Kind::OpenBracket, Self::identifier)? } else { Name::NONE };
        let constraint = self.strings()?;
        Ok(AsmOperand {
            name,
            constraint: self.keep(constraint),
            value: self.bracketed(Kind::OpenParen, Self::expression)?,
        })
    }
}
