//! What an instruction does, and what an encoding of it offers.

bitflags::bitflags! {
    /// What an instruction does, on every target that has it.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct Flags: u64 {
        /// Any of the five SOP formats, so branches and waits too.
        const SALU = 1 << 0;
        const VALU = 1 << 1;
        /// Runs on the transcendental unit.
        const TRANS = 1 << 2;
        const SMEM = 1 << 3;
        const DS = 1 << 4;
        /// Flat, global or scratch. With neither of the next two, the address decides.
        const FLAT = 1 << 5;
        const FLAT_GLOBAL = 1 << 6;
        const FLAT_SCRATCH = 1 << 7;
        const BUFFER = 1 << 8;
        const IMAGE = 1 << 9;
        const EXPORT = 1 << 10;
        const INTERP = 1 << 11;
        const LDS_DIRECT = 1 << 12;
        const LOAD = 1 << 13;
        const STORE = 1 << 14;
        /// Has neither `LOAD` nor `STORE`. See [`Inst::atomic_returns`](crate::Inst::atomic_returns).
        const ATOMIC = 1 << 15;
        /// A vector memory instruction whose data always moves to or from LDS.
        const ACCESSES_LDS = 1 << 16;
        /// MFMA, or a move to or from an AGPR.
        const MAI = 1 << 17;
        const MFMA = 1 << 18;
        const WMMA = 1 << 19;
        const DOT = 1 << 20;
        const PACKED = 1 << 21;
        /// `op_sel_hi` chooses, for each source, between 16 bits and an `f32`.
        const MIX = 1 << 22;
        const COMPARE = 1 << 23;
        /// `src[0]` and `src[1]` may change places.
        const COMMUTATIVE = 1 << 24;
        const F64 = 1 << 25;
        const CROSS_LANE = 1 << 26;
        const BRANCH = 1 << 27;
        const ENDS_PROGRAM = 1 << 28;
        const WAIT = 1 << 29;
        const READS_SCC = 1 << 30;
        const WRITES_SCC = 1 << 31;
        /// Only on scalar instructions: vector ones all do.
        const READS_EXEC = 1 << 32;
        const WRITES_EXEC = 1 << 33;
        const READS_VCC = 1 << 34;
        /// On every target. Before gfx9 all DS instructions do too, and loads to LDS always.
        const READS_M0 = 1 << 35;
        const WRITES_M0 = 1 << 36;
        /// `src[2]` is the same register as `dst[0]`.
        const ACCUMULATES = 1 << 37;
        /// The old value of `dst[0]` matters, though no source names it.
        const READS_DST = 1 << 38;
        const WRITES_SRC0 = 1 << 39;

        const VMEM = Self::FLAT.bits() | Self::BUFFER.bits() | Self::IMAGE.bits();
    }
}

bitflags::bitflags! {
    /// The forms and modifiers that one encoding of an instruction takes, where its generation has
    /// them at all.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct Traits: u64 {
        /// In VOP3P, `neg_lo`.
        const NEG0 = 1 << 0;
        const NEG1 = 1 << 1;
        const NEG2 = 1 << 2;
        /// In VOP3P, `neg_hi`.
        const ABS0 = 1 << 3;
        const ABS1 = 1 << 4;
        const ABS2 = 1 << 5;
        /// VOP3's `neg` bit is written `sext`.
        const SEXT0 = 1 << 6;
        const SEXT1 = 1 << 7;
        const SEXT2 = 1 << 8;
        const CLAMP = 1 << 9;
        const OMOD = 1 << 10;
        const OP_SEL = 1 << 11;
        const VOP3 = 1 << 12;
        const SDWA = 1 << 13;
        const DPP = 1 << 14;
        const VOP3_DPP = 1 << 15;
        const DUAL_X = 1 << 16;
        const DUAL_Y = 1 << 17;
        const DUAL_X3 = 1 << 18;
        const DUAL_Y3 = 1 << 19;
        /// Its 16-bit operands are written as whole registers even where others are `v0.l`.
        const WHOLE = 1 << 20;
        const NEEDS_TRUE16 = 1 << 21;
        const HIGH = 1 << 22;
        const BYTE_SEL = 1 << 23;
        const BITOP3 = 1 << 24;
        const SCALE_SEL = 1 << 25;
        /// `bound_ctrl` and `fi`, which are bits 1 and 0 of `op_sel`.
        const SWAP_CONTROLS = 1 << 26;
        const CBSZ = 1 << 27;
        const ABID = 1 << 28;
        const BLGP = 1 << 29;
        /// The bits of `blgp` negate the sources, and are written `neg`.
        const BLGP_NEG = 1 << 30;
        const INDEX_KEY = 1 << 31;
        const REUSE = 1 << 32;
        const MATRIX_FORMAT = 1 << 33;
        const MATRIX_SCALE = 1 << 34;
        const TWO_OFFSETS = 1 << 35;
        const GDS_ONLY = 1 << 36;
        const NO_GDS = 1 << 37;
        const LDS = 1 << 38;
        /// `src[1]` is an LDS address, which is written and encoded where a result would be.
        const LDS_ADDRESS = 1 << 39;
        const TFE = 1 << 40;
        /// An atomic that cannot return the old value.
        const NO_RETURN = 1 << 41;
        const D16 = 1 << 42;
        /// Returns four values, whatever `dmask` is.
        const GATHER = 1 << 43;
        // The parts of an image address besides the coordinates.
        const TEXEL_OFFSET = 1 << 44;
        const BIAS = 1 << 45;
        const DEPTH_COMPARE = 1 << 46;
        const GRADIENTS = 1 << 47;
        const G16 = 1 << 48;
        /// A level of detail, a clamp for it, or a mip level.
        const LOD = 1 << 49;
        /// Its 32-bit form is written without `_e32`.
        const BARE = 1 << 50;
    }
}

impl Traits {
    /// Bit `i` is set when `src[i]` may be negated.
    pub const fn neg_mask(self) -> u8 {
        self.bits() as u8 & 7
    }

    pub const fn abs_mask(self) -> u8 {
        (self.bits() / Self::ABS0.bits()) as u8 & 7
    }

    pub const fn sext_mask(self) -> u8 {
        (self.bits() / Self::SEXT0.bits()) as u8 & 7
    }
}
