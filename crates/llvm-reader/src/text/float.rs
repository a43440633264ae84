//! Floating-point literals in every spelling from LLVM 14 to 24.

use wavesmith_ir::Type;
use wavesmith_support::Result;
use wavesmith_support::float::{Format, Round};

use super::cursor::Cursor;
use super::window::{Window, has, is_word};

impl Cursor<'_> {
    /// The bits of the literal, in the scalar type `ty`.
    pub fn float(&mut self, ty: Type) -> Result<u64> {
        let start = *self;
        let len = self.rest().iter().take_while(|&&byte| is_word(byte) || byte == b'+').count();
        let text = std::str::from_utf8(&self.rest()[..len]).unwrap_or("");
        self.resume(self.pos + len);
        let mut payload = Some(0);
        if text.ends_with("nan") && self.eat(b'(') {
            payload = std::str::from_utf8(self.word()).ok().and_then(|word| hex(word.strip_prefix("0x")?));
            self.expect(b')')?;
        }
        payload
            .and_then(|payload| bits(text, ty, payload))
            .ok_or_else(|| start.expected("a floating-point constant"))
    }
}

/// The bits and the end of a literal that a double holds in hexadecimal, or that is a short decimal as in `2.5e-01`.
#[inline(never)]
pub fn common_float(window: &Window, ty: Type) -> Option<(u64, usize)> {
    const ZERO: &[u8; 12] = b"0.000000e+00";
    let (double, end) = if has(window, 0, ZERO) {
        (0.0, ZERO.len())
    } else if has(window, 0, b"0x") {
        let bits = window[2..18]
            .iter()
            .try_fold(0, |bits, &digit| Some(bits << 4 | u64::from(char::from(digit).to_digit(16)?)))?;
        (f64::from_bits(bits), 18)
    } else {
        short_decimal(window)?
    };
    let bits = match ty {
        _ if is_word(window[end]) || window[end] == b'+' => return None,
        _ if double.to_bits() == 0 => 0,
        Type::F64 if !double.is_nan() => double.to_bits(),
        Type::F32 if f64::from(double as f32) == double => (double as f32).to_bits().into(),
        // Rounding a decimal twice could give another single than rounding it once.
        Type::F32 if !double.is_nan() => return None,
        _ => narrowed(double.to_bits(), ty.float_format()),
    };
    Some((bits, end))
}

/// Both the digits and the power of ten are exact as doubles, so one operation on them rounds correctly.
fn short_decimal(window: &Window) -> Option<(f64, usize)> {
    const MAX_DIGITS: usize = 15;
    let start = usize::from(window[0] == b'-');
    let mut digits = 0u64;
    let mut point = None;
    let mut end = start;
    for &byte in &window[start..start + MAX_DIGITS] {
        match byte {
            b'0'..=b'9' => digits = digits * 10 + u64::from(byte - b'0'),
            b'.' if point.is_none() && end > start => point = Some(end),
            _ => break,
        }
        end += 1;
    }
    let mut exponent = point? as i32 + 1 - end as i32;
    if let [b'e', sign @ (b'+' | b'-'), b'0', digit @ b'0'..=b'9', ..] = window[end..] {
        exponent += if sign == b'+' { 1 } else { -1 } * i32::from(digit - b'0');
        end += 4;
    }
    let power = 10u64.checked_pow(exponent.unsigned_abs())? as f64;
    let magnitude = if exponent < 0 { digits as f64 / power } else { digits as f64 * power };
    Some((if start == 0 { magnitude } else { -magnitude }, end))
}

fn hex(digits: &str) -> Option<u64> {
    u64::from_str_radix(digits, 16).ok()
}

fn bits(text: &str, ty: Type, payload: u64) -> Option<u64> {
    let format = ty.float_format();
    let raw = match ty {
        Type::F16 => text.strip_prefix("0xH"),
        Type::BF16 => text.strip_prefix("0xR"),
        _ => None,
    };
    if let Some(digits) = raw.or(text.strip_prefix("f0x")) {
        return hex(digits).filter(|bits| bits >> 1 < format.sign_bit());
    }
    if let Some(double) = text.strip_prefix("0x").and_then(hex) {
        return Some(narrowed(double, format));
    }
    let sign = if text.starts_with('-') { format.sign_bit() } else { 0 };
    let magnitude = text.strip_prefix(['+', '-']).unwrap_or(text);
    let infinity = format.encode(f64::INFINITY, Round::NearestEven);
    let quiet = 1 << (format.fraction_bits() - 1);
    Some(
        sign | match magnitude {
            "inf" => infinity,
            "qnan" | "nan" => infinity | quiet | payload & (quiet - 1),
            "snan" => infinity | (payload & (quiet - 1)).max(1),
            _ if magnitude.starts_with("0x") => format.parse_hexadecimal(&magnitude[2..])?,
            _ if !magnitude.starts_with(|c: char| c.is_ascii_digit()) => return None,
            _ if ty == Type::F32 => magnitude.parse::<f32>().ok()?.to_bits().into(),
            _ => format.encode(magnitude.parse().ok()?, Round::NearestEven),
        },
    )
}

/// The same value in `format`. A NaN keeps its leading payload and stays signalling.
fn narrowed(double: u64, format: Format) -> u64 {
    let value = f64::from_bits(double);
    if !value.is_nan() {
        return format.encode(value, Round::NearestEven);
    }
    let fraction = (double & ((1 << 52) - 1)) >> (52 - format.fraction_bits());
    format.encode(f64::INFINITY.copysign(value), Round::NearestEven) | fraction.max(1)
}
