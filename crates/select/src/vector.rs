//! Builds vectors and takes them apart. Elements of 32 bits or more are only renamed.

use smallvec::SmallVec;
use wavesmith_ir::{self as ir, Opcode, Type, Value};
use wavesmith_isa::Feature;
use wavesmith_isa::op::*;
use wavesmith_mir::Inst;

use crate::alu::narrow::Field;
use crate::alu::{bits, convert, modifiers, narrow};
use crate::context::{Context, Piece};
use crate::emit::{copy, read, salu, valu};
use crate::memory::access;

/// The selectors of `v_perm_b32`. Those from 0 to 3 pick the bytes of its second source.
const FIRST_SOURCE_BYTES: u8 = 4;
const ZERO_BYTE: u8 = 12;

/// What one piece gives to a register that is being packed.
#[derive(Clone, Copy)]
struct Bytes {
    piece: Piece,
    /// For each byte of the register, which of the piece's it gets, if any.
    from: [Option<u8>; 4],
}

impl Bytes {
    fn none_of(piece: Piece) -> Self {
        Self { piece, from: [None; 4] }
    }

    fn are_in_place(&self) -> bool {
        self.from.iter().zip(0..).all(|(from, to)| from.is_none_or(|from| from == to))
    }
}

pub fn extract(cx: &mut Context<'_>, value: Value, inst: &ir::Inst) {
    let offset = inst.index() * inst.ty.bits();
    if offset.is_multiple_of(32) {
        return read::alias(cx, value, inst.args[0], offset / 32);
    }
    let whole = read::piece(cx, inst.args[0], offset / 32);
    let piece = bits::lshr(cx, whole, offset % 32);
    cx.values.set(value, &[piece]);
}

pub fn build(cx: &mut Context<'_>, value: Value, inst: &ir::Inst) {
    let elements = cx.body.operands(inst);
    let width = inst.ty.element_bits();
    let pieces = if width >= 32 {
        read::joined(cx, elements)
    } else {
        elements.chunks(32 / width as usize).map(|chunk| pack(cx, chunk, width)).collect()
    };
    if pieces.len() > 2 && !cx.are_scalar(&pieces) && cx.uses(value).in_later_loop {
        // Any copies are then made once, and not in the loop.
        let tuple = copy::to_vgprs(cx, &pieces);
        return cx.values.bind(value, tuple);
    }
    cx.values.set(value, &pieces);
}

/// Packs elements of 8 or 16 bits into one register.
pub fn pack(cx: &mut Context<'_>, elements: &[Value], width: u32) -> Piece {
    if let [low, high] = *elements
        && width == 16
        && let Some(piece) = access::load_into_high_half(cx, low, high)
            .or_else(|| convert_pair(cx, low, high))
            .or_else(|| round_into_high_half(cx, low, high))
    {
        return piece;
    }
    let mut sources = byte_sources(cx, elements, width);
    while sources.len() > 1 {
        let a = sources.remove(0);
        let b = sources.remove(0);
        sources.push(merge(cx, a, b));
    }
    match sources.first() {
        None => Piece::Undef,
        Some(only) if only.are_in_place() => only.piece,
        Some(&only) => merge(cx, only, Bytes::none_of(Piece::ZERO)).piece,
    }
}

/// The distinct pieces that the elements lie in. All constant elements together make one.
fn byte_sources(cx: &mut Context<'_>, elements: &[Value], width: u32) -> SmallVec<[Bytes; 5]> {
    /// Stands for the constant elements until all of them are known.
    const CONSTANTS: Piece = Piece::ZERO;
    let mut sources = SmallVec::<[Bytes; 5]>::new();
    let mut constants = 0;
    for (index, &element) in (0..).zip(elements) {
        let to = index * width;
        let mut field = narrow::field(cx, element);
        if !field.offset.is_multiple_of(8) {
            field = Field { piece: read::low(cx, element), offset: 0 };
        }
        match field.piece {
            Piece::Undef => continue,
            Piece::Const(bits) => {
                constants |= (bits >> field.offset & ir::low_mask(width) as u32) << to;
                field = Field { piece: CONSTANTS, offset: to };
            }
            _ => {}
        }
        let source = sources.iter().position(|source| source.piece == field.piece).unwrap_or_else(|| {
            sources.push(Bytes::none_of(field.piece));
            sources.len() - 1
        });
        for byte in 0..width / 8 {
            sources[source].from[(to / 8 + byte) as usize] = Some((field.offset / 8 + byte) as u8);
        }
    }
    if let Some(source) = sources.iter_mut().find(|source| source.piece == CONSTANTS) {
        source.piece = Piece::Const(constants);
    }
    sources
}

