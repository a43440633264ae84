//! Intrinsics that make, cast or test pointers, without accessing memory.

use std::ops::Range;

use wavesmith_ir::{Intrinsic, Space};
use wavesmith_isa::Feature;
use wavesmith_mir::Marks;
use wavesmith_support::Result;

use crate::alu::bits;
use crate::context::{Context, Piece};
use crate::emit::{copy, read};
use crate::intrinsic_call::Call;
use crate::memory::{spaces, stack};

pub fn select(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    match (call.intrinsic, call.operands) {
        (Intrinsic::ADDRSPACECAST_NONNULL, &[pointer]) => spaces::cast(cx, call.value, pointer, true)?,
        (Intrinsic::IS_SHARED | Intrinsic::IS_PRIVATE, &[pointer]) => {
            let space = if call.intrinsic == Intrinsic::IS_SHARED { Space::LOCAL } else { Space::PRIVATE };
            let mask = spaces::points_into(cx, pointer, space)?;
            cx.values.bind(call.value, mask);
        }
        (Intrinsic::MAKE_BUFFER_RSRC, _) if call.ty.bits() == 128 => make_descriptor(cx, call)?,
        _ => return call.unsupported(cx),
    }
    Ok(())
}

/// `stacksave` or `stackrestore`.
pub fn stack_pointer(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    if let [address] = *call.operands {
        cx.accesses.note_write(call.value);
        let address = read::low(cx, address);
        stack::set_top(cx, address);
    } else {
        let top = stack::top(cx);
        cx.mir.last().marks |= Marks::PINNED;
        cx.values.set(call.value, &[top, Piece::ZERO][..call.ty.dwords().min(2) as usize]);
    }
    Ok(())
}

/// Some bits of a piece, and where they go in a dword of a buffer's descriptor.
struct DescriptorField {
    piece: Piece,
    bits: Range<u32>,
    to: u32,
}

fn make_descriptor(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    let [pointer, stride, size, flags] = call.fixed_operands(cx)?;
    let [address_low, address_high] = read::pair(cx, pointer);
    let stride = read::low(cx, stride);
    let flags = read::low(cx, flags);
    let size = read::pieces(cx, size);
    let size_low = size[0];
    let size_high = size.get(1).copied().unwrap_or(Piece::ZERO);

    let field = |piece: Piece, bits: Range<u32>, to: u32| DescriptorField { piece, bits, to };
    let pieces = if cx.has(Feature::WideBufferDescriptor) {
        [
            address_low,
            join(cx, &[field(address_high, 0..25, 0), field(size_low, 0..7, 25)]),
            join(cx, &[field(size_low, 7..32, 0), field(size_high, 0..7, 25)]),
            join(cx, &[field(size_high, 7..13, 0), field(stride, 0..16, 12), field(flags, 0..4, 28)]),
        ]
    } else {
        [address_low, join(cx, &[field(address_high, 0..16, 0), field(stride, 0..16, 16)]), size_low, flags]
    };
    if cx.are_scalar(&pieces) {
        let tuple = copy::to_sgprs(cx, &pieces);
        cx.values.bind(call.value, tuple);
    } else {
        cx.values.set(call.value, &pieces);
    }
    Ok(())
}

fn join(cx: &mut Context<'_>, fields: &[DescriptorField]) -> Piece {
    let mut dword = Piece::ZERO;
    for &DescriptorField { piece, bits: Range { start, end }, to } in fields {
        // The topmost field needs no mask, since its shift drops the bits above it.
        let is_topmost = to + (end - start) == 32;
        let field = bits::field(cx, piece, start, if is_topmost { 32 - start } else { end - start });
        let field = bits::shl(cx, field, to);
        dword = bits::or(cx, dword, field);
    }
    dword
}
