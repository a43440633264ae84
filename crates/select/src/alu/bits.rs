//! Arithmetic on single pieces. It folds constants, and uses the scalar unit whenever that can read the operands.

use wavesmith_ir::Opcode;
use wavesmith_isa::Op;
use wavesmith_isa::op::*;
use wavesmith_mir::Opd;

use crate::context::{Context, Piece, Src};
use crate::emit::{salu, valu};

/// Emits `scalar` if the chip has it and it can read both sources, and otherwise `vector`.
pub fn on_either_unit(cx: &mut Context<'_>, scalar: Op, vector: Op, sources: [Piece; 2]) -> Piece {
    let [a, b] = sources.map(Src::from);
    if cx.supports(scalar) && cx.are_scalar(&sources) {
        return Piece::of(salu::emit(cx, scalar, &[a, b]));
    }
    Piece::of(match vector {
        // These take the amount first.
        V_LSHLREV_B32 | V_LSHRREV_B32 | V_ASHRREV_I32 => valu::emit(cx, vector, &[b, a]),
        V_ADD_NC_U32 => vector_add(cx, a, b),
        _ => valu::emit(cx, vector, &[a, b]),
    })
}

/// Some chips have only an addition that writes a carry.
pub fn vector_add(cx: &mut Context<'_>, a: Src, b: Src) -> Opd {
    let op = if cx.supports(V_ADD_NC_U32) { V_ADD_NC_U32 } else { V_ADD_CO_U32 };
    valu::emit(cx, op, &[a, b])
}

pub fn vector_subtract(cx: &mut Context<'_>, a: Src, b: Src) -> Opd {
    let op = if cx.supports(V_SUB_NC_U32) { V_SUB_NC_U32 } else { V_SUB_CO_U32 };
    valu::emit(cx, op, &[a, b])
}

/// It always emits an instruction.
pub fn add(cx: &mut Context<'_>, a: Piece, b: Piece) -> Piece {
    on_either_unit(cx, S_ADD_I32, V_ADD_NC_U32, [a, b])
}

/// `op` is `Shl`, `LShr` or `AShr`.
pub fn shift(cx: &mut Context<'_>, op: Opcode, piece: Piece, amount: u32) -> Piece {
    let sources = [piece, Piece::Const(amount)];
    match (op, piece) {
        _ if amount == 0 => piece,
        (Opcode::Shl, Piece::Const(bits)) => Piece::Const(bits << amount),
        (Opcode::LShr, Piece::Const(bits)) => Piece::Const(bits >> amount),
        (_, Piece::Const(bits)) => Piece::Const((bits as i32 >> amount) as u32),
        (_, Piece::Undef) => Piece::ZERO,
        (Opcode::Shl, _) => on_either_unit(cx, S_LSHL_B32, V_LSHLREV_B32, sources),
        (Opcode::LShr, _) => on_either_unit(cx, S_LSHR_B32, V_LSHRREV_B32, sources),
        _ => on_either_unit(cx, S_ASHR_I32, V_ASHRREV_I32, sources),
    }
}

pub fn shl(cx: &mut Context<'_>, piece: Piece, amount: u32) -> Piece {
    shift(cx, Opcode::Shl, piece, amount)
}

pub fn lshr(cx: &mut Context<'_>, piece: Piece, amount: u32) -> Piece {
    shift(cx, Opcode::LShr, piece, amount)
}

/// 32 copies of the sign bit.
pub fn sign(cx: &mut Context<'_>, piece: Piece) -> Piece {
    shift(cx, Opcode::AShr, piece, 31)
}

/// `op` is `And`, `Or` or `Xor`.
pub fn logic(cx: &mut Context<'_>, op: Opcode, a: Piece, b: Piece) -> Piece {
    match (op, a, b) {
        (Opcode::And, Piece::Const(a), Piece::Const(b)) => Piece::Const(a & b),
        (Opcode::Or, Piece::Const(a), Piece::Const(b)) => Piece::Const(a | b),
        (_, Piece::Const(a), Piece::Const(b)) => Piece::Const(a ^ b),
        (_, Piece::Const(_), _) => logic(cx, op, b, a),
        (Opcode::And, _, Piece::ZERO) | (Opcode::Or, _, Piece::ONES) => b,
        (Opcode::And, _, Piece::ONES) | (_, _, Piece::ZERO) => a,
        (Opcode::And, ..) => on_either_unit(cx, S_AND_B32, V_AND_B32, [a, b]),
        (Opcode::Or, ..) => on_either_unit(cx, S_OR_B32, V_OR_B32, [a, b]),
        _ => on_either_unit(cx, S_XOR_B32, V_XOR_B32, [a, b]),
    }
}

/// Keeps the bits that are set in `mask`.
pub fn mask(cx: &mut Context<'_>, piece: Piece, mask: u32) -> Piece {
    logic(cx, Opcode::And, piece, Piece::Const(mask))
}

pub fn or(cx: &mut Context<'_>, a: Piece, b: Piece) -> Piece {
    logic(cx, Opcode::Or, a, b)
}

pub fn xor(cx: &mut Context<'_>, a: Piece, b: Piece) -> Piece {
    logic(cx, Opcode::Xor, a, b)
}

/// The low halves of two pieces in one.
pub fn join_halves(cx: &mut Context<'_>, low: Piece, high: Piece) -> Piece {
    if high == Piece::Undef {
        return low;
    }
    let low = mask(cx, low, 0xffff);
    let high = shl(cx, high, 16);
    or(cx, low, high)
}

/// The `width` bits from `offset` on, extended with zeros.
pub fn field(cx: &mut Context<'_>, piece: Piece, offset: u32, width: u32) -> Piece {
    extended_field(cx, piece, offset, width, false)
}

pub fn extended_field(cx: &mut Context<'_>, piece: Piece, offset: u32, width: u32, signed: bool) -> Piece {
    let shift_right = if signed { Opcode::AShr } else { Opcode::LShr };
    if offset + width == 32 {
        return shift(cx, shift_right, piece, offset);
    }
    if matches!(piece, Piece::Const(_) | Piece::Undef) {
        let raised = shl(cx, piece, 32 - offset - width);
        return shift(cx, shift_right, raised, 32 - width);
    }
    if offset == 0 && !signed {
        return mask(cx, piece, (1 << width) - 1);
    }
    Piece::of(if cx.is_scalar_piece(piece) {
        let op = if signed { S_BFE_I32 } else { S_BFE_U32 };
        salu::emit(cx, op, &[piece.into(), scalar_field(offset, width)])
    } else {
        let op = if signed { V_BFE_I32 } else { V_BFE_U32 };
        valu::emit(cx, op, &[piece.into(), offset.into(), width.into()])
    })
}

/// The second source of `s_bfe`, which names a field.
pub fn scalar_field(offset: u32, width: u32) -> Src {
    const WIDTH_SHIFT: u32 = 16;
    (width << WIDTH_SHIFT | offset).into()
}
