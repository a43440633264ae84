//! Unqualified lookup, and lookup in namespaces.

use crate::prelude::*;

/// What one lookup looks for, and what it may see.
#[derive(Clone, Copy)]
pub struct Search {
    pub name: DeclName,
    pub filter: Filter,
    pub at: At,
    /// Declarations after this token are hidden.
    pub horizon: At,
    /// The built-in headers do not see the program's names.
    pub only_library: bool,
}

impl Search {
    pub fn everywhere(name: DeclName, filter: Filter, at: At) -> Self {
        Self { name, filter, at, horizon: At::NONE, only_library: false }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    Everything,
    NoMembers,
    NoNamespaces,
}

/// A namespace that a using-directive names, and the one in which its members seem to be.
type Nominated = SmallVec<[(NamespaceId, NamespaceId); 4]>;

impl<'a> Sema<'a> {
    pub(super) fn search(&self, name: DeclName, filter: Filter, at: At) -> Search {
        Search { name, filter, at, horizon: at, only_library: self.in_library() }
    }

    fn passes(&self, entity: Entity<'a>, filter: Filter) -> bool {
        match (entity, filter) {
            (Entity::Gone, _) => false,
            (Entity::Tag(_), Filter::Any) => !self.context.is_c,
            (_, Filter::Any) | (Entity::Poisoned(_) | Entity::MemberOf(_) | Entity::Synonym(..), _) => true,
            (Entity::Pending(id), _) => {
                let is_type = self.tables.pendings[id.index()].written.has(Keywords::TYPEDEF);
                is_type != (filter == Filter::Functions) && !(filter == Filter::Tags && self.context.is_c)
            }
            (Entity::Overload(_), _) | (_, Filter::Functions) => {
                matches!((entity, filter), (Entity::Overload(_), Filter::Functions))
            }
            (Entity::Typedef(_), Filter::Tags) => !self.context.is_c,
            (Entity::Tag(_), Filter::Types) => !self.context.is_c,
            (Entity::Tag(_) | Entity::Typedef(_), _) | (Entity::Namespace(_), Filter::Types) => true,
            (Entity::Template(template), _) => self[template].kind != TemplateKind::Variable,
            (Entity::Argument(_, parameter), _) => {
                !matches!(parameter.kind, syn::TemplateParameterKind::Value(_))
            }
            _ => false,
        }
    }

    /// Adds the bindings from `first` on, and analyses those that are pending.
    #[inline]
    pub(super) fn collect(&mut self, first: BindingId, search: Search, found: &mut Found<'a>) {
        let mut id = first;
        while id.is_some() {
            let Binding { declared, at, .. } = self.scopes.bindings[id.index()];
            if at <= search.horizon
                && (declared.is_library || !search.only_library)
                && self.passes(declared.entity, search.filter)
            {
                if let Entity::Pending(_) = declared.entity {
                    self.force(id, search.at);
                } else if !found.iter().any(|known| known.entity.is_same(&declared.entity)) {
                    found.push(declared);
                }
            }
            id = self.scopes.bindings[id.index()].next;
        }
    }

    /// Everything that a table has under a name, wherever it is declared.
    pub fn declared_in(&mut self, table: ScopeId, name: DeclName, filter: Filter, at: At) -> Found<'a> {
        let mut found = Found::new();
        if table.is_some() {
            self.collect(self.scopes.first(table, name), Search::everywhere(name, filter, at), &mut found);
        }
        found
    }

    /// Leaves one entity, or overloads.
    #[inline]
    pub(super) fn settle(&mut self, found: &mut Found<'a>, search: Search) -> Result<()> {
        match found[..] {
            [Declared { entity: Entity::Poisoned(error), .. }] => Err(self.used_poison(error, search)),
            [] | [_] => Ok(()),
            _ => self.settle_several(found, search),
        }
    }

    #[cold]
    fn used_poison(&self, error: ErrorId, search: Search) -> Error {
        if !self[error].loc.is_some() {
            return Error::Hard(Box::new(Diagnostic { loc: self.loc(search.at), ..self[error].clone() }));
        }
        self.deferred(error)
            .noted(self.loc(search.at), || format!("`{}` is needed here", self.show_name(search.name)))
    }

