//! Layouts of VOP1, VOP2, VOPC, VOP3 and VOPD, with SDWA and DPP.

use super::coder::{ABSENT, Coder, Field, bit, bits};
use super::header::{self, DPP8, DPP8_FETCH_INACTIVE, DPP16, SDWA, VOP3_SOURCES};
use crate::Generation::*;
use crate::Place::{Dst, Modifier, Src, Whole};
use crate::symbol::SDWA_DWORD;
use crate::{
    Accepts, EncodeError, Encoding, Feature, Flags, Form, Format, Inst, Operand, OperandType, Place, Role,
    Slot, Traits,
};

pub const SRC0: Field = bits(8, 0);
pub const VSRC1: Field = bits(16, 9);
pub const VDST: Field = bits(24, 17);
pub const VOP3_VDST: Field = bits(7, 0);
pub const VOP3_ABS: Field = bits(10, 8);
pub const VOP3_CARRY: Field = bits(14, 8);
pub const VOP3_OP_SEL: Field = bits(14, 11);
pub const VOP3_CLAMP: Field = bit(15);
pub const VOP3_OMOD: Field = bits(60, 59);
pub const VOP3_NEG: Field = bits(63, 61);

/// In a short encoding, this bit of a 16-bit operand's VGPR number picks the high half.
pub const HIGH_HALF: u16 = 0x80;

/// Codes an operand whose `op_sel` bit, if it is a half, lives in its register number.
#[inline(always)]
fn with_half<const DECODE: bool>(
    c: &mut Coder<DECODE>,
    slot: Slot,
    (operand, op_sel, place): (&mut Operand, &mut u8, Place),
    code: impl FnOnce(&mut Coder<DECODE>, &mut Operand),
) {
    let op_sel_bit = if let Src(index) = place { 1 << index } else { 8 };
    let half = c.encoding.is_half(slot, c.target);
    if !DECODE && half && operand.is_vgpr() {
        if operand.code & HIGH_HALF != 0 {
            c.fail(place, "must be below v128 in a 32-bit encoding");
        }
        operand.code |= if *op_sel & op_sel_bit != 0 { HIGH_HALF } else { 0 };
        *op_sel &= !op_sel_bit;
    }
    code(c, operand);
    if DECODE && half && operand.is_vgpr() && operand.code & HIGH_HALF != 0 {
        operand.code &= !HIGH_HALF;
        *op_sel |= op_sel_bit;
    }
}

/// The destinations and third source of a short instruction, which all its forms share.
#[inline(always)]
fn short_results<const DECODE: bool>(c: &mut Coder<DECODE>, inst: &mut Inst) {
    let slot = c.shape.dst[0];
    let whole_dst = inst.dst[0];
    if c.encoding.format != Format::Vopc {
        with_half(c, slot, (&mut inst.dst[0], &mut inst.alu.op_sel, Dst(0)), |c, dst| {
            c.destination(VDST, slot, dst)
        });
    }
    if c.shape.dst[1].is_value() {
        c.implied_vcc(&mut inst.dst[1], Dst(1));
    }
    if c.shape.src[2].ty == OperandType::Mask {
        c.implied_vcc(&mut inst.src[2], Src(2));
    }
    let dst = if DECODE { inst.dst[0] } else { whole_dst };
    c.implied_source(c.shape.src[2], &mut inst.src[2], dst, Src(2));
    if c.shape.src[2].role == Role::Tied {
        inst.alu.op_sel &= !4;
    }
}

