//! `object.member` and `pointer->member`.

use crate::prelude::*;

/// `operator->` may return a class that has its own, but not for ever.
const MAX_ARROWS: u32 = 256;

impl<'a> Sema<'a> {
    pub(super) fn member(
        &mut self,
        object: &'a syn::Expr<'a>,
        is_arrow: bool,
        path: &'a Path<'a>,
    ) -> Result<Operand<'a>> {
        let object = self.member_object(object, is_arrow, path.last.at)?;
        self.member_of(object, path)
    }

    /// What the member is looked up in.
    pub(super) fn member_object(
        &mut self,
        written: &'a syn::Expr<'a>,
        is_arrow: bool,
        at: At,
    ) -> Result<ExprId> {
        let mut object = self.value(written)?;
        if !is_arrow {
            return Ok(object);
        }
        for _ in 0..MAX_ARROWS {
            if !self.is_class(self[object].ty) {
                let pointer = self.rvalue(object, at)?;
                if !self.is_pointer(self[pointer].ty) {
                    fail!(self, at, "`->` needs a pointer, not `{}`", self.show(self[pointer].ty));
                }
                return self.dereference(pointer, at);
            }
            let next = self.overloaded(Operator::Arrow, &[object.into()], at)?;
            object = next.ok_or_else(|| {
                error!(self, at, "`->` needs a pointer, not `{}`", self.show(self[object].ty.plain()))
            })?;
        }
        fail!(self, at, "`operator->` leads to more than {MAX_ARROWS} others")
    }

    pub(super) fn member_of(&mut self, object: ExprId, path: &'a Path<'a>) -> Result<Operand<'a>> {
        let (ty, at) = (self[object].ty, path.last.at);
        let class = match (self[ty], path.identifier()) {
            (TypeKind::Class(class), _) => class,
            (TypeKind::Vector(vector), Some(name)) if vector.kind == VectorKind::Extended => {
                return self.swizzle(object, vector, name, at).map(Operand::from);
            }
            _ => fail!(self, at, "`{}` has no members", self.show(ty.plain())),
        };
        if self.class(class).progress != Progress::Running {
            self.require_complete(ty, at)?;
        }
        let qualifier =
            if path.is_qualified() { self.member_qualifier(class, path)? } else { Qualifier::Class(class) };
        let found = self.look_up_in(qualifier, self.key_of(path.last.word), Filter::Any, at)?;
        if found.is_empty() {
            return Err(self.undeclared(qualifier, self.key_of(path.last.word), at));
        }
        self.found_operand(path, qualifier, &found, object)
    }

    /// The first qualifier after a `.` is looked up in the object's class, and then as usual.
    fn member_qualifier(&mut self, class: ClassId, path: &'a Path<'a>) -> Result<Qualifier> {
        let is_member = match path.qualifiers.first() {
            Some(&syn::Segment { word: Word::Identifier(name), at, .. }) if !path.is_global => self
                .attempt(|sema| sema.look_up_member(class, DeclName::Identifier(name), Filter::Types, at))?
                .is_some_and(|found| !found.is_empty()),
            _ => false,
        };
        let start = |sema: &mut Self| sema.qualifier_from(Qualifier::Class(class), path.qualifiers);
        if is_member {
            self.adjusted(|context| context.ignores_access = true, start)
        } else {
            self.qualifier(path)
        }
    }

    /// The field may belong to a base, or to an anonymous member.
    pub fn field_of(&mut self, object: ExprId, field: FieldId, at: At) -> Result<ExprId> {
        if let ExprKind::Record(parts) = self[object].kind
            && self[object].loc.is_none()
            && self.tables.computed.values().any(|&computed| computed == object)
            && self[self[field].class].bases.is_empty()
        {
            return Ok(self[parts][self[field].index as usize]);
        }
        let mut place = self.materialised(object, at)?;
        let path = if self.class_of(self[place].ty) == Some(self[field].class) {
            smallvec![field]
        } else {
            self.field_path(field)
        };
        let owner = self[path[0]].class;
        if self.class_of(self[place].ty) != Some(owner) {
            let owner = self.class_type(owner);
            place = self
                .adjusted(|context| context.ignores_access = true, |sema| sema.base_of(place, owner, at))?;
        }
        for field in path {
            let Expr { ty: mut whole, category, .. } = self[place];
            if self[field].is_mutable {
                whole = whole.without(Qualifiers::CONST);
            }
            let (ty, category) = match self.referent(self[field].ty) {
                Some(target) => (target, Category::Lvalue),
                None => (self[field].ty.within(whole.without(Qualifiers::RESTRICT)), category),
            };
            place = self.node(ExprKind::Field(place, field), ty, category, at);
        }
        Ok(place)
    }

    /// `object.~T()`.
    pub(super) fn destructor_call(
        &mut self,
        object: ExprId,
        path: &'a Path<'a>,
        named: &'a syn::Segment<'a>,
    ) -> Result<ExprId> {
        let (own, at) = (self[object].ty.plain(), named.at);
        let class = self.class_of(own);
        if let Some(class) = class {
            self.require_members(class, at)?;
        }
        let in_class = class
            .map(|class| {
                self.attempt(|sema| sema.look_up_member(class, sema.key_of(named.word), Filter::Types, at))
            })
            .transpose()?;
        let ty = match (in_class.flatten().and_then(|mut found| found.pop()), path.parent()) {
            (_, Some(parent)) if parent.last.identifier() == named.identifier() && class.is_none() => {
                self.named_type(&parent)?.ty
            }
            (Some(declared), _) => self.type_of_entity(declared.entity, named)?.ty,
            _ => self.named_type(&Path { is_global: false, qualifiers: &[], last: *named })?.ty,
        };
        let ty = if self.has_placeholder(ty) { own } else { ty.plain() };
        if ty != own && !self.is_derived(own, ty, at)? {
            fail!(self, at, "the object has the type `{}`, not `{}`", self.show(own), self.show(ty));
        }
        let Some(class) = self.class_of(ty) else {
            if !self.is_scalar(ty) && self.vector(ty).is_none() {
                fail!(self, at, "`{}` has no destructor", self.show(ty));
            }
            return Ok(self.prvalue(ExprKind::Cast(Cast::Void, object), Ty::VOID, at));
        };
        self.require_destructor(ty, at)?;
        self.destroy(object, class, !path.is_qualified(), at)
    }

    /// Calls the destructor if it does anything.
    pub(super) fn destroy(
        &mut self,
        object: ExprId,
        class: ClassId,
        may_be_virtual: bool,
        at: At,
    ) -> Result<ExprId> {
        let Some(destructor) = self[class].destructor else { return self.discarded(object, at) };
        let object = self.materialised(object, at)?;
        let object = self.viewed_as(object, self[object].ty.plain(), at);
        self.call_function(destructor, object, &[], may_be_virtual, at)
    }

    /// `object.*pointer`, for a field. For a function it gives none, since only a call can use that.
    pub(super) fn through_member_pointer(
        &mut self,
        object: ExprId,
        pointer: ExprId,
        at: At,
    ) -> Result<(ExprId, ExprId, Ty)> {
        let pointer = self.rvalue(pointer, at)?;
        let TypeKind::MemberPointer { class, member } = self[self[pointer].ty] else {
            fail!(self, at, "`{}` is no pointer to a member", self.show(self[pointer].ty));
        };
        if self[object].ty.plain() != class && !self.is_derived(self[object].ty, class, at)? {
            fail!(self, at, "`{}` is no `{}`", self.show(self[object].ty), self.show(class));
        }
        let object = self.materialised(object, at)?;
        Ok((self.base_of(object, class, at)?, pointer, member))
    }
}
