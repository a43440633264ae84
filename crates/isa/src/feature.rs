//! What a processor has, lacks or gets wrong. Passes ask about these, never about a processor's name.

macro_rules! features {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// One property of a target.
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        #[repr(u8)]
        pub enum Feature {
            $($(#[$doc])* $variant,)*
        }

        impl Feature {
            pub const ALL: &[Feature] = &[$(Feature::$variant,)*];

            /// The name that `--mattr` and LLVM IR use.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Feature::$variant => $name,)*
                }
            }
        }
    };
}

features! {
    /// A workgroup stays on one compute unit of a workgroup processor.
    CuMode = "cumode",
    /// The waves of a workgroup may run on different compute units.
    TgSplit = "tgsplit",
    Wave32 = "wavefrontsize32",
    Wave64 = "wavefrontsize64",
    XnackSupport = "xnack-support",
    /// Accesses may always be replayed, so neither a target id nor an ELF header has a setting for it.
    XnackAlwaysOn = "xnack-always-on",
    SrameccSupport = "sramecc-support",
    /// A generic processor, which needs code object version 6.
    RequiresCov6 = "requires-cov6",
    CiInsts = "ci-insts",
    Gfx8Insts = "gfx8-insts",
    Gfx9Insts = "gfx9-insts",
    /// VGPRs and AGPRs share one file, and memory instructions take AGPRs.
    Gfx90aInsts = "gfx90a-insts",
    Gfx940Insts = "gfx940-insts",
    Gfx950Insts = "gfx950-insts",
    Gfx10Insts = "gfx10-insts",
    Gfx103Insts = "gfx10-3-insts",
    Gfx11Insts = "gfx11-insts",
    Gfx117Insts = "gfx11-7-insts",
    Gfx12Insts = "gfx12-insts",
    Gfx1250Insts = "gfx1250-insts",
    Insts16Bit = "16-bit-insts",
    /// MFMA instructions and AGPRs.
    Mai = "mai-insts",
    /// A VGPR or AGPR tuple starts at an even register.
    AlignedVgprs = "vgpr-align2",
    /// Half as many VGPRs again in each SIMD.
    LargeVgprFile = "allocate1_5xvgprs",
    Vgprs1024 = "1024-addressable-vgprs",
    /// The three work-item ids arrive in `v0`, ten bits each.
    PackedTid = "packed-tid",
    /// The hardware sets up the base of scratch memory.
    ArchitectedFlatScratch = "architected-flat-scratch",
    /// Workgroup ids arrive in trap temporaries.
    ArchitectedSgprs = "architected-sgprs",
    KernargPreload = "kernarg-preload",
    PackedFp32 = "packed-fp32-ops",
    SaluFloat = "salu-float",
    PseudoScalarTrans = "pseudo-scalar-trans",
    Vopd = "vopd",
    /// The second of two dual-issued moves reads through the port of the third source.
    DualMovesShareBanks = "vopd-mov-src2-port",
    /// WMMA's factors are spread over the whole wave, where gfx11.0 has a copy in each 16 lanes.
    Wmma128b = "wmma-128b-insts",
    /// The mode register has these two bits. Without them, a clamp turns NaN into zero, and minimum and
    /// maximum treat signalling NaNs as quiet ones.
    Dx10ClampAndIeeeMode = "dx10-clamp-and-ieee-mode",
    Vop3p = "vop3p",
    Vop3Literal = "vop3-literal",
    /// A long encoding has the constant 0 in the fields of the sources that it lacks, where LLVM 22 has `s0`.
    UnusedSourcesAreZero = "unused-sources-inline-zero",
    Literals64 = "64-bit-literals",
    /// Assembly names the halves of VGPRs, as in `v0.l`.
    True16 = "real-true16",
    /// In short encodings, the top bit of a 16-bit operand's VGPR picks the high half.
    True16Encoding = "true16",
    Inv2Pi = "inv-2pi-inline-imm",
    IntClamp = "int-clamp-insts",
    AddNoCarry = "add-no-carry-insts",
    ApertureRegs = "aperture-regs",
    Sdwa = "sdwa",
    Dpp = "dpp",
    Dpp8 = "dpp8",
    Dpp64 = "dpp-64bit",
    DppSrc1Sgpr = "dpp-src1-sgpr",
    Movrel = "movrel",
    VgprIndexMode = "vgpr-index-mode",
    FlatAddressSpace = "flat-address-space",
    FlatGlobalInsts = "flat-global-insts",
    FlatScratchInsts = "flat-scratch-insts",
    FlatInstOffsets = "flat-inst-offsets",
    EnableFlatScratch = "enable-flat-scratch",
    ScalarStores = "scalar-stores",
    ScalarDwordx3Loads = "scalar-dwordx3-loads",
    /// A buffer's scalar offset is a register, never a constant.
    RestrictedSoffset = "restricted-soffset",
    UnalignedAccessMode = "unaligned-access-mode",
    UnalignedBufferAccess = "unaligned-buffer-access",
    UnalignedDsAccess = "unaligned-ds-access",
    UnalignedScratchAccess = "unaligned-scratch-access",
    /// Each 16-bit component of a buffer or image access has its own VGPR.
    UnpackedD16 = "unpacked-d16-vmem",
    /// Stores have their own counter.
    Vscnt = "vscnt",
    WaitXcnt = "wait-xcnt",
    /// A barrier needs no wait for memory before it.
    BackOffBarrier = "back-off-barrier",
    Clusters = "clusters",
    Gds = "gds",
    Gws = "gws",
    ImageInsts = "image-insts",
    ExtendedImageInsts = "extended-image-insts",
    Nsa = "nsa-encoding",
    PartialNsa = "partial-nsa-encoding",
    VmemToLdsLoad = "vmem-to-lds-load-insts",
    LdsBanks16 = "ldsbankcount16",
    SMemRealTime = "s-memrealtime",
    SMemTime = "s-memtime-inst",
    FastFma = "fast-fmaf",
    FastDenormalF32 = "fast-denormal-f32",
    HalfRate64 = "half-rate-64-ops",
    FullRate64 = "full-rate-64-ops",
    /// `v_sin` and `v_cos` need their input reduced first.
    TrigReducedRange = "trig-reduced-range",
    MadMacF32 = "mad-mac-f32-insts",
    MadMix = "mad-mix-insts",
    FmaMix = "fma-mix-insts",
    DlInsts = "dl-insts",
    Dot1 = "dot1-insts",
    Dot2 = "dot2-insts",
    Dot3 = "dot3-insts",
    Dot4 = "dot4-insts",
    Dot5 = "dot5-insts",
    Dot6 = "dot6-insts",
    Dot7 = "dot7-insts",
    Dot8 = "dot8-insts",
    Dot9 = "dot9-insts",
    Dot10 = "dot10-insts",
    Dot11 = "dot11-insts",
    Dot12 = "dot12-insts",
    Dot13 = "dot13-insts",
    Fp8Insts = "fp8-insts",
    Fp8Conversion = "fp8-conversion-insts",
    Xf32Insts = "xf32-insts",
    Bf16Conversion = "bf16-cvt-insts",
    Bitop3 = "bitop3-insts",
    Prng = "prng-inst",
    Permlane16Swap = "permlane16-swap",
    Permlane32Swap = "permlane32-swap",
    AtomicFaddRtn = "atomic-fadd-rtn-insts",
    AtomicFaddNoRtn = "atomic-fadd-no-rtn-insts",
    AtomicBufferGlobalPkAddF16 = "atomic-buffer-global-pk-add-f16-insts",
    AtomicDsPkAdd16 = "atomic-ds-pk-add-16-insts",
    AtomicFlatPkAdd16 = "atomic-flat-pk-add-16-insts",
    AtomicGlobalPkAddBf16 = "atomic-global-pk-add-bf16-inst",
    FineGrainedRemoteAtomics = "agent-scope-fine-grained-remote-memory-atomics",
    AtomicFaddDenormals = "memory-atomic-fadd-f32-denormal-support",
    WaitsBeforeSystemStores = "waits-before-system-scope-stores",
    /// A wave32 kernel must have at least 16 initialised SGPRs.
    UserSgprInit16Bug = "user-sgpr-init16-bug",
    /// Every kernel must declare 96 SGPRs.
    SgprInitBug = "sgpr-init-bug",
    /// The program has to put wait states between some dependent instructions.
    ManualWaitStates = "manual-wait-states",
    /// A scalar load must not read an SGPR that has just been written.
    ScalarLoadSgprHazard = "smrd-read-valu-def-hazard",
    /// Moves to and from AGPRs need wait states of their own.
    AgprMoveHazards = "agpr-move-hazards",
    DotResultHazard = "dot-result-hazard",
    /// Scalar, transcendental and partial results of the vector ALU are not forwarded at once.
    VectorForwardingHazards = "valu-forwarding-hazards",
    /// MFMA results take a wait state longer than on gfx942, and f64 ones twice as long.
    SlowMfmaResults = "slow-mfma-results",
    AtomicToDenormModeHazard = "fp-atomic-to-denorm-mode-hazard",
    PartialForwardingHazard = "valu-partial-forwarding-hazard",
    /// In wave64, a new value of an SGPR that was read as a lane mask may not be seen.
    MaskWriteHazard = "valu-mask-write-hazard",
    /// A new value of an SGPR that the vector ALU has read may not be seen.
    SgprReadHazard = "valu-read-sgpr-hazard",
    WmmaFactorHazard = "wmma-factor-hazard",
    /// Transcendentals and WMMA run beside later vector instructions, and nothing keeps them apart.
    CoexecutionHazards = "wmma-coexecution-hazards",
    TransUseHazard = "valu-trans-use-hazard",
    /// A 64-bit multiply-add must not overwrite its sources.
    MadIntraForwardBug = "mad-intra-fwd-bug",
    MfmaInlineLiteralBug = "mfma-inline-literal-bug",
    NegativeScratchOffsetBug = "negative-scratch-offset-bug",
    NegativeUnalignedScratchOffsetBug = "negative-unaligned-scratch-offset-bug",
    FlatSegmentOffsetBug = "flat-segment-offset-bug",
    LdsMisalignedBug = "lds-misaligned-bug",
    LdsBranchVmemWarHazard = "lds-branch-vmem-war-hazard",
    SmemToVectorWriteHazard = "smem-to-vector-write-hazard",
    VmemToScalarWriteHazard = "vmem-to-scalar-write-hazard",
    VcmpxExecWarHazard = "vcmpx-exec-war-hazard",
    VcmpxPermlaneHazard = "vcmpx-permlane-hazard",
    NsaToVmemBug = "nsa-to-vmem-bug",
    NsaClauseBug = "nsa-clause-bug",
    Offset3fBug = "offset-3f-bug",
    PrivTrap2NopBug = "priv-enabled-trap2-nop-bug",
    RequiredExportPriority = "required-export-priority",
    /// A 64-bit shift must not take its count from the last VGPR that the wave owns.
    Shift64HighRegisterBug = "shift64-high-reg-bug",
    /// A wide buffer store reads its data late even when it has an SGPR offset.
    WideStoreSoffsetHazard = "wide-store-soffset-hazard",
    /// An f64 MFMA is no wait state between a vector write and a memory read of that VGPR.
    F64MfmaMemoryHazard = "f64-mfma-memory-hazard",
    /// `v_pk_fma_f32` with `op_sel:[0,1,0]` sometimes loses its low lane.
    PackedFmaHighBroadcastBug = "pk-fma-high-broadcast-bug",
    /// The halves of a dual-issue pair must not read one source slot from VGPRs of equal parity.
    DualIssueParityHazard = "vopd-parity-hazard",
    /// A dual-issue pair must not read a fresh DPP result.
    DualIssueAfterDppHazard = "vopd-after-dpp-hazard",
    /// The first half of a dual-issue pair must not overwrite a source of the second.
    DualIssueOverwriteHazard = "vopd-overwrite-hazard",
    /// A wave's first vector memory instruction must be outside any clause.
    InitialUnclausedVmem = "requires-initial-unclaused-vmem",
    /// A cache write-back or invalidation is not ordered with the accesses around it.
    UnorderedCacheOperations = "unordered-cache-operations",
    /// Too many outstanding tensor transfers overflow their queue.
    TensorQueueBug = "tensor-queue-bug",
    /// WMMA results take longer to arrive than on gfx1250.
    SlowWmma = "slow-wmma",
    /// Reading a status register does not wait for earlier instructions.
    GetregNeedsWait = "getreg-needs-wait",
    /// `s_monitor_sleep` must not sleep for ever.
    NoSleepForever = "no-sleep-forever",
    /// An inline constant lies in the high half of a bf16 source.
    Bf16InlineConstantIsHigh = "bf16-inline-const-from-upper-fp32",
    /// `v_perm_pk16_*` must be followed at once by a harmless instruction.
    PermPk16Hazard = "perm-pk16-hazard",
    /// A two-address LDS access must be aligned to all that it moves.
    AlignedLdsPairs = "needs-aligned-2addr-lds",
    /// A scaled conversion must not take one scale for each 16 values.
    Block16ConversionBug = "block16-cvt-scale-bug",
}

impl Feature {
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|feature| feature.name() == name)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) struct FeatureSet([u64; 3]);

impl FeatureSet {
    pub const EMPTY: Self = Self([0; 3]);

    #[inline]
    pub const fn has(&self, feature: Feature) -> bool {
        self.0[feature as usize / 64] >> (feature as usize % 64) & 1 != 0
    }

    pub const fn set(&mut self, feature: Feature, on: bool) {
        let (word, bit) = (feature as usize / 64, feature as usize % 64);
        self.0[word] = self.0[word] & !(1 << bit) | (on as u64) << bit;
    }

    pub const fn with(self, features: &[Feature]) -> Self {
        self.set_all(features, true)
    }

    pub const fn without(self, features: &[Feature]) -> Self {
        self.set_all(features, false)
    }

    const fn set_all(mut self, mut features: &[Feature], on: bool) -> Self {
        while let [first, rest @ ..] = features {
            self.set(*first, on);
            features = rest;
        }
        self
    }
}
