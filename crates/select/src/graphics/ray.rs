//! Ray tracing: queries of a bounding volume hierarchy, and the stack in LDS that walks one.

use smallvec::smallvec;
use wavesmith_ir::Value;
use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Image};
use wavesmith_mir::{Inst, Payload};
use wavesmith_support::Result;

use crate::alu::bits;
use crate::context::{Context, Piece, Pieces};
use crate::emit::{copy, read, valu};
use crate::graphics::image;
use crate::graphics::image::ImageAccess;
use crate::intrinsic_call::Call;

pub fn select(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    if call.opcode() == IMAGE_BVH_INTERSECT_RAY {
        return intersect(cx, call);
    }
    match call.supported_opcode(cx)? {
        IMAGE_BVH8_INTERSECT_RAY | IMAGE_BVH_DUAL_INTERSECT_RAY => intersect_wide_node(cx, call),
        _ => walk_stack(cx, call),
    }
}

/// An instruction that also changes some sources, which are the call's later results. They are the tail of its
/// destination, and that is tied to their old values. It is not yet emitted.
fn make_changing(cx: &mut Context<'_>, call: Call<'_>, changed: &[Value]) -> Inst {
    let own_len = u32::from(cx.target.dst_len(call.opcode(), 0));
    let mut old: Pieces = smallvec![Piece::Undef; own_len as usize];
    old.extend(read::joined(cx, changed));
    let dst = cx.mir.vgpr(old.len() as u32);
    let mut inst = Inst::new(call.opcode(), dst, &[]);
    valu::tie_to(&mut inst, copy::to_vgprs(cx, &old));

    let body = cx.body;
    let lengths = std::iter::once(own_len).chain(changed.iter().map(|&source| body[source].ty.dwords()));
    let mut offset = 0;
    for (index, len) in lengths.enumerate() {
        if let Some(result) = cx.result(call.value, index) {
            cx.values.bind(result, dst.part(offset, len));
        }
        offset += len;
    }
    inst
}

fn walk_stack(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    let [stack, last_node, children, layout] = call.fixed_operands(cx)?;
    let last_node = read::vgprs(cx, last_node);
    let children = read::vgprs(cx, children);
    let mut walk = make_changing(cx, call, &[stack]);
    walk.src[1] = last_node;
    walk.src[2] = children;
    walk.payload = Payload::Offset(i32::from(cx.immediate(layout)? as u16));
    cx.mir.push_ordered(walk);
    cx.accesses.note_write(call.value);
    Ok(())
}

/// At an instance's node, the ray comes back in that instance's coordinates.
fn intersect_wide_node(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    let [base, extent, instance_mask, origin, direction, nodes, descriptor] = call.fixed_operands(cx)?;
    let instance_mask = read::low(cx, instance_mask);
    let instance_mask = bits::mask(cx, instance_mask, u8::MAX.into());
    let mut address = read::joined(cx, &[base, extent]);
    address.push(instance_mask);
    address.extend(read::joined(cx, &[origin, direction, nodes]));
    let inst = make_changing(cx, call, &[origin, direction]);
    image::emit(cx, ImageAccess { inst, image: Image::default(), address, descriptor, sampler: None });
    Ok(())
}

fn intersect(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    const THREE_HALVES: u32 = 48;
    const THREE_FLOATS: u32 = 96;
    let [node, extent, origin, direction, inverse, descriptor] = call.fixed_operands(cx)?;
    let a16 = match [origin, direction, inverse].map(|vector| cx.ty(vector).bits()) {
        [THREE_FLOATS, THREE_FLOATS, THREE_FLOATS] => false,
        [THREE_FLOATS, THREE_HALVES, THREE_HALVES] => true,
        _ => return cx.wrong_operands(),
    };
    let op = if cx.ty(node).bits() == 64 { IMAGE_BVH64_INTERSECT_RAY } else { IMAGE_BVH_INTERSECT_RAY };
    if !cx.supports(op) {
        return cx.unsupported("a ray query");
    }
    let mut address = read::joined(cx, &[node, extent, origin]);
    address.extend(if a16 {
        pack_directions(cx, direction, inverse)
    } else {
        read::joined(cx, &[direction, inverse])
    });
    let dst = cx.mir.vgpr(call.ty.dwords());
    let image = Image { a16, ..Image::default() };
    image::emit(cx, ImageAccess { inst: Inst::new(op, dst, &[]), image, address, descriptor, sampler: None });
    cx.values.bind(call.value, dst);
    Ok(())
}

/// The six 16-bit elements of a direction and of its inverse, in three dwords.
fn pack_directions(cx: &mut Context<'_>, direction: Value, inverse: Value) -> Pieces {
    let [x, y, z] = [0, 1, 2].map(|index| (direction, index));
    let [inverse_x, inverse_y, inverse_z] = [0, 1, 2].map(|index| (inverse, index));
    let dwords = if cx.has(Feature::RayAddressInVectors) {
        [[x, inverse_x], [y, inverse_y], [z, inverse_z]]
    } else {
        [[x, y], [z, inverse_x], [inverse_y, inverse_z]]
    };
    let mut pieces = Pieces::new();
    for elements in dwords {
        let [low, high] = elements.map(|(vector, index): (Value, u32)| {
            let pair = read::piece(cx, vector, index / 2);
            bits::lshr(cx, pair, index % 2 * 16)
        });
        pieces.push(bits::join_halves(cx, low, high));
    }
    pieces
}
