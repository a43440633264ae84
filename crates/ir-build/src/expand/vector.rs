//! Operations that make vectors, rearrange their elements or combine them.

use wavesmith_ir::{Flags, IntCond, Opcode, Type, Value};

use crate::{Builder, Strategy};

/// The elements of `vectors`, one vector after another.
pub fn elements(b: &mut Builder<impl Strategy>, vectors: &[Value]) -> Vec<Value> {
    let mut elements = Vec::new();
    for &vector in vectors {
        elements.extend((0..b.ty(vector).lanes()).map(|lane| b.extract(vector, lane)));
    }
    elements
}

/// The vector 0, 1, 2 and so on, of the integer type `ty`.
pub fn steps(b: &mut Builder<impl Strategy>, ty: Type) -> Value {
    let steps: Vec<Value> = (0..ty.lanes()).map(|step| b.splat_int(ty.element(), step.into())).collect();
    b.vector(&steps)
}

/// The mask whose element `i` says whether `first + i < end`, for two unsigned scalars of one type.
pub fn active_lanes(b: &mut Builder<impl Strategy>, lanes: u32, first: Value, end: Value) -> Value {
    // Adding each lane's number to `first` could wrap.
    let left = b.op(Opcode::USubSat, &[end, first]);
    let wide = Type::int(b.ty(end).bits().max(32));
    let left = b.resize(wide, left, false);
    let steps: Vec<Value> = (0..lanes).map(|step| b.splat_int(wide, step.into())).collect();
    let mask: Vec<Value> = steps.into_iter().map(|step| b.icmp(IntCond::Ult, step, left)).collect();
    b.vector(&mask)
}

pub fn reverse(b: &mut Builder<impl Strategy>, vector: Value) -> Value {
    let mut elements = elements(b, &[vector]);
    elements.reverse();
    b.vector(&elements)
}

/// `lanes` elements of the joined `vectors`, from element `start` on. There must be that many.
pub fn window(b: &mut Builder<impl Strategy>, vectors: &[Value], start: u32, lanes: u32) -> Value {
    let elements = elements(b, vectors);
    b.vector(&elements[start as usize..][..lanes as usize])
}

/// `vector` with `part` in place of the elements from `start` on. The part must fit.
pub fn replace_window(b: &mut Builder<impl Strategy>, vector: Value, part: Value, start: u32) -> Value {
    let mut all = elements(b, &[vector]);
    let part = elements(b, &[part]);
    all[start as usize..][..part.len()].copy_from_slice(&part);
    b.vector(&all)
}

/// The first element of each of `parts`, then the second of each, and so on. They have one type.
pub fn interleave(b: &mut Builder<impl Strategy>, parts: &[Value]) -> Value {
    let mut elements = Vec::new();
    for lane in 0..b.ty(parts[0]).lanes() {
        elements.extend(parts.iter().map(|&part| b.extract(part, lane)));
    }
    b.vector(&elements)
}

/// Undoes [`interleave`]. `factor` divides the number of elements.
pub fn deinterleave(b: &mut Builder<impl Strategy>, vector: Value, factor: usize) -> Vec<Value> {
    let elements = elements(b, &[vector]);
    let part = |first: usize| {
        let own: Vec<Value> = elements[first..].iter().copied().step_by(factor).collect();
        b.vector(&own)
    };
    (0..factor).map(part).collect()
}

/// The elements that `mask` picks, and after them what `rest` has in the places that are left. The number
/// of instructions grows with the square of the number of elements.
pub fn compress(b: &mut Builder<impl Strategy>, vector: Value, mask: Value, rest: Value) -> Value {
    let mut packed = elements(b, &[rest]);
    let mut place = b.i32(0);
    for lane in 0..b.ty(vector).lanes() {
        let element = b.extract(vector, lane);
        let is_picked = b.extract(mask, lane);
        for (at, slot) in (0..=lane).zip(&mut packed) {
            let is_here = b.icmp_imm(IntCond::Eq, place, at.into());
            let lands = b.op(Opcode::And, &[is_here, is_picked]);
            *slot = b.select(lands, element, *slot);
        }
        let step = b.resize(Type::I32, is_picked, false);
        place = b.op(Opcode::Add, &[place, step]);
    }
    b.vector(&packed)
}

/// Combines `start`, if there is one, and the elements of `vector` in their order with `op`.
pub fn reduce(
    b: &mut Builder<impl Strategy>,
    op: Opcode,
    flags: Flags,
    start: Option<Value>,
    vector: Value,
) -> Value {
    let first = b.extract(vector, 0);
    let mut total = start.map_or(first, |start| b.flagged(op, flags, &[start, first]));
    for lane in 1..b.ty(vector).lanes() {
        let element = b.extract(vector, lane);
        total = b.flagged(op, flags, &[total, element]);
    }
    total
}

/// Combines each element of `terms` into one element of `totals` with `op`, taking those in turn.
pub fn partial_reduce(b: &mut Builder<impl Strategy>, op: Opcode, totals: Value, terms: Value) -> Value {
    let mut totals = elements(b, &[totals]);
    let count = totals.len();
    for (index, term) in elements(b, &[terms]).into_iter().enumerate() {
        let total = &mut totals[index % count];
        *total = b.op(op, &[*total, term]);
    }
    b.vector(&totals)
}

/// The number of zeros at the start of a vector of integers, as the scalar integer type `ty`.
pub fn first_set_lane(b: &mut Builder<impl Strategy>, ty: Type, vector: Value) -> Value {
    let from = b.ty(vector);
    let zero = b.splat_int(from.element(), 0);
    let mut first = b.splat_int(ty, from.lanes().into());
    for lane in (0..from.lanes()).rev() {
        let element = b.extract(vector, lane);
        let number = b.splat_int(ty, lane.into());
        let is_set = b.icmp(IntCond::Ne, element, zero);
        first = b.select(is_set, number, first);
    }
    first
}
