//! The constant folder: the value of an operation whose operands are scalar constants.
//!
//! A constant is its bits, zero-extended to 64. Floats round to nearest and keep their denormals, so a caller
//! whose function flushes them has to check the operands and the result.

use std::cmp::Ordering;

use wavesmith_ir::{FloatCond, IntCond, Opcode, Type, low_mask, sign_extend};
use wavesmith_support::float::{self, Format};

pub fn float_format(ty: Type) -> Format {
    ty.float_format()
}

/// Compares two integers of `bits` bits.
pub fn holds(cond: IntCond, bits: u32, a: u64, b: u64) -> bool {
    use IntCond::*;
    let order = if cond.is_signed() { sign_extend(a, bits).cmp(&sign_extend(b, bits)) } else { a.cmp(&b) };
    match cond {
        Eq => order.is_eq(),
        Ne => order.is_ne(),
        Ugt | Sgt => order.is_gt(),
        Uge | Sge => order.is_ge(),
        Ult | Slt => order.is_lt(),
        Ule | Sle => order.is_le(),
    }
}

/// An integer operation, with junk above `bits`. Whatever is undefined gives zero.
pub fn integer(op: Opcode, bits: u32, [a, b, c]: [u64; 3]) -> Option<u64> {
    use Opcode::*;
    let x = i128::from(sign_extend(a, bits));
    let y = i128::from(sign_extend(b, bits));
    let saturate = |value: i128| value.clamp(-1 << (bits - 1), (1 << (bits - 1)) - 1) as u64;
    let joined = u128::from(a) << bits | u128::from(b);
    Some(match op {
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        MulHiU => ((u128::from(a) * u128::from(b)) >> bits) as u64,
        MulHiS => ((x * y) >> bits) as u64,
        UDiv => a.checked_div(b).unwrap_or(0),
        URem => a.checked_rem(b).unwrap_or(0),
        SDiv => x.checked_div(y).unwrap_or(0) as u64,
        SRem => x.checked_rem(y).unwrap_or(0) as u64,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Shl | LShr | AShr if b >= u64::from(bits) => 0,
        Shl => a << b,
        LShr => a >> b,
        AShr => (x >> b) as u64,
        SMin => x.min(y) as u64,
        SMax => x.max(y) as u64,
        UMin => a.min(b),
        UMax => a.max(b),
        Abs => x.unsigned_abs() as u64,
        UAddSat => a.saturating_add(b).min(low_mask(bits)),
        USubSat => a.saturating_sub(b),
        SAddSat => saturate(x + y),
        SSubSat => saturate(x - y),
        Ctpop => u64::from(a.count_ones()),
        Ctlz => u64::from(a.leading_zeros() - (64 - bits)),
        Cttz => u64::from(a.trailing_zeros().min(bits)),
        BitReverse => a.reverse_bits() >> (64 - bits),
        ByteSwap => a.swap_bytes() >> (64 - bits),
        FShl => (joined << (c % u64::from(bits)) >> bits) as u64,
        FShr => (joined >> (c % u64::from(bits))) as u64,
        _ => return None,
    })
}

/// `FNeg` or `FAbs`, which change only the sign bit, even of a NaN or a denormal.
pub fn float_sign(op: Opcode, format: Format, bits: u64) -> u64 {
    if op == Opcode::FNeg { bits ^ format.sign_bit() } else { bits & !format.sign_bit() }
}

/// A float operation whose result IEEE 754 fixes, unless that is a NaN.
pub fn float(op: Opcode, format: Format, operands: [u64; 3]) -> Option<u64> {
    use Opcode::*;
    let [a, b, c] = operands.map(|bits| format.decode(bits));
    let nearest = float::Round::default();
    let bits = match op {
        FAdd => format.fma(a, 1.0, b, nearest),
        FSub => format.fma(b, -1.0, a, nearest),
        FMul => format.fma(a, b, -0.0, nearest),
        Fma | FMulAdd => format.fma(a, b, c, nearest),
        // A double has over twice the digits of each narrower format, so rounding twice is harmless.
        FDiv => format.encode(a / b, nearest),
        Sqrt => format.encode(a.sqrt(), nearest),
        Floor => format.encode(a.floor(), nearest),
        Ceil => format.encode(a.ceil(), nearest),
        FTrunc => format.encode(a.trunc(), nearest),
        RoundEven => format.encode(a.round_ties_even(), nearest),
        Round => format.encode(a.round(), nearest),
        FMin | FMinimum if a < b => operands[0],
        FMin | FMinimum if a > b => operands[1],
        FMax | FMaximum if a > b => operands[0],
        FMax | FMaximum if a < b => operands[1],
        Ldexp => format.scale(a, operands[1] as i32, nearest),
        FrexpMant => format.scale(a, -exponent(a)?, nearest),
        Canonicalize => operands[0],
        _ => return None,
    };
    (!format.decode(bits).is_nan()).then_some(bits)
}

/// How two floats compare, as one of the outcomes of [`FloatCond`].
pub fn float_outcome(a: f64, b: f64) -> u8 {
    match a.partial_cmp(&b) {
        Some(Ordering::Less) => FloatCond::LESS,
        Some(Ordering::Equal) => FloatCond::EQUAL,
        Some(Ordering::Greater) => FloatCond::GREATER,
        None => FloatCond::UNORDERED,
    }
}

/// A cast of a scalar, with junk above the width of `to`.
///
/// There is no result for a NaN that changes its format, for an address other than null that changes its
/// space, or where an integer of more than 64 bits would be needed.
#[inline]
pub fn cast(op: Opcode, from: Type, to: Type, bits: u64) -> Option<u64> {
    use Opcode::*;
    let nearest = float::Round::NearestEven;
    let number = || from.float_format().decode(bits);
    Some(match op {
        Trunc | ZExt | Bitcast => bits,
        SExt if to.bits() <= 64 => sign_extend(bits, from.bits()) as u64,
        FpExt | FpTrunc if !number().is_nan() => to.float_format().encode(number(), nearest),
        FpToSi if to.bits() <= 64 => number() as i64 as u64,
        FpToUi if to.bits() <= 64 => number() as u64,
        UiToFp => to.float_format().from_integer(false, bits, nearest),
        SiToFp if from.bits() <= 64 => {
            let signed = sign_extend(bits, from.bits());
            to.float_format().from_integer(signed < 0, signed.unsigned_abs(), nearest)
        }
        AddrSpaceCast if bits == from.space().null() && to.bits() <= 64 => to.space().null(),
        _ => return None,
    })
}

/// The power of two that `frexp` takes out of a finite number. It gives up on the denormals of doubles.
pub fn exponent(number: f64) -> Option<i32> {
    const BIAS_OF_A_HALF: i32 = 1022;
    let biased = (number.abs().to_bits() >> (f64::MANTISSA_DIGITS - 1)) as i32;
    number.is_normal().then_some(biased - BIAS_OF_A_HALF)
}
