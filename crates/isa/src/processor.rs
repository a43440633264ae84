//! Every processor, as data.

use crate::TargetError;
use crate::feature::Feature::*;
use crate::feature::FeatureSet;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Generation {
    Gfx6,
    Gfx7,
    Gfx8,
    Gfx9,
    Gfx10,
    Gfx11,
    Gfx12,
}

/// Processors that have the same instructions with the same opcodes: a column of the table.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
#[repr(u8)]
pub enum InstructionSet {
    Gfx600,
    Gfx700,
    Gfx800,
    Gfx9Generic,
    Gfx900,
    Gfx904,
    Gfx906,
    Gfx908,
    Gfx90a,
    Gfx94Generic,
    Gfx942,
    Gfx950,
    Gfx1010,
    Gfx1013,
    Gfx1011,
    Gfx1030,
    Gfx1100,
    Gfx1150,
    Gfx1170,
    Gfx1200,
    Gfx125Generic,
    Gfx1250Strict,
    Gfx1250,
    Gfx1251,
}

impl InstructionSet {
    pub const fn generation(self) -> Generation {
        use InstructionSet::*;
        match self {
            Gfx600 => Generation::Gfx6,
            Gfx700 => Generation::Gfx7,
            Gfx800 => Generation::Gfx8,
            Gfx9Generic | Gfx900 | Gfx904 | Gfx906 | Gfx908 | Gfx90a | Gfx94Generic | Gfx942 | Gfx950 => {
                Generation::Gfx9
            }
            Gfx1010 | Gfx1013 | Gfx1011 | Gfx1030 => Generation::Gfx10,
            Gfx1100 | Gfx1150 | Gfx1170 => Generation::Gfx11,
            Gfx1200 | Gfx125Generic | Gfx1250Strict | Gfx1250 | Gfx1251 => Generation::Gfx12,
        }
    }
}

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

const fn chip(
    name: &'static str,
    elf_mach: u8,
    instruction_set: InstructionSet,
    features: FeatureSet,
) -> Processor {
    let generic_version = features.has(RequiresCov6) as u8;
    Processor { name, elf_mach, generic_version, instruction_set, features }
}

#[rustfmt::skip]
const GFX6: FeatureSet = FeatureSet::EMPTY.with(&[Wave64, Movrel, Gds, Gws, ImageInsts, ExtendedImageInsts,
    SMemTime, TrigReducedRange, MadMacF32, Dx10ClampAndIeeeMode, ManualWaitStates, ScalarLoadSgprHazard]);
const GFX7: FeatureSet =
    GFX6.with(&[CiInsts, FlatAddressSpace, UnalignedBufferAccess]).without(&[ScalarLoadSgprHazard]);
#[rustfmt::skip]
const GFX8: FeatureSet = GFX7.with(&[Gfx8Insts, Insts16Bit, Inv2Pi, IntClamp, Sdwa, Dpp, VgprIndexMode,
    ScalarStores, UnpackedD16, SMemRealTime, FastDenormalF32]);
#[rustfmt::skip]
const GFX9: FeatureSet = GFX8.with(&[XnackSupport, Gfx9Insts, Vop3p, AddNoCarry, ApertureRegs,
    FlatGlobalInsts, FlatScratchInsts, FlatInstOffsets, UnalignedDsAccess, UnalignedScratchAccess,
    VmemToLdsLoad, FastFma, MadMix, NegativeScratchOffsetBug]).without(&[Movrel, UnpackedD16,
    TrigReducedRange]);
#[rustfmt::skip]
const GFX906: FeatureSet = GFX9.with(&[SrameccSupport, HalfRate64, FmaMix, DlInsts, Dot1, Dot2, Dot7,
    Dot10]).without(&[MadMix]);
const GFX908: FeatureSet = GFX906
    .with(&[Mai, Dot3, Dot4, Dot5, Dot6, AtomicFaddNoRtn, MfmaInlineLiteralBug])
    .with(&[AgprMoveHazards]);
