//! The values that a dispatch gives every wave: its pointers, and the ids of its workgroup and its lanes.

use wavesmith_ir::Convention;
use wavesmith_isa::{Feature, Operand};
use wavesmith_mir::Opd;
use wavesmith_support::Result;

use crate::alu::{bits, wide};
use crate::context::{Context, Piece};
use crate::emit::copy;

/// The bits of each work-item id, where the three share a register.
const WORKITEM_ID_BITS: u32 = 10;
/// Where the hardware puts the workgroup's ids on chips with architected SGPRs. The second has y below z.
const WORKGROUP_X: Piece = Piece::Fixed(Operand::TTMP0 as u32 + 9);
const WORKGROUP_Y_Z: Piece = Piece::Fixed(Operand::TTMP0 as u32 + 7);

/// One of [`Context::registers`], which the function has to have.
pub fn input(cx: &Context<'_>, register: Option<Opd>) -> Result<Opd> {
    register.map_or_else(|| cx.unsupported("reading this part of the dispatch outside a kernel"), Ok)
}

/// The address of the hidden arguments, which follow the kernel's own.
pub fn hidden_arguments(cx: &mut Context<'_>) -> Result<Opd> {
    let base = input(cx, cx.registers.kernarg_ptr)?;
    let offset = [Piece::Const(cx.inputs.hidden_arguments_offset()), Piece::ZERO];
    let address = wide::add(cx, Piece::pair(base), offset);
    Ok(copy::to_sgprs(cx, &address))
}

/// The id that the hardware gives. On chips with clusters, it is that of the workgroup's cluster.
pub fn workgroup_id(cx: &mut Context<'_>, axis: usize) -> Result<Piece> {
    if !cx.has(Feature::ArchitectedSgprs) {
        return Ok(Piece::of(input(cx, cx.registers.workgroup_id[axis])?));
    }
    Ok(match axis {
        0 => WORKGROUP_X,
        1 => bits::field(cx, WORKGROUP_Y_Z, 0, 16),
        _ => bits::field(cx, WORKGROUP_Y_Z, 16, 16),
    })
}

/// Whether the three work-item ids arrive in one register.
pub fn has_packed_workitem_ids(cx: &Context<'_>) -> bool {
    cx.has(Feature::PackedTid) || cx.function.convention != Convention::Kernel
}

pub fn workitem_id(cx: &mut Context<'_>, axis: usize) -> Result<Piece> {
    if !has_packed_workitem_ids(cx) {
        return Ok(Piece::of(input(cx, cx.registers.workitem_id[axis])?));
    }
    let packed = Piece::of(input(cx, cx.registers.workitem_id[0])?);
    // The hardware leaves out the ids that a kernel's descriptor does not ask for.
    let others_are_zero = cx.function.convention == Convention::Kernel
        && (cx.inputs.workitem_dimensions() == 1
            || matches!(cx.function.attributes.required_workgroup_size, Some([_, 1, 1])));
    if axis == 0 && others_are_zero {
        return Ok(packed);
    }
    Ok(bits::field(cx, packed, WORKITEM_ID_BITS * axis as u32, WORKITEM_ID_BITS))
}

/// The three work-item ids in one register, as a callee wants them.
pub fn pack_workitem_ids(cx: &mut Context<'_>) -> Piece {
    let mut packed = Piece::ZERO;
    for (id, axis) in cx.registers.workitem_id.into_iter().flatten().zip(0..) {
        let field = bits::shl(cx, Piece::of(id), WORKITEM_ID_BITS * axis);
        packed = bits::or(cx, packed, field);
    }
    packed
}
