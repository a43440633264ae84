//! What folding needs to know of the function that is being built.

use wavesmith_ir::Type;

/// The part of the environment that folding depends on.
#[derive(Clone, Copy, Default)]
pub struct Modes {
    /// The greatest work-item id in each dimension.
    pub max_workitem_id: [u32; 3],
    pub max_workgroup_id: [u32; 3],
    pub wave_size: u32,
    pub flush_f32: bool,
    pub flush_f64: bool,
    /// Whether the same lanes run all of a block. A shader can end some in the middle of one.
    pub keeps_lanes: bool,
}

impl Modes {
    pub fn flushes(&self, ty: Type) -> bool {
        match ty.element() {
            Type::F32 | Type::BF16 => self.flush_f32,
            _ => self.flush_f64,
        }
    }
}
