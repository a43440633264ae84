//! Exports, and the interpolation of a pixel's attributes.

use wavesmith_ir::{self as ir, Intrinsic as I, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::symbol::{ExportTarget, Hwreg};
use wavesmith_isa::{Export, Feature, Generation, Interp, Op};
use wavesmith_support::Result;

use crate::Selector;
use crate::emit::Src;
use crate::modes::Mode;
use crate::value::Piece;
use wavesmith_mir::{Inst, Kind, Marks, Opd, Payload};

/// The parameter that is the attribute's value at the first vertex.
const P0: u8 = 2;
/// The field of the mode register that says how `f16` and `f64` round.
const ROUNDING_16_64: Hwreg = Hwreg { id: 1, offset: 2, size: 2 };
const TO_NEAREST: i32 = 0;
const TOWARD_ZERO: i32 = 3;

impl Selector<'_> {
    /// A constant operand that has to be below `limit`.
    pub(crate) fn small_immediate(&self, value: Value, limit: u64) -> Result<u8> {
        match self.immediate(value)? {
            number if number < limit => Ok(number as u8),
            number => self.unsupported(format_args!("{number}, where an operand has to be below {limit},")),
        }
    }

    fn export(&mut self, value: Value, intrinsic: I, operands: &[Value]) -> Result<()> {
        let compressed = intrinsic == I::EXP_COMPR;
        let [target, enabled, ref sources @ .., done, last] = *operands else { return self.wrong_operands() };
        // The old intrinsic gave a compressed export four sources too, and all were computed.
        let (sources, ignored) =
            sources.split_at(if compressed && sources.len() == 4 { 2 } else { sources.len() });
        for &source in ignored {
            if let piece @ Piece::Unit(_) = self.piece(source, 0) {
                self.push(Inst::pseudo(Kind::Use, Opd::NONE, &[Src::from(piece).opd]));
            }
        }
        if sources.len() != if compressed { 2 } else { 4 }
            || sources.iter().any(|&src| self.ty(src).bits() != 32)
        {
            return self.wrong_operands();
        }
        let row = intrinsic == I::EXP_ROW;
        let is_rdna3 = self.at_least(Generation::Gfx11);
        if compressed && is_rdna3 || row && !is_rdna3 {
            return self.unsupported(format_args!("`llvm.amdgcn.{}`", intrinsic.name()));
        }
        let export = Export {
            target: self.small_immediate(target, 64)?,
            compressed,
            done: self.immediate(done)? != 0,
            valid_mask: !is_rdna3 && self.immediate(last)? != 0,
            row,
        };
        if ExportTarget::decode(export.target, self.target).is_none() {
            return self.unsupported(format_args!("an export to target {}", export.target));
        }
        let enabled = self.immediate(enabled)?;
        let each = 4 / sources.len();
        let mut inst = Inst::new(EXP, Opd::NONE, &[]).with(Payload::Export(export));
        for (slot, &source) in sources.iter().enumerate() {
            if enabled >> (slot * each) & ((1 << each) - 1) != 0 {
                inst.src[slot] = self.vgprs(source);
            }
        }
        inst.marks |= Marks::EFFECT | Marks::ORDERED;
        self.note_write(value);
        if row {
            let row = self.src(last);
            self.push_with_m0(row, inst);
        } else {
            self.push(inst);
        }
        Ok(())
    }

    fn attribute(&self, channel: Value, attribute: Value) -> Result<Interp> {
        let channel = self.small_immediate(channel, 4)?;
        let attribute = self.small_immediate(attribute, 64)?;
        Ok(Interp { attribute, channel, ..Interp::default() })
    }

    /// An instruction that reads an attribute from LDS, not yet emitted.
    fn reading(&mut self, op: Op, attribute: Interp, sources: &[Opd]) -> Inst {
        let Interp { attribute, channel, parameter, high, .. } = attribute;
        Inst::new(op, self.vgpr(1), sources).with(Payload::Interp { attribute, channel, parameter, high })
    }

    /// The two steps of a half's interpolation are defined to round toward zero.
    fn push_rounding_to_zero(&mut self, m0: Src, inst: Inst) {
        let set = |mode: i32| {
            let set = Inst::new(S_SETREG_IMM32_B32, Opd::NONE, &[Opd::int(mode)]);
            Inst { kind: Kind::Control, ..set.with(Payload::Immediate(ROUNDING_16_64.pack())) }
                .marked(Marks::EFFECT | Marks::PINNED)
        };
        if self.code.insts[self.code.blocks.last().map_or(0, |block| block.start as usize)..].last()
            == Some(&set(TO_NEAREST))
        {
            self.code.insts.pop();
        } else {
            self.push(set(TOWARD_ZERO));
        }
        self.push_with_m0(m0, inst);
        self.push(set(TO_NEAREST));
    }

    /// Interpolation up to gfx10, where each step reads its parameters from LDS.
    fn interpolate_from_lds(&mut self, intrinsic: I, operands: &[Value]) -> Result<Opd> {
        let has_few_banks = self.target.has(Feature::LdsBanks16);
        let [ref operands @ .., m0] = *operands else { return self.wrong_operands() };
        let m0 = self.src(m0);
        let inst = match (intrinsic, operands) {
            (I::INTERP_MOV, &[parameter, channel, attribute]) => {
                let parameter = self.small_immediate(parameter, 3)?;
                self.reading(
                    V_INTERP_MOV_F32,
                    Interp { parameter, ..self.attribute(channel, attribute)? },
                    &[],
                )
            }
            (I::INTERP_P1, &[i, channel, attribute]) => {
                // With 16 banks it takes two passes, and the second reads the source again.
                let i = self.vgprs(i);
                let early = if has_few_banks { Marks::EARLY } else { Marks::empty() };
                self.reading(V_INTERP_P1_F32, self.attribute(channel, attribute)?, &[i]).marked(early)
            }
            (I::INTERP_P2, &[partial, j, channel, attribute]) => {
                let sources = [self.vgprs(j), Opd::NONE, Opd::NONE, self.vgprs(partial)];
                self.reading(V_INTERP_P2_ATTR_F32, self.attribute(channel, attribute)?, &sources)
                    .marked(Marks::TIED_3)
            }
            (I::INTERP_P1_F16, &[i, channel, attribute, high]) => {
                let i = self.vgprs(i);
                let whole = self.attribute(channel, attribute)?;
                let half = Interp { high: self.immediate(high)? != 0, ..whole };
                if has_few_banks {
                    let first = self.reading(V_INTERP_MOV_F32, Interp { parameter: P0, ..whole }, &[]);
                    self.push_with_m0(m0, first);
                    self.reading(V_INTERP_P1LV_F16, half, &[i, Opd::NONE, first.dst[0]])
                } else {
                    self.reading(V_INTERP_P1LL_F16, half, &[i])
                }
            }
            (I::INTERP_P2_F16, &[partial, j, channel, attribute, high]) => {
                let half = Interp { high: self.immediate(high)? != 0, ..self.attribute(channel, attribute)? };
                let sources = [self.vgprs(j), Opd::NONE, self.vgprs(partial)];
                self.reading(V_INTERP_P2_F16, half, &sources)
            }
            _ => return self.wrong_operands(),
        };
        if matches!(intrinsic, I::INTERP_P1_F16 | I::INTERP_P2_F16) {
            self.push_rounding_to_zero(m0, inst);
        } else {
            self.push_with_m0(m0, inst);
        }
        Ok(inst.dst[0])
    }

    /// From gfx11 on, an attribute's three parameters go to the lanes of each quad, active or not.
    fn load_direct(&mut self, operands: &[Value], is_parameter: bool) -> Result<Opd> {
        let (op, attribute, m0) = match (is_parameter, operands) {
            (true, &[channel, attribute, m0]) => (LDS_PARAM_LOAD, self.attribute(channel, attribute)?, m0),
            (false, &[m0]) => (LDS_DIRECT_LOAD, Interp::default(), m0),
            _ => return self.wrong_operands(),
        };
        let m0 = self.sgprs(m0);
        if !is_parameter {
            // It takes another way to LDS than stores do.
            self.wait(wavesmith_mir::Waits::LDS_WRITES);
        }
        self.switch_mode(self.widened.mode.max(Mode::WholeQuad));
        // The counter of exports counts it too.
        let load = Inst { kind: Kind::Export, ..self.reading(op, attribute, &[]) };
        self.push_with_m0(m0.into(), load);
        Ok(load.dst[0])
    }

    /// `halves` are the sources whose half the last operand picks, if there is one.
    fn interpolate_in_registers(&mut self, op: Op, halves: u8, operands: &[Value]) -> Result<Opd> {
        let (sources, op_sel) = match *operands {
            [a, b, c] if halves == 0 => ([a, b, c], 0),
            [a, b, c, high] if halves != 0 => {
                ([a, b, c], if self.immediate(high)? != 0 { halves } else { 0 })
            }
            _ => return self.wrong_operands(),
        };
        let sources = sources.map(|source| self.vgprs(source));
        let inst = Inst { op_sel, ..Inst::new(op, self.vgpr(1), &sources) };
        self.push(inst);
        Ok(inst.dst[0])
    }

    /// Returns whether it knows the intrinsic.
    pub(crate) fn graphics_intrinsic(&mut self, value: Value, inst: &ir::Inst, intrinsic: I) -> Result<bool> {
        let operands = self.body.operands(inst);
        if matches!(intrinsic, I::EXP | I::EXP_COMPR | I::EXP_ROW) {
            return self.export(value, intrinsic, operands).map(|()| true);
        }
        if !(8..=32).contains(&inst.ty.bits()) || operands.iter().any(|&operand| self.ty(operand).bits() > 32)
        {
            return Ok(false);
        }
        let result = match intrinsic {
            I::INTERP_MOV | I::INTERP_P1 | I::INTERP_P2 | I::INTERP_P1_F16 | I::INTERP_P2_F16 => {
                self.interpolate_from_lds(intrinsic, operands)
            }
            I::LDS_PARAM_LOAD | I::LDS_DIRECT_LOAD => {
                self.load_direct(operands, intrinsic == I::LDS_PARAM_LOAD)
            }
            I::INTERP_INREG_P10 => self.interpolate_in_registers(V_INTERP_P10_F32, 0, operands),
            I::INTERP_INREG_P2 => self.interpolate_in_registers(V_INTERP_P2_F32, 0, operands),
            I::INTERP_INREG_P10_F16 => self.interpolate_in_registers(V_INTERP_P10_F16_F32, 0b101, operands),
            I::INTERP_INREG_P2_F16 => self.interpolate_in_registers(V_INTERP_P2_F16_F32, 0b001, operands),
            I::INTERP_P10_RTZ_F16 => self.interpolate_in_registers(V_INTERP_P10_RTZ_F16_F32, 0b101, operands),
            I::INTERP_P2_RTZ_F16 => self.interpolate_in_registers(V_INTERP_P2_RTZ_F16_F32, 0b001, operands),
            _ => return Ok(false),
        }?;
        self.bind(value, result);
        Ok(true)
    }
}