#[inline(always)]
pub fn short<const DECODE: bool>(c: &mut Coder<DECODE>, inst: &mut Inst) {
    short_results(c, inst);
    if c.encoding.format == Format::Vopc && c.encoding.dst(0, c.target).is_value() {
        c.implied_vcc(&mut inst.dst[0], Dst(0));
    }
    let slot = c.shape.src[0];
    let form = inst.form;
    if form != Form::Native {
        dpp(c, inst, SRC0);
        let dpp16 = form == Form::Dpp16;
        let traits = c.encoding.traits;
        let neg = traits.neg_mask() | traits.sext_mask();
        let abs = traits.abs_mask();
        c.split(
            [bit(52).when(dpp16 && neg != 0), bit(54).when(dpp16 && neg & 2 != 0)],
            &mut inst.alu.neg,
            "neg",
        );
        c.split(
            [bit(53).when(dpp16 && abs != 0), bit(55).when(dpp16 && abs & 2 != 0)],
            &mut inst.alu.abs,
            "abs",
        );
    }
    if slot.is_value() {
        with_half(c, slot, (&mut inst.src[0], &mut inst.alu.op_sel, Src(0)), |c, src| match form {
            Form::Native => c.source(SRC0, slot.accepts == Accepts::AGPR, src, slot.len(c.target), Src(0)),
            _ => c.vgpr(bits(39, 32), src, slot.len(c.target), Src(0)),
        });
    }
    // `fmamk` has the literal in the middle, and its addend in the second field.
    let index = if c.shape.src[1].role == Role::Literal { 2 } else { 1 };
    c.implied_source(c.shape.src[1], &mut inst.src[1], inst.dst[0], Src(1));
    let slot = c.shape.src[index];
    let place = Src(index as u8);
    with_half(c, slot, (&mut inst.src[index], &mut inst.alu.op_sel, place), |c, src| {
        if slot.is_value() && !slot.accepts.contains(Accepts::VGPR) {
            c.operand(VSRC1, src, 1, place);
        } else {
            c.vgpr(VSRC1, src, slot.len(c.target), place);
        }
    });
    let alu = &inst.alu;
    let source_modifiers = if form == Form::Native { alu.neg | alu.abs } else { 0 };
    if !DECODE && source_modifiers | alu.op_sel | alu.omod | alu.byte_sel | u8::from(alu.clamp) != 0 {
        c.fail(Whole, "these modifiers need the 64-bit encoding");
    }
}

/// The DPP word that ends the instruction, but for the register in its low byte.
pub fn dpp<const DECODE: bool>(c: &mut Coder<DECODE>, inst: &mut Inst, src0: Field) {
    let start = c.len as u8 * 8;
    let dpp = &mut inst.dpp;
    c.len += 4;
    if matches!(inst.form, Form::Dpp8 | Form::Vop3Dpp8) {
        c.put(src0, if dpp.fetch_inactive { DPP8_FETCH_INACTIVE } else { DPP8 });
        dpp.fetch_inactive = c.get(src0) == DPP8_FETCH_INACTIVE;
        return c.field(bits(31, 8).after(start), &mut dpp.ctrl, "dpp8");
    }
    c.put(src0, DPP16);
    c.field(bits(16, 8).after(start), &mut dpp.ctrl, "dpp_ctrl");
    c.field(bit(18).after(start).when(c.target.generation() >= Gfx10), &mut dpp.fetch_inactive, "fi");
    c.field(bit(19).after(start), &mut dpp.bound_ctrl, "bound_ctrl");
    c.field(bits(27, 24).after(start), &mut dpp.bank_mask, "bank_mask");
    c.field(bits(31, 28).after(start), &mut dpp.row_mask, "row_mask");
}

pub fn sdwa<const DECODE: bool>(c: &mut Coder<DECODE>, inst: &mut Inst) {
    c.len += 4;
    c.put(SRC0, SDWA);
    short_results(c, inst);
    let gfx9 = c.target.generation() >= Gfx9;
    let dst = c.encoding.dst(0, c.target);
    let compare = c.encoding.format == Format::Vopc;
    if compare && dst.is_value() {
        let mut named = gfx9 && inst.dst[0].code != Operand::VCC_LO;
        c.field(bit(47).when(gfx9), &mut named, "sdst");
        if named {
            c.operand(bits(46, 40), &mut inst.dst[0], dst.len(c.target), Dst(0));
        } else {
            c.implied_vcc(&mut inst.dst[0], Dst(0));
        }
    }
    if c.encoding.sdwa_selects_dst() {
        c.field(bits(42, 40), &mut inst.sdwa.dst_sel, "dst_sel");
        c.field(bits(44, 43), &mut inst.sdwa.dst_unused, "dst_unused");
    } else if !compare && dst.is_value() {
        c.put(bits(42, 40), SDWA_DWORD.into());
    }
    c.field(bit(45).when(dst.is_value() && !(compare && gfx9)), &mut inst.alu.clamp, "clamp");
    c.field(bits(47, 46).when(gfx9 && dst.ty.is_float()), &mut inst.alu.omod, "omod");

    let count = c.shape.source_count().min(2);
    for (index, field) in [bits(39, 32), VSRC1].into_iter().enumerate().take(count) {
        let start = 48 + 8 * index as u8;
        let src = &mut inst.src[index];
        let len = c.shape.src[index].len(c.target);
        c.field(bits(2, 0).after(start), &mut inst.sdwa.src_sel[index], ["src0_sel", "src1_sel"][index]);
        let mut scalar = gfx9 && !src.is_vgpr();
        c.field(bit(7).after(start).when(gfx9), &mut scalar, "");
        if scalar {
            c.operand(field, src, len, Src(index as u8));
        } else {
            c.vgpr(field, src, len, Src(index as u8));
        }
    }
    let pair = |low| [bit(low).when(count > 0), bit(low + 8).when(count > 1)];
    c.split(pair(51), &mut inst.sdwa.sext, "sext");
    c.split(pair(52), &mut inst.alu.neg, "neg");
    c.split(pair(53), &mut inst.alu.abs, "abs");
}

