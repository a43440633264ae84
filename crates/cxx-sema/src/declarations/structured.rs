//! Structured bindings.

use crate::prelude::*;

impl<'a> Sema<'a> {
    /// A range-based loop brings its own `value`. In a block, the declarations are added to `out`.
    pub fn declare_bindings(
        &mut self,
        simple: &'a syn::Simple<'a>,
        names: &[At],
        value: Option<ExprId>,
        out: &mut Vec<StmtId>,
    ) -> Result<()> {
        let written = Written::first_of(simple, self.context.scope);
        let at = written.at();
        let typed = self.written_type(written)?;
        let mut whole = self.stated_variable(written, typed, self.owner_of(written.scope))?;
        whole.name = self.token(names[0]).name;
        let whole = self.add_binding_variable(whole);
        let initialise = |sema: &mut Self, initialiser: Initialiser<'a, '_>| {
            sema.initialise_whole(whole, initialiser, written)
        };
        match value {
            Some(value) => initialise(self, Initialiser::One(value.into(), Style::Copy))?,
            None => self.with_initialiser(written.item.definition, initialise)?,
        }
        self.add_declaration_of(whole, at, out);
        let ty = self.without_reference(self[whole].ty);
        let parts = if ty.is_unknown() {
            vec![Part::Reference(self.unknown(at), ty); names.len()]
        } else {
            self.parts(whole, ty, at)?
        };
        if parts.len() != names.len() {
            fail!(
                self,
                at,
                "`{}` has {} parts, but there are {} names",
                self.show(ty),
                parts.len(),
                names.len()
            );
        }
        for (&name_at, part) in names.iter().zip(parts) {
            let name = self.token(name_at).name;
            let entity = match part {
                Part::BitField(field) => Entity::Part(whole, field),
                Part::Reference(value, ty) => {
                    let reference = if self[value].category == Category::Lvalue {
                        self.lvalue_reference(ty)
                    } else {
                        self.rvalue_reference(ty)
                    };
                    let part = Variable::new(
                        name,
                        self[whole].owner,
                        self.loc(name_at),
                        reference,
                        self[whole].storage,
                    );
                    let part = self.add_binding_variable(part);
                    self.initialise_variable(part, Initialiser::One(value.into(), Style::Copy), written)?;
                    self.tables.binding_types.insert(part, ty);
                    self.add_declaration_of(part, name_at, out);
                    Entity::Variable(part)
                }
            };
            self.bind(Site::new(written.scope), DeclName::Identifier(name), entity, name_at);
        }
        Ok(())
    }

    fn add_binding_variable(&mut self, mut variable: Variable) -> VariableId {
        if variable.storage != Storage::Automatic {
            variable.discriminator = self.next_discriminator(variable.owner, variable.name, Ty::NULLPTR);
        }
        self.program.add_variable(variable)
    }

    fn add_declaration_of(&mut self, variable: VariableId, at: At, out: &mut Vec<StmtId>) {
        if self.context.function.is_some() {
            out.push(self.declaration_statement(variable, at));
        }
    }

    /// Unlike any other `auto`, this one copies an array.
    fn initialise_whole(
        &mut self,
        whole: VariableId,
        initialiser: Initialiser<'a, '_>,
        written: Written<'a>,
    ) -> Result<()> {
        let source = match initialiser {
            Initialiser::One(Operand::Braces(&Braces { elements: &[only], .. }), _)
            | Initialiser::One(only, _)
            | Initialiser::List(&[only]) => only.value(),
            _ => None,
        };
        let declared = self[whole].ty;
        let Some(array) =
            source.filter(|&source| self.is_array(self[source].ty) && !self.is_reference(declared))
        else {
            return self.initialise_variable(whole, initialiser, written);
        };
        self.program[whole].ty = self[array].ty.within(declared);
        let style = if let Initialiser::One(_, style) = initialiser { style } else { Style::Direct };
        self.program[whole].initialiser = self.copy_in_style(array, style, written.at())?;
        Ok(())
    }

    fn parts(&mut self, whole: VariableId, ty: Ty, at: At) -> Result<Vec<Part>> {
        let count = match self[ty] {
            TypeKind::Array(_, count) => count.min(1 << 16),
            TypeKind::Vector(vector) => vector.lanes.into(),
            TypeKind::Class(class) => {
                return match self.tuple_size(ty, at)? {
                    Some(count) => (0..count.min(1 << 16))
                        .map(|index| self.tuple_part(whole, class, index, at))
                        .collect(),
                    None => self.field_parts(whole, class, at),
                };
            }
            _ => fail!(self, at, "a value of the type `{}` has no parts", self.show(ty)),
        };
        let parts = (0..count).map(|index| {
            let (object, index) = (self.variable_node(whole, at), self.integer(Ty::SIZE, index.into(), at));
            let element = self.binary(Operator::Subscript, object.into(), index.into(), at)?;
            Ok(Part::Reference(element, self[element].ty))
        });
        parts.collect()
    }

