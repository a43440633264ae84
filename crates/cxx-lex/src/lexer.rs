//! Splits text into preprocessing tokens.

use wavesmith_support::Loc;

use crate::keywords::Language;
use crate::names::Names;
use crate::scan;
use crate::token::{Kind, Marks, Name, Token};

/// The spelling of the [`Kind::Stray`] that takes the rest of its file.
pub(crate) const UNCLOSED_COMMENT: &[u8] = b"/*";

/// Longer integers mostly stand in tables and seldom repeat, so interning them would only fill the hash table.
const LONGEST_USUAL_NUMBER: usize = 6;

/// A place between two tokens of a text.
#[derive(Clone, Copy)]
pub(crate) struct Cursor {
    pub offset: usize,
    /// Those of the next token, as far as they are known.
    pub marks: Marks,
}

impl Cursor {
    pub const START: Self = Self { offset: 0, marks: Marks::STARTS_LINE };
}

pub(crate) struct Lexer<'a> {
    pub text: &'a [u8],
    /// The location of the text's first byte.
    pub base: Loc,
    pub language: Language,
    pub cursor: Cursor,
}

/// The punctuator that each byte is whatever follows it, or else [`Kind::Stray`].
static LONE_PUNCTUATORS: [Kind; 256] = {
    use Kind::*;
    let mut table = [Stray; 256];
    let mut kinds = [
        OpenParen,
        CloseParen,
        OpenBracket,
        CloseBracket,
        OpenBrace,
        CloseBrace,
        Comma,
        Semicolon,
        Question,
        Tilde,
    ]
    .as_slice();
    while let [kind, rest @ ..] = kinds {
        table[kind.text().as_bytes()[0] as usize] = *kind;
        kinds = rest;
    }
    table
};

/// The kind and length of any other punctuator that starts `text`.
#[inline(always)]
fn punctuator(text: &[u8], language: Language) -> Option<(Kind, usize)> {
    Some(match text {
        [b'.', b'.', b'.', ..] => (Kind::Ellipsis, 3),
        [b'.', b'*', ..] if language.contains(Language::CXX) => (Kind::DotStar, 2),
        [b'.', b'0'..=b'9', ..] => return None,
        [b'.', ..] => (Kind::Dot, 1),
        [b'-', b'>', b'*', ..] if language.contains(Language::CXX) => (Kind::ArrowStar, 3),
        [b'-', b'>', ..] => (Kind::Arrow, 2),
        [b'-', b'-', ..] => (Kind::MinusMinus, 2),
        [b'-', b'=', ..] => (Kind::MinusAssign, 2),
        [b'-', ..] => (Kind::Minus, 1),
        [b'+', b'+', ..] => (Kind::PlusPlus, 2),
        [b'+', b'=', ..] => (Kind::PlusAssign, 2),
        [b'+', ..] => (Kind::Plus, 1),
        [b'*', b'=', ..] => (Kind::StarAssign, 2),
        [b'*', ..] => (Kind::Star, 1),
        [b'/', b'=', ..] => (Kind::SlashAssign, 2),
        [b'/', ..] => (Kind::Slash, 1),
        [b'%', b'=', ..] => (Kind::PercentAssign, 2),
        [b'%', b'>', ..] => (Kind::CloseBrace, 2),
        [b'%', b':', b'%', b':', ..] => (Kind::HashHash, 4),
        [b'%', b':', ..] => (Kind::Hash, 2),
        [b'%', ..] => (Kind::Percent, 1),
        [b'&', b'&', ..] => (Kind::AmpAmp, 2),
        [b'&', b'=', ..] => (Kind::AmpAssign, 2),
        [b'&', ..] => (Kind::Amp, 1),
        [b'|', b'|', ..] => (Kind::PipePipe, 2),
        [b'|', b'=', ..] => (Kind::PipeAssign, 2),
        [b'|', ..] => (Kind::Pipe, 1),
        [b'^', b'=', ..] => (Kind::CaretAssign, 2),
        [b'^', ..] => (Kind::Caret, 1),
        [b'!', b'=', ..] => (Kind::NotEqual, 2),
        [b'!', ..] => (Kind::Bang, 1),
        [b'=', b'=', ..] => (Kind::EqualEqual, 2),
        [b'=', ..] => (Kind::Assign, 1),
        [b':', b':', ..] => (Kind::Scope, 2),
        [b':', b'>', ..] => (Kind::CloseBracket, 2),
        [b':', ..] => (Kind::Colon, 1),
        [b'#', b'#', ..] => (Kind::HashHash, 2),
        [b'#', ..] => (Kind::Hash, 1),
        [b'<', b'<', b'=', ..] => (Kind::ShiftLeftAssign, 3),
        [b'<', b'<', ..] => (Kind::ShiftLeft, 2),
        [b'<', b'=', b'>', ..] if language.contains(Language::CXX20) => (Kind::Spaceship, 3),
        [b'<', b'=', ..] => (Kind::LessEqual, 2),
        [b'<', b'%', ..] => (Kind::OpenBrace, 2),
        // `vector<::name>` has no digraph.
        [b'<', b':', b':', next, ..] if !matches!(next, b':' | b'>') => (Kind::Less, 1),
        [b'<', b':', ..] => (Kind::OpenBracket, 2),
        [b'<', ..] => (Kind::Less, 1),
        [b'>', b'>', b'=', ..] => (Kind::ShiftRightAssign, 3),
        [b'>', b'>', ..] => (Kind::ShiftRight, 2),
        [b'>', b'=', ..] => (Kind::GreaterEqual, 2),
        [b'>', ..] => (Kind::Greater, 1),
        _ => return None,
    })
}

