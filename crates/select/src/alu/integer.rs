//! Integer arithmetic of 32 bits and fewer. Narrow values have junk above their bits.

use wavesmith_ir::{self as ir, Opcode, Value};
use wavesmith_isa::Op;
use wavesmith_isa::op::*;
use wavesmith_mir::Opd;
use wavesmith_support::Result;

use crate::alu::patterns::{BitField, Signedness};
use crate::alu::{bits, counts, fused, patterns, sub_dword};
use crate::context::{Context, Piece, Src};
use crate::emit::{read, salu, valu};

/// The `v_perm_b32` selector that reverses the bytes of its second source.
const REVERSE_BYTES: u32 = 0x0001_0203;
const EVEN_BYTES: u32 = 0x00ff_00ff;

pub fn select(cx: &mut Context<'_>, value: Value, inst: &ir::Inst) -> Result<()> {
    let mut sources = [Src::ZERO; 3];
    for (src, &arg) in sources.iter_mut().zip(&inst.args) {
        if arg.is_some() {
            *src = read::src(cx, arg);
        }
    }
    // Addresses in LDS and in the frame become constants only here, so the middle end could not fold these.
    let [base, offset, _] = sources;
    if matches!(inst.op, Opcode::Add | Opcode::PtrAdd) && base.is_constant() {
        if offset.is_constant() {
            cx.values.set(value, &[Piece::Const((base.bits as u32).wrapping_add(offset.bits as u32))]);
            return Ok(());
        }
        if base.bits == 0 {
            read::alias(cx, value, inst.args[1], 0);
            return Ok(());
        }
    }
    let result = if cx.are_scalar_srcs(&sources)
        && let Some(result) = on_scalar_unit(cx, inst, sources)
    {
        result
    } else if let Some(result) = sub_dword::absorb_fields(cx, inst, 2)
        .or_else(|| fused::integer(cx, inst, sources))
        .or_else(|| sub_dword::absorb_fields(cx, inst, 1))
    {
        result
    } else {
        on_vector_unit(cx, inst, sources)?
    };
    cx.values.bind(value, result);
    Ok(())
}

/// The amount of a funnel shift, if it is a constant that moves any bits.
fn constant_funnel_amount(amount: Src) -> Option<u32> {
    let bits = amount.bits as u32 % 32;
    (amount.is_constant() && bits != 0).then_some(bits)
}

/// Emits nothing if the scalar unit has no way to do it.
fn on_scalar_unit(cx: &mut Context<'_>, inst: &ir::Inst, [a, b, c]: [Src; 3]) -> Option<Opd> {
    let binary = |cx: &mut Context<'_>, op: Op| cx.supports(op).then(|| salu::emit(cx, op, &[a, b]));
    let unary = |cx: &mut Context<'_>, op: Op| Some(salu::emit(cx, op, &[a]));
    let shift = |cx: &mut Context<'_>, op: Op| {
        let amount = patterns::shift_amount(cx, inst.args[1], 32);
        Some(salu::emit(cx, op, &[a, amount]))
    };
    match inst.op {
        Opcode::Add | Opcode::PtrAdd => scalar_shift_add(cx, inst, [a, b])
            .or_else(|| counts::population(cx, inst))
            .or_else(|| binary(cx, S_ADD_I32)),
        Opcode::Sub => binary(cx, S_SUB_I32),
        Opcode::Mul => binary(cx, S_MUL_I32),
        Opcode::MulHiU => binary(cx, S_MUL_HI_U32),
        Opcode::MulHiS => binary(cx, S_MUL_HI_I32),
        Opcode::And => Some(scalar_and(cx, inst, [a, b])),
        Opcode::Or => binary(cx, S_OR_B32),
        Opcode::Xor => binary(cx, S_XOR_B32),
        Opcode::Shl => shift(cx, S_LSHL_B32),
        Opcode::LShr => shift(cx, S_LSHR_B32),
        Opcode::AShr => shift(cx, S_ASHR_I32),
        Opcode::SMin => binary(cx, S_MIN_I32),
        Opcode::SMax => binary(cx, S_MAX_I32),
        Opcode::UMin => binary(cx, S_MIN_U32),
        Opcode::UMax => binary(cx, S_MAX_U32),
        Opcode::Abs => unary(cx, S_ABS_I32),
        Opcode::Ctpop => unary(cx, S_BCNT1_I32_B32),
        Opcode::BitReverse => unary(cx, S_BREV_B32),
        Opcode::Ctlz | Opcode::Cttz => {
            let count = unary(cx, if inst.op == Opcode::Ctlz { S_CLZ_I32_U32 } else { S_CTZ_I32_B32 })?;
            if inst.flags.contains(ir::Flags::NONZERO) {
                return Some(count);
            }
            // The instructions give -1 for zero.
            Some(salu::emit(cx, S_MIN_U32, &[count.into(), 32.into()]))
        }
        Opcode::FShl | Opcode::FShr => {
            let amount = constant_funnel_amount(c)?;
            let left = if inst.op == Opcode::FShl { amount } else { 32 - amount };
            let high = salu::emit(cx, S_LSHL_B32, &[a, left.into()]);
            let low = salu::emit(cx, S_LSHR_B32, &[b, (32 - left).into()]);
            Some(salu::emit(cx, S_OR_B32, &[high.into(), low.into()]))
        }
        _ => None,
    }
}

