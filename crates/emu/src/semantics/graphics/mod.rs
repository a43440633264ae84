//! What shaders add to the compute instruction set: interpolation, formats, images and exports.

pub(super) mod export;
pub(super) mod format;
pub(super) mod image;
pub(super) mod interpolate;
mod sampler;
mod surface;

pub use export::Export;
pub(crate) use export::Exports;
pub(crate) use image::shape_by_resource;

use crate::catalog::Check;
use crate::fault::Trap;

fn unimplemented(what: impl std::fmt::Display) -> Box<Trap> {
    Trap::new(Check::Unimplemented, format!("the emulator does not implement {what}"))
}

/// `len` bits of a descriptor, from bit `low` on.
fn field(words: &[u32], low: usize, len: u32) -> u32 {
    let word = |index: usize| u64::from(words.get(index).copied().unwrap_or(0));
    ((word(low / 32) | word(low / 32 + 1) << 32) >> (low % 32) & super::scalar::low_bits(len)) as u32
}
