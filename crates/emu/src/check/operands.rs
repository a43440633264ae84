//! What a single instruction, or its kernel's descriptor, must not have on some chips.

use wavesmith_isa::{Feature, Generation, Inst, Operand};

use super::dual_issue::flaw_of_pair;
use crate::catalog::Check;
use crate::class::{Class, Span, Unit};
use crate::descriptor::Descriptor;
use crate::fault::Trap;

const SGPRS_UNDER_INIT_BUG: u32 = 96;
const FAULTY_BRANCH_OFFSET: i32 = 0x3f;
/// The `op_sel` with which only the second source gives its high word to the low lane.
const SECOND_SOURCE_HIGH: u8 = 0b010;
const INVERSE_TWO_PI: u16 = Operand::FLOAT0 + 8;

/// Whether an f32 source of a mixed-precision multiply-add is an inline constant that has another value
/// as a half. The negative integers are NaNs either way.
fn has_ambiguous_constant(inst: &Inst) -> bool {
    let is_ambiguous =
        |code| code == INVERSE_TWO_PI || (Operand::INT0 + 1..=Operand::INT0 + 64).contains(&code);
    (0..3).any(|index| inst.alu.op_sel_hi >> index & 1 == 0 && is_ambiguous(inst.src[index].code))
}

/// The rules that `inst` breaks wherever it runs.
pub(crate) fn flaws(inst: &Inst, class: &Class, descriptor: &Descriptor) -> Vec<Trap> {
    let name = inst.op.name();
    let target = &descriptor.target;
    // The addend's high word is exempt, since compilers leave it undefined when they want only the low result.
    let overwrites_source =
        class.reads.iter().any(|span| span.is_vector() && class.overwrites(Span { len: 1, ..*span }));
    let is_gfx1010 = target.generation() == Generation::Gfx10 && !target.has(Feature::Gfx103Insts);
    let last = Operand::VGPR0 + descriptor.allocation.0.min(256) as u16 - 1;
    let is_scratch_below_base = name.starts_with("scratch_") && inst.imm < 0;
    let rules = [
        (
            target.has(Feature::MadIntraForwardBug)
                && matches!(name, "v_mad_u64_u32" | "v_mad_i64_i32")
                && overwrites_source,
            Check::Mad64Overlap,
            "a 64-bit multiply-add must not overwrite its sources",
        ),
        (
            target.has(Feature::Shift64HighRegisterBug)
                && matches!(name, "v_lshlrev_b64" | "v_lshrrev_b64" | "v_ashrrev_i64")
                && inst.src[0].code == last
                && descriptor.agprs == 0,
            Check::Shift64LastVgpr,
            "a 64-bit shift must not take its count from the last VGPR",
        ),
        (
            target.has(Feature::PackedFmaHighBroadcastBug)
                && name == "v_pk_fma_f32"
                && inst.alu.op_sel & 0b111 == SECOND_SOURCE_HIGH,
            Check::PackedFmaHighBroadcast,
            "v_pk_fma_f32 with op_sel:[0,1,0] can lose its low lane",
        ),
        (
            (name.starts_with("v_fma_mix") || name.starts_with("v_mad_mix")) && has_ambiguous_constant(inst),
            Check::MixInlineConstant,
            "a mixed-precision multiply-add may read this inline constant as a half",
        ),
        (
            target.has(Feature::SgprInitBug) && descriptor.allocation.1 != SGPRS_UNDER_INIT_BUG,
            Check::SgprInit,
            "a kernel must allocate exactly 96 SGPRs",
        ),
        (
            target.has(Feature::MfmaInlineLiteralBug) && class.unit == Unit::Matrix && !inst.src[2].is_agpr(),
            Check::MfmaConstant,
            "a matrix instruction must not add a constant",
        ),
        (
            target.has(Feature::NegativeScratchOffsetBug) && is_scratch_below_base && !inst.src[2].is_none(),
            Check::NegativeScratchOffset,
            "a scratch access with a scalar address must not have a negative offset",
        ),
        (
            target.has(Feature::NegativeUnalignedScratchOffsetBug)
                && is_scratch_below_base
                && inst.imm % 4 != 0
                && !inst.src[0].is_none(),
            Check::UnalignedScratchOffset,
            "a scratch access's negative offset must be a multiple of 4",
        ),
        (
            target.has(Feature::FlatSegmentOffsetBug) && class.unit == Unit::Flat && inst.imm != 0,
            Check::FlatOffset,
            "a flat access must not have an offset",
        ),
        (
            target.has(Feature::Offset3fBug) && name.contains("branch") && inst.imm == FAULTY_BRANCH_OFFSET,
            Check::BranchOffset3f,
            "a branch must not have the offset 0x3f",
        ),
        (
            target.has(Feature::LdsBanks16)
                && (name == "v_interp_p1ll_f16" || name == "v_interp_p1_f32" && inst.dst[0] == inst.src[0]),
            Check::Interp16Banks,
            "with 16 banks of LDS, v_interp_p1 must not overwrite its source and v_interp_p1ll is absent",
        ),
        (
            is_gfx1010 && name == "s_set_inst_prefetch_distance",
            Check::InstPrefetch,
            "s_inst_prefetch can hang the wave",
        ),
    ];
    let broken = rules.into_iter().filter(|&(is_broken, ..)| is_broken);
    let traps = broken.map(|(_, check, rule)| *Trap::new(check, format!("{rule} on this chip")));
    traps.chain(flaw_of_pair(inst, target)).collect()
}
