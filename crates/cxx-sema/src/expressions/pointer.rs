//! Arithmetic on pointers, and the common type of two.

use crate::prelude::*;

impl Sema<'_> {
    /// Fails unless a pointer to this type can be moved.
    pub(super) fn require_step(&mut self, target: Ty, at: At) -> Result<()> {
        self.checked_size(target, at).map(drop)
    }

    /// An integer that counts elements. Only its enumeration or `bool` is converted away.
    pub(super) fn count(&mut self, value: ExprId, at: At) -> ExprId {
        if matches!(self[value].ty.scalar(), None | Some(Scalar::Bool)) {
            self.promoted(value, at)
        } else {
            value
        }
    }

    pub fn offset(&mut self, pointer: ExprId, count: ExprId, is_backward: bool, at: At) -> Result<ExprId> {
        let ty = self[pointer].ty;
        self.require_step(self.pointee(ty).unwrap_or(ty), at)?;
        let count = self.count(count, at);
        Ok(self.prvalue(ExprKind::Offset { pointer, count, is_backward }, ty, at))
    }

    /// Converts two prvalues that are pointers, member pointers or null to one type.
    pub(super) fn common_pointers(
        &mut self,
        left: ExprId,
        right: ExprId,
        at: At,
    ) -> Result<Option<[ExprId; 2]>> {
        let [a, b] = [left, right].map(|value| self[value].ty);
        let is_pointer = |ty: Ty| {
            matches!(self[ty], TypeKind::Pointer(_) | TypeKind::MemberPointer { .. } | TypeKind::NullPtr)
        };
        let ty = match (self[a], self[b]) {
            _ if a == b && is_pointer(a) => a,
            _ if is_pointer(a) && a != Ty::NULLPTR && self.is_null_constant(right) => a,
            _ if is_pointer(b) && self.is_null_constant(left) => b,
            _ if is_pointer(a) && self.is_null_constant(right) => a,
            (TypeKind::Pointer(x), TypeKind::Pointer(y)) => match self.common_target(x, y, at)? {
                Some(target) => self.program.pointer_to(target),
                None => return Ok(None),
            },
            (
                TypeKind::MemberPointer { class: x, member: p },
                TypeKind::MemberPointer { class: y, member: q },
            ) => {
                let class = if self.is_derived(y, x, at)? { y } else { x };
                let Some(member) = self.merged_qualifiers(p, q).filter(|_| {
                    x == y
                        || class == y
                        || self.class_of(x).zip(self.class_of(y)).is_some_and(|(x, y)| self.derives(x, y))
                }) else {
                    return Ok(None);
                };
                self.program.ty(TypeKind::MemberPointer { class, member })
            }
            _ => return Ok(None),
        };
        Ok(Some([self.apply_standard(left, ty, at)?, self.apply_standard(right, ty, at)?]))
    }

    fn common_target(&mut self, a: Ty, b: Ty, at: At) -> Result<Option<Ty>> {
        let space = if a.space() == b.space() { a.space() } else { AddressSpace::GENERIC };
        if ![a.space(), b.space()].contains(&space) {
            return Ok(None);
        }
        let qualifiers = a.qualifiers() | b.qualifiers();
        let target = match self.merged_qualifiers(a, b) {
            Some(merged) => merged,
            None if self.is_derived(a, b, at)? => b,
            None if self.is_derived(b, a, at)? => a,
            None if a.is_void() || b.is_void() || self.context.is_c || self.falls_back_on_c() => Ty::VOID,
            None => return Ok(None),
        };
        Ok(Some(self.qualified(target, qualifiers).in_space(space)))
    }

    /// The type that two similar types both convert to behind a pointer.
    fn merged_qualifiers(&mut self, a: Ty, b: Ty) -> Option<Ty> {
        let qualifiers = a.qualifiers() | b.qualifiers();
        match (self[a], self[b]) {
            _ if a.plain() == b.plain() => Some(a.with(qualifiers)),
            (TypeKind::Function(_), TypeKind::Function(_)) => [a, b]
                .into_iter()
                .find(|&target| self.is_compatible_target(a, target) && self.is_compatible_target(b, target)),
            (TypeKind::Pointer(x), TypeKind::Pointer(y)) => {
                let inner = self.merged_qualifiers(x, y)?;
                Some(self.program.pointer_to(inner).with(qualifiers | Qualifiers::CONST))
            }
            _ => None,
        }
    }
}
