//! Enumerations.

use crate::prelude::*;

/// The first of these that holds all values is the underlying type, or the promoted one.
const CANDIDATES: [Scalar; 5] = [Scalar::Int, Scalar::UInt, Scalar::Long, Scalar::ULong, Scalar::Int128];
const PACKED_CANDIDATES: [Scalar; 4] = [Scalar::SChar, Scalar::UChar, Scalar::Short, Scalar::UShort];

impl<'a> Sema<'a> {
    pub fn enum_specifier(&mut self, specifier: &'a syn::EnumSpecifier<'a>, site: Site) -> Result<Ty> {
        let at = specifier.at;
        let only_names = specifier.body.is_none() && specifier.underlying.is_none() && !specifier.is_scoped;
        let site = self.site_of_tag(site);
        let existing = match specifier.name {
            Some(path) if only_names || path.is_qualified() => {
                let qualifier =
                    self.adjusted(|context| context.ignores_access = true, |sema| sema.qualifier(path))?;
                if let Qualifier::Dependent(outer) = qualifier {
                    return self.dependent_member_type(outer, &path.last);
                }
                let found =
                    self.look_up_in(qualifier, self.key_of(path.last.word), Filter::Tags, path.last.at)?;
                let Some(declared) = found.first() else {
                    return Err(self.undeclared(qualifier, self.key_of(path.last.word), path.last.at));
                };
                Some(self.type_of_entity(declared.entity, &path.last)?.ty)
            }
            Some(path) => self.own_tag(site, self.key_of(path.last.word)),
            None => None,
        };
        let id = match existing {
            Some(ty) => {
                self.enum_of(ty).ok_or_else(|| error!(self, at, "`{}` is no enumeration", self.show(ty)))?
            }
            None => self.new_enum(specifier, site)?,
        };
        if let Some(body) = specifier.body {
            self.define_enum(id, specifier, body, site)?;
        }
        Ok(self.program.ty(TypeKind::Enum(id)))
    }

    fn new_enum(&mut self, specifier: &'a syn::EnumSpecifier<'a>, site: Site) -> Result<EnumId> {
        let mut underlying = Scalar::Int;
        if let Some(specifiers) = specifier.underlying {
            let ty = self.specified_type(specifiers)?.ty;
            let integer = ty.scalar().filter(|scalar| !scalar.is_float());
            underlying = integer
                .ok_or_else(|| error!(self, specifiers.at, "`{}` is no integer type", self.show(ty)))?;
        }
        let name = specifier.name.and_then(|path| path.last.identifier()).unwrap_or(Name::NONE);
        let owner = self.owner_of(site.scope);
        let discriminator = self.tag_discriminator(owner, name);
        let id = self.program.add_enum(Enum {
            name,
            owner,
            loc: self.loc(specifier.at),
            discriminator,
            underlying,
            promoted: underlying.promoted(),
            is_scoped: specifier.is_scoped,
            has_fixed_type: specifier.is_scoped || specifier.underlying.is_some(),
            enumerators: Vec::new(),
        });
        self.tables.enum_scopes.push(ScopeId::NONE);
        if name.is_some() {
            let ty = self.program.ty(TypeKind::Enum(id));
            self.bind(site, DeclName::Identifier(name), Entity::Tag(ty), specifier.at);
        }
        Ok(id)
    }

    fn define_enum(
        &mut self,
        id: EnumId,
        specifier: &'a syn::EnumSpecifier<'a>,
        body: At,
        mut site: Site,
    ) -> Result<()> {
        if self.tables.enum_scopes[id.index()].is_some() {
            return Err(self.redefinition(DeclName::Identifier(self[id].name), specifier.at, self[id].loc));
        }
        if let Some(path) = specifier.name.filter(|path| path.is_qualified()) {
            let qualifier = self.qualifier(path)?;
            site.scope = self.reentered(site.scope, qualifier);
        }
        let scope = self.scopes.add(ScopeKind::Table, site.scope);
        self.tables.enum_scopes[id.index()] = scope;
        self.tables.open_enums.push((id, Vec::new()));
        let result = self.in_scope(scope, |sema| sema.enumerators(id, body.next(), site));
        self.tables.open_enums.pop();
        if !self[id].has_fixed_type {
            self.choose_enum_types(id, self.marks(specifier.attributes).contains(Marks::PACKED));
        }
        result
    }

