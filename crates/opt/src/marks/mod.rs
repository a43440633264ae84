//! Makes machine code show the emulator what only the source knows. It runs only on request.
//!
//! - An atomic load or store that would be encoded as a plain one becomes a read-modify-write.
//! - Each barrier gets a name, which `s_ttracedata` leaves in `m0`. Unrolling comes later, and keeps the names.
//! - The load of `*p += x` on a `volatile` gets a mark in the same way, since it is encoded as an atomic one.
//! - A vector that has no padding is stored lane by lane, since the emulator takes the end of a wide store for padding.

use wavesmith_ir::{
    Access, AccessFlags, AtomicOp, Body, Inst, Intrinsic,
    Opcode::{Atomic, Fence, Load, Store},
    Ordering, Scope, Space, Type, Value,
};
use wavesmith_support::Result;

use crate::rewrite::{Hooks, Rewriter};

/// The high bits of a barrier's name. The low ones count from 1, or are 0 where waves may meet at different barriers.
const BARRIER_NAME: u32 = 0x5ba2_2000;
const BARRIER_NUMBERS: u32 = 0xfff;
const VOLATILE_UPDATE: u32 = 0x5ba2_3000;
const NO_MARK: u32 = 0;
/// The most operations between the load and the store of an update.
const LONGEST_UPDATE: u32 = 4;
const MOST_LANES_APART: u32 = 16;

#[derive(Default)]
pub struct Marks {
    barriers: u32,
    /// The volatile loads whose value is changed and stored back, sorted.
    updates: Vec<Value>,
}

/// The type that a load or a store moves.
fn moved(body: &Body, inst: &Inst) -> Type {
    if inst.op == Store { body[inst.args[2]].ty } else { inst.ty }
}

/// A narrower scope in global memory stays as it is, since a read-modify-write would reach further than it does.
fn looks_plain(body: &Body, inst: &Inst) -> bool {
    let access = inst.access();
    let space = body[inst.args[0]].ty.space();
    let is_hidden = space == Space::LOCAL
        || inst.op == Store && access.scope >= Scope::Agent && matches!(space, Space::GLOBAL | Space::FLAT);
    is_hidden && access.ordering >= Ordering::Monotonic && matches!(moved(body, inst).bits(), 32 | 64)
}

fn is_whole_vector(body: &Body, inst: &Inst) -> bool {
    let ty = moved(body, inst);
    inst.access().is_plain()
        && inst.access().flags.contains(AccessFlags::APART)
        && matches!(body[inst.args[0]].ty.space(), Space::GLOBAL | Space::FLAT)
        && (2..=MOST_LANES_APART).contains(&ty.lanes())
        && ty.element_bits().is_multiple_of(8)
}

/// `__syncthreads` and OpenCL's `barrier` come with fences. Tuned code staggers its waves with bare barriers.
fn has_fence(body: &Body, barrier: Value) -> bool {
    let mut following = body.insts[barrier.index() + 1..].iter();
    following.find(|inst| !inst.op.is_positionless()).is_some_and(|inst| inst.op == Fence)
}

fn is_volatile(inst: &Inst) -> bool {
    inst.access().flags.contains(AccessFlags::VOLATILE) && inst.access().ordering == Ordering::NotAtomic
}

/// The volatile load through `pointer` from which at most `steps` operations compute `value`.
fn updated_load(body: &Body, value: Value, pointer: Value, steps: u32) -> Option<Value> {
    let inst = body.insts.get(value.index())?;
    match inst.op {
        Load => (inst.args[0] == pointer && is_volatile(inst)).then_some(value),
        op if op.is_simple() && steps > 0 => {
            inst.args.into_iter().find_map(|operand| updated_load(body, operand, pointer, steps - 1))
        }
        _ => None,
    }
}

fn mark(rw: &mut Rewriter, mark: u32) {
    let mark = rw.out.i32(mark as i32);
    rw.out.intrinsic(Intrinsic::S_TTRACEDATA, Type::VOID, &[mark]);
}

fn as_update(rw: &mut Rewriter, value: Value) -> Value {
    let inst = rw.mapped(value);
    let ty = moved(&rw.src, &rw.src[value]);
    let integer = Type::int(ty.bits());
    let (op, operand) = match inst.op {
        Store => (AtomicOp::Xchg, rw.out.bitcast(integer, inst.args[2])),
        _ => (AtomicOp::Xor, rw.out.int(integer, 0)),
    };
    let flags =
        (inst.access().flags - AccessFlags::APART) | AccessFlags::NO_REMOTE | AccessFlags::NO_FINE_GRAINED;
    let access = Access { op, flags, ..inst.access() };
    let old = rw.out.emit(Inst::new(Atomic, integer, &[inst.args[0], Value::NONE, operand]).with(access));
    if inst.op == Store { old } else { rw.out.bitcast(ty, old) }
}

fn store_lanes(rw: &mut Rewriter, value: Value) -> Value {
    let inst = rw.mapped(value);
    let [pointer, _, vector] = inst.args;
    let each = rw.out.ty(vector).element().bytes();
    let align_log2 = inst.access().align_log2.min(each.trailing_zeros() as u8);
    let mut last = Value::NONE;
    for (lane, offset) in rw.out.lanes(vector).into_iter().zip((0..).step_by(each as usize)) {
        let place = rw.out.pointer_add_imm(pointer, offset);
        last = rw.out.store(place, lane, Access { align_log2, ..inst.access() });
    }
    last
}

impl Hooks for Marks {
    fn start(&mut self, rw: &mut Rewriter) {
        let body = &rw.src;
        for store in body.insts.iter().filter(|inst| inst.op == Store && is_volatile(inst)) {
            let [pointer, _, value] = store.args;
            if matches!(body[pointer].ty.space(), Space::GLOBAL | Space::FLAT) {
                self.updates.extend(updated_load(body, value, pointer, LONGEST_UPDATE));
            }
        }
        self.updates.sort_unstable();
    }

    fn inst(&mut self, rw: &mut Rewriter, value: Value) -> Result<Value> {
        let inst = rw.src[value];
        match inst.op {
            Load | Store if looks_plain(&rw.src, &inst) => return Ok(as_update(rw, value)),
            Load if self.updates.binary_search(&value).is_ok() => {
                mark(rw, VOLATILE_UPDATE);
                let loaded = rw.transfer(value);
                mark(rw, NO_MARK);
                return Ok(loaded);
            }
            Store if is_whole_vector(&rw.src, &inst) => return Ok(store_lanes(rw, value)),
            _ if inst.intrinsic() == Some(Intrinsic::S_BARRIER) => {
                self.barriers = self.barriers % BARRIER_NUMBERS + 1;
                let number = if has_fence(&rw.src, value) { self.barriers } else { 0 };
                mark(rw, BARRIER_NAME | number);
            }
            _ => {}
        }
        Ok(rw.transfer(value))
    }
}
