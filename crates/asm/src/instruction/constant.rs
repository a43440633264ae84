//! Turns a number into an inline constant or a literal, as the type of its slot decides.

use wavesmith_isa::{Accepts, Form, Operand, OperandType, Role, Slot, inline_constant};
use wavesmith_support::float::{Format, Round};
use wavesmith_support::{Result, bail};

use super::parser::{Parser, Pending};
use crate::operand::{Argument, Kind};

/// Whether `value` is a signed or an unsigned number of `bits` bits.
pub fn fits(value: i64, bits: u32) -> bool {
    bits >= 64 || (-(1 << (bits - 1))..1 << bits).contains(&value)
}

fn float_format(ty: OperandType) -> Format {
    match ty.element() {
        OperandType::F16 | OperandType::PackedF16 | OperandType::SplatF16 => Format::F16,
        OperandType::BF16 | OperandType::PackedBF16 => Format::BF16,
        _ => Format::F32,
    }
}

/// Rounds to `format`, unless the number is too large or too small for it.
fn narrowed(value: f64, format: Format) -> Option<u64> {
    let bits = format.encode(value, Round::default());
    let result = format.decode(bits);
    let underflows = result != value && format.flush(bits) & !format.sign_bit() == 0;
    (result.is_finite() && !underflows).then_some(bits)
}

impl Parser<'_, '_> {
    /// The operand for a source. With `folds`, `neg` and `abs` are applied to a number itself.
    #[inline(always)]
    pub(super) fn source(&mut self, argument: &Argument, slot: Slot, folds: bool) -> Result<Operand> {
        match argument.kind {
            Kind::Register(register, _) if register.code != Operand::NULL && !register.is_scalar_source() => {
                Ok(register)
            }
            _ => self.value_of_any_width(argument, slot, folds),
        }
    }

    /// A constant, `null` or a value such as `src_scc`, which takes the width of its slot.
    fn value_of_any_width(&mut self, argument: &Argument, slot: Slot, folds: bool) -> Result<Operand> {
        let len = slot.len(&self.target);
        let code = match argument.kind {
            Kind::Register(register, _) => register.code,
            Kind::Off => bail!(argument.loc, "this operand cannot be off"),
            Kind::Later(expr) => {
                if slot.ty == OperandType::B16 {
                    bail!(
                        argument.loc,
                        "a 16-bit integer operand must be known here; define its symbols earlier"
                    );
                }
                let wide = len == 2 && self.takes_literal64() && argument.literal != Some(Operand::LITERAL);
                if self.has_literal {
                    bail!(argument.loc, "an instruction has room for only one literal");
                }
                self.has_literal = true;
                self.pending = Some(Pending::Literal(expr, if wide { 8 } else { 4 }, argument.loc));
                if wide { Operand::LITERAL64 } else { Operand::LITERAL }
            }
            _ if matches!(slot.ty.element(), OperandType::B64 | OperandType::F64) => {
                self.wide_constant(argument, slot, folds)?
            }
            _ => self.narrow_constant(argument, slot, folds)?,
        };
        Ok(Operand::new(code, len))
    }

    fn takes_literal64(&self) -> bool {
        self.encoding.takes_literal64(self.inst.form, &self.target)
    }

    fn inline(&self, bits: u64, argument: &Argument, slot: Slot, ty: OperandType) -> Option<u16> {
        let forced = slot.accepts.contains(Accepts::LITERAL)
            && (argument.literal.is_some() || !slot.accepts.contains(Accepts::INLINE));
        if forced { None } else { inline_constant(bits, ty, &self.target) }
    }

    fn literal(&mut self, code: u16, bits: u64, argument: &Argument) -> Result<u16> {
        if self.has_literal && (self.inst.literal != bits || self.pending.is_some()) {
            bail!(argument.loc, "an instruction has room for only one literal");
        }
        self.has_literal = true;
        self.inst.literal = bits;
        Ok(code)
    }

