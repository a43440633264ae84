//! Binding references.

use crate::prelude::*;

enum Plan<'a> {
    /// To the value itself, or to a base of it.
    Direct(Conversion),
    /// To what a conversion function gives.
    Converted(Best<'a>),
    /// To a temporary that the value initialises.
    Temporary,
    Impossible,
}

impl<'a> Sema<'a> {
    fn takes_rvalues(&self, reference: Ty) -> bool {
        match self[reference] {
            TypeKind::LvalueReference(target) => target.is_const() && !target.is_volatile(),
            _ => true,
        }
    }

    pub(super) fn is_related(&mut self, source: Ty, target: Ty, at: At) -> Result<bool> {
        Ok(self.are_similar(source, target) || self.is_derived(source, target, at)?)
    }

    /// The conversion, if the reference can name the value or a base of it.
    pub fn direct_binding(&mut self, value: ExprId, reference: Ty, at: At) -> Result<Option<Conversion>> {
        let Expr { ty: source, category, .. } = self[value];
        let target = self.without_reference(reference);
        let is_rvalue_reference = matches!(self[reference], TypeKind::RvalueReference(_));
        let binds_rvalue = category != Category::Lvalue;
        let has_category = if binds_rvalue {
            self.takes_rvalues(reference)
        } else {
            !is_rvalue_reference || self.is_function(source)
        };
        if !has_category || !self.is_space_convertible(source.space(), target.space()) {
            return Ok(None);
        }
        let rank = if self.is_compatible_target(source, target) {
            Rank::Exact
        } else if target.qualifiers().contains(source.qualifiers()) && self.is_derived(source, target, at)? {
            Rank::Conversion
        } else {
            return Ok(None);
        };
        let binding = ReferenceBinding { is_rvalue_reference, binds_rvalue, takes_any_category: false };
        Ok(Some(Conversion { binding: Some(binding), ..Conversion::standard(rank, source.plain(), target) }))
    }

