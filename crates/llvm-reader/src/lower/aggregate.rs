//! Vectors, and aggregates, which are split into their scalar and vector leaves.

use wavesmith_ir::{Inst, Opcode, Type, Value};
use wavesmith_support::Result;

use super::constant::{ConstantId, Constants};
use super::{Lower, Ty, Typed};

/// Each use of an aggregate copies its leaves, so there is a limit.
const MAX_LEAVES: u64 = 1 << 16;
/// Copying a leaf is cheap, so this many copies count as one scalar of the module's budget.
const COPIES_PER_SCALAR: u64 = 16;

/// A scalar or a vector inside a value.
#[derive(Clone, Copy)]
pub(super) struct Leaf {
    pub ty: Type,
    /// In bytes.
    pub offset: u64,
    /// How many leaves come before it.
    pub index: usize,
}

/// The lane that a constant index names. Any that is too large is past the end of every vector.
fn lane_number(index: u64) -> u32 {
    u32::try_from(index).unwrap_or(u32::MAX)
}

impl Lower {
    /// The leaves of a type that values may have.
    pub(super) fn leaves(&self, ty: Ty) -> Result<Vec<Leaf>> {
        if ty == Ty::OVERSIZED {
            return Err(self.has_no_size("a value", ty));
        } else if !ty.is_sized() {
            return Err(self
                .error(format!("values of type `{}` are not supported", self.types.name(ty)))
                .unsupported());
        } else if self.types.leaf_count(ty) > MAX_LEAVES {
            return Err(self.error(format!("a value holds at most {MAX_LEAVES} scalars and vectors")));
        }
        let mut leaves = Vec::new();
        self.types.each_leaf(ty, 0, &mut |ty, offset| leaves.push(Leaf { ty, offset, index: leaves.len() }));
        Ok(leaves)
    }

    /// A value whose leaves `make` gives.
    #[inline(always)]
    pub(super) fn for_each_leaf(
        &mut self,
        ty: Ty,
        mut make: impl FnMut(&mut Self, Leaf) -> Value,
    ) -> Result<Typed> {
        if ty.is_plain() {
            return Ok(Typed { ty, value: make(self, Leaf { ty: ty.ir, offset: 0, index: 0 }) });
        }
        self.make_aggregate(ty, &mut make)
    }

    #[inline(never)]
    fn make_aggregate(&mut self, ty: Ty, make: &mut dyn FnMut(&mut Self, Leaf) -> Value) -> Result<Typed> {
        let start = Value::new(self.members.len());
        let leaves = self.leaves(ty)?;
        self.spend(leaves.iter().map(|leaf| u64::from(leaf.ty.lanes())).sum())?;
        for leaf in leaves {
            let value = make(self, leaf);
            self.members.push(value);
        }
        Ok(Typed { ty, value: start })
    }

    /// The value of type `ty` that has these leaves.
    #[inline]
    pub(super) fn aggregate_of(&mut self, ty: Ty, leaves: &[Value]) -> Result<Typed> {
        self.for_each_leaf(ty, |_, leaf| leaves[leaf.index])
    }

    /// The struct of two values.
    pub(super) fn pair(&mut self, first: Value, second: Value) -> Result<Typed> {
        let fields = [self.builder.ty(first).into(), self.builder.ty(second).into()];
        let ty = self.types.structure(&fields, false);
        self.aggregate_of(ty, &[first, second])
    }

    #[inline(always)]
    pub(super) fn leaves_of<'a>(&'a self, value: &'a Typed) -> &'a [Value] {
        match value.ty {
            ty if ty.is_plain() => std::slice::from_ref(&value.value),
            ty if ty.is_aggregate() => {
                &self.members[value.value.index()..][..self.types.leaf_count(ty) as usize]
            }
            _ => &[],
        }
    }

