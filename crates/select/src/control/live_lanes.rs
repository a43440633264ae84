//! Keeps the mask of live lanes, and starts and ends a pixel shader's helper lanes.

use wavesmith_ir::{Opcode, Value};
use wavesmith_mir::{Bank, Inst, Marks};

use crate::analysis::discard;
use crate::analysis::modes::Mode;
use crate::context::Context;
use crate::emit::window;

/// Runs before any vector instruction of a kernel or a shader.
pub fn start(cx: &mut Context<'_>) {
    let ops = cx.lane_ops;
    let body = cx.body;
    // What follows a shader that returns values runs with the lanes that it leaves active.
    cx.lanes.may_end_apart = !cx.function.results.is_empty()
        && body.block_ids().filter(|&block| body.edges(block).is_empty()).count() > 1;
    if !cx.modes.are_used() && !cx.lanes.may_end_apart {
        return;
    }
    cx.lanes.kills_in_place =
        !discard::leaves_by_branch(cx.function.convention) && body.insts.iter().any(discard::is_discard);
    cx.lanes.live = cx.mir.code.variable(Bank::Scalar, cx.mask_len());
    cx.mir.push(Inst::new(ops.mov, cx.lanes.live, &[ops.exec]).marked(Marks::PINNED));
    if cx.modes.last_helped.is_some() {
        cx.mir.push_pinned(Inst::new(ops.quads, ops.exec, &[ops.exec]));
        cx.lanes.has_helpers = true;
        window::mark(cx);
    }
}

/// Helper lanes end at the first place after their last use that the whole wave passes.
pub fn end_helpers_before(cx: &mut Context<'_>, value: Value) {
    if cx.lanes.has_helpers
        && cx.modes.last_helped.is_some_and(|last| value > last)
        && !matches!(cx.body[value].op, Opcode::Param | Opcode::Result)
        && cx.plan().is_passed_by_all
    {
        cx.lanes.mode = Mode::Exact;
        cx.lanes.has_helpers = false;
        window::mark(cx);
        keep_only_live(cx);
    }
}

/// Where lanes are killed without a branch, the masks that were saved before still hold them.
pub fn drop_killed(cx: &mut Context<'_>) {
    if cx.lanes.kills_in_place {
        keep_only_live(cx);
    }
}

fn keep_only_live(cx: &mut Context<'_>) {
    let ops = cx.lane_ops;
    cx.mir.push_pinned(Inst::new(ops.and, ops.exec, &[ops.exec, cx.lanes.live]));
}
