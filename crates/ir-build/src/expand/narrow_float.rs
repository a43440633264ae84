//! Conversions between floats and the formats of 4 to 8 bits, whose values are held in integers.
//!
//! Scaling by a power of two and rounding to a whole number are exact, so no step depends on the
//! rounding mode, and a result is rounded once.

use wavesmith_ir::{FloatCond, IntCond, Opcode, Type, Value};

use crate::{Builder, Strategy, int_like};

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
pub struct Format {
    is_signed: bool,
    exponent_bits: i64,
    fraction_bits: i64,
    bias: i64,
    specials: Specials,
}

impl Format {
    pub const E5M2: Self = Self::signed(5, 2, 15, Specials::Ieee);
    pub const E5M2_FNUZ: Self = Self::signed(5, 2, 16, Specials::ZeroNan);
    pub const E4M3: Self = Self::signed(4, 3, 7, Specials::Ieee);
    pub const E4M3_FN: Self = Self::signed(4, 3, 7, Specials::TopNan);
    pub const E4M3_FNUZ: Self = Self::signed(4, 3, 8, Specials::ZeroNan);
    pub const E4M3_B11_FNUZ: Self = Self::signed(4, 3, 11, Specials::ZeroNan);
    pub const E3M4: Self = Self::signed(3, 4, 3, Specials::Ieee);
    pub const E5M3_FNU: Self = Self::unsigned(5, 3, 15, Specials::TopNan);
    pub const E8M0_FNU: Self = Self::unsigned(8, 0, 127, Specials::TopNan);
    pub const E3M2_FN: Self = Self::signed(3, 2, 3, Specials::Finite);
    pub const E2M3_FN: Self = Self::signed(2, 3, 1, Specials::Finite);
    pub const E2M1_FN: Self = Self::signed(2, 1, 1, Specials::Finite);

    const fn signed(exponent_bits: i64, fraction_bits: i64, bias: i64, specials: Specials) -> Self {
        Self { is_signed: true, exponent_bits, fraction_bits, bias, specials }
    }

    const fn unsigned(exponent_bits: i64, fraction_bits: i64, bias: i64, specials: Specials) -> Self {
        Self { is_signed: false, exponent_bits, fraction_bits, bias, specials }
    }