    #[inline(always)]
    pub(super) fn append_leaves(&self, values: &mut Vec<Value>, value: Typed) {
        if value.ty.is_plain() {
            values.push(value.value)
        } else {
            values.extend_from_slice(self.leaves_of(&value))
        }
    }

    /// The vector or aggregate with these members.
    pub(super) fn assemble(&mut self, ty: Ty, members: &[Typed]) -> Result<Typed> {
        let is_complete = ty.is_sized() && members.len() as u64 == self.types.len(ty);
        self.require(is_complete, "the number of members differs from the type's")?;
        let mut leaves = Vec::with_capacity(members.len());
        for (index, member) in (0..).zip(members) {
            let expected = self.types.member(ty, index).map_or(ty.ir.element().into(), |member| member.ty);
            self.require_type(member.ty, expected)?;
            leaves.extend_from_slice(self.leaves_of(member));
        }
        if ty.is_plain() {
            return Ok(Typed { ty, value: self.builder.vector(&leaves) });
        }
        self.aggregate_of(ty, &leaves)
    }

    /// The type of the member at `path`, and the number of its first leaf.
    fn find_member(&self, mut ty: Ty, path: &[u64]) -> Result<(Ty, usize)> {
        self.require(ty.is_aggregate() && !path.is_empty(), "expected an aggregate and an index")?;
        let mut leaf = 0;
        for &index in path {
            let member = self.types.member(ty, index).ok_or_else(|| self.error("there is no such member"))?;
            ty = member.ty;
            leaf += member.first_leaf as usize;
        }
        Ok((ty, leaf))
    }

    pub fn extract_value(&mut self, aggregate: Typed, path: &[u64]) -> Result<Typed> {
        let (ty, leaf) = self.find_member(aggregate.ty, path)?;
        let at = aggregate.value.index() + leaf;
        Ok(Typed { ty, value: if ty.is_plain() { self.members[at] } else { Value::new(at) } })
    }

    pub fn insert_value(&mut self, aggregate: Typed, member: Typed, path: &[u64]) -> Result<Typed> {
        let (ty, leaf) = self.find_member(aggregate.ty, path)?;
        self.require_type(member.ty, ty)?;
        self.spend(self.types.leaf_count(aggregate.ty) / COPIES_PER_SCALAR)?;
        let old = aggregate.value.index();
        let new = self.members.len();
        self.members.extend_from_within(old..old + self.types.leaf_count(aggregate.ty) as usize);
        for index in 0..self.types.leaf_count(ty) as usize {
            self.members[new + leaf + index] = self.leaves_of(&member)[index];
        }
        Ok(Typed { ty: aggregate.ty, value: Value::new(new) })
    }

    /// The lane that `index` picks, if that is known.
    #[inline(always)]
    fn fixed_lane(&self, vector: Typed, index: Typed) -> Result<Option<u32>> {
        self.require(vector.ty.is_plain(), "expected a vector")?;
        self.require(index.is_scalar_int(), "an index must be an integer")?;
        Ok(if vector.ty.ir.is_vector() {
            self.builder.constant(index.value).map(lane_number)
        } else {
            Some(0)
        })
    }

    #[inline(always)]
    pub fn extract_lane(&mut self, vector: Typed, lane: u32) -> Typed {
        Typed::new(vector.ty.ir.element(), self.builder.extract(vector.value, lane))
    }

    pub fn extract_element(&mut self, vector: Typed, index: Typed) -> Result<Typed> {
        if let Some(lane) = self.fixed_lane(vector, index)? {
            return Ok(self.extract_lane(vector, lane));
        }
        let element = vector.ty.ir.element();
        let index = self.builder.resize(Type::I32, index.value, false);
        Ok(Typed::new(
            element,
            self.builder.emit(Inst::new(Opcode::ExtractDyn, element, &[vector.value, index])),
        ))
    }

