//! The ways to reach an object or a part of one: `*`, `&`, `[]` and `.`.

use wavesmith_ir::{Flags, Opcode, Space, Type, Value};
use wavesmith_support::Result;

use super::place::{Part, picked_lanes};
use super::{At, Expr, Form, Parser, Place};
use crate::emit::Values;
use crate::types::{Qualifiers, Scalar, Shape, Ty};

impl Parser<'_> {
    pub fn dereference(&mut self, pointer: Expr, at: At) -> Result<Expr> {
        let (ty, value) = self.rvalue(pointer)?;
        let target =
            self.types.pointee(ty).ok_or_else(|| self.type_error(at, "expected a pointer, found {}", ty))?;
        Ok(self.object_at(target, value, at))
    }

    pub fn object_at(&self, ty: Ty, pointer: Value, at: At) -> Expr {
        Expr { ty, at, form: Form::Place(Place::new(pointer, self.types.align(ty))) }
    }

    /// A pointer to an object of type `ty`. In HIP, every pointer that a program makes is generic.
    pub(super) fn pointer_to(&mut self, ty: Ty, mut pointer: Value) -> (Ty, Value) {
        if self.is_hip() && !self.library.is_active() {
            pointer = self.code.cast_space(pointer, Type::ptr(Space::FLAT));
        }
        (self.types.pointer(ty.in_space(self.code.ty(pointer).space())), pointer)
    }

    pub(super) fn address_of(&mut self, object: Expr, at: At) -> Result<Expr> {
        let (ty, pointer) = match object.form {
            Form::Place(place) if place.has_address() => self.pointer_to(object.ty, place.pointer),
            // HIP's vectors are structs, whose members have addresses.
            Form::Place(place @ Place { part: Part::Lanes(vector, lane), .. })
                if self.is_hip() && object.ty.lanes() == 1 =>
            {
                let place = self.offset_place(place, lane * u64::from(vector.element().bytes()));
                self.pointer_to(object.ty, place.pointer)
            }
            Form::Function(_) => self.rvalue(object)?,
            _ => return Err(self.error(at, "this has no address")),
        };
        Ok(Expr::value(ty, at, pointer))
    }

    /// The address to which a reference to `target` is bound: the object's, or else a copy's.
    pub(super) fn bind_reference(&mut self, object: Expr, target: Ty) -> Result<Value> {
        let keeps_qualifiers = target.qualifiers.contains(object.ty.qualifiers - Qualifiers::RESTRICT);
        let is_direct =
            matches!(object.form, Form::Place(_)) && object.ty.shape == target.shape && keeps_qualifiers;
        let pointer = match self.address_of(object, object.at) {
            Ok(pointer) if is_direct => pointer,
            _ if target.qualifiers.contains(Qualifiers::CONST) => {
                let copy = self.convert(object, target).and_then(|value| self.copy_of(value))?;
                self.address_of(copy, object.at)?
            }
            _ => {
                return Err(self.type_error(object.at, "this reference needs a variable of type {}", target));
            }
        };
        let pointer = self.rvalue(pointer)?.1;
        Ok(self.code.cast_space(pointer, Type::ptr(target.space.unwrap_or_default())))
    }

    /// `pointer` moved by `index` objects of type `element`, backwards if `subtracts`.
    pub(super) fn indexed(
        &mut self,
        pointer: Value,
        element: Ty,
        index: Expr,
        subtracts: bool,
    ) -> Result<Value> {
        let (is_signed, ty) = (self.integer_type(index)?.is_signed(), self.code.offset_type(pointer));
        let size = if element.is_void() { 1 } else { self.size_of(element, index.at)? };
        let index = self.rvalue(index)?.1;
        let mut offset = self.code.resize(index, ty, is_signed);
        if size != 1 || subtracts {
            let stride = self.code.constant(ty, if subtracts { size.wrapping_neg() } else { size });
            offset = self.code.apply(Opcode::Mul, Flags::NSW, &[offset, stride]);
        }
        if self.code.body.constant(offset) == Some(0) {
            return Ok(pointer);
        }
        Ok(self.code.apply(Opcode::PtrAdd, Flags::INBOUNDS | Flags::NSW, &[pointer, offset]))
    }

    pub(super) fn subscript(&mut self, base: Expr, index: Expr, at: At) -> Result<Expr> {
        let (base, index) = if base.ty.is_integer() { (index, base) } else { (base, index) };
        let (element, start, align) = match (base.ty.shape, base.form) {
            (Shape::Array(element, _), Form::Place(place)) => {
                (self.types[element].within(base.ty), place.pointer, place.align)
            }
            (Shape::Number(element, 2..), _) => return self.vector_element(base, element, index, at),
            _ => {
                let (ty, pointer) = self.rvalue(base)?;
                let element =
                    self.types.pointee(ty).ok_or_else(|| self.type_error(at, "{} cannot be indexed", ty))?;
                (element, pointer, self.types.align(element))
            }
        };
        let align = 1 << (self.size_of(element, at)? | u64::from(align)).trailing_zeros();
        Ok(Expr {
            ty: element,
            at,
            form: Form::Place(Place::new(self.indexed(start, element, index, false)?, align)),
        })
    }

    fn vector_element(&mut self, base: Expr, element: Scalar, index: Expr, at: At) -> Result<Expr> {
        self.integer_type(index)?;
        let (ty, index) = (Ty::from(element).within(base.ty), self.converted(index, Ty::INT)?);
        let vector = self.types.ir(base.ty);
        let Form::Place(place @ Place { part: Part::Whole, .. }) = base.form else {
            let whole = self.rvalue(base)?.1;
            return Ok(Expr::value(element, at, self.lane_at(whole, index)));
        };
        let place = match self.code.body.constant(index) {
            Some(lane @ ..16) => Place { part: Part::Lanes(vector, lane), ..place },
            _ if self.code.ty(place.pointer).space() == Space::PRIVATE => {
                Place { part: Part::Lane(vector, index), ..place }
            }
            _ => Place::new(
                self.indexed(place.pointer, ty, Expr::value(Ty::INT, at, index), false)?,
                place.align.min(element.bits() / 8),
            ),
        };
        Ok(Expr { ty, at, form: Form::Place(place) })
    }

    /// Reads the name after a `.`.
    pub fn member_of(&mut self, mut base: Expr) -> Result<Expr> {
        let (at, name) = (self.at(), self.identifier()?);
        let unknown = |parser: &Self| {
            parser.type_error(at, &format!("{{}} has no member `{}`", parser.spelling(at)), base.ty)
        };
        if let Shape::Number(element, lanes @ 2..) = base.ty.shape {
            let picks = swizzle(self.names.bytes(name), lanes.into()).ok_or_else(|| unknown(self))?;
            return self.components(base, element, &picks, at);
        }
        for index in self.path_to(base.ty, name).ok_or_else(|| unknown(self))? {
            let (Some(record), Form::Place(place)) = (self.types.record(base.ty), base.form) else { break };
            let field = record.fields[index];
            base =
                Expr { ty: field.ty.within(base.ty), at, form: Form::Place(self.field_place(place, &field)) };
        }
        Ok(base)
    }

    fn components(&mut self, base: Expr, element: Scalar, picks: &[u32], at: At) -> Result<Expr> {
        let ty = Ty::vector(element, picks.len() as u16);
        let (place, vector, outer): (_, _, Vec<_>) = match base.form {
            Form::Place(place @ Place { part: Part::Whole, .. }) if base.ty.lanes() <= 16 => {
                (place, self.types.ir(base.ty), (0..16).collect())
            }
            Form::Place(place @ Place { part: Part::Lanes(vector, outer), .. })
                if picks.iter().all(|&lane| lane < base.ty.lanes().into()) =>
            {
                (place, vector, picked_lanes(outer, base.ty.lanes()).collect())
            }
            _ => {
                let vector = self.rvalue(base)?.1;
                let lanes: Values = picks.iter().map(|&lane| self.code.lane(vector, lane)).collect();
                return Ok(Expr::value(ty, at, self.code.build(&lanes)));
            }
        };
        let packed =
            picks.iter().rev().fold(0, |packed, &lane| packed << 4 | u64::from(outer[lane as usize]));
        Ok(Expr {
            ty: ty.within(base.ty),
            at,
            form: Form::Place(Place { part: Part::Lanes(vector, packed), ..place }),
        })
    }
}

/// The lanes that a name such as `xy`, `s3F` or `hi` picks. The halves of three lanes are those of four.
fn swizzle(name: &[u8], lanes: u32) -> Option<Vec<u32>> {
    let half = lanes.div_ceil(2);
    let letters = |alphabet: &[u8]| {
        name.iter()
            .map(|letter| alphabet.iter().position(|known| known == letter).map(|lane| lane as u32))
            .collect()
    };
    let picks: Option<Vec<u32>> = match name {
        b"lo" => return Some((0..half).collect()),
        b"hi" => return Some((half..2 * half).collect()),
        b"even" | b"odd" => {
            return Some((0..half).map(|lane| 2 * lane + u32::from(name == b"odd")).collect());
        }
        [b's' | b'S', digits @ ..] => digits.iter().map(|&digit| char::from(digit).to_digit(16)).collect(),
        _ => letters(b"xyzw"),
    };
    picks
        .or_else(|| letters(b"rgba"))
        .filter(|picks| (1..=16).contains(&picks.len()) && picks.iter().all(|&lane| lane < lanes))
}
