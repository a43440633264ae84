//! C's conversions, with OpenCL's vectors.

use wavesmith_support::float::Format;

/// Keeps a damaged record from asking for gigabytes.
const MAX_FIELD: usize = 4095;
const DEFAULT_PRECISION: usize = 6;
const FRACTION_BITS: u32 = 52;

struct Conversion<'a> {
    flags: &'a str,
    is_left_aligned: bool,
    width: usize,
    precision: Option<usize>,
    /// The width of an integer, by its length modifier.
    bits: u32,
    letter: char,
}

pub fn until_zero(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or_default()
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

fn take<'a>(rest: &mut &'a str, characters: &str) -> &'a str {
    let taken;
    (taken, *rest) = rest.split_at(rest.find(|c| !characters.contains(c)).unwrap_or(rest.len()));
    taken
}

/// `next` gives the bytes of the next argument, and is told whether that is a string.
pub fn apply<'a>(format: &str, mut next: impl FnMut(bool) -> Option<&'a [u8]>) -> Option<Vec<u8>> {
    const DIGITS: &str = "0123456789";
    let mut out = Vec::new();
    let mut rest = format;
    while let Some((before, after)) = rest.split_once('%') {
        out.extend(before.bytes());
        rest = after;
        let flags = take(&mut rest, "-+ #0");
        let mut amount = |rest: &mut &str| match take(rest, "*") {
            "" => Some(take(rest, DIGITS).parse().unwrap_or(0)),
            _ => next(false).map(|bytes| little_endian(bytes) as i32),
        };
        let width = amount(&mut rest)?;
        let precision = if take(&mut rest, ".").is_empty() { -1 } else { amount(&mut rest)? };
        let lanes: usize =
            if take(&mut rest, "v").is_empty() { 1 } else { take(&mut rest, DIGITS).parse().ok()? };
        let bits = match take(&mut rest, "hlzjt") {
            "hh" => 8,
            "h" => 16,
            "" | "hl" => 32,
            _ => 64,
        };
        let letter = rest.chars().next()?;
        rest = &rest[letter.len_utf8()..];
        let conversion = Conversion {
            flags,
            is_left_aligned: flags.contains('-') || width < 0,
            width: MAX_FIELD.min(width.unsigned_abs() as usize),
            precision: usize::try_from(precision).ok().map(|digits| digits.min(MAX_FIELD)),
            bits,
            letter,
        };
        match letter {
            '%' => out.push(b'%'),
            'c' => conversion.pad("", next(false)?.get(..1)?, false, &mut out),
            's' => {
                let text = until_zero(next(true)?);
                conversion.pad(
                    "",
                    text.get(..conversion.precision.unwrap_or(usize::MAX)).unwrap_or(text),
                    false,
                    &mut out,
                );
            }
            _ => {
                let bytes = next(false)?;
                let size = Some(bytes.len() / lanes.checked_next_power_of_two()?).filter(|&size| size > 0)?;
                for (lane, bytes) in bytes.chunks(size).take(lanes).enumerate() {
                    out.extend((lane > 0).then_some(b','));
                    conversion.number(bytes, &mut out)?;
                }
            }
        }
    }
    out.extend(rest.bytes());
    Some(out)
}