/// The three source fields of VOP3 and VOP3P, `start` bits in, and the DPP word if there is one.
#[inline(always)]
pub fn long_sources<const DECODE: bool>(c: &mut Coder<DECODE>, inst: &mut Inst, start: u8) {
    let has_dpp = matches!(inst.form, Form::Vop3Dpp16 | Form::Vop3Dpp8);
    for (index, field) in VOP3_SOURCES.into_iter().enumerate() {
        let slot = c.shape.src[index];
        let place = Src(index as u8);
        let len = slot.len(c.target);
        if !slot.is_value() {
            c.implied_source(slot, &mut inst.src[index], inst.dst[0], place);
            if c.target.has(Feature::UnusedSourcesAreZero) && !has_dpp {
                c.put(field.after(start), Operand::INT0.into());
            }
        } else if index == 0 && has_dpp {
            dpp(c, inst, field);
            c.vgpr(bits(71, 64), &mut inst.src[0], len, place);
        } else {
            c.source(field.after(start), slot.accepts == Accepts::AGPR, &mut inst.src[index], len, place);
        }
    }
}

/// VOP3.
#[inline(always)]
pub fn long<const DECODE: bool>(c: &mut Coder<DECODE>, inst: &mut Inst) {
    let traits = c.encoding.traits;
    let dst = c.encoding.dst(0, c.target);
    if dst.is_value() {
        c.destination(VOP3_VDST, dst, &mut inst.dst[0]);
    } else if c.encoding.is(Flags::COMPARE) {
        c.put(VOP3_VDST, Operand::EXEC_LO.into());
    }
    long_sources(c, inst, 0);

    let alu = &mut inst.alu;
    let carries = c.shape.dst[1].is_value();
    let clamp = match c.target.generation() {
        Gfx6 | Gfx7 => bit(11).when(!carries && dst.ty.is_float()),
        _ => VOP3_CLAMP,
    };
    c.field(clamp.when(traits.contains(Traits::CLAMP)), &mut alu.clamp, "clamp");
    c.field(VOP3_OMOD.when(traits.contains(Traits::OMOD)), &mut alu.omod, "omod");
    c.masked(VOP3_NEG, traits.neg_mask() | traits.sext_mask(), &mut alu.neg, "neg");
    c.masked(VOP3_ABS, traits.abs_mask(), &mut alu.abs, "abs");
    if DECODE || alu.op_sel != 0 {
        c.masked(VOP3_OP_SEL, c.encoding.op_sel_mask(c.target), &mut alu.op_sel, "op_sel");
    }
    if carries {
        c.operand(VOP3_CARRY, &mut inst.dst[1], c.target.mask_len(), Dst(1));
    } else if traits.contains(Traits::BITOP3) {
        c.split([VOP3_NEG, VOP3_ABS, VOP3_OMOD], &mut alu.bitop3, "bitop3");
    } else if traits.contains(Traits::SCALE_SEL) {
        c.field(VOP3_OP_SEL, &mut alu.scale_sel, "scale_sel");
    } else if traits.contains(Traits::BYTE_SEL) {
        let fields = if c.encoding.is(Flags::READS_DST) { [bit(13), bit(14)] } else { [bit(12), bit(11)] };
        c.split(fields, &mut alu.byte_sel, "byte_sel");
    } else if alu.byte_sel != 0 {
        c.fail(Modifier("byte_sel"), EncodeError::UNSUPPORTED_HERE);
    }
}

