//! The conversions that braces and template arguments forbid, because they may lose information.

use wavesmith_cxx_eval::Mode;

use crate::prelude::*;

impl<'a> Sema<'a> {
    pub fn convert_without_narrowing(&mut self, operand: Operand<'a>, to: Ty, at: At) -> Result<ExprId> {
        if let Some(value) = operand.value()
            && self[value].ty.plain() != to.plain()
        {
            self.refuse_narrowing(value, to, at)?;
        }
        self.convert(operand, to, at)
    }

    pub(super) fn refuse_narrowing(&mut self, value: ExprId, to: Ty, at: At) -> Result<()> {
        let (from, to) = (self[value].ty, self.without_reference(to));
        let (Some(source), Some(target)) = (self.number(from), to.scalar()) else { return Ok(()) };
        if self.context.is_c || self.context.allows_narrowing || self.in_library() && !self.context.is_quiet {
            return Ok(());
        }
        let keeps_all_values = match (source.is_float(), target.is_float()) {
            (true, true) => target.bytes() >= source.bytes(),
            (false, false) => self.holds_values(target, source, value),
            _ => false,
        };
        if keeps_all_values || self.is_representable(value, source, target, at)? {
            return Ok(());
        }
        if self.context.is_quiet {
            return Err(Error::Soft);
        }
        let is_off = self.settings.flags.severity("narrowing", Severity::Error) != Severity::Error;
        let place = self[value].loc;
        let message = format!(
            "narrowing `{}` to `{}` may change the value",
            self.show(from.plain()),
            self.show(to.plain())
        );
        if is_off || place.is_none() || self.falls_back_on_c() {
            Ok(())
        } else {
            self.warn("c++11-narrowing", Severity::Error, at, message)
        }
    }

    fn holds_values(&self, target: Scalar, source: Scalar, value: ExprId) -> bool {
        if let Some(id) = self.enum_of(self[value].ty).filter(|&id| !self[id].has_fixed_type) {
            return self[id].enumerators.iter().all(|enumerator| target.wrap(enumerator.1) == enumerator.1);
        }
        let width = if let ExprKind::Field(_, field) = self[value].kind { self[field].width } else { None };
        let magnitude = |scalar: Scalar, bits: u32| bits - u32::from(scalar.is_signed());
        (target.is_signed() || !source.is_signed())
            && magnitude(target, target.bits()) >= magnitude(source, width.unwrap_or(source.bits()))
    }

    /// Whether the value is a constant that the target type can hold.
    fn is_representable(&mut self, value: ExprId, source: Scalar, target: Scalar, at: At) -> Result<bool> {
        if source.is_float() && !target.is_float() {
            return Ok(false);
        }
        let value = self.adjusted(|context| context.is_unevaluated = false, |sema| sema.rvalue(value, at))?;
        Ok(match self.try_evaluate(value, Mode::Strict, at)? {
            Some(Constant::Int(value)) if target.is_float() => {
                let bits = target.format().encode(value as f64, wavesmith_support::float::Round::NearestEven);
                target.format().decode(bits) as i128 == value
            }
            Some(Constant::Int(value)) => {
                target.wrap(value) == value && (value >= 0 || source.is_signed() == target.is_signed())
            }
            Some(Constant::Float(bits)) => {
                let value = source.format().decode(bits);
                !value.is_finite()
                    || value.abs()
                        <= target.format().decode(target.format().max_finite())
                            * (1.0 + f64::from(f32::EPSILON) / 2.0)
            }
            constant => constant.is_some(),
        })
    }
}
