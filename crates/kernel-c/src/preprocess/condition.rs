//! The expressions of `#if` and `#elif`, in 64 bits.

use wavesmith_support::Result;

use super::Preprocessor;
use crate::literal;
use crate::parse::precedence;
use crate::token::{Kind, Name, Names, Token};

const MAX_DEPTH: u32 = 256;

#[derive(Clone, Copy)]
struct Number {
    bits: u64,
    is_unsigned: bool,
}

impl From<bool> for Number {
    fn from(holds: bool) -> Self {
        Self { bits: holds.into(), is_unsigned: false }
    }
}

impl Preprocessor<'_, '_> {
    pub(super) fn condition(&mut self, directive: &Token, mut line: &[Token]) -> Result<bool> {
        let mut tokens = Vec::with_capacity(line.len());
        while let Some(token) = line.split_off_first() {
            if self.names.spelling(token) != b"defined" {
                tokens.push(*token);
                continue;
            }
            let (name, len) = match line {
                [open, name, close, ..] if open.is("(") && close.is(")") => (name, 3),
                [name, ..] if name.kind == Kind::Word => (name, 1),
                _ => return Err(token.error("`defined` needs the name of a macro")),
            };
            let digit = if self.macros.contains(name.name) { b"1" } else { b"0" };
            tokens.push(Token::new(Kind::Number, self.names.intern(digit), token.loc));
            line = &line[len..];
        }
        let mut tokens = self.expanded(&tokens)?;
        tokens.push(Token::new(Kind::End, Name::NONE, directive.loc));
        let mut evaluator = Evaluator { tokens: &tokens, names: &self.names, depth: 0 };
        let value = evaluator.expression(0, true)?;
        match evaluator.tokens[0].kind {
            Kind::End => Ok(value.bits != 0),
            _ => Err(self.names.expected("an operator", &evaluator.tokens[0])),
        }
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

    fn expect(&mut self, text: &str) -> Result<()> {
        let token = self.take();
        if token.is(text) { Ok(()) } else { Err(self.names.expected(&format!("`{text}`"), &token)) }
    }

    /// Reads operators that bind more tightly than `outer`. What is not `live` may divide by zero.
    fn expression(&mut self, outer: u8, live: bool) -> Result<Number> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(self.tokens[0].error(format!("this is nested more than {MAX_DEPTH} deep")));
        }
        let mut left = self.operand(live)?;
        while precedence(self.tokens[0].text()) > outer {
            let operator = self.take();
            let is_decided = (operator.is("&&") && left.bits == 0) || (operator.is("||") && left.bits != 0);
            let right = self.expression(precedence(operator.text()), live && !is_decided)?;
            left = apply(operator.text(), left, right)
                .or((!live).then_some(left))
                .ok_or_else(|| operator.error("division by zero"))?;
        }
        if outer == 0 && self.tokens[0].is("?") {
            self.take();
            let yes = self.expression(0, live && left.bits != 0)?;
            self.expect(":")?;
            let no = self.expression(0, live && left.bits == 0)?;
            left = Number {
                bits: if left.bits != 0 { yes.bits } else { no.bits },
                is_unsigned: yes.is_unsigned || no.is_unsigned,
            };
        }
        self.depth -= 1;
        Ok(left)
    }

    fn operand(&mut self, live: bool) -> Result<Number> {
        let token = self.take();
        let text = self.names.spelling(&token);
        Ok(match (token.kind, token.text()) {
            (Kind::Number, _) => match literal::number(text).map_err(|message| token.error(message))? {
                (ty, _) if ty.is_float() => return Err(token.error("`#if` works on integers")),
                (_, bits) => Number {
                    bits,
                    is_unsigned: bits >> 63 != 0 || text.iter().any(|byte| byte | 0x20 == b'u'),
                },
            },
            (Kind::Character, _) => Number {
                bits: literal::character(text).map_err(|message| token.error(message))? as u64,
                is_unsigned: false,
            },
            (Kind::Word, word) => (word == "true").into(),
            (_, "(") => {
                let inner = self.expression(0, live)?;
                self.expect(")")?;
                inner
            }
            (_, operator @ ("+" | "-" | "~" | "!")) => {
                let a = self.expression(u8::MAX, live)?;
                match operator {
                    "-" => Number { bits: a.bits.wrapping_neg(), ..a },
                    "~" => Number { bits: !a.bits, ..a },
                    "!" => (a.bits == 0).into(),
                    _ => a,
                }
            }
            _ => return Err(self.names.expected("a value", &token)),
        })
    }
}

fn apply(operator: &str, left: Number, right: Number) -> Option<Number> {
    let is_unsigned = left.is_unsigned || (right.is_unsigned && !matches!(operator, "<<" | ">>"));
    let [a, b] = [left.bits, right.bits]
        .map(|bits| if is_unsigned { i128::from(bits) } else { i128::from(bits as i64) });
    let value = match operator {
        "+" => a + b,
        "-" => a - b,
        "*" => a.wrapping_mul(b),
        "/" => a.checked_div(b)?,
        "%" => a.checked_rem(b)?,
        "<<" => a << (b & 63),
        ">>" => a >> (b & 63),
        "&" => a & b,
        "|" => a | b,
        "^" => a ^ b,
        "&&" => return Some((a != 0 && b != 0).into()),
        "||" => return Some((a != 0 || b != 0).into()),
        "!=" => return Some((a != b).into()),
        "==" => return Some((a == b).into()),
        _ if a == b => return Some(operator.ends_with('=').into()),
        _ => return Some(((a < b) == operator.starts_with('<')).into()),
    };
    Some(Number { bits: value as u64, is_unsigned })
}
