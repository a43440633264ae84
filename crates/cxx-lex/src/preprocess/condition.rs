//! The expressions of `#if` and `#elif`, in 64 bits.

use wavesmith_support::Result;

use super::state::Preprocessor;
use crate::literal::{self, Number, Quoted};
use crate::names::Names;
use crate::token::{Kind, Name, Token};

const MAX_DEPTH: u32 = 256;

#[derive(Clone, Copy)]
struct Value {
    bits: u64,
    is_unsigned: bool,
}

impl From<bool> for Value {
    fn from(holds: bool) -> Self {
        Self { bits: holds.into(), is_unsigned: false }
    }
}

impl Preprocessor<'_, '_> {
    pub(super) fn condition(&mut self, directive: &Token, line: &[Token]) -> Result<bool> {
        self.is_in_condition = true;
        let mut tokens = self.expanded(line)?;
        self.is_in_condition = false;
        tokens.push(Token::new(Kind::End, Name::NONE, directive.loc));
        let mut evaluator = Evaluator { tokens: &tokens, names: self.names(), depth: 0 };
        let value = evaluator.expression(0, true)?;
        if evaluator.tokens[0].kind != Kind::End {
            return Err(self.names().expected("an operator", &evaluator.tokens[0]));
        }
        self.recycle(tokens);
        Ok(value.bits != 0)
    }
}

/// How tightly a binary operator binds, and 0 for any other token.
fn precedence(operator: Kind) -> u8 {
    match operator {
        Kind::PipePipe => 1,
        Kind::AmpAmp => 2,
        Kind::Pipe => 3,
        Kind::Caret => 4,
        Kind::Amp => 5,
        Kind::EqualEqual | Kind::NotEqual => 6,
        Kind::Less | Kind::Greater | Kind::LessEqual | Kind::GreaterEqual => 7,
        Kind::ShiftLeft | Kind::ShiftRight => 8,
        Kind::Plus | Kind::Minus => 9,
        Kind::Star | Kind::Slash | Kind::Percent => 10,
        _ => 0,
    }
}

struct Evaluator<'a> {
    /// Never empty: the end is not consumed.
    tokens: &'a [Token],
    names: &'a Names,
    depth: u32,
}

impl Evaluator<'_> {
    fn take(&mut self) -> Token {
        let token = self.tokens[0];
        self.tokens = &self.tokens[usize::from(token.kind != Kind::End)..];
        token
    }

    fn expect(&mut self, kind: Kind) -> Result<()> {
        let token = self.take();
        if token.kind == kind {
            Ok(())
        } else {
            Err(self.names.expected(&format!("`{}`", kind.text()), &token))
        }
    }

    /// Reads operators that bind more tightly than `outer`. What is not live may divide by zero.
    fn expression(&mut self, outer: u8, is_live: bool) -> Result<Value> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(self.tokens[0].error(format!("this is nested more than {MAX_DEPTH} deep")));
        }
        let mut left = self.operand(is_live)?;
        while precedence(self.tokens[0].kind) > outer {
            let operator = self.take();
            let is_decided = matches!((operator.kind, left.bits), (Kind::AmpAmp, 0) | (Kind::PipePipe, 1..));
            let right = self.expression(precedence(operator.kind), is_live && !is_decided)?;
            match apply(operator.kind, left, right) {
                Some(value) => left = value,
                None if is_live => return Err(operator.error("division by zero")),
                None => {}
            }
        }
        if outer == 0 && self.tokens[0].kind == Kind::Question {
            self.take();
            let holds = left.bits != 0;
            let yes = self.expression(0, is_live && holds)?;
            self.expect(Kind::Colon)?;
            let no = self.expression(0, is_live && !holds)?;
            let bits = if holds { yes.bits } else { no.bits };
            left = Value { bits, is_unsigned: yes.is_unsigned || no.is_unsigned };
        }
        self.depth -= 1;
        Ok(left)
    }

    fn operand(&mut self, is_live: bool) -> Result<Value> {
        let token = self.take();
        let text = self.names.spelling(&token);
        Ok(match token.kind {
            Kind::Number => match literal::number(text).map_err(|message| token.error(message))? {
                (Number::Integer { value, is_unsigned, .. }, []) => {
                    Value { bits: value, is_unsigned: is_unsigned || i64::try_from(value).is_err() }
                }
                _ => return Err(token.error("`#if` works on integers")),
            },
            Kind::Character => {
                let (value, _) = Quoted::new(text).character().map_err(|message| token.error(message))?;
                Value { bits: value as u64, is_unsigned: false }
            }
            Kind::OpenParen => {
                let inner = self.expression(0, is_live)?;
                self.expect(Kind::CloseParen)?;
                inner
            }
            Kind::Plus | Kind::Minus | Kind::Tilde | Kind::Bang => {
                let value = self.expression(u8::MAX, is_live)?;
                match token.kind {
                    Kind::Minus => Value { bits: value.bits.wrapping_neg(), ..value },
                    Kind::Tilde => Value { bits: !value.bits, ..value },
                    Kind::Bang => (value.bits == 0).into(),
                    _ => value,
                }
            }
            word if word.is_word() => (word == Kind::True).into(),
            _ => return Err(self.names.expected("a value", &token)),
        })
    }
}

/// None for a division by zero.
fn apply(operator: Kind, left: Value, right: Value) -> Option<Value> {
    let is_shift = matches!(operator, Kind::ShiftLeft | Kind::ShiftRight);
    let is_unsigned = left.is_unsigned || (right.is_unsigned && !is_shift);
    let widened = |bits: u64| if is_unsigned { i128::from(bits) } else { i128::from(bits as i64) };
    let [a, b] = [left.bits, right.bits].map(widened);
    let number = |value: i128| Value { bits: value as u64, is_unsigned };
    Some(match operator {
        Kind::Plus => number(a + b),
        Kind::Minus => number(a - b),
        Kind::Star => number(a.wrapping_mul(b)),
        Kind::Slash => number(a.checked_div(b)?),
        Kind::Percent => number(a.checked_rem(b)?),
        Kind::ShiftLeft => number(a << (b & 63)),
        Kind::ShiftRight => number(a >> (b & 63)),
        Kind::Amp => number(a & b),
        Kind::Pipe => number(a | b),
        Kind::Caret => number(a ^ b),
        Kind::AmpAmp => (a != 0 && b != 0).into(),
        Kind::PipePipe => (a != 0 || b != 0).into(),
        Kind::EqualEqual => (a == b).into(),
        Kind::NotEqual => (a != b).into(),
        Kind::Less => (a < b).into(),
        Kind::Greater => (a > b).into(),
        Kind::LessEqual => (a <= b).into(),
        Kind::GreaterEqual => (a >= b).into(),
        _ => unreachable!("it has a precedence"),
    })
}
