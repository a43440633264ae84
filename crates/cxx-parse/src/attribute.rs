//! GNU attributes, `[[…]]` and `alignas`. Their arguments are skipped until something cares for them.

use smallvec::SmallVec;
use wavesmith_cxx_lex::Kind;

use crate::parser::{Parser, Result};
use crate::syntax::{Argument, Attribute};

pub(crate) type Attributes = SmallVec<[Attribute; 4]>;

impl<'a> Parser<'a, '_> {
    #[inline]
    pub(crate) fn at_attribute(&self) -> bool {
        match self.peek() {
            Kind::Attribute | Kind::Alignas => true,
            Kind::OpenBracket => self.peek_ahead(1) == Kind::OpenBracket,
            _ => false,
        }
    }

    #[inline]
    pub(crate) fn attributes(&mut self, found: &mut Attributes) -> Result<()> {
        while self.at_attribute() {
            self.attribute_list(found)?;
        }
        Ok(())
    }

    pub(crate) fn skip_attributes(&mut self) -> Result<()> {
        self.attributes(&mut Attributes::new())
    }

    fn attribute_list(&mut self, found: &mut Attributes) -> Result<()> {
        if self.peek() == Kind::Alignas {
            return self.attribute(found);
        }
        let open = if self.eat(Kind::Attribute) { Kind::OpenParen } else { Kind::OpenBracket };
        self.bracketed(open, |parser| {
            parser.bracketed(open, |parser| {
                if parser.eat(Kind::Using) {
                    parser.identifier()?;
                    parser.expect(Kind::Colon)?;
                }
                while !matches!(parser.peek(), Kind::CloseParen | Kind::CloseBracket) {
                    if !parser.eat(Kind::Comma) {
                        parser.attribute(found)?;
                    }
                }
                Ok(())
            })
        })
    }

    fn attribute(&mut self, found: &mut Attributes) -> Result<()> {
        if self.peek_ahead(1) == Kind::Scope {
            self.advance();
            self.advance();
        }
        if !self.peek().is_word() {
            return self.expected("an attribute");
        }
        let name = self.token().name;
        let at = self.advance();
        let arguments = (self.peek() == Kind::OpenParen).then(|| self.skip_brackets());
        found.push(Attribute { at, name, arguments });
        Ok(())
    }

    /// The arguments of an attribute or a trait, from their opening parenthesis.
    pub fn special_arguments(&mut self) -> Result<&'a [Argument<'a>]> {
        self.parenthesised_list(Self::argument)
    }
}
