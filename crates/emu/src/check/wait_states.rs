//! The wait states that GCN and CDNA need between two instructions, from the tables "Required
//! Software-inserted Wait States" and "Required NOPs" of their manuals. Which of them gfx6 to gfx8
//! share follows from what LLVM's code keeps to there.
//!
//! Each instruction is one wait state and `s_nop N` is N + 1. The distance is measured along the path
//! that the wave really takes.

use wavesmith_isa::{Feature, Operand, Target};

use super::clause::Clause;
use super::matrix_states::{after_matrix, around_agpr_moves};
use super::need::{Need, Needs};
use super::spacing::{has_scalar_offset, late_store_data};
use crate::catalog::Check;
use crate::class::{Traits, Unit};
use crate::fault::Outcome;
use crate::matrix_core::Core;
use crate::opcode::kind::Kind;
use crate::policy::Monitor;
use crate::span::{ADDEND, IMPLIED, MASK, Span};
use crate::step::Step;

pub(crate) struct WaitStates<'p> {
    target: Target,
    replays: bool,
    clock: u64,
    /// The instructions that a rule may still concern, with the clock just after each.
    recent: Vec<(&'p Step, u64)>,
    clause: Clause<'p>,
    /// The instruction since which `vccz` may disagree with `vcc`.
    stale_vccz: Option<u64>,
    scalar_load: Option<u64>,
}

impl<'p> WaitStates<'p> {
    pub fn new(target: &Target) -> Self {
        Self {
            target: *target,
            replays: target.xnack().may_be_on(),
            clock: 0,
            recent: Vec::new(),
            clause: Clause::new(target),
            stale_vccz: None,
            scalar_load: None,
        }
    }

    #[inline(never)]
    pub fn check(&mut self, step: &'p Step, monitor: &mut Monitor) -> Outcome {
        let spacing = step.facts.spacing;
        for (index, &(first, then)) in self.recent.iter().enumerate() {
            let unrelated = first.facts.spacing.only_through_vectors
                && first.facts.spacing.written & spacing.touched == 0;
            if unrelated || (spacing.is_ordinary && first.facts.spacing.is_ordinary) {
                continue;
            }
            let distance = (self.clock - then) as u32;
            let between = &self.recent[index + 1..];
            // A warning turns its check off, which may uncover a lesser need.
            while let Some(Need { states, check, reason }) =
                self.need(first, step, between, monitor).filter(|need| distance < need.states)
            {
                let plural = if states == 1 { "" } else { "s" };
                let message = format!("{reason} needs {states} wait state{plural} and has {distance}");
                monitor.report_after(check, message, first.address)?;
            }
        }
        self.clock += u64::from(spacing.provides);
        self.recent.retain(|&(first, then)| self.clock - then < first.facts.spacing.reach.into());
        if spacing.reach > 0 {
            self.recent.push((step, self.clock));
        }
        if step.class.has(Traits::WRITES_SCALAR) || step.class.unit == Unit::Scalar {
            self.check_zero_flag(step, monitor)?;
        }
        if self.replays { self.clause.check(step, monitor) } else { Ok(()) }
    }

    fn need(&self, first: &Step, second: &Step, between: &[(&Step, u64)], monitor: &Monitor) -> Option<Need> {
        match first.class.unit {
            Unit::Vector => self.after_vector(first, second, between, monitor),
            Unit::Matrix => after_matrix(&self.target, first, second, between, monitor),
            Unit::Scalar => self.after_scalar(first, second, monitor),
            _ => self.after_store(first, second, monitor),
        }
    }

    /// Up to gfx9 a write to half of `vcc` leaves `vccz` as it was. On gfx6 and gfx7 a scalar load that
    /// returns spoils it too.
    fn check_zero_flag(&mut self, step: &Step, monitor: &mut Monitor) -> Outcome {
        let class = &step.class;
        if class.kind == Kind::BranchOnVcc
            && let Some(earlier) = self.stale_vccz
        {
            let message = "vccz is stale: all of vcc must be written first, with no scalar load outstanding";
            monitor.report_after(Check::StaleVccz, message, earlier)?;
        }
        if class.unit == Unit::ScalarMemory && self.target.has(Feature::ScalarLoadSpoilsVccz) {
            self.scalar_load = Some(step.address);
            self.stale_vccz = self.scalar_load;
        } else if step.facts.limits.is_some_and(|limits| limits.lds() == 0) {
            self.scalar_load = None;
        } else if let Some(span) =
            class.writes.iter().find(|span| matches!(span.first, Operand::VCC_LO | Operand::VCC_HI))
        {
            self.stale_vccz = if span.len == 2 { self.scalar_load } else { Some(step.address) };
        }
        Ok(())
    }

