//! The emulator's own reading of a kernel descriptor, so that it cannot share a misreading with the
//! code that writes one.

use wavesmith_isa::{Feature, Generation, Target};

use crate::catalog::Check;
use crate::policy::Policy;
use crate::wave::Mode;

pub(crate) const DESCRIPTOR_BYTES: usize = 64;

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

pub(crate) struct Descriptor {
    /// The code object's target, with this kernel's wave size and workgroup placement.
    pub target: Target,
    /// It stands for the registers of a shader.
    pub is_shader: bool,
    pub lds_bytes: u32,
    pub private_bytes: u32,
    pub dynamic_stack: bool,
    pub entry_offset: i64,
    pub vgprs: usize,
    pub agprs: usize,
    /// The numbered SGPRs that the wave owns.
    pub sgprs: usize,
    /// Registers as they count towards occupancy: vector, then scalar.
    pub allocation: (u32, u32),
    pub mode: Mode,
    pub user_sgprs: Vec<UserSgpr>,
    pub user_sgpr_count: usize,
    /// The words of the kernel arguments that arrive in SGPRs.
    pub preloaded: std::ops::Range<usize>,
    pub private_segment: bool,
    pub workgroup_ids: [bool; 3],
    pub workgroup_info: bool,
    pub workitem_dimensions: usize,
}

impl Descriptor {
    /// If the code may use registers beyond the counts, the wave gets every one that can be named.
    pub fn make_room_for(&mut self, policy: &Policy) {
        const NAMEABLE: usize = 256;
        if !policy.applies(Check::RegisterCount) {
            self.vgprs = NAMEABLE;
            self.agprs = if self.target.has(Feature::Mai) { NAMEABLE } else { 0 };
        }
    }

    pub fn read(bytes: &[u8; DESCRIPTOR_BYTES], target: Target) -> Self {
        let word = |offset: usize| u32::from_le_bytes(bytes.as_chunks().0[offset / 4]);
        let field = |word: u32, low: u32, bits: u32| word >> low & ((1 << bits) - 1);
        let flag = |word: u32, bit: u32| field(word, bit, 1) != 0;
        let rsrc3 = word(44);
        let rsrc1 = word(48);
        let rsrc2 = word(52);
        let properties = word(56);

        let rdna = target.generation() >= Generation::Gfx10;
        let wave32 = rdna && flag(properties, 10);
        let target = target.with_wave_size(if wave32 { 32 } else { 64 });
        let target = target.with_feature(Feature::CuMode, !(rdna && flag(rsrc1, 29)));

        let unified = target.has(Feature::Gfx90aInsts);
        let vectors = (field(rsrc1, 0, 6) + 1) * if wave32 || unified { 8 } else { 4 };
        let vgprs = if unified { (field(rsrc3, 0, 6) + 1) * 4 } else { 256 }.min(vectors);
        let agprs = if target.has(Feature::Mai) && !unified { vectors } else { vectors - vgprs };
        let scalars = (field(rsrc1, 6, 4) + 1) * 8;
        // `vcc`, `xnack_mask` and `flat_scratch` take the top of the allocation.
        let reserved = if target.has(Feature::ArchitectedFlatScratch) { 6 } else { 0 };

        // A chip without these bits behaves as if DX10_CLAMP were set and IEEE were not.
        let has_bits = target.has(Feature::Dx10ClampAndIeeeMode);
        let switches = [
            (Mode::DX10_CLAMP, !has_bits || flag(rsrc1, 21)),
            (Mode::IEEE, has_bits && flag(rsrc1, 23)),
            (Mode::FP16_OVERFLOW, flag(rsrc1, 26)),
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
        let preload_length = field(properties, 16, 7);
        let preload_offset = field(properties, 23, 9);
        Self {
            target,
            is_shader: false,
            lds_bytes: word(0),
            private_bytes: word(4),
            dynamic_stack: flag(properties, 11),
            entry_offset: i64::from_le_bytes(bytes.as_chunks().0[2]),
            vgprs: vgprs as usize,
            agprs: agprs as usize,
            sgprs: if rdna { 106 } else { (scalars - reserved) as usize },
            allocation: (vectors, if rdna { 0 } else { scalars }),
            mode: Mode(field(rsrc1, 12, 8) | switches),
            user_sgprs: requests.into_iter().filter(|&request| flag(properties, request as u32)).collect(),
            user_sgpr_count: field(rsrc2, 1, 5) as usize,
            preloaded: preload_offset as usize..(preload_offset + preload_length) as usize,
            private_segment: flag(rsrc2, 0),
            workgroup_ids: [7, 8, 9].map(|bit| flag(rsrc2, bit)),
            workgroup_info: flag(rsrc2, 10),
            workitem_dimensions: field(rsrc2, 11, 2).min(2) as usize + 1,
        }
    }
}
