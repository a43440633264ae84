//! Where a kernel or a function finds its inputs, and which registers a call preserves. The facts are
//! those of LLVM's "User Guide for AMDGPU Backend".

use wavesmith_ir::{Convention, Function};
use wavesmith_isa::{Feature, Operand, Target};

use crate::layout::Needs;
use crate::mir::{Bank, Opd};

/// The descriptor through which buffer instructions reach private memory.
pub const PRIVATE_BUFFER: Opd = Opd::physical(0, 4);
pub const RETURN_ADDRESS: Operand = Operand::sgpr(30, 2);
pub const STACK_POINTER: Opd = Opd::physical(32, 1);
pub const FRAME_POINTER: Opd = Opd::physical(33, 1);
pub const STACK_ALIGN: u32 = 16;
/// Holds the three work-item ids in a call; the VGPRs below it hold arguments.
pub const WORKITEM_IDS: u16 = 31;
pub const RESULT_VGPRS: u16 = 32;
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
    /// The first SGPR of the arguments that the hardware preloads, and how many there are.
    pub preloaded: (u16, u16),
    pub user_sgprs: u16,
    /// The SGPRs that the hardware initialises.
    pub initial_sgprs: u16,
    /// Whether private memory is reached through [`PRIVATE_BUFFER`], with the stack registers counting
    /// bytes for the whole wave.
    pub has_private_buffer: bool,
    pub explicit_arguments_size: u32,
    pub sgpr_limit: u32,
}

impl Inputs {
    pub fn new(function: &Function, needs: Needs, target: &Target) -> Self {
        let has_private_buffer = !target.has(Feature::ArchitectedFlatScratch);
        let inputs = Self { needs, has_private_buffer, ..Self::default() };
        if function.convention == Convention::Kernel {
            inputs.of_kernel(function, target)
        } else {
            inputs.of_function(target)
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
                .map(|axis| at(Needs::workgroup(axis), 12 + axis as u16).filter(|_| in_sgprs)),
            ..self
        }
    }

    fn of_kernel(mut self, function: &Function, target: &Target) -> Self {
        self.explicit_arguments_size =
            function.kernel_args.iter().map(|arg| arg.offset + arg.size).max().unwrap_or(0);
        let needs = self.needs;
        let mut next = if self.has_private_buffer { PRIVATE_BUFFER.len() as u16 } else { 0 };
        let take = |next: &mut u16, present: bool, len: u16| {
            *next += if present { len } else { 0 };
            present.then(|| *next - len)
        };
        self.dispatch_ptr = take(&mut next, needs.contains(Needs::DISPATCH_PTR), 2);
        self.queue_ptr = take(&mut next, needs.contains(Needs::QUEUE_PTR), 2);
        self.kernarg_ptr = take(&mut next, needs.intersects(Needs::KERNARG_PTR | Needs::HIDDEN_ARGUMENTS), 2);
        self.dispatch_id = take(&mut next, needs.contains(Needs::DISPATCH_ID), 2);
        let sets_up_flat = self.has_private_buffer && target.has(Feature::FlatAddressSpace);
        self.flat_scratch_init = take(&mut next, sets_up_flat && needs.contains(Needs::FLAT_SCRATCH), 2);
        if target.has(Feature::KernargPreload) && self.kernarg_ptr.is_some() {
            let ends = function
                .kernel_args
                .iter()
                .take_while(|arg| arg.param.inreg)
                .map(|arg| (arg.offset + arg.size).div_ceil(4));
            self.preloaded = (
                next,
                ends.take_while(|&end| end <= u32::from(MAX_USER_SGPRS - next)).last().unwrap_or(0) as u16,
            );
            next += self.preloaded.1;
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
        self.explicit_arguments_size.next_multiple_of(8)
    }

    /// How many work-item ids a kernel receives.
    pub fn workitem_dimensions(&self) -> usize {
        (1..3).rev().find(|&axis| self.needs.contains(Needs::workitem(axis))).unwrap_or(0) + 1
    }

    /// Whether `s32`, and in a function `s33`, are in use.
    pub fn has_stack(&self, function: &Function) -> bool {
        function.convention != Convention::Kernel || self.moves_stack()
    }

    /// Whether the stack pointer has to point past the frame.
    pub fn moves_stack(&self) -> bool {
        self.needs.intersects(Needs::CALLS | Needs::DYNAMIC_ALLOCA)
    }

    /// The register from which frame offsets count; a kernel's frame starts at 0.
    pub fn frame_base(&self, function: &Function) -> Option<Opd> {
        (function.convention != Convention::Kernel).then_some(if self.moves_stack() {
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

/// Whether a callee leaves this register as it found it. Preserved and clobbered registers alternate,
/// so that both are at hand however few are allocated.
pub const fn is_preserved(bank: Bank, index: usize) -> bool {
    match bank {
        Bank::Scalar => matches!(index, 32..=39 | 96..=105) || index >= 48 && index < 96 && index % 16 < 8,
        Bank::Vector => index >= 40 && index % 16 >= 8,
        Bank::Accumulator => index >= 32,
    }
}

/// The most work-items that a workgroup running `function` may have.
pub fn max_workgroup_size(function: &Function, target: &Target) -> u32 {
    function.attributes.flat_workgroup_size.map_or(target.max_workgroup_size(), |(_, most)| most)
}
