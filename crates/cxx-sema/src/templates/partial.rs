//! Chooses among the specialisations of a class or variable template.

use std::cmp::Ordering;

use crate::prelude::*;

/// A specialisation that fits the arguments, with the scope that binds its own parameters.
#[derive(Clone, Copy)]
struct Match<'a> {
    partial: Partial<'a>,
    pattern: PartialPattern<'a>,
    scope: ScopeId,
}

impl<'a> Sema<'a> {
    /// The declaration that gives a class or a variable with these arguments, and the scope in which to read it.
    pub fn select_definition(
        &mut self,
        template: TemplateId,
        args: Args,
        at: At,
    ) -> Result<(TemplateDeclaration<'a>, ScopeId)> {
        let replayed = match self[template].owner {
            Owner::Class(class) => self.replay(class, self[template].name, at),
            _ => Ok(()),
        };
        let mut matches = SmallVec::<[Match; 2]>::new();
        for index in 0..self.template(template).partials.len() {
            let Some(pattern) = self.partial_pattern(template, index)? else { continue };
            let partial = self.template(template).partials[index];
            if let Some(scope) = self.match_partial(template, partial, pattern, args, at)? {
                matches.push(Match { partial, pattern, scope });
            }
        }
        if let Some(best) = self.most_specialised(template, &matches, at)? {
            return Ok((best.partial.declaration, best.scope));
        }
        let declarations = &self.template(template).declarations;
        let declaration = *declarations.iter().rfind(|it| it.is_definition()).unwrap_or(&declarations[0]);
        if !declaration.is_definition() {
            replayed?;
        }
        Ok((declaration, self.bind_args(declaration, args)))
    }

