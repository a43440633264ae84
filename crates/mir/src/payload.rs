//! What an instruction has besides its registers.

use wavesmith_ir::{FunctionId, GlobalId};
use wavesmith_isa::Export;

use crate::hint::{Group, Work};
use crate::symbol::Named;

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Payload {
    #[default]
    None,

    /// The value of the sources that are [`Opd::LITERAL`](crate::Opd::LITERAL).
    Literal(u32),
    /// The 16 bits of a SOPP or SOPK instruction.
    Immediate(u16),
    /// The byte offset of a memory access.
    Offset(i32),
    /// The offset of a buffer access, with a typed buffer's format and whether a status follows the data.
    Formatted {
        offset: i32,
        format: u8,
        has_status: bool,
    },
    Dpp16(Dpp16),
    /// Three bits for each of eight lanes, which name the lane that it reads.
    Dpp8(u32),
    /// Which part of each source an SDWA instruction reads, as the hardware numbers them, and perhaps [`SDWA_SIGNED`].
    Sdwa([u8; 2]),
    /// The byte select, scale select or truth table of an instruction that has one.
    Selector(u8),
    /// MFMA's broadcast controls. The scaled ones have the formats of their factors in `cbsz` and `blgp`.
    Mfma {
        cbsz: u8,
        abid: u8,
        blgp: u8,
    },
    Wmma(WmmaControls),
    /// Any further parts of the address are the sources of the [`Use`](crate::Kind::Use)s just before.
    Image(ImageControls),
    Export(Export),
    Interp {
        attribute: u8,
        channel: u8,
        parameter: u8,
        high: bool,
    },

    // The rest belong to branches and pseudo-instructions.
    /// The block that a branch goes to.
    Target(u32),
    Waits(Waits),
    /// How many of the latest marks an [`AsyncWait`](crate::Kind::AsyncWait) does not wait for.
    KeptMarks(u16),
    // The three kinds of `Named`, spelled out because nesting them would lengthen every instruction.
    Function(FunctionId),
    Global(GlobalId),
    ScratchWord(u8),
    /// Indexes [`Code::asm`](crate::Code::asm).
    Statement(u32),
    /// Which operand of the next inline assembly a [`Use`](crate::Kind::Use) is.
    AsmOperand(u32),
    /// The spill slot of the first SGPR.
    LaneSlot(u32),
    /// Where in the frame the first VGPR is spilled.
    FrameOffset(u32),
    Window(Window),
    Remark(Remark),
    Group(Group),
    /// The only work that may be moved across a [`Hint`](crate::Kind::Hint).
    MayCross(Work),
    /// The work that is to be spread between the matrix instructions around a [`Hint`](crate::Kind::Hint).
    Interleave(Work),
    /// How many VGPRs a jump to a chain function passes.
    ChainArguments(u16),
}

impl From<Named> for Payload {
    fn from(named: Named) -> Self {
        match named {
            Named::Function(id) => Self::Function(id),
            Named::Global(id) => Self::Global(id),
            Named::ScratchWord(word) => Self::ScratchWord(word),
        }
    }
}

impl Payload {
    pub fn named(self) -> Option<Named> {
        match self {
            Self::Function(id) => Some(Named::Function(id)),
            Self::Global(id) => Some(Named::Global(id)),
            Self::ScratchWord(word) => Some(Named::ScratchWord(word)),
            _ => None,
        }
    }

    /// Takes the fields as wide as the intrinsics give them, and keeps the bits that the hardware has.
    pub const fn dpp16(control: u32, row_mask: u32, bank_mask: u32, bound_ctrl: bool) -> Self {
        let row_mask = row_mask as u8 & 15;
        let bank_mask = bank_mask as u8 & 15;
        Self::Dpp16(Dpp16 { control: control as u16, row_mask, bank_mask, bound_ctrl })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Dpp16 {
    pub control: u16,
    pub row_mask: u8,
    pub bank_mask: u8,
    /// Whether a lane whose source does not exist reads zero.
    pub bound_ctrl: bool,
}

/// In each pair, the first belongs to matrix A and the second to B.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct WmmaControls {
    pub format: [u8; 2],
    pub scale_row: [u8; 2],
    pub scale_format: [u8; 2],
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct ImageControls {
    pub dmask: u8,
    pub dim: u8,
    /// How many parts of the address follow `src[0]` in registers of their own.
    pub nsa_count: u8,
    pub flags: ImageFlags,
}

bitflags::bitflags! {
    /// The modifiers of an image instruction, by their names in assembly.
    #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
    pub struct ImageFlags: u8 {
        const UNORM = 1;
        const DA = 1 << 1;
        const R128 = 1 << 2;
        const A16 = 1 << 3;
        const D16 = 1 << 4;
        const LWE = 1 << 5;
        const TFE = 1 << 6;
    }
}

impl ImageControls {
    pub fn new(image: &wavesmith_isa::Image, has_status: bool) -> Self {
        let mut flags = ImageFlags::empty();
        flags.set(ImageFlags::UNORM, image.unorm);
        flags.set(ImageFlags::DA, image.da);
        flags.set(ImageFlags::R128, image.r128);
        flags.set(ImageFlags::A16, image.a16);
        flags.set(ImageFlags::D16, image.d16);
        flags.set(ImageFlags::LWE, image.lwe);
        flags.set(ImageFlags::TFE, has_status);
        Self { dmask: image.dmask, dim: image.dim, nsa_count: image.nsa_count, flags }
    }
}

bitflags::bitflags! {
    /// The outstanding accesses that a [`Wait`](crate::Kind::Wait) waits for.
    #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
    pub struct Waits: u8 {
        const LOADS = 1;
        const STORES = 1 << 1;
        const LDS = 1 << 2;
        const SCALAR = 1 << 3;
        /// Only those loads whose data goes to LDS.
        const LOADS_TO_LDS = 1 << 4;
        const LDS_WRITES = 1 << 5;
        /// LDS accesses, but only once a later transfer to LDS could overtake them.
        const LDS_BEFORE_TRANSFERS = 1 << 6;
    }
}

/// The lanes that the instructions after a [`Mode`](crate::Kind::Mode) run with.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Window {
    /// Those that control flow has active.
    None,
    /// Helper lanes are running, but whatever can be seen from outside runs without them.
    LiveLanes,
    WholeQuad,
    WholeWave,
}

/// A comment for the listing. Each names one of AMDIL's barriers, by the memories that it orders.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Remark {
    FenceAll,
    FenceMemoryAndLds,
    FenceMemory,
    FenceLds,
    FenceGds,
}

impl Remark {
    pub const ALL: [Self; 5] =
        [Self::FenceAll, Self::FenceMemoryAndLds, Self::FenceMemory, Self::FenceLds, Self::FenceGds];

    pub const fn text(self) -> &'static str {
        match self {
            Self::FenceAll => "fence_threads_memory_lds_gds_gws",
            Self::FenceMemoryAndLds => "fence_threads_memory_lds",
            Self::FenceMemory => "fence_threads_memory",
            Self::FenceLds => "fence_threads_lds",
            Self::FenceGds => "fence_threads_gds",
        }
    }
}

/// Added to the selector of an SDWA source that is extended with its sign.
pub const SDWA_SIGNED: u8 = 8;
