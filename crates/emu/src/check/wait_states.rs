//! The wait states that gfx9 and CDNA need between two instructions, from the tables "Required
//! Software-inserted Wait States" and "Required NOPs" of their manuals, and the rule for replayable
//! clauses.
//!
//! Each instruction is one wait state and `s_nop N` is N + 1. The distance is measured along the path
//! that the wave really takes.

use wavesmith_isa::{Feature, Inst, Operand, Target};

use crate::class::{Class, IMPLIED, MASK, Span, Traits, Unit, register_name};
use crate::fault::{FaultKind, Outcome, Trap};
use crate::program::Step;
use crate::semantics::matrix::Core;

/// The operand that a matrix or dot instruction accumulates.
const ADDEND: u8 = 2;
const LONGEST_MATRIX_WAIT: u32 = 20;
/// How far back a clause is checked. LLVM's longer clauses do reuse their earliest inputs.
const CLAUSE_WINDOW: usize = 5;

#[derive(Clone, Copy)]
pub(super) struct Spacing {
    /// The wait states that the instruction provides.
    provides: u32,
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

/// The data of a store that is still read after the instruction has issued.
fn late_store_data(inst: &Inst, class: &Class) -> Option<Span> {
    let has_scalar_offset = class.reads.iter().any(|span| span.role == 3);
    let is_late = class.is_vmem() && inst.src[1].len > 2 && !has_scalar_offset;
    class.reads.iter().copied().find(|span| is_late && span.role == 1)
}

impl Spacing {
    pub fn of(inst: &Inst, class: &Class) -> Self {
        let name = inst.op.name();
        let reach = match class.unit {
            Unit::Matrix => LONGEST_MATRIX_WAIT,
            Unit::Vector if class.has(Traits::WRITES_SCALAR) => 5,
            Unit::Vector if class.has(Traits::DOT) => 3,
            Unit::Vector => 2,
            Unit::Scalar if name.starts_with("s_setreg") => 2,
            Unit::Scalar => u32::from(class.writes.iter().any(|span| span.first == Operand::M0)),
            _ => 2 * u32::from(late_store_data(inst, class).is_some()),
        };
        let special = Traits::TRANSCENDENTAL
            | Traits::DOT
            | Traits::DPP
            | Traits::PERMLANE
            | Traits::LANE_ACCESS
            | Traits::SHIFTS_RESULT
            | Traits::WRITES_SCALAR;
        let provides = if name == "s_nop" { (inst.imm as u32 & 15) + 1 } else { 1 };
        let set = |spans: &[Span]| {
            spans.iter().flat_map(|span| span.codes()).fold(0, |set, code| set | 1 << (code % 64))
        };
        Self {
            provides,
            reach,
            is_ordinary: class.unit == Unit::Vector && !class.has(special),
            only_through_vectors: class.unit == Unit::Vector && !class.has(Traits::WRITES_SCALAR),
            written: set(&class.writes),
            touched: set(&class.reads) | set(&class.writes),
        }
    }
}

/// How many wait states a rule needs, and what it is about.
type Need = (u32, &'static str);

fn most(rules: &[(bool, u32, &'static str)]) -> Option<Need> {
    rules.iter().filter(|rule| rule.0).map(|&(_, states, reason)| (states, reason)).max_by_key(|need| need.0)
}

pub(crate) struct WaitStates<'p> {
    gfx940: bool,
    gfx950: bool,
    replays: bool,
    clock: u64,
    /// The instructions that a rule may still concern, with the clock just after each.
    recent: Vec<(&'p Step, u64)>,
    /// The memory instructions of one kind that have run back to back.
    clause: Vec<&'p Step>,
}

impl<'p> WaitStates<'p> {
    pub fn new(target: &Target) -> Self {
        Self {
            gfx940: target.has(Feature::Gfx940Insts),
            gfx950: target.has(Feature::Gfx950Insts),
            replays: target.xnack().may_be_on(),
            clock: 0,
            recent: Vec::new(),
            clause: Vec::new(),
        }
    }

    #[inline(never)]
    pub fn check(&mut self, step: &'p Step) -> Outcome {
        let spacing = step.facts.spacing;
        for (index, &(first, then)) in self.recent.iter().enumerate() {
            let unrelated = first.facts.spacing.only_through_vectors
                && first.facts.spacing.written & spacing.touched == 0;
            if unrelated || (spacing.is_ordinary && first.facts.spacing.is_ordinary) {
                continue;
            }
            let distance = (self.clock - then) as u32;
            let need = match first.class.unit {
                Unit::Vector => self.after_vector(first, step, &self.recent[index + 1..]),
                Unit::Matrix => self.after_matrix(first, step),
                Unit::Scalar => after_scalar(first, step),
                _ => self.after_store(first, step),
            };
            if let Some((states, reason)) = need.filter(|need| distance < need.0) {
                let plural = if states == 1 { "" } else { "s" };
                let message = format!("{reason} needs {states} wait state{plural} and has {distance}");
                return Err(Trap::new(FaultKind::Hazard, message).after(first.address));
            }
        }
        self.clock += u64::from(spacing.provides);
        self.recent.retain(|&(first, then)| self.clock - then < first.facts.spacing.reach.into());
        if spacing.reach > 0 {
            self.recent.push((step, self.clock));
        }
        if self.replays { self.check_clause(step) } else { Ok(()) }
    }

    /// After a page fault the whole clause runs again, so none of it may have changed its inputs.
    fn check_clause(&mut self, step: &'p Step) -> Outcome {
        let kind = |step: &Step| (step.class.unit == Unit::ScalarMemory, step.class.is_vmem());
        if self.clause.last().is_some_and(|last| kind(last) != kind(step)) {
            self.clause.clear();
        }
        if kind(step) == (false, false) {
            return Ok(());
        }
        if self.clause.len() > CLAUSE_WINDOW {
            self.clause.remove(0);
        }
        let has_loaded = self.clause.iter().any(|member| !member.class.writes.is_empty());
        self.clause.push(step);
        let first = self.clause[0];
        let pairs = self.clause.iter().flat_map(|&member| [(member, step), (step, member)]);
        for (reader, writer) in pairs.chain([(first, first)]).filter(|_| has_loaded) {
            if let Some(span) = reader.class.reads_from(&writer.class).next() {
                let register = register_name(span.first);
                let message = format!(
                    "a clause that XNACK may replay overwrites {register}, which is one of its inputs"
                );
                let other = [reader, writer, first].into_iter().find(|other| other.address != step.address);
                return Err(Trap::new(FaultKind::Hazard, message).after(other.unwrap_or(first).address));
            }
        }
        Ok(())
    }

    fn after_vector(&self, first: &Step, second: &Step, between: &[(&Step, u64)]) -> Option<Need> {
        let (producer, class) = (&first.class, &second.class);
        if matches!(class.unit, Unit::Scalar | Unit::ScalarMemory) {
            return None;
        }
        let reads = |wanted: &dyn Fn(Span) -> bool| class.reads_from(producer).any(wanted);
        let (reads_vector, reads_scalar) = (reads(&Span::is_vector), reads(&|span| !span.is_vector()));
        let overwrites = producer.writes.iter().any(|&span| span.is_vector() && class.overwrites(span));
        let (new_exec, is_dot) = (producer.has(Traits::WRITES_EXEC), producer.has(Traits::DOT));
        let is_double = |(step, _): &(&Step, u64)| matches!(step.class.matrix, Some((Core::Double, _)));
        let reads_zero_flag = [(Operand::VCCZ, Operand::VCC_LO), (Operand::EXECZ, Operand::EXEC_LO)]
            .iter()
            .any(|&(flag, mask)| {
                second.inst.src.iter().any(|source| source.code == flag)
                    && producer.writes.iter().any(|span| span.contains(mask))
            });
        let accumulates = first.inst.op == second.inst.op && !reads(&|span| span.role != ADDEND);
        let (forwarding, plain) = (self.gfx940 && class.is_valu(), class.unit == Unit::Vector);
        let lane_access = class.has(Traits::LANE_ACCESS);
        most(&[
            (class.is_vmem() && reads_scalar, 5, "a memory instruction's use of an SGPR from the vector ALU"),
            (reads_zero_flag, 5, "reading vccz or execz after the vector ALU wrote the mask"),
            (class.has(Traits::DPP) && new_exec, 5, "DPP after the vector ALU wrote exec"),
            (class.has(Traits::DPP) && reads_vector, 2, "DPP's use of a fresh VGPR"),
            (
                lane_access && reads(&|span| span.role == 1 && !span.is_vector()),
                4,
                "a lane select from the vector ALU",
            ),
            (
                reads(&|span| span.role == MASK) && second.name.starts_with("v_div_fmas"),
                4,
                "v_div_fmas after the vector ALU wrote vcc",
            ),
            (
                class.unit == Unit::Matrix && new_exec,
                4,
                "a matrix instruction after the vector ALU wrote exec",
            ),
            (
                class.unit == Unit::Matrix && reads_vector && !is_dot,
                2,
                "a matrix instruction's use of a fresh VGPR",
            ),
            (
                is_dot && class.unit != Unit::Matrix && (reads_vector || overwrites) && !accumulates,
                3,
                "touching a dot product's result",
            ),
            (
                !self.gfx940 && !class.is_valu() && reads_vector && between.iter().any(is_double),
                2,
                "a memory instruction's use of a fresh VGPR across an f64 matrix instruction",
            ),
            (forwarding && reads_scalar, 2, "the vector ALU's use of an SGPR that it wrote"),
            (forwarding && lane_access && new_exec, 4, "a lane access after the vector ALU wrote exec"),
            (
                forwarding && lane_access && reads(&|span| span.role == 0 && span.is_vector()),
                1,
                "reading a lane of a fresh VGPR",
            ),
            (
                forwarding
                    && producer.has(Traits::TRANSCENDENTAL)
                    && !class.has(Traits::TRANSCENDENTAL)
                    && reads_vector,
                1,
                "using a transcendental's result",
            ),
            (
                forwarding && producer.has(Traits::SHIFTS_RESULT) && (reads_vector || overwrites),
                1,
                "touching a partial or packed result",
            ),
            (
                self.gfx950 && plain && class.has(Traits::PERMLANE) && new_exec,
                4,
                "a lane swap after the vector ALU wrote exec",
            ),
            (
                self.gfx950 && plain && class.has(Traits::PERMLANE) && reads_vector,
                2,
                "a lane swap of a fresh VGPR",
            ),
        ])
    }

    fn after_matrix(&self, first: &Step, second: &Step) -> Option<Need> {
        let (producer, class) = (&first.class, &second.class);
        let ((core, passes), result) = (producer.matrix?, *producer.writes.first()?);
        let longer = u32::from(self.gfx950 && passes > 2);
        let large_double = core == Core::Double && passes > 4;
        // Until the result is in the register file.
        let written = match core {
            Core::Narrow => passes + 3 + longer,
            Core::Single => passes + 2,
            Core::Double if large_double => 11,
            Core::Double => 6,
        };
        let readable = if large_double && self.gfx950 { 19 } else { written };
        let reads = |wanted: &dyn Fn(Span) -> bool| class.reads_from(producer).any(wanted);
        let Some((next_core, _)) = class.matrix else {
            let by_memory = match core {
                Core::Double if large_double => 18,
                Core::Double => 9,
                _ => written,
            };
            let addend = producer.reads.iter().find(|span| span.role == ADDEND);
            let is_f64_fma = matches!(second.name, "v_fma_f64" | "v_fmac_f64");
            return most(&[
                (
                    reads(&|_| true),
                    if class.is_valu() { readable } else { by_memory },
                    "reading a matrix result",
                ),
                (class.overwrites(result), written, "overwriting a matrix result"),
                (
                    core == Core::Narrow && addend.is_some_and(|&span| class.overwrites(span)),
                    passes - 1,
                    "overwriting a matrix addend",
                ),
                (
                    core == Core::Double && is_f64_fma,
                    2,
                    "an f64 multiply-add after an f64 matrix instruction",
                ),
            ]);
        };
        let same_registers = reads(&|span| span.role == ADDEND && span.codes() == result.codes());
        let as_addend = match (core, next_core) {
            (Core::Double, Core::Double) if same_registers => {
                if large_double {
                    0
                } else {
                    4
                }
            }
            _ if same_registers => {
                if self.gfx940 && passes == 2 {
                    2
                } else {
                    0
                }
            }
            (Core::Double | Core::Single, Core::Narrow) => 0,
            (Core::Double, _) if large_double => {
                if self.gfx950 {
                    17
                } else {
                    9
                }
            }
            (Core::Double | Core::Single, _) => passes,
            (Core::Narrow, Core::Narrow) if self.gfx940 => passes + 1 + u32::from(self.gfx950),
            (Core::Narrow, Core::Narrow) => passes,
            (Core::Narrow, _) => passes + 1 + longer,
        };
        most(&[
            (reads(&|span| span.role == ADDEND), as_addend, "accumulating onto a matrix result"),
            (reads(&|span| span.role != ADDEND), readable, "multiplying by a matrix result"),
        ])
    }

    fn after_store(&self, first: &Step, second: &Step) -> Option<Need> {
        let overwritten =
            second.class.is_valu() && second.class.overwrites(late_store_data(&first.inst, &first.class)?);
        most(&[(overwritten, if self.gfx940 { 2 } else { 1 }, "overwriting the data of a wide store")])
    }
}

fn after_scalar(first: &Step, second: &Step) -> Option<Need> {
    let is_access = |step: &Step| step.name.starts_with("s_setreg") || step.name.starts_with("s_getreg");
    let same_register = is_access(first) && is_access(second) && (first.inst.imm ^ second.inst.imm) & 63 == 0;
    let uses_m0 =
        second.class.reads_from(&first.class).any(|span| span.first == Operand::M0 && span.role == IMPLIED);
    most(&[
        (same_register && first.name != "s_getreg_b32", 2, "using a hardware register after s_setreg"),
        (uses_m0 && !second.name.starts_with("v_"), 1, "using m0 after the scalar ALU wrote it"),
    ])
}
