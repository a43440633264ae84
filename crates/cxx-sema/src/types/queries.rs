//! Questions about types.

use crate::prelude::*;

impl Sema<'_> {
    #[inline]
    pub fn is_reference(&self, ty: Ty) -> bool {
        self.referent(ty).is_some()
    }

    #[inline]
    pub fn without_reference(&self, ty: Ty) -> Ty {
        self.referent(ty).unwrap_or(ty)
    }

    #[inline]
    pub fn is_class(&self, ty: Ty) -> bool {
        self.class_of(ty).is_some()
    }

    #[inline]
    pub fn is_array(&self, ty: Ty) -> bool {
        self.element(ty).is_some()
    }

    #[inline]
    pub fn is_function(&self, ty: Ty) -> bool {
        self.signature(ty).is_some()
    }

    #[inline]
    pub fn is_pointer(&self, ty: Ty) -> bool {
        self.pointee(ty).is_some()
    }

    pub fn is_member_pointer(&self, ty: Ty) -> bool {
        matches!(self[ty], TypeKind::MemberPointer { .. })
    }

    pub fn enum_of(&self, ty: Ty) -> Option<EnumId> {
        if let TypeKind::Enum(id) = self[ty] { Some(id) } else { None }
    }

    /// The scalar of a number, or of an enumeration that converts to one.
    #[inline]
    pub fn number(&self, ty: Ty) -> Option<Scalar> {
        match self[ty] {
            TypeKind::Scalar(scalar) => Some(scalar),
            TypeKind::Enum(id) if !self[id].is_scoped => Some(self[id].underlying),
            _ => None,
        }
    }

    #[inline]
    pub fn is_integral(&self, ty: Ty) -> bool {
        self.number(ty).is_some_and(|scalar| !scalar.is_float())
    }

    /// An integer, or any enumeration.
    pub fn is_discrete(&self, ty: Ty) -> bool {
        self.representation(ty).is_some_and(|scalar| !scalar.is_float())
    }

    /// A scalar type as C++ counts them.
    pub fn is_scalar(&self, ty: Ty) -> bool {
        use TypeKind::*;
        matches!(self[ty], Scalar(_) | Enum(_) | Pointer(_) | NullPtr | MemberPointer { .. })
    }

    pub fn class_type(&mut self, class: ClassId) -> Ty {
        self.program.ty(TypeKind::Class(class))
    }

    pub fn has_trait(&self, class: ClassId, traits: Traits) -> bool {
        self.class(class).traits.intersects(traits)
    }

    /// Whether `base` is a direct or indirect base, as far as the bases of `class` are known.
    pub fn derives(&self, class: ClassId, base: ClassId) -> bool {
        let mut waiting: SmallVec<[ClassId; 8]> = smallvec![class];
        while let Some(class) = waiting.pop() {
            for direct in &self[class].bases {
                if direct.class == base {
                    return true;
                }
                waiting.push(direct.class);
            }
        }
        false
    }

    /// The same for types. It completes the derived class if it can.
    #[inline]
    pub fn is_derived(&mut self, derived: Ty, base: Ty, at: At) -> Result<bool> {
        match (self.class_of(derived), self.class_of(base)) {
            (Some(derived), Some(base)) if derived != base => {
                self.try_complete(derived, at).map(|_| self.derives(derived, base))
            }
            _ => Ok(false),
        }
    }

    /// Whether `auto` or the name of a class template stands in it, to be deduced.
    pub fn has_placeholder(&self, mut ty: Ty) -> bool {
        loop {
            ty = match self[ty] {
                TypeKind::Auto | TypeKind::DecltypeAuto | TypeKind::Deduced(_) => return true,
                TypeKind::Pointer(inner)
                | TypeKind::LvalueReference(inner)
                | TypeKind::RvalueReference(inner)
                | TypeKind::Array(inner, _)
                | TypeKind::MemberPointer { member: inner, .. } => inner,
                TypeKind::Function(id) => self[id].result,
                _ => return false,
            }
        }
    }

    /// The element type, if this is a `std::initializer_list` or a pattern of one.
    pub fn list_element(&self, ty: Ty) -> Option<Ty> {
        let (template, args) = self.specialisation_of(ty)?;
        let Template { name: DeclName::Identifier(name), owner, .. } = self[template] else { return None };
        match self[args][..] {
            [Arg::Type(element)] if self.is_standard(name, owner, "initializer_list") => Some(element),
            _ => None,
        }
    }

    pub fn specialisation_of(&self, ty: Ty) -> Option<(TemplateId, Args)> {
        match self[ty] {
            TypeKind::Class(class) => self[class].specialisation.map(|it| (it.template, it.args)),
            TypeKind::Specialisation(template, args) => Some((template, args)),
            _ => None,
        }
    }

    /// Whether `owner` is instantiated from a template, or is inside something that is.
    pub fn is_in_template(&self, owner: Owner) -> bool {
        self.owners(owner).any(|owner| match owner {
            Owner::Namespace(_) => false,
            Owner::Class(class) => {
                self[class].specialisation.is_some() && !self.has_trait(class, Traits::SPECIALISED)
            }
            Owner::Function(function) => self[function].specialisation.is_some(),
            Owner::Variable(variable) => self[variable].specialisation.is_some(),
        })
    }

    /// Instantiates what it must to find out.
    pub fn is_complete(&mut self, ty: Ty, at: At) -> Result<bool> {
        match self[ty] {
            TypeKind::Void | TypeKind::UnboundedArray(_) => Ok(false),
            TypeKind::Array(element, _) => self.is_complete(element, at),
            TypeKind::Class(class) => self.try_complete(class, at),
            _ => Ok(true),
        }
    }

    /// Fails unless device code can have objects of this type.
    #[inline]
    pub fn require_complete(&mut self, ty: Ty, at: At) -> Result<()> {
        if ty.scalar().is_some() {
            return Ok(());
        }
        if !self.is_complete(ty, at)? {
            fail!(self, at, "the type `{}` is incomplete", self.show(ty));
        }
        match self.class_of(self.innermost_element(ty)).map(|class| self.class(class).host_error) {
            Some(error) if error.is_some() && !self.context.is_tolerant => Err(self
                .deferred(error)
                .noted(self.loc(at), || format!("the type `{}` is needed here", self.show(ty)))),
            _ => Ok(()),
        }
    }

    /// Fails unless the members of a class can be looked up.
    #[inline]
    pub fn require_members(&mut self, class: ClassId, at: At) -> Result<()> {
        if !self.try_complete(class, at)? {
            fail!(self, at, "the type `{}` is incomplete", self.show_class(class));
        }
        Ok(())
    }

    /// `sizeof`.
    pub fn checked_size(&mut self, ty: Ty, at: At) -> Result<u64> {
        let ty = self.without_reference(ty);
        if self.context.is_c && (ty.is_void() || self.is_function(ty)) {
            return Ok(1);
        }
        self.require_layout(ty, at)?;
        Ok(self.size_of(ty))
    }

    /// `alignof`.
    pub fn checked_align(&mut self, ty: Ty, at: At) -> Result<u32> {
        let ty = self.innermost_element(self.without_reference(ty));
        self.require_layout(ty, at)?;
        Ok(self.align_of(ty))
    }

    fn require_layout(&mut self, ty: Ty, at: At) -> Result<()> {
        if self.is_function(ty) || ty.is_unknown() || self.has_placeholder(ty) {
            fail!(self, at, "the type `{}` has no size", self.show(ty));
        }
        self.adjusted(|context| context.is_tolerant = false, |sema| sema.require_complete(ty, at))
    }
}
