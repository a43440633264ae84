//! 64-bit integer arithmetic, on pairs of pieces. A half that is known to be zero costs nothing.

use wavesmith_ir::{self as ir, Opcode, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Op};
use wavesmith_mir::{Bank, Marks};

use crate::alu::{bits, patterns};
use crate::context::{Context, Pair, Piece, Pieces, Src};
use crate::emit::{copy, read, salu, valu};

/// `And`, `Or` or `Xor` of any width above 32 bits.
pub fn logic(cx: &mut Context<'_>, value: Value, inst: &ir::Inst) {
    let a = read::pieces(cx, inst.args[0]);
    let b = read::pieces(cx, inst.args[1]);
    if a.len() == 2
        && let Some(a) = copy::contiguous(cx, &a, Bank::Scalar)
        && let Some(b) = copy::contiguous(cx, &b, Bank::Scalar)
    {
        let op = match inst.op {
            Opcode::And => S_AND_B64,
            Opcode::Or => S_OR_B64,
            _ => S_XOR_B64,
        };
        let result = salu::emit(cx, op, &[a.into(), b.into()]);
        return cx.values.bind(value, result);
    }
    let result: Pieces = a.into_iter().zip(b).map(|(a, b)| bits::logic(cx, inst.op, a, b)).collect();
    cx.values.set(value, &result);
}

/// An addition, a subtraction, a multiplication or a shift.
pub fn select(cx: &mut Context<'_>, value: Value, inst: &ir::Inst) {
    let a = with_known_zeros(cx, inst.args[0]);
    let b = with_known_zeros(cx, inst.args[1]);
    let result = match inst.op {
        Opcode::Add | Opcode::PtrAdd => fused_add(cx, inst).unwrap_or_else(|| add(cx, a, b)),
        Opcode::Sub => with_carry(cx, &SUBTRACTION, a, b),
        Opcode::Mul => multiply(cx, inst, a, b),
        _ => shift(cx, inst, a),
    };
    cx.values.set(value, &result);
}

/// The halves of a value, with those that are known to be zero as constants.
fn with_known_zeros(cx: &mut Context<'_>, value: Value) -> Pair {
    let [low, high] = read::pair(cx, value);
    let zeros = cx.body.facts(value).known_zeros();
    let simplified = |piece: Piece, zeros: u64| if zeros as u32 == u32::MAX { Piece::ZERO } else { piece };
    [simplified(low, zeros), simplified(high, zeros >> 32)]
}

/// The instructions of an addition or a subtraction. Each pair has one for the low half and one for the high.
struct CarryOps {
    scalar_whole: Op,
    scalar: [Op; 2],
    /// It computes `(a << b) + c`.
    vector_whole: Option<Op>,
    vector: [Op; 2],
}

const ADDITION: CarryOps = CarryOps {
    scalar_whole: S_ADD_NC_U64,
    scalar: [S_ADD_U32, S_ADDC_U32],
    vector_whole: Some(V_LSHL_ADD_U64),
    vector: [V_ADD_CO_U32, V_ADD_CO_CI_U32],
};

const SUBTRACTION: CarryOps = CarryOps {
    scalar_whole: S_SUB_NC_U64,
    scalar: [S_SUB_U32, S_SUBB_U32],
    vector_whole: None,
    vector: [V_SUB_CO_U32, V_SUB_CO_CI_U32],
};

pub fn add(cx: &mut Context<'_>, a: Pair, b: Pair) -> Pair {
    if a[0] != Piece::ZERO && b[0] != Piece::ZERO {
        return with_carry(cx, &ADDITION, a, b);
    }
    // With a low half of zero there is no carry.
    [0, 1].map(|half| match (a[half], b[half]) {
        (Piece::ZERO, other) | (other, Piece::ZERO) => other,
        (a, b) => bits::add(cx, a, b),
    })
}

