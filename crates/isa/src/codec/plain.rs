//! A short way to the bytes of the instructions that a compiler emits most.
//!
//! It uses the fields of the general layouts, but needs no [`Inst`](crate::Inst) and makes no message. Whatever is
//! unusual or wrong gives `None`, and is then a matter for [`encode`](super::encode).

use super::coder::Field;
use super::header::{self, VOP3_SOURCES};
use super::memory::{DS_DATA, DS_DST, DS_OFFSETS, SADDR_OFF, flat_fields};
use super::operand::to_encoded;
use super::packed::{OP_SEL, OP_SEL_HI};
use super::scalar::{SDST, SIMM16, SSRC};
use super::vector::{
    DUAL_DST, DUAL_Y_OPCODE, HIGH_HALF, NARROW_X, NARROW_Y, SRC0, VDST, VOP3_ABS, VOP3_CARRY, VOP3_NEG,
    VOP3_OP_SEL, VOP3_VDST, VSRC1,
};
use crate::{Accepts, Encoding, Feature, Flags, Form, Format, Generation, Op, Operand, Role, Target, Traits};

const NONE: u16 = Operand::NONE.code;

/// An instruction with no modifiers but these. Its fields mean what those of [`Inst`](crate::Inst) do, and its
/// operands are codes.
#[derive(Clone, Copy)]
pub struct Plain {
    pub op: Op,
    pub form: Form,
    pub dst: [u16; 2],
    pub src: [u16; 3],
    /// Its literal, its 16-bit immediate or its offset.
    pub number: u32,
    pub neg: u8,
    pub abs: u8,
    pub op_sel: u8,
    pub op_sel_hi: u8,
}

/// An encoded instruction.
#[derive(Clone, Copy)]
pub struct Bits {
    words: [u64; 2],
    len: usize,
}

impl Bits {
    #[inline(always)]
    pub fn append_to(self, out: &mut Vec<u8>) {
        // A copy of fixed size needs no call.
        let end = out.len() + self.len;
        out.extend_from_slice(&(u128::from(self.words[1]) << 64 | u128::from(self.words[0])).to_le_bytes());
        out.truncate(end);
    }

    #[inline(always)]
    fn start(format: Format, opcode: u16, target: &Target) -> Self {
        let (first, len) = header::first_word(format, opcode, target);
        Self { words: [first, 0], len }
    }

    /// Gives none if the value does not fit.
    #[inline(always)]
    fn put(&mut self, field: Field, value: impl Into<u32>) -> Option<()> {
        let value = value.into();
        field.write(&mut self.words, value);
        (value <= field.max()).then_some(())
    }

    #[inline(always)]
    fn put_masked(&mut self, field: Field, value: u8, allowed: u8) -> Option<()> {
        self.put(field, value)?;
        (value & !allowed == 0).then_some(())
    }

    #[inline(always)]
    fn put_operand(&mut self, field: Field, code: u16, target: &Target) -> Option<()> {
        self.put(field, to_encoded(code, target))
    }

    #[inline(always)]
    fn put_vgpr(&mut self, field: Field, code: u16) -> Option<()> {
        self.put(field, code.wrapping_sub(Operand::VGPR0))
    }

    #[inline(always)]
    fn with_literal(mut self, literal: Option<u32>) -> Self {
        if let Some(literal) = literal {
            if self.len == 4 {
                self.words[0] |= u64::from(literal) << 32;
            } else {
                self.words[1] = literal.into();
            }
            self.len += 4;
        }
        self
    }
}

impl Plain {
    #[inline(always)]
    pub fn encode(&self, target: &Target) -> Option<Bits> {
        let encoding = target.encoding(self.op)?;
        let start = |format| Bits::start(format, encoding.opcode, target);
        let bits = match (encoding.format, self.form) {
            (Format::Vop1, Form::Native) => self.short(start(Format::Vop1), encoding, target),
            (Format::Vop2, Form::Native) => self.short(start(Format::Vop2), encoding, target),
            (Format::Vopc, Form::Native) => self.short(start(Format::Vopc), encoding, target),
            (Format::Vop1 | Format::Vop2 | Format::Vopc, Form::Vop3) if encoding.has(Traits::VOP3) => {
                self.long(header::vop3_base(encoding.format, target) + encoding.opcode, encoding, target)
            }
            (Format::Vop3, Form::Native) => self.long(encoding.opcode, encoding, target),
            (Format::Vop3p, Form::Native) => self.packed(start(Format::Vop3p), encoding, target),
            (Format::Sop1, _) => self.scalar(start(Format::Sop1), encoding, target),
            (Format::Sop2, _) => self.scalar(start(Format::Sop2), encoding, target),
            (Format::Sopc, _) => self.scalar(start(Format::Sopc), encoding, target),
            (Format::Sopp, _) => return self.control(start(Format::Sopp), encoding),
            (Format::Ds, _) => return self.ds(start(Format::Ds), encoding),
            (Format::Global, _) => return self.global(start(Format::Global), encoding, target),
            _ => None,
        };
        Some(bits?.with_literal(self.literal()))
    }

