//! Parses one operand: a register, a constant or an expression, with the modifiers around it.

use wavesmith_isa::Operand;
use wavesmith_support::{Loc, Result, bail};

use crate::cursor::{Cursor, Number, is_word_byte};
use crate::symbols::{Expr, Symbols};

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Kind {
    /// With `Some(true)` for `.h` and `Some(false)` for `.l`.
    Register(Operand, Option<bool>),
    Integer(i64),
    Float(f64),
    /// An expression whose value is not known yet.
    Later(Expr),
    Off,
}

#[derive(Clone, Copy)]
pub struct Argument {
    pub kind: Kind,
    pub loc: Loc,
    pub neg: bool,
    pub abs: bool,
    pub sext: bool,
    /// The code of the literal that `lit` or `lit64` asks for.
    pub literal: Option<u16>,
}

impl Argument {
    pub fn new(kind: Kind, loc: Loc) -> Self {
        Self { kind, loc, neg: false, abs: false, sext: false, literal: None }
    }

    pub fn is_plain(&self) -> bool {
        !(self.neg || self.abs || self.sext)
    }
}

/// A file of numbered registers: the code of its first, and how many it has at most.
#[derive(Clone, Copy)]
struct File(u16, i64);

const VGPRS: File = File(Operand::VGPR0, 256);
const SGPRS: File = File(0, Operand::VCC_LO as i64);

/// Splits a word such as `v12.h` into its file and the rest.
#[inline]
fn file_of(word: &str) -> Option<(File, &str)> {
    Some(match word.as_bytes() {
        [b'v', ..] => (VGPRS, &word[1..]),
        [b's', ..] => (SGPRS, &word[1..]),
        [b'a', b'c', b'c', ..] => (File(Operand::AGPR0, 256), &word[3..]),
        [b'a', ..] => (File(Operand::AGPR0, 256), &word[1..]),
        _ => (File(Operand::TTMP0, 16), word.strip_prefix("ttmp")?),
    })
}

/// The number and half in text such as `12.h`.
#[inline]
fn index_of(text: &str) -> Option<(i64, Option<bool>)> {
    let (digits, half) = match text.as_bytes() {
        [digits @ .., b'.', half @ (b'l' | b'h')] => (digits, Some(*half == b'h')),
        digits => (digits, None),
    };
    let step = |index: i64, digit: &u8| {
        digit.is_ascii_digit().then(|| (index * 10 + i64::from(digit - b'0')).min(1 << 32))
    };
    digits.first().and(digits.iter().try_fold(0, step)).map(|index| (index, half))
}

/// Whether an operand that is spelled `name` would not be read as a symbol.
pub fn is_reserved_word(name: &str) -> bool {
    file_of(name).is_some_and(|(_, rest)| index_of(rest).is_some())
        || Operand::from_name(name).is_some()
        || name == "off"
        || crate::instruction::is_flag(name)
}

fn at_register(cursor: &Cursor) -> bool {
    let word = cursor.peek_word();
    let mut after = *cursor;
    after.advance(word.len());
    cursor.peek() == b'['
        || file_of(word)
            .is_some_and(|(_, rest)| index_of(rest).is_some() || rest.is_empty() && after.peek() == b'[')
        || Operand::from_name(word).is_some()
}

/// Reads `v12`, `s7` or `v[4:7]`, as compilers write nearly every operand, without the general parser.
#[inline]
pub fn plain_register(cursor: &mut Cursor) -> Option<Operand> {
    let File(base, count) = match cursor.peek() {
        b'v' => VGPRS,
        b's' => SGPRS,
        _ => return None,
    };
    let (first, last, len) = if cursor.ahead(1) == b'[' {
        let (first, colon) = cursor.digits_ahead(2)?;
        if cursor.ahead(colon) != b':' {
            return None;
        }
        let (last, close) = cursor.digits_ahead(colon + 1)?;
        (first, last, (cursor.ahead(close) == b']').then_some(close + 1)?)
    } else {
        cursor.digits_ahead(1).map(|(index, len)| (index, index, len))?
    };
    (last < count && (first..first + 32).contains(&last) && !is_word_byte(cursor.ahead(len))).then(|| {
        cursor.advance(len);
        Operand::new(base + first as u16, (last - first + 1) as u8)
    })
}

impl Symbols {
    /// A register or a range of them, if `word`, which comes next, starts one.
    #[inline]
    pub fn register(&mut self, cursor: &mut Cursor, word: &str) -> Result<Option<Kind>> {
        let loc = cursor.loc();
        let mut after = *cursor;
        after.advance(word.len());
        let (File(base, count), first, last, half) = match file_of(word) {
            Some((file, "")) if after.eat(b'[') => {
                let first = self.integer(&mut after)?;
                let last = if after.eat(b':') { self.integer(&mut after)? } else { first };
                after.expect(b']')?;
                let half = [".l", ".h"].iter().position(|half| after.peek_word() == *half);
                after.advance(if half.is_some() { 2 } else { 0 });
                (file, first, last, half.map(|half| half == 1))
            }
            found => match found.and_then(|(file, rest)| Some((file, index_of(rest)?))) {
                Some((file, (index, half))) => (file, index, index, half),
                None => {
                    let named = Operand::from_name(word).inspect(|_| *cursor = after);
                    return Ok(named.map(|operand| Kind::Register(operand, None)));
                }
            },
        };
        // Whether a tuple may run past the last VGPR is the target's to say.
        if !(0..count).contains(&first) || base < Operand::VGPR0 && last >= count {
            bail!(loc, "these registers are numbered from 0 to {}", count - 1);
        } else if !(first..first + 32).contains(&last) {
            bail!(loc, "a range runs upwards and has at most 32 registers");
        } else if half.is_some() && (base != Operand::VGPR0 || first != last) {
            bail!(loc, "only a single VGPR has halves");
        }
        *cursor = after;
        Ok(Some(Kind::Register(Operand::new(base + first as u16, (last - first + 1) as u8), half)))
    }

