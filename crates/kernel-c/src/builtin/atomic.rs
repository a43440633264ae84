//! The atomic builtins of GCC, clang and HIP, and the atomic functions of OpenCL C 2.0.

use wavesmith_ir::{
    Access, AccessFlags, AtomicOp, Flags, Inst, IntCond, Opcode, Ordering, Scope, Type, Value,
};
use wavesmith_support::Result;

use crate::parse::{At, Expr, Parser};
use crate::types::{Qualifiers, Scalar, Ty};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Action {
    Load,
    Store,
    /// The operation's name, and whether the new value is the result.
    Update(&'static str, bool),
    /// Whether a flag that allows spurious failure comes before the orderings.
    CompareExchange(bool),
    Fence,
}

#[derive(Clone, Copy)]
pub struct Atomic {
    action: Action,
    /// What each number of a scope means; empty if the call has none.
    scopes: &'static [Scope],
    /// Its orderings and scope may be left out.
    pub is_opencl_function: bool,
}

const CLANG_SCOPES: [Scope; 6] =
    [Scope::System, Scope::Agent, Scope::Workgroup, Scope::Wave, Scope::Thread, Scope::Cluster];
const HIP_SCOPES: [Scope; 7] = [
    Scope::System,
    Scope::Thread,
    Scope::Wave,
    Scope::Workgroup,
    Scope::Agent,
    Scope::System,
    Scope::Cluster,
];
const OPENCL_SCOPES: [Scope; 5] = [Scope::Thread, Scope::Workgroup, Scope::Agent, Scope::System, Scope::Wave];
const OPERATIONS: [&str; 10] = ["add", "sub", "and", "or", "xor", "nand", "min", "max", "uinc", "udec"];

/// C11's numbering. An ordering that is not known until run time gets the strongest.
pub fn ordering(number: Option<u64>) -> Ordering {
    number.map_or(Ordering::SeqCst, Ordering::numbered_by_c)
}

impl Atomic {
    pub fn named(name: &str) -> Option<Self> {
        let (family, rest) = name.split_once("atomic_")?;
        let scopes: &[Scope] = match family {
            "__" => &[],
            "__scoped_" => &CLANG_SCOPES,
            "__hip_" => &HIP_SCOPES,
            "__opencl_" | "" => &OPENCL_SCOPES,
            _ => return None,
        };
        // GCC's forms without `_n` pass their values by address.
        let rest = match family {
            "__" | "__scoped_" if !rest.contains("fetch") && !rest.contains("fence") => {
                rest.strip_suffix("_n")?
            }
            _ => rest.strip_suffix("_explicit").unwrap_or(rest),
        };
        let operation = |name: Option<&str>| OPERATIONS.into_iter().find(|&known| Some(known) == name);
        let action = match rest {
            "load" => Action::Load,
            "store" => Action::Store,
            "exchange" => Action::Update("exchange", false),
            "compare_exchange" => Action::CompareExchange(true),
            "compare_exchange_strong" | "compare_exchange_weak" => Action::CompareExchange(false),
            "thread_fence" => Action::Fence,
            _ => match operation(rest.strip_prefix("fetch_")) {
                Some(name) => Action::Update(name, false),
                None => Action::Update(operation(rest.strip_suffix("_fetch"))?, true),
            },
        };
        Some(Self { action, scopes, is_opencl_function: family.is_empty() })
    }
}

/// The atomic operation, and the opcode that gives the new value from the old.
fn operation(name: &str, element: Scalar) -> Option<(AtomicOp, Option<Opcode>)> {
    use {AtomicOp as A, Opcode as O};
    let (atomic, plain) = match (name, element.is_float(), element.is_signed()) {
        ("exchange", ..) => return Some((A::Xchg, None)),
        ("uinc", false, _) => return Some((A::IncWrap, None)),
        ("udec", false, _) => return Some((A::DecWrap, None)),
        ("add", true, _) => (A::FAdd, O::FAdd),
        ("sub", true, _) => (A::FSub, O::FSub),
        ("min", true, _) => (A::FMin, O::FMin),
        ("max", true, _) => (A::FMax, O::FMax),
        (_, true, _) => return None,
        ("add", ..) => (A::Add, O::Add),
        ("sub", ..) => (A::Sub, O::Sub),
        ("and", ..) => (A::And, O::And),
        ("nand", ..) => (A::Nand, O::And),
        ("or", ..) => (A::Or, O::Or),
        ("xor", ..) => (A::Xor, O::Xor),
        ("min", _, true) => (A::SMin, O::SMin),
        ("min", ..) => (A::UMin, O::UMin),
        (_, _, true) => (A::SMax, O::SMax),
        _ => (A::UMax, O::UMax),
    };
    Some((atomic, Some(plain)))
}

impl Parser<'_> {
    pub(super) fn fence(&mut self, access: Access) {
        if access.ordering != Ordering::Monotonic {
            self.code.push(Inst::new(Opcode::Fence, Type::VOID, &[]).with(access), &[]);
        }
    }

    pub(super) fn atomic_builtin(&mut self, atomic: Atomic, arguments: &[Expr], at: At) -> Result<Expr> {
        let (values, orderings) = match atomic.action {
            Action::Fence => (0, 1),
            Action::Load => (1, 1),
            Action::Store | Action::Update(..) => (2, 1),
            Action::CompareExchange(has_flag) => (3 + usize::from(has_flag), 2),
        };
        let most = values + orderings + usize::from(!atomic.scopes.is_empty());
        self.check_count(
            arguments,
            if atomic.is_opencl_function { arguments.len().clamp(values, most) } else { most },
            at,
        )?;
        let known = |index: usize| arguments.get(index).and_then(|&argument| self.constant_of(argument));
        let scope = match known(values + orderings) {
            None if atomic.is_opencl_function && arguments.len() < most => Scope::Agent,
            number => {
                number.and_then(|number| atomic.scopes.get(number as usize)).copied().unwrap_or_default()
            }
        };
        let mut access = Access { scope, ordering: ordering(known(values)), ..Access::default() };
        access.ordering = match (atomic.action, access.ordering) {
            (Action::CompareExchange(_), success) => success.or_on_failure(ordering(known(values + 1))),
            (Action::Load, Ordering::Release | Ordering::AcqRel)
            | (Action::Store, Ordering::Acquire | Ordering::AcqRel) => Ordering::SeqCst,
            (_, ordering) => ordering,
        };
        if atomic.action == Action::Fence {
            self.fence(access);
            return Ok(Expr::void(at));
        }
        let (pointer_type, pointer) = self.rvalue(arguments[0])?;
        let is_suited = |target: &Ty| {
            target.scalar().is_some() || self.types.pointee(*target).is_some() || target.lanes() == 2
        };
        let target = self.types.pointee(pointer_type).filter(is_suited);
        let target = target.ok_or_else(|| {
            self.type_error(arguments[0].at, "expected a pointer to a scalar, found {}", pointer_type)
        })?;
        let stored = self.stored_type(target);
        access.align_log2 = stored.bytes().ilog2() as u8;
        access.flags.set(
            AccessFlags::VOLATILE,
            target.qualifiers.contains(Qualifiers::VOLATILE) && atomic.scopes.is_empty(),
        );
        // As in clang, memory is taken to be the device's own unless the host may take part.
        if matches!(atomic.action, Action::Update(..)) && (scope != Scope::System || self.is_hip()) {
            access.flags |= AccessFlags::NO_FINE_GRAINED | AccessFlags::NO_REMOTE;
        }
        let old = match atomic.action {
            Action::Store => {
                let value = self.in_memory_form(arguments[1], target)?;
                self.memory_op(Opcode::Store, Type::VOID, access, pointer, value);
                return Ok(Expr::void(at));
            }
            Action::CompareExchange(_) => {
                return self.compare_exchange(access, pointer, target, arguments[1], arguments[2]);
            }
            Action::Update(name, gives_new) => {
                self.update(name, gives_new, access, pointer, target, arguments[1])?
            }
            _ => self.memory_op(Opcode::Load, stored, access, pointer, Value::NONE),
        };
        Ok(Expr::value(target.plain(), at, self.code.resize(old, self.types.ir(target), false)))
    }

    fn in_memory_form(&mut self, argument: Expr, target: Ty) -> Result<Value> {
        self.converted(argument, target).map(|value| self.code.resize(value, self.stored_type(target), false))
    }

    fn memory_op(&mut self, op: Opcode, ty: Type, access: Access, pointer: Value, operand: Value) -> Value {
        self.code.push(Inst::new(op, ty, &[]).with(access), &[pointer, Value::NONE, operand])
    }

    fn update(
        &mut self,
        name: &str,
        gives_new: bool,
        access: Access,
        pointer: Value,
        target: Ty,
        operand: Expr,
    ) -> Result<Value> {
        let element =
            target.number().map(|number| number.0).or((name == "exchange").then_some(Scalar::ULong));
        let found = element
            .and_then(|element| operation(name, element))
            .filter(|found| found.1.is_some() || !gives_new);
        let (op, plain) = found
            .ok_or_else(|| self.type_error(operand.at, "this atomic operation cannot take {}", target))?;
        let operand = self.in_memory_form(operand, target)?;
        let old =
            self.memory_op(Opcode::Atomic, self.code.ty(operand), Access { op, ..access }, pointer, operand);
        let Some(plain) = plain.filter(|_| gives_new) else { return Ok(old) };
        let (new, ones) = (
            self.code.apply(plain, Flags::empty(), &[old, operand]),
            self.code.constant(self.code.ty(old), u64::MAX),
        );
        Ok(if op == AtomicOp::Nand {
            self.code.apply(Opcode::Xor, Flags::empty(), &[new, ones])
        } else {
            new
        })
    }

    /// Writing the old value back on success too changes nothing.
    fn compare_exchange(
        &mut self,
        access: Access,
        pointer: Value,
        target: Ty,
        expected: Expr,
        new: Expr,
    ) -> Result<Expr> {
        let (expected, stored) = (self.dereference(expected, expected.at)?, self.stored_type(target));
        let values = [self.in_memory_form(new, target)?, self.in_memory_form(expected, target)?];
        let bits = values.map(|value| self.code.reinterpret(value, Type::int(stored.bits())));
        let pair = self.code.build(&bits);
        let old = self.memory_op(Opcode::CmpXchg, Type::int(stored.bits()), access, pointer, pair);
        let (succeeded, seen) = (
            self.code.compare(IntCond::Eq as u8, Flags::empty(), old, bits[1]),
            self.code.reinterpret(old, stored),
        );
        let seen = self.code.resize(seen, self.types.ir(target), false);
        self.assign(expected, Expr::value(target.plain(), expected.at, seen))?;
        Ok(Expr::value(Ty::BOOL, expected.at, succeeded))
    }
}
