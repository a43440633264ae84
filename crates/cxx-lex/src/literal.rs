//! The values of numbers, characters and strings.

use wavesmith_support::float::{Format, Round};

/// The suffix of a floating literal.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum FloatSuffix {
    None,
    /// `f`
    Float,
    /// `l`
    Long,
    /// OpenCL's `h`
    Half,
    /// `f16`
    Float16,
    /// `bf16`
    BFloat,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Number {
    Integer {
        value: u64,
        is_decimal: bool,
        is_unsigned: bool,
        longs: u8,
    },
    /// The bits are in the format that the suffix names. With none or `l`, that is `double`.
    Float {
        bits: u64,
        suffix: FloatSuffix,
    },
}

/// The prefix of a character or a string.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Encoding {
    Plain,
    Utf8,
    Utf16,
    Utf32,
    Wide,
}

const INVALID: &str = "this is not a valid number";

/// A number's value, and its user-defined suffix, which is usually empty.
pub fn number(text: &[u8]) -> Result<(Number, &[u8]), &'static str> {
    let (radix, start) = match text {
        [b'0', b'x' | b'X', ..] => (16, 2),
        [b'0', b'b' | b'B', ..] => (2, 2),
        _ => (10, 0),
    };
    let digits_end = |from: usize, radix: u32| {
        from + text[from..]
            .iter()
            .take_while(|&&byte| byte == b'\'' || char::from(byte).is_digit(radix))
            .count()
    };
    let whole_end = digits_end(start, radix.max(10));
    let mut end = whole_end;
    if text.get(end) == Some(&b'.') {
        end = digits_end(end + 1, radix.max(10));
    }
    if text.get(end).is_some_and(|byte| byte | 0x20 == if radix == 16 { b'p' } else { b'e' }) {
        let sign = usize::from(matches!(text.get(end + 1), Some(b'+' | b'-')));
        end = digits_end(end + 1 + sign, 10);
    }
    let digits = &text[start..end];
    let suffix = &text[end..];
    if end > whole_end { float(digits, suffix, radix == 16) } else { integer(digits, suffix, radix) }
}

fn user_suffix(suffix: &[u8]) -> Result<&[u8], &'static str> {
    if suffix[0] == b'_' || suffix.iter().all(u8::is_ascii_lowercase) { Ok(suffix) } else { Err(INVALID) }
}

fn integer<'a>(digits: &[u8], suffix: &'a [u8], radix: u32) -> Result<(Number, &'a [u8]), &'static str> {
    let radix = if radix == 10 && digits.first() == Some(&b'0') { 8 } else { radix };
    if digits.is_empty() {
        return Err(INVALID);
    }
    let mut value = 0u64;
    for &byte in digits.iter().filter(|&&byte| byte != b'\'') {
        let digit = char::from(byte).to_digit(radix).ok_or(INVALID)?;
        let next = value.checked_mul(radix.into()).and_then(|value| value.checked_add(digit.into()));
        value = next.ok_or("this number has more than 64 bits")?;
    }
    let (is_unsigned, length) = match suffix {
        [b'u' | b'U', length @ ..] | [length @ .., b'u' | b'U'] => (true, length),
        _ => (false, suffix),
    };
    let is_decimal = radix == 10;
    let longs = match length {
        b"" => 0,
        b"l" | b"L" | b"z" | b"Z" => 1,
        b"ll" | b"LL" => 2,
        _ => {
            return Ok((
                Number::Integer { value, is_decimal, is_unsigned: true, longs: 2 },
                user_suffix(suffix)?,
            ));
        }
    };
    Ok((Number::Integer { value, is_decimal, is_unsigned, longs }, &[]))
}

fn float<'a>(
    digits: &[u8],
    suffix: &'a [u8],
    is_hexadecimal: bool,
) -> Result<(Number, &'a [u8]), &'static str> {
    let digits: String = digits
        .iter()
        .filter(|&&byte| byte != b'\'')
        .map(|&byte| char::from(byte.to_ascii_lowercase()))
        .collect();
    let mut rest: &[u8] = &[];
    let (suffix, format) = match suffix {
        b"" => (FloatSuffix::None, Format::F64),
        b"f" | b"F" => (FloatSuffix::Float, Format::F32),
        b"l" | b"L" => (FloatSuffix::Long, Format::F64),
        b"h" | b"H" => (FloatSuffix::Half, Format::F16),
        b"f16" | b"F16" => (FloatSuffix::Float16, Format::F16),
        b"bf16" | b"BF16" => (FloatSuffix::BFloat, Format::BF16),
        _ => {
            rest = user_suffix(suffix)?;
            (FloatSuffix::Long, Format::F64)
        }
    };
    let bits = if is_hexadecimal {
        format.parse_hexadecimal(&digits).ok_or(INVALID)?
    } else if suffix == FloatSuffix::Float {
        digits.parse::<f32>().map_err(|_| INVALID)?.to_bits().into()
    } else {
        format.encode(digits.parse().map_err(|_| INVALID)?, Round::NearestEven)
    };
    Ok((Number::Float { bits, suffix }, rest))
}

/// A character or string literal, taken apart.
pub struct Quoted<'a> {
    pub encoding: Encoding,
    is_raw: bool,
    contents: &'a [u8],
    /// The user-defined suffix, which is usually empty.
    pub suffix: &'a [u8],
}

