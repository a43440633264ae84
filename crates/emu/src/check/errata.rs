//! The dependencies that RDNA's interlocks miss, each as a trigger and the remedies that end it.

use std::collections::VecDeque;

use wavesmith_isa::{Feature, Generation, Inst, Operand, Target};

use super::attributes::AttributeLoads;
use super::dual_issue::FreshDpp;
use super::gfx10::Gfx10;
use crate::catalog::Check;
use crate::class::{Class, MASK, Span, Traits, Unit, register_name};
use crate::fault::Outcome;
use crate::policy::Monitor;
use crate::program::Step;

/// Scalar registers up to the trap temporaries; `m0` and `exec` have their own interlocks.
const GUARDED_SCALARS: usize = Operand::M0 as usize;
const VCC: u128 = 3 << Operand::VCC_LO;
/// No rule looks further back than this many vector ALU instructions.
const VALU_WINDOW: usize = 9;

/// The counters that an `s_waitcnt_depctr` or `s_wait_alu` waits to be zero.
#[derive(Clone, Copy, Default)]
pub(super) struct Drains {
    pub vector_results: bool,
    valu_sgprs: bool,
    valu_vcc: bool,
    pub salu_sgprs: bool,
    pub memory_sources: bool,
}

impl Drains {
    pub fn of(inst: &Inst) -> Self {
        let is_zero = |field: i32| inst.op.name() == "s_waitcnt_depctr" && inst.imm & field == 0;
        Self {
            vector_results: is_zero(0xf000),
            valu_sgprs: is_zero(0x0e00),
            valu_vcc: is_zero(2),
            salu_sgprs: is_zero(1),
            memory_sources: is_zero(0x1c),
        }
    }
}

/// Guarded scalar registers as a bit set.
fn scalars<'a>(spans: impl IntoIterator<Item = &'a Span>) -> u128 {
    let guarded = spans.into_iter().filter(|span| usize::from(span.first) < GUARDED_SCALARS);
    guarded.fold(0, |set, span| set | ((1u128 << span.len) - 1) << span.first)
}

/// Both registers of each aligned pair that has one in `set`.
fn pairs(set: u128) -> u128 {
    const EVEN: u128 = u128::MAX / 3;
    ((set | set >> 1) & EVEN) * 3
}

pub(crate) struct Errata<'p> {
    trans_use: bool,
    /// gfx11 in wave64.
    halves_forwarded: bool,
    sgpr_reads: bool,
    cmpx_permlane: bool,
    dealloc_needs_nop: bool,
    gfx10: Option<Gfx10<'p>>,
    fresh_dpp: Option<FreshDpp<'p>>,
    attribute_loads: Option<AttributeLoads<'p>>,
    /// The latest vector ALU instructions whose results may be in flight, newest first, each with
    /// whether the scalar ALU wrote `exec` after it.
    valus: VecDeque<(&'p Step, bool)>,
    last_valu: Option<&'p Step>,
    /// A `v_cmpx` that no real vector instruction has followed.
    open_cmpx: Option<u64>,
    previous: Option<&'p Step>,
    deallocated: Option<u64>,
    /// The SGPRs that the vector ALU has read: any on gfx12, the latest mask on gfx11.
    watched: u128,
    /// Watched SGPRs whose writes are not known to have landed.
    from_salu: u128,
    from_valu: u128,
    writer: [u64; GUARDED_SCALARS],
}

impl<'p> Errata<'p> {
    pub fn new(target: &Target, is_shader: bool) -> Self {
        let generation = target.generation();
        Self {
            trans_use: target.has(Feature::TransUseHazard),
            halves_forwarded: generation == Generation::Gfx11 && target.wave_size() == 64,
            sgpr_reads: generation == Generation::Gfx12,
            cmpx_permlane: target.has(Feature::VcmpxPermlaneHazard),
            dealloc_needs_nop: generation >= Generation::Gfx11,
            gfx10: (generation == Generation::Gfx10).then(|| Gfx10::new(target)),
            fresh_dpp: target.has(Feature::DualIssueAfterDppHazard).then(FreshDpp::default),
            attribute_loads: (is_shader && generation >= Generation::Gfx11)
                .then(|| AttributeLoads::new(generation)),
            valus: VecDeque::new(),
            last_valu: None,
            open_cmpx: None,
            previous: None,
            deallocated: None,
            watched: 0,
            from_salu: 0,
            from_valu: 0,
            writer: [0; GUARDED_SCALARS],
        }
    }

