//! Splits text into words, strings and punctuation.

use std::str::FromStr;

use wavesmith_support::{Diagnostic, Loc, Result};

/// A position in the text. It always stands at a token or at the end, never in a space or a comment.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    text: &'a str,
    position: usize,
    /// Whether a line has ended since the last token.
    starts_line: bool,
}

fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '.' | '-')
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut cursor = Self { text, position: 0, starts_line: true };
        cursor.advance(0);
        cursor
    }

    fn rest(&self) -> &'a str {
        &self.text[self.position..]
    }

    fn advance(&mut self, bytes: usize) {
        self.position += bytes;
        self.starts_line = false;
        loop {
            let rest = self.rest();
            let skipped = match rest.bytes().next() {
                Some(b';') => rest.find('\n').unwrap_or(rest.len()),
                Some(byte) if byte.is_ascii_whitespace() => 1,
                _ => return,
            };
            self.starts_line |= rest.starts_with('\n');
            self.position += skipped;
        }
    }

    pub fn loc(&self) -> Loc {
        Loc::new(self.position)
    }

    pub fn is_at_end(&self) -> bool {
        self.rest().is_empty()
    }

    pub fn is_at_line_end(&self) -> bool {
        self.starts_line || self.is_at_end()
    }

    /// The error for finding something other than `what` here.
    pub fn expected(&self, what: &str) -> Box<Diagnostic> {
        let message = match (self.peek_word(), self.rest().chars().next()) {
            (_, None) => format!("expected {what}, but the text ends"),
            ("", Some(character)) => format!("expected {what}, found `{character}`"),
            (word, _) => format!("expected {what}, found `{word}`"),
        };
        Diagnostic::error(self.loc(), message)
    }

    /// Takes some punctuation, if it comes next.
    pub fn eat(&mut self, punctuation: &str) -> bool {
        let is_next = self.rest().starts_with(punctuation);
        if is_next {
            self.advance(punctuation.len());
        }
        is_next
    }

    pub fn expect(&mut self, punctuation: &str) -> Result<()> {
        if self.eat(punctuation) { Ok(()) } else { Err(self.expected(&format!("`{punctuation}`"))) }
    }

    /// The next name or number, which is empty if something else comes next.
    pub fn peek_word(&self) -> &'a str {
        let rest = self.rest();
        &rest[..rest.find(|character| !is_word_character(character)).unwrap_or(rest.len())]
    }

    /// Takes the next word, if `read` makes sense of it.
    pub fn eat_with<T>(&mut self, read: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let word = self.peek_word();
        let meaning = read(word)?;
        self.advance(word.len());
        Some(meaning)
    }

    pub fn expect_with<T>(&mut self, what: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        self.eat_with(read).ok_or_else(|| self.expected(what))
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.eat_with(|next| (next == word).then_some(())).is_some()
    }

    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(&format!("`{word}`"))) }
    }

    pub fn number<T: FromStr>(&mut self) -> Result<T> {
        self.expect_with("a number that fits here", |word| word.parse().ok())
    }

    /// Takes a name such as `b3`, and returns its number.
    pub fn eat_numbered(&mut self, prefix: &str) -> Option<u32> {
        self.eat_with(|word| word.strip_prefix(prefix)?.parse().ok())
    }

    /// Reads a string with the escapes that `<[u8]>::escape_ascii` writes.
    pub fn bytes(&mut self) -> Result<Vec<u8>> {
        let Some(contents) = self.rest().strip_prefix('"') else { return Err(self.expected("a string")) };
        let mut rest = contents.as_bytes();
        let mut bytes = Vec::new();
        loop {
            let (byte, length) = match *rest {
                [b'"', ..] => break,
                [] | [b'\n', ..] => return Err(Diagnostic::error(self.loc(), "this string does not end")),
                [b'\\', ..] => unescape(rest).ok_or_else(|| {
                    Diagnostic::error(Loc::new(self.text.len() - rest.len()), "this escape is unknown")
                })?,
                [byte, ..] => (byte, 1),
            };
            bytes.push(byte);
            rest = &rest[length..];
        }
        self.advance(self.rest().len() - rest.len() + 1);
        Ok(bytes)
    }

    pub fn string(&mut self) -> Result<String> {
        let loc = self.loc();
        String::from_utf8(self.bytes()?).map_err(|_| Diagnostic::error(loc, "this string is not UTF-8"))
    }

    /// Reads items with commas between them, up to and including `close`.
    pub fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }
}

/// The byte that an escape at the start of `text` stands for, and the length of the escape.
fn unescape(text: &[u8]) -> Option<(u8, usize)> {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    match text[1..] {
        [b'n', ..] => Some((b'\n', 2)),
        [b'r', ..] => Some((b'\r', 2)),
        [b't', ..] => Some((b'\t', 2)),
        [byte @ (b'\\' | b'"' | b'\''), ..] => Some((byte, 2)),
        [b'x', high, low, ..] => Some(((digit(high)? * 16 + digit(low)?) as u8, 4)),
        _ => None,
    }
}
