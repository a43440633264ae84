//! Intrinsics that end lanes or ask which are alive, and the early end of a pixel shader that has none left.

use wavesmith_ir::{Convention, Intrinsic, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::{Export, Feature};
use wavesmith_mir::{Inst, Marks, Opd, Payload};
use wavesmith_support::Result;

use crate::analysis::discard;
use crate::context::{Context, Piece};
use crate::control::live_lanes;
use crate::emit::{blocks, read, salu};
use crate::intrinsic_call::Call;

/// The numbers of export targets.
const COLOUR_TARGET: u8 = 0;
const DEPTH_TARGET: u8 = 8;
const NULL_TARGET: u8 = 9;

pub fn select(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    let ops = cx.lane_ops;
    match (call.intrinsic, call.operands) {
        (Intrinsic::KILL | Intrinsic::WQM_DEMOTE, &[stays]) => discard(cx, call, stays)?,
        (Intrinsic::PS_LIVE | Intrinsic::LIVE_MASK, []) if cx.lanes.live.is_none() => {
            cx.values.set(call.value, &[Piece::ONES; 2][..cx.mask_len() as usize]);
        }
        (Intrinsic::PS_LIVE | Intrinsic::LIVE_MASK, []) => {
            let live = salu::emit(cx, ops.mov, &[cx.lanes.live.into()]);
            cx.values.bind(call.value, live);
        }
        (Intrinsic::WQM_VOTE, &[vote]) => {
            let vote = read::src(cx, vote);
            let active = salu::emit(cx, ops.and, &[vote, ops.exec.into()]);
            let quads = salu::emit(cx, ops.quads, &[active.into()]);
            cx.values.bind(call.value, quads);
        }
        _ => return call.unsupported(cx),
    }
    Ok(())
}

/// Takes lanes out of the live mask. Where [`discard::add_branches`] has put a branch after the call, its result says
/// which lanes go on running.
fn discard(cx: &mut Context<'_>, call: Call<'_>, stays: Value) -> Result<()> {
    let ops = cx.lane_ops;
    let live = cx.lanes.live;
    let convention = cx.function.convention;
    if !convention.is_entry() {
        return cx.unsupported("ending lanes in a function that is not inlined");
    }
    let staying = read::src(cx, stays);
    let leaving = salu::emit(cx, ops.and_not, &[ops.exec.into(), staying]);
    cx.mir.push_pinned(Inst::new(ops.and_not, live, &[live, leaving]));
    if !discard::leaves_by_branch(convention) {
        live_lanes::drop_killed(cx);
        return Ok(());
    }
    if convention == Convention::Ps {
        // The last instruction has cleared `scc` if no lane is alive.
        let early_end = cx.lanes.early_end.unwrap_or_else(|| blocks::new_label(cx));
        cx.lanes.early_end = Some(early_end);
        cx.mir.last().marks |= Marks::GLUED;
        cx.mir.push(blocks::branch(S_CBRANCH_SCC0, early_end));
        blocks::fall_through(cx);
    }
    if call.intrinsic == Intrinsic::WQM_DEMOTE && cx.lanes.has_helpers {
        // A demoted lane goes on as a helper, unless its quad has no live lane left.
        let quads = salu::emit(cx, ops.quads, &[live.into()]);
        cx.values.bind(call.value, quads);
    } else {
        read::alias(cx, call.value, stays, 0);
    }
    Ok(())
}

/// Adds the block at which a pixel shader ends once no lane is alive, if it needs one. The hardware waits for the
/// shader's last export even then.
pub fn add_early_end(cx: &mut Context<'_>) {
    let Some(label) = cx.lanes.early_end else { return };
    blocks::open(cx, label, 0);
    cx.mir.push_pinned(Inst::new(cx.lane_ops.mov, cx.lane_ops.exec, &[Opd::ZERO]));
    let attribute = |name: &str| cx.function.attributes.number(name).map(|number| number != 0);
    let exports_colour = attribute("amdgpu-color-export").unwrap_or(true);
    let exports_depth = attribute("amdgpu-depth-export").unwrap_or(false);
    let is_awaited = exports_colour || exports_depth || cx.has(Feature::PixelShaderMustExport);
    if is_awaited && cx.supports(EXP) {
        let target = if cx.has(Feature::NullExportTarget) {
            NULL_TARGET
        } else if exports_colour {
            COLOUR_TARGET
        } else {
            DEPTH_TARGET
        };
        let export =
            Export { target, done: true, valid_mask: cx.has(Feature::ExportValidMask), ..Export::default() };
        cx.mir.push_pinned(Inst::new(EXP, Opd::NONE, &[]).with(Payload::Export(export)));
    }
    cx.mir.push_pinned(Inst::control(S_ENDPGM, 0));
}
