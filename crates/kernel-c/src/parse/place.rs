//! Objects: reading, writing and copying them.

use wavesmith_ir::{Access, AccessFlags, Flags, Inst, Opcode, Space, Type, Value, low_mask};
use wavesmith_support::Result;

use super::{Expr, Form, Parser};
use crate::emit::Values;
use crate::types::{Field, Qualifiers, Scalar, Shape, Ty};

#[derive(Clone, Copy)]
pub struct Place {
    pub pointer: Value,
    pub align: u32,
    pub part: Part,
}

/// Which part of the memory at a place's address is meant.
#[derive(Clone, Copy)]
pub enum Part {
    Whole,
    /// The whole of a constant, which has this value.
    Known(Value),
    /// Lanes of a vector of this type, four bits each, the first lowest.
    Lanes(Type, u64),
    /// One lane of a vector of this type.
    Lane(Type, Value),
    /// The first bit and the width.
    Bits(u8, u8),
}

impl Place {
    pub fn new(pointer: Value, align: u32) -> Self {
        Self { pointer, align, part: Part::Whole }
    }

    /// The type of the value of an object of type `ty`. A narrow bit field gives an `int`.
    pub fn value_type(self, ty: Ty) -> Ty {
        let is_promoted = matches!(self.part, Part::Bits(_, ..32)) && ty.scalar() == Some(Scalar::UInt);
        if is_promoted { Ty::INT } else { ty.plain() }
    }

    pub fn has_address(self) -> bool {
        matches!(self.part, Part::Whole | Part::Known(_))
    }
}

pub fn picked_lanes(picks: u64, count: u16) -> impl Iterator<Item = u32> {
    (0..count).map(move |lane| (picks >> (4 * lane) & 15) as u32)
}

