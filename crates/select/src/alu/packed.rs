//! Arithmetic on vectors of two elements. Each element of the result picks a half of each source, and may negate it.

use wavesmith_ir::{self as ir, Opcode, Type, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Op, OperandType, inline_constant};
use wavesmith_mir::{Bank, Marks, Opd};
use wavesmith_support::Result;

use crate::alu::modifiers;
use crate::alu::modifiers::Signed;
use crate::alu::narrow;
use crate::context::{Context, Piece, Src};
use crate::emit::{copy, read, valu};

/// One source of a packed instruction. Each pair has an entry for the low result and one for the high.
#[derive(Clone, Copy)]
struct PackedSrc {
    src: Src,
    reads_high: [bool; 2],
    neg: [bool; 2],
}

pub fn integer(cx: &mut Context<'_>, value: Value, inst: &ir::Inst) -> Result<()> {
    if inst.ty.element() != Type::I16 || inst.ty.lanes() > 2 {
        return cx.illegal(inst);
    }
    let op = match inst.op {
        Opcode::Add | Opcode::UAddSat => V_PK_ADD_U16,
        Opcode::SAddSat => V_PK_ADD_I16,
        Opcode::Sub | Opcode::USubSat => V_PK_SUB_U16,
        Opcode::SSubSat => V_PK_SUB_I16,
        Opcode::Mul => V_PK_MUL_LO_U16,
        Opcode::Shl => V_PK_LSHLREV_B16,
        Opcode::LShr => V_PK_LSHRREV_B16,
        Opcode::AShr => V_PK_ASHRREV_I16,
        Opcode::SMin => V_PK_MIN_I16,
        Opcode::SMax => V_PK_MAX_I16,
        Opcode::UMin => V_PK_MIN_U16,
        Opcode::UMax => V_PK_MAX_U16,
        _ => return cx.illegal(inst),
    };
    let [a, b, _] = inst.args;
    let takes_amount_first = matches!(inst.op, Opcode::Shl | Opcode::LShr | Opcode::AShr);
    let result = emit(cx, op, &if takes_amount_first { [b, a] } else { [a, b] });
    if matches!(inst.op, Opcode::UAddSat | Opcode::USubSat | Opcode::SAddSat | Opcode::SSubSat) {
        cx.mir.last().marks |= Marks::CLAMP;
    }
    cx.values.bind(value, result);
    Ok(())
}

pub fn float(cx: &mut Context<'_>, value: Value, inst: &ir::Inst) -> Result<()> {
    let op = match (inst.op, inst.ty.element()) {
        (Opcode::FAdd | Opcode::FSub, Type::F16) => V_PK_ADD_F16,
        (Opcode::FAdd | Opcode::FSub, Type::F32) => V_PK_ADD_F32,
        (Opcode::FMul, Type::F16) => V_PK_MUL_F16,
        (Opcode::FMul, Type::F32) => V_PK_MUL_F32,
        (Opcode::Fma, Type::F16) => V_PK_FMA_F16,
        (Opcode::Fma, Type::F32) => V_PK_FMA_F32,
        (Opcode::FMin, Type::F16) => V_PK_MIN_F16,
        (Opcode::FMax | Opcode::Canonicalize, Type::F16) => V_PK_MAX_F16,
        _ => return cx.illegal(inst),
    };
    if inst.ty.lanes() != 2 || !cx.supports(op) {
        return cx.illegal(inst);
    }
    let [a, b, c] = inst.args;
    let operands: &[Value] = match inst.op {
        Opcode::Fma => &[a, b, c],
        Opcode::Canonicalize => &[a, a],
        _ => &[a, b],
    };
    if inst.ty.element() == Type::F32 && operands.iter().any(|&operand| is_scattered(cx, operand)) {
        let elements = [0, 1].map(|index| one_element(cx, inst.op, operands, index));
        cx.values.set(value, &elements);
        return Ok(());
    }
    let result = emit(cx, op, operands);
    if inst.op == Opcode::FSub {
        const SECOND_SOURCE: u8 = 1 << 1;
        let sum = cx.mir.last();
        sum.neg ^= SECOND_SOURCE;
        sum.abs ^= SECOND_SOURCE;
    }
    cx.values.bind(value, result);
    Ok(())
}

/// Whether both elements would be moved out of other tuples, only to make this pair.
fn is_scattered(cx: &Context<'_>, pair: Value) -> bool {
    let Some(build) = cx.absorbs(pair, Opcode::Build) else { return false };
    let &[low, high] = cx.body.operands(build) else { return false };
    let [Some(a), Some(b)] = [low, high].map(|element| cx.matches(element, Opcode::Extract)) else {
        return false;
    };
    let is_aligned_pair = a.args[0] == b.args[0] && a.index().is_multiple_of(2) && b.index() == a.index() + 1;
    low != high && !is_aligned_pair
}

