//! Reads the tokens of one line.

use wavesmith_support::{Diagnostic, Loc, Result, bail};

/// ASCII's "substitute". It is harmless in a comment, and an error anywhere else.
pub const NOT_UTF8: u8 = 0x1a;

/// Where a line was written. A line from a macro may have grown since.
#[derive(Clone, Copy)]
pub struct Origin {
    pub start: Loc,
    pub len: u32,
}

#[derive(Clone, Copy)]
pub enum Number {
    Integer(i64),
    Float(f64),
}

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    text: &'a str,
    /// Never at a blank or a comment.
    at: usize,
    origin: Origin,
}

const WORD_BYTES: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$');
        byte += 1;
    }
    table
};

#[inline]
pub fn is_word_byte(byte: u8) -> bool {
    WORD_BYTES[usize::from(byte)]
}

impl<'a> Cursor<'a> {
    #[inline]
    pub fn new(text: &'a str, origin: Origin) -> Self {
        let mut cursor = Self { text, at: 0, origin };
        cursor.advance(0);
        if cursor.peek() == b'#' {
            cursor.at = text.len();
        }
        cursor
    }

    /// The byte `ahead` places on, or 0 past the end.
    #[inline]
    pub fn ahead(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.at + ahead).copied().unwrap_or(0)
    }

    #[inline]
    pub fn peek(&self) -> u8 {
        self.ahead(0)
    }

    /// Steps over `len` bytes and the blanks and comments after them.
    #[inline(always)]
    pub fn advance(&mut self, len: usize) {
        self.at += len;
        self.at += usize::from(self.peek() == b' ');
        if matches!(self.peek(), 1..=b' ' | b';' | b'/') {
            self.skip_blanks();
        }
    }

    fn skip_blanks(&mut self) {
        loop {
            match self.peek() {
                b' ' | b'\t' | b'\r' | b'\x0c' => self.at += 1,
                b';' => self.at = self.text.len(),
                b'/' if self.ahead(1) == b'/' => self.at = self.text.len(),
                b'/' if self.ahead(1) == b'*' => match self.text[self.at + 2..].find("*/") {
                    Some(len) => self.at += len + 4,
                    None => return,
                },
                _ => return,
            }
        }
    }

    #[inline]
    pub fn at_end(&self) -> bool {
        self.at >= self.text.len()
    }

    #[inline]
    pub fn loc(&self) -> Loc {
        if self.origin.start.is_none() {
            return Loc::NONE;
        }
        Loc::new(self.origin.start.index() + self.at.min(self.origin.len as usize))
    }

    /// What is left of the line, with any comment.
    #[inline]
    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    pub fn skip_line(&mut self) {
        self.at = self.text.len();
    }

    /// Whether a blank comes just before the next token.
    pub fn follows_blank(&self) -> bool {
        self.text.as_bytes()[..self.at].last().is_some_and(u8::is_ascii_whitespace)
    }

    #[inline(always)]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.advance(1);
        }
        found
    }

    #[inline]
    pub fn expect(&mut self, byte: u8) -> Result<()> {
        if self.eat(byte) { Ok(()) } else { Err(self.expected(&format!("'{}'", char::from(byte)))) }
    }

    pub fn expect_end(&self) -> Result<()> {
        if self.at_end() { Ok(()) } else { Err(self.expected("the end of the line")) }
    }

    #[cold]
    pub fn expected(&self, what: &str) -> Box<Diagnostic> {
        let found = match (self.token(), self.rest().chars().next()) {
            (_, None) => "the end of the line".into(),
            ("", Some('/')) if self.ahead(1) == b'*' => "a comment that does not end".into(),
            ("", Some(other)) if !other.is_ascii_graphic() => {
                format!("the character U+{:04X}", u32::from(other))
            }
            ("", Some(other)) => format!("'{other}'"),
            (word, _) => format!("'{word}'"),
        };
        Diagnostic::error(self.loc(), format!("expected {what}, but found {found}"))
    }

    /// The run of letters and digits that comes next.
    #[inline]
    fn token(&self) -> &'a str {
        let rest = self.rest();
        &rest[..rest.bytes().position(|byte| !is_word_byte(byte)).unwrap_or(rest.len())]
    }

    #[inline]
    pub fn at_number(&self) -> bool {
        self.peek().is_ascii_digit() || self.peek() == b'.' && self.ahead(1).is_ascii_digit()
    }

    /// The identifier that comes next, which is empty if there is none.
    #[inline]
    pub fn peek_word(&self) -> &'a str {
        if self.at_number() { "" } else { self.token() }
    }

    pub fn word(&mut self, what: &str) -> Result<&'a str> {
        let word = self.peek_word();
        if word.is_empty() {
            return Err(self.expected(what));
        }
        self.advance(word.len());
        Ok(word)
    }

    /// A word that may start with a digit, such as `2D`.
    pub fn any_word(&mut self) -> &'a str {
        let word = self.token();
        self.advance(word.len());
        word
    }

    /// Takes `name(`, if that comes next.
    #[inline]
    pub fn eat_call(&mut self, name: &str) -> bool {
        let mut after = *self;
        let found = self.rest().starts_with(name) && {
            after.advance(name.len());
            after.eat(b'(')
        };
        if found {
            *self = after;
        }
        found
    }

    /// A symbol's name, which may be in quotes.
    pub fn name(&mut self) -> Result<std::borrow::Cow<'a, str>> {
        if self.peek() == b'"' { Ok(self.text_string()?.into()) } else { Ok(self.word("a name")?.into()) }
    }

    pub fn text_string(&mut self) -> Result<String> {
        let loc = self.loc();
        String::from_utf8(self.string()?).map_err(|_| Diagnostic::error(loc, "this string is not UTF-8"))
    }

    pub fn string(&mut self) -> Result<Vec<u8>> {
        if self.peek() != b'"' {
            return Err(self.expected("a string"));
        }
        let start = self.loc();
        let mut bytes = Vec::new();
        self.at += 1;
        while self.peek() != b'"' {
            if self.at_end() {
                bail!(start, "this string does not end");
            }
            bytes.push(self.character()?);
        }
        self.advance(1);
        Ok(bytes)
    }

    /// One byte of a string or character constant, which may be an escape.
    fn character(&mut self) -> Result<u8> {
        let loc = self.loc();
        let first = self.peek();
        let second = self.ahead(1);
        let mut digits = |skip: usize, radix: u32, most: usize| {
            let digits = self.text.as_bytes()[self.at + skip..].iter().take(most);
            let values: Vec<_> = digits.map_while(|byte| char::from(*byte).to_digit(radix)).collect();
            self.at += skip + values.len();
            values.iter().fold(0u8, |value, digit| value.wrapping_mul(radix as u8).wrapping_add(*digit as u8))
        };
        let (byte, len) = match (first, second) {
            (b'\\', b'0'..=b'7') => return Ok(digits(1, 8, 3)),
            (b'\\', b'x' | b'X') => return Ok(digits(2, 16, usize::MAX)),
            (b'\\', b'b') => (8, 2),
            (b'\\', b'f') => (12, 2),
            (b'\\', b'n') => (b'\n', 2),
            (b'\\', b'r') => (b'\r', 2),
            (b'\\', b't') => (b'\t', 2),
            (b'\\', b'"' | b'\'' | b'\\') => (second, 2),
            (b'\\', _) => bail!(loc, "unknown escape sequence"),
            (NOT_UTF8, _) => {
                bail!(loc, "this byte is not UTF-8; write it as an escape such as \\xe9")
            }
            _ => (first, 1),
        };
        self.at += len;
        Ok(byte)
    }

    /// A constant such as `'a'`.
    pub fn character_constant(&mut self) -> Result<u8> {
        let start = *self;
        self.at += 1;
        let byte = if self.peek().is_ascii() && !self.at_end() { self.character()? } else { 0 };
        if self.peek() != b'\'' {
            bail!(start.loc(), "a character constant holds one ASCII character");
        }
        self.advance(1);
        Ok(byte)
    }

    /// The short decimal number that starts `ahead` places on, and where it ends.
    #[inline]
    pub fn digits_ahead(&self, ahead: usize) -> Option<(i64, usize)> {
        let mut value = 0;
        let mut end = ahead;
        while self.ahead(end).is_ascii_digit() && end < ahead + 15 {
            value = value * 10 + i64::from(self.ahead(end) - b'0');
            end += 1;
        }
        // A leading zero would make it octal.
        (end > ahead && (end == ahead + 1 || self.ahead(ahead) != b'0')).then_some((value, end))
    }

    /// Takes a decimal or hexadecimal integer that is a whole expression, as most are.
    #[inline]
    pub fn lone_integer(&mut self) -> Option<i64> {
        let (value, len) = if self.peek() == b'0' && self.ahead(1) == b'x' {
            let digits = (2..17).map_while(|ahead| char::from(self.ahead(ahead)).to_digit(16));
            Some(digits.fold((0, 2), |(value, len), digit| (value << 4 | i64::from(digit), len + 1)))
                .filter(|found| found.1 > 2)?
        } else {
            self.digits_ahead(0)?
        };
        let mut after = *self;
        after.advance(len);
        let ends = after.at_end()
            || matches!(after.peek(), b',' | b')' | b']')
            || after.at > self.at + len && after.peek().is_ascii_alphabetic();
        ends.then(|| {
            *self = after;
            value
        })
    }

    pub fn number(&mut self) -> Result<Number> {
        let mut token = self.token();
        let loc = self.loc();
        let (radix, digits) = match token.as_bytes() {
            [b'0', b'x' | b'X', ..] => (16, &token[2..]),
            [b'0', b'b' | b'B', _, ..] => (2, &token[2..]),
            [b'0', _, ..] => (8, token),
            _ => (10, token),
        };
        if let Ok(value) = u64::from_str_radix(digits.trim_end_matches(['U', 'L', 'u', 'l']), radix) {
            self.advance(token.len());
            return Ok(Number::Integer(value as i64));
        }
        let exponent = if radix == 16 { ['p', 'P'] } else { ['e', 'E'] };
        if token.ends_with(exponent) && matches!(self.ahead(token.len()), b'+' | b'-') {
            let signed = token.len() + 1;
            token =
                &self.rest()[..signed + self.rest()[signed..].bytes().take_while(u8::is_ascii_digit).count()];
        }
        let value = match token.strip_suffix(['h', 'H']) {
            Some(digits) => u64::from_str_radix(digits, 16).ok().map(|value| Number::Integer(value as i64)),
            None if radix == 16 => hex_float(&token[2..]).map(Number::Float),
            None if token.contains(['.', 'e', 'E']) => token.parse().ok().map(Number::Float),
            None => None,
        };
        self.advance(token.len());
        value.ok_or_else(|| Diagnostic::error(loc, format!("'{token}' is not a number of at most 64 bits")))
    }
}

/// The value of text such as `1.8p-3`.
fn hex_float(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let significand = u128::from_str_radix(&[whole, fraction].concat(), 16).ok()?;
    let exponent = exponent.parse::<i32>().ok()?.saturating_sub(4 * fraction.len() as i32).clamp(-2000, 2000);
    // In two steps, so that neither factor overflows before the product does.
    Some(significand as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}
