//! Puts the operands of ALU instructions in their slots, and chooses an encoding.

use wavesmith_isa::{
    Feature, Flags, Form, Format, Generation, Immediate, Inst, Operand, OperandType, Place, Role, Slot,
    Traits, op, symbol, validate_and_encode,
};
use wavesmith_support::{Diagnostic, Result, bail};

use super::mnemonic::{Suffix, find, is_dual};
use super::parser::{Modifier, Parser};
use super::unknown;
use crate::operand::{Argument, Kind, plain_register};

fn is_written(slot: &Slot) -> bool {
    !matches!(slot.role, Role::Absent | Role::Tied)
}

impl Parser<'_, '_> {
    pub(super) fn scalar(&mut self) -> Result<()> {
        let shape = self.encoding.shape();
        let sets_hwreg = shape.src[1].role == Role::Immediate(Immediate::Hwreg);
        let sources = if sets_hwreg { [1, 0, 2] } else { [0, 1, 2] }
            .map(|index| (Place::Src(index), shape.src[usize::from(index)]));
        let mut first = true;
        for (place, slot) in [(Place::Dst(0), shape.dst[0])].into_iter().chain(sources) {
            if slot.role == Role::Tied {
                *self.slot_mut(place, self.start) = self.inst.dst[0];
            }
            if !is_written(&slot) || slot.role == Role::Immediate(Immediate::Optional) && self.cursor.at_end()
            {
                continue;
            }
            if !std::mem::take(&mut first) {
                self.cursor.eat(b',');
            }
            if self.cursor.at_end() {
                return Err(self.cursor.expected("another operand"));
            }
            if let Role::Immediate(syntax) = slot.role {
                self.inst.imm = self.immediate(syntax)?.into();
                continue;
            }
            let loc = self.cursor.loc();
            let argument = match plain_register(self.cursor) {
                Some(register) => Argument::new(Kind::Register(register, None), loc),
                None => self.symbols.argument(self.cursor)?,
            };
            let is_number = !matches!(argument.kind, Kind::Register(..));
            if !(argument.is_plain() || is_number && slot.ty.is_float() && !argument.sext)
                || matches!(argument.kind, Kind::Register(_, Some(_)))
            {
                bail!(loc, "a scalar instruction takes no modifiers");
            }
            *self.slot_mut(place, loc) = self.source(&argument, slot, true)?;
        }
        Ok(())
    }

    pub(super) fn vector(&mut self, suffix: Suffix, out: &mut Vec<u8>) -> Result<()> {
        self.inst.dpp.row_mask = 15;
        self.inst.dpp.bank_mask = 15;
        self.set_defaults();
        self.arguments_and_modifiers()?;
        self.cursor.expect_end()?;
        let long_only = !self.encoding.format.is_short_valu() && self.encoding.format != Format::Vintrp;
        let forms: &[Form] = match (suffix, self.wants.dpp, self.wants.sdwa) {
            (_, Some(_), true) => bail!(self.start, "DPP and SDWA cannot be combined"),
            (Suffix::Dpp, Some(form), _) if !long_only => &[form],
            (Suffix::None | Suffix::Dpp, Some(Form::Dpp8), _) => &[Form::Dpp8, Form::Vop3Dpp8],
            (Suffix::None | Suffix::Dpp, Some(_), _) => &[Form::Dpp16, Form::Vop3Dpp16],
            (Suffix::E64Dpp, Some(Form::Dpp8), _) => &[Form::Vop3Dpp8],
            (Suffix::E64Dpp, Some(_), _) => &[Form::Vop3Dpp16],
            (Suffix::Dpp | Suffix::E64Dpp, None, _) => {
                bail!(self.start, "DPP needs a control, such as row_shr:1")
            }
            (Suffix::Sdwa, None, _) | (Suffix::None, None, true) => &[Form::Sdwa],
            (_, Some(_), _) | (_, _, true) => {
                bail!(self.start, "the modifiers do not belong to the encoding that the suffix names")
            }
            (Suffix::E32, ..) if long_only && self.encoding.format != Format::Ldsdir => &[],
            (Suffix::E32, ..) => &[Form::Native],
            (Suffix::E64, ..) if matches!(self.inst.op, op::V_READLANE_B32 | op::V_WRITELANE_B32) => &[],
            (_, None, false) if long_only => &[Form::Native],
            (Suffix::E64, ..) => &[Form::Vop3],
            (Suffix::None, ..) => &[Form::Native, Form::Vop3, Form::Sdwa],
        };
        self.check_dpp_modifiers()?;
        let encoding = self.encoding;
        let target = self.target;
        let mut failure = None;
        // Trying a form changes these, and the next form starts from what was written.
        let Inst { alu, dpp, sdwa, .. } = *self.inst;
        for &form in forms.iter().filter(|form| encoding.has_form(**form, &target)) {
            self.inst.alu = alu;
            self.inst.dpp = dpp;
            self.inst.sdwa = sdwa;
            self.inst.form = form;
            self.inst.literal = 0;
            self.has_literal = false;
            self.pending = None;
            let error = match self.fill().map(|()| validate_and_encode(self.inst, &target, out)) {
                Ok(Ok(())) => return Ok(()),
                Ok(Err(error)) if error.affects_every_form => {
                    return Err(self.located(error));
                }
                Ok(Err(error)) => Ok(error),
                Err(diagnostic) => Err(diagnostic),
            };
            // Later forms accept more, so their errors are the more useful ones. SDWA is the exception.
            if form != Form::Sdwa || failure.is_none() {
                failure = Some(error);
            }
        }
        Err(match failure {
            Some(Ok(error)) => self.located(error),
            Some(Err(diagnostic)) => diagnostic,
            None => Diagnostic::error(
                self.start,
                format!(
                    "'{}' does not have this encoding on {}",
                    encoding.mnemonic(),
                    target.processor().name
                ),
            ),
        })
    }

