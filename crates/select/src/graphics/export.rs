//! Exports, which hand a shader's outputs to the next stage of the pipeline.

use wavesmith_ir::Intrinsic;
use wavesmith_isa::symbol::ExportTarget;
use wavesmith_isa::{Export, Feature};
use wavesmith_mir::{Inst, Kind, Marks, Opd, Payload};
use wavesmith_support::Result;

use crate::context::{Context, Piece, Src};
use crate::emit::{read, salu};
use crate::intrinsic_call::Call;

const TARGET_COUNT: u64 = 64;
const CHANNEL_COUNT: usize = 4;

/// The last operand is a row for `exp.row`. For the others, it says whether `exec` is the mask of valid pixels.
pub fn select(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    let [target, enabled, ref sources @ .., done, last] = *call.operands else { return cx.wrong_operands() };
    let compressed = call.intrinsic == Intrinsic::EXP_COMPR;
    let row = call.intrinsic == Intrinsic::EXP_ROW;
    let channels_per_source = if compressed { 2 } else { 1 };
    let Some((sources, ignored)) = sources.split_at_checked(CHANNEL_COUNT / channels_per_source) else {
        return cx.wrong_operands();
    };
    // The old intrinsic gave a compressed export four sources too, and all were computed.
    for &source in ignored {
        if let piece @ Piece::Unit(_) = read::low(cx, source) {
            cx.mir.push(Inst::pseudo(Kind::Use, Opd::NONE, &[Src::from(piece).opd]));
        }
    }
    if sources.iter().any(|&source| cx.ty(source).bits() != 32) {
        return cx.wrong_operands();
    }
    if compressed && !cx.has(Feature::CompressedExports) || row && !cx.has(Feature::RowExports) {
        return call.unsupported(cx);
    }
    let export = Export {
        target: cx.small_immediate(target, TARGET_COUNT)?,
        compressed,
        done: cx.immediate_flag(done)?,
        valid_mask: cx.has(Feature::ExportValidMask) && cx.immediate_flag(last)?,
        row,
    };
    if ExportTarget::decode(export.target, cx.target).is_none() {
        return cx.unsupported(format_args!("an export to target {}", export.target));
    }

    let enabled = cx.immediate(enabled)?;
    let mut inst = Inst::new(call.opcode(), Opd::NONE, &[]).with(Payload::Export(export));
    inst.marks |= Marks::EFFECT | Marks::ORDERED;
    for (slot, &source) in sources.iter().enumerate() {
        let mut channels = slot * channels_per_source..(slot + 1) * channels_per_source;
        if channels.any(|channel| enabled >> channel & 1 != 0) {
            inst.src[slot] = read::vgprs(cx, source);
        }
    }
    if row {
        let row = read::src(cx, last);
        salu::push_with_m0(cx, row, inst);
    } else {
        cx.mir.push(inst);
    }
    Ok(())
}
