//! From gfx11 on, a wave that is only waiting for its last stores can hand its VGPRs to the next one.

use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Flags, Generation, Target};

use super::lower::Usage;
use crate::mir::{Code, Inst, Kind};

const MSG_DEALLOC_VGPRS: u16 = 3;

/// `code` is a kernel's, which ends in its last block.
pub fn release_vgprs(code: &mut Code, usage: Usage, target: &Target) {
    // Its private memory goes with the registers, so a store to that must not be on its way.
    let is_worthwhile = target.generation() >= Generation::Gfx11
        && !target.has(Feature::Gfx1250Insts)
        && target.occupancy_with_vgprs(usage.vgprs) < target.max_waves_per_simd()
        && code.frame.size == 0
        && !code.frame.has_calls
        && code.insts.iter().any(|inst| inst.kind == Kind::Vmem && inst.op.is(Flags::STORE));
    if is_worthwhile
        && code.insts.last().is_some_and(|last| last.op == S_ENDPGM)
        && let Some(last) = code.blocks.last_mut().filter(|last| last.end > last.start)
    {
        // The message must not directly follow a store.
        let release = [Inst::control(S_NOP, 0), Inst::control(S_SENDMSG, MSG_DEALLOC_VGPRS)];
        code.insts.splice(last.end as usize - 1..last.end as usize - 1, release);
        last.end += release.len() as u32;
    }
}