    fn settle_several(&mut self, found: &mut Found<'a>, search: Search) -> Result<()> {
        if found.iter().all(|declared| declared.overload().is_some()) {
            return Ok(());
        }
        // A declaration of a builtin, such as the usual one of `printf`, adds nothing to it.
        if let Some(&builtin) = found.iter().find(|declared| matches!(declared.entity, Entity::Builtin(_))) {
            let is_bare = |declared: &Declared| match declared.entity {
                Entity::Overload(Overload::Function(function)) => {
                    matches!(self.function(function).origin, Origin::Undefined)
                }
                entity => matches!(entity, Entity::Builtin(_)),
            };
            if found.iter().all(is_bare) {
                *found = smallvec![builtin];
            } else {
                found.retain(|declared| !matches!(declared.entity, Entity::Builtin(_)));
            }
        }
        let has = |test: fn(&Declared) -> bool, found: &Found| found.iter().any(test);
        let is_function = |declared: &Declared| declared.overload().is_some();
        let has_own_function = has(|it| !it.is_library && it.overload().is_some(), found);
        if has(|it| !it.is_library, found) {
            found.retain(|declared| !declared.is_library || (has_own_function && is_function(declared)));
        }
        if has(|it| !matches!(it.entity, Entity::Tag(_)), found) {
            found.retain(|declared| !matches!(declared.entity, Entity::Tag(_)));
        }
        if let Some(&Declared { entity: Entity::Poisoned(error), .. }) =
            found.iter().find(|it| matches!(it.entity, Entity::Poisoned(_)))
        {
            return Err(self.used_poison(error, search));
        }
        if found.len() > 1 && !found.iter().all(is_function) {
            fail!(self, search.at, "the name `{}` is ambiguous", self.show_name(search.name));
        }
        Ok(())
    }

