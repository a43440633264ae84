//! Which caches an access bypasses, and how freely it may move.
//!
//! It follows the code sequences of LLVM's "User Guide for AMDGPU Backend".

use wavesmith_ir::{self as ir, AccessFlags, Opcode, Ordering, Scope, Space, Value};
use wavesmith_isa::{CachePolicy, Feature, Flags};
use wavesmith_mir::{Inst, Marks};
use wavesmith_support::Result;

use crate::context::Context;

const NONE: CachePolicy = CachePolicy::empty();
const GLC: CachePolicy = CachePolicy::GLC;
const SLC: CachePolicy = CachePolicy::SLC;
const DLC: CachePolicy = CachePolicy::DLC;
/// Chips with [`Feature::ScopeBitsSc0Sc1`] have these names for two of the bits.
const SC0: CachePolicy = CachePolicy::GLC;
const SC1: CachePolicy = CachePolicy::SCC;
/// Chips with [`Feature::ScopedCachePolicy`] have a temporal hint, and above it the level of cache that an
/// access goes to.
const NON_TEMPORAL: CachePolicy = CachePolicy::from_bits_retain(1);
const SCOPE_COMPUTE_UNIT: CachePolicy = scope_level(0);
const SCOPE_SHADER_ENGINE: CachePolicy = scope_level(1);
const SCOPE_DEVICE: CachePolicy = scope_level(2);
const SCOPE_SYSTEM: CachePolicy = scope_level(3);

const fn scope_level(level: u8) -> CachePolicy {
    CachePolicy::from_bits_retain(level << CachePolicy::SCOPE.bits().trailing_zeros())
}

fn when(condition: bool, bits: CachePolicy) -> CachePolicy {
    if condition { bits } else { NONE }
}

/// Whether the waves within `scope` may have different first-level caches.
pub fn spans_caches(cx: &Context<'_>, scope: Scope) -> bool {
    match scope {
        Scope::Thread | Scope::Wave => false,
        Scope::Workgroup => cx.target.wgp_mode() || cx.has(Feature::TgSplit),
        Scope::Cluster | Scope::Agent | Scope::System => true,
    }
}

pub fn spans_workgroups(scope: Scope) -> bool {
    matches!(scope, Scope::Cluster | Scope::Agent | Scope::System)
}

/// The policy bits that name a scope, on chips that have such bits.
pub fn scope_bits(cx: &Context<'_>, scope: Scope) -> CachePolicy {
    if cx.has(Feature::ScopedCachePolicy) {
        return match scope {
            Scope::System => SCOPE_SYSTEM,
            Scope::Agent => SCOPE_DEVICE,
            _ if spans_caches(cx, scope) => SCOPE_SHADER_ENGINE,
            _ => SCOPE_COMPUTE_UNIT,
        };
    }
    match scope {
        Scope::System => SC0 | SC1,
        Scope::Agent | Scope::Cluster => SC1,
        Scope::Workgroup => SC0,
        Scope::Wave | Scope::Thread => NONE,
    }
}

/// The policy of a `Load`, `Store`, `Atomic` or `CmpXchg`.
pub fn of(cx: &Context<'_>, op: Opcode, access: ir::Access) -> CachePolicy {
    if !matches!(access.ordering, Ordering::NotAtomic | Ordering::Unordered) {
        coherent(cx, op, access.scope)
    } else if access.flags.contains(AccessFlags::VOLATILE) {
        volatile(cx, op)
    } else if access.flags.contains(AccessFlags::NONTEMPORAL) {
        non_temporal(cx, op)
    } else {
        NONE
    }
}

/// The policy of an access that all waves within `scope` have to agree on.
fn coherent(cx: &Context<'_>, op: Opcode, scope: Scope) -> CachePolicy {
    if cx.has(Feature::ScopedCachePolicy) {
        return scope_bits(cx, scope);
    }
    let names_scope = cx.has(Feature::ScopeBitsSc0Sc1);
    match op {
        // Here the first bit asks for the old value, so it cannot be part of a scope.
        Opcode::Atomic | Opcode::CmpXchg => when(names_scope && scope == Scope::System, SC1),
        _ if names_scope => scope_bits(cx, scope),
        Opcode::Load => {
            when(spans_caches(cx, scope), GLC)
                | when(spans_workgroups(scope) && cx.has(Feature::DlcBypassesL1), DLC)
        }
        _ => NONE,
    }
}

