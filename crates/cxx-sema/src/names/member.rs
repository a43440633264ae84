//! Lookup in a class and its bases.

use super::lookup::Search;
use crate::prelude::*;

impl<'a> Sema<'a> {
    /// The class is complete, or is being defined.
    pub fn look_up_member(
        &mut self,
        class: ClassId,
        name: DeclName,
        filter: Filter,
        at: At,
    ) -> Result<Found<'a>> {
        let key = if let DeclName::Conversion(_) = name { CONVERSIONS } else { name };
        if key == CONVERSIONS {
            return self.conversion_functions(class, at);
        }
        let search = Search::everywhere(key, filter, at);
        let mut found = self.members_named(class, search, false)?;
        self.settle(&mut found, search)?;
        Ok(found)
    }

    pub(super) fn members_named(
        &mut self,
        class: ClassId,
        search: Search,
        skips_dependent_bases: bool,
    ) -> Result<Found<'a>> {
        let mut found = Found::new();
        if !matches!(search.name, DeclName::Identifier(_)) {
            self.declare_implicit_members(class, search.name)?;
        }
        self.collect(self.scopes.first(self.class(class).scope, search.name), search, &mut found);
        if !found.is_empty() || matches!(search.name, DeclName::Constructor | DeclName::Destructor) {
            return Ok(found);
        }
        for index in 0..self[class].bases.len() {
            let base = self[class].bases[index].class;
            if skips_dependent_bases && self.class(class).dependent_bases.contains(&base) {
                continue;
            }
            let inherited =
                self.deeper(|sema| sema.members_named(base, Search { horizon: At::NONE, ..search }, false))?;
            let (Some(old), Some(new)) = (found.first(), inherited.first()) else {
                found.extend(inherited);
                continue;
            };
            if old.class == new.class || old.entity.is_same(&new.entity) || self.hides(old.class, new.class) {
                continue;
            }
            if self.hides(new.class, old.class) {
                found = inherited;
            } else if !self.are_names_of_one_template(old.entity, new.entity) {
                fail!(
                    self,
                    search.at,
                    "`{}` is ambiguous: it is a member of both `{}` and `{}`",
                    self.show_name(search.name),
                    self.show_class(old.class),
                    self.show_class(new.class)
                );
            }
        }
        Ok(found)
    }

    /// A member hides one of a virtual base, on whatever path that is reached.
    fn hides(&self, derived: ClassId, base: ClassId) -> bool {
        self[derived]
            .layout
            .virtual_bases
            .iter()
            .any(|&(virtual_base, _)| virtual_base == base || self.derives(virtual_base, base))
    }

    fn are_names_of_one_template(&self, a: Entity, b: Entity) -> bool {
        let template = |entity| match entity {
            Entity::Tag(ty) => Some(self[self.class_of(ty)?].specialisation?.template),
            _ => None,
        };
        template(a).is_some() && template(a) == template(b)
    }

    /// Those of the class, and those of its bases that it does not hide.
    pub fn conversion_functions(&mut self, class: ClassId, at: At) -> Result<Found<'a>> {
        if !self.class(class).traits.contains(Traits::CONVERSIONS) {
            return Ok(Found::new());
        }
        self.declare_implicit_members(class, CONVERSIONS)?;
        let mut found = self.declared_in(self.class(class).scope, CONVERSIONS, Filter::Any, at);
        self.settle(&mut found, Search::everywhere(CONVERSIONS, Filter::Any, at))?;
        let own_count = found.len();
        for index in 0..self[class].bases.len() {
            let base = self[class].bases[index].class;
            for inherited in self.deeper(|sema| sema.conversion_functions(base, at))? {
                let name = self.name_of(&inherited);
                let is_hidden = found[..own_count].iter().any(|own| self.name_of(own) == name);
                if !is_hidden && !found.iter().any(|known| known.entity.is_same(&inherited.entity)) {
                    found.push(inherited);
                }
            }
        }
        Ok(found)
    }

    fn name_of(&self, declared: &Declared) -> Option<DeclName> {
        declared.overload().map(|overload| match overload {
            Overload::Function(function) => self[function].name,
            Overload::Template(template) => self[template].name,
        })
    }

    /// The constructors of a complete class, with those that it inherits.
    pub fn constructors(&mut self, class: ClassId, at: At) -> Result<Found<'a>> {
        let mut found = self.look_up_member(class, DeclName::Constructor, Filter::Any, at)?;
        for index in 0..self.class(class).inherited.len() {
            let base = self.class(class).inherited[index];
            found.extend(self.deeper(|sema| sema.constructors(base, at))?);
        }
        Ok(found)
    }
}