impl Parser<'_> {
    pub(super) fn offset_place(&mut self, place: Place, bytes: u64) -> Place {
        Place::new(
            self.code.advance(place.pointer, bytes),
            1 << (bytes | u64::from(place.align)).trailing_zeros(),
        )
    }

    pub(super) fn field_place(&mut self, whole: Place, field: &Field) -> Place {
        Place {
            part: field.bits.map_or(Part::Whole, |(first, width)| Part::Bits(first, width)),
            ..self.offset_place(whole, field.offset)
        }
    }

    fn access(&self, ty: Ty, place: Place) -> Access {
        let flags = match self.code.ty(place.pointer).space() {
            _ if ty.qualifiers.contains(Qualifiers::VOLATILE) => AccessFlags::VOLATILE,
            Space::CONSTANT => AccessFlags::INVARIANT,
            _ => AccessFlags::empty(),
        };
        Access { flags, ..Access::aligned(place.align.into()) }
    }

    /// A `bool` takes a byte in memory.
    pub fn stored_type(&self, ty: Ty) -> Type {
        if ty.shape == Ty::BOOL.shape { Type::I8 } else { self.types.ir(ty) }
    }

    fn read(&mut self, ty: Ty, place: Place, stored: Type) -> Value {
        self.code.push(Inst::new(Opcode::Load, stored, &[]).with(self.access(ty, place)), &[place.pointer])
    }

    fn write(&mut self, ty: Ty, place: Place, value: Value) {
        let store = Inst::new(Opcode::Store, Type::VOID, &[]).with(self.access(ty, place));
        self.code.push(store, &[place.pointer, Value::NONE, value]);
    }

    /// The value of an object that is no aggregate.
    pub(super) fn load(&mut self, ty: Ty, place: Place) -> Value {
        let stored = self.stored_type(ty);
        let value = match place.part {
            Part::Known(value) => return value,
            Part::Whole => self.read(ty, place, stored),
            Part::Lanes(vector, picks) => {
                let vector = self.read(ty, place, vector);
                let lanes: Values =
                    picked_lanes(picks, ty.lanes()).map(|lane| self.code.lane(vector, lane)).collect();
                self.code.build(&lanes)
            }
            Part::Lane(vector, index) => {
                let vector = self.read(ty, place, vector);
                self.lane_at(vector, index)
            }
            Part::Bits(first, width) => {
                let unit = self.read(ty, place, stored);
                self.bit_field(unit, first, width, ty.is_signed())
            }
        };
        if stored == Type::I8 { self.code.resize(value, self.types.ir(ty), false) } else { value }
    }

    pub(super) fn lane_at(&mut self, vector: Value, index: Value) -> Value {
        match self.code.body.constant(index) {
            Some(lane) => self.code.lane(vector, lane as u32),
            None => self
                .code
                .push(Inst::new(Opcode::ExtractDyn, self.code.ty(vector).element(), &[]), &[vector, index]),
        }
    }

    fn with_constant(&mut self, op: Opcode, value: Value, bits: u64) -> Value {
        let constant = self.code.constant(self.code.ty(value), bits);
        self.code.apply(op, Flags::empty(), &[value, constant])
    }

    fn bit_field(&mut self, unit: Value, first: u8, width: u8, is_signed: bool) -> Value {
        let unused = u64::from(self.code.ty(unit).bits()) - u64::from(width);
        let raised = self.with_constant(Opcode::Shl, unit, unused - u64::from(first));
        self.with_constant(if is_signed { Opcode::AShr } else { Opcode::LShr }, raised, unused)
    }

    /// Writes a value of type `ty`, and gives what the object then holds.
    pub fn store(&mut self, ty: Ty, place: Place, source: Expr) -> Result<Expr> {
        if let (true, Form::Place(from)) = (ty.is_aggregate(), source.form) {
            let size = self.size_of(ty, source.at)?;
            let mut access = Access::aligned(place.align.min(from.align).into());
            access.flags.set(
                AccessFlags::VOLATILE,
                (ty.qualifiers | source.ty.qualifiers).contains(Qualifiers::VOLATILE),
            );
            self.bulk(Opcode::MemCpy, access, place.pointer, from.pointer, size);
            return Ok(Expr { ty, at: source.at, form: Form::Place(place) });
        }
        let (mut result, stored) = (self.rvalue(source)?.1, self.stored_type(ty));
        let value = if stored == Type::I8 { self.code.resize(result, stored, false) } else { result };
        match place.part {
            Part::Whole | Part::Known(_) => self.write(ty, place, value),
            Part::Lanes(vector, picks) => {
                let lanes: Vec<_> = picked_lanes(picks, ty.lanes()).zip(self.code.lanes(value)).collect();
                self.write_lanes(ty, place, vector, &lanes);
            }
            Part::Lane(vector, index) => {
                let old = self.read(ty, place, vector);
                let new = self.code.push(Inst::new(Opcode::InsertDyn, vector, &[]), &[old, value, index]);
                self.write(ty, place, new);
            }
            Part::Bits(first, width) => {
                let (old, mask) = (self.read(ty, place, stored), low_mask(width.into()) << first);
                let moved = self.with_constant(Opcode::Shl, value, first.into());
                let parts = [
                    self.with_constant(Opcode::And, old, !mask),
                    self.with_constant(Opcode::And, moved, mask),
                ];
                let new = self.code.apply(Opcode::Or, Flags::EXACT, &parts);
                self.write(ty, place, new);
                let kept = self.bit_field(new, first, width, ty.is_signed());
                result = self.code.resize(kept, self.types.ir(ty), false);
            }
        }
        Ok(Expr::value(place.value_type(ty), source.at, result))
    }

    /// In memory that others may write, only the named lanes are touched.
    fn write_lanes(&mut self, ty: Ty, place: Place, vector: Type, lanes: &[(u32, Value)]) {
        let lanes = lanes.iter().filter(|lane| lane.0 < vector.lanes());
        if self.code.ty(place.pointer).space() != Space::PRIVATE {
            for &(lane, value) in lanes {
                let place = self.offset_place(place, (lane * vector.element().bytes()).into());
                self.write(ty, place, value);
            }
            return;
        }
        let old = self.read(ty, place, vector);
        let insert = |whole, &(lane, value): &(u32, Value)| {
            self.code.push(Inst::new(Opcode::Insert, vector, &[]).with_index(lane), &[whole, value])
        };
        let new = lanes.fold(old, insert);
        self.write(ty, place, new);
    }

    fn bulk(&mut self, op: Opcode, access: Access, to: Value, from: Value, size: u64) {
        let size = self.code.constant(Type::I64, size);
        self.code.push(Inst::new(op, Type::VOID, &[]).with(access), &[to, from, size]);
    }

    /// Sets an object to zero, or a pointer to null.
    pub(super) fn clear(&mut self, ty: Ty, place: Place, size: u64) {
        let stored = self.stored_type(ty);
        if ty.is_aggregate() {
            let zero = self.code.constant(Type::I8, 0);
            self.bulk(Opcode::MemSet, Access::aligned(place.align.into()), place.pointer, zero, size);
        } else {
            let zero = self
                .code
                .constant(stored, if let Shape::Pointer(_) = ty.shape { stored.space().null() } else { 0 });
            self.write(ty, place, zero);
        }
    }

    /// Checks that `target` may be written, and writes `value` to it.
    pub fn assign(&mut self, target: Expr, value: Expr) -> Result<Expr> {
        let Form::Place(place) = target.form else {
            return Err(self.error(target.at, "this cannot be assigned to"));
        };
        if target.ty.qualifiers.contains(Qualifiers::CONST) || target.ty.space == Some(Space::CONSTANT) {
            return Err(self.error(target.at, "this is constant, and cannot be assigned to"));
        }
        if let Part::Lanes(_, picks) = place.part
            && picked_lanes(picks, target.ty.lanes()).fold(0u16, |seen, lane| seen | 1 << lane).count_ones()
                != target.ty.lanes().into()
        {
            return Err(self.error(target.at, "this names a component twice, and cannot be assigned to"));
        }
        let value = self.convert(value, target.ty)?;
        self.store(target.ty, place, value)
    }
}
