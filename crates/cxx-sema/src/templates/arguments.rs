//! Template arguments: from their syntax to what their parameters take.

use syn::TemplateParameterKind;

use crate::prelude::*;

pub type GivenList<'a> = SmallVec<[Given<'a>; 4]>;

impl<'a> Sema<'a> {
    /// A scope inside `outer` that binds the first parameters of a head.
    pub fn bind_parameters(
        &mut self,
        head: &'a syn::TemplateHead<'a>,
        outer: ScopeId,
        args: &[Arg],
    ) -> ScopeId {
        let is_open = args.iter().any(|&arg| self.is_dependent_arg(arg));
        let scope = self.scopes.add(ScopeKind::Template(head.parameters, self.keep_all(args)), outer);
        self.scopes[scope].open_depth = self.scopes[scope].open_depth.saturating_add(is_open.into());
        scope
    }

    pub fn bind_args(&mut self, declaration: TemplateDeclaration<'a>, args: Args) -> ScopeId {
        self.bind_parameters(declaration.head, declaration.scope, &self[args].clone())
    }

    pub fn given_arguments(&mut self, written: &'a [syn::Argument<'a>]) -> Result<GivenList<'a>> {
        let mut given = GivenList::new();
        for &argument in written {
            let syn::Argument::Expansion(&pattern) = argument else {
                given.push(self.given_argument(argument)?);
                continue;
            };
            for (element, is_open) in self.expand(pattern.at(), |sema| sema.given_argument(pattern))? {
                given.push(match element {
                    Given::Arg(arg) if is_open => Given::Arg(self.expansion_of(arg)),
                    _ => element,
                });
            }
        }
        Ok(given)
    }

    fn given_argument(&mut self, argument: syn::Argument<'a>) -> Result<Given<'a>> {
        let name = match argument {
            syn::Argument::Type(id) => id.bare_name(),
            syn::Argument::Expr(&syn::Expr { kind: syn::ExprKind::Name(path), .. }) => Some(path),
            _ => None,
        };
        if let Some(path) =
            name.filter(|path| path.last.arguments.is_none() && path.last.identifier().is_some())
        {
            match self.named_argument(path, argument) {
                Ok(None) => {}
                Err(Error::Hard(_)) if self.tolerates() => return Ok(Given::Arg(Arg::Type(Ty::UNKNOWN))),
                result => return result.map(|given| given.unwrap_or(Given::Arg(Arg::Type(Ty::UNKNOWN)))),
            }
        }
        match argument {
            syn::Argument::Type(id) => Ok(Given::Arg(Arg::Type(self.type_id(id)?))),
            syn::Argument::Expr(expr) => match self.term_if_dependent(expr)? {
                Some(term) => Ok(Given::Arg(Arg::Term(term))),
                None => self.for_constant(|sema| sema.operand(expr)).map(Given::Operand),
            },
            syn::Argument::Expansion(inner) => fail!(self, inner.at(), "an expansion cannot stand here"),
        }
    }

    /// A lone name may be that of a template, whichever way it was parsed. None if it is left to the usual rules.
    fn named_argument(
        &mut self,
        path: &'a Path<'a>,
        argument: syn::Argument<'a>,
    ) -> Result<Option<Given<'a>>> {
        let is_type = matches!(argument, syn::Argument::Type(_));
        let is_said_template =
            self.token(At(path.last.at.0.saturating_sub(1))).kind == Kind::Template && path.is_qualified();
        if !is_type && !is_said_template {
            return Ok(None);
        }
        let qualifier = self.qualifier(path)?;
        if let Qualifier::Dependent(outer) = qualifier {
            let ty = self.dependent_member_type(outer, &path.last)?;
            return Ok(Some(Given::Arg(if is_said_template {
                Arg::DependentTemplate(ty)
            } else {
                Arg::Type(ty)
            })));
        }
        let entity = self.look_up_one(qualifier, &path.last, Filter::Any)?.entity;
        Ok(Some(Given::Arg(match self.pack_element(entity, path.last.at)? {
            Entity::Template(template) => Arg::Template(template),
            Entity::Argument(arg, _) => arg,
            entity => Arg::Type(self.type_of_entity(entity, &path.last)?.ty),
        })))
    }

    /// Arguments that meet no parameter, such as those of a trait. A value keeps its own type.
    pub fn unmatched_arguments(&mut self, written: &'a [syn::Argument<'a>], at: At) -> Result<Args> {
        let given = self.given_arguments(written)?;
        self.unmatched(&given, at)
    }

    pub fn unmatched(&mut self, given: &[Given<'a>], at: At) -> Result<Args> {
        let arg = |&given: &Given<'a>| match given {
            Given::Arg(arg) => Ok(arg),
            Given::Operand(operand) => self.value_argument(operand, Ty::AUTO, at),
        };
        let args = given.iter().map(arg).collect::<Result<ArgList>>()?;
        Ok(self.program.args(&args))
    }

    pub fn given_integer(&mut self, given: Given<'a>, at: At) -> Result<i128> {
        match given {
            Given::Operand(operand) => {
                let value = self.resolved(operand)?;
                let value = self.integer_operand(value, at)?;
                self.evaluated_integer(value, at)
            }
            Given::Arg(Arg::Value(_, value)) => {
                self[value].as_int().ok_or_else(|| error!(self, at, "expected an integer"))
            }
            Given::Arg(_) => fail!(self, at, "expected an integer"),
        }
    }

    /// One argument for each parameter, with the defaults. None if an expansion hides which argument is whose.
    pub fn match_arguments(
        &mut self,
        template: TemplateId,
        given: &[Given<'a>],
        at: At,
    ) -> Result<Option<Args>> {
        let Some(mut args) = self.match_first_arguments(template, given, at)? else { return Ok(None) };
        while args.len() < self.head_of(template).parameters.len() {
            let Some(default) = self.default_argument(template, &args, at)? else {
                fail!(self, at, "`{}` needs more template arguments", self.show_template(template));
            };
            args.push(default);
        }
        Ok(Some(self.program.args(&args)))
    }

    /// The arguments of as many parameters as are given any.
    pub fn match_first_arguments(
        &mut self,
        template: TemplateId,
        mut given: &[Given<'a>],
        at: At,
    ) -> Result<Option<ArgList>> {
        let declaration = self.template(template).declarations[0];
        let mut args = ArgList::new();
        for parameter in declaration.head.parameters {
            let Some((&first, rest)) = given.split_first() else { break };
            if parameter.is_pack {
                let elements = given
                    .iter()
                    .enumerate()
                    .map(|(index, &element)| self.converted_argument(element, declaration, &args, index, at));
                let elements = elements.collect::<Result<ArgList>>()?;
                args.push(Arg::Pack(self.program.args(&elements)));
                return Ok(Some(args));
            }
            if matches!(first, Given::Arg(arg) if self.expanded_pattern(arg).is_some()) {
                return Ok(None);
            }
            let arg = self.converted_argument(first, declaration, &args, 0, at)?;
            args.push(arg);
            given = rest;
        }
        match given {
            [] => Ok(Some(args)),
            [Given::Arg(arg), ..] if self.expanded_pattern(*arg).is_some() => Ok(None),
            _ => fail!(self, at, "`{}` has too many template arguments", self.show_template(template)),
        }
    }

    /// The default of the parameter that follows those of `args`. That of a pack is empty.
    pub fn default_argument(&mut self, template: TemplateId, args: &[Arg], at: At) -> Result<Option<Arg>> {
        if self.head_of(template).parameters[args.len()].is_pack {
            return Ok(Some(Arg::Pack(Args::EMPTY)));
        }
        let has_default =
            |it: &TemplateDeclaration<'a>| Some((*it, it.head.parameters.get(args.len())?.default?));
        let Some((declaration, default)) = self.template(template).declarations.iter().find_map(has_default)
        else {
            return Ok(None);
        };
        let scope = self.bind_parameters(declaration.head, declaration.scope, args);
        let context = self.immediate(scope);
        let result = self.on_demand(context, at, |sema| {
            let given = sema.given_argument(default)?;
            sema.converted_argument(given, declaration, args, 0, default.at())
        });
        result.map(Some).map_err(|error| {
            error.noted(self.loc(at), || {
                format!("in a default argument of `{}`, needed here", self.show_template(template))
            })
        })
    }

    /// Gives an argument to the parameter that follows those of `earlier`. `index` is its place in a pack.
    pub fn converted_argument(
        &mut self,
        given: Given<'a>,
        declaration: TemplateDeclaration<'a>,
        earlier: &[Arg],
        index: usize,
        at: At,
    ) -> Result<Arg> {
        let parameter = &declaration.head.parameters[earlier.len()];
        let (id, operand) = match (parameter.kind, given) {
            (TemplateParameterKind::Type(_), Given::Arg(Arg::Type(ty))) if !self.has_placeholder(ty) => {
                return Ok(Arg::Type(self.naturally_aligned(ty)));
            }
            (TemplateParameterKind::Template(head), Given::Arg(arg)) => {
                return self.template_argument(arg, head, at);
            }
            (TemplateParameterKind::Value(_), Given::Arg(arg @ Arg::Term(_))) => return Ok(arg),
            (TemplateParameterKind::Value(id), Given::Arg(Arg::Value(ty, value))) => {
                (id, self.argument_value(ty, value, at).into())
            }
            (TemplateParameterKind::Value(id), Given::Operand(operand)) => (id, operand),
            (TemplateParameterKind::Value(_), _) => {
                fail!(self, at, "template argument {} must be a value", earlier.len() + 1)
            }
            (TemplateParameterKind::Type(_), _) => {
                fail!(self, at, "template argument {} must be a type", earlier.len() + 1)
            }
            (TemplateParameterKind::Template(_), _) => {
                fail!(self, at, "template argument {} must be a template", earlier.len() + 1)
            }
        };
        let ty = match id.specifiers.ty {
            syn::TypeSpecifier::Builtin(ty) if id.declarator.derivations.is_empty() => ty,
            _ => {
                let scope = self.bind_parameters(declaration.head, declaration.scope, earlier);
                self.within(self.immediate(scope), |sema| sema.value_parameter_type(id, index))?
            }
        };
        self.value_argument(operand, ty, at)
    }

    /// The type of a value parameter, or of one element of it if its type names a pack.
    pub fn value_parameter_type(&mut self, id: &'a syn::TypeId<'a>, index: usize) -> Result<Ty> {
        let ty = match id
            .declarator
            .is_pack
            .then(|| self.expand_if_pack(|sema| sema.type_id(id)))
            .transpose()?
            .flatten()
        {
            Some(types) => types.get(index).or(types.last()).map_or(Ty::AUTO, |element| element.0),
            None => self.type_id(id)?,
        };
        if ty.is_void() {
            fail!(self, id.specifiers.at, "a template parameter cannot have the type `void`");
        }
        Ok(self.decayed(ty))
    }

    fn template_argument(&mut self, arg: Arg, wanted: &syn::TemplateHead, at: At) -> Result<Arg> {
        let template = match arg {
            Arg::DependentTemplate(_) => return Ok(arg),
            Arg::Template(template) => template,
            // Inside a class template its own name is a type and a template.
            Arg::Type(ty) if self.specialisation_of(ty).is_some() => {
                self.specialisation_of(ty).map_or(TemplateId::NONE, |it| it.0)
            }
            Arg::Type(ty) if matches!(self[ty], TypeKind::Member(..)) => {
                return Ok(Arg::DependentTemplate(ty));
            }
            _ => fail!(self, at, "expected a template"),
        };
        if !self.fits_head(template, wanted) {
            fail!(
                self,
                at,
                "the parameters of `{}` are not those that are wanted",
                self.show_template(template)
            );
        }
        Ok(Arg::Template(template))
    }

    /// Whether a template can take any arguments that one with the wanted parameters can.
    pub fn fits_head(&self, template: TemplateId, wanted: &syn::TemplateHead) -> bool {
        let own = self.head_of(template).parameters;
        let kind = |list: &[syn::TemplateParameter], index: usize| {
            list.get(index).or(list.last().filter(|last| last.is_pack)).map(|it| match it.kind {
                TemplateParameterKind::Type(_) => 0,
                TemplateParameterKind::Value(_) => 1,
                TemplateParameterKind::Template(_) => 2,
            })
        };
        let has_default = |index: usize| {
            self.template(template).declarations.iter().any(|it| it.head.parameters[index].default.is_some())
        };
        (0..own.len().max(wanted.parameters.len())).all(|index| {
            match (kind(own, index), kind(wanted.parameters, index)) {
                (Some(a), Some(b)) => {
                    a == b
                        || (index >= wanted.parameters.len() - 1
                            && wanted.parameters[wanted.parameters.len() - 1].is_pack
                            && index < own.len()
                            && has_default(index))
                }
                (Some(_), None) => own[index].is_pack || has_default(index),
                (None, _) => wanted.parameters[index].is_pack,
            }
        })
    }

    /// Converts and evaluates the argument of a value parameter with this type.
    pub fn value_argument(&mut self, operand: Operand<'a>, mut ty: Ty, at: At) -> Result<Arg> {
        if self.is_dependent(ty) {
            let Arg::Value(own, value) = self.value_argument(operand, Ty::AUTO, at)? else {
                return Err(Error::Soft);
            };
            return Ok(Arg::Term(self.program.term(Term::Value(own, value))));
        }
        self.for_constant(|sema| {
            if sema.has_placeholder(ty) {
                ty = sema.deduce_placeholder(ty, Initialiser::One(operand, Style::Copy), None, at)?.plain();
            }
            let converted = sema.convert_without_narrowing(operand, ty, at)?;
            let value = sema.evaluated(converted, at, "a template argument")?;
            let value = sema.normalised(value, ty);
            Ok(Arg::Value(ty, sema.program.constant(value)))
        })
    }

    /// Spells out zeros, so that equal values are equal constants.
    fn normalised(&mut self, value: Constant, ty: Ty) -> Constant {
        let types: Vec<Ty> = match self[ty] {
            TypeKind::Class(class) if !self[class].is_union() => {
                let bases: Vec<_> = self[class].bases.iter().map(|base| base.class).collect();
                let bases: Vec<_> = bases.into_iter().map(|base| self.class_type(base)).collect();
                bases.into_iter().chain(self[class].fields.iter().map(|&field| self[field].ty)).collect()
            }
            TypeKind::Array(element, count) if count <= 1 << 16 => vec![element; count as usize],
            _ if value != Constant::Zero => return value,
            TypeKind::Scalar(scalar) if scalar.is_float() => return Constant::Float(0),
            TypeKind::Scalar(_) | TypeKind::Enum(_) => return Constant::Int(0),
            TypeKind::Pointer(_) | TypeKind::MemberPointer { .. } | TypeKind::NullPtr => {
                return Constant::Null;
            }
            _ => return value,
        };
        let parts = if let Constant::Aggregate(parts) = &value { &parts[..] } else { &[] };
        let parts = types
            .into_iter()
            .enumerate()
            .map(|(index, ty)| self.normalised(parts.get(index).cloned().unwrap_or(Constant::Zero), ty));
        Constant::Aggregate(parts.collect())
    }

    /// What the name of a value parameter gives.
    pub fn argument_value(&mut self, ty: Ty, value: ConstantId, at: At) -> ExprId {
        match self.referent(ty) {
            Some(target) => self.node(ExprKind::Constant(value), target, Category::Lvalue, at),
            None if self.is_class(ty) => {
                let object = self.constant_object(ty.with(Qualifiers::CONST), value);
                self.variable_node(object, at)
            }
            None => self.constant_node(ty, self[value].clone(), at),
        }
    }

    /// A static constant with this value.
    pub fn constant_object(&mut self, ty: Ty, value: ConstantId) -> VariableId {
        if let Some(&known) = self.tables.constant_objects.get(&(ty, value)) {
            return known;
        }
        let name =
            self.program.names.intern(format!("__constant{}", self.tables.constant_objects.len()).as_bytes());
        let mut object =
            Variable::new(name, Owner::Namespace(NamespaceId::GLOBAL), Loc::NONE, ty, Storage::Constant);
        object.flags |= VariableFlags::CONSTEXPR | VariableFlags::READABLE_IN_CONSTANTS;
        object.initialiser = self.constant_node(ty.plain(), self[value].clone(), At::NONE);
        object.value = Some(self[value].clone());
        let object = self.program.add_variable(object);
        self.tables.constant_objects.insert((ty, value), object);
        object
    }
}
