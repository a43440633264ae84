//! The atomic builtins of GCC, clang, HIP and OpenCL.
//!
//! An ordering or a scope that is not known even after inlining gets the strongest.

use wavesmith_cxx_ast::{Scalar, Ty};
use wavesmith_cxx_builtin::{Action, Family, Update};
use wavesmith_ir::{
    Access, AccessFlags, AtomicOp, Flags, Inst, IntCond, Opcode, Ordering, Scope, Type, Value,
};
use wavesmith_support::Result;

use crate::place::{Address, Home};
use crate::state::Lowering;
use crate::types::{FLAT, element_of, stored};

fn numbered_scope(family: Family, number: u64) -> Scope {
    use Scope::*;
    let scopes: &[Scope] = match family {
        Family::Scoped => &[System, Agent, Workgroup, Wave, Thread, Cluster],
        Family::Hip => &[System, Thread, Wave, Workgroup, Agent, System, Cluster],
        Family::OpenCl => &[Thread, Workgroup, Agent, System, Wave],
        Family::Gnu | Family::Sync => &[],
    };
    scopes.get(number as usize).copied().unwrap_or(System)
}

/// The atomic operation, and the opcode that gives the new value from the old.
fn operation(update: Update, element: Scalar) -> (AtomicOp, Opcode) {
    use {AtomicOp as A, Opcode as O};
    match (update, element.is_float(), element.is_signed()) {
        (Update::Add, true, _) => (A::FAdd, O::FAdd),
        (Update::Subtract, true, _) => (A::FSub, O::FSub),
        (Update::Min, true, _) => (A::FMin, O::FMin),
        (Update::Max, true, _) => (A::FMax, O::FMax),
        (Update::Add, ..) => (A::Add, O::Add),
        (Update::Subtract, ..) => (A::Sub, O::Sub),
        (Update::And, ..) => (A::And, O::And),
        (Update::Nand, ..) => (A::Nand, O::And),
        (Update::Or, ..) => (A::Or, O::Or),
        (Update::Xor, ..) => (A::Xor, O::Xor),
        (Update::Min, _, true) => (A::SMin, O::SMin),
        (Update::Max, _, true) => (A::SMax, O::SMax),
        (Update::Min | Update::UnsignedMin, ..) => (A::UMin, O::UMin),
        (Update::Max | Update::UnsignedMax, ..) => (A::UMax, O::UMax),
        // No builtin gives the new value of these two.
        (Update::Increment, ..) => (A::IncWrap, O::Nop),
        (Update::Decrement, ..) => (A::DecWrap, O::Nop),
    }
}

/// The object of an atomic operation.
#[derive(Clone, Copy)]
struct Object {
    pointer: Value,
    ty: Ty,
    /// The type that is loaded and stored.
    held: Type,
    access: Access,
}

