//! The hazard of RDNA 3 and 4 in which a new value of an SGPR is not seen.

use wavesmith_isa::wait::Depctr;
use wavesmith_isa::{Feature, Flags, Operand, OperandType, Target};

use super::tracker::{Hazard, Issue, Remedy, merge_bits, sgpr_bits};
use wavesmith_mir::abi::RETURN_ADDRESS;
use wavesmith_mir::{Inst, Kind};

const VCC: u128 = 3 << Operand::VCC_LO;
/// The numbered SGPRs and `vcc`.
const ORDINARY: u128 = (1 << Operand::TTMP0) - 1;

/// - Chips: gfx12.0; and gfx11 in wave64, where only reads of lane masks count.
/// - Triggered by: a vector instruction reads either register of an SGPR pair. At any later time one of
///   them is written, and then read. The three may lie on both sides of a call.
/// - Mitigated by: a wait for `sa_sdst` after a scalar write, and for `va_sdst` or `va_vcc` after a vector
///   write.
/// - Source: the RDNA 4 manual, section 5.7; for gfx11, Mesa's notes on the ISA ("VALUMaskWriteHazard")
///   and llvm/llvm-project#138663.
#[derive(Clone, Default)]
pub struct SgprRead {
    /// Each of these has a bit for each operand code.
    read_by_valu: u128,
    written_by_salu: u128,
    written_by_valu: u128,
}

fn counts_every_read(target: &Target) -> bool {
    target.has(Feature::SgprReadHazard)
}

/// These instructions wait for all writes of SGPRs.
#[inline]
fn waits_for_writes(inst: &Inst, target: &Target) -> bool {
    inst.op.is(Flags::SMEM | Flags::BUFFER) && counts_every_read(target)
}

#[inline]
fn read_sgprs(issue: Issue<'_>) -> u128 {
    if issue.is_opaque() { ORDINARY } else { issue.read_sgprs() & ORDINARY }
}

fn read_masks(inst: &Inst) -> u128 {
    let mut masks = 0;
    if inst.op.src_type(2) == OperandType::Mask {
        masks |= sgpr_bits(&[inst.src[2]]);
    }
    if inst.src[3].is_vcc() {
        masks |= sgpr_bits(&[inst.src[3]]);
    }
    masks
}

/// Adds to each register the other one of its aligned pair.
fn whole_pairs(registers: u128) -> u128 {
    const EVEN: u128 = u128::MAX / 3;
    let even = (registers | registers >> 1) & EVEN;
    even | even << 1
}

impl Hazard for SgprRead {
    #[inline]
    fn affects(target: &Target) -> bool {
        counts_every_read(target) || target.has(Feature::MaskWriteHazard) && target.wave_size() == 64
    }

    fn assume_caller(&mut self) {
        self.read_by_valu = ORDINARY;
        // The caller has waited for all its writes, but the call itself makes one more.
        self.written_by_salu |= sgpr_bits(&[RETURN_ADDRESS.into()]);
    }

    #[inline]
    fn remedy(&self, next: Issue<'_>, remedy: &mut Remedy<'_>) {
        if self.written_by_salu | self.written_by_valu == 0 || waits_for_writes(next.inst, remedy.target) {
            return;
        }
        let read = read_sgprs(next);
        if read & self.written_by_salu != 0 {
            remedy.drain(Depctr::SaSdst);
        }
        // The scalar unit waits for a vector write by itself.
        if next.may_be_valu() {
            if read & self.written_by_valu & VCC != 0 {
                remedy.drain(Depctr::VaVcc);
            }
            if read & self.written_by_valu & !VCC != 0 {
                remedy.drain(Depctr::VaSdst);
            }
        }
    }

    #[inline]
    fn age(&mut self, issued: Issue<'_>, target: &Target) {
        if self.written_by_salu | self.written_by_valu == 0 {
            return;
        }
        let waits_for_all = waits_for_writes(issued.inst, target);
        let mut awaited = 0;
        if issued.inst.kind == Kind::Salu && counts_every_read(target) {
            awaited = issued.read_sgprs() & self.written_by_valu;
        }
        if waits_for_all || issued.drains(Depctr::SaSdst) {
            self.written_by_salu = 0;
        }
        if waits_for_all || issued.drains(Depctr::VaVcc) || awaited & VCC != 0 {
            self.written_by_valu &= !VCC;
        }
        if waits_for_all || issued.drains(Depctr::VaSdst) || awaited & !VCC != 0 {
            self.written_by_valu &= VCC;
        }
    }

    #[inline]
    fn trigger(&mut self, issued: Issue<'_>, target: &Target) {
        let inst = issued.inst;
        if waits_for_writes(inst, target) {
            return;
        }
        if issued.is_opaque() || inst.kind.is_valu() && counts_every_read(target) {
            self.read_by_valu |= whole_pairs(read_sgprs(issued));
        } else if inst.kind.is_valu() {
            self.read_by_valu |= whole_pairs(read_masks(inst));
        }
        let written = issued.written_sgprs() & self.read_by_valu;
        if inst.kind.is_valu() {
            self.written_by_valu |= written;
        } else {
            self.written_by_salu |= written;
        }
    }

    fn merge(&mut self, other: &Self) -> bool {
        merge_bits(&mut self.read_by_valu, other.read_by_valu)
            | merge_bits(&mut self.written_by_salu, other.written_by_salu)
            | merge_bits(&mut self.written_by_valu, other.written_by_valu)
    }
}
