//! How long the scheduler takes each instruction to last.

use wavesmith_isa::{Feature, Flags, Target};
use wavesmith_mir::{Inst, Kind};

use crate::matrix::passes;

/// Both are in issue slots, of which RDNA has one each cycle and GCN one every four.
pub struct Timing {
    /// Until its result can be used.
    pub latency: u16,
    /// Until the wave can issue another instruction.
    pub issue: u8,
}

#[inline]
pub fn of(inst: &Inst, target: &Target) -> Timing {
    let (latency, issue) = match inst.kind {
        Kind::Copy | Kind::Def | Kind::Use => (0, 0),
        _ if target.has(Feature::Rdna) => on_rdna(inst),
        _ => on_gcn(inst, target),
    };
    Timing { latency, issue }
}

#[inline]
fn on_rdna(inst: &Inst) -> (u16, u8) {
    match inst.kind {
        Kind::Valu => (5, 1),
        Kind::Trans => (10, 1),
        Kind::Matrix => (20, 16),
        Kind::Salu => (2, 1),
        Kind::Smem => (80, 1),
        Kind::Lds => (64, 1),
        Kind::Vmem | Kind::Flat => (320, 1),
        _ => (1, 1),
    }
}

#[inline]
fn on_gcn(inst: &Inst, target: &Target) -> (u16, u8) {
    match inst.kind {
        // A dependent instruction need not wait, but the reader of a lane mask needs wait states.
        Kind::Valu if inst.op.is(Flags::COMPARE) || inst.dst[1].is_some() => (3, 1),
        Kind::Valu => (1 + u16::from(inst.op_sel_hi & 1), 1),
        Kind::Trans => (5, 4),
        Kind::Matrix => {
            let passes = passes(inst.op, target);
            (passes as u16 + 2, passes as u8 / 2)
        }
        Kind::Smem => (20, 1),
        Kind::Lds => (24, 1),
        Kind::Vmem | Kind::Flat => (100, 1),
        _ => (1, 1),
    }
}
