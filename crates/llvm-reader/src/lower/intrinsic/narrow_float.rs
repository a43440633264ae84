//! Conversions between floats and the formats of 4 to 8 bits that LLVM passes as integers.
//!
//! Scaling by a power of two and rounding to a whole number are exact, so no step depends on the
//! rounding mode, and a result is rounded once.

use wavesmith_ir::{FloatCond, IntCond, Opcode, Type, Value};
use wavesmith_support::Result;

use crate::lower::Lower;
use crate::lower::arithmetic::as_int;

/// Which encodings are not numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Specials {
    /// The top exponent holds the infinities and NaNs.
    Ieee,
    /// The largest magnitude is NaN.
    TopNan,
    /// What would be negative zero is NaN.
    ZeroNan,
    Finite,
}

#[derive(Clone, Copy)]
struct Format {
    is_signed: bool,
    exponent_bits: i64,
    fraction_bits: i64,
    bias: i64,
    specials: Specials,
}

impl Format {
    fn named(name: &[u8]) -> Option<Self> {
        use Specials::*;
        let (is_signed, exponent_bits, fraction_bits, bias, specials) = match name {
            b"Float8E5M2" => (true, 5, 2, 15, Ieee),
            b"Float8E5M2FNUZ" => (true, 5, 2, 16, ZeroNan),
            b"Float8E4M3" => (true, 4, 3, 7, Ieee),
            b"Float8E4M3FN" => (true, 4, 3, 7, TopNan),
            b"Float8E4M3FNUZ" => (true, 4, 3, 8, ZeroNan),
            b"Float8E4M3B11FNUZ" => (true, 4, 3, 11, ZeroNan),
            b"Float8E3M4" => (true, 3, 4, 3, Ieee),
            b"Float8E5M3FNU" => (false, 5, 3, 15, TopNan),
            b"Float8E8M0FNU" => (false, 8, 0, 127, TopNan),
            b"Float6E3M2FN" => (true, 3, 2, 3, Finite),
            b"Float6E2M3FN" => (true, 2, 3, 1, Finite),
            b"Float4E2M1FN" => (true, 2, 1, 1, Finite),
            _ => return None,
        };
        Some(Self { is_signed, exponent_bits, fraction_bits, bias, specials })
    }

    /// The bit above the magnitude.
    fn sign(self) -> i64 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    fn implicit_one(self) -> i64 {
        1 << self.fraction_bits
    }

    /// The exponent field of the least normal number. A format with no fraction has no denormals or zero.
    fn least_normal_field(self) -> i64 {
        i64::from(self.fraction_bits != 0)
    }

    fn largest_finite(self) -> i64 {
        match self.specials {
            Specials::Ieee => self.sign() - self.implicit_one() - 1,
            Specials::TopNan => self.sign() - 2,
            Specials::ZeroNan | Specials::Finite => self.sign() - 1,
        }
    }

    /// Without NaNs, the result for one is poison.
    fn nan(self) -> i64 {
        if self.specials == Specials::ZeroNan { self.sign() } else { self.sign() - 1 }
    }

    /// Infinity, or NaN where there is none.
    fn overflow(self) -> i64 {
        if self.specials == Specials::Ieee { self.largest_finite() + 1 } else { self.nan() }
    }
}

impl Lower {
    fn narrow_format(&self, name: &[u8], integer: Type) -> Result<Format> {
        let unknown =
            || self.error(format!("the format `{}` is not supported", name.escape_ascii())).unsupported();
        let format = Format::named(name).ok_or_else(unknown)?;
        let bits = i64::from(format.is_signed) + format.exponent_bits + format.fraction_bits;
        self.require(i64::from(integer.element_bits()) >= bits, "the integer is narrower than the format")?;
        Ok(format)
    }

    fn with_splat(&mut self, op: Opcode, value: Value, number: i64) -> Value {
        let number = self.number(self.type_of(value), number);
        self.apply(op, value, number)
    }

    fn test_against(&mut self, condition: IntCond, value: Value, number: i64) -> Value {
        let number = self.number(self.type_of(value), number);
        self.test(condition, value, number)
    }

    fn number_if(&mut self, condition: Value, number: i64, otherwise: Value) -> Value {
        let number = self.number(self.type_of(otherwise), number);
        self.choose(condition, number, otherwise)
    }

    fn resize_float(&mut self, value: Value, to: Type) -> Value {
        let from = self.type_of(value);
        if from == to {
            return value;
        }
        let op = if from.element_bits() < to.element_bits() { Opcode::FpExt } else { Opcode::FpTrunc };
        self.emit(op, to, &[value])
    }

