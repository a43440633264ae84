//! Turns the values of constant expressions into IR values, stores and the contents of globals.

use wavesmith_cxx_abi::{self as abi, ENTRY_BYTES, Form};
use wavesmith_cxx_ast::{
    self as ast, AddressBase, ClassId, Constant, ConstantId, FieldId, FunctionFlags, Member, MemberPointer,
    Program, Ty, TypeKind,
};
use wavesmith_ir::{AccessFlags, AddressInit, Init, Symbol, Type, Value};
use wavesmith_support::Result;

use crate::emit::Values;
use crate::place::{Address, Destination, Role};
use crate::state::{Data, Lowering};
use crate::types::{FLAT, TABLE, deeper, stored, zero_bits};

/// A constant with more parts is copied from a global, and not stored part by part.
const MAX_STORED_PARTS: usize = 64;
const MAX_IMAGE_BYTES: u64 = 1 << 30;

#[derive(Clone, Copy)]
enum Content {
    Bits(Type, u128),
    Address(Type, Symbol, i64),
    /// The datum's offset is that of the field's class.
    BitField(FieldId, u128),
}

/// A scalar in a constant. Whatever no datum covers is zero.
#[derive(Clone, Copy)]
struct Datum {
    offset: u64,
    content: Content,
}

/// Whether zero-initialisation sets some bits, as it does in a pointer to the LDS or to a data member.
fn has_nonzero_null(program: &Program, ty: Ty, known: &mut rustc_hash::FxHashMap<ClassId, bool>) -> bool {
    let ty = program.innermost_element(ty);
    let Some(class) = program.class_of(ty) else { return zero_bits(program, ty) != 0 };
    class_has_nonzero_null(program, class, known)
}

fn class_has_nonzero_null(
    program: &Program,
    class: ClassId,
    known: &mut rustc_hash::FxHashMap<ClassId, bool>,
) -> bool {
    if let Some(&answer) = known.get(&class) {
        return answer;
    }
    let answer = deeper(|| {
        program[class].bases.iter().any(|base| class_has_nonzero_null(program, base.class, known))
            || program[class].fields.iter().any(|&field| has_nonzero_null(program, program[field].ty, known))
    });
    known.insert(class, answer);
    answer
}

