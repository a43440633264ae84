//! Intrinsics that make vectors and rearrange their elements.

use wavesmith_ir::{IntCond, Opcode, Type, Value};
use wavesmith_support::Result;

use crate::lower::constant::sign_extended;
use crate::lower::{Lower, Ty, Typed};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Vector {
    Steps,
    ActiveLanes,
    Reverse,
    /// A window on two joined vectors. A negative offset counts back from where they meet.
    Splice,
    SpliceLeft,
    SpliceRight,
    Extract,
    Insert,
    Interleave(u8),
    Deinterleave(u8),
    Compress,
    PartialReduce(Opcode),
}

impl Vector {
    /// `name` lacks `llvm.` and the `experimental.` that most of these once had.
    pub fn named(name: &str) -> Option<Self> {
        let factor = |digit: &str| digit.parse().ok().filter(|factor| (2..=8).contains(factor));
        Some(match name {
            "stepvector" => Self::Steps,
            "get.active.lane.mask" => Self::ActiveLanes,
            _ => match name.strip_prefix("vector.")? {
                "reverse" => Self::Reverse,
                "splice" => Self::Splice,
                "splice.left" => Self::SpliceLeft,
                "splice.right" => Self::SpliceRight,
                "extract" => Self::Extract,
                "insert" => Self::Insert,
                "compress" => Self::Compress,
                "partial.reduce.add" => Self::PartialReduce(Opcode::Add),
                "partial.reduce.fadd" => Self::PartialReduce(Opcode::FAdd),
                other => match other.split_once("interleave")? {
                    ("", digit) => Self::Interleave(factor(digit)?),
                    ("de", digit) => Self::Deinterleave(factor(digit)?),
                    _ => return None,
                },
            },
        })
    }
}

impl Lower {
    fn elements(&mut self, vectors: &[Typed]) -> Vec<Value> {
        let lanes = vectors.iter().flat_map(|a| (0..a.ty.ir.lanes()).map(|lane| (a.value, lane)));
        lanes.map(|(vector, lane)| self.lane(vector, lane.into())).collect()
    }

