//! The values of template arguments.

use wavesmith_cxx_ast::{
    Address, AddressBase, ClassId, Constant, Member, MemberPointer, Scalar, Step, Ty, TypeKind,
};

use super::mangler::Mangler;
use super::names::Entity;
use crate::tables::Form;

/// Whether every bit of the value is as zero-initialisation leaves it. Such values are left out at a list's end.
fn is_zero(value: &Constant) -> bool {
    match value {
        Constant::Zero | Constant::Null | Constant::Int(0) | Constant::Float(0) | Constant::Indeterminate => {
            true
        }
        Constant::Aggregate(parts) => parts.iter().all(is_zero),
        _ => false,
    }
}

fn significant(values: &[Constant]) -> &[Constant] {
    &values[..values.iter().rposition(|value| !is_zero(value)).map_or(0, |last| last + 1)]
}

impl Mangler<'_> {
    /// What is no literal and no plain name is wrapped as an expression.
    pub fn value_arg(&mut self, ty: Ty, value: &Constant) {
        let start = self.text.len();
        self.value(ty, value);
        if !self.text[start..].starts_with('L') {
            self.text.insert(start, 'X');
            self.push("E");
        }
    }

    pub fn value(&mut self, ty: Ty, value: &Constant) {
        let program = self.program;
        let ty = ty.plain();
        let parts = match value {
            Constant::Address(address) => return self.address(ty, address),
            Constant::MemberPointer(pointer) => return self.member_pointer(ty, *pointer),
            Constant::Aggregate(parts) => significant(parts),
            Constant::Union(field, member) if program[*field].index == 0 && is_zero(member) => &[],
            Constant::Union(field, member) => {
                self.prefixed_type("tl", ty);
                self.push("di");
                self.source_name(program[*field].name);
                self.nested(|this| this.value(program[*field].ty, member));
                return self.push("E");
            }
            _ if program.is_aggregate(ty) || program.vector(ty).is_some() => &[],
            _ => return self.literal(ty, value),
        };
        self.prefixed_type("tl", ty);
        self.nested(|this| match program[ty] {
            TypeKind::Class(class) => this.members(class, parts),
            TypeKind::Vector(vector) => {
                parts.iter().for_each(|lane| this.value(Ty::of(vector.element), lane))
            }
            _ => parts.iter().for_each(|element| this.value(program.element(ty).unwrap_or(ty), element)),
        });
        self.push("E");
    }

    fn members(&mut self, id: ClassId, parts: &[Constant]) {
        let program = self.program;
        let class = &program[id];
        for (base, value) in class.bases.iter().zip(parts) {
            self.push("tl");
            self.class_type(base.class);
            if let Constant::Aggregate(inner) = value {
                self.nested(|this| this.members(base.class, significant(inner)));
            }
            self.push("E");
        }
        for (&field, value) in class.fields.iter().zip(parts.iter().skip(class.bases.len())) {
            if !program[field].is_unnamed_bit_field() {
                self.value(program[field].ty, value);
            }
        }
    }

    fn literal(&mut self, ty: Ty, value: &Constant) {
        self.prefixed_type("L", ty);
        let bits = if let Constant::Float(bits) = *value { bits } else { 0 };
        let integer = value.as_int().unwrap_or(0);
        match self.program.representation(ty) {
            Some(scalar) if scalar.is_float() => {
                self.write(format_args!("{bits:0digits$x}", digits = 2 * scalar.bytes() as usize));
            }
            Some(Scalar::UInt128) => self.write(format_args!("{}", integer as u128)),
            _ => self.number(integer),
        }
        self.push("E");
    }

    pub fn entity(&mut self, entity: Entity) {
        self.push("L_Z");
        match entity {
            Entity::Function(function, form) => self.function_encoding(function, form),
            _ => self.name(entity),
        }
        self.push("E");
    }

    fn address(&mut self, ty: Ty, address: &Address) {
        let program = self.program;
        let entity = match address.base {
            AddressBase::Variable(variable) => Entity::Variable(variable),
            AddressBase::Function(function) => Entity::Function(function, Form::Complete),
            AddressBase::Text(_) | AddressBase::Absolute => {
                return self.literal(ty, &Constant::Int(address.offset.into()));
            }
        };
        let target = program.pointee(ty).or(program.referent(ty)).unwrap_or(ty);
        if program.pointee(ty).is_some() {
            self.push("ad");
        }
        let path = address.path.as_deref().unwrap_or_default();
        if path.is_empty() && address.offset == 0 {
            return self.entity(entity);
        }
        self.prefixed_type("so", target);
        self.entity(entity);
        if address.offset != 0 {
            self.number(address.offset.into());
        }
        self.push(if path.last() == Some(&Step::PastEnd) { "pE" } else { "E" });
    }

    fn member_pointer(&mut self, ty: Ty, pointer: MemberPointer) {
        if pointer.adjustment != 0 {
            self.prefixed_type("mc", ty);
        }
        self.push("ad");
        self.entity(match pointer.member {
            Member::Field(field) => Entity::Field(field),
            Member::Function(function) => Entity::Function(function, Form::Complete),
        });
        if pointer.adjustment != 0 {
            self.number(pointer.adjustment.into());
            self.push("E");
        }
    }
}
