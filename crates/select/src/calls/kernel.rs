//! How a kernel starts.

use wavesmith_isa::Operand;

use crate::calls::fixed::Receiver;
use crate::context::{Context, Piece};
use crate::control::live_lanes;
use crate::dispatch;
use crate::memory::arguments;

pub fn enter(cx: &mut Context<'_>) {
    let mut receiver = Receiver::default();
    receiver.receive_dispatch(cx);
    // The preloaded arguments come in pairs, so that pointers arrive whole.
    let first = cx.inputs.first_preloaded;
    let count = cx.inputs.preloaded_count;
    for index in (0..count).step_by(2) {
        let copy = receiver.receive(cx, Operand::sgpr(first + index, (count - index).min(2) as u8));
        cx.registers.arguments.extend(Piece::all(copy));
    }
    let id_registers =
        if dispatch::has_packed_workitem_ids(cx) { 1 } else { cx.inputs.workitem_dimensions() };
    for axis in 0..id_registers {
        cx.registers.workitem_id[axis] = Some(receiver.receive(cx, Operand::vgpr(axis as u16, 1)));
    }
    cx.mir.extend(receiver.copies);
    live_lanes::start(cx);
    arguments::load_ahead(cx);
}
