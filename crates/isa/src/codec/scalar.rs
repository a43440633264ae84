//! Layouts of scalar ALU, control and memory instructions.

use super::coder::{ABSENT, Coder, Field, bit, bits};
use super::memory::{CacheFields, cache};
use crate::Generation::*;
use crate::Place::{Dst, Modifier, Src};
use crate::{EncodeError, Feature, Flags, Inst, Operand, Role};

pub const SDST: Field = bits(22, 16);
/// The first source. The second follows it.
pub const SSRC: Field = bits(7, 0);
pub const SIMM16: Field = bits(15, 0);

fn unsigned<const DECODE: bool>(c: &mut Coder<DECODE>, field: Field, value: &mut i32) {
    let mut unsigned = *value as u32;
    c.field(field, &mut unsigned, "immediate");
    *value = unsigned as i32;
}

/// SOP1, SOP2 and SOPC.
#[inline(always)]
pub fn alu<const DECODE: bool>(c: &mut Coder<DECODE>, inst: &mut Inst) {
    if c.shape.dst[0].is_value() {
        c.operand(SDST, &mut inst.dst[0], c.shape.dst[0].len(c.target), Dst(0));
    }
    let mut field = SSRC;
    for (index, slot) in c.shape.src[..3].iter().enumerate() {
        let place = Src(index as u8);
        match slot.role {
            Role::Absent => break,
            Role::Value => c.operand(field, &mut inst.src[index], slot.len(c.target), place),
            Role::Immediate(_) => unsigned(c, field, &mut inst.imm),
            Role::Tied | Role::Literal => {
                c.implied_source(*slot, &mut inst.src[index], inst.dst[0], place);
                continue;
            }
        }
        field = field.after(8);
    }
}

/// SOPK and SOPP.
#[inline(always)]
pub fn immediate<const DECODE: bool>(c: &mut Coder<DECODE>, inst: &mut Inst) {
    let dst = c.shape.dst[0];
    let src = c.shape.src[0];
    if dst.is_value() {
        c.operand(SDST, &mut inst.dst[0], dst.len(c.target), Dst(0));
    } else if src.is_value() {
        c.operand(SDST, &mut inst.src[0], src.len(c.target), Src(0));
    }
    c.implied_source(src, &mut inst.src[0], inst.dst[0], Src(0));
    unsigned(c, SIMM16.when(src.role != Role::Absent), &mut inst.imm);
}

pub fn memory<const DECODE: bool>(c: &mut Coder<DECODE>, inst: &mut Inst) {
    let generation = c.target.generation();
    let (data, base) =
        if generation < Gfx8 { (bits(21, 15), bits(14, 9)) } else { (bits(12, 6), bits(5, 0)) };
    let fields = match generation {
        _ if !c.encoding.is(Flags::LOAD | Flags::STORE | Flags::ATOMIC) => CacheFields::NONE,
        Gfx6 | Gfx7 => CacheFields::NONE,
        Gfx8 | Gfx9 => CacheFields::bits(bit(16), ABSENT, ABSENT, ABSENT),
        Gfx10 => CacheFields::bits(bit(16), ABSENT, bit(14), ABSENT),
        Gfx11 => CacheFields::bits(bit(14), ABSENT, bit(13), ABSENT),
        Gfx12 => CacheFields::Hint { hint: bits(24, 23), scope: bits(22, 21) },
    };
    let returns = cache(c, inst, fields);
    let has_load_hints = c.target.has(Feature::NonVolatileBit) && c.encoding.is(Flags::LOAD);
    c.field(bit(20).when(has_load_hints), &mut inst.mem.nv, "nv");
    c.field(
        bit(56).when(has_load_hints && c.shape.src[2].len(c.target) == 2),
        &mut inst.mem.scale_offset,
        "scale_offset",
    );

    match c.shape.src[1].role {
        Role::Value => c.operand(data, &mut inst.src[1], c.shape.src[1].len(c.target), Src(1)),
        Role::Immediate(_) => {
            let mut value = inst.literal.min(u32::MAX.into()) as u32;
            c.field(data, &mut value, "immediate");
            inst.literal = value.into();
        }
        _ => {}
    }
    if c.shape.dst[0].is_value() && returns {
        c.operand(data, &mut inst.dst[0], c.shape.dst[0].len(c.target), Dst(0));
    }
    if c.shape.src[2].is_value() {
        c.scaled_operand(base, 1, &mut inst.src[2], c.shape.src[2].len(c.target), Src(2));
    }
    if c.shape.src[3].is_value() {
        match generation {
            Gfx6 | Gfx7 => word_offset(c, inst),
            Gfx8 | Gfx9 => either_offset(c, inst),
            _ => both_offsets(c, inst),
        }
    }
}

const SOFFSET: Field = bits(63, 57);

/// A register, or an immediate that counts words. On gfx7 a larger one is a literal.
fn word_offset<const DECODE: bool>(c: &mut Coder<DECODE>, inst: &mut Inst) {
    let field = bits(7, 0);
    let is_immediate = bit(8);
    if DECODE && c.get(is_immediate) != 0 {
        inst.imm = c.get(field) as i32 * 4;
    } else if DECODE || !inst.src[3].is_none() && inst.imm == 0 {
        c.operand(field, &mut inst.src[3], 1, Src(3));
    } else if !inst.src[3].is_none()
        || inst.imm % 4 != 0
        || !c.target.offset_range(inst.op).contains(&inst.imm)
    {
        c.fail(Modifier("offset"), EncodeError::OUT_OF_RANGE);
    } else if inst.imm as u32 / 4 <= field.max() {
        c.put(is_immediate, 1);
        c.put(field, inst.imm as u32 / 4);
    } else {
        inst.literal = inst.imm as u64 / 4;
        c.operand(field, &mut Operand::new(Operand::LITERAL, 1), 1, Src(3));
    }
}

/// A register or an immediate in one field. gfx9 can add a register from a second field.
fn either_offset<const DECODE: bool>(c: &mut Coder<DECODE>, inst: &mut Inst) {
    let gfx9 = c.target.generation() == Gfx9;
    let mut both = !inst.src[3].is_none() && (inst.imm != 0 || inst.mem.both_offsets);
    let mut immediate = inst.src[3].is_none() || both;
    c.field(bit(17), &mut immediate, "offset");
    c.field(bit(14).when(gfx9), &mut both, "offset");
    if immediate {
        c.offset(bits(if gfx9 { 52 } else { 51 }, 32), &mut inst.imm);
    }
    if both || !immediate {
        c.operand(if both { SOFFSET } else { bits(38, 32) }, &mut inst.src[3], 1, Src(3));
    }
    inst.mem.both_offsets = both && immediate && inst.imm == 0;
}

fn both_offsets<const DECODE: bool>(c: &mut Coder<DECODE>, inst: &mut Inst) {
    c.offset(bits(if c.target.generation() >= Gfx12 { 55 } else { 52 }, 32), &mut inst.imm);
    let is_absent = if DECODE { c.get(SOFFSET) == c.null() } else { inst.src[3].is_none() };
    if is_absent {
        c.put(SOFFSET, c.null());
    } else {
        c.operand(SOFFSET, &mut inst.src[3], 1, Src(3));
    }
}
