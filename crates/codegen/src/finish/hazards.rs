//! Separates instructions that the hardware does not keep apart by itself.
//!
//! Each hazard is a *trigger*, which leaves an event behind, and a *remedy* that goes before a later
//! instruction that meets the event. Events follow the linear edges, so a hazard is also found across
//! a branch or around a loop.

use wavesmith_isa::op::S_NOP;
use wavesmith_isa::{Feature, Generation, Target};

use super::dataflow;
use super::overlap::Overlap;
use super::rdna::Rdna;
use super::wait_states::WaitStates;
use super::{Registers, has_no_code, reads, writes};
use crate::mir::{Code, Inst, Kind};

pub fn avoid(code: &mut Code, target: &Target, is_kernel: bool) {
    if target.has(Feature::Gfx1250Insts) {
        return dataflow::run(code, &mut Overlap { is_kernel });
    }
    if target.generation() >= Generation::Gfx10 {
        dataflow::run(code, &mut Rdna { target, is_kernel });
    } else {
        dataflow::run(code, &mut WaitStates { target });
    }
    if target.xnack().may_be_on() {
        break_replayed_clauses(code);
    }
}

/// Consecutive accesses of one kind form a clause, which a page fault may replay from its start. So a
/// clause must not overwrite what it reads, nor store after it has loaded.
fn break_replayed_clauses(code: &mut Code) {
    let (mut kind, mut read, mut written) = (Kind::Dead, Registers::default(), None::<Registers>);
    code.stream(|_, _, insts, out| {
        for inst in insts {
            let own = if inst.kind == Kind::Flat { Kind::Vmem } else { inst.kind };
            if matches!(own, Kind::Vmem | Kind::Smem) {
                let clashes = own == kind
                    && written.is_some_and(|written| {
                        inst.dst[0].is_none()
                            || reads(inst).any(|opd| written.intersects(opd) || opd.overlaps(inst.dst[0]))
                            || read.intersects(inst.dst[0])
                    });
                if clashes {
                    out.push(Inst::control(S_NOP, 0));
                }
                if clashes || own != kind {
                    (read, written) = (Registers::default(), None);
                }
                reads(inst).for_each(|opd| read.insert(opd));
                writes(inst).for_each(|opd| written.get_or_insert_default().insert(opd));
            }
            if !has_no_code(inst) {
                kind = own;
            }
            out.push(*inst);
        }
    });
}
