//! Picks each instruction's shortest encoding, now that its registers are known.

use wavesmith_isa::op::*;
use wavesmith_isa::{Encoding, Feature, Form, Format, Operand, Target};

use wavesmith_mir::commuted;
use wavesmith_mir::{Inst, Kind, Marks, Opd, Payload};

/// In a short encoding, the top bit of a 16-bit operand's VGPR picks the half.
const SHORT_HALF_VGPRS: u16 = 128;

#[inline(always)]
pub fn shorten(inst: &mut Inst, target: &Target) {
    if inst.op == S_MOV_B32
        && inst.src[0].is_literal()
        && let Ok(short) = i16::try_from(inst.literal() as i32)
    {
        *inst = Inst { op: S_MOVK_I32, src: [Opd::NONE; 4], ..*inst }.with(Payload::Immediate(short as u16));
    } else if matches!(inst.kind, Kind::Valu | Kind::Trans) && inst.form == Form::Native {
        shorten_vector(inst, target);
    }
}

#[inline(always)]
fn shorten_vector(inst: &mut Inst, target: &Target) {
    let is_plain = inst.neg | inst.abs == 0 && !inst.has(Marks::CLAMP);
    if inst.op == V_FMA_F32 && is_plain {
        shorten_fma(inst, target);
    }
    let in_place = match inst.op {
        V_FMA_F64 => Some(V_FMAC_F64),
        V_FMA_F16 => Some(V_FMAC_F16),
        _ => None,
    };
    if let Some(op) = in_place
        && target.supports(op)
        && is_plain
        && inst.op_sel == 0
        && inst.src[2] == inst.dst[0]
        && inst.src[1].is_vgpr()
    {
        inst.op = op;
    }
    let Some(encoding) = target.encoding(inst.op).filter(|encoding| encoding.format.is_short_valu()) else {
        return;
    };
    if encoding.format != Format::Vop1
        && !inst.src[1].is_vgpr()
        && inst.src[0].is_vgpr()
        && inst.op != V_FMAMK_F32
        && is_plain
        && inst.op_sel == 0
        && let Some(op) = commuted(inst.op).filter(|&op| target.supports(op))
    {
        inst.op = op;
        inst.src.swap(0, 1);
    }
    if !(is_plain && fits_short(inst, encoding, target)) && encoding.has_form(Form::Vop3, target) {
        inst.form = Form::Vop3;
    }
}

fn fits_short(inst: &Inst, encoding: &Encoding, target: &Target) -> bool {
    let is_vcc = |opd: Opd| opd.code() == Operand::VCC_LO;
    let operands_fit = match encoding.format {
        Format::Vop1 => true,
        Format::Vopc => inst.src[1].is_vgpr() && is_vcc(inst.dst[0]),
        _ => {
            inst.src[1].is_vgpr()
                && (inst.dst[1].is_none() || is_vcc(inst.dst[1]))
                && (inst.src[2].is_none()
                    || is_vcc(inst.src[2])
                    || inst.src[2] == inst.dst[0] && inst.dst[0].is_vgpr())
        }
    };
    if !target.has(Feature::True16Encoding) {
        return operands_fit && inst.op_sel == 0;
    }
    let is_low = |opd: Opd| !opd.is_vgpr() || opd.code() - Operand::VGPR0 < SHORT_HALF_VGPRS;
    let shape = encoding.shape();
    let fits = |opd: Opd, slot| !encoding.is_half(slot, target) || is_low(opd);
    operands_fit
        && fits(inst.dst[0], shape.dst[0])
        && fits(inst.src[0], shape.src[0])
        && fits(inst.src[1], shape.src[1])
}

/// Picks the form of a fused multiply-add that accumulates in place or holds its constant.
fn shorten_fma(inst: &mut Inst, target: &Target) {
    let [mut a, mut b, c, implied] = inst.src;
    if !b.is_vgpr() {
        std::mem::swap(&mut a, &mut b);
    }
    let has_constant_forms = || target.supports(V_FMAAK_F32);
    (inst.op, inst.src) = if !b.is_vgpr() {
        return;
    } else if c == inst.dst[0] && target.supports(V_FMAC_F32) {
        (V_FMAC_F32, [a, b, c, implied])
    } else if c.is_literal() && !a.is_literal() && has_constant_forms() {
        (V_FMAAK_F32, [a, b, c, implied])
    } else if a.is_literal() && c.is_vgpr() && has_constant_forms() {
        (V_FMAMK_F32, [b, a, c, Opd::NONE])
    } else {
        return;
    };
}
