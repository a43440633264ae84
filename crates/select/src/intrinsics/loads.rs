//! Accesses through a pointer that the lanes make together.

use wavesmith_ir::{self as ir, Opcode, Ordering, Space, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Flags, Op};
use wavesmith_mir::{Inst, Marks, Opd};
use wavesmith_support::Result;

use crate::context::Context;
use crate::emit::read;
use crate::intrinsic_call::Call;
use crate::intrinsics::transfer;
use crate::memory::address::Address;
use crate::memory::opcodes::MemoryKind;
use crate::memory::policy::PolicyOperand;
use crate::memory::{access, address, opcodes};

/// A load that transposes, monitors or multicasts.
pub fn select(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    let op = call.supported_opcode(cx)?;
    if call.ty.dwords() != u32::from(cx.target.dst_len(op, 0)) {
        return cx.wrong_operands();
    }
    let pointer = call.operands[0];
    let address = match op {
        DS_READ_B64_TR_B4 | DS_READ_B96_TR_B6 | DS_READ_B64_TR_B8 | DS_READ_B64_TR_B16 | DS_LOAD_TR4_B64
        | DS_LOAD_TR6_B96 | DS_LOAD_TR8_B64 | DS_LOAD_TR16_B128 => {
            let (base, offset) = cx.matches_with_constant(pointer, Opcode::PtrAdd).unwrap_or((pointer, 0));
            cx.accesses.lds_store = None;
            address::lds(cx, base, offset as i32, opcodes::WIDEST_ACCESS)
        }
        GLOBAL_LOAD_TR4_B64 | GLOBAL_LOAD_TR6_B96 | GLOBAL_LOAD_TR_B64 | GLOBAL_LOAD_TR_B128 => {
            address::global_pointer(cx, pointer)
        }
        _ => return with_controls(cx, call, op),
    };
    let dst = cx.mir.vgpr(call.ty.dwords());
    let load = address.instruction(op, dst, Opd::NONE).marked(Marks::CONVERGENT);
    cx.mir.push(Inst { alias: cx.body[call.value].alias().into(), ..load });
    cx.values.bind(call.value, dst);
    Ok(())
}

/// After the pointer may come a cache policy, and then the mask of the cluster's workgroups that get the data.
fn with_controls(cx: &mut Context<'_>, call: Call<'_>, op: Op) -> Result<()> {
    let [pointer, ref controls @ ..] = *call.operands else { return cx.wrong_operands() };
    cx.accesses.note_write(call.value);
    let dst = cx.mir.vgpr(call.ty.dwords());
    let address = if op.is(Flags::DS) {
        address::lds(cx, pointer, 0, 4 * dst.len())
    } else if op.is(Flags::FLAT_GLOBAL) {
        address::global_pointer(cx, pointer)
    } else {
        Address::new(MemoryKind::Flat, read::vgprs(cx, pointer), 0)
    };
    let mut load = address.instruction(op, dst, Opd::NONE).marked(Marks::CONVERGENT);
    if let Some(&policy) = controls.first() {
        load.cache = PolicyOperand::read(cx, policy)?.bits(cx);
        load.marks |= Marks::EFFECT | Marks::ORDERED;
    }
    transfer::push_multicast(cx, load, controls.get(1).copied());
    cx.values.bind(call.value, dst);
    Ok(())
}

/// An atomic load or store of a whole cache line, in which each lane of a group has a part. Its last operands are
/// C's number for the ordering, and a packed scope.
pub fn cooperative(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    if !cx.has(Feature::CooperativeAtomics) {
        return call.unsupported(cx);
    }
    let [pointer, ref data @ .., ordering, scope] = *call.operands else { return cx.wrong_operands() };
    let ordering = Ordering::numbered_by_c(cx.immediate(ordering)?);
    let access = ir::Access { ordering, align_log2: 2, ..ir::Access::unpack(cx.immediate(scope)?) };
    if !matches!(cx.ty(pointer).space(), Space::FLAT | Space::GLOBAL) {
        return cx.unsupported("a cooperative access of memory that is not global");
    }
    // The instruction is that of an ordinary atomic access.
    if let [data] = *data {
        let store = ir::Inst::new(Opcode::Store, call.ty, &[pointer, Value::NONE, data]);
        access::store(cx, call.value, &store.with(access))
    } else {
        access::load(cx, call.value, &ir::Inst::new(Opcode::Load, call.ty, &[pointer]).with(access))
    }
}
