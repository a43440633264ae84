//! The hazards of RDNA 3 and 4 in which a vector result is read too soon.

use smallvec::SmallVec;
use wavesmith_isa::wait::Depctr;
use wavesmith_isa::{Feature, Flags, Target};

use super::tracker::{Hazard, Issue, Remedy, merge_events};
use wavesmith_mir::{Inst, Kind, Opd};

/// A memory instruction waits for every vector result, as a wait for `va_vdst` does.
#[inline]
fn drains_results(issued: Issue<'_>) -> bool {
    matches!(issued.inst.kind, Kind::Vmem | Kind::Flat | Kind::Lds | Kind::Export)
        || issued.drains(Depctr::VaVdst)
}

#[inline]
fn may_read(next: Issue<'_>, registers: Opd) -> bool {
    next.is_opaque() || next.inst.kind.is_valu() && next.reads(registers)
}

/// - Chips: gfx1100 to gfx1103.
/// - Triggered by: a transcendental writes a VGPR, and a vector instruction reads it within five vector
///   instructions, of which at most one is transcendental.
/// - Mitigated by: a wait for `va_vdst`.
/// - Source: Mesa's notes on the ISA, "VALUTransUseHazard".
#[derive(Clone, Default)]
pub struct TransUse {
    results: SmallVec<[TransResult; 4]>,
}

#[derive(Clone, Copy, PartialEq)]
struct TransResult {
    registers: Opd,
    vector_instructions_since: u8,
    transcendentals_since: u8,
}

impl Hazard for TransUse {
    #[inline]
    fn affects(target: &Target) -> bool {
        target.has(Feature::TransUseHazard)
    }

    #[inline]
    fn ignores(&self, next: &Inst) -> bool {
        self.results.is_empty() && next.kind != Kind::Trans
    }

    #[inline]
    fn remedy(&self, next: Issue<'_>, remedy: &mut Remedy<'_>) {
        if self.results.iter().any(|result| may_read(next, result.registers)) {
            remedy.drain(Depctr::VaVdst);
        }
    }

    #[inline]
    fn age(&mut self, issued: Issue<'_>, _: &Target) {
        if self.results.is_empty() {
            return;
        }
        if drains_results(issued) {
            self.results.clear();
        } else if issued.inst.kind.is_valu() {
            self.results.retain(|result| {
                result.vector_instructions_since += 1;
                result.transcendentals_since += u8::from(issued.inst.kind == Kind::Trans);
                result.vector_instructions_since <= 5 && result.transcendentals_since <= 1
            });
        }
    }

    #[inline]
    fn trigger(&mut self, issued: Issue<'_>, _: &Target) {
        if issued.inst.kind == Kind::Trans {
            let registers = issued.inst.dst[0];
            self.results.push(TransResult {
                registers,
                vector_instructions_since: 0,
                transcendentals_since: 0,
            });
        }
    }

    fn merge(&mut self, other: &Self) -> bool {
        merge_events(&mut self.results, &other.results)
    }
}

/// - Chips: gfx11, in wave64.
/// - Triggered by: a vector instruction reads two fresh results, one from just before a scalar write of
///   `exec` and one from after it.
/// - Mitigated by: a wait for `va_vdst`.
/// - Source: Mesa's notes on the ISA, "VALUPartialForwardingHazard".
#[derive(Clone, Default)]
pub struct PartialForwarding {
    results: SmallVec<[FreshResult; 8]>,
}

#[derive(Clone, Copy, PartialEq)]
struct FreshResult {
    registers: Opd,
    vector_instructions_since: u8,
    is_before_exec_write: bool,
}

impl Hazard for PartialForwarding {
    #[inline]
    fn affects(target: &Target) -> bool {
        target.has(Feature::PartialForwardingHazard) && target.wave_size() == 64
    }

    fn remedy(&self, next: Issue<'_>, remedy: &mut Remedy<'_>) {
        let read = self.results.iter().filter(|result| may_read(next, result.registers));
        if read.clone().any(|result| result.is_before_exec_write)
            && read.clone().any(|result| !result.is_before_exec_write)
        {
            remedy.drain(Depctr::VaVdst);
        }
    }

    fn age(&mut self, issued: Issue<'_>, _: &Target) {
        /// A result is forwarded for this many vector instructions.
        const FORWARDED: u8 = 8;
        /// The first result is at most this many vector instructions before the write of `exec`.
        const BEFORE_EXEC_WRITE: u8 = 2;
        if drains_results(issued) {
            self.results.clear();
        } else if issued.inst.kind.is_valu() {
            self.results.retain(|result| {
                result.vector_instructions_since += 1;
                result.vector_instructions_since < FORWARDED
            });
        } else if issued.inst.kind == Kind::Salu && issued.inst.writes_exec() {
            // Each stays in the list as it was too, since it may be the later result of an earlier write.
            for result in self.results.clone() {
                if !result.is_before_exec_write && result.vector_instructions_since <= BEFORE_EXEC_WRITE {
                    merge_events(&mut self.results, &[FreshResult { is_before_exec_write: true, ..result }]);
                }
            }
        }
    }

    fn trigger(&mut self, issued: Issue<'_>, _: &Target) {
        let registers = issued.inst.dst[0];
        if issued.inst.kind.is_valu() && registers.is_vgpr() {
            self.results.push(FreshResult {
                registers,
                vector_instructions_since: 0,
                is_before_exec_write: false,
            });
        }
    }

    fn merge(&mut self, other: &Self) -> bool {
        merge_events(&mut self.results, &other.results)
    }
}

/// - Chips: gfx11 and gfx12.0.
/// - Triggered by: a WMMA takes the result of the one before as a factor or as its index.
/// - Mitigated by: any vector instruction.
/// - Source: the RDNA 3 and 4 manuals, "Requirements for WMMA data hazards".
#[derive(Clone, Default)]
pub struct WmmaFactor {
    results: SmallVec<[Opd; 2]>,
}

impl Hazard for WmmaFactor {
    #[inline]
    fn affects(target: &Target) -> bool {
        target.has(Feature::WmmaFactorHazard)
    }

    #[inline]
    fn ignores(&self, next: &Inst) -> bool {
        self.results.is_empty() && next.kind != Kind::Matrix
    }

    #[inline]
    fn remedy(&self, next: Issue<'_>, remedy: &mut Remedy<'_>) {
        let inst = next.inst;
        if inst.kind != Kind::Matrix {
            return;
        }
        let is_sparse = inst.op.is(Flags::READS_DST);
        let factors = &inst.src[..if is_sparse { 3 } else { 2 }];
        if self.results.iter().any(|&result| factors.iter().any(|factor| factor.overlaps(result))) {
            remedy.vector_nops(1);
        }
    }

    #[inline]
    fn age(&mut self, issued: Issue<'_>, _: &Target) {
        if !self.results.is_empty() && issued.inst.kind.is_valu() {
            self.results.clear();
        }
    }

    #[inline]
    fn trigger(&mut self, issued: Issue<'_>, _: &Target) {
        if issued.inst.kind == Kind::Matrix {
            self.results.push(issued.inst.dst[0]);
        }
    }

    fn merge(&mut self, other: &Self) -> bool {
        merge_events(&mut self.results, &other.results)
    }
}
