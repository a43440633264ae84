//! The names of declarations: unscoped, nested or local.

use wavesmith_cxx_ast::{
    Args, ClassId, DeclName, EnumId, FieldId, FunctionFlags, FunctionId, FunctionPattern, Linkage,
    NamespaceId, Owner, Program, Specialisation, TemplateId, VariableFlags, VariableId,
};
use wavesmith_cxx_lex::Name;

use super::mangler::{Component, Mangler};
use super::operators;
use crate::tables::Form;

#[derive(Clone, Copy)]
pub enum Entity {
    Class(ClassId),
    Enum(EnumId),
    Function(FunctionId, Form),
    Variable(VariableId),
    Field(FieldId),
    /// With arguments that may be dependent, or with none.
    Template(TemplateId, Option<Args>),
}

pub fn plain_function_name(program: &Program, function: FunctionId) -> Option<Name> {
    let function = &program[function];
    let DeclName::Identifier(name) = function.name else { return None };
    let is_main =
        function.owner == Owner::Namespace(NamespaceId::GLOBAL) && program.names.bytes(name) == b"main";
    (is_main || function.flags.contains(FunctionFlags::UNMANGLED)).then_some(name)
}

pub fn plain_variable_name(program: &Program, variable: VariableId) -> Option<Name> {
    let variable = &program[variable];
    let is_global = variable.owner == Owner::Namespace(NamespaceId::GLOBAL)
        && variable.specialisation.is_none()
        && variable.linkage != Linkage::Static;
    let is_plain = is_global || variable.flags.contains(VariableFlags::UNMANGLED);
    (is_plain && variable.name.is_some()).then_some(variable.name)
}

impl Entity {
    fn owner(self, program: &Program) -> Owner {
        match self {
            Self::Class(id) => program[id].owner,
            Self::Enum(id) => program[id].owner,
            Self::Function(id, _) => program[id].owner,
            Self::Variable(id) => program[id].owner,
            Self::Field(id) => Owner::Class(program[id].class),
            Self::Template(id, _) => program[id].owner,
        }
    }

    fn specialisation(self, program: &Program) -> Option<Specialisation> {
        match self {
            Self::Class(id) => program[id].specialisation,
            Self::Function(id, _) => program[id].specialisation,
            Self::Variable(id) => program[id].specialisation,
            Self::Template(template, args) => args.map(|args| Specialisation { template, args }),
            Self::Enum(_) | Self::Field(_) => None,
        }
    }

    /// What tells it from others of its name in a function. Unnamed types have that in their names.
    fn discriminator(self, program: &Program) -> u32 {
        match self {
            Self::Class(id) if program[id].name.is_some() && program[id].closure.is_none() => {
                program[id].discriminator
            }
            Self::Enum(id) if program[id].name.is_some() => program[id].discriminator,
            Self::Variable(id) => program[id].discriminator,
            _ => 0,
        }
    }

    /// The function that it is local to, with the entity directly in that function which is or holds it.
    fn local_container(mut self, program: &Program) -> Option<(FunctionId, Self)> {
        loop {
            self = match self.owner(program) {
                Owner::Namespace(_) => return None,
                Owner::Function(function) => return Some((function, self)),
                Owner::Class(class) => Self::Class(class),
                Owner::Variable(variable) => Self::Variable(variable),
            };
        }
    }
}

