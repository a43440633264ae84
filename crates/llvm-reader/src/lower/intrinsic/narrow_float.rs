//! The arguments of conversions between floats and the formats of 4 to 8 bits, which LLVM passes as integers.

use wavesmith_ir::{Type, Value};
use wavesmith_ir_build::expand::narrow_float::{self, Direction, Format, Narrowing};
use wavesmith_support::Result;

use crate::lower::Lower;

fn format_named(name: &[u8]) -> Option<Format> {
    Some(match name {
        b"Float8E5M2" => Format::E5M2,
        b"Float8E5M2FNUZ" => Format::E5M2_FNUZ,
        b"Float8E4M3" => Format::E4M3,
        b"Float8E4M3FN" => Format::E4M3_FN,
        b"Float8E4M3FNUZ" => Format::E4M3_FNUZ,
        b"Float8E4M3B11FNUZ" => Format::E4M3_B11_FNUZ,
        b"Float8E3M4" => Format::E3M4,
        b"Float8E5M3FNU" => Format::E5M3_FNU,
        b"Float8E8M0FNU" => Format::E8M0_FNU,
        b"Float6E3M2FN" => Format::E3M2_FN,
        b"Float6E2M3FN" => Format::E2M3_FN,
        b"Float4E2M1FN" => Format::E2M1_FN,
        _ => return None,
    })
}

impl Lower {
    /// `integer` is the type that holds the format's values.
    fn narrow_format(&self, name: &[u8], integer: Type) -> Result<Format> {
        let unknown =
            || self.error(format!("the format `{}` is not supported", name.escape_ascii())).unsupported();
        let format = format_named(name).ok_or_else(unknown)?;
        self.require(integer.element_bits() >= format.bits(), "the integer is narrower than the format")?;
        Ok(format)
    }

    pub(super) fn widen_narrow_float(&mut self, code: Value, format: &[u8], ty: Type) -> Result<Value> {
        let format = self.narrow_format(format, self.builder.ty(code))?;
        Ok(narrow_float::widen(&mut self.builder, ty, format, code))
    }

    /// `texts` are the format and the rounding mode.
    pub(super) fn round_to_narrow_float(
        &mut self,
        value: Value,
        texts: &[&[u8]],
        saturates: Value,
        ty: Type,
    ) -> Result<Value> {
        let &[format, mode] = texts else { return Err(self.misused()) };
        let saturates = self.builder.constant(saturates).ok_or_else(|| self.misused())? != 0;
        let format = self.narrow_format(format, ty)?;
        let direction = match mode {
            b"round.tonearest" => Direction::NearestEven,
            b"round.tonearestaway" => Direction::NearestAway,
            b"round.towardzero" => Direction::TowardZero,
            b"round.upward" => Direction::Up,
            b"round.downward" => Direction::Down,
            _ => return Err(self.error("this conversion needs a fixed rounding mode").unsupported()),
        };
        Ok(narrow_float::narrow(&mut self.builder, ty, Narrowing { format, direction, saturates }, value))
    }
}
