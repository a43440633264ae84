//! The dependencies that RDNA's interlocks miss, each as a trigger and the remedies that end it.

use std::collections::VecDeque;

use wavesmith_isa::{Feature, Target};

use super::attributes::AttributeLoads;
use super::dual_issue::FreshDpp;
use super::gfx10::Gfx10;
use super::sgpr_reads::SgprReads;
use crate::catalog::Check;
use crate::class::{Class, Traits, Unit};
use crate::fault::Outcome;
use crate::opcode::kind::Kind;
use crate::policy::Monitor;
use crate::span::{ADDEND, Span, register_name};
use crate::step::Step;

/// No rule looks further back than this many vector ALU instructions.
const VALU_WINDOW: usize = 9;

struct Recent<'p> {
    step: &'p Step,
    /// The scalar ALU wrote `exec` between it and the next vector instruction.
    then_exec_changed: bool,
}

pub(crate) struct Errata<'p> {
    trans_use: bool,
    /// gfx11 in wave64.
    halves_forwarded: bool,
    sgpr_reads: Option<SgprReads>,
    cmpx_permlane: bool,
    wmma_factor: bool,
    can_deallocate: bool,
    dealloc_needs_nop: bool,
    gfx10: Option<Gfx10<'p>>,
    fresh_dpp: Option<FreshDpp<'p>>,
    attribute_loads: Option<AttributeLoads<'p>>,
    /// The latest vector ALU instructions whose results may be in flight, newest first.
    valus: VecDeque<Recent<'p>>,
    last_valu: Option<&'p Step>,
    /// A `v_cmpx` that no real vector instruction has followed.
    open_cmpx: Option<u64>,
    previous: Option<&'p Step>,
    deallocated: Option<u64>,
}

impl<'p> Errata<'p> {
    pub fn new(target: &Target, is_shader: bool) -> Self {
        Self {
            trans_use: target.has(Feature::TransUseHazard),
            halves_forwarded: target.has(Feature::PartialForwardingHazard) && target.wave_size() == 64,
            sgpr_reads: SgprReads::new(target),
            cmpx_permlane: target.has(Feature::VcmpxPermlaneHazard),
            wmma_factor: target.has(Feature::WmmaFactorHazard),
            can_deallocate: target.has(Feature::EarlyVgprRelease) || target.has(Feature::Vgprs1024),
            dealloc_needs_nop: target.has(Feature::EarlyVgprRelease),
            gfx10: Gfx10::new(target),
            fresh_dpp: target.has(Feature::DualIssueAfterDppHazard).then(FreshDpp::default),
            attribute_loads: (is_shader && target.has(Feature::AttributeLoads))
                .then(|| AttributeLoads::new(target)),
            valus: VecDeque::new(),
            last_valu: None,
            open_cmpx: None,
            previous: None,
            deallocated: None,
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
        } else if class.has(Traits::WRITES_EXEC)
            && let Some(newest) = self.valus.front_mut()
        {
            newest.then_exec_changed = true;
        }
        if let Some(sgpr_reads) = &mut self.sgpr_reads {
            sgpr_reads.check(step, monitor)?;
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
        if let Some(last) = self
            .last_valu
            .filter(|last| self.wmma_factor && class.unit == Unit::Matrix && last.class.unit == Unit::Matrix)
            && class.reads_from(&last.class).any(|span| span.role != ADDEND)
        {
            monitor.report_after(
                Check::WmmaResult,
                "a WMMA multiplies by the previous one's result with no v_nop between them",
                last.address,
            )?;
        }
        if self.cmpx_permlane
            && class.has(Traits::PERMLANE)
            && let Some(cmpx) = self.open_cmpx
        {
            monitor.report_after(
                Check::PermlaneAfterCmpx,
                "a lane permute follows v_cmpx with no other vector instruction between them",
                cmpx,
            )?;
        }
        if self.open_cmpx.is_none() || class.kind != Kind::VectorNop {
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
            self.valus.push_front(Recent { step, then_exec_changed: false });
            if !self.halves_forwarded
                && !self.valus.iter().any(|Recent { step, .. }| step.class.has(Traits::TRANSCENDENTAL))
            {
                self.valus.clear();
            }
        }
        Ok(())
    }

    /// A transcendental's result is unsafe until six vector instructions or two transcendentals have passed.
    fn check_transcendental_use(&self, class: &Class, monitor: &mut Monitor) -> Outcome {
        let recent =
            self.valus.iter().take(6).filter(|Recent { step, .. }| step.class.has(Traits::TRANSCENDENTAL));
        for Recent { step: producer, .. } in recent.take(2) {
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
        let age =
            |span: &Span| self.valus.iter().position(|Recent { step, .. }| step.class.overwrites(*span));
        let ages = || class.reads.iter().filter(|span| span.is_vector()).filter_map(age);
        let Some(after) = ages().min().filter(|&age| age <= 4) else { return Ok(()) };
        let Some(change) = (after + 1..self.valus.len()).find(|&age| self.valus[age].then_exec_changed)
        else {
            return Ok(());
        };
        match ages().filter(|&age| age >= change).min().filter(|before| before - after - 1 <= 2) {
            Some(before) => monitor.report_after(
                Check::PartialForwarding,
                "two sources were written on either side of a change of exec, with no wait for va_vdst(0)",
                self.valus[before].step.address,
            ),
            None => Ok(()),
        }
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
        if step.class.kind == Kind::Message && self.can_deallocate && step.inst.imm == DEALLOCATE_VGPRS {
            self.deallocated = Some(step.address);
            if let Some(previous) =
                previous.filter(|previous| self.dealloc_needs_nop && previous.class.kind != Kind::Nop)
            {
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
