//! The wait states after a matrix instruction, and around gfx908's moves to and from AGPRs.

use wavesmith_isa::{Feature, Target};

use super::wait_states::{ADDEND, Need, most};
use crate::class::{Span, Traits, Unit};
use crate::program::Step;
use crate::semantics::matrix::Core;

const READS_AGPR: &str = "v_accvgpr_read_b32";
const WRITES_AGPR: &str = "v_accvgpr_write_b32";

/// On gfx908, moves to and from AGPRs go through the matrix core's pipeline.
pub(super) fn after_vector_on_gfx908(first: &Step, second: &Step, between: &[(&Step, u64)]) -> Option<Need> {
    let (producer, class) = (&first.class, &second.class);
    let reads = |wanted: &dyn Fn(Span) -> bool| class.reads_from(producer).any(wanted);
    let (reads_vector, fresh_agpr) = (reads(&Span::is_vector), first.name == WRITES_AGPR);
    let (fills_agpr, is_memory) = (second.name == WRITES_AGPR, class.is_vmem() || class.unit == Unit::Lds);
    let is_move = |(step, _): &(&Step, u64)| matches!(step.name, READS_AGPR | WRITES_AGPR);
    most(&[
        (
            fills_agpr && producer.has(Traits::WRITES_EXEC),
            4,
            "writing an AGPR after the vector ALU wrote exec",
        ),
        (fills_agpr && reads_vector, 2, "moving a fresh VGPR to an AGPR"),
        (fresh_agpr && reads(&|span| span.role == ADDEND), 1, "accumulating onto a fresh AGPR"),
        (fresh_agpr && reads(&|span| span.role != ADDEND), 3, "reading a fresh AGPR"),
        (
            is_memory && reads_vector && (first.name == READS_AGPR || between.iter().any(is_move)),
            2,
            "a memory instruction's use of a fresh VGPR after a move of an AGPR",
        ),
    ])
}

fn after_matrix_on_gfx908(first: &Step, second: &Step) -> Option<Need> {
    let (producer, class) = (&first.class, &second.class);
    let ((_, passes), result) = (producer.matrix?, *producer.writes.first()?);
    let reads = |wanted: &dyn Fn(Span) -> bool| class.reads_from(producer).any(wanted);
    if class.unit == Unit::Matrix {
        return most(&[
            (
                reads(&|span| span.role == ADDEND && span.codes() != result.codes()),
                2,
                "accumulating onto a matrix result",
            ),
            (reads(&|span| span.role != ADDEND), 4, "multiplying by a matrix result"),
        ]);
    }
    let overwrites_addend = producer.reads_from(class).any(|span| span.role == ADDEND);
    most(&[
        (reads(&|_| true), passes + 2, "reading a matrix result"),
        (class.overwrites(result), passes - 1, "overwriting a matrix result"),
        (overwrites_addend, passes.saturating_sub(3), "overwriting a matrix addend"),
    ])
}

pub(super) fn after_matrix(target: &Target, first: &Step, second: &Step) -> Option<Need> {
    if !target.has(Feature::Gfx90aInsts) {
        return after_matrix_on_gfx908(first, second);
    }
    let (gfx940, gfx950) = (target.has(Feature::Gfx940Insts), target.has(Feature::Gfx950Insts));
    let (producer, class) = (&first.class, &second.class);
    let ((core, passes), result) = (producer.matrix?, *producer.writes.first()?);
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
        return most(&[
            (reads(&|_| true), if class.is_valu() { readable } else { by_memory }, "reading a matrix result"),
            (class.overwrites(result), written, "overwriting a matrix result"),
            (
                core == Core::Narrow && addend.is_some_and(|&span| class.overwrites(span)),
                passes - 1,
                "overwriting a matrix addend",
            ),
            (core == Core::Double && is_f64_fma, 2, "an f64 multiply-add after an f64 matrix instruction"),
        ]);
    };
    let same_registers = reads(&|span| span.role == ADDEND && span.codes() == result.codes());
    let as_addend = match (core, next_core) {
        (Core::Double, Core::Double) if same_registers => {
            if large_double {
                0
            } else {
                4
            }
        }
        _ if same_registers => {
            if gfx940 && passes == 2 {
                2
            } else {
                0
            }
        }
        (Core::Double | Core::Single, Core::Narrow) => 0,
        (Core::Double, _) if large_double => {
            if gfx950 {
                17
            } else {
                9
            }
        }
        (Core::Double | Core::Single, _) => passes,
        (Core::Narrow, Core::Narrow) if gfx940 => passes + 1 + u32::from(gfx950),
        (Core::Narrow, Core::Narrow) => passes,
        (Core::Narrow, _) => passes + 1 + longer,
    };
    most(&[
        (reads(&|span| span.role == ADDEND), as_addend, "accumulating onto a matrix result"),
        (reads(&|span| span.role != ADDEND), readable, "multiplying by a matrix result"),
    ])
}
