//! Builtins on integers.

use wavesmith_cxx_ast::{BinaryOp, Scalar};
use wavesmith_cxx_builtin::{BitCount, Operation};

use crate::arithmetic::{magnitude, order, range};
use crate::failure::{Mode, Outcome, Stop, refuse};
use crate::value::Value;

fn unsigned(scalar: Scalar, value: i128) -> u128 {
    value as u128 & u128::MAX >> (128 - scalar.bits())
}

/// None if the operation has no constant value.
pub fn operate(operation: Operation, scalar: Scalar, operands: &[Value]) -> Outcome<Option<i128>> {
    let width = scalar.bits();
    let a = operands[0].int()?;
    let b = operands.get(1).map_or(Ok(0), Value::int)?;
    let bits = unsigned(scalar, a);
    let funnel_left = |high: i128, low: i128, amount: u32| {
        high << amount | unsigned(scalar, low).checked_shr(width - amount).unwrap_or(0) as i128
    };
    let funnel_right = |high: i128, low: i128, amount: u32| {
        if amount == 0 { low } else { funnel_left(high, low, width - amount) }
    };
    let amount = || Ok::<_, Stop>(operands[operands.len() - 1].int()? as u32 % width);
    let is_less = || {
        order(scalar, &Value::Int(a), &Value::Int(b))
            .map(|ordering| ordering.is_some_and(|found| found.is_lt()))
    };
    let saturated = |op: BinaryOp| {
        let (wrapped, overflows) = checked(op, (scalar, a), (scalar, b), scalar);
        let goes_down = (op == BinaryOp::Subtract) != magnitude(scalar, b).0;
        let (smallest, largest) = range(scalar);
        if !overflows {
            wrapped
        } else if goes_down {
            smallest
        } else {
            largest
        }
    };
    Ok(Some(scalar.wrap(match operation {
        Operation::Add => a.wrapping_add(b),
        Operation::Multiply => a.wrapping_mul(b),
        Operation::And => a & b,
        Operation::Or => a | b,
        Operation::Xor => a ^ b,
        Operation::Abs if scalar.is_signed() && a == range(scalar).0 => {
            return refuse("its signed arithmetic overflows");
        }
        Operation::Abs => magnitude(scalar, a).1 as i128,
        Operation::Min => {
            if is_less()? {
                a
            } else {
                b
            }
        }
        Operation::Max => {
            if is_less()? {
                b
            } else {
                a
            }
        }
        Operation::AddSaturating => saturated(BinaryOp::Add),
        Operation::SubtractSaturating => saturated(BinaryOp::Subtract),
        Operation::MultiplyHigh if width <= 64 => a.wrapping_mul(b) >> width,
        Operation::Population => bits.count_ones().into(),
        Operation::LeadingZeros => count(BitCount::LeadingZeros, scalar, operands, Mode::Folding)?,
        Operation::TrailingZeros => count(BitCount::TrailingZeros, scalar, operands, Mode::Folding)?,
        Operation::ReverseBits => (bits.reverse_bits() >> (128 - width)) as i128,
        Operation::SwapBytes => (bits.swap_bytes() >> (128 - width)) as i128,
        Operation::RotateLeft => funnel_left(a, a, amount()?),
        Operation::RotateRight => funnel_right(a, a, amount()?),
        Operation::FunnelLeft => funnel_left(a, b, amount()?),
        Operation::FunnelRight => funnel_right(a, b, amount()?),
        _ => return Ok(None),
    })))
}

pub fn count(count: BitCount, scalar: Scalar, operands: &[Value], mode: Mode) -> Outcome<i128> {
    let value = operands[0].int()?;
    let bits = unsigned(scalar, value);
    let leading_zeros = |bits: u128| bits.leading_zeros() - (128 - scalar.bits());
    Ok(i128::from(match count {
        BitCount::LeadingZeros | BitCount::TrailingZeros if bits == 0 => match operands.get(1) {
            Some(fallback) => return fallback.int(),
            None if mode == Mode::Folding => scalar.bits(),
            None => return refuse("it counts the zeros at an end of 0"),
        },
        BitCount::LeadingZeros => leading_zeros(bits),
        BitCount::TrailingZeros => bits.trailing_zeros(),
        BitCount::Population => bits.count_ones(),
        BitCount::Parity => bits.count_ones() % 2,
        BitCount::FirstSet if bits == 0 => 0,
        BitCount::FirstSet => bits.trailing_zeros() + 1,
        BitCount::RedundantSigns => {
            leading_zeros(unsigned(scalar, if value < 0 { !value } else { value })) - 1
        }
    }))
}

/// A sum, difference or product of integers of any types, wrapped to `result`, and whether it was changed by that.
pub fn checked(op: BinaryOp, a: (Scalar, i128), b: (Scalar, i128), result: Scalar) -> (i128, bool) {
    let (a_is_negative, a) = magnitude(a.0, a.1);
    let (b_is_negative, b) = magnitude(b.0, b.1);
    let (is_negative, (size, is_huge)) = match op {
        BinaryOp::Multiply => (a_is_negative != b_is_negative, a.overflowing_mul(b)),
        _ if a_is_negative == (b_is_negative != (op == BinaryOp::Subtract)) => {
            (a_is_negative, a.overflowing_add(b))
        }
        _ => (a_is_negative == (a >= b), (a.abs_diff(b), false)),
    };
    let wrapped = result.wrap(if is_negative { size.wrapping_neg() } else { size } as i128);
    (wrapped, is_huge || magnitude(result, wrapped) != (is_negative && size != 0, size))
}
