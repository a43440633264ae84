//! Specialisations of function templates, from a call, a conversion or a wanted type.
//!
//! Each function here fails with a soft error if the template does not fit. Run without that, it says why.

use super::deduce::Slack;
use crate::prelude::*;

impl<'a> Sema<'a> {
    fn start_deduction(
        &mut self,
        template: TemplateId,
        explicit: Option<&[Given<'a>]>,
        at: At,
    ) -> Result<Deduction<'a>> {
        let mut deduction = Deduction::new(self.shape(template).parameters);
        if let Some(given) = explicit {
            let Some(args) = self.match_first_arguments(template, given, at)? else {
                fail!(self, at, "these template arguments do not fit")
            };
            deduction.explicit = args.len();
            deduction.values.iter_mut().zip(args).for_each(|(value, arg)| *value = Some(arg));
        }
        Ok(deduction)
    }

    pub fn deduce_call(&mut self, template: TemplateId, call: &Call<'a, '_>) -> Result<FunctionId> {
        let at = call.at;
        let shape = self.shape(template);
        let signature = self.signature(shape.ty).expect("it is a function's").clone();
        let has_pack = signature.parameters.iter().any(|&ty| matches!(self[ty], TypeKind::Expansion(_)));
        let count = call.arguments.len();
        if count < shape.required
            || (count > signature.parameters.len() && !has_pack && !signature.is_variadic)
        {
            fail!(self, at, "it does not take {count} argument{}", if count == 1 { "" } else { "s" });
        }
        let mut deduction = self.start_deduction(template, call.template_arguments, at)?;
        let fixed_count = shape.guide.map_or(0, |guide| guide.class_parameters);
        let mut rest = call.arguments;
        for (index, &parameter) in signature.parameters.iter().enumerate() {
            let TypeKind::Expansion(pattern) = self[parameter] else {
                let Some((&argument, others)) = rest.split_first() else { continue };
                if !self.deduce_argument(&mut deduction, parameter, argument, fixed_count, at)? {
                    fail!(
                        self,
                        at,
                        "`{}` cannot be deduced from {}",
                        self.show(parameter),
                        self.describe(argument)
                    );
                }
                rest = others;
                continue;
            };
            let is_last = index + 1 == signature.parameters.len();
            let length =
                if is_last { rest.len() } else { self.explicit_length(&deduction, pattern).min(rest.len()) };
            let element = |sema: &mut Self, deduction: &mut Deduction<'a>, index: usize| {
                Ok((sema.deduce_argument(deduction, pattern, rest[index], fixed_count, at)?, false))
            };
            if is_last && !self.deduce_pack(&mut deduction, Arg::Type(pattern), length, element)? {
                fail!(self, at, "`{}` cannot be deduced from the arguments", self.show(parameter));
            }
            rest = &rest[length..];
        }
        // Substitution may have hard errors, which an argument that cannot be converted anyway must not cause.
        for (index, (&parameter, &argument)) in signature.parameters.iter().zip(call.arguments).enumerate() {
            if matches!(self[parameter], TypeKind::Expansion(_)) {
                break;
            }
            if !self.is_dependent(parameter)
                && self
                    .implicit_conversion(argument, parameter, index > 0 || call.converts_first, at)?
                    .is_none()
            {
                fail!(
                    self,
                    at,
                    "argument {} cannot be converted from {} to `{}`",
                    index + 1,
                    self.describe(argument),
                    self.show(parameter)
                );
            }
        }
        self.finish_function(template, &deduction, at)
    }

    /// How many elements explicit arguments have given the packs of a pattern.
    fn explicit_length(&self, deduction: &Deduction, pattern: Ty) -> usize {
        let mut packs = SmallVec::new();
        self.deducible(Arg::Type(pattern), false, &mut packs);
        packs
            .iter()
            .find_map(|&index| {
                if let Some(Arg::Pack(given)) = deduction.values[index] {
                    Some(self[given].len())
                } else {
                    None
                }
            })
            .unwrap_or(0)
    }

    /// Deduces from one argument of a call. The first `fixed_count` parameters make no forwarding references.
    pub fn deduce_argument(
        &mut self,
        deduction: &mut Deduction<'a>,
        parameter: Ty,
        argument: Operand<'a>,
        fixed_count: usize,
        at: At,
    ) -> Result<bool> {
        if !self.takes_part(deduction, parameter) {
            return Ok(true);
        }
        match argument {
            Operand::Value(value) => {
                self.deduce_value(deduction, parameter, self[value].ty, self[value].category, fixed_count, at)
            }
            Operand::Braces(braces) => {
                self.deduce_braces(deduction, self.without_reference(parameter).plain(), braces, at)
            }
            Operand::Overloads(set) => self.deduce_overloads(deduction, parameter, set, at),
        }
    }

    fn deduce_value(
        &mut self,
        deduction: &mut Deduction<'a>,
        parameter: Ty,
        mut ty: Ty,
        category: Category,
        fixed_count: usize,
        at: At,
    ) -> Result<bool> {
        let pattern = self.without_reference(parameter);
        if ty.is_unknown() && !matches!(self[pattern], TypeKind::Parameter(_)) {
            return Ok(true);
        }
        if !self.is_reference(parameter) {
            let ty = self.decayed(ty);
            return self.deduce_type(deduction, parameter.plain(), ty, Slack::DERIVED | Slack::POINTEE, at);
        }
        let is_forwarding = matches!(self[parameter], TypeKind::RvalueReference(_))
            && pattern == pattern.plain()
            && matches!(self[pattern], TypeKind::Parameter(it) if usize::from(it.index) >= fixed_count);
        if is_forwarding && category == Category::Lvalue {
            ty = self.lvalue_reference(ty);
        }
        let space = if pattern.is_const() || ty.space() == AddressSpace::PRIVATE {
            Slack::SPACE
        } else {
            Slack::empty()
        };
        self.deduce_type(
            deduction,
            pattern,
            ty,
            Slack::QUALIFIERS | Slack::DERIVED | Slack::POINTEE | space,
            at,
        )
    }

    fn deduce_braces(
        &mut self,
        deduction: &mut Deduction<'a>,
        pattern: Ty,
        braces: &Braces<'a>,
        at: At,
    ) -> Result<bool> {
        let Some(element) =
            self.list_element(pattern).or(self.element(pattern)).filter(|_| !braces.elements.is_empty())
        else {
            return Ok(true);
        };
        for &argument in braces.elements {
            if !self.deeper(|sema| sema.deduce_argument(deduction, element, argument, 0, at))? {
                return Ok(false);
            }
        }
        match self[pattern] {
            TypeKind::DependentArray(_, size) => {
                self.deduce_count(deduction, size, braces.elements.len() as u64, at)
            }
            _ => Ok(true),
        }
    }

    /// If exactly one function of the set fits, it counts. Else nothing is deduced.
    fn deduce_overloads(
        &mut self,
        deduction: &mut Deduction<'a>,
        parameter: Ty,
        set: &Overloads<'a>,
        at: At,
    ) -> Result<bool> {
        let before = deduction.values.clone();
        let mut outcome = None;
        for declared in self.preferred_by_side(set.candidates) {
            let function = match declared.overload() {
                Some(Overload::Function(function)) if set.arguments.is_none() => function,
                Some(Overload::Template(_)) if set.arguments.is_none() => {
                    outcome = None;
                    break;
                }
                Some(Overload::Template(template)) => {
                    match self.attempt(|sema| sema.deduce_from_type(template, set.arguments, None, at))? {
                        Some(function) => function,
                        None => continue,
                    }
                }
                _ => continue,
            };
            let (ty, category) = self.type_of_overload(function, set, at)?;
            if self.deduce_value(deduction, parameter, ty, category, 0, at)?
                && outcome.replace(deduction.values.clone()).is_some()
            {
                outcome = None;
                break;
            }
            deduction.values.clone_from(&before);
        }
        deduction.values = outcome.unwrap_or(before);
        Ok(true)
    }

    /// The specialisation of a conversion function that gives `wanted`.
    pub fn deduce_conversion(&mut self, template: TemplateId, wanted: Ty, at: At) -> Result<FunctionId> {
        let mut deduction = self.start_deduction(template, None, at)?;
        let result = self.signature(self.shape(template).ty).map_or(Ty::VOID, |signature| signature.result);
        let (mut pattern, mut actual) = (self.without_reference(result), self.without_reference(wanted));
        if !self.is_reference(wanted) || !self.is_reference(result) {
            (pattern, actual) = (self.decayed(pattern), actual.plain());
        }
        // What is wanted may have more qualifiers than the function gives.
        let mut less_qualified = actual.plain();
        if let Some(target) = self.pointee(actual) {
            less_qualified = self.program.pointer_to(target.plain());
        }
        for actual in [actual, less_qualified] {
            deduction.values.fill(None);
            if self.deduce_type(&mut deduction, pattern, actual, Slack::empty(), at)? {
                return self.finish_function(template, &deduction, at);
            }
        }
        if self.is_reference(result)
            && self.deduce_type(&mut deduction, pattern, actual, Slack::QUALIFIERS, at)?
        {
            return self.finish_function(template, &deduction, at);
        }
        fail!(self, at, "`{}` cannot be deduced from `{}`", self.show(result), self.show(wanted))
    }

    /// The specialisation that has this function type. With none, the explicit arguments must be enough.
    pub fn deduce_from_type(
        &mut self,
        template: TemplateId,
        explicit: Option<&[Given<'a>]>,
        wanted: Option<Ty>,
        at: At,
    ) -> Result<FunctionId> {
        let mut deduction = self.start_deduction(template, explicit, at)?;
        if let Some(wanted) = wanted {
            let pattern = self.shape(template).ty;
            let is_noexcept = self.signature(pattern).is_some_and(|signature| signature.is_noexcept);
            let wanted = self.changed_signature(wanted, |signature| signature.is_noexcept = is_noexcept);
            if self.takes_part(&deduction, pattern)
                && !self.deduce_type(&mut deduction, pattern, wanted, Slack::empty(), at)?
            {
                fail!(self, at, "`{}` cannot be deduced from `{}`", self.show(pattern), self.show(wanted));
            }
        }
        self.finish_function(template, &deduction, at)
    }

    /// One argument for each parameter: what has been deduced, converted to the parameter's type, or the default.
    pub fn finish_deduction(
        &mut self,
        declaration: TemplateDeclaration<'a>,
        defaults: TemplateId,
        deduction: &Deduction<'a>,
        at: At,
    ) -> Result<ArgList> {
        let mut args = ArgList::new();
        for (index, (&value, parameter)) in deduction.values.iter().zip(deduction.parameters).enumerate() {
            let written = &declaration.head.parameters[index];
            let arg = match (value, parameter.kind) {
                (Some(Arg::Value(ty, _)), ParameterKind::Value(wanted)) if ty == wanted => value,
                (Some(arg), ParameterKind::Type(_)) => Some(arg),
                (Some(Arg::Pack(elements)), _) => {
                    let elements = self[elements].clone();
                    let converted = elements.iter().enumerate().map(|(place, &it)| {
                        self.converted_argument(Given::Arg(it), declaration, &args, place, at)
                    });
                    let converted = converted.collect::<Result<ArgList>>()?;
                    Some(Arg::Pack(self.program.args(&converted)))
                }
                (Some(arg), _) => {
                    Some(self.converted_argument(Given::Arg(arg), declaration, &args, 0, at)?)
                }
                (None, _) if parameter.is_pack => Some(Arg::Pack(Args::EMPTY)),
                (None, _) if defaults.is_some() => self.default_argument(defaults, &args, at)?,
                (None, _) => None,
            };
            args.push(arg.ok_or_else(|| {
                error!(self, at, "the template parameter `{}` cannot be deduced", self.spelled(written.name))
            })?);
        }
        Ok(args)
    }

    fn finish_function(
        &mut self,
        template: TemplateId,
        deduction: &Deduction<'a>,
        at: At,
    ) -> Result<FunctionId> {
        // Its default arguments may use what only its friends can.
        self.tables.substitutions.push((template, Args::NONE));
        let args = self.finish_deduction(self.template(template).declarations[0], template, deduction, at);
        self.tables.substitutions.pop();
        let args = self.program.args(&args?);
        self.specialise_function(template, args, at)
    }

    fn specialise_function(&mut self, template: TemplateId, args: Args, at: At) -> Result<FunctionId> {
        if let Some(&Instance::Function(function)) = self.tables.instances.get(&(template, args)) {
            return Ok(function);
        }
        if self.tables.substitutions.contains(&(template, args)) {
            fail!(self, at, "its declaration needs itself");
        }
        let declaration = self.template(template).declarations[0];
        let scope = self.bind_args(declaration, args);
        self.tables.substitutions.push((template, args));
        let result = self.on_demand(self.immediate(scope), at, |sema| {
            sema.require_constraints(declaration.head, at)?;
            let stated = sema.stated_function(declaration.written(scope), scope)?;
            let function = sema.new_function(
                stated,
                sema[template].owner,
                Some(Specialisation { template, args }),
                Site::new(scope),
            )?;
            // The template may be defined again or specialised before the body is needed.
            sema.function_mut(function).origin = Origin::Undefined;
            Ok(function)
        });
        self.tables.substitutions.pop();
        let note = |sema: &Self| {
            format!("in the substitution of `{}{}`", sema.show_template(template), sema.show_args(args))
        };
        let function = result.map_err(|error| error.noted(self.loc(at), || note(self)))?;
        self.tables.instances.insert((template, args), Instance::Function(function));
        Ok(function)
    }
}
