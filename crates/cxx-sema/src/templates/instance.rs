//! What a class, alias or variable template gives for its arguments.

use crate::prelude::*;

impl<'a> Sema<'a> {
    fn has_unknown_argument(given: &[Given]) -> bool {
        given.iter().any(|given| matches!(given, Given::Arg(Arg::Type(ty)) if ty.is_unknown()))
    }

    pub fn template_type(&mut self, template: TemplateId, given: &[Given<'a>], at: At) -> Result<Typed> {
        if Self::has_unknown_argument(given) {
            return Ok(Ty::UNKNOWN.into());
        }
        let Some(args) = self.match_arguments(template, given, at)? else {
            let args = self.unmatched(given, at)?;
            return Ok(self.program.ty(TypeKind::Specialisation(template, args)).into());
        };
        if let Some(&Instance::Type(known)) = self.tables.instances.get(&(template, args)) {
            return Ok(known);
        }
        let is_dependent = self.is_dependent_arg(Arg::Pack(args));
        if !is_dependent {
            self.require_template_constraints(template, args, at)?;
        }
        let typed = match self[template].kind {
            TemplateKind::Alias => self.alias_instance(template, args, at)?,
            _ if is_dependent => self.program.ty(TypeKind::Specialisation(template, args)).into(),
            _ => self.class_instance(template, args).into(),
        };
        // Its constraints or its alias may have named it.
        Ok(match *self.tables.instances.entry((template, args)).or_insert(Instance::Type(typed)) {
            Instance::Type(first) => first,
            _ => typed,
        })
    }

    fn require_template_constraints(&mut self, template: TemplateId, args: Args, at: At) -> Result<()> {
        let declaration = self.template(template).declarations[0];
        let is_constrained =
            |it: &syn::TemplateParameter| matches!(it.kind, syn::TemplateParameterKind::Type(Some(_)));
        if declaration.head.requirement.is_none() && !declaration.head.parameters.iter().any(is_constrained) {
            return Ok(());
        }
        let scope = self.bind_args(declaration, args);
        self.on_demand(self.immediate(scope), at, |sema| sema.require_constraints(declaration.head, at))
    }

    fn class_instance(&mut self, template: TemplateId, args: Args) -> Ty {
        let Template { name, owner, loc, .. } = self[template];
        let name = if let DeclName::Identifier(name) = name { name } else { Name::NONE };
        let key = if let TemplateBody::Class(class) = self.template(template).declarations[0].body {
            class.key
        } else {
            ClassKey::Struct
        };
        let class = self.add_class(Class {
            specialisation: Some(Specialisation { template, args }),
            ..Class::new(name, owner, loc, key)
        });
        self.class_type(class)
    }

    fn alias_instance(&mut self, template: TemplateId, args: Args, at: At) -> Result<Typed> {
        let declaration = self.template(template).declarations[0];
        let scope = self.bind_args(declaration, args);
        let context = self.immediate(scope);
        let result = self.on_demand(context, at, |sema| sema.aliased_type(declaration.written(scope)));
        result.map_err(|error| {
            error.noted(self.loc(at), || {
                format!("in `{}{}`, needed here", self.show_template(template), self.show_args(args))
            })
        })
    }

    pub fn variable_instance(
        &mut self,
        template: TemplateId,
        given: &[Given<'a>],
        at: At,
    ) -> Result<VariableId> {
        let args = self.concrete_arguments(template, given, at)?;
        if let Some(&Instance::Variable(known)) = self.tables.instances.get(&(template, args)) {
            return Ok(known);
        }
        self.require_template_constraints(template, args, at)?;
        let context = self.fresh(self.context.scope);
        let result = self.on_demand(context, at, |sema| {
            let (declaration, scope) = sema.select_definition(template, args, at)?;
            let written = declaration.written(scope);
            sema.context = sema.fresh(scope);
            let typed = sema.written_type(written)?;
            let mut variable = sema.stated_variable(written, typed, sema[template].owner)?;
            variable.specialisation = Some(Specialisation { template, args });
            let variable = sema.new_static_variable(variable, written, Site::new(scope));
            sema.tables.instances.insert((template, args), Instance::Variable(variable));
            sema.settle_variable_type(variable, at).map(|()| variable)
        });
        result.map_err(|error| {
            error.noted(self.loc(at), || {
                format!("in `{}{}`, needed here", self.show_template(template), self.show_args(args))
            })
        })
    }

    /// The arguments of a template that is about to give a value.
    pub fn concrete_arguments(&mut self, template: TemplateId, given: &[Given<'a>], at: At) -> Result<Args> {
        if Self::has_unknown_argument(given) {
            return Err(self
                .diagnostic(at, "an argument of this template has a type that is not known".into())
                .into());
        }
        let args = self
            .match_arguments(template, given, at)?
            .filter(|&args| !self.is_dependent_arg(Arg::Pack(args)));
        args.ok_or_else(|| {
            error!(self, at, "the arguments of `{}` are not known here", self.show_template(template))
        })
    }
}
