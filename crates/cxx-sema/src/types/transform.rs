//! The traits that give a type.

use crate::model::special::Transform;
use crate::prelude::*;

const MAX_SEQUENCE_LENGTH: i128 = 1 << 16;

impl<'a> Sema<'a> {
    pub(super) fn transformed(
        &mut self,
        name: Name,
        arguments: &'a [syn::Argument<'a>],
        at: At,
    ) -> Result<Ty> {
        let args = self.unmatched_arguments(arguments, at)?;
        if self.is_dependent_arg(Arg::Pack(args)) {
            return Ok(self.program.ty(TypeKind::Transformed(name, args)));
        }
        match (Transform::named(self.names.bytes(name)), &self[args].clone()[..]) {
            (
                Some(Transform::IntegerSequence),
                &[Arg::Template(template), Arg::Type(ty), Arg::Value(_, length)],
            ) => self.integer_sequence(template, ty, self[length].as_int().unwrap_or(-1), at),
            (Some(Transform::PackElement), &[Arg::Value(_, index), ref types @ ..]) => {
                match self[index].as_int().and_then(|index| types.get(usize::try_from(index).ok()?)) {
                    Some(&Arg::Type(ty)) => Ok(ty),
                    _ => fail!(self, at, "the index is past the end of the pack"),
                }
            }
            (Some(transform), &[Arg::Type(ty)]) => self.transform(transform, ty, at),
            _ => fail!(self, at, "`{}` does not take these arguments", self.spelled(name)),
        }
    }

    fn integer_sequence(&mut self, template: TemplateId, ty: Ty, length: i128, at: At) -> Result<Ty> {
        if !(0..=MAX_SEQUENCE_LENGTH).contains(&length) {
            fail!(self, at, "an integer sequence has from 0 to {MAX_SEQUENCE_LENGTH} elements");
        }
        let values = (0..length).map(|value| Arg::Value(ty, self.program.constant(Constant::Int(value))));
        let given: Vec<Given> = [Arg::Type(ty)].into_iter().chain(values).map(Given::Arg).collect();
        self.template_type(template, &given, at).map(|typed| typed.ty)
    }

    fn transform(&mut self, transform: Transform, ty: Ty, at: At) -> Result<Ty> {
        let unqualified =
            |ty: Ty| ty.without(Qualifiers::CONST | Qualifiers::VOLATILE).in_space(AddressSpace::GENERIC);
        let object = self.without_reference(ty);
        Ok(match transform {
            Transform::RemoveConst => ty.without(Qualifiers::CONST),
            Transform::RemoveVolatile => ty.without(Qualifiers::VOLATILE),
            Transform::RemoveRestrict => ty.without(Qualifiers::RESTRICT),
            Transform::RemoveAddressSpace => ty.in_space(AddressSpace::GENERIC),
            Transform::RemoveCv => unqualified(ty),
            Transform::RemoveReference => object,
            Transform::RemoveCvRef => unqualified(object),
            Transform::RemovePointer => self.pointee(ty).unwrap_or(ty),
            Transform::RemoveExtent => self.element(ty).unwrap_or(ty),
            Transform::RemoveAllExtents => self.innermost_element(ty),
            Transform::AddPointer if !self.is_abominable(object) => self.program.pointer_to(object),
            Transform::AddLvalueReference if self.is_referenceable(ty) => self.lvalue_reference(ty),
            Transform::AddRvalueReference if self.is_referenceable(ty) => self.rvalue_reference(ty),
            Transform::AddPointer | Transform::AddLvalueReference | Transform::AddRvalueReference => ty,
            Transform::Decay if self.is_abominable(object) => object,
            Transform::Decay => self.decayed(object),
            Transform::MakeSigned | Transform::MakeUnsigned => match self.representation(ty) {
                Some(scalar) if !scalar.is_float() && scalar != Scalar::Bool => {
                    Ty::of(scalar.with_sign(transform == Transform::MakeSigned)).within(ty)
                }
                _ => fail!(self, at, "`{}` is no integer type", self.show(ty)),
            },
            Transform::UnderlyingType => match self.enum_of(ty) {
                Some(id) => Ty::of(self[id].underlying),
                None => fail!(self, at, "`{}` is no enumeration", self.show(ty)),
            },
            Transform::IntegerSequence | Transform::PackElement => {
                fail!(self, at, "this trait takes more arguments")
            }
        })
    }
}
