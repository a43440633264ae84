//! Schoolbook arithmetic on numbers of several `i64` limbs, least significant first.

use wavesmith_ir::{IntCond, Opcode, Opcode::*, Type, Value};
use wavesmith_ir_build::{Builder, Lanes};

pub fn constant(b: &mut Builder, count: usize, value: u64) -> Lanes {
    (0..count).map(|index| b.int(Type::I64, if index == 0 { value } else { 0 })).collect()
}

pub fn each(b: &mut Builder, op: Opcode, x: &[Value], y: &[Value]) -> Lanes {
    x.iter().zip(y).map(|(&x, &y)| b.op(op, &[x, y])).collect()
}

pub fn select(b: &mut Builder, condition: Value, yes: &[Value], no: &[Value]) -> Lanes {
    yes.iter().zip(no).map(|(&yes, &no)| b.select(condition, yes, no)).collect()
}

/// A limb of copies of the sign.
pub fn sign(b: &mut Builder, x: &[Value]) -> Value {
    b.op_imm(AShr, x[x.len() - 1], 63)
}

pub fn resize(b: &mut Builder, x: &[Value], count: usize, signed: bool) -> Lanes {
    let fill = if signed { sign(b, x) } else { b.int(Type::I64, 0) };
    (0..count).map(|index| x.get(index).copied().unwrap_or(fill)).collect()
}

/// `op` is `Add` or `Sub`.
pub fn add(b: &mut Builder, op: Opcode, x: &[Value], y: &[Value]) -> Lanes {
    let wrapped = if op == Add { IntCond::Ult } else { IntCond::Ugt };
    let mut carry = b.int(Type::I64, 0);
    let limb = |(&x, &y): (&Value, &Value)| {
        let partial = b.op(op, &[x, y]);
        let total = b.op(op, &[partial, carry]);
        let carries = [b.icmp(wrapped, partial, x), b.icmp(wrapped, total, partial)];
        let either = b.op(Or, &carries);
        carry = b.cast(ZExt, Type::I64, either);
        total
    };
    x.iter().zip(y).map(limb).collect()
}

/// `-x` where the limb `mask` is all ones, and `x` where it is zero.
pub fn negate_if(b: &mut Builder, mask: Value, x: &[Value]) -> Lanes {
    let mask = Lanes::from_elem(mask, x.len());
    let flipped = each(b, Xor, x, &mask);
    add(b, Sub, &flipped, &mask)
}

pub fn multiply(b: &mut Builder, x: &[Value], y: &[Value]) -> Lanes {
    let mut sum = constant(b, x.len(), 0);
    for (row, &factor) in y.iter().enumerate() {
        for (op, first) in [(Mul, row), (MulHiU, row + 1)] {
            let products: Lanes =
                x[..x.len() - first].iter().map(|&limb| b.op(op, &[limb, factor])).collect();
            let upper = add(b, Add, &sum[first..], &products);
            sum[first..].copy_from_slice(&upper);
        }
    }
    sum
}

pub fn compare(b: &mut Builder, cond: IntCond, x: &[Value], y: &[Value]) -> Value {
    let unsigned = match cond {
        IntCond::Sgt => IntCond::Ugt,
        IntCond::Sge => IntCond::Uge,
        IntCond::Slt => IntCond::Ult,
        IntCond::Sle => IntCond::Ule,
        _ => cond,
    };
    (1..x.len()).fold(b.icmp(unsigned, x[0], y[0]), |lower, index| {
        let own = b.icmp(if index + 1 == x.len() { cond } else { unsigned }, x[index], y[index]);
        let is_tied = b.icmp(IntCond::Eq, x[index], y[index]);
        b.select(is_tied, lower, own)
    })
}

/// Shifts by the `i64` `count`: whole limbs, a power of two at a time, and then bits.
pub fn shift(b: &mut Builder, op: Opcode, x: &[Value], count: Value) -> Lanes {
    let fill = if op == AShr { sign(b, x) } else { b.int(Type::I64, 0) };
    let neighbour = |limbs: &[Value], index: usize, distance: usize| {
        let from = if op == Shl { index.wrapping_sub(distance) } else { index + distance };
        limbs.get(from).copied().unwrap_or(fill)
    };
    let mut limbs = Lanes::from_slice(x);
    for distance in (0..).map(|power| 1 << power).take_while(|&distance| distance < x.len()) {
        let bit = b.op_imm(And, count, distance as u64 * 64);
        let moves = b.icmp_imm(IntCond::Ne, bit, 0);
        let moved: Lanes = (0..x.len()).map(|index| neighbour(&limbs, index, distance)).collect();
        limbs = select(b, moves, &moved, &limbs);
    }
    let funnel = |index| {
        let own = limbs[index];
        let other = neighbour(&limbs, index, 1);
        if op == Shl { b.op(FShl, &[own, other, count]) } else { b.op(FShr, &[other, own, count]) }
    };
    (0..x.len()).map(funnel).collect()
}

pub fn shift_imm(b: &mut Builder, op: Opcode, x: &[Value], count: u32) -> Lanes {
    let count = b.int(Type::I64, count.into());
    shift(b, op, x, count)
}

/// `Ctpop`, `Ctlz` or `Cttz`, as one limb.
pub fn count_bits(b: &mut Builder, op: Opcode, x: &[Value]) -> Value {
    let mut far_to_near = Lanes::from_slice(x);
    if op == Cttz {
        far_to_near.reverse();
    }
    far_to_near.into_iter().fold(b.int(Type::I64, 0), |further, limb| {
        let own = b.op(op, &[limb]);
        let sum = b.op(Add, &[own, further]);
        let goes_on = if op == Ctpop { b.bool(true) } else { b.icmp_imm(IntCond::Eq, limb, 0) };
        b.select(goes_on, sum, own)
    })
}

pub struct Division {
    pub quotient: Lanes,
    pub remainder: Lanes,
}

/// Unsigned division, by a loop that finds one bit at a time.
pub fn divide(b: &mut Builder, x: &[Value], y: &[Value]) -> Division {
    let count = x.len();
    // The dividend moves up into the remainder, which has a spare limb, as the quotient moves in below.
    let mut initial = resize(b, x, 2 * count + 1, false);
    initial.push(b.i32(64 * count as i32));
    let again = b.new_label();
    let done = b.new_label();
    let mut values = Vec::new();
    let header = b.enter_loop(&initial, &mut values);
    b.loop_back(again, header);
    let mut next = shift_imm(b, Shl, &values[..=2 * count], 1);
    let divisor = resize(b, y, count + 1, false);
    let fits = compare(b, IntCond::Uge, &next[count..], &divisor);
    let less = add(b, Sub, &next[count..], &divisor);
    let remainder = select(b, fits, &less, &next[count..]);
    let bit = b.cast(ZExt, Type::I64, fits);
    next[count..].copy_from_slice(&remainder);
    next[0] = b.op(Or, &[next[0], bit]);
    let left = b.op_imm(Sub, values[2 * count + 1], 1);
    next.push(left);
    let has_more = b.icmp_imm(IntCond::Ne, left, 0);
    b.branch(has_more, (again, &next), (done, &[]));
    b.enter(done, &mut values);
    Division {
        quotient: Lanes::from_slice(&next[..count]),
        remainder: Lanes::from_slice(&next[count..2 * count]),
    }
}