impl Lexer<'_> {
    /// Passes over white space and comments, and gives the byte after them. A comment that is never closed stays.
    #[inline(always)]
    fn skip_space<const CROSSES_LINES: bool>(&mut self) -> Option<u8> {
        let cursor = &mut self.cursor;
        // One space or none is all but random, so it must not be a branch.
        let is_spaced = *self.text.get(cursor.offset)? == b' ';
        cursor.offset += usize::from(is_spaced);
        cursor.marks |= if is_spaced { Marks::AFTER_SPACE } else { Marks::empty() };
        loop {
            let byte = *self.text.get(cursor.offset)?;
            if byte > b' ' && byte != b'/' && byte != b'\\' {
                return Some(byte);
            }
            let rest = &self.text[cursor.offset..];
            cursor.offset += match *rest {
                [b'\r' | b'\n', ..] if CROSSES_LINES => {
                    cursor.marks |= Marks::STARTS_LINE;
                    1 + scan::spaces(&rest[1..])
                }
                [b' ' | b'\t' | b'\x0b' | b'\x0c', ..] => 1 + scan::spaces(&rest[1..]),
                [b'/', b'/', ..] => scan::line_comment(rest),
                [b'/', b'*', ..] => match scan::block_comment(rest) {
                    Some(len) => len,
                    None => return Some(byte),
                },
                _ if scan::splice(rest) > 0 => {
                    cursor.offset += scan::splice(rest);
                    continue;
                }
                _ => return Some(byte),
            };
            cursor.marks |= Marks::AFTER_SPACE;
        }
    }

    /// Passes over white space and comments, and says whether the text ends there.
    pub fn skip_to_token(&mut self) -> bool {
        self.skip_space::<true>().is_none()
    }

    /// The next token, or [`Kind::End`].
    #[inline(always)]
    pub fn next(&mut self, names: &mut Names) -> Token {
        match self.skip_space::<true>() {
            Some(first) => self.token(first, names),
            None => Token::new(Kind::End, Name::NONE, self.loc()),
        }
    }

    /// The next token, unless the line ends first.
    pub fn next_in_line(&mut self, names: &mut Names) -> Option<Token> {
        match self.skip_space::<false>()? {
            b'\r' | b'\n' => None,
            b'/' if self.text[self.cursor.offset..].starts_with(UNCLOSED_COMMENT) => None,
            first => Some(self.token(first, names)),
        }
    }

    pub fn skip_line(&mut self) {
        self.cursor.offset = scan::line_end(self.text, self.cursor.offset, self.language);
    }

    /// Passes over whole lines up to a directive, and then over its `#`. False if there is none.
    pub fn skip_to_directive(&mut self) -> bool {
        while self.skip_space::<true>().is_some() {
            let rest = &self.text[self.cursor.offset..];
            if rest.starts_with(UNCLOSED_COMMENT) {
                break;
            }
            if let Some((Kind::Hash, len)) = punctuator(rest, self.language) {
                self.cursor = Cursor { offset: self.cursor.offset + len, marks: Marks::empty() };
                return true;
            }
            self.skip_line();
        }
        false
    }

    #[inline]
    pub fn loc(&self) -> Loc {
        Loc(self.base.0 + self.cursor.offset as u32)
    }

    #[inline(always)]
    fn token(&mut self, first: u8, names: &mut Names) -> Token {
        let rest = &self.text[self.cursor.offset..];
        let lone = LONE_PUNCTUATORS[usize::from(first)];
        let (kind, name, len) = if first.is_ascii_alphabetic() || first == b'_' {
            let len = scan::plain_word(rest);
            if matches!(rest.get(len), Some(b'"' | b'\'' | b'\\' | b'$' | 0x80..)) {
                literal_or_rare(rest, self.language, names)
            } else {
                let name = names.intern_start(rest, len);
                (names.entry(name).kind(self.language), name, len)
            }
        } else if lone != Kind::Stray {
            (lone, Name::NONE, 1)
        } else {
            match punctuator(rest, self.language) {
                Some((kind, len)) if !rest.starts_with(UNCLOSED_COMMENT) => (kind, Name::NONE, len),
                _ => literal_or_rare(rest, self.language, names),
            }
        };
        let token = Token { marks: self.cursor.marks, ..Token::new(kind, name, self.loc()) };
        self.cursor = Cursor { offset: self.cursor.offset + len, marks: Marks::empty() };
        token
    }
}

