//! `?:`.

use crate::prelude::*;

impl<'a> Sema<'a> {
    pub(super) fn conditional(
        &mut self,
        condition: &'a syn::Expr<'a>,
        then: Option<&'a syn::Expr<'a>>,
        otherwise: &'a syn::Expr<'a>,
        at: At,
    ) -> Result<ExprId> {
        let condition = self.value(condition)?;
        let Some(then) = then else {
            let otherwise = self.value(otherwise)?;
            return self.with_shared(condition, at, |sema, condition| {
                sema.select(condition, condition, otherwise, at)
            });
        };
        let (then, otherwise) = (self.value(then)?, self.value(otherwise)?);
        self.select(condition, then, otherwise, at)
    }

    fn select(&mut self, condition: ExprId, then: ExprId, otherwise: ExprId, at: At) -> Result<ExprId> {
        if let Some(mask) = self.vector(self[condition].ty) {
            return self.select_lanes(condition, mask, then, otherwise, at);
        }
        let condition = self.condition_value(condition, at)?;
        let is_throw =
            |value: ExprId| self[value].ty.is_void() && matches!(self[value].kind, ExprKind::Invalid(_));
        let ([a, b], result) = match (is_throw(then), is_throw(otherwise)) {
            (true, _) => ([then, otherwise], otherwise),
            (_, true) => ([then, otherwise], then),
            _ => {
                let branches = self.common_branches(then, otherwise, at)?;
                let Some(branches) = branches else {
                    fail!(
                        self,
                        at,
                        "`?:` cannot choose between `{}` and `{}`",
                        self.show(self[then].ty.plain()),
                        self.show(self[otherwise].ty.plain())
                    );
                };
                (branches, branches[0])
            }
        };
        Ok(self.node(ExprKind::Conditional(condition, a, b), self[result].ty, self[result].category, at))
    }

    fn common_branches(&mut self, mut a: ExprId, mut b: ExprId, at: At) -> Result<Option<[ExprId; 2]>> {
        if self[a].ty.is_void() || self[b].ty.is_void() {
            let are_allowed = self.context.is_c || self[a].ty.is_void() == self[b].ty.is_void();
            return Ok(if are_allowed {
                Some([self.discarded(a, at)?, self.discarded(b, at)?])
            } else {
                None
            });
        }
        let has_class = self.is_class(self[a].ty) || self.is_class(self[b].ty);
        let are_glvalues = self[a].is_glvalue() && self[a].category == self[b].category;
        if !self.context.is_c
            && self[a].ty != self[b].ty
            && (has_class || (are_glvalues && self.are_similar(self[a].ty, self[b].ty)))
        {
            match (self.branch_target(a, b, at)?, self.branch_target(b, a, at)?) {
                (Some(_), Some(_)) => return Ok(None),
                (Some(ty), None) => a = self.branch_as(a, ty, at)?,
                (None, Some(ty)) => b = self.branch_as(b, ty, at)?,
                (None, None) => {}
            }
        }
        let is_addressable = !self.is_unaddressable(a) && !self.is_unaddressable(b);
        if !self.context.is_c
            && self[a].is_glvalue()
            && self[a].category == self[b].category
            && self[a].ty == self[b].ty
            && is_addressable
        {
            return Ok(Some([a, b]));
        }
        if self[a].ty.plain() == self[b].ty.plain() && self.is_class(self[a].ty) {
            let ty = self[a].ty.plain();
            return Ok(Some([self.convert(a.into(), ty, at)?, self.convert(b.into(), ty, at)?]));
        }
        if has_class && !self.context.is_c && (self.is_class(self[a].ty) || self.is_class(self[b].ty)) {
            let Some(converted) = self.branches_by_conversion(a, b, at)? else { return Ok(None) };
            [a, b] = converted;
        }
        let (a, b) = (self.rvalue(a, at)?, self.rvalue(b, at)?);
        if self[a].ty == self[b].ty && !(self.context.is_c && self.number(self[a].ty).is_some()) {
            return Ok(Some([a, b]));
        }
        match self.common_numbers(a, b, at) {
            None => self.common_pointers(a, b, at),
            numbers => Ok(numbers),
        }
    }

