//! Using-declarations.

use crate::prelude::*;

impl<'a> Sema<'a> {
    pub(super) fn declare_using(&mut self, declarator: &syn::UsingDeclarator<'a>, site: Site) -> Result<()> {
        let path = declarator.name;
        if declarator.is_expansion {
            return self.expand(path.last.at, |sema| sema.use_name(path, site)).map(drop);
        }
        self.use_name(path, site)
    }

    fn use_name(&mut self, path: &'a Path<'a>, site: Site) -> Result<()> {
        let at = path.last.at;
        let name = self.key_of(path.last.word);
        let qualifier = self.qualifier(path)?;
        let class =
            if let ScopeKind::Class(class) = self.scopes[site.scope].kind { Some(class) } else { None };
        if let (Some(class), Qualifier::Class(base)) = (class, qualifier) {
            let previous = path.qualifiers.last().and_then(|segment| segment.identifier());
            if [previous, Some(self[base].name)].contains(&path.last.identifier())
                && path.last.identifier().is_some()
            {
                self.class_mut(class).inherited.push(base);
                self.class_mut(class).traits |= Traits::PROVIDED_CONSTRUCTOR;
                return Ok(());
            }
            if name == CONVERSIONS {
                return Ok(());
            }
        }
        let found = self.look_up_in(qualifier, name, Filter::Any, at)?;
        if found.is_empty() {
            return Err(self.undeclared(qualifier, name, at));
        }
        for declared in found {
            let table = self.table_of(site.scope);
            // What the built-in headers declare stays theirs, so that the program's own declarations still win.
            let is_library = self.in_library() || (declared.is_library && class.is_none());
            let declared = Declared {
                class: class.unwrap_or(ClassId::NONE),
                access: site.access,
                is_library,
                ..declared
            };
            let at = if self.in_library() && matches!(self.scopes[table].kind, ScopeKind::Namespace(_)) {
                At(0)
            } else {
                at
            };
            self.scopes.bind(table, name, declared, at);
        }
        Ok(())
    }

    pub(super) fn use_enumerators(&mut self, path: &'a Path<'a>, site: Site) -> Result<()> {
        let ty = self.named_type(path)?.ty;
        let Qualifier::Enum(id) = self.type_as_qualifier(ty, path.last.at)? else {
            fail!(self, path.last.at, "this is no enumeration")
        };
        for index in 0..self[id].enumerators.len() {
            self.bind(
                site,
                DeclName::Identifier(self[id].enumerators[index].0),
                Entity::Enumerator(id, index as u32),
                path.last.at,
            );
        }
        Ok(())
    }
}