/// `(x << n) + y`, for `n` from 1 to 4.
fn scalar_shift_add(cx: &mut Context<'_>, sum: &ir::Inst, [a, b]: [Src; 2]) -> Option<Opd> {
    const BY_AMOUNT: [Op; 4] = [S_LSHL1_ADD_U32, S_LSHL2_ADD_U32, S_LSHL3_ADD_U32, S_LSHL4_ADD_U32];
    for (shifted, addend) in [(sum.args[0], b), (sum.args[1], a)] {
        if let Some(shift) = cx.absorbs(shifted, Opcode::Shl)
            && let Some(amount @ 1..=4) = cx.body.constant(shift.args[1])
            && cx.supports(S_LSHL1_ADD_U32)
        {
            let operand = read::src(cx, shift.args[0]);
            return Some(salu::emit(cx, BY_AMOUNT[amount as usize - 1], &[operand, addend]));
        }
    }
    None
}

fn scalar_and(cx: &mut Context<'_>, and: &ir::Inst, [a, b]: [Src; 2]) -> Opd {
    if let Some(BitField { operand, offset, width }) = patterns::bit_field(cx, and)
        && let Some(offset) = cx.body.constant(offset)
    {
        let operand = read::src(cx, operand);
        return salu::emit(cx, S_BFE_U32, &[operand, bits::scalar_field(offset as u32 % 32, width)]);
    }
    if let Some(cleared) = patterns::complemented(cx, and.args[1]) {
        let cleared = read::src(cx, cleared);
        return salu::emit(cx, S_AND_NOT1_B32, &[a, cleared]);
    }
    salu::emit(cx, S_AND_B32, &[a, b])
}

