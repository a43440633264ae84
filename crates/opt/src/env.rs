//! What passes need to know of the function that they work on and of its target.

use wavesmith_ir::{Convention, Function, Opcode, Type};
pub use wavesmith_ir_build::{Modes, has_regular_elements};
use wavesmith_isa::{Feature, Target};

#[derive(Clone, Copy)]
pub struct Env {
    pub target: Target,
    pub modes: Modes,
    pub is_kernel: bool,
    /// Whether minimum and maximum instructions treat signalling NaNs as IEEE 754-2008 does.
    pub ieee_mode: bool,
}

fn max_workgroup_id(function: &Function, target: &Target, axis: usize) -> u32 {
    // Where the hardware delivers the ids in trap temporaries, those of y and z share one register.
    let has_16_bits = axis > 0 && target.has(Feature::ArchitectedSgprs) && !target.has(Feature::Clusters);
    let by_hardware = if has_16_bits { u16::MAX.into() } else { u32::MAX };
    let by_attribute =
        function.attributes.max_workgroups.map_or(u32::MAX, |counts| counts[axis].wrapping_sub(1));
    by_attribute.min(by_hardware)
}

impl Env {
    pub fn new(function: &Function, target: &Target) -> Self {
        let attributes = &function.attributes;
        let most = attributes.flat_workgroup_size.map_or(target.max_workgroup_size(), |(_, most)| most);
        let sizes = attributes.required_workgroup_size.unwrap_or([most; 3]);
        let is_compute = matches!(function.convention, Convention::C | Convention::Kernel | Convention::Gfx);
        Self {
            target: *target,
            modes: Modes {
                max_workitem_id: sizes.map(|size| size.max(1) - 1),
                max_workgroup_id: [0, 1, 2].map(|axis| max_workgroup_id(function, target, axis)),
                wave_size: target.wave_size(),
                flush_f32: attributes.flush_f32_denormals,
                flush_f64: attributes.flush_f64_denormals,
                keeps_lanes: function.convention == Convention::Kernel,
            },
            is_kernel: function.convention == Convention::Kernel,
            ieee_mode: attributes.ieee_mode.unwrap_or(is_compute)
                && target.has(Feature::Dx10ClampAndIeeeMode),
        }
    }

    #[inline]
    pub fn has(&self, feature: Feature) -> bool {
        self.target.has(feature)
    }

    /// Whether one instruction rounds an `f32` to a `bf16`.
    pub fn rounds_to_bf16(&self) -> bool {
        self.target.supports(wavesmith_isa::op::V_CVT_PK_BF16_F32)
    }

    /// Whether one instruction applies `op` to a pair of `element`.
    #[inline]
    pub fn packs(&self, op: Opcode, element: Type) -> bool {
        use Opcode::*;
        match element {
            Type::F16 => self.has(Feature::Vop3p) && matches!(op, FAdd | FMul | Fma | FMin | FMax | FNeg),
            Type::F32 => self.has(Feature::PackedFp32) && matches!(op, FAdd | FMul | Fma | FNeg),
            Type::I16 => {
                self.has(Feature::Vop3p)
                    && (matches!(op, Add | Sub | Mul | Shl | LShr | AShr | SMin | SMax | UMin | UMax)
                        || matches!(op, UAddSat | USubSat | SAddSat | SSubSat))
            }
            _ => false,
        }
    }
}

/// The widest register tuple.
pub const MAX_VECTOR_DWORDS: u32 = 32;