    fn set_defaults(&mut self) {
        let encoding = self.encoding;
        let inst = &mut *self.inst;
        inst.sdwa.dst_sel = symbol::SDWA_DWORD;
        inst.sdwa.dst_unused = symbol::SDWA_PRESERVE;
        inst.sdwa.src_sel = [symbol::SDWA_DWORD; 2];
        if encoding.format == Format::Vop3p && encoding.has(Traits::OP_SEL) && !encoding.is(Flags::MIX) {
            inst.alu.op_sel_hi = (1 << encoding.shape().source_count()) - 1;
        }
    }

    /// Puts the arguments in their slots, for the form that `self.inst` has.
    fn fill(&mut self) -> Result<()> {
        let encoding = self.encoding;
        let form = self.inst.form;
        let shape = self.encoding.shape();
        let short =
            encoding.format.is_short_valu() && !matches!(form, Form::Vop3 | Form::Vop3Dpp16 | Form::Vop3Dpp8);
        let [a, b, c, d, e] = shape.src;
        let slots = [encoding.dst(0, &self.target), shape.dst[1], a, b, c, d, e];
        let expected = slots.iter().filter(|slot| is_written(slot)).count();
        let omits_vcc = self.arguments.len() != expected;
        let may_omit_carry = match self.target.generation() {
            Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8 => false,
            Generation::Gfx9 => form == Form::Native && c.ty != OperandType::Mask,
            _ => true,
        };
        let may_omit = short && (!shape.dst[1].is_value() || may_omit_carry);
        if omits_vcc
            && !(may_omit
                && self.arguments.len() + slots.iter().filter(|slot| slot.ty == OperandType::Mask).count()
                    == expected)
        {
            return Err(self.wrong_count(expected));
        }
        if self.wants.long
            && (short || form == Form::Native && encoding.format == Format::Vintrp)
            && form != Form::Sdwa
            || self.wants.op_sel.is_some() && short
        {
            bail!(self.start, "these modifiers need the 64-bit encoding");
        }
        let mut next = 0;
        let mut halves = Halves::default();
        let mut suffixed = 0;
        for (index, &slot) in (0..).zip(&slots) {
            let place = if index < 2 { Place::Dst(index) } else { Place::Src(index - 2) };
            let operand = match slot.role {
                Role::Absent if index < 2 => continue,
                Role::Absent => break,
                Role::Tied => self.inst.dst[0],
                _ if omits_vcc && slot.ty == OperandType::Mask => {
                    Operand::new(Operand::VCC_LO, self.target.mask_len())
                }
                role => {
                    let argument = self.arguments[next];
                    next += 1;
                    // Most operands need none of what follows.
                    if let Kind::Register(register, None) = argument.kind
                        && register.is_vgpr()
                        && argument.is_plain()
                        && slot.is_value()
                        && !slot.ty.is_16_bit()
                    {
                        *self.slot_mut(place, argument.loc) = register;
                        continue;
                    }
                    if let Role::Immediate(_) = role {
                        if argument.kind != Kind::Off {
                            bail!(argument.loc, "expected an attribute such as attr0.x, or p10, p20 or p0");
                        }
                        continue;
                    }
                    suffixed |= halves.note(self, &argument, place, slot)?;
                    *self.slot_mut(place, argument.loc) =
                        self.wrapped_source(&argument, place, slot, short)?;
                    continue;
                }
            };
            *self.slot_mut(place, self.start) = operand;
        }
        self.merge_op_sel(&halves, suffixed)?;
        self.clear_unused();
        Ok(())
    }

