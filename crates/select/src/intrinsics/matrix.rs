//! Matrix multiplies, `A * B + C`. The result is tied to `C`, so that coalescing keeps an accumulator in place.

use wavesmith_ir::{Intrinsic, Type, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::{Accepts, Feature, Flags, Format, Op, Traits};
use wavesmith_mir::{Bank, Inst, Kind, Marks, Opd, Payload, WmmaControls};
use wavesmith_support::Result;

use crate::context::{Context, Piece, Pieces};
use crate::emit::{copy, read, valu};
use crate::intrinsic_call::Call;

const ACCUMULATOR_SLOT: usize = 2;
/// The bits of the operand that modifies `C`.
const NEGATE_ACCUMULATOR: u64 = 1;
const ABSOLUTE_ACCUMULATOR: u64 = 2;

/// The data among a multiply's operands. The rest are constants, which go into its instruction.
struct Matrices {
    factors: [Value; 2],
    accumulator: Value,
    /// Where the elements of a sparse `A` lie.
    index: Option<Value>,
    /// A use of a scaled MFMA's two scales, which have no slot in the instruction.
    scales: Option<Inst>,
}

impl Matrices {
    fn dense(a: Value, b: Value, c: Value) -> Self {
        Self { factors: [a, b], accumulator: c, index: None, scales: None }
    }

    fn sparse(a: Value, b: Value, c: Value, index: Value) -> Self {
        Self { index: Some(index), ..Self::dense(a, b, c) }
    }
}

fn is_sparse(op: Op) -> bool {
    // A sparse multiply has its index in the accumulator's slot, and adds to its destination.
    op.is(Flags::READS_DST)
}

pub fn select(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    let op = call.supported_opcode(cx)?;
    let mut inst = Inst::new(op, Opd::NONE, &[]).marked(Marks::CONVERGENT | Marks::EARLY);
    let matrices = if op.is(Flags::MFMA) {
        mfma_operands(cx, &mut inst, call.operands)?
    } else if cx.has(Feature::WmmaOperandModifiers) {
        modified_wmma_operands(cx, &mut inst, call)?
    } else {
        wmma_operands(cx, &mut inst, call.operands)?
    };
    for (slot, factor) in matrices.factors.into_iter().enumerate() {
        inst.src[slot] = factor_registers(cx, &inst, slot, factor)?;
    }
    let keeps_other_half = matches!(
        call.intrinsic,
        Intrinsic::WMMA_F16_16X16X16_F16_TIED | Intrinsic::WMMA_BF16_16X16X16_BF16_TIED
    );
    let bank = if cx.uses(call.value).accumulates { Bank::Accumulator } else { Bank::Vector };
    add_accumulator(cx, &mut inst, &matrices, bank, keeps_other_half)?;
    if call.ty.dwords() != inst.dst[0].len() {
        return cx.wrong_operands();
    }
    match matrices.scales {
        // They are named before it to be waited for, and after it to be kept.
        Some(scales) => cx.mir.push_glued(&[scales, inst, scales]),
        None => cx.mir.push(inst),
    }
    cx.values.bind(call.value, inst.dst[0]);
    Ok(())
}

fn mfma_controls(cbsz: u64, abid: u64, blgp: u64) -> Payload {
    Payload::Mfma { cbsz: cbsz as u8 & 0b111, abid: abid as u8 & 0b1111, blgp: blgp as u8 & 0b111 }
}

fn mfma_operands(cx: &mut Context<'_>, inst: &mut Inst, operands: &[Value]) -> Result<Matrices> {
    match *operands {
        [a, b, c, index, cbsz, abid] if is_sparse(inst.op) => {
            inst.payload = mfma_controls(cx.immediate(cbsz)?, cx.immediate(abid)?, 0);
            Ok(Matrices::sparse(a, b, c, index))
        }
        [a, b, c, cbsz, abid, blgp] => {
            inst.payload = mfma_controls(cx.immediate(cbsz)?, cx.immediate(abid)?, cx.immediate(blgp)?);
            Ok(Matrices::dense(a, b, c))
        }
        [a, b, c, a_format, b_format, a_byte, a_scale, b_byte, b_scale] => {
            inst.payload = mfma_controls(cx.immediate(a_format)?, 0, cx.immediate(b_format)?);
            let bytes = [cx.immediate(a_byte)?, cx.immediate(b_byte)?];
            let scales = mfma_scales(cx, inst, [a_scale, b_scale], bytes);
            Ok(Matrices { scales, ..Matrices::dense(a, b, c) })
        }
        _ => cx.wrong_operands(),
    }
}

/// The use of a scaled MFMA's scales. If both are zero, `inst` becomes the instruction that takes none.
fn mfma_scales(cx: &mut Context<'_>, inst: &mut Inst, scales: [Value; 2], bytes: [u64; 2]) -> Option<Inst> {
    if scales.iter().all(|&scale| cx.body.constant(scale) == Some(0)) {
        let is_large = inst.op == V_MFMA_SCALE_F32_32X32X64_F8F6F4;
        inst.op = if is_large { V_MFMA_F32_32X32X64_F8F6F4 } else { V_MFMA_F32_16X16X128_F8F6F4 };
        return None;
    }
    // Each scale is one byte of its register, whose number is split between two modifiers.
    inst.op_sel = valu::slot_bits(bytes.map(|byte| byte & 1 != 0));
    inst.op_sel_hi = valu::slot_bits(bytes.map(|byte| byte & 2 != 0));
    Some(Inst::pseudo(Kind::Use, Opd::NONE, &scales.map(|scale| read::vgprs(cx, scale))))
}

/// Says which factors are signed integers, or on some chips which float factors are negated.
fn set_signs(cx: &Context<'_>, inst: &mut Inst, a: Value, b: Value) -> Result<()> {
    inst.neg = valu::slot_bits([cx.immediate_flag(a)?, cx.immediate_flag(b)?]);
    Ok(())
}

/// An integer multiply may end with a flag that asks for saturation.
fn set_clamp(cx: &Context<'_>, inst: &mut Inst, last_operands: &[Value]) {
    inst.marks.set(Marks::CLAMP, last_operands.last().is_some_and(|&flag| cx.body.constant(flag) == Some(1)));
}

fn wmma_operands(cx: &Context<'_>, inst: &mut Inst, operands: &[Value]) -> Result<Matrices> {
    let is_sparse = is_sparse(inst.op);
    if !is_sparse && cx.target.traits(inst.op).contains(Traits::OP_SEL) {
        inst.op_sel_hi = valu::ALL_SOURCES;
    }
    match *operands {
        [a_signed, a, b_signed, b, c, ref rest @ ..] if cx.ty(a_signed) == Type::I1 => {
            set_signs(cx, inst, a_signed, b_signed)?;
            set_clamp(cx, inst, rest);
            let index = if is_sparse { rest.first().copied() } else { None };
            Ok(Matrices { index, ..Matrices::dense(a, b, c) })
        }
        [a, b, c, index] if is_sparse => Ok(Matrices::sparse(a, b, c, index)),
        [a, b, c] => Ok(Matrices::dense(a, b, c)),
        [a, b, c, in_high_halves] => {
            if cx.immediate_flag(in_high_halves)? && !cx.has(Feature::Wmma128b) {
                inst.op_sel = 1 << ACCUMULATOR_SLOT;
            }
            Ok(Matrices::dense(a, b, c))
        }
        _ => cx.wrong_operands(),
    }
}

fn wmma_controls(inst: &Inst) -> WmmaControls {
    if let Payload::Wmma(controls) = inst.payload { controls } else { WmmaControls::default() }
}

/// The operands on chips with [`Feature::WmmaOperandModifiers`]. Two hints for the reuse of factors are dropped.
fn modified_wmma_operands(cx: &mut Context<'_>, inst: &mut Inst, call: Call<'_>) -> Result<Matrices> {
    let mut operands = call.operands;
    if cx.target.format(inst.op) == Some(Format::Scaled) {
        let [ref rest @ .., a_row, a_format, a_scale, b_row, b_format, b_scale, _, _] = *operands else {
            return call.unsupported(cx);
        };
        add_wmma_scales(cx, inst, [[a_row, a_format, a_scale], [b_row, b_format, b_scale]])?;
        operands = rest;
    }
    let is_sparse = is_sparse(inst.op);
    let is_flag = |operand: Value| cx.ty(operand) == Type::I1;
    let is_modifier = |operand: Value| cx.ty(operand) == Type::I16;
    let mut accumulator_modifier = 0;
    let matrices = match *operands {
        [a, b, c, index, _, _] if is_sparse => Matrices::sparse(a, b, c, index),
        [a_sign, a, b_sign, b, c, index, _, _, ref rest @ ..] if is_sparse => {
            set_signs(cx, inst, a_sign, b_sign)?;
            set_clamp(cx, inst, rest);
            Matrices::sparse(a, b, c, index)
        }
        _ if is_sparse => return call.unsupported(cx),
        [a_format, a, b_format, b, modifier, c]
            if cx.target.traits(inst.op).contains(Traits::MATRIX_FORMAT) =>
        {
            let format =
                [cx.immediate(a_format)?, cx.immediate(b_format)?].map(|format| format as u8 & 0b111);
            inst.payload = Payload::Wmma(WmmaControls { format, ..wmma_controls(inst) });
            accumulator_modifier = cx.immediate(modifier)?;
            Matrices::dense(a, b, c)
        }
        [a_sign, a, b_sign, b, modifier, c, _, _] if is_flag(a_sign) && is_modifier(modifier) => {
            set_signs(cx, inst, a_sign, b_sign)?;
            accumulator_modifier = cx.immediate(modifier)?;
            Matrices::dense(a, b, c)
        }
        [a_sign, a, b_sign, b, c, _, _, ref rest @ ..] if is_flag(a_sign) => {
            set_signs(cx, inst, a_sign, b_sign)?;
            set_clamp(cx, inst, rest);
            Matrices::dense(a, b, c)
        }
        [a, b, modifier, c, ..] if is_modifier(modifier) => {
            accumulator_modifier = cx.immediate(modifier)?;
            Matrices::dense(a, b, c)
        }
        _ => return call.unsupported(cx),
    };
    // For 16-bit factors, `neg` negates only the low halves, and `abs` stands for the negation of the high ones.
    let factor = cx.ty(matrices.factors[0]);
    if factor.is_float() && factor.element_bits() == 16 {
        inst.abs = inst.neg;
    }
    inst.neg |= u8::from(accumulator_modifier & NEGATE_ACCUMULATOR != 0) << ACCUMULATOR_SLOT;
    inst.abs |= u8::from(accumulator_modifier & ABSOLUTE_ACCUMULATOR != 0) << ACCUMULATOR_SLOT;
    Ok(matrices)
}

/// Takes each factor's row, format and scale. The scales go side by side into `src[3]`.
fn add_wmma_scales(cx: &mut Context<'_>, inst: &mut Inst, scales: [[Value; 3]; 2]) -> Result<()> {
    let has_blocks_of_16 =
        matches!(inst.op, V_WMMA_SCALE16_F32_16X16X128_F8F6F4 | V_WMMA_SCALE16_F32_32X16X128_F4);
    let scale_bits = if has_blocks_of_16 { 64 } else { 32 };
    let mut controls = wmma_controls(inst);
    let mut pieces = Pieces::new();
    for (factor, [row, format, scale]) in scales.into_iter().enumerate() {
        if cx.ty(scale).bits() != scale_bits {
            return cx.wrong_operands();
        }
        controls.scale_row[factor] = cx.immediate(row)? as u8 & 0b1;
        controls.scale_format[factor] = cx.immediate(format)? as u8 & 0b11;
        pieces.extend(read::pieces(cx, scale));
    }
    inst.payload = Payload::Wmma(controls);
    inst.src[3] = copy::to_vgprs(cx, &pieces);
    Ok(())
}

/// The bits in each element of a factor, for the instructions that name its format.
fn element_bits(inst: &Inst, slot: usize) -> Option<u32> {
    let formats = match (inst.op, inst.payload) {
        (
            V_MFMA_F32_16X16X128_F8F6F4
            | V_MFMA_F32_32X32X64_F8F6F4
            | V_MFMA_SCALE_F32_16X16X128_F8F6F4
            | V_MFMA_SCALE_F32_32X32X64_F8F6F4,
            Payload::Mfma { cbsz, blgp, .. },
        ) => [cbsz, blgp],
        (
            V_WMMA_F32_16X16X128_F8F6F4
            | V_WMMA_SCALE_F32_16X16X128_F8F6F4
            | V_WMMA_SCALE16_F32_16X16X128_F8F6F4,
            _,
        ) => wmma_controls(inst).format,
        _ => return None,
    };
    const FP8: u8 = 0;
    const BF8: u8 = 1;
    const FP6: u8 = 2;
    const BF6: u8 = 3;
    Some(match formats[slot] {
        FP8 | BF8 => 8,
        FP6 | BF6 => 6,
        _ => 4,
    })
}

fn factor_registers(cx: &mut Context<'_>, inst: &Inst, slot: usize, factor: Value) -> Result<Opd> {
    let widest = u32::from(cx.target.src_len(inst.op, slot));
    let given = cx.ty(factor).dwords();
    // A format narrower than eight bits needs only the first registers.
    let len = match element_bits(inst, slot) {
        Some(bits) if given >= widest / 8 * bits => widest / 8 * bits,
        None if given == widest => widest,
        _ => return cx.wrong_operands(),
    };
    let pieces = read::pieces(cx, factor);
    let in_agprs = copy::contiguous(cx, &pieces, Bank::Accumulator);
    Ok(in_agprs.unwrap_or_else(|| copy::factor_to_vgprs(cx, factor, &pieces)).part(0, len))
}

/// Gives `inst` its accumulator, its destination and any index.
fn add_accumulator(
    cx: &mut Context<'_>,
    inst: &mut Inst,
    matrices: &Matrices,
    bank: Bank,
    keeps_other_half: bool,
) -> Result<()> {
    let shape = cx.target.encoding(inst.op).expect("the target has the instruction").shape();
    let result_len = u32::from(cx.target.dst_len(inst.op, 0));
    let narrows_result = inst.op == V_WMMA_BF16F32_16X16X32_BF16;
    let accumulator_len = if narrows_result { 2 * result_len } else { result_len };
    let pieces = read::pieces(cx, matrices.accumulator);
    if pieces.len() != accumulator_len as usize || is_sparse(inst.op) != matrices.index.is_some() {
        return cx.wrong_operands();
    }
    inst.dst[0] = cx.mir.code.tuple(bank, result_len);

    if let Some(index) = matrices.index {
        // An instruction with a wider index than the intrinsic's gets zeros above it.
        let mut index = read::pieces(cx, index);
        index.resize(cx.target.src_len(inst.op, ACCUMULATOR_SLOT).into(), Piece::ZERO);
        inst.src[ACCUMULATOR_SLOT] = copy::to_vgprs(cx, &index);
        valu::tie_to(inst, read::in_bank(cx, matrices.accumulator, bank));
        return Ok(());
    }
    let is_zero = pieces.iter().all(|&piece| matches!(piece, Piece::ZERO | Piece::Undef));
    let takes_constant = shape.src[ACCUMULATOR_SLOT].accepts.contains(Accepts::INLINE)
        && !keeps_other_half
        && !cx.has(Feature::MfmaInlineLiteralBug);
    if is_zero && takes_constant {
        inst.src[ACCUMULATOR_SLOT] = Opd::physical(Opd::ZERO.code(), accumulator_len);
    } else {
        inst.src[ACCUMULATOR_SLOT] = read::in_bank(cx, matrices.accumulator, bank);
        inst.marks.set(Marks::TIED_2, !narrows_result);
    }
    Ok(())
}
