//! The MODE register, which governs rounding, denormals and VGPR indexing, and the numbers of its neighbours.

use wavesmith_isa::Inst;
use wavesmith_support::float::Round;

use crate::paging::Pages;

#[derive(Clone, Copy, Default)]
pub(crate) struct Mode(pub u32);

impl Mode {
    /// The rounding modes, of f32 and then of the other types.
    pub const ROUNDING: u32 = 0xf;
    /// Whether denormals are kept, in sources and in results, for f32 and then for the other types.
    pub const DENORMALS: u32 = 0xf0;
    pub const DX10_CLAMP: u32 = 1 << 8;
    pub const IEEE: u32 = 1 << 9;
    /// On gfx1250, the high bits of the destination's number and then of each source's.
    pub const VGPR_PAGES: u32 = 0xff << 12;
    pub const FP16_OVERFLOW: u32 = 1 << 23;
    /// On gfx1250, the program and not the hardware waits for address translation.
    pub const MULTI_GROUP_REPLAY: u32 = 1 << 25;
    pub const GPR_INDEXING: u32 = 1 << 27;

    #[inline]
    pub fn has(self, bit: u32) -> bool {
        self.0 & bit != 0
    }

    pub fn pages(self) -> Pages {
        Pages(((self.0 >> Self::VGPR_PAGES.trailing_zeros()) as u8).rotate_right(2))
    }

    pub fn set_pages(&mut self, pages: Pages) {
        self.0 = self.0 & !Self::VGPR_PAGES
            | u32::from(pages.0.rotate_left(2)) << Self::VGPR_PAGES.trailing_zeros();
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

/// The registers of `s_getreg` and `s_setreg` that gfx1250's hazards concern.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum HardwareRegister {
    Mode,
    Status,
    PrivilegedState,
    PrivilegedExceptions,
    UserExceptions,
}

impl HardwareRegister {
    pub fn named_by(inst: &Inst) -> Option<Self> {
        Some(match inst.imm & 63 {
            1 => Self::Mode,
            2 => Self::Status,
            4 => Self::PrivilegedState,
            17 => Self::PrivilegedExceptions,
            18 => Self::UserExceptions,
            _ => return None,
        })
    }
}
