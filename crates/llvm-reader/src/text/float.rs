//! Floating-point literals in every spelling from LLVM 14 to 24.

use wavesmith_ir::Type;
use wavesmith_support::Result;
use wavesmith_support::float::{Format, Round};

use super::cursor::{Cursor, is_word};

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
