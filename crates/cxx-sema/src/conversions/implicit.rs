//! Finds and ranks implicit conversions, without carrying them out.

use crate::prelude::*;

impl<'a> Sema<'a> {
    /// `converts` says whether a user-defined conversion is allowed.
    pub fn implicit_conversion(
        &mut self,
        operand: Operand<'a>,
        to: Ty,
        converts: bool,
        at: At,
    ) -> Result<Option<Conversion>> {
        let value = match operand {
            _ if self.without_reference(to).is_unknown() => {
                return Ok(self.context.is_tolerant.then_some(Conversion::NEUTRAL));
            }
            Operand::Value(value) if self[value].ty.is_unknown() => return Ok(Some(Conversion::NEUTRAL)),
            Operand::Value(value) => value,
            Operand::Braces(braces) => {
                return self.deeper(|sema| sema.list_conversion(braces, to, converts, at));
            }
            Operand::Overloads(set)
                if self.is_class(self.without_reference(to)) && self.single_function(set)?.is_none() =>
            {
                return self.class_from_overloads(operand, to, converts, at);
            }
            Operand::Overloads(set) => match self.imagined_overload(set, to)? {
                Some(value) => value,
                None => return Ok(None),
            },
        };
        if self.is_reference(to) {
            return self.reference_conversion(value, to, converts, at);
        }
        let (from, to) = (self[value].ty.plain(), to.plain());
        match (self.is_class(from), self.is_class(to)) {
            (false, false) => self.standard_conversion(value, to, at),
            _ if from == to => Ok(Some(Conversion::standard(Rank::Exact, from, to))),
            _ if self.is_derived(from, to, at)? => Ok(Some(Conversion::standard(Rank::Conversion, from, to))),
            _ if converts => {
                let best = self.user_conversion(value.into(), to, Style::Copy, at)?;
                Ok(Self::conversion_by(best, to))
            }
            _ => Ok(None),
        }
    }

    fn class_from_overloads(
        &mut self,
        operand: Operand<'a>,
        to: Ty,
        converts: bool,
        at: At,
    ) -> Result<Option<Conversion>> {
        let class = self.without_reference(to).plain();
        let best = if converts { self.user_conversion(operand, class, Style::Copy, at)? } else { Best::None };
        Ok(self.through_temporary(Self::conversion_by(best, class), to))
    }

    pub(super) fn conversion_by(best: Best, to: Ty) -> Option<Conversion> {
        let exact = Conversion::standard(Rank::Exact, to, to);
        match best {
            Best::None => None,
            Best::One(viable) => {
                Some(Conversion { form: Form::User(viable.function), ..viable.result.unwrap_or(exact) })
            }
            Best::Ambiguous(_) => Some(Conversion { form: Form::User(FunctionId::NONE), ..exact }),
        }
    }

