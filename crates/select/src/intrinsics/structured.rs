//! The intrinsics with which LLVM marks control flow that it has structured.
//!
//! The branches on their results already say where each lane goes, so they change no `exec`, and one of their masks
//! needs no more than the lane's own bit. Here it is all ones in the lanes that it holds, and zero in the others.

use wavesmith_ir::{IntCond, Intrinsic, Type, Value};
use wavesmith_isa::op::*;
use wavesmith_mir::Opd;
use wavesmith_support::Result;

use crate::alu::{bits, choose, compare};
use crate::context::{Context, Piece, Src};
use crate::emit::{read, valu};
use crate::intrinsic_call::Call;

pub fn select(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    match (call.intrinsic, call.operands) {
        (Intrinsic::END_CF, _) => {}
        (Intrinsic::IF, &[condition, ..]) => {
            let taken = read::sgprs(cx, condition);
            enter_branch(cx, call, taken);
        }
        (Intrinsic::ELSE, &[waiting, ..]) => {
            let taken = lanes_in(cx, waiting);
            enter_branch(cx, call, taken);
        }
        (Intrinsic::LOOP, &[broken, ..]) => {
            let leaves = lanes_in(cx, broken);
            cx.values.bind(call.value, leaves);
        }
        (Intrinsic::BREAK, _) => set_mask(cx, call.value, Piece::ONES),
        (Intrinsic::IF_BREAK, &[condition, broken]) => {
            let broken = read::low(cx, broken);
            let mask = choose::by_boolean(cx, condition, &[Piece::ONES], &[broken])[0];
            set_mask(cx, call.value, mask);
        }
        (Intrinsic::ELSE_BREAK, &[a, b]) => {
            let [a, b] = [a, b].map(|mask| read::low(cx, mask));
            let mask = bits::or(cx, a, b);
            set_mask(cx, call.value, mask);
        }
        _ => return call.unsupported(cx),
    }
    Ok(())
}

/// One of these masks as a boolean.
fn lanes_in(cx: &mut Context<'_>, mask: Value) -> Opd {
    let mask = read::low(cx, mask);
    compare::integers(cx, IntCond::Ne, 32, [Src::ZERO, mask.into()])
}

fn set_mask(cx: &mut Context<'_>, value: Value, mask: Piece) {
    cx.values.set(value, &[mask; 2][..cx.ty(value).dwords().min(2) as usize]);
}

/// `if` and `else` give whether the lane takes the branch, and the mask of the lanes that wait.
fn enter_branch(cx: &mut Context<'_>, call: Call<'_>, taken: Opd) {
    let waiting = Piece::of(valu::emit(cx, V_CNDMASK_B32, &[u32::MAX.into(), 0.into(), taken.into()]));
    if let Some(result) = cx.result(call.value, 0) {
        cx.values.bind(result, taken);
    }
    // In old versions of LLVM, the mask is the only result.
    let mask = if call.ty == Type::VOID { cx.result(call.value, 1) } else { Some(call.value) };
    if let Some(mask) = mask {
        set_mask(cx, mask, waiting);
    }
}