fn volatile(cx: &Context<'_>, op: Opcode) -> CachePolicy {
    let is_load_or_store = matches!(op, Opcode::Load | Opcode::Store);
    coherent(cx, op, Scope::System) | when(is_load_or_store && cx.has(Feature::DlcIsNoAllocate), DLC)
}

fn non_temporal(cx: &Context<'_>, op: Opcode) -> CachePolicy {
    let writes = op != Opcode::Load;
    if cx.has(Feature::ScopedCachePolicy) {
        NON_TEMPORAL
    } else if cx.has(Feature::DlcIsNoAllocate) {
        SLC | DLC | when(writes, GLC)
    } else if cx.has(Feature::DlcBypassesL1) {
        SLC | when(writes, GLC)
    } else if cx.has(Feature::ScopeBitsSc0Sc1) {
        SLC
    } else {
        SLC | GLC
    }
}

/// What the scheduler may do with a `Load`, `Store`, `Atomic` or `CmpXchg`.
pub fn marks(cx: &Context<'_>, inst: &ir::Inst) -> Marks {
    let access = inst.access();
    let space = cx.ty(inst.args[0]).space();
    let is_constant = matches!(space, Space::CONSTANT | Space::CONSTANT32);
    let is_lds = space == Space::LOCAL;
    match inst.op {
        // It keeps its order with other volatile accesses and with LDS, but plain ones to other memory may pass it.
        Opcode::Load if is_lds && access.ordering == Ordering::NotAtomic && !access.is_plain() => {
            Marks::EFFECT
        }
        _ if !access.is_plain() => Marks::EFFECT | Marks::ORDERED,
        Opcode::Load if is_constant || access.flags.contains(AccessFlags::READ_ONLY) => Marks::INVARIANT,
        Opcode::Load => Marks::empty(),
        _ => Marks::EFFECT,
    }
}

/// The constant operand in which an intrinsic has the hardware's policy bits, and a flag of LLVM's above them.
#[derive(Clone, Copy)]
pub struct PolicyOperand(u64);

impl PolicyOperand {
    const VOLATILE: u64 = 1 << 31;

    pub fn read(cx: &Context<'_>, operand: Value) -> Result<Self> {
        cx.immediate(operand).map(Self)
    }

    pub fn is_volatile(self) -> bool {
        self.0 & Self::VOLATILE != 0
    }

    /// Those of its bits that the chip has.
    pub fn bits(self, cx: &Context<'_>) -> CachePolicy {
        let known = if cx.has(Feature::ScopedCachePolicy) {
            CachePolicy::TH | CachePolicy::SCOPE
        } else {
            let has_dlc = cx.has(Feature::DlcBypassesL1) || cx.has(Feature::DlcIsNoAllocate);
            GLC | SLC | when(has_dlc, DLC) | when(cx.has(Feature::SccCachePolicy), CachePolicy::SCC)
        };
        CachePolicy::from_bits_retain(self.0 as u8) & known
    }

    /// Those of its bits that the chip's scalar loads have.
    pub fn scalar_bits(self, cx: &Context<'_>) -> CachePolicy {
        if cx.has(Feature::ScopedCachePolicy) {
            self.bits(cx) - DLC
        } else {
            self.bits(cx) & when(cx.has(Feature::ScalarLoadCachePolicy), GLC | DLC)
        }
    }

    /// Gives a buffer or image instruction what the operand asks for.
    pub fn apply(self, cx: &Context<'_>, inst: &mut Inst) {
        inst.cache = self.bits(cx);
        if inst.op.is(Flags::ATOMIC) {
            // That bit asks for the old value, which follows from whether the instruction has a destination.
            inst.cache.remove(GLC);
        } else if self.is_volatile() {
            inst.cache |= volatile(cx, if inst.op.is(Flags::LOAD) { Opcode::Load } else { Opcode::Store });
            inst.marks |= Marks::EFFECT | Marks::ORDERED;
        }
    }
}
