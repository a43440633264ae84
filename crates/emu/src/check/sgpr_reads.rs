//! On gfx11 in wave64 and on gfx12, a write to an SGPR that the vector ALU has read is not interlocked with
//! later reads of it.

use wavesmith_isa::{Feature, Operand, Target};

use super::facts::Drains;
use crate::catalog::Check;
use crate::class::{Traits, Unit};
use crate::fault::Outcome;
use crate::policy::Monitor;
use crate::span::{MASK, Span, register_name};
use crate::step::Step;

/// Scalar registers up to the trap temporaries; `m0` and `exec` have their own interlocks.
const GUARDED_SCALARS: usize = Operand::M0 as usize;
const VCC: u128 = 3 << Operand::VCC_LO;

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

pub(super) struct SgprReads {
    /// [`Check::SgprRead`] on gfx12, and [`Check::MaskWrite`] on gfx11.
    check: Check,
    /// The SGPRs that the vector ALU has read: any on gfx12, the latest mask on gfx11.
    watched: u128,
    /// Watched SGPRs whose writes are not known to have landed.
    from_salu: u128,
    from_valu: u128,
    writer: [u64; GUARDED_SCALARS],
}

impl SgprReads {
    /// `None` if the target has neither hazard.
    pub fn new(target: &Target) -> Option<Self> {
        let check = if target.has(Feature::SgprReadHazard) {
            Check::SgprRead
        } else if target.has(Feature::MaskWriteHazard) && target.wave_size() == 64 {
            Check::MaskWrite
        } else {
            return None;
        };
        Some(Self { check, watched: 0, from_salu: 0, from_valu: 0, writer: [0; GUARDED_SCALARS] })
    }

    #[inline(always)]
    pub fn check(&mut self, step: &Step, monitor: &mut Monitor) -> Outcome {
        if self.check == Check::SgprRead {
            self.check_sgpr_reads(step, monitor)
        } else {
            self.check_mask_writes(step, monitor)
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
        monitor.report_after(self.check, message, self.writer[code])
    }

    /// Returns the watched registers that `step` writes.
    fn note_writes(&mut self, step: &Step) -> u128 {
        let written = scalars(&step.class.writes) & self.watched;
        for span in
            step.class.writes.iter().filter(|span| written != 0 && span.codes().end <= GUARDED_SCALARS)
        {
            self.writer[span.codes()].fill(step.address);
        }
        if step.class.is_valu() {
            self.from_valu |= written;
        } else {
            self.from_salu |= written;
        }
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
            self.from_salu &= !VCC;
            self.from_valu &= !VCC;
        }
        self.note_writes(step);
        Ok(())
    }
}
