//! What a single instruction, or its kernel's descriptor, must not have on some chips.

use wavesmith_isa::{Feature, Generation, Inst, Operand};

use crate::class::{Class, Span, Unit};
use crate::descriptor::Descriptor;
use crate::fault::{FaultKind, Outcome, Trap};

const SGPRS_UNDER_INIT_BUG: u32 = 96;
const FAULTY_BRANCH_OFFSET: i32 = 0x3f;

pub(crate) fn operand_errata(inst: &Inst, class: &Class, descriptor: &Descriptor) -> Outcome {
    let (name, target) = (inst.op.name(), &descriptor.target);
    // The addend's high word is exempt, since compilers leave it undefined when they want only the low result.
    let overwrites_source =
        class.reads.iter().any(|span| span.is_vector() && class.overwrites(Span { len: 1, ..*span }));
    let is_gfx90a = target.has(Feature::Gfx90aInsts) && !target.has(Feature::Gfx940Insts);
    let is_gfx1010 = target.generation() == Generation::Gfx10 && !target.has(Feature::Gfx103Insts);
    let last = Operand::VGPR0 + descriptor.allocation.0.min(256) as u16 - 1;
    let is_scratch_below_base = name.starts_with("scratch_") && inst.imm < 0;
    let rules = [
        (
            target.has(Feature::MadIntraForwardBug)
                && matches!(name, "v_mad_u64_u32" | "v_mad_i64_i32")
                && overwrites_source,
            "a 64-bit multiply-add must not overwrite its sources",
        ),
        (
            is_gfx90a
                && matches!(name, "v_lshlrev_b64" | "v_lshrrev_b64" | "v_ashrrev_i64")
                && inst.src[0].code == last
                && descriptor.agprs == 0,
            "a 64-bit shift must not take its count from the last VGPR",
        ),
        (
            target.has(Feature::SgprInitBug) && descriptor.allocation.1 != SGPRS_UNDER_INIT_BUG,
            "a kernel must allocate exactly 96 SGPRs",
        ),
        (
            target.has(Feature::MfmaInlineLiteralBug) && class.unit == Unit::Matrix && !inst.src[2].is_agpr(),
            "a matrix instruction must not add a constant",
        ),
        (
            target.has(Feature::NegativeScratchOffsetBug) && is_scratch_below_base && !inst.src[2].is_none(),
            "a scratch access with a scalar address must not have a negative offset",
        ),
        (
            target.has(Feature::NegativeUnalignedScratchOffsetBug)
                && is_scratch_below_base
                && inst.imm % 4 != 0
                && !inst.src[0].is_none(),
            "a scratch access's negative offset must be a multiple of 4",
        ),
        (
            target.has(Feature::FlatSegmentOffsetBug) && class.unit == Unit::Flat && inst.imm != 0,
            "a flat access must not have an offset",
        ),
        (
            target.has(Feature::Offset3fBug) && name.contains("branch") && inst.imm == FAULTY_BRANCH_OFFSET,
            "a branch must not have the offset 0x3f",
        ),
        (is_gfx1010 && name == "s_set_inst_prefetch_distance", "s_inst_prefetch can hang the wave"),
    ];
    match rules.into_iter().find(|&(is_broken, _)| is_broken) {
        Some((_, rule)) => Err(Trap::new(FaultKind::Hazard, format!("{rule} on this chip"))),
        None => Ok(()),
    }
}
