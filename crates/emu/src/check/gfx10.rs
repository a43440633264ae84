//! The errata of gfx10, most of which gfx1030 no longer has. No manual lists them: they are what LLVM
//! and Mesa work around.

use wavesmith_isa::{Feature, Operand, Target};

use super::clause::Clause;
use crate::catalog::Check;
use crate::class::{Traits, Unit};
use crate::fault::{Outcome, Trap};
use crate::opcode::kind::Kind;
use crate::policy::Monitor;
use crate::span::{IMPLIED, Span, register_name};
use crate::step::Step;

const EXEC: u128 = 3 << Operand::EXEC_LO;
/// The errata that gfx1030 has lost. A chip has all of them or none.
const FIRST_REVISION_ERRATA: [Feature; 6] = [
    Feature::VmemToScalarWriteHazard,
    Feature::SmemToVectorWriteHazard,
    Feature::VcmpxExecWarHazard,
    Feature::LdsBranchVmemWarHazard,
    Feature::NsaToVmemBug,
    Feature::NsaClauseBug,
];
const FLOAT_ATOMIC_WAIT_STATES: u32 = 3;
/// An image instruction of this many bytes is followed too closely by some buffer instructions.
const LONG_IMAGE_BYTES: u32 = 16;

/// Scalar registers, `m0` and `exec` as a bit set.
fn scalars<'a>(spans: impl IntoIterator<Item = &'a Span>) -> u128 {
    let numbered = spans.into_iter().filter(|span| span.first <= Operand::EXEC_HI);
    numbered.fold(0, |set, span| set | ((1u128 << span.len) - 1) << span.first)
}

/// Scalar registers that earlier instructions may not have read yet.
#[derive(Clone, Copy, Default)]
struct Unread {
    registers: u128,
    latest: u64,
}

impl Unread {
    fn add(&mut self, registers: u128, step: &Step) {
        *self = Self { registers: self.registers | registers, latest: step.address };
    }

    fn check(&self, check: Check, written: u128, by: &str, remedy: &str) -> Outcome {
        if self.registers & written == 0 {
            return Ok(());
        }
        let register = register_name((self.registers & written).trailing_zeros() as u16);
        let message = format!("{register} is written while {by} may still read it, with no {remedy}");
        Err(Trap::new(check, message).after(self.latest))
    }
}

#[derive(Default)]
pub(super) struct Gfx10<'p> {
    first_revision: bool,
    replays: bool,
    /// By vector loads, by stores and by LDS.
    by_memory: [Unread; 3],
    by_scalar_memory: Unread,
    exec_outside_valu: Unread,
    /// The latest LDS or vector memory instruction, and whether a branch has followed it.
    access: Option<(&'p Step, bool)>,
    /// A float atomic, and the wait states since.
    float_atomic: Option<(u64, u32)>,
    long_image: Option<u64>,
    /// How many more instructions an `s_clause` covers, and its address.
    hard_clause: (u32, u64),
    clause: Clause<'p>,
}

impl<'p> Gfx10<'p> {
    /// `None` for a chip that has none of these errata.
    pub fn new(target: &Target) -> Option<Self> {
        let first_revision = FIRST_REVISION_ERRATA.iter().any(|&erratum| target.has(erratum));
        let replays = target.xnack().may_be_on();
        let has_any = first_revision || target.has(Feature::AtomicToDenormModeHazard);
        has_any.then(|| Self { first_revision, replays, clause: Clause::new(target), ..Self::default() })
    }

    #[inline]
    pub fn check(&mut self, step: &'p Step, monitor: &mut Monitor) -> Outcome {
        if self.float_atomic.is_some() || step.class.has(Traits::ATOMIC) {
            self.check_denormal_mode(step, monitor)?;
        }
        if self.first_revision { self.check_first_revision(step, monitor) } else { Ok(()) }
    }

    #[inline(never)]
    fn check_first_revision(&mut self, step: &'p Step, monitor: &mut Monitor) -> Outcome {
        // Compilers carry none of these into or out of a call.
        if step.class.has(Traits::JUMPS) {
            let clause = std::mem::take(&mut self.clause);
            *self = Self { first_revision: true, replays: self.replays, clause, ..Self::default() };
        }
        self.check_scalar_writes(step, monitor)?;
        self.check_vector_writes(step, monitor)?;
        self.check_branch_between_memories(step, monitor)?;
        self.check_images(step, monitor)?;
        if self.replays && step.class.unit == Unit::ScalarMemory {
            return self.clause.check(step, monitor);
        }
        self.clause.end();
        Ok(())
    }

    fn check_denormal_mode(&mut self, step: &Step, monitor: &mut Monitor) -> Outcome {
        let class = &step.class;
        if class.kind == Kind::SetDenormMode
            && let Some((atomic, _)) = self.float_atomic
        {
            monitor.report_after(
                Check::DenormModeAfterAtomic,
                "s_denorm_mode needs 3 wait states or a wait after a float atomic",
                atomic,
            )?;
        }
        let states = class.wait_states(&step.inst);
        self.float_atomic = match self.float_atomic {
            _ if class.is_vmem() && class.has(Traits::FLOAT_ATOMIC) => Some((step.address, 0)),
            _ if class.is_valu() || step.facts.limits.is_some() => None,
            earlier => earlier
                .map(|(atomic, since)| (atomic, since + states))
                .filter(|&(_, since)| since < FLOAT_ATOMIC_WAIT_STATES),
        };
        Ok(())
    }

