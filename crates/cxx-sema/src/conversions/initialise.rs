//! Initialisation. Each function gives a prvalue of the type, or a glvalue for a reference.

use crate::prelude::*;

impl<'a> Sema<'a> {
    /// Copy-initialisation, which is what an implicit conversion is.
    #[inline]
    pub fn convert(&mut self, operand: Operand<'a>, to: Ty, at: At) -> Result<ExprId> {
        match operand {
            Operand::Value(value) if to.scalar().is_some() && self[value].ty.scalar().is_some() => {
                let value = self.rvalue(value, at)?;
                Ok(self.cast_number(value, to.plain(), at))
            }
            _ => self.initialise_from(operand, to, Style::Copy, at),
        }
    }

    pub fn initialise(&mut self, ty: Ty, initialiser: Initialiser<'a, '_>, at: At) -> Result<ExprId> {
        let arguments = match initialiser {
            _ if self.without_reference(ty).is_unknown() => return Ok(self.unknown(at)),
            Initialiser::None => return self.default_initialised(ty, at),
            Initialiser::One(operand, style) => return self.initialise_from(operand, ty, style, at),
            Initialiser::List([]) => return self.value_initialised(ty, at),
            Initialiser::List(arguments) => arguments,
        };
        match (self[ty], arguments) {
            (_, &[only @ (Operand::Value(_) | Operand::Overloads(_))])
                if !self.is_array(ty) || self.string_for(only, ty).is_some() =>
            {
                self.initialise_from(only, ty, Style::Direct, at)
            }
            (TypeKind::Class(class), _) => self.construct(class, arguments, Style::Direct, at),
            (TypeKind::Array(..) | TypeKind::UnboundedArray(_), _) if self.has_cxx20() => {
                self.parenthesised_aggregate(ty, arguments, at)
            }
            (_, &[only]) => self.initialise_from(only, ty, Style::Direct, at),
            _ => fail!(self, at, "`{}` cannot be initialised from {} values", self.show(ty), arguments.len()),
        }
    }

    pub(super) fn initialise_from(
        &mut self,
        operand: Operand<'a>,
        to: Ty,
        style: Style,
        at: At,
    ) -> Result<ExprId> {
        let is_unknown = operand.value().is_some_and(|value| self[value].ty.is_unknown());
        if is_unknown || self.without_reference(to).is_unknown() {
            let unknown = self.unknown(at);
            let (ty, category) = self.result_of(to);
            return Ok(self.node(self[unknown].kind, ty, category, at));
        }
        if self.is_reference(to) {
            return self.bind_reference(operand, to, style, at);
        }
        let value = match operand {
            Operand::Value(value) => value,
            Operand::Braces(braces) => return self.deeper(|sema| sema.list_initialised(to, braces, style)),
            Operand::Overloads(_) if self.is_class(to) => return self.class_from(operand, to, style, at),
            Operand::Overloads(set) => self.overload_value(set, Some(to))?,
        };
        match (self[self[value].ty], self[to]) {
            (_, TypeKind::Class(_)) => self.class_from(value.into(), to, style, at),
            (_, TypeKind::Array(..) | TypeKind::UnboundedArray(_)) => match self.string_for(operand, to) {
                Some(text) => self.string_initialised(to, text, at),
                None if self[value].ty.plain() == to.plain() && !self[value].is_glvalue() => Ok(value),
                None => fail!(self, at, "an array needs a list in braces, not {}", self.describe(operand)),
            },
            (TypeKind::Class(_), _) => {
                let converted = self.by_user_conversion(operand, to, style, at)?;
                self.apply_standard(converted, to, at)
            }
            (TypeKind::NullPtr, TypeKind::Scalar(Scalar::Bool)) if style == Style::Direct => {
                self.apply_standard(value, to, at)
            }
            _ => {
                let is_literal = matches!(self[value].kind, ExprKind::Text(_))
                    && self.pointee(to).map(Ty::plain) == self.element(self[value].ty).map(Ty::plain);
                match self.standard_conversion(value, to, at)? {
                    Some(Conversion { rank: Rank::Lax, from, .. }) if !is_literal => {
                        self.warn_of_lax_conversion(from, to.plain(), at)?
                    }
                    Some(_) => {}
                    None if self.falls_back_on_c() && self.are_object_pointers(value, to) => {}
                    None => return Err(self.inconvertible(value.into(), to, at)),
                }
                self.apply_standard(value, to, at)
            }
        }
    }

    /// Whether a value and a type point to objects in one address space.
    fn are_object_pointers(&mut self, value: ExprId, to: Ty) -> bool {
        let from = self.decayed(self[value].ty);
        let (Some(source), Some(target)) = (self.pointee(from), self.pointee(to)) else { return false };
        source.space() == target.space() && !self.is_function(source) && !self.is_function(target)
    }

