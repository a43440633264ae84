//! Vector instructions that do two integer operations at once.

use wavesmith_ir::{self as ir, Opcode, Type};
use wavesmith_isa::Op;
use wavesmith_isa::op::*;
use wavesmith_mir::{Opd, Payload};

use crate::alu::patterns::{BitField, Signedness};
use crate::alu::{modifiers, narrow, patterns};
use crate::context::{Context, Src};
use crate::emit::{read, valu};

/// Emits one instruction for `inst` and an operand of it, if there is one.
pub fn integer(cx: &mut Context<'_>, inst: &ir::Inst, [a, b, _]: [Src; 3]) -> Option<Opd> {
    match inst.op {
        Opcode::Add | Opcode::PtrAdd => multiply_add(cx, inst)
            .or_else(|| with_operand(cx, inst, Opcode::Shl, V_LSHL_ADD_U32))
            .or_else(|| with_operand(cx, inst, Opcode::Add, V_ADD3_U32))
            .or_else(|| with_operand(cx, inst, Opcode::Xor, V_XAD_U32))
            .or_else(|| add_boolean(cx, inst)),
        Opcode::Or => {
            // An `or` of disjoint bits is an addition.
            if inst.flags.contains(ir::Flags::EXACT)
                && let Some(result) = multiply_add(cx, inst)
            {
                return Some(result);
            }
            bit_select(cx, inst)
                .or_else(|| with_operand(cx, inst, Opcode::Shl, V_LSHL_OR_B32))
                .or_else(|| with_operand(cx, inst, Opcode::And, V_AND_OR_B32))
                .or_else(|| with_operand(cx, inst, Opcode::Or, V_OR3_B32))
                .or_else(|| truth_table(cx, inst))
        }
        Opcode::Xor => bit_select(cx, inst)
            .or_else(|| with_operand(cx, inst, Opcode::Xor, V_XOR3_B32))
            .or_else(|| truth_table(cx, inst)),
        Opcode::And => {
            bit_field(cx, inst).or_else(|| and_not(cx, inst, [a, b])).or_else(|| truth_table(cx, inst))
        }
        Opcode::Shl => high_half_in_place(cx, inst)
            .or_else(|| round_into_high_half(cx, inst))
            .or_else(|| add_shift(cx, inst, b)),
        Opcode::AShr => signed_bit_field(cx, inst),
        Opcode::SMin => clamp(cx, inst, Opcode::SMax).or_else(|| with_operand(cx, inst, inst.op, V_MIN3_I32)),
        Opcode::SMax => clamp(cx, inst, Opcode::SMin).or_else(|| with_operand(cx, inst, inst.op, V_MAX3_I32)),
        Opcode::UMin => clamp(cx, inst, Opcode::UMax).or_else(|| with_operand(cx, inst, inst.op, V_MIN3_U32)),
        Opcode::UMax => clamp(cx, inst, Opcode::UMin).or_else(|| with_operand(cx, inst, inst.op, V_MAX3_U32)),
        _ => None,
    }
}

/// Emits a commutative `outer(inner(a, b), c)` as `op(a, b, c)`.
fn with_operand(cx: &mut Context<'_>, outer: &ir::Inst, inner: Opcode, op: Op) -> Option<Opd> {
    for [first, other] in patterns::both_orders(outer) {
        let Some(absorbed) = cx.absorbs(first, inner) else { continue };
        let operand =
            if inner == Opcode::Shl { patterns::shifted_operand(cx, absorbed) } else { absorbed.args[0] };
        let sources = [operand, absorbed.args[1], other].map(|operand| read::src(cx, operand));
        if cx.supports(op) && valu::fits_bus(cx, &sources) && !patterns::has_fused(cx, first) {
            return Some(valu::emit(cx, op, &sources));
        }
    }
    None
}