impl<'a> Mangler<'a> {
    fn pattern(&self, function: FunctionId) -> Option<&'a FunctionPattern> {
        self.program[self.program[function].specialisation?.template].pattern.as_deref()
    }

    pub fn function_encoding(&mut self, id: FunctionId, form: Form) {
        if let Some(name) = plain_function_name(self.program, id) {
            return self.source_name(name);
        }
        let function = &self.program[id];
        let pattern = self.pattern(id);
        let ty = pattern.map_or(function.ty, |pattern| pattern.ty);
        let signature = self.program.signature(ty).expect("a function has a function type");
        let outer_scope = std::mem::replace(&mut self.scope, function.owner);
        let was_in_parameters = std::mem::replace(&mut self.is_in_parameters, false);
        self.name(Entity::Function(id, form));
        let has_result =
            !matches!(function.name, DeclName::Constructor | DeclName::Destructor | DeclName::Conversion(_));
        if function.specialisation.is_some() && has_result {
            self.ty(signature.result);
        }
        self.is_in_parameters = true;
        self.parameters(signature);
        if let Some(pattern) = pattern {
            self.requirement(pattern.trailing_requirement);
        }
        self.scope = outer_scope;
        self.is_in_parameters = was_in_parameters;
    }

    pub fn variable_name(&mut self, variable: VariableId) {
        self.name(Entity::Variable(variable));
    }

    pub fn class_type(&mut self, class: ClassId) {
        self.component(Component::Class(class), |this| this.name(Entity::Class(class)));
    }

    pub fn name(&mut self, entity: Entity) {
        let Some((function, container)) = entity.local_container(self.program) else {
            return self.scoped_name(entity);
        };
        self.push("Z");
        self.nested(|this| this.function_encoding(function, Form::Complete));
        self.push("E");
        self.scoped_name(entity);
        match container.discriminator(self.program) {
            0 => {}
            count @ 1..=10 => self.write(format_args!("_{}", count - 1)),
            count => self.write(format_args!("__{}_", count - 1)),
        }
    }

    /// Whether the names of its members stand between `N` and `E`.
    pub fn is_nested(&self, owner: Owner) -> bool {
        match owner {
            Owner::Namespace(namespace) => namespace != NamespaceId::GLOBAL && !self.is_std(namespace),
            Owner::Function(_) => false,
            Owner::Class(_) | Owner::Variable(_) => true,
        }
    }

    fn scoped_name(&mut self, entity: Entity) {
        if !self.is_nested(entity.owner(self.program)) {
            return self.qualified_name(entity);
        }
        self.push("N");
        if let Entity::Function(function, _) = entity {
            let signature = self.program.signature_of(function);
            self.qualifiers(signature.qualifiers);
            self.ref_qualifier(signature.reference);
        }
        self.qualified_name(entity);
        self.push("E");
    }

    /// Its prefix, its own name and its template arguments.
    pub fn qualified_name(&mut self, entity: Entity) {
        let spell = |this: &mut Self| {
            this.prefix(entity.owner(this.program));
            this.unqualified_name(entity);
        };
        let Some(Specialisation { template, args }) = entity.specialisation(self.program) else {
            return spell(self);
        };
        match self.abbreviation(template) {
            Some(abbreviation) => self.push(abbreviation),
            None => self.component(Component::Template(template), spell),
        }
        // Only templates that can be overloaded need their parameters spelled, and a lambda's cannot.
        let pattern = match (entity, entity.owner(self.program)) {
            (_, Owner::Class(class)) if self.program[class].closure.is_some() => None,
            (Entity::Function(function, _), _) => self.pattern(function),
            _ => None,
        };
        self.template_args(args, pattern);
    }

    fn is_std(&self, namespace: NamespaceId) -> bool {
        let namespace = &self.program[namespace];
        namespace.parent == NamespaceId::GLOBAL && self.program.names.bytes(namespace.name) == b"std"
    }

    pub fn abbreviation(&self, template: TemplateId) -> Option<&'static str> {
        let template = &self.program[template];
        match (template.owner, template.name) {
            (Owner::Namespace(namespace), DeclName::Identifier(name)) if self.is_std(namespace) => {
                match self.program.names.bytes(name) {
                    b"allocator" => Some("Sa"),
                    b"basic_string" => Some("Sb"),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    pub fn prefix(&mut self, owner: Owner) {
        match owner {
            Owner::Namespace(NamespaceId::GLOBAL) | Owner::Function(_) => {}
            Owner::Namespace(id) if self.is_std(id) => self.push("St"),
            Owner::Namespace(id) => self.component(Component::Namespace(id), |this| {
                this.prefix(Owner::Namespace(this.program[id].parent));
                this.namespace_name(id);
            }),
            Owner::Class(id) => {
                self.component(Component::Class(id), |this| this.qualified_name(Entity::Class(id)))
            }
            Owner::Variable(id) => self.component(Component::Variable(id), |this| {
                this.qualified_name(Entity::Variable(id));
                this.push("M");
            }),
        }
    }

    pub fn namespace_name(&mut self, namespace: NamespaceId) {
        match self.program[namespace].name {
            Name::NONE => self.identifier("_GLOBAL__N_1"),
            name => self.source_name(name),
        }
    }

    fn unqualified_name(&mut self, entity: Entity) {
        let program = self.program;
        match entity {
            Entity::Class(id) => match program[id].closure.and_then(|ty| program.signature(ty)) {
                Some(signature) => {
                    self.push("Ul");
                    self.parameters(signature);
                    self.push("E");
                    self.ordinal(program[id].discriminator);
                }
                None => self.tag_name(program[id].name, program[id].discriminator),
            },
            Entity::Enum(id) => self.tag_name(program[id].name, program[id].discriminator),
            Entity::Function(id, form) => self.function_name(id, form),
            Entity::Variable(id) if program[id].name.is_none() => self.identifier(&format!("__{id}")),
            Entity::Variable(id) => {
                self.internal_mark(program[id].linkage, program[id].owner);
                self.source_name(program[id].name);
            }
            Entity::Field(id) => self.source_name(program[id].name),
            Entity::Template(id, _) => self.declared_name(program[id].name, false),
        }
    }

    fn tag_name(&mut self, name: Name, discriminator: u32) {
        if name.is_some() {
            return self.source_name(name);
        }
        self.push("Ut");
        self.ordinal(discriminator);
    }

    /// An unnamed namespace already says that its members are internal.
    fn internal_mark(&mut self, linkage: Linkage, owner: Owner) {
        let Owner::Namespace(mut namespace) = owner else { return };
        while self.program[namespace].name.is_some() {
            namespace = self.program[namespace].parent;
        }
        if linkage == Linkage::Static && namespace == NamespaceId::GLOBAL {
            self.push("L");
        }
    }

    fn function_name(&mut self, id: FunctionId, form: Form) {
        let function = &self.program[id];
        let pattern = self.pattern(id).and_then(|pattern| self.program.signature(pattern.ty));
        let signature = pattern.unwrap_or(self.program.signature_of(id));
        let digit = match form {
            Form::Deleting => 0,
            Form::Complete => 1,
            Form::Base => 2,
        };
        match function.name {
            DeclName::Constructor => self.write(format_args!("C{digit}")),
            DeclName::Destructor => self.write(format_args!("D{digit}")),
            DeclName::Conversion(_) => self.declared_name(DeclName::Conversion(signature.result), true),
            DeclName::Identifier(name) => {
                self.internal_mark(function.linkage, function.owner);
                self.source_name(name);
            }
            name => {
                let operands = signature.parameters.len()
                    + usize::from(function.flags.contains(FunctionFlags::HAS_THIS));
                self.declared_name(name, operands == 1);
            }
        }
    }

    pub fn declared_name(&mut self, name: DeclName, is_unary: bool) {
        match name {
            DeclName::Identifier(name) => self.source_name(name),
            DeclName::Operator(operator) => self.push(operators::code(operator, is_unary)),
            DeclName::Conversion(ty) => {
                self.push("cv");
                self.ty(ty);
            }
            DeclName::Literal(suffix) => {
                self.push("li");
                self.source_name(suffix);
            }
            DeclName::Constructor => self.push("C1"),
            DeclName::Destructor => self.push("D1"),
        }
    }
}
