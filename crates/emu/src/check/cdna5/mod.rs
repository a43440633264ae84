//! The hazards of gfx1250 and gfx1251, where much work goes on after the next instruction has started.

mod expert;
mod overlap;
mod translation;

use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Target};

use self::expert::ExpertMode;
use self::overlap::Overlap;
use self::translation::Translation;
use super::waits::Waits;
use crate::catalog::Check;
use crate::class::Unit;
use crate::fault::Outcome;
use crate::mode::HardwareRegister;
use crate::opcode::kind::Kind;
use crate::policy::Monitor;
use crate::step::Step;
use crate::wave::Wave;

pub(crate) struct Cdna5<'p> {
    target: Target,
    translation: Translation<'p>,
    overlap: Overlap<'p>,
    expert_mode: ExpertMode<'p>,
    previous: Option<&'p Step>,
    /// The latest ALU instruction, unless a wait has covered everything since.
    busy_with: Option<u64>,
    has_used_vector_memory: bool,
}

impl<'p> Cdna5<'p> {
    /// `None` for another chip.
    pub fn new(target: &Target) -> Option<Box<Self>> {
        target.has(Feature::CoexecutionHazards).then(|| {
            Box::new(Self {
                target: *target,
                translation: Translation::default(),
                overlap: Overlap::default(),
                expert_mode: ExpertMode::default(),
                previous: None,
                busy_with: None,
                has_used_vector_memory: false,
            })
        })
    }

    /// Comes before `step` runs at the modelled time `now`. Returns the time until which it stalls.
    #[inline(never)]
    pub fn check(&mut self, step: &'p Step, wave: &Wave, now: u64, monitor: &mut Monitor) -> Outcome<u64> {
        let now = now.max(self.translation.check(step, wave.mode, now, monitor)?);
        self.overlap.check(step, &self.target, monitor)?;
        if wave.is_in_expert_mode() {
            self.expert_mode.check(step, now, monitor)?;
        }
        self.check_status_read(step, monitor)?;
        if let Some(previous) = self.previous.replace(step) {
            self.check_neighbours(previous, step, monitor)?;
        }
        self.has_used_vector_memory |= step.class.is_vmem();
        Ok(now)
    }

    /// After a wait for memory. What has finished has also been translated, and has read its sources.
    pub fn finish(&mut self, waits: &Waits) {
        self.translation.finish(|time| waits.is_counted(time));
        self.expert_mode.finish(|time| waits.is_counted(time));
    }

    fn check_status_read(&mut self, step: &Step, monitor: &mut Monitor) -> Outcome {
        use HardwareRegister::*;
        let inst = &step.inst;
        let changes = |it| matches!(it, Status | PrivilegedState | PrivilegedExceptions | UserExceptions);
        if inst.op == S_WAIT_IDLE || inst.op == S_WAITCNT_DEPCTR && inst.imm == 0 {
            self.busy_with = None;
        } else if step.class.kind == Kind::GetRegister
            && HardwareRegister::named_by(inst).is_some_and(changes)
        {
            if let Some(earlier) = self.busy_with {
                let message = "a status register is read with no wait for the instructions that change it";
                monitor.report_after(Check::StatusRead, message, earlier)?;
            }
        } else if step.class.is_valu() || step.class.unit == Unit::Scalar && !step.class.writes.is_empty() {
            self.busy_with = Some(step.address);
        }
        Ok(())
    }

    /// The rules about two instructions in a row.
    fn check_neighbours(&self, previous: &Step, step: &Step, monitor: &mut Monitor) -> Outcome {
        let sets_mode = || HardwareRegister::named_by(&previous.inst) == Some(HardwareRegister::Mode);
        let (check, message) = match (previous.inst.op, step.inst.op) {
            (S_SETREG_B32 | S_SETREG_IMM32_B32, S_SET_VGPR_MSB) if sets_mode() => {
                (Check::VgprMsbAfterMode, "s_set_vgpr_msb right after a write of MODE can be lost")
            }
            (S_CLAUSE, _) if step.class.is_vmem() && !self.has_used_vector_memory => {
                (Check::FirstAccessInClause, "the wave's first vector memory instruction is in a clause")
            }
            (V_PERM_PK16_B4_U4 | V_PERM_PK16_B6_U4 | V_PERM_PK16_B8_U4, _)
                if step.class.unit != Unit::Vector && self.target.has(Feature::PermPk16Hazard) =>
            {
                (Check::PermPk16, "v_perm_pk16 is not followed at once by an ordinary vector instruction")
            }
            _ => return Ok(()),
        };
        monitor.report_after(check, message, previous.address)
    }
}
