//! Initialisation from braces.

use crate::prelude::*;

impl<'a> Sema<'a> {
    /// The one element, if it is an object of this class or of one derived from it.
    fn sole_object(&mut self, braces: &Braces<'a>, class: Ty) -> Result<Option<ExprId>> {
        match (braces.elements, braces.designators) {
            (&[Operand::Value(only)], [])
                if !self.context.is_c && self.is_related(self[only].ty, class, braces.at)? =>
            {
                Ok(Some(only))
            }
            _ => Ok(None),
        }
    }

    pub(super) fn list_initialised(
        &mut self,
        ty: Ty,
        braces: &'a Braces<'a>,
        style: Style,
    ) -> Result<ExprId> {
        let at = braces.at;
        if let Some(element) = self.list_element(ty).filter(|_| braces.designators.is_empty())
            && self.sole_object(braces, ty)?.is_none()
        {
            return self.initializer_list(ty, element, braces);
        }
        match (self[ty], braces.elements) {
            (TypeKind::Class(class), _) => {
                self.require_complete(ty, at)?;
                match (self.has_trait(class, Traits::AGGREGATE), self.sole_object(braces, ty)?) {
                    (true, Some(only)) => self.initialise_from(only.into(), ty, style, at),
                    (true, None) => self.aggregate(ty, braces),
                    (false, _) => self.list_constructed(class, braces, style),
                }
            }
            (TypeKind::Array(..) | TypeKind::UnboundedArray(_), &[only])
                if self.string_for(only, ty).is_some() =>
            {
                self.initialise_from(only, ty, style, at)
            }
            (TypeKind::Array(..) | TypeKind::UnboundedArray(_), _) => self.aggregate(ty, braces),
            _ if !braces.designators.is_empty() => {
                fail!(self, at, "`{}` has no members to designate", self.show(ty))
            }
            (_, []) => self.value_initialised(ty, at),
            (TypeKind::Vector(vector), _) => self.braced_vector(ty.plain(), vector, braces),
            (TypeKind::Enum(id), &[Operand::Value(only)])
                if style == Style::Direct
                    && self[id].has_fixed_type
                    && self[only].ty.plain() != ty.plain()
                    && !self.is_class(self[only].ty) =>
            {
                let value = self.convert_without_narrowing(only.into(), Ty::of(self[id].underlying), at)?;
                Ok(self.cast_number(value, ty.plain(), at))
            }
            (_, &[only]) => {
                only.value().map(|value| self.refuse_narrowing(value, ty, at)).transpose()?;
                self.initialise_from(only, ty, style, at)
            }
            _ => fail!(self, at, "`{}` takes one value, not {}", self.show(ty), braces.elements.len()),
        }
    }

    /// Lanes that are left out are zero.
    fn braced_vector(&mut self, ty: Ty, vector: Vector, braces: &Braces<'a>) -> Result<ExprId> {
        let at = braces.at;
        if let [Operand::Value(only)] = *braces.elements
            && (self[only].ty.plain() == ty
                || (self.is_class(self[only].ty)
                    && self
                        .implicit_conversion(only.into(), ty, true, at)?
                        .is_some_and(|it| it.rank == Rank::Exact)))
        {
            return self.convert(only.into(), ty, at);
        }
        let (mut parts, lanes) = self.vector_parts(vector, braces.elements, at)?;
        if lanes > vector.lanes.into() {
            fail!(self, at, "`{}` has {} lanes, not {lanes}", self.show(ty), vector.lanes);
        }
        for _ in lanes..vector.lanes.into() {
            parts.push(self.value_initialised(Ty::of(vector.element), at)?);
        }
        let parts = self.program.expr_list(&parts);
        Ok(self.prvalue(ExprKind::Vector(parts), ty, at))
    }

