//! Declares a class, or finds the one that `struct S` names.

use crate::prelude::*;

impl<'a> Sema<'a> {
    pub fn add_class(&mut self, class: Class) -> ClassId {
        let is_internal = self.is_internal(class.owner)
            || class.specialisation.is_some_and(|it| self.has_internal_argument(it.args));
        let traits = if is_internal { Traits::INTERNAL } else { Traits::empty() };
        self.tables.classes.push(ClassInfo { traits, ..ClassInfo::default() });
        self.program.add_class(class)
    }

    pub fn has_internal_argument(&self, args: Args) -> bool {
        self[args].iter().any(|&arg| match arg {
            Arg::Type(ty) => {
                let ty = self.without_reference(ty);
                self.class_of(self.pointee(ty).unwrap_or(ty))
                    .is_some_and(|class| self.has_trait(class, Traits::INTERNAL))
            }
            Arg::Pack(elements) => self.has_internal_argument(elements),
            _ => false,
        })
    }

    /// In C, a struct inside a struct is declared beside it.
    pub fn site_of_tag(&self, mut site: Site) -> Site {
        while self.context.is_c && matches!(self.scopes[site.scope].kind, ScopeKind::Class(_)) {
            site.scope = self.scopes[site.scope].parent;
        }
        site
    }

    pub fn tag_discriminator(&mut self, owner: Owner, name: Name) -> u32 {
        if name.is_none() || matches!(owner, Owner::Function(_)) {
            self.next_discriminator(owner, name, Ty::VOID)
        } else {
            0
        }
    }

    /// The class or the enumeration that the scope itself has under this name.
    pub fn own_tag(&mut self, site: Site, name: DeclName) -> Option<Ty> {
        let is_library = self.scopes[site.scope].is_library;
        let table = self.table_of(site.scope);
        let is_namespace = matches!(self.scopes[table].kind, ScopeKind::Namespace(_));
        self.scopes.all(table, name).find_map(|binding| match binding.declared.entity {
            Entity::Tag(ty) if binding.declared.is_library == is_library || !is_namespace => Some(ty),
            _ => None,
        })
    }

    /// What the built-in headers declare where the program declares `name` again.
    pub fn library_entity(&mut self, site: Site, name: DeclName) -> Option<Entity<'a>> {
        let ScopeKind::Namespace(namespace) = self.scopes[self.table_of(site.scope)].kind else {
            return None;
        };
        self.first_in_namespace(namespace, name);
        let mut bindings = self.scopes.all(self.namespace(namespace).scope, name);
        bindings
            .find(|it| {
                it.declared.is_library && matches!(it.declared.entity, Entity::Tag(_) | Entity::Template(_))
            })
            .map(|it| it.declared.entity)
    }

    pub fn class_specifier(&mut self, specifier: &'a syn::ClassSpecifier<'a>, site: Site) -> Result<Ty> {
        let Some(path) = specifier.name else {
            let class = self.new_class(specifier, Name::NONE, site);
            return self.give_definition(class, specifier, site.scope);
        };
        let site = self.site_of_tag(site);
        let (name, at) = (self.key_of(path.last.word), path.last.at);
        let is_plain = path.identifier().is_some();
        if is_plain && (specifier.body.is_some() || specifier.stands_alone) {
            let mut existing = self.own_tag(site, name);
            if existing.is_none()
                && specifier.body.is_none()
                && let Some(Entity::Tag(ty)) = self.library_entity(site, name)
            {
                existing = Some(ty);
            }
            let class = match existing {
                Some(ty) => self.class_of(ty).ok_or_else(|| self.conflict(name, at, At::NONE))?,
                None => self.new_class(specifier, self.token(at).name, site),
            };
            return self.give_definition(class, specifier, site.scope);
        }
        let qualifier = self.adjusted(
            |context| context.ignores_access |= specifier.body.is_some(),
            |sema| sema.qualifier(path),
        )?;
        if let Qualifier::Dependent(outer) = qualifier {
            return self.dependent_member_type(outer, &path.last);
        }
        let ty = match self.look_up_in(qualifier, name, Filter::Tags, at)?.first() {
            Some(declared) => self.type_of_entity(declared.entity, &path.last)?.ty,
            None if is_plain => return Ok(self.declare_in_passing(specifier, name, at)),
            None => return Err(self.undeclared(qualifier, name, at)),
        };
        match self.class_of(ty) {
            Some(class) if specifier.body.is_some() => {
                let scope = self.reentered(site.scope, qualifier);
                self.give_definition(class, specifier, scope)
            }
            None if !self.is_dependent(ty) => fail!(self, at, "`{}` is no class", self.show(ty)),
            _ => Ok(ty),
        }
    }

    /// `struct S` names nothing yet, so it declares `S` in the nearest namespace or block.
    fn declare_in_passing(&mut self, specifier: &'a syn::ClassSpecifier<'a>, name: DeclName, at: At) -> Ty {
        let mut scope = self.context.scope;
        while !matches!(
            self.scopes[scope].kind,
            ScopeKind::Namespace(_) | ScopeKind::Block | ScopeKind::Function(_)
        ) {
            scope = self.scopes[scope].parent;
        }
        let site = Site::new(scope);
        if let Some(later) = self.own_tag(site, name) {
            self.bind(site, name, Entity::Tag(later), specifier.at);
            return later;
        }
        let class = self.new_class(specifier, self.token(at).name, site);
        self.class_type(class)
    }

    fn new_class(&mut self, specifier: &syn::ClassSpecifier, name: Name, site: Site) -> ClassId {
        let owner = self.owner_of(site.scope);
        let at = specifier.name.map_or(specifier.at, |path| path.last.at);
        let mut class = Class::new(name, owner, self.loc(at), specifier.key);
        class.discriminator = self.tag_discriminator(owner, name);
        let class = self.add_class(class);
        if name.is_some() {
            let ty = self.class_type(class);
            self.bind(site, DeclName::Identifier(name), Entity::Tag(ty), specifier.at);
        }
        class
    }

    /// The body of a class in a header or a template is read when the class is first needed.
    fn give_definition(
        &mut self,
        class: ClassId,
        specifier: &'a syn::ClassSpecifier<'a>,
        scope: ScopeId,
    ) -> Result<Ty> {
        let ty = self.class_type(class);
        if specifier.body.is_none() {
            return Ok(ty);
        }
        let is_templated = self.scopes[scope].is_templated;
        let is_specialisation = specifier.name.is_some_and(Path::is_qualified)
            && self.is_in_template(self[class].owner)
            && !is_templated;
        if is_specialisation && self.class(class).progress == Progress::Waiting {
            self.class_mut(class).traits |= Traits::SPECIALISED;
        } else if self.has_trait(class, Traits::SPECIALISED) && is_templated {
            return Ok(ty);
        } else if self.class(class).definition.is_some() {
            return Err(self.redefinition(
                DeclName::Identifier(self[class].name),
                specifier.at,
                self[class].loc,
            ));
        }
        self.class_mut(class).definition = Some((specifier, scope));
        let is_local = matches!(self[class].owner, Owner::Function(_));
        if self.context.is_c || is_local || (!is_templated && self.is_in_main_file(specifier.at)) {
            self.try_complete(class, specifier.at)?;
        }
        Ok(ty)
    }
}
