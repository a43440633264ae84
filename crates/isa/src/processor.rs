//! Every processor, as data.

use crate::TargetError;
use crate::feature::Feature::{self, *};
use crate::feature::FeatureSet;
use crate::instruction_set::InstructionSet;

#[derive(PartialEq, Eq, Hash, Debug)]
pub struct Processor {
    pub name: &'static str,
    /// The low byte of an ELF header's `e_flags`.
    pub elf_mach: u8,
    /// The version of a generic processor, such as `gfx11-generic`, and 0 for any other.
    pub generic_version: u8,
    pub instruction_set: InstructionSet,
    pub(crate) features: FeatureSet,
}

impl Processor {
    pub const ALL: &[Processor] = &PROCESSORS;

    /// Finds a processor by its name or by a product's code name, such as `fiji`.
    pub fn from_name(name: &str) -> Option<&'static Self> {
        let name = CODE_NAMES.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, name)| name);
        Self::ALL.iter().find(|processor| processor.name == name)
    }

    /// The processor that a triple's architecture names, such as `amdgpu9.42`. A family such as
    /// `amdgpu11.7` gives its generic processor, or else its oldest member. `amdgcn` and `amdgpu` give none.
    pub fn from_triple(triple: &str) -> Result<Option<&'static Self>, TargetError> {
        let architecture = triple.split('-').next().unwrap_or_default();
        let name = match architecture.strip_prefix("amdgpu") {
            None | Some("") => return Ok(None),
            Some("6") => "gfx600".into(),
            Some("7") => "gfx700".into(),
            Some("8") => "gfx801".into(),
            Some("10") => "gfx10-1-generic".into(),
            Some(version) => match version.split_once('.') {
                Some((major, chip)) if chip.len() > 1 => {
                    format!("gfx{major}{}", chip.replace('s', "-strict"))
                }
                _ => format!("gfx{}-generic", version.replace('.', "-")),
            },
        };
        match Self::from_name(&name) {
            None if is_gfx13(&name) => Err(TargetError::Gfx13(architecture.into())),
            None => Err(TargetError::UnknownArchitecture(architecture.into())),
            found => Ok(found),
        }
    }

    /// The architecture of a triple for which [`Self::from_triple`] gives this processor.
    pub fn triple_architecture(&self) -> String {
        let digits = &self.name["gfx".len()..];
        if let Some(family) = digits.strip_suffix("-generic") {
            return format!("amdgpu{}", family.replace('-', "."));
        }
        let [major, minor, stepping] = self.version();
        let strict = if digits.ends_with("-strict") { "s" } else { "" };
        format!("amdgpu{major}.{minor}{stepping:x}{strict}")
    }

    pub fn from_elf_mach(mach: u8) -> Option<&'static Self> {
        Self::ALL.iter().find(|processor| processor.elf_mach == mach)
    }

    /// The other names that [`Self::from_name`] takes for this processor.
    pub fn code_names(&self) -> impl Iterator<Item = &'static str> {
        CODE_NAMES.iter().filter(|(_, name)| *name == self.name).map(|(alias, _)| *alias)
    }

    /// Major, minor and stepping. A generic processor has those of its oldest member.
    pub fn version(&self) -> [u32; 3] {
        let digits = &self.name["gfx".len()..];
        if self.generic_version != 0 {
            let mut parts = digits.split('-').map(|part| part.parse().unwrap_or(0));
            return [parts.next().unwrap_or(0), parts.next().unwrap_or(0), 0];
        }
        let number = u32::from_str_radix(digits.trim_end_matches("-strict"), 16).unwrap_or(0);
        [(number >> 12) * 10 + (number >> 8 & 15), number >> 4 & 15, number & 15]
    }
}

pub(crate) fn is_gfx13(name: &str) -> bool {
    name.starts_with("gfx13")
}

/// `extra` is what it has beyond the features of its whole instruction set.
const fn chip(
    name: &'static str,
    elf_mach: u8,
    instruction_set: InstructionSet,
    extra: &[Feature],
) -> Processor {
    let features = FeatureSet::new(instruction_set, extra);
    let generic_version = features.has(RequiresCov6) as u8;
    Processor { name, elf_mach, generic_version, instruction_set, features }
}