#[rustfmt::skip]
const GFX90A: FeatureSet = GFX908.with(&[Gfx90aInsts, AlignedVgprs, PackedTid, KernargPreload, PackedFp32,
    Dpp64, BackOffBarrier, FullRate64, AtomicFaddRtn, AtomicBufferGlobalPkAddF16, Shift64HighRegisterBug,
    F64MfmaMemoryHazard]).without(&[Gds, ExtendedImageInsts, HalfRate64, MfmaInlineLiteralBug])
    .with(&[DotResultHazard])
    .without(&[AgprMoveHazards]);
#[rustfmt::skip]
const GFX942: FeatureSet = GFX90A.with(&[Gfx940Insts, ArchitectedFlatScratch, Fp8Insts, Fp8Conversion,
    Xf32Insts, AtomicDsPkAdd16, AtomicFlatPkAdd16, AtomicGlobalPkAddBf16, FineGrainedRemoteAtomics,
    AtomicFaddDenormals, WideStoreSoffsetHazard]).without(&[ImageInsts, MadMacF32, F64MfmaMemoryHazard])
    .with(&[VectorForwardingHazards]);
#[rustfmt::skip]
const GFX950: FeatureSet = GFX942.with(&[Gfx950Insts, Dot12, Dot13, Bf16Conversion, Bitop3, Prng,
    Permlane16Swap, Permlane32Swap, PackedFmaHighBroadcastBug]).without(&[Xf32Insts])
    .with(&[SlowMfmaResults]);
#[rustfmt::skip]
const GFX10: FeatureSet = GFX9.with(&[Wave32, Gfx10Insts, Vop3Literal, Dpp8, Movrel, Vscnt, BackOffBarrier,
    Nsa, FmaMix, DlInsts, NegativeUnalignedScratchOffsetBug, FlatSegmentOffsetBug, LdsMisalignedBug,
    LdsBranchVmemWarHazard, SmemToVectorWriteHazard, VmemToScalarWriteHazard, VcmpxExecWarHazard,
    VcmpxPermlaneHazard, NsaToVmemBug, NsaClauseBug, Offset3fBug]).without(&[Wave64, VgprIndexMode, MadMix,
    NegativeScratchOffsetBug])
    .with(&[AtomicToDenormModeHazard])
    .without(&[ManualWaitStates]);
const GFX1011: FeatureSet = GFX10.with(&[Dot1, Dot2, Dot5, Dot6, Dot7, Dot10]);
#[rustfmt::skip]
const GFX103: FeatureSet = GFX1011.with(&[Gfx103Insts]).without(&[XnackSupport, ScalarStores, MadMacF32,
    NegativeUnalignedScratchOffsetBug, FlatSegmentOffsetBug, LdsMisalignedBug, LdsBranchVmemWarHazard,
    SmemToVectorWriteHazard, VmemToScalarWriteHazard, VcmpxExecWarHazard, VcmpxPermlaneHazard, NsaToVmemBug,
    NsaClauseBug, Offset3fBug]);
#[rustfmt::skip]
const GFX11: FeatureSet = GFX103.with(&[Gfx11Insts, PackedTid, ArchitectedFlatScratch, Vopd, True16,
    True16Encoding, PartialNsa, Dot8, Dot9, Dot12, AtomicFaddRtn, AtomicFaddNoRtn, AtomicFaddDenormals,
    TransUseHazard, MadIntraForwardBug, VcmpxPermlaneHazard, PrivTrap2NopBug,
    DualIssueParityHazard]).without(&[Sdwa, VmemToLdsLoad, SMemRealTime, SMemTime, Dot1, Dot2, Dot6])
    .with(&[PartialForwardingHazard, MaskWriteHazard, WmmaFactorHazard])
    .without(&[AtomicToDenormModeHazard]);
#[rustfmt::skip]
const GFX115: FeatureSet = GFX11.with(&[SaluFloat, DppSrc1Sgpr,
    RequiredExportPriority]).without(&[TransUseHazard, MadIntraForwardBug, PrivTrap2NopBug]);
