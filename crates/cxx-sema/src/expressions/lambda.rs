//! Lambda expressions.

use syn::CaptureMode;

use super::capture::THIS;
use crate::prelude::*;

/// The init-captures, each with the value that its field starts with.
type Initialised = SmallVec<[(VariableId, ExprId); 2]>;

impl<'a> Sema<'a> {
    pub(super) fn lambda(&mut self, lambda: &'a syn::Lambda<'a>, at: At) -> Result<ExprId> {
        let class = self.new_closure(lambda, at);
        let ty = self.class_type(class);
        let capture_scope = self.scopes.add(ScopeKind::Block, self.context.scope);
        let mut initialised = Initialised::new();
        for capture in lambda.captures {
            self.explicit_capture(class, capture, capture_scope, &mut initialised)?;
        }
        let scope = self.in_scope(capture_scope, |sema| sema.open_class(class));
        let call = self.in_scope(scope, |sema| sema.declare_call_operator(class, lambda))?;
        match call {
            Overload::Function(function) => self.define_lambda(function, at)?,
            Overload::Template(_) => self.capture_by_tokens(class, lambda, capture_scope)?,
        }
        self.note_packs_in(lambda.body)?;
        self.note_lambda(class, lambda.body);

        let captures =
            self.class(class).closure.as_ref().map_or(Vec::new(), |closure| closure.captures.clone());
        let mut values = Values::new();
        for (variable, field) in captures {
            let given = initialised.iter().find(|it| it.0 == variable).map(|it| it.1);
            values.push(given.map_or_else(|| self.captured_value(class, variable, field, at), Ok)?);
        }
        self.finish_class(class, at)?;
        let values = self.program.expr_list(&values);
        Ok(self.prvalue(ExprKind::Record(values), ty, at))
    }

    fn new_closure(&mut self, lambda: &syn::Lambda, at: At) -> ClassId {
        let Context { function, variable, this, is_tolerant, .. } = self.context;
        let owner = if function.is_none() && variable.is_some() {
            Owner::Variable(variable)
        } else {
            self.owner_of(self.context.scope)
        };
        let class = self.add_class(Class::new(Name::NONE, owner, self.loc(at), ClassKey::Class));
        let has_capture_list = lambda.default.is_some() || !lambda.captures.is_empty();
        let info = self.class_mut(class);
        info.progress = Progress::Running;
        info.traits.set(Traits::CONVERSIONS, !has_capture_list);
        // Outside a function and a variable nothing in its name tells it from one of another unit.
        info.traits.set(
            Traits::INTERNAL,
            info.traits.contains(Traits::INTERNAL) || matches!(owner, Owner::Namespace(_)),
        );
        info.closure = Some(Box::new(Closure {
            default: lambda.default,
            captures: Vec::new(),
            enclosing: function,
            this,
            has_capture_list,
            is_in_host_code: is_tolerant,
            call: None,
        }));
        class
    }

    fn explicit_capture(
        &mut self,
        class: ClassId,
        capture: &syn::Capture,
        scope: ScopeId,
        initialised: &mut Initialised,
    ) -> Result<()> {
        let (name, at) = (DeclName::Identifier(capture.name), capture.at);
        if capture.name.is_none() {
            return self
                .add_capture(class, THIS, capture.mode, at)
                .map(drop)
                .ok_or_else(|| error!(self, at, "there is no `this` here"));
        }
        if capture.initialiser != Definition::None {
            let mut declare = |sema: &mut Self| sema.init_capture(class, capture, initialised);
            let entity = match capture.is_pack {
                true => {
                    let elements: Vec<Entity> =
                        self.expand(at, declare)?.into_iter().map(|element| element.0).collect();
                    Entity::Pack(self.keep_all(&elements))
                }
                false => declare(self)?,
            };
            self.scopes.bind(scope, name, Declared::public(entity), at);
            return Ok(());
        }
        let entity = self
            .look_up_one(
                Qualifier::None,
                &Path::unqualified(at, Word::Identifier(capture.name)).last,
                Filter::Any,
            )?
            .entity;
        let entities = match entity {
            Entity::Pack(elements) if capture.is_pack => elements,
            _ => &[self.pack_element(entity, at)?],
        };
        for &entity in entities {
            match entity {
                Entity::Variable(variable) if self[variable].is_local() => {
                    self.add_capture(class, variable, capture.mode, at)
                }
                _ => fail!(
                    self,
                    at,
                    "`{}` is no local variable, so it cannot be captured",
                    self.show_name(name)
                ),
            };
        }
        Ok(())
    }

