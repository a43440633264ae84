//! Pack expansions.
//!
//! Nothing walks a pattern to find its packs. The pattern is analysed for the first element, and the first pack that it
//! names tells how many more there are.

use crate::prelude::*;

/// Each result, and whether it stands for any number of elements.
pub type Expanded<T> = SmallVec<[(T, bool); 4]>;

impl<'a> Sema<'a> {
    pub fn expand<T>(&mut self, at: At, element: impl FnMut(&mut Self) -> Result<T>) -> Result<Expanded<T>> {
        self.expand_if_pack(element)?.ok_or_else(|| error!(self, at, "this expansion names no pack"))
    }

    /// None if the pattern names no pack.
    pub fn expand_if_pack<T>(
        &mut self,
        mut element: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Option<Expanded<T>>> {
        let outer = self.context.expansion;
        let result = self.expand_elements(&mut element);
        self.context.expansion = outer;
        result
    }

    fn expand_elements<T>(
        &mut self,
        element: &mut dyn FnMut(&mut Self) -> Result<T>,
    ) -> Result<Option<Expanded<T>>> {
        let mut expansion = Expansion::default();
        if self.in_pattern() {
            let was_dependent = self.context.is_dependent;
            self.context.expansion = Some(expansion);
            let pattern = element(self)?;
            if self.context.expansion.is_some_and(|expansion| expansion.is_open) {
                return Ok(Some(smallvec![(pattern, true)]));
            }
            self.context.is_dependent = was_dependent;
        }
        let mut results = Expanded::new();
        loop {
            self.context.expansion =
                Some(Expansion { index: Some(results.len()), is_open: false, ..expansion });
            let result = match element(self) {
                Err(Error::EmptyPack) => return Ok(Some(results)),
                result => result?,
            };
            expansion = self.context.expansion.unwrap_or_default();
            results.push((result, expansion.is_open));
            match expansion.length {
                None => return Ok(None),
                Some(length) if length == results.len() => return Ok(Some(results)),
                Some(_) => {}
            }
        }
    }

    /// `arg...`.
    pub fn expansion_of(&mut self, arg: Arg) -> Arg {
        match arg {
            Arg::Type(ty) => Arg::Type(self.program.ty(TypeKind::Expansion(ty))),
            Arg::DependentTemplate(ty) => Arg::DependentTemplate(self.program.ty(TypeKind::Expansion(ty))),
            Arg::Term(term) => Arg::Term(self.program.term(Term::Expansion(term))),
            _ => arg,
        }
    }

    /// The pattern, if the argument is an expansion.
    pub fn expanded_pattern(&self, arg: Arg) -> Option<Arg> {
        let pattern = |ty| if let TypeKind::Expansion(pattern) = self[ty] { Some(pattern) } else { None };
        match arg {
            Arg::Type(ty) => pattern(ty).map(Arg::Type),
            Arg::DependentTemplate(ty) => pattern(ty).map(Arg::DependentTemplate),
            Arg::Term(term) => {
                if let Term::Expansion(pattern) = self[term] {
                    Some(Arg::Term(pattern))
                } else {
                    None
                }
            }
            _ => None,
        }
    }

    /// How many elements a pack has, or none if the entity is no pack.
    pub fn pack_length(&self, entity: Entity) -> Option<usize> {
        match entity {
            Entity::Argument(Arg::Pack(elements), _) => Some(self[elements].len()),
            Entity::Pack(elements) => Some(elements.len()),
            _ => None,
        }
    }

    /// An element of a pack, and whether it stands for any number of them.
    pub fn element_of_pack(&self, pack: Entity<'a>, index: usize) -> (Entity<'a>, bool) {
        match pack {
            Entity::Argument(Arg::Pack(elements), parameter) => {
                let pattern = self.expanded_pattern(self[elements][index]);
                (Entity::Argument(pattern.unwrap_or(self[elements][index]), parameter), pattern.is_some())
            }
            Entity::Pack(elements) => match elements[index] {
                Entity::Parameter(number, ty) => match self[ty] {
                    TypeKind::Expansion(pattern) => (Entity::Parameter(number, pattern), true),
                    _ => (elements[index], false),
                },
                element => (element, false),
            },
            _ => (pack, false),
        }
    }

    /// The element that the expansion under way has reached, or the entity itself if it is no pack.
    #[inline]
    pub fn pack_element(&mut self, entity: Entity<'a>, at: At) -> Result<Entity<'a>> {
        match self.pack_length(entity) {
            None => Ok(entity),
            Some(length) => self.current_element(entity, length, at),
        }
    }

    fn current_element(&mut self, pack: Entity<'a>, length: usize, at: At) -> Result<Entity<'a>> {
        let Some(mut expansion) = self.context.expansion else {
            fail!(self, at, "this pack is not expanded")
        };
        let index = match expansion.index {
            None if length == 1 && self.element_of_pack(pack, 0).1 => 0,
            None => return Ok(self.opaque_element(pack)),
            Some(_) if expansion.length.is_some_and(|other| other != length) => {
                fail!(self, at, "the packs of this expansion differ in length")
            }
            Some(_) if length == 0 => return Err(Error::EmptyPack),
            Some(index) => index,
        };
        let (element, is_open) = self.element_of_pack(pack, index);
        expansion.length = Some(length);
        expansion.is_open |= is_open;
        self.context.expansion = Some(expansion);
        Ok(element)
    }

    /// Stands for the elements of a known pack, in a pattern that also has a pack that is not known yet.
    fn opaque_element(&mut self, pack: Entity<'a>) -> Entity<'a> {
        let name = if let Entity::Argument(_, parameter) = pack { parameter.name } else { Name::NONE };
        let term = self.program.term(Term::Other(name));
        let ty = self.program.ty(TypeKind::Decltype(term));
        let Entity::Argument(_, parameter) = pack else { return Entity::Parameter(0, ty) };
        let arg = match parameter.kind {
            syn::TemplateParameterKind::Type(_) => Arg::Type(ty),
            syn::TemplateParameterKind::Value(_) => Arg::Term(term),
            syn::TemplateParameterKind::Template(_) => Arg::DependentTemplate(ty),
        };
        Entity::Argument(arg, parameter)
    }
}
