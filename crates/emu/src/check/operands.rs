//! What a single instruction, or its kernel's descriptor, must not have on some chips.

use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Inst, Operand};

use super::dual_issue::flaw_of_pair;
use crate::catalog::Check;
use crate::class::{Class, Traits, Unit};
use crate::descriptor::Descriptor;
use crate::fault::Trap;
use crate::opcode::alu::{FloatType, Rate, mix, rate, widening};
use crate::semantics::misses_bf16_constant;
use crate::span::Span;

const SGPRS_UNDER_INIT_BUG: u32 = 96;
const FAULTY_BRANCH_OFFSET: i32 = 0x3f;
const SLEEP_FOREVER: i32 = 1 << 15;
/// The `op_sel` with which only the second source gives its high word to the low lane.
const SECOND_SOURCE_HIGH: u8 = 0b010;

/// Whether an f32 source of a mixed-precision multiply-add is an inline constant that has another value
/// as a half. The negative integers are NaNs either way.
fn has_ambiguous_constant(inst: &Inst) -> bool {
    let is_ambiguous =
        |code| code == Operand::INV_2PI || (Operand::INT0 + 1..=Operand::INT0 + 64).contains(&code);
    (0..3).any(|index| inst.alu.op_sel_hi >> index & 1 == 0 && is_ambiguous(inst.src[index].code))
}

/// Whether a widening conversion takes one scale for each 16 values.
fn has_blocks_of_16(inst: &Inst) -> bool {
    let bit = |from| if matches!(from, FloatType::Fp8 | FloatType::Bf8) { 3 } else { 2 };
    widening(inst.op).is_some_and(|widening| inst.alu.scale_sel >> bit(widening.from) & 1 != 0)
}

/// The rules that `inst` breaks wherever it runs.
pub(crate) fn flaws(inst: &Inst, class: &Class, descriptor: &Descriptor) -> Vec<Trap> {
    let op = inst.op;
    let target = &descriptor.target;
    // The addend's high word is exempt, since compilers leave it undefined when they want only the low result.
    let overwrites_source =
        class.reads.iter().any(|span| span.is_vector() && class.overwrites(Span { len: 1, ..*span }));
    let last = Operand::VGPR0 + descriptor.allocation.vgprs.min(descriptor.vgprs as u32) as u16 - 1;
    let is_scratch_below_base = class.has(Traits::SCRATCH) && inst.imm < 0;
    let rules = [
        (
            target.has(Feature::MadIntraForwardBug)
                && matches!(op, V_MAD_U64_U32 | V_MAD_I64_I32)
                && overwrites_source,
            Check::Mad64Overlap,
            "a 64-bit multiply-add must not overwrite its sources",
        ),
        (
            target.has(Feature::Shift64HighRegisterBug)
                && matches!(op, V_LSHLREV_B64 | V_LSHRREV_B64 | V_ASHRREV_I64)
                && inst.src[0].code == last
                && descriptor.agprs == 0,
            Check::Shift64LastVgpr,
            "a 64-bit shift must not take its count from the last VGPR",
        ),
        (
            target.has(Feature::PackedFmaHighBroadcastBug)
                && op == V_PK_FMA_F32
                && inst.alu.op_sel & 0b111 == SECOND_SOURCE_HIGH,
            Check::PackedFmaHighBroadcast,
            "v_pk_fma_f32 with op_sel:[0,1,0] can lose its low lane",
        ),
        (
            mix(op).is_some() && has_ambiguous_constant(inst),
            Check::MixInlineConstant,
            "a mixed-precision multiply-add may read this inline constant as a half",
        ),
        (
            target.has(Feature::SgprInitBug) && descriptor.allocation.sgprs != SGPRS_UNDER_INIT_BUG,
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
            target.has(Feature::Offset3fBug) && class.kind.is_branch() && inst.imm == FAULTY_BRANCH_OFFSET,
            Check::BranchOffset3f,
            "a branch must not have the offset 0x3f",
        ),
        (
            target.has(Feature::LdsBanks16)
                && (op == V_INTERP_P1LL_F16 || op == V_INTERP_P1_F32 && inst.dst[0] == inst.src[0]),
            Check::Interp16Banks,
            "with 16 banks of LDS, v_interp_p1 must not overwrite its source and v_interp_p1ll is absent",
        ),
        (
            target.has(Feature::InstPrefetchBug) && op == S_SET_INST_PREFETCH_DISTANCE,
            Check::InstPrefetch,
            "s_inst_prefetch can hang the wave",
        ),
        (
            target.has(Feature::NoSleepForever) && op == S_MONITOR_SLEEP && inst.imm & SLEEP_FOREVER != 0,
            Check::SleepForever,
            "s_monitor_sleep must not sleep for ever",
        ),
        (
            target.has(Feature::Bf16InlineConstantIsHigh)
                && (0..3).any(|index| misses_bf16_constant(inst, index)),
            Check::Bf16InlineConstant,
            "the low half of an inline bf16 constant reads as zero",
        ),
        (
            target.has(Feature::Block16ConversionBug) && has_blocks_of_16(inst),
            Check::Block16Conversion,
            "a conversion must not take one scale for each 16 values",
        ),
        (
            inst.dual.wide
                && rate(op) == Rate::Double
                && inst.dual.src.iter().any(|source| source.code == last),
            Check::DualIssueLastVgpr,
            "a pair whose first half is of f64 must not read the last VGPR in its second",
        ),
    ];
    let broken = rules.into_iter().filter(|&(is_broken, ..)| is_broken);
    let traps = broken.map(|(_, check, rule)| *Trap::new(check, format!("{rule} on this chip")));
    traps.chain(flaw_of_pair(inst, target)).collect()
}