    fn field_parts(&mut self, whole: VariableId, mut class: ClassId, at: At) -> Result<Vec<Part>> {
        self.require_members(class, at)?;
        while self[class].fields.iter().all(|&field| self[field].is_unnamed_bit_field())
            && let Some(base) = self[class].bases.iter().find(|base| self.has_named_fields(base.class))
        {
            class = base.class;
        }
        let fields: Vec<FieldId> =
            self[class].fields.iter().copied().filter(|&field| !self[field].is_unnamed_bit_field()).collect();
        let parts = fields.into_iter().map(|field| {
            if self[field].width.is_some() {
                return Ok(Part::BitField(field));
            }
            let object = self.variable_node(whole, at);
            let value = self.field_of(object, field, at)?;
            Ok(Part::Reference(
                value,
                if self.is_reference(self[field].ty) { self[field].ty } else { self[value].ty },
            ))
        });
        parts.collect()
    }

    fn has_named_fields(&self, class: ClassId) -> bool {
        self[class].fields.iter().any(|&field| !self[field].is_unnamed_bit_field())
            || self[class].bases.iter().any(|base| self.has_named_fields(base.class))
    }

    /// `std::NAME<args>`, if that is a complete class.
    fn standard_class(&mut self, name: &str, args: &[Given<'a>], at: At) -> Result<Option<ClassId>> {
        let Some(Entity::Template(template)) = self.standard_entity(name, at)? else { return Ok(None) };
        let ty = self.template_type(template, args, at)?.ty;
        Ok(if self.is_complete(ty, at)? { self.class_of(ty) } else { None })
    }

    fn tuple_size(&mut self, ty: Ty, at: At) -> Result<Option<i128>> {
        let Some(class) = self.standard_class("tuple_size", &[Given::Arg(Arg::Type(ty))], at)? else {
            return Ok(None);
        };
        let name = self.identifier("value");
        let Some(declared) = self.look_up_member(class, name, Filter::Any, at)?.pop() else {
            return Ok(None);
        };
        let value = self.entity_value(declared.entity, name, at)?;
        let value = self.integer_operand(value, at)?;
        self.evaluated_integer(value, at).map(Some)
    }

    fn tuple_part(&mut self, whole: VariableId, class: ClassId, index: i128, at: At) -> Result<Part> {
        let whole_type = self[whole].ty;
        let index = Given::Operand(self.integer(Ty::SIZE, index, at).into());
        let traits = self.standard_class(
            "tuple_element",
            &[index, Given::Arg(Arg::Type(self.without_reference(whole_type)))],
            at,
        )?;
        let [type_name, get] = ["type", "get"].map(|text| self.identifier(text));
        let found =
            traits.map(|traits| self.look_up_member(traits, type_name, Filter::Any, at)).transpose()?;
        let Some(Entity::Typedef(Typed { ty, .. })) =
            found.and_then(|mut found| found.pop()).map(|declared| declared.entity)
        else {
            fail!(self, at, "`std::tuple_element` gives no type for `{}`", self.show_class(class));
        };
        let mut object = self.variable_node(whole, at);
        if !matches!(self[whole_type], TypeKind::LvalueReference(_)) {
            object = self.as_xvalue(object, at);
        }
        let arguments = Some(self.keep_all(&[index]));
        let members = self.look_up_member(class, get, Filter::Any, at)?;
        let value = if members.iter().any(|it| matches!(it.overload(), Some(Overload::Template(_)))) {
            let set = Overloads {
                arguments,
                object,
                naming_class: class,
                ..Overloads::new(at, get, self.keep_all(&members))
            };
            self.call_overloads(&set, &[], at)?
        } else {
            let mut found = Found::new();
            self.add_associated(get, &[object.into()], at, &mut found)?;
            self.call_overloads(
                &Overloads { arguments, ..Overloads::new(at, get, self.keep_all(&found)) },
                &[object.into()],
                at,
            )?
        };
        Ok(Part::Reference(value, ty))
    }
}

#[derive(Clone, Copy)]
enum Part {
    /// With the type that `decltype` gives.
    Reference(ExprId, Ty),
    BitField(FieldId),
}
