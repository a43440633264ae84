//! Conversions between a class and its bases.

use crate::prelude::*;

/// Each class on the way to a base, with the index of the next among its bases.
type Route = SmallVec<[(ClassId, u32); 4]>;

impl Sema<'_> {
    /// The way to the one subobject of `derived` that is a `base`.
    fn route(&mut self, derived: ClassId, base: ClassId, at: At) -> Result<Route> {
        let mut found: Option<Route> = None;
        let mut seen_virtual = SmallVec::<[ClassId; 4]>::new();
        let mut waiting: SmallVec<[(ClassId, Route); 2]> = smallvec![(derived, Route::new())];
        while let Some((class, route)) = waiting.pop() {
            if class == base {
                if found.replace(route).is_some() {
                    fail!(
                        self,
                        at,
                        "`{}` is an ambiguous base of `{}`",
                        self.show_class(base),
                        self.show_class(derived)
                    );
                }
                continue;
            }
            for (direct, index) in self[class].bases.iter().zip(0..) {
                if direct.is_virtual && seen_virtual.contains(&direct.class) {
                    continue;
                }
                seen_virtual.extend(direct.is_virtual.then_some(direct.class));
                if direct.class == base || !self[direct.class].bases.is_empty() {
                    waiting.push((direct.class, route.iter().copied().chain([(class, index)]).collect()));
                }
            }
        }
        let route = found.ok_or_else(|| {
            error!(self, at, "`{}` is no base of `{}`", self.show_class(base), self.show_class(derived))
        })?;
        self.check_base_access(derived, base, at)?;
        Ok(route)
    }

    /// The class of an object, of a pointer's target or of a member pointer.
    fn class_behind(&self, ty: Ty) -> ClassId {
        let class = match self[ty] {
            TypeKind::Pointer(target) => target,
            TypeKind::MemberPointer { class, .. } => class,
            _ => ty,
        };
        self.class_of(class).unwrap_or(ClassId::NONE)
    }

    /// The same kind of type for another class.
    fn with_class(&mut self, ty: Ty, class: ClassId) -> Ty {
        let class = self.class_type(class);
        match self[ty] {
            TypeKind::Pointer(target) => self.program.pointer_to(class.within(target)),
            TypeKind::MemberPointer { member, .. } => {
                self.program.ty(TypeKind::MemberPointer { class, member })
            }
            _ => class.within(ty),
        }
    }

    fn require_fixed_offset(&self, route: &Route, at: At) -> Result<()> {
        match route
            .iter()
            .map(|&(class, index)| self[class].bases[index as usize])
            .find(|base| base.is_virtual)
        {
            Some(base) => fail!(
                self,
                at,
                "this conversion goes through the virtual base `{}`",
                self.show_class(base.class)
            ),
            None => Ok(()),
        }
    }

    /// From a glvalue, a pointer or a member pointer to one of the class `base`.
    pub fn base_of(&mut self, mut operand: ExprId, base: Ty, at: At) -> Result<ExprId> {
        let (derived, base) = (self.class_behind(self[operand].ty), self.class_behind(base));
        if derived == base {
            return Ok(operand);
        }
        let route = self.route(derived, base, at)?;
        if self.is_member_pointer(self[operand].ty) {
            self.require_fixed_offset(&route, at)?;
        }
        for (derived, base) in route {
            let ty = self.with_class(self[operand].ty, self[derived].bases[base as usize].class);
            operand = self.node(ExprKind::ToBase { operand, derived, base }, ty, self[operand].category, at);
        }
        Ok(operand)
    }

    pub fn derived_of(&mut self, mut operand: ExprId, derived: Ty, at: At) -> Result<ExprId> {
        let route = self.route(self.class_behind(derived), self.class_behind(self[operand].ty), at)?;
        self.require_fixed_offset(&route, at)?;
        for &(derived, base) in route.iter().rev() {
            let ty = self.with_class(self[operand].ty, derived);
            operand =
                self.node(ExprKind::ToDerived { operand, derived, base }, ty, self[operand].category, at);
        }
        Ok(operand)
    }
}
