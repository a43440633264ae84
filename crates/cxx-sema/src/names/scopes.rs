//! Binding names, and what encloses a scope.

use crate::prelude::*;

impl<'a> Sema<'a> {
    /// The table into which a declaration in `scope` goes.
    pub fn table_of(&self, mut scope: ScopeId) -> ScopeId {
        loop {
            match self.scopes[scope].kind {
                ScopeKind::Namespace(namespace) => return self.namespace(namespace).scope,
                ScopeKind::Class(class) => return self.class(class).scope,
                ScopeKind::Template(..) => scope = self.scopes[scope].parent,
                _ => return scope,
            }
        }
    }

    /// The table of a namespace or a class. The latter has none before its definition.
    pub fn table_of_owner(&self, owner: Owner) -> ScopeId {
        match owner {
            Owner::Namespace(namespace) => self.namespace(namespace).scope,
            Owner::Class(class) => self.class(class).scope,
            Owner::Function(_) | Owner::Variable(_) => ScopeId::NONE,
        }
    }

    pub fn bind(&mut self, site: Site, name: DeclName, entity: Entity<'a>, at: At) {
        self.bind_in(self.table_of(site.scope), site, name, entity, at);
    }

    pub fn bind_in(&mut self, table: ScopeId, site: Site, name: DeclName, entity: Entity<'a>, at: At) {
        let is_library = self.scopes[site.scope].is_library;
        let (class, at) = match self.scopes[table].kind {
            ScopeKind::Class(class) => (class, at),
            // The built-in headers have no order.
            ScopeKind::Namespace(_) if is_library => (ClassId::NONE, At(0)),
            _ => (ClassId::NONE, at),
        };
        self.scopes.bind(table, name, Declared { entity, class, access: site.access, is_library }, at);
    }

    /// Binds a name in the current scope, which is local.
    #[inline]
    pub fn bind_local(&mut self, name: Name, entity: Entity<'a>, at: At) {
        if name.is_some() {
            self.scopes.bind(self.context.scope, DeclName::Identifier(name), Declared::public(entity), at);
        }
    }

    /// What a declaration in `scope` is a member of.
    pub fn owner_of(&self, scope: ScopeId) -> Owner {
        let owner = self.scopes.chain(scope).find_map(|scope| match scope.kind {
            ScopeKind::Namespace(namespace) => Some(Owner::Namespace(namespace)),
            ScopeKind::Class(class) => Some(Owner::Class(class)),
            ScopeKind::Function(function) => Some(Owner::Function(function)),
            _ => None,
        });
        owner.expect("every scope is in the global namespace")
    }

    pub fn outer(&self, owner: Owner) -> Option<Owner> {
        match owner {
            Owner::Namespace(NamespaceId::GLOBAL) => None,
            Owner::Namespace(namespace) => Some(Owner::Namespace(self[namespace].parent)),
            Owner::Class(class) => Some(self[class].owner),
            Owner::Function(function) => Some(self[function].owner),
            Owner::Variable(variable) => Some(self[variable].owner),
        }
    }

    /// The owner and those around it, from the inside out.
    pub fn owners(&self, owner: Owner) -> impl Iterator<Item = Owner> {
        std::iter::successors(Some(owner), |&owner| self.outer(owner))
    }

    pub fn namespace_around(&self, owner: Owner) -> NamespaceId {
        let namespace = self
            .owners(owner)
            .find_map(|owner| if let Owner::Namespace(id) = owner { Some(id) } else { None });
        namespace.unwrap_or(NamespaceId::GLOBAL)
    }

    /// Whether no other unit can name the members of `owner`.
    pub fn is_internal(&self, owner: Owner) -> bool {
        self.owners(owner).any(|owner| match owner {
            Owner::Namespace(namespace) => namespace != NamespaceId::GLOBAL && self[namespace].name.is_none(),
            Owner::Class(class) => self.class(class).traits.contains(Traits::INTERNAL),
            Owner::Function(function) => !matches!(self[function].linkage, Linkage::Inline | Linkage::Weak),
            Owner::Variable(variable) => !matches!(self[variable].linkage, Linkage::Inline | Linkage::Weak),
        })
    }

    /// A scope for the rest of a declaration whose name has this qualifier. It has the template parameters of `scope`.
    pub fn reentered(&mut self, scope: ScopeId, qualifier: Qualifier) -> ScopeId {
        let target = match qualifier {
            Qualifier::Namespace(namespace) => Owner::Namespace(namespace),
            Qualifier::Class(class) if self.class(class).scope.is_some() => Owner::Class(class),
            _ => return scope,
        };
        let mut base = scope;
        let mut heads = SmallVec::<[Scope; 2]>::new();
        while let ScopeKind::Template(..) = self.scopes[base].kind {
            heads.push(self.scopes[base]);
            base = self.scopes[base].parent;
        }
        let lexical = self.owner_of(base);
        let entered: SmallVec<[Owner; 4]> =
            self.owners(target).take_while(|&owner| owner != lexical).collect();
        for &owner in entered.iter().rev() {
            match owner {
                Owner::Namespace(namespace) => base = self.scopes.add(ScopeKind::Namespace(namespace), base),
                Owner::Class(class) => base = self.scopes.add(ScopeKind::Class(class), base),
                Owner::Function(_) | Owner::Variable(_) => {}
            }
        }
        for head in heads.iter().rev() {
            base = self.scopes.add(head.kind, base);
            self.scopes[base].open_depth = head.open_depth;
        }
        base
    }

    /// How many entities before this one have the same owner, name and signature.
    pub fn next_discriminator(&mut self, owner: Owner, name: Name, signature: Ty) -> u32 {
        let count = self.tables.discriminators.entry((owner, name, signature)).or_default();
        *count += 1;
        *count - 1
    }
}
