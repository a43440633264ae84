//! Reads an `ir` value from the value map: as pieces, as a source, or as a tuple of registers.
//!
//! Constants and addresses have no position in the `ir`, so they get their pieces here, when they are first read.

use smallvec::smallvec;
use wavesmith_ir::{Opcode, Type, Value};
use wavesmith_mir::{Bank, Opd};

use crate::context::{Context, Pair, Piece, Pieces, Place, Src};
use crate::emit::{copy, symbol};

#[inline(always)]
fn place(cx: &mut Context<'_>, value: Value) -> Place {
    match cx.values.place(value) {
        None => place_positionless(cx, value),
        Some(place) if cx.values.keeps_any_after_loop() => place_at_use(cx, value, place),
        Some(place) => place,
    }
}

#[inline(never)]
fn place_at_use(cx: &Context<'_>, value: Value, place: Place) -> Place {
    if cx.uniformity.has_left_loop(value, cx.block) {
        cx.values.place_after_loop(value).unwrap_or(place)
    } else {
        place
    }
}

#[inline(never)]
fn place_positionless(cx: &mut Context<'_>, value: Value) -> Place {
    let inst = &cx.body[value];
    let width = cx.width(inst.ty);
    if inst.op == Opcode::Const && inst.ty != Type::I1 && width <= 2 {
        let halves = [inst.bits() as u32, (inst.bits() >> 32) as u32].map(Piece::Const);
        let place = cx.values.new_place(&halves[..width as usize], true);
        cx.values.set_place(value, place);
        return place;
    }
    let pieces: Pieces = match inst.op {
        Opcode::Const if inst.ty == Type::I1 => {
            smallvec![Piece::Const((inst.bits() as u32).wrapping_neg()); width as usize]
        }
        Opcode::Const => (0..width)
            .map(|index| Piece::Const(inst.bits().checked_shr(32 * index).unwrap_or(0) as u32))
            .collect(),
        Opcode::GlobalAddr | Opcode::FunctionAddr => {
            // The map does not keep these, since their registers may not dominate the next use.
            let pieces = symbol::pieces(cx, inst);
            return cx.values.new_place(&pieces, false);
        }
        _ => smallvec![Piece::Undef; width as usize],
    };
    let place = cx.values.new_place(&pieces, true);
    cx.values.set_place(value, place);
    place
}

#[inline]
pub fn piece(cx: &mut Context<'_>, value: Value, index: u32) -> Piece {
    let place = place(cx, value);
    cx.values.piece(place, index)
}

/// The first piece, which is all of a value of up to 32 bits.
#[inline]
pub fn low(cx: &mut Context<'_>, value: Value) -> Piece {
    piece(cx, value, 0)
}

#[inline]
pub fn pair(cx: &mut Context<'_>, value: Value) -> Pair {
    let place = place(cx, value);
    [cx.values.piece(place, 0), cx.values.piece(place, 1)]
}

#[inline]
pub fn pieces(cx: &mut Context<'_>, value: Value) -> Pieces {
    let place = place(cx, value);
    let mut all = Pieces::new();
    append(&mut all, cx.values.pieces(place));
    all
}

/// The pieces of several values, one after another.
pub fn joined(cx: &mut Context<'_>, values: &[Value]) -> Pieces {
    let mut all = Pieces::new();
    for &value in values {
        let place = place(cx, value);
        append(&mut all, cx.values.pieces(place));
    }
    all
}

/// Most values have one piece or two, for which a call of `memcpy` would be slow.
#[inline(always)]
fn append(all: &mut Pieces, pieces: &[Piece]) {
    pieces.iter().for_each(|&piece| all.push(piece));
}

/// Whether a boolean's bits are all alike.
pub fn is_flag(cx: &mut Context<'_>, value: Value) -> bool {
    place(cx, value).is_flag
}

/// Whether no piece of `value` is in a vector register.
#[inline]
pub fn is_scalar(cx: &mut Context<'_>, value: Value) -> bool {
    let place = place(cx, value);
    cx.are_scalar(cx.values.pieces(place))
}

/// Gives `value` the pieces of `source` from `offset` on. It emits nothing.
pub fn alias(cx: &mut Context<'_>, value: Value, source: Value, offset: u32) {
    let part = place(cx, source).part(offset, cx.width(cx.ty(value)));
    cx.values.set_place(value, part);
}

/// A value of one or two registers, as a source.
#[inline(always)]
pub fn src(cx: &mut Context<'_>, value: Value) -> Src {
    let place = place(cx, value);
    if place.is_single() { cx.values.piece(place, 0).into() } else { wide_src(cx, value, place) }
}

#[inline(never)]
fn wide_src(cx: &mut Context<'_>, value: Value, place: Place) -> Src {
    let low = cx.values.piece(place, 0);
    if cx.width(cx.ty(value)) == 1 { low.into() } else { pair_src(cx, [low, cx.values.piece(place, 1)]) }
}

/// Two pieces as one 64-bit source.
pub fn pair_src(cx: &mut Context<'_>, pair: Pair) -> Src {
    let [low, high] = [Src::from(pair[0]), Src::from(pair[1])];
    if low.is_constant() && high.is_constant() {
        return Src::constant(high.bits << 32 | low.bits);
    }
    let bank = if cx.are_scalar(&pair) { Bank::Scalar } else { Bank::Vector };
    copy::gather(cx, &pair, bank).into()
}

/// The value as one tuple in `bank`. For the scalar bank it must be uniform.
#[inline]
pub fn in_bank(cx: &mut Context<'_>, value: Value, bank: Bank) -> Opd {
    let place = place(cx, value);
    if let Some(registers) = copy::contiguous(cx, cx.values.pieces(place), bank) {
        return registers;
    }
    let pieces = pieces(cx, value);
    let registers = copy::materialise(cx, &pieces, bank);
    if pieces.len() > 2
        && value >= cx.block_start
        && cx.values.place(value) == Some(place)
        && bank == Bank::Vector
        && cx.is_divergent(value)
        && !cx.modes.are_used()
    {
        // This block dominates the later uses, so they can share the tuple.
        cx.values.bind(value, registers);
    }
    registers
}

#[inline]
pub fn vgprs(cx: &mut Context<'_>, value: Value) -> Opd {
    in_bank(cx, value, Bank::Vector)
}

/// The value must be uniform.
#[inline]
pub fn sgprs(cx: &mut Context<'_>, value: Value) -> Opd {
    in_bank(cx, value, Bank::Scalar)
}

/// A copy of the value in new VGPRs, which nothing else shares.
pub fn fresh_vgprs(cx: &mut Context<'_>, value: Value) -> Opd {
    let pieces = pieces(cx, value);
    copy::fresh(cx, &pieces, Bank::Vector)
}
