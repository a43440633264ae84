//! Recognises spill code.
//!
//! Code does not say what is a spill. These are the forms that compilers give them: private memory at a fixed
//! place, and fixed lanes of a VGPR that is written lane by lane.

use wavesmith_isa::{Flags, Inst, Operand, op};

use crate::blocks::Decoded;
use crate::registers::Registers;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Spill {
    Store,
    Reload,
}

pub struct SpillFinder {
    /// The VGPRs that are written lane by lane.
    lane_holders: Registers,
    /// The resource through which buffer instructions reach private memory, if they do.
    scratch: Option<Operand>,
}

impl SpillFinder {
    pub fn new(decoded: &[Decoded], scratch: Option<Operand>) -> Self {
        let lane_writes =
            decoded.iter().filter_map(|line| line.inst).filter(|inst| inst.op == op::V_WRITELANE_B32);
        Self { lane_holders: Registers::of(lane_writes.map(|inst| inst.dst[0])), scratch }
    }

    pub fn classify(&self, inst: &Inst) -> Option<Spill> {
        let is_private =
            inst.op.is(Flags::FLAT_SCRATCH) || inst.op.is(Flags::BUFFER) && Some(inst.src[2]) == self.scratch;
        if is_private && inst.src[0].is_none() {
            return Some(if inst.op.is(Flags::STORE) { Spill::Store } else { Spill::Reload });
        }
        let has_fixed_lane = inst.src[1].code >= Operand::INT0;
        match inst.op {
            _ if !has_fixed_lane => None,
            op::V_WRITELANE_B32 if inst.src[0].is_scalar_register() => Some(Spill::Store),
            op::V_READLANE_B32 if self.lane_holders.contains(Registers::of([inst.src[0]])) => {
                Some(Spill::Reload)
            }
            _ => None,
        }
    }
}
