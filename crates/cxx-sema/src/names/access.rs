//! Access control.

use crate::prelude::*;

impl<'a> Sema<'a> {
    /// Fails unless the current scope may name this member through `naming_class`.
    #[inline]
    pub fn check_access(
        &mut self,
        declared: &Declared,
        naming_class: ClassId,
        name: DeclName,
        at: At,
    ) -> Result<()> {
        if declared.class.is_none() || (declared.access == Access::Public && declared.class == naming_class) {
            return Ok(());
        }
        let naming_class = if naming_class.is_some() { naming_class } else { declared.class };
        if self.context.ignores_access || self.is_accessible(naming_class, declared.class, declared.access) {
            return Ok(());
        }
        let kind = if declared.access == Access::Protected { "protected" } else { "private" };
        let class = if declared.access == Access::Public { naming_class } else { declared.class };
        fail!(self, at, "`{}` is a {kind} member of `{}`", self.show_name(name), self.show_class(class))
    }

    /// A derived class may use a protected member only in objects of its own kind.
    pub fn check_protected_object(
        &mut self,
        declared: &Declared,
        object: ExprId,
        name: DeclName,
        at: At,
    ) -> Result<()> {
        let Some(class) = (object.is_some() && declared.access == Access::Protected)
            .then(|| self.class_of(self[object].ty))
            .flatten()
        else {
            return Ok(());
        };
        let mut between = vec![class];
        while let Some(class) = between.pop() {
            if self.context.ignores_access || self.is_privileged(class, Access::Private) {
                return Ok(());
            }
            between
                .extend(self[class].bases.iter().map(|base| base.class).filter(|_| class != declared.class));
        }
        fail!(
            self,
            at,
            "`{}` is protected, so it cannot be used in an object of `{}`",
            self.show_name(name),
            self.show_class(class)
        )
    }

    pub fn check_base_access(&mut self, derived: ClassId, base: ClassId, at: At) -> Result<()> {
        if !self.context.ignores_access && !self.is_accessible(derived, base, Access::Public) {
            fail!(
                self,
                at,
                "`{}` is a base of `{}` that cannot be accessed here",
                self.show_class(base),
                self.show_class(derived)
            );
        }
        Ok(())
    }

    /// Whether a member of `owner` with this access can be named through `naming`.
    fn is_accessible(&mut self, naming: ClassId, owner: ClassId, access: Access) -> bool {
        self.access_through(naming, owner, access) == Some(Access::Public)
    }

    /// The best access that the member has as one of `class`. What the current scope may use counts as public.
    fn access_through(&mut self, class: ClassId, owner: ClassId, access: Access) -> Option<Access> {
        let mut best = (class == owner).then_some(access);
        for index in 0..if class == owner { 0 } else { self[class].bases.len() } {
            let base = self[class].bases[index];
            let inherited = self.deeper(|sema| sema.access_through(base.class, owner, access));
            if let Some(inherited) = inherited.filter(|&inherited| inherited != Access::Private) {
                let through = inherited.max(base.access);
                best = Some(best.map_or(through, |best| best.min(through)));
            }
        }
        match best? {
            Access::Public => best,
            access if self.is_privileged(class, access) => Some(Access::Public),
            _ => best,
        }
    }

    fn is_privileged(&mut self, class: ClassId, access: Access) -> bool {
        let mut classes = SmallVec::<[ClassId; 4]>::new();
        let mut names = SmallVec::<[DeclName; 4]>::new();
        for scope in self.scopes.chain(self.context.scope) {
            match scope.kind {
                ScopeKind::Class(around) => {
                    classes.push(around);
                    names.push(DeclName::Identifier(self[around].name));
                }
                ScopeKind::Function(function) => names.push(self[function].name),
                _ => {}
            }
        }
        names.extend(self.tables.substitutions.last().map(|&(template, _)| self[template].name));
        if classes
            .iter()
            .any(|&around| around == class || (access == Access::Protected && self.derives(around, class)))
        {
            return true;
        }
        self.befriends(class, &classes, &names)
    }

    fn befriends(&mut self, class: ClassId, classes: &[ClassId], names: &[DeclName]) -> bool {
        (0..self.class(class).friends.len()).any(|index| match self.class(class).friends[index] {
            Friend::Named(CONVERSIONS) => names.iter().any(|name| matches!(name, DeclName::Conversion(_))),
            Friend::Named(name) => names.contains(&name),
            Friend::Type(specifiers) => {
                let context =
                    Context { is_quiet: true, ignores_access: true, ..self.fresh(self.class(class).scope) };
                let friend = self.within(context, |sema| sema.specified_type(specifiers));
                friend
                    .ok()
                    .and_then(|friend| self.class_of(friend.ty))
                    .is_some_and(|friend| classes.contains(&friend))
            }
        })
    }
}