impl Lowering<'_> {
    fn address_content(&mut self, address: &ast::Address, ty: Type) -> Result<Content> {
        let symbol = match address.base {
            AddressBase::Absolute => return Ok(Content::Bits(ty, address.offset as u128)),
            AddressBase::Variable(variable) => Symbol::Global(self.variable_global(variable)?),
            AddressBase::Text(text) => Symbol::Global(self.text_global(text)?),
            AddressBase::Function(function) => self.function_symbol(function)?,
        };
        Ok(Content::Address(ty, symbol, address.offset))
    }

    fn add_member_pointer(
        &mut self,
        pointer: MemberPointer,
        offset: u64,
        data: &mut Vec<Datum>,
    ) -> Result<()> {
        let word = |value: i64| Content::Bits(Type::I64, value as u128);
        let content = match pointer.member {
            Member::Field(field) => word(self.program()[field].offset() as i64 + pointer.adjustment),
            Member::Function(function) => {
                data.push(Datum { offset: offset + 8, content: word(pointer.adjustment) });
                if self.program()[function].flags.contains(FunctionFlags::VIRTUAL) {
                    word(1 + ENTRY_BYTES * i64::from(abi::slot_of(self.program(), function, Form::Complete)))
                } else {
                    Content::Address(Type::I64, self.function_symbol(function)?, 0)
                }
            }
        };
        data.push(Datum { offset, content });
        Ok(())
    }

    fn add_field(
        &mut self,
        constant: &Constant,
        field: FieldId,
        offset: u64,
        data: &mut Vec<Datum>,
    ) -> Result<()> {
        let member = &self.program()[field];
        if member.is_unnamed_bit_field() {
            return Ok(());
        }
        if member.width.is_none() {
            return self.add_data_of(constant, member.ty, offset + member.offset(), data);
        }
        data.extend(
            constant.as_int().map(|value| Datum { offset, content: Content::BitField(field, value as u128) }),
        );
        Ok(())
    }

    /// Adds a class's fields and non-virtual bases.
    fn add_members(
        &mut self,
        constant: &Constant,
        class: ClassId,
        offset: u64,
        data: &mut Vec<Datum>,
    ) -> Result<()> {
        let definition = &self.program()[class];
        let mut fields = definition.fields.clone();
        let bases: Vec<_> =
            definition.bases.iter().copied().zip(definition.layout.base_offsets.iter().copied()).collect();
        let parts: &[Constant] = match constant {
            Constant::Union(field, value) => return self.add_field(value, *field, offset, data),
            Constant::Aggregate(parts) => parts,
            Constant::Indeterminate => return Ok(()),
            _ => &[],
        };
        if definition.is_union() {
            fields.truncate(1);
        }
        let mut parts = parts.iter().chain(std::iter::repeat(&Constant::Zero));
        for ((base, base_offset), part) in bases.into_iter().zip(&mut parts) {
            if !base.is_virtual {
                deeper(|| self.add_members(part, base.class, offset + base_offset, data))?;
            }
        }
        fields.into_iter().zip(parts).try_for_each(|(field, part)| self.add_field(part, field, offset, data))
    }

    fn add_object(
        &mut self,
        constant: &Constant,
        class: ClassId,
        offset: u64,
        data: &mut Vec<Datum>,
    ) -> Result<()> {
        self.add_members(constant, class, offset, data)?;
        for (base, base_offset) in self.program()[class].layout.virtual_bases.clone() {
            self.add_members(&Constant::Zero, base, offset + base_offset, data)?;
        }
        if self.program()[class].layout.is_dynamic && matches!(constant, Constant::Aggregate(_)) {
            let table = Symbol::Global(self.table_global(class)?);
            for pointer in self.virtual_pointers(class)?.iter() {
                let content = Content::Address(TABLE, table, ENTRY_BYTES * i64::from(pointer.address_point));
                data.push(Datum { offset: offset + pointer.offset, content });
            }
        }
        Ok(())
    }

    fn add_elements(
        &mut self,
        constant: &Constant,
        element: Ty,
        count: u64,
        offset: u64,
        data: &mut Vec<Datum>,
    ) -> Result<()> {
        let given: &[Constant] = if let Constant::Aggregate(elements) = constant { elements } else { &[] };
        let program = self.definitions.program();
        let stride = program.size_of(element);
        let adds_rest = has_nonzero_null(program, element, &mut self.symbols.nonzero_nulls);
        let count = if adds_rest { count } else { count.min(given.len() as u64) };
        let elements = given.iter().chain(std::iter::repeat(&Constant::Zero));
        (0..count)
            .zip(elements)
            .try_for_each(|(index, value)| self.add_data_of(value, element, offset + index * stride, data))
    }

    fn add_data_of(&mut self, constant: &Constant, ty: Ty, offset: u64, data: &mut Vec<Datum>) -> Result<()> {
        let program = self.definitions.program();
        let held = stored(self.type_of(ty));
        let content = match (constant, program[ty]) {
            (Constant::Indeterminate, _) => return Ok(()),
            (Constant::Zero | Constant::Null, _)
                if !has_nonzero_null(program, ty, &mut self.symbols.nonzero_nulls) =>
            {
                return Ok(());
            }
            (_, TypeKind::Class(class)) => return deeper(|| self.add_object(constant, class, offset, data)),
            (_, TypeKind::Array(element, count)) => {
                return deeper(|| self.add_elements(constant, element, count, offset, data));
            }
            (_, TypeKind::Vector(vector)) => {
                return self.add_elements(
                    constant,
                    Ty::of(vector.element),
                    vector.lanes.into(),
                    offset,
                    data,
                );
            }
            (Constant::Aggregate(elements), TypeKind::UnboundedArray(element)) if !elements.is_empty() => {
                let message =
                    format!("a flexible array of `{}` cannot be initialised", program.show(element));
                return Err(self.error(message).unsupported());
            }
            (Constant::Aggregate(_) | Constant::Union(..), _) | (_, TypeKind::UnboundedArray(_)) => {
                return Ok(());
            }
            (Constant::Zero | Constant::Null, _) => Content::Bits(held, zero_bits(program, ty).into()),
            (&Constant::Int(value), _) => Content::Bits(held, value as u128),
            (&Constant::Float(bits), _) => Content::Bits(held, bits.into()),
            (Constant::Address(address), _) => deeper(|| self.address_content(address, held))?,
            (&Constant::MemberPointer(pointer), _) => return self.add_member_pointer(pointer, offset, data),
        };
        data.push(Datum { offset, content });
        Ok(())
    }

    fn data_of(&mut self, constant: &Constant, ty: Ty) -> Result<Vec<Datum>> {
        let mut data = Vec::new();
        self.add_data_of(constant, ty, 0, &mut data)?;
        Ok(data)
    }

    /// The first contents of a global.
    pub fn image(&mut self, constant: &Constant, ty: Ty) -> Result<Init> {
        let data = self.data_of(constant, ty)?;
        self.image_of(&data)
    }

    fn image_of(&mut self, data: &[Datum]) -> Result<Init> {
        let mut bytes = Vec::new();
        let mut addresses = Vec::new();
        let mut put = |first_bit: u64, width: u32, value: u128| {
            bytes.resize(bytes.len().max((first_bit + u64::from(width)).div_ceil(8) as usize), 0u8);
            if first_bit.is_multiple_of(8) && width.is_multiple_of(8) {
                let count = width as usize / 8;
                return bytes[first_bit as usize / 8..][..count]
                    .copy_from_slice(&value.to_le_bytes()[..count]);
            }
            for (bit, at) in (0..width).zip(first_bit as usize..) {
                bytes[at / 8] |= ((value >> bit & 1) as u8) << (at % 8);
            }
        };
        for &Datum { offset, content } in data {
            match content {
                Content::Bits(_, 0) => {}
                _ if offset > MAX_IMAGE_BYTES => {
                    return Err(self.error("this initialiser has more than 1 GiB"));
                }
                Content::Bits(ty, bits) => put(8 * offset, ty.bits(), bits),
                Content::BitField(field, bits) => {
                    let field = &self.program()[field];
                    put(8 * offset + field.bit_offset, field.width.unwrap_or(0).min(128), bits);
                }
                Content::Address(ty, target, _)
                    if ty.bits() != 64 || self.symbol_type(target).bits() != 64 =>
                {
                    return Err(self
                        .error("an initialiser cannot hold the address of something in the LDS")
                        .unsupported());
                }
                Content::Address(_, target, addend) => {
                    if let Symbol::Function(function) = target {
                        self.require(function);
                    }
                    put(8 * offset, 64, 0);
                    addresses.push(AddressInit { at: offset, target, addend });
                }
            }
        }
        Ok(if bytes.is_empty() { Init::Zero } else { Init::Data { bytes, addresses } })
    }

    fn symbol_type(&self, symbol: Symbol) -> Type {
        match symbol {
            Symbol::Function(_) => FLAT,
            Symbol::Global(id) => Type::ptr(self.module.globals[id.index()].space),
        }
    }

    fn content_value(&mut self, content: Content) -> Value {
        match content {
            Content::Bits(ty, bits) => self.bits(ty, bits),
            Content::BitField(field, bits) => self.bits(self.type_of(self.program()[field].ty), bits),
            Content::Address(ty, symbol, addend) => {
                let start = self.symbol_address(symbol, self.symbol_type(symbol));
                let pointer = self.b.pointer_add_imm(start, addend);
                self.convert_pointer(pointer, ty)
            }
        }
    }

    /// The value of a constant that is no class or array.
    pub fn constant_value(&mut self, constant: &Constant, ty: Ty) -> Result<Value> {
        let result = self.type_of(ty);
        match *constant {
            _ if result == Type::VOID => return Ok(Value::NONE),
            Constant::Int(value) => return Ok(self.bits(result, value as u128)),
            Constant::Float(bits) => return Ok(self.b.int(result, bits)),
            _ => {}
        }
        let element = stored(result.element());
        let mut lanes = Values::from_elem(self.bits(element, 0), result.lanes() as usize);
        for datum in self.data_of(constant, ty)? {
            lanes[(datum.offset / u64::from(element.bytes())) as usize] = self.content_value(datum.content);
        }
        let value = self.b.vector(&lanes);
        Ok(self.resize(result, value, false))
    }

    /// The object that a constant reference refers to.
    pub fn constant_address(&mut self, constant: &Constant, align: u32) -> Result<Address> {
        let Constant::Address(address) = constant else {
            return Ok(Address::new(self.b.int(FLAT, 0), align));
        };
        Ok(match self.address_content(address, FLAT)? {
            Content::Address(_, Symbol::Global(id), offset) => self.global_address(id).plus(offset),
            content => Address::new(self.content_value(content), align),
        })
    }

    /// The bytes that initialising an object in this role may write.
    pub fn own_bytes(&self, ty: Ty, role: Role) -> u64 {
        let program = self.program();
        match (program.class_of(ty).map(|class| &program[class].layout), role) {
            (Some(layout), Role::Overlapping) => layout.data_size,
            (Some(layout), Role::Base { .. }) => layout.data_size.min(layout.non_virtual_size),
            _ => program.size_of(ty),
        }
    }

    fn store_data(&mut self, to: Destination, ty: Ty, data: &[Datum]) -> Result<()> {
        let bytes = self.own_bytes(ty, to.role);
        let size = |datum: &Datum| match datum.content {
            Content::Bits(ty, _) | Content::Address(ty, ..) => ty.bytes().into(),
            Content::BitField(..) => 0,
        };
        if data.iter().map(size).sum::<u64>() < bytes {
            self.clear_bytes(to.address, ty, bytes);
        }
        for datum in data.iter().filter(|datum| datum.offset < bytes) {
            let address = to.address.plus(datum.offset as i64);
            let value = self.content_value(datum.content);
            if let Content::BitField(field, _) = datum.content {
                let place = self.field_storage(address.into(), field);
                self.write(place, self.program()[field].ty, value)?;
            } else {
                self.store_to(address, value, AccessFlags::empty());
            }
        }
        Ok(())
    }

    pub fn zero_initialise(&mut self, to: Destination, ty: Ty) -> Result<()> {
        let data = self.data_of(&Constant::Zero, ty)?;
        self.store_data(to, ty, &data)
    }

    pub fn store_constant(&mut self, to: Destination, id: ConstantId, ty: Ty) -> Result<()> {
        let key = Data::Constant(id, ty.plain());
        let global = match self.symbols.data.get(&key) {
            Some(&known) => known,
            None => {
                let constant = self.program()[id].clone();
                let data = self.data_of(&constant, ty)?;
                if data.len() <= MAX_STORED_PARTS {
                    return self.store_data(to, ty, &data);
                }
                let mut global = self.private_constant(
                    ".constant".into(),
                    self.program().size_of(ty),
                    to.address.align.max(4),
                );
                global.init = self.image_of(&data)?;
                self.add_data(key, global)?
            }
        };
        let from = self.global_address(global);
        self.copy(to.address, from.into(), ty, self.own_bytes(ty, to.role), AccessFlags::empty())
    }
}