    /// The two halves of a dual-issue pair.
    #[inline]
    pub fn encode_pair([x, y]: [&Self; 2], target: &Target) -> Option<Bits> {
        let first = target.encoding(x.op).filter(|encoding| encoding.has(Traits::DUAL_X))?;
        let second = target.encoding(y.op).filter(|encoding| encoding.has(Traits::DUAL_Y))?;
        let mut bits = Bits::start(Format::Vopd, first.dual_opcode.into(), target);
        bits.put(DUAL_Y_OPCODE, second.dual_opcode)?;
        bits.put_vgpr(DUAL_DST[0], x.dst[0])?;
        bits.put(DUAL_DST[1], y.dst[0].wrapping_sub(Operand::VGPR0) / 2)?;
        x.short_sources(&mut bits, [NARROW_X.sources[0], NARROW_X.sources[1]], first, target)?;
        y.short_sources(&mut bits, [NARROW_Y.sources[0], NARROW_Y.sources[1]], second, target)?;
        let is_even_and_odd = (x.dst[0] ^ y.dst[0]) & 1 != 0;
        is_even_and_odd.then(|| bits.with_literal(y.literal().or(x.literal())))
    }

    #[inline(always)]
    fn literal(&self) -> Option<u32> {
        let [a, b, c] = self.src;
        (a == Operand::LITERAL || b == Operand::LITERAL || c == Operand::LITERAL).then_some(self.number)
    }

    #[inline(always)]
    fn short(&self, mut bits: Bits, encoding: &Encoding, target: &Target) -> Option<Bits> {
        let is_implied = if encoding.format == Format::Vopc {
            self.dst[0] == Operand::VCC_LO
        } else {
            bits.put_vgpr(VDST, self.dst[0])?;
            matches!(self.dst[1], NONE | Operand::VCC_LO)
        };
        self.short_sources(&mut bits, [SRC0, VSRC1], encoding, target)?;
        let shape = encoding.shape();
        let looks_high =
            |code: u16, slot| encoding.is_half(slot, target) && code >= Operand::VGPR0 + HIGH_HALF;
        let is_ambiguous = target.has(Feature::True16Encoding)
            && (looks_high(self.dst[0], shape.dst[0])
                || looks_high(self.src[0], shape.src[0])
                || looks_high(self.src[1], shape.src[1]));
        (is_implied && !is_ambiguous).then_some(bits)
    }

    #[inline(always)]
    fn short_sources(
        &self,
        bits: &mut Bits,
        fields: [Field; 2],
        encoding: &Encoding,
        target: &Target,
    ) -> Option<()> {
        let [first, mut second, mut third] = self.src;
        // `fmamk` has the literal in the middle, and its addend in the second field.
        if encoding.shape().src[1].role == Role::Literal {
            std::mem::swap(&mut second, &mut third);
        }
        bits.put_operand(fields[0], first, target)?;
        if encoding.format != Format::Vop1 {
            bits.put_vgpr(fields[1], second)?;
        }
        let is_implied = matches!(third, NONE | Operand::VCC_LO | Operand::LITERAL) || third == self.dst[0];
        (is_implied && self.neg | self.abs | self.op_sel == 0).then_some(())
    }

    #[inline(always)]
    fn long(&self, opcode: u16, encoding: &Encoding, target: &Target) -> Option<Bits> {
        let mut bits = Bits::start(Format::Vop3, opcode, target);
        let shape = encoding.shape();
        if encoding.is(Flags::INTERP | Flags::WRITES_EXEC | Flags::WRITES_SRC0) {
            return None;
        }
        if shape.dst[0].accepts == Accepts::SGPR {
            bits.put_operand(VOP3_VDST, self.dst[0], target)?;
        } else {
            bits.put_vgpr(VOP3_VDST, self.dst[0])?;
        }
        if shape.dst[1].is_value() {
            bits.put_operand(VOP3_CARRY, self.dst[1], target)?;
        }
        if self.op_sel != 0 {
            bits.put_masked(VOP3_OP_SEL, self.op_sel, encoding.op_sel_mask(target))?;
        }
        self.long_sources(&mut bits, encoding, target)?;
        Some(bits)
    }

