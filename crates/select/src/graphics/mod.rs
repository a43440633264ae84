//! Shader stages, and the intrinsic families that only they use.

pub mod export;
pub mod image;
pub mod interpolation;
pub mod pixel;
pub mod ray;
pub mod shader;
pub mod stage;
