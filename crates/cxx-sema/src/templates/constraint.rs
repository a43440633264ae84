//! Concepts and constraints.

use std::cmp::Ordering;

use syn::{ExprKind as Syntax, Requirement, TemplateParameterKind};

use crate::prelude::*;

/// A constraint's normal form. An atom is known by its place and by the arguments of the concept that has it.
#[derive(Clone)]
pub enum Constraint {
    Atom(At, Args),
    All(Vec<Constraint>),
    Any(Vec<Constraint>),
}

/// More alternatives than this are not compared.
const MAX_CLAUSES: usize = 1 << 12;

impl Constraint {
    /// The sets of atoms of which any one makes it true.
    fn clauses(&self) -> Vec<Vec<(At, Args)>> {
        match self {
            &Self::Atom(at, args) => vec![vec![(at, args)]],
            Self::Any(parts) => parts.iter().flat_map(Self::clauses).collect(),
            Self::All(parts) => parts.iter().fold(vec![Vec::new()], |clauses, part| {
                let more = part.clauses();
                clauses
                    .iter()
                    .flat_map(|clause| more.iter().map(|atoms| [&clause[..], atoms].concat()))
                    .take(MAX_CLAUSES)
                    .collect()
            }),
        }
    }

    fn holds_with(&self, atoms: &[(At, Args)]) -> bool {
        match self {
            &Self::Atom(at, args) => atoms.contains(&(at, args)),
            Self::All(parts) => parts.iter().all(|part| part.holds_with(atoms)),
            Self::Any(parts) => parts.iter().any(|part| part.holds_with(atoms)),
        }
    }

    fn subsumes(&self, other: &Self) -> bool {
        self.clauses().iter().all(|atoms| other.holds_with(atoms))
    }

    /// `Less` if this one is more constrained.
    pub fn order(&self, other: &Self) -> Ordering {
        other.subsumes(self).cmp(&self.subsumes(other))
    }
}

impl<'a> Sema<'a> {
    /// The concept that constrains each type of the current template scope, with that type.
    fn type_constraints(&self, head: &'a syn::TemplateHead<'a>) -> SmallVec<[(&'a Path<'a>, Arg); 2]> {
        let ScopeKind::Template(_, args) = self.scopes[self.context.scope].kind else {
            return SmallVec::new();
        };
        let mut constraints = SmallVec::new();
        for (parameter, &arg) in head.parameters.iter().zip(args) {
            let (concept, is_value) = match parameter.kind {
                TemplateParameterKind::Type(Some(concept)) => (concept, false),
                TemplateParameterKind::Value(&syn::TypeId {
                    specifiers: syn::Specifiers { ty: syn::TypeSpecifier::Placeholder(_, Some(concept)), .. },
                    ..
                }) => (concept, true),
                _ => continue,
            };
            let elements =
                if let Arg::Pack(elements) = arg { &self[elements][..] } else { std::slice::from_ref(&arg) };
            constraints.extend(elements.iter().map(|&element| match element {
                Arg::Value(ty, _) if is_value => (concept, Arg::Type(ty)),
                _ => (concept, element),
            }));
        }
        constraints
    }

    /// Checks a head whose parameters the current scope binds.
    pub fn require_constraints(&mut self, head: &'a syn::TemplateHead<'a>, at: At) -> Result<()> {
        for (concept, arg) in self.type_constraints(head) {
            self.require_concept(concept, arg, at)?;
        }
        match head.requirement {
            Some(clause) if !self.is_satisfied(clause)? => {
                fail!(self, at, "its constraints are not satisfied")
            }
            _ => Ok(()),
        }
    }

    pub fn require_concept(&mut self, concept: &'a Path<'a>, first: Arg, at: At) -> Result<()> {
        let (template, args) = self.concept_id(concept, Some(first))?;
        if !self.concept_holds(template, args, at)? {
            fail!(self, at, "`{}{}` is not satisfied", self.show_template(template), self.show_args(args));
        }
        Ok(())
    }

    fn concept_id(&mut self, path: &'a Path<'a>, first: Option<Arg>) -> Result<(TemplateId, Args)> {
        let qualifier = self.qualifier(path)?;
        let template = match self.look_up_one(qualifier, &path.last, Filter::Any)?.entity {
            Entity::Template(template) if self[template].kind == TemplateKind::Concept => template,
            _ => fail!(self, path.last.at, "this is no concept"),
        };
        let mut given = self.given_arguments(path.last.arguments.unwrap_or_default())?;
        given.insert_many(0, first.map(Given::Arg));
        Ok((template, self.concrete_arguments(template, &given, path.last.at)?))
    }

    fn concept_body(&mut self, template: TemplateId, args: Args) -> (&'a syn::Expr<'a>, Context) {
        let declaration = self.template(template).declarations[0];
        let TemplateBody::Concept(body) = declaration.body else {
            unreachable!("the kind of a template tells its body")
        };
        let scope = self.bind_args(declaration, args);
        (body, self.fresh(scope))
    }

    pub fn concept_holds(&mut self, template: TemplateId, args: Args, at: At) -> Result<bool> {
        if let Some(&Instance::Satisfied(holds)) = self.tables.instances.get(&(template, args)) {
            return Ok(holds);
        }
        let (body, context) = self.concept_body(template, args);
        let holds = self.on_demand(context, at, |sema| sema.is_satisfied(body));
        let holds = holds.map_err(|error| {
            error.noted(self.loc(at), || {
                format!("in `{}{}`", self.show_template(template), self.show_args(args))
            })
        })?;
        self.tables.instances.insert((template, args), Instance::Satisfied(holds));
        Ok(holds)
    }