    /// Looks up a name that has no qualifier.
    pub fn look_up(&mut self, name: DeclName, filter: Filter, at: At) -> Result<Found<'a>> {
        self.look_up_from(self.search(name, filter, at), Reach::Everything)
    }

    /// The same for an operator in an expression, which ignores members.
    pub fn look_up_operator(&mut self, name: DeclName, at: At) -> Result<Found<'a>> {
        self.look_up_from(self.search(name, Filter::Functions, at), Reach::NoMembers)
    }

    /// The same, but only in the functions and classes around. What it cannot find is nothing.
    pub fn look_up_nearby(&mut self, name: Name, at: At) -> Found<'a> {
        let search = self.search(DeclName::Identifier(name), Filter::Any, at);
        self.attempt(|sema| sema.look_up_from(search, Reach::NoNamespaces)).ok().flatten().unwrap_or_default()
    }

    fn look_up_from(&mut self, search: Search, reach: Reach) -> Result<Found<'a>> {
        let mut found = Found::new();
        let mut nominated = Nominated::new();
        let mut sees_whole_classes = false;
        let mut id = self.context.scope;
        while id.is_some() {
            let scope = self.scopes[id];
            match scope.kind {
                ScopeKind::Template(parameters, args) => {
                    let named = parameters
                        .iter()
                        .zip(args)
                        .find(|(parameter, _)| DeclName::Identifier(parameter.name) == search.name);
                    let entity = named.map(|(parameter, &arg)| Entity::Argument(arg, parameter));
                    found.extend(
                        entity.filter(|&entity| self.passes(entity, search.filter)).map(Declared::public),
                    );
                }
                ScopeKind::Class(class) if reach != Reach::NoMembers => {
                    let horizon = if sees_whole_classes { At::NONE } else { search.horizon };
                    found =
                        self.members_named(class, Search { horizon, only_library: false, ..search }, true)?;
                }
                ScopeKind::Class(_) => {}
                ScopeKind::Namespace(_) if reach == Reach::NoNamespaces => break,
                ScopeKind::Namespace(namespace) => {
                    self.nominate(self.namespace(namespace).scope, namespace, search, &mut nominated);
                    self.collect_in_namespace(namespace, search, &mut found);
                    for &(other, _) in nominated.iter().filter(|nominated| nominated.1 == namespace) {
                        self.collect_in_namespace(other, search, &mut found);
                    }
                }
                kind => {
                    sees_whole_classes |= matches!(kind, ScopeKind::Function(_) | ScopeKind::Block);
                    if scope.has_directives {
                        self.nominate(id, self.namespace_around(self.owner_of(id)), search, &mut nominated);
                    }
                    self.collect(
                        self.scopes.first(id, search.name),
                        Search { only_library: false, ..search },
                        &mut found,
                    );
                }
            }
            if let Some(first) = found.first() {
                self.context.uses_parameters |=
                    scope.is_templated && (first.class.is_none() || self.is_templated_class(first.class));
                break;
            }
            id = self.scopes.next_for(id, search.name);
        }
        self.settle(&mut found, search)?;
        Ok(found)
    }

    fn is_templated_class(&self, class: ClassId) -> bool {
        self.scopes[self.class(class).scope].is_templated
    }

    fn directives(&self, table: ScopeId, search: Search) -> impl Iterator<Item = NamespaceId> {
        let all = self.scopes.directives.get(&table).filter(|_| !search.only_library);
        all.into_iter()
            .flatten()
            .filter(move |directive| directive.1 <= search.horizon)
            .map(|directive| directive.0)
    }

    /// Adds the namespaces that the directives of a table name, and those that theirs name.
    #[inline]
    fn nominate(&self, table: ScopeId, around: NamespaceId, search: Search, nominated: &mut Nominated) {
        if !self.scopes[table].has_directives {
            return;
        }
        let mut waiting: SmallVec<[NamespaceId; 4]> = self.directives(table, search).collect();
        while let Some(namespace) = waiting.pop() {
            if nominated.iter().any(|known| known.0 == namespace) {
                continue;
            }
            let encloses =
                |&owner: &Owner| self.owners(Owner::Namespace(namespace)).any(|other| other == owner);
            let common = self.owners(Owner::Namespace(around)).find(encloses);
            nominated
                .push((namespace, common.map_or(NamespaceId::GLOBAL, |owner| self.namespace_around(owner))));
            waiting.extend(self.directives(self.namespace(namespace).scope, search));
        }
    }

    /// Adds what a namespace and its inline namespaces declare.
    pub(super) fn collect_in_namespace(
        &mut self,
        namespace: NamespaceId,
        search: Search,
        found: &mut Found<'a>,
    ) {
        let first = self.first_in_namespace(namespace, search.name);
        self.collect(first, search, found);
        for index in 0..self.namespace(namespace).inline_children.len() {
            let child = self.namespace(namespace).inline_children[index];
            self.deeper(|sema| sema.collect_in_namespace(child, search, found));
        }
    }

    pub fn look_up_in_namespace(
        &mut self,
        namespace: NamespaceId,
        name: DeclName,
        filter: Filter,
        at: At,
    ) -> Result<Found<'a>> {
        self.search_namespace(namespace, self.search(name, filter, at))
    }

    /// The same, with no regard for where the name is declared.
    pub fn look_up_anywhere_in(
        &mut self,
        namespace: NamespaceId,
        name: DeclName,
        filter: Filter,
        at: At,
    ) -> Result<Found<'a>> {
        self.search_namespace(namespace, Search::everywhere(name, filter, at))
    }

    fn search_namespace(&mut self, namespace: NamespaceId, search: Search) -> Result<Found<'a>> {
        let mut found = Found::new();
        let mut visited: SmallVec<[NamespaceId; 4]> = smallvec![namespace];
        let mut next = 0;
        while let Some(&namespace) = visited.get(next) {
            next += 1;
            let count = found.len();
            self.collect_in_namespace(namespace, search, &mut found);
            if found.len() > count {
                continue;
            }
            let info = self.namespace(namespace);
            for other in self.directives(info.scope, search).chain(info.inline_children.iter().copied()) {
                if !visited.contains(&other) {
                    visited.push(other);
                }
            }
        }
        self.settle(&mut found, search)?;
        Ok(found)
    }

    #[cold]
    pub fn undeclared(&mut self, qualifier: Qualifier, name: DeclName, at: At) -> Error {
        // No substitution can make a name appear in a namespace.
        if self.context.is_quiet && matches!(qualifier, Qualifier::Class(_) | Qualifier::Enum(_)) {
            return Error::Soft;
        }
        let shown = self.show_name(name);
        let owner = match qualifier {
            Qualifier::Namespace(namespace) if namespace != NamespaceId::GLOBAL => {
                self.show_namespace(namespace)
            }
            Qualifier::Class(class) => self.show_class(class),
            Qualifier::Enum(id) => self.spelled(self[id].name).into(),
            _ => {
                let mut error = self.diagnostic(at, format!("unknown name `{shown}`"));
                if let Some(similar) = self.similar_name(&shown) {
                    error = error.note(Loc::NONE, format!("did you mean `{similar}`?"));
                }
                return error.into();
            }
        };
        self.diagnostic(at, format!("`{owner}` has no member `{shown}`")).into()
    }

    /// It takes long, and most errors of headers and of host code are never shown.
    fn similar_name(&self, wanted: &str) -> Option<String> {
        if self.context.function.is_none() || self.context.is_tolerant || self.context.is_quiet {
            return None;
        }
        let mut tables = Vec::new();
        let mut scope = self.context.scope;
        while scope.is_some() {
            tables.push(self.table_of(scope));
            scope = self.scopes[scope].parent;
        }
        let own = self
            .scopes
            .identifiers(|scope| tables.contains(&scope))
            .map(|name| self.spelled(name).into_owned());
        own.chain(self.settings.library.names().map(String::from))
            .filter(|name| name != wanted && name.len().abs_diff(wanted.len()) <= 2)
            .map(|name| (strsim::osa_distance(&name, wanted), name))
            .filter(|(distance, _)| distance * 3 <= wanted.len())
            .min()
            .map(|(_, name)| name)
    }
}