    /// What the best constructor or conversion function gives. It may still need a standard conversion.
    fn by_user_conversion(&mut self, operand: Operand<'a>, to: Ty, style: Style, at: At) -> Result<ExprId> {
        match self.user_conversion(operand, to.plain(), style, at)? {
            Best::One(viable) => self.apply_user(operand, &viable, to, at),
            Best::Ambiguous(rivals) => Err(self.ambiguity(&rivals, "a conversion", at)),
            Best::None => {
                let error = self.inconvertible(operand, to, at);
                let Some(class) = self
                    .class_of(to)
                    .filter(|&class| !self.context.is_quiet && self.has_trait(class, Traits::CONSTRUCTOR))
                else {
                    return Err(error);
                };
                let constructors = self.constructors_for(class, 1, at)?;
                Err(self.explained(
                    error,
                    &constructors,
                    &Call { style, converts_first: false, ..Call::new(at, &[operand]) },
                ))
            }
        }
    }

    fn class_from(&mut self, operand: Operand<'a>, to: Ty, style: Style, at: At) -> Result<ExprId> {
        let class = self.class_of(to).expect("the target is a class");
        let from = operand.value().map_or(Ty::VOID, |value| self[value].ty);
        if let Some(value) =
            operand.value().filter(|&value| from.plain() == to.plain() && !self[value].is_glvalue())
        {
            return Ok(value);
        }
        self.require_complete(to, at)?;
        if style == Style::Direct || from.plain() == to.plain() || self.is_derived(from, to, at)? {
            return self.construct(class, &[operand], style, at);
        }
        let converted = self.by_user_conversion(operand, to, style, at)?;
        self.deeper(|sema| sema.class_from(converted.into(), to, Style::Direct, at))
    }

