//! Where a matrix instruction runs and for how long, which the wait states and the cycle model depend on.

use wavesmith_isa::{Feature, Inst, MatrixElement, MatrixShape, Target};

pub(crate) const CYCLES_PER_PASS: u32 = 4;

/// Which part of the matrix core runs an MFMA.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Core {
    /// Factors of 16 bits or fewer, and before gfx942 also f32.
    Narrow,
    Single,
    Double,
}

#[derive(Clone, Copy)]
pub(crate) struct MatrixTiming {
    pub core: Core,
    pub passes: u32,
}

/// Whether the target's matrix instructions are WMMA rather than MFMA.
pub(crate) fn is_wmma(target: &Target) -> bool {
    !target.has(Feature::Mai)
}

impl MatrixTiming {
    /// `None` for an instruction that multiplies no matrices.
    pub fn of(inst: &Inst, target: &Target) -> Option<Self> {
        let shape = inst.op.matrix_shape()?;
        let core = match shape.factors[0] {
            MatrixElement::F64 => Core::Double,
            MatrixElement::F32 if target.has(Feature::SeparateF32Mfma) => Core::Single,
            _ => Core::Narrow,
        };
        let passes = if target.has(Feature::CoexecutionHazards) {
            overlapped_passes(inst, target)
        } else if is_wmma(target) {
            wmma_passes(shape, target)
        } else {
            mfma_passes(shape, inst, target)
        };
        Some(Self { core, passes })
    }
}

fn wmma_passes(shape: &MatrixShape, target: &Target) -> u32 {
    let bits = shape.factors[0].bits();
    if target.has(Feature::Wmma128b) {
        if bits == 16 { 4 } else { 2 }
    } else if bits == 4 {
        4
    } else {
        8
    }
}

fn mfma_passes(shape: &MatrixShape, inst: &Inst, target: &Target) -> u32 {
    /// In `cbsz` and `blgp`, the formats of six and four bits come after the two of eight.
    const FIRST_SMALL_FORMAT: u8 = 2;
    let full = u32::from(shape.rows) / 2;
    let is_fast = match shape.factors[0] {
        MatrixElement::F64 if shape.rows == 16 && target.has(Feature::HalfRateF64Mfma) => return 2 * full,
        MatrixElement::F64 => return full.max(4),
        MatrixElement::F32 => false,
        MatrixElement::F8f6f4 => inst.alu.cbsz.min(inst.alu.blgp) >= FIRST_SMALL_FORMAT,
        _ => shape.blocks == 1 && target.has(Feature::FastSingleBlockMfma),
    };
    if is_fast { full / 2 } else { full }
}

/// In a WMMA's `format`, the one of four bits.
const FP4: u8 = 4;

/// How many vector instructions run beside one of gfx1250's WMMAs, as LLVM 24 counts them. There are none beside
/// those of f32 and f64, which use the vector ALU itself.
pub(crate) fn overlap_slots(inst: &Inst) -> Option<u32> {
    let shape = inst.op.matrix_shape()?;
    Some(match shape.factors[0] {
        MatrixElement::F32 | MatrixElement::F64 => return None,
        MatrixElement::Iu8 if shape.sparse => 4,
        MatrixElement::Iu8 => 8,
        _ if shape.sparse => 2,
        MatrixElement::Fp8 | MatrixElement::Bf8 if shape.depth == 64 => 1,
        MatrixElement::F8f6f4 if inst.matrix.format == [FP4; 2] => 1,
        _ => 4,
    })
}

/// The same on gfx1251.
pub(crate) fn slow_overlap_slots(inst: &Inst) -> u32 {
    let is_long =
        |shape: &MatrixShape| shape.factors[0] == MatrixElement::Iu8 || !shape.sparse && shape.depth == 128;
    if inst.op.matrix_shape().is_some_and(is_long) && inst.matrix.format != [FP4; 2] { 16 } else { 8 }
}

/// A slot lasts two cycles.
fn overlapped_passes(inst: &Inst, target: &Target) -> u32 {
    let is_sparse = inst.op.matrix_shape().is_some_and(|shape| shape.sparse);
    match overlap_slots(inst) {
        None => 4,
        Some(_) if target.has(Feature::SlowWmma) => slow_overlap_slots(inst) / 2,
        // A sparse product takes as long as a dense one of half the depth, and leaves half the slots.
        Some(slots) if is_sparse => slots,
        Some(slots) => slots.div_ceil(2),
    }
}
