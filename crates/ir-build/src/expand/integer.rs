//! Integer arithmetic that detects overflow or saturates, and three-way comparisons.

use wavesmith_ir::{IntCond, Opcode, Type, Value};

use crate::{Builder, Strategy};

/// An operation that can be asked whether it overflows.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum CheckedOp {
    Add,
    Sub,
    Mul,
}

pub struct Checked {
    pub wrapped: Value,
    /// An `i1` for each element.
    pub overflows: Value,
}

/// The least and greatest values of an integer type.
pub struct Limits {
    pub least: Value,
    pub greatest: Value,
}

/// `x` and `y` have one integer type.
pub fn checked(b: &mut Builder<impl Strategy>, op: CheckedOp, signed: bool, x: Value, y: Value) -> Checked {
    let opcode = match op {
        CheckedOp::Add => Opcode::Add,
        CheckedOp::Sub => Opcode::Sub,
        CheckedOp::Mul => Opcode::Mul,
    };
    let wrapped = b.op(opcode, &[x, y]);
    let zero = b.splat_int(b.ty(x), 0);
    let overflows = match (op, signed) {
        (CheckedOp::Add, false) => b.icmp(IntCond::Ult, wrapped, x),
        (CheckedOp::Sub, false) => b.icmp(IntCond::Ult, x, y),
        (CheckedOp::Mul, false) => {
            let high = b.op(Opcode::MulHiU, &[x, y]);
            b.icmp(IntCond::Ne, high, zero)
        }
        (CheckedOp::Mul, true) => {
            let high = b.op(Opcode::MulHiS, &[x, y]);
            let sign = sign_mask(b, wrapped);
            b.icmp(IntCond::Ne, high, sign)
        }
        (CheckedOp::Add | CheckedOp::Sub, true) => {
            let lowering = if op == CheckedOp::Add { IntCond::Slt } else { IntCond::Sgt };
            let should_fall = b.icmp(lowering, y, zero);
            let fell = b.icmp(IntCond::Slt, wrapped, x);
            b.op(Opcode::Xor, &[should_fall, fell])
        }
    };
    Checked { wrapped, overflows }
}

/// All ones where `value` is negative, and zero elsewhere.
pub fn sign_mask(b: &mut Builder<impl Strategy>, value: Value) -> Value {
    let top = i64::from(b.ty(value).element_bits()) - 1;
    b.op_splat(Opcode::AShr, value, top)
}

/// The limits of an integer type of any width.
pub fn limits(b: &mut Builder<impl Strategy>, ty: Type, signed: bool) -> Limits {
    let ones = b.splat_int(ty, -1);
    let greatest = b.op_splat(Opcode::LShr, ones, signed.into());
    let least = b.op(Opcode::Xor, &[greatest, ones]);
    Limits { least, greatest }
}

/// A left shift that gives the nearest limit where it would lose bits. Both operands have one integer type.
pub fn shift_saturating(b: &mut Builder<impl Strategy>, signed: bool, value: Value, amount: Value) -> Value {
    let shifted = b.op(Opcode::Shl, &[value, amount]);
    let back = b.op(if signed { Opcode::AShr } else { Opcode::LShr }, &[shifted, amount]);
    let mut limit = limits(b, b.ty(value), signed).greatest;
    if signed {
        let sign = sign_mask(b, value);
        limit = b.op(Opcode::Xor, &[limit, sign]);
    }
    let fits = b.icmp(IntCond::Eq, back, value);
    b.select(fits, shifted, limit)
}

/// -1, 0 or 1 of the integer type `ty`, as `x` is less than, equal to or greater than `y`.
pub fn three_way(b: &mut Builder<impl Strategy>, ty: Type, signed: bool, x: Value, y: Value) -> Value {
    let greater = if signed { IntCond::Sgt } else { IntCond::Ugt };
    let [above, below] = [greater, greater.swapped()].map(|cond| {
        let holds = b.icmp(cond, x, y);
        b.resize(ty, holds, false)
    });
    b.op(Opcode::Sub, &[above, below])
}

/// The division or remainder `op` of the elements that `mask` picks. The others may divide by zero.
pub fn masked_division(b: &mut Builder<impl Strategy>, op: Opcode, x: Value, y: Value, mask: Value) -> Value {
    let one = b.splat_int(b.ty(x), 1);
    let divisor = b.select(mask, y, one);
    b.op(op, &[x, divisor])
}