    fn narrow_constant(&mut self, argument: &Argument, slot: Slot, folds: bool) -> Result<u16> {
        let mut ty = slot.ty.element();
        let width = if ty.is_16_bit() { 16 } else { 32 };
        let (bits, sign) = match argument.kind {
            Kind::Integer(value) if fits(value, width) => {
                // A 16-bit integer operand reads the constants as 32 bits wide.
                if ty == OperandType::B16 {
                    ty = OperandType::B32;
                }
                (value as u32 as u64, 1 << (width - 1))
            }
            Kind::Integer(value) => {
                let double = inline_constant(value as u64, OperandType::F64, &self.target);
                match double {
                    Some(code) if matches!(ty, OperandType::PackedF32 | OperandType::PackedB32) => {
                        return Ok(code);
                    }
                    _ => bail!(argument.loc, "this number does not fit in {width} bits"),
                }
            }
            Kind::Float(value) => {
                let Some(mut bits) = narrowed(value, float_format(ty)) else {
                    bail!(argument.loc, "this number is too large or too small for the operand's type");
                };
                // bf16's 1/(2 pi) is truncated, not rounded.
                if float_format(ty) == Format::BF16
                    && value as f32 == 0.159_154_94
                    && slot.role != Role::Literal
                {
                    bits -= 1;
                }
                if ty == OperandType::B16 {
                    ty = OperandType::B32;
                    if narrowed(value, Format::F16).is_none() {
                        bail!(argument.loc, "this number is too large or too small for 16 bits");
                    }
                }
                (bits, float_format(ty).sign_bit())
            }
            _ => (0, 0),
        };
        let bits = with_sign(bits, sign, argument, folds);
        // The inline constant that fills both halves is printed as one float, so that must give it back.
        if ty == OperandType::SplatF16 && matches!(argument.kind, Kind::Float(_)) {
            ty = OperandType::PackedF16;
        }
        match self.inline(bits, argument, slot, ty) {
            Some(code) => Ok(code),
            None if argument.literal == Some(Operand::LITERAL64) => {
                bail!(argument.loc, "lit64 needs a 64-bit operand")
            }
            None if width == 16 && matches!(argument.kind, Kind::Integer(_)) => {
                self.literal(Operand::LITERAL, bits & 0xffff, argument)
            }
            None => self.literal(Operand::LITERAL, bits, argument),
        }
    }

    fn wide_constant(&mut self, argument: &Argument, slot: Slot, folds: bool) -> Result<u16> {
        let (bits, is_float) = match argument.kind {
            Kind::Float(value) => (value.to_bits(), true),
            Kind::Integer(value) => (value as u64, false),
            _ => (0, false),
        };
        let bits = with_sign(bits, 1 << 63, argument, folds);
        if let Some(code) = self.inline(bits, argument, slot, slot.ty) {
            return Ok(code);
        }
        let double = slot.ty.element() == OperandType::F64;
        if folds && !is_float && !argument.is_plain() {
            bail!(argument.loc, "neg and abs cannot be applied to an integer in a 64-bit operand");
        }
        let wide = self.takes_literal64() && self.inst.form == Form::Native;
        // A double's one literal word is its high half, and an integer of 32 bits gives that word itself.
        let word = match (double, is_float) {
            _ if argument.literal == Some(Operand::LITERAL64) => None,
            (true, false) if fits(bits as i64, 32) => Some(bits as u32),
            (true, true) if !wide || argument.literal.is_some() => Some((bits >> 32) as u32),
            (true, _) => (bits as u32 == 0 && self.target.has(wavesmith_isa::Feature::Literals64))
                .then_some((bits >> 32) as u32),
            (false, true) => None,
            (false, false) if wide => (bits >> 31 == 0 && argument.literal.is_none()).then_some(bits as u32),
            (false, false) => fits(bits as i64, 32).then_some(bits as u32),
        };
        match word {
            Some(word) if slot.role == Role::Literal => {
                self.literal(Operand::LITERAL64, u64::from(word) << 32, argument)
            }
            Some(word) => self.literal(Operand::LITERAL, word.into(), argument),
            None if wide => self.literal(Operand::LITERAL64, bits, argument),
            None if is_float => bail!(
                argument.loc,
                "a 64-bit integer operand takes only the floats that are inline constants"
            ),
            None => bail!(argument.loc, "this number does not fit in a literal of 32 bits"),
        }
    }
}

fn with_sign(bits: u64, sign: u64, argument: &Argument, folds: bool) -> u64 {
    let only_if = |condition: bool| if folds && condition { sign } else { 0 };
    bits & !only_if(argument.abs) ^ only_if(argument.neg)
}