    /// The registers between `[` and `]`.
    pub fn register_list(&mut self, cursor: &mut Cursor) -> Result<Vec<Operand>> {
        let mut list = Vec::new();
        cursor.expect(b'[')?;
        loop {
            let nested = cursor.eat(b'[');
            let Some(Kind::Register(register, None)) = self.register(cursor, cursor.peek_word())? else {
                return Err(cursor.expected("a register"));
            };
            list.push(register);
            if nested {
                cursor.expect(b']')?;
            }
            if !cursor.eat(b',') {
                return cursor.expect(b']').map(|()| list);
            }
        }
    }

    fn consecutive_registers(&mut self, cursor: &mut Cursor) -> Result<Kind> {
        let loc = cursor.loc();
        let list = self.register_list(cursor)?;
        let follows =
            |(index, register): (usize, &Operand)| *register == Operand::new(list[0].code + index as u16, 1);
        if list.len() > 32 || !list.iter().enumerate().all(follows) {
            bail!(loc, "a list holds up to 32 single registers with consecutive numbers");
        }
        Ok(Kind::Register(Operand::new(list[0].code, list.len() as u8), None))
    }

    /// An operand that may be wrapped in `-`, `|`, `neg`, `abs`, `sext`, `lit` or `lit64`.
    pub fn argument(&mut self, cursor: &mut Cursor) -> Result<Argument> {
        let mut argument = Argument::new(Kind::Off, cursor.loc());
        if let Some(value) = cursor.lone_integer() {
            return Ok(Argument { kind: Kind::Integer(value), ..argument });
        }
        if cursor.peek().is_ascii_alphabetic()
            && let Some(kind) = self.register(cursor, cursor.peek_word())?
        {
            return Ok(Argument { kind, ..argument });
        }
        let mut after_minus = *cursor;
        if after_minus.eat(b'-') {
            if after_minus.peek() == b'-' {
                bail!(argument.loc, "'--' is ambiguous; write neg(…) around a negative number");
            }
            argument.neg =
                after_minus.peek() == b'|' || after_minus.peek_word() == "abs" || at_register(&after_minus);
            if argument.neg {
                *cursor = after_minus;
            }
        }
        let mut parentheses = 0;
        let mut wraps = |cursor: &mut Cursor, name| cursor.eat_call(name).then(|| parentheses += 1).is_some();
        argument.sext = !argument.neg && wraps(cursor, "sext");
        argument.neg = argument.neg || !argument.sext && wraps(cursor, "neg");
        argument.abs = !argument.sext && wraps(cursor, "abs");
        let bars = !argument.abs && !argument.sext && cursor.eat(b'|');
        let literals = [("lit", Operand::LITERAL), ("lit64", Operand::LITERAL64)];
        argument.literal = literals.into_iter().find(|(name, _)| cursor.eat_call(name)).map(|(_, code)| code);
        argument.kind = self.bare_argument(cursor, bars && argument.literal.is_none())?;
        if argument.literal.is_some() {
            cursor.expect(b')')?;
        }
        if bars {
            argument.abs = true;
            cursor.expect(b'|')?;
        }
        for _ in 0..parentheses {
            cursor.expect(b')')?;
        }
        match argument.kind {
            Kind::Register(..) | Kind::Off if argument.literal.is_some() => {
                bail!(argument.loc, "only a number can be a literal")
            }
            Kind::Later(_) | Kind::Off if !argument.is_plain() => {
                bail!(argument.loc, "modifiers need a register or a known number")
            }
            _ => Ok(argument),
        }
    }

    fn bare_argument(&mut self, cursor: &mut Cursor, between_bars: bool) -> Result<Kind> {
        let word = cursor.peek_word();
        if word == "off" {
            cursor.advance(word.len());
            return Ok(Kind::Off);
        } else if cursor.peek() == b'[' {
            return self.consecutive_registers(cursor);
        } else if !word.is_empty()
            && let Some(register) = self.register(cursor, word)?
        {
            return Ok(register);
        }
        let mut after = *cursor;
        let negative = after.eat(b'-');
        let may_be_float = after.at_number()
            && after
                .rest()
                .bytes()
                .take_while(|byte| *byte != b',')
                .any(|byte| matches!(byte, b'.' | b'e' | b'E' | b'p' | b'P'));
        if may_be_float && let Ok(Number::Float(value)) = after.number() {
            *cursor = after;
            return Ok(Kind::Float(if negative { -value } else { value }));
        }
        let expr = if between_bars { self.term(cursor)? } else { self.expression(cursor)? };
        Ok(self.known(expr).map_or(Kind::Later(expr), Kind::Integer))
    }
}
