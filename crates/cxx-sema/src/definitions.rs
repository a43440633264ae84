//! Gives functions their bodies and variables their initialisers, when something asks.

use std::rc::Rc;

use crate::classes::Initialisers;
use crate::prelude::*;

/// An error shows no more of the calls that led to it.
const MAX_CALLERS: usize = 16;

type Answer<T> = wavesmith_support::Result<T>;

impl Definitions for Sema<'_> {
    fn program(&self) -> &Program {
        &self.program
    }

    fn program_mut(&mut self) -> &mut Program {
        &mut self.program
    }

    fn define_function(&mut self, function: FunctionId, used_at: Loc) -> Answer<()> {
        self.require_function(function, At::NONE).map_err(|error| error.into_diagnostic(used_at))
    }

    fn define_variable(&mut self, variable: VariableId, used_at: Loc) -> Answer<()> {
        self.require_variable(variable, At::NONE).map_err(|error| error.into_diagnostic(used_at))
    }

    fn define_for_device(&mut self, function: FunctionId, used_at: Loc) -> Answer<()> {
        if self[function].side == Side::Host {
            // A later declaration may yet say that it is for the device.
            self.has_definition(function);
        }
        if self[function].side == Side::Host {
            let error = Diagnostic::error(
                used_at,
                format!(
                    "`{}` is a host function, so device code cannot call it",
                    self.show_function(function)
                ),
            );
            let error =
                Error::from(error.note(self[function].loc, "it is declared here, without `__device__`"));
            let caller = self.function(function).first_use.map_or(FunctionId::NONE, |used| used.1);
            return Err(self.with_callers(error, caller).into_diagnostic(self[function].loc));
        }
        self.define_function(function, used_at)
    }

    fn library_function(&mut self, name: &str) -> Answer<Option<FunctionId>> {
        let name = self.identifier(name);
        let context = self.fresh(self.namespace(NamespaceId::GLOBAL).library_scope);
        let found = self
            .within(context, |sema| sema.look_up(name, Filter::Functions, At(0)))
            .map_err(|error| error.into_diagnostic(Loc::NONE))?;
        let functions = || {
            found.iter().filter_map(|it| {
                if let Some(Overload::Function(function)) = it.overload() { Some(function) } else { None }
            })
        };
        Ok(functions()
            .find(|&function| self[function].flags.contains(FunctionFlags::UNMANGLED))
            .or(functions().next()))
    }
}

impl<'a> Sema<'a> {
    /// Analyses the declarations of a name that may still be waiting, in its owner and elsewhere.
    fn read_later_declarations(&mut self, owner: Owner, name: DeclName, at: At) -> Result<()> {
        let key = if let DeclName::Conversion(_) = name { CONVERSIONS } else { name };
        self.declared_in(self.table_of_owner(owner), key, Filter::Any, at);
        match owner {
            Owner::Class(class) => self.replay(class, key, at),
            _ => {
                for class in self.tables.friend_definitions.remove(&key).unwrap_or_default() {
                    self.declared_in(self.class(class).friend_scope, key, Filter::Any, at);
                }
                Ok(())
            }
        }
    }

    pub fn has_definition(&mut self, function: FunctionId) -> bool {
        self.find_definition(function, At::NONE).unwrap_or(false)
    }

    fn find_definition(&mut self, function: FunctionId, at: At) -> Result<bool> {
        let is_defined = |sema: &Self| !matches!(sema.function(function).origin, Origin::Undefined);
        let Function { owner, name, specialisation, .. } = self[function];
        let template = specialisation.filter(|_| !self.function(function).is_explicit_specialisation);
        let definition = |sema: &Self| {
            sema.template(template?.template)
                .declarations
                .iter()
                .copied()
                .rfind(TemplateDeclaration::is_definition)
        };
        if is_defined(self) {
            return Ok(true);
        }
        let read = match definition(self) {
            Some(_) => Ok(()),
            None => self.within(self.fresh(self.namespace(NamespaceId::GLOBAL).scope), |sema| {
                sema.read_later_declarations(owner, name, at)
            }),
        };
        if let (Some(declaration), Some(specialisation)) = (definition(self), template) {
            let scope = self.bind_args(declaration, specialisation.args);
            self.add_declaration(function, declaration.written(scope))?;
        }
        if is_defined(self) { Ok(true) } else { read.map(|()| false) }
    }

