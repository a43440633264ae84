//! The wait states that GCN and CDNA need between two instructions, from the tables "Required
//! Software-inserted Wait States" and "Required NOPs" of their manuals. Which of them gfx6 to gfx8
//! share follows from what LLVM's code keeps to there.
//!
//! Each instruction is one wait state and `s_nop N` is N + 1. The distance is measured along the path
//! that the wave really takes.

use wavesmith_isa::{Feature, Generation, Inst, Operand, Target};

use super::clause::Clause;
use super::matrix_states::{after_matrix, after_vector_on_gfx908};
use crate::catalog::Check;
use crate::class::{Class, IMPLIED, MASK, Span, Traits, Unit};
use crate::fault::Outcome;
use crate::policy::Monitor;
use crate::program::Step;
use crate::semantics::matrix::Core;

/// The operand that a matrix or dot instruction accumulates.
pub(super) const ADDEND: u8 = 2;
const LONGEST_MATRIX_WAIT: u32 = 20;

#[derive(Clone, Copy)]
pub(super) struct Spacing {
    /// The wait states that the instruction provides.
    pub provides: u32,
    /// The most that any rule asks for after it.
    reach: u32,
    /// A vector ALU instruction that needs nothing after another such.
    is_ordinary: bool,
    /// Every rule after it is about an instruction that touches the VGPRs that it writes.
    only_through_vectors: bool,
    /// The registers that it writes, and that it touches at all, by the low six bits of their codes.
    written: u64,
    touched: u64,
}

fn has_scalar_offset(class: &Class) -> bool {
    class.reads.iter().any(|span| span.role == 3)
}

/// The data of a store that is still read after the instruction has issued.
fn late_store_data(inst: &Inst, class: &Class, target: &Target) -> Option<Span> {
    let offset_covers_it = has_scalar_offset(class) && !target.has(Feature::WideStoreSoffsetHazard);
    let has_long_resource = inst.src[2].len == 8;
    let is_late = class.is_vmem() && inst.src[1].len > 2 && !offset_covers_it && !has_long_resource;
    class.reads.iter().copied().find(|span| is_late && span.role == 1)
}

impl Spacing {
    pub fn of(inst: &Inst, class: &Class, target: &Target) -> Self {
        let name = inst.op.name();
        let gfx6 = target.generation() == Generation::Gfx6;
        let moves_agpr = name.starts_with("v_accvgpr") && !target.has(Feature::Gfx90aInsts);
        let reach = match class.unit {
            Unit::Matrix => LONGEST_MATRIX_WAIT,
            Unit::Vector if class.has(Traits::WRITES_SCALAR) => 5,
            Unit::Vector if class.has(Traits::DOT) || moves_agpr => 3,
            Unit::Vector => 2,
            Unit::Scalar if gfx6 && class.has(Traits::WRITES_SCALAR) => 4,
            Unit::Scalar if name.starts_with("s_setreg") => 2,
            Unit::Scalar => u32::from(class.writes.iter().any(|span| span.first == Operand::M0)),
            _ => 2 * u32::from(!gfx6 && late_store_data(inst, class, target).is_some()),
        };
        let special = Traits::TRANSCENDENTAL
            | Traits::DOT
            | Traits::DPP
            | Traits::PERMLANE
            | Traits::LANE_ACCESS
            | Traits::SHIFTS_RESULT
            | Traits::SCALES_TO_FP8
            | Traits::WRITES_SCALAR;
        let provides = if name == "s_nop" { (inst.imm as u32 & 15) + 1 } else { 1 };
        let set = |spans: &[Span]| {
            spans.iter().flat_map(|span| span.codes()).fold(0, |set, code| set | 1 << (code % 64))
        };
        Self {
            provides,
            reach,
            is_ordinary: class.unit == Unit::Vector && !class.has(special) && !moves_agpr,
            only_through_vectors: class.unit == Unit::Vector && !class.has(Traits::WRITES_SCALAR),
            written: set(&class.writes),
            touched: set(&class.reads) | set(&class.writes),
        }
    }
}