/// One element of packed `f32` arithmetic, by an ordinary instruction.
fn one_element(cx: &mut Context<'_>, op: Opcode, operands: &[Value], index: u32) -> Piece {
    let mut sources = [Src::ZERO; 3];
    for (src, &operand) in sources.iter_mut().zip(operands) {
        let Signed { value, neg, abs } = modifiers::below_signs(cx, operand);
        *src = Src { neg, abs, ..read::piece(cx, value, index).into() };
    }
    let op = match op {
        Opcode::FAdd => V_ADD_F32,
        Opcode::FSub => V_SUB_F32,
        Opcode::FMul => V_MUL_F32,
        _ => V_FMA_F32,
    };
    Piece::of(valu::emit(cx, op, &sources[..operands.len()]))
}

fn emit(cx: &mut Context<'_>, op: Op, operands: &[Value]) -> Opd {
    let mut sources = [Src::ZERO; 3];
    // For each element of the result, a bit for each slot.
    let mut high_slots = [0; 2];
    let mut negated_slots = [0; 2];
    for (slot, &operand) in operands.iter().enumerate() {
        let PackedSrc { mut src, reads_high, neg } = packed_src(cx, operand);
        if cx.has(Feature::PackedFp32ScalarIsOneRegister) && cx.ty(operand).dwords() == 2 && !src.is_inline()
        {
            src = copy::source_to(cx, src, src.opd.len(), Bank::Vector).into();
        }
        sources[slot] = src;
        for element in 0..2 {
            high_slots[element] |= u8::from(reads_high[element]) << slot;
            negated_slots[element] |= u8::from(neg[element]) << slot;
        }
    }
    let result = valu::emit(cx, op, &sources[..operands.len()]);
    let inst = cx.mir.last();
    inst.op_sel = high_slots[0];
    inst.op_sel_hi = high_slots[1];
    inst.neg = negated_slots[0];
    // A packed instruction has `neg_hi` where others have `abs`.
    inst.abs = negated_slots[1];
    result
}

fn packed_src(cx: &mut Context<'_>, mut value: Value) -> PackedSrc {
    let mut neg = false;
    while let Some(inst) = cx.matches(value, Opcode::FNeg) {
        value = inst.args[0];
        neg = !neg;
    }
    if let Some(src) = from_one_register(cx, value, neg) {
        return src;
    }
    let mut src = read::src(cx, value);
    if src.is_constant() && cx.ty(value).dwords() == 2 {
        src = copy::source_to(cx, src, 2, Bank::Scalar).into();
    }
    PackedSrc { src, reads_high: [false, true], neg: [neg; 2] }
}

/// A pair that need not be built, since one register or one constant serves both of its elements. A lone `f32`
/// register becomes half of an aligned pair once it is allocated.
fn from_one_register(cx: &mut Context<'_>, pair: Value, neg: bool) -> Option<PackedSrc> {
    let ty = cx.ty(pair);
    let &[low, high] = cx.body.operands(cx.matches(pair, Opcode::Build)?) else { return None };
    let [low, high] = [low, high].map(|element| match cx.matches(element, Opcode::FNeg) {
        Some(inst) => Src { neg: !neg, ..narrow::src(cx, inst.args[0]) },
        None => Src { neg, ..narrow::src(cx, element) },
    });
    if low.opd != high.opd || low.bits != high.bits {
        return None;
    }
    let opd = if !low.is_constant() {
        low.opd
    } else if let Some(code) = inline_element(cx, ty.element(), low.bits) {
        Opd::physical(code, 1)
    } else if ty.dwords() == 1 && cx.has(Feature::Vop3Literal) {
        // A literal can hold the whole pair.
        return None;
    } else {
        copy::source_to(cx, low, 1, Bank::Scalar)
    };
    Some(PackedSrc { src: opd.into(), reads_high: [low.is_high(), high.is_high()], neg: [low.neg, high.neg] })
}

fn inline_element(cx: &Context<'_>, element: Type, bits: u64) -> Option<u16> {
    const LARGEST_INLINE_INTEGER: u64 = *Opd::INLINE_INTEGERS.end() as u64;
    match element {
        Type::F32 => inline_constant(bits, OperandType::F32, cx.target),
        Type::F16 => inline_constant(bits, OperandType::F16, cx.target),
        _ => (bits <= LARGEST_INLINE_INTEGER).then(|| Opd::int(bits as i32).code()),
    }
}
