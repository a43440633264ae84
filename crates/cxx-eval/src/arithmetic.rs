//! Operators and conversions on numbers.

use std::cmp::Ordering;

use wavesmith_cxx_ast::{BinaryOp, Comparison, Program, Scalar, Ty, UnaryOp};
use wavesmith_support::float::Round;

use crate::failure::{Mode, Outcome, refusal, refuse};
use crate::value::Value;

/// A scalar, an enumeration or a vector.
#[derive(Clone, Copy)]
pub struct Number {
    pub element: Scalar,
    pub lanes: Option<u16>,
}

impl Number {
    pub fn of(program: &Program, ty: Ty) -> Outcome<Self> {
        if let Some(element) = program.representation(ty) {
            return Ok(Self { element, lanes: None });
        }
        let vector = program.vector(ty).ok_or_else(|| refusal("it computes with what is no number"))?;
        Ok(Self { element: vector.element, lanes: Some(vector.lanes) })
    }

    /// Computes each lane from its index. [`Value::part`] gives a scalar as each of its own lanes.
    #[inline]
    pub fn map(self, mut lane: impl FnMut(u64) -> Outcome<Value>) -> Outcome<Value> {
        match self.lanes {
            None => lane(0),
            Some(lanes) => Ok(Value::aggregate((0..lanes.into()).map(lane).collect::<Outcome<_>>()?)),
        }
    }

    /// The lanes of a vector wrap, as the hardware's do.
    pub fn mode(self, mode: Mode) -> Mode {
        if self.lanes.is_some() && !self.element.is_float() { Mode::Folding } else { mode }
    }
}

pub fn decode(scalar: Scalar, value: &Value) -> Outcome<f64> {
    Ok(scalar.format().decode(value.float_bits()?))
}

pub fn encode(scalar: Scalar, value: f64) -> Value {
    Value::Float(scalar.format().encode(value, Round::NearestEven))
}

/// The result of an operation: the first NaN among its operands, or a positive NaN where the host makes its own.
pub fn float_result(scalar: Scalar, result: f64, operands: &[f64], mode: Mode) -> Outcome<Value> {
    if !result.is_nan() {
        return Ok(encode(scalar, result));
    }
    match operands.iter().find(|operand| operand.is_nan()) {
        Some(&operand) => Ok(encode(scalar, operand)),
        None if mode == Mode::Folding => Ok(encode(scalar, f64::from_bits(0x7ff8 << 48))),
        None => refuse("its floating-point arithmetic gives a NaN"),
    }
}

/// An integer's sign and magnitude.
pub fn magnitude(scalar: Scalar, value: i128) -> (bool, u128) {
    if scalar.is_signed() { (value < 0, value.unsigned_abs()) } else { (false, value as u128) }
}

/// The smallest and the largest value of an integer type.
pub fn range(scalar: Scalar) -> (i128, i128) {
    let smallest = if scalar.is_signed() { -1 << (scalar.bits() - 1) } else { 0 };
    (smallest, scalar.wrap(!smallest))
}

pub fn unary(op: UnaryOp, scalar: Scalar, operand: &Value, mode: Mode) -> Outcome<Value> {
    match op {
        UnaryOp::Negate if scalar.is_float() => {
            Ok(Value::Float(operand.float_bits()? ^ scalar.format().sign_bit()))
        }
        UnaryOp::Negate => binary(BinaryOp::Subtract, scalar, &Value::Int(0), operand, mode),
        UnaryOp::Complement => Ok(Value::Int(scalar.wrap(!operand.int()?))),
        UnaryOp::Not => Ok((operand.int()? == 0).into()),
    }
}

pub fn binary(op: BinaryOp, scalar: Scalar, a: &Value, b: &Value, mode: Mode) -> Outcome<Value> {
    if !scalar.is_float() {
        return integer_binary(op, scalar, a.int()?, b.int()?, mode).map(Value::Int);
    }
    // A double has more than twice the digits of any narrower format, so rounding twice does no harm.
    let a = decode(scalar, a)?;
    let b = decode(scalar, b)?;
    let result = match op {
        BinaryOp::Add => a + b,
        BinaryOp::Subtract => a - b,
        BinaryOp::Multiply => a * b,
        BinaryOp::Divide if b == 0.0 && mode != Mode::Folding => return refuse("it divides by zero"),
        BinaryOp::Divide => a / b,
        _ => return refuse("it applies an integer operator to floats"),
    };
    float_result(scalar, result, &[a, b], mode)
}

