//! C's hexadecimal floating-point literals.

use crate::float::{Format, Round};

impl Format {
    /// The bits of a literal such as `1.8p+3`, without its sign and `0x`, rounded once to nearest.
    pub fn parse_hexadecimal(self, text: &str) -> Option<u64> {
        let (digits, exponent) = text.split_once(['p', 'P'])?;
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let mut exponent = exponent.parse::<i32>().ok()?.saturating_sub(4 * fraction.len() as i32);
        // Bits that are dropped leave a trace in the lowest one, which decides ties. Two spare bits
        // make that exact; `f64` has none, so it is rounded from 60 bits by the conversion.
        let kept = if self == Self::F64 { 60 } else { 48 };
        let mut significand = 0u64;
        for digit in whole.chars().chain(fraction.chars()) {
            let digit = u64::from(digit.to_digit(16)?);
            if significand >> kept == 0 {
                significand = significand << 4 | digit;
            } else {
                significand |= u64::from(digit != 0);
                exponent = exponent.saturating_add(4);
            }
        }
        (whole.len() + fraction.len() > 0)
            .then(|| self.scale(significand as f64, exponent, Round::NearestEven))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_literals_round_once() {
        assert_eq!(Format::F32.parse_hexadecimal("1.8p+1"), Some(0x4040_0000));
        assert_eq!(Format::F32.parse_hexadecimal("1.000001p0"), Some(0x3f80_0000));
        assert_eq!(Format::F32.parse_hexadecimal("1.00000100000000000000001p0"), Some(0x3f80_0001));
        assert_eq!(Format::F64.parse_hexadecimal("1.fffffffffffffp1023"), Some(f64::MAX.to_bits()));
        assert_eq!(Format::F64.parse_hexadecimal(".1p-1070"), Some(1));
        assert_eq!(Format::F16.parse_hexadecimal(".p1"), None);
    }
}
