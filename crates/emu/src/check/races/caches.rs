//! Each generation's caches, as far as they decide who sees a store.
//!
//! A compute unit has a *near* cache, which no other's stores update. From gfx942 on and on RDNA, a *far* cache lies
//! between that and the point where all units agree. A load must bypass a cache or follow its invalidation. A store
//! must have finished, and on gfx942, gfx950 and gfx1250 it must also have been written back.

use wavesmith_isa::op::*;
use wavesmith_isa::{CachePolicy, Feature, Format, Inst, Target};

use crate::opcode::atomic::{AtomicOperation, atomic};
use crate::opcode::memory::{Direction, plain_move};

/// How far apart two waves are, and so how far an access must reach for one to see the other's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default, Debug)]
pub(crate) enum Scope {
    /// They share every cache.
    #[default]
    Unit,
    /// They are in one workgroup that spreads over compute units, or in one cluster.
    Workgroup,
    Device,
}

#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub(crate) enum Role {
    #[default]
    Plain,
    Atomic,
    /// A swap or a compare-and-swap, which may be taking a lock.
    Swap,
}

/// How an instruction accesses memory.
#[derive(Clone, Copy, Default)]
pub(crate) struct Manner {
    pub role: Role,
    pub scope: Scope,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CacheOperation {
    Invalidate { near: bool, far: bool },
    WriteBack,
}

/// gfx942's names for two of the bits.
const SC0: CachePolicy = CachePolicy::GLC;
const SC1: CachePolicy = CachePolicy::SCC;

/// The scope that the bits of a load, a store or an invalidation state, on the chips that have such bits.
fn stated_scope(cache: CachePolicy, target: &Target) -> Option<Scope> {
    if target.has(Feature::ScopedCachePolicy) {
        let field =
            cache.intersection(CachePolicy::SCOPE).bits() >> CachePolicy::SCOPE.bits().trailing_zeros();
        Some([Scope::Unit, Scope::Workgroup, Scope::Device, Scope::Device][usize::from(field)])
    } else if target.has(Feature::ScopeBitsSc0Sc1) {
        Some(if cache.contains(SC1) {
            Scope::Device
        } else if cache.contains(SC0) {
            Scope::Workgroup
        } else {
            Scope::Unit
        })
    } else {
        None
    }
}

impl Manner {
    pub fn of(inst: &Inst, target: &Target) -> Self {
        use AtomicOperation::*;
        let cache = inst.mem.cache;
        let stated = stated_scope(cache, target);
        if let Some((operation, _)) = atomic(inst.op) {
            let role = if matches!(operation, Swap | CompareSwap | CompareFirstSwap) {
                Role::Swap
            } else {
                Role::Atomic
            };
            // Before gfx12 every atomic runs where all units agree. The intrinsics for buffers and images take no
            // `syncscope`, and their users, Triton among them, rely on that there too.
            let has_syncscope = matches!(target.format(inst.op), Some(Format::Flat | Format::Global));
            let is_scoped = |scope: &Scope| {
                target.has(Feature::ScopedCachePolicy) && (has_syncscope || *scope != Scope::Unit)
            };
            let scope = stated.filter(is_scoped).unwrap_or(Scope::Device);
            return Self { role, scope };
        }
        let is_load = plain_move(inst.op).is_some_and(|plain| plain.direction == Direction::Load);
        let scope = stated.unwrap_or(if !is_load || !cache.contains(CachePolicy::GLC) {
            Scope::Unit
        } else if target.has(Feature::DlcBypassesL1) && !cache.contains(CachePolicy::DLC) {
            Scope::Workgroup
        } else {
            Scope::Device
        });
        // Where no bits state a scope, this marks a non-temporal load.
        let streams = stated.is_none() && cache.contains(CachePolicy::SLC);
        Self { role: if scope == Scope::Unit || streams { Role::Plain } else { Role::Atomic }, scope }
    }
}

impl CacheOperation {
    pub fn of(inst: &Inst, target: &Target) -> Option<Self> {
        let scope = stated_scope(inst.mem.cache, target);
        Some(match inst.op {
            BUFFER_WBINVL1 | BUFFER_WBINVL1_VOL | BUFFER_WBINVL1_SC => {
                Self::Invalidate { near: true, far: true }
            }
            BUFFER_GL0_INV => Self::Invalidate { near: true, far: false },
            BUFFER_GL1_INV => Self::Invalidate { near: false, far: true },
            BUFFER_INV | GLOBAL_INV | GLOBAL_WBINV => {
                Self::Invalidate { near: scope > Some(Scope::Unit), far: scope == Some(Scope::Device) }
            }
            BUFFER_WBL2 | GLOBAL_WB if scope == Some(Scope::Device) => Self::WriteBack,
            _ => return None,
        })
    }
}

/// What the checks need to know of a chip and of a kernel's placement.
#[derive(Clone, Copy)]
pub(super) struct Caches {
    /// The distance between the waves of one workgroup.
    pub within_workgroup: Scope,
    /// The waves of one workgroup see each other's stores with no wait.
    pub is_in_order: bool,
    /// Plain stores stay in the far cache.
    pub needs_write_back: bool,
    /// Up to this distance, an atomic store is encoded as a plain one.
    pub unmarked_stores: Option<Scope>,
}

impl Caches {
    pub fn of(target: &Target) -> Self {
        let is_spread = target.wgp_mode() || target.has(Feature::TgSplit);
        let unmarked_stores = if target.has(Feature::ScopeBitsSc0Sc1) {
            None
        } else if target.has(Feature::ScopedCachePolicy) {
            Some(Scope::Unit)
        } else {
            Some(Scope::Device)
        };
        Self {
            within_workgroup: if is_spread { Scope::Workgroup } else { Scope::Unit },
            is_in_order: !is_spread && !target.has(Feature::UnitReordersAcquires),
            needs_write_back: target.has(Feature::ScopeBitsSc0Sc1)
                || target.has(Feature::AgentScopeWriteBack),
            unmarked_stores,
        }
    }
}
