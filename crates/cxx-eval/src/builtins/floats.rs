//! Builtins on floats.

use std::cmp::Ordering;

use wavesmith_cxx_ast::{BinaryOp, Scalar};
use wavesmith_cxx_builtin::{FloatClasses, FloatRelation, Operation, SpecialFloat};
use wavesmith_support::float::Round;

use crate::arithmetic::{binary, decode, encode, float_result, order};
use crate::failure::{Mode, Outcome, refusal};
use crate::value::Value;

/// None if the operation is not exact, so that the device might give another value.
pub fn operate(
    operation: Operation,
    scalar: Scalar,
    operands: &[Value],
    mode: Mode,
) -> Outcome<Option<Value>> {
    let format = scalar.format();
    let sign_bit = format.sign_bit();
    let operand = |index: usize| decode(scalar, &operands[index]);
    let a = operand(0)?;
    let whole = |result: f64| float_result(scalar, result, &[a], mode);
    Ok(Some(match operation {
        Operation::Add => binary(BinaryOp::Add, scalar, &operands[0], &operands[1], mode)?,
        Operation::Multiply => binary(BinaryOp::Multiply, scalar, &operands[0], &operands[1], mode)?,
        Operation::Abs => Value::Float(operands[0].float_bits()? & !sign_bit),
        Operation::CopySign => {
            Value::Float(operands[0].float_bits()? & !sign_bit | operands[1].float_bits()? & sign_bit)
        }
        Operation::Min | Operation::Max | Operation::Minimum | Operation::Maximum => {
            encode(scalar, extremum(operation, a, operand(1)?))
        }
        Operation::Floor => whole(a.floor())?,
        Operation::Ceil => whole(a.ceil())?,
        Operation::Trunc => whole(a.trunc())?,
        Operation::RoundEven => whole(a.round_ties_even())?,
        Operation::Round => whole(a.round())?,
        Operation::Sqrt => whole(a.sqrt())?,
        Operation::Fma => {
            let all = [a, operand(1)?, operand(2)?];
            float_result(
                scalar,
                format.decode(format.fma(all[0], all[1], all[2], Round::NearestEven)),
                &all,
                mode,
            )?
        }
        Operation::Ldexp => Value::Float(format.scale(a, operands[1].int()? as i32, Round::NearestEven)),
        _ => return Ok(None),
    }))
}

/// A negative zero counts as less than a positive one.
fn extremum(operation: Operation, a: f64, b: f64) -> f64 {
    let wants_a = match (a.is_nan() || b.is_nan(), operation) {
        (true, Operation::Min | Operation::Max) => b.is_nan(),
        (true, _) => a.is_nan(),
        (false, Operation::Min | Operation::Minimum) => a.total_cmp(&b).is_le(),
        (false, _) => a.total_cmp(&b).is_ge(),
    };
    if wants_a { a } else { b }
}

fn quiet_bit(scalar: Scalar) -> u64 {
    1 << (scalar.format().fraction_bits() - 1)
}

pub fn special(special: SpecialFloat, scalar: Scalar, payload: &[u8]) -> Outcome<Value> {
    let infinity = scalar.format().max_finite() + 1;
    let (digits, radix) = match payload {
        [] => (&b"0"[..], 10),
        [b'0', b'x' | b'X', digits @ ..] => (digits, 16),
        [b'0', ..] => (payload, 8),
        _ => (payload, 10),
    };
    let payload = u64::from_str_radix(&String::from_utf8_lossy(digits), radix);
    let payload = payload.map_err(|_| refusal("a NaN's payload is no number"))? & (quiet_bit(scalar) - 1);
    Ok(Value::Float(match special {
        SpecialFloat::Infinity => infinity,
        SpecialFloat::QuietNan => infinity | quiet_bit(scalar) | payload,
        SpecialFloat::SignallingNan if payload == 0 => infinity | quiet_bit(scalar) >> 1,
        SpecialFloat::SignallingNan => infinity | payload,
    }))
}

/// The one class that the value is in.
pub fn class(scalar: Scalar, value: &Value) -> Outcome<FloatClasses> {
    const NEGATIVE: u16 = 0x03c;
    let format = scalar.format();
    let bits = value.float_bits()?;
    let magnitude = bits & !format.sign_bit();
    let infinity = format.max_finite() + 1;
    let both_signs = match magnitude.cmp(&infinity) {
        Ordering::Greater if magnitude & quiet_bit(scalar) == 0 => return Ok(FloatClasses::SIGNALLING),
        Ordering::Greater => return Ok(FloatClasses(FloatClasses::NAN.0 & !FloatClasses::SIGNALLING.0)),
        Ordering::Equal => FloatClasses::INFINITE,
        Ordering::Less if magnitude == 0 => FloatClasses::ZERO,
        Ordering::Less if format.flush(magnitude) == 0 => FloatClasses::SUBNORMAL,
        Ordering::Less => FloatClasses::NORMAL,
    };
    Ok(FloatClasses(both_signs.0 & if bits == magnitude { !NEGATIVE } else { NEGATIVE }))
}

pub fn relate(relation: FloatRelation, scalar: Scalar, a: &Value, b: &Value) -> Outcome<bool> {
    let Some(ordering) = order(scalar, a, b)? else { return Ok(relation == FloatRelation::Unordered) };
    Ok(match relation {
        FloatRelation::Greater => ordering.is_gt(),
        FloatRelation::GreaterEqual => ordering.is_ge(),
        FloatRelation::Less => ordering.is_lt(),
        FloatRelation::LessEqual => ordering.is_le(),
        FloatRelation::LessOrGreater => ordering.is_ne(),
        FloatRelation::Unordered => false,
    })
}

/// `frexp`: a fraction from a half up to one, and its exponent.
pub fn split(scalar: Scalar, value: &Value) -> Outcome<(Value, i128)> {
    let number = decode(scalar, value)?;
    if number == 0.0 || !number.is_finite() {
        return Ok((encode(scalar, number), 0));
    }
    let bits = number.abs().to_bits();
    let exponent = match bits >> 52 {
        0 => bits.ilog2() as i32 - 1073,
        biased => biased as i32 - 1022,
    };
    Ok((Value::Float(scalar.format().scale(number, -exponent, Round::NearestEven)), exponent.into()))
}