    /// None for a specialisation for a type of the host's libraries, which nothing here can match.
    fn partial_pattern(&mut self, template: TemplateId, index: usize) -> Result<Option<PartialPattern<'a>>> {
        let Partial { declaration, name, pattern } = self.template(template).partials[index];
        if let Some(pattern) = pattern {
            return Ok(Some(pattern).filter(|pattern| pattern.args.is_some()));
        }
        // Its own arguments may name the template, and then must not wait for it.
        self.template_mut(template).partials[index].pattern =
            Some(PartialPattern { parameters: &[], args: Args::NONE });
        let (scope, parameters) = self.open_head(declaration.head, declaration.scope)?;
        let args = self.within(Context { ignores_access: true, ..self.fresh(scope) }, |sema| {
            match sema.partial_arguments(template, name) {
                Err(Error::Hard(_))
                    if name
                        .arguments
                        .unwrap_or_default()
                        .iter()
                        .any(|&argument| matches!(argument, syn::Argument::Type(id) if sema.is_undeclared_type(id))) =>
                {
                    Ok(Args::NONE)
                }
                result => result,
            }
        });
        let pattern = args.map(|args| PartialPattern { parameters, args });
        self.template_mut(template).partials[index].pattern = pattern.as_ref().ok().copied();
        Ok(Some(pattern?).filter(|pattern| pattern.args.is_some()))
    }

    /// Whether the name in a type's specifiers has no declaration, as those of the host's libraries have none.
    pub fn is_undeclared_type(&mut self, id: &'a syn::TypeId<'a>) -> bool {
        let syn::TypeSpecifier::Named(path) = id.specifiers.ty else { return false };
        let has_dependent_qualifier = path.qualifiers.iter().any(|segment| segment.arguments.is_some());
        !has_dependent_qualifier
            && self.look_up_path(path, Filter::Any).map_or(true, |(qualifier, found)| {
                found.is_empty() && !matches!(qualifier, Qualifier::Dependent(_))
            })
    }

    fn partial_arguments(&mut self, template: TemplateId, name: &'a syn::Segment<'a>) -> Result<Args> {
        let given = self.given_arguments(name.arguments.unwrap_or_default())?;
        match self.match_arguments(template, &given, name.at)? {
            Some(args) => Ok(args),
            None => self.unmatched(&given, name.at),
        }
    }

    /// The scope that makes the specialisation's arguments equal `args`, which may be those of another pattern.
    fn match_partial(
        &mut self,
        template: TemplateId,
        partial: Partial<'a>,
        pattern: PartialPattern<'a>,
        args: Args,
        at: At,
    ) -> Result<Option<ScopeId>> {
        let declaration = partial.declaration;
        if pattern.parameters.is_empty() {
            return Ok((pattern.args == args)
                .then(|| self.bind_parameters(declaration.head, declaration.scope, &[])));
        }
        let is_ordering = self.is_dependent_arg(Arg::Pack(args));
        let mut deduction = Deduction { is_ordering, ..Deduction::new(pattern.parameters) };
        let actuals = self.flattened(args);
        if !self.deduce_list(&mut deduction, &self.flattened(pattern.args), &actuals, at)? {
            return Ok(None);
        }
        let result = self.attempt(|sema| {
            let own = sema.finish_deduction(declaration, TemplateId::NONE, &deduction, at)?;
            let scope = sema.bind_parameters(declaration.head, declaration.scope, &own);
            let fits = sema.on_demand(sema.immediate(scope), at, |sema| {
                let substituted = sema.partial_arguments(template, partial.name)?;
                let fits = substituted == args || sema.flattened(substituted) == actuals;
                if fits && !is_ordering {
                    sema.require_constraints(declaration.head, at)?;
                }
                Ok(fits)
            })?;
            Ok(fits.then_some(scope))
        });
        let note = || format!("in matching a specialisation of `{}`", self.show_template(template));
        Ok(result.map_err(|error| error.noted(self.loc(partial.name.at), note))?.flatten())
    }

    fn most_specialised(
        &mut self,
        template: TemplateId,
        matches: &[Match<'a>],
        at: At,
    ) -> Result<Option<Match<'a>>> {
        let Some(mut best) = (!matches.is_empty()).then_some(0) else { return Ok(None) };
        for index in 1..matches.len() {
            if self.order_partials(template, matches[index], matches[best], at)?.is_lt() {
                best = index;
            }
        }
        for index in (0..matches.len()).filter(|&index| index != best) {
            if !self.order_partials(template, matches[best], matches[index], at)?.is_lt() {
                let error = self.diagnostic(
                    at,
                    format!("several specialisations of `{}` fit equally well", self.show_template(template)),
                );
                let places = [best, index].map(|index| self.loc(matches[index].partial.name.at));
                return Err(error.note(places[0], "this is one").note(places[1], "this is another").into());
            }
        }
        Ok(Some(matches[best]))
    }

    /// `Less` if the first is more specialised.
    fn order_partials(
        &mut self,
        template: TemplateId,
        a: Match<'a>,
        b: Match<'a>,
        at: At,
    ) -> Result<Ordering> {
        let [a_is_explicit, b_is_explicit] = [a, b].map(|it| it.pattern.parameters.is_empty());
        if a_is_explicit != b_is_explicit {
            return Ok(b_is_explicit.cmp(&a_is_explicit));
        }
        let a_fits = self.match_partial(template, b.partial, b.pattern, a.pattern.args, at)?.is_some();
        let b_fits = self.match_partial(template, a.partial, a.pattern, b.pattern.args, at)?.is_some();
        if a_fits != b_fits {
            return Ok(b_fits.cmp(&a_fits));
        }
        if !a_fits {
            return Ok(Ordering::Equal);
        }
        let [x, y] = [
            self.constraints_of_head(a.partial.declaration.head, a.scope)?,
            self.constraints_of_head(b.partial.declaration.head, b.scope)?,
        ];
        let has_auto = |it: Match| {
            it.pattern
                .parameters
                .iter()
                .filter(|it| matches!(it.kind, ParameterKind::Value(ty) if self.has_placeholder(ty)))
                .count()
        };
        // Two that are the same are a declaration and its definition.
        let is_redeclared = b.partial.declaration.is_definition().cmp(&a.partial.declaration.is_definition());
        let is_same_declaration =
            !a.partial.declaration.is_definition() && !b.partial.declaration.is_definition();
        let by_place =
            if is_same_declaration { a.partial.name.at.cmp(&b.partial.name.at) } else { Ordering::Equal };
        Ok(x.order(&y).then(has_auto(a).cmp(&has_auto(b))).then(is_redeclared).then(by_place))
    }
}