    fn plan_binding(
        &mut self,
        value: ExprId,
        reference: Ty,
        converts: bool,
        style: Style,
        at: At,
    ) -> Result<Plan<'a>> {
        if let Some(conversion) = self.direct_binding(value, reference, at)? {
            return Ok(Plan::Direct(conversion));
        }
        let (source, target) = (self[value].ty, self.without_reference(reference));
        let is_related = self.is_related(source, target, at)?;
        if converts && !is_related && self.class_of(source).is_some() {
            let is_lvalue_reference = matches!(self[reference], TypeKind::LvalueReference(_));
            for wants_lvalue in
                [true, false].into_iter().skip(usize::from(!is_lvalue_reference && !self.is_function(target)))
            {
                let second = |sema: &mut Self, result: ExprId| match (sema[result].category
                    == Category::Lvalue)
                    == wants_lvalue
                {
                    true => sema.direct_binding(result, reference, at),
                    false => Ok(None),
                };
                let mut viables = Viables::new();
                self.add_conversion_functions(value, reference, style, second, &mut viables, at)?;
                if !viables.is_empty() {
                    return self
                        .best(viables, crate::templates::Purpose::Conversion, at)
                        .map(Plan::Converted);
                }
            }
        }
        let loses_qualifiers = !target.qualifiers().contains(source.qualifiers() - Qualifiers::HINTS);
        let is_wrong_category = matches!(self[reference], TypeKind::RvalueReference(_))
            && self[value].category == Category::Lvalue;
        let is_possible =
            self.takes_rvalues(reference) && !(is_related && (loses_qualifiers || is_wrong_category));
        Ok(if is_possible { Plan::Temporary } else { Plan::Impossible })
    }

    pub(super) fn reference_conversion(
        &mut self,
        value: ExprId,
        reference: Ty,
        converts: bool,
        at: At,
    ) -> Result<Option<Conversion>> {
        let target = self.without_reference(reference);
        Ok(match self.plan_binding(value, reference, converts, Style::Copy, at)? {
            Plan::Direct(conversion) => Some(conversion),
            Plan::Converted(best) => Self::conversion_by(best, target),
            Plan::Temporary => {
                let conversion = self.implicit_conversion(value.into(), target.plain(), converts, at)?;
                self.through_temporary(conversion, reference)
            }
            Plan::Impossible => None,
        })
    }

    /// The conversion to `to`, given that to a temporary which `to` may refer to.
    pub(super) fn through_temporary(&self, conversion: Option<Conversion>, to: Ty) -> Option<Conversion> {
        let Some(target) = self.referent(to) else { return conversion };
        let binding = ReferenceBinding {
            is_rvalue_reference: matches!(self[to], TypeKind::RvalueReference(_)),
            binds_rvalue: true,
            takes_any_category: false,
        };
        conversion.filter(|_| self.takes_rvalues(to)).map(|conversion| Conversion {
            binding: Some(binding),
            to: target,
            ..conversion
        })
    }

    /// A bit field or lanes of a vector, which have no address.
    pub fn is_unaddressable(&self, value: ExprId) -> bool {
        match self[value].kind {
            ExprKind::Field(_, field) => self[field].width.is_some(),
            ExprKind::Lane(..) | ExprKind::Swizzle(..) => self[value].is_glvalue(),
            ExprKind::Comma(_, inner)
            | ExprKind::Assign { target: inner, .. }
            | ExprKind::Update { target: inner, .. } => self.is_unaddressable(inner),
            ExprKind::Step { target, is_postfix: false, .. } => self.is_unaddressable(target),
            ExprKind::Conditional(_, a, b) => self.is_unaddressable(a) || self.is_unaddressable(b),
            _ => false,
        }
    }

    /// The glvalue that the reference will name.
    pub(super) fn bind_reference(
        &mut self,
        operand: Operand<'a>,
        reference: Ty,
        style: Style,
        at: At,
    ) -> Result<ExprId> {
        let target = self.without_reference(reference);
        let value = match operand {
            Operand::Value(value) => value,
            Operand::Overloads(set) if !self.is_class(target) || self.single_function(set)?.is_some() => {
                self.overload_value(set, Some(reference))?
            }
            Operand::Braces(&Braces { elements: &[Operand::Value(only)], designators: [], .. })
                if self.is_related(self[only].ty, target, at)? =>
            {
                only
            }
            _ if !self.takes_rvalues(reference) => return Err(self.unbindable(operand, reference, at)),
            _ => return self.bind_to_temporary(operand, target, style, at),
        };
        match self.plan_binding(value, reference, true, style, at)? {
            Plan::Direct(_) if self.is_unaddressable(value) && self.takes_rvalues(reference) => {
                self.bind_to_temporary(value.into(), target, Style::Copy, at)
            }
            Plan::Direct(_) if !self.is_unaddressable(value) => self.bind_directly(value, target, at),
            Plan::Converted(Best::One(viable)) => {
                let result = self.apply_user(value.into(), &viable, Ty::VOID, at)?;
                self.bind_directly(result, target, at)
            }
            Plan::Temporary => self.bind_to_temporary(value.into(), target, Style::Copy, at),
            _ => Err(self.unbindable(value.into(), reference, at)),
        }
    }

    #[cold]
    fn unbindable(&self, operand: Operand, reference: Ty, at: At) -> Error {
        let category = match operand.value().map(|value| self[value].category) {
            Some(Category::Lvalue) => "an lvalue of ",
            Some(_) => "an rvalue of ",
            None => "",
        };
        error!(self, at, "`{}` cannot be bound to {category}{}", self.show(reference), self.describe(operand))
    }

    fn bind_to_temporary(
        &mut self,
        operand: Operand<'a>,
        target: Ty,
        style: Style,
        at: At,
    ) -> Result<ExprId> {
        let value = self.initialise(target.plain(), Initialiser::One(operand, style), at)?;
        self.bind_directly(value, target, at)
    }

    fn bind_directly(&mut self, value: ExprId, target: Ty, at: At) -> Result<ExprId> {
        self.note_address_taken(value, at)?;
        let mut place = self.materialised(value, at)?;
        if self.is_class(target) {
            place = self.base_of(place, target, at)?;
        }
        Ok(self.viewed_as(place, target, at))
    }

    /// The same object with other qualifiers, perhaps through another address space.
    pub fn viewed_as(&mut self, place: ExprId, ty: Ty, at: At) -> ExprId {
        let Expr { ty: own, category, .. } = self[place];
        if own == ty {
            place
        } else if own.space() == ty.space() {
            self.node(ExprKind::Reinterpret(place), ty, category, at)
        } else {
            let pointer = self.program.pointer_to(ty);
            let address = self.prvalue(ExprKind::AddressOf(place), pointer, at);
            self.node(ExprKind::Deref(address), ty, category, at)
        }
    }
}
