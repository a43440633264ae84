//! Where a kernel, a shader or a function finds its inputs.

use wavesmith_ir::{Convention, Function};
use wavesmith_isa::{Feature, Os, Target};
use wavesmith_support::{Result, bail};

use crate::abi::{CHAIN_BUFFER, FRAME_POINTER, PRIVATE_BUFFER, RETURN_ADDRESS, STACK_POINTER, is_preserved};
use crate::needs::Needs;
use crate::operand::{Bank, Opd};
use crate::stage::Stage;

/// The SGPR in which the hardware gives a merged shader its wave's offset in scratch memory.
const MERGED_WAVE_OFFSET: u16 = 5;
const MAX_USER_SGPRS: u16 = 16;

/// The SGPR of each input that is present.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    pub needs: Needs,
    pub dispatch_ptr: Option<u16>,
    pub queue_ptr: Option<u16>,
    /// In a function, this points at the hidden arguments.
    pub kernarg_ptr: Option<u16>,
    pub dispatch_id: Option<u16>,
    pub flat_scratch_init: Option<u16>,
    pub workgroup_id: [Option<u16>; 3],
    pub scratch_wave_offset: Option<u16>,
    /// The SGPRs into which the hardware preloads arguments.
    pub first_preloaded: u16,
    pub preloaded_count: u16,
    pub user_sgprs: u16,
    /// The SGPRs that the hardware initialises.
    pub initial_sgprs: u16,
    /// Whether private memory is reached through [`Self::private_buffer`], with the stack registers counting
    /// bytes for the whole wave.
    pub has_private_buffer: bool,
    pub explicit_arguments_size: u32,
    pub sgpr_limit: u32,
    pub os: Os,
    /// Empty but for a shader.
    pub stage: Stage,
    /// The first SGPR of the descriptor of private memory, if the function has to make that itself.
    pub own_private_buffer: Option<u16>,
}

impl Inputs {
    pub fn new(function: &Function, needs: Needs, target: &Target, os: Os) -> Result<Self> {
        let has_private_buffer = !target.has(Feature::ArchitectedFlatScratch);
        let mut inputs = Self { needs, has_private_buffer, os, ..Self::default() };
        inputs = match function.convention {
            Convention::C => return Ok(inputs.of_function(target)),
            Convention::Gfx => return Ok(inputs),
            Convention::Kernel if inputs.is_given_buffer() => return Ok(inputs.of_kernel(function, target)),
            Convention::Kernel => inputs.of_kernel(function, target),
            _ => inputs.of_shader(Stage::new(function, target, os)?, function.convention),
        };
        let taken = (inputs.initial_sgprs + 1).max(inputs.stage.result_sgprs);
        if inputs.moves_stack() && taken > STACK_POINTER.code() {
            bail!(
                function.loc,
                "`{}` needs a stack, and its SGPR arguments or results leave no room for one",
                function.name
            );
        }
        if needs.contains(Needs::FLAT_SCRATCH)
            && has_private_buffer
            && target.has(Feature::FlatScratchIsSizeAndOffset)
            && !needs.contains(Needs::UNKNOWN_CALLS)
        {
            bail!(
                function.loc,
                "on this chip, only a kernel for `amdhsa` or `mesa3d` can have a flat pointer to private memory"
            );
        }
        if function.convention == Convention::ChainPreserve && needs.contains(Needs::CALLS) {
            bail!(function.loc, "an `amdgpu_cs_chain_preserve` function cannot make calls");
        }
        let passes_buffer = function.convention.is_chain() || needs.contains(Needs::CHAINS);
        let taken = if passes_buffer { CHAIN_BUFFER.code() } else { taken };
        // It goes above the inputs, so that they need not move, and where no callee overwrites it.
        let is_kept = |&first: &u16| {
            let is_safe = is_preserved(Bank::Scalar, usize::from(first)) && first >= 64;
            // The registers for far offsets and for the return address are among these.
            first != RETURN_ADDRESS.code - 2
                && (first != STACK_POINTER.code() || !inputs.moves_stack())
                && (is_safe || !needs.contains(Needs::CALLS))
        };
        let first = (taken.next_multiple_of(4)..).step_by(4).find(is_kept);
        if has_private_buffer {
            inputs.own_private_buffer = first;
        }
        Ok(inputs)
    }

    /// Whether a kernel's runtime puts the descriptor of private memory in its first registers.
    pub fn is_given_buffer(&self) -> bool {
        self.has_private_buffer && matches!(self.os, Os::Hsa | Os::Mesa) && self.own_private_buffer.is_none()
    }

    pub fn private_buffer(&self) -> Opd {
        self.own_private_buffer.map_or(PRIVATE_BUFFER, |first| Opd::physical(first, PRIVATE_BUFFER.len()))
    }

