//! Structs, unions and enumerations.

use wavesmith_ir::sign_extend;
use wavesmith_support::Result;

use super::attributes::{Attributes, Marks};
use super::scope::{Binding, Key};
use super::specifiers::StorageClass;
use super::{At, Parser};
use crate::token::Name;
use crate::types::{Field, Record, Scalar, Shape, Ty, Types};

struct Member {
    name: Name,
    at: At,
    ty: Ty,
    width: Option<u32>,
    attributes: Attributes,
}

impl Parser<'_> {
    /// Reads a tag, if one comes, and finds its type. A definition looks only in its own scope.
    fn tag(&mut self) -> (Option<At>, Option<Ty>) {
        if !self.peek().is_identifier() {
            return (None, None);
        }
        let (at, key) = (self.at(), Key::Tag(self.take().name));
        let found = match self.peek().text() {
            "{" | ";" | ":" => self.scopes.find_here(key).map(|entry| entry.0),
            _ => self.scopes.find(key),
        };
        (Some(at), found.and_then(|binding| if let Binding::Type(ty) = binding { Some(ty) } else { None }))
    }

    fn bind_tag(&mut self, at: At, ty: Ty) {
        self.scopes.bind(Key::Tag(self.tokens[at as usize].name), Binding::Type(ty), at);
        if self.is_hip() {
            self.rebind(at, Binding::Type(ty));
        }
    }

    pub(super) fn record(&mut self) -> Result<Ty> {
        let (is_union, mut attributes) = (self.take().is("union"), Attributes::default());
        self.attributes(&mut attributes)?;
        let (tag, known) = self.tag();
        let at = tag.unwrap_or(self.at());
        let id = match known.map(|ty| ty.shape) {
            Some(Shape::Record(id)) if self.types.records[id as usize].is_union == is_union => id as usize,
            Some(_) => return Err(self.error(at, "this tag names another kind of type")),
            None => {
                let name = tag.map(|at| self.spelling(at)).unwrap_or_default();
                self.types.records.push(Record { name, is_union, ..Record::default() });
                self.types.records.len() - 1
            }
        };
        let ty = Shape::Record(id as u32).into();
        if tag.is_some() && known.is_none() {
            self.bind_tag(at, ty);
        }
        if self.is_hip() && self.peek().is(":") {
            return Err(self.beyond_c(self.at()));
        }
        if !self.eat("{") {
            return if tag.is_some() { Ok(ty) } else { Err(self.expected("a tag or `{`")) };
        }
        let mut members = Vec::new();
        while !self.eat("}") {
            self.members(&mut members)?;
        }
        self.attributes(&mut attributes)?;
        if self.types.records[id].is_complete {
            return Err(self.type_error(at, "{} is defined twice", ty));
        }
        self.lay_out(id, &members, attributes).map(|()| ty)
    }

    fn members(&mut self, members: &mut Vec<Member>) -> Result<()> {
        if self.eat(";") {
            return Ok(());
        }
        let (start, specifiers) = (self.at(), self.specifiers()?);
        let is_anonymous = self.types.record(specifiers.ty).is_some_and(|record| record.name.is_empty());
        if self.peek().is(";") && !is_anonymous {
            return Ok(());
        }
        loop {
            let mut declarator = self.declarator(&specifiers)?;
            let (at, name) = (
                declarator.name.unwrap_or(start),
                declarator.name.map_or(Name::NONE, |at| self.tokens[at as usize].name),
            );
            if matches!(declarator.ty.shape, Shape::Function(_) | Shape::Reference(_))
                || specifiers.class != StorageClass::None
            {
                return Err(self.beyond_c(at));
            }
            if let Some(earlier) = members.iter().find(|member| member.name == name && name.is_some()) {
                return Err(self.conflict(at, earlier.at, "is declared twice"));
            }
            let width = if self.eat(":") { Some(self.count()?) } else { None };
            self.attributes(&mut declarator.attributes)?;
            members.push(Member { name, at, ty: declarator.ty, width, attributes: declarator.attributes });
            if !self.eat(",") {
                return self.expect(";");
            }
        }
    }

    fn lay_out(&mut self, id: usize, members: &[Member], attributes: Attributes) -> Result<()> {
        let is_union = self.types.records[id].is_union;
        let (mut fields, mut end_bit, mut record_align) = (Vec::new(), 0u64, attributes.align.max(1));
        for (index, member) in members.iter().enumerate() {
            let is_flexible = matches!(member.ty.shape, Shape::Array(_, None)) && index + 1 == members.len();
            let bits = 8 * if is_flexible { 0 } else { self.size_of(member.ty, member.at)? };
            let is_packed = (attributes.marks | member.attributes.marks).contains(Marks::PACKED);
            let align = member.attributes.align.max(if is_packed { 1 } else { self.types.align(member.ty) });
            let next = if is_union { 0 } else { end_bit };
            let (start, width) = match member.width.map(u64::from) {
                None => (next.next_multiple_of(8 * u64::from(align)), bits),
                Some(width) if !member.ty.is_integer() || width > bits || is_packed => {
                    return Err(self.error(
                        member.at,
                        "a bit field must be an integer that fits its type, and cannot be packed",
                    ));
                }
                // A bit field does not cross the bounds of an object of its type.
                Some(width) if width == 0 || next % bits + width > bits => {
                    (next.next_multiple_of(bits), width)
                }
                Some(width) => (next, width),
            };
            end_bit = end_bit.max(start + width);
            if end_bit / 8 > Types::MAX_SIZE {
                return Err(self
                    .error(member.at, format!("this struct is larger than {} TiB", Types::MAX_SIZE >> 40)));
            }
            if member.name.is_some() || member.width.is_none() {
                let within = member.width.map_or(0, |_| start % bits);
                let bits = member.width.map(|width| (within as u8, width as u8));
                fields.push(Field { name: member.name, ty: member.ty, offset: (start - within) / 8, bits });
                record_align = record_align.max(align);
            }
        }
        let size = end_bit.div_ceil(8).max(self.is_hip().into()).next_multiple_of(record_align.into());
        let record = &mut self.types.records[id];
        (record.fields, record.size, record.align, record.is_complete) = (fields, size, record_align, true);
        Ok(())
    }

    /// The numbers of the fields that lead to `name`, through anonymous members.
    pub(super) fn path_to(&self, ty: Ty, name: Name) -> Option<Vec<usize>> {
        let mut work = vec![(ty, Vec::new())];
        while let Some((ty, path)) = work.pop() {
            for (index, field) in self.types.record(ty).iter().flat_map(|record| &record.fields).enumerate() {
                let longer = || [&path[..], &[index]].concat();
                if field.name == name {
                    return Some(longer());
                }
                work.extend(field.name.is_none().then(|| (field.ty, longer())));
            }
        }
        None
    }

    pub(super) fn enumeration(&mut self) -> Result<Ty> {
        self.pos += 1;
        if matches!(self.peek().text(), "class" | "struct") {
            return Err(self.beyond_c(self.at()));
        }
        self.attributes(&mut Attributes::default())?;
        let (tag, known) = self.tag();
        let fixed =
            if self.eat(":") { Some(self.specifiers()?.ty).filter(|ty| ty.is_integer()) } else { None };
        if !self.eat("{") {
            return known
                .or(fixed)
                .ok_or_else(|| self.error(tag.unwrap_or(self.at()), "this enumeration is not defined"));
        }
        let mut next = 0i128;
        let values = self.list("}", |parser| {
            let at = parser.at();
            parser.identifier()?;
            if parser.eat("=") {
                let (ty, bits) = parser.integer_constant()?;
                next = if ty.is_signed() { sign_extend(bits, ty.bits()).into() } else { bits.into() };
            }
            let ty = fixed.and_then(Ty::scalar).unwrap_or(holder(next, next, true));
            parser.declare(at, Binding::Constant(ty, next as u64))?;
            next += 1;
            Ok(next - 1)
        })?;
        let (least, most) =
            (values.iter().copied().min().unwrap_or(0), values.iter().copied().max().unwrap_or(0));
        let ty = fixed.unwrap_or(holder(least, most, self.is_hip()).into());
        tag.into_iter().for_each(|at| self.bind_tag(at, ty));
        Ok(ty)
    }
}

/// The first type that holds a range. C makes an enumeration with no negative value unsigned.
fn holder(least: i128, most: i128, prefers_signed: bool) -> Scalar {
    let is_int = i32::try_from(least).is_ok() && i32::try_from(most).is_ok();
    match () {
        () if is_int && (prefers_signed || least < 0) => Scalar::Int,
        () if least < 0 => Scalar::Long,
        () if u32::try_from(most).is_ok() => Scalar::UInt,
        () => Scalar::ULong,
    }
}