fn with_carry(cx: &mut Context<'_>, ops: &CarryOps, a: Pair, b: Pair) -> Pair {
    let [a_low, a_high] = a.map(Src::from);
    let [b_low, b_high] = b.map(Src::from);
    if cx.are_scalar(&a) && cx.are_scalar(&b) {
        if cx.supports(ops.scalar_whole) && is_scalar_source(cx, a) && is_scalar_source(cx, b) {
            let sources = [a, b].map(|pair| read::pair_src(cx, pair));
            return Piece::pair(salu::emit(cx, ops.scalar_whole, &sources));
        }
        let dst = cx.mir.sgpr(2);
        let low = salu::make(cx, ops.scalar[0], dst.part(0, 1), &[a_low, b_low]);
        let high = salu::make(cx, ops.scalar[1], dst.part(1, 1), &[a_high, b_high]);
        cx.mir.push_glued(&[low, high]);
        return Piece::pair(dst);
    }
    // One instruction needs no wait for a carry, which is worth a copy of its sources.
    if let Some(op) = ops.vector_whole
        && cx.supports(op)
    {
        let sources = [read::pair_src(cx, a), Src::ZERO, read::pair_src(cx, b)];
        return Piece::pair(valu::emit(cx, op, &sources));
    }
    let dst = cx.mir.vgpr(2);
    let carry = valu::new_mask(cx);
    let mut low = valu::make(cx, ops.vector[0], dst.part(0, 1), &[a_low, b_low]);
    let mut high = valu::make(cx, ops.vector[1], dst.part(1, 1), &[a_high, b_high, carry.into()]);
    low.dst[1] = carry;
    high.dst[1] = valu::unused_mask(cx);
    cx.mir.push(low);
    cx.mir.push(high);
    Piece::pair(dst)
}

/// Whether a scalar instruction can read the pair as it is, from two SGPRs or from a literal.
fn is_scalar_source(cx: &Context<'_>, pair: Pair) -> bool {
    copy::contiguous(cx, &pair, Bank::Scalar).is_some()
        || matches!(pair, [Piece::Const(low), Piece::ZERO] if low <= i32::MAX as u32)
}

/// An addition together with the shift or the multiplication that is one of its operands.
fn fused_add(cx: &mut Context<'_>, sum: &ir::Inst) -> Option<Pair> {
    /// The furthest that `v_lshl_add_u64` can shift.
    const MOST_PLACES: u64 = 4;
    for [other, first] in patterns::both_orders(sum) {
        let addend = read::pair(cx, other);
        let addend_spans_banks = cx.is_scalar_piece(addend[0]) != cx.is_scalar_piece(addend[1]);
        if read::is_scalar(cx, first) || addend_spans_banks {
            continue;
        }
        if let Some(shift) = cx.absorbs(first, Opcode::Shl)
            && let Some(amount @ 0..=MOST_PLACES) = cx.body.constant(shift.args[1])
            && cx.supports(V_LSHL_ADD_U64)
        {
            let sources = [read::src(cx, shift.args[0]), Src::constant(amount), read::pair_src(cx, addend)];
            return Some(Piece::pair(valu::emit(cx, V_LSHL_ADD_U64, &sources)));
        }
        if cx.supports(V_MAD_U64_U32)
            && let Some(product) = narrow_product(cx, first)
        {
            let addend = read::pair_src(cx, addend);
            return Some(multiply_add(cx, product, addend));
        }
    }
    None
}

/// The 64-bit product of two 32-bit factors.
struct Product {
    factors: [Src; 2],
    is_signed: bool,
}

fn narrow_product(cx: &mut Context<'_>, value: Value) -> Option<Product> {
    let inst = cx.absorbs(value, Opcode::Mul).or(cx.absorbs(value, Opcode::Shl))?;
    let [a, b, _] = inst.args;
    let (second, second_facts) = if inst.op == Opcode::Shl {
        let factor = 1 << cx.body.constant(b).filter(|&amount| amount < 31)?;
        (Src::constant(factor), ir::Facts::constant(factor, 64))
    } else {
        (read::low(cx, b).into(), cx.body.facts(b))
    };
    let facts = [cx.body.facts(a), second_facts];
    let is_signed = !facts.iter().all(|facts| facts.fits_unsigned(32));
    if is_signed && !facts.iter().all(|facts| facts.fits_signed(32)) {
        return None;
    }
    Some(Product { factors: [read::low(cx, a).into(), second], is_signed })
}

fn multiply_add(cx: &mut Context<'_>, Product { factors: [a, b], is_signed }: Product, addend: Src) -> Pair {
    let op = if is_signed { V_MAD_I64_I32 } else { V_MAD_U64_U32 };
    let result = valu::emit(cx, op, &[a, b, addend]);
    if cx.has(Feature::MadIntraForwardBug) {
        cx.mir.last().marks |= Marks::EARLY;
    }
    Piece::pair(result)
}

