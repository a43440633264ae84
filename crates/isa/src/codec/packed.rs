//! Layouts of VOP3P: packed arithmetic, MFMA and WMMA.

use super::coder::{Coder, Field, bit, bits};
use super::header::VOP3_SOURCES;
use super::vector::{VOP3_ABS, VOP3_CLAMP, VOP3_NEG, VOP3_VDST, long_sources};
use crate::Place::{Dst, Src};
use crate::{Accepts, Feature, Flags, Inst, Operand, Traits};

pub const OP_SEL: Field = bits(13, 11);
pub const OP_SEL_HI: [Field; 2] = [bits(60, 59), bit(14)];
const REUSE: [Field; 2] = [bit(13), bit(14)];

pub fn vop3p<const DECODE: bool>(c: &mut Coder<DECODE>, inst: &mut Inst) {
    if c.encoding.is(Flags::MFMA) {
        return mfma(c, inst, 0);
    }
    if c.encoding.is(Flags::WMMA) {
        return wmma(c, inst, 0);
    }
    c.destination(VOP3_VDST, c.shape.dst[0], &mut inst.dst[0]);
    long_sources(c, inst, 0);
    if c.encoding.has(Traits::MATRIX_SCALE) {
        return wmma_scales(c, inst);
    }
    signs_and_clamp(c, inst, 0);
    halves(c, inst);
}

fn signs_and_clamp<const DECODE: bool>(c: &mut Coder<DECODE>, inst: &mut Inst, start: u8) {
    let traits = c.encoding.traits;
    c.masked(VOP3_NEG.after(start), traits.neg_mask(), &mut inst.alu.neg, "neg_lo");
    c.masked(VOP3_ABS.after(start), traits.abs_mask(), &mut inst.alu.abs, "neg_hi");
    c.field(VOP3_CLAMP.after(start).when(traits.contains(Traits::CLAMP)), &mut inst.alu.clamp, "clamp");
}

/// `op_sel` and `op_sel_hi`. Where the second has no meaning, it is encoded as ones.
fn halves<const DECODE: bool>(c: &mut Coder<DECODE>, inst: &mut Inst) {
    let present = (1 << c.shape.source_count()) - 1;
    let chosen = if c.encoding.has(Traits::OP_SEL) { present } else { 0 };
    c.masked(OP_SEL, chosen, &mut inst.alu.op_sel, "op_sel");
    let mut high = inst.alu.op_sel_hi & chosen | 7 & !chosen;
    c.split(OP_SEL_HI, &mut high, "op_sel_hi");
    inst.alu.op_sel_hi =
        if c.encoding.is(Flags::MAI | Flags::WMMA) { high & chosen } else { (high | !chosen) & present };
}

fn mfma<const DECODE: bool>(c: &mut Coder<DECODE>, inst: &mut Inst, start: u8) {
    let traits = c.encoding.traits;
    let alu = &mut inst.alu;
    c.field(VOP3_ABS.after(start).when(traits.contains(Traits::CBSZ)), &mut alu.cbsz, "cbsz");
    c.field(bits(14, 11).after(start).when(traits.contains(Traits::ABID)), &mut alu.abid, "abid");
    c.field(
        VOP3_NEG.after(start).when(traits.intersects(Traits::BLGP | Traits::BLGP_NEG)),
        &mut alu.blgp,
        "blgp",
    );

    // gfx908 keeps results in AGPRs and has no bit to say so.
    let unified = c.target.has(Feature::UnifiedRegisterFile);
    let mut accumulator = unified && inst.dst[0].is_agpr();
    c.field(bit(15).after(start).when(unified), &mut accumulator, "");
    accumulator |= !unified;
    c.vector(VOP3_VDST.after(start), accumulator, &mut inst.dst[0], c.shape.dst[0].len(c.target), Dst(0));
    for (index, field) in VOP3_SOURCES.into_iter().enumerate() {
        let mut in_agprs = accumulator && c.shape.src[index].accepts.contains(Accepts::AGPR);
        if index < 2 {
            in_agprs = inst.src[index].is_agpr();
            c.field(bit(59 + index as u8).after(start), &mut in_agprs, "");
        }
        let len = c.encoding.source_len(index, inst, c.target);
        c.source(field.after(start), in_agprs, &mut inst.src[index], len, Src(index as u8));
    }
}

fn wmma<const DECODE: bool>(c: &mut Coder<DECODE>, inst: &mut Inst, start: u8) {
    let traits = c.encoding.traits;
    let matrix = &mut inst.matrix;
    let high = OP_SEL_HI.map(|field| field.after(start));
    if traits.contains(Traits::MATRIX_FORMAT) {
        c.field(OP_SEL.after(start), &mut matrix.format[0], "matrix_a_fmt");
        c.split(high, &mut matrix.format[1], "matrix_b_fmt");
    } else if traits.contains(Traits::OP_SEL) {
        halves(c, inst);
    } else {
        let index_key = bits(12, 11).when(traits.contains(Traits::INDEX_KEY));
        c.field(index_key, &mut matrix.index_key, "index_key");
        c.put(high[0], 3);
        if traits.contains(Traits::REUSE) && start == 0 {
            reuse(c, inst);
        } else {
            c.put(high[1], 1);
        }
    }
    signs_and_clamp(c, inst, start);
    c.destination(VOP3_VDST.after(start), c.shape.dst[0], &mut inst.dst[0]);
    long_sources(c, inst, start);
    if DECODE {
        for index in 0..2 {
            inst.src[index].len = c.encoding.source_len(index, inst, c.target);
        }
    }
}

fn reuse<const DECODE: bool>(c: &mut Coder<DECODE>, inst: &mut Inst) {
    c.field(REUSE[0], &mut inst.matrix.reuse[0], "matrix_a_reuse");
    c.field(REUSE[1], &mut inst.matrix.reuse[1], "matrix_b_reuse");
}

/// The modifiers of `v_wmma_ld_scale`, alone or as the first half of a scaled instruction.
fn wmma_scales<const DECODE: bool>(c: &mut Coder<DECODE>, inst: &mut Inst) {
    let matrix = &mut inst.matrix;
    c.field(bit(11), &mut matrix.scale_row[0], "matrix_a_scale");
    c.field(bit(59), &mut matrix.scale_row[1], "matrix_b_scale");
    c.field(bits(62, 61), &mut matrix.scale_format[0], "matrix_a_scale_fmt");
    c.field(bits(9, 8), &mut matrix.scale_format[1], "matrix_b_scale_fmt");
    let unused = if c.target.has(Feature::UnusedSourcesAreZero) { Operand::INT0 } else { Operand::VGPR0 };
    c.put(VOP3_SOURCES[2], unused.into());
    reuse(c, inst);
}

pub fn scaled<const DECODE: bool>(c: &mut Coder<DECODE>, inst: &mut Inst) {
    let len = c.shape.src[3].len(c.target);
    for (index, (field, scale)) in (3..).zip(VOP3_SOURCES.into_iter().zip(&mut inst.matrix.scale)) {
        c.operand(field, scale, len, Src(index));
    }
    if c.encoding.is(Flags::MFMA) {
        c.field(bits(12, 11), &mut inst.alu.op_sel, "op_sel");
        c.field(OP_SEL_HI[0], &mut inst.alu.op_sel_hi, "op_sel_hi");
        // The low bit of `abid` makes the second half use the scales.
        c.put(bit(75), 1);
        mfma(c, inst, 64);
    } else {
        c.put(bits(23, 16), if len == 2 { 0x3a } else { 0x35 });
        wmma_scales(c, inst);
        wmma(c, inst, 64);
    }
}