impl Conversion<'_> {
    fn pad(&self, prefix: &str, body: &[u8], takes_zeros: bool, out: &mut Vec<u8>) {
        let room = self.width.saturating_sub(prefix.len() + body.len());
        let [before, zeros, after] = match () {
            _ if self.is_left_aligned => [0, 0, room],
            _ if takes_zeros && self.flags.contains('0') => [0, room, 0],
            _ => [room, 0, 0],
        };
        out.extend(
            [&b" ".repeat(before), prefix.as_bytes(), &b"0".repeat(zeros), body, &b" ".repeat(after)]
                .concat(),
        );
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        match () {
            _ if is_negative => "-",
            _ if self.flags.contains('+') => "+",
            _ if self.flags.contains(' ') => " ",
            _ => "",
        }
    }

    fn number(&self, bytes: &[u8], out: &mut Vec<u8>) -> Option<()> {
        let bits = little_endian(bytes);
        let (prefix, body, takes_zeros) = match self.letter {
            'p' => (String::new(), format!("{bits:#x}"), false),
            'd' | 'i' | 'o' | 'u' | 'x' | 'X' => {
                let (prefix, digits) = self.integer(bits, self.bits.min(8 * bytes.len() as u32));
                (prefix.into(), digits, self.precision.is_none())
            }
            _ => {
                let formats = [Format::F16, Format::F32, Format::F64];
                let value =
                    formats.iter().find(|format| format.bits() as usize == 8 * bytes.len())?.decode(bits);
                let is_hexadecimal = self.letter.eq_ignore_ascii_case(&'a') && value.is_finite();
                let prefix = [self.sign(value.is_sign_negative()), if is_hexadecimal { "0x" } else { "" }];
                (prefix.concat(), self.float(value.abs())?, value.is_finite())
            }
        };
        let cased = |text: String| if self.letter.is_uppercase() { text.to_uppercase() } else { text };
        self.pad(&cased(prefix), cased(body).as_bytes(), takes_zeros, out);
        Some(())
    }

    fn integer(&self, bits: u64, width: u32) -> (&'static str, String) {
        let raised = bits << (64 - width);
        let is_marked = self.flags.contains('#');
        let signed = raised as i64 >> (64 - width);
        let unsigned = raised >> (64 - width);
        let (prefix, digits) = match self.letter {
            'd' | 'i' => (self.sign(signed < 0), signed.unsigned_abs().to_string()),
            'u' => ("", unsigned.to_string()),
            'o' => ("", format!("{unsigned:o}")),
            _ => (if is_marked && unsigned != 0 { "0x" } else { "" }, format!("{unsigned:x}")),
        };
        let digits = digits.trim_start_matches('0');
        let least =
            self.precision.unwrap_or(1).max(digits.len() + usize::from(is_marked && self.letter == 'o'));
        (prefix, format!("{digits:0>least$}"))
    }

    /// `value` has no sign.
    fn float(&self, value: f64) -> Option<String> {
        let scientific = |precision: usize| {
            let text = format!("{value:.precision$e}");
            text.split_once('e')
                .and_then(|(digits, power)| Some((digits.to_owned(), power.parse::<i32>().ok()?)))
        };
        let with_power = |(digits, power): (String, i32)| (digits, format!("e{power:+03}"));
        let precision = self.precision.unwrap_or(DEFAULT_PRECISION);
        let is_marked = self.flags.contains('#');
        let (mut digits, suffix) = match self.letter.to_ascii_lowercase() {
            _ if !value.is_finite() => return Some(if value.is_nan() { "nan" } else { "inf" }.into()),
            'f' => (format!("{value:.precision$}"), String::new()),
            'e' => with_power(scientific(precision)?),
            'g' => {
                let after_first = precision.max(1) - 1;
                let (mut digits, suffix) = match scientific(after_first)? {
                    (_, power) if (-4..=after_first as i32).contains(&power) => {
                        (format!("{value:.*}", (after_first as i32 - power) as usize), String::new())
                    }
                    parts => with_power(parts),
                };
                if !is_marked && digits.contains('.') {
                    digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len());
                }
                (digits, suffix)
            }
            'a' => self.hexadecimal(value),
            _ => return None,
        };
        digits.extend((is_marked && !digits.contains('.')).then_some('.'));
        Some(digits + &suffix)
    }

    fn hexadecimal(&self, value: f64) -> (String, String) {
        let biased = (value.to_bits() >> FRACTION_BITS) as i32;
        let power = if value == 0.0 { 0 } else { biased.max(1) + f64::MIN_EXP - 2 };
        let mut bits = value.to_bits() & ((1 << FRACTION_BITS) - 1) | u64::from(biased != 0) << FRACTION_BITS;
        if let Some(dropped @ 1..) =
            self.precision.and_then(|digits| FRACTION_BITS.checked_sub(4 * digits as u32))
        {
            // To nearest, and ties to even.
            bits = (bits + (1 << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped << dropped;
        }
        let all = format!("{bits:014x}");
        let fraction = all[1..].trim_end_matches('0');
        let least = self.precision.unwrap_or(0);
        (format!("{}.{fraction:0<least$}", &all[..1]).trim_end_matches('.').into(), format!("p{power:+}"))
    }
}
