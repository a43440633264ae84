//! The intrinsics that ask for whole-wave or whole-quad mode. [`crate::analysis::modes`] has done most of their work.

use wavesmith_ir::{Type, Value};
use wavesmith_isa::op::*;
use wavesmith_mir::Inst;
use wavesmith_support::Result;

use crate::analysis::modes;
use crate::analysis::modes::Mode;
use crate::context::{Context, Piece, Pieces};
use crate::emit::{read, salu, valu, window};
use crate::intrinsic_call::Call;

pub fn select(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    match *call.operands {
        [active, inactive] => set_inactive(cx, call, active, inactive),
        [operand] => {
            let is_strict = modes::requested_by(call.intrinsic, cx.function.convention).is_some();
            if !is_strict || call.ty == Type::I1 || read::is_scalar(cx, operand) {
                read::alias(cx, call.value, operand, 0);
            } else {
                // The copy frees the operand's registers, which only other strict values may share.
                let copy = read::fresh_vgprs(cx, operand);
                cx.values.bind(call.value, copy);
            }
        }
        _ => return cx.wrong_operands(),
    }
    Ok(())
}

/// Gives `active` in the lanes that control flow has active, and `inactive` in all the others.
fn set_inactive(cx: &mut Context<'_>, call: Call<'_>, active: Value, inactive: Value) {
    let ops = cx.lane_ops;
    let active_lanes = cx.mir.sgpr(cx.mask_len());
    cx.mir.push_pinned(Inst::new(ops.mov, active_lanes, &[ops.exec]));
    window::switch_to(cx, Mode::WholeWave);
    if call.ty == Type::I1 {
        let [active, inactive] = [active, inactive].map(|mask| read::src(cx, mask));
        let active = salu::emit(cx, ops.and, &[active, active_lanes.into()]);
        let inactive = salu::emit(cx, ops.and_not, &[inactive, active_lanes.into()]);
        let merged = salu::emit(cx, ops.or, &[active.into(), inactive.into()]);
        return cx.values.bind(call.value, merged);
    }
    let mut merged = Pieces::new();
    for (inactive, active) in read::pieces(cx, inactive).into_iter().zip(read::pieces(cx, active)) {
        merged.push(Piece::of(valu::emit(
            cx,
            V_CNDMASK_B32,
            &[inactive.into(), active.into(), active_lanes.into()],
        )));
    }
    cx.values.set(call.value, &merged);
}
