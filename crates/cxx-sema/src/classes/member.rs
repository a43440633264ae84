//! The declarations in a class.

use syn::{DeclarationKind, TypeSpecifier};
use wavesmith_cxx_parse::MemberUse;

use crate::prelude::*;

impl<'a> Sema<'a> {
    pub(super) fn declare_member(
        &mut self,
        class: ClassId,
        member: &'a syn::Declaration<'a>,
        site: Site,
    ) -> Result<()> {
        let mut inner = member;
        while let DeclarationKind::Template(_, declaration) = inner.kind {
            inner = declaration;
        }
        let head = if let DeclarationKind::Template(head, _) = member.kind { Some(head) } else { None };
        match (inner.kind, head) {
            (DeclarationKind::Simple(simple), _) if simple.specifiers.keywords.contains(Keywords::FRIEND) => {
                self.declare_friend(class, simple, head, site);
                Ok(())
            }
            (DeclarationKind::Simple(simple), None) => self.declare_simple_member(class, simple, site),
            (DeclarationKind::Using(_), _) => self.declare(member, site).or_else(|error| {
                let error = self.defer(error, member.at);
                self.poison_names(member, site, error);
                Ok(())
            }),
            _ => self.declare(member, site),
        }
    }

    fn declare_simple_member(
        &mut self,
        class: ClassId,
        simple: &'a syn::Simple<'a>,
        site: Site,
    ) -> Result<()> {
        let specifiers = self.with_tag_declared(simple, site)?;
        if let Some(anonymous) = self.anonymous_class(simple, specifiers) {
            return self.declare_anonymous_member(class, anonymous, specifiers.at, site);
        }
        for item in simple.declarators {
            let written = Written { specifiers, item, scope: site.scope };
            if item.declarator.function().is_some() && !written.has(Keywords::TYPEDEF) {
                self.declare_method(class, written, site)?;
            } else if written.has(Keywords::TYPEDEF | Keywords::STATIC) {
                self.postpone(written, site, None);
            } else {
                self.declare_field(class, written, site)?;
            }
        }
        Ok(())
    }

    /// Notes what the name of a member function or of a template of one says about the class.
    pub fn note_method(&mut self, class: ClassId, written: Written<'a>, is_template: bool) {
        let is_provided = !matches!(written.item.definition, Definition::Defaulted | Definition::Deleted);
        let traits = match self.declared_key(written) {
            DeclName::Constructor => {
                let mut traits = Traits::CONSTRUCTOR;
                traits.set(Traits::PROVIDED_CONSTRUCTOR, is_provided || written.has(Keywords::EXPLICIT));
                traits.set(Traits::CONSTRUCTOR_TEMPLATE, is_template);
                traits
            }
            DeclName::Operator(Operator::Assign) => Traits::ASSIGNMENT,
            DeclName::Destructor => Traits::DESTRUCTOR,
            DeclName::Conversion(_) => Traits::CONVERSIONS,
            _ => Traits::empty(),
        };
        self.class_mut(class).traits |= traits;
    }

    /// Only virtual functions and special members shape the class. The others wait.
    fn declare_method(&mut self, class: ClassId, written: Written<'a>, site: Site) -> Result<()> {
        if self.context.is_c {
            fail!(self, written.at(), "a member cannot be a function");
        }
        self.note_method(class, written, false);
        let key = self.declared_key(written);
        let parameters = written.item.declarator.function().map_or(&[][..], |function| function.parameters);
        let may_copy = parameters
            .first()
            .is_some_and(|first| !matches!(first.ty.specifiers.ty, TypeSpecifier::Builtin(_)))
            && parameters
                .get(1)
                .is_none_or(|second| second.default.is_some() || second.ty.declarator.is_pack);
        let may_be_virtual = written.has(Keywords::VIRTUAL)
            || written.item.is_override
            || self[class].bases.iter().any(|base| self[base.class].flags.contains(ClassFlags::POLYMORPHIC));
        let shapes_class = match key {
            DeclName::Destructor => true,
            DeclName::Constructor => may_copy && may_be_reference(&parameters[0]),
            DeclName::Operator(Operator::Assign) => may_copy || may_be_virtual,
            _ => may_be_virtual && !written.has(Keywords::STATIC),
        };
        if !shapes_class {
            self.postpone(written, site, None);
            if written.item.definition == Definition::Defaulted
                && key == DeclName::Operator(Operator::Spaceship)
            {
                self.class_mut(class).spaceships.push((written, site, site.scope));
            }
            return Ok(());
        }
        match self.declare_function(written, site) {
            Ok(function) => self.shape_class(class, function, written),
            Err(error) => self.leave_to_host(class, error, written.at()),
        }
    }

