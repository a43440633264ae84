//! Transcendentals and WMMA run beside the vector instructions after them, and nothing interlocks their registers.

use wavesmith_isa::{Feature, Form, Target};

use crate::catalog::Check;
use crate::class::{Traits, Unit};
use crate::fault::Outcome;
use crate::matrix_core::{overlap_slots, slow_overlap_slots};
use crate::opcode::alu::{Rate, rate};
use crate::policy::Monitor;
use crate::span::{ADDEND, Span, register_name};
use crate::step::Step;

struct Running<'p> {
    step: &'p Step,
    /// The vector instructions that run beside it, on gfx1250 and on the chip at hand.
    slots: u32,
    own_slots: u32,
    /// Those that have come so far.
    passed: u32,
    /// The copies between memory and LDS that have come, which LLVM takes for vector instructions.
    copies: u32,
}

#[derive(Default)]
pub(super) struct Overlap<'p> {
    /// If the latest vector instruction was one.
    transcendental: Option<&'p Step>,
    products: Vec<Running<'p>>,
}

fn overwritten_source<'a>(earlier: &'a Step, step: &'a Step) -> impl Iterator<Item = Span> {
    earlier.class.reads_from(&step.class).filter(|span| span.is_vector())
}

impl Running<'_> {
    fn check(&self, step: &Step, monitor: &mut Monitor) -> Outcome {
        let class = &step.class;
        let product = &self.step.class;
        let is_matrix = class.unit == Unit::Matrix;
        // Another WMMA needs one more, but gets an accumulator passed on at once.
        let extra = u32::from(is_matrix);
        if self.passed >= self.own_slots + extra {
            return Ok(());
        }
        let read = class.reads_from(product).find(|span| !is_matrix || span.role != ADDEND);
        let result = product.writes.iter().copied().find(|&span| class.overwrites(span));
        let factor = overwritten_source(self.step, step).find(|span| span.role != ADDEND);
        let known = if is_matrix { read } else { read.or(result).or(factor) };
        let addend = if is_matrix { None } else { overwritten_source(self.step, step).next() };
        let Some(span) = known.or(addend) else { return Ok(()) };
        let llvm_avoids_it = known.is_some()
            && self.passed + self.copies < self.slots + extra
            && step.inst.form != Form::Dual
            && !class.has(Traits::TRANSCENDENTAL);
        let message = format!(
            "{} belongs to a running WMMA, which needs {} vector instructions after it and has {}",
            register_name(span.first),
            self.own_slots + extra,
            self.passed
        );
        let check = if llvm_avoids_it { Check::WmmaOverlap } else { Check::WiderOverlap };
        monitor.report_after(check, message, self.step.address)
    }
}

impl<'p> Overlap<'p> {
    #[inline]
    pub fn check(&mut self, step: &'p Step, target: &Target, monitor: &mut Monitor) -> Outcome {
        let class = &step.class;
        if class.has(Traits::ASYNCHRONOUS) {
            self.products.iter_mut().for_each(|product| product.copies += 1);
            self.transcendental = None;
        }
        if !class.is_valu() {
            return Ok(());
        }
        let is_transcendental = class.has(Traits::TRANSCENDENTAL);
        if let Some(earlier) = self.transcendental.take()
            && !is_transcendental
            && let Some(span) =
                class.reads_from(&earlier.class).chain(overwritten_source(earlier, step)).next()
            && span.is_vector()
        {
            let register = register_name(span.first);
            let message =
                format!("{register} belongs to a transcendental, which needs a vector instruction after it");
            let check = if step.inst.form == Form::Dual { Check::WiderOverlap } else { Check::TransOverlap };
            monitor.report_after(check, message, earlier.address)?;
        }
        if is_transcendental && rate(step.inst.op) != Rate::Double {
            self.transcendental = Some(step);
        }
        for product in &mut self.products {
            product.check(step, monitor)?;
            product.passed += 1;
        }
        self.products.retain(|product| product.passed <= product.own_slots);
        if class.unit == Unit::Matrix
            && let Some(slots) = overlap_slots(&step.inst)
        {
            let own_slots =
                if target.has(Feature::SlowWmma) { slow_overlap_slots(&step.inst) } else { slots };
            self.products.push(Running { step, slots, own_slots, passed: 0, copies: 0 });
        }
        Ok(())
    }
}
