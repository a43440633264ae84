//! Finds the end of a construct without parsing it.

use wavesmith_cxx_lex::{At, Kind};

use crate::parser::{Parser, Result, SyntaxError};
use crate::syntax::Path;

fn is_closing(kind: Kind) -> bool {
    matches!(kind, Kind::CloseParen | Kind::CloseBracket | Kind::CloseBrace | Kind::End)
}

impl<'a> Parser<'a, '_> {
    /// Steps over one token, or over a pair of brackets.
    #[inline]
    pub(crate) fn skip_one(&mut self) {
        if matches!(self.peek(), Kind::OpenParen | Kind::OpenBracket | Kind::OpenBrace) {
            self.skip_brackets();
        } else {
            self.advance();
        }
    }

    /// Goes to the next `;` outside brackets, or to the bracket that closes this level.
    pub(crate) fn skip_to_semicolon(&mut self) {
        while self.peek() != Kind::Semicolon && !is_closing(self.peek()) {
            self.skip_one();
        }
    }

    /// Skips what follows an `=`, and gives its first token.
    pub(crate) fn skip_initialiser(&mut self) -> Result<At> {
        let start = self.at();
        let mut has_less = false;
        while !matches!(self.peek(), Kind::Semicolon | Kind::Comma) && !is_closing(self.peek()) {
            has_less |= self.peek() == Kind::Less;
            self.skip_one();
        }
        if self.at() == start {
            return self.expected("an expression");
        }
        // Only a parse can tell whether the comma stands between template arguments.
        if has_less && self.peek() == Kind::Comma && !self.is_c() {
            self.go_to(start);
            self.initialiser_clause()?;
        }
        Ok(start)
    }

    /// Goes to the brace that opens a class's body.
    pub(crate) fn skip_bases(&mut self) -> Result<()> {
        loop {
            match self.peek() {
                // A brace in a template argument is followed by more of that argument.
                Kind::OpenBrace if !self.continues_expression(self.peek_after_brackets(0)) => return Ok(()),
                kind if kind == Kind::Semicolon || is_closing(kind) => return self.require(Kind::OpenBrace),
                _ => self.skip_one(),
            }
        }
    }

    fn continues_expression(&self, after_braces: Kind) -> bool {
        !matches!(after_braces, Kind::Semicolon | Kind::Star | Kind::Amp | Kind::End)
            && !after_braces.is_word()
    }

    /// Goes from a constructor's colon to its body.
    pub(crate) fn skip_member_initialisers(&mut self) -> Result<()> {
        loop {
            match self.peek() {
                Kind::OpenBrace
                    if matches!(self.previous(), Kind::CloseParen | Kind::CloseBrace | Kind::Ellipsis)
                        && !matches!(self.peek_after_brackets(0), Kind::Comma | Kind::OpenBrace) =>
                {
                    return Ok(());
                }
                kind if kind == Kind::Semicolon || is_closing(kind) => return self.require(Kind::OpenBrace),
                _ => self.skip_one(),
            }
        }
    }

    /// Skips to the end of a declaration, and gives the token after it.
    pub fn skip_declaration(&mut self) -> At {
        let mut has_initialiser = false;
        loop {
            let kind = self.peek();
            if is_closing(kind) {
                return self.at();
            }
            has_initialiser |= kind == Kind::Assign && self.previous() != Kind::Operator;
            self.skip_one();
            let goes_on = has_initialiser
                || matches!(
                    self.peek(),
                    Kind::Semicolon
                        | Kind::Comma
                        | Kind::OpenBrace
                        | Kind::Ellipsis
                        | Kind::Catch
                        | Kind::Greater
                        | Kind::AmpAmp
                );
            if kind == Kind::Semicolon || (kind == Kind::OpenBrace && !goes_on) {
                return self.at();
            }
        }
    }

    /// Skips a whole statement, and gives the token after it.
    pub fn skip_statement(&mut self) -> Result<At> {
        loop {
            self.skip_attributes()?;
            match self.peek() {
                Kind::OpenBrace => {
                    self.skip_brackets();
                    return Ok(self.at());
                }
                Kind::If => {
                    self.advance();
                    self.eat(Kind::Constexpr);
                    self.skip_parentheses()?;
                    self.nested(Self::skip_statement)?;
                    if !self.eat(Kind::Else) {
                        return Ok(self.at());
                    }
                }
                Kind::For | Kind::While | Kind::Switch | Kind::PragmaUnroll | Kind::PragmaContract => {
                    self.advance();
                    self.skip_parentheses()?;
                }
                Kind::Do => {
                    self.advance();
                    self.nested(Self::skip_statement)?;
                    return self.skip_simple_statement();
                }
                Kind::Try => {
                    self.advance();
                    self.skip_one();
                    return self.skip_handlers();
                }
                Kind::Identifier | Kind::Default if self.peek_ahead(1) == Kind::Colon => {
                    self.advance();
                    self.advance();
                }
                Kind::Case => {
                    self.statement()?;
                }
                _ => return self.skip_simple_statement(),
            }
        }
    }

    /// Skips any `catch` clauses, and gives the token after them.
    pub fn skip_handlers(&mut self) -> Result<At> {
        while self.eat(Kind::Catch) {
            self.skip_parentheses()?;
            self.require(Kind::OpenBrace)?;
            self.skip_brackets();
        }
        Ok(self.at())
    }

    fn skip_simple_statement(&mut self) -> Result<At> {
        self.skip_to_semicolon();
        self.expect(Kind::Semicolon).map(At::next)
    }

    pub(crate) fn skip_parentheses(&mut self) -> Result<At> {
        self.require(Kind::OpenParen)?;
        Ok(self.skip_brackets())
    }

    /// Ends the parse of a member of a class template. The enclosing template declaration takes it from here.
    pub(crate) fn give_up_on_member<T>(&mut self, name: &'a Path<'a>) -> Result<T> {
        self.out_of_line = Some(name);
        Err(SyntaxError::Other(name.last.at, "a member of a class template needs a template head"))
    }
}
