//! Operations on lane masks, whose width is that of the wave.

use wavesmith_isa::op::*;
use wavesmith_isa::{Op, Operand, Target};

use crate::operand::Opd;

/// The scalar instructions of a lane mask's width.
#[derive(Clone, Copy)]
pub struct LaneOps {
    pub exec: Opd,
    pub mov: Op,
    pub and: Op,
    pub or: Op,
    pub xor: Op,
    pub and_not: Op,
    pub or_not: Op,
    pub select: Op,
    pub and_save: Op,
    pub or_save: Op,
    pub quads: Op,
}

impl LaneOps {
    pub fn of(target: &Target) -> Self {
        let pick = |narrow: Op, wide: Op| if target.wave_size() == 32 { narrow } else { wide };
        Self {
            exec: Opd::physical(Operand::EXEC_LO, u32::from(target.mask_len())),
            mov: pick(S_MOV_B32, S_MOV_B64),
            and: pick(S_AND_B32, S_AND_B64),
            or: pick(S_OR_B32, S_OR_B64),
            xor: pick(S_XOR_B32, S_XOR_B64),
            and_not: pick(S_AND_NOT1_B32, S_AND_NOT1_B64),
            or_not: pick(S_OR_NOT1_B32, S_OR_NOT1_B64),
            select: pick(S_CSELECT_B32, S_CSELECT_B64),
            and_save: pick(S_AND_SAVEEXEC_B32, S_AND_SAVEEXEC_B64),
            or_save: pick(S_OR_SAVEEXEC_B32, S_OR_SAVEEXEC_B64),
            quads: pick(S_WQM_B32, S_WQM_B64),
        }
    }
}
