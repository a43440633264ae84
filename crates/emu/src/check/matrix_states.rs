//! The wait states after a matrix instruction, and around gfx908's moves to and from AGPRs.

use wavesmith_isa::{Feature, Target};

use super::need::{Need, Needs};
use crate::catalog::Check;
use crate::class::{Traits, Unit};
use crate::matrix_core::{Core, MatrixTiming};
use crate::opcode::kind::Kind;
use crate::policy::Monitor;
use crate::span::{ADDEND, Span};
use crate::step::Step;

/// On gfx908, moves to and from AGPRs go through the matrix core's pipeline.
pub(super) fn around_agpr_moves(
    first: &Step,
    second: &Step,
    between: &[(&Step, u64)],
    monitor: &Monitor,
) -> Option<Need> {
    let producer = &first.class;
    let class = &second.class;
    let reads = |wanted: &dyn Fn(Span) -> bool| class.reads_from(producer).any(wanted);
    let reads_vector = reads(&Span::is_vector);
    let fresh_agpr = producer.kind == Kind::AgprWrite;
    let fills_agpr = class.kind == Kind::AgprWrite;
    let is_memory = class.is_vmem() || class.unit == Unit::Lds;
    let is_move = |(step, _): &(&Step, u64)| step.class.kind.moves_agpr();
    let mut needs = Needs::new(monitor);
    if fills_agpr && producer.has(Traits::WRITES_EXEC) {
        needs.add(4, Check::AgprMove, "writing an AGPR after the vector ALU wrote exec");
    }
    if fills_agpr && reads_vector {
        needs.add(2, Check::AgprMove, "moving a fresh VGPR to an AGPR");
    }
    if fresh_agpr && reads(&|span| span.role == ADDEND) {
        needs.add(1, Check::AgprMove, "accumulating onto a fresh AGPR");
    }
    if fresh_agpr && reads(&|span| span.role != ADDEND) {
        needs.add(3, Check::AgprMove, "reading a fresh AGPR");
    }
    if is_memory && reads_vector && (producer.kind == Kind::AgprRead || between.iter().any(is_move)) {
        needs.add(2, Check::AgprMove, "a memory instruction's use of a fresh VGPR after a move of an AGPR");
    }
    needs.greatest
}

fn after_matrix_on_gfx908(first: &Step, second: &Step, monitor: &Monitor) -> Option<Need> {
    let producer = &first.class;
    let class = &second.class;
    let passes = producer.matrix?.passes;
    let result = *producer.writes.first()?;
    let reads = |wanted: &dyn Fn(Span) -> bool| class.reads_from(producer).any(wanted);
    if class.unit == Unit::Matrix {
        let mut needs = Needs::new(monitor);
        if reads(&|span| span.role == ADDEND && span.codes() != result.codes()) {
            needs.add(2, Check::MfmaAccumulator, "accumulating onto a matrix result");
        }
        if reads(&|span| span.role != ADDEND) {
            needs.add(4, Check::MfmaResult, "multiplying by a matrix result");
        }
        return needs.greatest;
    }
    let overwrites_addend = producer.reads_from(class).any(|span| span.role == ADDEND);
    let mut needs = Needs::new(monitor);
    if reads(&|_| true) {
        needs.add(passes + 2, Check::MfmaResult, "reading a matrix result");
    }
    if class.overwrites(result) {
        needs.add(passes - 1, Check::MfmaResult, "overwriting a matrix result");
    }
    if overwrites_addend {
        needs.add(passes.saturating_sub(3), Check::MfmaAddendOverwrite, "overwriting a matrix addend");
    }
    needs.greatest
}