    /// Scalars and smaller vectors as the parts of a vector, and how many lanes they have.
    pub fn vector_parts(
        &mut self,
        vector: Vector,
        operands: &[Operand<'a>],
        at: At,
    ) -> Result<(Vec<ExprId>, usize)> {
        let mut lanes = 0;
        let mut parts = Vec::with_capacity(vector.lanes.into());
        for &operand in operands {
            let own = operand.value().and_then(|value| self.vector(self[value].ty));
            let ty =
                own.map_or(Ty::of(vector.element), |own| self.vector_of(vector.element, own.lanes, own.kind));
            if own.is_some_and(|own| own.element != vector.element) {
                return Err(self.inconvertible(operand, ty, at));
            }
            parts.push(self.convert(operand, ty, at)?);
            lanes += own.map_or(1, |own| own.lanes.into());
        }
        Ok((parts, lanes))
    }

    fn initializer_list(&mut self, ty: Ty, element: Ty, braces: &'a Braces<'a>) -> Result<ExprId> {
        let at = braces.at;
        self.require_complete(ty, at)?;
        let fields = self.class_of(ty).map(|class| self[class].fields.clone()).unwrap_or_default();
        let [pointer, size] = fields[..] else {
            fail!(self, at, "`std::initializer_list` must hold a pointer and a size")
        };
        if braces.elements.is_empty() {
            return Ok(self.prvalue(ExprKind::Zero, ty.plain(), at));
        }
        let elements = braces
            .elements
            .iter()
            .map(|&operand| self.convert_without_narrowing(operand, element, at))
            .collect::<Result<Vec<_>>>()?;
        let array = self.array_of(element.with(Qualifiers::CONST), elements.len() as u64);
        let elements = self.program.expr_list(&elements);
        let array = self.prvalue(ExprKind::Array { elements, rest: ExprId::NONE }, array, at);
        let array = self.materialised(array, at)?;
        let parts = [
            self.prvalue(ExprKind::Decay(array), self[pointer].ty.plain(), at),
            self.integer(self[size].ty.plain(), elements.len() as i128, at),
        ];
        let parts = self.program.expr_list(&parts);
        Ok(self.prvalue(ExprKind::Record(parts), ty.plain(), at))
    }

    /// Whether the first parameter is a `std::initializer_list`, and no other needs an argument.
    pub fn takes_list(&self, declared: &Declared) -> bool {
        let (ty, takes_one) = match declared.overload() {
            Some(Overload::Function(function)) => {
                (self[function].ty, self.function(function).defaults.get(1).is_some_and(Option::is_some))
            }
            Some(Overload::Template(template)) => {
                (self.shape(template).ty, self.shape(template).required <= 1)
            }
            None => return false,
        };
        match self.signature(ty).map(|signature| &signature.parameters[..]) {
            Some(&[first, ref rest @ ..]) => {
                (rest.is_empty() || takes_one) && self.list_element(self.without_reference(first)).is_some()
            }
            _ => false,
        }
    }

    /// The best constructor, and whether it takes the braces as one list.
    fn list_constructor(&mut self, class: ClassId, braces: &'a Braces<'a>) -> Result<(Best<'a>, bool)> {
        let at = braces.at;
        let mut constructors = self.constructors_for(class, braces.elements.len(), at)?;
        let plain = Call::new(at, braces.elements);
        if braces.elements.is_empty()
            && let best @ Best::One(_) = self.best_of(&constructors, &plain)?
        {
            return Ok((best, false));
        }
        let for_lists: Found =
            constructors.iter().copied().filter(|declared| self.takes_list(declared)).collect();
        match self.best_of(&for_lists, &Call::new(at, &[Operand::Braces(braces)]))? {
            Best::None => {}
            best => return Ok((best, true)),
        }
        // In `{{…}}` the inner braces must not make another object of this class by a constructor.
        let ty = self.class_type(class);
        if let [Operand::Braces(inner)] = *braces.elements
            && self.sole_object(inner, ty)?.is_none()
        {
            constructors.retain(|declared| !matches!(declared.overload(), Some(Overload::Function(function))
                if matches!(self.special_member(function), Some(SpecialMember::CopyConstructor | SpecialMember::MoveConstructor))));
        }
        Ok((self.best_of(&constructors, &plain)?, false))
    }

    fn list_constructed(&mut self, class: ClassId, braces: &'a Braces<'a>, style: Style) -> Result<ExprId> {
        let at = braces.at;
        if !braces.designators.is_empty() {
            fail!(
                self,
                at,
                "`{}` is no aggregate, so it has no members to designate",
                self.show_class(class)
            );
        }
        let (best, takes_list) = self.list_constructor(class, braces)?;
        let ty = self.class_type(class);
        if let Some(only) = self
            .sole_object(braces, ty)?
            .filter(|&only| !takes_list && !self[only].is_glvalue() && self[only].ty.plain() == ty)
        {
            return Ok(only);
        }
        let viable = match best {
            Best::One(viable) => viable,
            Best::Ambiguous(rivals) => return Err(self.ambiguity(&rivals, "a constructor", at)),
            Best::None => return self.construct(class, braces.elements, Style::Copy, at),
        };
        if style == Style::Copy && self[viable.function].flags.contains(FunctionFlags::EXPLICIT) {
            fail!(
                self,
                at,
                "`{}` is explicit, so braces alone cannot call it",
                self.show_prototype(viable.function)
            );
        }
        if takes_list {
            return self.chosen_construction(class, &viable, &[Operand::Braces(braces)], at);
        }
        for (&operand, &parameter) in
            braces.elements.iter().zip(self.signature_of(viable.function).parameters.clone().iter())
        {
            operand.value().map(|value| self.refuse_narrowing(value, parameter, at)).transpose()?;
        }
        let value = self.chosen_construction(class, &viable, braces.elements, at)?;
        Ok(if braces.elements.is_empty() { self.zeroed_first(value) } else { value })
    }

    pub(super) fn list_conversion(
        &mut self,
        braces: &'a Braces<'a>,
        to: Ty,
        converts: bool,
        at: At,
    ) -> Result<Option<Conversion>> {
        let target = self.without_reference(to);
        if let [Operand::Value(only)] = *braces.elements
            && braces.designators.is_empty()
            && self.is_reference(to)
            && self.is_related(self[only].ty, target, at)?
        {
            return self.implicit_conversion(only.into(), to, converts, at);
        }
        let conversion = self.list_to_object(braces, target.plain(), converts, at)?;
        Ok(self.through_temporary(conversion, to))
    }

    fn list_to_object(
        &mut self,
        braces: &'a Braces<'a>,
        to: Ty,
        converts: bool,
        at: At,
    ) -> Result<Option<Conversion>> {
        let exact = Conversion::standard(Rank::Exact, to, to);
        let count = braces.elements.len() as u64;
        if let Some(element) = self.list_element(to).filter(|_| braces.designators.is_empty()) {
            return self.worst_conversion(
                braces,
                element,
                Conversion { list: ListTarget::InitializerList, ..exact },
            );
        }
        Ok(match (self[to], braces.elements) {
            (TypeKind::Class(class), _) if !self.try_complete(class, at)? => None,
            (TypeKind::Class(class), _) => match self.sole_object(braces, to)? {
                Some(only) => self.implicit_conversion(only.into(), to, converts, at)?,
                None if !converts => None,
                None if self.has_trait(class, Traits::AGGREGATE) => self
                    .can_initialise(to, braces)?
                    .then_some(Conversion { form: Form::User(FunctionId::NONE), ..exact }),
                None if !braces.designators.is_empty() => None,
                None => Self::conversion_by(self.list_constructor(class, braces)?.0, to),
            },
            (TypeKind::Array(..) | TypeKind::UnboundedArray(_), &[only])
                if self.string_for(only, to).is_some() =>
            {
                Some(exact)
            }
            (TypeKind::Array(element, size), _) if count <= size => {
                self.worst_conversion(braces, element, Conversion { list: ListTarget::Array(size), ..exact })?
            }
            (TypeKind::UnboundedArray(element), _) => self.worst_conversion(
                braces,
                element,
                Conversion { list: ListTarget::Array(count), ..exact },
            )?,
            (TypeKind::Array(..) | TypeKind::Void, _) => None,
            _ if !braces.designators.is_empty() => None,
            (_, []) => Some(exact),
            (TypeKind::Vector(_), _) => {
                self.can_initialise(to, braces)?.then_some(Conversion { rank: Rank::Conversion, ..exact })
            }
            (_, &[only @ (Operand::Value(_) | Operand::Overloads(_))]) => {
                self.implicit_conversion(only, to, converts, at)?
            }
            _ => None,
        })
    }

    fn can_initialise(&mut self, ty: Ty, braces: &'a Braces<'a>) -> Result<bool> {
        let trial = |sema: &mut Self| {
            sema.adjusted(
                |context| context.allows_narrowing = true,
                |sema| sema.list_initialised(ty, braces, Style::Copy),
            )
        };
        Ok(self.unevaluated(|sema| sema.attempt(trial))?.is_some())
    }

    /// `whole`, with the form and the rank of the element that converts worst.
    fn worst_conversion(
        &mut self,
        braces: &Braces<'a>,
        element: Ty,
        mut whole: Conversion,
    ) -> Result<Option<Conversion>> {
        for &operand in braces.elements {
            let Some(conversion) = self.implicit_conversion(operand, element, true, braces.at)? else {
                return Ok(None);
            };
            if matches!(conversion.form, Form::User(_)) {
                whole.form = conversion.form;
            }
            whole.rank = whole.rank.max(conversion.rank);
        }
        Ok(Some(whole))
    }
}
