//! Lets a wave that is only waiting for its last stores hand its VGPRs to the next one.
//!
//! Assumes a kernel that makes no calls and ends in its last block.

use wavesmith_isa::op::*;
use wavesmith_isa::{Flags, Target};
use wavesmith_mir::{Code, Inst, Kind};

use crate::registers::Usage;

const MSG_DEALLOC_VGPRS: u16 = 3;

pub fn release_vgprs(code: &mut Code, usage: Usage, target: &Target) {
    let limits_occupancy = target.occupancy_with_vgprs(usage.vgprs) < target.max_waves_per_simd();
    // Private memory goes with the registers, so no store to it may be on its way.
    let has_private_memory = code.frame.size > 0 || code.frame.has_calls;
    let is_store = |inst: &Inst| inst.kind == Kind::Vmem && inst.op.is(Flags::STORE);
    if !limits_occupancy || has_private_memory || !code.insts.iter().any(is_store) {
        return;
    }
    let Some(block) = code.blocks.last_mut() else { return };
    let Some(&end) = code.insts[block.range()].last().filter(|last| last.op == S_ENDPGM) else { return };
    code.insts.pop();
    // The message must not directly follow a store.
    code.insts.push(Inst::control(S_NOP, 0).at(end.loc));
    code.insts.push(Inst::control(S_SENDMSG, MSG_DEALLOC_VGPRS).at(end.loc));
    code.insts.push(end);
    block.end = code.insts.len() as u32;
}
