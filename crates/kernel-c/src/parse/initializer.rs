//! Initialisers, which are read into a flat list of values at offsets, and then stored or made data.

use wavesmith_ir::{AddressInit, Init, Opcode, Space, Symbol, Type, Value, low_mask};
use wavesmith_support::{Result, object_too_large};

use super::{At, Expr, Form, Parser, Place};
use crate::emit::Values;
use crate::token::{Kind, Name};
use crate::types::{Field, Scalar, Shape, Ty};

#[derive(Clone, Copy)]
pub struct Item {
    /// Its offset counts from the start of the whole object.
    field: Field,
    /// Converted to the field's type.
    pub value: Expr,
}

#[derive(Default)]
pub struct Initializer {
    pub items: Vec<Item>,
    /// The number of elements that were given, if the object is an array.
    pub len: u32,
}

/// An aggregate that is being filled, and the number of its next member.
struct Frame {
    whole: Field,
    index: u32,
}

fn whole(ty: Ty) -> Field {
    Field { name: Name::NONE, ty, offset: 0, bits: None }
}

impl Parser<'_> {
    pub(super) fn initializer(&mut self, ty: Ty) -> Result<Initializer> {
        let mut found = Initializer::default();
        if let Some(len) = self.self_contained(whole(ty), &mut found.items)? {
            found.len = len;
            return Ok(found);
        }
        self.assignment().and_then(|value| self.single_initializer(ty, value))
    }

    pub(super) fn single_initializer(&mut self, ty: Ty, value: Expr) -> Result<Initializer> {
        Ok(Initializer { items: vec![Item { field: whole(ty), value: self.convert(value, ty)? }], len: 0 })
    }

    /// Reads braces, or a string for an array of characters, if that comes; gives its length.
    fn self_contained(&mut self, field: Field, items: &mut Vec<Item>) -> Result<Option<u32>> {
        let at = self.at();
        let character = self.types.element(field.ty).filter(|element| self.types.ir(*element) == Type::I8);
        if let Some(ty) = character.filter(|_| self.peek().kind == Kind::String) {
            let bytes = self.string()?;
            if self.types.size(field.ty).is_some_and(|size| size < bytes.len() as u64) {
                return Err(self.error(at, "this string is longer than its array"));
            }
            for (offset, &byte) in (field.offset..).zip(&bytes) {
                let value = Expr::value(ty.plain(), at, self.code.constant(Type::I8, byte.into()));
                items.push(Item { field: Field { offset, ..whole(ty) }, value });
            }
            return Ok(Some(bytes.len() as u32 + 1));
        }
        if !self.eat("{") {
            return Ok(None);
        }
        if character.is_some() && self.peek().kind == Kind::String {
            let len = self.self_contained(field, items)?;
            return self.expect("}").map(|()| len);
        }
        if field.ty.is_aggregate() {
            return self.nested(|parser| parser.braced_aggregate(field, items)).map(Some);
        }
        let parts = self.nested(|parser| parser.list("}", Self::assignment))?;
        if !parts.is_empty() {
            items.push(Item { field, value: self.vector_of(field.ty.plain(), &parts, true, at)? });
        }
        Ok(Some(0))
    }

    /// The member that a frame is at, if any is left. Without braces, a vector takes one lane at a time.
    fn member(&self, frame: &Frame) -> Option<Field> {
        let (ty, index) = (frame.whole.ty, frame.index);
        let repeated = |ty: Ty| Some(Field { offset: self.types.size(ty)? * u64::from(index), ..whole(ty) });
        let member = match ty.shape {
            Shape::Array(element, len) if len.is_none_or(|len| index < len) => repeated(self.types[element])?,
            Shape::Number(element, lanes) if index < lanes.into() => repeated(element.into())?,
            _ => *self
                .types
                .record(ty)?
                .fields
                .get(index as usize)
                .filter(|field| self.types.size(field.ty).is_some())?,
        };
        Some(Field { offset: frame.whole.offset + member.offset, ..member })
    }

    fn advance(&self, frame: &mut Frame) {
        let is_union = self.types.record(frame.whole.ty).is_some_and(|record| record.is_union);
        frame.index = if is_union { u32::MAX } else { frame.index.saturating_add(1) };
    }

    fn current(&self, stack: &[Frame], at: At) -> Result<Field> {
        stack
            .last()
            .and_then(|frame| self.member(frame))
            .ok_or_else(|| self.error(at, "there is no member left for this initialiser"))
    }

    /// Reads from after the `{`. The stack holds the members whose braces were left out.
    fn braced_aggregate(&mut self, field: Field, items: &mut Vec<Item>) -> Result<u32> {
        let (mut stack, mut len) = (vec![Frame { whole: field, index: 0 }], 0);
        self.list("}", |parser| {
            let (at, is_designated) = (parser.at(), matches!(parser.peek().text(), "." | "["));
            if is_designated {
                parser.designation(&mut stack)?;
            }
            while let [.., outer, inner] = &mut stack[..]
                && parser.member(inner).is_none()
                && !is_designated
            {
                parser.advance(outer);
                stack.pop();
            }
            let mut member = parser.current(&stack, at)?;
            len = len.max(stack[0].index.saturating_add(1));
            if is_designated && parser.peek().is("{") && member.bits.is_none() {
                let range = member.offset..member.offset + parser.size_of(member.ty, at)?;
                items.retain(|item| !range.contains(&item.field.offset));
            }
            while parser.peek().kind == Kind::String
                && member.ty.is_aggregate()
                && parser.types.element(member.ty).is_none_or(Ty::is_aggregate)
            {
                stack.push(Frame { whole: member, index: 0 });
                member = parser.current(&stack, at)?;
            }
            if parser.self_contained(member, items)?.is_none() {
                let value = parser.assignment()?;
                while member.ty.shape != value.ty.shape
                    && (member.ty.is_aggregate() || (member.ty.lanes() > 1 && value.ty.lanes() == 1))
                {
                    stack.push(Frame { whole: member, index: 0 });
                    member = parser.current(&stack, at)?;
                }
                items.push(Item { field: member, value: parser.convert(value, member.ty)? });
            }
            stack.last_mut().into_iter().for_each(|frame| parser.advance(frame));
            Ok(())
        })?;
        Ok(len)
    }

    /// Reads designators such as `.a[2] =`, and leaves the stack at the member that they name.
    fn designation(&mut self, stack: &mut Vec<Frame>) -> Result<()> {
        let mut whole = stack[0].whole;
        stack.clear();
        while matches!(self.peek().text(), "." | "[") {
            let at = self.at() + 1;
            let path = if self.take().is("[") {
                let index = self.count().and_then(|index| self.expect("]").map(|()| index))?;
                self.types.element(whole.ty).map(|_| vec![index as usize])
            } else {
                self.identifier().map(|name| self.path_to(whole.ty, name))?
            };
            for index in path.ok_or_else(|| self.type_error(at, "{} has no such member", whole.ty))? {
                stack.push(Frame { whole, index: index as u32 });
                whole = self.current(stack, at)?;
            }
        }
        if self.peek().is("{") { Ok(()) } else { self.expect("=") }
    }

    /// A vector of scalars and shorter vectors. In braces, missing lanes are zero; in parentheses,
    /// one scalar fills all.
    pub fn vector_of(&mut self, ty: Ty, parts: &[Expr], is_braced: bool, at: At) -> Result<Expr> {
        let (element, count) = match (ty.number(), parts) {
            (_, &[only]) if only.ty.lanes() == ty.lanes() || (only.ty.lanes() == 1 && !is_braced) => {
                return self.convert(only, ty);
            }
            (Some(number), _) => number,
            (None, _) => (Scalar::Int, 1),
        };
        let mut lanes = Values::new();
        for &part in parts {
            let value = self.converted(part, Ty::vector(element, part.ty.lanes()))?;
            lanes.extend(self.code.lanes(value));
        }
        if lanes.len() > count.into() || (lanes.len() < count.into() && !is_braced) {
            return Err(self.type_error(at, &format!("{{}} takes {count} values, not {}", lanes.len()), ty));
        }
        lanes.resize(count.into(), self.code.constant(element.ir(), 0));
        Ok(Expr::value(ty, at, self.code.build(&lanes)))
    }

    /// The value of `(type){…}`.
    pub(super) fn compound_literal(&mut self, mut ty: Ty, at: At) -> Result<Expr> {
        let initializer = self.initializer(ty)?;
        if let Shape::Array(_, len @ None) = &mut ty.shape {
            *len = Some(initializer.len);
        }
        if let (false, [item]) = (ty.is_aggregate(), &initializer.items[..]) {
            return Ok(item.value);
        }
        let ty = ty.in_space(Space::PRIVATE);
        let place = self.temporary(ty, self.types.align(ty), at)?;
        self.run_initializer(ty, place, &initializer)?;
        Ok(Expr { ty, at, form: Form::Place(place) })
    }

    pub(super) fn run_initializer(&mut self, ty: Ty, place: Place, initializer: &Initializer) -> Result<()> {
        let size = self.types.size(ty).unwrap_or(0);
        let follows = |end: u64, Item { field, .. }: &Item| {
            (field.offset == end && field.bits.is_none()).then_some(end + self.types.size(field.ty)?)
        };
        if initializer.items.iter().try_fold(0, follows) != Some(size) {
            self.clear(ty, place, size);
        }
        for item in &initializer.items {
            let target = self.field_place(place, &item.field);
            self.store(item.field.ty.within(ty), target, item.value)?;
        }
        Ok(())
    }

    pub(super) fn constant_data(&mut self, initializer: &Initializer) -> Result<Init> {
        let (mut bytes, mut addresses) = (Vec::new(), Vec::new());
        for &Item { field, value } in &initializer.items {
            let place = value.at;
            let not_constant = |parser: &Self| parser.error(place, "this initialiser is not a constant");
            let Form::Value(value) = value.form else { return Err(not_constant(self)) };
            let width = self.code.ty(value).element().bytes() as usize;
            for (at, lane) in (field.offset as usize..).step_by(width).zip(self.code.lanes(value)) {
                let found =
                    self.link_time_value(lane).filter(|found| width == 8 || (found.0.is_none() && width < 8));
                let (symbol, number) = found.ok_or_else(|| not_constant(self))?;
                if !self.data_bytes.spend((at + width).saturating_sub(bytes.len()) as u64) {
                    return Err(self.error(place, object_too_large()));
                }
                if at < bytes.len() {
                    addresses.retain(|address: &AddressInit| address.at != at as u64);
                }
                bytes.resize(bytes.len().max(at + width), 0u8);
                addresses.extend(symbol.map(|target| AddressInit {
                    at: at as u64,
                    target,
                    addend: number as i64,
                }));
                let (shift, count) = field.bits.unwrap_or((0, 64));
                let (mask, new) =
                    (low_mask(count.into()) << shift, if symbol.is_some() { 0 } else { number << shift });
                for (byte, (mask, new)) in bytes[at..at + width]
                    .iter_mut()
                    .zip(mask.to_le_bytes().into_iter().zip(new.to_le_bytes()))
                {
                    *byte = *byte & !mask | new & mask;
                }
            }
        }
        Ok(Init::Data { bytes, addresses })
    }

    /// A scalar as a number, plus perhaps the 64-bit address of a symbol.
    fn link_time_value(&self, mut value: Value) -> Option<(Option<Symbol>, u64)> {
        let (body, mut offset) = (&self.code.body, 0u64);
        loop {
            let inst = &body[value];
            match inst.op {
                Opcode::Const => return Some((None, inst.bits())),
                _ if inst.ty.bits() != 64 => return None,
                Opcode::GlobalAddr | Opcode::FunctionAddr => return Some((inst.referent(), offset)),
                Opcode::PtrAdd => offset = offset.wrapping_add(body.constant(inst.args[1])?),
                Opcode::AddrSpaceCast | Opcode::Bitcast => {}
                _ => return None,
            }
            value = inst.args[0];
        }
    }
}
