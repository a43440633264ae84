//! Operations that state their rounding mode. The middle end makes them obey it.

use wavesmith_ir::{Flags, Opcode, Rounding};
use wavesmith_ir_build::expand::float;
use wavesmith_support::Result;
use wavesmith_support::float::Round;

use super::builtin::Generic;
use crate::lower::{Argument, Cast, Lower, Ty, Typed};

impl Lower {
    /// `text` is the first metadata operand. An operation that never rounds has its exception behaviour there.
    fn stated_rounding(&self, text: &[u8]) -> Result<Option<Rounding>> {
        let Some(name) = text.strip_prefix(b"round.") else { return Ok(None) };
        Ok(Some(match name {
            b"dynamic" => Rounding::Dynamic,
            b"tonearest" => Rounding::NEAREST,
            b"upward" => Rounding::Fixed(Round::Up),
            b"downward" => Rounding::Fixed(Round::Down),
            b"towardzero" => Rounding::Fixed(Round::TowardZero),
            _ => {
                return Err(self
                    .error(format!("AMD GPUs have no mode `{}`", text.escape_ascii()))
                    .unsupported());
            }
        }))
    }

    pub(super) fn constrained(
        &mut self,
        op: Opcode,
        operands: u8,
        result: Ty,
        flags: Flags,
        arguments: &[Argument],
        text: &[u8],
    ) -> Result<Typed> {
        use Opcode::*;
        let rounding = self.stated_rounding(text)?;
        let made = match op {
            FpExt | FpTrunc | FpToSi | FpToUi | SiToFp | UiToFp => {
                self.cast(Cast::Plain(op), flags, arguments[0].value, result)?
            }
            Ldexp | PowI => self.generic(Generic::Scale(op), result, flags, arguments, &[])?,
            _ => self.generic(Generic::Float(op, operands), result, flags, arguments, &[])?,
        };
        if let Some(rounding) = rounding {
            let is_too_wide = arguments[0].value.ty.ir.element_bits() > 64;
            if is_too_wide {
                let message = "an integer of more than 64 bits can only be rounded to nearest";
                self.require_support(rounding == Rounding::NEAREST, message)?;
            } else {
                float::state_rounding(&mut self.builder, made.value, rounding);
            }
        }
        Ok(made)
    }
}