/// Any two of `And`, `Or` and `Xor`, by the table of their results.
fn truth_table(cx: &mut Context<'_>, outer: &ir::Inst) -> Option<Opd> {
    /// The tables that give the first, the second and the third source.
    const SOURCES: [u8; 3] = [0xf0, 0xcc, 0xaa];
    let apply = |op: Opcode, a: u8, b: u8| match op {
        Opcode::And => a & b,
        Opcode::Or => a | b,
        _ => a ^ b,
    };
    if !cx.supports(V_BITOP3_B32) {
        return None;
    }
    let inner = [Opcode::And, Opcode::Or, Opcode::Xor]
        .into_iter()
        .find(|&inner| with_operand(cx, outer, inner, V_BITOP3_B32).is_some())?;
    let table = apply(outer.op, apply(inner, SOURCES[0], SOURCES[1]), SOURCES[2]);
    // A payload holds either a literal or the table.
    valu::move_literal_to_sgpr(cx);
    let emitted = cx.mir.last();
    emitted.payload = Payload::Selector(table);
    Some(emitted.dst[0])
}

/// `a * b + c`, where the factors fit 24 bits.
fn multiply_add(cx: &mut Context<'_>, sum: &ir::Inst) -> Option<Opd> {
    for [first, addend] in patterns::both_orders(sum) {
        let Some(product) = cx.absorbs(first, Opcode::Mul) else { continue };
        let op = match patterns::fits_24_bits(cx, product) {
            Some(Signedness::Unsigned) => V_MAD_U32_U24,
            Some(Signedness::Signed) => V_MAD_I32_I24,
            None => continue,
        };
        let sources = [product.args[0], product.args[1], addend].map(|operand| read::src(cx, operand));
        if valu::fits_bus(cx, &sources) && !patterns::has_fused(cx, first) {
            return Some(valu::emit(cx, op, &sources));
        }
    }
    None
}

/// `b ^ (mask & (a ^ b))` or `(mask & a) | (!mask & b)`, which take each bit from `a` or from `b`.
fn bit_select(cx: &mut Context<'_>, outer: &ir::Inst) -> Option<Opd> {
    let operands = patterns::both_orders(outer).into_iter().find_map(|[first, other]| {
        patterns::both_orders(cx.absorbs(first, Opcode::And)?).into_iter().find_map(|[mask, masked]| {
            if outer.op == Opcode::Xor {
                let [a, b] = patterns::both_orders(cx.matches(masked, Opcode::Xor)?)
                    .into_iter()
                    .find(|&[_, b]| b == other)?;
                Some([mask, a, b])
            } else {
                let mut orders = patterns::both_orders(cx.absorbs(other, Opcode::And)?).into_iter();
                let [_, b] =
                    orders.find(|&[inverse, _]| patterns::complemented(cx, inverse) == Some(mask))?;
                Some([mask, masked, b])
            }
        })
    })?;
    let sources = operands.map(|operand| read::src(cx, operand));
    valu::fits_bus(cx, &sources).then(|| valu::emit(cx, V_BFI_B32, &sources))
}

/// `a + zext(boolean)`, with the boolean as the carry.
fn add_boolean(cx: &mut Context<'_>, sum: &ir::Inst) -> Option<Opd> {
    for [first, addend] in patterns::both_orders(sum) {
        if let Some(extension) = cx.absorbs(first, Opcode::ZExt)
            && cx.ty(extension.args[0]) == Type::I1
        {
            let addend = read::src(cx, addend);
            let carry = read::src(cx, extension.args[0]);
            if cx.is_vector_src(addend) {
                return Some(valu::emit(cx, V_ADD_CO_CI_U32, &[Src::ZERO, addend, carry]));
            }
        }
    }
    None
}

fn bit_field(cx: &mut Context<'_>, and: &ir::Inst) -> Option<Opd> {
    let BitField { operand, offset, width } = patterns::bit_field(cx, and)?;
    let sources = [read::src(cx, operand), read::src(cx, offset), width.into()];
    Some(valu::emit(cx, V_BFE_U32, &sources))
}

