//! What the checks work out once for each instruction.

use wavesmith_isa::{Inst, Target, op};

use super::counters::Limits;
use super::races::{CacheOperation, Manner};
use super::spacing::Spacing;
use crate::class::Class;

pub(crate) struct Facts {
    /// For a wait, how many operations it leaves outstanding in each counter.
    pub limits: Option<Limits>,
    pub(super) spacing: Spacing,
    pub(super) drains: Drains,
    pub manner: Manner,
    pub cache_operation: Option<CacheOperation>,
}

impl Facts {
    pub fn of(inst: &Inst, class: &Class, target: &Target) -> Self {
        Self {
            limits: Limits::of(inst, target),
            spacing: Spacing::of(inst, class, target),
            drains: Drains::of(inst),
            manner: Manner::of(inst, target),
            cache_operation: CacheOperation::of(inst, target),
        }
    }
}

// The fields of `s_waitcnt_depctr`.
const VA_VDST: i32 = 0xf000;
const VA_SDST: i32 = 0x0e00;
const VM_VSRC: i32 = 0x1c;
const VA_VCC: i32 = 2;
const SA_SDST: i32 = 1;

/// The counters that an `s_waitcnt_depctr` or `s_wait_alu` waits to be zero.
#[derive(Clone, Copy, Default)]
pub(super) struct Drains {
    pub vector_results: bool,
    pub valu_sgprs: bool,
    pub valu_vcc: bool,
    pub salu_sgprs: bool,
    pub memory_sources: bool,
}

impl Drains {
    pub fn of(inst: &Inst) -> Self {
        let is_zero = |field: i32| inst.op == op::S_WAITCNT_DEPCTR && inst.imm & field == 0;
        Self {
            vector_results: is_zero(VA_VDST),
            valu_sgprs: is_zero(VA_SDST),
            valu_vcc: is_zero(VA_VCC),
            salu_sgprs: is_zero(SA_SDST),
            memory_sources: is_zero(VM_VSRC),
        }
    }
}
