//! Loops over the lanes of a wave, for operands that must be scalar and are not uniform.

use wavesmith_ir::{IntCond, Value};
use wavesmith_isa::Op;
use wavesmith_isa::op::*;
use wavesmith_mir::{Bank, Inst, Kind, Marks, Opd};

use crate::alu::compare;
use crate::context::{Context, Label, Piece, Pieces, Src};
use crate::emit::{blocks, copy, read, salu, valu};

/// An open *waterfall* loop. It runs once for each distinct value of some operands, with the lanes that have it.
pub struct Waterfall {
    head: Label,
    /// `exec` before the loop.
    saved: Opd,
    /// The lanes that had not been served when the iteration began.
    remaining: Opd,
}

/// Gives the pieces of each operand in scalar registers, opening a loop if any is divergent.
///
/// Every other operand of the instruction must be ready before. A copy made in the loop would be shared by lanes
/// that it never reached.
pub fn begin<const N: usize>(cx: &mut Context<'_>, operands: [Value; N]) -> ([Pieces; N], Option<Waterfall>) {
    let mut all_pieces = operands.map(|operand| read::pieces(cx, operand));
    if !operands.iter().any(|&operand| cx.is_divergent(operand) && !read::is_scalar(cx, operand)) {
        return (all_pieces, None);
    }
    let ops = cx.lane_ops;
    let saved = cx.mir.sgpr(cx.mask_len());
    cx.mir.push_pinned(Inst::new(ops.mov, saved, &[ops.exec]));
    let head = blocks::begin_loop(cx);

    // The lanes in which every operand is the same as in the first active lane.
    let mut same: Option<Opd> = None;
    let mut compared = Pieces::new();
    for pieces in &mut all_pieces {
        let first_lane = Piece::all(copy::fresh(cx, pieces, Bank::Scalar));
        for (&piece, &first) in pieces.iter().zip(&first_lane) {
            if cx.is_scalar_piece(piece) {
                continue;
            }
            let equal = compare::integers(cx, IntCond::Eq, 32, [first.into(), piece.into()]);
            same = Some(same.map_or(equal, |same| salu::emit(cx, ops.and, &[same.into(), equal.into()])));
            compared.push(piece);
        }
        *pieces = first_lane;
    }
    let same = same.expect("an operand is in a vector register");
    let remaining = cx.mir.sgpr(cx.mask_len());
    cx.mir.push_pinned(Inst::new(ops.and_save, remaining, &[same]));
    // The lanes that now wait will read these again, so nothing may take their registers before here.
    for piece in compared {
        cx.mir.push_pinned(Inst::pseudo(Kind::Use, Opd::NONE, &[Src::from(piece).opd]));
    }
    (all_pieces, Some(Waterfall { head, saved, remaining }))
}

/// Closes the loop, if [`begin`] has opened one.
pub fn end(cx: &mut Context<'_>, waterfall: Option<Waterfall>) {
    let Some(Waterfall { head, saved, remaining }) = waterfall else { return };
    let ops = cx.lane_ops;
    cx.mir.push_pinned(Inst::new(ops.xor, ops.exec, &[ops.exec, remaining]));
    // Each lane runs the loop once, so the back edge is not a logical one.
    cx.mir.push(blocks::branch(S_CBRANCH_EXECNZ, head));
    blocks::fall_through(cx);
    cx.mir.push_pinned(Inst::new(ops.mov, ops.exec, &[saved]));
}

/// Combines the active lanes of `piece` with the scalar instruction `op`, one lane at a time.
pub fn reduce(cx: &mut Context<'_>, op: Op, identity: u32, piece: Piece) -> Piece {
    let ops = cx.lane_ops;
    let is_wave64 = cx.mask_len() == 2;
    let values = copy::to_vgprs(cx, &[piece]);
    let total = cx.mir.code.variable(Bank::Scalar, 1);
    let remaining = cx.mir.code.variable(Bank::Scalar, cx.mask_len());
    cx.mir.push_pinned(copy::constant_move(cx, total, identity));
    cx.mir.push_pinned(Inst::new(ops.mov, remaining, &[ops.exec]));

    let head = blocks::begin_loop(cx);
    let lane = salu::emit(cx, if is_wave64 { S_CTZ_I32_B64 } else { S_CTZ_I32_B32 }, &[remaining.into()]);
    cx.mir.last().marks |= Marks::PINNED;
    let value = valu::emit(cx, V_READLANE_B32, &[values.into(), lane.into()]);
    cx.mir.push_pinned(Inst::new(op, total, &[total, value]));
    let bit = salu::emit(cx, if is_wave64 { S_LSHL_B64 } else { S_LSHL_B32 }, &[1.into(), lane.into()]);
    cx.mir.push_pinned(Inst::new(ops.and_not, remaining, &[remaining, bit]));
    blocks::repeat_while_scc(cx, head);

    let result = cx.mir.sgpr(1);
    cx.mir.push(Inst::copy(result, total));
    Piece::of(result)
}
