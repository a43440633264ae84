//! The immediate of `s_sendmsg` and its kin.

use super::{Names, named};
use crate::InstructionSet::*;
use crate::{Generation, Target};

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Message {
    pub id: u8,
    /// This and `stream` exist before gfx11.
    pub operation: u8,
    pub stream: u8,
}

impl Message {
    const GS: u8 = 2;
    const GS_DONE: u8 = 3;
    const SYSMSG: u8 = 15;

    pub const NAMES: Names = Names(&[
        named(1, "MSG_INTERRUPT", Gfx600..=Gfx1251),
        named(2, "MSG_GS", Gfx600..=Gfx1030),
        named(2, "MSG_HS_TESSFACTOR", Gfx1100..=Gfx1251),
        named(3, "MSG_GS_DONE", Gfx600..=Gfx1030),
        named(3, "MSG_DEALLOC_VGPRS", Gfx1100..=Gfx1251),
        named(4, "MSG_SAVEWAVE", Gfx800..=Gfx1030),
        named(5, "MSG_STALL_WAVE_GEN", Gfx9Generic..=Gfx1170),
        named(6, "MSG_HALT_WAVES", Gfx9Generic..=Gfx1170),
        named(7, "MSG_ORDERED_PS_DONE", Gfx9Generic..=Gfx1030),
        named(8, "MSG_EARLY_PRIM_DEALLOC", Gfx9Generic..=Gfx1030),
        named(9, "MSG_GS_ALLOC_REQ", Gfx9Generic..=Gfx1251),
        named(10, "MSG_GET_DOORBELL", Gfx9Generic..=Gfx1030),
        named(10, "MSG_SAVEWAVE_HAS_TDM", Gfx125Generic..=Gfx1251),
        named(11, "MSG_GET_DDID", Gfx1010..=Gfx1030),
        named(15, "MSG_SYSMSG", Gfx600..=Gfx1251),
        named(128, "MSG_RTN_GET_DOORBELL", Gfx1100..=Gfx1251),
        named(129, "MSG_RTN_GET_DDID", Gfx1100..=Gfx1251),
        named(130, "MSG_RTN_GET_TMA", Gfx1100..=Gfx1251),
        named(131, "MSG_RTN_GET_REALTIME", Gfx1100..=Gfx1251),
        named(132, "MSG_RTN_SAVE_WAVE", Gfx1100..=Gfx1251),
        named(133, "MSG_RTN_GET_TBA", Gfx1100..=Gfx1251),
        named(134, "MSG_RTN_GET_TBA_TO_PC", Gfx1100..=Gfx1251),
        named(135, "MSG_RTN_GET_SE_AID_ID", Gfx1200..=Gfx1251),
        named(136, "MSG_RTN_GET_CLUSTER_BARRIER_STATE", Gfx125Generic..=Gfx1251),
        named(152, "MSG_RTN_SAVE_WAVE_HAS_TDM", Gfx125Generic..=Gfx1251),
    ]);

    const GS_OPERATIONS: Names = Names(&[
        named(0, "GS_OP_NOP", Gfx600..=Gfx1030),
        named(1, "GS_OP_CUT", Gfx600..=Gfx1030),
        named(2, "GS_OP_EMIT", Gfx600..=Gfx1030),
        named(3, "GS_OP_EMIT_CUT", Gfx600..=Gfx1030),
    ]);

    const SYSTEM_OPERATIONS: Names = Names(&[
        named(1, "SYSMSG_OP_ECC_ERR_INTERRUPT", Gfx600..=Gfx1030),
        named(2, "SYSMSG_OP_REG_RD", Gfx600..=Gfx1030),
        named(3, "SYSMSG_OP_HOST_TRAP_ACK", Gfx600..=Gfx800),
        named(4, "SYSMSG_OP_TTRACE_PC", Gfx600..=Gfx1030),
    ]);

    pub fn max_id(target: &Target) -> u8 {
        if target.generation() >= Generation::Gfx11 { 255 } else { 15 }
    }

    pub const fn pack(self) -> u16 {
        self.id as u16 | (self.operation as u16) << 4 | (self.stream as u16) << 8
    }

    pub fn unpack(imm: u16, target: &Target) -> Self {
        let rest = if target.generation() >= Generation::Gfx11 { 0 } else { imm };
        Self {
            id: imm as u8 & Self::max_id(target),
            operation: (rest >> 4) as u8 & 7,
            stream: (rest >> 8) as u8 & 3,
        }
    }

    /// The operations of a message that needs one.
    pub fn operations(self, target: &Target) -> Option<Names> {
        match self.id {
            Self::GS | Self::GS_DONE if target.generation() < Generation::Gfx11 => Some(Self::GS_OPERATIONS),
            Self::SYSMSG => Some(Self::SYSTEM_OPERATIONS),
            _ => None,
        }
    }

    pub fn has_stream(self, target: &Target) -> bool {
        self.operations(target).is_some() && self.id != Self::SYSMSG && self.operation != 0
    }

    /// Whether the hardware gives this combination a meaning.
    pub fn is_valid(self, target: &Target) -> bool {
        let operation = match self.operations(target) {
            Some(names) => {
                names.name(self.operation.into(), target).is_some()
                    && (self.id, self.operation) != (Self::GS, 0)
            }
            None => self.operation == 0,
        };
        Self::NAMES.name(self.id.into(), target).is_some()
            && operation
            && (self.stream == 0 || self.has_stream(target))
    }
}