    fn shape_class(&mut self, class: ClassId, function: FunctionId, written: Written<'a>) -> Result<()> {
        let traits = match self.special_member(function) {
            Some(SpecialMember::CopyConstructor) => Traits::COPY_CONSTRUCTOR,
            Some(SpecialMember::MoveConstructor) => Traits::MOVE_CONSTRUCTOR,
            Some(SpecialMember::CopyAssignment) => Traits::COPY_ASSIGNMENT,
            Some(SpecialMember::MoveAssignment) => Traits::MOVE_ASSIGNMENT,
            _ => Traits::empty(),
        };
        self.class_mut(class).traits |= traits;
        self.note_overrides(class, function, written.at())?;
        if written.item.is_override
            && self[function].overrides.is_empty()
            && self.class(class).host_error.is_none()
        {
            fail!(self, written.at(), "`{}` overrides nothing", self.show_function(function));
        }
        Ok(())
    }

    /// Makes a function virtual if it is declared so or overrides one.
    pub fn note_overrides(&mut self, class: ClassId, function: FunctionId, at: At) -> Result<()> {
        let mut waiting: Vec<ClassId> = self[class].bases.iter().rev().map(|base| base.class).collect();
        while let Some(base) = waiting.pop() {
            let is_overridden = |&other: &FunctionId| {
                self[other].name == self[function].name
                    && self.have_same_parameters(self[other].ty, self[function].ty)
            };
            match self[base].virtual_functions.iter().copied().find(is_overridden) {
                Some(other) if self[other].flags.contains(FunctionFlags::FINAL) => {
                    fail!(self, at, "`{}` is final", self.show_function(other))
                }
                Some(other) if self[function].overrides.contains(&other) => {}
                Some(other) => self.program[function].overrides.push(other),
                None => waiting.extend(self[base].bases.iter().rev().map(|base| base.class)),
            }
        }
        if !self[function].overrides.is_empty() || self[function].flags.contains(FunctionFlags::VIRTUAL) {
            self.program[function].flags |= FunctionFlags::VIRTUAL;
            self.program[class].flags |= ClassFlags::POLYMORPHIC;
            self.program[class].virtual_functions.push(function);
            if let DeclName::Identifier(name) = self[function].name {
                self.host.virtual_names.insert(name);
            }
        }
        // The thunk of a covariant result needs the layout of its class.
        let result = self.signature_of(function).result;
        if self[function].overrides.iter().any(|&other| self.signature_of(other).result != result)
            && let Some(target) =
                self.class_of(self.pointee(result).unwrap_or(self.without_reference(result)))
        {
            self.try_complete(target, at)?;
        }
        Ok(())
    }

    pub fn add_field(&mut self, class: ClassId, name: Name, ty: Ty, at: At, info: FieldInfo) -> FieldId {
        let field = self.program.add_field(Field {
            name,
            class,
            index: self[class].fields.len() as u32,
            loc: self.loc(at),
            ty,
            width: None,
            align: 0,
            type_align: 0,
            is_packed: false,
            is_mutable: false,
            no_unique_address: false,
            bit_offset: 0,
        });
        self.tables.fields.push(info);
        self.program[class].fields.push(field);
        field
    }

