//! What shaders add to the compute instruction set: interpolation, formats, images and exports.

pub(super) mod components;
pub(super) mod export;
mod fields;
pub(super) mod format;
pub(super) mod image;
pub(super) mod interpolate;
mod sampler;
mod surface;

pub(crate) use image::shape_by_resource;
