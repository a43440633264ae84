//! Gathers pieces into tuples of registers.
//!
//! A small copy is remembered and shared. One that does not depend on the current loop nest is hoisted before it,
//! within a budget of registers.

use wavesmith_ir::{Block, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, OperandType, inline_constant};
use wavesmith_mir::{Bank, Inst, Kind, Marks, Opd, Payload};

use crate::analysis::modes::Mode;
use crate::context::{Context, CopyKey, Hoisting, Insertion, MadeCopy, Piece, Pieces, Src};

/// How many registers of each bank one loop nest may spend on hoisted constants and copies.
const HOISTED_SGPRS: u32 = 32;
const HOISTED_VGPRS: u32 = 8;
/// How many more VGPRs it may spend on the factors of matrix multiplies.
const HOISTED_FACTOR_VGPRS: u32 = 16;

/// The operand that names these pieces, if they already lie side by side in `bank`.
#[inline]
pub fn contiguous(cx: &Context<'_>, pieces: &[Piece], bank: Bank) -> Option<Opd> {
    let Piece::Unit(first) = pieces[0] else { return None };
    let unit = cx.mir.code.units[first as usize];
    let len = pieces.len() as u32;
    let fits = len == 1
        || u32::from(unit.offset) + len <= u32::from(unit.len)
            && u32::from(unit.offset).is_multiple_of(bank.alignment(len, cx.target))
            && pieces.iter().zip(first..).all(|(&piece, unit)| piece == Piece::Unit(unit));
    (fits && unit.bank == bank).then(|| Opd::units(first as usize, len))
}

/// The pieces as one tuple in `bank`. For the scalar bank they must be uniform.
#[inline]
pub fn gather(cx: &mut Context<'_>, pieces: &[Piece], bank: Bank) -> Opd {
    contiguous(cx, pieces, bank).unwrap_or_else(|| materialise(cx, pieces, bank))
}

#[inline]
pub fn to_vgprs(cx: &mut Context<'_>, pieces: &[Piece]) -> Opd {
    gather(cx, pieces, Bank::Vector)
}

/// The pieces must be uniform.
#[inline]
pub fn to_sgprs(cx: &mut Context<'_>, pieces: &[Piece]) -> Opd {
    gather(cx, pieces, Bank::Scalar)
}

/// A source as `len` registers in `bank`, without its modifiers.
pub fn source_to(cx: &mut Context<'_>, src: Src, len: u32, bank: Bank) -> Opd {
    let piece = |index: u32| match src.opd {
        Opd::NONE => Piece::Const((src.bits >> (32 * (index % 2))) as u32),
        opd if opd.is_virtual() => Piece::Unit(opd.first() as u32 + index),
        opd => Piece::Fixed(u32::from(opd.code()) + index),
    };
    if len == 1 {
        return gather(cx, &[piece(0)], bank);
    }
    gather(cx, &(0..len).map(piece).collect::<Pieces>(), bank)
}

/// Copies pieces into a new tuple, which nothing else shares.
pub fn fresh(cx: &mut Context<'_>, pieces: &[Piece], bank: Bank) -> Opd {
    let dst = cx.mir.code.tuple(bank, pieces.len() as u32);
    fill(cx, dst, pieces);
    dst
}

/// Copies pieces into a new tuple, unless an earlier copy serves.
pub fn materialise(cx: &mut Context<'_>, pieces: &[Piece], bank: Bank) -> Opd {
    let key = match *pieces {
        [only] => Some(CopyKey::One(only, bank)),
        [low, high] => Some(CopyKey::Two([low, high], bank)),
        // With so many VGPRs, keeping four costs less than making them for each store.
        [Piece::ZERO, Piece::ZERO, Piece::ZERO, Piece::ZERO]
            if bank == Bank::Vector && cx.has(Feature::Vgprs1024) =>
        {
            Some(CopyKey::Zeros)
        }
        _ => None,
    };
    let budget = if bank == Bank::Scalar { HOISTED_SGPRS } else { HOISTED_VGPRS };
    shared(cx, pieces, bank, key, budget)
}

/// The pieces of a matrix multiply's factor in VGPRs, which other multiplies are likely to want as well.
pub fn factor_to_vgprs(cx: &mut Context<'_>, factor: Value, pieces: &[Piece]) -> Opd {
    if let Some(registers) = contiguous(cx, pieces, Bank::Vector) {
        return registers;
    }
    // After its divergent loop, a value has other pieces than within it.
    let has_moved = cx.uniformity.has_left_loop(factor, cx.block);
    let key = if has_moved { None } else { Some(CopyKey::Factor(factor)) };
    shared(cx, pieces, Bank::Vector, key, HOISTED_VGPRS + HOISTED_FACTOR_VGPRS)
}

/// The pieces of a uniform descriptor in SGPRs. Most samplers are constants, and each serves many samples.
pub fn descriptor_to_sgprs(cx: &mut Context<'_>, descriptor: Value, pieces: &[Piece]) -> Opd {
    if let Some(registers) = contiguous(cx, pieces, Bank::Scalar) {
        return registers;
    }
    let is_fixed = !cx.is_divergent(descriptor) && !cx.uniformity.has_left_loop(descriptor, cx.block);
    shared(cx, pieces, Bank::Scalar, is_fixed.then_some(CopyKey::Descriptor(descriptor)), HOISTED_SGPRS)
}