const PROCESSORS: [Processor; 60] = {
    use InstructionSet::*;
    [
        chip("gfx600", 0x20, Gfx600, &[FastFma, HalfRate64]),
        chip("gfx601", 0x21, Gfx600, &[]),
        chip("gfx602", 0x3a, Gfx600, &[]),
        chip("gfx700", 0x22, Gfx700, &[]),
        chip("gfx701", 0x23, Gfx700, &[FastFma, HalfRate64]),
        chip("gfx702", 0x24, Gfx700, &[LdsBanks16, FastFma]),
        chip("gfx703", 0x25, Gfx700, &[LdsBanks16]),
        chip("gfx704", 0x26, Gfx700, &[]),
        chip("gfx705", 0x3b, Gfx700, &[LdsBanks16]),
        chip("gfx801", 0x28, Gfx800, &[XnackSupport, UnpackedD16, FastFma, HalfRate64]),
        chip("gfx802", 0x29, Gfx800, &[UnpackedD16, SgprInitBug]),
        chip("gfx803", 0x2a, Gfx800, &[UnpackedD16]),
        chip("gfx805", 0x3c, Gfx800, &[UnpackedD16, SgprInitBug]),
        chip("gfx810", 0x2b, Gfx800, &[XnackSupport, LdsBanks16]),
        chip("gfx900", 0x2c, Gfx900, &[]),
        chip("gfx902", 0x2d, Gfx900, &[]),
        chip("gfx904", 0x2e, Gfx904, &[]),
        chip("gfx906", 0x2f, Gfx906, &[]),
        chip("gfx908", 0x30, Gfx908, &[]),
        chip("gfx909", 0x31, Gfx900, &[]),
        chip("gfx90a", 0x3f, Gfx90a, &[]),
        chip("gfx90c", 0x32, Gfx900, &[]),
        chip("gfx942", 0x4c, Gfx942, &[]),
        chip("gfx950", 0x4f, Gfx950, &[]),
        chip("gfx1010", 0x33, Gfx1010, &[]),
        chip("gfx1011", 0x34, Gfx1011, &[]),
        chip("gfx1012", 0x35, Gfx1011, &[]),
        chip("gfx1013", 0x42, Gfx1013, &[]),
        chip("gfx1030", 0x36, Gfx1030, &[]),
        chip("gfx1031", 0x37, Gfx1030, &[]),
        chip("gfx1032", 0x38, Gfx1030, &[]),
        chip("gfx1033", 0x39, Gfx1030, &[]),
        chip("gfx1034", 0x3e, Gfx1030, &[]),
        chip("gfx1035", 0x3d, Gfx1030, &[]),
        chip("gfx1036", 0x45, Gfx1030, &[]),
        chip("gfx1100", 0x41, Gfx1100, &[LargeVgprFile, UserSgprInit16Bug]),
        chip("gfx1101", 0x46, Gfx1100, &[LargeVgprFile]),
        chip("gfx1102", 0x47, Gfx1100, &[UserSgprInit16Bug]),
        chip("gfx1103", 0x44, Gfx1100, &[]),
        chip("gfx1150", 0x43, Gfx1150, &[DualIssueAfterDppHazard]),
        chip("gfx1151", 0x4a, Gfx1150, &[LargeVgprFile]),
        chip("gfx1152", 0x55, Gfx1150, &[]),
        chip("gfx1153", 0x58, Gfx1150, &[]),
        chip("gfx1154", 0x57, Gfx1150, &[UnusedSourcesAreZero]),
        chip("gfx1170", 0x5d, Gfx1170, &[]),
        chip("gfx1171", 0x5e, Gfx1170, &[]),
        chip("gfx1172", 0x5c, Gfx1170, &[]),
        chip("gfx1200", 0x48, Gfx1200, &[]),
        chip("gfx1201", 0x4e, Gfx1200, &[]),
        chip("gfx1250-strict", 0xeb, Gfx1250Strict, &[]),
        chip("gfx1250", 0x49, Gfx1250, &[]),
        chip("gfx1251", 0x5a, Gfx1251, &[]),
        chip("gfx9-generic", 0x51, Gfx9Generic, &[]),
        chip("gfx9-4-generic", 0x5f, Gfx94Generic, &[]),
        chip("gfx10-1-generic", 0x52, Gfx1010, &[RequiresCov6]),
        chip("gfx10-3-generic", 0x53, Gfx1030, &[RequiresCov6]),
        chip(
            "gfx11-generic",
            0x54,
            Gfx1100,
            &[RequiresCov6, UserSgprInit16Bug, RequiredExportPriority, DualIssueAfterDppHazard],
        ),
        chip("gfx11-7-generic", 0x62, Gfx1170, &[RequiresCov6]),
        chip("gfx12-generic", 0x59, Gfx1200, &[RequiresCov6]),
        chip("gfx12-5-generic", 0x5b, Gfx125Generic, &[]),
    ]
};

#[rustfmt::skip]
const CODE_NAMES: [(&str, &str); 20] = [
    ("generic", "gfx600"), ("generic-hsa", "gfx700"), ("tahiti", "gfx600"), ("pitcairn", "gfx601"),
    ("verde", "gfx601"), ("hainan", "gfx602"), ("oland", "gfx602"), ("kaveri", "gfx700"),
    ("hawaii", "gfx701"), ("kabini", "gfx703"), ("mullins", "gfx703"), ("bonaire", "gfx704"),
    ("carrizo", "gfx801"), ("iceland", "gfx802"), ("tonga", "gfx802"), ("fiji", "gfx803"),
    ("polaris10", "gfx803"), ("polaris11", "gfx803"), ("tongapro", "gfx805"), ("stoney", "gfx810"),
];
