//! The wait states after a matrix instruction, and around gfx908's moves to and from AGPRs.

use wavesmith_isa::{Feature, Target};

use super::wait_states::{ADDEND, Need, most};
use crate::catalog::Check;
use crate::class::{Span, Traits, Unit};
use crate::policy::Monitor;
use crate::program::Step;
use crate::semantics::matrix::Core;

const READS_AGPR: &str = "v_accvgpr_read_b32";
const WRITES_AGPR: &str = "v_accvgpr_write_b32";

/// On gfx908, moves to and from AGPRs go through the matrix core's pipeline.
pub(super) fn after_vector_on_gfx908(
    first: &Step,
    second: &Step,
    between: &[(&Step, u64)],
    monitor: &Monitor,
) -> Option<Need> {
    let producer = &first.class;
    let class = &second.class;
    let reads = |wanted: &dyn Fn(Span) -> bool| class.reads_from(producer).any(wanted);
    let reads_vector = reads(&Span::is_vector);
    let fresh_agpr = first.name == WRITES_AGPR;
    let fills_agpr = second.name == WRITES_AGPR;
    let is_memory = class.is_vmem() || class.unit == Unit::Lds;
    let is_move = |(step, _): &(&Step, u64)| matches!(step.name, READS_AGPR | WRITES_AGPR);
    most(
        monitor,
        &[
            (
                fills_agpr && producer.has(Traits::WRITES_EXEC),
                4,
                Check::AgprMove,
                "writing an AGPR after the vector ALU wrote exec",
            ),
            (fills_agpr && reads_vector, 2, Check::AgprMove, "moving a fresh VGPR to an AGPR"),
            (
                fresh_agpr && reads(&|span| span.role == ADDEND),
                1,
                Check::AgprMove,
                "accumulating onto a fresh AGPR",
            ),
            (fresh_agpr && reads(&|span| span.role != ADDEND), 3, Check::AgprMove, "reading a fresh AGPR"),
            (
                is_memory && reads_vector && (first.name == READS_AGPR || between.iter().any(is_move)),
                2,
                Check::AgprMove,
                "a memory instruction's use of a fresh VGPR after a move of an AGPR",
            ),
        ],
    )
}

fn after_matrix_on_gfx908(first: &Step, second: &Step, monitor: &Monitor) -> Option<Need> {
    let producer = &first.class;
    let class = &second.class;
    let (_, passes) = producer.matrix?;
    let result = *producer.writes.first()?;
    let reads = |wanted: &dyn Fn(Span) -> bool| class.reads_from(producer).any(wanted);
    if class.unit == Unit::Matrix {
        return most(
            monitor,
            &[
                (
                    reads(&|span| span.role == ADDEND && span.codes() != result.codes()),
                    2,
                    Check::MfmaAccumulator,
                    "accumulating onto a matrix result",
                ),
                (reads(&|span| span.role != ADDEND), 4, Check::MfmaResult, "multiplying by a matrix result"),
            ],
        );
    }
    let overwrites_addend = producer.reads_from(class).any(|span| span.role == ADDEND);
    most(
        monitor,
        &[
            (reads(&|_| true), passes + 2, Check::MfmaResult, "reading a matrix result"),
            (class.overwrites(result), passes - 1, Check::MfmaResult, "overwriting a matrix result"),
            (
                overwrites_addend,
                passes.saturating_sub(3),
                Check::MfmaAddendOverwrite,
                "overwriting a matrix addend",
            ),
        ],
    )
}

pub(super) fn after_matrix(
    target: &Target,
    first: &Step,
    second: &Step,
    between: &[(&Step, u64)],
    monitor: &Monitor,
) -> Option<Need> {
    if !target.has(Feature::Gfx90aInsts) {
        return after_matrix_on_gfx908(first, second, monitor);
    }
    let gfx940 = target.has(Feature::Gfx940Insts);
    let gfx950 = target.has(Feature::Gfx950Insts);
    let producer = &first.class;
    let class = &second.class;
    let (core, passes) = producer.matrix?;
    let result = *producer.writes.first()?;
    let longer = u32::from(gfx950 && passes > 2);
    let large_double = core == Core::Double && passes > 4;
    // Until the result is in the register file.
    let written = match core {
        Core::Narrow => passes + 3 + longer,
        Core::Single => passes + 2,
        Core::Double if large_double => 11,
        Core::Double => 6,
    };
    let readable = if large_double && gfx950 { 19 } else { written };
    let reads = |wanted: &dyn Fn(Span) -> bool| class.reads_from(producer).any(wanted);
    let Some((next_core, _)) = class.matrix else {
        let by_memory = match core {
            Core::Double if large_double => 18,
            Core::Double => 9,
            _ => written,
        };
        let addend = producer.reads.iter().find(|span| span.role == ADDEND);
        let is_f64_fma = matches!(second.name, "v_fma_f64" | "v_fmac_f64");
        return most(
            monitor,
            &[
                (
                    reads(&|_| true),
                    if class.is_valu() { readable } else { by_memory },
                    Check::MfmaResult,
                    "reading a matrix result",
                ),
                (class.overwrites(result), written, Check::MfmaResult, "overwriting a matrix result"),
                (
                    core == Core::Narrow && addend.is_some_and(|&span| class.overwrites(span)),
                    passes - 1,
                    Check::MfmaAddendOverwrite,
                    "overwriting a matrix addend",
                ),
                (
                    core == Core::Double && is_f64_fma,
                    2,
                    Check::F64FmaAfterMfma,
                    "an f64 multiply-add after an f64 matrix instruction",
                ),
            ],
        );
    };
    let addend = class.reads_from(producer).find(|span| span.role == ADDEND);
    let is_whole = addend.is_some_and(|addend| addend.codes() == result.codes());
    // The accumulator is forwarded only within a chain of one opcode.
    let is_mixed = is_whole && first.inst.op != second.inst.op;
    let onto_whole = match (core, next_core) {
        (Core::Double, Core::Double) if large_double => 0,
        (Core::Double, Core::Double) => 4,
        _ if gfx940 && passes == 2 => 2,
        _ => 0,
    };
    let onto_part = match (core, next_core) {
        (Core::Double | Core::Single, Core::Narrow) => 0,
        (Core::Double, _) if large_double && gfx950 => 17,
        (Core::Double, _) if large_double => 9,
        (Core::Double | Core::Single, _) => passes,
        (Core::Narrow, Core::Narrow) if gfx940 => passes + 1 + u32::from(gfx950),
        (Core::Narrow, Core::Narrow) => passes,
        (Core::Narrow, _) => passes + 1 + longer,
    };
    let as_addend = if is_whole { onto_whole } else { onto_part };
    let accumulates =
        (as_addend > 0 || is_mixed) && addend.is_some_and(|addend| !is_superseded(result, addend, between));
    most(
        monitor,
        &[
            (accumulates, as_addend, Check::MfmaAccumulator, "accumulating onto a matrix result"),
            (
                accumulates && is_mixed,
                onto_part,
                Check::MfmaMixedAccumulator,
                "accumulating onto the result of another matrix opcode",
            ),
            (
                reads(&|span| span.role != ADDEND),
                readable,
                Check::MfmaResult,
                "multiplying by a matrix result",
            ),
        ],
    )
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
