//! How long an MFMA instruction occupies the matrix unit, which the scheduler and the hazards both need.

use wavesmith_isa::{Feature, Flags, Op, Target};

/// Whether it runs on the dense units for narrow types, rather than as `f32` or `f64` arithmetic.
pub fn is_xdl(op: Op, target: &Target) -> bool {
    !(is_double(op) || target.has(Feature::Gfx940Insts) && op.name().ends_with("_f32"))
}

pub fn is_double(op: Op) -> bool {
    op.is(Flags::MFMA) && op.name().ends_with("f64")
}

/// Its duration in passes of four cycles.
pub fn passes(op: Op, target: &Target) -> u32 {
    let name = op.name();
    let shape = name.trim_start_matches(|letter: char| letter != 'x').len();
    let (rows, rest) = name.split_at(name.len() - shape);
    let full = match rows.as_bytes().last() {
        Some(b'2') => 16,
        Some(b'6') => 8,
        _ if is_double(op) => 4,
        _ => 2,
    };
    if is_double(op) {
        return if full == 8 && target.has(Feature::Gfx950Insts) { 16 } else { full };
    }
    // From CDNA3 on, one block of a narrow type takes half as long.
    let is_one_block = !rest.contains("b_");
    let is_fast =
        target.has(Feature::Gfx940Insts) && is_one_block && is_xdl(op, target) && !name.ends_with("f8f6f4");
    if is_fast { full / 2 } else { full }
}