    /// Does nothing if the program has no body for it, or if that is being analysed.
    #[inline]
    pub fn require_function(&mut self, function: FunctionId, at: At) -> Result<()> {
        match self.function(function).progress {
            Progress::Done | Progress::Running => Ok(()),
            Progress::Failed(error) => Err(self.deferred(error)),
            Progress::Waiting => self.define_now(function, at),
        }
    }

    fn define_now(&mut self, function: FunctionId, at: At) -> Result<()> {
        if !self.find_definition(function, at)? || self[function].flags.contains(FunctionFlags::DELETED) {
            return Ok(());
        }
        let context = self.body_context(function);
        let result = self.on_demand(context, at, |sema| sema.analyse_body(function));
        self.note_outcome(function, result.map_err(|error| self.with_callers(error, function)), at)
    }

    fn note_outcome(&mut self, function: FunctionId, result: Result<()>, at: At) -> Result<()> {
        let error = match result {
            Ok(()) => return Ok(()),
            Err(Error::EmptyPack) => return Err(Error::EmptyPack),
            Err(error) => self.defer(error, at),
        };
        self.function_mut(function).progress = Progress::Failed(error);
        Err(self.deferred(error))
    }

    /// The body of a lambda that is not generic is a part of the expression, since it decides what is captured.
    pub fn define_lambda(&mut self, function: FunctionId, at: At) -> Result<()> {
        let context = Context { expansion: self.context.expansion, ..self.body_context(function) };
        let (result, expansion) =
            self.within(context, |sema| (sema.analyse_body(function), sema.context.expansion));
        self.context.expansion = expansion;
        match self.note_outcome(function, result, at) {
            // An error in a device lambda of host code counts once a kernel calls it.
            Err(Error::Hard(_)) if self.tolerates() && !context.is_tolerant => Ok(()),
            result => result,
        }
    }

    /// Adds the instantiations that led to an error in a function.
    #[cold]
    fn with_callers(&self, mut error: Error, mut function: FunctionId) -> Error {
        for _ in 0..MAX_CALLERS {
            let Some((at, caller)) =
                Some(function).filter(|it| it.is_some()).and_then(|it| self.function(it).first_use)
            else {
                break;
            };
            let is_written_here =
                self[function].loc.is_some() && matches!(self.function(function).origin, Origin::Written(_));
            if !self.is_in_template(Owner::Function(function)) && is_written_here {
                break;
            }
            error =
                error.noted(self.loc(at), || format!("in `{}`, needed here", self.show_function(function)));
            // One that is still being analysed adds its own note when the error reaches it.
            function = if caller.is_some() && self.function(caller).progress == Progress::Running {
                FunctionId::NONE
            } else {
                caller
            };
        }
        error
    }

    fn body_context(&mut self, function: FunctionId) -> Context {
        let class = self.class_of_member(function);
        let written = if let Origin::Written(written) = self.function(function).origin {
            Some(written)
        } else {
            self.function(function).declarations.last().copied()
        };
        let outer = written.map_or_else(|| self.class(class).scope, |written| written.scope);
        let scope = self.scopes.add(ScopeKind::Function(function), outer);
        let Function { side, flags, .. } = self[function];
        let mut context =
            Context { function, side: Some(side), is_tolerant: side == Side::Host, ..self.fresh(scope) };
        if !flags.contains(FunctionFlags::HAS_THIS) {
            return context;
        }
        let qualifiers = self.signature_of(function).qualifiers;
        context.this = Some(self.class_type(class).with(qualifiers));
        if let (Some(closure), Some(written)) = (&self.class(class).closure, written) {
            let copies_this = closure
                .captures
                .iter()
                .any(|&(variable, field)| variable.is_none() && self.is_class(self[field].ty));
            context.this =
                closure.this.map(|this| if copies_this { this.plain().with(qualifiers) } else { this });
            context.is_tolerant = closure.is_in_host_code && !self.marks_of(written).contains(Marks::DEVICE);
        }
        context
    }

