//! How long the scheduler takes each instruction to last.

use wavesmith_isa::{Feature, Flags, Target, op};
use wavesmith_mir::{Inst, Kind, Payload, Waits};

use crate::matrix::{issue_slots, usual_passes};

/// A unit that goes on working after its instruction has issued, and serves one at a time.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Pipe {
    #[default]
    None,
    Matrix,
    Lds,
    Memory,
}

impl Pipe {
    pub const COUNT: usize = Self::Memory as usize + 1;
}

/// All are in issue slots, of which RDNA has one each cycle and GCN one every four.
#[derive(Clone, Copy, Default)]
pub struct Timing {
    /// Until its result can be used, once its pipe is done with it.
    pub latency: u16,
    /// Until the wave can issue another instruction.
    pub issue: u8,
    pub pipe: Pipe,
    /// For how long it keeps its pipe.
    pub busy: u8,
    /// The pipe that it waits for, until all that has been sent there is done.
    pub drains: Pipe,
}

impl Timing {
    const fn plain(latency: u16, issue: u8) -> Self {
        Self { latency, issue, pipe: Pipe::None, busy: 0, drains: Pipe::None }
    }

    const fn in_pipe(pipe: Pipe, busy: u32, latency: u16) -> Self {
        Self { pipe, busy: busy as u8, ..Self::plain(latency, 1) }
    }

    /// Of two instructions that are glued together.
    #[inline]
    pub fn then(self, next: Self) -> Self {
        let main = if self.pipe == Pipe::None { next } else { self };
        Self { latency: self.latency.max(next.latency), issue: self.issue.saturating_add(next.issue), ..main }
    }
}

#[inline(always)]
pub fn of(inst: &Inst, target: &Target) -> Timing {
    match inst.kind {
        Kind::Copy | Kind::Def | Kind::Use | Kind::Hint => Timing::plain(0, 0),
        Kind::Wait | Kind::Control => Timing { drains: drained_pipe(inst), ..Timing::plain(1, 1) },
        _ if target.has(Feature::Rdna) => on_rdna(inst, target),
        _ => on_gcn(inst, target),
    }
}

fn drained_pipe(inst: &Inst) -> Pipe {
    match inst.payload {
        Payload::Waits(waits) if waits.contains(Waits::LOADS) => Pipe::Memory,
        Payload::Waits(waits) if waits.contains(Waits::LDS) => Pipe::Lds,
        _ if inst.op == op::S_WAITCNT => Pipe::Lds,
        _ => Pipe::None,
    }
}

/// The registers that a memory instruction moves for each lane.
#[inline]
fn data_words(inst: &Inst) -> u32 {
    inst.dst[0].len().max(inst.src[1].len()).max(1)
}

#[inline]
fn on_rdna(inst: &Inst, target: &Target) -> Timing {
    match inst.kind {
        Kind::Valu | Kind::ReadIndexed | Kind::WriteIndexed => Timing::plain(5, 1),
        Kind::Trans => Timing::plain(10, 1),
        // A WMMA holds up its wave.
        Kind::Matrix if target.has(Feature::Wmma128b) => Timing::plain(20, 16),
        Kind::Matrix => Timing::plain(36, 32),
        Kind::Salu => Timing::plain(2, 1),
        Kind::Smem => Timing::plain(80, 1),
        Kind::Lds => Timing::in_pipe(Pipe::Lds, 2 * data_words(inst), 62),
        Kind::Vmem | Kind::Flat => Timing::in_pipe(Pipe::Memory, 2 * data_words(inst), 320),
        _ => Timing::plain(1, 1),
    }
}

#[inline]
fn on_gcn(inst: &Inst, target: &Target) -> Timing {
    match inst.kind {
        // A dependent instruction need not wait, but the reader of a lane mask needs wait states.
        Kind::Valu if inst.op.is(Flags::COMPARE) || inst.dst[1].is_some() => Timing::plain(3, 1),
        Kind::Valu => Timing::plain(1 + u16::from(inst.op_sel_hi & 1), 1),
        Kind::Trans => Timing::plain(5, 4),
        Kind::Matrix => {
            // A vector instruction needs some more wait states before it may read the result.
            Timing {
                issue: issue_slots(inst, target) as u8,
                ..Timing::in_pipe(Pipe::Matrix, usual_passes(inst, target), 4)
            }
        }
        Kind::Smem => Timing::plain(20, 1),
        Kind::Lds if target.has(Feature::LdsBanks64) && inst.dst[0].is_some() => {
            Timing::in_pipe(Pipe::Lds, data_words(inst), 18)
        }
        Kind::Lds => Timing::in_pipe(Pipe::Lds, 2 * data_words(inst), 18),
        Kind::Vmem | Kind::Flat => Timing::in_pipe(Pipe::Memory, 4 * data_words(inst), 96),
        _ => Timing::plain(1, 1),
    }
}