    fn declare_field(&mut self, class: ClassId, written: Written<'a>, site: Site) -> Result<()> {
        let at = written.at();
        let typed = match self.field_type(written) {
            Ok(typed) if self.is_function(typed.ty) => return self.declare_function(written, site).map(drop),
            Ok(typed) => typed,
            Err(error) => self.leave_to_host(class, error, at).map(|()| Ty::UNKNOWN.into())?,
        };
        if let Err(error) = self.require_field_type(typed.ty, at) {
            self.leave_to_host(class, error, at)?;
        }
        let name = written.item.declarator.identifier();
        let field = self.add_field(
            class,
            name,
            typed.ty,
            at,
            FieldInfo { access: site.access, initialiser: written.item.definition },
        );
        let marks = self.marks_of(written);
        let width =
            written.item.width.map(|width| self.bit_field_width(width, typed.ty, name)).transpose()?;
        let align = self.alignment(written.attributes())?;
        let declared = &mut self.program[field];
        declared.width = width;
        declared.align = align;
        declared.type_align = typed.align;
        declared.is_packed = marks.contains(Marks::PACKED);
        declared.is_mutable = written.has(Keywords::MUTABLE);
        declared.no_unique_address = marks.contains(Marks::NO_UNIQUE_ADDRESS);
        if name.is_none() {
            return Ok(());
        }
        let traits = &mut self.class_mut(class).traits;
        traits.set(
            Traits::FIELD_INITIALISER,
            traits.contains(Traits::FIELD_INITIALISER) || written.item.definition != Definition::None,
        );
        traits.set(
            Traits::HIDDEN_FIELD,
            traits.contains(Traits::HIDDEN_FIELD) || site.access != Access::Public,
        );
        self.bind_field(field, site, at)
    }

    fn field_type(&mut self, written: Written<'a>) -> Result<Typed> {
        let typed = self.written_type(written)?;
        if self.has_placeholder(typed.ty) || (self.context.is_c && typed.ty.space() != AddressSpace::GENERIC)
        {
            fail!(self, written.at(), "a member cannot have the type `{}`", self.show(typed.ty));
        }
        Ok(typed)
    }

    fn require_field_type(&mut self, ty: Ty, at: At) -> Result<()> {
        let ty = if let TypeKind::UnboundedArray(element) = self[ty] { element } else { ty };
        self.require_complete(ty, at)?;
        self.require_concrete(ty, at)
    }

    fn bit_field_width(&mut self, written: &'a syn::Expr<'a>, ty: Ty, name: Name) -> Result<u32> {
        let width = self.constant_integer(written)?;
        if !self.is_discrete(ty) || width < i128::from(name.is_some()) {
            fail!(self, written.at, "a bit field needs an integer type and a positive width");
        }
        if width > 8 * i128::from(self.size_of(ty)) {
            unsupported!(self, written.at, "a bit field that is wider than its type is not supported");
        }
        Ok(width as u32)
    }

    pub fn note_member_use(&mut self, name: Name, usage: MemberUse) {
        let known = self.tables.member_uses.entry(name).or_insert(usage);
        if *known != usage {
            *known = MemberUse::Both;
        }
    }

    fn bind_field(&mut self, field: FieldId, site: Site, at: At) -> Result<()> {
        let name = DeclName::Identifier(self[field].name);
        if let Some(earlier) =
            self.scopes.all(site.scope, name).find(|it| matches!(it.declared.entity, Entity::Field(_)))
        {
            return Err(self.redefinition(name, at, self.loc(earlier.at)));
        }
        if !self.context.is_c {
            self.note_member_use(self[field].name, MemberUse::Field);
        }
        self.bind(site, name, Entity::Field(field), at);
        Ok(())
    }

    fn declare_anonymous_member(
        &mut self,
        class: ClassId,
        anonymous: ClassId,
        at: At,
        site: Site,
    ) -> Result<()> {
        let ty = self.class_type(anonymous);
        self.require_members(anonymous, at)?;
        if let Err(error) = self.require_complete(ty, at) {
            self.leave_to_host(class, error, at)?;
        }
        self.class_mut(anonymous).holder = self.add_field(
            class,
            Name::NONE,
            ty,
            at,
            FieldInfo { access: site.access, initialiser: Definition::None },
        );
        let initialisers = self.class(anonymous).traits & Traits::FIELD_INITIALISER;
        self.class_mut(class).traits |=
            initialisers | if site.access == Access::Public { Traits::empty() } else { Traits::HIDDEN_FIELD };
        self.named_fields(anonymous).into_iter().try_for_each(|field| self.bind_field(field, site, at))
    }