    fn of_shader(self, stage: Stage, convention: Convention) -> Self {
        let wave_offset = if stage.is_merged { MERGED_WAVE_OFFSET } else { stage.sgprs };
        Self {
            user_sgprs: 2 * u16::from(stage.has_buffer_pointer),
            // A merged shader's user data starts with the address of PAL's table.
            initial_sgprs: stage.sgprs.max(if stage.is_merged { 8 } else { 0 }),
            scratch_wave_offset: (self.has_private_buffer && !convention.is_chain()).then_some(wave_offset),
            stage,
            ..self
        }
    }

    fn of_function(self, target: &Target) -> Self {
        let at = |need: Needs, sgpr: u16| self.needs.contains(need).then_some(sgpr);
        let in_sgprs = !target.has(Feature::ArchitectedSgprs);
        Self {
            dispatch_ptr: at(Needs::DISPATCH_PTR, 4),
            queue_ptr: at(Needs::QUEUE_PTR, 6),
            kernarg_ptr: at(Needs::HIDDEN_ARGUMENTS, 8),
            dispatch_id: at(Needs::DISPATCH_ID, 10),
            workgroup_id: [0, 1, 2]
                .map(|axis| if in_sgprs { at(Needs::workgroup(axis), 12 + axis as u16) } else { None }),
            ..self
        }
    }

    fn of_kernel(mut self, function: &Function, target: &Target) -> Self {
        self.explicit_arguments_size =
            function.kernel_args.iter().map(|arg| arg.offset + arg.size).max().unwrap_or(0);
        let needs = self.needs;
        let mut next = if self.is_given_buffer() { PRIVATE_BUFFER.len() as u16 } else { 0 };
        let take = |next: &mut u16, present: bool, len: u16| {
            *next += if present { len } else { 0 };
            present.then(|| *next - len)
        };
        self.dispatch_ptr = take(&mut next, needs.contains(Needs::DISPATCH_PTR), 2);
        self.queue_ptr = take(&mut next, needs.contains(Needs::QUEUE_PTR), 2);
        self.kernarg_ptr = take(&mut next, needs.intersects(Needs::KERNARG_PTR | Needs::HIDDEN_ARGUMENTS), 2);
        self.dispatch_id = take(&mut next, needs.contains(Needs::DISPATCH_ID), 2);
        let sets_up_flat = self.is_given_buffer() && target.has(Feature::FlatAddressSpace);
        self.flat_scratch_init = take(&mut next, sets_up_flat && needs.contains(Needs::FLAT_SCRATCH), 2);
        if target.has(Feature::KernargPreload) && self.kernarg_ptr.is_some() {
            let ends = function
                .kernel_args
                .iter()
                .take_while(|arg| arg.param.inreg)
                .map(|arg| (arg.offset + arg.size).div_ceil(4));
            let room = u32::from(MAX_USER_SGPRS - next);
            self.first_preloaded = next;
            self.preloaded_count = ends.take_while(|&end| end <= room).last().unwrap_or(0) as u16;
            next += self.preloaded_count;
        }
        let in_sgprs = !target.has(Feature::ArchitectedSgprs);
        let ids = [0, 1, 2].map(|axis| in_sgprs && (axis == 0 || needs.contains(Needs::workgroup(axis))));
        if target.has(Feature::UserSgprInit16Bug) && target.wave_size() == 32 {
            next = next.max(MAX_USER_SGPRS - ids.iter().filter(|&&present| present).count() as u16);
        }
        self.user_sgprs = next;
        self.workgroup_id = ids.map(|present| take(&mut next, present, 1));
        self.initial_sgprs = next;
        // It comes last, so it moves nothing if the kernel turns out to need no private memory.
        self.scratch_wave_offset = take(&mut next, self.has_private_buffer, 1);
        self
    }

    /// Where the hidden arguments start among the kernel's.
    pub fn hidden_arguments_offset(&self) -> u32 {
        self.explicit_arguments_size.next_multiple_of(if self.os == Os::Hsa { 8 } else { 4 })
    }

    /// How many work-item ids a kernel receives.
    pub fn workitem_dimensions(&self) -> usize {
        (1..3).rev().find(|&axis| self.needs.contains(Needs::workitem(axis))).unwrap_or(0) + 1
    }

    /// Whether `s32`, and in a function `s33`, are in use.
    pub fn has_stack(&self, function: &Function) -> bool {
        !function.convention.is_entry() || self.moves_stack()
    }

    /// Whether the stack pointer has to point past the frame.
    pub fn moves_stack(&self) -> bool {
        self.needs.intersects(Needs::CALLS | Needs::DYNAMIC_ALLOCA)
    }

    /// The register from which frame offsets count; a kernel's frame starts at 0.
    pub fn frame_base(&self, function: &Function) -> Option<Opd> {
        (!function.convention.is_entry()).then_some(if self.moves_stack() {
            FRAME_POINTER
        } else {
            STACK_POINTER
        })
    }

    /// The logarithm of what the stack registers count for one byte of each lane.
    pub fn stack_shift(&self, target: &Target) -> u32 {
        if self.has_private_buffer { target.wave_size().ilog2() } else { 0 }
    }
}