    fn is_satisfied(&mut self, constraint: &'a syn::Expr<'a>) -> Result<bool> {
        self.deeper(|sema| match constraint.without_parentheses().kind {
            Syntax::Binary(Operator::And, left, right) => {
                Ok(sema.is_satisfied(left)? && sema.is_satisfied(right)?)
            }
            Syntax::Binary(Operator::Or, left, right) => {
                Ok(sema.is_satisfied(left)? || sema.is_satisfied(right)?)
            }
            _ => Ok(sema.attempt(|sema| sema.constant_condition(constraint))? == Some(true)),
        })
    }

    /// The context in which the clauses after a function's parameters are read.
    pub fn clause_context(&mut self, function: FunctionId) -> Context {
        let mut context =
            Context { side: Some(self[function].side), ..self.fresh(self.function(function).prototype) };
        context.scope = self.scopes.add(ScopeKind::Function(function), context.scope);
        if self[function].flags.contains(FunctionFlags::HAS_THIS) {
            let class = self.class_of_member(function);
            context.this = match &self.class(class).closure {
                Some(closure) => closure.this,
                None => Some(self.class_type(class).with(self.signature_of(function).qualifiers)),
            };
        }
        context
    }

    /// Whether the `requires` clause after a function's declarator holds.
    #[inline]
    pub fn meets_requirement(&mut self, function: FunctionId) -> Result<bool> {
        let Some(clause) =
            self.function(function).declarations.first().and_then(|written| written.item.requirement)
        else {
            return Ok(true);
        };
        let context = self.clause_context(function);
        self.on_demand(context, clause.at, |sema| sema.is_satisfied(clause))
    }

    pub fn requires_expression(
        &mut self,
        parameters: &'a [syn::Parameter<'a>],
        requirements: &'a [Requirement<'a>],
    ) -> Result<bool> {
        let suffix = self.keep(syn::FunctionSuffix { parameters, ..syn::FunctionSuffix::default() });
        let outcome = self.in_new_scope(ScopeKind::Prototype, |sema| {
            sema.unevaluated(|sema| {
                sema.attempt(|sema| {
                    sema.parameters(suffix, |_, parameter| Ok(Some(Entity::Parameter(0, parameter.ty))))?;
                    requirements.iter().try_for_each(|&requirement| sema.require(requirement))
                })
            })
        });
        Ok(outcome?.is_some())
    }

    fn require(&mut self, requirement: Requirement<'a>) -> Result<()> {
        let holds = match requirement {
            Requirement::Type(path) => self.named_type(path).map(|_| true)?,
            Requirement::Nested(constraint) => self.is_satisfied(constraint)?,
            Requirement::Expr { expr, is_noexcept, concept } => {
                let (value, effects) = self.with_effects(is_noexcept, |sema| sema.value(expr))?;
                if let Some(concept) = concept {
                    let ty = self.type_with_category(value);
                    self.require_concept(concept, Arg::Type(ty), expr.at)?;
                }
                !effects.may_throw
            }
        };
        if holds { Ok(()) } else { Err(Error::Soft) }
    }

    pub fn constraints_of_head(
        &mut self,
        head: &'a syn::TemplateHead<'a>,
        scope: ScopeId,
    ) -> Result<Constraint> {
        self.within(self.fresh(scope), |sema| {
            let mut parts = Vec::new();
            for (concept, arg) in sema.type_constraints(head) {
                parts.push(sema.normal_concept(concept, Some(arg), Args::NONE)?);
            }
            parts.extend(head.requirement.map(|clause| sema.normal_form(clause, Args::NONE)).transpose()?);
            Ok(Constraint::All(parts))
        })
    }

    pub fn constraints_of_function(&mut self, function: FunctionId) -> Result<Constraint> {
        let mut parts = Vec::new();
        let Some(&written) = self.function(function).declarations.first() else {
            return Ok(Constraint::All(parts));
        };
        if let Some(specialisation) = self[function].specialisation {
            parts.push(self.constraints_of_head(self.head_of(specialisation.template), written.scope)?);
        }
        if let Some(clause) = written.item.requirement {
            let context = self.clause_context(function);
            parts.push(self.within(context, |sema| sema.normal_form(clause, Args::NONE))?);
        }
        Ok(Constraint::All(parts))
    }

    fn normal_form(&mut self, constraint: &'a syn::Expr<'a>, args: Args) -> Result<Constraint> {
        let constraint = constraint.without_parentheses();
        let mut both = |left, right| {
            self.deeper(|sema| {
                Ok::<_, Error>(vec![sema.normal_form(left, args)?, sema.normal_form(right, args)?])
            })
        };
        match constraint.kind {
            Syntax::Binary(Operator::And, left, right) => both(left, right).map(Constraint::All),
            Syntax::Binary(Operator::Or, left, right) => both(left, right).map(Constraint::Any),
            Syntax::Name(path) => self.normal_concept(path, None, args),
            _ => Ok(Constraint::Atom(constraint.at, args)),
        }
    }

    fn normal_concept(&mut self, path: &'a Path<'a>, first: Option<Arg>, args: Args) -> Result<Constraint> {
        let Some((template, own)) = self.attempt(|sema| sema.concept_id(path, first))? else {
            return Ok(Constraint::Atom(path.last.at, args));
        };
        let (body, context) = self.concept_body(template, own);
        self.on_demand(context, path.last.at, |sema| sema.normal_form(body, own))
    }
}
