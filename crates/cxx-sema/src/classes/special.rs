//! Declares the special members that a class does not, and works out what a defaulted one is.

use SpecialMember::*;

use crate::prelude::*;

const ASSIGN: DeclName = DeclName::Operator(Operator::Assign);

impl<'a> Sema<'a> {
    pub fn class_of_member(&self, function: FunctionId) -> ClassId {
        if let Owner::Class(class) = self[function].owner { class } else { ClassId::NONE }
    }

    pub fn special_member(&self, function: FunctionId) -> Option<SpecialMember> {
        let Function { name, specialisation, .. } = self[function];
        let parameters = &self.signature_of(function).parameters;
        let is_optional = |index: usize| {
            index >= parameters.len()
                || self.function(function).defaults.get(index).is_some_and(Option::is_some)
        };
        let first = parameters
            .first()
            .filter(|&&ty| self.class_of(self.without_reference(ty)) == Some(self.class_of_member(function)));
        let is_move =
            first.map(|&ty| matches!(self[ty], TypeKind::RvalueReference(_))).filter(|_| is_optional(1));
        match (name, is_move) {
            _ if specialisation.is_some() => None,
            (DeclName::Destructor, _) => Some(Destructor),
            (DeclName::Constructor, Some(is_move)) => {
                Some(if is_move { MoveConstructor } else { CopyConstructor })
            }
            (DeclName::Constructor, None) if is_optional(0) => Some(DefaultConstructor),
            (ASSIGN, Some(is_move)) => Some(if is_move { MoveAssignment } else { CopyAssignment }),
            _ => None,
        }
    }