impl<'a> Quoted<'a> {
    /// `text` is a whole token, with its prefix and its quotes.
    pub fn new(text: &'a [u8]) -> Self {
        let open = text.iter().position(|byte| matches!(byte, b'"' | b'\'')).unwrap_or(0);
        let close = text.iter().rposition(|&byte| byte == text[open]).unwrap_or(0);
        let prefix = &text[..open];
        let is_raw = prefix.ends_with(b"R");
        let encoding = match &prefix[..open - usize::from(is_raw)] {
            b"u8" => Encoding::Utf8,
            b"u" => Encoding::Utf16,
            b"U" => Encoding::Utf32,
            b"L" => Encoding::Wide,
            _ => Encoding::Plain,
        };
        let mut contents = &text[open + 1..close];
        if is_raw {
            let delimiter = contents.iter().position(|&byte| byte == b'(').unwrap_or(0) + 1;
            contents = &contents[delimiter..contents.len() - delimiter];
        }
        Self { encoding, is_raw, contents, suffix: &text[close + 1..] }
    }

    /// Appends its code units in `encoding`, which a neighbouring literal may have chosen.
    pub fn decode(&self, encoding: Encoding, units: &mut Vec<u32>) {
        let is_narrow = matches!(encoding, Encoding::Plain | Encoding::Utf8);
        let mut rest = self.contents;
        while !rest.is_empty() {
            let plain = rest.iter().position(|&byte| byte == b'\\' && !self.is_raw).unwrap_or(rest.len());
            if is_narrow {
                units.extend(rest[..plain].iter().map(|&byte| u32::from(byte)));
            } else {
                String::from_utf8_lossy(&rest[..plain]).chars().for_each(|c| encode(c, encoding, units));
            }
            rest = match &rest[plain..] {
                [_, escape @ ..] if !escape.is_empty() => decode_escape(escape, encoding, units),
                _ => &[],
            };
        }
    }

    /// Its contents as bytes, with escapes replaced.
    pub fn bytes(&self) -> Vec<u8> {
        let mut units = Vec::new();
        self.decode(Encoding::Plain, &mut units);
        units.into_iter().map(|unit| unit as u8).collect()
    }

    /// The value of a character literal, and whether it has several characters, which make it an `int`.
    pub fn character(&self) -> Result<(i64, bool), &'static str> {
        let mut units = Vec::new();
        self.decode(self.encoding, &mut units);
        match (&units[..], self.encoding) {
            ([], _) => Err("a character constant cannot be empty"),
            (&[only], Encoding::Plain) => Ok(((only as i8).into(), false)),
            (&[only], _) => Ok((only.into(), false)),
            (_, Encoding::Plain) => {
                Ok((units.iter().fold(0i32, |value, &byte| value << 8 | i32::from(byte as u8)).into(), true))
            }
            _ => Err("this character constant has more than one code unit"),
        }
    }
}

fn encode(character: char, encoding: Encoding, units: &mut Vec<u32>) {
    match encoding {
        Encoding::Plain | Encoding::Utf8 => {
            units.extend(character.encode_utf8(&mut [0; 4]).bytes().map(u32::from))
        }
        Encoding::Utf16 => {
            units.extend(character.encode_utf16(&mut [0; 2]).iter().map(|&unit| u32::from(unit)))
        }
        Encoding::Utf32 | Encoding::Wide => units.push(character.into()),
    }
}

/// Decodes the escape after a backslash, and gives the text that follows it.
fn decode_escape<'a>(text: &'a [u8], encoding: Encoding, units: &mut Vec<u32>) -> &'a [u8] {
    let (radix, most, skip) = match text[0] {
        b'0'..=b'7' => (8, 3, 0),
        b'x' => (16, usize::MAX, 1),
        b'u' => (16, 4, 1),
        b'U' => (16, 8, 1),
        letter => {
            let code = b"abtnvfr".iter().position(|&known| known == letter).map(|index| 7 + index as u8);
            units.push(code.unwrap_or(if letter | 0x20 == b'e' { 0x1b } else { letter }).into());
            return &text[1..];
        }
    };
    let digits = text[skip..].iter().take(most).map_while(|&digit| char::from(digit).to_digit(radix));
    let (value, len) =
        digits.fold((0u32, skip), |(value, len), digit| (value.wrapping_mul(radix) | digit, len + 1));
    match char::from_u32(value) {
        Some(character) if text[0] | 0x20 == b'u' => encode(character, encoding, units),
        _ => units.push(value),
    }
    &text[len..]
}

/// A string literal with these contents.
pub fn quoted(bytes: &[u8]) -> Vec<u8> {
    let escaped = bytes
        .iter()
        .flat_map(|&byte| matches!(byte, b'"' | b'\\').then_some(b'\\').into_iter().chain([byte]));
    [b'"'].into_iter().chain(escaped).chain([b'"']).collect()
}
