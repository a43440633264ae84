//! The widths of an image instruction's address and data.

use smallvec::{SmallVec, smallvec};

use crate::{Encoding, Feature, Flags, Format, Generation, Inst, Op, Target, Traits, op};

/// The shape of an image, from gfx10 on. [`DIMENSIONS`] is in the order of `Image::dim`.
pub struct Dimension {
    /// What follows `SQ_RSRC_IMG_`.
    pub name: &'static str,
    pub coordinates: u8,
    /// The coordinates that have derivatives.
    pub axes: u8,
}

const fn dimension(name: &'static str, coordinates: u8, axes: u8) -> Dimension {
    Dimension { name, coordinates, axes }
}

pub const DIMENSIONS: [Dimension; 8] = [
    dimension("1D", 1, 1),
    dimension("2D", 2, 2),
    dimension("3D", 3, 3),
    dimension("CUBE", 3, 2),
    dimension("1D_ARRAY", 2, 1),
    dimension("2D_ARRAY", 3, 2),
    dimension("2D_MSAA", 3, 2),
    dimension("2D_MSAA_ARRAY", 4, 2),
];

/// The widths of a ray query's node, extent, origin, direction and inverse direction.
fn ray_parts(op: Op, a16: bool) -> Option<&'static [u8]> {
    Some(match (op, a16) {
        (op::IMAGE_BVH_INTERSECT_RAY, false) => &[1, 1, 3, 3, 3],
        (op::IMAGE_BVH_INTERSECT_RAY, true) => &[1, 1, 3, 3],
        (op::IMAGE_BVH64_INTERSECT_RAY, false) => &[2, 1, 3, 3, 3],
        (op::IMAGE_BVH64_INTERSECT_RAY, true) => &[2, 1, 3, 3],
        (op::IMAGE_BVH_DUAL_INTERSECT_RAY, _) => &[2, 2, 3, 3, 2],
        (op::IMAGE_BVH8_INTERSECT_RAY, _) => &[2, 2, 3, 3, 1],
        _ => return None,
    })
}

pub fn traces_ray(op: Op) -> bool {
    ray_parts(op, false).is_some()
}

/// The words that come before the derivatives and coordinates.
fn extra_words(traits: Traits) -> u8 {
    (traits & (Traits::TEXEL_OFFSET | Traits::BIAS | Traits::DEPTH_COMPARE)).bits().count_ones() as u8
}

fn address_words(encoding: &Encoding, dimension: &Dimension, a16: bool) -> u8 {
    let coordinates = if encoding.op == op::IMAGE_GET_RESINFO { 0 } else { dimension.coordinates };
    let body = coordinates + u8::from(encoding.has(Traits::LOD));
    let gradients = match encoding.has(Traits::G16) {
        true => 2 * dimension.axes.div_ceil(2),
        false => 2 * dimension.axes * u8::from(encoding.has(Traits::GRADIENTS)),
    };
    extra_words(encoding.traits) + gradients + if a16 { body.div_ceil(2) } else { body }
}

/// There are no tuples of 13 to 15 registers.
const fn tuple_len(words: u8) -> u8 {
    if words > 12 { 16 } else { words }
}

/// The widths of `src[0]` and of each register in `Image::nsa`.
///
/// Before gfx10 the encoding does not give the width, and this is the least that can serve.
pub fn address_parts(inst: &Inst, target: &Target) -> SmallVec<[u8; 16]> {
    let Some(encoding) = target.instruction_set().encoding(inst.op) else { return smallvec![1] };
    let most = match target.generation() {
        Generation::Gfx12 if encoding.format == Format::Vsample => 4,
        Generation::Gfx12 => 5,
        Generation::Gfx10 | Generation::Gfx11 if inst.image.nsa_count == 0 => 1,
        Generation::Gfx11 => 5,
        Generation::Gfx10 => 13,
        _ => return smallvec![extra_words(encoding.traits) + 1 + u8::from(encoding.has(Traits::GRADIENTS))],
    };
    let words = match ray_parts(inst.op, inst.image.a16) {
        Some(parts) if most == 5 => return parts.into(),
        Some(parts) => parts.iter().sum(),
        None => address_words(encoding, &DIMENSIONS[usize::from(inst.image.dim & 7)], inst.image.a16),
    };
    let mut parts: SmallVec<_> = smallvec![1; usize::from(words.min(most)) - 1];
    parts.push(tuple_len(words - parts.len() as u8));
    parts
}

/// Whether `src[0]` may be `len` registers wide.
pub(crate) fn takes_address_len(encoding: &Encoding, inst: &Inst, len: u8, target: &Target) -> bool {
    let parts = address_parts(inst, target);
    if target.generation() >= Generation::Gfx10 {
        // Older assemblers had no tuples between four and eight registers.
        return len == parts[0] || len == 8 && matches!(parts[..], [5..=7]) && !traces_ray(inst.op);
    }
    let most = if encoding.shape().src[3].is_value() {
        address_words(encoding, &DIMENSIONS[2], false).max(4)
    } else {
        4
    };
    (parts[0]..=most).contains(&len) || len == 8 && most > 4
}

/// The registers that are loaded or stored.
pub(crate) fn data_len(encoding: &Encoding, inst: &Inst, target: &Target) -> u8 {
    if traces_ray(inst.op) {
        return encoding.shape().dst[0].len(target);
    }
    let gathers = encoding.has(Traits::GATHER) && encoding.is(Flags::LOAD);
    let components = if gathers { 4 } else { inst.image.dmask.count_ones().max(1) as u8 };
    let packed = inst.image.d16 && !target.has(Feature::UnpackedD16);
    u8::from(inst.mem.tfe) + if packed { components.div_ceil(2) } else { components }
}
