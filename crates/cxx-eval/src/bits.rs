//! `bit_cast`: a value as the bits of its object, and back.

use wavesmith_cxx_ast::{Program, Scalar, Step, Ty};

use crate::failure::{Limit, MAX_VALUES, Outcome, exceed, refusal, refuse};
use crate::place::Shape;
use crate::value::Value;

/// An object's bits, each of which is none if it is padding or indeterminate.
struct Image<'a> {
    program: &'a Program,
    bits: Vec<Option<bool>>,
}

/// A subobject: its shape, its first bit, and its width if it is a bit field.
#[derive(Clone, Copy)]
struct Span {
    shape: Shape,
    start: usize,
    width: Option<u32>,
}

pub fn bit_cast(program: &Program, value: &Value, from: Ty, to: Ty) -> Outcome<Value> {
    let size = program.size_of(from).max(program.size_of(to));
    if size > MAX_VALUES as u64 {
        return exceed(Limit::Values);
    }
    let mut image = Image { program, bits: vec![None; 8 * size as usize] };
    let whole = |ty| Span { shape: Shape::of(program, ty), start: 0, width: None };
    image.write(whole(from), value)?;
    image.read(whole(to))
}

impl<'a> Image<'a> {
    fn scalar(&self, ty: Ty) -> Outcome<Scalar> {
        self.program.representation(ty).ok_or_else(|| refusal("it casts the bits of a pointer"))
    }

    fn parts(&self, whole: Span) -> Outcome<impl Iterator<Item = Span> + use<'a>> {
        let program = self.program;
        if whole.shape.is_union(program) {
            return refuse("it casts the bits of a union");
        }
        Ok((0..whole.shape.part_count(program)).map(move |index| match whole.shape.part_at(program, index) {
            (Step::Field(field), shape, _) => Span {
                shape,
                start: whole.start + program[field].bit_offset as usize,
                width: program[field].width,
            },
            (_, shape, offset) => Span { shape, start: whole.start + 8 * offset as usize, width: None },
        }))
    }

    fn width(span: Span, scalar: Scalar) -> usize {
        span.width.unwrap_or(u32::MAX).min(8 * scalar.bytes()) as usize
    }

    fn write(&mut self, span: Span, value: &Value) -> Outcome<()> {
        let Shape::Scalar(ty) = span.shape else {
            let mut parts = self.parts(span)?.zip(0..);
            return stacker::maybe_grow(64 << 10, 1 << 20, || {
                parts.try_for_each(|(part, index)| self.write(part, &value.part(index)))
            });
        };
        if ty == Ty::NULLPTR {
            return Ok(());
        }
        let scalar = self.scalar(ty)?;
        let number = match value {
            Value::Indeterminate => return Ok(()),
            _ if scalar.is_float() => value.float_bits()?.into(),
            _ => value.int()?,
        };
        for (index, bit) in self.bits[span.start..][..Self::width(span, scalar)].iter_mut().enumerate() {
            *bit = Some(number >> index & 1 != 0);
        }
        Ok(())
    }

    fn read(&self, span: Span) -> Outcome<Value> {
        let Shape::Scalar(ty) = span.shape else {
            let parts = self.parts(span)?.map(|part| self.read(part));
            return stacker::maybe_grow(64 << 10, 1 << 20, || {
                Ok(Value::aggregate(parts.collect::<Outcome<_>>()?))
            });
        };
        if ty == Ty::NULLPTR {
            return Ok(Value::Null);
        }
        let scalar = self.scalar(ty)?;
        let bits = &self.bits[span.start..][..Self::width(span, scalar)];
        let is_negative = scalar.is_signed() && bits.last() == Some(&Some(true));
        let number = bits
            .iter()
            .rev()
            .try_fold(-i128::from(is_negative), |high, &bit| Some(high << 1 | i128::from(bit?)));
        match number {
            None => Ok(Value::Indeterminate),
            Some(number) if scalar.is_float() => Ok(Value::Float(number as u64)),
            Some(2..) if scalar == Scalar::Bool => refuse("it casts bits that are neither 0 nor 1 to `bool`"),
            Some(number) => Ok(Value::Int(number)),
        }
    }
}
