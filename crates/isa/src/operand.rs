//! Operands, numbered the same way in every generation.

/// A register range or a constant.
///
/// Codes below 512 are gfx10's source operand encoding. The encoder and decoder translate for
/// generations that differ, so that no other code knows where a chip keeps `m0` or `null`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Operand {
    pub code: u16,
    /// The number of 32-bit registers. A constant has the width of the slot that it fills, or 1.
    pub len: u8,
}

impl Operand {
    pub const VCC_LO: u16 = 106;
    pub const VCC_HI: u16 = 107;
    pub const TTMP0: u16 = 108;
    pub const M0: u16 = 124;
    pub const NULL: u16 = 125;
    pub const EXEC_LO: u16 = 126;
    pub const EXEC_HI: u16 = 127;
    /// 128..=192 are the integers 0 to 64, and 193..=208 are -1 to -16.
    pub const INT0: u16 = 128;
    pub const FLAT_SCRATCH_BASE_LO: u16 = 230;
    pub const FLAT_SCRATCH_BASE_HI: u16 = 231;
    pub const SHARED_BASE: u16 = 235;
    pub const SHARED_LIMIT: u16 = 236;
    pub const PRIVATE_BASE: u16 = 237;
    pub const PRIVATE_LIMIT: u16 = 238;
    pub const POPS_EXITING_WAVE_ID: u16 = 239;
    /// 240..=248 are 0.5, -0.5, 1, -1, 2, -2, 4, -4 and 1/(2 pi), in the slot's type.
    pub const FLOAT0: u16 = 240;
    pub const INV_2PI: u16 = 248;
    pub const VCCZ: u16 = 251;
    pub const EXECZ: u16 = 252;
    pub const SCC: u16 = 253;
    pub const LDS_DIRECT: u16 = 254;
    /// The value is in [`Inst::literal`](crate::Inst::literal).
    pub const LITERAL: u16 = 255;
    pub const VGPR0: u16 = 256;
    /// There are codes for 1,024 VGPRs. An encoding holds only the low eight bits of their numbers.
    pub const AGPR0: u16 = 1280;
    /// Registers that only older generations have start here.
    pub const FLAT_SCRATCH_LO: u16 = 1536;
    pub const FLAT_SCRATCH_HI: u16 = 1537;
    pub const XNACK_MASK_LO: u16 = 1538;
    pub const XNACK_MASK_HI: u16 = 1539;
    pub const TBA_LO: u16 = 1540;
    pub const TBA_HI: u16 = 1541;
    pub const TMA_LO: u16 = 1542;
    pub const TMA_HI: u16 = 1543;
    /// gfx1250's literal of two words, all of which is in [`Inst::literal`](crate::Inst::literal).
    pub const LITERAL64: u16 = 1544;

    /// An unused slot, or an address written `off`.
    pub const NONE: Self = Self { code: u16::MAX, len: 0 };

    #[inline]
    pub const fn new(code: u16, len: u8) -> Self {
        Self { code, len }
    }

    #[inline]
    pub const fn sgpr(index: u16, len: u8) -> Self {
        Self::new(index, len)
    }

    #[inline]
    pub const fn vgpr(index: u16, len: u8) -> Self {
        Self::new(Self::VGPR0 + index, len)
    }

    #[inline]
    pub const fn agpr(index: u16, len: u8) -> Self {
        Self::new(Self::AGPR0 + index, len)
    }

    #[inline]
    pub const fn is_none(self) -> bool {
        self.code == u16::MAX
    }

    #[inline]
    pub const fn is_vgpr(self) -> bool {
        matches!(self.code, Self::VGPR0..Self::AGPR0)
    }

    #[inline]
    pub const fn is_agpr(self) -> bool {
        matches!(self.code, Self::AGPR0..Self::FLAT_SCRATCH_LO)
    }

    #[inline]
    pub const fn is_literal(self) -> bool {
        matches!(self.code, Self::LITERAL | Self::LITERAL64)
    }

    /// A code that stands for no operand in any generation.
    #[inline]
    pub const fn is_reserved(self) -> bool {
        matches!(self.code, 209..Self::FLAT_SCRATCH_BASE_LO | 232..Self::SHARED_BASE | 249 | 250)
    }

    /// A scalar register that can be written, or `null`.
    #[inline]
    pub const fn is_scalar_register(self) -> bool {
        matches!(self.code, ..Self::INT0 | Self::FLAT_SCRATCH_LO..=Self::TMA_HI)
    }

    /// A scalar value that can only be read, such as `src_scc` or `src_shared_base`.
    #[inline]
    pub const fn is_scalar_source(self) -> bool {
        matches!(
            self.code,
            Self::FLAT_SCRATCH_BASE_LO..=Self::FLAT_SCRATCH_BASE_HI
                | Self::SHARED_BASE..=Self::POPS_EXITING_WAVE_ID
                | Self::VCCZ..=Self::SCC
        )
    }
}

impl Default for Operand {
    fn default() -> Self {
        Self::NONE
    }
}
