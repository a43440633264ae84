//! How many registers and how much private memory a function may use.

use wavesmith_ir::{Convention, Function};
use wavesmith_isa::{Feature, Target};
use wavesmith_support::{Result, bail};

use crate::abi;
use crate::inputs::Inputs;

/// The SIMDs that share a workgroup, unless it is confined to one RDNA compute unit.
const SIMDS: u32 = 4;
/// A function keeps some VGPRs back, for the lanes in which it saves its caller's SGPRs.
const SAVED_SGPR_VGPRS: u32 = 16;
/// However few a function asks for, it needs room for those, for its arguments and for some work.
const LEAST_FUNCTION_VGPRS: u32 = 64;
/// The most private memory that a wave can have.
const MAX_WAVE_BYTES: u32 = 8191 * 1024;

pub fn max_private_bytes(target: &Target) -> u32 {
    MAX_WAVE_BYTES / target.wave_size()
}

pub fn check_private_memory(function: &Function, size: u32, target: &Target) -> Result<()> {
    let name = &function.name;
    let limit = max_private_bytes(target);
    // Sizes saturate.
    let about = if size > u32::MAX / 2 { "at least " } else { "" };
    if size > limit {
        bail!(
            function.loc,
            "`{name}` does not fit: it needs {about}{size} bytes of private memory, and a work-item can have {limit}"
        );
    }
    Ok(())
}

/// How many of a workgroup's waves share a SIMD.
fn waves_per_simd(workgroup_size: u32, target: &Target) -> u32 {
    let simds = if target.has(Feature::TwoSimdsPerCu) && !target.wgp_mode() { SIMDS / 2 } else { SIMDS };
    workgroup_size.div_ceil(target.wave_size()).div_ceil(simds)
}

/// The most waves that a SIMD can have of a kernel whose workgroups each take `lds` bytes.
pub fn waves_with_lds(function: &Function, lds: u32, target: &Target) -> u32 {
    let lds = lds.next_multiple_of(target.lds_allocation_granule());
    target.occupancy_with_lds(lds, abi::max_workgroup_size(function, target))
}

/// Inline assembly can name any register, and so leave no room for even the smallest workgroup allowed.
pub fn check_vgprs(function: &Function, vgprs: u32, target: &Target) -> Result<()> {
    let attributes = &function.attributes;
    let required =
        attributes.required_workgroup_size.map(|sizes| sizes.into_iter().fold(1, u32::saturating_mul));
    let size = required.or(attributes.flat_workgroup_size.map(|(least, _)| least)).unwrap_or(1);
    let size = size.min(target.max_workgroup_size());
    let limit =
        target.max_vgprs_for_occupancy(waves_per_simd(size, target).clamp(1, target.max_waves_per_simd()));
    if vgprs > limit {
        bail!(
            function.loc,
            "`{}` does not fit: it needs {vgprs} VGPRs, and a workgroup of {size} work-items leaves each {limit}",
            function.name
        );
    }
    Ok(())
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub sgprs: u32,
    pub vgprs: u32,
    pub agprs: u32,
    /// The most waves a SIMD that are worth keeping registers free for.
    pub waves: u32,
}

impl Limits {
    pub fn new(function: &Function, inputs: &Inputs, target: &Target) -> Self {
        let attributes = &function.attributes;
        let is_kernel = function.convention.is_entry();
        // A function may be called from any kernel.
        let workgroup_size = match function.convention {
            Convention::C | Convention::Gfx | Convention::Chain | Convention::ChainPreserve => {
                target.max_workgroup_size()
            }
            Convention::Kernel | Convention::Cs => abi::max_workgroup_size(function, target),
            _ => attributes.flat_workgroup_size.map_or(target.wave_size(), |(_, most)| most),
        };
        let (least, most) = match attributes.waves_per_eu {
            Some(asked) if is_kernel => asked,
            _ => (1, None),
        };
        let least = least.max(waves_per_simd(workgroup_size, target)).clamp(1, target.max_waves_per_simd());
        let mut total = target.max_vgprs_for_occupancy(least);
        let is_unified = target.has(Feature::UnifiedRegisterFile);
        if let Some(asked) = attributes.max_vgprs.filter(|&asked| asked > 0) {
            let least = if is_kernel { 0 } else { LEAST_FUNCTION_VGPRS };
            total = total.min((asked << u32::from(is_unified)).max(least));
        }
        let has_banks = target.has(Feature::Vgprs1024) && is_kernel;
        let mut vgprs = if has_banks { total } else { total.min(target.addressable_vgprs()) };
        let agprs = if is_unified { total - vgprs } else { total.min(target.addressable_agprs()) };
        if !is_kernel {
            vgprs = vgprs.saturating_sub(SAVED_SGPR_VGPRS);
        }
        let sgprs = if target.has(Feature::SgprInitBug) {
            96 - target.extra_sgprs(true, true, true)
        } else {
            target.addressable_sgprs()
        };
        let asked = attributes
            .max_sgprs
            .filter(|&asked| asked > u32::from(inputs.initial_sgprs) + 16 && !inputs.has_stack(function));
        Self {
            sgprs: asked.map_or(sgprs, |asked| sgprs.min(asked - target.extra_sgprs(true, true, true))),
            vgprs,
            agprs,
            waves: most.unwrap_or(u32::MAX).clamp(least, target.max_waves_per_simd()),
        }
    }
}