    fn analyse_body(&mut self, function: FunctionId) -> Result<()> {
        self.function_mut(function).progress = Progress::Running;
        let result = self.signature_of(function).result;
        let placeholder = Some(result).filter(|&result| self.has_placeholder(result));
        let skims = placeholder.is_none() && self.may_skim(function);
        self.frames.push(Frame { function, placeholder, skims, ..Frame::default() });
        let body = self.body(function);
        self.frames.pop();
        self.program[function].body = Some(Rc::new(body?));
        self.function_mut(function).progress = Progress::Done;
        Ok(())
    }

    fn body(&mut self, function: FunctionId) -> Result<Body> {
        let info = self.function(function);
        let at = info
            .declarations
            .last()
            .map(Written::at)
            .or(info.first_use.map(|used| used.0))
            .unwrap_or(At::NONE);
        let (parameters, initialisers, statement) = match info.origin {
            Origin::Written(written) => self.written_body(function, written)?,
            _ => {
                let types = self.signature_of(function).parameters.clone();
                let parameters: Vec<_> =
                    types.iter().map(|&ty| self.add_parameter(Name::NONE, ty, at)).collect();
                let (initialisers, statements) = self.synthesise(function, &parameters, at)?;
                (parameters, initialisers, self.block_node(&statements, at))
            }
        };
        let has_labels = !self.frame().labels.is_empty();
        self.check_labels()?;
        if self.has_placeholder(self.signature_of(function).result) {
            self.set_result(function, Ty::VOID);
        }
        let result = self.signature_of(function).result;
        if self[function].side == Side::Kernel && !result.is_void() {
            fail!(self, at, "a kernel must return `void`");
        }
        if !result.is_void() {
            self.require_complete(result, at)?;
        }
        let mut launch = LaunchAttributes::default();
        for written in self
            .function(function)
            .declarations
            .clone()
            .into_iter()
            .filter(|it| it.attributes().next().is_some())
        {
            self.add_launch_attributes(written, &mut launch)?;
        }
        let is_deleting = self[function].name == DeclName::Destructor
            && self[function].flags.contains(FunctionFlags::VIRTUAL);
        let deallocator = is_deleting
            .then(|| self.deallocator(Operator::Delete, Some(self.class_of_member(function)), at))
            .transpose()?;
        let pragmas = self.tables.contractions.iter().rev().filter(|_| !self.in_library());
        let contraction = pragmas
            .clone()
            .find(|pragma| pragma.0 <= at)
            .and_then(|pragma| pragma.1)
            .unwrap_or(self.settings.flags.default_contraction());
        let may_be_made_twice = has_labels && self.destructor_of(result).is_some();
        let frame = self.frame();
        let named_result = match frame.returned {
            Returned::Always(variable) if !may_be_made_twice => Some(variable),
            _ => None,
        };
        Ok(Body {
            parameters,
            initialisers,
            statement,
            label_count: frame.label_count,
            named_result,
            deallocator,
            contraction,
            launch,
        })
    }

    fn add_parameter(&mut self, name: Name, ty: Ty, at: At) -> VariableId {
        let ty = if self.is_hip() || self.is_reference(ty) { ty } else { ty.in_space(AddressSpace::PRIVATE) };
        self.program.add_variable(Variable::new(
            name,
            Owner::Function(self.context.function),
            self.loc(at),
            ty,
            Storage::Parameter,
        ))
    }

