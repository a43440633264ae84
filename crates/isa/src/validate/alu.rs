//! Rules for scalar and vector ALU instructions.

use super::{Checker, Result, require};
use crate::Generation::*;
use crate::Place::{Dst, Modifier, Src, Whole};
use crate::symbol::{self, DppControl};
use crate::{
    Accepts, EncodeError, Feature, Flags, Form, Format, Op, Operand, Role, Slot, Target, Traits, op,
};

/// How many different scalar registers and literals a vector instruction may read.
#[inline]
pub fn constant_bus_limit(op: Op, target: &Target) -> usize {
    let wide_shift = matches!(op, op::V_LSHLREV_B64 | op::V_LSHRREV_B64 | op::V_ASHRREV_I64);
    if target.generation() < Gfx10 || wide_shift && !target.has(Feature::Gfx1250Insts) { 1 } else { 2 }
}

/// How many different values among `sources` come over the constant bus.
pub(super) fn constant_bus_reads(sources: &[Operand]) -> usize {
    let uses_bus = |src: &Operand| {
        src.is_literal() || src.is_scalar_source() || src.is_scalar_register() && src.code != Operand::NULL
    };
    (0..sources.len())
        .filter(|&index| uses_bus(&sources[index]) && !sources[..index].contains(&sources[index]))
        .count()
}

