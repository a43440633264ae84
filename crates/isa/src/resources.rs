//! The sizes of register files and LDS, and the occupancy that follows from them.

use crate::{Feature, Target};

/// The resource that keeps more waves from running.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Limit {
    /// The SIMD holds no more waves, whatever they use.
    Hardware,
    Vgprs,
    Sgprs,
    Lds,
    /// Whole workgroups do not fill the compute unit, or its barriers run out.
    WorkgroupSize,
}

const KIB: u32 = 1024;

impl Target {
    /// The VGPRs that an instruction can name directly.
    pub const fn addressable_vgprs(&self) -> u32 {
        256
    }

    pub const fn addressable_agprs(&self) -> u32 {
        if self.has(Feature::Mai) { 256 } else { 0 }
    }

    /// The most that one wave can allocate: with AGPRs where they share the file, and on gfx1250
    /// with those that only `s_set_vgpr_msb` reaches.
    pub const fn max_vgprs_per_wave(&self) -> u32 {
        if self.has(Feature::Vgprs1024) {
            1024
        } else if self.has(Feature::UnifiedRegisterFile) {
            512
        } else {
            256
        }
    }

    /// The numbered SGPRs, without `vcc`, `flat_scratch` and `xnack_mask`.
    pub const fn addressable_sgprs(&self) -> u32 {
        if self.has(Feature::SgprInitBug) { 96 } else { self.encodable_sgprs() }
    }

    /// The SGPRs that have an operand code, errata aside.
    pub(crate) const fn encodable_sgprs(&self) -> u32 {
        if !self.has(Feature::AllocatedSgprs) {
            106
        } else if self.has(Feature::XnackMaskInSgprs) {
            102
        } else {
            104
        }
    }

    /// The SGPRs that a wave allocates after its numbered ones.
    pub fn extra_sgprs(&self, vcc: bool, flat_scratch: bool, xnack_mask: bool) -> u32 {
        // They lie in the order `vcc`, `xnack_mask`, `flat_scratch`, and each needs those before it.
        let flat_scratch = flat_scratch || self.has(Feature::ArchitectedFlatScratch);
        let has_xnack_mask = self.has(Feature::XnackMaskInSgprs);
        let pairs = if flat_scratch && self.has(Feature::AllocatedSgprs) {
            2 + u32::from(has_xnack_mask)
        } else if xnack_mask && has_xnack_mask {
            2
        } else {
            u32::from(vcc)
        };
        2 * pairs
    }

    pub fn vgprs_per_simd(&self) -> u32 {
        let wave64 = if self.has(Feature::LargeVgprFile) {
            768
        } else if self.has(Feature::Rdna) || self.has(Feature::UnifiedRegisterFile) {
            512
        } else {
            256
        };
        wave64 * 64 / self.wave_size()
    }

    /// VGPRs are allocated in multiples of this.
    pub const fn vgpr_allocation_granule(&self) -> u32 {
        let wave64 = if self.has(Feature::LargeVgprFile) {
            12
        } else if self.has(Feature::CoarseVgprGranule) {
            8
        } else {
            4
        };
        wave64 * 64 / self.wave_size()
    }

    /// The unit in which a kernel descriptor counts VGPRs.
    pub const fn vgpr_descriptor_granule(&self) -> u32 {
        let wave64 =
            if self.has(Feature::UnifiedRegisterFile) || self.has(Feature::Vgprs1024) { 8 } else { 4 };
        wave64 * 64 / self.wave_size()
    }

    /// The unit in which a kernel descriptor counts SGPRs. From gfx10 on, it holds 0.
    pub const fn sgpr_descriptor_granule(&self) -> u32 {
        8
    }

    pub fn max_waves_per_simd(&self) -> u32 {
        if self.has(Feature::UnifiedRegisterFile) {
            8
        } else if self.has(Feature::SixteenWavesPerSimd) {
            16
        } else if self.has(Feature::Rdna) {
            20
        } else {
            10
        }
    }

    pub const fn max_workgroup_size(&self) -> u32 {
        1024
    }

    /// The bytes of LDS that one workgroup can have.
    pub fn lds_size(&self) -> u32 {
        if self.has(Feature::Lds320Kib) {
            320 * KIB
        } else if self.has(Feature::Lds160Kib) {
            160 * KIB
        } else if self.has(Feature::Lds32Kib) {
            32 * KIB
        } else {
            64 * KIB
        }
    }

