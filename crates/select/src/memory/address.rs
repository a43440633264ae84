//! Turns a pointer and its offsets into the address operands of each kind of memory instruction.

use wavesmith_ir::{self as ir, Opcode, Space, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Op, Os};
use wavesmith_mir::{Inst, Marks, Opd, Payload};
use wavesmith_support::Result;

use crate::alu::{bits, wide};
use crate::context::{Context, MovedPointer, Pair, Piece};
use crate::emit::{copy, read};
use crate::memory::opcodes::MemoryKind;

#[derive(Clone, Copy)]
pub struct Address {
    pub kind: MemoryKind,
    /// The part that each lane has of its own.
    pub vector: Opd,
    /// The scalar base, or the buffer's descriptor.
    pub base: Opd,
    pub scalar_offset: Opd,
    pub offset: i32,
    pub marks: Marks,
}

impl Address {
    pub fn new(kind: MemoryKind, vector: Opd, offset: i32) -> Self {
        Self { kind, vector, base: Opd::NONE, scalar_offset: Opd::NONE, offset, marks: Marks::empty() }
    }

    /// The address this many bytes further on.
    pub fn advanced(self, bytes: u32) -> Self {
        Self { offset: self.offset + bytes as i32, ..self }
    }

    /// An access at this address. It is not yet emitted.
    pub fn instruction(&self, op: Op, dst: Opd, data: Opd) -> Inst {
        Inst::new(op, dst, &[self.vector, data, self.base, self.scalar_offset])
            .with(Payload::Offset(self.offset))
            .marked(self.marks)
    }
}

/// The address of a load, store or atomic, for an access of `bytes` that starts `skipped` bytes into it.
pub fn of(cx: &mut Context<'_>, inst: &ir::Inst, skipped: u32, bytes: u32) -> Result<Address> {
    let [pointer, lane_offset, _] = inst.args;
    let offset = inst.access().offset + skipped as i32;
    let space = cx.ty(pointer).space();
    let is_global = matches!(space, Space::GLOBAL | Space::CONSTANT | Space::CONSTANT32);
    Ok(match space {
        Space::LOCAL => lds(cx, pointer, offset, bytes),
        Space::REGION if cx.has(Feature::Gds) => {
            Address { marks: Marks::GDS, ..lds(cx, pointer, offset, bytes) }
        }
        Space::PRIVATE => private(cx, pointer, offset, bytes),
        _ if is_global && cx.has(Feature::FlatGlobalInsts) => global(cx, pointer, lane_offset, offset),
        _ if (is_global || space == Space::FLAT) && cx.has(Feature::FlatAddressSpace) => {
            flat(cx, pointer, lane_offset, offset)
        }
        _ if is_global => through_buffer(cx, pointer, lane_offset, offset, bytes),
        _ => return cx.unsupported(format_args!("access to address space {}", space.0)),
    })
}

/// The high half of every 32-bit constant address.
pub fn constant32_high_half(cx: &Context<'_>) -> Piece {
    let parse = |text: &str| match text.strip_prefix("0x") {
        Some(hex) => u32::from_str_radix(hex, 16).ok(),
        None => text.parse().ok(),
    };
    let attribute =
        cx.function.attributes.others.iter().find(|(name, _)| name == "amdgpu-32bit-address-high-bits");
    Piece::Const(attribute.and_then(|(_, text)| parse(text)).unwrap_or(0))
}

/// A pointer as 64 bits, moved by `distance`. Neighbouring accesses share the addition.
pub fn moved_pointer(cx: &mut Context<'_>, pointer: Value, distance: i32) -> Pair {
    /// How many earlier additions are looked at.
    const WINDOW: usize = 16;
    let pair = if cx.ty(pointer).bits() == 32 {
        [read::low(cx, pointer), constant32_high_half(cx)]
    } else {
        read::pair(cx, pointer)
    };
    if distance == 0 {
        return pair;
    }
    let mut recent = cx.accesses.moved_pointers.iter().rev().take(WINDOW);
    if let Some(earlier) = recent.find(|earlier| earlier.pointer == pointer && earlier.distance == distance) {
        return earlier.moved;
    }
    let sign = if distance < 0 { Piece::ONES } else { Piece::ZERO };
    let moved = wide::add(cx, pair, [Piece::Const(distance as u32), sign]);
    cx.accesses.moved_pointers.push(MovedPointer { pointer, distance, moved });
    moved
}

