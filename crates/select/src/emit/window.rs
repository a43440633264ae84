//! Marks where the mode changes. The `open-windows` pass turns the marks into changes of `exec`.

use wavesmith_mir::{Inst, Kind, Marks, Opd, Payload, Window};

use crate::analysis::modes::Mode;
use crate::context::Context;

/// What is emitted from here on runs in `mode`.
#[inline]
pub fn switch_to(cx: &mut Context<'_>, mode: Mode) {
    if mode != cx.lanes.mode {
        cx.lanes.mode = mode;
        // Work that was done for other lanes cannot be shared.
        cx.accesses.forget_lds();
        cx.accesses.moved_pointers.clear();
        mark(cx);
    }
}

/// Emits a mark of the current mode.
pub fn mark(cx: &mut Context<'_>) {
    let window = match cx.lanes.mode {
        Mode::WholeWave => Window::WholeWave,
        Mode::WholeQuad => Window::WholeQuad,
        Mode::Exact if cx.lanes.has_helpers => Window::LiveLanes,
        Mode::Exact => Window::None,
    };
    let live = if window == Window::LiveLanes { cx.lanes.live } else { Opd::NONE };
    cx.mir.push(
        Inst::pseudo(Kind::Mode, Opd::NONE, &[live]).with(Payload::Window(window)).marked(Marks::EFFECT),
    );
}
