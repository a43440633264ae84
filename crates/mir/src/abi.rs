//! The calling conventions: which registers pass what, and which a call preserves. The facts are those of
//! LLVM's "User Guide for AMDGPU Backend".

use wavesmith_ir::{Convention, Function, Type};
use wavesmith_isa::{Feature, Operand, Target};

use crate::operand::{Bank, Opd};

/// Where a function finds the descriptor through which buffer instructions reach private memory.
pub const PRIVATE_BUFFER: Opd = Opd::physical(0, 4);
pub const RETURN_ADDRESS: Operand = Operand::sgpr(30, 2);
pub const STACK_POINTER: Opd = Opd::physical(32, 1);
pub const FRAME_POINTER: Opd = Opd::physical(33, 1);
pub const STACK_ALIGN: u32 = 16;
/// Holds the three work-item ids in a call; the VGPRs below it hold arguments.
pub const WORKITEM_IDS: u16 = 31;
pub const RESULT_VGPRS: u16 = 32;
/// `amdgpu_gfx` has more registers for arguments and results, and leaves these SGPRs to the callee,
/// though it preserves others that the default convention does not.
pub const GFX_ARGUMENT_SGPRS: std::ops::Range<u16> = 4..30;
pub const GFX_ARGUMENT_VGPRS: u16 = 32;
const GFX_RESULT_VGPRS: u16 = 136;
pub const NOT_PRESERVED_BY_GFX: [Opd; 2] = [Opd::physical(34, 6), Opd::physical(48, 8)];
/// A chain function's descriptor of private memory, and its first VGPR for arguments.
pub const CHAIN_BUFFER: Opd = Opd::physical(48, 4);
pub const FIRST_CHAIN_VGPR: u16 = 8;

/// Whether a callee leaves this register as it found it. Preserved and clobbered registers alternate,
/// so that both are at hand however few are allocated.
pub const fn is_preserved(bank: Bank, index: usize) -> bool {
    match bank {
        Bank::Scalar => matches!(index, 32..=39 | 96..=105) || index >= 48 && index < 96 && index % 16 < 8,
        Bank::Vector => matches!(index, 40..256) && index % 16 >= 8,
        Bank::Accumulator => index >= 32,
    }
}

/// The most work-items that a workgroup running `function` may have.
pub fn max_workgroup_size(function: &Function, target: &Target) -> u32 {
    function.attributes.flat_workgroup_size.map_or(target.max_workgroup_size(), |(_, most)| most)
}

/// Whether a caller with this convention expects the register to be kept. Our own callers count on the
/// default convention's registers whichever it is.
pub fn must_preserve(convention: Convention, bank: Bank, index: usize) -> bool {
    is_preserved(bank, index)
        || convention == Convention::Gfx && bank == Bank::Scalar && matches!(index, 4..30 | 64..=105)
}

/// Whether each element travels in a register of its own, as bytes do, and halves on chips with no
/// 16-bit instructions. A float among those travels as an `f32`.
pub fn is_spread(ty: Type, target: &Target) -> bool {
    ty.element_bits() == 8 || ty.element_bits() == 16 && !target.has(Feature::Insts16Bit)
}

pub fn passed_dwords(ty: Type, target: &Target) -> u32 {
    if is_spread(ty, target) { ty.lanes() } else { ty.dwords() }
}

/// Results that the registers cannot hold go where a hidden first argument points.
pub fn returns_in_memory(convention: Convention, dwords: u32) -> bool {
    dwords > u32::from(if convention == Convention::Gfx { GFX_RESULT_VGPRS } else { RESULT_VGPRS })
}
