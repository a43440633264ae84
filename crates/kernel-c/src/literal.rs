//! The values of numbers, characters and strings.

use wavesmith_support::float::Round;

use crate::types::Scalar;

/// The type and bits of a number.
pub fn number(text: &[u8]) -> Result<(Scalar, u64), &'static str> {
    const INVALID: &str = "this is not a valid number";
    let text = std::str::from_utf8(text).map_err(|_| INVALID)?;
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        [b'0', ..] => (8, text),
        _ => (10, text),
    };
    if digits.bytes().any(|byte| byte == b'.' || byte | 0x20 == if radix == 16 { b'p' } else { b'e' }) {
        return float(&digits.to_ascii_lowercase(), radix == 16).ok_or(INVALID);
    }
    let (digits, suffix) = digits.split_at(digits.trim_end_matches(['u', 'U', 'l', 'L']).len());
    let value = u64::from_str_radix(digits, radix).map_err(|error| {
        if *error.kind() == std::num::IntErrorKind::PosOverflow {
            "this number has more than 64 bits"
        } else {
            INVALID
        }
    })?;
    let longs = suffix.bytes().filter(|byte| byte | 0x20 == b'l').count();
    let is_unsigned = suffix.len() > longs;
    if longs > 2 || suffix.len() > longs + 1 {
        return Err(INVALID);
    }
    use Scalar::*;
    let fits = |ty: &&Scalar| match ty.is_signed() {
        true => !is_unsigned && value >> (ty.bits() - 1) == 0,
        false => (is_unsigned || radix != 10) && value >> (ty.bits() - 1) <= 1,
    };
    Ok((
        *[Int, UInt, Long, ULong, LongLong, ULongLong][2 * longs..].iter().find(fits).unwrap_or(&ULong),
        value,
    ))
}

fn float(text: &str, is_hexadecimal: bool) -> Option<(Scalar, u64)> {
    let suffixes = [
        ("bf16", Scalar::BFloat),
        ("f16", Scalar::Half),
        ("h", Scalar::Half),
        ("f", Scalar::Float),
        ("l", Scalar::Double),
    ];
    let (digits, ty) = suffixes
        .iter()
        .find_map(|&(suffix, ty)| Some((text.strip_suffix(suffix)?, ty)))
        .unwrap_or((text, Scalar::Double));
    let format = ty.ir().float_format();
    let bits = match ty {
        _ if is_hexadecimal => format.parse_hexadecimal(digits)?,
        Scalar::Float => digits.parse::<f32>().ok()?.to_bits().into(),
        _ => format.encode(digits.parse().ok()?, Round::NearestEven),
    };
    Some((ty, bits))
}

/// The bytes between the quotes, with escapes replaced.
pub fn unquoted(text: &[u8]) -> Vec<u8> {
    let (mut bytes, mut rest) = (Vec::new(), &text[1..text.len() - 1]);
    while let Some(&byte) = rest.split_off_first() {
        if byte != b'\\' || rest.is_empty() {
            bytes.push(byte);
            continue;
        }
        let (radix, most, skip) = match rest[0] {
            b'0'..=b'7' => (8, 3, 0),
            b'x' => (16, usize::MAX, 1),
            b'u' => (16, 4, 1),
            b'U' => (16, 8, 1),
            letter => {
                let code = b"abtnvfr".iter().position(|&known| known == letter).map(|index| 7 + index as u8);
                bytes.push(code.unwrap_or(if letter == b'e' { 0x1b } else { letter }));
                rest = &rest[1..];
                continue;
            }
        };
        let digits = rest[skip..].iter().take(most).map_while(|&digit| char::from(digit).to_digit(radix));
        let (value, len) =
            digits.fold((0u32, skip), |(value, len), digit| (value.wrapping_mul(radix) | digit, len + 1));
        match char::from_u32(value).filter(|_| rest[0] | 0x20 == b'u') {
            Some(character) => bytes.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
            None => bytes.push(value as u8),
        }
        rest = &rest[len..];
    }
    bytes
}

/// `char` is signed, and several characters fill an `int` from its low end.
pub fn character(text: &[u8]) -> Result<i32, &'static str> {
    match unquoted(text)[..] {
        [] => Err("a character constant cannot be empty"),
        [only] => Ok((only as i8).into()),
        ref several => Ok(several.iter().fold(0, |value, &byte| value << 8 | i32::from(byte))),
    }
}

pub fn quoted(bytes: &[u8]) -> Vec<u8> {
    let escaped = bytes
        .iter()
        .flat_map(|&byte| matches!(byte, b'"' | b'\\').then_some(b'\\').into_iter().chain([byte]));
    [b'"'].into_iter().chain(escaped).chain([b'"']).collect()
}
