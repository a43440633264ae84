//! Atomic operations that the hardware has. The middle end has turned the others into loops.

use wavesmith_ir::{self as ir, AtomicOp, Opcode, Type, Value};
use wavesmith_mir::{Inst, Marks, Opd};
use wavesmith_support::Result;

use crate::context::{Context, Piece};
use crate::emit::{copy, read};
use crate::memory::address::Address;
use crate::memory::opcodes::{AtomicKind, MemoryKind};
use crate::memory::{access, address, opcodes, ordering};

/// `Atomic` or `CmpXchg`.
pub fn select(cx: &mut Context<'_>, value: Value, inst: &ir::Inst) -> Result<()> {
    let address = address::of(cx, inst, 0, inst.ty.bytes())?;
    if address.marks.contains(Marks::PRIVATE) {
        return cx.unsupported("an atomic operation on private memory");
    }
    let operation = if inst.op == Opcode::Atomic {
        AtomicKind::Update(inst.access().op)
    } else {
        AtomicKind::CompareSwap
    };
    let data = read::pieces(cx, inst.args[2]);
    let machine = make(cx, value, operation, &address, &data)?;
    ordering::before_access(cx, value, inst);
    access::emit(cx, machine, address.kind, inst);
    ordering::after_access(cx, inst, cx.is_used(value));
    Ok(())
}

/// The instruction that gives `value`, which is the old content of memory. It is not yet emitted. For
/// compare-and-swap, `data` holds the new value and then the expected one.
pub fn make(
    cx: &mut Context<'_>,
    value: Value,
    operation: AtomicKind,
    address: &Address,
    data: &[Piece],
) -> Result<Inst> {
    let ty = cx.ty(value);
    let is_lds = address.kind == MemoryKind::Lds;
    // LDS has no exchange that drops the old value.
    let returns = cx.is_used(value) || is_lds && operation == AtomicKind::Update(AtomicOp::Xchg);
    let Some(newest) = opcodes::atomic(address.kind, operation, ty, returns) else {
        return unsupported(cx, operation, ty);
    };
    let op = if cx.supports(newest) { newest } else { opcodes::older_compare_swap(newest).unwrap_or(newest) };
    if !cx.supports(op) {
        return unsupported(cx, operation, ty);
    }

    // A buffer atomic returns the old value in the registers of its data.
    let overwrites_data = returns && address.kind == MemoryKind::Buffer;
    let mut dst = Opd::NONE;
    if returns {
        dst = cx.mir.vgpr(if overwrites_data { data.len() as u32 } else { ty.dwords() });
        cx.values.bind(value, dst.part(0, ty.dwords()));
    }
    let mut inst = address.instruction(op, dst, Opd::NONE).marked(Marks::EFFECT);
    if is_lds && operation == AtomicKind::CompareSwap {
        let (new, expected) = data.split_at(ty.dwords() as usize);
        inst.src[1] = copy::to_vgprs(cx, new);
        inst.src[2] = copy::to_vgprs(cx, expected);
        if op != newest {
            inst.src.swap(1, 2);
        }
    } else {
        inst.src[1] = copy::to_vgprs(cx, data);
        inst.marks.set(Marks::TIED_1, overwrites_data);
    }
    Ok(inst)
}

#[cold]
fn unsupported(cx: &Context<'_>, operation: AtomicKind, ty: Type) -> Result<Inst> {
    let name = match operation {
        AtomicKind::Update(op) => format!("{op:?}").to_lowercase(),
        AtomicKind::CompareSwap => "compare-and-swap".to_owned(),
    };
    cx.unsupported(format_args!("atomic {name} of {ty} in this memory"))
}
