//! Fat pointers, whose accesses become raw buffer intrinsics.

use wavesmith_ir::{
    Access, AccessFlags, AtomicOp, Inst, IntCond, Intrinsic, Opcode::*, Ordering, Type, Value,
};
use wavesmith_support::{Result, bail};

use super::{FAT, RESOURCE, container};
use crate::builder::{Builder, Lanes};
use crate::lower::piece_type;

/// Bits of the intrinsics' last operand.
const COHERENT: i32 = 1;
const STREAMING: i32 = 2;
const VOLATILE: i32 = i32::MIN;

/// The pointer to the start of `resource`.
pub fn fat_pointer(b: &mut Builder, resource: Value) -> Value {
    let offset = b.i32(0);
    b.concatenate(container(FAT), &[offset, resource])
}

pub fn pointer_operation(b: &mut Builder, inst: &Inst, source: Type) -> Result<Value> {
    let [x, y, _] = inst.args;
    Ok(match inst.op {
        PtrAdd => {
            let mut dwords = b.lanes(x);
            dwords[0] = b.op(Add, &[dwords[0], y]);
            b.build(container(FAT), &dwords)
        }
        AddrSpaceCast if source == RESOURCE && inst.ty == FAT => fat_pointer(b, x),
        ICmp if matches!(inst.int_cond(), IntCond::Eq | IntCond::Ne) => {
            let [left, right] = [x, y].map(|pointer| {
                let dwords = b.bitcast(Type::I32.with_lanes(source.dwords()), pointer);
                b.lanes(dwords)
            });
            let difference = left.into_iter().zip(right).fold(b.i32(0), |sum, (left, right)| {
                let bits = b.op(Xor, &[left, right]);
                b.op(Or, &[sum, bits])
            });
            b.icmp_imm(inst.int_cond(), difference, 0)
        }
        ICmp if source == FAT => {
            let [x, y] = [x, y].map(|pointer| b.extract(pointer, 0));
            b.icmp(inst.int_cond(), x, y)
        }
        _ => bail!(inst.loc, "this operation on a buffer pointer is not supported"),
    })
}

fn atomic_intrinsic(op: AtomicOp) -> Option<Intrinsic> {
    Some(match op {
        AtomicOp::Xchg => Intrinsic::RAW_PTR_BUFFER_ATOMIC_SWAP,
        AtomicOp::Add => Intrinsic::RAW_PTR_BUFFER_ATOMIC_ADD,
        AtomicOp::Sub => Intrinsic::RAW_PTR_BUFFER_ATOMIC_SUB,
        AtomicOp::And => Intrinsic::RAW_PTR_BUFFER_ATOMIC_AND,
        AtomicOp::Or => Intrinsic::RAW_PTR_BUFFER_ATOMIC_OR,
        AtomicOp::Xor => Intrinsic::RAW_PTR_BUFFER_ATOMIC_XOR,
        AtomicOp::SMax => Intrinsic::RAW_PTR_BUFFER_ATOMIC_SMAX,
        AtomicOp::SMin => Intrinsic::RAW_PTR_BUFFER_ATOMIC_SMIN,
        AtomicOp::UMax => Intrinsic::RAW_PTR_BUFFER_ATOMIC_UMAX,
        AtomicOp::UMin => Intrinsic::RAW_PTR_BUFFER_ATOMIC_UMIN,
        AtomicOp::FAdd => Intrinsic::RAW_PTR_BUFFER_ATOMIC_FADD,
        AtomicOp::FMax => Intrinsic::RAW_PTR_BUFFER_ATOMIC_FMAX,
        AtomicOp::FMin => Intrinsic::RAW_PTR_BUFFER_ATOMIC_FMIN,
        AtomicOp::IncWrap => Intrinsic::RAW_PTR_BUFFER_ATOMIC_INC,
        AtomicOp::DecWrap => Intrinsic::RAW_PTR_BUFFER_ATOMIC_DEC,
        _ => return None,
    })
}

fn fence(b: &mut Builder, access: Access, ordering: Ordering) {
    let access = Access { ordering, scope: access.scope, ..Access::default() };
    b.emit(Inst::new(Fence, Type::VOID, &[]).with_imm(access.pack()));
}

pub fn access(b: &mut Builder, inst: &Inst) -> Result<Value> {
    let (access, [pointer, _, data]) = (inst.access(), inst.args);
    let (offset, resource, zero) = (b.extract(pointer, 0), b.slice(pointer, 4, RESOURCE), b.i32(0));
    let is_atomic_load = inst.op == Load && access.ordering != Ordering::NotAtomic;
    let policy = [
        (access.ordering != Ordering::NotAtomic && matches!(inst.op, Load | Store), COHERENT),
        (access.flags.contains(AccessFlags::NONTEMPORAL), STREAMING),
        (access.flags.contains(AccessFlags::VOLATILE), VOLATILE),
    ];
    let policy = b.i32(policy.into_iter().filter(|(is_set, _)| *is_set).map(|(_, bit)| bit).sum());
    if access.ordering.releases() {
        fence(b, access, Ordering::Release);
    }
    let result = match (inst.op, atomic_intrinsic(access.op)) {
        (Load | Store, _) => {
            let size = if inst.op == Load { inst.ty } else { b.ty(data) }.bytes();
            let load = if is_atomic_load {
                Intrinsic::RAW_PTR_ATOMIC_BUFFER_LOAD
            } else {
                Intrinsic::RAW_PTR_BUFFER_LOAD
            };
            let (mut pieces, mut done) = (Lanes::new(), 0);
            while done < size {
                let ty = piece_type(1 << (size - done).min(16).ilog2());
                let offset = b.op_imm(Add, offset, done.into());
                pieces.push(if inst.op == Load {
                    b.intrinsic(load, ty, &[resource, offset, zero, policy])
                } else {
                    let piece = b.slice(data, done, ty);
                    b.intrinsic(
                        Intrinsic::RAW_PTR_BUFFER_STORE,
                        Type::VOID,
                        &[piece, resource, offset, zero, policy],
                    )
                });
                done += ty.bytes();
            }
            if inst.op == Load { b.concatenate(inst.ty, &pieces) } else { Value::NONE }
        }
        (CmpXchg, _) if inst.ty.bits() >= 32 => {
            let operands = [b.extract(data, 0), b.extract(data, 1), resource, offset, zero, policy];
            b.intrinsic(Intrinsic::RAW_PTR_BUFFER_ATOMIC_CMPSWAP, inst.ty, &operands)
        }
        (_, Some(intrinsic)) if inst.ty.bits() >= 32 => {
            b.intrinsic(intrinsic, inst.ty, &[data, resource, offset, zero, policy])
        }
        _ => bail!(inst.loc, "buffers have no such atomic operation"),
    };
    if access.ordering.acquires() {
        fence(b, access, Ordering::Acquire);
    }
    Ok(result)
}
