//! The memory model: which caches an access bypasses, and what is waited for, written back and
//! invalidated around it. It follows the code sequences of LLVM's "User Guide for AMDGPU Backend".

use wavesmith_ir::{self as ir, Access, AccessFlags, Opcode, Ordering, Scope, Space, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::{CachePolicy, Feature, Generation, Op};

use crate::Selector;
use wavesmith_mir::{Inst, Kind, Marks, Opd, Payload, Waits};

const GLC: CachePolicy = CachePolicy::GLC;
const SLC: CachePolicy = CachePolicy::SLC;
const DLC: CachePolicy = CachePolicy::DLC;
const SC0: CachePolicy = CachePolicy::GLC;
const SC1: CachePolicy = CachePolicy::SCC;
const NON_TEMPORAL_HINT: CachePolicy = CachePolicy::from_bits_retain(1);
const SCOPE_SHIFT: u8 = 3;

/// Which memories an ordering covers.
#[derive(Clone, Copy)]
struct Covers {
    global: bool,
    local: bool,
}

impl Covers {
    fn space(space: Space) -> Self {
        let local = matches!(space, Space::LOCAL | Space::REGION);
        Self { global: !local && space != Space::PRIVATE, local: local || space == Space::FLAT }
    }
}

impl Selector<'_> {
    /// Whether the waves of a workgroup may have different first-level caches.
    fn workgroup_spans_caches(&self) -> bool {
        self.target.wgp_mode() || self.target.has(Feature::TgSplit)
    }

    fn spans_caches(&self, scope: Scope) -> bool {
        scope > Scope::Workgroup || scope == Scope::Workgroup && self.workgroup_spans_caches()
    }

    /// The policy bits that name a scope, on chips that have them.
    fn scope_bits(&self, scope: Scope) -> CachePolicy {
        if self.at_least(Generation::Gfx12) {
            let level = match scope {
                Scope::System => 3,
                Scope::Agent => 2,
                _ => u8::from(self.spans_caches(scope)),
            };
            return CachePolicy::from_bits_retain(level << SCOPE_SHIFT);
        }
        match scope {
            Scope::System => SC0 | SC1,
            Scope::Agent | Scope::Cluster => SC1,
            Scope::Workgroup => SC0,
            _ => CachePolicy::empty(),
        }
    }

    pub(crate) fn cache_policy(&self, inst: &ir::Inst) -> CachePolicy {
        self.policy_for(inst.op, inst.access())
    }

    pub(crate) fn policy_for(&self, op: Opcode, access: Access) -> CachePolicy {
        let generation = self.target.generation();
        let is_load = op == Opcode::Load;
        let is_atomic = access.ordering >= Ordering::Monotonic;
        let is_volatile = access.flags.contains(AccessFlags::VOLATILE) && !is_atomic;
        let scope = if is_volatile { Scope::System } else { access.scope };
        let only = |condition: bool, bits: CachePolicy| if condition { bits } else { CachePolicy::empty() };
        if is_atomic || is_volatile {
            return match generation {
                Generation::Gfx12 => self.scope_bits(scope),
                _ if matches!(op, Opcode::Atomic | Opcode::CmpXchg) => {
                    only(self.target.has(Feature::Gfx940Insts) && scope == Scope::System, SC1)
                }
                _ if self.target.has(Feature::Gfx940Insts) => self.scope_bits(scope),
                Generation::Gfx11 => only(is_load && self.spans_caches(scope), GLC) | only(is_volatile, DLC),
                Generation::Gfx10 => {
                    only(is_load && self.spans_caches(scope), GLC)
                        | only(is_load && scope > Scope::Workgroup, DLC)
                }
                _ => only(is_load && self.spans_caches(scope), GLC),
            };
        }
        match generation {
            _ if !access.flags.contains(AccessFlags::NONTEMPORAL) => CachePolicy::empty(),
            Generation::Gfx12 => NON_TEMPORAL_HINT,
            Generation::Gfx11 => SLC | DLC | only(!is_load, GLC),
            Generation::Gfx10 => SLC | only(!is_load, GLC),
            _ => SLC | only(!self.target.has(Feature::Gfx940Insts), GLC),
        }
    }

    pub(crate) fn wait(&mut self, waits: Waits) {
        self.push(
            Inst::pseudo(Kind::Wait, Opd::NONE, &[])
                .with(Payload::Waits(waits))
                .marked(Marks::EFFECT | Marks::ORDERED),
        );
    }

    pub(crate) fn cache_control(&mut self, op: Op, cache: CachePolicy) {
        self.push(Inst { cache, ..Inst::new(op, Opd::NONE, &[]) }.marked(Marks::EFFECT | Marks::ORDERED));
    }

    /// Waits until the wave's earlier accesses of these kinds are visible within `scope`.
    fn drain(&mut self, scope: Scope, covers: Covers, global: Waits, releases: bool) {
        let mut waits = Waits::empty();
        // From gfx10 on, even one compute unit may reorder a release and the accesses before it. On gfx1250
        // that holds for an acquire too.
        let unit_reorders =
            releases && self.at_least(Generation::Gfx10) || self.target.has(Feature::Gfx1250Insts);
        let within_unit = scope == Scope::Workgroup && unit_reorders;
        if covers.global && (self.spans_caches(scope) || within_unit) {
            waits |= global;
        }
        if covers.local && scope >= Scope::Workgroup {
            waits |= Waits::LDS | if releases { Waits::LOADS_TO_LDS } else { Waits::empty() };
        }
        // Within a wave, only a transfer to LDS can overtake an LDS access (llvm/llvm-project#220288).
        if covers.local {
            waits |= Waits::LDS_BEFORE_TRANSFERS;
        }
        self.wait(waits);
    }

    /// Whether a cache operation at this scope may pass the accesses around it (llvm/llvm-project#175865).
    fn cache_operation_is_unordered(&self, scope: Scope) -> bool {
        scope >= Scope::Agent && self.target.has(Feature::UnorderedCacheOperations)
    }

    fn release(&mut self, scope: Scope, covers: Covers) {
        if covers.global {
            if self.at_least(Generation::Gfx12) {
                if self.cache_operation_is_unordered(scope) {
                    self.wait(Waits::LOADS | Waits::STORES);
                }
                if scope == Scope::System || scope == Scope::Agent && self.target.has(Feature::Gfx1250Insts) {
                    self.cache_control(GLOBAL_WB, self.scope_bits(scope));
                }
            } else if self.target.has(Feature::Gfx940Insts) {
                if scope > Scope::Workgroup {
                    self.cache_control(BUFFER_WBL2, self.scope_bits(scope));
                }
            } else if self.target.has(Feature::Gfx90aInsts) && scope == Scope::System {
                self.cache_control(BUFFER_WBL2, CachePolicy::empty());
            }
        }
        self.drain(scope, covers, Waits::LOADS | Waits::STORES, true);
    }

    fn invalidate(&mut self, scope: Scope) {
        let none = CachePolicy::empty();
        if !self.spans_caches(scope) {
            return;
        }
        if self.at_least(Generation::Gfx12) {
            self.cache_control(GLOBAL_INV, self.scope_bits(scope));
            if self.cache_operation_is_unordered(scope) {
                self.wait(Waits::LOADS);
            }
        } else if self.at_least(Generation::Gfx10) {
            if scope > Scope::Workgroup {
                self.cache_control(BUFFER_GL1_INV, none);
            }
            self.cache_control(BUFFER_GL0_INV, none);
        } else if self.target.has(Feature::Gfx940Insts) {
            self.cache_control(BUFFER_INV, self.scope_bits(scope));
        } else {
            if self.target.has(Feature::Gfx90aInsts) && scope == Scope::System {
                self.cache_control(BUFFER_INVL2, none);
            }
            self.cache_control(
                if self.at_least(Generation::Gfx7) { BUFFER_WBINVL1_VOL } else { BUFFER_WBINVL1 },
                none,
            );
        }
    }

    fn covered(access: Access, own: Covers) -> Covers {
        let all = !access.flags.contains(AccessFlags::ONE_SPACE);
        Covers {
            global: (all || own.global) && !access.flags.contains(AccessFlags::SKIPS_GLOBAL),
            local: (all || own.local) && !access.flags.contains(AccessFlags::SKIPS_LOCAL),
        }
    }

    pub(crate) fn note_write(&mut self, value: Value) {
        self.last_write = value;
        self.forget_lds_accesses();
    }

    pub(crate) fn fence(&mut self, value: Value, access: Access) {
        self.note_write(value);
        let covers = Self::covered(access, Covers { global: true, local: true });
        if access.ordering.releases() {
            self.release(access.scope, covers);
        } else {
            self.drain(access.scope, covers, Waits::LOADS | Waits::STORES, false);
        }
        if access.ordering.acquires() && covers.global {
            self.invalidate(access.scope);
        }
    }

    /// The scope of an atomic access, which is no wider than its memory is shared, and what it orders.
    fn reach(&self, inst: &ir::Inst) -> (Scope, Covers) {
        let access = inst.access();
        let space = self.ty(inst.args[0]).space();
        let widest = match space {
            Space::PRIVATE => Scope::Thread,
            Space::LOCAL => Scope::Workgroup,
            _ => Scope::System,
        };
        (access.scope.min(widest), Self::covered(access, Covers::space(space)))
    }

    pub(crate) fn before_access(&mut self, value: Value, inst: &ir::Inst) {
        let access = inst.access();
        if access.is_plain() {
            return;
        }
        self.note_write(value);
        let (scope, covers) = self.reach(inst);
        if inst.op == Opcode::Load {
            if access.ordering == Ordering::SeqCst {
                self.drain(scope, covers, Waits::LOADS | Waits::STORES, true);
            }
        } else if access.ordering.releases() {
            self.release(scope, covers);
        }
        let is_system_store =
            inst.op == Opcode::Store && self.cache_policy(inst).contains(CachePolicy::SCOPE);
        if is_system_store
            && self.target.has(Feature::WaitsBeforeSystemStores)
            && self.ty(inst.args[0]).space() != Space::LOCAL
        {
            self.wait(Waits::LOADS | Waits::STORES | Waits::SCALAR);
        }
    }

    pub(crate) fn after_access(&mut self, inst: &ir::Inst, returns: bool) {
        let access = inst.access();
        if access.is_plain() {
            return;
        }
        let own = Covers::space(self.ty(inst.args[0]).space());
        let counter = if returns { Waits::LOADS } else { Waits::STORES };
        if access.ordering.acquires() && inst.op != Opcode::Store {
            let (scope, covers) = self.reach(inst);
            self.drain(scope, own, counter, false);
            if covers.global {
                self.invalidate(scope);
            }
        } else if access.ordering == Ordering::NotAtomic && own.global {
            // Volatile accesses happen one at a time.
            self.wait(counter);
        }
    }
}