fn integer_binary(op: BinaryOp, scalar: Scalar, a: i128, b: i128, mode: Mode) -> Outcome<i128> {
    let (result, overflows) = match op {
        BinaryOp::Add => a.overflowing_add(b),
        BinaryOp::Subtract => a.overflowing_sub(b),
        BinaryOp::Multiply => a.overflowing_mul(b),
        BinaryOp::Divide | BinaryOp::Remainder if b == 0 => return refuse("it divides by zero"),
        BinaryOp::Divide if scalar.is_signed() => a.overflowing_div(b),
        BinaryOp::Remainder if scalar.is_signed() => (a.wrapping_rem(b), a == range(scalar).0 && b == -1),
        BinaryOp::Divide => ((a as u128 / b as u128) as i128, false),
        BinaryOp::Remainder => ((a as u128 % b as u128) as i128, false),
        BinaryOp::And => (a & b, false),
        BinaryOp::Or => (a | b, false),
        BinaryOp::Xor => (a ^ b, false),
        BinaryOp::ShiftLeft | BinaryOp::ShiftRight => return shift(op, scalar, a, b, mode),
    };
    let wrapped = scalar.wrap(result);
    if scalar.is_signed() && (overflows || wrapped != result) && mode != Mode::Folding {
        return refuse("its signed arithmetic overflows");
    }
    Ok(wrapped)
}

/// In folding the amount counts modulo the width, as OpenCL asks.
fn shift(op: BinaryOp, scalar: Scalar, value: i128, amount: i128, mode: Mode) -> Outcome<i128> {
    let reduced = amount & i128::from(scalar.bits() - 1);
    if reduced != amount && mode != Mode::Folding {
        return refuse("it shifts by a negative amount, or by the type's width or more");
    }
    Ok(scalar.wrap(match op {
        BinaryOp::ShiftLeft => value << reduced,
        _ if scalar.is_signed() => value >> reduced,
        _ => (value as u128 >> reduced) as i128,
    }))
}

pub fn order(scalar: Scalar, a: &Value, b: &Value) -> Outcome<Option<Ordering>> {
    Ok(match scalar {
        _ if scalar.is_float() => decode(scalar, a)?.partial_cmp(&decode(scalar, b)?),
        Scalar::UInt128 => Some((a.int()? as u128).cmp(&(b.int()? as u128))),
        _ => Some(a.int()?.cmp(&b.int()?)),
    })
}

pub fn holds(comparison: Comparison, ordering: Option<Ordering>) -> bool {
    let Some(ordering) = ordering else { return comparison == Comparison::NotEqual };
    match comparison {
        Comparison::Equal => ordering.is_eq(),
        Comparison::NotEqual => ordering.is_ne(),
        Comparison::Less => ordering.is_lt(),
        Comparison::LessEqual => ordering.is_le(),
        Comparison::Greater => ordering.is_gt(),
        Comparison::GreaterEqual => ordering.is_ge(),
    }
}

pub fn convert(from: Scalar, to: Scalar, value: &Value, mode: Mode) -> Outcome<Value> {
    Ok(match (from.is_float(), to.is_float()) {
        (true, true) if from.format() == to.format() => Value::Float(value.float_bits()?),
        (true, true) => encode(to, decode(from, value)?),
        (true, false) if to == Scalar::Bool => (decode(from, value)? != 0.0).into(),
        (true, false) => Value::Int(truncate(decode(from, value)?, to, mode)?),
        (false, true) => integer_to_float(magnitude(from, value.int()?), to),
        (false, false) if to == Scalar::Bool => (value.int()? != 0).into(),
        // An address that was cast to an integer is still one that a linker can write.
        (false, false) if matches!(value, Value::Pointer(_)) && from.bytes() == to.bytes() => value.clone(),
        (false, false) => Value::Int(to.wrap(value.int()?)),
    })
}

/// In folding it saturates, as the hardware does.
fn truncate(value: f64, to: Scalar, mode: Mode) -> Outcome<i128> {
    let (smallest, largest) = range(to);
    let end = ((1u128 << (to.bits() - 1)) as f64) * if to.is_signed() { 1.0 } else { 2.0 };
    let whole = value.trunc();
    if whole >= smallest as f64 && whole < end {
        return Ok(if to.is_signed() { whole as i128 } else { whole as u128 as i128 });
    }
    match mode {
        Mode::Folding if value.is_nan() => Ok(0),
        Mode::Folding => Ok(if value < 0.0 { smallest } else { largest }),
        _ => refuse("it converts a float to an integer type that cannot hold it"),
    }
}

fn integer_to_float((is_negative, magnitude): (bool, u128), to: Scalar) -> Value {
    // The top 64 bits round alike, if the lowest of them also stands for all that were dropped.
    let dropped = 64u32.saturating_sub(magnitude.leading_zeros());
    let top = (magnitude >> dropped) as u64 | u64::from(magnitude.trailing_zeros() < dropped);
    let format = to.format();
    let rounded = format.decode(format.from_integer(is_negative, top, Round::NearestEven));
    Value::Float(format.scale(rounded, dropped as i32, Round::NearestEven))
}