fn multiply(cx: &mut Context<'_>, inst: &ir::Inst, a: Pair, b: Pair) -> Pair {
    if cx.are_scalar(&a) && cx.are_scalar(&b) && cx.supports(S_MUL_U64) {
        let sources = [a, b].map(|pair| read::pair_src(cx, pair));
        return Piece::pair(salu::emit(cx, S_MUL_U64, &sources));
    }
    let [a_low, a_high] = a;
    let [b_low, b_high] = b;
    // If both factors are sign extensions, the signed product of their low halves is all of the result.
    let is_signed = (a_high != Piece::ZERO || b_high != Piece::ZERO)
        && inst.args[..2].iter().all(|&factor| cx.body.facts(factor).fits_signed(32));
    let [low, high] = multiply_low_halves(cx, [a_low, b_low], is_signed);
    if is_signed {
        return [low, high];
    }
    let mut cross_terms = Pieces::new();
    for factors in [[a_low, b_high], [a_high, b_low]] {
        if !factors.contains(&Piece::ZERO) {
            cross_terms.push(bits::on_either_unit(cx, S_MUL_I32, V_MUL_LO_U32, factors));
        }
    }
    if let [x, y] = cross_terms[..]
        && !cx.is_scalar_piece(high)
        && cx.supports(V_ADD3_U32)
    {
        return [low, Piece::of(valu::emit(cx, V_ADD3_U32, &[high.into(), x.into(), y.into()]))];
    }
    [low, cross_terms.into_iter().fold(high, |sum, term| bits::add(cx, sum, term))]
}

fn multiply_low_halves(cx: &mut Context<'_>, factors: [Piece; 2], is_signed: bool) -> Pair {
    if !cx.are_scalar(&factors) && cx.supports(V_MAD_U64_U32) {
        return multiply_add(cx, Product { factors: factors.map(Src::from), is_signed }, Src::ZERO);
    }
    let low = bits::on_either_unit(cx, S_MUL_I32, V_MUL_LO_U32, factors);
    let high = if is_signed {
        bits::on_either_unit(cx, S_MUL_HI_I32, V_MUL_HI_I32, factors)
    } else {
        bits::on_either_unit(cx, S_MUL_HI_U32, V_MUL_HI_U32, factors)
    };
    [low, high]
}

fn shift(cx: &mut Context<'_>, inst: &ir::Inst, halves: Pair) -> Pair {
    let [operand, amount, _] = inst.args;
    if let Some(amount) = cx.body.constant(amount)
        && let Some(result) = shift_halves(cx, inst.op, halves, amount as u32 % 64)
    {
        return result;
    }
    let operand = read::src(cx, operand);
    let amount = patterns::shift_amount(cx, amount, 64);
    let [scalar, reversed, plain] = match inst.op {
        Opcode::Shl => [S_LSHL_B64, V_LSHLREV_B64, V_LSHL_B64],
        Opcode::LShr => [S_LSHR_B64, V_LSHRREV_B64, V_LSHR_B64],
        _ => [S_ASHR_I64, V_ASHRREV_I64, V_ASHR_I64],
    };
    Piece::pair(if cx.are_scalar_srcs(&[operand, amount]) {
        salu::emit(cx, scalar, &[operand, amount])
    } else if cx.supports(reversed) {
        valu::emit(cx, reversed, &[amount, operand])
    } else {
        valu::emit(cx, plain, &[operand, amount])
    })
}

/// A shift by a constant as 32-bit instructions, where those are cheaper.
fn shift_halves(cx: &mut Context<'_>, op: Opcode, [low, high]: Pair, amount: u32) -> Option<Pair> {
    Some(match (op, amount) {
        (Opcode::Shl, 32..) => [Piece::ZERO, bits::shl(cx, low, amount - 32)],
        (Opcode::LShr, 32..) => [bits::lshr(cx, high, amount - 32), Piece::ZERO],
        (Opcode::AShr, 32..) => [bits::shift(cx, op, high, amount - 32), bits::sign(cx, high)],
        (Opcode::Shl, 1..) if high == Piece::ZERO => {
            [bits::shl(cx, low, amount), bits::lshr(cx, low, 32 - amount)]
        }
        // These are two full-rate instructions, of which often only one is needed.
        (Opcode::LShr | Opcode::AShr, 1..) if !cx.are_scalar(&[low, high]) => {
            let low = valu::emit(cx, V_ALIGNBIT_B32, &[high.into(), low.into(), amount.into()]);
            [Piece::of(low), bits::shift(cx, op, high, amount)]
        }
        _ => return None,
    })
}
