//! The immediate of `s_getreg` and `s_setreg`.

use super::{Names, named};
use crate::InstructionSet::*;

/// A run of bits in a hardware register.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Hwreg {
    pub id: u8,
    pub offset: u8,
    /// From 1 to 32.
    pub size: u8,
}

impl Hwreg {
    pub const MODE: u8 = 1;

    pub const NAMES: Names = Names(&[
        named(1, "HW_REG_WAVE_MODE", Gfx1200..=Gfx1251),
        named(2, "HW_REG_WAVE_STATUS", Gfx1200..=Gfx1251),
        named(4, "HW_REG_WAVE_STATE_PRIV", Gfx1200..=Gfx1251),
        named(5, "HW_REG_WAVE_GPR_ALLOC", Gfx1200..=Gfx1251),
        named(6, "HW_REG_WAVE_LDS_ALLOC", Gfx1200..=Gfx1251),
        named(17, "HW_REG_WAVE_EXCP_FLAG_PRIV", Gfx1200..=Gfx1251),
        named(18, "HW_REG_WAVE_EXCP_FLAG_USER", Gfx1200..=Gfx1251),
        named(19, "HW_REG_WAVE_TRAP_CTRL", Gfx1200..=Gfx1251),
        named(20, "HW_REG_WAVE_SCRATCH_BASE_LO", Gfx1200..=Gfx1251),
        named(21, "HW_REG_WAVE_SCRATCH_BASE_HI", Gfx1200..=Gfx1251),
        named(23, "HW_REG_WAVE_HW_ID1", Gfx1200..=Gfx1251),
        named(24, "HW_REG_WAVE_HW_ID2", Gfx1200..=Gfx1251),
        named(26, "HW_REG_WAVE_SCHED_MODE", Gfx1200..=Gfx1251),
        named(31, "HW_REG_WAVE_DVGPR_ALLOC_LO", Gfx1200..=Gfx1251),
        named(32, "HW_REG_WAVE_DVGPR_ALLOC_HI", Gfx1200..=Gfx1251),
        named(1, "HW_REG_MODE", Gfx600..=Gfx1251),
        named(2, "HW_REG_STATUS", Gfx600..=Gfx1251),
        named(3, "HW_REG_TRAPSTS", Gfx600..=Gfx1170),
        named(4, "HW_REG_HW_ID", Gfx600..=Gfx950),
        named(5, "HW_REG_GPR_ALLOC", Gfx600..=Gfx1251),
        named(6, "HW_REG_LDS_ALLOC", Gfx600..=Gfx1251),
        named(7, "HW_REG_IB_STS", Gfx600..=Gfx1251),
        named(15, "HW_REG_SH_MEM_BASES", Gfx9Generic..=Gfx1170),
        named(16, "HW_REG_TBA_LO", Gfx9Generic..=Gfx1030),
        named(17, "HW_REG_TBA_HI", Gfx9Generic..=Gfx1030),
        named(18, "HW_REG_TMA_LO", Gfx9Generic..=Gfx1030),
        named(19, "HW_REG_TMA_HI", Gfx9Generic..=Gfx1030),
        named(20, "HW_REG_XCC_ID", Gfx94Generic..=Gfx950),
        named(21, "HW_REG_SQ_PERF_SNAPSHOT_DATA", Gfx94Generic..=Gfx950),
        named(22, "HW_REG_SQ_PERF_SNAPSHOT_DATA1", Gfx94Generic..=Gfx950),
        named(23, "HW_REG_SQ_PERF_SNAPSHOT_PC_LO", Gfx94Generic..=Gfx950),
        named(24, "HW_REG_SQ_PERF_SNAPSHOT_PC_HI", Gfx94Generic..=Gfx950),
        named(20, "HW_REG_FLAT_SCR_LO", Gfx1010..=Gfx1170),
        named(21, "HW_REG_FLAT_SCR_HI", Gfx1010..=Gfx1170),
        named(22, "HW_REG_XNACK_MASK", Gfx1010..=Gfx1011),
        named(23, "HW_REG_HW_ID1", Gfx1010..=Gfx1251),
        named(23, "HW_REG_HW_ID", Gfx1010..=Gfx1030),
        named(24, "HW_REG_HW_ID2", Gfx1010..=Gfx1251),
        named(25, "HW_REG_POPS_PACKER", Gfx1010..=Gfx1030),
        named(29, "HW_REG_SHADER_CYCLES", Gfx1030..=Gfx1170),
        named(18, "HW_REG_PERF_SNAPSHOT_PC_LO", Gfx1100..=Gfx1170),
        named(19, "HW_REG_PERF_SNAPSHOT_PC_HI", Gfx1100..=Gfx1170),
        named(27, "HW_REG_PERF_SNAPSHOT_DATA", Gfx1100..=Gfx1170),
        named(10, "HW_REG_PERF_SNAPSHOT_DATA", Gfx1200..=Gfx1251),
        named(11, "HW_REG_PERF_SNAPSHOT_PC_LO", Gfx1200..=Gfx1251),
        named(12, "HW_REG_PERF_SNAPSHOT_PC_HI", Gfx1200..=Gfx1251),
        named(15, "HW_REG_PERF_SNAPSHOT_DATA1", Gfx1200..=Gfx1251),
        named(16, "HW_REG_PERF_SNAPSHOT_DATA2", Gfx1200..=Gfx1251),
        named(29, "HW_REG_SHADER_CYCLES_LO", Gfx1200..=Gfx1251),
        named(30, "HW_REG_SHADER_CYCLES_HI", Gfx1200..=Gfx1251),
        named(28, "HW_REG_IB_STS2", Gfx125Generic..=Gfx1251),
        named(33, "HW_REG_XNACK_STATE_PRIV", Gfx125Generic..=Gfx1251),
        named(34, "HW_REG_XNACK_MASK", Gfx125Generic..=Gfx1251),
        named(4, "HW_REG_STATE_PRIV", Gfx1200..=Gfx1251),
        named(17, "HW_REG_EXCP_FLAG_PRIV", Gfx1200..=Gfx1251),
        named(18, "HW_REG_EXCP_FLAG_USER", Gfx1200..=Gfx1251),
        named(19, "HW_REG_TRAP_CTRL", Gfx1200..=Gfx1251),
        named(20, "HW_REG_SCRATCH_BASE_LO", Gfx1200..=Gfx1251),
        named(21, "HW_REG_SCRATCH_BASE_HI", Gfx1200..=Gfx1251),
        named(26, "HW_REG_SCHED_MODE", Gfx1200..=Gfx1251),
        named(31, "HW_REG_DVGPR_ALLOC_LO", Gfx1200..=Gfx1251),
        named(32, "HW_REG_DVGPR_ALLOC_HI", Gfx1200..=Gfx1251),
    ]);

    pub const fn pack(self) -> u16 {
        self.id as u16 | (self.offset as u16) << 6 | (self.size as u16 - 1) << 11
    }

    pub const fn unpack(imm: u16) -> Self {
        Self { id: imm as u8 & 63, offset: (imm >> 6) as u8 & 31, size: (imm >> 11) as u8 + 1 }
    }
}