    pub fn defaulted_origin(&mut self, function: FunctionId, at: At) -> Result<Origin<'a>> {
        use Operator::{Equal, Greater, GreaterEqual, Less, LessEqual, NotEqual, Spaceship};
        match (self.special_member(function), self[function].name) {
            (Some(special), _) => Ok(Origin::Special(special)),
            (
                _,
                DeclName::Operator(Equal | NotEqual | Spaceship | Less | LessEqual | Greater | GreaterEqual),
            ) => Ok(Origin::Comparison),
            _ => fail!(self, at, "only a special member or a comparison can be defaulted"),
        }
    }

    /// Declares the implicit members that have this name, if the class is complete.
    pub fn declare_implicit_members(&mut self, class: ClassId, name: DeclName) -> Result<()> {
        let done = match name {
            DeclName::Constructor => Traits::HAS_IMPLICIT_CONSTRUCTORS,
            ASSIGN => Traits::HAS_IMPLICIT_ASSIGNMENTS,
            DeclName::Destructor => Traits::HAS_IMPLICIT_DESTRUCTOR | Traits::DESTRUCTOR,
            CONVERSIONS => Traits::HAS_IMPLICIT_CONVERSION,
            _ => return Ok(()),
        };
        if self.has_trait(class, done) || self.class(class).progress != Progress::Done {
            return Ok(());
        }
        match name {
            DeclName::Destructor => self.declare_implicit_destructor(class),
            CONVERSIONS => {
                self.class_mut(class).traits |= done;
                self.declare_closure_conversion(class)?;
            }
            _ => {
                self.class_mut(class).traits |= done;
                self.declare_implicit_copies(class, name);
            }
        }
        Ok(())
    }

    pub(super) fn declare_implicit_destructor(&mut self, class: ClassId) {
        self.class_mut(class).traits |= Traits::HAS_IMPLICIT_DESTRUCTOR;
        self.declare_special(class, Destructor, Signature::new(Ty::VOID, &[]));
    }

    pub(super) fn declare_implicit_copies(&mut self, class: ClassId, name: DeclName) {
        let ty = self.class_type(class);
        let is_constructor = name == DeclName::Constructor;
        let result = if is_constructor { Ty::VOID } else { self.lvalue_reference(ty) };
        let closure = self.class(class).closure.as_ref();
        let is_fixed_closure =
            closure.is_some_and(|closure| closure.has_capture_list || !self.settings.flags.has_cxx20());
        if is_constructor && !self.has_trait(class, Traits::CONSTRUCTOR) && !is_fixed_closure {
            self.declare_special(class, DefaultConstructor, Signature::new(Ty::VOID, &[]));
        }
        let (copy, moving, declared) = match is_constructor {
            true => (CopyConstructor, MoveConstructor, Traits::COPY_CONSTRUCTOR),
            false => (CopyAssignment, MoveAssignment, Traits::COPY_ASSIGNMENT),
        };
        let is_forbidden = is_fixed_closure && !is_constructor;
        if !self.has_trait(class, declared) {
            let source = if self.parts_copy_constants(class, name) { ty.with(Qualifiers::CONST) } else { ty };
            let source = self.lvalue_reference(source);
            let function = self.declare_special(class, copy, Signature::new(result, &[source]));
            if is_forbidden || self.has_trait(class, Traits::MOVE_CONSTRUCTOR | Traits::MOVE_ASSIGNMENT) {
                self.program[function].flags |= FunctionFlags::DELETED;
            }
        }
        let copies = Traits::COPY_CONSTRUCTOR
            | Traits::COPY_ASSIGNMENT
            | Traits::MOVE_CONSTRUCTOR
            | Traits::MOVE_ASSIGNMENT;
        if !self.has_trait(class, copies | Traits::DESTRUCTOR) && !is_forbidden {
            let source = self.rvalue_reference(ty);
            self.declare_special(class, moving, Signature::new(result, &[source]));
        }
    }

    /// Whether each part can be copied from a `const` object.
    fn parts_copy_constants(&mut self, class: ClassId, name: DeclName) -> bool {
        let fields = self[class]
            .fields
            .iter()
            .filter_map(|&field| self.class_of(self.innermost_element(self[field].ty)));
        let parts: Vec<ClassId> = self[class].bases.iter().map(|base| base.class).chain(fields).collect();
        parts.into_iter().all(|part| {
            if self.has_trait(part, Traits::PLAIN)
                || self.deeper(|sema| sema.declare_implicit_members(part, name)).is_err()
            {
                return true;
            }
            self.scopes.all(self.class(part).scope, name).any(|binding| match binding.declared.overload() {
                Some(Overload::Function(function))
                    if matches!(self.special_member(function), Some(CopyConstructor | CopyAssignment)) =>
                {
                    self.referent(self.signature_of(function).parameters[0]).is_none_or(Ty::is_const)
                }
                _ => false,
            })
        })
    }

    /// A member that the compiler declares. It is not yet bound to its name.
    pub fn implicit_member(
        &mut self,
        class: ClassId,
        name: DeclName,
        ty: Ty,
        flags: FunctionFlags,
        origin: Origin<'a>,
    ) -> FunctionId {
        let linkage =
            if self.has_trait(class, Traits::INTERNAL) { Linkage::Internal } else { Linkage::Inline };
        let function = Function {
            name,
            owner: Owner::Class(class),
            loc: self[class].loc,
            ty,
            specialisation: None,
            linkage,
            side: Side::Both,
            flags,
            symbol: Name::NONE,
            overrides: Vec::new(),
            body: None,
        };
        self.add_function(function, FunctionInfo { origin, ..FunctionInfo::default() })
    }

    fn declare_special(
        &mut self,
        class: ClassId,
        special: SpecialMember,
        signature: Signature,
    ) -> FunctionId {
        let name = match special {
            Destructor => DeclName::Destructor,
            CopyAssignment | MoveAssignment => ASSIGN,
            _ => DeclName::Constructor,
        };
        let ty = self.program.function_type(signature);
        let flags = FunctionFlags::HAS_THIS | FunctionFlags::DEFAULTED | FunctionFlags::CONSTEXPR;
        let function = self.implicit_member(class, name, ty, flags, Origin::Special(special));
        self.bind(
            Site::new(self.class(class).scope),
            name,
            Entity::Overload(Overload::Function(function)),
            At(0),
        );
        function
    }

    /// Finds out whether a defaulted function is deleted, trivial or `noexcept`, by trying what it would do.
    #[inline]
    pub fn settle_defaulted(&mut self, function: FunctionId, at: At) -> Result<()> {
        let flags = self[function].flags;
        if !flags.contains(FunctionFlags::DEFAULTED)
            || flags.contains(FunctionFlags::DELETED)
            || self.function(function).settled != Progress::Waiting
        {
            return Ok(());
        }
        self.settle_now(function, at)
    }

    fn settle_now(&mut self, function: FunctionId, at: At) -> Result<()> {
        let class = self.class_of_member(function);
        if class.is_some() && self.class(class).progress != Progress::Done {
            return Ok(());
        }
        self.function_mut(function).settled = Progress::Running;
        let scope = self
            .function(function)
            .declarations
            .first()
            .map_or_else(|| self.class(class).scope, |written| written.scope);
        let scope = self.scopes.add(ScopeKind::Function(function), scope);
        let context =
            Context { is_unevaluated: true, effects: Some(Effects::default()), ..self.fresh(scope) };
        let effects = self.on_demand(context, at, |sema| {
            let is_possible = sema.attempt(|sema| match sema.function(function).origin {
                Origin::Special(special) => sema.try_special(function, special, at),
                _ => sema.try_comparison(function, at),
            })?;
            Ok(is_possible.and(sema.context.effects))
        })?;
        self.function_mut(function).settled = Progress::Done;
        let Some(effects) = effects else {
            self.program[function].flags |= FunctionFlags::DELETED;
            return Ok(());
        };
        let is_trivial = match self.function(function).origin {
            Origin::Special(Destructor) => self[class].destructor.is_none(),
            Origin::Special(_) => !effects.is_nontrivial && !self[class].layout.is_dynamic,
            _ => false,
        };
        self.program[function].flags.set(FunctionFlags::TRIVIAL, is_trivial);
        let written = self
            .function(function)
            .declarations
            .first()
            .and_then(|written| written.item.declarator.function());
        if written.is_none_or(|suffix| matches!(suffix.exceptions, syn::Exceptions::Unstated)) {
            self.set_noexcept(function, !effects.may_throw);
        }
        Ok(())
    }

    /// Its bases, with the virtual ones first, and its fields. Each comes with its type.
    pub(super) fn subobjects(&mut self, class: ClassId) -> Vec<(Subobject, Ty)> {
        let virtual_bases =
            self[class].layout.virtual_bases.iter().map(|&(base, _)| (Subobject::VirtualBase(base), base));
        let direct = self[class]
            .bases
            .iter()
            .zip(0..)
            .filter(|(base, _)| !base.is_virtual)
            .map(|(base, index)| (Subobject::Base(index), base.class));
        let bases: Vec<_> = virtual_bases.chain(direct).collect();
        let mut parts: Vec<_> = bases.into_iter().map(|(part, base)| (part, self.class_type(base))).collect();
        let fields = self[class].fields.iter().filter(|&&field| !self[field].is_unnamed_bit_field());
        parts.extend(fields.map(|&field| (Subobject::Field(vec![field]), self[field].ty)));
        parts.retain(|part| !matches!(self[part.1], TypeKind::UnboundedArray(_)));
        parts
    }

    fn try_special(&mut self, function: FunctionId, special: SpecialMember, at: At) -> Result<()> {
        let class = self.class_of_member(function);
        let is_union = self[class].is_union();
        let has_initialiser = self.has_trait(class, Traits::FIELD_INITIALISER);
        let parameter = self.signature_of(function).parameters.first().copied();
        for (part, ty) in self.subobjects(class) {
            if matches!(part, Subobject::VirtualBase(_)) && self.has_trait(class, Traits::ABSTRACT) {
                continue;
            }
            let element = self.innermost_element(ty);
            let field = if let Subobject::Field(path) = &part { Some(path[0]) } else { None };
            let source = parameter.map(|parameter| self.imagined_part(parameter, field, element, at));
            let is_initialised =
                field.is_some_and(|field| self.tables.fields[field.index()].initialiser != Definition::None);
            match (special, source) {
                (DefaultConstructor, _) if is_initialised || (is_union && has_initialiser) => {
                    self.note_effects(Effects { is_nontrivial: true, may_throw: false })
                }
                (DefaultConstructor, _) if ty.is_const() && !is_union && !self.is_class(element) => {
                    return Err(Error::Soft);
                }
                (DefaultConstructor, _) => self.initialise(element, Initialiser::None, at).map(drop)?,
                (CopyConstructor, _) if matches!(self[ty], TypeKind::RvalueReference(_)) => {
                    return Err(Error::Soft);
                }
                (CopyConstructor | MoveConstructor, Some(source)) if self.is_class(element) => {
                    self.initialise(element, Initialiser::List(&[source.into()]), at)?;
                }
                (CopyAssignment | MoveAssignment, _) if self.is_reference(ty) => return Err(Error::Soft),
                (CopyAssignment | MoveAssignment, Some(source)) => {
                    let target = self.lvalue_reference(element);
                    let target = self.imagined(target, at);
                    self.binary(Operator::Assign, target.into(), source.into(), at)?;
                }
                _ => {}
            }
            if !matches!(special, CopyAssignment | MoveAssignment) {
                let effects = self.context.effects;
                self.require_destructor(element, at)?;
                if special != Destructor {
                    self.context.effects = effects;
                }
            }
        }
        let is_nontrivial = self.context.effects.is_some_and(|effects| effects.is_nontrivial);
        if is_union && is_nontrivial && !(special == DefaultConstructor && has_initialiser) {
            Err(Error::Soft)
        } else {
            Ok(())
        }
    }

    /// A part of the source of a copy or a move, whose parameter has this type.
    fn imagined_part(&mut self, parameter: Ty, field: Option<FieldId>, element: Ty, at: At) -> ExprId {
        let mut qualifiers = self.without_reference(parameter).qualifiers();
        if field.is_some_and(|field| self[field].is_mutable) {
            qualifiers -= Qualifiers::CONST;
        }
        let ty = self.qualified(element, qualifiers);
        let reference = if matches!(self[parameter], TypeKind::RvalueReference(_)) {
            self.rvalue_reference(ty)
        } else {
            self.lvalue_reference(ty)
        };
        self.imagined(reference, at)
    }

    /// The constructor of `class` that passes its arguments to a constructor of a base.
    pub fn inheriting_constructor(&mut self, class: ClassId, inherited: FunctionId) -> FunctionId {
        if let Some(&known) = self.tables.forwarders.get(&(class, inherited)) {
            return known;
        }
        let Function { ty, flags, specialisation, .. } = self[inherited];
        let flags = flags
            & (FunctionFlags::HAS_THIS
                | FunctionFlags::CONSTEXPR
                | FunctionFlags::EXPLICIT
                | FunctionFlags::DELETED);
        let function =
            self.implicit_member(class, DeclName::Constructor, ty, flags, Origin::Inherited(inherited));
        self.program[function].specialisation = specialisation;
        // Its name may be that of one that another unit defines otherwise.
        self.program[function].linkage = Linkage::Internal;
        self.function_mut(function).defaults = self.function(inherited).defaults.clone();
        self.tables.forwarders.insert((class, inherited), function);
        function
    }
}