    /// Sets the bits of the modifiers around an operand, and gives the operand.
    fn wrapped_source(
        &mut self,
        argument: &Argument,
        place: Place,
        slot: Slot,
        short: bool,
    ) -> Result<Operand> {
        if argument.is_plain() {
            return self.source(argument, slot, false);
        }
        let form = self.inst.form;
        let traits = self.encoding.traits;
        let loc = argument.loc;
        let Place::Src(index @ ..3) = place else { bail!(loc, "this operand takes no modifiers") };
        let has_bits = match self.encoding.format {
            Format::Vop3p | Format::Scaled => self.encoding.is(Flags::MIX),
            _ => !(short && form == Form::Native) && slot.is_value(),
        };
        let bit = 1 << index;
        let is_number = !matches!(argument.kind, Kind::Register(..));
        if argument.sext && form == Form::Sdwa {
            self.inst.sdwa.sext |= bit;
        } else if argument.sext {
            if !has_bits || traits.sext_mask() & bit == 0 {
                bail!(loc, "this operand does not take sext");
            }
            self.inst.alu.neg |= bit;
        } else if has_bits && traits.neg_mask() & bit != 0 {
            self.inst.alu.neg |= u8::from(argument.neg) << index;
            self.inst.alu.abs |= u8::from(argument.abs) << index;
        } else if is_number && (slot.ty.is_float() || traits.neg_mask() & bit != 0) {
            return self.source(argument, slot, true);
        } else {
            bail!(loc, "this operand does not take neg or abs here");
        }
        self.source(argument, slot, false)
    }

    /// Combines an `op_sel` list with the halves that registers name, which are the bits of `suffixed`.
    fn merge_op_sel(&mut self, halves: &Halves, suffixed: u8) -> Result<()> {
        let encoding = self.encoding;
        let high = halves.high;
        self.inst.alu.op_sel |= high;
        if let Some((list, loc)) = self.wants.op_sel {
            let names_halves = suffixed != 0 || self.target.has(Feature::True16) || halves.named.is_none();
            let is_idle_dot =
                encoding.is(Flags::DOT) && list == 0 && encoding.shape().src[0].ty != OperandType::B32;
            if !(encoding.has(Traits::OP_SEL)
                || is_idle_dot
                || names_halves && encoding.op_sel_mask(&self.target) != 0)
            {
                bail!(loc, "'op_sel' is not supported by this instruction on this target");
            }
            let sources = encoding.op_sel_sources();
            let bits = match encoding.format {
                Format::Vop3p | Format::Scaled => list & ((1 << encoding.shape().source_count()) - 1),
                _ if encoding.is(Flags::CROSS_LANE) => list,
                _ => list & ((1 << sources) - 1) | (list >> sources & 1) << 3,
            };
            if (bits ^ high) & suffixed != 0 {
                bail!(loc, "'op_sel' disagrees with the registers' .l and .h");
            }
            self.inst.alu.op_sel |= bits;
        }
        Ok(())
    }

    /// Drops the defaults of forms that were not chosen, so that the instruction equals its decoding.
    fn clear_unused(&mut self) {
        let inst = &mut *self.inst;
        match inst.form {
            Form::Dpp16 | Form::Vop3Dpp16 => {}
            Form::Dpp8 | Form::Vop3Dpp8 => {
                inst.dpp.row_mask = 0;
                inst.dpp.bank_mask = 0;
            }
            _ => inst.dpp = Default::default(),
        }
        if inst.form != Form::Sdwa {
            inst.sdwa = Default::default();
        }
    }