/// Its dual issue has gfx12's rule for two moves, so it is given the hazards of both generations.
#[rustfmt::skip]
const GFX117: FeatureSet = GFX115.with(&[Gfx117Insts, Wmma128b, DualMovesShareBanks, Dot11, Fp8Conversion,
    UnusedSourcesAreZero, DualIssueOverwriteHazard]).without(&[Dx10ClampAndIeeeMode, Dot5,
    RequiredExportPriority]);
#[rustfmt::skip]
const GFX12: FeatureSet = GFX115.with(&[Gfx12Insts, LargeVgprFile, ArchitectedSgprs, PseudoScalarTrans,
    ScalarDwordx3Loads, RestrictedSoffset, Dot11, Fp8Conversion, AtomicBufferGlobalPkAddF16,
    AtomicDsPkAdd16, AtomicFlatPkAdd16, AtomicGlobalPkAddBf16, FineGrainedRemoteAtomics,
    WaitsBeforeSystemStores, DualIssueOverwriteHazard, Wmma128b, DualMovesShareBanks]).without(&[True16,
    Gds, Gws, Dot5, Dx10ClampAndIeeeMode, RequiredExportPriority, DualIssueParityHazard])
    .with(&[SgprReadHazard])
    .without(&[PartialForwardingHazard, MaskWriteHazard]);
#[rustfmt::skip]
const GFX125: FeatureSet = GFX12.with(&[CuMode, XnackSupport, SrameccSupport, Gfx1250Insts, AlignedVgprs,
    Vgprs1024, KernargPreload, PackedFp32, Literals64, WaitXcnt, Clusters, Bf16Conversion, Bitop3, Prng,
    Permlane16Swap, InitialUnclausedVmem, UnorderedCacheOperations, TensorQueueBug, GetregNeedsWait,
    Bf16InlineConstantIsHigh]).without(&[LargeVgprFile, BackOffBarrier, ImageInsts, ExtendedImageInsts, Nsa,
    PartialNsa, Dot9, Dot10, Dot11, Dot12, WaitsBeforeSystemStores])
    .with(&[CoexecutionHazards])
    .without(&[SgprReadHazard, WmmaFactorHazard]);
const GFX1250: FeatureSet = GFX125.with(&[NoSleepForever, PermPk16Hazard]);
const GFX1250_STRICT: FeatureSet =
    GFX1250.with(&[True16, UnusedSourcesAreZero, XnackAlwaysOn, AlignedLdsPairs, Block16ConversionBug]);

