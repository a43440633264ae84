//! The instructions that the checks and the cycle model single out.

use wavesmith_isa::Op;
use wavesmith_isa::op::*;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Kind {
    Nop,
    VectorNop,
    DelayAlu,
    Clause,
    Branch,
    BranchOnVcc,
    BranchOnExec,
    /// A call, a return or an indirect branch.
    Jump,
    /// Signals the barrier and waits for it.
    Barrier,
    BarrierSignal,
    /// Also tells in `scc` whether the wave came first.
    BarrierSignalIsFirst,
    BarrierWait,
    /// On gfx1250, a signal to a named barrier or a cluster's, or a change of a named barrier.
    PartialBarrier,
    Message,
    MessageWithResult,
    /// Writes a hardware register.
    SetRegister,
    GetRegister,
    SetDenormMode,
    /// Writes `scc` and nothing else.
    ScalarCompare,
    AgprRead,
    AgprWrite,
    DivFmas,
    FmaF64,
    /// Reads or writes one lane.
    LaneAccess,
    LanePermute,
    Interpolation,
    /// Writes back a cache.
    WriteBack,
    WriteBackAndInvalidate,
    /// gfx12's invalidation, which counts as a load.
    Invalidate,
    /// An invalidation that no counter sees.
    UncountedInvalidate,
    /// It asks for a cache line, and no counter sees it.
    Prefetch,
    Other,
}

impl Kind {
    pub fn is_branch(self) -> bool {
        matches!(self, Self::Branch | Self::BranchOnVcc | Self::BranchOnExec)
    }

    pub fn signals_barrier(self) -> bool {
        matches!(self, Self::Barrier | Self::BarrierSignal | Self::BarrierSignalIsFirst)
    }

    pub fn moves_agpr(self) -> bool {
        matches!(self, Self::AgprRead | Self::AgprWrite)
    }
}

