//! Lane masks that are held as integers: making them from booleans, computing with them, and turning them back.

use wavesmith_ir::{FloatCond, IntCond, Intrinsic, Opcode, Value};
use wavesmith_isa::op::*;
use wavesmith_mir::Opd;
use wavesmith_support::Result;

use crate::alu::{choose, compare};
use crate::context::{Context, Piece};
use crate::emit::{copy, read, salu};
use crate::intrinsic_call::Call;

/// LLVM numbers its integer predicates from here on, and its float ones from 0.
const FIRST_INTEGER_PREDICATE: u64 = 32;

pub fn select(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    let mask = match (call.intrinsic, call.operands) {
        (Intrinsic::INVERSE_BALLOT, &[mask]) => {
            let mask = to_boolean(cx, mask);
            cx.values.bind(call.value, mask);
            return Ok(());
        }
        (Intrinsic::BALLOT, &[condition]) => active_lanes_of(cx, condition),
        (Intrinsic::ICMP, &[a, b, predicate]) => match integer_condition(cx.immediate(predicate)?) {
            Some(cond) => compare_integers(cx, call, cond, [a, b])?,
            None => undefined_mask(cx),
        },
        (Intrinsic::FCMP, &[a, b, predicate]) => match float_condition(cx.immediate(predicate)?) {
            Some(cond) => compare::float_values(cx, cond, [a, b]),
            None => undefined_mask(cx),
        },
        _ => return call.unsupported(cx),
    };
    // The result need not be as wide as the wave.
    let mut pieces = Piece::all(mask);
    pieces.resize(call.ty.dwords() as usize, Piece::ZERO);
    cx.values.set(call.value, &pieces);
    Ok(())
}

fn to_boolean(cx: &mut Context<'_>, mask: Value) -> Opd {
    let mut pieces = read::pieces(cx, mask);
    pieces.resize(cx.mask_len() as usize, Piece::ZERO);
    copy::to_sgprs(cx, &pieces)
}

/// The active lanes in which a boolean holds.
fn active_lanes_of(cx: &mut Context<'_>, condition: Value) -> Opd {
    let mask = read::src(cx, condition);
    // A vector comparison that ran with these very lanes has cleared the others.
    let is_exact = matches!(cx.body[condition].op, Opcode::ICmp | Opcode::FCmp | Opcode::IsFpClass)
        && condition >= cx.block_start
        && !cx.modes.are_used()
        && !mask.is_constant()
        && !read::is_flag(cx, condition);
    if is_exact { mask.opd } else { salu::emit(cx, cx.lane_ops.and, &[mask, cx.lane_ops.exec.into()]) }
}

fn integer_condition(predicate: u64) -> Option<IntCond> {
    let index = usize::try_from(predicate.checked_sub(FIRST_INTEGER_PREDICATE)?).ok()?;
    IntCond::ALL.get(index).copied()
}

fn float_condition(predicate: u64) -> Option<FloatCond> {
    const PREDICATE_COUNT: u64 = 16;
    let cond = FloatCond(predicate as u8);
    (predicate < PREDICATE_COUNT && compare::needs_instruction(cond)).then_some(cond)
}

/// LLVM leaves the result of any other predicate undefined.
fn undefined_mask(cx: &mut Context<'_>) -> Opd {
    copy::to_sgprs(cx, &[Piece::ZERO])
}

fn compare_integers(
    cx: &mut Context<'_>,
    call: Call<'_>,
    cond: IntCond,
    operands: [Value; 2],
) -> Result<Opd> {
    let sources = match cx.ty(operands[0]).bits() {
        1 => operands.map(|operand| choose::extended_boolean(cx, operand, cond.is_signed()).into()),
        8 => compare::extended(cx, cond, operands),
        16 | 32 | 64 => return Ok(compare::integer_values(cx, cond, operands)),
        _ => return call.unsupported(cx),
    };
    Ok(compare::integers(cx, cond, 32, sources))
}

pub fn mask_arithmetic(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    let [mask] = call.fixed_operands(cx)?;
    let op = match (call.intrinsic, call.ty.bits()) {
        (Intrinsic::S_WQM, 32) => S_WQM_B32,
        (Intrinsic::S_WQM, _) => S_WQM_B64,
        (Intrinsic::S_QUADMASK, 32) => S_QUADMASK_B32,
        (Intrinsic::S_QUADMASK, _) => S_QUADMASK_B64,
        _ => call.opcode(),
    };
    let mask = read::src(cx, mask);
    let result = salu::emit(cx, op, &[mask]);
    cx.values.bind(call.value, result);
    Ok(())
}