fn on_vector_unit(cx: &mut Context<'_>, inst: &ir::Inst, [a, b, c]: [Src; 3]) -> Result<Opd> {
    let binary = |cx: &mut Context<'_>, op: Op| valu::emit(cx, op, &[a, b]);
    let shift = |cx: &mut Context<'_>, op: Op, operand: Value| {
        let sources = [patterns::shift_amount(cx, inst.args[1], 32), read::src(cx, operand)];
        valu::emit(cx, op, &sources)
    };
    let saturating = |cx: &mut Context<'_>, op: Op| {
        if cx.supports(op) { Ok(valu::emit_clamped(cx, op, &[a, b])) } else { cx.illegal(inst) }
    };
    Ok(match inst.op {
        Opcode::Add | Opcode::PtrAdd => bits::vector_add(cx, a, b),
        Opcode::Sub => bits::vector_subtract(cx, a, b),
        Opcode::Mul => match patterns::fits_24_bits(cx, inst) {
            Some(Signedness::Unsigned) => binary(cx, V_MUL_U32_U24),
            Some(Signedness::Signed) => binary(cx, V_MUL_I32_I24),
            None => binary(cx, V_MUL_LO_U32),
        },
        Opcode::MulHiU => match patterns::fits_24_bits(cx, inst) {
            Some(Signedness::Unsigned) => binary(cx, V_MUL_HI_U32_U24),
            _ => binary(cx, V_MUL_HI_U32),
        },
        Opcode::MulHiS => binary(cx, V_MUL_HI_I32),
        Opcode::And => binary(cx, V_AND_B32),
        Opcode::Or => binary(cx, V_OR_B32),
        Opcode::Xor => binary(cx, V_XOR_B32),
        Opcode::Shl => {
            let operand = patterns::shifted_operand(cx, inst);
            shift(cx, V_LSHLREV_B32, operand)
        }
        Opcode::LShr => shift(cx, V_LSHRREV_B32, inst.args[0]),
        Opcode::AShr => shift(cx, V_ASHRREV_I32, inst.args[0]),
        Opcode::SMin => binary(cx, V_MIN_I32),
        Opcode::SMax => binary(cx, V_MAX_I32),
        Opcode::UMin => binary(cx, V_MIN_U32),
        Opcode::UMax => binary(cx, V_MAX_U32),
        Opcode::Abs => {
            let negated = bits::vector_subtract(cx, Src::ZERO, a);
            valu::emit(cx, V_MAX_I32, &[a, negated.into()])
        }
        Opcode::UAddSat => saturating(cx, V_ADD_NC_U32)?,
        Opcode::USubSat => saturating(cx, V_SUB_NC_U32)?,
        Opcode::SAddSat => saturating(cx, V_ADD_NC_I32)?,
        Opcode::SSubSat => saturating(cx, V_SUB_NC_I32)?,
        Opcode::Ctpop => valu::emit(cx, V_BCNT_U32_B32, &[a, Src::ZERO]),
        Opcode::Ctlz | Opcode::Cttz => {
            let op = if inst.op == Opcode::Ctlz { V_CLZ_I32_U32 } else { V_CTZ_I32_B32 };
            let count = valu::emit(cx, op, &[a]);
            if inst.flags.contains(ir::Flags::NONZERO) {
                return Ok(count);
            }
            // The instructions give -1 for zero.
            valu::emit(cx, V_MIN_U32, &[32.into(), count.into()])
        }
        Opcode::BitReverse => valu::emit(cx, V_BFREV_B32, &[a]),
        Opcode::ByteSwap => swap_bytes(cx, a),
        Opcode::FShr => valu::emit(cx, V_ALIGNBIT_B32, &[a, b, c]),
        Opcode::FShl => funnel_shift_left(cx, a, b, c),
        _ => return cx.illegal(inst),
    })
}

fn swap_bytes(cx: &mut Context<'_>, src: Src) -> Opd {
    if cx.supports(V_PERM_B32) {
        return valu::emit(cx, V_PERM_B32, &[Src::ZERO, src, REVERSE_BYTES.into()]);
    }
    // Each of two rotations puts two of the bytes in place.
    let odd = valu::emit(cx, V_ALIGNBIT_B32, &[src, src, 8.into()]);
    let even = valu::emit(cx, V_ALIGNBIT_B32, &[src, src, 24.into()]);
    valu::emit(cx, V_BFI_B32, &[EVEN_BYTES.into(), even.into(), odd.into()])
}

/// The hardware has only a funnel shift to the right.
fn funnel_shift_left(cx: &mut Context<'_>, high: Src, low: Src, amount: Src) -> Opd {
    if let Some(amount) = constant_funnel_amount(amount) {
        return valu::emit(cx, V_ALIGNBIT_B32, &[high, low, (32 - amount).into()]);
    }
    // Shift by one and then by `31 - amount`, since a shift by 32 would act as one by 0.
    let halved_high = valu::emit(cx, V_LSHRREV_B32, &[1.into(), high]);
    let halved_low = valu::emit(cx, V_ALIGNBIT_B32, &[high, low, 1.into()]);
    let rest = valu::emit(cx, V_NOT_B32, &[amount]);
    valu::emit(cx, V_ALIGNBIT_B32, &[halved_high.into(), halved_low.into(), rest.into()])
}
