//! Target intrinsics. Their operands are LLVM's, and overloads are told apart by type.

use crate::family::Family;
use crate::prototype::{Class, Prototype, Slot};
use crate::{Space, Type};

/// A row of `intrinsics.txt`, with a constant for each: `llvm.amdgcn.div.scale` is `DIV_SCALE`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Intrinsic(pub u16);

/// What a pass may do with a call.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Effect {
    /// Anything: it is a function of its operands and of the lane.
    Pure,
    /// It may be dropped, but it sees which lanes run it, so it stays in its block.
    Convergent,
    Read,
    ConvergentRead,
    /// It reads and writes memory.
    Write,
    /// It is convergent, and no memory access or other barrier moves across it.
    Barrier,
}

/// How a result varies between the lanes of a wave.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Lanes {
    Uniform,
    /// Uniform if all operands are.
    Operands,
    Divergent,
}

struct Row {
    name: &'static str,
    effect: Effect,
    lanes: Lanes,
    family: Family,
    /// Indexes `PROTOTYPES`.
    prototype: u16,
}

include!(concat!(env!("OUT_DIR"), "/intrinsics.rs"));

impl Intrinsic {
    pub const COUNT: usize = ROWS.len();
    /// Marks a typed buffer's format as a number format above four bits of data format, on any chip.
    pub const SPLIT_FORMAT: u64 = 1 << 7;

    /// The intrinsic of exactly this name.
    pub fn named(name: &str) -> Option<Self> {
        ROWS.binary_search_by(|row| row.name.cmp(name)).ok().map(|index| Self(index as u16))
    }

    /// The intrinsic that `name` stands for, which lacks `llvm.amdgcn.` and may end in type suffixes.
    pub fn from_name(mut name: &str) -> Option<Self> {
        loop {
            if let Some(intrinsic) = Self::named(name) {
                return Some(intrinsic).filter(|it| it.is_for_input());
            }
            let (stem, suffix) = name.rsplit_once('.')?;
            if !Self::is_type_suffix(suffix) {
                return None;
            }
            name = stem;
        }
    }

    /// Whether a part of a name is a mangled type such as `v4f32`, or a type as LLVM's text spells it.
    pub fn is_type_suffix(suffix: &str) -> bool {
        let rest = suffix.trim_start_matches(|c: char| c.is_ascii_alphabetic());
        let letters = &suffix[..suffix.len() - rest.len()];
        let is_mangled = matches!(letters, "i" | "u" | "b" | "f" | "bf" | "v" | "p" | "a" | "sl" | "s");
        (is_mangled && !rest.is_empty() || suffix.starts_with("sl_"))
            || matches!(suffix, "half" | "bfloat" | "float" | "double" | "ptr")
    }

    #[inline]
    fn row(self) -> &'static Row {
        &ROWS[usize::from(self.0)]
    }

    pub fn name(self) -> &'static str {
        self.row().name
    }

    #[inline]
    pub fn effect(self) -> Effect {
        self.row().effect
    }

    #[inline]
    pub fn lanes(self) -> Lanes {
        self.row().lanes
    }

    #[inline]
    pub fn family(self) -> Family {
        self.row().family
    }

    /// False for those that only the compiler's own passes and front ends may write.
    pub fn is_for_input(self) -> bool {
        !matches!(self, Self::ASSUME | Self::BOUNDED | Self::RESTRICT_CALL | Self::RESTRICT_PARAM)
    }

    #[inline]
    pub fn is_cooperative(self) -> bool {
        self.family() == Family::Cooperative
    }

    #[inline]
    pub fn prototype(self) -> Prototype {
        PROTOTYPES[usize::from(self.row().prototype)]
    }
}

/// The dimensions of an image, which LLVM puts in the intrinsic's name.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct ImageForm(pub u8);

impl ImageForm {
    /// In the hardware's order.
    const NAMES: [&str; 8] = ["1d", "2d", "3d", "cube", "1darray", "2darray", "2dmsaa", "2darraymsaa"];
    const GUESSED: u8 = 8;

    pub fn named(name: &str) -> Option<Self> {
        Self::NAMES.iter().position(|&own| own == name).map(|index| Self(index as u8))
    }

    /// The same, known only to have enough coordinates. That does where the resource has the last word.
    pub const fn guessed(self) -> Self {
        Self(self.0 | Self::GUESSED)
    }

    pub const fn is_guessed(self) -> bool {
        self.0 & Self::GUESSED != 0
    }

    pub const fn dimension(self) -> u8 {
        self.0 % Self::GUESSED
    }

    /// A cube counts as an array of its faces.
    pub const fn is_array(self) -> bool {
        matches!(self.dimension(), 3..=5 | 7)
    }
}