/// The kind, spelling and length of the literal, unusual word or stray byte that starts `text`.
#[inline(never)]
fn literal_or_rare(text: &[u8], language: Language, names: &mut Names) -> (Kind, Name, usize) {
    if matches!(text[0], b'0'..=b'9' | b'.') {
        let len = scan::number(text, language);
        let is_table_entry = len > LONGEST_USUAL_NUMBER && len == scan::plain_word(text);
        let name =
            if is_table_entry { names.add_unique(&text[..len]) } else { intern_joined(text, len, names) };
        return (Kind::Number, name, len);
    }
    if text.starts_with(UNCLOSED_COMMENT) {
        return (Kind::Stray, names.intern(UNCLOSED_COMMENT), text.len());
    }
    let (word, rest) = text.split_at(scan::word(text));
    let is_cxx = language.contains(Language::CXX);
    let is_raw = is_cxx && scan::is_raw_prefix(word);
    let is_prefix = matches!(word, b"" | b"L") || (is_cxx && matches!(word, b"u" | b"U" | b"u8"));
    let (kind, quoted) = match rest {
        [b'"', ..] if is_raw => (Kind::String, scan::raw_string(rest)),
        [b'"', ..] if is_prefix => (Kind::String, scan::quoted(rest)),
        [b'\'', ..] if is_prefix => (Kind::Character, scan::quoted(rest)),
        _ if word.is_empty() => return (Kind::Stray, names.intern(&text[..1]), 1),
        _ => {
            let name = intern_joined(text, word.len(), names);
            return (names.entry(name).kind(language), name, word.len());
        }
    };
    let mut len = match quoted {
        Ok(len) => word.len() + len,
        Err(passed) => return (Kind::Stray, names.intern(&text[..word.len() + passed]), word.len() + passed),
    };
    // Any other word after a literal is a macro, as in `"%"PRId64`.
    let suffix = &text[len..][..scan::plain_word(&text[len..])];
    let is_standard_operator =
        len == 2 && matches!(suffix, b"h" | b"min" | b"ms" | b"us" | b"ns" | b"i" | b"if" | b"il");
    if is_cxx && (is_standard_operator || matches!(suffix, [b'_', ..] | b"s" | b"sv")) {
        len += suffix.len();
    }
    (kind, if is_raw { names.intern(&text[..len]) } else { intern_joined(text, len, names) }, len)
}

/// Interns the first `len` bytes of `text`, without their splices.
#[inline]
fn intern_joined(text: &[u8], len: usize, names: &mut Names) -> Name {
    if text[..len].iter().any(|byte| matches!(byte, b'\r' | b'\n')) {
        names.intern(&scan::without_splices(&text[..len]))
    } else {
        names.intern_start(text, len)
    }
}

/// Appends the tokens of a text that is in no file, as if each stood at `loc`.
pub(crate) fn lex_at(text: &[u8], loc: Loc, language: Language, names: &mut Names, tokens: &mut Vec<Token>) {
    let cursor = Cursor { offset: 0, marks: Marks::empty() };
    let mut lexer = Lexer { text, base: Loc(0), language, cursor };
    loop {
        let token = lexer.next(names);
        if token.kind == Kind::End {
            return;
        }
        tokens.push(Token { loc, written: Loc::NONE, ..token });
    }
}