    fn enumerators(&mut self, id: EnumId, mut at: At, site: Site) -> Result<()> {
        let mut next = (0, if self[id].has_fixed_type { self[id].underlying } else { Scalar::Int });
        while self.token(at).kind != Kind::CloseBrace {
            let enumerator = self.parse(at, |parser| parser.enumerator())?;
            let (value, mut scalar) = match enumerator.value {
                Some(written) => self.enumerator_value(id, written)?,
                None => next,
            };
            if scalar.wrap(value) != value {
                let wider = CANDIDATES
                    .into_iter()
                    .find(|wider| wider.wrap(value) == value && !self[id].has_fixed_type);
                scalar = wider.ok_or_else(|| {
                    error!(self, at, "the value {value} does not fit in `{}`", scalar.name())
                })?;
            }
            let name = DeclName::Identifier(enumerator.name);
            let entity = Entity::Enumerator(id, self[id].enumerators.len() as u32);
            self.program[id].enumerators.push((enumerator.name, value));
            self.tables.open_enums.last_mut().expect("it is open").1.push(scalar);
            // The name is not yet visible in its own value.
            self.scopes.bind(self.context.scope, name, Declared::public(entity), enumerator.next);
            if !self[id].is_scoped {
                self.bind(site, name, entity, enumerator.next);
            }
            next = (value.wrapping_add(1), scalar);
            at = enumerator.next;
        }
        Ok(())
    }

    fn enumerator_value(&mut self, id: EnumId, written: &'a syn::Expr<'a>) -> Result<(i128, Scalar)> {
        let mut value = self.value(written)?;
        if self[id].has_fixed_type {
            value = self.convert_without_narrowing(value.into(), Ty::of(self[id].underlying), written.at)?;
        }
        let value = self.integer_operand(value, written.at)?;
        let scalar = self.representation(self[value].ty).unwrap_or(Scalar::Int);
        Ok((self.evaluated_integer(value, written.at)?, scalar))
    }

    fn choose_enum_types(&mut self, id: EnumId, is_packed: bool) {
        let values = || self[id].enumerators.iter().map(|enumerator| enumerator.1);
        let fits = |scalar: &Scalar| values().all(|value| scalar.wrap(value) == value);
        let is_signed = values().any(|value| value < 0);
        let narrow = PACKED_CANDIDATES.into_iter().filter(|_| is_packed);
        let underlying = narrow
            .chain(CANDIDATES)
            .filter(|scalar| scalar.is_signed() == is_signed)
            .find(fits)
            .unwrap_or(Scalar::Int128);
        let promoted = if self.context.is_c {
            underlying.promoted()
        } else {
            CANDIDATES.into_iter().find(fits).unwrap_or(underlying)
        };
        self.program[id].underlying = underlying;
        self.program[id].promoted = promoted;
    }

    /// Reads the enumerators of a member of a class template, if they are defined outside it.
    pub fn complete_enum(&mut self, id: EnumId, at: At) -> Result<()> {
        match self[id].owner {
            Owner::Class(class) if self.tables.enum_scopes[id.index()].is_none() => {
                self.replay(class, DeclName::Identifier(self[id].name), at)
            }
            _ => Ok(()),
        }
    }

    pub fn enumerator(&mut self, id: EnumId, index: u32, at: At) -> ExprId {
        let value = self[id].enumerators[index as usize].1;
        let ty = match self.tables.open_enums.iter().find(|open| open.0 == id) {
            _ if self.context.is_c && Scalar::Int.wrap(value) == value => Ty::INT,
            Some((_, scalars)) => Ty::of(scalars[index as usize]),
            None => self.program.ty(TypeKind::Enum(id)),
        };
        self.integer(ty, value, at)
    }
}