/// `(x << left) >> right`, with a sign.
fn signed_bit_field(cx: &mut Context<'_>, shift: &ir::Inst) -> Option<Opd> {
    let (operand, left) = cx.matches_with_constant(shift.args[0], Opcode::Shl)?;
    let right = cx.body.constant(shift.args[1])?;
    if left == 0 || left > right || right >= 32 {
        return None;
    }
    let sources = [read::src(cx, operand), Src::constant(right - left), Src::constant(32 - right)];
    Some(valu::emit(cx, V_BFE_I32, &sources))
}

/// `!cleared & kept`, as an insertion of zeros.
fn and_not(cx: &mut Context<'_>, and: &ir::Inst, [a, b]: [Src; 2]) -> Option<Opd> {
    let (cleared, kept) = match patterns::complemented(cx, and.args[0]) {
        Some(cleared) => (cleared, b),
        None => (patterns::complemented(cx, and.args[1])?, a),
    };
    let sources = [read::src(cx, cleared), Src::ZERO, kept];
    valu::fits_bus(cx, &sources).then(|| valu::emit(cx, V_BFI_B32, &sources))
}

/// A shift by 16 of what is already the high half of a register.
fn high_half_in_place(cx: &mut Context<'_>, shift: &ir::Inst) -> Option<Opd> {
    const HIGH_HALF: u32 = 0xffff_0000;
    let half = narrow::src(cx, patterns::shifted_operand(cx, shift));
    let stays = half.is_high() && cx.body.constant(shift.args[1]) == Some(16);
    stays.then(|| valu::emit(cx, V_AND_B32, &[HIGH_HALF.into(), half.opd.into()]))
}

/// A shift by 16 of a fresh `bf16`, which makes it an `f32` again.
fn round_into_high_half(cx: &mut Context<'_>, shift: &ir::Inst) -> Option<Opd> {
    let half = narrow::below_bitcasts(cx, patterns::shifted_operand(cx, shift));
    let rounding = cx.matches(half, Opcode::FpTrunc)?;
    (rounding.ty == Type::BF16 && cx.body.constant(shift.args[1]) == Some(16)).then(|| {
        let sources = [Src::ZERO, modifiers::src(cx, rounding.args[0])];
        valu::emit(cx, V_CVT_PK_BF16_F32, &sources)
    })
}

/// `(a + b) << amount`.
fn add_shift(cx: &mut Context<'_>, shift: &ir::Inst, amount: Src) -> Option<Opd> {
    let sum = cx.absorbs(shift.args[0], Opcode::Add)?;
    let sources = [read::src(cx, sum.args[0]), read::src(cx, sum.args[1]), amount];
    let pays = cx.supports(V_ADD_LSHL_U32)
        && valu::fits_bus(cx, &sources)
        && !patterns::has_fused(cx, shift.args[0]);
    pays.then(|| valu::emit(cx, V_ADD_LSHL_U32, &sources))
}

/// `min(max(x, low), high)` or `max(min(x, high), low)`, with constant bounds in order. That is a median of three.
fn clamp(cx: &mut Context<'_>, outer: &ir::Inst, inner_op: Opcode) -> Option<Opd> {
    let inner = cx.absorbs(outer.args[0], inner_op)?;
    let inner_bound = cx.body.constant(inner.args[1])?;
    let outer_bound = cx.body.constant(outer.args[1])?;
    let in_order = match inner_op {
        Opcode::SMax => inner_bound as i32 <= outer_bound as i32,
        Opcode::SMin => inner_bound as i32 >= outer_bound as i32,
        Opcode::UMax => inner_bound <= outer_bound,
        _ => inner_bound >= outer_bound,
    };
    let op = if matches!(inner_op, Opcode::SMax | Opcode::SMin) { V_MED3_I32 } else { V_MED3_U32 };
    let sources = [read::src(cx, inner.args[0]), Src::constant(inner_bound), Src::constant(outer_bound)];
    (in_order && valu::fits_bus(cx, &sources)).then(|| valu::emit(cx, op, &sources))
}
