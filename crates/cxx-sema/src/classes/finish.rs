//! Works out the properties of a class at its closing brace, and lays it out.

use crate::prelude::*;

const DECLARED_COPIES: Traits = Traits::COPY_CONSTRUCTOR
    .union(Traits::MOVE_CONSTRUCTOR)
    .union(Traits::MOVE_ASSIGNMENT)
    .union(Traits::DESTRUCTOR);

impl Sema<'_> {
    /// The classes of its bases and of its fields, or of their elements.
    fn part_classes(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        let fields = self[class]
            .fields
            .iter()
            .filter_map(|&field| self.class_of(self.innermost_element(self[field].ty)));
        self[class].bases.iter().map(|base| base.class).chain(fields)
    }

    pub fn finish_class(&mut self, class: ClassId, at: At) -> Result<()> {
        let has_virtual_destructor = |base: &Base| {
            self[base.class].destructor.is_some_and(|it| self[it].flags.contains(FunctionFlags::VIRTUAL))
        };
        let inherits_virtual_destructor = self[class].bases.iter().any(has_virtual_destructor);
        let parts_need_destructor =
            !self[class].is_union() && self.part_classes(class).any(|part| self[part].destructor.is_some());
        if inherits_virtual_destructor && !self.has_trait(class, Traits::DESTRUCTOR) {
            let destructor = self.destructor(class, at)?;
            self.note_overrides(class, destructor, at)?;
        }
        self.note_implicit_overrides(class, at)?;
        self.derive_traits(class);
        if self.class(class).host_error.is_none() {
            wavesmith_cxx_abi::lay_out(&mut self.program, class)
                .map_err(|error| Error::from(error).placed(self.loc(at)))?;
        }
        self.program[class].flags |= ClassFlags::COMPLETE;
        self.class_mut(class).progress = Progress::Done;

        if parts_need_destructor || self.has_trait(class, Traits::DESTRUCTOR) {
            let destructor = self.destructor(class, at)?;
            let flags = self[destructor].flags;
            if parts_need_destructor
                || flags.contains(FunctionFlags::VIRTUAL)
                || !flags.intersects(FunctionFlags::DEFAULTED | FunctionFlags::DELETED)
            {
                self.program[class].destructor = Some(destructor);
            }
        }
        if self.has_trait(class, Traits::TRIVIAL_COPY) {
            self.program[class].flags |= ClassFlags::TRIVIAL_FOR_CALLS;
        } else if self[class].destructor.is_none()
            && !self[class].layout.is_dynamic
            && self.class(class).host_error.is_none()
        {
            self.examine_copies(class, at)?;
        }
        Ok(())
    }

    /// A base may have a virtual `operator=` that takes this class.
    fn note_implicit_overrides(&mut self, class: ClassId, at: At) -> Result<()> {
        let name = DeclName::Operator(Operator::Assign);

        let mut bases: Vec<ClassId> = self[class].bases.iter().map(|base| base.class).collect();
        let mut has_virtual_assignment = false;
        while let Some(base) = bases.pop() {
            if self[base].flags.contains(ClassFlags::POLYMORPHIC) {
                has_virtual_assignment |=
                    self[base].virtual_functions.iter().any(|&function| self[function].name == name);
                bases.extend(self[base].bases.iter().map(|base| base.class));
            }
        }
        if !has_virtual_assignment {
            return Ok(());
        }
        self.class_mut(class).traits |= Traits::HAS_IMPLICIT_ASSIGNMENTS;
        let first = self.functions.len();
        self.declare_implicit_copies(class, name);
        let own: Vec<_> = (first..self.functions.len())
            .map(FunctionId::new)
            .filter(|&it| self[it].owner == Owner::Class(class))
            .collect();
        own.into_iter().try_for_each(|function| self.note_overrides(class, function, at))
    }

    /// What follows from its declarations and its parts, with no overload resolution.
    fn derive_traits(&mut self, class: ClassId) {
        let Class { bases, fields, flags, .. } = &self[class];
        let declared = self.class(class).traits;
        let has_field = |test: &dyn Fn(&Field) -> bool| fields.iter().any(|&field| test(&self[field]));
        let parts_have = |traits| self.part_classes(class).all(|part| self.has_trait(part, traits));
        let is_dynamic = flags.contains(ClassFlags::POLYMORPHIC)
            || bases.iter().any(|base| base.is_virtual || self[base.class].layout.is_dynamic);
        let has_reference = has_field(&|field| self.is_reference(field.ty));
        let has_awkward_field = has_field(&|field| {
            matches!(self[field.ty], TypeKind::RvalueReference(_))
                || (field.ty.is_volatile() && self.is_class(self.innermost_element(field.ty)))
        });

        let mut traits = declared;
        let ends_aggregate = if self.has_cxx20() {
            Traits::CONSTRUCTOR | Traits::PROVIDED_CONSTRUCTOR
        } else {
            Traits::PROVIDED_CONSTRUCTOR
        };
        let is_aggregate = !declared.intersects(ends_aggregate | Traits::HIDDEN_FIELD)
            && !flags.contains(ClassFlags::POLYMORPHIC)
            && bases.iter().all(|base| base.access == Access::Public && !base.is_virtual)
            && self.class(class).closure.is_none();
        traits.set(Traits::AGGREGATE, is_aggregate);
        let copies_trivially = !declared.intersects(DECLARED_COPIES)
            && !is_dynamic
            && !has_awkward_field
            && parts_have(Traits::TRIVIAL_COPY);
        traits.set(Traits::TRIVIAL_COPY, copies_trivially);
        let runs_code = Traits::CONSTRUCTOR
            | Traits::PROVIDED_CONSTRUCTOR
            | Traits::ASSIGNMENT
            | Traits::FIELD_INITIALISER;
        let has_fixed_field = has_reference || has_field(&|field| field.ty.is_const());
        let is_plain = copies_trivially
            && !declared.intersects(runs_code)
            && !has_fixed_field
            && parts_have(Traits::PLAIN);
        traits.set(Traits::PLAIN, self.context.is_c || (is_plain && self.class(class).closure.is_none()));

        let is_provided = |name| {
            let mut functions =
                self.scopes.all(self.class(class).scope, name).filter_map(|it| it.declared.overload());
            functions.any(|overload| match overload {
                Overload::Function(function) => {
                    self.special_member(function).is_some()
                        && !self[function].flags.intersects(FunctionFlags::DEFAULTED | FunctionFlags::DELETED)
                }
                Overload::Template(_) => false,
            })
        };
        let is_pod = !declared
            .intersects(Traits::PROVIDED_CONSTRUCTOR | Traits::HIDDEN_FIELD | Traits::FIELD_INITIALISER)
            && bases.is_empty()
            && !is_dynamic
            && !has_reference
            && !is_provided(DeclName::Destructor)
            && !is_provided(DeclName::Operator(Operator::Assign))
            && self.part_classes(class).all(|part| self[part].flags.contains(ClassFlags::POD_FOR_LAYOUT));
        let has_mutable = has_field(&|field| field.is_mutable)
            || self.part_classes(class).any(|part| self[part].flags.contains(ClassFlags::HAS_MUTABLE));
        let pure_functions = self.pure_functions(class);
        traits.set(Traits::ABSTRACT, !pure_functions.is_empty());

        self.program[class].flags.set(ClassFlags::POD_FOR_LAYOUT, is_pod);
        self.program[class].flags.set(ClassFlags::HAS_MUTABLE, has_mutable);
        let info = self.class_mut(class);
        info.traits = traits;
        info.pure_functions = pure_functions;
    }

    fn pure_functions(&self, class: ClassId) -> Vec<FunctionId> {
        if !self[class].flags.contains(ClassFlags::POLYMORPHIC) {
            return Vec::new();
        }
        let is_overridden_in = |holder: ClassId, pure: FunctionId| {
            self[holder]
                .virtual_functions
                .iter()
                .any(|&other| other != pure && wavesmith_cxx_abi::overrides(self, other, pure))
        };
        // In a virtual base, an overrider on any other path will do.
        let is_overridden_beside = |pure: FunctionId| {
            let Owner::Class(owner) = self[pure].owner else { return false };
            self[class].bases.iter().any(|base| {
                let shares = self[base.class]
                    .layout
                    .virtual_bases
                    .iter()
                    .any(|it| it.0 == owner || self.derives(it.0, owner));
                shares && !self.class(base.class).pure_functions.contains(&pure)
            })
        };
        let inherited =
            self[class].bases.iter().flat_map(|base| &self.class(base.class).pure_functions).copied();
        let own = self[class]
            .virtual_functions
            .iter()
            .copied()
            .filter(|&function| self[function].flags.contains(FunctionFlags::PURE));
        inherited
            .filter(|&pure| !is_overridden_in(class, pure) && !is_overridden_beside(pure))
            .chain(own)
            .collect()
    }

    /// The copy and move constructors or assignments of a class, with their access.
    fn copying_members(
        &mut self,
        class: ClassId,
        name: DeclName,
        at: At,
    ) -> Result<Vec<(FunctionId, Access)>> {
        self.declare_implicit_members(class, name)?;
        let copies = self.scopes.all(self.class(class).scope, name).filter_map(|binding| {
            match binding.declared.overload()? {
                Overload::Function(function) if self[function].owner == Owner::Class(class) => {
                    let special = self.special_member(function)?;
                    (special != SpecialMember::DefaultConstructor)
                        .then_some((function, binding.declared.access))
                }
                _ => None,
            }
        });
        let mut eligible = Vec::new();
        for (function, access) in copies.collect::<Vec<_>>() {
            self.settle_defaulted(function, at)?;
            if self.meets_requirement(function)? {
                eligible.push((function, access));
            }
        }
        Ok(eligible)
    }

    fn examine_copies(&mut self, class: ClassId, at: At) -> Result<()> {
        let copies = self.copying_members(class, DeclName::Constructor, at)?;
        let has = |function: FunctionId, flag| self[function].flags.contains(flag);
        let mut usable = copies.iter().filter(|copy| !has(copy.0, FunctionFlags::DELETED)).peekable();
        let is_trivial_for_calls =
            usable.peek().is_some() && usable.all(|copy| has(copy.0, FunctionFlags::TRIVIAL));
        let is_free = |&(function, access): &(FunctionId, Access)| {
            let parameter = self.signature_of(function).parameters[0];
            let takes_any = matches!(self[parameter], TypeKind::RvalueReference(_))
                || self.without_reference(parameter).is_const();
            takes_any
                && access == Access::Public
                && !has(function, FunctionFlags::DELETED)
                && !has(function, FunctionFlags::EXPLICIT)
        };
        let is_free = is_trivial_for_calls && copies.iter().all(is_free);
        let is_free = is_free && self.effects_of(|sema| sema.require_destructor_of(class, at))?.is_some();
        self.program[class].flags.set(ClassFlags::TRIVIAL_FOR_CALLS, is_trivial_for_calls);
        self.class_mut(class).traits.set(Traits::TRIVIAL_COPY, is_free);
        Ok(())
    }

    pub fn is_trivially_copyable(&mut self, class: ClassId, at: At) -> Result<bool> {
        if self.has_trait(class, Traits::PLAIN) {
            return Ok(true);
        }
        let mut copies = self.copying_members(class, DeclName::Constructor, at)?;
        copies.extend(self.copying_members(class, DeclName::Operator(Operator::Assign), at)?);
        let is_harmless = |copy: &(FunctionId, Access)| {
            self[copy.0].flags.intersects(FunctionFlags::TRIVIAL | FunctionFlags::DELETED)
        };
        Ok(self[class].destructor.is_none()
            && !self[class].layout.is_dynamic
            && copies.iter().all(is_harmless))
    }

    /// Fails if the type is an abstract class.
    pub fn require_concrete(&mut self, ty: Ty, at: At) -> Result<()> {
        match self
            .class_of(self.innermost_element(ty))
            .and_then(|class| self.class(class).pure_functions.first())
        {
            Some(&pure) => fail!(
                self,
                at,
                "`{}` is abstract, because `{}` is pure",
                self.show(ty),
                self.show_function(pure)
            ),
            None => Ok(()),
        }
    }

    /// Fails unless an object of this type can be made and destroyed here.
    #[inline]
    pub fn require_object(&mut self, ty: Ty, at: At) -> Result<()> {
        if !self.is_aggregate(ty) {
            return self.require_complete(ty, at);
        }
        self.require_complete(ty, at)?;
        self.require_concrete(ty, at)?;
        self.require_destructor(ty, at)
    }

    pub fn require_destructor(&mut self, ty: Ty, at: At) -> Result<()> {
        self.class_of(self.innermost_element(ty))
            .map_or(Ok(()), |class| self.require_destructor_of(class, at))
    }

    fn require_destructor_of(&mut self, class: ClassId, at: At) -> Result<()> {
        if self.has_trait(class, Traits::TRIVIAL_COPY) {
            return Ok(());
        }
        let destructor = self.destructor(class, at)?;
        let access = self
            .scopes
            .all(self.class(class).scope, DeclName::Destructor)
            .next()
            .map(|binding| binding.declared);
        if let Some(declared) = access {
            self.check_access(&declared, class, DeclName::Destructor, at)?;
        }
        self.use_function(destructor, at)
    }

    /// The destructor, even if it is trivial.
    pub fn destructor(&mut self, class: ClassId, at: At) -> Result<FunctionId> {
        if !self.has_trait(class, Traits::DESTRUCTOR | Traits::HAS_IMPLICIT_DESTRUCTOR) {
            self.declare_implicit_destructor(class);
        }
        let mut chosen = None;
        for declared in self.declared_in(self.class(class).scope, DeclName::Destructor, Filter::Functions, at)
        {
            if let Some(Overload::Function(function)) = declared.overload()
                && self.meets_requirement(function)?
            {
                let is_constrained = self
                    .function(function)
                    .declarations
                    .first()
                    .is_some_and(|it| it.item.requirement.is_some());
                if chosen.is_none_or(|chosen: FunctionId| is_constrained || self[chosen].side == Side::Host) {
                    chosen = Some(function);
                }
            }
        }
        chosen.ok_or_else(|| error!(self, at, "`{}` has no destructor", self.show_class(class)))
    }
}
