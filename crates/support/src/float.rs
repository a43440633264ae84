//! Soft float on raw bits: the narrow formats that Rust lacks, and the rounding modes that it lacks.
//!
//! Every format here embeds exactly in `f64`, so [`Format::decode`] is exact and [`Format::encode`]
//! rounds once. A NaN keeps its sign and the top of its payload, and comes out quiet.

/// IEEE rounding directions, in the order of the hardware's MODE register.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Round {
    #[default]
    NearestEven,
    Up,
    Down,
    TowardZero,
}

impl Round {
    /// Reads the low two bits of a MODE field.
    pub const fn from_mode_bits(bits: u32) -> Self {
        [Self::NearestEven, Self::Up, Self::Down, Self::TowardZero][(bits & 3) as usize]
    }

    fn is_away_from_zero(self, negative: bool) -> bool {
        self == if negative { Self::Down } else { Self::Up }
    }
}

/// Which encodings are not finite numbers.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum Specials {
    /// The top exponent holds the infinities and NaNs.
    Ieee,
    /// No infinity; the largest magnitude is NaN.
    AllOnesNan,
    /// No infinity; what would be negative zero is NaN.
    NegativeZeroNan,
    /// Every encoding is a number.
    Finite,
}

/// A binary floating-point format.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Format {
    exponent_bits: u32,
    fraction_bits: u32,
    bias: i32,
    specials: Specials,
}

impl Format {
    pub const F64: Self = Self::new(11, 52, 1023, Specials::Ieee);
    pub const F32: Self = Self::new(8, 23, 127, Specials::Ieee);
    pub const F16: Self = Self::new(5, 10, 15, Specials::Ieee);
    pub const BF16: Self = Self::new(8, 7, 127, Specials::Ieee);
    /// The OCP `fp8` of gfx950 and gfx12.
    pub const E4M3: Self = Self::new(4, 3, 7, Specials::AllOnesNan);
    /// The OCP `bf8` of gfx950 and gfx12.
    pub const E5M2: Self = Self::new(5, 2, 15, Specials::Ieee);
    /// The `fp8` of gfx942.
    pub const E4M3_FNUZ: Self = Self::new(4, 3, 8, Specials::NegativeZeroNan);
    /// The `bf8` of gfx942.
    pub const E5M2_FNUZ: Self = Self::new(5, 2, 16, Specials::NegativeZeroNan);
    /// `fp6`.
    pub const E2M3: Self = Self::new(2, 3, 1, Specials::Finite);
    /// `bf6`.
    pub const E3M2: Self = Self::new(3, 2, 3, Specials::Finite);
    /// `fp4`.
    pub const E2M1: Self = Self::new(2, 1, 1, Specials::Finite);

    const fn new(exponent_bits: u32, fraction_bits: u32, bias: i32, specials: Specials) -> Self {
        Self { exponent_bits, fraction_bits, bias, specials }
    }

    /// The width of an encoding.
    pub const fn bits(self) -> u32 {
        1 + self.exponent_bits + self.fraction_bits
    }

    pub const fn fraction_bits(self) -> u32 {
        self.fraction_bits
    }

    pub const fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    const fn fraction_mask(self) -> u64 {
        (1 << self.fraction_bits) - 1
    }

    const fn exponent_mask(self) -> u64 {
        (self.sign_bit() - 1) & !self.fraction_mask()
    }

    /// The encoding of the largest finite number.
    pub const fn max_finite(self) -> u64 {
        match self.specials {
            Specials::Ieee => self.exponent_mask() - 1,
            Specials::AllOnesNan => self.sign_bit() - 2,
            Specials::NegativeZeroNan | Specials::Finite => self.sign_bit() - 1,
        }
    }

    /// Replaces a subnormal by the zero of its sign.
    #[inline]
    pub const fn flush(self, bits: u64) -> u64 {
        if bits & self.exponent_mask() == 0 { self.zero(bits & self.sign_bit()) } else { bits }
    }

    const fn zero(self, sign: u64) -> u64 {
        if matches!(self.specials, Specials::NegativeZeroNan) { 0 } else { sign }
    }

    /// Infinity, or what stands for it: NaN where there is one, else the largest number.
    const fn overflow(self, sign: u64) -> u64 {
        match self.specials {
            Specials::Ieee => sign | self.exponent_mask(),
            Specials::AllOnesNan | Specials::Finite => sign | (self.sign_bit() - 1),
            Specials::NegativeZeroNan => self.sign_bit(),
        }
    }

