//! Qualified names.

use crate::prelude::*;

impl<'a> Sema<'a> {
    /// The name under which a declaration or a lookup files the word.
    pub fn key_of(&self, word: Word) -> DeclName {
        match word {
            Word::Identifier(name) => DeclName::Identifier(name),
            Word::Operator(operator) => DeclName::Operator(operator),
            Word::Conversion(_) => CONVERSIONS,
            Word::Literal(suffix) => DeclName::Literal(suffix),
            Word::Destructor(_) => DeclName::Destructor,
            Word::Decltype(_) => DeclName::Identifier(Name::NONE),
        }
    }

    /// What a path's qualifiers name. A class among them is completed.
    #[inline]
    pub fn qualifier(&mut self, path: &Path<'a>) -> Result<Qualifier> {
        let start = if path.is_global { Qualifier::Namespace(NamespaceId::GLOBAL) } else { Qualifier::None };
        self.qualifier_from(start, path.qualifiers)
    }

    pub fn qualifier_from(
        &mut self,
        mut qualifier: Qualifier,
        segments: &[syn::Segment<'a>],
    ) -> Result<Qualifier> {
        for segment in segments {
            let ty = match (segment.word, qualifier) {
                (Word::Decltype(operand), _) => self.decltype(operand)?,
                (_, Qualifier::Dependent(outer)) => self.dependent_member_type(outer, segment)?,
                _ => {
                    let declared = self.look_up_one(qualifier, segment, Filter::Types)?;
                    if let Entity::Namespace(namespace) = declared.entity {
                        qualifier = Qualifier::Namespace(namespace);
                        continue;
                    }
                    self.type_of_entity(declared.entity, segment)?.ty
                }
            };
            qualifier = self.type_as_qualifier(ty, segment.at)?;
        }
        Ok(qualifier)
    }

    pub fn type_as_qualifier(&mut self, ty: Ty, at: At) -> Result<Qualifier> {
        match self[ty] {
            TypeKind::Class(class) => {
                if self.class(class).progress != Progress::Running {
                    self.require_members(class, at)?;
                }
                Ok(Qualifier::Class(class))
            }
            TypeKind::Enum(id) => self.complete_enum(id, at).map(|()| Qualifier::Enum(id)),
            _ if self.is_dependent(ty) => Ok(Qualifier::Dependent(ty.plain())),
            _ => fail!(self, at, "`{}` is no class, so it has no members", self.show(ty)),
        }
    }

    /// Finds nothing if the qualifier is dependent.
    #[inline]
    pub fn look_up_in(
        &mut self,
        qualifier: Qualifier,
        name: DeclName,
        filter: Filter,
        at: At,
    ) -> Result<Found<'a>> {
        match qualifier {
            Qualifier::None => self.look_up(name, filter, at),
            Qualifier::Namespace(namespace) => self.look_up_in_namespace(namespace, name, filter, at),
            Qualifier::Class(class) => self.look_up_member(class, name, filter, at),
            Qualifier::Enum(id) => {
                Ok(self.declared_in(self.tables.enum_scopes[id.index()], name, filter, at))
            }
            Qualifier::Dependent(_) => Ok(Found::new()),
        }
    }

    #[inline]
    pub fn look_up_path(&mut self, path: &Path<'a>, filter: Filter) -> Result<(Qualifier, Found<'a>)> {
        let qualifier = self.qualifier(path)?;
        Ok((qualifier, self.look_up_in(qualifier, self.key_of(path.last.word), filter, path.last.at)?))
    }

    /// The one accessible entity that a segment names.
    pub fn look_up_one(
        &mut self,
        qualifier: Qualifier,
        segment: &syn::Segment<'a>,
        filter: Filter,
    ) -> Result<Declared<'a>> {
        let name = self.key_of(segment.word);
        let Some(&declared) = self.look_up_in(qualifier, name, filter, segment.at)?.first() else {
            return Err(self.undeclared(qualifier, name, segment.at));
        };
        self.check_access(&declared, self.naming_class(qualifier, &declared), name, segment.at)?;
        Ok(declared)
    }

    /// The class through which a member is named, or none for what is no member.
    pub fn naming_class(&self, qualifier: Qualifier, declared: &Declared) -> ClassId {
        match qualifier {
            _ if declared.class.is_none() => ClassId::NONE,
            Qualifier::Class(class) => class,
            _ => {
                let around = self.scopes.chain(self.context.scope).find_map(|scope| match scope.kind {
                    ScopeKind::Class(class)
                        if class == declared.class || self.derives(class, declared.class) =>
                    {
                        Some(class)
                    }
                    _ => None,
                });
                around.unwrap_or(declared.class)
            }
        }
    }

    pub fn named_namespace(&mut self, path: &Path<'a>) -> Result<NamespaceId> {
        let qualifier = self.qualifier(path)?;
        match self.look_up_one(qualifier, &path.last, Filter::Types)?.entity {
            Entity::Namespace(namespace) => Ok(namespace),
            _ => fail!(self, path.last.at, "this is no namespace"),
        }
    }
}
