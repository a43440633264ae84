//! Loads and stores through a pointer. One that no single instruction can do is split into several.

use wavesmith_ir::{self as ir, Opcode, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Setting};
use wavesmith_mir::{Inst, Marks, Opd};
use wavesmith_support::Result;

use crate::alu::narrow::Field;
use crate::alu::{bits, narrow};
use crate::analysis::scalar_loads;
use crate::context::{Context, Piece};
use crate::emit::{copy, read, salu};
use crate::memory::address::Address;
use crate::memory::opcodes::MemoryKind;
use crate::memory::{address, arguments, lds_pairs, opcodes, ordering, policy, scalar_load};

pub fn load(cx: &mut Context<'_>, value: Value, inst: &ir::Inst) -> Result<()> {
    let bytes = inst.ty.bytes();
    if !opcodes::is_access_size(bytes) {
        return cx.illegal(inst);
    }
    let signed = narrow::is_loaded_signed(cx, value);
    if scalar_loads::is_possible(cx.body, inst, cx.target)
        && let Some(pieces) =
            arguments::find(cx, inst, signed).or_else(|| scalar_load::try_load(cx, inst, signed))
    {
        cx.values.set(value, &pieces);
        return Ok(());
    }
    ordering::before_access(cx, value, inst);
    let address = address::of(cx, inst, 0, bytes)?;
    let dst = cx.mir.vgpr(inst.ty.dwords());
    in_parts(cx, inst, address, dst, bytes, |address, part, bytes| {
        address.instruction(opcodes::load(address.kind, bytes, signed), part, Opd::NONE)
    })?;
    ordering::after_access(cx, inst, true);
    cx.values.bind(value, dst);
    Ok(())
}

pub fn store(cx: &mut Context<'_>, value: Value, inst: &ir::Inst) -> Result<()> {
    let data = inst.args[2];
    let bytes = cx.ty(data).bytes();
    if !opcodes::is_access_size(bytes) {
        return cx.illegal(inst);
    }
    cx.accesses.last_write = value;
    let StoredData { registers, is_high_half } = stored_data(cx, data);
    let address = address::of(cx, inst, 0, bytes)?;
    ordering::before_access(cx, value, inst);
    in_parts(cx, inst, address, registers, bytes, |address, part, bytes| {
        address.instruction(opcodes::store(address.kind, bytes, is_high_half), Opd::NONE, part)
    })?;
    ordering::after_access(cx, inst, false);
    Ok(())
}

/// Emits the instructions that move `bytes` between memory and `registers`. `make` gives the one for a part.
fn in_parts(
    cx: &mut Context<'_>,
    inst: &ir::Inst,
    mut address: Address,
    registers: Opd,
    bytes: u32,
    make: impl Fn(&Address, Opd, u32) -> Inst,
) -> Result<()> {
    let is_load = inst.op == Opcode::Load;
    let mut done = 0;
    loop {
        let size = part_size(cx, &address, inst, bytes - done);
        let part = registers.part(done / 4, size.div_ceil(4));
        if address.kind == MemoryKind::Lds
            && let Some(element) = misaligned_element(inst, part.len(), done)
        {
            in_elements(cx, inst, address, part, element);
        } else {
            emit(cx, make(&address, part, size), address.kind, inst);
            if is_load { lds_pairs::merge_last_load(cx) } else { lds_pairs::merge_last_store(cx) }
        }
        done += size;
        if done == bytes {
            return Ok(());
        }
        address = match address.kind {
            // The others have left room in their offset for the whole access.
            MemoryKind::Global | MemoryKind::Flat => address::of(cx, inst, done, 1)?,
            _ => address.advanced(size),
        };
    }
}

/// How many of the `remaining` bytes the next instruction moves.
fn part_size(cx: &Context<'_>, address: &Address, inst: &ir::Inst, remaining: u32) -> u32 {
    let is_16_byte_aligned = inst.access().align_log2 >= 4;
    let widest = match address.kind {
        // The private buffer interleaves the lanes dword by dword.
        MemoryKind::Buffer if address.marks.contains(Marks::PRIVATE) => 4,
        MemoryKind::Lds if !cx.has(Feature::WideLdsAccesses) || remaining == 12 && !is_16_byte_aligned => 8,
        _ if remaining == 12 && !cx.has(Feature::Dwordx3Accesses) => 8,
        _ => opcodes::WIDEST_ACCESS,
    };
    remaining.min(widest)
}

/// If an LDS access of `dwords`, `done` bytes into `inst`, is not aligned to its size: the dwords in each of the
/// aligned elements that it consists of.
fn misaligned_element(inst: &ir::Inst, dwords: u32, done: u32) -> Option<u32> {
    let align_log2 = u32::from(inst.access().align_log2).min(done.trailing_zeros());
    let aligned_dwords = 1 << align_log2.saturating_sub(2);
    (aligned_dwords < dwords).then_some(aligned_dwords.min(2))
}