impl Lowering<'_> {
    pub(super) fn ordering(&self, number: Value) -> Ordering {
        self.b.constant(number).map_or(Ordering::SeqCst, Ordering::numbered_by_c)
    }

    pub(super) fn fence(&mut self, access: Access) {
        if access.ordering != Ordering::Monotonic {
            self.b.emit(Inst::new(Opcode::Fence, Type::VOID, &[]).with(access));
        }
    }

    pub(super) fn atomic_op(
        &mut self,
        op: Opcode,
        ty: Type,
        access: Access,
        pointer: Value,
        operand: Value,
    ) -> Value {
        self.b.emit(Inst::new(op, ty, &[pointer, Value::NONE, operand]).with(access))
    }

    fn atomic_access(&self, family: Family, action: Action, operands: &[Value]) -> Access {
        let first = action.operand_count() + usize::from(family.has_weak_flag(action));
        let ordering = match (family, action) {
            (Family::Sync, Action::Clear) => Ordering::Release,
            (Family::Sync, _) => Ordering::SeqCst,
            _ if action.is_compare_exchange() => {
                self.ordering(operands[first]).or_on_failure(self.ordering(operands[first + 1]))
            }
            _ => self.ordering(operands[first]),
        };
        let ordering = match (action, ordering) {
            (Action::Load | Action::LoadByAddress, Ordering::Release | Ordering::AcqRel)
            | (
                Action::Store | Action::StoreByAddress | Action::Clear,
                Ordering::Acquire | Ordering::AcqRel,
            ) => Ordering::SeqCst,
            _ => ordering,
        };
        let scope = match operands.last().and_then(|&last| self.b.constant(last)) {
            _ if action == Action::SignalFence => Scope::Thread,
            Some(number) => numbered_scope(family, number),
            None => Scope::System,
        };
        Access { ordering, scope, ..Access::default() }
    }

    fn atomic_object(
        &mut self,
        family: Family,
        action: Action,
        pointer: Value,
        ty: Ty,
        mut access: Access,
    ) -> Result<Object> {
        let (address, mut target) = self.target_of(pointer, ty);
        if action == Action::TestAndSet || (action == Action::Clear && family != Family::Sync) {
            target = Ty::CHAR.within(target);
        }
        let size = self.program().size_of(target);
        if !matches!(size, 1 | 2 | 4 | 8) {
            return Err(
                self.error(format!("an atomic operation takes 1, 2, 4 or 8 bytes, and this has {size}"))
            );
        }
        let is_aggregate = self.program().is_aggregate(target);
        let held = if is_aggregate { Type::int(8 * size as u32) } else { stored(self.type_of(target)) };
        let pointer = self.pointer(address);
        access.align_log2 = size.ilog2() as u8;
        access.flags.set(AccessFlags::VOLATILE, target.is_volatile() && family == Family::Gnu);
        access.flags.set(
            AccessFlags::NOT_PRIVATE,
            matches!(family, Family::Hip | Family::OpenCl) && self.b.ty(pointer) == FLAT,
        );
        let updates = matches!(
            action,
            Action::Exchange | Action::ExchangeByAddress | Action::FetchThen(_) | Action::ThenFetch(_)
        );
        // As in clang, memory is taken to be the device's own unless the host may take part.
        if updates && family != Family::Sync && (access.scope != Scope::System || self.is_hip()) {
            access.flags |= AccessFlags::NO_FINE_GRAINED | AccessFlags::NO_REMOTE;
        }
        Ok(Object { pointer, ty: target, held, access })
    }

    pub(super) fn atomic(
        &mut self,
        family: Family,
        action: Action,
        operands: &[Value],
        types: &[Ty],
    ) -> Result<Value> {
        use Action::*;
        let access = self.atomic_access(family, action, operands);
        if action.operand_count() == 0 {
            self.fence(access);
            return Ok(Value::NONE);
        }
        let object = self.atomic_object(family, action, operands[0], types[0], access)?;
        let Object { pointer, held, access, .. } = object;
        let target = |this: &Self, index: usize| this.target_of(operands[index], types[index]).0;
        let read =
            |this: &mut Self, index: usize| this.load_from(held, target(this, index), AccessFlags::empty());
        let operand = match action {
            Load | LoadByAddress | FetchThen(_) | ThenFetch(_) => Value::NONE,
            StoreByAddress | ExchangeByAddress | CompareExchange | CompareExchangeByAddress => read(self, 1),
            TestAndSet => self.b.int(held, 1),
            Clear => self.b.splat_int(held, 0),
            _ => self.resize(held, operands[1], false),
        };
        let old = match action {
            Load | LoadByAddress => self.atomic_op(Opcode::Load, held, access, pointer, Value::NONE),
            Store | StoreByAddress | Clear => {
                self.atomic_op(Opcode::Store, Type::VOID, access, pointer, operand);
                return Ok(Value::NONE);
            }
            Exchange | ExchangeByAddress | TestAndSet => {
                self.atomic_op(Opcode::Atomic, held, access, pointer, operand)
            }
            FetchThen(update) => self.atomic_update(family, object, update, operands[1], false),
            ThenFetch(update) => self.atomic_update(family, object, update, operands[1], true),
            _ => {
                let desired = if action == CompareExchangeByAddress {
                    read(self, 2)
                } else {
                    self.resize(held, operands[2], false)
                };
                let (old, succeeded) = self.compare_exchange(object, operand, desired);
                if action.is_compare_exchange() {
                    self.write_back(target(self, 1), old, succeeded)?;
                }
                if action != SwapGivingOld {
                    return Ok(succeeded);
                }
                old
            }
        };
        Ok(match action {
            LoadByAddress | ExchangeByAddress => {
                self.store_to(target(self, action.operand_count() - 1), old, AccessFlags::empty());
                Value::NONE
            }
            TestAndSet => self.compare_with(IntCond::Ne, old, 0),
            _ => self.resize(self.type_of(object.ty), old, false),
        })
    }

    /// Stores the value that a compare-and-swap has seen. After a success, only memory of our own may be written.
    fn write_back(&mut self, expected: Address, old: Value, succeeded: Value) -> Result<()> {
        let is_own = self.is_private(Home::Memory(expected));
        let writes = if is_own { self.b.bool(true) } else { self.b.not(succeeded) };
        self.only_if(writes, |this| {
            this.store_to(expected, old, AccessFlags::empty());
            Ok(())
        })
    }

    /// Gives the old value, and whether it was the expected one.
    fn compare_exchange(&mut self, object: Object, expected: Value, desired: Value) -> (Value, Value) {
        let bits = Type::int(object.held.bits());
        let expected = self.bitcast(bits, expected);
        let desired = self.bitcast(bits, desired);
        let pair = self.b.vector(&[desired, expected]);
        let old = self.atomic_op(Opcode::CmpXchg, bits, object.access, object.pointer, pair);
        (self.bitcast(object.held, old), self.b.icmp(IntCond::Eq, old, expected))
    }

    fn atomic_update(
        &mut self,
        family: Family,
        object: Object,
        update: Update,
        operand: Value,
        gives_new: bool,
    ) -> Value {
        let (op, plain) = operation(update, element_of(self.program(), object.ty));
        let held = if object.held.is_ptr() { Type::int(object.held.bits()) } else { object.held };
        let mut operand = self.resize(held, operand, false);
        // GCC's builtins move a pointer by bytes, and C11's by elements.
        if let Some(element) = self.program().pointee(object.ty)
            && matches!(family, Family::Hip | Family::OpenCl)
        {
            operand = self.integer_op_imm(Opcode::Mul, operand, self.program().size_of(element) as i64);
        }
        let mut access = Access { op, ..object.access };
        if self.settings.flags.unsafe_float_atomics && op == AtomicOp::FAdd && held == Type::F32 {
            access.flags |= AccessFlags::IGNORE_DENORMAL_MODE;
        }
        let mut result = self.atomic_op(Opcode::Atomic, held, access, object.pointer, operand);
        if gives_new {
            result = self.b.flagged(plain, Flags::empty(), &[result, operand]);
            if op == AtomicOp::Nand {
                result = self.b.not(result);
            }
        }
        self.bitcast(object.held, result)
    }
}
