//! Moves from and to the register of a tuple that an SGPR names.
//!
//! The moves keep the whole tuple as their operand, so that waits and hazards see all that they may touch.
//! Only the encoder cuts it down to its first register.

use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Target};
use wavesmith_mir::{Inst, Kind, Marks, Opd, Payload};

/// The operands that `s_set_gpr_idx_on` can add its index to.
const INDEXES_SOURCE: u16 = 1;
const INDEXES_DESTINATION: u16 = 1 << 3;

pub fn expand(inst: &Inst, target: &Target, out: &mut Vec<Inst>) {
    let [source, index, _, old] = inst.src;
    let is_write = inst.kind == Kind::WriteIndexed;
    let moving = |op| Inst { src: [source, Opd::NONE, Opd::NONE, old], ..Inst::new(op, inst.dst[0], &[]) };
    let set_m0 = Inst::new(S_MOV_B32, Opd::M0, &[index]);
    if inst.dst[0].is_sgpr() {
        out.extend([set_m0, moving(S_MOVRELS_B32)]);
    } else if target.has(Feature::Movrel) {
        out.extend([set_m0, moving(if is_write { V_MOVRELD_B32 } else { V_MOVRELS_B32 })]);
    } else {
        let mode = if is_write { INDEXES_DESTINATION } else { INDEXES_SOURCE };
        let on = Inst::new(S_SET_GPR_IDX_ON, Opd::NONE, &[index]).with(Payload::Immediate(mode));
        out.extend([on.marked(Marks::EFFECT), moving(V_MOV_B32), Inst::control(S_SET_GPR_IDX_OFF, 0)]);
    }
}
