//! Vectors, and aggregates, which are split into their scalar and vector leaves.

use wavesmith_ir::{Flags, Inst, Opcode, Payload, Type, Value};
use wavesmith_support::Result;

use super::constant::ConstantId;
use super::{Lower, Ty, Typed};

/// Each use of an aggregate copies its leaves, so there is a limit.
const MAX_LEAVES: u64 = 1 << 16;
/// A copy of a leaf is this many times smaller than the instruction that makes one.
const COPIES_PER_SCALAR: u64 = 16;

impl Lower {
    /// The type and offset of each leaf of a type that values may have.
    pub(super) fn leaves(&self, ty: Ty) -> Result<Vec<(Type, u64)>> {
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
        self.types.each_leaf(ty, 0, &mut |leaf, offset| leaves.push((leaf, offset)));
        Ok(leaves)
    }

    /// A value whose leaves `make` gives from their type, byte offset and number.
    #[inline]
    pub(super) fn for_each_leaf(
        &mut self,
        ty: Ty,
        mut make: impl FnMut(&mut Self, Type, u64, usize) -> Value,
    ) -> Result<Typed> {
        if ty.is_plain() {
            return Ok(Typed { ty, value: make(self, ty.ir, 0, 0) });
        }
        self.make_aggregate(ty, &mut make)
    }

    fn make_aggregate(
        &mut self,
        ty: Ty,
        make: &mut dyn FnMut(&mut Self, Type, u64, usize) -> Value,
    ) -> Result<Typed> {
        let start = Value::new(self.members.len());
        let leaves = self.leaves(ty)?;
        self.spend(leaves.iter().map(|(leaf, _)| u64::from(leaf.lanes())).sum())?;
        for (index, (leaf, offset)) in leaves.into_iter().enumerate() {
            let value = make(self, leaf, offset, index);
            self.members.push(value);
        }
        Ok(Typed { ty, value: start })
    }

    #[inline]
    pub(super) fn leaves_of<'a>(&'a self, value: &'a Typed) -> &'a [Value] {
        match value.ty {
            ty if ty.is_plain() => std::slice::from_ref(&value.value),
            ty if ty.is_aggregate() => {
                &self.members[value.value.index()..][..self.types.leaf_count(ty) as usize]
            }
            _ => &[],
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
            return Ok(Typed { ty, value: self.build(&leaves) });
        }
        self.for_each_leaf(ty, |_, _, _, index| leaves[index])
    }

    /// The type of the member at `path`, and the number of its first leaf.
    fn find_member(&self, mut ty: Ty, path: &[u64]) -> Result<(Ty, usize)> {
        self.require(ty.is_aggregate() && !path.is_empty(), "expected an aggregate and an index")?;
        let mut leaf = 0;
        for &index in path {
            let member = self.types.member(ty, index).ok_or_else(|| self.error("there is no such member"))?;
            ty = member.ty;
            leaf = leaf + member.first_leaf as usize;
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

    /// A vector of one or more elements.
    pub(super) fn build(&mut self, elements: &[Value]) -> Value {
        if let &[only] = elements {
            return only;
        }
        let ty = self.type_of(elements[0]).with_lanes(elements.len() as u32);
        self.body.push_pooled(Inst::new(Opcode::Build, ty, &[]).at(self.loc), elements)
    }

    #[inline]
    pub(super) fn splat(&mut self, scalar: Value, lanes: u32) -> Value {
        if lanes == 1 { scalar } else { self.build(&vec![scalar; lanes as usize]) }
    }

    pub(super) fn lane(&mut self, vector: Value, lane: u64) -> Value {
        let Inst { op, ty, .. } = self.body[vector];
        if lane >= ty.lanes().into() || op == Opcode::Undef {
            self.undef(ty.element())
        } else if ty.is_vector() {
            self.push(
                Opcode::Extract,
                ty.element(),
                [vector, Value::NONE, Value::NONE],
                Flags::empty(),
                Payload::position(lane as u32),
            )
        } else {
            vector
        }
    }

    /// The lane that `index` picks, if that is known.
    fn fixed_lane(&self, vector: Typed, index: Typed) -> Result<Option<u64>> {
        self.require(vector.ty.is_plain(), "expected a vector")?;
        self.require(index.ty.ir.is_int() && !index.ty.ir.is_vector(), "an index must be an integer")?;
        Ok(if vector.ty.ir.is_vector() { self.body.constant(index.value) } else { Some(0) })
    }

    pub fn extract_element(&mut self, vector: Typed, index: Typed) -> Result<Typed> {
        let element = vector.ty.ir.element();
        let value = match self.fixed_lane(vector, index)? {
            Some(lane) => self.lane(vector.value, lane),
            None => {
                let index = self.resize(index.value, Type::I32, false);
                self.emit(Opcode::ExtractDyn, element, &[vector.value, index])
            }
        };
        Ok(Typed::new(element, value))
    }

    pub fn insert_element(&mut self, vector: Typed, element: Typed, index: Typed) -> Result<Typed> {
        let ty = vector.ty.ir;
        let lane = self.fixed_lane(vector, index)?;
        self.require_type(element.ty, ty.element().into())?;
        let value = match lane {
            _ if !ty.is_vector() => element.value,
            Some(lane) if lane >= ty.lanes().into() => self.undef(ty),
            Some(lane) => self.push(
                Opcode::Insert,
                ty,
                [vector.value, element.value, Value::NONE],
                Flags::empty(),
                Payload::position(lane as u32),
            ),
            None => {
                let index = self.resize(index.value, Type::I32, false);
                self.emit(Opcode::InsertDyn, ty, &[vector.value, element.value, index])
            }
        };
        Ok(Typed::new(ty, value))
    }

    pub fn shuffle(&mut self, a: Typed, b: Typed, mask: ConstantId) -> Result<Typed> {
        let ty = a.ty.ir;
        let mask_type = self.constants.get(mask).0.ir;
        self.require(
            a.ty.is_plain() && mask_type.element() == Type::I32,
            "expected vectors and a mask of `i32`",
        )?;
        self.require_type(b.ty, a.ty)?;
        let mut elements = Vec::with_capacity(mask_type.lanes() as usize);
        let mut previous = (None, Value::NONE);
        for lane in 0..mask_type.lanes() {
            let pick = self.constants.lane(mask, lane);
            if lane == 0 || pick != previous.0 {
                let element = match pick {
                    Some(pick) if pick < ty.lanes().into() => self.lane(a.value, pick),
                    Some(pick) => self.lane(b.value, pick - u64::from(ty.lanes())),
                    None => self.undef(ty.element()),
                };
                previous = (pick, element);
            }
            elements.push(previous.1);
        }
        Ok(Typed::new(ty.with_lanes(mask_type.lanes()), self.build(&elements)))
    }
}
