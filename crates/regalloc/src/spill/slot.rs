//! A spill slot: lanes of a VGPR for SGPRs, spare AGPRs for VGPRs, or the frame.

use wavesmith_isa::Operand;
use wavesmith_mir::{Inst, Kind, Opd, Payload};

/// Where a web's first unit goes; the others follow it.
#[derive(Clone, Copy, PartialEq)]
pub enum Slot {
    None,
    Agpr(u32),
    Lane(u32),
    Frame(u32),
}

impl Slot {
    /// The AGPRs of `len` units from `column` on, if that is what it is.
    pub fn agprs(self, column: u32, len: u32) -> Option<Opd> {
        let Self::Agpr(first) = self else { return None };
        Some(Opd::physical(Operand::AGPR0 + (first + column) as u16, len))
    }

    /// The instruction that stores `registers` in the slot, from `column` on.
    pub fn store(self, column: u32, registers: Opd) -> Inst {
        if let Some(agprs) = self.agprs(column, registers.len()) {
            return Inst::copy(agprs, registers);
        }
        let kind = if matches!(self, Self::Lane(_)) { Kind::SpillLanes } else { Kind::Spill };
        Inst::pseudo(kind, Opd::NONE, &[registers]).with(self.place(column))
    }

    /// The instruction that loads `registers` from the slot, from `column` on.
    pub fn load(self, column: u32, registers: Opd) -> Inst {
        if let Some(agprs) = self.agprs(column, registers.len()) {
            return Inst::copy(registers, agprs);
        }
        let kind = if matches!(self, Self::Lane(_)) { Kind::ReloadLanes } else { Kind::Reload };
        Inst::pseudo(kind, registers, &[]).with(self.place(column))
    }

    fn place(self, column: u32) -> Payload {
        match self {
            Self::Lane(first) => Payload::LaneSlot(first + column),
            Self::Frame(offset) => Payload::FrameOffset(offset + 4 * column),
            Self::None | Self::Agpr(_) => unreachable!("the web has a slot in lanes or in the frame"),
        }
    }
}
