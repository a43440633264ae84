//! The memory model: what is waited for, written back and invalidated around fences and atomic accesses.
//!
//! It follows the code sequences of LLVM's "User Guide for AMDGPU Backend".

use wavesmith_ir::{self as ir, AccessFlags, Opcode, Ordering, Scope, Space, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::{CachePolicy, Feature, Flags, Op};
use wavesmith_mir::{Inst, Kind, Marks, Opd, Payload, Waits};

use crate::context::Context;
use crate::memory::policy;

const LOADS_AND_STORES: Waits = Waits::LOADS.union(Waits::STORES);

/// Which memories an ordering covers.
#[derive(Clone, Copy)]
struct Memories {
    global: bool,
    local: bool,
}

impl Memories {
    const BOTH: Self = Self { global: true, local: true };

    /// Those that a pointer into `space` may reach.
    fn of(space: Space) -> Self {
        let is_local = matches!(space, Space::LOCAL | Space::REGION);
        Self { global: !is_local && space != Space::PRIVATE, local: is_local || space == Space::FLAT }
    }

    /// Those that an access to these memories orders.
    fn ordered_by(self, access: ir::Access) -> Self {
        let ordered = if access.flags.contains(AccessFlags::ONE_SPACE) { self } else { Self::BOTH };
        Self {
            global: ordered.global && !access.flags.contains(AccessFlags::SKIPS_GLOBAL),
            local: ordered.local && !access.flags.contains(AccessFlags::SKIPS_LOCAL),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Release,
    Acquire,
}

/// Waits for these kinds of outstanding access. No memory access moves across it.
pub fn wait(cx: &mut Context<'_>, waits: Waits) {
    let wait = Inst::pseudo(Kind::Wait, Opd::NONE, &[]).with(Payload::Waits(waits));
    cx.mir.push_ordered(wait);
}

pub fn control_cache(cx: &mut Context<'_>, op: Op, cache: CachePolicy) {
    cx.mir.push_ordered(Inst { cache, ..Inst::new(op, Opd::NONE, &[]) });
}

/// Waits until the wave's earlier accesses are visible within `scope`. `global` says which of those to global memory.
fn drain(cx: &mut Context<'_>, scope: Scope, memories: Memories, global: Waits, direction: Direction) {
    let unit_reorders = cx.has(match direction {
        Direction::Release => Feature::UnitReordersReleases,
        Direction::Acquire => Feature::UnitReordersAcquires,
    });
    let mut waits = Waits::empty();
    if memories.global && (policy::spans_caches(cx, scope) || scope == Scope::Workgroup && unit_reorders) {
        waits |= global;
    }
    if memories.local {
        // Within a wave, only a transfer to LDS can overtake an LDS access (llvm/llvm-project#220288).
        waits |= Waits::LDS_BEFORE_TRANSFERS;
        if !matches!(scope, Scope::Thread | Scope::Wave) {
            waits |= Waits::LDS;
            waits.set(Waits::LOADS_TO_LDS, direction == Direction::Release);
        }
    }
    wait(cx, waits);
}

/// Whether a cache operation at this scope may pass the accesses around it (llvm/llvm-project#175865).
fn is_cache_operation_unordered(cx: &Context<'_>, scope: Scope) -> bool {
    matches!(scope, Scope::Agent | Scope::System) && cx.has(Feature::UnorderedCacheOperations)
}

fn release(cx: &mut Context<'_>, scope: Scope, memories: Memories) {
    if memories.global {
        write_back(cx, scope);
    }
    drain(cx, scope, memories, LOADS_AND_STORES, Direction::Release);
}

/// Writes back the caches that the waves within `scope` do not all share.
fn write_back(cx: &mut Context<'_>, scope: Scope) {
    if cx.has(Feature::ScopedCachePolicy) {
        if is_cache_operation_unordered(cx, scope) {
            wait(cx, LOADS_AND_STORES);
        }
        if scope == Scope::System || scope == Scope::Agent && cx.has(Feature::AgentScopeWriteBack) {
            control_cache(cx, GLOBAL_WB, policy::scope_bits(cx, scope));
        }
    } else if cx.has(Feature::ScopeBitsSc0Sc1) {
        if policy::spans_workgroups(scope) {
            control_cache(cx, BUFFER_WBL2, policy::scope_bits(cx, scope));
        }
    } else if cx.has(Feature::NoncoherentL2) && scope == Scope::System {
        control_cache(cx, BUFFER_WBL2, CachePolicy::empty());
    }
}

/// Invalidates the caches that the waves within `scope` do not all share.
fn invalidate(cx: &mut Context<'_>, scope: Scope) {
    if !policy::spans_caches(cx, scope) {
        return;
    }
    if cx.has(Feature::ScopedCachePolicy) {
        control_cache(cx, GLOBAL_INV, policy::scope_bits(cx, scope));
        if is_cache_operation_unordered(cx, scope) {
            wait(cx, Waits::LOADS);
        }
    } else if cx.has(Feature::ScopeBitsSc0Sc1) {
        control_cache(cx, BUFFER_INV, policy::scope_bits(cx, scope));
    } else if cx.supports(BUFFER_GL0_INV) {
        if policy::spans_workgroups(scope) {
            control_cache(cx, BUFFER_GL1_INV, CachePolicy::empty());
        }
        control_cache(cx, BUFFER_GL0_INV, CachePolicy::empty());
    } else {
        if cx.has(Feature::NoncoherentL2) && scope == Scope::System {
            control_cache(cx, BUFFER_INVL2, CachePolicy::empty());
        }
        control_cache(cx, invalidate_volatile_lines(cx), CachePolicy::empty());
    }
}

/// The instruction that invalidates the volatile lines of L1, or all of them on a chip that cannot tell them apart.
pub fn invalidate_volatile_lines(cx: &Context<'_>) -> Op {
    if cx.supports(BUFFER_WBINVL1_VOL) { BUFFER_WBINVL1_VOL } else { BUFFER_WBINVL1 }
}

pub fn fence(cx: &mut Context<'_>, value: Value, access: ir::Access) {
    cx.accesses.note_write(value);
    let memories = Memories::BOTH.ordered_by(access);
    if access.ordering.releases() {
        release(cx, access.scope, memories);
    } else {
        drain(cx, access.scope, memories, LOADS_AND_STORES, Direction::Acquire);
    }
    if access.ordering.acquires() && memories.global {
        invalidate(cx, access.scope);
    }
}

/// The scope of an atomic access, which is no wider than its memory is shared.
fn effective_scope(access: ir::Access, space: Space) -> Scope {
    match space {
        Space::PRIVATE => Scope::Thread,
        Space::LOCAL if policy::spans_workgroups(access.scope) => Scope::Workgroup,
        _ => access.scope,
    }
}

/// Emits what has to come before a `Load`, `Store`, `Atomic` or `CmpXchg`.
pub fn before_access(cx: &mut Context<'_>, value: Value, inst: &ir::Inst) {
    let access = inst.access();
    if access.is_plain() {
        return;
    }
    cx.accesses.note_write(value);
    let space = cx.ty(inst.args[0]).space();
    let scope = effective_scope(access, space);
    let memories = Memories::of(space).ordered_by(access);
    if inst.op == Opcode::Load {
        if access.ordering == Ordering::SeqCst {
            drain(cx, scope, memories, LOADS_AND_STORES, Direction::Release);
        }
    } else if access.ordering.releases() {
        release(cx, scope, memories);
    }
    let is_system_store = inst.op == Opcode::Store
        && space != Space::LOCAL
        && policy::of(cx, inst.op, access).contains(CachePolicy::SCOPE);
    if is_system_store && cx.has(Feature::WaitsBeforeSystemStores) {
        wait(cx, LOADS_AND_STORES | Waits::SCALAR);
    }
}

/// Emits what has to come after one. `returns` says whether its instruction writes a register.
pub fn after_access(cx: &mut Context<'_>, inst: &ir::Inst, returns: bool) {
    let access = inst.access();
    if access.is_plain() {
        return;
    }
    let space = cx.ty(inst.args[0]).space();
    let accessed = Memories::of(space);
    let counter = if returns { Waits::LOADS } else { Waits::STORES };
    if access.ordering.acquires() && inst.op != Opcode::Store {
        let scope = effective_scope(access, space);
        drain(cx, scope, accessed, counter, Direction::Acquire);
        if accessed.ordered_by(access).global {
            invalidate(cx, scope);
        }
    } else if access.ordering == Ordering::NotAtomic && accessed.global {
        // Volatile accesses happen one at a time.
        wait(cx, counter);
    }
}

/// Waits for a buffer or image instruction if it is volatile, since such accesses happen one at a time.
pub fn await_if_volatile(cx: &mut Context<'_>, inst: &Inst) {
    if inst.has(Marks::ORDERED) && !inst.op.is(Flags::ATOMIC) {
        wait(cx, if inst.op.is(Flags::LOAD) { Waits::LOADS } else { Waits::STORES });
    }
}