    /// The candidates for so many arguments. A base's copy and move constructors are not inherited.
    pub(super) fn constructors_for(&mut self, class: ClassId, count: usize, at: At) -> Result<Found<'a>> {
        let mut constructors = self.constructors(class, at)?;
        if count == 1 && !self.class(class).inherited.is_empty() {
            constructors.retain(|declared| match declared.overload() {
                Some(Overload::Function(function)) if declared.class != class => !matches!(
                    self.special_member(function),
                    Some(SpecialMember::CopyConstructor | SpecialMember::MoveConstructor)
                ),
                _ => true,
            });
        }
        Ok(constructors)
    }

    /// Chooses a constructor and calls it.
    pub fn construct(
        &mut self,
        class: ClassId,
        arguments: &[Operand<'a>],
        style: Style,
        at: At,
    ) -> Result<ExprId> {
        let ty = self.class_type(class);
        self.require_complete(ty, at)?;
        if let [Operand::Value(source)] = *arguments
            && self.copies_bytes(source, class)
        {
            return Ok(self.prvalue(ExprKind::Load(source), ty, at));
        }
        let constructors = self.constructors_for(class, arguments.len(), at)?;
        let call = Call { style, ..Call::new(at, arguments) };
        let viable = match (self.best_of(&constructors, &call)?, arguments) {
            (Best::One(viable), _) => viable,
            (Best::None, &[Operand::Value(only)])
                if style == Style::Direct && self.converts_explicitly(only, ty, at)? =>
            {
                let converted = self.by_user_conversion(only.into(), ty, style, at)?;
                return self.class_from(converted.into(), ty, style, at);
            }
            (Best::None, [_, ..])
                if style == Style::Direct && self.has_cxx20() && self.has_trait(class, Traits::AGGREGATE) =>
            {
                return self.parenthesised_aggregate(ty, arguments, at);
            }
            _ if self.context.is_quiet => return Err(Error::Soft),
            _ => self.choose(&constructors, &call, |sema| {
                format!("the constructor of `{}`", sema.show_class(class))
            })?,
        };
        self.chosen_construction(class, &viable, arguments, at)
    }

    fn converts_explicitly(&mut self, value: ExprId, to: Ty, at: At) -> Result<bool> {
        Ok(self.is_class(self[value].ty)
            && !matches!(self.user_conversion(value.into(), to, Style::Direct, at)?, Best::None))
    }

    /// Whether overload resolution is sure to choose a trivial copy or move.
    fn copies_bytes(&self, source: ExprId, class: ClassId) -> bool {
        let Expr { ty, category, .. } = self[source];
        let may_meet_template = self.has_trait(class, Traits::CONSTRUCTOR_TEMPLATE)
            && !(ty.is_const() && category == Category::Lvalue);
        self.class_of(ty) == Some(class)
            && category != Category::Prvalue
            && self.has_trait(class, Traits::TRIVIAL_COPY)
            && (!ty.is_volatile()
                || self.context.is_c
                || self.falls_back_on_c() && self.has_trait(class, Traits::PLAIN))
            && !may_meet_template
            && self.class(class).inherited.is_empty()
    }

    pub(super) fn chosen_construction(
        &mut self,
        class: ClassId,
        viable: &Viable<'a>,
        arguments: &[Operand<'a>],
        at: At,
    ) -> Result<ExprId> {
        let mut constructor = viable.function;
        let owner = self.class_of_member(constructor);
        self.check_access(&viable.declared, owner, DeclName::Constructor, at)?;
        if owner != class {
            constructor = self.inheriting_constructor(class, constructor);
        }
        self.construction(class, constructor, arguments, at)
    }

    pub fn construction(
        &mut self,
        class: ClassId,
        constructor: FunctionId,
        arguments: &[Operand<'a>],
        at: At,
    ) -> Result<ExprId> {
        let ty = self.class_type(class);
        self.use_function(constructor, at)?;
        let arguments = self.call_arguments(constructor, arguments, at)?;
        let kind = match (self[constructor].flags.contains(FunctionFlags::TRIVIAL), &arguments[..]) {
            (true, []) => ExprKind::Uninitialised,
            (true, &[source]) => ExprKind::Load(source),
            _ => ExprKind::Construct {
                constructor,
                arguments: self.program.expr_list(&arguments),
                zeroes_first: false,
            },
        };
        let value = self.prvalue(kind, ty, at);
        self.evaluated_if_immediate(constructor, value, at)
    }

    fn default_initialised(&mut self, ty: Ty, at: At) -> Result<ExprId> {
        if self.is_reference(ty) {
            fail!(self, at, "a reference needs an initialiser");
        }
        self.require_complete(ty, at)?;
        let ty = ty.plain();
        let kind = match (self[ty], self.class_of(self.innermost_element(ty))) {
            (_, None) => ExprKind::Uninitialised,
            (_, Some(class)) if self.has_trait(class, Traits::PLAIN) => ExprKind::Uninitialised,
            (TypeKind::Array(element, _), _) => {
                let rest = self.default_initialised(element, at)?;
                if matches!(self[rest].kind, ExprKind::Uninitialised) {
                    ExprKind::Uninitialised
                } else {
                    ExprKind::Array { elements: List::EMPTY, rest }
                }
            }
            (_, Some(class)) => return self.construct(class, &[], Style::Direct, at),
        };
        Ok(self.prvalue(kind, ty, at))
    }

    pub fn value_initialised(&mut self, ty: Ty, at: At) -> Result<ExprId> {
        if self.is_reference(ty) || self.is_function(ty) {
            fail!(self, at, "`{}` needs an initialiser", self.show(ty));
        }
        if ty.is_void() {
            let nothing = self.integer(Ty::INT, 0, at);
            return self.discarded(nothing, at);
        }
        self.require_complete(ty, at)?;
        let ty = ty.plain();
        let kind = match (self[ty], self.class_of(self.innermost_element(ty))) {
            (_, None) if self.is_discrete(ty) => ExprKind::Int(0),
            (_, None) if ty.scalar().is_some() => ExprKind::Float(0),
            (_, None) => ExprKind::Zero,
            (_, Some(class)) if self.has_trait(class, Traits::PLAIN) => ExprKind::Zero,
            (TypeKind::Array(element, _), _) => {
                ExprKind::Array { elements: List::EMPTY, rest: self.value_initialised(element, at)? }
            }
            (_, Some(class)) => {
                let value = self.construct(class, &[], Style::Direct, at)?;
                return Ok(self.zeroed_first(value));
            }
        };
        Ok(self.prvalue(kind, ty, at))
    }

    /// A default constructor that the user has not written runs on zeros.
    pub(super) fn zeroed_first(&mut self, value: ExprId) -> ExprId {
        self.program[value].kind = match self[value].kind {
            ExprKind::Uninitialised => ExprKind::Zero,
            ExprKind::Construct { constructor, arguments, .. } => ExprKind::Construct {
                constructor,
                arguments,
                zeroes_first: self[constructor].flags.contains(FunctionFlags::DEFAULTED),
            },
            kind => kind,
        };
        value
    }

    /// The literal, if the operand is one that can initialise this array.
    pub(super) fn string_for(&self, operand: Operand, array: Ty) -> Option<TextId> {
        let ExprKind::Text(text) = self[operand.value()?].kind else { return None };
        let element = self.element(array)?.scalar()?;
        let is_narrow = |scalar: Scalar| scalar.bytes() == 1 && scalar != Scalar::Bool;
        (element == self[text].element || (is_narrow(element) && is_narrow(self[text].element)))
            .then_some(text)
    }

    pub(super) fn string_initialised(&mut self, array: Ty, text: TextId, at: At) -> Result<ExprId> {
        let element = self.innermost_element(array).plain();
        let length = self[text].units.len() as u64;
        let count = if let TypeKind::Array(_, count) = self[array] { count } else { length + 1 };
        if count < length + u64::from(!self.context.is_c) {
            fail!(self, at, "this string is too long for `{}`", self.show(array.plain()));
        }
        let scalar = element.scalar().unwrap_or(Scalar::Char);
        let units = Constant::Aggregate(
            self[text].units.iter().map(|&unit| Constant::Int(scalar.wrap(unit.into()))).collect(),
        );
        let ty = self.array_of(element, count);
        Ok(self.constant_node(ty, units, at))
    }
}