    /// LDS is allocated in multiples of this many bytes.
    pub fn lds_allocation_granule(&self) -> u32 {
        if self.has(Feature::Lds320Kib) {
            2048
        } else if self.has(Feature::Lds160Kib) {
            1280
        } else if self.has(Feature::FineLdsGranule) {
            256
        } else if self.has(Feature::SixteenWavesPerSimd) {
            1024
        } else {
            512
        }
    }

    /// Whether a workgroup spreads over both compute units of a workgroup processor.
    pub fn wgp_mode(&self) -> bool {
        self.has(Feature::Rdna) && !self.has(Feature::CuMode)
    }

    /// The SIMDs that share one LDS.
    fn simds_per_unit(&self) -> u32 {
        if self.has(Feature::TwoSimdsPerCu) && !self.wgp_mode() { 2 } else { 4 }
    }

    /// Waves per SIMD when each has `vgprs`, which includes AGPRs where they share the file.
    pub fn occupancy_with_vgprs(&self, vgprs: u32) -> u32 {
        let granule = self.vgpr_allocation_granule();
        (self.vgprs_per_simd() / granule / vgprs.max(1).div_ceil(granule)).clamp(1, self.max_waves_per_simd())
    }

    /// Waves per SIMD when each has `sgprs`, which includes [`Self::extra_sgprs`].
    pub fn occupancy_with_sgprs(&self, sgprs: u32) -> u32 {
        let most = self.max_waves_per_simd();
        if !self.has(Feature::AllocatedSgprs) {
            most
        } else if self.has(Feature::LargeSgprFile) {
            (800 / sgprs.max(1)).clamp(7, most)
        } else {
            (512 / sgprs.max(1).div_ceil(8) / 8).clamp(5, most)
        }
    }

    /// Waves per SIMD when each workgroup has `lds` bytes and `workgroup_size` work-items.
    pub fn occupancy_with_lds(&self, lds: u32, workgroup_size: u32) -> u32 {
        let units = if self.wgp_mode() { 2 } else { 1 };
        let waves = workgroup_size.max(1).div_ceil(self.wave_size());
        let slots = self.max_waves_per_simd() * self.simds_per_unit();
        // A workgroup of one wave needs no barrier.
        let barriers = if waves == 1 { slots } else { 16 * units };
        let workgroups = (slots / waves).min(barriers).min(self.lds_size() * units / lds.max(1));
        (workgroups * waves).div_ceil(self.simds_per_unit()).clamp(1, self.max_waves_per_simd())
    }

    /// The most VGPRs that leave room for `waves` waves per SIMD.
    pub fn max_vgprs_for_occupancy(&self, waves: u32) -> u32 {
        let granule = self.vgpr_allocation_granule();
        (self.vgprs_per_simd() / waves.max(1) / granule * granule).min(self.max_vgprs_per_wave())
    }

    /// Waves per SIMD.
    pub fn occupancy(&self, vgprs: u32, sgprs: u32, lds: u32, workgroup_size: u32) -> u32 {
        self.occupancy_and_limit(vgprs, sgprs, lds, workgroup_size).0
    }

    pub fn occupancy_and_limit(&self, vgprs: u32, sgprs: u32, lds: u32, workgroup_size: u32) -> (u32, Limit) {
        [
            (self.occupancy_with_lds(0, workgroup_size), Limit::WorkgroupSize),
            (self.occupancy_with_vgprs(vgprs), Limit::Vgprs),
            (self.occupancy_with_sgprs(sgprs), Limit::Sgprs),
            (self.occupancy_with_lds(lds, workgroup_size), Limit::Lds),
        ]
        .into_iter()
        .fold((self.max_waves_per_simd(), Limit::Hardware), |least, next| {
            if next.0 < least.0 { next } else { least }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn occupancy_names_its_limit() {
        let rdna3 = Target::new("gfx1100", "").unwrap();
        assert_eq!(rdna3.occupancy_and_limit(96, 100, 0, 256), (16, Limit::Hardware));
        assert_eq!(rdna3.occupancy_and_limit(97, 100, 0, 256), (12, Limit::Vgprs));
        assert_eq!(rdna3.occupancy_and_limit(32, 100, 65536, 256), (4, Limit::Lds));
        assert_eq!(rdna3.max_vgprs_for_occupancy(12), 120);
        let cdna3 = Target::new("gfx942", "").unwrap();
        assert_eq!(cdna3.occupancy_and_limit(64, 102, 0, 256), (7, Limit::Sgprs));
        assert_eq!(cdna3.occupancy_and_limit(257, 16, 0, 256), (1, Limit::Vgprs));
    }
}