    /// The type or the reference to which one branch converts to match the other.
    fn branch_target(&mut self, from: ExprId, other: ExprId, at: At) -> Result<Option<Ty>> {
        let (source, target) = (self[from].ty, self[other].ty);
        if self[other].is_glvalue() {
            let reference = self.type_with_category(other);
            let is_direct = self[from].category == self[other].category
                && self.direct_binding(from, reference, at)?.is_some();
            let is_by_function = self.is_class(source)
                && self.implicit_conversion(from.into(), reference, true, at)?.is_some_and(|it| {
                    matches!(it.form, Form::User(_)) && it.binding.is_some_and(|it| !it.binds_rvalue)
                });
            if is_direct || is_by_function {
                return Ok(Some(reference));
            }
        }
        if source.plain() == target.plain() || self.is_derived(source, target, at)? {
            return Ok((self.is_class(source) && target.qualifiers().contains(source.qualifiers()))
                .then_some(target));
        }
        if self.is_derived(target, source, at)? || (!self.is_class(source) && !self.is_class(target)) {
            return Ok(None);
        }
        let target = self.decayed(target);
        Ok(self.implicit_conversion(from.into(), target, true, at)?.map(|_| target))
    }

    fn branch_as(&mut self, branch: ExprId, ty: Ty, at: At) -> Result<ExprId> {
        let value = self.convert(branch.into(), ty, at)?;
        Ok(if self.is_reference(ty) { self.as_result(value, ty, at) } else { value })
    }

    /// Classes that convert to numbers or pointers, as for the operands of `==`.
    fn branches_by_conversion(&mut self, a: ExprId, b: ExprId, at: At) -> Result<Option<[ExprId; 2]>> {
        let operands = [a.into(), b.into()];
        let mut viables = Viables::new();
        for types in self.builtin_operand_types(Operator::Equal, &operands, at)? {
            viables.extend(self.builtin_candidate(&operands, &types, at)?);
        }
        let Best::One(viable) = self.best(viables, crate::templates::Purpose::Operator(2), at)? else {
            return Ok(None);
        };
        Ok(Some([
            self.convert(operands[0], viable.operands[0], at)?,
            self.convert(operands[1], viable.operands[1], at)?,
        ]))
    }

    fn select_lanes(
        &mut self,
        condition: ExprId,
        mask: Vector,
        then: ExprId,
        otherwise: ExprId,
        at: At,
    ) -> Result<ExprId> {
        let (mut condition, a, b) =
            (self.rvalue(condition, at)?, self.rvalue(then, at)?, self.rvalue(otherwise, at)?);
        let branches = match (self.number(self[a].ty), self.number(self[b].ty)) {
            (Some(x), Some(y)) => {
                let element = if x == y || x.common(y).bytes() == mask.element.bytes() {
                    if x == y { x } else { x.common(y) }
                } else if x.rank() > y.rank() {
                    x
                } else {
                    y
                };
                let element = if element.bytes() != mask.element.bytes() && !element.is_float() {
                    Scalar::integer(mask.element.bytes(), element.is_signed())
                } else {
                    element
                };
                let ty = self.vector_of(element, mask.lanes, mask.kind);
                Some([self.splat(a, ty, at), self.splat(b, ty, at)])
            }
            _ => self.common_vector(a, b, at),
        };
        let fits = |[a, _]: &[ExprId; 2]| {
            self.vector(self[*a].ty)
                .is_some_and(|it| it.lanes == mask.lanes && it.element.bytes() == mask.element.bytes())
        };
        let Some([a, b]) = branches.filter(fits).filter(|_| !mask.element.is_float()) else {
            fail!(
                self,
                at,
                "a condition of the type `{}` cannot choose between `{}` and `{}`",
                self.show(self[condition].ty),
                self.show(self[a].ty),
                self.show(self[b].ty)
            );
        };
        // GNU's vectors test the whole lane, and OpenCL's its sign.
        if mask.kind == VectorKind::Gnu {
            condition = self.compared_with_zero(Comparison::NotEqual, condition, mask, at);
        }
        Ok(self.prvalue(ExprKind::Select(condition, a, b), self[a].ty, at))
    }
}
