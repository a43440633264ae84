//! Layouts of interpolation and export.

use super::coder::{Coder, Field, bit, bits};
use super::header::VOP3_SOURCES;
use super::vector::{VOP3_CLAMP, VOP3_NEG, VOP3_OMOD, VOP3_OP_SEL, VOP3_VDST, long_sources};
use crate::Generation::*;
use crate::Place::{Dst, Src, Whole};
use crate::{AluMods, Inst, Traits};

fn attribute<const DECODE: bool>(c: &mut Coder<DECODE>, inst: &mut Inst, number: Field, channel: Field) {
    c.field(number, &mut inst.interp.attribute, "attr");
    c.field(channel, &mut inst.interp.channel, "attr");
}

pub fn vintrp<const DECODE: bool>(c: &mut Coder<DECODE>, inst: &mut Inst) {
    c.vgpr(bits(25, 18), &mut inst.dst[0], 1, Dst(0));
    attribute(c, inst, bits(15, 10), bits(9, 8));
    if c.shape.src[0].is_value() {
        c.vgpr(bits(7, 0), &mut inst.src[0], 1, Src(0));
    } else {
        c.field(bits(7, 0), &mut inst.interp.parameter, "parameter");
    }
    if inst.alu != AluMods::default() {
        c.fail(Whole, "these modifiers need the 64-bit encoding");
    }
}

/// The attribute takes the first source field, so `src[0]` has the second with its modifier bits.
pub fn vop3_interp<const DECODE: bool>(c: &mut Coder<DECODE>, inst: &mut Inst) {
    let traits = c.encoding.traits;
    c.vgpr(VOP3_VDST, &mut inst.dst[0], 1, Dst(0));
    attribute(c, inst, bits(37, 32), bits(39, 38));
    c.field(bit(40).when(traits.contains(Traits::HIGH)), &mut inst.interp.high, "high");
    if c.shape.src[0].is_value() {
        c.operand(VOP3_SOURCES[1], &mut inst.src[0], 1, Src(0));
    } else {
        c.field(VOP3_SOURCES[1], &mut inst.interp.parameter, "parameter");
    }
    if c.shape.src[2].is_value() {
        c.operand(VOP3_SOURCES[2], &mut inst.src[2], 1, Src(2));
    }
    let alu = &mut inst.alu;
    for (mask, fields, name) in
        [(&mut alu.neg, [bit(62), bit(63)], "neg"), (&mut alu.abs, [bit(9), bit(10)], "abs")]
    {
        let mut packed = *mask & 1 | *mask >> 1;
        c.split(
            [fields[0].when(c.shape.src[0].is_value()), fields[1].when(c.shape.src[2].is_value())],
            &mut packed,
            name,
        );
        *mask = packed & 1 | (packed & 2) << 1;
    }
    c.masked(VOP3_OP_SEL, c.encoding.op_sel_mask(c.target), &mut alu.op_sel, "op_sel");
    c.field(VOP3_CLAMP, &mut alu.clamp, "clamp");
    c.field(VOP3_OMOD.when(traits.contains(Traits::OMOD)), &mut alu.omod, "omod");
}

pub fn vinterp<const DECODE: bool>(c: &mut Coder<DECODE>, inst: &mut Inst) {
    c.vgpr(VOP3_VDST, &mut inst.dst[0], 1, Dst(0));
    long_sources(c, inst, 0);
    c.field(bits(10, 8), &mut inst.interp.wait, "wait_exp");
    c.masked(VOP3_OP_SEL, c.encoding.op_sel_mask(c.target), &mut inst.alu.op_sel, "op_sel");
    c.field(VOP3_CLAMP, &mut inst.alu.clamp, "clamp");
    c.field(VOP3_NEG, &mut inst.alu.neg, "neg");
    c.masked(VOP3_NEG, 0, &mut inst.alu.abs, "abs");
}

pub fn ldsdir<const DECODE: bool>(c: &mut Coder<DECODE>, inst: &mut Inst) {
    c.vgpr(bits(7, 0), &mut inst.dst[0], 1, Dst(0));
    if c.encoding.has_attribute() {
        attribute(c, inst, bits(15, 10), bits(9, 8));
    }
    let gfx12 = c.target.generation() >= Gfx12;
    c.field(bits(19, 16), &mut inst.interp.wait, if gfx12 { "wait_va_vdst" } else { "wait_vdst" });
    c.field(bit(23).when(gfx12), &mut inst.interp.wait_vm_vsrc, "wait_vm_vsrc");
}

pub fn export<const DECODE: bool>(c: &mut Coder<DECODE>, inst: &mut Inst) {
    let export = &mut inst.export;
    let gfx11 = c.target.generation() >= Gfx11;
    c.field(bits(9, 4), &mut export.target, "target");
    c.field(bit(10).when(!gfx11), &mut export.compressed, "compr");
    c.field(bit(11), &mut export.done, "done");
    c.field(bit(12).when(!gfx11), &mut export.valid_mask, "vm");
    c.field(bit(13).when(gfx11), &mut export.row, "row_en");
    let components = if export.compressed { 2 } else { 1 };
    for index in 0..4 / components {
        let enable = bits(components - 1, 0).after(index * components);
        let src = &mut inst.src[usize::from(index)];
        let is_enabled = if DECODE { c.get(enable) != 0 } else { !src.is_none() };
        if is_enabled {
            c.put(enable, enable.max());
            c.vgpr(bits(39, 32).after(8 * index), src, 1, Src(index));
        }
    }
}