    fn written_body(
        &mut self,
        function: FunctionId,
        written: Written<'a>,
    ) -> Result<(Vec<VariableId>, Initialisers, StmtId)> {
        let (Definition::Body { initialisers, open }, Some(suffix)) =
            (written.item.definition, written.item.declarator.function())
        else {
            fail!(self, written.at(), "this function has no body");
        };
        let mut parameters = Vec::new();
        self.parameters(suffix, |sema, parameter| {
            let declarator = &parameter.written.ty.declarator;
            if sema.context.is_c
                && ![AddressSpace::GENERIC, AddressSpace::PRIVATE].contains(&parameter.ty.space())
            {
                fail!(sema, declarator.at, "a parameter cannot be in this address space");
            }
            sema.require_complete(parameter.ty, declarator.at)?;
            let variable = sema.add_parameter(declarator.identifier(), parameter.ty, declarator.at);
            parameters.push(variable);
            sema.note_host_variable(variable);
            Ok(Some(Entity::Variable(variable)))
        })?;
        let initialisers = match (self[function].name, initialisers) {
            (DeclName::Constructor, _) => match self.constructor_initialisers(
                self.class_of_member(function),
                initialisers,
                written.at(),
            ) {
                Err(Error::Hard(_)) if self.tolerates() => Vec::new(),
                result => result?,
            },
            (_, Some(at)) => fail!(self, at, "only a constructor has member initialisers"),
            _ => Vec::new(),
        };
        if self.token(At(initialisers_start(written, open).0 - 1)).kind == Kind::Try && !self.tolerates() {
            fail!(self, open, "`try` cannot be used in device code");
        }
        Ok((parameters, initialisers, self.block(open)?))
    }

    /// Does nothing for a local variable, or for one whose initialiser is being analysed.
    #[inline]
    pub fn require_variable(&mut self, variable: VariableId, at: At) -> Result<()> {
        if self[variable].value.is_some() || self[variable].is_local() {
            return Ok(());
        }
        match self.tables.variables.get(&variable).map(|info| info.progress) {
            Some(Progress::Waiting) => self.define_variable_now(variable, at),
            Some(Progress::Failed(error)) => Err(self.deferred(error)),
            _ => Ok(()),
        }
    }

    fn define_variable_now(&mut self, variable: VariableId, at: At) -> Result<()> {
        let Variable { owner, name, specialisation, .. } = self[variable];
        let definition = |sema: &Self| sema.tables.variables.get(&variable).and_then(|info| info.definition);
        let mut read = Ok(());
        if definition(self).is_none_or(|written| written.item.definition == Definition::None)
            && specialisation.is_none()
        {
            read = self.within(self.fresh(self.namespace(NamespaceId::GLOBAL).scope), |sema| {
                sema.read_later_declarations(owner, DeclName::Identifier(name), at)
            });
        }
        let Some(written) =
            definition(self).filter(|_| self.tables.variables[&variable].progress == Progress::Waiting)
        else {
            return read;
        };
        let set_progress = |sema: &mut Self, progress| {
            sema.tables.variables.entry(variable).or_default().progress = progress
        };
        set_progress(self, Progress::Running);
        let Variable { storage, ty, .. } = self[variable];
        let is_tolerant = storage == Storage::Host && !ty.is_const() && self.host.is_searching;
        let context = Context { variable, is_tolerant, ..self.fresh(written.scope) };
        let Err(mut error) =
            self.on_demand(context, at, |sema| sema.initialise_as_written(variable, written))
        else {
            set_progress(self, Progress::Done);
            return Ok(());
        };
        if self.is_in_template(Owner::Variable(variable)) {
            error = error.noted(self.loc(at), || {
                format!("in the initialiser of `{}`, needed here", self.show_variable(variable))
            });
        }
        let error = self.defer(error, at);
        set_progress(self, Progress::Failed(error));
        Err(self.deferred(error))
    }
}

/// The colon of a constructor, or else the opening brace.
fn initialisers_start(written: Written, open: At) -> At {
    if let Definition::Body { initialisers: Some(first), .. } = written.item.definition {
        At(first.0 - 1)
    } else {
        open
    }
}
