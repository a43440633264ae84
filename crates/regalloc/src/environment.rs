//! Which registers the allocator may use.

use wavesmith_isa::{Feature, Target};
use wavesmith_mir::abi::{FRAME_POINTER, NOT_PRESERVED_BY_GFX, STACK_POINTER};
use wavesmith_mir::frame::{needs_offset_register, offset_register};
use wavesmith_mir::inputs::Inputs;
use wavesmith_mir::limits::Limits;
use wavesmith_mir::{Bank, Code, Needs};

use crate::register::Set;

/// What the scheduler expects of the code that it has ordered.
#[derive(Clone, Copy, Debug, Default)]
pub struct Estimate {
    /// The most SGPRs that are live at once.
    pub peak_sgprs: u32,
    /// The most vector registers that are live at once.
    pub peak_vgprs: u32,
    /// The VGPRs that can be used without lowering occupancy.
    pub vgpr_budget: u32,
    /// Whether another order would need fewer, and should be asked for if those do not suffice.
    pub has_slack: bool,
}

/// The function's limits, and the registers that are kept for other things than its values.
#[derive(Clone, Copy)]
pub struct Environment<'a> {
    pub(crate) target: &'a Target,
    limits: &'a Limits,
    pub(crate) has_stack: bool,
    pub(crate) reserved_sgprs: Set,
    /// Where VGPRs and AGPRs share a small file and inline assembly asks for AGPRs, those get half of it.
    borrowed_agprs: u32,
}

impl<'a> Environment<'a> {
    pub fn new(
        code: &Code,
        target: &'a Target,
        limits: &'a Limits,
        inputs: &'a Inputs,
        has_stack: bool,
    ) -> Self {
        let mut reserved_sgprs = Set::default();
        if inputs.has_private_buffer {
            reserved_sgprs.add(inputs.private_buffer().range());
        }
        if inputs.needs.contains(Needs::FOREIGN_GFX_CALLS) {
            NOT_PRESERVED_BY_GFX.iter().for_each(|registers| reserved_sgprs.add(registers.range()));
        }
        if has_stack {
            reserved_sgprs.add(STACK_POINTER.range());
            reserved_sgprs.add(FRAME_POINTER.range());
        }
        // SGPRs are allocated before it is known how much is spilled, so this assumes that everything is.
        let largest_frame = code.frame.size.saturating_add(4 * code.units.len() as u32);
        if needs_offset_register(largest_frame, inputs, target) {
            reserved_sgprs.add(offset_register(limits.sgprs).range());
        }
        let lacks_agprs = limits.agprs == 0
            && target.has(Feature::Mai)
            && code.units.iter().any(|unit| unit.bank == Bank::Accumulator);
        let borrowed_agprs = if lacks_agprs { limits.vgprs / 2 } else { 0 };
        Self { target, limits, has_stack, reserved_sgprs, borrowed_agprs }
    }

    /// How many spilled SGPRs lanes of VGPRs may hold. The rest go to memory, so that VGPRs stay for values.
    pub(crate) fn lane_capacity(&self) -> u32 {
        const SHARE_OF_VGPRS: u32 = 8;
        (self.limits.vgprs / SHARE_OF_VGPRS).max(1) * self.target.wave_size()
    }

    /// Values get the registers of the bank below this number.
    pub(crate) fn limit(&self, code: &Code, bank: Bank) -> u32 {
        match bank {
            Bank::Scalar => self.limits.sgprs,
            Bank::Vector => {
                let for_staging = u32::from(code.needs_staging(self.target));
                let kept_back = self.vgprs_for_spilled_sgprs(code) + for_staging + self.borrowed_agprs;
                // No VGPR from 256 on is callee-saved, so those that hold SGPRs across calls must come before them.
                let holds_across_calls = code.frame.has_calls && self.vgprs_for_spilled_sgprs(code) > 0;
                let most = if holds_across_calls { self.target.addressable_vgprs() } else { u32::MAX };
                self.limits.vgprs.min(most).saturating_sub(kept_back)
            }
            Bank::Accumulator => self.limits.agprs + self.borrowed_agprs,
        }
    }

    /// The registers that values may be given.
    pub(crate) fn usable(&self, code: &Code, bank: Bank) -> Set {
        let mut usable = Set::default();
        usable.add(0..self.limit(code, bank) as usize);
        if bank == Bank::Scalar { usable.without(self.reserved_sgprs) } else { usable }
    }

    /// How many AGPRs, counted from the first, can hold the spilled values of this bank.
    pub(crate) fn agprs_for_spills(&self, code: &Code, bank: Bank) -> u32 {
        let can_spill =
            bank == Bank::Vector && !code.frame.has_calls && self.target.has(Feature::UnifiedRegisterFile);
        if can_spill { self.limits.agprs } else { 0 }
    }

    fn vgprs_for_spilled_sgprs(&self, code: &Code) -> u32 {
        let holders = code.frame.lane_slots_in_vgprs().div_ceil(self.target.wave_size());
        let needed = holders + u32::from(code.frame.lane_slots_in_memory() > 0);
        // Across calls they have to be callee-saved, and only every other group of eight VGPRs is.
        if code.frame.has_calls && needed > 0 { 2 * needed + 8 } else { needed }
    }
}