    fn after_vector(
        &self,
        first: &Step,
        second: &Step,
        between: &[(&Step, u64)],
        monitor: &Monitor,
    ) -> Option<Need> {
        let producer = &first.class;
        let class = &second.class;
        let target = &self.target;
        if matches!(class.unit, Unit::Scalar | Unit::ScalarMemory) {
            let is_early = target.has(Feature::ScalarLoadSgprHazard)
                && class.unit == Unit::ScalarMemory
                && class.reads_from(producer).next().is_some();
            let mut needs = Needs::new(monitor);
            if is_early {
                needs.add(
                    4,
                    Check::ScalarLoadFreshSgpr,
                    "a scalar load's use of an SGPR from the vector ALU",
                );
            }
            return needs.greatest;
        }
        let reads = |wanted: &dyn Fn(Span) -> bool| class.reads_from(producer).any(wanted);
        let reads_vector = reads(&Span::is_vector);
        let reads_scalar = reads(&|span| !span.is_vector());
        let overwrites = producer.writes.iter().any(|&span| span.is_vector() && class.overwrites(span));
        let new_exec = producer.has(Traits::WRITES_EXEC);
        let is_dot = target.has(Feature::DotResultHazard) && producer.has(Traits::DOT);
        let is_double =
            |(step, _): &(&Step, u64)| step.class.matrix.is_some_and(|matrix| matrix.core == Core::Double);
        let reads_zero_flag = [(Operand::VCCZ, Operand::VCC_LO), (Operand::EXECZ, Operand::EXEC_LO)]
            .iter()
            .any(|&(flag, mask)| {
                second.inst.src.iter().any(|source| source.code == flag)
                    && producer.writes.iter().any(|span| span.contains(mask))
            });
        let accumulates = first.inst.op == second.inst.op && !reads(&|span| span.role != ADDEND);
        let forwarding = target.has(Feature::VectorForwardingHazards) && class.is_valu();
        let swaps_lanes = target.has(Feature::PermlaneSwapHazard) && class.has(Traits::PERMLANE);
        let lane_access = class.has(Traits::LANE_ACCESS);
        let has_agpr_hazards = target.has(Feature::AgprMoveHazards);
        let mut needs = Needs::new(monitor);
        if target.has(Feature::InterpLaneReadHazard)
            && producer.has(Traits::INTERPOLATES)
            && lane_access
            && reads_vector
        {
            needs.add(1, Check::InterpLaneRead, "reading a lane of an interpolated value");
        }
        if target.has(Feature::MemorySgprHazard) && class.is_vmem() && reads_scalar {
            needs.add(5, Check::MemoryFreshSgpr, "a memory instruction's use of an SGPR from the vector ALU");
        }
        if reads_zero_flag {
            needs.add(5, Check::ZeroFlagRead, "reading vccz or execz after the vector ALU wrote the mask");
        }
        if class.has(Traits::DPP) && new_exec {
            needs.add(5, Check::DppAfterExec, "DPP after the vector ALU wrote exec");
        }
        if class.has(Traits::DPP) && reads_vector {
            needs.add(2, Check::DppFreshVgpr, "DPP's use of a fresh VGPR");
        }
        if lane_access && reads(&|span| span.role == 1 && !span.is_vector()) {
            needs.add(4, Check::LaneSelect, "a lane select from the vector ALU");
        }
        if reads(&|span| span.role == MASK) && class.kind == Kind::DivFmas {
            needs.add(4, Check::DivFmasVcc, "v_div_fmas after the vector ALU wrote vcc");
        }
        if class.unit == Unit::Matrix && new_exec {
            needs.add(4, Check::MfmaAfterExec, "a matrix instruction after the vector ALU wrote exec");
        }
        if class.unit == Unit::Matrix
            && reads_vector
            && !is_dot
            && !(has_agpr_hazards && producer.kind == Kind::AgprWrite)
        {
            needs.add(2, Check::MfmaFreshVgpr, "a matrix instruction's use of a fresh VGPR");
        }
        if is_dot && class.unit != Unit::Matrix && (reads_vector || overwrites) && !accumulates {
            needs.add(3, Check::DotResult, "touching a dot product's result");
        }
        if target.has(Feature::F64MfmaMemoryHazard)
            && !class.is_valu()
            && reads_vector
            && between.iter().any(is_double)
        {
            needs.add(
                2,
                Check::F64MfmaMemory,
                "a memory instruction's use of a fresh VGPR across an f64 matrix instruction",
            );
        }
        if forwarding && reads_scalar {
            needs.add(2, Check::SgprForwarding, "the vector ALU's use of an SGPR that it wrote");
        }
        if forwarding && lane_access && new_exec {
            needs.add(4, Check::LaneAccessAfterExec, "a lane access after the vector ALU wrote exec");
        }
        if forwarding && lane_access && reads(&|span| span.role == 0 && span.is_vector()) {
            needs.add(1, Check::LaneFreshVgpr, "reading a lane of a fresh VGPR");
        }
        if forwarding
            && producer.has(Traits::TRANSCENDENTAL)
            && !class.has(Traits::TRANSCENDENTAL)
            && reads_vector
        {
            needs.add(1, Check::TransForwarding, "using a transcendental's result");
        }
        if forwarding && producer.has(Traits::SHIFTS_RESULT) && (reads_vector || overwrites) {
            needs.add(1, Check::PartialResult, "touching a partial or packed result");
        }
        if forwarding
            && producer.has(Traits::SCALES_TO_FP8)
            && !producer.has(Traits::SHIFTS_RESULT)
            && (reads_vector || overwrites)
        {
            needs.add(
                1,
                Check::ScaledFp8Result,
                "touching the result of a scaled conversion to an 8-bit float",
            );
        }
        if swaps_lanes && new_exec {
            needs.add(4, Check::LaneAccessAfterExec, "a lane swap after the vector ALU wrote exec");
        }
        if swaps_lanes && reads_vector {
            needs.add(2, Check::LaneFreshVgpr, "a lane swap of a fresh VGPR");
        }
        let need = needs.greatest;
        if has_agpr_hazards { need.max(around_agpr_moves(first, second, between, monitor)) } else { need }
    }