    pub(super) fn dual(&mut self, out: &mut Vec<u8>) -> Result<()> {
        let first = self.encoding;
        self.inst.form = Form::Dual;
        let (dst, src, neg) = self.dual_half()?;
        self.inst.dst[0] = dst;
        self.inst.alu.neg = neg;
        self.inst.src[..3].copy_from_slice(&src);
        let mut names_mask = self.arguments.len() == 4 && first.op == op::V_CNDMASK_B32;
        if !self.cursor.rest().starts_with("::") {
            return Err(self.cursor.expected("'::' and a second instruction"));
        }
        self.cursor.advance(2);
        let loc = self.cursor.loc();
        let name = self.cursor.word("an instruction")?.to_ascii_lowercase();
        if !is_dual(&name) {
            bail!(loc, "expected an instruction that starts with v_dual_");
        }
        self.encoding =
            find(&name, &self.target).ok_or_else(|| unknown::mnemonic(&name, loc, &self.target))?;
        (self.inst.dual.dst, self.inst.dual.src, self.inst.dual.neg) = self.dual_half()?;
        self.cursor.expect_end()?;
        names_mask |= self.arguments.len() == 4 && self.encoding.op == op::V_CNDMASK_B32;
        self.inst.dual.op = self.encoding.op;
        let sizes: &[bool] = match first.op {
            _ if names_mask => &[true],
            _ if !self.target.has(Feature::Vopd3) => &[false],
            first if wavesmith_isa::prefers_wide_pair(first) && self.encoding.op != op::V_CNDMASK_B32 => {
                &[true, false]
            }
            _ => &[false, true],
        };
        let mut result = Ok(());
        for &wide in sizes {
            self.inst.dual.wide = wide;
            result = self.encode(out);
            if result.is_ok() {
                break;
            }
        }
        result
    }

    fn dual_half(&mut self) -> Result<(Operand, [Operand; 3], u8)> {
        self.arguments.clear();
        self.arguments_and_modifiers()?;
        if let Some(Modifier { name, loc }) = self.modifiers.iter().find(|modifier| modifier.name != "bitop3")
        {
            bail!(*loc, "a dual-issue instruction does not take '{name}'");
        }
        let slots = self.encoding.dual_sources();
        let arguments = self.arguments.clone();
        let expected = 1 + slots.iter().filter(|slot| is_written(slot)).count();
        if arguments.len() != expected
            && !(self.encoding.op == op::V_CNDMASK_B32 && arguments.len() + 1 == expected)
        {
            return Err(self.wrong_count(expected));
        }
        if let Some(wrong) = arguments
            .iter()
            .find(|argument| argument.sext || matches!(argument.kind, Kind::Register(_, Some(_))))
        {
            bail!(wrong.loc, "a dual-issue instruction does not take this operand");
        }
        let dst = self.source(&arguments[0], self.encoding.shape().dst[0], false)?;
        let mut src = [Operand::NONE; 3];
        let mut neg = 0;
        for (index, slot) in slots.iter().enumerate() {
            src[index] = match arguments.get(1 + index) {
                Some(argument) => {
                    let folds = slot.ty.is_float() && !self.keeps_dual_sign(argument);
                    if argument.abs && !folds {
                        bail!(argument.loc, "a dual-issue source cannot have abs");
                    }
                    neg |= u8::from(argument.neg && !folds) << index;
                    self.source(argument, *slot, folds)?
                }
                None if slot.role == Role::Tied => dst,
                None if slot.ty == OperandType::Mask => Operand::new(Operand::VCC_LO, 1),
                None => Operand::NONE,
            };
        }
        Ok((dst, src, neg))
    }

    /// Whether `neg` stays a bit. The wide dual encoding has one for inline constants too, and takes no literal.
    fn keeps_dual_sign(&self, argument: &Argument) -> bool {
        let bits = match argument.kind {
            Kind::Register(..) => return true,
            Kind::Integer(value) => value as u64,
            Kind::Float(value) => value.to_bits(),
            _ => return false,
        };
        self.target.has(Feature::Vopd3)
            && !argument.abs
            && wavesmith_isa::inline_constant(bits, OperandType::F64, &self.target).is_some()
    }
}

/// The `.l` and `.h` of an instruction's registers.
#[derive(Default)]
struct Halves {
    /// As bits of `op_sel`.
    high: u8,
    /// Whether the 16-bit VGPRs so far name their halves.
    named: Option<bool>,
}

impl Halves {
    /// Gives the operand's bit of `op_sel` if it names a half.
    #[inline]
    fn note(&mut self, parser: &Parser, argument: &Argument, place: Place, slot: Slot) -> Result<u8> {
        let Kind::Register(register, half) = argument.kind else { return Ok(0) };
        if !(register.is_vgpr() && parser.encoding.is_half(slot, &parser.target)) {
            if half.is_some() {
                bail!(argument.loc, "this operand is a whole register here, so it has no .l or .h");
            }
            return Ok(0);
        }
        if *self.named.get_or_insert(half.is_some()) != half.is_some()
            || half.is_none() && parser.encoding.has(Traits::NEEDS_TRUE16)
        {
            bail!(argument.loc, "either every 16-bit VGPR has .l or .h, or none has");
        }
        let bit = if let Place::Src(index) = place { 1 << index } else { 8 };
        self.high |= if half == Some(true) { bit } else { 0 };
        Ok(if half.is_some() { bit } else { 0 })
    }
}
