//! Which loads the scalar unit may do.

use wavesmith_ir::{self as ir, AccessFlags, Body, Intrinsic, Space};
use wavesmith_isa::Target;
use wavesmith_isa::op::*;

/// Whether the scalar cache could serve the load, given a uniform address.
pub fn is_possible(body: &Body, load: &ir::Inst, target: &Target) -> bool {
    let access = load.access();
    let pointer = &body[load.args[0]];
    // The scalar cache does not see the stores of vector instructions.
    let is_unchanged = match pointer.ty.space() {
        Space::CONSTANT | Space::CONSTANT32 => true,
        Space::GLOBAL => access.flags.contains(AccessFlags::INVARIANT),
        _ => false,
    };
    is_unchanged
        && access.is_plain()
        && (is_dword_aligned(load)
            || has_narrow_instruction(load, target)
            || pointer.intrinsic() == Some(Intrinsic::KERNARG_SEGMENT_PTR))
}

pub fn is_dword_aligned(load: &ir::Inst) -> bool {
    load.access().align_log2 >= 2
}

/// Whether it loads one or two aligned bytes, on a chip with scalar loads of that size.
pub fn has_narrow_instruction(load: &ir::Inst, target: &Target) -> bool {
    let bytes = load.ty.bytes();
    (bytes == 1 || bytes == 2 && load.access().align_log2 >= 1) && target.supports(S_LOAD_U8)
}
