//! How long an MFMA instruction occupies the matrix unit, which the scheduler and the hazards both need.

use wavesmith_isa::{Feature, Flags, MatrixElement, Op, Target};
use wavesmith_mir::{Inst, Payload};

fn factor_type(op: Op) -> Option<MatrixElement> {
    op.matrix_shape().map(|shape| shape.factors[0])
}

/// Whether an MFMA runs on the XDL units, which multiply narrow types, rather than as `f32` or `f64` arithmetic.
pub fn is_xdl(op: Op, target: &Target) -> bool {
    match factor_type(op) {
        Some(MatrixElement::F64) => false,
        Some(MatrixElement::F32) => !target.has(Feature::SeparateF32Mfma),
        _ => true,
    }
}

/// Whether the instruction is an MFMA with `f64` factors.
pub fn is_double(op: Op) -> bool {
    op.is(Flags::MFMA) && factor_type(op) == Some(MatrixElement::F64)
}

/// The duration of a matrix instruction, in passes of four cycles.
pub fn passes(op: Op, target: &Target) -> u32 {
    let shape = op.matrix_shape().expect("only matrix instructions have passes");
    if is_double(op) {
        return match shape.rows {
            16 if target.has(Feature::HalfRateF64Mfma) => 16,
            16 => 8,
            _ => 4,
        };
    }
    let full = u32::from(shape.rows) / 2;
    // `F8f6f4` is faster only in some formats, so it is counted at its slowest.
    let is_fast = target.has(Feature::FastSingleBlockMfma)
        && shape.blocks == 1
        && is_xdl(op, target)
        && shape.factors[0] != MatrixElement::F8f6f4;
    if is_fast { full / 2 } else { full }
}

/// Like [`passes`], but not at its slowest: with the formats that the instruction names.
pub fn usual_passes(inst: &Inst, target: &Target) -> u32 {
    /// The formats of six and four bits come after the two of eight.
    const FIRST_SMALL_FORMAT: u8 = 2;
    let has_small_formats = factor_type(inst.op) == Some(MatrixElement::F8f6f4)
        && matches!(inst.payload, Payload::Mfma { cbsz, blgp, .. } if cbsz.min(blgp) >= FIRST_SMALL_FORMAT);
    passes(inst.op, target) >> u32::from(has_small_formats)
}

/// How many of an MFMA's passes go by before a vector instruction can run beside it.
pub fn issue_slots(inst: &Inst, target: &Target) -> u32 {
    /// The registers of a factor that are read in one more slot.
    const READ_AT_ONCE: u32 = 4;
    let passes = usual_passes(inst, target);
    let for_factors = 1 + inst.src[0].len().max(inst.src[1].len()) / READ_AT_ONCE;
    if is_xdl(inst.op, target) { for_factors.min(passes) } else { passes }
}