    #[inline(always)]
    pub fn check(&mut self, step: &'p Step, monitor: &mut Monitor) -> Outcome {
        let class = &step.class;
        let opens_window =
            class.unit == Unit::Matrix || class.has(Traits::TRANSCENDENTAL | Traits::WRITES_EXEC);
        if class.is_valu()
            && !opens_window
            && !self.halves_forwarded
            && self.valus.is_empty()
            && self.open_cmpx.is_none()
        {
            self.last_valu = Some(step);
        } else if class.is_valu() {
            self.check_vector(step, monitor)?;
        } else if step.facts.drains.vector_results
            || class.is_vmem()
            || matches!(class.unit, Unit::Lds | Unit::Export)
            || class.unit == Unit::Attribute && step.inst.interp.wait == 0
        {
            self.valus.clear();
        } else if let Some(newest) = self.valus.front_mut().filter(|_| class.has(Traits::WRITES_EXEC)) {
            newest.1 = true;
        }
        if self.sgpr_reads {
            self.check_sgpr_reads(step, monitor)?;
        } else if self.halves_forwarded {
            self.check_mask_writes(step, monitor)?;
        } else if let Some(gfx10) = &mut self.gfx10 {
            gfx10.check(step, monitor)?;
        }
        if let Some(fresh_dpp) = &mut self.fresh_dpp {
            fresh_dpp.check(step, monitor)?;
        }
        if let Some(loads) = &mut self.attribute_loads {
            loads.check(step, monitor)?;
        }
        self.check_deallocation(step, monitor)
    }

    #[inline(never)]
    fn check_vector(&mut self, step: &'p Step, monitor: &mut Monitor) -> Outcome {
        let class = &step.class;
        if let Some(last) =
            self.last_valu.filter(|last| class.unit == Unit::Matrix && last.class.unit == Unit::Matrix)
            && class.reads_from(&last.class).any(|span| span.role != 2)
        {
            monitor.report_after(
                Check::WmmaResult,
                "a WMMA multiplies by the previous one's result with no v_nop between them",
                last.address,
            )?;
        }
        if let Some(cmpx) = self.open_cmpx.filter(|_| self.cmpx_permlane && class.has(Traits::PERMLANE)) {
            monitor.report_after(
                Check::PermlaneAfterCmpx,
                "a lane permute follows v_cmpx with no other vector instruction between them",
                cmpx,
            )?;
        }
        if self.open_cmpx.is_none() || step.name != "v_nop" {
            self.open_cmpx = class.has(Traits::WRITES_EXEC).then_some(step.address);
        }
        self.last_valu = Some(step);
        if self.trans_use {
            self.check_transcendental_use(class, monitor)?;
        }
        if self.halves_forwarded {
            self.check_partial_forwarding(class, monitor)?;
        }
        // In wave32 only a transcendental opens a window.
        if self.halves_forwarded
            || (self.trans_use && (class.has(Traits::TRANSCENDENTAL) || !self.valus.is_empty()))
        {
            self.valus.truncate(VALU_WINDOW - 1);
            self.valus.push_front((step, false));
            if !self.halves_forwarded
                && !self.valus.iter().any(|(step, _)| step.class.has(Traits::TRANSCENDENTAL))
            {
                self.valus.clear();
            }
        }
        Ok(())
    }

    /// A transcendental's result is unsafe until six vector instructions or two transcendentals have passed.
    fn check_transcendental_use(&self, class: &Class, monitor: &mut Monitor) -> Outcome {
        let recent = self.valus.iter().take(6).filter(|(step, _)| step.class.has(Traits::TRANSCENDENTAL));
        for (producer, _) in recent.take(2) {
            if let Some(span) = class.reads_from(&producer.class).find(|span| span.is_vector()) {
                let register = register_name(span.first);
                let message = format!(
                    "{register} is read too soon after a transcendental, with no wait for va_vdst(0)"
                );
                monitor.report_after(Check::TransUse, message, producer.address)?;
            }
        }
        Ok(())
    }

    /// Of two sources, one was written just before the scalar ALU changed `exec` and one just after.
    fn check_partial_forwarding(&self, class: &Class, monitor: &mut Monitor) -> Outcome {
        let age = |span: &Span| self.valus.iter().position(|(step, _)| step.class.overwrites(*span));
        let ages = || class.reads.iter().filter(|span| span.is_vector()).filter_map(age);
        let Some(after) = ages().min().filter(|&age| age <= 4) else { return Ok(()) };
        let Some(change) = (after + 1..self.valus.len()).find(|&age| self.valus[age].1) else {
            return Ok(());
        };
        match ages().filter(|&age| age >= change).min().filter(|before| before - after - 1 <= 2) {
            Some(before) => monitor.report_after(
                Check::PartialForwarding,
                "two sources were written on either side of a change of exec, with no wait for va_vdst(0)",
                self.valus[before].0.address,
            ),
            None => Ok(()),
        }
    }

    fn stale_read(&self, stale: u128, counter: &str, monitor: &mut Monitor) -> Outcome {
        if stale == 0 {
            return Ok(());
        }
        let code = stale.trailing_zeros() as usize;
        let register = register_name(code as u16);
        let message = format!(
            "{register} is read with no wait for {counter}(0) since its write, which followed a read by the vector ALU"
        );
        let check = if self.sgpr_reads { Check::SgprRead } else { Check::MaskWrite };
        monitor.report_after(check, message, self.writer[code])
    }

