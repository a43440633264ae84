//! The arguments of the intrinsics that make vectors, rearrange their elements or reduce them.

use wavesmith_ir::{Flags, Opcode, Type, Value, sign_extend};
use wavesmith_ir_build::expand::vector;
use wavesmith_support::Result;

use super::builtin::Vector;
use crate::lower::{Lower, Ty, Typed};

impl Lower {
    pub(super) fn vector_intrinsic(&mut self, kind: Vector, result: Ty, operands: &[Typed]) -> Result<Typed> {
        if let (Vector::Deinterleave(factor), &[a]) = (kind, operands) {
            return self.deinterleave(factor.into(), a, result);
        }
        self.require_usage(result.is_plain() && operands.iter().all(|a| a.ty.is_plain()))?;
        let ty = result.ir;
        let lanes = ty.lanes();
        self.spend(lanes.into())?;
        let has_same_element = |a: Typed| a.ty.ir.element() == ty.element();
        let value = match (kind, operands) {
            (Vector::Steps, []) if ty.is_int() => vector::steps(&mut self.builder, ty),
            (Vector::ActiveLanes, &[first, end]) if ty.element() == Type::I1 && end.is_scalar_int() => {
                self.require_type(first.ty, end.ty)?;
                vector::active_lanes(&mut self.builder, lanes, first.value, end.value)
            }
            (Vector::Reverse, &[a]) if a.ty == result => vector::reverse(&mut self.builder, a.value),
            (Vector::Splice | Vector::SpliceLeft | Vector::SpliceRight, &[a, b, offset])
                if a.ty == result && b.ty == result && offset.ty.ir == Type::I32 =>
            {
                let start =
                    self.builder.constant(offset.value).and_then(|bits| splice_start(kind, lanes, bits));
                let start = self.window_start(start, lanes, 2 * lanes)?;
                vector::window(&mut self.builder, &[a.value, b.value], start, lanes)
            }
            (Vector::Extract, &[a, offset]) if has_same_element(a) && offset.is_scalar_int() => {
                let start = self.window_start(self.builder.constant(offset.value), lanes, a.lanes())?;
                vector::window(&mut self.builder, &[a.value], start, lanes)
            }
            (Vector::Insert, &[a, part, offset])
                if a.ty == result && has_same_element(part) && offset.is_scalar_int() =>
            {
                let start = self.window_start(self.builder.constant(offset.value), part.lanes(), lanes)?;
                vector::replace_window(&mut self.builder, a.value, part.value, start)
            }
            (Vector::Interleave(factor), parts) if parts.len() == factor.into() => {
                let fits =
                    |&part: &Typed| has_same_element(part) && part.lanes() * u32::from(factor) == lanes;
                self.require_usage(parts.iter().all(fits))?;
                let parts: Vec<Value> = parts.iter().map(|part| part.value).collect();
                vector::interleave(&mut self.builder, &parts)
            }
            (Vector::Compress, &[a, mask, rest]) if a.ty == result && rest.ty == result => {
                self.require_type(mask.ty, Type::I1.with_lanes(lanes).into())?;
                self.spend(u64::from(lanes).pow(2))?;
                vector::compress(&mut self.builder, a.value, mask.value, rest.value)
            }
            (Vector::PartialReduce(op), &[totals, terms])
                if totals.ty == result && has_same_element(terms) =>
            {
                self.require_usage(if op == Opcode::Add { ty.is_int() } else { ty.is_float() })?;
                vector::partial_reduce(&mut self.builder, op, totals.value, terms.value)
            }
            _ => return Err(self.misused()),
        };
        Ok(Typed { ty: result, value })
    }

    /// Checks that `count` elements from `start` on lie among `total`.
    fn window_start(&self, start: Option<u64>, count: u32, total: u32) -> Result<u32> {
        match start {
            Some(start) if start.saturating_add(count.into()) <= total.into() => Ok(start as u32),
            _ => Err(self.error("the offset must be a constant that lies within the vector")),
        }
    }

    fn deinterleave(&mut self, factor: u32, whole: Typed, result: Ty) -> Result<Typed> {
        let ty = whole.ty.ir;
        self.require_usage(whole.ty.is_plain() && ty.lanes().is_multiple_of(factor))?;
        self.spend(ty.lanes().into())?;
        let part = Ty::from(ty.with_lanes(ty.lanes() / factor));
        let expected = self.types.structure(&vec![part; factor as usize], false);
        self.require_type(result, expected)?;
        let parts = vector::deinterleave(&mut self.builder, whole.value, factor as usize);
        self.aggregate_of(result, &parts)
    }

    /// Sums and products of floats take a value to start from, and the other reductions do not.
    pub(super) fn reduce(
        &mut self,
        op: Opcode,
        flags: Flags,
        operands: &[Typed],
        result: Ty,
    ) -> Result<Value> {
        use Opcode::*;
        let takes_start = matches!(op, FAdd | FMul);
        let start = match *operands {
            [start, _] if takes_start && start.ty == result => Some(start.value),
            [_] if !takes_start => None,
            _ => return Err(self.misused()),
        };
        let terms = operands[operands.len() - 1];
        let is_float = takes_start || matches!(op, FMin | FMax | FMinimum | FMaximum);
        self.require_usage(if is_float { terms.is_float() } else { terms.is_int() })?;
        self.require_usage(terms.ty.ir.element() == result.ir)?;
        Ok(vector::reduce(&mut self.builder, op, flags, start, terms.value))
    }
}

/// Where a splice starts in two joined vectors of `lanes` elements each, given the bits of its `i32` offset.
fn splice_start(kind: Vector, lanes: u32, offset: u64) -> Option<u64> {
    match (kind, sign_extend(offset, 32)) {
        (Vector::SpliceRight, _) => u64::from(lanes).checked_sub(offset),
        (Vector::Splice, back @ ..0) => u64::from(lanes).checked_add_signed(back),
        _ => Some(offset),
    }
}
