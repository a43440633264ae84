//! The regular types that stand in for irregular ones, and what their spare bits hold.

use wavesmith_ir::{Opcode::*, Space, Type, Value, low_mask};
use wavesmith_ir_build::{Builder, Lanes};

use crate::env::has_regular_elements;

pub const FAT: Type = Type::ptr(Space::BUFFER_FAT);
pub const RESOURCE: Type = Type::ptr(Space::BUFFER_RESOURCE);

/// Whether no register holds the type as it is.
#[inline(always)]
pub fn is_irregular(ty: Type) -> bool {
    !matches!(ty, Type::I32 | Type::F32)
        && !has_regular_elements(ty)
        && ty != Type::VOID
        && ty != Type::I1
        && ty != RESOURCE
}

/// The type that holds values of `ty`.
pub fn container(ty: Type) -> Type {
    match ty.element_bits() {
        _ if !is_irregular(ty) => ty,
        bits if ty.is_ptr() => Type::I32.with_lanes(bits / 32),
        0..=32 => Type::I32.with_lanes(ty.lanes()),
        33..=64 => Type::I64.with_lanes(ty.lanes()),
        bits => Type::I64.with_lanes(bits.div_ceil(64)),
    }
}

/// A regular type of `bytes` bytes.
pub fn bytes_type(bytes: u32) -> Type {
    let unit = 1 << bytes.trailing_zeros().min(2);
    Type::int(unit * 8).with_lanes(bytes / unit)
}

/// Clears what lies above the bits of `ty` in its container.
pub fn normalize(b: &mut Builder, ty: Type, value: Value) -> Value {
    if ty.is_ptr() {
        return value;
    }
    let mut limbs = b.lanes(value);
    if let Some(top) = limbs.last_mut() {
        *top = b.op_imm(And, *top, low_mask((ty.bits() - 1) % 64 + 1));
    }
    b.build(container(ty), &limbs)
}

/// The contained `ty` whose memory image is `bytes`.
pub fn from_bytes(b: &mut Builder, ty: Type, bytes: Value) -> Value {
    let padding = container(ty).bytes() - ty.bytes();
    let mut parts = Lanes::from_elem(bytes, 1);
    if padding != 0 {
        let unit = bytes_type(padding);
        parts.extend(std::iter::repeat_n(b.int(unit.element(), 0), unit.lanes() as usize));
    }
    let whole = b.concatenate(container(ty), &parts);
    normalize(b, ty, whole)
}

/// An integer of `ty`, in its container, with its sign copied through the top limb.
pub fn sign_fill(b: &mut Builder, ty: Type, value: Value) -> Value {
    let mut limbs = b.lanes(value);
    if let Some(top) = limbs.last_mut() {
        let spare = u64::from(container(ty).bits() - ty.bits());
        let raised = b.op_imm(Shl, *top, spare);
        *top = b.op_imm(AShr, raised, spare);
    }
    b.build(container(ty), &limbs)
}