    /// The scalar unit can overtake a vector memory or LDS instruction's read of its scalar operands.
    fn check_scalar_writes(&mut self, step: &Step, monitor: &mut Monitor) -> Outcome {
        let class = &step.class;
        if class.is_valu() || step.facts.drains.memory_sources {
            self.by_memory = Default::default();
        } else if let Some(limits) = &step.facts.limits {
            for (unread, limit) in
                self.by_memory.iter_mut().zip([limits.load(), limits.store(), limits.lds()])
            {
                unread.registers &= if limit == 0 { 0 } else { u128::MAX };
            }
            // Compilers take a wait for everything else to cover stores too.
            if limits.load() == 0 && limits.lds() == 0 && limits.export == 0 {
                self.by_memory = Default::default();
            }
        } else if class.is_vmem() || class.unit == Unit::Lds {
            let kind = if class.unit == Unit::Lds { 2 } else { usize::from(class.writes.is_empty()) };
            let is_masked = class.reads.iter().chain(&class.writes).any(|span| span.is_vector());
            self.by_memory[kind].add(scalars(&class.reads) | if is_masked { EXEC } else { 0 }, step);
        } else {
            let written = scalars(class.writes.iter().filter(|span| span.role != IMPLIED));
            for unread in &self.by_memory {
                monitor.judge(unread.check(
                    Check::MemorySgprOverwrite,
                    written,
                    "a memory instruction",
                    "wait for vm_vsrc(0)",
                ))?;
            }
        }
        Ok(())
    }

    /// The vector ALU can overtake a scalar load's read of its operands, and any other read of `exec`.
    fn check_vector_writes(&mut self, step: &Step, monitor: &mut Monitor) -> Outcome {
        let class = &step.class;
        if class.is_valu() {
            let written = scalars(&class.writes);
            monitor.judge(self.by_scalar_memory.check(
                Check::ScalarLoadSgprOverwrite,
                written,
                "a scalar load",
                "scalar ALU instruction between them",
            ))?;
            monitor.judge(self.exec_outside_valu.check(
                Check::ExecOverwrite,
                written,
                "the scalar unit",
                "wait for sa_sdst(0)",
            ))?;
            self.exec_outside_valu.registers &= if written == 0 { u128::MAX } else { 0 };
            return Ok(());
        }
        let computes =
            !(step.inst.dst[0].is_none() && step.inst.src[0].is_none()) && step.facts.limits.is_none();
        if class.unit == Unit::ScalarMemory {
            self.by_scalar_memory.add(scalars(&class.reads), step);
        } else if class.unit == Unit::Scalar
            && (computes || step.facts.limits.is_some_and(|it| it.lds() == 0))
        {
            self.by_scalar_memory.registers = 0;
        }
        if step.facts.drains.salu_sgprs {
            self.exec_outside_valu.registers = 0;
        } else if scalars(&class.reads) & EXEC != 0 || class.has(Traits::READS_EXEC) {
            self.exec_outside_valu.add(EXEC, step);
        }
        Ok(())
    }

    fn check_branch_between_memories(&mut self, step: &'p Step, monitor: &mut Monitor) -> Outcome {
        match (step.class.unit, &mut self.access) {
            (Unit::Lds | Unit::VectorMemory, Some((earlier, true)))
                if earlier.class.unit != step.class.unit =>
            {
                let message =
                    "a branch lies between an LDS and a vector memory access, with no wait for vscnt(0)";
                monitor.report_after(Check::LdsBranchMemory, message, earlier.address)?;
                self.access = Some((step, false));
            }
            (Unit::Lds | Unit::VectorMemory, access) => *access = Some((step, false)),
            (Unit::Flat, access) => *access = None,
            (_, access) if step.facts.limits.is_some_and(|limits| limits.store() == 0) => *access = None,
            (Unit::Scalar, Some((_, branched))) => *branched |= step.class.kind.is_branch(),
            _ => {}
        }
        Ok(())
    }

    fn check_images(&mut self, step: &Step, monitor: &mut Monitor) -> Outcome {
        let is_scattered = step.inst.image.nsa_count > 0;
        let earlier = std::mem::replace(
            &mut self.long_image,
            (is_scattered && step.size >= LONG_IMAGE_BYTES).then_some(step.address),
        );
        if let Some(image) = earlier
            && step.class.is_vmem()
            && step.class.has(Traits::BUFFER)
            && step.inst.imm & 6 != 0
        {
            monitor.report_after(
                Check::NsaBuffer,
                "this buffer offset needs 1 wait state after a long image instruction",
                image,
            )?;
        }
        let (left, clause) = self.hard_clause;
        if left > 0 && is_scattered {
            monitor.report_after(
                Check::NsaClause,
                "an image instruction with a non-sequential address is in a clause",
                clause,
            )?;
        }
        self.hard_clause = match step.class.kind {
            Kind::Clause => ((step.inst.imm as u32 & 63) + 1, step.address),
            _ => (left.saturating_sub(1), clause),
        };
        Ok(())
    }
}
