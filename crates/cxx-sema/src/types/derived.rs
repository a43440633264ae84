//! Makes types from types.

use crate::prelude::*;

/// No object is as large as this, so sizes and offsets in bits cannot overflow.
const MAX_OBJECT_BYTES: u64 = 1 << 60;
const MAX_LANES: u64 = 1024;

impl Sema<'_> {
    /// References and functions ignore qualifiers.
    #[inline]
    pub fn qualified(&self, ty: Ty, qualifiers: Qualifiers) -> Ty {
        if qualifiers.is_empty() || self.is_reference(ty) || self.is_function(ty) {
            ty
        } else {
            ty.with(qualifiers)
        }
    }

    /// A pointer as a declarator makes it. Before OpenCL 2.0 an unqualified one points to private memory.
    pub fn declared_pointer(&mut self, target: Ty, at: At) -> Result<Ty> {
        if self.is_reference(target) || self.is_abominable(target) {
            fail!(self, at, "there are no pointers to `{}`", self.show(target));
        }
        let is_private = self.context.is_c
            && target.space() == AddressSpace::GENERIC
            && !self.settings.flags.has_generic_space();
        Ok(self.program.pointer_to(if is_private { target.in_space(AddressSpace::PRIVATE) } else { target }))
    }

    /// Whether it is a function type that only a member can have.
    pub fn is_abominable(&self, ty: Ty) -> bool {
        self.signature(ty).is_some_and(|it| !it.qualifiers.is_empty() || it.reference != RefQualifier::None)
    }

    pub fn is_referenceable(&self, ty: Ty) -> bool {
        !ty.is_void() && !self.is_abominable(ty)
    }

    /// A template argument forgets the alignment of a typedef, as in clang, since its mangled name cannot show that.
    pub fn naturally_aligned(&mut self, ty: Ty) -> Ty {
        let ty = ty.without(Qualifiers::UNALIGNED);
        let is_unaligned = |target: Ty| target.qualifiers().contains(Qualifiers::UNALIGNED);
        let kind = match self[ty] {
            TypeKind::Pointer(target) if is_unaligned(target) => {
                TypeKind::Pointer(target.without(Qualifiers::UNALIGNED))
            }
            TypeKind::LvalueReference(target) if is_unaligned(target) => {
                TypeKind::LvalueReference(target.without(Qualifiers::UNALIGNED))
            }
            _ => return ty,
        };
        self.program.ty(kind).within(ty)
    }

    pub fn lvalue_reference(&mut self, target: Ty) -> Ty {
        self.program.ty(TypeKind::LvalueReference(self.without_reference(target)))
    }

    pub fn rvalue_reference(&mut self, target: Ty) -> Ty {
        if self.is_reference(target) { target } else { self.program.ty(TypeKind::RvalueReference(target)) }
    }

    pub fn array_of(&mut self, element: Ty, count: u64) -> Ty {
        self.program.ty(TypeKind::Array(element.plain(), count)).within(element)
    }

    /// With no count it is unbounded.
    pub fn declared_array(&mut self, element: Ty, count: Option<u64>, at: At) -> Result<Ty> {
        let is_unbounded = matches!(self[element], TypeKind::UnboundedArray(_));
        if element.is_void() || self.is_reference(element) || self.is_function(element) || is_unbounded {
            fail!(self, at, "there are no arrays of `{}`", self.show(element));
        }
        let Some(count) = count else {
            return Ok(self.program.ty(TypeKind::UnboundedArray(element.plain())).within(element));
        };
        if self.size_of(element).max(1).saturating_mul(count) >= MAX_OBJECT_BYTES {
            fail!(self, at, "this array is too large");
        }
        Ok(self.array_of(element, count))
    }

    pub fn vector_of(&mut self, element: Scalar, lanes: u16, kind: VectorKind) -> Ty {
        self.program.ty(TypeKind::Vector(Vector { element, lanes, kind }))
    }

    /// `size` counts bytes for a vector of GNU's, and else lanes.
    pub fn declared_vector(&mut self, element: Ty, size: u64, kind: VectorKind, at: At) -> Result<Ty> {
        let Some(scalar) = self.representation(element).filter(|scalar| scalar.bytes() <= 8) else {
            fail!(self, at, "there are no vectors of `{}`", self.show(element));
        };
        if scalar == Scalar::Bool {
            unsupported!(self, at, "vectors of `bool` are not supported");
        }
        let lane_size = if kind == VectorKind::Gnu { scalar.bytes().into() } else { 1 };
        if !size.is_multiple_of(lane_size) || !(1..=MAX_LANES).contains(&(size / lane_size)) {
            fail!(self, at, "a vector has from 1 to {MAX_LANES} whole elements");
        }
        Ok(self.vector_of(scalar, (size / lane_size) as u16, kind).within(element))
    }

    /// The type of a value that is passed by copy.
    #[inline]
    pub fn decayed(&mut self, ty: Ty) -> Ty {
        match self.element(ty) {
            Some(element) => self.program.pointer_to(element),
            None if self.is_function(ty) => self.program.pointer_to(ty),
            None => ty.plain(),
        }
    }

    /// The same function type, with a change.
    pub fn changed_signature(&mut self, ty: Ty, change: impl FnOnce(&mut Signature)) -> Ty {
        let Some(mut signature) = self.signature(ty).cloned() else { return ty };
        change(&mut signature);
        self.program.function_type(signature)
    }

    /// The type that `decltype` gives an expression that is no name.
    pub fn type_with_category(&mut self, value: ExprId) -> Ty {
        let Expr { ty, category, .. } = self[value];
        match category {
            Category::Prvalue => ty,
            Category::Lvalue => self.lvalue_reference(ty),
            Category::Xvalue => self.rvalue_reference(ty),
        }
    }

    /// The type and the category of a call or a cast that gives `ty`.
    #[inline]
    pub fn result_of(&self, ty: Ty) -> (Ty, Category) {
        match self[ty] {
            TypeKind::LvalueReference(target) => (target, Category::Lvalue),
            TypeKind::RvalueReference(target) if self.is_function(target) => (target, Category::Lvalue),
            TypeKind::RvalueReference(target) => (target, Category::Xvalue),
            TypeKind::Class(_) | TypeKind::Array(..) => {
                (ty.in_space(AddressSpace::GENERIC), Category::Prvalue)
            }
            _ => (ty.plain(), Category::Prvalue),
        }
    }
}
