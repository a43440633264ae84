//! The emulator's own reading of a kernel descriptor, so that it cannot share a misreading with the
//! code that writes one.

use wavesmith_isa::{Feature, Target};

use crate::catalog::Check;
use crate::mode::Mode;
use crate::policy::Policy;

pub(crate) const DESCRIPTOR_BYTES: usize = 64;

// The byte offsets of its words.
pub(crate) const LDS_SIZE: usize = 0;
pub(crate) const PRIVATE_SIZE: usize = 4;
pub(crate) const RSRC3: usize = 44;
pub(crate) const RSRC1: usize = 48;
pub(crate) const RSRC2: usize = 52;
pub(crate) const PROPERTIES: usize = 56;

/// The lowest bit and the width of a field. A flag is just the number of its bit.
type Field = (u32, u32);

// In RSRC1.
const VGPR_BLOCKS: Field = (0, 6);
const SGPR_BLOCKS: Field = (6, 4);
const FLOAT_MODE: Field = (12, 8);
const DX10_CLAMP: u32 = 21;
const IEEE_MODE: u32 = 23;
const FP16_OVERFLOW: u32 = 26;
const WGP_MODE: u32 = 29;

// In RSRC2.
const PRIVATE_SEGMENT: u32 = 0;
const USER_SGPR_COUNT: Field = (1, 5);
const WIDE_USER_SGPR_COUNT: Field = (1, 6);
const WORKGROUP_INFO: u32 = 10;
const WORKITEM_IDS: Field = (11, 2);
const WORKGROUP_IDS: [u32; 3] = [7, 8, 9];

// In RSRC3.
const FIRST_AGPR_BLOCK: Field = (0, 6);
const NAMED_BARRIER_BLOCKS: Field = (14, 3);
const TG_SPLIT: u32 = 16;

// In PROPERTIES.
pub(crate) const WAVE32: u32 = 10;
const DYNAMIC_STACK: u32 = 11;
const PRELOAD_LENGTH: Field = (16, 7);
const PRELOAD_OFFSET: Field = (23, 9);

/// The user SGPRs that a kernel can ask for, in the order of their enable bits and of their registers.
#[derive(Clone, Copy)]
pub(crate) enum UserSgpr {
    PrivateSegmentBuffer,
    DispatchPacket,
    Queue,
    Kernargs,
    DispatchId,
    FlatScratchInit,
    PrivateSegmentSize,
}

/// Registers as they count towards occupancy.
#[derive(Clone, Copy)]
pub(crate) struct Allocation {
    /// With the AGPRs, where they share the file.
    pub vgprs: u32,
    /// Zero where every wave has all SGPRs.
    pub sgprs: u32,
}

#[derive(Clone)]
pub(crate) struct Descriptor {
    /// The code object's target, with this kernel's wave size and workgroup placement.
    pub target: Target,
    /// It was made from the registers of a shader, which has no kernel descriptor.
    pub is_shader: bool,
    pub lds_bytes: u32,
    pub private_bytes: u32,
    pub dynamic_stack: bool,
    pub entry_offset: i64,
    pub vgprs: usize,
    pub agprs: usize,
    /// The numbered SGPRs that the wave owns.
    pub sgprs: usize,
    pub allocation: Allocation,
    pub mode: Mode,
    pub user_sgprs: Vec<UserSgpr>,
    pub user_sgpr_count: usize,
    /// The words of the kernel arguments that arrive in SGPRs.
    pub preloaded: std::ops::Range<usize>,
    pub private_segment: bool,
    pub workgroup_ids: [bool; 3],
    pub workgroup_info: bool,
    pub workitem_dimensions: usize,
    pub named_barriers: usize,
}

impl Descriptor {
    /// If the code may use registers beyond the counts, the wave gets every one that can be named.
    pub fn make_room_for(&mut self, policy: &Policy) {
        const NAMEABLE: usize = 256;
        /// On gfx1250, one may start at the last VGPR.
        const WIDEST_TUPLE: usize = 32;
        if !policy.applies(Check::RegisterCount) {
            self.vgprs =
                if self.target.has(Feature::Vgprs1024) { 4 * NAMEABLE + WIDEST_TUPLE } else { NAMEABLE };
            self.agprs = if self.target.has(Feature::Mai) { NAMEABLE } else { 0 };
        }
    }

