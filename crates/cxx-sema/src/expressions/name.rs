//! Names in expressions.

use crate::prelude::*;

impl<'a> Sema<'a> {
    pub(super) fn name(&mut self, path: &'a Path<'a>) -> Result<Operand<'a>> {
        let (qualifier, found) = self.look_up_path(path, Filter::Any)?;
        self.found_operand(path, qualifier, &found, ExprId::NONE)
    }

    /// What a name gives, once it has been looked up. `object` is the glvalue before a `.`, or none.
    pub(super) fn found_operand(
        &mut self,
        path: &'a Path<'a>,
        qualifier: Qualifier,
        found: &Found<'a>,
        object: ExprId,
    ) -> Result<Operand<'a>> {
        let (name, at) = (self.key_of(path.last.word), path.last.at);
        let Some(declared) = found.first() else {
            return self.predefined(path, qualifier).map(Operand::from);
        };
        let naming_class = self.naming_class(qualifier, declared);
        if declared.overload().is_some() {
            let (name, candidates) = self.with_conversion_named(path, found)?;
            let arguments =
                path.last.arguments.map(|arguments| self.given_arguments(arguments)).transpose()?;
            let arguments = arguments.map(|given| self.keep_all(&given));
            let set = Overloads {
                arguments,
                object,
                naming_class,
                is_qualified: path.is_qualified(),
                ..Overloads::new(at, name, candidates)
            };
            return Ok(Operand::Overloads(self.keep(set)));
        }
        self.check_access(declared, naming_class, name, at)?;
        let value = match (declared.entity, path.last.arguments) {
            (Entity::Field(field), None) => {
                self.check_protected_object(declared, object, name, at)?;
                let object =
                    if object.is_some() { object } else { self.implicit_object(naming_class, name, at)? };
                let object = self.as_named_class(object, naming_class, at)?;
                return self.field_of(object, field, at).map(Operand::from);
            }
            (Entity::MemberOf(class), _) => return self.name(self.keep(self.member_path(class, &path.last))),
            (Entity::Template(template), Some(arguments)) if !self.names_type(declared.entity) => {
                let given = self.given_arguments(arguments)?;
                self.template_value(template, &given, at)?
            }
            (entity, None) => self.entity_value(entity, name, at)?,
            _ => fail!(self, at, "`{}` is no template of values", self.show_name(name)),
        };
        self.after_object(object, value, at).map(Operand::from)
    }

    /// For `operator T`, only the functions that give `T`.
    fn with_conversion_named(
        &mut self,
        path: &Path<'a>,
        found: &Found<'a>,
    ) -> Result<(DeclName, &'a [Declared<'a>])> {
        let Word::Conversion(id) = path.last.word else {
            return Ok((self.key_of(path.last.word), self.keep_all(found)));
        };
        let ty = self.type_id(id)?;
        let mut candidates = Found::new();
        for &declared in found {
            let function = match declared.overload() {
                Some(Overload::Function(function)) => Some(function),
                Some(Overload::Template(template)) => {
                    self.attempt(|sema| sema.deduce_conversion(template, ty, path.last.at))?
                }
                None => None,
            };
            let function = function.filter(|&function| {
                self[function].name == DeclName::Conversion(ty) || self.signature_of(function).result == ty
            });
            candidates.extend(function.map(|function| Declared {
                entity: Entity::Overload(Overload::Function(function)),
                ..declared
            }));
        }
        Ok((DeclName::Conversion(ty), self.keep_all(&candidates)))
    }

    /// The names that no declaration gives.
    fn predefined(&mut self, path: &Path<'a>, qualifier: Qualifier) -> Result<ExprId> {
        let at = path.last.at;
        let function = self.context.function;
        let text = match self.names.bytes(path.identifier().unwrap_or(Name::NONE)) {
            b"__null" => return Ok(self.prvalue(ExprKind::Zero, Ty::DIFFERENCE, at)),
            b"__func__" | b"__FUNCTION__" | b"__PRETTY_FUNCTION__" if function.is_none() => String::new(),
            b"__func__" | b"__FUNCTION__" => self.plain_function_name(function),
            b"__PRETTY_FUNCTION__" => self.show_prototype(function),
            _ => return Err(self.undeclared(qualifier, self.key_of(path.last.word), at)),
        };
        Ok(self.narrow_text(text.as_bytes(), at))
    }

    pub fn plain_function_name(&self, function: FunctionId) -> String {
        let class = || self.spelled(self[self.class_of_member(function)].name);
        match self[function].name {
            DeclName::Constructor => class().into(),
            DeclName::Destructor => format!("~{}", class()),
            name => self.show_name(name),
        }
    }

    fn template_value(&mut self, template: TemplateId, given: &[Given<'a>], at: At) -> Result<ExprId> {
        if self[template].kind == TemplateKind::Variable {
            let variable = self.variable_instance(template, given, at)?;
            return self.variable_value(variable, at);
        }
        let args = self.concrete_arguments(template, given, at)?;
        let holds = self.concept_holds(template, args, at)?;
        Ok(self.integer(Ty::BOOL, holds.into(), at))
    }

    /// The value of what is no function and no field.
    pub fn entity_value(&mut self, entity: Entity<'a>, name: DeclName, at: At) -> Result<ExprId> {
        match self.pack_element(entity, at)? {
            Entity::Variable(variable) => self.variable_value(variable, at),
            Entity::Enumerator(id, index) => Ok(self.enumerator(id, index, at)),
            Entity::Argument(Arg::Value(ty, value), _) => Ok(self.argument_value(ty, value, at)),
            Entity::Part(variable, field) => {
                let whole = self.variable_value(variable, at)?;
                self.field_of(whole, field, at)
            }
            Entity::Parameter(_, ty) => {
                let parameter = Variable::new(
                    Name::NONE,
                    self.owner_of(self.context.scope),
                    self.loc(at),
                    ty,
                    Storage::Parameter,
                );
                let parameter = self.program.add_variable(parameter);
                Ok(self.variable_node(parameter, at))
            }
            Entity::Builtin(_) => {
                fail!(self, at, "the builtin `{}` can only be called", self.show_name(name))
            }
            entity if self.names_type(entity) => {
                fail!(self, at, "`{}` is a type, not a value", self.show_name(name))
            }
            _ => fail!(self, at, "`{}` is not a value", self.show_name(name)),
        }
    }

    pub fn variable_value(&mut self, variable: VariableId, at: At) -> Result<ExprId> {
        let Variable { ty, owner, .. } = self[variable];
        if self[variable].is_local() {
            if owner != Owner::Function(self.context.function)
                && !self.context.is_unevaluated
                && !self.context.is_constant
            {
                return self.outer_variable(variable, at);
            }
        } else if let Some(info) = self.tables.variables.get(&variable) {
            if let Some(written) = info.definition.filter(|_| info.is_computed) {
                return self.computed_value(variable, written, at);
            }
            self.settle_variable_type(variable, at)?;
            self.note_host_use(variable);
        }
        if ty.scalar().is_none() && self.has_placeholder(self[variable].ty) {
            fail!(self, at, "`{}` is used before its type is deduced", self.spelled(self[variable].name));
        }
        Ok(self.variable_node(variable, at))
    }

    /// Its initialiser is analysed once, and evaluated at each use.
    fn computed_value(&mut self, variable: VariableId, written: Written<'a>, at: At) -> Result<ExprId> {
        if let Some(&known) = self.tables.computed.get(&variable) {
            return Ok(known);
        }
        let ty = self[variable].ty.plain();
        let context = Context { side: Some(Side::Device), ..self.fresh(written.scope) };
        let value = self.on_demand(context, at, |sema| {
            sema.with_initialiser(written.item.definition, |sema, initialiser| {
                sema.initialise(ty, initialiser, written.at())
            })
        })?;
        self.tables.computed.insert(variable, value);
        Ok(value)
    }

    /// `*this`, for a member of `class` that is named with no object.
    pub(super) fn implicit_object(&mut self, class: ClassId, name: DeclName, at: At) -> Result<ExprId> {
        if self.has_object_for(class) {
            let this = self.this_value(at)?;
            return self.dereference(this, at);
        }
        if !self.context.is_unevaluated {
            fail!(self, at, "the member `{}` needs an object", self.show_name(name));
        }
        let ty = self.class_type(class);
        let ty = self.lvalue_reference(ty);
        Ok(self.imagined(ty, at))
    }

    pub(super) fn has_object_for(&self, class: ClassId) -> bool {
        self.context
            .this
            .and_then(|this| self.class_of(this))
            .is_some_and(|own| own == class || self.derives(own, class))
    }

    /// `a.Base::member` first finds the base, which may tell apart two subobjects that have the member.
    pub(super) fn as_named_class(&mut self, object: ExprId, class: ClassId, at: At) -> Result<ExprId> {
        if class.is_none() || self.class_of(self[object].ty) == Some(class) {
            return Ok(object);
        }
        let (object, class) = (self.materialised(object, at)?, self.class_type(class));
        self.base_of(object, class, at)
    }
}
