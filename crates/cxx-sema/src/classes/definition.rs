//! Reads the body of a class.

use syn::DeclarationKind;
use wavesmith_cxx_parse::Place;

use crate::prelude::*;

impl<'a> Sema<'a> {
    /// Reads or instantiates the definition if there is one, and says whether the class is complete now.
    #[inline]
    pub fn try_complete(&mut self, class: ClassId, at: At) -> Result<bool> {
        match self.class(class).progress {
            Progress::Done => Ok(true),
            Progress::Running => Ok(false),
            Progress::Failed(error) => Err(self.deferred(error).placed(self.loc(at))),
            Progress::Waiting => self.complete(class, at),
        }
    }

    #[inline(never)]
    fn complete(&mut self, class: ClassId, at: At) -> Result<bool> {
        let context = self.fresh(self.namespace(NamespaceId::GLOBAL).scope);
        let result = self.on_demand(context, at, |sema| {
            let Some((specifier, scope)) = sema.definition_of(class, at)? else { return Ok(false) };
            // Choosing a specialisation may have needed the class, and completed it.
            if sema.class(class).progress != Progress::Waiting {
                return sema.try_complete(class, at);
            }
            sema.class_mut(class).progress = Progress::Running;
            sema.within(sema.fresh(scope), |sema| sema.define_class(class, specifier))?;
            sema.class_mut(class).progress = Progress::Done;
            Ok(true)
        });
        result.map_err(|mut error| {
            if self.is_in_template(Owner::Class(class)) {
                error = error.noted(self.loc(at), || {
                    format!("in the instantiation of `{}`, needed here", self.show_class(class))
                });
            }
            let error = self.defer(error, at);
            self.class_mut(class).progress = Progress::Failed(error);
            self.deferred(error)
        })
    }

    fn definition_of(
        &mut self,
        class: ClassId,
        at: At,
    ) -> Result<Option<(&'a syn::ClassSpecifier<'a>, ScopeId)>> {
        if let Some(definition) = self.class(class).definition {
            return Ok(Some(definition));
        }
        let Some(Specialisation { template, args }) = self[class].specialisation else {
            if let Owner::Class(outer) = self[class].owner {
                self.replay(outer, DeclName::Identifier(self[class].name), at)?;
            }
            return Ok(self.class(class).definition);
        };
        let (declaration, scope) = self.select_definition(template, args, at)?;
        let TemplateBody::Class(specifier @ syn::ClassSpecifier { body: Some(_), .. }) = declaration.body
        else {
            return Ok(None);
        };
        self.class_mut(class).traits.set(Traits::SPECIALISED, declaration.head.parameters.is_empty());
        self.class_mut(class).definition = Some((specifier, scope));
        Ok(Some((specifier, scope)))
    }

    /// Gives a class its scope, inside the current one.
    pub fn open_class(&mut self, class: ClassId) -> ScopeId {
        let scope = self.scopes.add(ScopeKind::Class(class), self.context.scope);
        self.class_mut(class).scope = scope;
        scope
    }

    fn define_class(&mut self, class: ClassId, specifier: &'a syn::ClassSpecifier<'a>) -> Result<()> {
        let at = specifier.name.map_or(specifier.at, |path| path.last.at);
        let name = specifier.name.and_then(|path| path.last.identifier()).unwrap_or(Name::NONE);
        let align = self.alignment(specifier.attributes)?;
        let is_packed = self.marks(specifier.attributes).contains(Marks::PACKED);
        let packing = if self.in_library() { None } else { self.packing.at(specifier.at) };
        let loc = self.loc(at);
        let defined = &mut self.program[class];
        defined.key = specifier.key;
        defined.loc = loc;
        defined.align = align;
        defined.packing = packing;
        defined.flags.set(ClassFlags::PACKED, is_packed);
        defined.flags.set(ClassFlags::FINAL, specifier.is_final);
        defined.flags.set(ClassFlags::FROM_C, self.context.is_c);

        let scope = self.open_class(class);
        let default_access = if specifier.key == ClassKey::Class { Access::Private } else { Access::Public };
        if let Some(bases) = specifier.bases {
            self.adjusted(
                |context| context.ignores_access = true,
                |sema| sema.bases(class, bases, default_access),
            )?;
        }
        let mut site = Site::new(scope);
        if name.is_some() && !self.context.is_c {
            let ty = self.class_type(class);
            self.bind(site, DeclName::Identifier(name), Entity::Tag(ty), specifier.at);
        }
        site.access = default_access;
        self.context.scope = scope;
        let mut next = specifier.body.map_or(at, At::next);
        while self.token(next).kind != Kind::CloseBrace {
            let member = self.parse_declaration(next, Place::Class(name))?;
            match member.kind {
                DeclarationKind::Access(access) => site.access = access,
                _ => self.declare_member(class, member, site)?,
            }
            next = member.next;
        }
        self.declare_implied_equalities(class);
        self.finish_class(class, at)
    }

    fn bases(&mut self, class: ClassId, at: At, default_access: Access) -> Result<()> {
        for base in self.parse_shared(at, |parsed| &mut parsed.bases, |parser| parser.bases())? {
            let at = base.name.last.at;
            let add = |sema: &mut Self| sema.add_base(class, base, base.access.unwrap_or(default_access));
            let result = if base.is_expansion { self.expand(at, add).map(drop) } else { add(self) };
            if let Err(error) = result {
                self.leave_to_host(class, error, at)?;
            }
        }
        Ok(())
    }

    fn add_base(&mut self, class: ClassId, written: &syn::BaseSpecifier<'a>, access: Access) -> Result<()> {
        let at = written.name.last.at;
        self.context.uses_parameters = false;
        let ty = self.named_type(written.name)?.ty;
        let is_dependent = self.context.uses_parameters;
        let Some(base) = self.class_of(ty).filter(|&base| !self[base].is_union()) else {
            fail!(self, at, "`{}` cannot be a base", self.show(ty));
        };
        self.require_members(base, at)?;
        if self[base].flags.contains(ClassFlags::FINAL)
            || self[class].bases.iter().any(|other| other.class == base)
        {
            fail!(self, at, "`{}` is final, or is a base already", self.show(ty));
        }
        self.program[class].bases.push(Base { class: base, is_virtual: written.is_virtual, access });
        if is_dependent {
            self.class_mut(class).dependent_bases.push(base);
        }
        if self[base].flags.contains(ClassFlags::POLYMORPHIC) {
            self.program[class].flags |= ClassFlags::POLYMORPHIC;
        }
        let inherited = self.class(base).traits & Traits::CONVERSIONS;
        self.class_mut(class).traits |= inherited;
        self.require_complete(ty, at)
    }

    /// A class with a part that we cannot analyse may still serve host code. The error counts once device code needs it.
    pub fn leave_to_host(&mut self, class: ClassId, error: Error, at: At) -> Result<()> {
        if !self.is_hip() || self.has_passed_a_limit() {
            return Err(error);
        }
        if self.class(class).host_error.is_none() {
            let error = match self.is_in_template(Owner::Class(class)) {
                true => error.noted(self[class].loc, || {
                    format!("in the instantiation of `{}`", self.show_class(class))
                }),
                false => error,
            };
            self.class_mut(class).host_error = self.defer(error, at);
            self.program[class].flags |= ClassFlags::HOST_ONLY;
        }
        Ok(())
    }
}