    pub fn read(bytes: &[u8; DESCRIPTOR_BYTES], target: Target) -> Self {
        let word = |offset: usize| u32::from_le_bytes(bytes.as_chunks().0[offset / 4]);
        let field = |word: u32, (low, bits): Field| word >> low & ((1 << bits) - 1);
        let flag = |word: u32, bit: u32| word >> bit & 1 != 0;
        let rsrc3 = word(RSRC3);
        let rsrc1 = word(RSRC1);
        let rsrc2 = word(RSRC2);
        let properties = word(PROPERTIES);

        let rdna = target.has(Feature::Rdna);
        let wave32 = rdna && flag(properties, WAVE32) || target.has(Feature::Wave32Only);
        let target = target.with_wave_size(if wave32 { 32 } else { 64 });
        let target = target.with_feature(Feature::CuMode, !(rdna && flag(rsrc1, WGP_MODE)));

        let is_split = target.has(Feature::TgSplitSupport) && flag(rsrc3, TG_SPLIT);
        let target = target.with_feature(Feature::TgSplit, is_split);
        let unified = target.has(Feature::UnifiedRegisterFile);
        let is_paged = target.has(Feature::Vgprs1024);
        let granule = if is_paged {
            16
        } else if wave32 || unified {
            8
        } else {
            4
        };
        let vectors = (field(rsrc1, VGPR_BLOCKS) + 1) * granule;
        let most_vgprs = if is_paged { 1024 } else { 256 };
        let vgprs = if unified { (field(rsrc3, FIRST_AGPR_BLOCK) + 1) * 4 } else { most_vgprs }.min(vectors);
        let agprs = if target.has(Feature::Mai) && !unified { vectors } else { vectors - vgprs };
        let scalars = (field(rsrc1, SGPR_BLOCKS) + 1) * 8;
        // `vcc`, `xnack_mask` and `flat_scratch` take the top of the allocation.
        let reserved = if target.has(Feature::ArchitectedFlatScratch) { 6 } else { 0 };

        // A chip without these bits behaves as if DX10_CLAMP were set and IEEE were not.
        let has_bits = target.has(Feature::Dx10ClampAndIeeeMode);
        let switches = [
            (Mode::DX10_CLAMP, !has_bits || flag(rsrc1, DX10_CLAMP)),
            (Mode::IEEE, has_bits && flag(rsrc1, IEEE_MODE)),
            (Mode::FP16_OVERFLOW, flag(rsrc1, FP16_OVERFLOW)),
        ];
        let switches = switches.into_iter().filter(|&(_, on)| on).map(|(bit, _)| bit).sum::<u32>();

        use UserSgpr::*;
        let requests = [
            PrivateSegmentBuffer,
            DispatchPacket,
            Queue,
            Kernargs,
            DispatchId,
            FlatScratchInit,
            PrivateSegmentSize,
        ];
        let user_sgpr_count =
            if target.has(Feature::WideUserSgprCount) { WIDE_USER_SGPR_COUNT } else { USER_SGPR_COUNT };
        let preload_length = field(properties, PRELOAD_LENGTH);
        let preload_offset = field(properties, PRELOAD_OFFSET);
        Self {
            target,
            is_shader: false,
            lds_bytes: word(LDS_SIZE),
            private_bytes: word(PRIVATE_SIZE),
            dynamic_stack: flag(properties, DYNAMIC_STACK),
            entry_offset: i64::from_le_bytes(bytes.as_chunks().0[2]),
            vgprs: vgprs as usize,
            agprs: agprs as usize,
            sgprs: if rdna { 106 } else { (scalars - reserved) as usize },
            allocation: Allocation { vgprs: vectors, sgprs: if rdna { 0 } else { scalars } },
            mode: Mode(field(rsrc1, FLOAT_MODE) | switches),
            user_sgprs: requests.into_iter().filter(|&request| flag(properties, request as u32)).collect(),
            user_sgpr_count: field(rsrc2, user_sgpr_count) as usize,
            named_barriers: if target.has(Feature::NamedBarriers) {
                4 * field(rsrc3, NAMED_BARRIER_BLOCKS).min(4) as usize
            } else {
                0
            },
            preloaded: preload_offset as usize..(preload_offset + preload_length) as usize,
            private_segment: flag(rsrc2, PRIVATE_SEGMENT),
            workgroup_ids: WORKGROUP_IDS.map(|bit| flag(rsrc2, bit)),
            workgroup_info: flag(rsrc2, WORKGROUP_INFO),
            workitem_dimensions: field(rsrc2, WORKITEM_IDS).min(2) as usize + 1,
        }
    }
}
