//! Rules for scalar and vector ALU instructions.

use super::{Checker, Result, require};
use crate::Generation::*;
use crate::Place::{self, Dst, Modifier, Src, Whole};
use crate::symbol::{self, DppControl};
use crate::{
    Accepts, EncodeError, Feature, Flags, Form, Format, Op, Operand, OperandType, Role, Slot, Target, Traits,
    op,
};

/// How many different scalar registers and literals a vector instruction may read.
#[inline]
pub fn constant_bus_limit(op: Op, target: &Target) -> usize {
    let wide_shift = matches!(op, op::V_LSHLREV_B64 | op::V_LSHRREV_B64 | op::V_ASHRREV_I64);
    let needed = if wide_shift { Feature::WideShiftsTakeTwoScalars } else { Feature::TwoScalarSources };
    if target.has(needed) { 2 } else { 1 }
}

/// Whether a scaled conversion takes one scale for each 16 values, and not for each 32.
pub fn scales_blocks_of_16(op: Op, scale_sel: u8) -> bool {
    let is_from_8_bits = matches!(
        op,
        op::V_CVT_SCALE_PK8_F16_FP8
            | op::V_CVT_SCALE_PK8_F16_BF8
            | op::V_CVT_SCALE_PK8_BF16_FP8
            | op::V_CVT_SCALE_PK8_BF16_BF8
            | op::V_CVT_SCALE_PK8_F32_FP8
            | op::V_CVT_SCALE_PK8_F32_BF8
    );
    let block16_bit = if is_from_8_bits { 1 << 3 } else { 1 << 2 };
    scale_sel & block16_bit != 0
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

#[cold]
fn bf16_constant_is_high(place: Place) -> EncodeError {
    let message = "is an inline bf16 constant, whose low half is zero on this target; write it in lit(), \
        or pick its high half with op_sel";
    EncodeError { place, message, affects_every_form: true }
}

impl Checker<'_> {
    pub(super) fn alu(&self) -> Result {
        let inst = self.inst;
        let encoding = self.encoding;
        let shape = self.encoding.shape();
        for (index, slot) in [encoding.dst(0, self.target), shape.dst[1]].into_iter().enumerate() {
            if slot.is_value() {
                self.operand(inst.dst[index], slot.accepts, slot.len(self.target), Dst(index as u8))?;
            }
        }
        let is_matrix = encoding.is(Flags::MFMA | Flags::WMMA);
        let mut others = 0;
        for (index, slot) in shape.src.iter().enumerate().take_while(|(_, slot)| slot.role != Role::Absent) {
            let src = if index < 3 { inst.src[index] } else { inst.matrix.scale[index - 3] };
            let place = Src(index as u8);
            others += usize::from(!src.is_vgpr());
            if slot.is_value() {
                let len = if is_matrix {
                    encoding.source_len(index, inst, self.target)
                } else {
                    slot.len(self.target)
                };
                self.operand(src, self.accepted(*slot, index), len, place)?;
                match src.code {
                    Operand::LDS_DIRECT => self.lds_direct(index)?,
                    // The short encoding cannot pick the high half (llvm/llvm-project#223035).
                    Operand::FLOAT0..=Operand::INV_2PI if slot.ty == OperandType::BF16 => {
                        let is_short = inst.form == Form::Native && encoding.format.is_short_valu();
                        let reads_zero = is_short && self.target.has(Feature::Bf16InlineConstantIsHigh);
                        if reads_zero {
                            return Err(bf16_constant_is_high(place));
                        }
                    }
                    Operand::LITERAL64 => {
                        let wide = matches!(slot.ty, OperandType::B64 | OperandType::F64);
                        require(
                            wide && encoding.takes_literal64(inst.form, self.target),
                            place,
                            "cannot be a 64-bit literal here",
                        )?;
                    }
                    _ => {}
                }
            }
        }
        if encoding.is(Flags::SALU) {
            return self.scalar();
        }
        if others + usize::from(encoding.is(Flags::READS_VCC | Flags::READS_M0)) > 1 {
            self.constant_bus()?;
        }
        if inst.dst[0].code == Operand::M0 {
            require(!encoding.is(Flags::CROSS_LANE), Dst(0), "cannot be m0")?;
        }
        require(inst.interp.attribute <= symbol::LAST_ATTRIBUTE, Whole, "there is no such attribute")?;
        require(inst.interp.parameter < 3, Src(0), EncodeError::OUT_OF_RANGE)?;
        if encoding.has(Traits::SCALE_SEL) && self.target.has(Feature::Block16ConversionBug) {
            require(
                !scales_blocks_of_16(inst.op, inst.alu.scale_sel),
                Modifier("scale_sel"),
                "cannot choose blocks of 16 values on this target",
            )?;
        }
        match inst.form {
            Form::Sdwa => self.sdwa(),
            Form::Dpp16 | Form::Vop3Dpp16 => self.dpp16(),
            _ if is_matrix => self.matrix(),
            _ => Ok(()),
        }
    }

    fn scalar(&self) -> Result {
        let inst = self.inst;
        match inst.op {
            op::S_SET_GPR_IDX_ON | op::S_SET_GPR_IDX_MODE => {
                require(inst.imm < 16, Whole, "there is no such indexing mode")
            }
            _ if self.encoding.format == Format::Sopk
                && self.encoding.is(Flags::WAIT)
                && self.target.generation() >= Gfx11 =>
            {
                require(inst.src[0].code == Operand::NULL, Src(0), "must be null on this target")
            }
            _ => Ok(()),
        }
    }

    /// What `src[index]` may be in the instruction's form.
    #[inline]
    fn accepted(&self, slot: Slot, index: usize) -> Accepts {
        let target = self.target;
        let format = self.encoding.format;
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
        let inst = self.inst;
        let encoding = self.encoding;
        let implied = match encoding.flags {
            flags if flags.contains(Flags::READS_VCC) => Operand::new(Operand::VCC_LO, 2),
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
        require(constant_bus_reads(&[read(0), read(1), read(2), implied]) <= limit, Whole, message)
    }

    fn lds_direct(&self, index: usize) -> Result {
        // These swap their sources, so `lds_direct` would not be the first.
        let reversed = matches!(
            self.inst.op,
            op::V_SUBREV_F16
                | op::V_SUBREV_F32
                | op::V_SUBREV_U16
                | op::V_SUBREV_NC_U32
                | op::V_SUBREV_CO_U32
                | op::V_SUBREV_CO_CI_U32
                | op::V_LSHLREV_B16
                | op::V_LSHLREV_B32
                | op::V_LSHLREV_B64
                | op::V_LSHRREV_B16
                | op::V_LSHRREV_B32
                | op::V_LSHRREV_B64
                | op::V_ASHRREV_I16
                | op::V_ASHRREV_I32
                | op::V_ASHRREV_I64
                | op::V_PK_LSHLREV_B16
                | op::V_PK_LSHRREV_B16
                | op::V_PK_ASHRREV_I16
        );
        let permutes = matches!(self.inst.op, op::V_PERMLANE16_B32 | op::V_PERMLANEX16_B32);
        let fits = self.encoding.shape().src[0].len(self.target) == 1 && !permutes;
        require(
            index == 0 && fits && !reversed && self.inst.form != Form::Sdwa,
            Src(index as u8),
            "cannot be lds_direct",
        )
    }

    fn sdwa(&self) -> Result {
        let sdwa = self.inst.sdwa;
        let alu = self.inst.alu;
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
        let inst = self.inst;
        let encoding = self.encoding;
        let dst = inst.dst[0];
        let addend = inst.src[2];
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
            // A key picks this many bits of the index register in wave32, and half as many in wave64.
            let bits = if inst.op == op::V_SWMMAC_I32_16X16X64_IU4 { 32 } else { 16 };
            let keys = if self.target.has(Feature::WmmaOperandModifiers) && encoding.has(Traits::REUSE) {
                2
            } else {
                self.target.wave_size() as u8 / bits
            };
            require(inst.matrix.index_key < keys, Modifier("index_key"), EncodeError::OUT_OF_RANGE)?;
        }

        let mixed = encoding.shape().src[2].accepts.contains(Accepts::AGPR)
            && (addend.is_vgpr() || addend.is_agpr())
            && addend.is_agpr() != dst.is_agpr();
        require(!mixed, Src(2), "must be in the same register file as the destination")
    }
}