/// Where one half of a pair keeps its sources.
pub struct HalfFields {
    pub sources: [Field; 3],
    neg: Field,
}

pub const NARROW_X: HalfFields = HalfFields { sources: [SRC0, VSRC1, ABSENT], neg: ABSENT };
pub const NARROW_Y: HalfFields = HalfFields { sources: [bits(40, 32), bits(48, 41), ABSENT], neg: ABSENT };
const WIDE_X: HalfFields = HalfFields { sources: [SRC0, bits(55, 48), bits(63, 56)], neg: bits(43, 41) };
const WIDE_Y: HalfFields =
    HalfFields { sources: [bits(40, 32), bits(79, 72), bits(87, 80)], neg: bits(46, 44) };

pub const DUAL_Y_OPCODE: Field = bits(21, 17);
/// The destinations of a narrow pair.
pub const DUAL_DST: [Field; 2] = [bits(63, 56), bits(55, 49)];

/// VOPD and VOPD3.
pub fn dual<const DECODE: bool>(c: &mut Coder<DECODE>, inst: &mut Inst) {
    header::dual(c, &mut inst.dual.wide);
    let x = c.encoding;
    let y = &mut inst.dual;
    let set = c.target.instruction_set();
    let (opcode, needs) = match y.wide {
        true => (bits(17, 12), [Traits::DUAL_X3, Traits::DUAL_Y3]),
        false => (DUAL_Y_OPCODE, [Traits::DUAL_X, Traits::DUAL_Y]),
    };
    let second = if DECODE { set.by_opcode(Format::Vopd, c.get(opcode) as u16) } else { set.encoding(y.op) };
    let Some(second) = second.filter(|second| x.has(needs[0]) && second.has(needs[1])) else {
        return c.fail(Whole, "these instructions cannot be paired in this order on this target");
    };
    y.op = second.op;
    c.put(opcode, second.dual_opcode.into());

    let x_len = c.shape.dst[0].len(c.target);
    if y.wide {
        c.vgpr(bits(71, 64), &mut inst.dst[0], x_len, Dst(0));
        c.vgpr(bits(95, 88), &mut y.dst, 1, Dst(1));
        c.field(WIDE_Y.sources[2].when(second.has(Traits::BITOP3)), &mut inst.alu.bitop3, "bitop3");
    } else {
        // Y's number leaves out its lowest bit, which is the opposite of X's.
        let field = DUAL_DST[1];
        c.vgpr(DUAL_DST[0], &mut inst.dst[0], x_len, Dst(0));
        c.put(field, u32::from(y.dst.code >> 1));
        let implied = Operand::vgpr((c.get(field) as u16) << 1 | !inst.dst[0].code & 1, 1);
        if !DECODE && y.dst.code != implied.code {
            c.fail(Whole, "one destination must be an even VGPR and the other an odd one");
        }
        y.dst = implied;
    }
    let fields = if y.wide { [WIDE_X, WIDE_Y] } else { [NARROW_X, NARROW_Y] };
    dual_half(c, x, &fields[0], inst.dst[0], &mut inst.src, &mut inst.alu.neg);
    dual_half(c, second, &fields[1], y.dst, &mut y.src, &mut y.neg);
}

fn dual_half<const DECODE: bool>(
    c: &mut Coder<DECODE>,
    encoding: &Encoding,
    fields: &HalfFields,
    dst: Operand,
    src: &mut [Operand],
    neg: &mut u8,
) {
    let mut next = 0;
    for (index, slot) in encoding.dual_sources().iter().enumerate() {
        let field = fields.sources[next];
        let src = &mut src[index];
        let len = slot.len(c.target);
        let place = Src(index as u8);
        match slot.role {
            Role::Value if slot.ty == OperandType::Mask && field.width == 0 => c.implied_vcc(src, place),
            Role::Value if slot.ty == OperandType::Mask || index == 0 => c.operand(field, src, len, place),
            Role::Value => c.vgpr(field, src, len, place),
            _ => c.implied_source(*slot, src, dst, place),
        }
        next += usize::from(slot.is_value());
    }
    let allowed = if fields.neg.width == 0 { 0 } else { encoding.traits.neg_mask() };
    c.masked(fields.neg, allowed, neg, "neg");
}