/// The part of `offset` that `op` can hold for an access of `bytes`. The rest is a round number, which neighbouring
/// accesses are likely to share.
fn held_part(cx: &Context<'_>, op: Op, offset: i32, bytes: u32) -> i32 {
    let range = cx.target.offset_range(op);
    if range.contains(&offset) && range.contains(&(offset + bytes as i32 - 1)) {
        return offset;
    }
    // Half of the range leaves room for the later parts of a wide access.
    let mask = if bytes > 1 { *range.end() / 2 } else { *range.end() };
    offset & mask
}

/// The address of a pointer to global memory, with no offset.
pub fn global_pointer(cx: &mut Context<'_>, pointer: Value) -> Address {
    with_signed_lane_offset(cx, pointer).unwrap_or_else(|| global(cx, pointer, Value::NONE, 0))
}

/// A scalar base and 32 signed bits for each lane, where the chip adds those and `pointer` is their sum.
fn with_signed_lane_offset(cx: &mut Context<'_>, pointer: Value) -> Option<Address> {
    if !cx.has(Feature::SignedGlobalLaneOffset) || cx.ty(pointer).bits() != 64 {
        return None;
    }
    let [base, distance, _] = cx.matches(pointer, Opcode::PtrAdd)?.args;
    let extension = cx.matches(distance, Opcode::SExt).or(cx.matches(distance, Opcode::ZExt))?;
    let lane_offset = extension.args[0];
    let is_signed = extension.op == Opcode::SExt || cx.body.facts(lane_offset).is_non_negative();
    if !is_signed || cx.ty(lane_offset).bits() != 32 || !read::is_scalar(cx, base) {
        return None;
    }
    let vector = read::vgprs(cx, lane_offset);
    let base = read::pair(cx, base);
    Some(Address { base: copy::to_sgprs(cx, &base), ..Address::new(MemoryKind::Global, vector, 0) })
}

fn global(cx: &mut Context<'_>, pointer: Value, lane_offset: Value, offset: i32) -> Address {
    let held = held_part(cx, GLOBAL_LOAD_B32, offset, 1);
    let rest = offset - held;
    let would_be_misread = lane_offset.is_some()
        && cx.has(Feature::SignedGlobalLaneOffset)
        && !cx.body.facts(lane_offset).is_non_negative();
    if !read::is_scalar(cx, pointer) || would_be_misread {
        return Address::new(MemoryKind::Global, whole_address(cx, pointer, lane_offset, rest), held);
    }
    // With a scalar base, the instruction needs a VGPR in any case. If that is free, it takes the rest.
    let (vector, distance) = match lane_offset {
        Value::NONE if offset >= held => (copy::to_vgprs(cx, &[Piece::Const(rest as u32)]), 0),
        Value::NONE => (copy::to_vgprs(cx, &[Piece::ZERO]), rest),
        _ => (read::vgprs(cx, lane_offset), rest),
    };
    let base = moved_pointer(cx, pointer, distance);
    Address { base: copy::to_sgprs(cx, &base), ..Address::new(MemoryKind::Global, vector, held) }
}

/// `pointer + lane_offset + distance` in two VGPRs.
fn whole_address(cx: &mut Context<'_>, pointer: Value, lane_offset: Value, distance: i32) -> Opd {
    let mut sum = moved_pointer(cx, pointer, distance);
    if lane_offset.is_some() {
        let lane_offset = read::low(cx, lane_offset);
        sum = wide::add(cx, sum, [lane_offset, Piece::ZERO]);
    }
    copy::to_vgprs(cx, &sum)
}

fn flat(cx: &mut Context<'_>, pointer: Value, lane_offset: Value, offset: i32) -> Address {
    // The aperture is chosen before the offset is added, so the register must not go below it.
    let may_hold_offset = !cx.has(Feature::FlatSegmentOffsetBug) && offset > 0;
    let held = if may_hold_offset { held_part(cx, FLAT_LOAD_B32, offset, 1) } else { 0 };
    Address::new(MemoryKind::Flat, whole_address(cx, pointer, lane_offset, offset - held), held)
}