    pub(super) fn widen_narrow_float(&mut self, code: Value, format: &[u8], ty: Type) -> Result<Value> {
        let format = self.narrow_format(format, self.type_of(code))?;
        let wide = working_type(ty);
        let code = self.resize(code, Type::I32.with_lanes(ty.lanes()), false);
        let magnitude = self.with_splat(Opcode::And, code, format.sign() - 1);
        let field = self.with_splat(Opcode::LShr, magnitude, format.fraction_bits);
        let field = self.with_splat(Opcode::UMax, field, format.least_normal_field());
        // Taking away all but one of the exponent's steps leaves the fraction under its implicit one.
        let steps = self.with_splat(Opcode::Sub, field, 1);
        let steps = self.with_splat(Opcode::Shl, steps, format.fraction_bits);
        let significand = self.apply(Opcode::Sub, magnitude, steps);
        let significand = self.emit(Opcode::UiToFp, wide, &[significand]);
        let exponent = self.with_splat(Opcode::Sub, field, format.bias + format.fraction_bits);
        let mut value = self.apply(Opcode::Ldexp, significand, exponent);

        let is_special = self.test_against(IntCond::Ugt, magnitude, format.largest_finite());
        let nan = self.float(wide, f64::NAN);
        value = self.choose(is_special, nan, value);
        if format.specials == Specials::Ieee {
            let is_infinite = self.test_against(IntCond::Eq, magnitude, format.overflow());
            let infinity = self.float(wide, f64::INFINITY);
            value = self.choose(is_infinite, infinity, value);
        }
        if format.is_signed {
            let sign = self.with_splat(Opcode::And, code, format.sign());
            let is_negative = self.test_against(IntCond::Ne, sign, 0);
            let mut negative = self.emit(Opcode::FNeg, wide, &[value]);
            if format.specials == Specials::ZeroNan {
                let is_zero = self.test_against(IntCond::Eq, magnitude, 0);
                negative = self.choose(is_zero, nan, negative);
            }
            value = self.choose(is_negative, negative, value);
        }
        Ok(self.resize_float(value, ty))
    }

    /// `texts` are the format and the rounding mode.
    pub(super) fn round_to_narrow_float(
        &mut self,
        value: Value,
        texts: &[&[u8]],
        saturates: Value,
        ty: Type,
    ) -> Result<Value> {
        let (&[format, mode], Some(saturates)) = (texts, self.body.constant(saturates)) else {
            return Err(self.misused());
        };
        let format = self.narrow_format(format, ty)?;
        let wide = working_type(self.type_of(value));
        let words = Type::I32.with_lanes(ty.lanes());
        let value = self.resize_float(value, wide);
        let bits = self.reinterpret(value, as_int(wide));
        let is_negative = self.test_against(IntCond::Slt, bits, 0);

        // `frexp` gives one more than the exponent of the leading bit.
        let least = format.least_normal_field() - format.bias;
        let size = self.emit(Opcode::FAbs, wide, &[value]);
        let least_normal = self.float(wide, 2f64.powi(least as i32));
        let is_tiny = self.float_test(FloatCond::LESS | FloatCond::EQUAL, size, least_normal);
        let exponent = self.emit(Opcode::FrexpExp, words, &[size]);
        let exponent = self.with_splat(Opcode::Sub, exponent, 1);
        let exponent = self.number_if(is_tiny, least, exponent);

        let fraction_bits = self.number(words, format.fraction_bits);
        let scale = self.apply(Opcode::Sub, fraction_bits, exponent);
        let scaled = self.apply(Opcode::Ldexp, value, scale);
        let rounded = self.emit(self.rounding_opcode(mode)?, wide, &[scaled]);
        let rounded = self.emit(Opcode::FAbs, wide, &[rounded]);
        let significand = self.emit(Opcode::FpToUi, words, &[rounded]);
        // The implicit one adds the last step to the exponent, and so does a carry from rounding.
        let steps = self.with_splat(Opcode::Add, exponent, format.bias - 1);
        let steps = self.with_splat(Opcode::Shl, steps, format.fraction_bits);
        let magnitude = self.apply(Opcode::Add, steps, significand);
        let magnitude = self.with_splat(Opcode::SMax, magnitude, 0);

        let infinity = self.float(wide, f64::INFINITY);
        let is_infinite = self.float_test(FloatCond::EQUAL, size, infinity);
        let is_large = self.test_against(IntCond::Ugt, magnitude, format.largest_finite());
        let limit = if saturates != 0 { format.largest_finite() } else { format.overflow() };
        let magnitude = self.number_if(is_large, limit, magnitude);
        let mut code = self.number_if(is_infinite, limit, magnitude);
        if format.is_signed {
            let mut negative = self.with_splat(Opcode::Or, code, format.sign());
            if format.specials == Specials::ZeroNan {
                let is_zero = self.test_against(IntCond::Eq, code, 0);
                negative = self.choose(is_zero, code, negative);
            }
            code = self.choose(is_negative, negative, code);
        }
        let is_nan = self.float_test(FloatCond::UNORDERED, value, value);
        let code = self.number_if(is_nan, format.nan(), code);
        Ok(self.resize(code, ty, false))
    }

    fn rounding_opcode(&self, mode: &[u8]) -> Result<Opcode> {
        Ok(match mode {
            b"round.tonearest" => Opcode::RoundEven,
            b"round.tonearestaway" => Opcode::Round,
            b"round.towardzero" => Opcode::FTrunc,
            b"round.upward" => Opcode::Ceil,
            b"round.downward" => Opcode::Floor,
            _ => return Err(self.error("this conversion needs a fixed rounding mode").unsupported()),
        })
    }
}

/// A type that holds every value of `ty` and of the narrow formats.
fn working_type(ty: Type) -> Type {
    if ty.element() == Type::F64 { ty } else { Type::F32.with_lanes(ty.lanes()) }
}
