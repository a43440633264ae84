//! Logic on booleans, and the ways in which branches and selects read them.
//!
//! A boolean fills the SGPRs of a lane mask. It is a *flag* if its bits are all alike, and otherwise a *lane mask*,
//! whose inactive lanes hold junk. `scc` is never kept: a comparison is repeated right before each instruction that
//! reads it.

use wavesmith_ir::{self as ir, Opcode, Value};
use wavesmith_isa::op::*;
use wavesmith_mir::{Inst, Opd};

use crate::alu::compare;
use crate::context::{Context, Src};
use crate::emit::{read, salu};

/// The boolean below any negations, and whether their number is odd.
pub fn below_nots(cx: &Context<'_>, mut value: Value) -> (Value, bool) {
    let mut is_negated = false;
    while let Some((operand, 1)) = cx.matches_with_constant(value, Opcode::Xor) {
        value = operand;
        is_negated = !is_negated;
    }
    (value, is_negated)
}

/// `And`, `Or`, `Xor` or `Select` of booleans.
pub fn logic(cx: &mut Context<'_>, value: Value, inst: &ir::Inst) {
    let is_flag = inst.args.iter().all(|&arg| arg.is_none() || read::is_flag(cx, arg));
    let result = if inst.op == Opcode::Select { select(cx, inst.args) } else { binary(cx, inst) };
    cx.mir.code.units[result.first()].is_mask = true;
    cx.values.bind_boolean(value, result, is_flag);
}

fn select(cx: &mut Context<'_>, operands: [Value; 3]) -> Opd {
    let ops = cx.lane_ops;
    let [condition, yes, no] = operands.map(|operand| read::src(cx, operand));
    let yes = salu::emit(cx, ops.and, &[yes, condition]);
    let no = salu::emit(cx, ops.and_not, &[no, condition]);
    salu::emit(cx, ops.or, &[yes.into(), no.into()])
}

fn binary(cx: &mut Context<'_>, inst: &ir::Inst) -> Opd {
    let ops = cx.lane_ops;
    let [mut a, mut b, _] = inst.args;
    // Only the second source can be negated for free.
    if let (_, true) = below_nots(cx, a) {
        std::mem::swap(&mut a, &mut b);
    }
    let (op, b) = match (inst.op, below_nots(cx, b)) {
        (Opcode::And, (below, true)) => (ops.and_not, below),
        (Opcode::Or, (below, true)) => (ops.or_not, below),
        (Opcode::And, _) => (ops.and, b),
        (Opcode::Or, _) => (ops.or, b),
        _ => (ops.xor, b),
    };
    let sources = [read::src(cx, a), read::src(cx, b)];
    salu::emit(cx, op, &sources)
}

/// A way to get a uniform boolean into `scc`.
pub struct SccTest {
    /// It is not yet emitted.
    pub test: Inst,
    /// Whether `scc` gets the opposite of the boolean.
    pub is_negated: bool,
}

pub fn make_scc(cx: &mut Context<'_>, condition: Value) -> SccTest {
    let (condition, is_negated) = below_nots(cx, condition);
    let test = if let Some(comparison) =
        cx.matches(condition, Opcode::ICmp).or(cx.matches(condition, Opcode::FCmp))
        && let Some(test) = compare::make_on_scalar_unit(cx, comparison)
    {
        test
    } else if read::is_flag(cx, condition) {
        let low = read::low(cx, condition);
        salu::make(cx, S_CMP_LG_U32, Opd::NONE, &[low.into(), Src::ZERO])
    } else {
        let mask = read::src(cx, condition);
        let active = cx.mir.sgpr(cx.mask_len());
        salu::make(cx, cx.lane_ops.and, active, &[mask, cx.lane_ops.exec.into()])
    };
    SccTest { test, is_negated }
}

/// Writes a uniform boolean that is held as a lane mask to `dst`, as a flag.
pub fn mask_to_flag(cx: &mut Context<'_>, boolean: Value, dst: Opd) {
    let all_lanes = Src::constant(ir::low_mask(cx.target.wave_size()));
    let mut select = salu::make(cx, cx.lane_ops.select, dst, &[all_lanes, Src::ZERO]);
    let scc = make_scc(cx, boolean);
    if scc.is_negated {
        select.src.swap(0, 1);
    }
    cx.mir.push_glued(&[scc.test, select]);
}

/// The lanes in which a boolean holds, or in which it fails if `negated`. The second result says whether the mask
/// has those lanes clear and the others set.
pub fn lane_mask(cx: &mut Context<'_>, condition: Value, negated: bool) -> (Src, bool) {
    let (below, has_odd_nots) = below_nots(cx, condition);
    let is_negated = negated != has_odd_nots;
    let inst = &cx.body[below];
    let is_comparison =
        inst.op == Opcode::ICmp || inst.op == Opcode::FCmp && compare::needs_instruction(inst.float_cond());
    if is_negated && is_comparison && cx.is_single_use(below) {
        return (compare::on_vector_unit(cx, inst, true).into(), false);
    }
    (read::src(cx, below), is_negated)
}