    /// It is a variable that only the closure's field holds.
    fn init_capture(
        &mut self,
        class: ClassId,
        capture: &syn::Capture,
        initialised: &mut Initialised,
    ) -> Result<Entity<'a>> {
        let at = capture.at;
        let declared =
            if capture.mode == CaptureMode::Reference { self.lvalue_reference(Ty::AUTO) } else { Ty::AUTO };
        let (ty, value) = self.with_initialiser(capture.initialiser, |sema, initialiser| {
            let ty = sema.deduce_placeholder(declared, initialiser, None, at)?;
            Ok((ty, sema.initialise(ty, initialiser, at)?))
        })?;
        let variable = self.program.add_variable(Variable::new(
            capture.name,
            Owner::Class(class),
            self.loc(at),
            ty,
            Storage::Automatic,
        ));
        self.add_captured_field(class, variable, ty, at);
        initialised.push((variable, value));
        Ok(Entity::Variable(variable))
    }

    fn declare_call_operator(&mut self, class: ClassId, lambda: &'a syn::Lambda<'a>) -> Result<Overload> {
        let site = Site::new(self.context.scope);
        let written = Written::first_of(lambda.function, site.scope);
        self.declare_item(written, site, lambda.head)?;
        let call = self
            .scopes
            .all(site.scope, DeclName::Operator(Operator::Call))
            .find_map(|it| it.declared.overload())
            .expect("it has just been declared");
        let ty = match call {
            Overload::Function(function) => self[function].ty,
            Overload::Template(template) => self.shape(template).ty,
        };
        let parameters = self
            .changed_signature(ty, |signature| *signature = Signature::new(Ty::VOID, &signature.parameters));
        self.program[class].closure = Some(ty);
        self.program[class].discriminator =
            self.next_discriminator(self[class].owner, Name::NONE, parameters);
        self.class_mut(class).closure.iter_mut().for_each(|closure| closure.call = Some(call));
        Ok(call)
    }

    /// The identifiers of a body that are not members or qualified, and `this`.
    fn words_in(&self, open: At) -> impl Iterator<Item = At> + use<'a> {
        let chunk = self.chunk(open);
        let kind = move |at: u32| chunk.tokens[(at - chunk.first.0) as usize].kind;
        let is_word = move |&at: &u32| {
            matches!(kind(at), Kind::Identifier | Kind::This)
                && !matches!(kind(at - 1), Kind::Dot | Kind::Arrow | Kind::Scope)
        };
        (open.0 + 1..self.token(open).partner().0).filter(is_word).map(At)
    }

    /// The body of a generic lambda is analysed later, so it captures each local variable that it mentions.
    fn capture_by_tokens(
        &mut self,
        class: ClassId,
        lambda: &'a syn::Lambda<'a>,
        scope: ScopeId,
    ) -> Result<()> {
        if lambda.default.is_none() {
            return Ok(());
        }
        let parameters = lambda.function.declarators[0]
            .declarator
            .function()
            .map_or(&[][..], |function| function.parameters);
        let mut seen: rustc_hash::FxHashSet<Name> =
            parameters.iter().map(|parameter| parameter.ty.declarator.identifier()).collect();
        for at in self.words_in(lambda.body) {
            let token = self.token(at);
            if token.kind == Kind::This {
                self.capture_implicitly(class, THIS, at);
            } else if seen.insert(token.name) {
                let found = self.in_scope(scope, |sema| sema.look_up_nearby(token.name, at));
                found.iter().for_each(|declared| self.capture_entity(class, declared, at));
            }
        }
        Ok(())
    }

    fn capture_entity(&mut self, class: ClassId, declared: &Declared<'a>, at: At) {
        let variable = match declared.entity {
            Entity::Pack(elements) => {
                return elements
                    .iter()
                    .for_each(|&entity| self.capture_entity(class, &Declared::public(entity), at));
            }
            Entity::Variable(variable) | Entity::Part(variable, _) if self.needs_capture(variable) => {
                variable
            }
            Entity::Field(_) if self.has_object_for(declared.class) => THIS,
            Entity::Overload(Overload::Function(function))
                if self[function].flags.contains(FunctionFlags::HAS_THIS)
                    && self.has_object_for(declared.class) =>
            {
                THIS
            }
            Entity::Overload(Overload::Template(template))
                if self.shape(template).has_this && self.has_object_for(declared.class) =>
            {
                THIS
            }
            _ => return,
        };
        // A name that the body declares anew may hide a variable that cannot be captured.
        let effects = self.context.effects;
        let is_reachable = self.attempt(|sema| {
            if variable == THIS { sema.this_value(at) } else { sema.capture_source(class, variable, at) }
        });
        self.context.effects = effects;
        if is_reachable.is_ok_and(|value| value.is_some()) {
            self.capture_implicitly(class, variable, at);
        }
    }

    fn needs_capture(&self, variable: VariableId) -> bool {
        let Variable { ty, ref value, .. } = self[variable];
        self[variable].is_local()
            && !self.has_placeholder(ty)
            && (value.is_none() || self.has_mutable_part(ty))
    }

    fn capture_source(&mut self, class: ClassId, variable: VariableId, at: At) -> Result<ExprId> {
        let value = self.variable_value(variable, at)?;
        let copies = self
            .class(class)
            .closure
            .as_ref()
            .is_some_and(|closure| closure.default == Some(CaptureMode::Copy));
        if copies && self.is_class(self[value].ty) {
            self.unevaluated(|sema| sema.copy_of(value, at))
        } else {
            Ok(value)
        }
    }

    /// An expansion around the lambda must learn its length even if the body has not met its pack.
    fn note_packs_in(&mut self, body: At) -> Result<()> {
        if self.context.expansion.is_none_or(|expansion| expansion.length.is_some()) {
            return Ok(());
        }
        for at in
            self.words_in(body).filter(|&at| self.token(at).kind == Kind::Identifier).collect::<Vec<_>>()
        {
            let found = self.look_up_nearby(self.token(at).name, at);
            if let Some(pack) = found
                .first()
                .map(|declared| declared.entity)
                .filter(|&entity| self.pack_length(entity).is_some())
                && !self.is_followed_by_ellipsis(at, body)
            {
                return self.pack_element(pack, at).map(drop);
            }
        }
        Ok(())
    }

    /// Whether the statement that has this token has a `...` too, which then may expand it.
    fn is_followed_by_ellipsis(&self, at: At, body: At) -> bool {
        let is_boundary = |at: &u32| !matches!(self.token(At(*at)).kind, Kind::Semicolon | Kind::OpenBrace);
        let before = (body.0..at.0).rev().take_while(is_boundary);
        let after =
            (at.0..self.token(body).partner().0).take_while(|&at| self.token(At(at)).kind != Kind::Semicolon);
        before.chain(after).any(|at| self.token(At(at)).kind == Kind::Ellipsis)
    }

    fn captured_value(
        &mut self,
        class: ClassId,
        variable: VariableId,
        field: FieldId,
        at: At,
    ) -> Result<ExprId> {
        let ty = self[field].ty;
        let source = if variable == THIS { self.this_value(at)? } else { self.variable_value(variable, at)? };
        if self.is_reference(ty) {
            self.note_address_taken(source, at)?;
        }
        if let Err(error) =
            self.adjusted(|context| context.is_tolerant = false, |sema| sema.require_known(ty, at))
        {
            self.leave_to_host(class, error, at)?;
            return Ok(self.unknown(at));
        }
        match (variable, self.is_aggregate(ty)) {
            (THIS, true) => self.dereference(source, at).and_then(|object| self.copy_of(object, at)),
            (_, true) => self.copy_of(source, at),
            _ => self.convert(source.into(), ty, at),
        }
    }

    fn require_known(&mut self, ty: Ty, at: At) -> Result<()> {
        if self.is_reference(ty) { Ok(()) } else { self.checked_size(ty, at).map(drop) }
    }

    /// A closure with no captures converts to a pointer to a function.
    pub fn declare_closure_conversion(&mut self, class: ClassId) -> Result<()> {
        let Some(Overload::Function(call)) =
            self.class(class).closure.as_ref().and_then(|closure| closure.call)
        else {
            return Ok(());
        };
        let conversion = self.closure_conversion(class, call, At::NONE)?;
        self.bind(
            Site::new(self.class(class).scope),
            CONVERSIONS,
            Entity::Overload(Overload::Function(conversion)),
            At(0),
        );
        Ok(())
    }

    /// The conversion of a generic lambda to the pointer that is wanted.
    pub fn generic_closure_conversion(
        &mut self,
        class: ClassId,
        wanted: Ty,
        at: At,
    ) -> Result<Option<Declared<'a>>> {
        let call = self
            .class(class)
            .closure
            .as_ref()
            .filter(|closure| !closure.has_capture_list)
            .and_then(|closure| closure.call);
        let (Some(Overload::Template(template)), Some(target)) =
            (call, self.pointee(self.without_reference(wanted)).filter(|&it| self.is_function(it)))
        else {
            return Ok(None);
        };
        let qualifiers = self
            .signature(self.shape(template).ty)
            .map_or(Qualifiers::CONST, |signature| signature.qualifiers);
        let target = self.changed_signature(target, |signature| signature.qualifiers = qualifiers);
        let Some(call) = self.attempt(|sema| sema.deduce_from_type(template, None, Some(target), at))? else {
            return Ok(None);
        };
        let conversion = self.closure_conversion(class, call, at)?;
        Ok(Some(Declared { class, ..Declared::public(Entity::Overload(Overload::Function(conversion))) }))
    }

    fn closure_conversion(&mut self, class: ClassId, call: FunctionId, at: At) -> Result<FunctionId> {
        if let Some(&known) = self.tables.forwarders.get(&(class, call)) {
            return Ok(known);
        }
        let ty = self.complete_function_type(call, at)?;
        let ty = self.changed_signature(ty, |signature| signature.qualifiers = Qualifiers::empty());
        let name = self.identifier("__invoke");
        let invoker = self.implicit_member(class, name, ty, FunctionFlags::CONSTEXPR, Origin::Invoker(call));
        let pointer = self.program.pointer_to(ty);
        let signature =
            Signature { qualifiers: Qualifiers::CONST, is_noexcept: true, ..Signature::new(pointer, &[]) };
        let ty = self.program.function_type(signature);
        let conversion = self.implicit_member(
            class,
            DeclName::Conversion(pointer),
            ty,
            FunctionFlags::CONSTEXPR | FunctionFlags::HAS_THIS,
            Origin::Address(invoker),
        );
        self.tables.forwarders.insert((class, call), conversion);
        Ok(conversion)
    }
}
