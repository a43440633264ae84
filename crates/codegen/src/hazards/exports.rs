//! The hazards of exports and of direct loads from LDS, which only shaders meet.

use wavesmith_isa::op::*;
use wavesmith_isa::wait::Depctr;
use wavesmith_isa::{Feature, Flags, Target};

use super::tracker::{Hazard, Issue, Remedy, merge_bits, track};
use crate::dataflow::Start;
use wavesmith_mir::{Code, Inst, Kind};

/// A wave that will export runs at this priority or above, and at 0 while its exports drain.
const EXPORTING_PRIORITY: u16 = 2;
const HIGHEST_PRIORITY: u16 = 3;

pub fn avoid(code: &mut Code, target: &Target, start: Start) {
    let has = |code: &Code, flags: Flags| code.insts.iter().any(|inst| inst.op.is(flags));
    if has(code, Flags::LDS_DIRECT) {
        track::<DirectLoadAfterMemory>(code, target, start);
    }
    if target.has(Feature::RequiredExportPriority) && has(code, Flags::EXPORT) {
        lower_priority_after_exports(code);
        code.fill_locations();
    }
}

/// - Chips: gfx11. From gfx12 on, the load has a field for this wait.
/// - Triggered by: a direct load from LDS overwrites a register that a memory instruction has yet to read.
/// - Mitigated by: a wait for `vm_vsrc`.
/// - Source: Mesa's notes on the ISA, "LdsDirectVMEMHazard".
#[derive(Clone, Default)]
struct DirectLoadAfterMemory {
    is_reading: bool,
}

impl Hazard for DirectLoadAfterMemory {
    fn affects(target: &Target) -> bool {
        target.has(Feature::DirectLoadAfterMemoryHazard)
    }

    fn assume_caller(&mut self) {
        self.is_reading = true;
    }

    fn remedy(&self, next: Issue<'_>, remedy: &mut Remedy<'_>) {
        if self.is_reading && next.inst.op.is(Flags::LDS_DIRECT) {
            remedy.drain(Depctr::VmVsrc);
        }
    }

    fn age(&mut self, issued: Issue<'_>, _: &Target) {
        if issued.drains(Depctr::VmVsrc) {
            self.is_reading = false;
        }
    }

    fn trigger(&mut self, issued: Issue<'_>, _: &Target) {
        self.is_reading |=
            issued.is_opaque() || matches!(issued.inst.kind, Kind::Vmem | Kind::Flat | Kind::Lds);
    }

    fn merge(&mut self, other: &Self) -> bool {
        merge_bits(&mut self.is_reading, other.is_reading)
    }
}

/// - Chips: gfx1150 and its kin.
/// - Triggered by: waves that export at the same priority, which can block each other.
/// - Mitigated by: a raised priority, which each wave drops while its exports drain.
/// - Source: what LLVM emits.
fn lower_priority_after_exports(code: &mut Code) {
    let priority = |level: u16| Inst::control(S_SETPRIO, level);
    code.stream(|_, block, insts, out| {
        out.extend((block == 0).then(|| priority(EXPORTING_PRIORITY)));
        for (position, inst) in insts.iter().enumerate() {
            out.push(match inst.op {
                S_SETPRIO => {
                    priority(inst.immediate().saturating_add(EXPORTING_PRIORITY).min(HIGHEST_PRIORITY))
                        .at(inst.loc)
                }
                _ => *inst,
            });
            let next =
                || insts[position + 1..].iter().find(|next| !next.kind.has_no_code()).map(|next| next.op);
            if inst.op != EXP || next() == Some(EXP) {
                continue;
            }
            let goes_on = next() != Some(S_ENDPGM);
            out.push(priority(0));
            if goes_on {
                out.push(Inst::counter_wait(S_WAITCNT_EXPCNT, 0));
            }
            out.extend([Inst::control(S_NOP, 0); 2]);
            out.extend(goes_on.then(|| priority(EXPORTING_PRIORITY)));
        }
    });
}
