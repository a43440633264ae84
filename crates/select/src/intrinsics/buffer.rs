//! The `raw` and `struct` buffer intrinsics.

use smallvec::SmallVec;
use wavesmith_ir::{self as ir, BufferAccess, BufferAddressing, Intrinsic, Opcode, Type, Value};
use wavesmith_isa::Feature;
use wavesmith_isa::op::*;
use wavesmith_isa::symbol::BufferFormat;
use wavesmith_mir::{Inst, Marks, Opd};
use wavesmith_support::Result;

use crate::context::{Context, Piece, Pieces};
use crate::control::waterfall;
use crate::emit::{copy, read};
use crate::intrinsic_call::Call;
use crate::intrinsics::transfer;
use crate::memory::access::StoredData;
use crate::memory::address::Address;
use crate::memory::opcodes::{AtomicKind, MemoryKind};
use crate::memory::policy::PolicyOperand;
use crate::memory::{access, atomic, opcodes, ordering, texel};

/// The operands that every buffer intrinsic has.
pub struct Operands {
    pub descriptor: Value,
    pub index: Option<Value>,
    pub offset: Value,
    pub scalar_offset: Option<Value>,
    pub policy: PolicyOperand,
}

impl Operands {
    fn read(cx: &Context<'_>, operands: &[Value], addressing: BufferAddressing) -> Result<Self> {
        let [descriptor, ref index @ .., offset, scalar_offset, policy] = *operands else {
            return cx.wrong_operands();
        };
        if index.len() != usize::from(addressing == BufferAddressing::Structured)
            || cx.ty(descriptor).bits() != 128
        {
            return cx.wrong_operands();
        }
        let policy = PolicyOperand::read(cx, policy)?;
        Ok(Self {
            descriptor,
            index: index.first().copied(),
            offset,
            scalar_offset: Some(scalar_offset),
            policy,
        })
    }
}

pub fn select(
    cx: &mut Context<'_>,
    call: Call<'_>,
    addressing: BufferAddressing,
    access: BufferAccess,
) -> Result<()> {
    match access {
        BufferAccess::Load => return load(cx, call, addressing, Marks::empty()),
        BufferAccess::AtomicLoad => return load(cx, call, addressing, Marks::EFFECT | Marks::ORDERED),
        BufferAccess::LoadFormat => return load_formatted(cx, call, addressing, false),
        BufferAccess::TypedLoad => return load_formatted(cx, call, addressing, true),
        BufferAccess::Store => store(cx, call, addressing)?,
        BufferAccess::StoreFormat => store_formatted(cx, call, addressing, false)?,
        BufferAccess::TypedStore => store_formatted(cx, call, addressing, true)?,
        BufferAccess::LoadToLds => load_to_lds(cx, call, addressing, Marks::empty())?,
        BufferAccess::AsyncLoadToLds => load_to_lds(cx, call, addressing, Marks::ASYNC)?,
        BufferAccess::Atomic(op) => update(cx, call, addressing, AtomicKind::Update(op))?,
        BufferAccess::CompareSwap => update(cx, call, addressing, AtomicKind::CompareSwap)?,
    }
    cx.accesses.note_write(call.value);
    Ok(())
}

fn largest_offset(cx: &Context<'_>) -> i32 {
    *cx.target.offset_range(BUFFER_LOAD_B32).end()
}

/// An offset as a register and a constant that the instruction can hold.
fn split_offset(cx: &mut Context<'_>, offset: Value) -> (Piece, i32) {
    let limit = largest_offset(cx) as u64;
    let whole = read::low(cx, offset);
    if let Piece::Const(constant) = whole
        && u64::from(constant) <= limit
    {
        return (Piece::ZERO, constant as i32);
    }
    // An `or` of disjoint bits is an addition.
    let is_disjoint = cx.body[offset].op == Opcode::Or && cx.body[offset].flags.contains(ir::Flags::EXACT);
    let sum = cx.matches_with_constant(offset, if is_disjoint { Opcode::Or } else { Opcode::Add });
    match sum {
        Some((rest, constant)) if constant <= limit => (read::low(cx, rest), constant as i32),
        _ => (whole, 0),
    }
}

