//! A target: a processor with a wave size and a set of features.

use std::fmt;

use crate::feature::FeatureSet;
use crate::processor::is_gfx13;
use crate::{Feature, Generation, InstructionSet, Processor, TargetError, nearest};

/// How code depends on XNACK replay or on SRAM error correction.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Setting {
    Unsupported,
    /// The code runs either way.
    Any,
    Off,
    On,
}

impl Setting {
    /// Whether the code must be ready to find it switched on.
    pub const fn may_be_on(self) -> bool {
        matches!(self, Self::Any | Self::On)
    }

    const fn from_bits(bits: u32) -> Self {
        [Self::Unsupported, Self::Any, Self::Off, Self::On][bits as usize & 3]
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Target {
    features: FeatureSet,
    processor: u8,
    instruction_set: InstructionSet,
    generation: Generation,
    xnack: Setting,
    sramecc: Setting,
}

const ELF_XNACK_SHIFT: u32 = 8;
const ELF_SRAMECC_SHIFT: u32 = 10;
const ELF_GENERIC_VERSION_SHIFT: u32 = 24;

/// Features that choose a mode. The others describe the chip, and can only be restated.
const MODES: [Feature; 6] = [
    Feature::UnusedSourcesAreZero,
    Feature::CuMode,
    Feature::TgSplit,
    Feature::True16,
    Feature::EnableFlatScratch,
    Feature::UnalignedAccessMode,
];

impl Target {
    /// `cpu` is a processor or a target id such as `gfx90a:xnack-`; `mattr` is like `+cumode,-xnack`.
    pub fn new(cpu: &str, mattr: &str) -> Result<Self, TargetError> {
        let mut parts = cpu.split(':');
        let name = parts.next().unwrap_or_default();
        if is_gfx13(name) {
            return Err(TargetError::Gfx13(name.into()));
        }
        let processor = Processor::from_name(name).ok_or_else(|| TargetError::UnknownProcessor {
            name: name.into(),
            nearest: nearest(name, Processor::ALL.iter().map(|processor| processor.name)),
        })?;
        let mut target = Self::from_processor(processor);
        for part in parts {
            match part.strip_suffix(['+', '-']) {
                Some(name @ ("xnack" | "sramecc")) => target.switch(name, part.ends_with('+'))?,
                _ => return Err(TargetError::BadTargetId(part.into())),
            }
        }
        let attributes = || mattr.split(',').map(str::trim).filter(|attribute| !attribute.is_empty());
        if ["+wavefrontsize32", "+wavefrontsize64"].iter().all(|size| attributes().any(|a| a == *size)) {
            return Err(TargetError::BothWaveSizes);
        }
        for attribute in attributes() {
            target.switch(
                attribute.strip_prefix(['+', '-']).unwrap_or(attribute),
                !attribute.starts_with('-'),
            )?;
        }
        Ok(target)
    }

    /// The processor with its default wave size and features.
    pub fn from_processor(processor: &Processor) -> Self {
        let setting =
            |support| if processor.features.has(support) { Setting::Any } else { Setting::Unsupported };
        let index = Processor::ALL.iter().position(|other| other.elf_mach == processor.elf_mach);
        Self {
            features: processor.features,
            processor: index.unwrap_or_default() as u8,
            instruction_set: processor.instruction_set,
            generation: processor.instruction_set.generation(),
            xnack: setting(Feature::XnackSupport),
            sramecc: setting(Feature::SrameccSupport),
        }
    }

    /// The target of a code object of version 4 or later, in its default wave size.
    pub fn from_elf_flags(flags: u32) -> Result<Self, TargetError> {
        let processor =
            Processor::from_elf_mach(flags as u8).ok_or(TargetError::UnknownElfMach(flags as u8))?;
        let is_always_on = processor.features.has(Feature::XnackAlwaysOn);
        Ok(Self {
            xnack: if is_always_on { Setting::Any } else { Setting::from_bits(flags >> ELF_XNACK_SHIFT) },
            sramecc: Setting::from_bits(flags >> ELF_SRAMECC_SHIFT),
            ..Self::from_processor(processor)
        })
    }

    /// Applies one `+name` or `-name`.
    pub fn switch(&mut self, name: &str, on: bool) -> Result<(), TargetError> {
        let processor = self.processor().name;
        let unsupported = |feature| Err(TargetError::Unsupported { processor, feature });
        if name == "xnack" && self.has(Feature::XnackAlwaysOn) {
            return if on { Ok(()) } else { Err(TargetError::Required { processor, feature: "xnack" }) };
        }
        if let "xnack" | "sramecc" = name {
            let (setting, feature) =
                if name == "xnack" { (&mut self.xnack, "xnack") } else { (&mut self.sramecc, "sramecc") };
            match (*setting, on) {
                (Setting::Unsupported, true) => return unsupported(feature),
                (Setting::Unsupported, false) => {}
                _ => *setting = if on { Setting::On } else { Setting::Off },
            }
            return Ok(());
        }
        let feature = Feature::from_name(name).ok_or_else(|| TargetError::UnknownFeature {
            name: name.into(),
            nearest: nearest(name, Feature::ALL.iter().filter_map(|f| f.name()).chain(["xnack", "sramecc"])),
        })?;
        let name = feature.name().expect("it was found by its name");
        match feature {
            Feature::Wave32 | Feature::Wave64 if on => {
                let size = if feature == Feature::Wave32 { 32 } else { 64 };
                if !self.supports_wave_size(size) {
                    return unsupported(name);
                }
                *self = self.with_wave_size(size);
            }
            // Switching one size off only makes way for switching the other on.
            Feature::Wave32 | Feature::Wave64 => {}
            Feature::True16 if on && !self.has(Feature::True16Encoding) => {
                return unsupported(name);
            }
            _ if MODES.contains(&feature) => self.features.set(feature, on),
            _ if self.has(feature) == on => {}
            _ if on => return unsupported(name),
            _ => return Err(TargetError::Required { processor, feature: name }),
        }
        Ok(())
    }

    pub fn supports_wave_size(&self, size: u32) -> bool {
        match size {
            32 => self.has(Feature::Rdna),
            64 => !self.has(Feature::Wave32Only),
            _ => false,
        }
    }

    /// The same target with 32 or 64 lanes, as a kernel descriptor chooses.
    #[must_use]
    pub fn with_wave_size(self, size: u32) -> Self {
        self.with_feature(Feature::Wave32, size == 32).with_feature(Feature::Wave64, size != 32)
    }

    /// The same target with one feature changed, unchecked.
    #[must_use]
    pub fn with_feature(mut self, feature: Feature, on: bool) -> Self {
        self.features.set(feature, on);
        self
    }

    #[inline]
    pub fn processor(&self) -> &'static Processor {
        &Processor::ALL[usize::from(self.processor)]
    }

    #[inline]
    pub const fn generation(&self) -> Generation {
        self.generation
    }

    #[inline]
    pub const fn instruction_set(&self) -> InstructionSet {
        self.instruction_set
    }

    #[inline]
    pub const fn has(&self, feature: Feature) -> bool {
        self.features.has(feature)
    }

    #[inline]
    pub const fn wave_size(&self) -> u32 {
        if self.has(Feature::Wave32) { 32 } else { 64 }
    }

    /// The number of SGPRs in a lane mask.
    #[inline]
    pub const fn mask_len(&self) -> u8 {
        if self.has(Feature::Wave32) { 1 } else { 2 }
    }

    #[inline]
    pub const fn xnack(&self) -> Setting {
        self.xnack
    }

    #[inline]
    pub const fn sramecc(&self) -> Setting {
        self.sramecc
    }

    /// `e_flags` of a code object of version 4 or later.
    pub fn elf_flags(&self) -> u32 {
        let processor = self.processor();
        let xnack = if self.has(Feature::XnackAlwaysOn) { Setting::Unsupported } else { self.xnack };
        u32::from(processor.elf_mach)
            | (xnack as u32) << ELF_XNACK_SHIFT
            | (self.sramecc as u32) << ELF_SRAMECC_SHIFT
            | u32::from(processor.generic_version) << ELF_GENERIC_VERSION_SHIFT
    }

    /// The target id without a triple, such as `gfx90a:sramecc+:xnack-`.
    pub fn id(&self) -> String {
        self.to_string()
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.processor().name)?;
        for (name, setting) in [("sramecc", self.sramecc), ("xnack", self.xnack)] {
            match setting {
                Setting::On => write!(f, ":{name}+")?,
                Setting::Off => write!(f, ":{name}-")?,
                Setting::Any | Setting::Unsupported => {}
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn target_ids_round_trip_through_elf_flags() {
        let target = Target::new("gfx90a:xnack-", "+sramecc").unwrap();
        assert_eq!(target.id(), "gfx90a:sramecc+:xnack-");
        assert_eq!(target.elf_flags(), 0xe3f);
        assert_eq!(Target::from_elf_flags(0xe3f), Ok(target));
        assert_eq!(Target::new("gfx11-generic", "").unwrap().elf_flags(), 0x0100_0054);
    }

    #[test]
    fn replay_that_is_always_on_has_no_setting() {
        let target = Target::new("gfx1250-strict", "").unwrap();
        assert!(target.xnack().may_be_on());
        assert_eq!(target.elf_flags(), 0x4eb);
        assert_eq!(Target::from_elf_flags(0x4eb), Ok(target));
        assert!(Target::new("gfx12-5-generic:xnack-", "").is_err());
    }

    #[test]
    fn wave_sizes_follow_the_processor() {
        let size = |cpu, mattr| Target::new(cpu, mattr).map(|target| target.wave_size()).ok();
        assert_eq!(size("gfx1100", ""), Some(32));
        assert_eq!(size("gfx1100", "-wavefrontsize32,+wavefrontsize64"), Some(64));
        assert_eq!(size("fiji", ""), Some(64));
        assert_eq!(size("gfx942", "+wavefrontsize32"), None);
        assert_eq!(size("gfx1100", "+wavefrontsize32,+wavefrontsize64"), None);
    }

    #[test]
    fn unknown_names_get_a_suggestion() {
        let message = |cpu, mattr| Target::new(cpu, mattr).unwrap_err().to_string();
        assert_eq!(message("gfx110", ""), "unknown processor 'gfx110'; did you mean 'gfx1100'?");
        assert_eq!(message("gfx1100", "+cu-mode"), "unknown feature 'cu-mode'; did you mean 'cumode'?");
    }

    #[test]
    fn versions_come_from_names() {
        let version = |name| Processor::from_name(name).unwrap().version();
        assert_eq!([version("gfx90a"), version("gfx1151")], [[9, 0, 10], [11, 5, 1]]);
        assert_eq!(version("gfx10-3-generic"), [10, 3, 0]);
        assert_eq!(version("gfx1250-strict"), [12, 5, 0]);
    }

    #[test]
    fn versioned_triples_name_processors() {
        let name = |triple| Processor::from_triple(triple).unwrap().map(|processor| processor.name);
        assert_eq!(name("amdgcn-amd-amdhsa"), None);
        assert_eq!(name("amdgpu-amd-amdhsa"), None);
        assert_eq!(name("amdgpu9.0a-amd-amdhsa"), Some("gfx90a"));
        assert_eq!(name("amdgpu12.50s-amd-amdhsa"), Some("gfx1250-strict"));
        assert_eq!(name("amdgpu11.7"), Some("gfx11-7-generic"));
        assert_eq!(name("amdgpu12"), Some("gfx12-generic"));
        assert_eq!(name("amdgpu8"), Some("gfx801"));
        assert!(Processor::from_triple("amdgpu9.99-amd-amdhsa").is_err());
        for processor in Processor::ALL {
            assert_eq!(Processor::from_triple(&processor.triple_architecture()), Ok(Some(processor)));
        }
    }

    #[test]
    fn gfx13_is_said_to_be_unsupported() {
        let processors = ["gfx1310", "gfx13-generic"].map(|name| Target::new(name, "").unwrap_err());
        let triples =
            ["amdgpu13", "amdgpu13.10-amd-amdhsa"].map(|name| Processor::from_triple(name).unwrap_err());
        for error in processors.iter().chain(&triples) {
            assert!(error.to_string().ends_with("gfx13, which is not supported yet"), "{error}");
        }
    }
}
