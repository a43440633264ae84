//! The type that a declarator derives from that of its specifiers.

use syn::Derivation;

use crate::model::special::NOEXCEPT_IF;
use crate::prelude::*;

impl<'a> Sema<'a> {
    #[inline]
    pub fn declared_type(&mut self, base: Typed, declarator: &syn::Declarator<'a>) -> Result<Typed> {
        if declarator.derivations.is_empty() && declarator.attributes.is_empty() {
            return Ok(base);
        }
        self.derived_type(base, declarator, declarator.derivations)
    }

    /// The same, with only some of its derivations.
    pub fn derived_type(
        &mut self,
        base: Typed,
        declarator: &syn::Declarator<'a>,
        derivations: &[Derivation<'a>],
    ) -> Result<Typed> {
        if base.ty.is_unknown() {
            return Ok(base);
        }
        let mut typed = Typed { ty: self.attributed(base.ty, declarator.attributes)?, ..base };
        for derivation in derivations {
            let is_indirection = matches!(
                derivation,
                Derivation::Pointer(..) | Derivation::LvalueReference | Derivation::RvalueReference
            );
            if is_indirection
                && typed.align != 0
                && self.is_complete(typed.ty, declarator.at)?
                && typed.align < self.align_of(typed.ty)
            {
                typed.ty = typed.ty.with(Qualifiers::UNALIGNED);
            }
            typed.ty = match self.derive(typed.ty, derivation, declarator.at) {
                Err(Error::Hard(_)) if self.tolerates() => return Ok(Ty::UNKNOWN.into()),
                result => result?,
            };
            if !matches!(derivation, Derivation::Array(_)) {
                typed.align = 0;
            }
        }
        Ok(typed)
    }

    fn derive(&mut self, ty: Ty, derivation: &Derivation<'a>, at: At) -> Result<Ty> {
        match *derivation {
            Derivation::Pointer(decoration, attributes) => {
                let pointer = self.declared_pointer(ty, at)?.with(decoration.qualifiers);
                self.attributed(pointer.in_space(decoration.space.unwrap_or_default()), attributes)
            }
            Derivation::LvalueReference | Derivation::RvalueReference
                if self.context.is_c || !self.is_referenceable(ty) =>
            {
                fail!(self, at, "there are no references to `{}`", self.show(ty))
            }
            Derivation::LvalueReference => Ok(self.lvalue_reference(ty)),
            Derivation::RvalueReference => Ok(self.rvalue_reference(ty)),
            Derivation::MemberPointer(class, decoration) => {
                let class = self.named_type(class)?.ty.plain();
                if !(self.is_class(class) || self.is_dependent(class))
                    || ty.is_void()
                    || self.is_reference(ty)
                {
                    fail!(
                        self,
                        at,
                        "there are no pointers to members of `{}` that are `{}`",
                        self.show(class),
                        self.show(ty)
                    );
                }
                Ok(self.program.ty(TypeKind::MemberPointer { class, member: ty }).with(decoration.qualifiers))
            }
            Derivation::Array(None) => self.declared_array(ty, None, at),
            Derivation::Array(Some(bound)) => self.bounded_array(ty, bound),
            Derivation::Function(suffix) => {
                let prototype = self.prototype(ty, suffix, None, at)?;
                let syn::Exceptions::NeverIf(condition) = suffix.exceptions else { return Ok(prototype.ty) };
                let written = self.parse_closed_expression(condition)?;
                if let Some(term) =
                    self.term_if_dependent(written)?.filter(|&term| matches!(self[term], Term::Parameter(_)))
                {
                    let args = self.program.args(&[Arg::Type(prototype.ty), Arg::Term(term)]);
                    let name = self.program.names.intern(NOEXCEPT_IF);
                    return Ok(self.program.ty(TypeKind::Transformed(name, args)));
                }
                let is_noexcept =
                    self.in_scope(prototype.scope, |sema| sema.noexcept_condition(condition))?;
                Ok(self.changed_signature(prototype.ty, |signature| signature.is_noexcept = is_noexcept))
            }
        }
    }

    fn bounded_array(&mut self, element: Ty, bound: &'a syn::Expr<'a>) -> Result<Ty> {
        if let Some(term) = self.term_if_dependent(bound)? {
            return Ok(self.program.ty(TypeKind::DependentArray(element.plain(), term)).within(element));
        }
        let count = self.constant_integer(bound)?;
        // An array of no elements is an extension, which must not make a substitution succeed.
        if count < i128::from(self.context.is_quiet) {
            fail!(self, bound.at, "the size of an array cannot be negative");
        }
        self.declared_array(element, Some(count.try_into().unwrap_or(u64::MAX)), bound.at)
    }

    /// The value of the operand of `noexcept(…)`. In a pattern, one that is dependent counts as false.
    pub fn noexcept_condition(&mut self, at: At) -> Result<bool> {
        let condition = self.parse_closed_expression(at)?;
        Ok(self.term_if_dependent(condition)?.is_none() && self.constant_condition(condition)?)
    }
}
