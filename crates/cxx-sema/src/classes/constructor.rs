//! What a constructor initialises before its body runs.

use crate::prelude::*;

pub type Initialisers = Vec<(Subobject, ExprId)>;

/// The initialisers that a constructor states.
#[derive(Default)]
pub struct StatedParts {
    pub bases: Vec<(ClassId, ExprId)>,
    fields: Vec<(FieldId, ExprId)>,
}

impl<'a> Sema<'a> {
    /// `written` is the token after the colon.
    pub fn constructor_initialisers(
        &mut self,
        class: ClassId,
        written: Option<At>,
        at: At,
    ) -> Result<Initialisers> {
        let mut stated = StatedParts::default();
        let written = match written {
            Some(start) => self.parse_shared(
                start,
                |parsed| &mut parsed.member_initialisers,
                |parser| parser.member_initialisers(),
            )?,
            None => &[],
        };
        for initialiser in written {
            if initialiser.is_expansion {
                self.expand(initialiser.arguments, |sema| {
                    sema.member_initialiser(class, initialiser, &mut stated)
                })?;
            } else {
                self.member_initialiser(class, initialiser, &mut stated)?;
            }
        }
        self.complete_initialisers(class, &stated, at)
    }

    fn member_initialiser(
        &mut self,
        class: ClassId,
        written: &syn::MemberInitialiser<'a>,
        stated: &mut StatedParts,
    ) -> Result<()> {
        let at = written.name.last.at;
        let definition = Definition::Direct(written.arguments);
        let member = match written.name.identifier() {
            Some(name) => {
                self.declared_in(self.class(class).scope, DeclName::Identifier(name), Filter::Any, at)
            }
            None => Found::new(),
        };
        if let Some(field) =
            member.iter().find_map(|it| if let Entity::Field(field) = it.entity { Some(field) } else { None })
        {
            let value = self.with_initialiser(definition, |sema, initialiser| {
                sema.initialise(sema[field].ty, initialiser, at)
            })?;
            if stated.fields.iter().any(|other| other.0 == field) {
                fail!(self, at, "`{}` is initialised twice", self.spelled(self[field].name));
            }
            stated.fields.push((field, value));
            return Ok(());
        }
        // The parameters do not hide the names of the bases.
        let outer = self.scopes[self.context.scope].parent;
        let ty = self.in_scope(outer, |sema| sema.named_type(written.name))?.ty.plain();
        let is_part = |base: ClassId| {
            base == class
                || self[class].bases.iter().any(|it| it.class == base)
                || self[class].layout.virtual_bases.iter().any(|it| it.0 == base)
        };
        let Some(base) = self.class_of(ty).filter(|&base| is_part(base)) else {
            fail!(
                self,
                at,
                "`{}` is no direct or virtual base of `{}`",
                self.show(ty),
                self.show_class(class)
            );
        };
        let value =
            self.with_initialiser(definition, |sema, initialiser| sema.initialise(ty, initialiser, at))?;
        stated.bases.push((base, value));
        Ok(())
    }

    /// Puts the stated initialisers in order, and adds the default ones.
    pub(super) fn complete_initialisers(
        &mut self,
        class: ClassId,
        stated: &StatedParts,
        at: At,
    ) -> Result<Initialisers> {
        let stated_base = |base| stated.bases.iter().find(|it| it.0 == base).map(|it| it.1);
        if let Some(whole) = stated_base(class) {
            return Ok(vec![(Subobject::Whole, whole)]);
        }
        let mut initialisers = Initialisers::new();
        for (part, ty) in self.subobjects(class) {
            let Some(base) = self.class_of(ty).filter(|_| !matches!(part, Subobject::Field(_))) else {
                continue;
            };
            if matches!(part, Subobject::VirtualBase(_)) && self.has_trait(class, Traits::ABSTRACT) {
                continue;
            }
            initialisers.push((
                part,
                stated_base(base).map_or_else(|| self.initialise(ty, Initialiser::None, at), Ok)?,
            ));
        }
        self.field_initialisers(class, &[], stated, at, &mut initialisers)?;
        initialisers.retain(|initialiser| !matches!(self[initialiser.1].kind, ExprKind::Uninitialised));
        Ok(initialisers)
    }