/// One piece that has the bytes of both in their places.
fn merge(cx: &mut Context<'_>, a: Bytes, b: Bytes) -> Bytes {
    let is_scalar = cx.are_scalar(&[a.piece, b.piece]);
    let joins_low_halves =
        a.from == [Some(0), Some(1), None, None] && b.from == [None, None, Some(0), Some(1)];
    let piece = if is_scalar && joins_low_halves && cx.supports(S_PACK_LL_B32_B16) {
        Piece::of(salu::emit(cx, S_PACK_LL_B32_B16, &[a.piece.into(), b.piece.into()]))
    } else if !is_scalar && cx.supports(V_PERM_B32) {
        let selectors = std::array::from_fn(|to| match (a.from[to], b.from[to]) {
            (Some(byte), _) => byte,
            (_, Some(byte)) => FIRST_SOURCE_BYTES + byte,
            _ => ZERO_BYTE,
        });
        let sources = [b.piece.into(), a.piece.into(), u32::from_le_bytes(selectors).into()];
        Piece::of(valu::emit(cx, V_PERM_B32, &sources))
    } else {
        let a = shift_into_place(cx, a);
        let b = shift_into_place(cx, b);
        bits::or(cx, a, b)
    };
    let from = std::array::from_fn(|to| a.from[to].or(b.from[to]).map(|_| to as u8));
    Bytes { piece, from }
}

/// Moves bytes into place with shifts and masks, leaving zeros between them.
fn shift_into_place(cx: &mut Context<'_>, bytes: Bytes) -> Piece {
    let mut result = Piece::ZERO;
    for distance in -3i32..=3 {
        let moves_so_far =
            |to: usize| bytes.from[to].is_some_and(|from| to as i32 - i32::from(from) == distance);
        let mask = u32::from_le_bytes(std::array::from_fn(|to| if moves_so_far(to) { 0xff } else { 0 }));
        if mask != 0 {
            let direction = if distance > 0 { Opcode::Shl } else { Opcode::LShr };
            let moved = bits::shift(cx, direction, bytes.piece, 8 * distance.unsigned_abs());
            let masked = bits::mask(cx, moved, mask);
            result = bits::or(cx, result, masked);
        }
    }
    result
}

/// Rounds two `f32` values into the halves of one register.
fn convert_pair(cx: &mut Context<'_>, low: Value, high: Value) -> Option<Piece> {
    let [low, high] = [low, high].map(|half| narrow::below_bitcasts(cx, half));
    let conversions = [cx.matches(low, Opcode::FpTrunc)?, cx.matches(high, Opcode::FpTrunc)?];
    let op = match (cx.ty(low), cx.ty(high)) {
        (Type::F16, Type::F16) => V_CVT_PK_F16_F32,
        (Type::BF16, Type::BF16) => V_CVT_PK_BF16_F32,
        _ => return None,
    };
    // Converting again what an earlier block has converted would keep the wider values live.
    if !cx.supports(op) || low.min(high) < cx.block_start {
        return None;
    }
    let sources = conversions.map(|conversion| modifiers::src(cx, conversion.args[0]));
    Some(Piece::of(valu::emit(cx, op, &sources)))
}

/// Rounds an `f32` straight into the high half of the register that has `low`.
fn round_into_high_half(cx: &mut Context<'_>, low: Value, high: Value) -> Option<Piece> {
    let high = cx.absorbs(high, Opcode::Bitcast).map_or(high, |cast| cast.args[0]);
    let rounding = cx.absorbs(high, Opcode::FpTrunc).filter(|rounding| rounding.ty == Type::F16)?;
    // The register is overwritten, so it must be one that nothing else needs.
    let is_fresh =
        cx.is_single_use(low) && cx.matches(narrow::below_bitcasts(cx, low), Opcode::FpTrunc).is_some();
    // Before RDNA, a write of a high half costs a wait state or an SDWA form.
    if !cx.has(Feature::Rdna) || !is_fresh || read::is_scalar(cx, low) {
        return None;
    }
    let kept = read::vgprs(cx, low);
    let result = convert::narrowing_multiply_add(cx, V_FMA_MIXHI_F16, rounding.args[0]).or_else(|| {
        cx.has(Feature::True16).then(|| {
            let src = modifiers::src(cx, rounding.args[0]);
            let result = valu::emit(cx, V_CVT_F16_F32, &[src]);
            cx.mir.last().op_sel |= Inst::DESTINATION_HIGH;
            result
        })
    })?;
    valu::tie_to(cx.mir.last(), kept);
    Some(Piece::of(result))
}