    /// Returns the watched registers that `step` writes.
    fn note_writes(&mut self, step: &Step) -> u128 {
        let written = scalars(&step.class.writes) & self.watched;
        for span in
            step.class.writes.iter().filter(|span| written != 0 && span.codes().end <= GUARDED_SCALARS)
        {
            self.writer[span.codes()].fill(step.address);
        }
        *if step.class.is_valu() { &mut self.from_valu } else { &mut self.from_salu } |= written;
        written
    }

    fn drain(&mut self, drains: Drains) {
        let landed = if drains.valu_sgprs { !VCC } else { 0 } | if drains.valu_vcc { VCC } else { 0 };
        self.from_valu &= !landed;
        if drains.salu_sgprs {
            self.from_salu = 0;
        }
    }

    fn check_reads(&self, read: u128, by_valu: bool, monitor: &mut Monitor) -> Outcome {
        self.stale_read(read & self.from_salu, "sa_sdst", monitor)?;
        // The scalar ALU waits for the vector ALU's writes by itself.
        let from_valu = if by_valu { read & self.from_valu } else { 0 };
        self.stale_read(from_valu & !VCC, "va_sdst", monitor)?;
        self.stale_read(from_valu & VCC, "va_vcc", monitor)
    }

    /// gfx11 in wave64: after the vector ALU has read a mask, the next write to it is not interlocked.
    fn check_mask_writes(&mut self, step: &Step, monitor: &mut Monitor) -> Outcome {
        let class = &step.class;
        self.drain(step.facts.drains);
        if step.facts.drains.salu_sgprs {
            self.watched = 0;
        }
        // Compilers carry nothing of this hazard into or out of a call.
        if class.has(Traits::JUMPS) {
            self.watched = 0;
            self.from_valu = 0;
        }
        if class.unit == Unit::Scalar || class.is_valu() {
            self.check_reads(scalars(&class.reads), class.is_valu(), monitor)?;
            self.watched &= !self.note_writes(step);
        }
        // Any other scalar operand pushes the mask out.
        if class.is_valu()
            && (class.has(Traits::READS_SCALAR) || step.inst.src.iter().any(|it| it.is_literal()))
        {
            self.watched = scalars(class.reads.iter().filter(|span| span.role == MASK));
        }
        Ok(())
    }

    /// gfx12: once the vector ALU has read a pair of SGPRs, later writes to it are not interlocked.
    fn check_sgpr_reads(&mut self, step: &Step, monitor: &mut Monitor) -> Outcome {
        let class = &step.class;
        self.drain(step.facts.drains);
        // These wait for every SGPR before they issue.
        if class.unit == Unit::ScalarMemory || (class.unit == Unit::VectorMemory && step.inst.src[2].len >= 4)
        {
            self.from_salu = 0;
            self.from_valu = 0;
        }
        if !(class.unit == Unit::Scalar || class.is_valu())
            || !class.has(Traits::READS_SCALAR | Traits::WRITES_SCALAR)
        {
            return Ok(());
        }
        let read = scalars(&class.reads);
        self.check_reads(read, class.is_valu(), monitor)?;
        if class.is_valu() {
            self.watched |= pairs(read);
        } else {
            self.drain(Drains {
                valu_sgprs: read & !VCC != 0,
                valu_vcc: read & VCC != 0,
                ..Drains::default()
            });
        }
        if scalars(&class.writes) & self.watched & VCC != 0 {
            self.from_salu = self.from_salu & !VCC;
            self.from_valu = self.from_valu & !VCC;
        }
        self.note_writes(step);
        Ok(())
    }

    #[inline]
    fn check_deallocation(&mut self, step: &'p Step, monitor: &mut Monitor) -> Outcome {
        const DEALLOCATE_VGPRS: i32 = 3;
        let previous = self.previous.replace(step);
        if let Some(message) = self.deallocated
            && step.class.reads.iter().chain(&step.class.writes).any(|span| span.is_vector())
        {
            monitor.report_after(
                Check::UseAfterDealloc,
                "a VGPR is used after the wave gave its VGPRs back",
                message,
            )?;
        }
        if step.class.unit == Unit::Scalar
            && self.dealloc_needs_nop
            && step.inst.imm == DEALLOCATE_VGPRS
            && step.name == "s_sendmsg"
        {
            self.deallocated = Some(step.address);
            if let Some(previous) = previous.filter(|previous| previous.name != "s_nop") {
                monitor.report_after(
                    Check::DeallocNop,
                    "the message that gives back the VGPRs needs an s_nop before it",
                    previous.address,
                )?;
            }
        }
        Ok(())
    }
}