/// The part of the address that is not scalar. `may_hold_offset` lets a constant move into the instruction.
fn vector_address(cx: &mut Context<'_>, operands: &Operands, may_hold_offset: bool) -> Address {
    let (offset, held) =
        if may_hold_offset { split_offset(cx, operands.offset) } else { (read::low(cx, operands.offset), 0) };
    let mut address = Address::new(MemoryKind::Buffer, Opd::NONE, held);
    let mut pieces = Pieces::new();
    if let Some(index) = operands.index {
        pieces.push(read::low(cx, index));
        address.marks |= Marks::IDXEN;
    }
    if offset != Piece::ZERO {
        pieces.push(offset);
        address.marks |= Marks::OFFEN;
    }
    if !pieces.is_empty() {
        address.vector = copy::to_vgprs(cx, &pieces);
    }
    if operands.policy.is_volatile() {
        address.marks |= Marks::EFFECT | Marks::ORDERED;
    }
    address
}

fn scalar_offset(cx: &mut Context<'_>, piece: Piece) -> Opd {
    let takes_constants = !cx.has(Feature::RestrictedSoffset);
    match piece {
        Piece::ZERO | Piece::Undef if !takes_constants => Opd::NULL,
        Piece::Const(small) if takes_constants && small <= *Opd::INLINE_INTEGERS.end() as u32 => {
            Opd::int(small as i32)
        }
        _ => copy::to_sgprs(cx, &[piece]),
    }
}

fn emit(cx: &mut Context<'_>, inst: Inst, operands: &Operands) {
    emit_with(cx, inst, operands, |cx, inst| cx.mir.push(inst));
}