    /// The class of a field that holds an anonymous struct or union.
    pub fn anonymous_in(&self, field: FieldId) -> Option<ClassId> {
        self.class_of(self[field].ty).filter(|&class| self.class(class).holder == field)
    }

    /// With those of its anonymous members.
    pub fn named_fields(&self, class: ClassId) -> Vec<FieldId> {
        let named = |&field: &FieldId| match self.anonymous_in(field) {
            Some(inner) => self.named_fields(inner),
            None => self[field].name.is_some().then_some(field).into_iter().collect(),
        };
        self[class].fields.iter().flat_map(named).collect()
    }

    fn declare_friend(
        &mut self,
        class: ClassId,
        simple: &'a syn::Simple<'a>,
        head: Option<&'a syn::TemplateHead<'a>>,
        site: Site,
    ) {
        if simple.declarators.is_empty() {
            let friend = match simple.specifiers.ty {
                TypeSpecifier::Class(syn::ClassSpecifier { name: Some(path), .. })
                    if head.is_some() || path.identifier().is_some() =>
                {
                    Friend::Named(self.key_of(path.last.word))
                }
                _ => Friend::Type(&simple.specifiers),
            };
            self.class_mut(class).friends.push(friend);
        }
        for item in simple.declarators {
            let written = Written { specifiers: &simple.specifiers, item, scope: site.scope };
            let name = self.declared_key(written);
            self.class_mut(class).friends.push(Friend::Named(name));
            if item.declarator.name.is_none_or(|path| path.is_qualified() || path.last.arguments.is_some()) {
                continue;
            }
            if self.class(class).friend_scope.is_none() {
                self.class_mut(class).friend_scope = self.scopes.add(ScopeKind::Table, ScopeId::NONE);
            }
            let (table, site) = (self.class(class).friend_scope, Site::new(site.scope));
            self.postpone_in(table, written, site, head);
            if written.has_body() {
                self.tables.friend_definitions.entry(name).or_default().push(class);
            }
            if item.definition == Definition::Defaulted && name == DeclName::Operator(Operator::Spaceship) {
                self.class_mut(class).spaceships.push((written, site, table));
            }
        }
    }

    /// A defaulted `<=>` brings a defaulted `==`, which any declared one takes the place of.
    pub(super) fn declare_implied_equalities(&mut self, class: ClassId) {
        let ClassInfo { scope, friend_scope, .. } = *self.class(class);
        let has_equality = |table: ScopeId| {
            table.is_some() && self.scopes.first(table, DeclName::Operator(Operator::Equal)).is_some()
        };
        if !self.class(class).spaceships.is_empty() && !has_equality(scope) && !has_equality(friend_scope) {
            for (spaceship, site, table) in std::mem::take(&mut self.class_mut(class).spaceships) {
                self.postpone_equality(spaceship, site, table);
            }
        }
    }

    fn postpone_equality(&mut self, spaceship: Written<'a>, site: Site, table: ScopeId) {
        let at = spaceship.at();
        let name = Some(self.keep(Path::unqualified(at, Word::Operator(Operator::Equal))));
        let item = self.keep(syn::InitDeclarator {
            declarator: syn::Declarator { name, ..spaceship.item.declarator },
            ..*spaceship.item
        });
        let specifiers =
            self.keep(syn::Specifiers { ty: TypeSpecifier::Builtin(Ty::BOOL), ..*spaceship.specifiers });
        self.postpone_in(table, Written { specifiers, item, ..spaceship }, site, None);
    }
}

/// Only a reference can make a constructor a copy or a move, though a typedef may hide it.
fn may_be_reference(parameter: &syn::Parameter) -> bool {
    matches!(
        parameter.ty.declarator.derivations,
        [] | [syn::Derivation::LvalueReference | syn::Derivation::RvalueReference]
    )
}