#[rustfmt::skip]
const PROCESSORS: [Processor; 60] = {
    use InstructionSet::*;
    [
        chip("gfx600", 0x20, Gfx600, GFX6.with(&[FastFma, HalfRate64])),
        chip("gfx601", 0x21, Gfx600, GFX6),
        chip("gfx602", 0x3a, Gfx600, GFX6),
        chip("gfx700", 0x22, Gfx700, GFX7),
        chip("gfx701", 0x23, Gfx700, GFX7.with(&[FastFma, HalfRate64])),
        chip("gfx702", 0x24, Gfx700, GFX7.with(&[LdsBanks16, FastFma])),
        chip("gfx703", 0x25, Gfx700, GFX7.with(&[LdsBanks16])),
        chip("gfx704", 0x26, Gfx700, GFX7),
        chip("gfx705", 0x3b, Gfx700, GFX7.with(&[LdsBanks16])),
        chip("gfx801", 0x28, Gfx800, GFX8.with(&[XnackSupport, FastFma, HalfRate64])),
        chip("gfx802", 0x29, Gfx800, GFX8.with(&[SgprInitBug])),
        chip("gfx803", 0x2a, Gfx800, GFX8),
        chip("gfx805", 0x3c, Gfx800, GFX8.with(&[SgprInitBug])),
        chip("gfx810", 0x2b, Gfx800, GFX8.with(&[XnackSupport, LdsBanks16]).without(&[UnpackedD16])),
        chip("gfx900", 0x2c, Gfx900, GFX9),
        chip("gfx902", 0x2d, Gfx900, GFX9),
        chip("gfx904", 0x2e, Gfx904, GFX9.with(&[FmaMix]).without(&[MadMix])),
        chip("gfx906", 0x2f, Gfx906, GFX906),
        chip("gfx908", 0x30, Gfx908, GFX908),
        chip("gfx909", 0x31, Gfx900, GFX9),
        chip("gfx90a", 0x3f, Gfx90a, GFX90A),
        chip("gfx90c", 0x32, Gfx900, GFX9),
        chip("gfx942", 0x4c, Gfx942, GFX942),
        chip("gfx950", 0x4f, Gfx950, GFX950),
        chip("gfx1010", 0x33, Gfx1010, GFX10),
        chip("gfx1011", 0x34, Gfx1011, GFX1011),
        chip("gfx1012", 0x35, Gfx1011, GFX1011),
        chip("gfx1013", 0x42, Gfx1013, GFX10),
        chip("gfx1030", 0x36, Gfx1030, GFX103),
        chip("gfx1031", 0x37, Gfx1030, GFX103),
        chip("gfx1032", 0x38, Gfx1030, GFX103),
        chip("gfx1033", 0x39, Gfx1030, GFX103),
        chip("gfx1034", 0x3e, Gfx1030, GFX103),
        chip("gfx1035", 0x3d, Gfx1030, GFX103),
        chip("gfx1036", 0x45, Gfx1030, GFX103),
        chip("gfx1100", 0x41, Gfx1100, GFX11.with(&[LargeVgprFile, UserSgprInit16Bug])),
        chip("gfx1101", 0x46, Gfx1100, GFX11.with(&[LargeVgprFile])),
        chip("gfx1102", 0x47, Gfx1100, GFX11.with(&[UserSgprInit16Bug])),
        chip("gfx1103", 0x44, Gfx1100, GFX11),
        chip("gfx1150", 0x43, Gfx1150, GFX115.with(&[DualIssueAfterDppHazard])),
        chip("gfx1151", 0x4a, Gfx1150, GFX115.with(&[LargeVgprFile])),
        chip("gfx1152", 0x55, Gfx1150, GFX115),
        chip("gfx1153", 0x58, Gfx1150, GFX115),
        chip("gfx1154", 0x57, Gfx1150, GFX115.with(&[UnusedSourcesAreZero])),
        chip("gfx1170", 0x5d, Gfx1170, GFX117),
        chip("gfx1171", 0x5e, Gfx1170, GFX117),
        chip("gfx1172", 0x5c, Gfx1170, GFX117),
        chip("gfx1200", 0x48, Gfx1200, GFX12),
        chip("gfx1201", 0x4e, Gfx1200, GFX12),
        chip("gfx1250-strict", 0xeb, Gfx1250Strict, GFX1250_STRICT),
        chip("gfx1250", 0x49, Gfx1250, GFX1250),
        chip("gfx1251", 0x5a, Gfx1251, GFX125.with(&[Dpp64, SlowWmma])),
        chip("gfx9-generic", 0x51, Gfx9Generic, GFX9.with(&[RequiresCov6]).without(&[MadMix])),
        chip("gfx9-4-generic", 0x5f, Gfx94Generic, GFX942.with(&[RequiresCov6, SlowMfmaResults,
            PackedFmaHighBroadcastBug]).without(&[Fp8Insts, Fp8Conversion, Xf32Insts])),
        chip("gfx10-1-generic", 0x52, Gfx1010, GFX10.with(&[RequiresCov6])),
        chip("gfx10-3-generic", 0x53, Gfx1030, GFX103.with(&[RequiresCov6])),
        chip("gfx11-generic", 0x54, Gfx1100, GFX11.with(&[RequiresCov6, UserSgprInit16Bug,
            RequiredExportPriority, DualIssueAfterDppHazard])),
        chip("gfx11-7-generic", 0x62, Gfx1170, GFX117.with(&[RequiresCov6])),
        chip("gfx12-generic", 0x59, Gfx1200, GFX12.with(&[RequiresCov6])),
        chip("gfx12-5-generic", 0x5b, Gfx125Generic, GFX1250_STRICT.with(&[RequiresCov6, SlowWmma])),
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
