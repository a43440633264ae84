//! Namespaces.

use crate::prelude::*;

impl<'a> Sema<'a> {
    /// Gives the namespace that was added last its scopes.
    pub fn open_namespace(
        &mut self,
        namespace: NamespaceId,
        parent: ScopeId,
        library: Option<(ScopeId, &'a [u8])>,
    ) {
        let scope = self.scopes.add(ScopeKind::Namespace(namespace), parent);
        let library_scope = library.map_or(ScopeId::NONE, |(parent, _)| {
            let scope = self.scopes.add(ScopeKind::Namespace(namespace), parent);
            self.scopes[scope].is_library = true;
            scope
        });
        self.tables.namespaces.push(NamespaceInfo {
            scope,
            library_scope,
            library_path: library.map_or(&[], |library| library.1),
            hidden: ScopeId::NONE,
            inline_children: Vec::new(),
            unnamed_child: NamespaceId::NONE,
        });
    }

    pub(super) fn define_namespace(
        &mut self,
        names: &[syn::NamespaceName],
        body: At,
        mut site: Site,
        at: At,
    ) -> Result<()> {
        let ScopeKind::Namespace(mut namespace) = self.scopes[site.scope].kind else {
            fail!(self, at, "a namespace can be defined only in a namespace");
        };
        for &name in names {
            namespace = match self.existing_namespace(namespace, name.name, at) {
                Some(existing) => existing,
                None => self.new_namespace(namespace, name, site, at),
            };
            let info = self.namespace(namespace);
            site.scope = if self.in_library() { info.library_scope } else { info.scope };
        }
        self.deeper(|sema| sema.declarations(body.next(), site))
    }

    fn existing_namespace(&mut self, parent: NamespaceId, name: Name, at: At) -> Option<NamespaceId> {
        if name.is_none() {
            return Some(self.namespace(parent).unnamed_child).filter(|child| child.is_some());
        }
        let name = DeclName::Identifier(name);
        self.first_in_namespace(parent, name);
        let found = self.declared_in(self.namespace(parent).scope, name, Filter::Types, at);
        let own = found
            .iter()
            .find_map(|declared| if let Entity::Namespace(id) = declared.entity { Some(id) } else { None });
        own.or_else(|| {
            let children = self.namespace(parent).inline_children.clone();
            children.into_iter().find_map(|child| match name {
                DeclName::Identifier(name) => self.existing_namespace(child, name, at),
                _ => None,
            })
        })
    }

    fn new_namespace(
        &mut self,
        parent: NamespaceId,
        syn::NamespaceName { name, is_inline }: syn::NamespaceName,
        site: Site,
        at: At,
    ) -> NamespaceId {
        let namespace = self.program.add_namespace(Namespace { name, parent, is_inline });
        let outer = self.namespace(parent);
        let library = self.in_library().then(|| {
            let separator: &[u8] = if outer.library_path.is_empty() { b"" } else { b"::" };
            (
                outer.library_scope,
                self.keep_all(&[outer.library_path, separator, self.names.bytes(name)].concat()),
            )
        });
        self.open_namespace(namespace, outer.scope, library);
        if is_inline {
            self.namespace_mut(parent).inline_children.push(namespace);
        }
        if name.is_some() {
            self.bind(site, DeclName::Identifier(name), Entity::Namespace(namespace), at);
        } else {
            self.namespace_mut(parent).unnamed_child = namespace;
            self.add_directive(site.scope, namespace, at);
        }
        namespace
    }

    pub(super) fn add_directive(&mut self, scope: ScopeId, namespace: NamespaceId, at: At) {
        let mut table = self.table_of(scope);
        loop {
            self.scopes.note_directive(table);
            let directives = self.scopes.directives.entry(table).or_default();
            if !directives.iter().any(|directive| directive.0 == namespace) {
                directives.push((namespace, at));
            }
            // What an inline namespace sees, its parent sees too.
            match self.scopes[table].kind {
                ScopeKind::Namespace(inner) if self[inner].is_inline => {
                    table = self.namespace(self[inner].parent).scope
                }
                _ => return,
            }
        }
    }
}