/// Most instructions are [`Kind::Other`].
#[rustfmt::skip]
pub(crate) fn kind(op: Op) -> Kind {
    match op {
        V_ACCVGPR_READ_B32 => Kind::AgprRead,
        V_ACCVGPR_WRITE_B32 => Kind::AgprWrite,
        S_BARRIER => Kind::Barrier,
        S_BARRIER_SIGNAL => Kind::BarrierSignal,
        S_BARRIER_SIGNAL_ISFIRST => Kind::BarrierSignalIsFirst,
        S_BARRIER_WAIT => Kind::BarrierWait,
        S_BARRIER_INIT | S_BARRIER_JOIN | S_BARRIER_LEAVE => Kind::PartialBarrier,
        FLAT_PREFETCH_B8 | GLOBAL_PREFETCH_B8 => Kind::Prefetch,
        S_BRANCH | S_CBRANCH_CDBGSYS | S_CBRANCH_CDBGSYS_AND_USER | S_CBRANCH_CDBGSYS_OR_USER
        | S_CBRANCH_CDBGUSER | S_CBRANCH_SCC0 | S_CBRANCH_SCC1 => Kind::Branch,
        S_CBRANCH_EXECNZ | S_CBRANCH_EXECZ => Kind::BranchOnExec,
        S_CBRANCH_VCCNZ | S_CBRANCH_VCCZ => Kind::BranchOnVcc,
        S_CLAUSE => Kind::Clause,
        S_DELAY_ALU => Kind::DelayAlu,
        V_DIV_FMAS_F32 | V_DIV_FMAS_F64 => Kind::DivFmas,
        V_FMA_F64 | V_FMAC_F64 => Kind::FmaF64,
        S_GETREG_B32 => Kind::GetRegister,
        V_INTERP_MOV_F32 | V_INTERP_P10_F16_F32 | V_INTERP_P10_F32 | V_INTERP_P10_RTZ_F16_F32
        | V_INTERP_P1_F32 | V_INTERP_P1LL_F16 | V_INTERP_P1LV_F16 | V_INTERP_P2_ATTR_F32 | V_INTERP_P2_F16
        | V_INTERP_P2_F16_F32 | V_INTERP_P2_F32 | V_INTERP_P2_LEGACY_F16 | V_INTERP_P2_RTZ_F16_F32
            => Kind::Interpolation,
        GLOBAL_INV => Kind::Invalidate,
        S_ADD_PC_I64 | S_CALL_B64 | S_SETPC_B64 | S_SWAPPC_B64 => Kind::Jump,
        V_READFIRSTLANE_B32 | V_READLANE_B32 | V_WRITELANE_B32 => Kind::LaneAccess,
        V_PERMLANE16_B32 | V_PERMLANE16_SWAP_B32 | V_PERMLANE16_VAR_B32 | V_PERMLANE32_SWAP_B32
        | V_PERMLANE64_B32 | V_PERMLANEX16_B32 | V_PERMLANEX16_VAR_B32 | V_PERMLANE_BCAST_B32 | V_PERMLANE_DOWN_B32
        | V_PERMLANE_UP_B32 | V_PERMLANE_XOR_B32 => Kind::LanePermute,
        S_SENDMSG => Kind::Message,
        S_GET_BARRIER_STATE | S_SENDMSG_RTN_B32 | S_SENDMSG_RTN_B64 => Kind::MessageWithResult,
        S_NOP => Kind::Nop,
        S_BITCMP0_B32 | S_BITCMP0_B64 | S_BITCMP1_B32 | S_BITCMP1_B64 | S_CMP_EQ_F16 | S_CMP_EQ_F32
        | S_CMP_EQ_I32 | S_CMP_EQ_U32 | S_CMP_EQ_U64 | S_CMP_GE_F16 | S_CMP_GE_F32 | S_CMP_GE_I32
        | S_CMP_GE_U32 | S_CMP_GT_F16 | S_CMP_GT_F32 | S_CMP_GT_I32 | S_CMP_GT_U32 | S_CMP_LE_F16
        | S_CMP_LE_F32 | S_CMP_LE_I32 | S_CMP_LE_U32 | S_CMP_LG_F16 | S_CMP_LG_F32 | S_CMP_LG_I32
        | S_CMP_LG_U32 | S_CMP_LG_U64 | S_CMP_LT_F16 | S_CMP_LT_F32 | S_CMP_LT_I32 | S_CMP_LT_U32
        | S_CMP_NEQ_F16 | S_CMP_NEQ_F32 | S_CMP_NGE_F16 | S_CMP_NGE_F32 | S_CMP_NGT_F16 | S_CMP_NGT_F32
        | S_CMP_NLE_F16 | S_CMP_NLE_F32 | S_CMP_NLG_F16 | S_CMP_NLG_F32 | S_CMP_NLT_F16 | S_CMP_NLT_F32
        | S_CMP_O_F16 | S_CMP_O_F32 | S_CMP_U_F16 | S_CMP_U_F32 | S_CMPK_EQ_I32 | S_CMPK_EQ_U32
        | S_CMPK_GE_I32 | S_CMPK_GE_U32 | S_CMPK_GT_I32 | S_CMPK_GT_U32 | S_CMPK_LE_I32 | S_CMPK_LE_U32
        | S_CMPK_LG_I32 | S_CMPK_LG_U32 | S_CMPK_LT_I32 | S_CMPK_LT_U32 => Kind::ScalarCompare,
        S_DENORM_MODE => Kind::SetDenormMode,
        S_SETREG_B32 | S_SETREG_IMM32_B32 => Kind::SetRegister,
        BUFFER_GL0_INV | BUFFER_GL1_INV => Kind::UncountedInvalidate,
        V_NOP => Kind::VectorNop,
        BUFFER_WBL2 | GLOBAL_WB => Kind::WriteBack,
        GLOBAL_WBINV => Kind::WriteBackAndInvalidate,
        _ => Kind::Other,
    }
}