    /// `path` leads to `class`, if that is anonymous.
    fn field_initialisers(
        &mut self,
        class: ClassId,
        path: &[FieldId],
        stated: &StatedParts,
        at: At,
        out: &mut Initialisers,
    ) -> Result<()> {
        let mut fields = self[class].fields.clone();
        if self[class].is_union() {
            let is_stated =
                |&field: &FieldId| stated.fields.iter().any(|it| self.field_path(it.0).contains(&field));
            let active = fields
                .iter()
                .copied()
                .find(is_stated)
                .or_else(|| fields.iter().copied().find(|&field| self.has_default_initialiser(field)));
            fields = active.into_iter().collect();
        }
        for field in fields {
            let path = [path, &[field]].concat();
            let ty = self[field].ty;
            if let Some(anonymous) = self.anonymous_in(field) {
                self.field_initialisers(anonymous, &path, stated, at, out)?;
                continue;
            }
            let value = match stated.fields.iter().find(|it| it.0 == field) {
                Some(&(_, value)) => value,
                None if self.has_default_initialiser(field) => self.default_member_initialiser(field, at)?,
                None if self[field].is_unnamed_bit_field()
                    || ty.is_unknown()
                    || matches!(self[ty], TypeKind::UnboundedArray(_)) =>
                {
                    continue;
                }
                None if self.is_reference(ty) => {
                    fail!(self, at, "the reference `{}` is not initialised", self.spelled(self[field].name))
                }
                None if ty.is_const() && self.leaves_value_unset(ty, at)? => {
                    fail!(self, at, "the constant `{}` is not initialised", self.spelled(self[field].name))
                }
                None => self.initialise(ty, Initialiser::None, at)?,
            };
            out.push((Subobject::Field(path), value));
        }
        Ok(())
    }

    /// The fields that hold the anonymous classes around a field, from the outside in, and then the field.
    pub fn field_path(&self, field: FieldId) -> SmallVec<[FieldId; 2]> {
        let holder =
            |&field: &FieldId| Some(self.class(self[field].class).holder).filter(|holder| holder.is_some());
        let mut path: SmallVec<_> = std::iter::successors(Some(field), holder).collect();
        path.reverse();
        path
    }

    pub fn has_default_initialiser(&self, field: FieldId) -> bool {
        self.tables.fields[field.index()].initialiser != Definition::None
            || self.anonymous_in(field).is_some_and(|class| self.has_trait(class, Traits::FIELD_INITIALISER))
    }

    /// In it, `this` points to the outermost class that has the field, or to `within` if that is not none.
    fn default_initialiser_in(&mut self, field: FieldId, within: ClassId, at: At) -> Result<ExprId> {
        let this = self.class_type(within);
        let scope = self.scopes.add(ScopeKind::Block, self.class(self[field].class).scope);
        let Context { side, is_unevaluated, effects, is_tolerant, .. } = self.context;
        let context =
            Context { this: Some(this), side, is_unevaluated, effects, is_tolerant, ..self.fresh(scope) };
        let definition = self.tables.fields[field.index()].initialiser;
        let (value, effects) = self.on_demand(context, at, |sema| {
            let place =
                if let Definition::Assigned(at) | Definition::Direct(at) = definition { at } else { at };
            let value = sema.with_initialiser(definition, |sema, initialiser| {
                sema.initialise(sema[field].ty, initialiser, place)
            })?;
            Ok((value, sema.context.effects))
        })?;
        self.context.effects = effects;
        Ok(value)
    }

    fn default_member_initialiser(&mut self, field: FieldId, at: At) -> Result<ExprId> {
        self.default_initialiser_in(field, self[self.field_path(field)[0]].class, at)
    }

    /// The default initialiser of a field as a part of an aggregate's.
    pub fn aggregate_default(&mut self, field: FieldId, at: At) -> Result<ExprId> {
        let value = self.default_initialiser_in(field, self[field].class, at)?;
        let Expr { ty, category, .. } = self[value];
        Ok(self.node(ExprKind::WithThis(value), ty, category, at))
    }
}
