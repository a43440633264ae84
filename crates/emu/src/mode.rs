//! The MODE register, which governs rounding, denormals and VGPR indexing.

use wavesmith_support::float::Round;

#[derive(Clone, Copy, Default)]
pub(crate) struct Mode(pub u32);

impl Mode {
    /// The rounding modes, of f32 and then of the other types.
    pub const ROUNDING: u32 = 0xf;
    /// Whether denormals are kept, in sources and in results, for f32 and then for the other types.
    pub const DENORMALS: u32 = 0xf0;
    pub const DX10_CLAMP: u32 = 1 << 8;
    pub const IEEE: u32 = 1 << 9;
    pub const FP16_OVERFLOW: u32 = 1 << 23;
    pub const GPR_INDEXING: u32 = 1 << 27;

    #[inline]
    pub fn has(self, bit: u32) -> bool {
        self.0 & bit != 0
    }

    /// `single` picks f32's controls; f16 and f64 share the others.
    pub fn round(self, single: bool) -> Round {
        Round::from_mode_bits(self.0 >> if single { 0 } else { 2 })
    }

    pub fn flushes_inputs(self, single: bool) -> bool {
        !self.has(1 << if single { 4 } else { 6 })
    }

    pub fn flushes_outputs(self, single: bool) -> bool {
        !self.has(1 << if single { 5 } else { 7 })
    }

    /// Rounds to nearest, keeps every denormal and lets f16 overflow.
    #[inline]
    pub fn is_plain(self) -> bool {
        self.0 & (Self::ROUNDING | Self::DENORMALS | Self::FP16_OVERFLOW) == Self::DENORMALS
    }
}