/// A copy that later ones with the same `key` share. It is hoisted if the loop nest stays within `budget`.
fn shared(cx: &mut Context<'_>, pieces: &[Piece], bank: Bank, key: Option<CopyKey>, budget: u32) -> Opd {
    if cx.lanes.mode != Mode::Exact {
        // A copy made elsewhere would lack the other lanes.
        return fresh(cx, pieces, bank);
    }
    if let Some(&made) = key.and_then(|key| cx.copies.made.get(&key)) {
        let is_cheap_to_keep =
            bank == Bank::Scalar && pieces.iter().all(|piece| matches!(piece, Piece::Const(_)));
        if is_near(cx, made) || is_cheap_to_keep && cx.dominators.dominates(made.block, cx.block) {
            return made.registers;
        }
    }
    let start = cx.mir.position();
    let dst = fresh(cx, pieces, bank);
    let mut hoisted_to = None;
    if let Some(hoisting) = &mut cx.copies.hoisting
        && hoisting.spent[bank as usize] + dst.len() <= budget
        && pieces.iter().all(|&piece| !matches!(piece, Piece::Unit(unit) if unit >= hoisting.tail.first_unit))
    {
        hoisting.spent[bank as usize] += dst.len();
        hoisted_to = hoist(cx, start);
    }
    if let Some(key) = key {
        remember(cx, key, dst, hoisted_to);
    }
    dst
}

/// Whether the copy was made in the current block, or hoisted out of the current loop nest.
pub fn is_near(cx: &Context<'_>, made: MadeCopy) -> bool {
    made.block == cx.block || cx.copies.hoisting.is_some_and(|hoisting| hoisting.preheader == made.block)
}

/// Moves the instructions from `start` on before the current loop nest, if there is one. Returns its preheader.
pub fn hoist(cx: &mut Context<'_>, start: usize) -> Option<Block> {
    let Hoisting { preheader, tail, .. } = cx.copies.hoisting?;
    cx.insertions
        .extend(cx.mir.code.insts.drain(start..).map(|inst| Insertion { before: tail.position, inst }));
    Some(preheader)
}

/// Lets later instructions share a copy that has just been made.
pub fn remember(cx: &mut Context<'_>, key: CopyKey, registers: Opd, hoisted_to: Option<Block>) {
    if hoisted_to.is_some() || !cx.copies.is_on_edge {
        cx.copies.made.insert(key, MadeCopy { registers, block: hoisted_to.unwrap_or(cx.block) });
    }
}

/// Writes the pieces into `dst`. Undefined ones cost nothing.
pub fn fill(cx: &mut Context<'_>, dst: Opd, pieces: &[Piece]) {
    let mut done = 0;
    while done < pieces.len() {
        let inst = next_move(cx, dst, done as u32, &pieces[done..]);
        cx.mir.push(inst);
        done += inst.dst[0].len() as usize;
    }
}

/// An instruction that writes the first of `pieces` at `offset` in `dst`, and as many more as it can.
#[inline]
fn next_move(cx: &mut Context<'_>, dst: Opd, offset: u32, pieces: &[Piece]) -> Inst {
    let bank = cx.mir.code.bank(dst);
    let first = dst.part(offset, 1);
    match pieces[0] {
        Piece::Unit(_) if bank == Bank::Scalar && !cx.is_scalar_piece(pieces[0]) => {
            let src = to_vgprs(cx, &pieces[..1]);
            Inst::new(V_READFIRSTLANE_B32, first, &[src]).marked(Marks::CONVERGENT)
        }
        Piece::Unit(start) => {
            let unit = cx.mir.code.units[start as usize];
            let rest_of_tuple = start..start + u32::from(unit.len - unit.offset);
            let run =
                pieces.iter().zip(rest_of_tuple).take_while(|&(&piece, unit)| piece == Piece::Unit(unit));
            let len = run.count() as u32;
            Inst::copy(dst.part(offset, len), Opd::units(start as usize, len))
        }
        Piece::Fixed(code) => Inst::copy(first, Opd::physical(code as u16, 1)),
        Piece::Undef => Inst::pseudo(Kind::Def, first, &[]),
        Piece::Const(bits) if bank == Bank::Accumulator => {
            let src = match inline_constant(bits.into(), OperandType::B32, cx.target) {
                Some(code) => Opd::physical(code, 1),
                None => to_vgprs(cx, &pieces[..1]),
            };
            Inst::new(V_ACCVGPR_WRITE_B32, first, &[src])
        }
        Piece::Const(bits) => {
            let pair_move = if bank == Bank::Scalar { S_MOV_B64 } else { V_MOV_B64 };
            if offset.is_multiple_of(2)
                && let Some(small) = inline_pair(pieces)
                && cx.supports(pair_move)
            {
                Inst::new(pair_move, dst.part(offset, 2), &[small])
            } else {
                constant_move(cx, first, bits)
            }
        }
    }
}

/// The inline integer that the first two pieces make, if they do.
fn inline_pair(pieces: &[Piece]) -> Option<Opd> {
    let [Piece::Const(low), Piece::Const(high), ..] = *pieces else { return None };
    let number = i32::try_from((u64::from(high) << 32 | u64::from(low)) as i64).ok()?;
    Opd::INLINE_INTEGERS.contains(&number).then(|| Opd::int(number))
}

/// An instruction that writes a constant to an SGPR or a VGPR. It is not yet emitted.
pub fn constant_move(cx: &Context<'_>, dst: Opd, bits: u32) -> Inst {
    let op = if cx.mir.code.bank(dst) == Bank::Scalar { S_MOV_B32 } else { V_MOV_B32 };
    match inline_constant(u64::from(bits), OperandType::B32, cx.target) {
        Some(code) => Inst::new(op, dst, &[Opd::physical(code, 1)]),
        None => Inst::new(op, dst, &[Opd::LITERAL]).with(Payload::Literal(bits)),
    }
}
