//! Masked accesses, fills and pointer masks.
//!
//! A masked access becomes a branch around each element, since the lanes of a wave have different masks and
//! an element that is left out may not exist.

use wavesmith_ir::{Access, IntCond, Opcode, Type, Value};

use crate::{Builder, FunctionBuilder, Strategy, int_like};

/// Every element has blocks of its own and is live through the others', so later passes take time that grows
/// with the square of their number.
pub const MAX_MASKED_ELEMENTS: u32 = 512;

/// Where the elements of a masked access lie.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Layout {
    /// As those of a vector in memory.
    Whole,
    /// Each at a pointer of its own.
    Scattered,
    /// Side by side, with no room for those that the mask leaves out.
    Packed,
}

/// What a masked access touches. The size of its elements in bytes is a power of two.
#[derive(Clone, Copy)]
pub struct Masked {
    pub layout: Layout,
    /// A vector of pointers if the layout is scattered, and otherwise one.
    pub pointer: Value,
    /// An `i1` for each element.
    pub mask: Value,
    /// The alignment of `pointer` in bytes.
    pub align: u64,
}

/// One element of a masked access.
struct Element {
    lane: u32,
    is_wanted: Value,
    address: Value,
    access: Access,
}

/// `fallback` gives the elements that the mask leaves out.
pub fn masked_load(b: &mut FunctionBuilder, place: Masked, fallback: Value) -> Value {
    let ty = b.ty(fallback);
    let result = b.declare(ty.element());
    let mut elements = Vec::new();
    each_element(b, place, ty, |b, element| {
        let otherwise = b.extract(fallback, element.lane);
        b.set(result, otherwise);
        b.if_then(element.is_wanted, |b| {
            let loaded = b.load(ty.element(), element.address, element.access);
            b.set(result, loaded);
        });
        elements.push(b.get(result));
    });
    b.vector(&elements)
}

pub fn masked_store(b: &mut FunctionBuilder, place: Masked, data: Value) {
    each_element(b, place, b.ty(data), |b, element| {
        let value = b.extract(data, element.lane);
        b.if_then(element.is_wanted, |b| {
            b.store(element.address, value, element.access);
        });
    });
}

fn each_element(
    b: &mut FunctionBuilder,
    place: Masked,
    data: Type,
    mut each: impl FnMut(&mut FunctionBuilder, Element),
) {
    let Masked { layout, mut pointer, mask, align } = place;
    let bytes = data.element_bits() / 8;
    for lane in 0..data.lanes() {
        // The address is a multiple of `offset` away from an aligned one.
        let (address, offset) = match layout {
            Layout::Whole => (b.pointer_add_imm(pointer, (lane * bytes).into()), lane * bytes),
            Layout::Scattered => (b.extract(pointer, lane), 0),
            Layout::Packed => (pointer, bytes),
        };
        let is_wanted = b.extract(mask, lane);
        let access = Access::aligned(1 << (align | u64::from(offset)).trailing_zeros());
        each(b, Element { lane, is_wanted, address, access });
        if layout == Layout::Packed {
            let next = b.pointer_add_imm(pointer, bytes.into());
            pointer = b.select(is_wanted, next, pointer);
        }
    }
}

/// Stores `count` copies of `pattern`, `stride` bytes apart, from `pointer` on. The count is an unsigned
/// scalar, and `access` describes every one of the stores.
pub fn fill(
    b: &mut FunctionBuilder,
    pointer: Value,
    pattern: Value,
    count: Value,
    stride: u64,
    access: Access,
) {
    let count = b.resize(b.offset_type(pointer), count, false);
    let cursor = b.declare(b.ty(pointer));
    let remaining = b.declare(b.ty(count));
    b.set(cursor, pointer);
    b.set(remaining, count);
    let has_work = b.icmp_imm(IntCond::Ne, count, 0);
    b.if_then(has_work, |b| {
        b.do_while(|b| {
            let address = b.get(cursor);
            let count = b.get(remaining);
            b.store(address, pattern, access);
            let count = b.op_imm(Opcode::Sub, count, 1);
            let goes_on = b.icmp_imm(IntCond::Ne, count, 0);
            let next = b.pointer_add_imm(address, stride as i64);
            b.set(cursor, next);
            b.set(remaining, count);
            goes_on
        });
    });
}

/// Clears the bits of an address that are clear in the integer `mask`. It subtracts them, so that alias
/// analysis still sees where the pointer came from.
pub fn mask_pointer(b: &mut Builder<impl Strategy>, pointer: Value, mask: Value) -> Value {
    let offset_type = b.offset_type(pointer);
    let bits = b.bitcast(int_like(b.ty(pointer)), pointer);
    let bits = b.resize(offset_type, bits, false);
    let mask = b.resize(offset_type, mask, false);
    let kept = b.op(Opcode::And, &[bits, mask]);
    let change = b.op(Opcode::Sub, &[kept, bits]);
    b.op(Opcode::PtrAdd, &[pointer, change])
}
