//! Chooses between two values: with `s_cselect` where everything is scalar, and otherwise with `v_cndmask`.

use smallvec::{SmallVec, smallvec};
use wavesmith_ir::{self as ir, IntCond, Opcode, Type, Value};
use wavesmith_isa::op::*;
use wavesmith_mir::Inst;

use crate::alu::{boolean, compare, counts, modifiers};
use crate::context::{Context, Piece, Pieces, Src};
use crate::emit::{read, salu, valu};

/// A `Select` of anything but booleans.
pub fn select(cx: &mut Context<'_>, value: Value, inst: &ir::Inst) {
    let [condition, yes, no] = inst.args;
    let has_modifier = |arm: Value| matches!(cx.body[arm].op, Opcode::FNeg | Opcode::FAbs);
    if inst.ty == Type::F32 && (has_modifier(yes) || has_modifier(no)) && cx.is_divergent(value) {
        let sources = [modifiers::src(cx, no), modifiers::src(cx, yes), read::src(cx, condition)];
        let result = valu::emit(cx, V_CNDMASK_B32, &sources);
        return cx.values.bind(value, result);
    }
    if let Some(count) = counts::zeros(cx, inst) {
        return cx.values.bind(value, count);
    }
    if inst.ty.dwords() == 1 {
        let [yes, no] = [read::low(cx, yes), read::low(cx, no)];
        return among_pieces(cx, value, inst, &[yes], &[no]);
    }
    let yes = read::pieces(cx, yes);
    let no = read::pieces(cx, no);
    among_pieces(cx, value, inst, &yes, &no);
}

#[inline(always)]
fn among_pieces(cx: &mut Context<'_>, value: Value, inst: &ir::Inst, yes: &[Piece], no: &[Piece]) {
    let condition = inst.args[0];
    // What is computed from an integer can stay on the scalar unit, which pays for testing a lane mask.
    let stays_scalar = !inst.ty.element().is_float() && !cx.is_divergent(value);
    let result = if stays_scalar && cx.are_scalar(yes) && cx.are_scalar(no) {
        by_uniform_boolean(cx, condition, yes, no)
    } else {
        by_boolean(cx, condition, yes, no)
    };
    cx.values.set(value, &result);
}

/// A boolean as 32 bits: -1 or 1 where it holds, and 0 elsewhere.
pub fn extended_boolean(cx: &mut Context<'_>, boolean: Value, signed: bool) -> Piece {
    let one = if signed { Piece::ONES } else { Piece::Const(1) };
    by_boolean(cx, boolean, &[one], &[Piece::ZERO])[0]
}

pub fn by_boolean(cx: &mut Context<'_>, condition: Value, yes: &[Piece], no: &[Piece]) -> Pieces {
    if !cx.is_divergent(condition) && read::is_flag(cx, condition) && cx.are_scalar(yes) && cx.are_scalar(no)
    {
        return by_uniform_boolean(cx, condition, yes, no);
    }
    let (condition, is_negated) = boolean::below_nots(cx, condition);
    let mask = read::src(cx, condition);
    if is_negated { by_mask(cx, mask, no, yes) } else { by_mask(cx, mask, yes, no) }
}

fn by_uniform_boolean(cx: &mut Context<'_>, condition: Value, yes: &[Piece], no: &[Piece]) -> Pieces {
    let scc = boolean::make_scc(cx, condition);
    if scc.is_negated { by_scc(cx, scc.test, no, yes) } else { by_scc(cx, scc.test, yes, no) }
}

/// Chooses by a comparison of two integers of `width` bits.
pub fn by_comparison(
    cx: &mut Context<'_>,
    cond: IntCond,
    width: u32,
    sources: [Src; 2],
    yes: &[Piece],
    no: &[Piece],
) -> Pieces {
    if cx.are_scalar(yes)
        && cx.are_scalar(no)
        && let Some(test) = compare::make_scalar_integers(cx, cond, width, sources)
    {
        return by_scc(cx, test, yes, no);
    }
    let mask = compare::integers(cx, cond, width, sources);
    by_mask(cx, mask.into(), yes, no)
}

fn by_scc(cx: &mut Context<'_>, test: Inst, yes: &[Piece], no: &[Piece]) -> Pieces {
    let dst = cx.mir.sgpr(yes.len() as u32);
    let mut run: SmallVec<[Inst; 3]> = smallvec![test];
    for (index, (&yes, &no)) in (0..).zip(yes.iter().zip(no)) {
        run.push(salu::make(cx, S_CSELECT_B32, dst.part(index, 1), &[yes.into(), no.into()]));
    }
    cx.mir.push_glued(&run);
    Piece::all(dst)
}

fn by_mask(cx: &mut Context<'_>, mask: Src, yes: &[Piece], no: &[Piece]) -> Pieces {
    let dst = cx.mir.vgpr(yes.len() as u32);
    let mut result = Piece::all(dst);
    for (index, (&yes, &no)) in yes.iter().zip(no).enumerate() {
        if yes == no || no == Piece::Undef {
            result[index] = yes;
        } else {
            let inst =
                valu::make(cx, V_CNDMASK_B32, dst.part(index as u32, 1), &[no.into(), yes.into(), mask]);
            cx.mir.push(inst);
        }
    }
    result
}