    /// Chooses among the constructors of `to`, which is no reference, and the conversion functions of the operand.
    pub(super) fn user_conversion(
        &mut self,
        operand: Operand<'a>,
        to: Ty,
        style: Style,
        at: At,
    ) -> Result<Best<'a>> {
        let mut viables = Viables::new();
        if let Some(class) = self.class_of(to)
            && self.try_complete(class, at)?
            && self.has_trait(class, Traits::CONSTRUCTOR | Traits::PROVIDED_CONSTRUCTOR)
            && style == Style::Copy
        {
            let constructors = self.constructors_for(class, 1, at)?;
            let call = Call { style, converts_first: false, ..Call::new(at, std::slice::from_ref(&operand)) };
            self.add_viable(&constructors, &call, &mut viables)?;
        }
        if let Some(value) = operand.value() {
            let second =
                |sema: &mut Self, result: ExprId| sema.implicit_conversion(result.into(), to, false, at);
            self.add_conversion_functions(value, to, style, second, &mut viables, at)?;
        }
        self.best(viables, crate::templates::Purpose::Conversion, at)
    }

    /// Adds the conversion functions of a value whose result `second` accepts.
    pub fn add_conversion_functions(
        &mut self,
        object: ExprId,
        wanted: Ty,
        style: Style,
        mut second: impl FnMut(&mut Self, ExprId) -> Result<Option<Conversion>>,
        viables: &mut Viables<'a>,
        at: At,
    ) -> Result<()> {
        let Some(class) = self.class_of(self[object].ty) else { return Ok(()) };
        if !self.try_complete(class, at)? {
            return Ok(());
        }
        let mut candidates = self.conversion_functions(class, at)?;
        candidates.extend(self.generic_closure_conversion(class, wanted, at)?);
        for declared in candidates {
            let function = match declared.overload() {
                Some(Overload::Function(function)) => function,
                Some(Overload::Template(template)) if !wanted.is_void() => {
                    match self.attempt(|sema| sema.deduce_conversion(template, wanted, at))? {
                        Some(function) => function,
                        None => continue,
                    }
                }
                _ => continue,
            };
            let is_explicit = self[function].flags.contains(FunctionFlags::EXPLICIT);
            if (is_explicit && style == Style::Copy) || !self.meets_requirement(function)? {
                continue;
            }
            let Some(first) = self.object_conversion(object, function) else { continue };
            let result = self.result_type(function, at)?;
            let result = self.imagined(result, at);
            let is_exact = |it: &Conversion| it.rank == Rank::Exact;
            let Some(result) = second(self, result)?
                .filter(|it| is_exact(it) || (!is_explicit && self[function].specialisation.is_none()))
            else {
                continue;
            };
            viables
                .push(Viable { result: Some(result), ..Viable::new(function, declared, smallvec![first]) });
        }
        Ok(())
    }

    /// How a member function takes its object. Which class declares the function does not count.
    pub fn object_conversion(&self, object: ExprId, function: FunctionId) -> Option<Conversion> {
        if !self[function].flags.contains(FunctionFlags::HAS_THIS) {
            return Some(Conversion::NEUTRAL);
        }
        let Signature { qualifiers, reference, .. } = *self.signature_of(function);
        let Expr { ty, category, .. } = self[object];
        let binds_rvalue = category != Category::Lvalue;
        let has_category = match reference {
            RefQualifier::None => true,
            RefQualifier::Lvalue => !binds_rvalue || qualifiers == Qualifiers::CONST,
            RefQualifier::Rvalue => binds_rvalue,
        };
        let binding = ReferenceBinding {
            is_rvalue_reference: reference == RefQualifier::Rvalue,
            binds_rvalue,
            takes_any_category: reference == RefQualifier::None,
        };
        let conversion = Conversion {
            binding: Some(binding),
            ..Conversion::standard(Rank::Exact, ty.plain(), ty.plain().with(qualifiers))
        };
        (has_category && qualifiers.contains(ty.qualifiers() - Qualifiers::HINTS)).then_some(conversion)
    }

    /// Calls the constructor or the conversion function that [`Self::user_conversion`] has chosen.
    pub fn apply_user(
        &mut self,
        operand: Operand<'a>,
        viable: &Viable<'a>,
        to: Ty,
        at: At,
    ) -> Result<ExprId> {
        match (self[viable.function].name, operand.value(), self.class_of(to)) {
            (DeclName::Constructor, _, Some(class)) => {
                self.chosen_construction(class, viable, &[operand], at)
            }
            (name, Some(object), _) => {
                self.check_access(
                    &viable.declared,
                    self.class_of(self[object].ty).unwrap_or_default(),
                    name,
                    at,
                )?;
                self.call_function(viable.function, object, &[], true, at)
            }
            _ => Err(self.inconvertible(operand, to, at)),
        }
    }

    pub fn describe(&self, operand: Operand) -> String {
        match operand {
            Operand::Value(value) => {
                format!("`{}`", self.show(self[value].ty.in_space(AddressSpace::GENERIC)))
            }
            Operand::Overloads(set) => format!("the function `{}`", self.show_name(set.name)),
            Operand::Braces(_) => "a list in braces".into(),
        }
    }

    #[cold]
    pub fn inconvertible(&self, operand: Operand, to: Ty, at: At) -> Error {
        let error = error!(
            self,
            at,
            "cannot convert {} to `{}`",
            self.describe(operand),
            self.show(to.in_space(AddressSpace::GENERIC))
        );
        let source =
            operand.value().and_then(|value| self.pointee(self[value].ty).or(self.element(self[value].ty)));
        match source.zip(self.pointee(to)) {
            Some((a, b)) if !self.is_space_convertible(a.space(), b.space()) => {
                error.noted(Loc::NONE, || "their address spaces differ".into())
            }
            _ => error,
        }
    }
}
