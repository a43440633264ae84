//! How long an MFMA instruction occupies the matrix unit, which the scheduler and the hazards both need.

use wavesmith_isa::{Feature, Flags, MatrixElement, Op, Target};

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
