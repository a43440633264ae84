//! Splits text into preprocessing tokens.

use memchr::{memchr3, memmem};
use wavesmith_support::{Diagnostic, Loc, Result};

use crate::token::{FIRST_KEYWORD, FIRST_SHORT_PUNCTUATOR, Kind, Marks, Name, Names, SPELLINGS, Token};

/// The one-byte punctuator that each byte is.
static PUNCTUATORS: [u8; 256] = {
    let (mut table, mut index) = ([0; 256], FIRST_SHORT_PUNCTUATOR);
    while index < FIRST_KEYWORD {
        table[SPELLINGS[index].as_bytes()[0] as usize] = index as u8;
        index += 1;
    }
    table
};

#[inline]
fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || byte >= 0x80
}

/// The length of the backslash and line end that start `text`, or 0.
#[inline]
fn splice(text: &[u8]) -> usize {
    let [b'\\', rest @ ..] = text else { return 0 };
    let blanks = rest.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    match rest[blanks..] {
        [b'\r', b'\n', ..] => blanks + 3,
        [b'\r' | b'\n', ..] => blanks + 2,
        _ => 0,
    }
}

/// The kind and length of the word, number or literal that starts `text`, splices included.
#[inline]
fn measure(text: &[u8]) -> (Kind, usize) {
    let first = text[0];
    let kind = match first {
        b'"' => Kind::String,
        b'\'' => Kind::Character,
        b'0'..=b'9' | b'.' => Kind::Number,
        _ if is_word(first) => Kind::Word,
        _ => return (Kind::Stray, 1),
    };
    let is_quoted = matches!(kind, Kind::String | Kind::Character);
    let mut len = 1;
    while let Some(&byte) = text.get(len) {
        len += match byte {
            _ if is_word(byte) => 1,
            b'\\' => match splice(&text[len..]) {
                0 if is_quoted => 2,
                spliced
                    if is_quoted
                        || (spliced > 0 && text.get(len + spliced).is_some_and(|&next| is_word(next))) =>
                {
                    spliced
                }
                _ => break,
            },
            b'\r' | b'\n' => break,
            _ if byte == first && is_quoted => return (kind, len + 1),
            _ if is_quoted => 1,
            b'.' if kind == Kind::Number => 1,
            b'+' | b'-' if kind == Kind::Number && matches!(text[len - 1] | 0x20, b'e' | b'p') => 1,
            _ => break,
        };
    }
    if is_quoted { (Kind::Stray, 1) } else { (kind, len) }
}

#[cold]
fn without_splices(mut text: &[u8]) -> Vec<u8> {
    let mut joined = Vec::new();
    while let Some(&byte) = text.first() {
        joined.extend((splice(text) == 0).then_some(byte));
        text = &text[splice(text).max(1)..];
    }
    joined
}

/// The length of a comment that starts with `//`, without its line end.
fn line_comment(text: &[u8]) -> usize {
    let mut len = 0;
    while let Some(offset) = memchr3(b'\r', b'\n', b'\\', &text[len..]) {
        len += offset;
        if text[len] != b'\\' {
            return len;
        }
        len += splice(&text[len..]).max(1);
    }
    text.len()
}

/// Appends the tokens of `text`, whose first byte is at `base`.
pub fn lex(text: &[u8], base: Loc, names: &mut Names, tokens: &mut Vec<Token>) -> Result<()> {
    let mut pos = 0;
    let mut marks = Marks::STARTS_LINE;
    while pos < text.len() {
        let (rest, loc) = (&text[pos..], Loc(base.0 + pos as u32));
        let (skipped, mark) = match *rest {
            [b' ' | b'\t' | b'\x0b' | b'\x0c', ..] => (1, Marks::AFTER_SPACE),
            [b'\r' | b'\n', ..] => (1, Marks::STARTS_LINE | Marks::AFTER_SPACE),
            [b'/', b'/', ..] => (line_comment(rest), Marks::AFTER_SPACE),
            [b'/', b'*', ..] => {
                let end = memmem::find(&rest[2..], b"*/")
                    .ok_or_else(|| Diagnostic::error(loc, "this comment is never closed"))?;
                (end + 4, Marks::AFTER_SPACE)
            }
            _ => (splice(rest), Marks::empty()),
        };
        if skipped > 0 {
            (pos, marks) = (pos + skipped, marks | mark);
            continue;
        }
        let mut token = Token {
            marks,
            fixed: PUNCTUATORS[usize::from(rest[0])],
            ..Token::new(Kind::Punctuator, Name::NONE, loc)
        };
        if token.fixed != 0 && !matches!(rest, [b'.', b'0'..=b'9', ..]) {
            if let [first, b'=' | b'<' | b'>' | b'+' | b'-' | b'&' | b'|' | b'#' | b':' | b'.', ..] = *rest {
                let starts = |text: &str| text.as_bytes()[0] == first && rest.starts_with(text.as_bytes());
                token.fixed = (1..FIRST_SHORT_PUNCTUATOR as u8)
                    .find(|&index| starts(SPELLINGS[usize::from(index)]))
                    .unwrap_or(token.fixed);
            }
            pos += token.text().len();
        } else {
            let (kind, len) = measure(rest);
            let spelling = &rest[..len];
            token.name = if spelling.contains(&b'\\') {
                names.intern(&without_splices(spelling))
            } else {
                names.intern(spelling)
            };
            (token.kind, token.fixed) = (kind, names.keyword(token.name));
            pos += len;
        }
        tokens.push(token);
        marks = Marks::empty();
    }
    Ok(())
}

/// Appends the tokens of a text that is in no file, as if each stood at `loc`.
pub fn lex_at(text: &[u8], loc: Loc, names: &mut Names, tokens: &mut Vec<Token>) -> Result<()> {
    let first = tokens.len();
    lex(text, Loc(0), names, tokens).map_err(|error| Diagnostic::error(loc, error.message))?;
    for token in &mut tokens[first..] {
        (token.loc, token.written) = (loc, Loc::NONE);
    }
    Ok(())
}
