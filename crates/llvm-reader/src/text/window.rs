//! The next few bytes of the text as an array, which can be read without a check of each index.
//!
//! The parser knows the usual spelling of common tokens, and tries that on a window first. Whatever does not match is
//! left for the code that reads every spelling and reports errors.

use std::num::NonZero;

pub type Window = [u8; 64];

/// Stands in for a window that would reach past the end of the text. No token starts as a comment does.
pub const AT_END: &Window = &[b';'; 64];

/// The classes of bytes: part of a word, and white space or the start of a comment.
const WORD: u8 = 1;
const GAP: u8 = 2;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'.' | b'$' | b'-' => WORD,
            b' ' | b'\t' | b'\r' | b'\n' | b';' | b'/' => GAP,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

#[inline(always)]
pub fn is_word(byte: u8) -> bool {
    CLASSES[usize::from(byte)] == WORD
}

#[inline(always)]
pub fn is_gap(byte: u8) -> bool {
    CLASSES[usize::from(byte)] == GAP
}

/// Whether `text` stands at `start`.
#[inline(always)]
pub fn has<const N: usize>(window: &Window, start: usize, text: &[u8; N]) -> bool {
    window[start..].first_chunk() == Some(text)
}

/// Where the usual gap at `start` ends: none, a space, or the indent of the next line. More may follow it.
#[inline(always)]
pub fn skip_usual_gap(window: &Window, start: usize) -> usize {
    match window[start] {
        b' ' => start + 1,
        b'\n' if has(window, start + 1, b"  ") => start + 3,
        _ => start,
    }
}

/// The end of the word at `start`, if it has from 1 to `MOST` bytes.
#[inline(always)]
pub fn word_end<const MOST: usize>(window: &Window, start: usize) -> Option<usize> {
    (start..start + MOST + 1).find(|&index| !is_word(window[index])).filter(|&end| end > start)
}

/// The value and the end of the word at `start`, if it is a number of up to `MOST` digits.
#[inline(always)]
pub fn number<const MOST: usize>(window: &Window, start: usize) -> Option<(u64, usize)> {
    let digit = |index: usize| u64::from(window[index]).wrapping_sub(b'0'.into());
    let mut value = Some(digit(start)).filter(|&digit| digit < 10)?;
    for length in 1..MOST + 1 {
        let index = start + length;
        if digit(index) >= 10 {
            return (!is_word(window[index])).then_some((value, index));
        }
        value = value.wrapping_mul(10).wrapping_add(digit(index));
    }
    None
}

/// Eight bytes from `start` on, as a little-endian number.
#[inline(always)]
pub fn eight(window: &Window, start: usize) -> u64 {
    u64::from_le_bytes(*window[start..].first_chunk().expect("a window is longer"))
}

const fn in_each_byte(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

/// The value and the end of the digits at `start`, of which there is one at least, if they are at most seven.
#[inline(always)]
pub fn short_number(window: &Window, start: usize) -> Option<(u32, usize)> {
    // The first four take no branch each: neighbouring digits are joined into pairs, and those into one number.
    let digits = (eight(window, start) ^ in_each_byte(b'0')) as u32;
    let others = (digits.wrapping_add(in_each_byte(0x80 - 10) as u32) | digits) & in_each_byte(0x80) as u32;
    let bits = others.trailing_zeros() / 8 * 8;
    let pairs = (digits.wrapping_shl(32 - bits).wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff;
    let mut number = pairs.wrapping_mul(100 << 16 | 1) >> 16;
    if others != 0 {
        return Some((number, start + bits as usize / 8));
    }
    for length in 4..8 {
        let byte = window[start + length];
        if !byte.is_ascii_digit() {
            return Some((number, start + length));
        }
        number = number * 10 + u32::from(byte - b'0');
    }
    None
}

/// `bytes` up to the first space, comma, parenthesis or the like, and how many those are, if one comes.
#[inline(always)]
pub fn before_separator(bytes: u64) -> Option<(u64, usize)> {
    // A borrow can only set bits above the lowest.
    let separators = bytes.wrapping_sub(in_each_byte(b',' + 1)) & !bytes & in_each_byte(0x80);
    let count = NonZero::new(separators)?.trailing_zeros() / 8;
    Some((bytes & (separators ^ (separators - 1)) >> 8, count as usize))
}