/// Global memory through a buffer that covers all addresses, on chips with no flat instructions.
fn through_buffer(
    cx: &mut Context<'_>,
    pointer: Value,
    lane_offset: Value,
    offset: i32,
    bytes: u32,
) -> Address {
    const RAW_32_BIT_DATA: u32 = 0x0000_f000;
    /// HSA's addresses are the host's, and go through its address translation cache.
    const ATC: u32 = 1 << 24;
    let settings = if cx.inputs.os == Os::Hsa { RAW_32_BIT_DATA | ATC } else { RAW_32_BIT_DATA };
    let held = held_part(cx, BUFFER_LOAD_B32, offset, bytes);
    let ([low, high], vector) = if read::is_scalar(cx, pointer) {
        let lane_offset = if lane_offset.is_some() { read::low(cx, lane_offset) } else { Piece::ZERO };
        let start = moved_pointer(cx, pointer, offset - held);
        (start, copy::to_vgprs(cx, &[lane_offset, Piece::ZERO]))
    } else {
        ([Piece::ZERO; 2], whole_address(cx, pointer, lane_offset, offset - held))
    };
    let base = copy::to_sgprs(cx, &[low, high, Piece::ZERO, Piece::Const(settings)]);
    Address { base, scalar_offset: Opd::ZERO, ..Address::new(MemoryKind::Buffer, vector, held) }
}

/// A 32-bit pointer and an offset, as a register and a constant from 0 to `limit`. `takes_negative` says whether the
/// hardware accepts a negative register that the constant brings back into range.
fn split_narrow(
    cx: &mut Context<'_>,
    pointer: Value,
    mut offset: i32,
    limit: i32,
    takes_negative: bool,
) -> (Piece, i32) {
    let mut register = read::low(cx, pointer);
    let mut may_hold_offset = true;
    if let Some(sum) = cx.matches(pointer, Opcode::PtrAdd) {
        let [start, index, _] = sum.args;
        let is_index_safe = takes_negative || cx.body.facts(index).is_non_negative();
        may_hold_offset = is_index_safe || sum.flags.intersects(ir::Flags::INBOUNDS | ir::Flags::NUW);
        if let Piece::Const(start) = read::low(cx, start)
            && is_index_safe
            && (0..=limit).contains(&offset.wrapping_add(start as i32))
        {
            register = read::low(cx, index);
            offset = offset.wrapping_add(start as i32);
        }
    }
    if let Piece::Const(start) = register {
        register = Piece::ZERO;
        offset = offset.wrapping_add(start as i32);
        may_hold_offset = true;
    }
    let held = if !may_hold_offset || offset < 0 {
        0
    } else if offset <= limit {
        offset
    } else {
        offset % (1 << limit.ilog2())
    };
    let rest = Piece::Const((offset - held) as u32);
    let register = match (register, rest) {
        (sum, Piece::ZERO) | (Piece::ZERO, sum) => sum,
        _ => bits::add(cx, register, rest),
    };
    (register, held)
}

pub fn lds(cx: &mut Context<'_>, pointer: Value, offset: i32, bytes: u32) -> Address {
    const OFFSET_COUNT: i32 = 1 << 16;
    let takes_negative = !cx.has(Feature::LdsBoundsCheckIgnoresOffset);
    let (register, held) = split_narrow(cx, pointer, offset, OFFSET_COUNT - bytes as i32, takes_negative);
    Address::new(MemoryKind::Lds, copy::to_vgprs(cx, &[register]), held)
}

fn private(cx: &mut Context<'_>, pointer: Value, offset: i32, bytes: u32) -> Address {
    let op = if cx.inputs.has_private_buffer { BUFFER_LOAD_B32 } else { SCRATCH_LOAD_B32 };
    let limit = *cx.target.offset_range(op).end() + 1 - bytes as i32;
    let (register, held) = split_narrow(cx, pointer, offset, limit, cx.has(Feature::SignedScratchBase));
    Address { offset: held, ..private_at(cx, register) }
}

/// The address of a pointer to private memory, with no offset.
pub fn private_at(cx: &mut Context<'_>, pointer: Piece) -> Address {
    let mut address = Address { marks: Marks::PRIVATE, ..Address::new(MemoryKind::Scratch, Opd::NONE, 0) };
    if cx.inputs.has_private_buffer {
        address.kind = MemoryKind::Buffer;
        address.base = cx.inputs.private_buffer();
        address.scalar_offset = Opd::ZERO;
        if pointer != Piece::ZERO {
            address.vector = copy::to_vgprs(cx, &[pointer]);
            address.marks |= Marks::OFFEN;
        }
    } else if !cx.is_scalar_piece(pointer) {
        address.vector = copy::to_vgprs(cx, &[pointer]);
    } else if pointer != Piece::ZERO {
        address.base = copy::to_sgprs(cx, &[pointer]);
    }
    address
}
