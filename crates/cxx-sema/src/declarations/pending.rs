//! Declarations that wait for the first lookup of their name.

use crate::prelude::*;

impl<'a> Sema<'a> {
    /// Whether a declaration at namespace scope has no effect until its name is used.
    pub(super) fn can_wait(&self, written: Written<'a>) -> bool {
        let Some(name) = written.item.declarator.name else { return false };
        if self.context.is_c
            || name.is_qualified()
            || !matches!(self.scopes[written.scope].kind, ScopeKind::Namespace(_))
        {
            return false;
        }
        if self.in_library() || written.has(Keywords::TYPEDEF) {
            return true;
        }
        let marks = self.marks_of(written);
        let is_local_to_unit = written.has(Keywords::STATIC | Keywords::INLINE | Keywords::CONSTEXPR);
        let is_exported = if written.item.declarator.function().is_some() {
            !self.settings.whole_program && written.has_body() && self.side_of(written, marks) != Side::Host
        } else {
            marks.intersects(Marks::DEVICE_STORAGE)
        };
        !(marks.contains(Marks::USED)
            || (is_exported && !is_local_to_unit)
            || self.is_checked_at_once(written))
    }

    /// The name under which a declarator is filed.
    pub fn declared_key(&self, written: Written<'a>) -> DeclName {
        let Some(path) = written.item.declarator.name else { return DeclName::Identifier(Name::NONE) };
        match (path.last.word, written.specifiers.ty) {
            (Word::Identifier(_), syn::TypeSpecifier::None) if !self.context.is_c && !is_guide(written) => {
                DeclName::Constructor
            }
            (word, _) => self.key_of(word),
        }
    }

    pub fn postpone(&mut self, written: Written<'a>, site: Site, head: Option<&'a syn::TemplateHead<'a>>) {
        self.postpone_in(self.table_of(site.scope), written, site, head);
    }

    pub fn postpone_in(
        &mut self,
        table: ScopeId,
        written: Written<'a>,
        site: Site,
        head: Option<&'a syn::TemplateHead<'a>>,
    ) {
        let name = self.declared_key(written);
        let id = PendingId::new(self.tables.pendings.len());
        self.tables.pendings.push(Pending { written, site, head, table, name });
        self.bind_in(table, site, name, Entity::Pending(id), written.at());
    }

    /// Analyses a pending declaration, which binds its name anew.
    pub fn force(&mut self, binding: BindingId, used_at: At) {
        let entity = &mut self.scopes.bindings[binding.index()].declared.entity;
        let Entity::Pending(id) = std::mem::replace(entity, Entity::Gone) else { return };
        let Pending { written, site, head, .. } = self.tables.pendings[id.index()];
        let context = self.fresh(site.scope);
        let Err(error) = self.on_demand(context, used_at, |sema| sema.declare_item(written, site, head))
        else {
            return;
        };
        let error = self.defer(self.with_class_noted(error, site.scope, used_at), written.at());
        self.host.failures.push((written.at(), error));
        // Device code cannot have meant a host function, so the other overloads stay usable.
        let is_function = written.item.declarator.function().is_some() && !written.has(Keywords::TYPEDEF);
        if !is_function
            || self.side_of(written, self.marks_of(written)) != Side::Host
            || self.has_passed_a_limit()
        {
            self.scopes.bindings[binding.index()].declared.entity = Entity::Poisoned(error);
        }
    }

    fn with_class_noted(&self, error: Error, scope: ScopeId, at: At) -> Error {
        match self.owner_of(scope) {
            Owner::Class(class) if self.scopes[scope].is_templated => {
                error.noted(self.loc(at), || format!("in a member of `{}`", self.show_class(class)))
            }
            _ => error,
        }
    }

    /// Declares it after the pending declarations that it may repeat.
    pub fn declare_at_once(
        &mut self,
        written: Written<'a>,
        site: Site,
        head: Option<&'a syn::TemplateHead<'a>>,
    ) -> Result<()> {
        if !self.context.is_c && written.item.declarator.name.is_some_and(|name| !name.is_qualified()) {
            self.declared_in(
                self.table_of(site.scope),
                self.declared_key(written),
                Filter::Any,
                written.at(),
            );
        }
        self.declare_item(written, site, head)
    }

    pub fn declare_item(
        &mut self,
        written: Written<'a>,
        site: Site,
        head: Option<&'a syn::TemplateHead<'a>>,
    ) -> Result<()> {
        if let Some(head) = head {
            return self.declare_function_template(head, written, site);
        }
        if written.has(Keywords::TYPEDEF) {
            return self.declare_typedef(written, site);
        }
        if written.item.declarator.function().is_some() {
            return self.declare_function(written, site).map(drop);
        }
        self.declare_static_variable(written, site)
    }

    pub fn written_type(&mut self, written: Written<'a>) -> Result<Typed> {
        let base = self.specified_type(written.specifiers)?;
        self.declared_type(base, &written.item.declarator)
    }

    /// The type of a typedef or an alias.
    pub fn aliased_type(&mut self, written: Written<'a>) -> Result<Typed> {
        let Typed { ty, align } = self.written_type(written)?;
        if self.has_placeholder(ty) {
            fail!(self, written.at(), "the type of an alias cannot be deduced");
        }
        let own_align = self.alignment(written.attributes())?;
        Ok(Typed { ty, align: if own_align != 0 { own_align } else { align } })
    }

    pub fn declare_typedef(&mut self, written: Written<'a>, site: Site) -> Result<()> {
        let typed = self.aliased_type(written)?;
        let name = self.declared_key(written);
        let is_library = self.in_library();
        let earlier: SmallVec<[Binding; 2]> =
            self.scopes.all(self.table_of(site.scope), name).copied().collect();
        for earlier in earlier.into_iter().filter(|it| it.declared.is_library == is_library) {
            match earlier.declared.entity {
                Entity::Typedef(other) if other.ty == typed.ty && other.align >= typed.align => return Ok(()),
                Entity::Typedef(other) if other.ty == typed.ty => {
                    let first = self.scopes.first(self.table_of(site.scope), name);
                    self.scopes.retype(first, typed);
                    return Ok(());
                }
                Entity::Typedef(_) | Entity::Variable(_) | Entity::Overload(_) => {
                    return Err(self.conflict(name, written.at(), earlier.at));
                }
                _ => {}
            }
        }
        self.bind(site, name, Entity::Typedef(typed), written.at());
        Ok(())
    }

    #[cold]
    pub fn conflict(&self, name: DeclName, at: At, earlier: At) -> Error {
        let error = self.diagnostic(at, format!("`{}` was declared otherwise before", self.show_name(name)));
        error.note(self.loc(earlier), "the earlier declaration is here").into()
    }

    #[cold]
    pub fn redefinition(&self, name: DeclName, at: At, earlier: Loc) -> Error {
        let error = self.diagnostic(at, format!("`{}` is defined twice", self.show_name(name)));
        error.note(earlier, "the earlier declaration is here").into()
    }
}

/// Whether it is a deduction guide, or a constructor that has been made into one.
fn is_guide(written: Written) -> bool {
    written.item.declarator.function().is_some_and(|function| function.trailing_result.is_some())
}