    /// The elements from `start` on, if there are enough.
    fn window<'a>(
        &self,
        elements: &'a mut [Value],
        start: Option<u64>,
        count: usize,
    ) -> Result<&'a mut [Value]> {
        let rest = start.and_then(|start| elements.get_mut(usize::try_from(start).ok()?..));
        let window = rest.and_then(|rest| rest.get_mut(..count));
        window.ok_or_else(|| self.error("the offset must be a constant that lies within the vector"))
    }

    pub(super) fn vector_intrinsic(&mut self, kind: Vector, result: Ty, operands: &[Typed]) -> Result<Typed> {
        let ty = result.ir;
        let count = result.ir.lanes() as usize;
        if let (Vector::Deinterleave(factor), &[a]) = (kind, operands) {
            return self.deinterleave(factor.into(), a, result);
        }
        if !result.is_plain() || !operands.iter().all(|a| a.ty.is_plain()) {
            return Err(self.misused());
        }
        self.spend(count as u64)?;
        let is_akin = |a: Typed| a.ty.ir.element() == ty.element();
        let is_number = |a: Typed| a.ty.ir.is_int() && !a.ty.ir.is_vector();
        let elements = match (kind, operands) {
            (Vector::Steps, []) if ty.is_int() => {
                (0..count as i64).map(|step| self.number(ty.element(), step)).collect()
            }
            (Vector::ActiveLanes, &[first, end]) if ty.element() == Type::I1 && is_number(end) => {
                self.require_type(first.ty, end.ty)?;
                // Adding each lane's number to `first` could wrap.
                let left = self.apply(Opcode::USubSat, end.value, first.value);
                let wide = Type::int(end.ty.ir.bits().max(32));
                let left = self.resize(left, wide, false);
                let steps: Vec<Value> = (0..count as i64).map(|step| self.number(wide, step)).collect();
                steps.into_iter().map(|step| self.test(IntCond::Ult, step, left)).collect()
            }
            (Vector::Reverse, &[a]) if a.ty == result => self.elements(&[a]).into_iter().rev().collect(),
            (Vector::Splice | Vector::SpliceLeft | Vector::SpliceRight, &[a, b, offset])
                if a.ty == result && b.ty == result && offset.ty.ir == Type::I32 =>
            {
                let start =
                    self.body.constant(offset.value).and_then(|bits| match (kind, sign_extended(bits, 32)) {
                        (Vector::SpliceRight, _) => (count as u64).checked_sub(bits),
                        (Vector::Splice, back @ ..0) => (count as u64).checked_add_signed(back),
                        _ => Some(bits),
                    });
                let mut both = self.elements(&[a, b]);
                self.window(&mut both, start, count)?.to_vec()
            }
            (Vector::Extract, &[a, offset]) if is_akin(a) && is_number(offset) => {
                let mut all = self.elements(&[a]);
                self.window(&mut all, self.body.constant(offset.value), count)?.to_vec()
            }
            (Vector::Insert, &[a, part, offset]) if a.ty == result && is_akin(part) && is_number(offset) => {
                let mut all = self.elements(&[a]);
                let part = self.elements(&[part]);
                self.window(&mut all, self.body.constant(offset.value), part.len())?.copy_from_slice(&part);
                all
            }
            (Vector::Interleave(factor), parts)
                if parts.len() == factor.into()
                    && parts
                        .iter()
                        .all(|&a| is_akin(a) && a.ty.ir.lanes() as usize * parts.len() == count) =>
            {
                (0..count)
                    .map(|at| self.lane(parts[at % parts.len()].value, (at / parts.len()) as u64))
                    .collect()
            }
            (Vector::Compress, &[a, mask, rest]) if a.ty == result && rest.ty == result => {
                self.require_type(mask.ty, Type::I1.with_lanes(ty.lanes()).into())?;
                self.compress(a, mask, rest)?
            }
            (Vector::PartialReduce(op), &[totals, terms])
                if totals.ty == result
                    && is_akin(terms)
                    && if op == Opcode::Add { ty.is_int() } else { ty.is_float() } =>
            {
                let mut totals = self.elements(&[totals]);
                for (at, term) in self.elements(&[terms]).into_iter().enumerate() {
                    totals[at % count] = self.apply(op, totals[at % count], term);
                }
                totals
            }
            _ => return Err(self.misused()),
        };
        Ok(Typed { ty: result, value: self.build(&elements) })
    }

    fn deinterleave(&mut self, factor: u32, whole: Typed, result: Ty) -> Result<Typed> {
        let ty = whole.ty.ir;
        if !whole.ty.is_plain() || !ty.lanes().is_multiple_of(factor) {
            return Err(self.misused());
        }
        self.spend(ty.lanes().into())?;
        let part = Ty::from(ty.with_lanes(ty.lanes() / factor));
        let parts = self.types.structure(&vec![part; factor as usize], false);
        self.require_type(result, parts)?;
        let elements = self.elements(&[whole]);
        self.for_each_leaf(parts, |lower, _, _, index| {
            lower.build(&elements[index..].iter().copied().step_by(factor as usize).collect::<Vec<_>>())
        })
    }

    /// The elements that `mask` picks, and after them what `rest` has in the places that are left.
    fn compress(&mut self, vector: Typed, mask: Typed, rest: Typed) -> Result<Vec<Value>> {
        self.spend(u64::from(vector.ty.ir.lanes()).pow(2))?;
        let mut packed = self.elements(&[rest]);
        let mut place = self.scalar(Type::I32, 0);
        for lane in 0..vector.ty.ir.lanes().into() {
            let element = self.lane(vector.value, lane);
            let is_picked = self.lane(mask.value, lane);
            for (at, slot) in (0..=lane).zip(&mut packed) {
                let at = self.scalar(Type::I32, at);
                let is_here = self.test(IntCond::Eq, place, at);
                let lands = self.apply(Opcode::And, is_here, is_picked);
                *slot = self.choose(lands, element, *slot);
            }
            let step = self.resize(is_picked, Type::I32, false);
            place = self.apply(Opcode::Add, place, step);
        }
        Ok(packed)
    }
}
