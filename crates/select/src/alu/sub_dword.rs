//! Integer arithmetic that reads a byte or a half of a register in place, with SDWA.

use wavesmith_ir::{self as ir, Opcode, Type, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Form, Op};
use wavesmith_mir::{Opd, Payload, SDWA_SIGNED};

use crate::alu::narrow::{self, Field};
use crate::alu::patterns::{self, Signedness};
use crate::context::{Context, Src};
use crate::emit::valu::sdwa;
use crate::emit::{read, valu};

/// The bits that `value` extends to 32, with their width and whether they have a sign.
fn extended_field(cx: &mut Context<'_>, value: Value) -> Option<(Field, u32, bool)> {
    let inst = cx.body[value];
    let [operand, second, _] = inst.args;
    let at = |cx: &mut Context<'_>, whole: Value, offset: u64| Field {
        piece: read::low(cx, whole),
        offset: offset as u32,
    };
    match inst.op {
        Opcode::ZExt | Opcode::SExt if matches!(cx.ty(operand), Type::I8 | Type::I16) => {
            // A load extends for nothing.
            let is_loaded = cx.body[narrow::below_bitcasts(cx, operand)].op == Opcode::Load;
            (!is_loaded).then(|| (narrow::field(cx, operand), cx.ty(operand).bits(), inst.op == Opcode::SExt))
        }
        Opcode::Extract if matches!(inst.ty, Type::I8 | Type::I16) => {
            let field = narrow::field(cx, value);
            (field.offset != 0).then_some((field, inst.ty.bits(), false))
        }
        Opcode::LShr | Opcode::AShr if inst.ty == Type::I32 => {
            let offset = cx.body.constant(second).filter(|offset| matches!(offset, 16 | 24))?;
            Some((at(cx, operand, offset), 32 - offset as u32, inst.op == Opcode::AShr))
        }
        Opcode::And if inst.ty == Type::I32 => {
            let mask = cx.body.constant(second).filter(|mask| matches!(mask, 0xff | 0xffff))?;
            let (whole, offset) = cx.matches_with_constant(operand, Opcode::LShr).unwrap_or((operand, 0));
            (offset < 32).then(|| (at(cx, whole, offset), mask.count_ones(), false))
        }
        _ => None,
    }
}

/// A source and its selector, if that makes the instruction of `value` dead.
fn selected(cx: &mut Context<'_>, value: Value) -> Option<(Src, u8)> {
    if !cx.is_single_use(value) {
        return None;
    }
    let (Field { piece, offset }, width, is_signed) = extended_field(cx, value)?;
    let first = if width == 8 { sdwa::BYTE_0 } else { sdwa::WORD_0 };
    let selector = (first + (offset / width) as u8) | if is_signed { SDWA_SIGNED } else { 0 };
    (offset.is_multiple_of(width) && !cx.is_scalar_piece(piece)).then_some((piece.into(), selector))
}

fn instruction(cx: &Context<'_>, inst: &ir::Inst) -> Option<Op> {
    Some(match inst.op {
        Opcode::Add => V_ADD_NC_U32,
        Opcode::Sub => V_SUB_NC_U32,
        Opcode::Mul => match patterns::fits_24_bits(cx, inst)? {
            Signedness::Unsigned => V_MUL_U32_U24,
            Signedness::Signed => V_MUL_I32_I24,
        },
        Opcode::And => V_AND_B32,
        Opcode::Or => V_OR_B32,
        Opcode::Xor => V_XOR_B32,
        Opcode::SMin => V_MIN_I32,
        Opcode::SMax => V_MAX_I32,
        Opcode::UMin => V_MIN_U32,
        Opcode::UMax => V_MAX_U32,
        Opcode::SiToFp => V_CVT_F32_I32,
        Opcode::UiToFp => V_CVT_F32_U32,
        _ => return None,
    })
}

/// Emits `inst` together with the extractions of at least `wanted` of its operands.
pub fn absorb_fields(cx: &mut Context<'_>, inst: &ir::Inst, wanted: usize) -> Option<Opd> {
    if !cx.has(Feature::Sdwa) || inst.ty.bits() > 32 {
        return None;
    }
    let op = instruction(cx, inst).filter(|&op| cx.supports(op) && cx.target.has_form(op, Form::Sdwa))?;
    let operands = &inst.args[..valu::arity(op)];
    let fields = [0, 1].map(|slot| selected(cx, *operands.get(slot)?));
    if fields.iter().flatten().count() < wanted {
        return None;
    }
    let mut sources = [Src::ZERO; 2];
    for (slot, &operand) in operands.iter().enumerate() {
        sources[slot] = fields[slot].map_or_else(|| read::src(cx, operand), |(src, _)| src);
    }
    let sources = &sources[..operands.len()];
    if !sources.iter().all(|&src| cx.is_vector_src(src)) {
        return None;
    }
    let result = valu::emit(cx, op, sources);
    let emitted = cx.mir.last();
    emitted.form = Form::Sdwa;
    emitted.payload = Payload::Sdwa(fields.map(|field| field.map_or(sdwa::DWORD, |(_, selector)| selector)));
    Some(result)
}
