//! Tokens, read in place. After each token the cursor skips to the start of the next.

use std::borrow::Cow;

use memchr::{memchr, memmem};
use wavesmith_support::{Diagnostic, Loc, Result};

use super::window::{self, AT_END, Window, has, is_gap, is_word, skip_usual_gap};
use crate::lower::lossy;

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub bytes: &'a [u8],
    pub pos: usize,
    /// The location of the first byte.
    base: u32,
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8], base: Loc) -> Self {
        Self { bytes, pos: 0, base: base.0 }
    }

    pub fn at(self, pos: usize) -> Self {
        Self { pos, ..self }
    }

    #[inline]
    pub fn loc(&self) -> Loc {
        Loc(self.base + self.pos as u32)
    }

    /// The byte at `pos`, or 0 past the end.
    #[inline]
    pub fn byte(&self, pos: usize) -> u8 {
        self.bytes.get(pos).copied().unwrap_or(0)
    }

    #[inline]
    pub fn peek(&self) -> u8 {
        self.byte(self.pos)
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.bytes.get(self.pos..).unwrap_or(&[])
    }

    pub fn is_done(&self) -> bool {
        self.pos >= self.bytes.len()
    }

    /// The bytes from the cursor on, unless the text ends too soon.
    #[inline(always)]
    pub fn full_window(&self) -> Option<&'a Window> {
        // No text is longer than a location can count, and this way the sum cannot overflow.
        let start = self.pos as u32 as usize;
        self.bytes.get(start..start + size_of::<Window>())?.first_chunk()
    }

    /// The bytes from the cursor on, or [`AT_END`].
    #[inline(always)]
    pub fn window(&self) -> &'a Window {
        self.full_window().unwrap_or(AT_END)
    }

    /// Moves past the token that ends at `end` in the cursor's `window`.
    #[inline(always)]
    pub fn pass(&mut self, window: &Window, end: usize) {
        let next = skip_usual_gap(window, end);
        self.pos += next;
        if is_gap(window[next]) {
            self.skip_gap();
        }
    }

    /// The same, where a space is known to stand at `end`.
    #[inline(always)]
    pub fn pass_space(&mut self, window: &Window, end: usize) {
        self.pos += end + 1;
        if is_gap(window[end + 1]) {
            self.skip_gap();
        }
    }

    /// Moves to the first token at or after `pos`.
    #[inline(never)]
    pub fn resume(&mut self, pos: usize) {
        self.pos = pos;
        self.pass(self.window(), 0);
    }

    #[cold]
    #[inline(never)]
    fn skip_gap(&mut self) {
        loop {
            match self.rest() {
                [b';', ..] => self.pos = self.line_end(),
                [b'/', b'*', rest @ ..] => {
                    self.pos += memmem::find(rest, b"*/").map_or(rest.len() + 2, |end| end + 4)
                }
                rest if rest.starts_with(&[b' '; 8]) => self.pos += 8,
                [b' ' | b'\t' | b'\r' | b'\n', ..] => self.pos += 1,
                _ => return,
            }
        }
    }

    pub fn line_end(&self) -> usize {
        memchr(b'\n', self.rest()).map_or(self.bytes.len(), |offset| self.pos + offset)
    }

    /// Reads the token `byte` if it comes next, and says whether it did.
    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.resume(self.pos + 1);
        }
        found
    }

    #[inline]
    pub fn expect(&mut self, byte: u8) -> Result<()> {
        if self.eat(byte) { Ok(()) } else { Err(self.expected_token(&[byte])) }
    }

    /// Reads `text` if it comes, and the next token follows it directly. False may also mean another spelling.
    #[inline(always)]
    pub fn eat_exactly<const N: usize>(&mut self, text: &[u8; N]) -> bool {
        let found = self.full_window().is_some_and(|window| has(window, 0, text) && !is_gap(window[N]));
        if found {
            self.pos += N;
        }
        found
    }

    #[inline(always)]
    pub fn comma(&mut self) -> Result<()> {
        if self.eat_exactly(b", ") { Ok(()) } else { self.expect(b',') }
    }

    #[inline]
    pub fn word_end(&self, start: usize) -> usize {
        let mut pos = start;
        // Whole chunks need no check for the end of the text at each byte.
        while let Some(chunk) = self.bytes.get(pos..).and_then(<[u8]>::first_chunk::<16>) {
            if let Some(len) = chunk.iter().position(|&byte| !is_word(byte)) {
                return pos + len;
            }
            pos += chunk.len();
        }
        while is_word(self.byte(pos)) {
            pos += 1;
        }
        pos
    }

    #[inline(never)]
    pub fn peek_word(&self) -> &'a [u8] {
        self.bytes.get(self.pos..self.word_end(self.pos)).unwrap_or(&[])
    }

    /// The next word, which is empty if something else comes.
    #[inline]
    pub fn word(&mut self) -> &'a [u8] {
        let word = self.peek_word();
        self.resume(self.pos + word.len());
        word
    }

    #[inline(always)]
    pub fn at_word(&self, word: &str) -> bool {
        self.rest().starts_with(word.as_bytes()) && !is_word(self.byte(self.pos + word.len()))
    }

    #[inline(always)]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let found = self.at_word(word);
        if found {
            self.resume(self.pos + word.len());
        }
        found
    }

    #[inline(always)]
    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected_token(word.as_bytes())) }
    }

    /// The value and the end of up to 19 digits at `pos`, which cannot overflow.
    #[inline]
    pub fn digits(&self, start: usize) -> (u64, usize) {
        let mut value = 0;
        let mut pos = start;
        while pos - start < 19 && self.byte(pos).is_ascii_digit() {
            value = value * 10 + u64::from(self.byte(pos) - b'0');
            pos += 1;
        }
        (value, pos)
    }

    #[inline]
    pub fn number(&mut self) -> Result<u64> {
        let window = self.window();
        let Some((value, end)) = window::number::<6>(window, 0) else { return self.any_number() };
        self.pass(window, end);
        Ok(value)
    }

    fn any_number(&mut self) -> Result<u64> {
        let (value, end) = self.digits(self.pos);
        if end == self.pos || self.byte(end).is_ascii_digit() {
            return Err(self.expected("a number"));
        }
        self.resume(end);
        Ok(value)
    }

    /// What lies between two quotes, with its escapes.
    pub fn raw_string(&mut self) -> Result<&'a [u8]> {
        let [b'"', rest @ ..] = self.rest() else { return Err(self.expected("a string")) };
        let len = memchr(b'"', rest).ok_or_else(|| self.error("this string has no end"))?;
        self.resume(self.pos + len + 2);
        Ok(&rest[..len])
    }

    pub fn string(&mut self) -> Result<Cow<'a, [u8]>> {
        self.raw_string().map(unescape)
    }

    pub fn text(&mut self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.string()?).into_owned())
    }

    /// The name after a sigil such as `@`, with its escapes.
    pub fn name(&mut self) -> Result<&'a [u8]> {
        self.pos += 1;
        match self.peek() {
            b'"' => self.raw_string(),
            byte if is_word(byte) => Ok(self.word()),
            _ => Err(self.expected("a name")),
        }
    }

    /// Skips one token, or a bracket with all that it holds.
    pub fn skip_item(&mut self) -> Result<()> {
        let start = *self;
        let mut depth = 0usize;
        loop {
            match self.peek() {
                _ if self.is_done() => return Err(start.error("the input ends before this is complete")),
                b'"' => drop(self.raw_string()?),
                byte if is_word(byte) => drop(self.word()),
                byte => {
                    match byte {
                        b'(' | b'[' | b'{' => depth += 1,
                        b')' | b']' | b'}' => depth = depth.saturating_sub(1),
                        _ => {}
                    }
                    self.resume(self.pos + 1);
                }
            }
            if depth == 0 {
                return Ok(());
            }
        }
    }

    #[cold]
    pub fn error(&self, message: impl Into<String>) -> Box<Diagnostic> {
        Diagnostic::error(self.loc(), message)
    }

    #[cold]
    fn expected_token(&self, token: &[u8]) -> Box<Diagnostic> {
        self.expected(&format!("`{}`", token.escape_ascii()))
    }

    #[cold]
    pub fn expected(&self, what: &str) -> Box<Diagnostic> {
        let token = &self.rest()[..self.peek_word().len().clamp(1, 40).min(self.rest().len())];
        self.error(match token {
            [] => format!("expected {what}, found the end of the input"),
            _ => format!("expected {what}, found `{}`", token.escape_ascii()),
        })
    }
}

/// Replaces `\\` and `\XX`.
pub fn unescape(raw: &[u8]) -> Cow<'_, [u8]> {
    if !raw.contains(&b'\\') {
        return Cow::Borrowed(raw);
    }
    let digit = |byte: u8| char::from(byte).to_digit(16).unwrap_or(0) as u8;
    let mut bytes = Vec::with_capacity(raw.len());
    let mut rest = raw;
    loop {
        let (byte, len) = match *rest {
            [] => return Cow::Owned(bytes),
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => {
                (digit(high) << 4 | digit(low), 3)
            }
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[len..];
    }
}

/// The name of a symbol, without its escapes.
pub fn owned_name(raw: &[u8]) -> String {
    let name = unescape(raw);
    // A leading 1 asks that the name be used as it stands, which it always is here.
    lossy(name.strip_prefix(b"\x01").unwrap_or(&name)).into_owned()
}
