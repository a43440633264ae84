//! Explicit conversions.

use crate::prelude::*;

impl<'a> Sema<'a> {
    pub(super) fn cast_expression(
        &mut self,
        style: CastStyle,
        id: &'a syn::TypeId<'a>,
        written: &'a syn::Expr<'a>,
        at: At,
    ) -> Result<ExprId> {
        let mut ty = self.type_id(id)?;
        if style == CastStyle::C
            && let Some(literal) = self.vector_literal(id, ty, written, at)?
        {
            return Ok(literal);
        }
        let operand = self.operand(written)?;
        if ty.is_unknown() {
            return self.pass_to_unknown(&[operand], at);
        }
        let Operand::Braces(braces) = operand else { return self.cast(style, ty, operand, at) };
        let initialiser = Initialiser::One(operand, Style::Direct);
        if self.has_placeholder(ty) {
            ty = self.deduce_placeholder(ty, initialiser, None, at)?;
        }
        if ty.is_void() && braces.elements.is_empty() {
            return self.value_initialised(ty, at);
        }
        let value = self.temporary_of(ty, initialiser, at)?;
        Ok(if self.context.is_c { self.compound_literal(value, ty, at) } else { value })
    }

    /// In C it is an object that lives to the end of its block.
    fn compound_literal(&mut self, value: ExprId, ty: Ty, at: At) -> ExprId {
        if self.context.function.is_none() || self.context.is_constant || !self.is_aggregate(ty) {
            return value;
        }
        let variable = self.hidden_variable(self[value].ty.with(ty.qualifiers()), ExprId::NONE, at);
        self.node(ExprKind::Extended(variable, value), self[variable].ty, Category::Lvalue, at)
    }

