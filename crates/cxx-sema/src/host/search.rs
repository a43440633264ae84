//! Analyses the host code that may lead to a kernel.

use crate::prelude::*;
use crate::sema::Region;

impl Sema<'_> {
    /// A kernel is in the code object if anything names it.
    pub fn use_kernel(&mut self, kernel: FunctionId, at: At) -> Result<()> {
        let args = self[kernel].specialisation.map(|it| self.flattened(it.args)).unwrap_or_default();
        let is_unknown = |ty: Ty| self.pointee(ty).unwrap_or(self.without_reference(ty)).is_unknown();
        if args.iter().any(|arg| matches!(*arg, Arg::Type(ty) if is_unknown(ty))) {
            return Err(self
                .diagnostic(
                    at,
                    format!(
                        "a template argument of `{}` has a type that is not known",
                        self.show_name(self[kernel].name)
                    ),
                )
                .into());
        }
        if self.is_in_template(Owner::Function(kernel)) {
            self.tables.exports.push(Symbol::Function(kernel));
        }
        Ok(())
    }

    #[inline]
    pub fn note_host_call(&mut self, function: FunctionId) {
        let is_from_host = matches!(self.context.side, None | Some(Side::Host))
            || self.context.is_tolerant
            || (self.host.is_searching && self.context.side == Some(Side::Both));
        if is_from_host
            && self.is_hip()
            && self[function].side != Side::Device
            && self.host.queued.insert(function)
        {
            self.host.queue.push(function);
        }
    }

    /// Making an object instantiates all its virtual functions.
    pub fn note_host_object(&mut self, class: ClassId) {
        let mut waiting = vec![class];
        while let Some(class) = waiting.pop() {
            for function in self[class].virtual_functions.clone() {
                if self.host.queued.insert(function) {
                    self.host.queue.push(function);
                }
            }
            waiting.extend(self[class].bases.iter().map(|base| base.class));
        }
    }

    /// Host code finds a device variable by its name, so one that it uses must be in the code object.
    pub fn note_host_use(&mut self, variable: VariableId) {
        if self.context.side == Some(Side::Host)
            && !self.context.is_unevaluated
            && self[variable].flags.contains(VariableFlags::VISIBLE_TO_HOST | VariableFlags::DEFINED)
        {
            self.tables.exports.push(Symbol::Variable(variable));
        }
    }

    /// A variable that holds such a lambda is one more name to look out for.
    pub fn note_host_variable(&mut self, variable: VariableId) {
        if self.host.is_searching && self.type_leads(self[variable].ty) {
            self.add_leading_name(self[variable].name);
        }
    }

    pub fn note_lambda(&mut self, class: ClassId, body: At) {
        if self.host.is_searching {
            let leads = self.mentions_kernel(body, self.token(body).partner());
            self.host.leading_classes.insert(class, leads);
            if leads {
                self.host.lambdas.push((class, body));
            }
        }
    }

    /// Whether a function has been handed something that leads to a kernel, under a name that we cannot know.
    fn is_handed_lead(&mut self, function: FunctionId) -> bool {
        let owners: SmallVec<[Owner; 4]> = self.owners(Owner::Function(function)).collect();
        owners.into_iter().any(|owner| {
            let specialisation = match owner {
                Owner::Class(class) if self[class].closure.is_some() => {
                    return self.host.leading_classes.get(&class) == Some(&true);
                }
                Owner::Class(class) => self[class].specialisation,
                Owner::Function(function) => self[function].specialisation,
                _ => None,
            };
            specialisation.is_some_and(|it| self.args_lead(it.args))
        })
    }

    /// Whether the statements that mention no leading name can be skipped.
    pub fn may_skim(&mut self, function: FunctionId) -> bool {
        self.host.is_searching && self[function].side == Side::Host && !self.is_handed_lead(function)
    }

    pub fn search_host_code(&mut self) {
        let members = self.kernels_of_class_templates();
        self.host.kernel_templates.extend(members);
        if self.host.kernel_templates.is_empty() {
            return;
        }
        self.find_leading_names();
        self.host.is_searching = true;
        let roots: Vec<Region> = self
            .host
            .regions
            .iter()
            .copied()
            .filter(|region| !region.is_template && self.mentions_kernel(region.start, region.end))
            .collect();
        let is_root = |at: At| {
            roots.get(roots.partition_point(|root| root.end <= at)).is_some_and(|root| root.start <= at)
        };
        let instantiated = self.host.instantiated.clone();
        let is_wanted = |sema: &Self, at: At, scope: ScopeId| {
            if sema.scopes[scope].is_templated {
                instantiated.contains(&sema.owner_of(scope))
            } else {
                is_root(at)
            }
        };
        self.declare_all(&is_wanted);
        for function in (0..self.functions.len()).map(FunctionId::new) {
            let is_written_root = matches!(self.function(function).origin, Origin::Written(it) if self[function].specialisation.is_none_or(|_| self.function(function).is_explicit_specialisation) && is_wanted(self, it.at(), it.scope));
            let is_instantiated = instantiated.contains(&Owner::Function(function))
                || (instantiated.contains(&self[function].owner) && self[function].specialisation.is_none());
            if (is_written_root || is_instantiated) && self.host.queued.insert(function) {
                self.host.queue.push(function);
            }
        }
        for variable in (0..self.variables.len()).map(VariableId::new) {
            if let Some(written) = self
                .tables
                .variables
                .get(&variable)
                .and_then(|info| info.definition)
                .filter(|it| is_wanted(self, it.at(), it.scope))
                && let Err(error) = self.require_variable(variable, written.at())
            {
                self.report_lost_kernel(error, written.at());
            }
        }
        for (at, error) in self.host.failures.clone().into_iter().filter(|failure| is_root(failure.0)) {
            self.report_lost_kernel(self.deferred(error), at);
        }
        let mut next = 0;
        while let Some(&function) = self.host.queue.get(next) {
            self.search_function(function);
            next += 1;
        }
        self.report_uncalled_lambdas();
        self.host.is_searching = false;
    }

    /// A generic lambda that names a kernel and is never called has most likely gone to code that we could not follow.
    fn report_uncalled_lambdas(&mut self) {
        for (class, body) in std::mem::take(&mut self.host.lambdas) {
            let tokens = &self.tokens[body.index()..self.token(body).partner().index()];
            let names_kernel = tokens.iter().any(|token| {
                token.kind == Kind::Identifier && self.host.kernel_templates.contains(&token.name)
            });
            let is_called = |function: &Function| {
                function.owner == Owner::Class(class)
                    && function.body.is_some()
                    && function.name == DeclName::Operator(Operator::Call)
            };
            let is_generic = self
                .class(class)
                .closure
                .as_ref()
                .is_some_and(|closure| matches!(closure.call, Some(Overload::Template(_))));
            if names_kernel && is_generic && !self.functions.iter().any(is_called) {
                let error = self.diagnostic(body, "no call of this generic lambda is known".into());
                self.report_lost_kernel(error.into(), body);
            }
        }
    }

    fn search_function(&mut self, function: FunctionId) {
        if !matches!(self[function].side, Side::Host | Side::Both)
            || self.function(function).is_instantiated_elsewhere
        {
            return;
        }
        if self[function].name == DeclName::Constructor {
            self.note_host_object(self.class_of_member(function));
        }
        let is_library = self[function].flags.contains(FunctionFlags::LIBRARY);
        let is_handed_lead = self.is_handed_lead(function);
        if (is_library && !is_handed_lead) || !self.has_definition(function) {
            return;
        }
        let Origin::Written(
            written @ Written {
                item: &syn::InitDeclarator { definition: Definition::Body { open, .. }, .. },
                ..
            },
        ) = self.function(function).origin
        else {
            return;
        };
        let mentions = self.mentions_kernel(written.at().next(), self.token(open).partner());
        if (mentions || is_handed_lead)
            && let Err(error) = self.require_function(function, written.at())
            && (mentions && self[function].side == Side::Host)
        {
            self.report_lost_kernel(error, written.at());
        }
    }

    #[cold]
    pub(super) fn report_lost_kernel(&mut self, error: Error, at: At) {
        let error = error
            .placed(self.loc(at))
            .noted(Loc::NONE, || "this is host code, but it may instantiate a kernel".into());
        self.report_error(error, at);
    }
}
