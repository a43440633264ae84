//! Measures words, literals, comments and lines without making tokens of them.

use memchr::{memchr, memchr3, memmem};

use crate::keywords::Language;
use crate::names::HEAD_BYTES;

#[inline]
pub(crate) const fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || byte >= 0x80
}

/// The length of the backslash and line end that start `text`, or 0.
#[inline]
pub(crate) fn splice(text: &[u8]) -> usize {
    let [b'\\', rest @ ..] = text else { return 0 };
    let blanks = rest.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    match rest[blanks..] {
        [b'\r', b'\n', ..] => blanks + 3,
        [b'\r' | b'\n', ..] => blanks + 2,
        _ => 0,
    }
}

#[cold]
pub(crate) fn without_splices(mut text: &[u8]) -> Vec<u8> {
    let mut joined = Vec::new();
    while let Some(&byte) = text.first() {
        let len = splice(text);
        joined.extend((len == 0).then_some(byte));
        text = &text[len.max(1)..];
    }
    joined
}

const ONES: u64 = u64::from_le_bytes([1; 8]);
const HIGH_BITS: u64 = ONES * 0x80;

/// Sets the high bit of each of eight bytes that is no ASCII letter, digit or underscore.
#[inline(always)]
fn word_enders(bytes: u64) -> u64 {
    // Adding to a byte of seven bits carries into its high bit, and no further.
    let within =
        |bytes: u64, low: u64, high: u64| (bytes + ONES * (0x80 - low)) & !(bytes + ONES * (0x7f - high));
    let ascii = bytes & !HIGH_BITS;
    let letters = within(ascii | (ONES * 0x20), b'a'.into(), b'z'.into());
    let digits = within(ascii, b'0'.into(), b'9'.into());
    let underscores = within(ascii, b'_'.into(), b'_'.into());
    (!(letters | digits | underscores) | bytes) & HIGH_BITS
}

/// How many ASCII letters, digits and underscores start `text`. For a short word, no branch depends on its length.
#[inline(always)]
pub(crate) fn plain_word(text: &[u8]) -> usize {
    let mut len = 0;
    while let Some(&chunk) = text[len..].first_chunk() {
        let bytes = u128::from_le_bytes(chunk);
        let enders =
            u128::from(word_enders(bytes as u64)) | u128::from(word_enders((bytes >> 64) as u64)) << 64;
        if enders != 0 {
            return len + enders.trailing_zeros() as usize / 8;
        }
        len += HEAD_BYTES;
    }
    len + text[len..].iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_').count()
}

/// How many spaces start `text`. It may stop short near the end.
#[inline(always)]
pub(crate) fn spaces(text: &[u8]) -> usize {
    let Some(&chunk) = text.first_chunk() else { return 0 };
    (u128::from_le_bytes(chunk) ^ u128::from_le_bytes([b' '; 16])).trailing_zeros() as usize / 8
}

/// The length of the word that starts `text`, splices included.
pub(crate) fn word(text: &[u8]) -> usize {
    let mut len = 0;
    loop {
        let next = len + splice(&text[len..]);
        match text.get(next) {
            Some(&byte) if is_word(byte) => len = next + 1,
            _ => return len,
        }
    }
}

/// The length of the preprocessing number that starts `text`, splices included.
#[inline]
pub(crate) fn number(text: &[u8], language: Language) -> usize {
    let mut len = plain_word(text).max(1);
    loop {
        let next = len + splice(&text[len..]);
        len = match text[next..] {
            [byte, ..] if is_word(byte) || byte == b'.' => next + 1,
            [b'+' | b'-', ..] if matches!(text[len - 1] | 0x20, b'e' | b'p') => next + 1,
            [b'\'', digit, ..] if digit.is_ascii_alphanumeric() && language.contains(Language::CXX) => {
                next + 2
            }
            _ => return len,
        };
    }
}

/// The length of the string or character that starts `text` with its quote. If its line ends first, the error
/// holds the length up to there.
pub(crate) fn quoted(text: &[u8]) -> Result<usize, usize> {
    let mut len = 1;
    while let Some(&byte) = text.get(len) {
        len += match byte {
            b'\\' => splice(&text[len..]).max(2),
            b'\r' | b'\n' => return Err(len),
            _ if byte == text[0] => return Ok(len + 1),
            _ => 1,
        };
    }
    Err(text.len())
}

/// The length of the raw string that starts `text` with its quote. If it has no end, the error holds the length
/// of what is passed over.
pub(crate) fn raw_string(text: &[u8]) -> Result<usize, usize> {
    const LONGEST_DELIMITER: usize = 16;
    let open = text.iter().take(LONGEST_DELIMITER + 2).position(|&byte| byte == b'(').ok_or(1usize)?;
    let closing = [b")", &text[1..open], b"\""].concat();
    Ok(open + memmem::find(&text[open..], &closing).ok_or(text.len())? + closing.len())
}

/// The length of a comment that starts with `//`, without its line end.
#[inline]
pub(crate) fn line_comment(text: &[u8]) -> usize {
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

/// The length of a comment that starts with `/*`, if it is closed.
#[inline]
pub(crate) fn block_comment(text: &[u8]) -> Option<usize> {
    let mut len = 3;
    loop {
        len += memchr(b'/', text.get(len..)?)? + 1;
        if text[len - 2] == b'*' {
            return Some(len);
        }
    }
}

/// The bytes that may end a line, or start something that hides its end.
static STOPS_LINE: [bool; 256] = {
    let mut table = [false; 256];
    let mut stops = b"\r\n\\/\"'".as_slice();
    while let [stop, rest @ ..] = stops {
        table[*stop as usize] = true;
        stops = rest;
    }
    table
};

/// Where the line that holds `pos` ends. That is before a comment that is never closed.
pub(crate) fn line_end(text: &[u8], mut pos: usize, language: Language) -> usize {
    let is_cxx = language.contains(Language::CXX);
    loop {
        pos += text[pos..].iter().take_while(|&&byte| !STOPS_LINE[usize::from(byte)]).count();
        let (before, rest) = text.split_at(pos);
        let last_word = || before.rsplit(|&byte| !is_word(byte)).next().unwrap_or_default();
        pos += match rest {
            [] | [b'\r' | b'\n', ..] => return pos,
            [b'/', b'/', ..] => return pos + line_comment(rest),
            [b'/', b'*', ..] => match block_comment(rest) {
                Some(len) => len,
                None => return pos,
            },
            [b'"', ..] if is_cxx && is_raw_prefix(last_word()) => raw_string(rest).unwrap_or_else(|len| len),
            // A digit separator.
            [b'\'', ..] if is_cxx && last_word().first().is_some_and(u8::is_ascii_digit) => {
                number(rest, language)
            }
            [b'"' | b'\'', ..] => quoted(rest).unwrap_or_else(|len| len),
            _ => splice(rest).max(1),
        };
    }
}

pub(crate) fn is_raw_prefix(word: &[u8]) -> bool {
    matches!(word, b"R" | b"LR" | b"uR" | b"UR" | b"u8R")
}
