//! The hazards of exports and of direct loads from LDS, which only shaders meet.

use wavesmith_isa::op::*;
use wavesmith_isa::wait::Depctr;
use wavesmith_isa::{Feature, Flags, Generation, Operand, Target};

use super::dataflow::{self, Tracker};
use super::has_no_code;
use crate::mir::{Code, Inst, Kind, Opd};

/// A wave that will export runs at this priority or above, and at 0 while its exports drain.
const EXPORTING_PRIORITY: u16 = 2;
const HIGHEST_PRIORITY: u16 = 3;

pub fn avoid(code: &mut Code, target: &Target) {
    let has = |code: &Code, flags: Flags| code.insts.iter().any(|inst| inst.op.is(flags));
    if target.generation() == Generation::Gfx11 && has(code, Flags::LDS_DIRECT) {
        dataflow::run(code, &mut DirectLoads { target });
    }
    if target.has(Feature::RequiredExportPriority) && has(code, Flags::EXPORT) {
        lower_priority_after_exports(code);
    }
}

/// A direct load may overwrite a register that a memory instruction has yet to read. From gfx12 on, the
/// load has a field for that wait.
struct DirectLoads<'a> {
    target: &'a Target,
}

impl Tracker for DirectLoads<'_> {
    /// Whether a memory instruction may still be reading its sources.
    type State = bool;

    fn merge(into: &mut bool, from: &bool) -> bool {
        *from && !std::mem::replace(into, true)
    }

    fn block(&mut self, _: usize, is_reading: &mut bool, insts: &[Inst], out: &mut Vec<Inst>) {
        for inst in insts {
            if inst.op.is(Flags::LDS_DIRECT) && std::mem::take(is_reading) {
                out.push(Inst::control(S_WAITCNT_DEPCTR, Depctr::VmVsrc.set(Depctr::none(self.target), 0)));
            }
            *is_reading |= matches!(inst.kind, Kind::Vmem | Kind::Flat | Kind::Lds | Kind::Call | Kind::Asm);
            out.push(*inst);
        }
    }
}

/// On gfx1150 and its kin, waves that export can block each other unless each steps back afterwards.
fn lower_priority_after_exports(code: &mut Code) {
    let priority = |level: u16| Inst::control(S_SETPRIO, level);
    code.stream(|_, block, insts, out| {
        out.extend((block == 0).then(|| priority(EXPORTING_PRIORITY)));
        for (position, inst) in insts.iter().enumerate() {
            out.push(match inst.op {
                S_SETPRIO => {
                    priority((inst.imm as u16).saturating_add(EXPORTING_PRIORITY).min(HIGHEST_PRIORITY))
                }
                _ => *inst,
            });
            let next = || insts[position + 1..].iter().find(|next| !has_no_code(next)).map(|next| next.op);
            if inst.op != EXP || next() == Some(EXP) {
                continue;
            }
            let goes_on = next() != Some(S_ENDPGM);
            out.push(priority(0));
            if goes_on {
                let null = Opd::physical(Operand::NULL, 1);
                out.push(Inst {
                    src: [null, Opd::NONE, Opd::NONE, Opd::NONE],
                    ..Inst::control(S_WAITCNT_EXPCNT, 0)
                });
            }
            out.extend([Inst::control(S_NOP, 0); 2]);
            out.extend(goes_on.then(|| priority(EXPORTING_PRIORITY)));
        }
    });
}
