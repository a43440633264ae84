//! What a processor has, lacks or gets wrong. Passes ask about these, never about a processor or a generation.
//!
//! A row has the feature, the name that `--mattr` and LLVM IR know it by, if any, and the instruction sets whose
//! processors all have it. What only some processors of a set have is in their rows in `processor.rs`.

use crate::instruction_set::InstructionSet::{self, *};

macro_rules! features {
    ($($(#[$doc:meta])* $variant:ident $(= $name:literal)? on $sets:expr,)*) => {
        /// One property of a target.
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        #[repr(u16)]
        pub enum Feature {
            $($(#[$doc])* $variant,)*
        }

        impl Feature {
            pub const ALL: &[Feature] = &[$(Feature::$variant,)*];

            /// The name that `--mattr` and LLVM IR use.
            pub const fn name(self) -> Option<&'static str> {
                match self {
                    $(Feature::$variant => features!(@name $($name)?),)*
                }
            }

            const fn instruction_sets(self) -> Sets {
                match self {
                    $(Feature::$variant => $sets,)*
                }
            }
        }
    };
    (@name) => { None };
    (@name $name:literal) => { Some($name) };
}

/// A bit for each instruction set. The ranges below follow the columns of the instruction table.
type Sets = u32;

/// No whole instruction set has the feature: single processors do, or an option turns it on.
const BY_PROCESSOR: Sets = 0;

const fn only(set: InstructionSet) -> Sets {
    1 << set as u32
}

const fn since(first: InstructionSet) -> Sets {
    !(only(first) - 1)
}

const fn until(last: InstructionSet) -> Sets {
    only(last) | (only(last) - 1)
}

const fn between(first: InstructionSet, last: InstructionSet) -> Sets {
    since(first) & until(last)
}

features! {
    /// A workgroup stays on one compute unit of a workgroup processor.
    CuMode = "cumode" on since(Gfx125Generic),
    /// The waves of a workgroup may run on different compute units.
    TgSplit = "tgsplit" on BY_PROCESSOR,
    Wave32 = "wavefrontsize32" on since(Gfx1010),
    Wave64 = "wavefrontsize64" on until(Gfx950),
    XnackSupport = "xnack-support" on between(Gfx9Generic, Gfx1011) | since(Gfx125Generic),
    /// Accesses may always be replayed, so neither a target id nor an ELF header has a setting for it.
    XnackAlwaysOn = "xnack-always-on" on between(Gfx125Generic, Gfx1250Strict),
    SrameccSupport = "sramecc-support" on between(Gfx906, Gfx950) | since(Gfx125Generic),
    /// A generic processor, which needs code object version 6.
    RequiresCov6 = "requires-cov6" on only(Gfx9Generic) | only(Gfx94Generic) | only(Gfx125Generic),
    /// Workgroups run on workgroup processors, whose SIMDs have 32 lanes and issue every cycle.
    Rdna on since(Gfx1010),
    /// There are no waves of 64 lanes.
    Wave32Only on since(Gfx125Generic),
    /// A SIMD holds 16 waves, where earlier RDNA holds 20.
    SixteenWavesPerSimd on since(Gfx1030),
    /// A wave64 gets its VGPRs eight at a time rather than four.
    CoarseVgprGranule on between(Gfx90a, Gfx950) | since(Gfx1030),
    /// A SIMD has 800 SGPRs to share out rather than 512.
    LargeSgprFile on between(Gfx800, Gfx950),
    /// Two SGPRs between `vcc` and `flat_scratch` are set aside for `xnack_mask`.
    XnackMaskInSgprs on between(Gfx800, Gfx950),
    /// A workgroup can have 32 KiB of LDS rather than 64.
    Lds32Kib on only(Gfx600),
    /// A workgroup can have 160 KiB of LDS.
    Lds160Kib on only(Gfx950),
    /// A workgroup can have 320 KiB of LDS.
    Lds320Kib on since(Gfx125Generic),
    /// A read of LDS is served by 64 banks rather than 32.
    LdsBanks64 on only(Gfx950) | since(Gfx125Generic),
    /// VGPRs and AGPRs share one register file, and memory instructions take AGPRs.
    UnifiedRegisterFile on between(Gfx90a, Gfx950),
    /// MFMA accumulates in AGPRs only, and nothing else but a move from or to a VGPR touches them.
    AgprsOnlyForMfma on only(Gfx908),
    /// Loads, stores, samples, LDS and scalar accesses each have a counter and a wait of their own.
    SplitWaitCounters on since(Gfx1200),
    /// `vmcnt` counts to 63 rather than 15.
    WideVmcnt on since(Gfx9Generic),
    /// `lgkmcnt` counts to 63 rather than 15.
    WideLgkmcnt on since(Gfx1010),
    /// `s_waitcnt_depctr` has the field `hold_cnt`.
    DepctrHoldCount on since(Gfx1030),
    /// A flat access counts in `vmcnt` and `lgkmcnt`, and leaves the one that it does not need out of order.
    FlatReportsUnusedCounterEarly on until(Gfx950),
    /// Samples and other vector loads do not return in order with each other.
    SamplesOvertakeLoads on since(Gfx1010),
    /// A load into half of a VGPR may write the other half back as well.
    HalfLoadRewritesRegister on since(Gfx1100),
    /// A barrier is a signal and then a wait.
    SplitBarriers on since(Gfx1200),
    /// An access names a scope and a temporal hint, in place of `glc`, `slc` and `dlc`.
    ScopedCachePolicy on since(Gfx1200),
    /// An access names its scope with `sc0` and `sc1`.
    ScopeBitsSc0Sc1 on between(Gfx94Generic, Gfx950),
    /// `dlc` makes a load miss the L1 cache, which lies between a compute unit's L0 and L2.
    DlcBypassesL1 on between(Gfx1010, Gfx1030),
    /// `dlc` keeps an access from allocating in the last-level cache.
    DlcIsNoAllocate on between(Gfx1100, Gfx1170),
    /// A vector access has a third policy bit, `scc` or `sc1`.
    SccCachePolicy on between(Gfx90a, Gfx950),
    /// L2 is not coherent with other agents, so orderings at system scope write it back and invalidate it.
    NoncoherentL2 on between(Gfx90a, Gfx950),
    /// A release needs a cache write-back at agent scope too, and not only at system scope.
    AgentScopeWriteBack on since(Gfx125Generic),
    /// Even within one compute unit, a release may pass the accesses before it.
    UnitReordersReleases on since(Gfx1010),
    /// Even within one compute unit, later accesses may pass an acquire.
    UnitReordersAcquires on since(Gfx125Generic),
    /// A group of lanes can load or store a whole cache line atomically.
    CooperativeAtomics on since(Gfx125Generic),
    /// `m0` bounds every LDS access.
    LdsBoundInM0 on until(Gfx800),
    /// A store reads its data late, and counts in `expcnt` until it has.
    StoreDataInExpcnt on only(Gfx600),
    /// Vector loads, stores and flat accesses can move three dwords.
    Dwordx3Accesses on since(Gfx700),
    /// An LDS access can move three or four dwords.
    WideLdsAccesses on since(Gfx700),
    /// LDS checks the address register against its bounds before it adds the instruction's offset.
    LdsBoundsCheckIgnoresOffset on only(Gfx600),
    /// A load whose data goes straight to LDS can move three or four dwords.
    WideLoadsToLds on only(Gfx950),
    /// The constant offset of a scalar load counts bytes, and not dwords.
    ScalarOffsetInBytes on since(Gfx800),
    /// A scalar load can add both a register and a constant to its base.
    ScalarOffsetPlusRegister on since(Gfx9Generic),
    /// A scalar load has cache policy bits.
    ScalarLoadCachePolicy on since(Gfx800),
    /// The VGPR that a global access adds to its scalar base has a sign.
    SignedGlobalLaneOffset on since(Gfx125Generic),
    /// The register of a scratch address may be negative, so long as its sum with the offset is not.
    SignedScratchBase on since(Gfx1200),
    /// A flat address of private memory names the wave and the lane that own it.
    GloballyAddressableScratch on since(Gfx125Generic),
    /// A buffer descriptor has 57 bits of address and 45 bits of size.
    WideBufferDescriptor on since(Gfx125Generic),
    /// Image and formatted buffer accesses can move 16-bit components.
    D16Texels on since(Gfx800),
    /// Vector loads write their registers in the order in which they were issued.
    LoadsWriteInOrder on until(Gfx1170),
    /// A clause may hold stores as well as loads.
    StoreClauses on since(Gfx1100),
    /// A wave can give up its VGPRs while its last stores finish.
    EarlyVgprRelease on between(Gfx1100, Gfx1200),
    /// An image instruction lists each part of its address, even when they lie side by side.
    ImageAddressAlwaysListed on since(Gfx1200),
    /// An image instruction names the image's dimensions, in place of the `da` bit.
    ImageNamesDimension on since(Gfx1010),
    /// The descriptor of a 1D or 2D image can hold its pitch, in the field of the depth.
    ImagePitchInDepthField on since(Gfx1030),
    /// Image coordinates may have 16 bits.
    ImageA16 on since(Gfx9Generic),
    /// Instructions of their own take 16-bit gradients, whatever the width of the coordinates.
    ImageG16 on since(Gfx1010),
    /// An image load cannot report a failed fetch with `tfe`.
    NoImageTfe on between(Gfx90a, Gfx950),
    /// A ray query lists each vector of its address, and packs a 16-bit direction with its inverse.
    RayAddressInVectors on since(Gfx1100),
    /// An export can say that it holds pairs of 16-bit values.
    CompressedExports on until(Gfx1030),
    /// An export can say that `exec` is the mask of valid pixels.
    ExportValidMask on until(Gfx1030),
    /// There is a target for exports that carry no data.
    NullExportTarget on until(Gfx1030),
    /// An export can take its row from `m0`.
    RowExports on since(Gfx1100),
    /// The hardware waits for a pixel shader's last export even if the shader has no outputs.
    PixelShaderMustExport on until(Gfx950),
    /// Compute shaders may jump to `amdgpu_cs_chain` functions.
    ChainFunctions on since(Gfx1010),
    /// A direct load from LDS does not wait for memory instructions to read the register that it overwrites.
    DirectLoadAfterMemoryHazard on between(Gfx1100, Gfx1170),
    /// Attributes are loaded from LDS into VGPRs, and interpolation reads them there.
    AttributeLoads on since(Gfx1100),
    /// A load of an attribute has a bit that waits until memory instructions have read their sources.
    AttributeLoadCanWaitForMemory on since(Gfx1200),
    /// `flat_scratch` holds the size of a lane's private memory and the offset of the wave's.
    FlatScratchIsSizeAndOffset on until(Gfx800),
    /// `flat_scratch` is a pair of scalar registers that hold an address.
    FlatScratchIsAddress on between(Gfx9Generic, Gfx950),
    /// The address of private memory is set with `s_setreg`.
    FlatScratchIsHardwareRegister on between(Gfx1010, Gfx1030),
    /// A buffer descriptor gives the size of the elements that are swizzled.
    DescriptorElementSize on until(Gfx800),
    /// The two bits that turn on a buffer's swizzling also choose elements of 4 or 16 bytes.
    SwizzleEnableHasSize on since(Gfx1100),
    /// A buffer descriptor can multiply its stride by 4, 8 or 32.
    BufferStrideScale on since(Gfx1200),
    /// A buffer descriptor chooses between four kinds of range check.
    BufferRangeCheckModes on since(Gfx1010),
    /// Unless it is swizzled, a buffer's size counts bytes even for an indexed access.
    BufferRangeInBytes on only(Gfx800),
    /// If it has a stride, a buffer's size counts records even for an access with no index.
    BufferRangeInRecords on until(Gfx700),
    /// A buffer access to private memory checks its VGPR before it adds the instruction's offset.
    PrivateBoundsCheckIgnoresOffset on until(Gfx800),
    /// A buffer load can put its data straight into LDS.
    BufferLoadsToLds on until(Gfx1030),
    /// A formatted store fills the components that it is not given with the first one, and not with zero.
    StoreRepeatsFirstComponent on since(Gfx1200),
    /// Only the first active lane takes part in a GDS instruction.
    GdsUsesFirstLane on since(Gfx1100),
    /// A scratch access may have an offset alone, with no address register.
    ScratchWithoutAddress on since(Gfx1030),
    /// A flat access may have a scalar base, as a global one may.
    FlatScalarBase on since(Gfx125Generic),
    /// Memory instructions have the `nv` bit.
    NonVolatileBit on since(Gfx125Generic),
    /// A memory instruction can multiply its offset register by the size of the access.
    ScaledOffsets on since(Gfx125Generic),
    /// A swizzled buffer's descriptor must have a data format.
    SwizzleNeedsFormat on until(Gfx700),
    /// The waves of a workgroup can be allowed to run on different compute units.
    TgSplitSupport on between(Gfx90a, Gfx950),
    /// A wave has only the SGPRs that its descriptor asks for. Otherwise every wave has them all.
    AllocatedSgprs on until(Gfx950),
    /// A compute unit has two SIMDs, and a workgroup processor has two compute units.
    TwoSimdsPerCu on between(Gfx1010, Gfx1200),
    /// A workgroup can have barriers of its own besides the one for all its waves.
    NamedBarriers on since(Gfx125Generic),
    /// The descriptor has six bits for the number of user SGPRs.
    WideUserSgprCount on since(Gfx125Generic),
    /// `s_getpc_b64` gives the 48 bits of the address without extending their sign.
    ProgramCounterLacksSign on only(Gfx1200),
    /// An SGPR tells a pixel shader which earlier waves cover the same pixels.
    PopsCollisionRegister on between(Gfx9Generic, Gfx1030),
    /// Hull and geometry shaders run in one wave with the stage before them.
    MergedShaderStages on since(Gfx9Generic),
    /// The instruction prefetcher reads up to 16 cache lines ahead.
    DeepInstructionPrefetch on between(Gfx90a, Gfx950),
    /// A line of the instruction cache has 128 bytes rather than 64.
    WideInstructionCacheLines on since(Gfx1100),
    /// The descriptor says how much code to prefetch when a wave starts.
    InstructionPrefetchSize on since(Gfx1100),
    /// That size has eight bits rather than six.
    WideInstructionPrefetchSize on since(Gfx1200),
    /// A wave's private memory is counted in 256 bytes rather than 1,024.
    FineScratchGranule on since(Gfx1100),
    /// LDS is counted in 256 bytes.
    FineLdsGranule on only(Gfx600),
    /// A pixel shader's LDS is counted in 1,024 bytes.
    CoarsePixelLdsGranule on since(Gfx1100),
    CiInsts = "ci-insts" on since(Gfx700),
    Gfx8Insts = "gfx8-insts" on since(Gfx800),
    Gfx9Insts = "gfx9-insts" on since(Gfx9Generic),
    /// VGPRs and AGPRs share one file, and memory instructions take AGPRs.
    Gfx90aInsts = "gfx90a-insts" on between(Gfx90a, Gfx950),
    Gfx940Insts = "gfx940-insts" on between(Gfx94Generic, Gfx950),
    Gfx950Insts = "gfx950-insts" on only(Gfx950),
    Gfx10Insts = "gfx10-insts" on since(Gfx1010),
    Gfx103Insts = "gfx10-3-insts" on since(Gfx1030),
    Gfx11Insts = "gfx11-insts" on since(Gfx1100),
    Gfx117Insts = "gfx11-7-insts" on only(Gfx1170),
    Gfx12Insts = "gfx12-insts" on since(Gfx1200),
    Gfx1250Insts = "gfx1250-insts" on since(Gfx125Generic),
    Insts16Bit = "16-bit-insts" on since(Gfx800),
    /// MFMA instructions and AGPRs.
    Mai = "mai-insts" on between(Gfx908, Gfx950),
    /// MFMA with f32 factors has a pipeline of its own, apart from the XDL units that multiply narrower types.
    SeparateF32Mfma on between(Gfx94Generic, Gfx950),
    /// An MFMA of one block with factors narrower than f32 takes half as many passes as one of several blocks.
    FastSingleBlockMfma on between(Gfx94Generic, Gfx950),
    /// The 16x16 f64 MFMA takes 16 passes instead of 8.
    HalfRateF64Mfma on only(Gfx950),
    /// A VGPR or AGPR tuple starts at an even register.
    AlignedVgprs = "vgpr-align2" on between(Gfx90a, Gfx950) | since(Gfx125Generic),
    /// Half as many VGPRs again in each SIMD.
    LargeVgprFile = "allocate1_5xvgprs" on only(Gfx1200),
    Vgprs1024 = "1024-addressable-vgprs" on since(Gfx125Generic),
    /// The three work-item ids arrive in `v0`, ten bits each.
    PackedTid = "packed-tid" on between(Gfx90a, Gfx950) | since(Gfx1100),
    /// The hardware sets up the base of scratch memory.
    ArchitectedFlatScratch = "architected-flat-scratch" on between(Gfx94Generic, Gfx950) | since(Gfx1100),
    /// Workgroup ids arrive in trap temporaries.
    ArchitectedSgprs = "architected-sgprs" on since(Gfx1200),
    KernargPreload = "kernarg-preload" on between(Gfx90a, Gfx950) | since(Gfx125Generic),
    PackedFp32 = "packed-fp32-ops" on between(Gfx90a, Gfx950) | since(Gfx125Generic),
    /// A scalar source of packed `f32` arithmetic is one register, from which `op_sel` cannot pick a half.
    PackedFp32ScalarIsOneRegister on since(Gfx125Generic),
    SaluFloat = "salu-float" on since(Gfx1150),
    PseudoScalarTrans = "pseudo-scalar-trans" on since(Gfx1200),
    Vopd = "vopd" on since(Gfx1100),
    /// Dual issue has a 96-bit encoding, with three sources for each half.
    Vopd3 on since(Gfx125Generic),
    /// The halves of a dual-issue pair may read the very same VGPR without a bank conflict.
    DualHalvesShareSources on since(Gfx125Generic),
    /// `v_cmpx` has no destination besides `exec`.
    CmpxWritesOnlyExec on since(Gfx1010),
    /// 64-bit shifts may read two scalar values, as other instructions may.
    WideShiftsTakeTwoScalars on since(Gfx125Generic),
    /// Some long instructions with a 16-bit result leave the high half of its register alone.
    Vop3KeepsHighHalf on since(Gfx9Generic),
    /// Every instruction with a 16-bit result leaves the other half of its register alone.
    AlwaysKeepsHighHalf on since(Gfx1010),
    /// A packed source with no `op_sel` finds an inline constant in both halves.
    InlineConstantFillsBothHalves on since(Gfx1100),
    /// DPP applies to the value of `v_lshlrev` and its kin, and not to the count.
    DppMovesShiftedValue on until(Gfx1030),
    /// 8-bit floats have the early formats with one NaN and no negative zero, and not OCP's.
    Fp8IsFnuz on between(Gfx94Generic, Gfx942),
    /// A dependency that no `s_delay_alu` announces stalls the vector ALU for every wave.
    HasDelayAlu on since(Gfx1100),
    /// The second of two dual-issued moves reads through the port of the third source.
    DualMovesShareBanks = "vopd-mov-src2-port" on since(Gfx1170),
    /// WMMA's factors are spread over the whole wave, where gfx11.0 has a copy in each 16 lanes.
    Wmma128b = "wmma-128b-insts" on since(Gfx1170),
    /// WMMA has modifiers for its factors and its accumulator, and hints for the reuse of its factors.
    WmmaOperandModifiers on since(Gfx125Generic),
    /// The mode register has these two bits. Without them, a clamp turns NaN into zero, and minimum and
    /// maximum treat signalling NaNs as quiet ones.
    Dx10ClampAndIeeeMode = "dx10-clamp-and-ieee-mode" on until(Gfx1150),
    Vop3p = "vop3p" on since(Gfx9Generic),
    Vop3Literal = "vop3-literal" on since(Gfx1010),
    /// `op_sel` picks the halves of 16-bit sources in some long encodings.
    Vop3OpSel on since(Gfx9Generic),
    /// The constant bus carries two scalar values to a vector instruction, and not one.
    TwoScalarSources on since(Gfx1010),
    /// `null` discards a scalar result.
    NullRegister on since(Gfx1010),
    /// Float minimum and maximum follow the denormal mode.
    MinMaxFlushDenormals on since(Gfx9Generic),
    /// A long encoding has the constant 0 in the fields of the sources that it lacks, where LLVM 22 has `s0`.
    UnusedSourcesAreZero = "unused-sources-inline-zero" on only(Gfx1170) | between(Gfx125Generic, Gfx1250Strict),
    Literals64 = "64-bit-literals" on since(Gfx125Generic),
    /// Assembly names the halves of VGPRs, as in `v0.l`.
    True16 = "real-true16" on between(Gfx1100, Gfx1170) | between(Gfx125Generic, Gfx1250Strict),
    /// In short encodings, the top bit of a 16-bit operand's VGPR picks the high half.
    True16Encoding = "true16" on since(Gfx1100),
    Inv2Pi = "inv-2pi-inline-imm" on since(Gfx800),
    IntClamp = "int-clamp-insts" on since(Gfx800),
    AddNoCarry = "add-no-carry-insts" on since(Gfx9Generic),
    ApertureRegs = "aperture-regs" on since(Gfx9Generic),
    Sdwa = "sdwa" on between(Gfx800, Gfx1030),
    /// An SDWA comparison can write any SGPRs, and not only `vcc`.
    SdwaComparesToSgprs on between(Gfx9Generic, Gfx1030),
    Dpp = "dpp" on since(Gfx800),
    Dpp8 = "dpp8" on since(Gfx1010),
    Dpp64 = "dpp-64bit" on between(Gfx90a, Gfx950) | since(Gfx1251),
    DppSrc1Sgpr = "dpp-src1-sgpr" on since(Gfx1150),
    /// In wave64, `ds_bpermute` reads only from the lane's own half of the wave.
    BpermuteWithinHalfWave on between(Gfx1010, Gfx1170),
    Movrel = "movrel" on until(Gfx800) | since(Gfx1010),
    VgprIndexMode = "vgpr-index-mode" on between(Gfx800, Gfx950),
    FlatAddressSpace = "flat-address-space" on since(Gfx700),
    FlatGlobalInsts = "flat-global-insts" on since(Gfx9Generic),
    FlatScratchInsts = "flat-scratch-insts" on since(Gfx9Generic),
    FlatInstOffsets = "flat-inst-offsets" on since(Gfx9Generic),
    /// The constant offset of a vector access has 24 bits.
    VectorOffset24Bits on since(Gfx1200),
    /// The constant offset of a flat, global or scratch access has 12 bits, where other chips have 13 or more.
    FlatOffset12Bits on between(Gfx1010, Gfx1030),
    /// Global memory is reached by flat instructions, which have no constant offset.
    GlobalAccessIsFlat on only(Gfx800),
    /// Global and private memory may be accessed at any alignment.
    UnalignedVectorMemory on since(Gfx9Generic),
    EnableFlatScratch = "enable-flat-scratch" on BY_PROCESSOR,
    ScalarStores = "scalar-stores" on between(Gfx800, Gfx1011),
    ScalarDwordx3Loads = "scalar-dwordx3-loads" on since(Gfx1200),
    /// A buffer's scalar offset is a register, never a constant.
    RestrictedSoffset = "restricted-soffset" on since(Gfx1200),
    UnalignedAccessMode = "unaligned-access-mode" on BY_PROCESSOR,
    UnalignedBufferAccess = "unaligned-buffer-access" on since(Gfx700),
    UnalignedDsAccess = "unaligned-ds-access" on since(Gfx9Generic),
    UnalignedScratchAccess = "unaligned-scratch-access" on since(Gfx9Generic),
    /// Each 16-bit component of a buffer or image access has its own VGPR.
    UnpackedD16 = "unpacked-d16-vmem" on BY_PROCESSOR,
    /// Stores have their own counter.
    Vscnt = "vscnt" on since(Gfx1010),
    WaitXcnt = "wait-xcnt" on since(Gfx125Generic),
    /// A barrier needs no wait for memory before it.
    BackOffBarrier = "back-off-barrier" on between(Gfx90a, Gfx1200),
    Clusters = "clusters" on since(Gfx125Generic),
    Gds = "gds" on until(Gfx908) | between(Gfx1010, Gfx1170),
    Gws = "gws" on until(Gfx1170),
    /// The hardware repeats a wave synchronisation that a context switch has cut short.
    GwsAutoReplay on since(Gfx9Generic),
    /// `ds_ordered_count` says how many dwords it counts.
    OrderedCountHasDwords on since(Gfx1010),
    /// `ds_ordered_count` says which kind of shader runs it.
    OrderedCountNamesStage on until(Gfx1030),
    ImageInsts = "image-insts" on until(Gfx90a) | between(Gfx1010, Gfx1200),
    ExtendedImageInsts = "extended-image-insts" on until(Gfx908) | between(Gfx1010, Gfx1200),
    Nsa = "nsa-encoding" on between(Gfx1010, Gfx1200),
    PartialNsa = "partial-nsa-encoding" on between(Gfx1100, Gfx1200),
    VmemToLdsLoad = "vmem-to-lds-load-insts" on between(Gfx9Generic, Gfx1030),
    LdsBanks16 = "ldsbankcount16" on BY_PROCESSOR,
    SMemRealTime = "s-memrealtime" on between(Gfx800, Gfx1030),
    SMemTime = "s-memtime-inst" on until(Gfx1030),
    /// The cycle counter has 64 bits, in two hardware registers.
    ShaderCyclesInHalves on since(Gfx1200),
    /// The trap handler cannot find the queue by itself, and takes its address in `s[0:1]`.
    TrapHandlerNeedsQueue on until(Gfx800),
    /// One instruction rounds an `f64` to a whole number.
    F64RoundingInsts on since(Gfx700),
    /// The flag that `v_div_scale_f64` writes is wrong.
    DivScaleFlagBug on only(Gfx600),
    /// An address is best made by `v_lshl_add_u64`, which scales and adds a 64-bit index.
    PrefersShiftAdd64 on between(Gfx94Generic, Gfx950),
    FastFma = "fast-fmaf" on since(Gfx9Generic),
    FastDenormalF32 = "fast-denormal-f32" on since(Gfx800),
    HalfRate64 = "half-rate-64-ops" on between(Gfx906, Gfx908),
    FullRate64 = "full-rate-64-ops" on between(Gfx90a, Gfx950) | only(Gfx1251),
    /// f64 arithmetic runs at a 32nd of the rate of f32, rather than a 16th.
    ThirtySecondRate64 on since(Gfx1100),
    /// A full 32-bit multiply takes twice as long as an addition, rather than four times.
    HalfRateIntegerMultiply on between(Gfx90a, Gfx950),
    /// `v_sin` and `v_cos` need their input reduced first.
    TrigReducedRange = "trig-reduced-range" on until(Gfx800),
    MadMacF32 = "mad-mac-f32-insts" on until(Gfx90a) | between(Gfx1010, Gfx1011),
    MadMix = "mad-mix-insts" on only(Gfx900),
    FmaMix = "fma-mix-insts" on since(Gfx904),
    DlInsts = "dl-insts" on since(Gfx906),
    Dot1 = "dot1-insts" on between(Gfx906, Gfx950) | between(Gfx1011, Gfx1030),
    Dot2 = "dot2-insts" on between(Gfx906, Gfx950) | between(Gfx1011, Gfx1030),
    Dot3 = "dot3-insts" on between(Gfx908, Gfx950),
    Dot4 = "dot4-insts" on between(Gfx908, Gfx950),
    Dot5 = "dot5-insts" on between(Gfx908, Gfx950) | between(Gfx1011, Gfx1150),
    Dot6 = "dot6-insts" on between(Gfx908, Gfx950) | between(Gfx1011, Gfx1030),
    Dot7 = "dot7-insts" on between(Gfx906, Gfx950) | since(Gfx1011),
    Dot8 = "dot8-insts" on since(Gfx1100),
    Dot9 = "dot9-insts" on between(Gfx1100, Gfx1200),
    Dot10 = "dot10-insts" on between(Gfx906, Gfx950) | between(Gfx1011, Gfx1200),
    Dot11 = "dot11-insts" on between(Gfx1170, Gfx1200),
    Dot12 = "dot12-insts" on only(Gfx950) | between(Gfx1100, Gfx1200),
    Dot13 = "dot13-insts" on only(Gfx950),
    Fp8Insts = "fp8-insts" on between(Gfx942, Gfx950),
    Fp8Conversion = "fp8-conversion-insts" on between(Gfx942, Gfx950) | since(Gfx1170),
    /// A conversion from an 8-bit float is ignored unless it has the SDWA form.
    Fp8ConvertNeedsSdwa on between(Gfx94Generic, Gfx942),
    /// A stochastic rounding to an 8-bit float names its destination's byte in `op_sel`.
    Fp8ByteInOpSel on between(Gfx94Generic, Gfx950),
    Xf32Insts = "xf32-insts" on only(Gfx942),
    Bf16Conversion = "bf16-cvt-insts" on only(Gfx950) | since(Gfx125Generic),
    Bitop3 = "bitop3-insts" on only(Gfx950) | since(Gfx125Generic),
    Prng = "prng-inst" on only(Gfx950) | since(Gfx125Generic),
    Permlane16Swap = "permlane16-swap" on only(Gfx950) | since(Gfx125Generic),
    Permlane32Swap = "permlane32-swap" on only(Gfx950),
    /// LDS can add an `f32` atomically.
    LdsAtomicFadd on since(Gfx800),
    /// A flat access can add an `f32` atomically.
    FlatAtomicFaddF32 on between(Gfx94Generic, Gfx950) | since(Gfx1100),
    AtomicFaddF64 on between(Gfx90a, Gfx950),
    /// Memory other than LDS has an atomic minimum and maximum of this float type.
    AtomicFloatMinMaxF32 on until(Gfx700) | since(Gfx1010),
    AtomicFloatMinMaxF64 on until(Gfx700) | between(Gfx90a, Gfx950) | between(Gfx1010, Gfx1030),
    /// Atomics can subtract with saturation, or only where the result is not negative.
    AtomicClampedSubtraction on since(Gfx1200),
    /// A buffer atomic can add a pair of `bf16`.
    AtomicBufferPkAddBf16 on only(Gfx950) | since(Gfx1200),
    AtomicFaddRtn = "atomic-fadd-rtn-insts" on between(Gfx90a, Gfx950) | since(Gfx1100),
    AtomicFaddNoRtn = "atomic-fadd-no-rtn-insts" on between(Gfx908, Gfx950) | since(Gfx1100),
    AtomicBufferGlobalPkAddF16 = "atomic-buffer-global-pk-add-f16-insts"
        on between(Gfx90a, Gfx950) | since(Gfx1200),
    AtomicDsPkAdd16 = "atomic-ds-pk-add-16-insts" on between(Gfx94Generic, Gfx950) | since(Gfx1200),
    AtomicFlatPkAdd16 = "atomic-flat-pk-add-16-insts" on between(Gfx94Generic, Gfx950) | since(Gfx1200),
    AtomicGlobalPkAddBf16 = "atomic-global-pk-add-bf16-inst" on between(Gfx94Generic, Gfx950) | since(Gfx1200),
    FineGrainedRemoteAtomics = "agent-scope-fine-grained-remote-memory-atomics"
        on between(Gfx94Generic, Gfx950) | since(Gfx1200),
    AtomicFaddDenormals = "memory-atomic-fadd-f32-denormal-support"
        on between(Gfx94Generic, Gfx950) | since(Gfx1100),
    WaitsBeforeSystemStores = "waits-before-system-scope-stores" on only(Gfx1200),
    /// A wave32 kernel must have at least 16 initialised SGPRs.
    UserSgprInit16Bug = "user-sgpr-init16-bug" on BY_PROCESSOR,
    /// Every kernel must declare 96 SGPRs.
    SgprInitBug = "sgpr-init-bug" on BY_PROCESSOR,
    /// The program has to put wait states between some dependent instructions.
    ManualWaitStates = "manual-wait-states" on until(Gfx950),
    /// A scalar load must not read an SGPR that has just been written.
    ScalarLoadSgprHazard = "smrd-read-valu-def-hazard" on only(Gfx600),
    /// `v_readlane` must not read a VGPR that has just been interpolated.
    InterpLaneReadHazard on only(Gfx600),
    /// A scalar load that returns leaves `vccz` stale.
    ScalarLoadSpoilsVccz on until(Gfx700),
    /// Two writes of a hardware register need one wait state between them rather than two.
    ShortSetregHazard on until(Gfx700),
    /// A vector memory instruction must not read an SGPR that the vector ALU has just written.
    MemorySgprHazard on between(Gfx800, Gfx950),
    /// A message or a GDS instruction must not use an `m0` that has just been written.
    M0MessageHazard on between(Gfx800, Gfx950),
    /// Nor must LDS instructions, interpolation and relative scalar moves.
    M0ReadHazard on between(Gfx9Generic, Gfx950),
    /// A wide store reads its data for two wait states rather than one.
    LongWideStoreHazard on between(Gfx94Generic, Gfx950),
    /// An MFMA's result reaches the next one's accumulator later than on gfx90a.
    LateAccumulatorForwarding on between(Gfx94Generic, Gfx950),
    /// A lane swap must not follow at once on a vector write of its VGPRs or of `exec`.
    PermlaneSwapHazard on only(Gfx950),
    /// Moves to and from AGPRs need wait states of their own.
    AgprMoveHazards = "agpr-move-hazards" on only(Gfx908),
    DotResultHazard = "dot-result-hazard" on between(Gfx90a, Gfx950),
    /// Scalar, transcendental and partial results of the vector ALU are not forwarded at once.
    VectorForwardingHazards = "valu-forwarding-hazards" on between(Gfx94Generic, Gfx950),
    /// MFMA results take a wait state longer than on gfx942, and f64 ones twice as long.
    SlowMfmaResults = "slow-mfma-results" on only(Gfx94Generic) | only(Gfx950),
    AtomicToDenormModeHazard = "fp-atomic-to-denorm-mode-hazard" on between(Gfx1010, Gfx1030),
    PartialForwardingHazard = "valu-partial-forwarding-hazard" on between(Gfx1100, Gfx1170),
    /// In wave64, a new value of an SGPR that was read as a lane mask may not be seen.
    MaskWriteHazard = "valu-mask-write-hazard" on between(Gfx1100, Gfx1170),
    /// A new value of an SGPR that the vector ALU has read may not be seen.
    SgprReadHazard = "valu-read-sgpr-hazard" on only(Gfx1200),
    WmmaFactorHazard = "wmma-factor-hazard" on between(Gfx1100, Gfx1200),
    /// Transcendentals and WMMA run beside later vector instructions, and nothing keeps them apart.
    CoexecutionHazards = "wmma-coexecution-hazards" on since(Gfx125Generic),
    TransUseHazard = "valu-trans-use-hazard" on only(Gfx1100),
    /// A 64-bit multiply-add must not overwrite its sources.
    MadIntraForwardBug = "mad-intra-fwd-bug" on only(Gfx1100),
    MfmaInlineLiteralBug = "mfma-inline-literal-bug" on only(Gfx908),
    NegativeScratchOffsetBug = "negative-scratch-offset-bug" on between(Gfx9Generic, Gfx950),
    NegativeUnalignedScratchOffsetBug = "negative-unaligned-scratch-offset-bug" on between(Gfx1010, Gfx1011),
    FlatSegmentOffsetBug = "flat-segment-offset-bug" on between(Gfx1010, Gfx1011),
    LdsMisalignedBug = "lds-misaligned-bug" on between(Gfx1010, Gfx1011),
    LdsBranchVmemWarHazard = "lds-branch-vmem-war-hazard" on between(Gfx1010, Gfx1011),
    SmemToVectorWriteHazard = "smem-to-vector-write-hazard" on between(Gfx1010, Gfx1011),
    VmemToScalarWriteHazard = "vmem-to-scalar-write-hazard" on between(Gfx1010, Gfx1011),
    VcmpxExecWarHazard = "vcmpx-exec-war-hazard" on between(Gfx1010, Gfx1011),
    VcmpxPermlaneHazard = "vcmpx-permlane-hazard" on between(Gfx1010, Gfx1011) | since(Gfx1100),
    NsaToVmemBug = "nsa-to-vmem-bug" on between(Gfx1010, Gfx1011),
    NsaClauseBug = "nsa-clause-bug" on between(Gfx1010, Gfx1011),
    Offset3fBug = "offset-3f-bug" on between(Gfx1010, Gfx1011),
    /// `s_inst_prefetch` can hang the wave.
    InstPrefetchBug on between(Gfx1010, Gfx1011),
    /// A scratch access goes astray if its scalar and vector offsets carry out of their low two bits.
    ScratchSwizzleBug on between(Gfx1100, Gfx1170),
    /// `v_fract_f64` can give 1.
    FractF64Bug on only(Gfx600),
    PrivTrap2NopBug = "priv-enabled-trap2-nop-bug" on only(Gfx1100),
    RequiredExportPriority = "required-export-priority" on only(Gfx1150),
    /// A 64-bit shift must not take its count from the last VGPR that the wave owns.
    Shift64HighRegisterBug = "shift64-high-reg-bug" on between(Gfx90a, Gfx950),
    /// A wide buffer store reads its data late even when it has an SGPR offset.
    WideStoreSoffsetHazard = "wide-store-soffset-hazard" on between(Gfx94Generic, Gfx950),
    /// An f64 MFMA is no wait state between a vector write and a memory read of that VGPR.
    F64MfmaMemoryHazard = "f64-mfma-memory-hazard" on only(Gfx90a),
    /// `v_pk_fma_f32` with `op_sel:[0,1,0]` sometimes loses its low lane.
    PackedFmaHighBroadcastBug = "pk-fma-high-broadcast-bug" on only(Gfx94Generic) | only(Gfx950),
    /// The halves of a dual-issue pair must not read one source slot from VGPRs of equal parity.
    DualIssueParityHazard = "vopd-parity-hazard" on between(Gfx1100, Gfx1170),
    /// A dual-issue pair must not read a fresh DPP result.
    DualIssueAfterDppHazard = "vopd-after-dpp-hazard" on BY_PROCESSOR,
    /// The first half of a dual-issue pair must not overwrite a source of the second. gfx11.7 has it as a
    /// precaution, because its dual issue follows gfx12's other rules.
    DualIssueOverwriteHazard = "vopd-overwrite-hazard" on since(Gfx1170),
    /// A wave's first vector memory instruction must be outside any clause.
    InitialUnclausedVmem = "requires-initial-unclaused-vmem" on since(Gfx125Generic),
    /// A cache write-back or invalidation is not ordered with the accesses around it.
    UnorderedCacheOperations = "unordered-cache-operations" on since(Gfx125Generic),
    /// Too many outstanding tensor transfers overflow their queue.
    TensorQueueBug = "tensor-queue-bug" on since(Gfx125Generic),
    /// WMMA results take longer to arrive than on gfx1250.
    SlowWmma = "slow-wmma" on only(Gfx125Generic) | since(Gfx1251),
    /// Reading a status register does not wait for earlier instructions.
    GetregNeedsWait = "getreg-needs-wait" on since(Gfx125Generic),
    /// A write of MODE from a literal also takes the high bits of VGPR numbers from that literal.
    SetregWritesVgprMsb = "setreg-vgpr-msb-fixup" on between(Gfx125Generic, Gfx1250),
    /// `s_monitor_sleep` must not sleep for ever.
    NoSleepForever = "no-sleep-forever" on between(Gfx125Generic, Gfx1250),
    /// An inline constant lies in the high half of a bf16 source.
    Bf16InlineConstantIsHigh = "bf16-inline-const-from-upper-fp32" on since(Gfx125Generic),
    /// `v_perm_pk16_*` must be followed at once by a harmless instruction.
    PermPk16Hazard = "perm-pk16-hazard" on between(Gfx125Generic, Gfx1250),
    /// A two-address LDS access must be aligned to all that it moves.
    AlignedLdsPairs = "needs-aligned-2addr-lds" on between(Gfx125Generic, Gfx1250Strict),
    /// A scaled conversion must not take one scale for each 16 values.
    Block16ConversionBug = "block16-cvt-scale-bug" on between(Gfx125Generic, Gfx1250Strict),
}

impl Feature {
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|feature| feature.name() == Some(name))
    }
}

const WORDS: usize = Feature::ALL.len().div_ceil(64);

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) struct FeatureSet([u64; WORDS]);

impl FeatureSet {
    /// What every processor of the instruction set has, and `extra`.
    pub const fn new(set: InstructionSet, extra: &[Feature]) -> Self {
        let mut features = Self([0; WORDS]);
        let mut all = Feature::ALL;
        while let [feature, rest @ ..] = all {
            features.set(*feature, feature.instruction_sets() & only(set) != 0);
            all = rest;
        }
        let mut extra = extra;
        while let [feature, rest @ ..] = extra {
            features.set(*feature, true);
            extra = rest;
        }
        features
    }

    #[inline]
    pub const fn has(&self, feature: Feature) -> bool {
        self.0[feature as usize / 64] >> (feature as usize % 64) & 1 != 0
    }

    pub const fn set(&mut self, feature: Feature, on: bool) {
        let word = &mut self.0[feature as usize / 64];
        let bit = 1 << (feature as usize % 64);
        *word = if on { *word | bit } else { *word & !bit };
    }
}
