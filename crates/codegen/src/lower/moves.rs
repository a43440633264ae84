//! Copies between physical registers.

use wavesmith_isa::Target;
use wavesmith_isa::op::*;

use wavesmith_mir::{Bank, Inst, Opd};

/// Appends the moves for `dst = src`. The two may overlap. `staging` is the VGPR through which AGPRs are
/// written, on the chip that can fill them from nothing else.
#[inline]
pub fn copy(dst: Opd, src: Opd, staging: Opd, target: &Target, out: &mut Vec<Inst>) {
    if dst.code() == src.code() {
        return;
    }
    let to = Bank::of_code(dst.code());
    let from = Bank::of_code(src.code());
    let start = out.len();
    if to == Bank::Accumulator && from != Bank::Vector && staging.is_some() {
        let backwards = dst.code() > src.code();
        for index in (0..dst.len()).map(|index| if backwards { dst.len() - 1 - index } else { index }) {
            let read = if from == Bank::Scalar { V_MOV_B32 } else { V_ACCVGPR_READ_B32 };
            out.push(Inst::new(read, staging, &[src.part(index, 1)]));
            out.push(Inst::new(V_ACCVGPR_WRITE_B32, dst.part(index, 1), &[staging]));
        }
        return;
    }
    let mut done = 0;
    while done < dst.len() {
        let is_pair = done + 2 <= dst.len()
            && (dst.code() + done as u16).is_multiple_of(2)
            && (src.code() + done as u16).is_multiple_of(2);
        let (op, len) = match (to, from) {
            (Bank::Scalar, _) if is_pair => (S_MOV_B64, 2),
            (Bank::Scalar, _) => (S_MOV_B32, 1),
            (Bank::Vector, Bank::Accumulator) => (V_ACCVGPR_READ_B32, 1),
            (Bank::Vector, _) if is_pair && target.supports(V_MOV_B64) => (V_MOV_B64, 2),
            (Bank::Vector, _) if is_pair && target.supports(V_PK_MOV_B32) => (V_PK_MOV_B32, 2),
            (Bank::Vector, _) => (V_MOV_B32, 1),
            (Bank::Accumulator, Bank::Accumulator) => (V_ACCVGPR_MOV_B32, 1),
            (Bank::Accumulator, _) => (V_ACCVGPR_WRITE_B32, 1),
        };
        let mut inst = Inst::new(op, dst.part(done, len), &[src.part(done, len)]);
        if op == V_PK_MOV_B32 {
            inst.src[1] = inst.src[0];
            inst.op_sel = 0b10;
            inst.op_sel_hi = 0b11;
        }
        out.push(inst);
        done += len;
    }
    if dst.code() > src.code() && dst.overlaps(src) {
        out[start..].reverse();
    }
}
