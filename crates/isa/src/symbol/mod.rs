//! The named values that immediates and modifiers hold, with the targets that have each.

mod cache;
mod dpp;
mod format;
mod hwreg;
mod message;
mod swizzle;

pub use cache::{Access, SCOPE_NAMES, Scope, temporal_hint, temporal_hint_name};
pub use dpp::DppControl;
pub use format::{BufferFormat, DEFAULT_BUFFER_FORMAT};
pub use hwreg::Hwreg;
pub use message::Message;
pub use swizzle::Swizzle;

use std::ops::RangeInclusive;

use crate::{Generation, InstructionSet, Target};

/// A number's name on a range of instruction sets.
pub struct Named {
    pub value: u16,
    pub name: &'static str,
    sets: RangeInclusive<InstructionSet>,
}

const fn named(value: u16, name: &'static str, sets: RangeInclusive<InstructionSet>) -> Named {
    Named { value, name, sets }
}

/// Why a name has no value.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Missing {
    Unknown,
    /// Other targets have it.
    NotOnTarget,
}

/// A list of names. Where a value has several, the first is the one that is printed.
#[derive(Clone, Copy)]
pub struct Names(pub &'static [Named]);

impl Names {
    pub fn name(self, value: u16, target: &Target) -> Option<&'static str> {
        let set = target.instruction_set();
        self.0.iter().find(|named| named.value == value && named.sets.contains(&set)).map(|named| named.name)
    }

    pub fn value(self, name: &str, target: &Target) -> Result<u16, Missing> {
        let mut spelled = self.0.iter().filter(|named| named.name == name).peekable();
        spelled.peek().ok_or(Missing::Unknown)?;
        let here = spelled.find(|named| named.sets.contains(&target.instruction_set()));
        here.map(|named| named.value).ok_or(Missing::NotOnTarget)
    }
}

/// In the order of `Sdwa::dst_sel` and `Sdwa::src_sel`.
pub const SDWA_SELECTS: [&str; 7] = ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"];
pub const SDWA_DWORD: u8 = 6;
pub const SDWA_PRESERVE: u8 = 2;
pub const SDWA_UNUSED: [&str; 3] = ["UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"];
/// The bits of `s_set_gpr_idx_on`'s mode, lowest first.
pub const GPR_INDEX_MODES: [&str; 4] = ["SRC0", "SRC1", "SRC2", "DST"];
pub const LAST_ATTRIBUTE: u8 = 32;
pub const INTERP_PARAMETERS: [&str; 3] = ["p10", "p20", "p0"];
pub const INTERP_CHANNELS: [&str; 4] = ["x", "y", "z", "w"];
pub const MATRIX_FORMATS: [&str; 5] =
    ["MATRIX_FMT_FP8", "MATRIX_FMT_BF8", "MATRIX_FMT_FP6", "MATRIX_FMT_BF6", "MATRIX_FMT_FP4"];
pub const MATRIX_SCALE_ROWS: [&str; 2] = ["MATRIX_SCALE_ROW0", "MATRIX_SCALE_ROW1"];
pub const MATRIX_SCALE_FORMATS: [&str; 3] =
    ["MATRIX_SCALE_FMT_E8", "MATRIX_SCALE_FMT_E5M3", "MATRIX_SCALE_FMT_E4M3"];

/// The low byte of `s_version`.
pub const MICROCODE_VERSIONS: [(&str, u16); 4] =
    [("UC_VERSION_GFX7", 0), ("UC_VERSION_GFX10", 4), ("UC_VERSION_GFX11", 6), ("UC_VERSION_GFX12", 9)];
pub const MICROCODE_FLAGS: [(&str, u16); 3] =
    [("UC_VERSION_W64_BIT", 0x2000), ("UC_VERSION_W32_BIT", 0x4000), ("UC_VERSION_MDP_BIT", 0x8000)];

/// Where an export goes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ExportTarget {
    Mrt(u8),
    MrtZ,
    Null,
    Position(u8),
    Primitive,
    DualSourceBlend(u8),
    Parameter(u8),
}

impl ExportTarget {
    /// The meaning of `Export::target`, if the target has it.
    pub fn decode(number: u8, target: &Target) -> Option<Self> {
        let gfx10 = target.generation() >= Generation::Gfx10;
        let gfx11 = target.generation() >= Generation::Gfx11;
        Some(match number {
            0..=7 => Self::Mrt(number),
            8 => Self::MrtZ,
            9 if !gfx11 => Self::Null,
            12..=16 if number < 16 || gfx10 => Self::Position(number - 12),
            20 if gfx10 => Self::Primitive,
            21 | 22 if gfx11 => Self::DualSourceBlend(number - 21),
            32..=63 if !gfx11 => Self::Parameter(number - 32),
            _ => return None,
        })
    }

    /// The value for `Export::target`, if the target has it.
    pub fn encode(self, target: &Target) -> Option<u8> {
        (0..64).find(|number| Self::decode(*number, target) == Some(self))
    }

    pub fn from_name(name: &str) -> Option<Self> {
        let (word, digits) = name.split_at(name.find(|c: char| c.is_ascii_digit()).unwrap_or(name.len()));
        let has_leading_zero = digits != "0" && digits.starts_with('0');
        let index = if has_leading_zero { None } else { digits.parse().ok() };
        Some(match (word, digits) {
            ("mrtz", "") => Self::MrtZ,
            ("null", "") => Self::Null,
            ("prim", "") => Self::Primitive,
            ("mrt", _) => Self::Mrt(index?),
            ("pos", _) => Self::Position(index?),
            ("dual_src_blend", _) => Self::DualSourceBlend(index?),
            ("param", _) => Self::Parameter(index?),
            _ => return None,
        })
    }
}

impl std::fmt::Display for ExportTarget {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Mrt(index) => write!(f, "mrt{index}"),
            Self::MrtZ => f.write_str("mrtz"),
            Self::Null => f.write_str("null"),
            Self::Position(index) => write!(f, "pos{index}"),
            Self::Primitive => f.write_str("prim"),
            Self::DualSourceBlend(index) => write!(f, "dual_src_blend{index}"),
            Self::Parameter(index) => write!(f, "param{index}"),
        }
    }
}