    /// The width of a value.
    pub fn bits(self) -> u32 {
        (i64::from(self.is_signed) + self.exponent_bits + self.fraction_bits) as u32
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

/// Where a value goes that lies between two of a format's.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Direction {
    NearestEven,
    NearestAway,
    TowardZero,
    Up,
    Down,
}

impl Direction {
    /// The operation that rounds to a whole number in this direction.
    fn opcode(self) -> Opcode {
        match self {
            Self::NearestEven => Opcode::RoundEven,
            Self::NearestAway => Opcode::Round,
            Self::TowardZero => Opcode::FTrunc,
            Self::Up => Opcode::Ceil,
            Self::Down => Opcode::Floor,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Narrowing {
    pub format: Format,
    pub direction: Direction,
    /// Whether what is too large becomes the largest finite value, and not infinity or NaN.
    pub saturates: bool,
}

/// The value of the float type `ty` that the low bits of the integer `code` stand for.
pub fn widen(b: &mut Builder<impl Strategy>, ty: Type, format: Format, code: Value) -> Value {
    let wide = working_type(ty);
    let code = b.resize(Type::I32.with_lanes(ty.lanes()), code, false);
    let magnitude = b.op_splat(Opcode::And, code, format.sign() - 1);
    let field = b.op_splat(Opcode::LShr, magnitude, format.fraction_bits);
    let field = b.op_splat(Opcode::UMax, field, format.least_normal_field());
    // Taking away all but one of the exponent's steps leaves the fraction under its implicit one.
    let steps = b.op_splat(Opcode::Sub, field, 1);
    let steps = b.op_splat(Opcode::Shl, steps, format.fraction_bits);
    let significand = b.op(Opcode::Sub, &[magnitude, steps]);
    let significand = b.cast(Opcode::UiToFp, wide, significand);
    let exponent = b.op_splat(Opcode::Sub, field, format.bias + format.fraction_bits);
    let mut value = b.op(Opcode::Ldexp, &[significand, exponent]);

    let is_special = b.icmp_splat(IntCond::Ugt, magnitude, format.largest_finite());
    let nan = b.float(wide, f64::NAN);
    value = b.select(is_special, nan, value);
    if format.specials == Specials::Ieee {
        let is_infinite = b.icmp_splat(IntCond::Eq, magnitude, format.overflow());
        let infinity = b.float(wide, f64::INFINITY);
        value = b.select(is_infinite, infinity, value);
    }
    if format.is_signed {
        let sign = b.op_splat(Opcode::And, code, format.sign());
        let is_negative = b.icmp_splat(IntCond::Ne, sign, 0);
        let mut negative = b.op(Opcode::FNeg, &[value]);
        if format.specials == Specials::ZeroNan {
            let is_zero = b.icmp_splat(IntCond::Eq, magnitude, 0);
            negative = b.select(is_zero, nan, negative);
        }
        value = b.select(is_negative, negative, value);
    }
    resize_float(b, value, ty)
}

/// The code of the float `value`, in the integer type `ty`, which has room for the format.
pub fn narrow(b: &mut Builder<impl Strategy>, ty: Type, narrowing: Narrowing, value: Value) -> Value {
    let Narrowing { format, direction, saturates } = narrowing;
    let wide = working_type(b.ty(value));
    let words = Type::I32.with_lanes(ty.lanes());
    let value = resize_float(b, value, wide);
    let bits = b.bitcast(int_like(wide), value);
    let is_negative = b.icmp_splat(IntCond::Slt, bits, 0);

    // `frexp` gives one more than the exponent of the leading bit.
    let least = format.least_normal_field() - format.bias;
    let size = b.op(Opcode::FAbs, &[value]);
    let least_normal = b.float(wide, 2f64.powi(least as i32));
    let is_tiny = b.fcmp(FloatCond::LESS | FloatCond::EQUAL, size, least_normal);
    let exponent = b.cast(Opcode::FrexpExp, words, size);
    let exponent = b.op_splat(Opcode::Sub, exponent, 1);
    let exponent = number_if(b, is_tiny, least, exponent);

    let fraction_bits = b.splat_int(words, format.fraction_bits);
    let scale = b.op(Opcode::Sub, &[fraction_bits, exponent]);
    let scaled = b.op(Opcode::Ldexp, &[value, scale]);
    let rounded = b.op(direction.opcode(), &[scaled]);
    let rounded = b.op(Opcode::FAbs, &[rounded]);
    let significand = b.cast(Opcode::FpToUi, words, rounded);
    // The implicit one adds the last step to the exponent, and so does a carry from rounding.
    let steps = b.op_splat(Opcode::Add, exponent, format.bias - 1);
    let steps = b.op_splat(Opcode::Shl, steps, format.fraction_bits);
    let magnitude = b.op(Opcode::Add, &[steps, significand]);
    let magnitude = b.op_splat(Opcode::SMax, magnitude, 0);

    let infinity = b.float(wide, f64::INFINITY);
    let is_infinite = b.fcmp(FloatCond::EQUAL, size, infinity);
    let is_large = b.icmp_splat(IntCond::Ugt, magnitude, format.largest_finite());
    let limit = if saturates { format.largest_finite() } else { format.overflow() };
    let magnitude = number_if(b, is_large, limit, magnitude);
    let mut code = number_if(b, is_infinite, limit, magnitude);
    if format.is_signed {
        let mut negative = b.op_splat(Opcode::Or, code, format.sign());
        if format.specials == Specials::ZeroNan {
            let is_zero = b.icmp_splat(IntCond::Eq, code, 0);
            negative = b.select(is_zero, code, negative);
        }
        code = b.select(is_negative, negative, code);
    }
    let is_nan = b.fcmp(FloatCond::UNORDERED, value, value);
    let code = number_if(b, is_nan, format.nan(), code);
    b.resize(ty, code, false)
}

fn number_if(b: &mut Builder<impl Strategy>, condition: Value, number: i64, otherwise: Value) -> Value {
    let number = b.splat_int(b.ty(otherwise), number);
    b.select(condition, number, otherwise)
}

fn resize_float(b: &mut Builder<impl Strategy>, value: Value, to: Type) -> Value {
    let from = b.ty(value);
    if from == to {
        return value;
    }
    let op = if from.element_bits() < to.element_bits() { Opcode::FpExt } else { Opcode::FpTrunc };
    b.cast(op, to, value)
}

/// A type that holds every value of `ty` and of the narrow formats.
fn working_type(ty: Type) -> Type {
    if ty.element() == Type::F64 { ty } else { Type::F32.with_lanes(ty.lanes()) }
}
