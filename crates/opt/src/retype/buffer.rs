//! Fat pointers, whose accesses become raw buffer intrinsics.

use wavesmith_ir::{
    Access, AccessFlags, AtomicOp, Inst, IntCond, Intrinsic, Opcode::*, Ordering, Scope, Space, Type, Value,
};
use wavesmith_ir_build::{Builder, Lanes};
use wavesmith_isa::Feature;
use wavesmith_support::{Result, bail_unsupported};

use super::containers::{FAT, RESOURCE, container};
use crate::env::Env;
use crate::lower::{Lower, has_atomic_instruction, piece_type};

/// Bits of the intrinsics' last operand.
const GLC: i32 = 1;
const SLC: i32 = 2;
const DLC: i32 = 4;
const SC1: i32 = 16;
const NON_TEMPORAL: i32 = 1;
const SCOPE_SHIFT: i32 = 3;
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
            b.build(container(source), &dwords)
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
        _ => bail_unsupported!(inst.loc, "this operation on a buffer pointer is not supported"),
    })
}

/// The buffer intrinsic for `load.to.lds` or `load.async.to.lds` through a fat pointer.
pub fn load_to_lds(b: &mut Builder, intrinsic: Intrinsic, operands: &[Value]) -> Value {
    let &[pointer, lds, size, constant_offset, policy] = operands else {
        unreachable!("the call has been checked against its prototype")
    };
    let load = match intrinsic {
        Intrinsic::LOAD_TO_LDS => Intrinsic::RAW_PTR_BUFFER_LOAD_LDS,
        _ => Intrinsic::RAW_PTR_BUFFER_LOAD_ASYNC_LDS,
    };
    let offset = b.extract(pointer, 0);
    let resource = b.slice(pointer, 4, RESOURCE);
    let scalar_offset = b.i32(0);
    b.intrinsic(load, Type::VOID, &[resource, lds, size, offset, scalar_offset, constant_offset, policy])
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
    b.emit(Inst::new(Fence, Type::VOID, &[]).with(access));
}

/// The cache policy, as the intrinsics' last operand.
fn policy(env: &Env, inst: &Inst) -> i32 {
    let access = inst.access();
    let mut bits = if access.ordering == Ordering::NotAtomic { 0 } else { coherence(env, inst) };
    if access.flags.contains(AccessFlags::NONTEMPORAL) {
        bits |= if env.has(Feature::ScopedCachePolicy) { NON_TEMPORAL } else { SLC };
    }
    if access.flags.contains(AccessFlags::VOLATILE) {
        bits |= VOLATILE;
    }
    bits
}

/// The bits that make an atomic access visible throughout its scope.
fn coherence(env: &Env, inst: &Inst) -> i32 {
    let scope = inst.access().scope;
    if env.has(Feature::ScopedCachePolicy) {
        return match scope {
            Scope::System => 3 << SCOPE_SHIFT,
            Scope::Agent => 2 << SCOPE_SHIFT,
            _ => 1 << SCOPE_SHIFT,
        };
    }
    let has_sc1 = env.has(Feature::ScopeBitsSc0Sc1);
    match inst.op {
        Load | Store if has_sc1 => GLC | SC1,
        Load | Store if env.has(Feature::DlcBypassesL1) => GLC | DLC,
        Load | Store => GLC,
        _ if has_sc1 && scope == Scope::System => SC1,
        _ => 0,
    }
}

/// An atomic operation that buffers lack. `place` is the last four operands of a buffer intrinsic.
fn swap_until_done(b: &mut Builder, env: &Env, inst: &Inst, mut place: [Value; 4]) -> Result<Value> {
    let bits = Type::int(inst.ty.bits());
    let word = Type::int(inst.ty.bits().max(32));
    // A narrow value is part of the dword around it.
    let byte = b.op_imm(And, place[1], if bits == word { 0 } else { 3 });
    place[1] = b.op(Sub, &[place[1], byte]);
    let shift = b.op_imm(Shl, byte, 3);
    let shift = b.resize(word, shift, false);
    let guess = b.intrinsic(Intrinsic::RAW_PTR_BUFFER_LOAD, word, &place);
    let again = b.new_label();
    let done = b.new_label();
    let mut values = Vec::new();
    let header = b.enter_loop(&[guess], &mut values);
    b.loop_back(again, header);
    let expected = values[0];
    let lowered = b.op(LShr, &[expected, shift]);
    let old_bits = b.resize(bits, lowered, false);
    let old = b.bitcast(inst.ty, old_bits);
    let new = Lower { b, env }.updated(inst, old)?;
    let mut new = b.bitcast(bits, new);
    if bits != word {
        let change = b.op(Xor, &[old_bits, new]);
        let change = b.resize(word, change, false);
        let change = b.op(Shl, &[change, shift]);
        new = b.op(Xor, &[expected, change]);
    }
    let operands: Lanes = [new, expected].into_iter().chain(place).collect();
    let seen = b.intrinsic(Intrinsic::RAW_PTR_BUFFER_ATOMIC_CMPSWAP, word, &operands);
    let succeeded = b.icmp(IntCond::Eq, seen, expected);
    b.branch(succeeded, (done, &[]), (again, &[seen]));
    b.enter(done, &mut values);
    Ok(old)
}

pub fn access(b: &mut Builder, env: &Env, inst: &Inst) -> Result<Value> {
    let access = inst.access();
    let [pointer, _, data] = inst.args;
    let offset = b.extract(pointer, 0);
    let resource = b.slice(pointer, 4, RESOURCE);
    let zero = b.i32(0);
    let is_atomic_load = inst.op == Load && access.ordering != Ordering::NotAtomic;
    let policy = b.i32(policy(env, inst));
    if access.ordering.releases() {
        fence(b, access, Ordering::Release);
    }
    let lacks_pairs = inst.ty.element() == Type::BF16 && !env.has(Feature::AtomicBufferPkAddBf16);
    let is_native =
        |_: &Intrinsic| has_atomic_instruction(env, Space::GLOBAL, inst.ty, access) && !lacks_pairs;
    let result = match (inst.op, atomic_intrinsic(access.op).filter(is_native)) {
        (Load | Store, _) => {
            let size = if inst.op == Load { inst.ty } else { b.ty(data) }.bytes();
            let load = if is_atomic_load {
                Intrinsic::RAW_PTR_ATOMIC_BUFFER_LOAD
            } else {
                Intrinsic::RAW_PTR_BUFFER_LOAD
            };
            let mut pieces = Lanes::new();
            let mut done = 0;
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
        (CmpXchg, _) if matches!(inst.ty.bits(), 32 | 64) => {
            let operands = [b.extract(data, 0), b.extract(data, 1), resource, offset, zero, policy];
            b.intrinsic(Intrinsic::RAW_PTR_BUFFER_ATOMIC_CMPSWAP, inst.ty, &operands)
        }
        (Atomic, Some(intrinsic)) if matches!(inst.ty.bits(), 32 | 64) => {
            b.intrinsic(intrinsic, inst.ty, &[data, resource, offset, zero, policy])
        }
        _ if matches!(inst.ty.bits(), 8 | 16 | 32 | 64) => {
            swap_until_done(b, env, inst, [resource, offset, zero, policy])?
        }
        _ => bail_unsupported!(inst.loc, "no atomic operation works on {} bits", inst.ty.bits()),
    };
    if access.ordering.acquires() {
        fence(b, access, Ordering::Acquire);
    }
    Ok(result)
}
