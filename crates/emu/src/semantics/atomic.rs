//! Read-modify-write operations, which are the same in every memory.
//!
//! Lanes take their turns in order. A kernel that has a global atomic runs on one thread, so no
//! update can be interrupted and float sums come out the same every time.

use wavesmith_isa::Op;
use wavesmith_support::float::{Format, Round};

use super::float::{max, min};
use super::kernel::{Float, Value};
use crate::catalog::Check;
use crate::fault::{Outcome, Trap};
use crate::lanes::Lanes;
use crate::mode::Mode;
use crate::opcode::atomic::AtomicOperation::{self, *};
use crate::opcode::atomic::{AtomicType, atomic};
use crate::store::Store;

/// The new value from the old one, the data and the second data.
type Update = fn(u64, u64, u64) -> u64;

#[derive(Clone, Copy)]
pub(super) struct Atomic {
    update: Update,
    pub operation: AtomicOperation,
    pub size: usize,
}

fn floats<T: Float>(operation: AtomicOperation) -> Option<Update> {
    fn value<T: Float>(bits: u64) -> f64 {
        T::from_raw(bits).wide()
    }
    Some(match operation {
        Add => |old, a, _| T::narrow(value::<T>(old) + value::<T>(a)).raw(),
        Min => |old, a, _| min(T::from_raw(old), T::from_raw(a), Mode::default()).raw(),
        Max => |old, a, _| max(T::from_raw(old), T::from_raw(a), Mode::default()).raw(),
        CompareSwap => |old, a, b| if value::<T>(old) == value::<T>(b) { a } else { old },
        CompareFirstSwap => |old, a, b| if value::<T>(old) == value::<T>(a) { b } else { old },
        _ => return None,
    })
}

fn signed<T: Value + Ord>(operation: AtomicOperation) -> Option<Update> {
    Some(match operation {
        Min => |old, a, _| T::from_raw(old).min(T::from_raw(a)).raw(),
        Max => |old, a, _| T::from_raw(old).max(T::from_raw(a)).raw(),
        _ => return None,
    })
}

fn add_halves(format: Format, old: u64, data: u64) -> u64 {
    let sum = |at: u32| {
        format.encode(format.decode(old >> at) + format.decode(data >> at), Round::NearestEven) << at
    };
    sum(0) | sum(16)
}

/// A barrier in LDS has the count of pending arrivals, then its phase, and in its second word the count to start from.
/// The arrival that takes the count below zero borrows from the phase.
fn arrive(barrier: u64, arrivals: u32) -> u64 {
    /// The width of the count can be configured. This is the one that Triton assumes.
    const PENDING: u32 = (1 << 29) - 1;
    let state = (barrier as u32).wrapping_sub(arrivals);
    let is_complete = arrivals > barrier as u32 & PENDING;
    let state = if is_complete { state & !PENDING | u32::from((barrier >> 32) as u16) } else { state };
    barrier >> 32 << 32 | u64::from(state)
}

fn unsigned(operation: AtomicOperation) -> Update {
    match operation {
        Swap => |_, a, _| a,
        CompareSwap => |old, a, b| if old == b { a } else { old },
        CompareFirstSwap => |old, a, b| if old == a { b } else { old },
        Add => |old, a, _| old.wrapping_add(a),
        Sub => |old, a, _| old.wrapping_sub(a),
        ReverseSub => |old, a, _| a.wrapping_sub(old),
        SubClamp => |old, a, _| old.saturating_sub(a),
        ConditionalSub => |old, a, _| old.checked_sub(a).unwrap_or(old),
        Wrap => |old, a, b| old.checked_sub(a).unwrap_or(old.wrapping_add(b)),
        Arrive => |old, a, _| arrive(old, a as u32),
        Increment => |old, a, _| if old >= a { 0 } else { old + 1 },
        Decrement => |old, a, _| if old == 0 || old > a { a } else { old - 1 },
        Min => |old, a, _| old.min(a),
        Max => |old, a, _| old.max(a),
        And => |old, a, _| old & a,
        Or => |old, a, _| old | a,
        Xor => |old, a, _| old ^ a,
        MaskOr => |old, a, b| old & !a | b,
        ConditionalSwap => |old, a, _| {
            let half = |at: u32| {
                (if a >> at & 1 << 31 != 0 { a >> at & 0x7fff_ffff } else { old >> at & 0xffff_ffff }) << at
            };
            half(0) | half(32)
        },
    }
}

impl Atomic {
    pub fn of(op: Op) -> Option<Self> {
        let (operation, ty) = atomic(op)?;
        Self::new(operation, ty)
    }

    pub fn new(operation: AtomicOperation, ty: AtomicType) -> Option<Self> {
        let update: Update = match ty {
            AtomicType::U32 | AtomicType::U64 => unsigned(operation),
            AtomicType::I32 => signed::<i32>(operation)?,
            AtomicType::I64 => signed::<i64>(operation)?,
            AtomicType::F32 => floats::<f32>(operation)?,
            AtomicType::F64 => floats::<f64>(operation)?,
            // Pairs can only be added.
            AtomicType::PairF16 => |old, a, _| add_halves(Format::F16, old, a),
            AtomicType::PairBf16 => |old, a, _| add_halves(Format::BF16, old, a),
        };
        Some(Self { update, operation, size: ty.bytes() })
    }

    /// Takes the data and then the second data from `data`, and leaves the old value in their place.
    pub fn apply(&self, store: &Store, offset: usize, data: &mut [Lanes], lane: usize) -> Outcome {
        if !offset.is_multiple_of(self.size) {
            let message = format!("an atomic of {} bytes is not aligned to its size", self.size);
            return Err(Trap::new(Check::MisalignedAtomic, message).in_lane(lane));
        }
        let words = self.size / 4;
        let join = |word: &dyn Fn(usize) -> u32| {
            (0..words).map(|index| u64::from(word(index)) << (32 * index)).sum()
        };
        let old = join(&|index| store.word(offset / 4 + index));
        let new =
            (self.update)(old, join(&|index| data[index][lane]), join(&|index| data[words + index][lane]));
        for (index, row) in data.iter_mut().take(words).enumerate() {
            store.write(offset + 4 * index, 4, (new >> (32 * index)) as u32);
            row[lane] = (old >> (32 * index)) as u32;
        }
        Ok(())
    }
}
