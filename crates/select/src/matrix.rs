//! Matrix multiplies. The result is tied to the accumulator, so that coalescing keeps it in place.

use wavesmith_ir::{self as ir, Intrinsic, Type, Value};
use wavesmith_isa::op::{
    V_MFMA_F32_16X16X128_F8F6F4, V_MFMA_F32_32X32X64_F8F6F4, V_MFMA_SCALE_F32_32X32X64_F8F6F4,
    V_WMMA_BF16F32_16X16X32_BF16,
};
use wavesmith_isa::{Accepts, Feature, Flags, Format, Op, Traits, inline_constant};
use wavesmith_support::Result;

use crate::Selector;
use crate::value::{Piece, Pieces};
use wavesmith_mir::{Bank, Inst, Kind, Marks, Opd, Payload, WmmaControls};

fn mfma_controls([cbsz, abid, blgp]: [u64; 3]) -> Payload {
    Payload::Mfma { cbsz: cbsz as u8 & 7, abid: abid as u8 & 15, blgp: blgp as u8 & 7 }
}

fn wmma_controls(machine: &Inst) -> WmmaControls {
    if let Payload::Wmma(controls) = machine.payload { controls } else { WmmaControls::default() }
}

impl Selector<'_> {
    /// Every target takes the mnemonic that is the intrinsic's name, with or without an underscore
    /// before the operands' type.
    fn op_named(&mut self, intrinsic: Intrinsic) -> Option<Op> {
        if let Some((_, op)) = self.t.last_named.filter(|last| last.0 == intrinsic) {
            return Some(op);
        }
        let name = format!("v_{}", intrinsic.name().trim_end_matches(".tied").replace('.', "_"));
        let op = self
            .target
            .instruction_set()
            .by_mnemonic(&name)
            .map(|encoding| encoding.op)
            .or_else(|| Op::spelled(&name).next())?;
        self.t.last_named = Some((intrinsic, op));
        Some(op)
    }

    /// Returns whether it knows the intrinsic.
    pub(crate) fn matrix_intrinsic(
        &mut self,
        value: Value,
        inst: &ir::Inst,
        intrinsic: Intrinsic,
    ) -> Result<bool> {
        let family = intrinsic.name().split_once('.').map_or("", |(family, _)| family);
        if !matches!(family, "mfma" | "smfmac" | "wmma" | "swmmac") {
            return Ok(false);
        }
        let Some(op) = self.op_named(intrinsic).filter(|&op| self.target.supports(op)) else {
            return Ok(false);
        };
        let mut machine = Inst::new(op, Opd::NONE, &[]).marked(Marks::CONVERGENT | Marks::EARLY);
        let operands = self.body.operands(inst);
        let mut scales = None;
        let [a, b, c, index] = match (family, operands) {
            _ if self.target.has(Feature::Gfx1250Insts) => {
                match self.modified_operands(&mut machine, operands)? {
                    Some(operands) => operands,
                    None => return Ok(false),
                }
            }
            ("mfma", &[a, b, c, cbsz, abid, blgp]) => {
                machine.payload =
                    mfma_controls([self.immediate(cbsz)?, self.immediate(abid)?, self.immediate(blgp)?]);
                [a, b, c, Value::NONE]
            }
            ("mfma", &[a, b, c, a_format, b_format, a_byte, a_scale, b_byte, b_scale]) => {
                machine.payload = mfma_controls([self.immediate(a_format)?, 0, self.immediate(b_format)?]);
                scales = self.scales(
                    &mut machine,
                    [a_scale, b_scale],
                    [self.immediate(a_byte)?, self.immediate(b_byte)?],
                );
                [a, b, c, Value::NONE]
            }
            ("smfmac", &[a, b, c, index, cbsz, abid]) => {
                machine.payload = mfma_controls([self.immediate(cbsz)?, self.immediate(abid)?, 0]);
                [a, b, c, index]
            }
            (_, &[a_signed, a, b_signed, b, c, ref rest @ ..]) if self.ty(a_signed) == Type::I1 => {
                machine.neg = (self.immediate(a_signed)? | self.immediate(b_signed)? << 1) as u8;
                if rest.last().is_some_and(|&clamps| self.body.constant(clamps) == Some(1)) {
                    machine.marks |= Marks::CLAMP;
                }
                [
                    a,
                    b,
                    c,
                    if family == "swmmac" { *rest.first().unwrap_or(&Value::NONE) } else { Value::NONE },
                ]
            }
            ("swmmac", &[a, b, c, index]) => [a, b, c, index],
            ("wmma", &[a, b, c]) => [a, b, c, Value::NONE],
            ("wmma", &[a, b, c, high]) => {
                if self.immediate(high)? != 0 && !self.target.has(Feature::Wmma128b) {
                    machine.op_sel = 1 << 2;
                }
                [a, b, c, Value::NONE]
            }
            _ => return self.wrong_operands(),
        };
        for (slot, operand) in [a, b].into_iter().enumerate() {
            machine.src[slot] = self.matrix_operand(&machine, slot, operand)?;
        }
        let dst = self.accumulate(&mut machine, c, index, intrinsic.name().ends_with(".tied"))?;
        if inst.ty.dwords() != dst.len() {
            return self.wrong_operands();
        }
        if family == "wmma"
            && !self.target.has(Feature::Gfx1250Insts)
            && self.target.traits(op).contains(Traits::OP_SEL)
        {
            machine.op_sel_hi = 0b111;
        }
        match scales {
            // They have no slot, so they are named on both sides, to be waited for and kept.
            Some(scales) => self.push_glued(&[scales, machine, scales]),
            None => self.push(machine),
        }
        self.bind(value, dst);
        Ok(true)
    }

    /// The operands of gfx1250's multiplies, which come with modifiers and with hints that are dropped.
    fn modified_operands(
        &mut self,
        machine: &mut Inst,
        mut operands: &[Value],
    ) -> Result<Option<[Value; 4]>> {
        if self.target.format(machine.op) == Some(Format::Scaled) {
            let [ref factors @ .., a_row, a_format, a, b_row, b_format, b, _, _] = *operands else {
                return Ok(None);
            };
            self.add_scales(machine, [[a_row, a_format, a], [b_row, b_format, b]])?;
            operands = factors;
        }
        let is = |operand: Value, ty: Type| self.ty(operand) == ty;
        let is_sparse = machine.op.is(Flags::READS_DST);
        let mut index = Value::NONE;
        let (signs, [a, b, c], modifier) = match *operands {
            [a, b, c, own, _, _] if is_sparse => {
                index = own;
                (0, [a, b, c], 0)
            }
            [a_sign, a, b_sign, b, c, own, _, _, ref clamps @ ..] if is_sparse => {
                index = own;
                machine
                    .marks
                    .set(Marks::CLAMP, clamps.iter().any(|&flag| self.body.constant(flag) == Some(1)));
                (self.immediate(a_sign)? | self.immediate(b_sign)? << 1, [a, b, c], 0)
            }
            _ if is_sparse => return Ok(None),
            [a_format, a, b_format, b, modifier, c]
                if self.target.traits(machine.op).contains(Traits::MATRIX_FORMAT) =>
            {
                let format = [self.immediate(a_format)? as u8 & 7, self.immediate(b_format)? as u8 & 7];
                machine.payload = Payload::Wmma(WmmaControls { format, ..wmma_controls(machine) });
                (0, [a, b, c], self.immediate(modifier)?)
            }
            [a_sign, a, b_sign, b, modifier, c, _, _] if is(a_sign, Type::I1) && is(modifier, Type::I16) => {
                (self.immediate(a_sign)? | self.immediate(b_sign)? << 1, [a, b, c], self.immediate(modifier)?)
            }
            [a_sign, a, b_sign, b, c, _, _, ref clamps @ ..] if is(a_sign, Type::I1) => {
                machine
                    .marks
                    .set(Marks::CLAMP, clamps.iter().any(|&flag| self.body.constant(flag) == Some(1)));
                (self.immediate(a_sign)? | self.immediate(b_sign)? << 1, [a, b, c], 0)
            }
            [a, b, modifier, c, ..] if is(modifier, Type::I16) => (0, [a, b, c], self.immediate(modifier)?),
            _ => return Ok(None),
        };
        let negates_halves = self.ty(a).is_float() && self.ty(a).element_bits() == 16;
        machine.neg = (signs | (modifier & 1) << 2) as u8;
        machine.abs = (if negates_halves { signs } else { 0 } | (modifier & 2) << 1) as u8;
        Ok(Some([a, b, c, index]))
    }

    /// The scales of both factors go side by side into `src[3]`.
    fn add_scales(&mut self, machine: &mut Inst, scales: [[Value; 3]; 2]) -> Result<()> {
        let mut pieces = Pieces::new();
        let len = if machine.op.name().contains("scale16") { 2 } else { 1 };
        let mut controls = wmma_controls(machine);
        for (factor, [row, format, scale]) in scales.into_iter().enumerate() {
            if self.ty(scale).bits() != 32 * len {
                return self.wrong_operands();
            }
            controls.scale_row[factor] = self.immediate(row)? as u8 & 1;
            controls.scale_format[factor] = self.immediate(format)? as u8 & 3;
            pieces.extend(self.pieces(scale));
        }
        machine.payload = Payload::Wmma(controls);
        machine.src[3] = self.gather(&pieces, Bank::Vector);
        Ok(())
    }

    /// The use of a scaled MFMA's scales; without any, `machine` becomes the plain instruction.
    fn scales(&mut self, machine: &mut Inst, scales: [Value; 2], bytes: [u64; 2]) -> Option<Inst> {
        if scales.iter().all(|&scale| self.body.constant(scale) == Some(0)) {
            let is_large = machine.op == V_MFMA_SCALE_F32_32X32X64_F8F6F4;
            machine.op = if is_large { V_MFMA_F32_32X32X64_F8F6F4 } else { V_MFMA_F32_16X16X128_F8F6F4 };
            return None;
        }
        machine.op_sel = (bytes[0] & 1 | (bytes[1] & 1) << 1) as u8;
        machine.op_sel_hi = (bytes[0] >> 1 & 1 | bytes[1] & 2) as u8;
        Some(Inst::pseudo(Kind::Use, Opd::NONE, &scales.map(|scale| self.vgprs(scale))))
    }

    fn matrix_operand(&mut self, machine: &Inst, slot: usize, operand: Value) -> Result<Opd> {
        let mut len = u32::from(self.target.src_len(machine.op, slot));
        if machine.op.name().ends_with("f8f6f4") {
            // 8, 6 or 4 bits an element, by the format.
            let formats = match machine.payload {
                Payload::Mfma { cbsz, blgp, .. } => [cbsz, blgp],
                _ => wmma_controls(machine).format,
            };
            len = len / 8 * [8, 8, 6, 6, 4, 4, 4, 4][usize::from(formats.get(slot).copied().unwrap_or(0))];
        } else if self.ty(operand).dwords() != len {
            return self.wrong_operands();
        }
        if self.ty(operand).dwords() < len {
            self.wrong_operands()
        } else {
            Ok(self.shared_vgprs(operand).part(0, len))
        }
    }

    /// Gives `machine` its accumulator and its destination, which it returns.
    fn accumulate(
        &mut self,
        machine: &mut Inst,
        c: Value,
        index: Value,
        keeps_other_half: bool,
    ) -> Result<Opd> {
        let encoding = self.target.encoding(machine.op).expect("the target has the instruction");
        let bank =
            if encoding.shape().dst[0].accepts == Accepts::AGPR { Bank::Accumulator } else { Bank::Vector };
        let len = u32::from(self.target.dst_len(machine.op, 0));
        let pieces = self.pieces(c);
        // One multiply narrows its result.
        let narrows = machine.op == V_WMMA_BF16F32_16X16X32_BF16;
        let c_len = len << u32::from(narrows);
        if pieces.len() != c_len as usize || machine.op.is(Flags::READS_DST) != index.is_some() {
            return self.wrong_operands();
        }
        machine.dst[0] = self.code.tuple(bank, len);
        let slot = encoding.shape().src[2];
        let is_zero = pieces.iter().all(|&piece| matches!(piece, Piece::ZERO | Piece::Undef));
        let takes_constant = slot.accepts.contains(Accepts::INLINE)
            && !keeps_other_half
            && !self.target.has(Feature::MfmaInlineLiteralBug);
        if index.is_some() {
            // An instruction with a wider index than the intrinsic's gets zeros above it.
            let mut index = self.pieces(index);
            index.resize(self.target.src_len(machine.op, 2).into(), Piece::ZERO);
            machine.src[2] = self.gather(&index, Bank::Vector);
            machine.src[3] = self.in_bank(c, bank);
            machine.marks |= Marks::TIED_3;
        } else if let Some(code) =
            inline_constant(0, slot.ty, self.target).filter(|_| is_zero && takes_constant)
        {
            machine.src[2] = Opd::physical(code, c_len);
        } else {
            machine.src[2] = self.in_bank(c, bank);
            machine.marks.set(Marks::TIED_2, !narrows);
        }
        Ok(machine.dst[0])
    }
}