    fn after_store(&self, first: &Step, second: &Step, monitor: &Monitor) -> Option<Need> {
        let data = late_store_data(&first.inst, &first.class, &self.target)?;
        let overwritten = second.class.is_valu() && second.class.overwrites(data);
        let (states, check) = if has_scalar_offset(&first.class) {
            (1, Check::WideStoreSgprOffset)
        } else if self.target.has(Feature::LongWideStoreHazard) {
            (2, Check::WideStore)
        } else {
            (1, Check::WideStore)
        };
        let mut needs = Needs::new(monitor);
        if overwritten {
            needs.add(states, check, "overwriting the data of a wide store");
        }
        needs.greatest
    }

    fn after_scalar(&self, first: &Step, second: &Step, monitor: &Monitor) -> Option<Need> {
        let target = &self.target;
        let class = &second.class;
        let sets = |step: &Step| step.class.kind == Kind::SetRegister;
        let same_register = sets(first)
            && (sets(second) || class.kind == Kind::GetRegister)
            && (first.inst.imm ^ second.inst.imm) & 63 == 0;
        let reads = || class.reads_from(&first.class);
        let uses_m0 = reads().any(|span| span.first == Operand::M0 && span.role == IMPLIED);
        let is_message = class.has(Traits::GDS) || class.unit == Unit::Scalar && !class.has(Traits::RELATIVE);
        let m0_is_late = if target.has(Feature::M0ReadHazard) {
            !class.is_valu() || class.has(Traits::INTERPOLATES)
        } else {
            target.has(Feature::M0MessageHazard) && is_message
        };
        let mut needs = Needs::new(monitor);
        if same_register {
            needs.add(
                if target.has(Feature::ShortSetregHazard) && sets(second) { 1 } else { 2 },
                Check::Setreg,
                "using a hardware register after s_setreg",
            );
        }
        if uses_m0 && m0_is_late {
            needs.add(1, Check::M0Write, "using m0 after the scalar ALU wrote it");
        }
        if target.has(Feature::ScalarLoadSgprHazard)
            && class.unit == Unit::ScalarMemory
            && class.has(Traits::BUFFER)
            && reads().next().is_some()
        {
            needs.add(4, Check::ScalarLoadFreshSgpr, "a scalar buffer load's use of a fresh SGPR");
        }
        needs.greatest
    }
}