/// Accesses LDS in elements of one or two dwords. An instruction with two addresses moves two of them.
fn in_elements(cx: &mut Context<'_>, inst: &ir::Inst, mut address: Address, registers: Opd, element: u32) {
    let is_load = inst.op == Opcode::Load;
    if is_load {
        cx.accesses.lds_store = None;
    } else {
        cx.accesses.forget_lds();
    }
    let element_bytes = 4 * element;
    if cx.has(Feature::AlignedLdsPairs) {
        for first in (0..registers.len()).step_by(element as usize) {
            let part = registers.part(first, element);
            let access = if is_load {
                address.instruction(opcodes::load(MemoryKind::Lds, element_bytes, false), part, Opd::NONE)
            } else {
                address.instruction(opcodes::store(MemoryKind::Lds, element_bytes, false), Opd::NONE, part)
            };
            emit(cx, access, MemoryKind::Lds, inst);
            address = address.advanced(element_bytes);
        }
        return;
    }
    for first in (0..registers.len()).step_by(2 * element as usize) {
        let pair_at = |offset: i32| {
            let start = offset + 4 * first as i32;
            lds_pairs::two_addresses(is_load, element, [start, start + element_bytes as i32])
        };
        let pair = pair_at(address.offset).unwrap_or_else(|| {
            let offset = std::mem::take(&mut address.offset) as u32;
            address.vector = bits::vector_add(cx, address.vector.into(), offset.into());
            pair_at(0).expect("the offsets are within one access")
        });
        let access = if is_load {
            Inst::new(pair.op, registers.part(first, 2 * element), &[address.vector])
        } else {
            let [low, high] = [first, first + element].map(|start| registers.part(start, element));
            Inst::new(pair.op, Opd::NONE, &[address.vector, low, high])
        };
        emit(cx, access.with(pair.offsets).marked(address.marks), MemoryKind::Lds, inst);
    }
}

/// Emits one of the machine instructions of a `Load`, `Store`, `Atomic` or `CmpXchg`.
pub fn emit(cx: &mut Context<'_>, mut machine: Inst, kind: MemoryKind, inst: &ir::Inst) {
    /// For the global data share, `m0` gives the part that may be accessed. This is all of it.
    const WHOLE_GDS: u32 = 0xffff;
    let marks = policy::marks(cx, inst);
    // Volatile loads keep their order whatever they read.
    if inst.op != Opcode::Load || marks != Marks::EFFECT {
        machine.alias = inst.alias().into();
    }
    machine.marks |= marks;
    if kind != MemoryKind::Lds {
        machine.cache = policy::of(cx, inst.op, inst.access());
    }
    if machine.has(Marks::GDS) {
        salu::push_with_m0(cx, WHOLE_GDS.into(), machine);
    } else {
        cx.mir.push(machine);
    }
}

pub struct StoredData {
    pub registers: Opd,
    /// Whether a narrow value is in the high half of its register.
    pub is_high_half: bool,
}

pub fn stored_data(cx: &mut Context<'_>, data: Value) -> StoredData {
    if cx.ty(data).bytes() < 4
        && cx.supports(DS_STORE_B16_D16_HI)
        && let Field { piece, offset: 16 } = narrow::field(cx, data)
    {
        return StoredData { registers: copy::to_vgprs(cx, &[piece]), is_high_half: true };
    }
    StoredData { registers: read::vgprs(cx, data), is_high_half: false }
}

/// Repeats the load of `high` so that it lands beside `low`, if that is all that it is used for.
pub fn load_into_high_half(cx: &mut Context<'_>, low: Value, high: Value) -> Option<Piece> {
    // With ECC the other half is not kept. Where loads finish out of order, the two writes would need a wait.
    let keeps_other_half = matches!(cx.target.sramecc(), Setting::Unsupported | Setting::Off);
    if !keeps_other_half || !cx.has(Feature::LoadsWriteInOrder) || !cx.supports(DS_LOAD_U16_D16_HI) {
        return None;
    }
    let high = cx.absorbs(high, Opcode::Bitcast).map_or(high, |cast| cast.args[0]);
    let load = cx.absorbs(high, Opcode::Load)?;
    let may_have_changed =
        high < cx.accesses.last_write && !policy::marks(cx, load).contains(Marks::INVARIANT);
    if !load.access().is_plain() || may_have_changed || read::is_scalar(cx, high) {
        return None;
    }
    let address = address::of(cx, load, 0, 2).ok()?;
    let low = read::low(cx, low);
    let dst = cx.mir.vgpr(1);
    // The slot for stored data is free, and holds the half that is kept.
    let kept = copy::to_vgprs(cx, &[low]);
    let machine = address.instruction(opcodes::load_high_half(address.kind), dst, kept);
    emit(cx, machine.marked(Marks::TIED_1), address.kind, load);
    Some(Piece::of(dst))
}