    /// `T(arguments)`.
    pub(super) fn functional_cast(
        &mut self,
        mut ty: Ty,
        written: &'a [syn::Expr<'a>],
        at: At,
    ) -> Result<ExprId> {
        let arguments = self.operands(written)?;
        if self.has_placeholder(ty) {
            ty = self.deduce_placeholder(ty, Initialiser::List(&arguments), None, at)?;
        }
        match arguments[..] {
            _ if ty.is_unknown() => self.pass_to_unknown(&arguments, at),
            [only @ (Operand::Value(_) | Operand::Overloads(_))] => {
                self.cast(CastStyle::Functional, ty, only, at)
            }
            [] if ty.is_void() => self.value_initialised(ty, at),
            _ => self.temporary_of(ty, Initialiser::List(&arguments), at),
        }
    }

    fn temporary_of(&mut self, ty: Ty, initialiser: Initialiser<'a, '_>, at: At) -> Result<ExprId> {
        let value = self.initialise(ty, initialiser, at)?;
        if self.is_aggregate(ty) {
            self.require_concrete(ty, at)?;
            self.require_destructor(ty, at)?;
        }
        Ok(self.as_result(value, ty, at))
    }

    /// Gives an initialised value the qualifiers and the category of a cast to `ty`.
    pub fn as_result(&mut self, value: ExprId, ty: Ty, at: At) -> ExprId {
        let (ty, category) = self.result_of(ty);
        let own = self[value];
        match category {
            // A cast is no null pointer constant.
            Category::Prvalue if matches!(own.kind, ExprKind::Zero) && self.is_discrete(ty) => {
                self.integer(ty, 0, at)
            }
            Category::Prvalue if self.is_class(ty) && ty != own.ty => {
                self.program.add_expr(Expr { ty, ..own })
            }
            Category::Prvalue => value,
            _ if own.category == category
                && own.ty == ty
                && !matches!(own.kind, ExprKind::Variable(_) | ExprKind::Field(..)) =>
            {
                value
            }
            _ => self.node(ExprKind::Reinterpret(value), ty, category, at),
        }
    }

    pub fn cast(&mut self, style: CastStyle, to: Ty, operand: Operand<'a>, at: At) -> Result<ExprId> {
        if to.is_void() && !matches!(style, CastStyle::Const | CastStyle::Reinterpret) {
            return self.resolved(operand).and_then(|value| self.discarded(value, at));
        }
        if let Some(value) = operand.value()
            && to.scalar().is_some()
            && self[value].ty.scalar().is_some()
            && !matches!(style, CastStyle::Const | CastStyle::Reinterpret | CastStyle::Dynamic)
        {
            return self.convert(operand, to, at).map(|value| self.as_result(value, to, at));
        }
        let result = match style {
            _ if operand.value().is_some_and(|value| self[value].ty.is_unknown()) => {
                Some(self.convert(operand, to, at)?)
            }
            CastStyle::Static => return self.static_cast(operand, to, at),
            CastStyle::Const => self.const_cast(operand, to, at)?,
            CastStyle::Reinterpret => self.reinterpret_cast(operand, to, false, at)?,
            CastStyle::Dynamic => self.dynamic_cast(operand, to, at)?,
            _ => return self.c_cast(operand, to, at),
        };
        result.map(|value| self.as_result(value, to, at)).ok_or_else(|| self.inconvertible(operand, to, at))
    }

    fn c_cast(&mut self, operand: Operand<'a>, to: Ty, at: At) -> Result<ExprId> {
        if self.is_class(to) {
            return self.static_cast(operand, to, at);
        }
        let from = operand.value().map_or(Ty::VOID, |value| self[value].ty);
        let mut result = self.const_cast(operand, to, at)?;
        if result.is_none()
            && !(self.context.is_c
                && (self.is_pointer(to) || self.is_pointer(from) || self.is_array(from))
                && to.plain() != Ty::BOOL)
        {
            result = self.adjusted(
                |context| context.ignores_access |= !matches!(operand, Operand::Overloads(_)),
                |sema| sema.static_part_of_cast(operand, to, at),
            )?;
        }
        if result.is_none() {
            result = self.reinterpret_cast(operand, to, true, at)?;
        }
        result.map(|value| self.as_result(value, to, at)).ok_or_else(|| self.inconvertible(operand, to, at))
    }

    /// A `static_cast`, perhaps followed by a `const_cast`.
    fn static_part_of_cast(&mut self, operand: Operand<'a>, to: Ty, at: At) -> Result<Option<ExprId>> {
        let from =
            operand.value().map_or(Ty::VOID, |value| self.decayed_unless_reference(self[value].ty, to));
        let widened = match (self[to], self.pointee(from)) {
            (TypeKind::Pointer(target), Some(source)) => {
                self.program.pointer_to(self.qualified(target, source.qualifiers()))
            }
            (TypeKind::LvalueReference(target), _) if self.is_class(target) && self.is_class(from) => {
                self.lvalue_reference(target.with(from.qualifiers()))
            }
            (TypeKind::RvalueReference(target), _) if self.is_class(target) && self.is_class(from) => {
                self.rvalue_reference(target.with(from.qualifiers()))
            }
            _ => to,
        };
        // `(const float &)i` makes a temporary, but one class is taken for an unrelated one only by a constructor.
        let Some(value) = self.attempt(|sema| sema.static_cast(operand, widened, at))? else {
            return Ok(None);
        };
        Ok(Some(if widened == to || self.is_reference(to) {
            value
        } else {
            self.cast_node(Cast::Pointer, value, to.plain(), at)
        }))
    }

    fn decayed_unless_reference(&mut self, from: Ty, to: Ty) -> Ty {
        if self.is_reference(to) { from } else { self.decayed(from) }
    }

    fn static_cast(&mut self, operand: Operand<'a>, to: Ty, at: At) -> Result<ExprId> {
        let inverse = match operand.value() {
            Some(value) if self.is_reference(to) => self.static_reference_cast(value, to, at)?,
            Some(value) => self.inverse_conversion(value, to.plain(), at)?,
            None => None,
        };
        match inverse {
            Some(value) => Ok(self.as_result(value, to, at)),
            None => self.temporary_of(to, Initialiser::List(&[operand]), at),
        }
    }

    /// To a derived class, or from an lvalue to an rvalue reference.
    fn static_reference_cast(&mut self, value: ExprId, to: Ty, at: At) -> Result<Option<ExprId>> {
        let Expr { ty: source, category, .. } = self[value];
        let target = self.without_reference(to);
        let is_rvalue_reference = matches!(self[to], TypeKind::RvalueReference(_));
        if !target.qualifiers().contains(source.qualifiers() - Qualifiers::HINTS)
            || self.is_unaddressable(value)
        {
            return Ok(None);
        }
        let place = if self.is_derived(target, source, at)?
            && (is_rvalue_reference || category == Category::Lvalue || target.is_const())
        {
            let place = self.materialised(value, at)?;
            self.derived_of(place, target, at)?
        } else if is_rvalue_reference
            && category == Category::Lvalue
            && self.is_compatible_target(source, target)
        {
            value
        } else if is_rvalue_reference
            && category == Category::Lvalue
            && self.is_derived(source, target, at)?
        {
            self.base_of(value, target, at)?
        } else {
            return Ok(None);
        };
        Ok(Some(self.viewed_as(place, target, at)))
    }

    /// What undoes an implicit conversion.
    fn inverse_conversion(&mut self, value: ExprId, to: Ty, at: At) -> Result<Option<ExprId>> {
        let from = self.decayed(self[value].ty);
        if self.representation(from).is_some() && self.representation(to).is_some() {
            let value = self.rvalue(value, at)?;
            return Ok(Some(self.cast_number(value, to, at)));
        }
        let keeps =
            |source: Ty, target: Ty| target.qualifiers().contains(source.qualifiers() - Qualifiers::HINTS);
        let converted = match (self[from], self[to]) {
            (TypeKind::Pointer(source), TypeKind::Pointer(target))
                if keeps(source, target) && source.is_void() && !self.is_function(target) =>
            {
                self.rvalue(value, at)?
            }
            (TypeKind::Pointer(source), TypeKind::Pointer(target))
                if keeps(source, target) && self.is_derived(target, source, at)? =>
            {
                self.rvalue(value, at).and_then(|pointer| self.derived_of(pointer, target, at))?
            }
            (
                TypeKind::MemberPointer { class: derived, member: source },
                TypeKind::MemberPointer { class: base, member: target },
            ) if self.is_compatible_target(source, target) && self.is_derived(derived, base, at)? => {
                self.rvalue(value, at).and_then(|pointer| self.base_of(pointer, base, at))?
            }
            _ => return Ok(None),
        };
        Ok(Some(self.cast_node(Cast::Pointer, converted, to, at)))
    }

    fn const_cast(&mut self, operand: Operand<'a>, to: Ty, at: At) -> Result<Option<ExprId>> {
        let Some(value) = operand.value() else { return Ok(None) };
        let from = self[value].ty;
        if let Some(target) = self.referent(to) {
            let has_category = self[value].category == Category::Lvalue
                || (matches!(self[to], TypeKind::RvalueReference(_))
                    && (self[value].is_glvalue() || self.is_class(from)));
            if !has_category || !self.are_similar(from, target) || self.is_unaddressable(value) {
                return Ok(None);
            }
            let place = self.materialised(value, at)?;
            return Ok(Some(self.viewed_as(place, target, at)));
        }
        let from = self.decayed(from);
        let keeps_space = self.pointee(from).map(Ty::space) == self.pointee(to).map(Ty::space);
        if !(self.is_pointer(to) || self.is_member_pointer(to)) || !self.are_similar(from, to) || !keeps_space
        {
            return Ok(None);
        }
        let value = self.rvalue(value, at)?;
        Ok(Some(self.cast_node(Cast::Pointer, value, to.plain(), at)))
    }

    fn reinterpret_cast(
        &mut self,
        operand: Operand<'a>,
        to: Ty,
        drops_qualifiers: bool,
        at: At,
    ) -> Result<Option<ExprId>> {
        let value = self.resolved(operand)?;
        let keeps = |source: Ty, target: Ty| {
            drops_qualifiers || target.qualifiers().contains(source.qualifiers() - Qualifiers::HINTS)
        };
        if let Some(target) = self.referent(to) {
            let is_possible = self[value].is_glvalue() && keeps(self[value].ty, target);
            if let (true, ExprKind::Lane(vector, lane)) = (is_possible, self[value].kind) {
                return self.reinterpreted_lane(vector, lane, self[value].ty, target, at).map(Some);
            }
            return Ok(
                (is_possible && !self.is_unaddressable(value)).then(|| self.viewed_as(value, target, at))
            );
        }
        let to = to.plain();
        let is_null = self.is_null_constant(value);
        let value = self.rvalue(value, at)?;
        let from = self[value].ty;
        let is_bits = |ty: Ty| self.vector(ty).is_some() || self.is_discrete(ty);
        let cast = match (self[from], self[to]) {
            _ if from == to && self.is_scalar(to) && !to.scalar().is_some_and(Scalar::is_float) => {
                return Ok(Some(value));
            }
            (_, TypeKind::Pointer(_)) if is_null && drops_qualifiers => {
                return self.apply_standard(value, to, at).map(Some);
            }
            (TypeKind::Pointer(source), TypeKind::Pointer(target)) => {
                let spaces = [source.space(), target.space()];
                let crosses_spaces =
                    self.context.is_c && spaces[0] != spaces[1] && !spaces.contains(&AddressSpace::GENERIC);
                if crosses_spaces || (!keeps(source, target) && !self.is_function(target)) {
                    return Ok(None);
                }
                Cast::Pointer
            }
            (TypeKind::Pointer(source), TypeKind::Scalar(scalar))
                if !scalar.is_float()
                    && (self.context.is_c || scalar.bytes() >= source.space().pointer_bytes()) =>
            {
                Cast::PointerToInteger
            }
            (TypeKind::NullPtr, TypeKind::Scalar(scalar)) if scalar.bytes() >= 8 && !scalar.is_float() => {
                return self.apply_standard(value, to, at).map(Some);
            }
            (_, TypeKind::Pointer(_)) if self.is_discrete(from) => {
                let integer = self
                    .representation(from)
                    .map_or(value, |scalar| self.cast_number(value, Ty::of(scalar), at));
                return Ok(Some(self.cast_node(Cast::IntegerToPointer, integer, to, at)));
            }
            (TypeKind::MemberPointer { member: a, .. }, TypeKind::MemberPointer { member: b, .. })
                if self.is_function(a) == self.is_function(b) =>
            {
                Cast::Bits
            }
            (TypeKind::Vector(_), TypeKind::Vector(_)) if self.context.is_c => return Ok(None),
            (TypeKind::Vector(_), _) | (_, TypeKind::Vector(_))
                if is_bits(from) && is_bits(to) && self.size_of(from) == self.size_of(to) =>
            {
                Cast::Bits
            }
            _ => return Ok(None),
        };
        Ok(Some(self.cast_node(cast, value, to, at)))
    }

    /// A lane has no address of its own, so it is found as an element of an array.
    fn reinterpreted_lane(
        &mut self,
        vector: ExprId,
        lane: ExprId,
        element: Ty,
        target: Ty,
        at: At,
    ) -> Result<ExprId> {
        let lanes =
            self.array_of(element, self.vector(self[vector].ty).map_or(1, |vector| vector.lanes.into()));
        let lanes = self.viewed_as(vector, lanes, at);
        let place = self.binary(Operator::Subscript, lanes.into(), lane.into(), at)?;
        Ok(self.viewed_as(place, target, at))
    }

    /// Only a cast to a base needs no run-time type information.
    fn dynamic_cast(&mut self, operand: Operand<'a>, to: Ty, at: At) -> Result<Option<ExprId>> {
        if self.implicit_conversion(operand, to, false, at)?.is_some() {
            return self.convert(operand, to, at).map(Some);
        }
        let value = self.host_only("`dynamic_cast`", Ty::VOID, at);
        let (ty, category) = self.result_of(to);
        Ok(Some(self.node(self[value].kind, ty, category, at)))
    }
}