    #[inline(always)]
    pub fn insert_lane(&mut self, vector: Typed, element: Typed, lane: u32) -> Result<Typed> {
        self.require_type(element.ty, vector.ty.ir.element().into())?;
        Ok(Typed { ty: vector.ty, value: self.builder.insert(vector.value, element.value, lane) })
    }

    pub fn insert_element(&mut self, vector: Typed, element: Typed, index: Typed) -> Result<Typed> {
        if let Some(lane) = self.fixed_lane(vector, index)? {
            return self.insert_lane(vector, element, lane);
        }
        self.require_type(element.ty, vector.ty.ir.element().into())?;
        let index = self.builder.resize(Type::I32, index.value, false);
        let value = self.builder.op(Opcode::InsertDyn, &[vector.value, element.value, index]);
        Ok(Typed { ty: vector.ty, value })
    }

    pub fn shuffle(&mut self, a: Typed, b: Typed, mask: ConstantId) -> Result<Typed> {
        self.shuffle_by(a, b, self.constants.ty(mask), |constants, lane| {
            constants.lane(mask, lane).map(lane_number)
        })
    }

    /// `pick_of` gives the number that the mask has in a lane, unless that is undefined.
    #[inline]
    pub fn shuffle_by(
        &mut self,
        a: Typed,
        b: Typed,
        mask_type: Ty,
        pick_of: impl Fn(&Constants, u32) -> Option<u32>,
    ) -> Result<Typed> {
        let ty = a.ty.ir;
        let mask_type = mask_type.ir;
        self.require(
            a.ty.is_plain() && mask_type.element() == Type::I32,
            "expected vectors and a mask of `i32`",
        )?;
        self.require_type(b.ty, a.ty)?;
        let result = ty.with_lanes(mask_type.lanes());
        let pick_of = |lower: &Self, lane: u32| pick_of(&lower.constants, lane);
        // Narrow lanes that stay together are moved a dword at a time, as they will be in the end.
        let each = 32 / ty.element_bits().min(32);
        let keeps_dword = |dword: u32| {
            let first = pick_of(self, dword * each);
            first.is_none_or(|first| first.is_multiple_of(each))
                && (1..each).all(|lane| pick_of(self, dword * each + lane) == first.map(|first| first + lane))
        };
        let fills_dwords = |ty: Type| matches!(ty.element_bits(), 8 | 16) && ty.bits().is_multiple_of(32);
        let value = if fills_dwords(ty)
            && fills_dwords(result)
            && result.dwords() > 1
            && (0..result.dwords()).all(keeps_dword)
        {
            let sources =
                [a, b].map(|source| self.builder.bitcast(Type::I32.with_lanes(ty.dwords()), source.value));
            let dwords = self.pick_lanes(sources, result.dwords(), |lower, dword| {
                Some(pick_of(lower, dword * each)? / each)
            });
            self.builder.bitcast(result, dwords)
        } else {
            self.pick_lanes([a.value, b.value], result.lanes(), pick_of)
        };
        Ok(Typed::new(result, value))
    }

    #[inline]
    fn pick_lanes(
        &mut self,
        [a, b]: [Value; 2],
        count: u32,
        pick_of: impl Fn(&Self, u32) -> Option<u32>,
    ) -> Value {
        let ty = self.builder.ty(a);
        let mut elements = std::mem::take(&mut self.scratch);
        elements.clear();
        let mut previous_pick = None;
        for lane in 0..count {
            let pick = pick_of(self, lane);
            let element = match (elements.last(), pick) {
                // A splat extracts its element once.
                (Some(&previous), _) if pick == previous_pick => previous,
                (_, Some(pick)) if pick < ty.lanes() => self.builder.extract(a, pick),
                (_, Some(pick)) => self.builder.extract(b, pick - ty.lanes()),
                (_, None) => self.builder.undef(ty.element()),
            };
            previous_pick = pick;
            elements.push(element);
        }
        let vector = self.builder.vector(&elements);
        self.scratch = elements;
        vector
    }
}
