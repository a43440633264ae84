//! The hazards of MFMA instructions and of AGPRs (gfx908 to gfx950), which wait states mitigate.
//!
//! Each hazard is a function that returns its number of wait states. Unless it names another source, it
//! comes from the section "Dependency Resolution" of the CDNA manuals.

use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Flags, Op, Target};

use super::event::{Event, when};
use super::tracker::Issue;
use crate::matrix::{is_double, is_xdl, passes};
use wavesmith_mir::{Inst, Kind};

/// The wait states until an MFMA's result is in its registers, for a vector or a memory instruction.
fn completion(op: Op, is_for_memory: bool, target: &Target) -> u8 {
    let passes = passes(op, target) as u8;
    let is_slow = target.has(Feature::SlowMfmaResults);
    match op {
        V_MFMA_F64_16X16X4_F64 if is_slow => 19,
        V_MFMA_F64_16X16X4_F64 if is_for_memory => 18,
        V_MFMA_F64_16X16X4_F64 => 11,
        V_MFMA_F64_4X4X4_4B_F64 if is_for_memory => 9,
        V_MFMA_F64_4X4X4_4B_F64 => 6,
        _ if is_xdl(op, target) => passes + 3 + u8::from(is_slow && passes > 2),
        _ => passes + 2,
    }
}

/// The most wait states that anything needs after this MFMA.
pub fn longest_wait(op: Op, target: &Target) -> u8 {
    completion(op, true, target)
}

/// - Chips: all with MFMA.
/// - Triggered by: an MFMA, and then a read or a write of its result. Another MFMA may take the result as
///   its accumulator sooner; see [`accumulator_forwarding`].
/// - Source: the manuals; llvm/llvm-project#222040 for the longest distance.
pub fn result_access(event: &Event, next: Issue<'_>, target: &Target) -> u8 {
    let inst = next.inst;
    if inst.kind != Kind::Matrix {
        return completion(event.op, inst.kind.is_memory(), target);
    }
    // A sparse multiply has its index where the others have their accumulator.
    let accumulator = if inst.op.is(Flags::READS_DST) { inst.dst[0] } else { inst.src[2] };
    let is_other_operand = inst.src[..2].contains(&accumulator)
        || next.any_source(|source| source != accumulator && source.overlaps(event.registers));
    if is_other_operand {
        completion(event.op, false, target)
    } else {
        accumulator_forwarding(event, inst.op, accumulator == event.registers, target)
    }
}

/// - Chips: all with MFMA.
/// - Triggered by: an MFMA, and then another whose accumulator overlaps its result. The unit forwards a
///   whole accumulator, but only to the same opcode.
/// - Source: the manuals; llvm/llvm-project#218363 for different opcodes.
fn accumulator_forwarding(event: &Event, next: Op, is_whole: bool, target: &Target) -> u8 {
    let passes = passes(event.op, target) as u8;
    let is_slow = target.has(Feature::SlowMfmaResults);
    if is_whole && next == event.op {
        return match next {
            V_MFMA_F64_4X4X4_4B_F64 => 4,
            _ => when(passes == 2 && target.has(Feature::VectorForwardingHazards), 2),
        };
    }
    match event.op {
        V_MFMA_F64_16X16X4_F64 if is_slow => 17,
        V_MFMA_F64_16X16X4_F64 => 9,
        _ => passes + 1 + u8::from(is_slow),
    }
}

/// For how many wait states an MFMA goes on reading its accumulator.
pub fn accumulator_reads(op: Op, target: &Target) -> u8 {
    passes(op, target) as u8 - 1
}

/// - Chips: all with MFMA.
/// - Triggered by: an MFMA whose accumulator is not its destination, and then a vector write of that
///   accumulator.
pub fn accumulator_overwrite(event: &Event, next: Issue<'_>, target: &Target) -> u8 {
    let is_overwritten = matches!(next.inst.kind, Kind::Valu | Kind::Trans) && next.writes(event.registers);
    when(is_overwritten, accumulator_reads(event.op, target))
}

/// - Chips: gfx90a to gfx950.
/// - Triggered by: an f64 MFMA, and then `v_fma_f64` or `v_fmac_f64`, even with no register in common.
/// - Source: what LLVM emits.
pub fn fma_after_double_mfma(inst: &Inst) -> u8 {
    when(matches!(inst.op, V_FMA_F64 | V_FMAC_F64), 2)
}

pub fn is_slow_agpr_write(op: Op, target: &Target) -> bool {
    op == V_ACCVGPR_WRITE_B32 && target.has(Feature::AgprMoveHazards)
}

/// - Chips: all with MFMA.
/// - Triggered by: a vector instruction writes a register, and an MFMA reads it, even as a scale.
pub fn operand_read(event: &Event, inst: &Inst, target: &Target) -> u8 {
    when(inst.kind == Kind::Matrix, if is_slow_agpr_write(event.op, target) { 3 } else { 2 })
}

/// - Chips: gfx908.
/// - Triggered by: a move to or from an AGPR reads a fresh result, or a memory instruction reads the
///   result of such a move.
pub fn agpr_move(event: &Event, inst: &Inst, target: &Target) -> u8 {
    let wait_states = match inst.op {
        V_ACCVGPR_READ_B32 => 3,
        V_ACCVGPR_WRITE_B32 => 2,
        _ => when(event.op == V_ACCVGPR_READ_B32 && inst.kind.is_memory(), 2),
    };
    when(target.has(Feature::AgprMoveHazards), wait_states)
}

/// Whether `inst` is one that comes between the two instructions of [`hidden_write`].
#[inline]
pub fn hides_writes(inst: &Inst, target: &Target) -> bool {
    match inst.op {
        V_ACCVGPR_READ_B32 | V_ACCVGPR_WRITE_B32 => target.has(Feature::AgprMoveHazards),
        _ => inst.kind == Kind::Matrix && target.has(Feature::F64MfmaMemoryHazard) && is_double(inst.op),
    }
}

/// - Chips: gfx908 and gfx90a.
/// - Triggered by: a vector instruction writes a VGPR, and a memory instruction reads it. The hardware
///   normally stalls for that, but not with an AGPR move (gfx908) or an f64 MFMA (gfx90a) between them.
/// - Source: the CDNA 1 manual; for gfx90a, what LLVM emits.
pub fn hidden_write(event: &Event, inst: &Inst) -> u8 {
    when(event.is_hidden && inst.kind.is_memory(), 2)
}