    /// The exact value of the low [`bits`](Self::bits) bits.
    #[inline]
    pub fn decode(self, bits: u64) -> f64 {
        if self.bits() == 64 {
            return f64::from_bits(bits);
        }
        let negative = bits & self.sign_bit() != 0;
        let sign = u64::from(negative) << 63;
        let magnitude = bits & (self.sign_bit() - 1);
        let fraction = bits & self.fraction_mask();
        let widened = fraction << (52 - self.fraction_bits);
        let negative_zero_nan = self.specials == Specials::NegativeZeroNan && negative && magnitude == 0;
        if magnitude > self.max_finite() || negative_zero_nan {
            let is_infinite = self.specials == Specials::Ieee && fraction == 0;
            let payload = if is_infinite { 0 } else { widened | 1 << 51 };
            return f64::from_bits(sign | Self::F64.exponent_mask() | payload);
        }
        let exponent = (magnitude >> self.fraction_bits) as i32;
        if exponent == 0 {
            let unit = f64::from_bits(((1024 - self.bias - self.fraction_bits as i32) as u64) << 52);
            return f64::from_bits((fraction as f64 * unit).to_bits() | sign);
        }
        f64::from_bits(sign | ((exponent - self.bias + 1023) as u64) << 52 | widened)
    }

    /// Rounds `value` to this format.
    #[inline]
    pub fn encode(self, value: f64, round: Round) -> u64 {
        let negative = value.is_sign_negative();
        let sign = self.sign_of(negative);
        if value.is_nan() && self.specials == Specials::Ieee {
            let payload = (value.to_bits() & Self::F64.fraction_mask()) | 1 << 51;
            return sign | self.exponent_mask() | payload >> (52 - self.fraction_bits);
        }
        if !value.is_finite() {
            return self.overflow(sign);
        }
        let (significand, exponent) = split(value);
        self.round(negative, significand.into(), exponent, round)
    }

    /// `a * b + c`, rounded once to this format. Sums and products are its special cases.
    pub fn fma(self, a: f64, b: f64, c: f64, round: Round) -> u64 {
        self.scaled_fma(a, b, c, 0, round)
    }

    /// `(a * b + c) * 2^scale`, rounded once to this format.
    pub fn scaled_fma(self, a: f64, b: f64, c: f64, scale: i32, round: Round) -> u64 {
        if !(a.is_finite() && b.is_finite() && c.is_finite()) {
            return self.encode(a.mul_add(b, c), round);
        }
        let (ma, ea) = split(a);
        let (mb, eb) = split(b);
        let (mc, ec) = split(c);
        let product =
            Term::new(a.is_sign_negative() != b.is_sign_negative(), ma as u128 * mb as u128, ea + eb);
        let addend = Term::new(c.is_sign_negative(), mc.into(), ec);
        let order = |t: &Term| (t.exponent, t.significand);
        let (large, small) =
            if order(&product) >= order(&addend) { (product, addend) } else { (addend, product) };
        let distance = (large.exponent - small.exponent).min(127) as u32;
        let sticky = small.significand & ((1 << distance) - 1) != 0;
        let aligned = small.significand >> distance | u128::from(sticky);
        if large.negative == small.negative {
            return self.round(large.negative, large.significand + aligned, large.exponent + scale, round);
        }
        let difference = large.significand - aligned;
        let negative = if difference == 0 { round == Round::Down } else { large.negative };
        self.round(negative, difference, large.exponent + scale, round)
    }

    /// Rounds an integer, given as sign and magnitude, to this format.
    pub fn from_integer(self, negative: bool, magnitude: u64, round: Round) -> u64 {
        self.round(negative && magnitude != 0, magnitude.into(), 0, round)
    }

    /// `value * 2^exponent`, rounded once to this format.
    pub fn scale(self, value: f64, exponent: i32, round: Round) -> u64 {
        if !value.is_finite() {
            return self.encode(value, round);
        }
        let (significand, own) = split(value);
        self.round(value.is_sign_negative(), significand.into(), own + exponent.clamp(-4096, 4096), round)
    }

    const fn sign_of(self, negative: bool) -> u64 {
        if negative { self.sign_bit() } else { 0 }
    }