/// Gives `inst` its scalar operands and has `push` emit it, in a waterfall loop if they are divergent.
fn emit_with(
    cx: &mut Context<'_>,
    mut inst: Inst,
    operands: &Operands,
    push: impl FnOnce(&mut Context<'_>, Inst),
) {
    let (descriptor, offset, waterfall) = if let Some(offset) = operands.scalar_offset {
        let ([descriptor, offset], waterfall) = waterfall::begin(cx, [operands.descriptor, offset]);
        (descriptor, offset[0], waterfall)
    } else {
        let ([descriptor], waterfall) = waterfall::begin(cx, [operands.descriptor]);
        (descriptor, Piece::ZERO, waterfall)
    };
    inst.src[2] = copy::to_sgprs(cx, &descriptor);
    inst.src[3] = scalar_offset(cx, offset);
    operands.policy.apply(cx, &mut inst);
    push(cx, inst);
    waterfall::end(cx, waterfall);
    ordering::await_if_volatile(cx, &inst);
}

/// How many of the `remaining` bytes the next instruction moves.
fn part_size(cx: &Context<'_>, remaining: u32) -> u32 {
    if remaining == 12 && !cx.has(Feature::Dwordx3Accesses) {
        8
    } else {
        remaining.min(opcodes::WIDEST_ACCESS)
    }
}

fn load(cx: &mut Context<'_>, call: Call<'_>, addressing: BufferAddressing, marks: Marks) -> Result<()> {
    /// Three 16-bit elements, which are loaded as four.
    const THREE_HALVES: u32 = 6;
    if call.ty == Type::VOID {
        return load_with_status(cx, call, addressing);
    }
    let bytes = call.ty.bytes();
    if !opcodes::is_access_size(bytes) && bytes != THREE_HALVES {
        return call.unsupported(cx);
    }
    let operands = Operands::read(cx, call.operands, addressing)?;
    let pieces = load_bytes(cx, &operands, bytes, marks);
    cx.values.set(call.value, &pieces);
    Ok(())
}

/// Loads any number of bytes, up to four dwords at a time.
pub fn load_bytes(cx: &mut Context<'_>, operands: &Operands, bytes: u32, marks: Marks) -> Pieces {
    let bytes = if bytes > 2 { bytes.next_multiple_of(4) } else { bytes };
    let mut address = vector_address(cx, operands, true);
    let has_later_parts = bytes > part_size(cx, bytes);
    if has_later_parts && address.offset + bytes as i32 > largest_offset(cx) {
        address = vector_address(cx, operands, false);
    }
    let mut pieces = Pieces::new();
    let mut done = 0;
    while done < bytes {
        let size = part_size(cx, bytes - done);
        let dst = cx.mir.vgpr(size.div_ceil(4));
        let load = address.advanced(done).instruction(
            opcodes::load(MemoryKind::Buffer, size, false),
            dst,
            Opd::NONE,
        );
        emit(cx, load.marked(marks), operands);
        pieces.extend(Piece::all(dst));
        done += size;
    }
    pieces
}

/// A plain load, with a status after its data.
fn load_with_status(cx: &mut Context<'_>, call: Call<'_>, addressing: BufferAddressing) -> Result<()> {
    let operands = Operands::read(cx, call.operands, addressing)?;
    let texel = texel::of(cx, call);
    let bytes = texel.ty.bytes();
    if !opcodes::is_access_size(bytes) || bytes > opcodes::WIDEST_ACCESS {
        return cx.wrong_operands();
    }
    let op = opcodes::load(MemoryKind::Buffer, bytes, false);
    let mut load =
        vector_address(cx, &operands, true).instruction(op, Opd::NONE, Opd::NONE).with_format(0, true);
    texel::add_destination(cx, &mut load, texel.ty.dwords(), true);
    emit(cx, load, &operands);
    texel::bind_raw(cx, &texel, load.dst[0]);
    Ok(())
}

fn store(cx: &mut Context<'_>, call: Call<'_>, addressing: BufferAddressing) -> Result<()> {
    let [data, ref rest @ ..] = *call.operands else { return cx.wrong_operands() };
    let bytes = cx.ty(data).bytes();
    if !opcodes::is_access_size(bytes) {
        return call.unsupported(cx);
    }
    let operands = Operands::read(cx, rest, addressing)?;
    let address = vector_address(cx, &operands, part_size(cx, bytes) == bytes);
    let StoredData { registers, is_high_half } = access::stored_data(cx, data);
    let mut done = 0;
    while done < bytes {
        let size = part_size(cx, bytes - done);
        let op = opcodes::store(MemoryKind::Buffer, size, is_high_half);
        let store =
            address.advanced(done).instruction(op, Opd::NONE, registers.part(done / 4, size.div_ceil(4)));
        emit(cx, store.marked(Marks::EFFECT), &operands);
        done += size;
    }
    Ok(())
}

/// The usual operands and the format. A typed access names that in its last operand but one. The others find it in
/// the descriptor, and have 0 here.
fn formatted_operands(
    cx: &Context<'_>,
    operands: &[Value],
    addressing: BufferAddressing,
    is_typed: bool,
) -> Result<(Operands, u8)> {
    if !is_typed {
        return Ok((Operands::read(cx, operands, addressing)?, 0));
    }
    let [ref front @ .., format, policy] = *operands else { return cx.wrong_operands() };
    let format = encoded_format(cx, format)?;
    let usual: SmallVec<[Value; 5]> = front.iter().copied().chain([policy]).collect();
    Ok((Operands::read(cx, &usual, addressing)?, format))
}

/// The format as the chip numbers it.
fn encoded_format(cx: &Context<'_>, operand: Value) -> Result<u8> {
    const DATA_FORMAT_COUNT: u8 = 16;
    let format = cx.small_immediate(operand, 2 * Intrinsic::SPLIT_FORMAT)?;
    let Some(split) = format.checked_sub(Intrinsic::SPLIT_FORMAT as u8) else { return Ok(format) };
    let encoded =
        BufferFormat { data: split % DATA_FORMAT_COUNT, number: split / DATA_FORMAT_COUNT }.encode(cx.target);
    encoded.map_or_else(|| cx.unsupported("this format of a typed buffer"), Ok)
}

/// It loads the components up to the last that is used.
fn load_formatted(
    cx: &mut Context<'_>,
    call: Call<'_>,
    addressing: BufferAddressing,
    is_typed: bool,
) -> Result<()> {
    let (operands, format) = formatted_operands(cx, call.operands, addressing, is_typed)?;
    let address = vector_address(cx, &operands, true);
    let texel = texel::of(cx, call);
    let is_d16 = texel::is_d16(cx, texel.ty)?;
    let mut components = texel::used_components(cx, &texel).checked_ilog2().unwrap_or(0) + 1;
    if components == 3 && !cx.has(Feature::Dwordx3Accesses) {
        components = 4;
    }
    let op = opcodes::load_formatted(is_typed, is_d16, components);
    let mut load = address.instruction(op, Opd::NONE, Opd::NONE).with_format(format, texel.has_status);
    texel::add_destination(cx, &mut load, texel::dwords(cx, components, is_d16), texel.has_status);
    emit(cx, load, &operands);
    texel::bind(cx, &texel, load.dst[0], (1 << components) - 1);
    Ok(())
}

fn store_formatted(
    cx: &mut Context<'_>,
    call: Call<'_>,
    addressing: BufferAddressing,
    is_typed: bool,
) -> Result<()> {
    let [data, ref rest @ ..] = *call.operands else { return cx.wrong_operands() };
    let (operands, format) = formatted_operands(cx, rest, addressing, is_typed)?;
    let address = vector_address(cx, &operands, true);
    let is_d16 = texel::is_d16(cx, cx.ty(data))?;
    let components = cx.ty(data).lanes();
    let registers = texel::to_store(cx, data, components, is_d16);
    let store =
        address.instruction(opcodes::store_formatted(is_typed, is_d16, components), Opd::NONE, registers);
    emit(cx, store.with_format(format, false).marked(Marks::EFFECT), &operands);
    Ok(())
}

fn load_to_lds(
    cx: &mut Context<'_>,
    call: Call<'_>,
    addressing: BufferAddressing,
    marks: Marks,
) -> Result<()> {
    let [descriptor, lds, size, ref offsets @ .., held, policy] = *call.operands else {
        return cx.wrong_operands();
    };
    let usual: SmallVec<[Value; 5]> =
        [descriptor].into_iter().chain(offsets.iter().copied()).chain([policy]).collect();
    let operands = Operands::read(cx, &usual, addressing)?;
    // The instruction's offset moves the address in LDS too, so it holds only what the intrinsic says.
    let address = Address { offset: cx.immediate(held)? as i32, ..vector_address(cx, &operands, false) };
    let op = opcodes::load(MemoryKind::Buffer, transfer::lds_load_size(cx, size)?, false);

    let load = address.instruction(op, Opd::NONE, Opd::NONE).marked(Marks::EFFECT | Marks::TO_LDS | marks);
    emit_with(cx, load, &operands, |cx, load| transfer::push_load_to_lds(cx, call.value, load, lds));
    Ok(())
}

fn update(
    cx: &mut Context<'_>,
    call: Call<'_>,
    addressing: BufferAddressing,
    operation: AtomicKind,
) -> Result<()> {
    let data_count = if operation == AtomicKind::CompareSwap { 2 } else { 1 };
    let Some((data, rest)) = call.operands.split_at_checked(data_count) else { return cx.wrong_operands() };
    let operands = Operands::read(cx, rest, addressing)?;
    let address = vector_address(cx, &operands, true);
    let data = read::joined(cx, data);
    let inst = atomic::make(cx, call.value, operation, &address, &data)?;
    emit(cx, inst, &operands);
    Ok(())
}