pub(super) fn after_matrix(
    target: &Target,
    first: &Step,
    second: &Step,
    between: &[(&Step, u64)],
    monitor: &Monitor,
) -> Option<Need> {
    if target.has(Feature::AgprsOnlyForMfma) {
        return after_matrix_on_gfx908(first, second, monitor);
    }
    let forwards_late = target.has(Feature::LateAccumulatorForwarding);
    // LLVM compiles generic code with the distances of gfx942, so it is held to those.
    let is_slow = target.has(Feature::SlowMfmaResults) && target.processor().generic_version == 0;
    let producer = &first.class;
    let class = &second.class;
    let MatrixTiming { core, passes } = producer.matrix?;
    let result = *producer.writes.first()?;
    let longer = u32::from(is_slow && passes > 2);
    let large_double = core == Core::Double && passes > 4;
    // Until the result is in the register file.
    let written = match core {
        Core::Narrow => passes + 3 + longer,
        Core::Single => passes + 2,
        Core::Double if large_double => 11,
        Core::Double => 6,
    };
    let readable = if large_double && is_slow { 19 } else { written };
    let reads = |wanted: &dyn Fn(Span) -> bool| class.reads_from(producer).any(wanted);
    let Some(MatrixTiming { core: next_core, .. }) = class.matrix else {
        let by_memory = match core {
            Core::Double if large_double => 18,
            Core::Double => 9,
            _ => written,
        };
        let addend = producer.reads.iter().find(|span| span.role == ADDEND);
        let is_f64_fma = class.kind == Kind::FmaF64;
        let mut needs = Needs::new(monitor);
        if reads(&|_| true) {
            needs.add(
                if class.is_valu() { readable } else { by_memory },
                Check::MfmaResult,
                "reading a matrix result",
            );
        }
        if class.overwrites(result) {
            needs.add(written, Check::MfmaResult, "overwriting a matrix result");
        }
        if core == Core::Narrow && addend.is_some_and(|&span| class.overwrites(span)) {
            needs.add(passes - 1, Check::MfmaAddendOverwrite, "overwriting a matrix addend");
        }
        if core == Core::Double && is_f64_fma {
            needs.add(2, Check::F64FmaAfterMfma, "an f64 multiply-add after an f64 matrix instruction");
        }
        return needs.greatest;
    };
    let addend = class.reads_from(producer).find(|span| span.role == ADDEND);
    let is_whole = addend.is_some_and(|addend| addend.codes() == result.codes());
    // The accumulator is forwarded only within a chain of one opcode.
    let is_mixed = is_whole && first.inst.op != second.inst.op;
    let onto_whole = match (core, next_core) {
        (Core::Double, Core::Double) if large_double => 0,
        (Core::Double, Core::Double) => 4,
        _ if forwards_late && passes == 2 => 2,
        _ => 0,
    };
    let onto_part = match (core, next_core) {
        (Core::Double | Core::Single, Core::Narrow) => 0,
        (Core::Double, _) if large_double && is_slow => 17,
        (Core::Double, _) if large_double => 9,
        (Core::Double | Core::Single, _) => passes,
        (Core::Narrow, Core::Narrow) if forwards_late => passes + 1 + u32::from(is_slow),
        (Core::Narrow, Core::Narrow) => passes,
        (Core::Narrow, _) => passes + 1 + longer,
    };
    let as_addend = if is_whole { onto_whole } else { onto_part };
    let accumulates =
        (as_addend > 0 || is_mixed) && addend.is_some_and(|addend| !is_superseded(result, addend, between));
    let mut needs = Needs::new(monitor);
    if accumulates {
        needs.add(as_addend, Check::MfmaAccumulator, "accumulating onto a matrix result");
    }
    if accumulates && is_mixed {
        needs.add(
            onto_part,
            Check::MfmaMixedAccumulator,
            "accumulating onto the result of another matrix opcode",
        );
    }
    if reads(&|span| span.role != ADDEND) {
        needs.add(readable, Check::MfmaResult, "multiplying by a matrix result");
    }
    needs.greatest
}

/// Whether the matrix instructions `between` have replaced all that `addend` has of `result`. Matrix
/// results arrive in order, so only the later ones count then.
fn is_superseded(result: Span, addend: Span, between: &[(&Step, u64)]) -> bool {
    let later = || between.iter().filter(|(step, _)| step.class.unit == Unit::Matrix);
    let is_replaced =
        |code| later().any(|(step, _)| step.class.writes.iter().any(|span| span.contains(code)));
    let common = result.first.max(addend.first)..result.codes().end.min(addend.codes().end) as u16;
    common.into_iter().all(is_replaced)
}