    /// Rounds `significand * 2^exponent`, where `significand` is below 2^127.
    #[inline]
    fn round(self, negative: bool, significand: u128, exponent: i32, round: Round) -> u64 {
        let sign = self.sign_of(negative);
        if significand == 0 {
            return self.zero(sign);
        }
        let biased = (exponent + significand.ilog2() as i32 + self.bias).max(1);
        let dropped = biased - self.bias - self.fraction_bits as i32 - exponent;
        let (kept, rest) = match dropped {
            ..=0 => (significand << -dropped, 0),
            1..128 => (significand >> dropped, significand << (128 - dropped)),
            _ => (0, 1),
        };
        const HALF: u128 = 1 << 127;
        let increment = match round {
            Round::NearestEven => rest > HALF || (rest == HALF && kept & 1 != 0),
            _ => rest != 0 && round.is_away_from_zero(negative),
        };
        // The hidden bit of `kept` carries into the exponent field, and so does a rounding carry.
        let magnitude = (((biased - 1) as u128) << self.fraction_bits) + kept + u128::from(increment);
        if magnitude == 0 {
            self.zero(sign)
        } else if magnitude <= self.max_finite().into() {
            sign | magnitude as u64
        } else if round == Round::NearestEven || round.is_away_from_zero(negative) {
            self.overflow(sign)
        } else {
            sign | self.max_finite()
        }
    }
}

/// An operand of a fused sum, with its leading bit at 125, which leaves room for a carry above and
/// for 20 exact bits below the widest product.
struct Term {
    negative: bool,
    significand: u128,
    exponent: i32,
}

impl Term {
    fn new(negative: bool, significand: u128, exponent: i32) -> Self {
        if significand == 0 {
            return Self { negative, significand, exponent: i32::MIN / 2 };
        }
        let shift = significand.leading_zeros() - 2;
        Self { negative, significand: significand << shift, exponent: exponent - shift as i32 }
    }
}

/// The magnitude of a finite value as `significand * 2^exponent`.
#[inline]
fn split(value: f64) -> (u64, i32) {
    let fraction = value.to_bits() & Format::F64.fraction_mask();
    match (value.to_bits() >> 52 & 0x7ff) as i32 {
        0 => (fraction, -1074),
        exponent => (fraction | 1 << 52, exponent - 1075),
    }
}

/// Exact. It has no branch that a compiler cannot turn into a select, so loops over it vectorise.
#[inline]
pub fn f16_to_f32(bits: u16) -> f32 {
    const REBIAS: u32 = (127 - 15) << 23;
    const SMALLEST_SUBNORMAL: f32 = 1.0 / (1 << 24) as f32;
    let magnitude = u32::from(bits) & 0x7fff;
    let widened = match magnitude {
        0..0x400 => (magnitude as i32 as f32 * SMALLEST_SUBNORMAL).to_bits(),
        0x400..0x7c00 => (magnitude << 13) + REBIAS,
        0x7c00 => f32::INFINITY.to_bits(),
        _ => magnitude << 13 | 0x7fc0_0000,
    };
    f32::from_bits(widened | (u32::from(bits) & 0x8000) << 16)
}

/// Rounds to nearest even.
#[inline]
pub fn f32_to_f16(value: f32) -> u16 {
    const REBIAS: u32 = (127 - 15) << 23;
    const SMALLEST_NORMAL: u32 = (127 - 14) << 23;
    const TOO_LARGE: u32 = (127 + 16) << 23;
    const INFINITY: u32 = 0x7f80_0000;
    let magnitude = value.to_bits() & 0x7fff_ffff;
    let narrowed = match magnitude {
        // The last place of 0.5 is the smallest f16, so the host's addition does the rounding.
        0..SMALLEST_NORMAL => (f32::from_bits(magnitude) + 0.5).to_bits() - 0.5f32.to_bits(),
        SMALLEST_NORMAL..TOO_LARGE => (magnitude - REBIAS + 0xfff + (magnitude >> 13 & 1)) >> 13,
        TOO_LARGE..=INFINITY => 0x7c00,
        _ => 0x7e00 | (magnitude >> 13 & 0x3ff),
    };
    (narrowed | (value.to_bits() >> 16 & 0x8000)) as u16
}

/// Rounds once, to nearest even.
#[inline]
pub fn f64_to_f16(value: f64) -> u16 {
    // Folding the bits that f32 lacks into its last place makes the first step exact.
    const LOST: u64 = (1 << 29) - 1;
    let bits = value.to_bits();
    f32_to_f16(f64::from_bits((bits | ((bits & LOST) + LOST)) & !LOST) as f32)
}

/// Exact, and a signalling NaN stays one.
#[inline]
pub fn bf16_to_f32(bits: u16) -> f32 {
    f32::from_bits(u32::from(bits) << 16)
}

/// Rounds to nearest even.
#[inline]
pub fn f32_to_bf16(value: f32) -> u16 {
    let bits = value.to_bits();
    if value.is_nan() {
        (bits >> 16) as u16 | 0x40
    } else {
        ((bits + 0x7fff + (bits >> 16 & 1)) >> 16) as u16
    }
}