impl Checker<'_> {
    pub(super) fn alu(&self) -> Result {
        let (inst, encoding) = (self.inst, self.encoding);
        for index in 0..2 {
            let slot = encoding.dst(index, self.target);
            if slot.is_value() {
                self.operand(inst.dst[index], slot.accepts, slot.len(self.target), Dst(index as u8))?;
            }
        }
        let sources = [inst.src[0], inst.src[1], inst.src[2], inst.matrix.scale[0], inst.matrix.scale[1]];
        for (index, slot) in encoding.shape().src.iter().enumerate() {
            match slot.role {
                Role::Absent => break,
                Role::Value => {
                    let len = encoding.source_len(index, inst, self.target);
                    self.operand(sources[index], self.accepted(*slot, index), len, Src(index as u8))?;
                }
                _ => {}
            }
        }
        if !encoding.is(Flags::VALU) {
            let counts_register = encoding.is(Flags::WAIT)
                && encoding.format == Format::Sopk
                && self.target.generation() >= Gfx11;
            require(
                !counts_register || inst.src[0].code == Operand::NULL,
                Src(0),
                "must be null on this target",
            )?;
            let direct = sources.iter().any(|src| src.code == Operand::LDS_DIRECT);
            return require(!direct, Whole, "only a vector instruction can read lds_direct");
        }
        self.constant_bus()?;
        self.lds_direct()?;
        require(inst.interp.parameter < 3, Src(0), EncodeError::OUT_OF_RANGE)?;
        match inst.form {
            Form::Sdwa => self.sdwa(),
            Form::Dpp16 | Form::Vop3Dpp16 => self.dpp16(),
            _ if encoding.is(Flags::MFMA | Flags::WMMA) => self.matrix(),
            _ => Ok(()),
        }
    }

    /// What `src[index]` may be in the instruction's form.
    #[inline]
    fn accepted(&self, slot: Slot, index: usize) -> Accepts {
        let (target, format) = (self.target, self.encoding.format);
        let no_literal = slot.accepts.difference(Accepts::LITERAL);
        match self.inst.form {
            _ if self.encoding.is(Flags::SALU) => slot.accepts,
            Form::Native if format.is_short_valu() => slot.accepts,
            Form::Native | Form::Vop3 if target.has(Feature::Vop3Literal) => slot.accepts,
            Form::Vop3Dpp16 | Form::Vop3Dpp8
                if index == 1 && (self.encoding.is(Flags::MIX) || !target.has(Feature::DppSrc1Sgpr)) =>
            {
                Accepts::VGPR
            }
            Form::Vop3Dpp16 | Form::Vop3Dpp8
                if format == Format::Vop3p && !self.encoding.has(Traits::OP_SEL) =>
            {
                Accepts::VGPR
            }
            _ => no_literal,
        }
    }

    fn constant_bus(&self) -> Result {
        let (inst, encoding) = (self.inst, self.encoding);
        let implied = match encoding.flags {
            flags if flags.contains(Flags::READS_VCC) => {
                Operand::new(Operand::VCC_LO, self.target.mask_len())
            }
            flags if flags.contains(Flags::READS_M0) => Operand::new(Operand::M0, 1),
            _ => Operand::NONE,
        };
        // A constant has the width of its slot only by convention, and a literal is read once.
        let read = |index: usize| match (inst.src[index], encoding.shape().src[index]) {
            (src, slot) if src.is_literal() => Operand::new(src.code, slot.len(self.target)),
            (src, _) if src.is_scalar_source() => Operand::new(src.code, 1),
            (src, _) if inst.op == op::V_WRITELANE_B32 && index == 1 && src.code == Operand::M0 => {
                Operand::NONE
            }
            (src, _) => src,
        };
        let limit = constant_bus_limit(inst.op, self.target);
        let message = match limit {
            1 => "the constant bus carries only one scalar register or literal for this instruction",
            _ => "the constant bus carries only two scalar registers or literals",
        };
        require(constant_bus_reads(&[read(0), read(1), read(2), implied]) <= limit, Whole, message)?;
        let wide_literal = inst.src.iter().any(|src| src.code == Operand::LITERAL64);
        require(
            !wide_literal || encoding.takes_literal64(inst.form, self.target),
            Whole,
            "a 64-bit literal needs a 32-bit encoding",
        )
    }

    fn lds_direct(&self) -> Result {
        let Some(index) = self.inst.src.iter().position(|src| src.code == Operand::LDS_DIRECT) else {
            return Ok(());
        };
        let reversed = self.inst.op.name().contains("subrev")
            || self.inst.op.name().contains("shlrev")
            || self.inst.op.name().contains("shrrev");
        let allowed = index == 0
            && !reversed
            && self.inst.form != Form::Sdwa
            && self.encoding.shape().src[0].len(self.target) == 1;
        require(allowed, Src(index as u8), "cannot be lds_direct")
    }

    fn sdwa(&self) -> Result {
        let (sdwa, alu) = (self.inst.sdwa, self.inst.alu);
        let selects =
            [(sdwa.dst_sel, "dst_sel"), (sdwa.src_sel[0], "src0_sel"), (sdwa.src_sel[1], "src1_sel")];
        for (select, name) in selects {
            require(select <= symbol::SDWA_DWORD, Modifier(name), EncodeError::OUT_OF_RANGE)?;
        }
        require(
            usize::from(sdwa.dst_unused) < symbol::SDWA_UNUSED.len(),
            Modifier("dst_unused"),
            EncodeError::OUT_OF_RANGE,
        )?;
        let floats = self.encoding.traits.neg_mask();
        require((alu.neg | alu.abs) & !floats == 0, Whole, "an integer source takes sext, not neg or abs")?;
        require(sdwa.sext & floats == 0, Whole, "a float source takes neg and abs, not sext")?;
        require(alu.op_sel == 0, Modifier("op_sel"), EncodeError::UNSUPPORTED_HERE)?;
        let whole = !self.encoding.is(Flags::ACCUMULATES)
            || self.encoding.is(Flags::PACKED)
            || sdwa.dst_sel == symbol::SDWA_DWORD;
        require(whole, Modifier("dst_sel"), "must be DWORD in an instruction that accumulates")
    }

    fn dpp16(&self) -> Result {
        let control = DppControl::unpack(self.inst.dpp.ctrl).filter(|control| control.exists(self.target));
        require(control.is_some(), Whole, "this target does not have this DPP control")?;
        let wide = self.inst.dst[0].is_vgpr() && self.inst.dst[0].len > 1 || self.inst.src[0].len > 1;
        let converts_pair = matches!(self.inst.op, op::V_CVT_PK_F32_FP8 | op::V_CVT_PK_F32_BF8);
        let allowed = !wide
            || !self.target.has(Feature::Dpp64)
            || converts_pair
            || matches!(control, Some(DppControl::RowShare(_)));
        require(allowed, Whole, "64-bit DPP can only broadcast a lane to its row")
    }

    fn matrix(&self) -> Result {
        let (inst, encoding) = (self.inst, self.encoding);
        let (dst, addend) = (inst.dst[0], inst.src[2]);
        if encoding.is(Flags::MFMA)
            && !encoding.is(Flags::READS_DST)
            && dst.len > 4
            && !addend.is_inline_constant()
            && addend.code != dst.code
        {
            let overlaps =
                addend.code < dst.code + u16::from(dst.len) && dst.code < addend.code + u16::from(addend.len);
            require(!overlaps, Src(2), "must be the destination or must not overlap it")?;
        }
        if encoding.has(Traits::INDEX_KEY) {
            // The index register has two bits for each pair of elements of a row of A.
            let keys = if self.target.wave_size() == 64
                && inst.src[0].len * 2 <= inst.src[1].len
                && !matches!(inst.op, op::V_SWMMAC_I32_16X16X64_IU4)
            {
                4
            } else {
                2
            };
            require(inst.matrix.index_key < keys, Modifier("index_key"), EncodeError::OUT_OF_RANGE)?;
        }
        let in_agprs = |operand: Operand| operand.is_agpr();
        let mixed = encoding.format != Format::Vop3
            && encoding.shape().src[2].accepts.contains(Accepts::AGPR)
            && (addend.is_vgpr() || addend.is_agpr())
            && in_agprs(addend) != in_agprs(dst);
        require(!mixed, Src(2), "must be in the same register file as the destination")
    }
}
