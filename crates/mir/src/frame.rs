//! A function's private memory, and the register that far offsets into it need.

use wavesmith_isa::Target;
use wavesmith_isa::op::{BUFFER_LOAD_B32, SCRATCH_LOAD_B32};

use crate::abi::RETURN_ADDRESS;
use crate::inputs::Inputs;
use crate::operand::Opd;

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Frame {
    /// In bytes for each lane.
    pub size: u32,
    pub align: u32,
    /// The SGPRs that are spilled, each to a lane of a VGPR or of a dword of the frame.
    pub lane_slots: u32,
    /// How many of those VGPRs can hold.
    pub lane_capacity: u32,
    pub vgpr_spills: u32,
    pub has_calls: bool,
}

impl Frame {
    pub fn lane_slots_in_vgprs(&self) -> u32 {
        self.lane_slots.min(self.lane_capacity)
    }

    pub fn lane_slots_in_memory(&self) -> u32 {
        self.lane_slots - self.lane_slots_in_vgprs()
    }

    /// Returns the offset of the new bytes. The size saturates, and is checked once it is final.
    pub fn allocate(&mut self, bytes: u32, align: u32) -> u32 {
        let offset = self.size.next_multiple_of(align);
        self.size = offset.saturating_add(bytes).min(i32::MAX as u32);
        self.align = self.align.max(align);
        offset
    }
}

/// The SGPR that holds the part of a spill's offset that its instruction cannot, in frames that need one.
pub fn offset_register(sgpr_limit: u32) -> Opd {
    Opd::physical(RETURN_ADDRESS.code.min(sgpr_limit as u16) - 1, 1)
}

/// Whether a frame of this size has offsets that a spill instruction cannot hold.
pub fn needs_offset_register(size: u32, inputs: &Inputs, target: &Target) -> bool {
    // Saved registers are added after allocation.
    const SAVED_BYTES: u32 = 1024;
    let op = if inputs.has_private_buffer { BUFFER_LOAD_B32 } else { SCRATCH_LOAD_B32 };
    size.saturating_add(SAVED_BYTES) > *target.offset_range(op).end() as u32
}