    #[inline(always)]
    fn long_sources(&self, bits: &mut Bits, encoding: &Encoding, target: &Target) -> Option<()> {
        let slots = &encoding.shape().src;
        for index in 0..VOP3_SOURCES.len() {
            match slots[index].role {
                Role::Value => bits.put_operand(VOP3_SOURCES[index], self.src[index], target)?,
                Role::Tied if self.src[index] != self.dst[0] => return None,
                _ if target.has(Feature::UnusedSourcesAreZero) => {
                    bits.put(VOP3_SOURCES[index], Operand::INT0)?
                }
                _ => {}
            }
        }
        if self.neg | self.abs != 0 {
            bits.put_masked(VOP3_NEG, self.neg, encoding.traits.neg_mask())?;
            bits.put_masked(VOP3_ABS, self.abs, encoding.traits.abs_mask())?;
        }
        Some(())
    }

    #[inline(always)]
    fn packed(&self, mut bits: Bits, encoding: &Encoding, target: &Target) -> Option<Bits> {
        if encoding.is(Flags::MAI | Flags::MFMA | Flags::WMMA) || encoding.has(Traits::MATRIX_SCALE) {
            return None;
        }
        bits.put_vgpr(VOP3_VDST, self.dst[0])?;
        self.long_sources(&mut bits, encoding, target)?;
        let chosen =
            if encoding.has(Traits::OP_SEL) { (1 << encoding.shape().source_count()) - 1 } else { 0 };
        bits.put_masked(OP_SEL, self.op_sel, chosen)?;
        // Where `op_sel_hi` has no meaning, it is encoded as ones.
        let high = self.op_sel_hi | !chosen;
        bits.put(OP_SEL_HI[0], high & 0b11)?;
        bits.put(OP_SEL_HI[1], high >> 2 & 1)?;
        Some(bits)
    }

    #[inline(always)]
    fn scalar(&self, mut bits: Bits, encoding: &Encoding, target: &Target) -> Option<Bits> {
        let shape = encoding.shape();
        if shape.dst[0].is_value() {
            bits.put_operand(SDST, self.dst[0], target)?;
        }
        for (index, field) in [SSRC, SSRC.after(SSRC.width)].into_iter().enumerate() {
            match shape.src[index].role {
                Role::Value => bits.put_operand(field, self.src[index], target)?,
                Role::Absent => {}
                _ => return None,
            }
        }
        (shape.src[2].role == Role::Absent).then_some(bits)
    }

    #[inline(always)]
    fn control(&self, mut bits: Bits, encoding: &Encoding) -> Option<Bits> {
        bits.put(SIMM16, self.number)?;
        (self.number == 0 || encoding.shape().src[0].role != Role::Absent).then_some(bits)
    }

    #[inline(always)]
    fn ds(&self, mut bits: Bits, encoding: &Encoding) -> Option<Bits> {
        let shape = encoding.shape();
        bits.put(DS_OFFSETS, self.number)?;
        for (index, field) in DS_DATA.into_iter().enumerate() {
            if shape.src[index].is_value() {
                bits.put_vgpr(field, self.src[index])?;
            }
        }
        if shape.dst[0].is_value() {
            bits.put_vgpr(DS_DST, self.dst[0])?;
        }
        Some(bits)
    }

    /// A load or a store with the default cache policy.
    #[inline(always)]
    fn global(&self, mut bits: Bits, encoding: &Encoding, target: &Target) -> Option<Bits> {
        let fields = flat_fields(target);
        let [vaddr, data, saddr] = self.src;
        if encoding.is(Flags::ATOMIC | Flags::ACCESSES_LDS)
            || !target.offset_range(self.op).contains(&(self.number as i32))
        {
            return None;
        }
        bits.put(fields.offset, self.number & fields.offset.max())?;
        bits.put_vgpr(fields.vaddr, vaddr)?;
        match saddr {
            NONE if target.generation() < Generation::Gfx10 => bits.put(fields.saddr, SADDR_OFF)?,
            NONE => bits.put_operand(fields.saddr, Operand::NULL, target)?,
            _ => bits.put_operand(fields.saddr, saddr, target)?,
        }
        if encoding.shape().dst[0].is_value() {
            bits.put_vgpr(fields.dst, self.dst[0])?;
        } else {
            bits.put_vgpr(fields.data, data)?;
        }
        encoding.shape().src[0].is_value().then_some(bits)
    }
}
