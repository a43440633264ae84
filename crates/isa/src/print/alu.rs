//! Scalar and vector ALU instructions as text.

use super::Printer;
use crate::symbol::{self, DppControl};
use crate::{
    AluMods, Encoding, Feature, Flags, Form, Format, Generation, Immediate, Operand, OperandType, Role, Slot,
    Traits,
};

/// The modifiers that wrap one source.
#[derive(Clone, Copy)]
struct Wrappers {
    neg: bool,
    abs: bool,
    sext: bool,
}

impl Printer<'_> {
    pub(super) fn scalar(&mut self) {
        let inst = self.inst;
        let shape = self.encoding.shape();
        // `s_setreg` names the hardware register first, as the destination that it is.
        let sets_hwreg = shape.src[1].role == Role::Immediate(Immediate::Hwreg);
        if shape.dst[0].is_value() {
            self.register(inst.dst[0]);
        }
        for index in if sets_hwreg { [1, 0, 2] } else { [0, 1, 2] } {
            let slot = shape.src[index];
            let src = inst.src[index];
            match slot.role {
                Role::Absent | Role::Tied => {}
                Role::Immediate(syntax) => self.immediate(syntax, inst.imm as u16),
                Role::Literal if sets_hwreg => self.small_literal(),
                Role::Value | Role::Literal => {
                    self.next();
                    self.value(src, slot);
                }
            }
        }
    }

    /// `s_setreg_imm32_b32`'s value, which is written like an inline constant when it equals one.
    fn small_literal(&mut self) {
        let literal = self.inst.literal;
        let symbolic = self.substitutes.literal;
        match crate::inline_constant(literal, OperandType::B32, self.target).map(|code| Operand::new(code, 1))
        {
            _ if symbolic.is_some() => self.next().push(symbolic.unwrap_or_default()),
            Some(constant) if constant.inline_integer().is_some() => self.next().operand(constant),
            _ => self.next().hex(literal as u32),
        };
    }

    fn suffix(&self) -> &'static str {
        let encoding = self.encoding;
        let generation = self.target.generation();
        let has_operands = encoding.shape().src[0].role != Role::Absent;
        let has_two_sizes = !matches!(encoding.format, Format::Vop3 | Format::Vop3p)
            && encoding.has_form(Form::Vop3, self.target);
        match self.inst.form {
            Form::Vop3Dpp16 | Form::Vop3Dpp8 => "_e64_dpp",
            Form::Vop3 if has_two_sizes => "_e64",
            _ if !has_operands => "",
            Form::Native if has_two_sizes && !encoding.has(Traits::BARE) => "_e32",
            Form::Sdwa if encoding.format != Format::Vopc || generation > Generation::Gfx8 => "_sdwa",
            Form::Dpp16 | Form::Dpp8 if encoding.format != Format::Vopc => "_dpp",
            _ => "",
        }
    }

    /// `.l` or `.h`, where the target writes them or only they can say which half is meant.
    fn half(&mut self, operand: Operand, slot: Slot, op_sel_bit: u8) {
        if operand.is_vgpr() && self.encoding.is_half(slot, self.target) {
            let op_sel = self.inst.alu.op_sel;
            let short = matches!(self.inst.form, Form::Native | Form::Dpp16 | Form::Dpp8)
                && self.encoding.format.is_short_valu();
            if self.target.has(Feature::True16)
                || self.encoding.has(Traits::NEEDS_TRUE16)
                || op_sel != 0 && (short || !self.encoding.has(Traits::OP_SEL))
            {
                self.text.push(if op_sel >> op_sel_bit & 1 != 0 { ".h" } else { ".l" });
            }
        }
    }

    fn wrapped_source(
        &mut self,
        operand: Operand,
        slot: Slot,
        index: u8,
        Wrappers { neg, abs, sext }: Wrappers,
    ) {
        if !(neg || abs || sext) {
            self.next();
            self.value(operand, slot);
            return self.half(operand, slot, index);
        }
        // A minus sign before a number would be read as part of it.
        let constant = operand.is_inline_constant() || operand.is_literal();
        let (open, close) = match (neg, abs) {
            _ if sext => ("sext(", ")"),
            (_, false) if constant => ("neg(", ")"),
            (_, false) => ("-", ""),
            (false, true) => ("|", "|"),
            (true, true) => ("-|", "|"),
        };
        self.next().push(open);
        self.value(operand, slot);
        self.half(operand, slot, index);
        self.text.push(close);
    }

    pub(super) fn vector(&mut self) {
        let inst = self.inst;
        let encoding = self.encoding;
        let suffix = self.suffix();
        self.text.push(suffix);
        for index in 0..2 {
            let slot = encoding.dst(index, self.target);
            if slot.is_value() {
                self.register(inst.dst[index]);
                self.half(inst.dst[index], slot, 3);
            }
        }
        let packed = matches!(encoding.format, Format::Vop3p | Format::Scaled);
        let (neg, abs) =
            if packed && !encoding.is(Flags::MIX) { (0, 0) } else { (inst.alu.neg, inst.alu.abs) };
        let sext = if inst.form == Form::Sdwa { inst.sdwa.sext } else { neg & encoding.traits.sext_mask() };
        let sources = inst.src[..3].iter().chain(&inst.matrix.scale);
        for (index, (slot, src)) in (0..).zip(encoding.shape().src.iter().zip(sources)) {
            let [neg, abs, sext] = [neg, abs, sext].map(|mask| mask >> index & 1 != 0);
            match slot.role {
                Role::Absent => break,
                Role::Tied => {}
                Role::Immediate(syntax) => self.immediate(syntax, 0),
                Role::Value | Role::Literal => {
                    self.wrapped_source(*src, *slot, index, Wrappers { neg, abs, sext })
                }
            }
        }
        match encoding.format {
            _ if packed => self.packed_modifiers(),
            Format::Ldsdir => self.direct_waits(),
            _ => self.modifiers(),
        }
        match inst.form {
            Form::Sdwa => self.sdwa(),
            Form::Dpp16 | Form::Vop3Dpp16 => self.dpp16(),
            Form::Dpp8 | Form::Vop3Dpp8 => {
                _ = self.text.list("dpp8", inst.dpp.ctrl, 3, 8).nonzero("fi", inst.dpp.fetch_inactive)
            }
            _ => {}
        }
    }

    fn modifiers(&mut self) {
        let alu = self.inst.alu;
        let format = self.encoding.format;
        if alu == AluMods::default() && !self.encoding.is(Flags::INTERP) {
            return;
        }
        self.text.flag("high", self.inst.interp.high);
        self.truth_table();
        if format != Format::Vinterp {
            self.op_sel();
        }
        self.text
            .nonzero("byte_sel", alu.byte_sel)
            .nonzero("scale_sel", alu.scale_sel)
            .flag("clamp", alu.clamp);
        self.text.push(["", " mul:2", " mul:4", " div:2"][usize::from(alu.omod & 3)]);
        if format == Format::Vinterp {
            self.op_sel();
            self.text.key("wait_exp").decimal(self.inst.interp.wait);
        }
    }

    fn truth_table(&mut self) {
        match self.inst.alu.bitop3 {
            0 => {}
            table @ 1..=10 => _ = self.text.key("bitop3").decimal(table),
            table => _ = self.text.key("bitop3").hex(table),
        }
    }

    fn op_sel(&mut self) {
        let op_sel = self.inst.alu.op_sel;
        let encoding = self.encoding;
        let short = encoding.format.is_short_valu()
            && matches!(self.inst.form, Form::Native | Form::Dpp16 | Form::Dpp8);
        if op_sel == 0 || short {
        } else if encoding.has(Traits::SWAP_CONTROLS) {
            self.text.nonzero("bound_ctrl", op_sel >> 1).nonzero("fi", op_sel & 1);
        } else if encoding.is(Flags::CROSS_LANE) {
            self.text.list("op_sel", op_sel, 1, 2);
        } else {
            let sources = encoding.op_sel_sources();
            let has_dst = !encoding.is(Flags::COMPARE);
            self.text.list("op_sel", op_sel & 7 | op_sel >> 3 << sources, 1, sources + usize::from(has_dst));
        }
    }

    fn packed_modifiers(&mut self) {
        let alu = self.inst.alu;
        let matrix = self.inst.matrix;
        let encoding = self.encoding;
        let text = &mut self.text;
        let count = encoding.shape().source_count();
        if encoding.has(Traits::OP_SEL) {
            let usual = if encoding.is(Flags::MIX) { 0 } else { (1 << count) - 1 };
            if alu.op_sel != 0 {
                text.list("op_sel", alu.op_sel, 1, count);
            }
            if alu.op_sel_hi != usual {
                text.list("op_sel_hi", alu.op_sel_hi, 1, count);
            }
        }
        text.nonzero("cbsz", alu.cbsz).nonzero("abid", alu.abid);
        if encoding.has(Traits::BLGP_NEG) && alu.blgp != 0 {
            text.list("neg", alu.blgp, 1, 3);
        } else {
            text.nonzero("blgp", alu.blgp);
        }
        if encoding.has(Traits::MATRIX_FORMAT | Traits::MATRIX_SCALE) {
            let choices: [(_, _, &[_]); 3] = [
                (["matrix_a_fmt", "matrix_b_fmt"], matrix.format, &symbol::MATRIX_FORMATS),
                (["matrix_a_scale", "matrix_b_scale"], matrix.scale_row, &symbol::MATRIX_SCALE_ROWS),
                (
                    ["matrix_a_scale_fmt", "matrix_b_scale_fmt"],
                    matrix.scale_format,
                    &symbol::MATRIX_SCALE_FORMATS,
                ),
            ];
            for (keys, values, names) in choices {
                for (key, value) in keys.into_iter().zip(values).filter(|(_, value)| *value != 0) {
                    text.key(key).choice(names, value);
                }
            }
        }
        text.nonzero("index_key", matrix.index_key);
        text.flag("matrix_a_reuse", matrix.reuse[0]).flag("matrix_b_reuse", matrix.reuse[1]);
        for (name, mask) in [("neg_lo", alu.neg), ("neg_hi", alu.abs)] {
            if mask != 0 && !encoding.is(Flags::MIX) {
                text.list(name, mask, 1, count);
            }
        }
        text.flag("clamp", alu.clamp);
    }

    fn direct_waits(&mut self) {
        let interp = self.inst.interp;
        if self.target.generation() >= Generation::Gfx12 {
            self.text
                .key("wait_va_vdst")
                .decimal(interp.wait)
                .key("wait_vm_vsrc")
                .decimal(interp.wait_vm_vsrc);
        } else {
            self.text.key("wait_vdst").decimal(interp.wait);
        }
    }

    fn sdwa(&mut self) {
        let sdwa = self.inst.sdwa;
        if self.encoding.sdwa_selects_dst() {
            self.text.key("dst_sel").choice(&symbol::SDWA_SELECTS, sdwa.dst_sel);
            self.text.key("dst_unused").choice(&symbol::SDWA_UNUSED, sdwa.dst_unused);
        }
        for (name, select) in
            ["src0_sel", "src1_sel"].iter().zip(sdwa.src_sel).take(self.encoding.shape().source_count())
        {
            self.text.key(name).choice(&symbol::SDWA_SELECTS, select);
        }
    }

    fn dpp16(&mut self) {
        let dpp = self.inst.dpp;
        let text = &mut self.text;
        match DppControl::unpack(dpp.ctrl).map(|control| (control, control.spelling(self.target))) {
            Some((DppControl::QuadPerm(lanes), (name, _))) => text.list(name, lanes, 2, 4),
            Some((_, (name, Some(number)))) => text.key(name).decimal(number),
            Some((_, (name, None))) => text.flag(name, true),
            None => text.key("dpp_ctrl").hex(dpp.ctrl),
        };
        text.key("row_mask").hex(dpp.row_mask).key("bank_mask").hex(dpp.bank_mask);
        text.nonzero("bound_ctrl", dpp.bound_ctrl).nonzero("fi", dpp.fetch_inactive);
    }

    pub(super) fn dual(&mut self) {
        let x = self.inst;
        let y = &self.inst.dual;
        self.dual_half(self.encoding, x.dst[0], &x.src, x.alu.neg);
        self.text.push(" :: ");
        if let Some(encoding) = self.target.instruction_set().encoding(y.op) {
            self.dual_half(encoding, y.dst, &y.src, y.neg);
        }
        self.truth_table();
    }

    fn dual_half(&mut self, encoding: &Encoding, dst: Operand, src: &[Operand], neg: u8) {
        self.text.push(encoding.dual_mnemonic());
        self.has_operand = false;
        self.register(dst);
        for (index, (slot, src)) in (0..).zip(encoding.dual_sources().iter().zip(src)) {
            let implied = slot.ty == OperandType::Mask && !self.inst.dual.wide;
            if matches!(slot.role, Role::Value | Role::Literal) && !implied {
                self.wrapped_source(
                    *src,
                    *slot,
                    index,
                    Wrappers { neg: neg >> index & 1 != 0, abs: false, sext: false },
                );
            }
        }
    }
}