/// How many wait states a rule needs, and what it is about.
pub(super) type Need = (u32, Check, &'static str);

/// The greatest need among the rules whose condition holds and whose check is on.
#[inline(always)]
pub(super) fn most(monitor: &Monitor, rules: &[(bool, u32, Check, &'static str)]) -> Option<Need> {
    let triggered = rules.iter().filter(|&&(holds, _, check, _)| holds && monitor.applies(check));
    triggered.map(|&(_, states, check, reason)| (states, check, reason)).max_by_key(|need| need.0)
}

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
            while let Some((states, check, reason)) =
                self.need(first, step, between, monitor).filter(|need| distance < need.0)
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
        if let Some(earlier) = self.stale_vccz.filter(|_| step.name.starts_with("s_cbranch_vcc")) {
            let message = "vccz is stale: all of vcc must be written first, with no scalar load outstanding";
            monitor.report_after(Check::StaleVccz, message, earlier)?;
        }
        if class.unit == Unit::ScalarMemory && self.target.generation() < Generation::Gfx8 {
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
        let generation = self.target.generation();
        let target = &self.target;
        let [gfx90a, gfx940, gfx950] =
            [Feature::Gfx90aInsts, Feature::Gfx940Insts, Feature::Gfx950Insts].map(|it| target.has(it));
        if matches!(class.unit, Unit::Scalar | Unit::ScalarMemory) {
            let is_early = generation == Generation::Gfx6
                && class.unit == Unit::ScalarMemory
                && class.reads_from(producer).next().is_some();
            return most(
                monitor,
                &[(
                    is_early,
                    4,
                    Check::ScalarLoadFreshSgpr,
                    "a scalar load's use of an SGPR from the vector ALU",
                )],
            );
        }
        let reads = |wanted: &dyn Fn(Span) -> bool| class.reads_from(producer).any(wanted);
        let reads_vector = reads(&Span::is_vector);
        let reads_scalar = reads(&|span| !span.is_vector());
        let overwrites = producer.writes.iter().any(|&span| span.is_vector() && class.overwrites(span));
        let new_exec = producer.has(Traits::WRITES_EXEC);
        let is_dot = gfx90a && producer.has(Traits::DOT);
        let is_double = |(step, _): &(&Step, u64)| matches!(step.class.matrix, Some((Core::Double, _)));
        let reads_zero_flag = [(Operand::VCCZ, Operand::VCC_LO), (Operand::EXECZ, Operand::EXEC_LO)]
            .iter()
            .any(|&(flag, mask)| {
                second.inst.src.iter().any(|source| source.code == flag)
                    && producer.writes.iter().any(|span| span.contains(mask))
            });
        let accumulates = first.inst.op == second.inst.op && !reads(&|span| span.role != ADDEND);
        let forwarding = gfx940 && class.is_valu();
        let plain = class.unit == Unit::Vector;
        let lane_access = class.has(Traits::LANE_ACCESS);
        let on_gfx908 = target.has(Feature::Mai) && !gfx90a;
        let need = most(
            monitor,
            &[
                (
                    generation == Generation::Gfx6
                        && producer.has(Traits::INTERPOLATES)
                        && lane_access
                        && reads_vector,
                    1,
                    Check::InterpLaneRead,
                    "reading a lane of an interpolated value",
                ),
                (
                    generation >= Generation::Gfx8 && class.is_vmem() && reads_scalar,
                    5,
                    Check::MemoryFreshSgpr,
                    "a memory instruction's use of an SGPR from the vector ALU",
                ),
                (
                    reads_zero_flag,
                    5,
                    Check::ZeroFlagRead,
                    "reading vccz or execz after the vector ALU wrote the mask",
                ),
                (
                    class.has(Traits::DPP) && new_exec,
                    5,
                    Check::DppAfterExec,
                    "DPP after the vector ALU wrote exec",
                ),
                (class.has(Traits::DPP) && reads_vector, 2, Check::DppFreshVgpr, "DPP's use of a fresh VGPR"),
                (
                    lane_access && reads(&|span| span.role == 1 && !span.is_vector()),
                    4,
                    Check::LaneSelect,
                    "a lane select from the vector ALU",
                ),
                (
                    reads(&|span| span.role == MASK) && second.name.starts_with("v_div_fmas"),
                    4,
                    Check::DivFmasVcc,
                    "v_div_fmas after the vector ALU wrote vcc",
                ),
                (
                    class.unit == Unit::Matrix && new_exec,
                    4,
                    Check::MfmaAfterExec,
                    "a matrix instruction after the vector ALU wrote exec",
                ),
                (
                    class.unit == Unit::Matrix
                        && reads_vector
                        && !is_dot
                        && !(on_gfx908 && first.name.starts_with("v_accvgpr_write")),
                    2,
                    Check::MfmaFreshVgpr,
                    "a matrix instruction's use of a fresh VGPR",
                ),
                (
                    is_dot && class.unit != Unit::Matrix && (reads_vector || overwrites) && !accumulates,
                    3,
                    Check::DotResult,
                    "touching a dot product's result",
                ),
                (
                    target.has(Feature::F64MfmaMemoryHazard)
                        && !class.is_valu()
                        && reads_vector
                        && between.iter().any(is_double),
                    2,
                    Check::F64MfmaMemory,
                    "a memory instruction's use of a fresh VGPR across an f64 matrix instruction",
                ),
                (
                    forwarding && reads_scalar,
                    2,
                    Check::SgprForwarding,
                    "the vector ALU's use of an SGPR that it wrote",
                ),
                (
                    forwarding && lane_access && new_exec,
                    4,
                    Check::LaneAccessAfterExec,
                    "a lane access after the vector ALU wrote exec",
                ),
                (
                    forwarding && lane_access && reads(&|span| span.role == 0 && span.is_vector()),
                    1,
                    Check::LaneFreshVgpr,
                    "reading a lane of a fresh VGPR",
                ),
                (
                    forwarding
                        && producer.has(Traits::TRANSCENDENTAL)
                        && !class.has(Traits::TRANSCENDENTAL)
                        && reads_vector,
                    1,
                    Check::TransForwarding,
                    "using a transcendental's result",
                ),
                (
                    forwarding && producer.has(Traits::SHIFTS_RESULT) && (reads_vector || overwrites),
                    1,
                    Check::PartialResult,
                    "touching a partial or packed result",
                ),
                (
                    forwarding
                        && producer.has(Traits::SCALES_TO_FP8)
                        && !producer.has(Traits::SHIFTS_RESULT)
                        && (reads_vector || overwrites),
                    1,
                    Check::ScaledFp8Result,
                    "touching the result of a scaled conversion to an 8-bit float",
                ),
                (
                    gfx950 && plain && class.has(Traits::PERMLANE) && new_exec,
                    4,
                    Check::LaneAccessAfterExec,
                    "a lane swap after the vector ALU wrote exec",
                ),
                (
                    gfx950 && plain && class.has(Traits::PERMLANE) && reads_vector,
                    2,
                    Check::LaneFreshVgpr,
                    "a lane swap of a fresh VGPR",
                ),
            ],
        );
        if on_gfx908 { need.max(after_vector_on_gfx908(first, second, between, monitor)) } else { need }
    }

    fn after_store(&self, first: &Step, second: &Step, monitor: &Monitor) -> Option<Need> {
        let data = late_store_data(&first.inst, &first.class, &self.target)?;
        let overwritten = second.class.is_valu() && second.class.overwrites(data);
        let (states, check) = if has_scalar_offset(&first.class) {
            (1, Check::WideStoreSgprOffset)
        } else if self.target.has(Feature::Gfx940Insts) {
            (2, Check::WideStore)
        } else {
            (1, Check::WideStore)
        };
        most(monitor, &[(overwritten, states, check, "overwriting the data of a wide store")])
    }

    fn after_scalar(&self, first: &Step, second: &Step, monitor: &Monitor) -> Option<Need> {
        let generation = self.target.generation();
        let class = &second.class;
        let sets = |step: &Step| step.name.starts_with("s_setreg");
        let same_register = sets(first)
            && (sets(second) || second.name == "s_getreg_b32")
            && (first.inst.imm ^ second.inst.imm) & 63 == 0;
        let reads = || class.reads_from(&first.class);
        let uses_m0 = reads().any(|span| span.first == Operand::M0 && span.role == IMPLIED);
        let is_message = class.has(Traits::GDS) || class.unit == Unit::Scalar && !class.has(Traits::RELATIVE);
        let m0_is_late = match generation {
            Generation::Gfx9 => !class.is_valu() || class.has(Traits::INTERPOLATES),
            _ => generation == Generation::Gfx8 && is_message,
        };
        most(
            monitor,
            &[
                (
                    same_register,
                    if generation < Generation::Gfx8 && sets(second) { 1 } else { 2 },
                    Check::Setreg,
                    "using a hardware register after s_setreg",
                ),
                (uses_m0 && m0_is_late, 1, Check::M0Write, "using m0 after the scalar ALU wrote it"),
                (
                    generation == Generation::Gfx6
                        && second.name.starts_with("s_buffer")
                        && reads().next().is_some(),
                    4,
                    Check::ScalarLoadFreshSgpr,
                    "a scalar buffer load's use of a fresh SGPR",
                ),
            ],
        )
    }
}
