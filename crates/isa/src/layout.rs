//! What an instruction's operands must look like, given its modifiers.

use crate::{
    CachePolicy, Encoding, Feature, Flags, Form, Format, Immediate, Inst, Role, Slot, Target, Traits, image,
    op,
};

impl Inst {
    /// The policy as encoded: an atomic that returns its old value says so in the lowest bit.
    #[inline]
    pub fn cache_policy(&self) -> CachePolicy {
        if self.atomic_returns() == Some(true) { self.mem.cache | CachePolicy::GLC } else { self.mem.cache }
    }
}

impl Encoding {
    #[inline]
    pub fn has_attribute(&self) -> bool {
        self.is(Flags::INTERP.union(Flags::LDS_DIRECT))
            && self.shape().src[..2].iter().any(|slot| slot.role == Role::Immediate(Immediate::Attr))
    }

    /// The sources of this instruction as half of a pair, where `v_bitop3` has only two.
    pub fn dual_sources(&self) -> &'static [Slot] {
        &self.shape().src[..if self.has(Traits::BITOP3) { 2 } else { 3 }]
    }

    /// Whether a literal may have two words in this form.
    pub fn takes_literal64(&self, form: Form, target: &Target) -> bool {
        target.has(Feature::Literals64)
            && form == Form::Native
            && (self.format.is_short_valu() || self.is(Flags::SALU))
    }

    /// Whether its SDWA form has `dst_sel` and `dst_unused`.
    pub fn sdwa_selects_dst(&self) -> bool {
        let converts_fp8 = matches!(
            self.op,
            op::V_CVT_F32_FP8 | op::V_CVT_F32_BF8 | op::V_CVT_PK_F32_FP8 | op::V_CVT_PK_F32_BF8
        );
        self.format != Format::Vopc && self.shape().dst[0].is_value() && !converts_fp8
    }

    /// The bits of `op_sel` that VOP3 has for this instruction.
    pub fn op_sel_mask(&self, target: &Target) -> u8 {
        let shape = self.shape();
        let halves =
            [shape.src[0], shape.src[1], shape.src[2], shape.dst[0]].map(|slot| self.is_half(slot, target));
        let halves = halves.iter().rev().fold(0, |mask, half| mask << 1 | u8::from(*half));
        let written = match self.op_sel_sources() {
            _ if self.has(Traits::SWAP_CONTROLS) => 3,
            _ if !self.has(Traits::OP_SEL) || !target.has(Feature::Vop3OpSel) => 0,
            _ if self.has(Traits::BYTE_SEL) => {
                if self.is(Flags::READS_DST) {
                    1
                } else {
                    8
                }
            }
            _ if self.is(Flags::CROSS_LANE) => 3,
            _ if self.is(Flags::DOT) => 0b1100,
            sources => 8 | ((1 << sources) - 1),
        };
        halves | written
    }

    /// How many elements of a VOP3 `op_sel` list come before the destination's.
    pub fn op_sel_sources(&self) -> usize {
        // These pick one of four bytes of the result with bits 2 and 3.
        let picks_byte = self.is(Flags::READS_DST)
            && matches!(
                self.op,
                op::V_CVT_SR_FP8_F32
                    | op::V_CVT_SR_BF8_F32
                    | op::V_CVT_SCALEF32_PK_FP4_F32
                    | op::V_CVT_SCALEF32_PK_FP4_F16
                    | op::V_CVT_SCALEF32_PK_FP4_BF16
                    | op::V_CVT_SCALEF32_SR_PK_FP4_F32
                    | op::V_CVT_SCALEF32_SR_PK_FP4_F16
                    | op::V_CVT_SCALEF32_SR_PK_FP4_BF16
            );
        if picks_byte || self.has_attribute() || self.is(Flags::ACCUMULATES) {
            3
        } else {
            self.shape().source_count()
        }
    }

    /// The registers that `dst[0]` must have.
    pub fn result_len(&self, inst: &Inst, target: &Target) -> u8 {
        let slot = self.dst(0, target);
        match self.format {
            _ if !slot.is_value() || inst.mem.lds => 0,
            Format::Mimg | Format::Vimage | Format::Vsample => image::data_len(self, inst, target),
            Format::Mubuf | Format::Mtbuf => self.buffer_data_len(slot, target) + u8::from(inst.mem.tfe),
            _ => slot.len(target),
        }
    }

    fn buffer_data_len(&self, slot: Slot, target: &Target) -> u8 {
        // Unpacked, each 16-bit component has a register of its own.
        match self.op {
            _ if !target.has(Feature::UnpackedD16) => slot.len(target),
            op::BUFFER_LOAD_D16_FORMAT_XY
            | op::BUFFER_STORE_D16_FORMAT_XY
            | op::TBUFFER_LOAD_D16_FORMAT_XY
            | op::TBUFFER_STORE_D16_FORMAT_XY => 2,
            op::BUFFER_LOAD_D16_FORMAT_XYZ
            | op::BUFFER_STORE_D16_FORMAT_XYZ
            | op::TBUFFER_LOAD_D16_FORMAT_XYZ
            | op::TBUFFER_STORE_D16_FORMAT_XYZ => 3,
            op::BUFFER_LOAD_D16_FORMAT_XYZW
            | op::BUFFER_STORE_D16_FORMAT_XYZW
            | op::TBUFFER_LOAD_D16_FORMAT_XYZW
            | op::TBUFFER_STORE_D16_FORMAT_XYZW => 4,
            _ => slot.len(target),
        }
    }

    /// The registers that `src[index]` must have, if it is there at all.
    #[inline(always)]
    pub fn source_len(&self, index: usize, inst: &Inst, target: &Target) -> u8 {
        let slot = self.shape().src[index];
        let mem = &inst.mem;
        match (self.format, index) {
            _ if !slot.is_value() => slot.len(target),
            (Format::Flat | Format::Global, 0) if !inst.src[2].is_none() => 1,
            (Format::Mubuf | Format::Mtbuf, 0) => {
                2 * u8::from(mem.addr64) + u8::from(mem.offen) + u8::from(mem.idxen)
            }
            (Format::Mubuf | Format::Mtbuf, 1) => self.buffer_data_len(slot, target),
            (Format::Mimg | Format::Vimage | Format::Vsample, _) if self.is(Flags::ACCESSES_LDS) => {
                slot.len(target)
            }
            (Format::Mimg | Format::Vimage | Format::Vsample, 0) => image::address_parts(inst, target)[0],
            (Format::Mimg | Format::Vimage | Format::Vsample, 1) => image::data_len(self, inst, target),
            (Format::Vop3p | Format::Scaled, 0 | 1) => {
                let format = match self.op {
                    _ if self.has(Traits::MATRIX_FORMAT) => inst.matrix.format[index],
                    _ if self.is(Flags::MFMA) && !self.has(Traits::ABID) => {
                        [inst.alu.cbsz, inst.alu.blgp][index]
                    }
                    _ => 0,
                };
                // fp8 and bf8 come first, then fp6 and bf6, then fp4.
                slot.len(target) * [8, 8, 6, 6, 4].get(usize::from(format)).unwrap_or(&8) / 8
            }
            _ => slot.len(target),
        }
    }
}
