//! Variables: where each lives, and how it gets its first value.

use wavesmith_cxx_eval::Mode;

use crate::prelude::*;

const MAX_PRIVATE_BYTES: u64 = i32::MAX as u64;

impl<'a> Sema<'a> {
    /// A variable as a declarator states it, with no initialiser yet.
    pub fn stated_variable(&mut self, written: Written<'a>, typed: Typed, owner: Owner) -> Result<Variable> {
        let at = written.at();
        let marks = self.marks_of(written);
        let is_constexpr = written.has(Keywords::CONSTEXPR);
        let mut ty = if is_constexpr { self.qualified(typed.ty, Qualifiers::CONST) } else { typed.ty };
        if ty.is_void() {
            fail!(self, at, "a variable cannot have the type `void`");
        }
        let is_static = !matches!(owner, Owner::Function(_))
            || written.has(Keywords::STATIC | Keywords::EXTERN | Keywords::THREAD_LOCAL);
        let storage = if self.is_hip() {
            self.hip_storage(written, marks, is_static)
        } else {
            self.opencl_storage(ty, is_static, at)?
        };
        if !self.is_hip() && !self.is_reference(ty) {
            ty = ty.in_space(match storage {
                Storage::Automatic => AddressSpace::PRIVATE,
                Storage::Shared => AddressSpace::LOCAL,
                Storage::Constant => AddressSpace::CONSTANT,
                _ => AddressSpace::GLOBAL,
            });
        }
        let mut variable =
            Variable::new(written.item.declarator.identifier(), owner, self.loc(at), ty, storage);
        let own_align = self.alignment(written.attributes())?;
        variable.align = if own_align != 0 { own_align.max(typed.align) } else { typed.align };
        variable.flags.set(VariableFlags::CONSTEXPR, is_constexpr);
        variable.flags.set(VariableFlags::MANAGED, marks.contains(Marks::MANAGED));
        variable.flags.set(VariableFlags::USED, marks.contains(Marks::USED));
        Ok(variable)
    }

    fn hip_storage(&self, written: Written<'a>, marks: Marks, is_static: bool) -> Storage {
        let is_in_device_function =
            self.context.function.is_some() && self[self.context.function].side != Side::Host;
        if marks.contains(Marks::SHARED) {
            Storage::Shared
        } else if marks.contains(Marks::CONSTANT) {
            Storage::Constant
        } else if marks.intersects(Marks::DEVICE_STORAGE) && is_static {
            Storage::Global
        } else if !is_static {
            Storage::Automatic
        } else if (is_in_device_function || self.in_library()) && !written.has(Keywords::THREAD_LOCAL) {
            Storage::Global
        } else {
            Storage::Host
        }
    }

    fn opencl_storage(&self, ty: Ty, is_static: bool, at: At) -> Result<Storage> {
        Ok(match (ty.space(), is_static) {
            (AddressSpace::LOCAL, _) => Storage::Shared,
            (AddressSpace::CONSTANT, _) => Storage::Constant,
            (AddressSpace::GENERIC, true) if self.in_library() => Storage::Constant,
            (AddressSpace::GENERIC | AddressSpace::GLOBAL, true) => Storage::Global,
            (AddressSpace::GENERIC | AddressSpace::PRIVATE, false) => Storage::Automatic,
            _ => fail!(self, at, "a variable here cannot be in this address space"),
        })
    }

    /// A variable at namespace scope, a static member, or one that a block declares `extern`.
    pub fn declare_static_variable(&mut self, mut written: Written<'a>, site: Site) -> Result<()> {
        let owner;
        (owner, written.scope) = self.function_owner(written, site)?;
        let base = self.adjusted(
            |context| context.ignores_access |= site.scope != written.scope,
            |sema| sema.specified_type(written.specifiers),
        )?;
        let typed =
            self.in_scope(written.scope, |sema| sema.declared_type(base, &written.item.declarator))?;
        if self.is_function(typed.ty) {
            return self.declare_function(Written { scope: site.scope, ..written }, site).map(drop);
        }
        let (name, at) = (self.declared_key(written), written.at());
        let is_qualified = written.item.declarator.name.is_some_and(|path| path.is_qualified());
        let stated = self.stated_variable(written, typed, owner)?;
        let variable = match self.redeclared_variable(written, &stated, site)? {
            Some(variable) => self.redeclare_variable(variable, stated, written).map(|()| variable)?,
            None if is_qualified => {
                fail!(self, at, "no earlier declaration matches this one of `{}`", self.show_name(name))
            }
            None => self.new_static_variable(stated, written, site),
        };
        if !is_qualified {
            self.bind(site, name, Entity::Variable(variable), at);
        }
        self.settle_variable_type(variable, at)?;
        let Variable { flags, linkage, storage, .. } = self[variable];
        let is_visible = flags.contains(VariableFlags::VISIBLE_TO_HOST)
            || (self.context.is_c && !self.settings.whole_program);
        let is_exported = (is_visible && matches!(linkage, Linkage::External | Linkage::Weak))
            || flags.contains(VariableFlags::USED);
        if is_exported
            && flags.contains(VariableFlags::DEFINED)
            && !matches!(storage, Storage::Host | Storage::Shared)
        {
            self.tables.exports.push(Symbol::Variable(variable));
        }
        Ok(())
    }

    /// Analyses the initialiser if the type needs it.
    pub fn settle_variable_type(&mut self, variable: VariableId, at: At) -> Result<()> {
        let ty = self[variable].ty;
        if self.has_placeholder(ty) || matches!(self[ty], TypeKind::UnboundedArray(_)) {
            self.require_variable(variable, at)?;
        }
        Ok(())
    }

    fn redeclared_variable(
        &mut self,
        written: Written<'a>,
        stated: &Variable,
        site: Site,
    ) -> Result<Option<VariableId>> {
        let name = DeclName::Identifier(stated.name);
        for declared in self.earlier_declarations(written, stated.owner, site)? {
            match declared.entity {
                Entity::Variable(variable) => return Ok(Some(variable)),
                Entity::Typedef(_) | Entity::Overload(_) if self.context.is_c => {
                    return Err(self.conflict(name, written.at(), At::NONE));
                }
                _ => {}
            }
        }
        // Each function may give the dynamic part of the LDS a type of its own.
        let may_be_shared = (site.has_c_linkage || self.context.is_c) && stated.storage != Storage::Shared;
        Ok(match self.tables.c_symbols.get(&stated.name) {
            Some(&Symbol::Variable(variable)) if may_be_shared => Some(variable),
            _ => None,
        })
    }

    fn is_defining(&self, written: Written<'a>, site: Site) -> bool {
        let is_in_class = matches!(self.scopes[self.table_of(site.scope)].kind, ScopeKind::Class(_));
        let only_declares = written.has(Keywords::EXTERN)
            || (is_in_class && !written.has(Keywords::INLINE | Keywords::CONSTEXPR));
        written.item.definition != Definition::None || !only_declares
    }

    pub fn new_static_variable(
        &mut self,
        mut variable: Variable,
        written: Written<'a>,
        site: Site,
    ) -> VariableId {
        let marks = self.marks_of(written);
        let owner = variable.owner;
        let is_member = matches!(owner, Owner::Class(_));
        let is_inline =
            written.has(Keywords::INLINE) || (is_member && written.item.definition != Definition::None);
        let is_instance = variable.specialisation.is_some() || self.is_in_template(owner);
        let is_plain_constant = variable.ty.is_const()
            && !self.context.is_c
            && !written.has(Keywords::EXTERN)
            && !site.has_c_linkage;
        variable.linkage = if !is_member
            && (written.has(Keywords::STATIC) || (is_plain_constant && !is_inline && !is_instance))
        {
            Linkage::Static
        } else if self.is_internal(owner)
            || variable.specialisation.is_some_and(|it| self.has_internal_argument(it.args))
        {
            Linkage::Internal
        } else if is_inline || is_instance || self.in_library() {
            Linkage::Inline
        } else if marks.contains(Marks::WEAK) {
            Linkage::Weak
        } else {
            Linkage::External
        };
        let is_global = owner == Owner::Namespace(NamespaceId::GLOBAL) && variable.linkage != Linkage::Static;
        let is_unmangled = variable.specialisation.is_none()
            && !is_member
            && (self.context.is_c || site.has_c_linkage || is_global);
        let is_for_host =
            marks.intersects(Marks::DEVICE_STORAGE - Marks::SHARED) && !written.has(Keywords::CONSTEXPR);
        let is_defined = self.is_defining(written, site);
        variable.flags.set(VariableFlags::UNMANGLED, is_unmangled);
        variable.flags.set(VariableFlags::VISIBLE_TO_HOST, is_for_host);
        variable.flags.set(VariableFlags::DEFINED, is_defined);
        let name = variable.name;
        let id = self.program.add_variable(variable);
        self.mark_if_readable(id);
        let info = VariableInfo {
            definition: is_defined.then_some(written),
            is_computed: marks.contains(Marks::COMPUTED),
            ..VariableInfo::default()
        };
        self.tables.variables.insert(id, info);
        if is_unmangled && !self.in_library() {
            self.tables.c_symbols.entry(name).or_insert(Symbol::Variable(id));
        }
        id
    }

    fn redeclare_variable(
        &mut self,
        variable: VariableId,
        stated: Variable,
        written: Written<'a>,
    ) -> Result<()> {
        let name = DeclName::Identifier(stated.name);
        let [old, new] = [self[variable].ty, stated.ty];
        let is_unbounded = |ty| matches!(self[ty], TypeKind::UnboundedArray(_));
        let completes = (is_unbounded(old) || is_unbounded(new)) && self.element(old) == self.element(new);
        if old != new && !completes && !self.has_placeholder(new) {
            return Err(self.conflict(name, written.at(), At::NONE));
        }
        if is_unbounded(old) {
            self.program[variable].ty = new;
        }
        let merged = &mut self.program[variable];
        merged.align = merged.align.max(stated.align);
        merged.flags |= stated.flags - VariableFlags::DEFINED;
        if merged.storage == Storage::Host {
            merged.storage = stated.storage;
        }
        self.mark_if_readable(variable);
        let has_initialiser = written.item.definition != Definition::None;
        if !has_initialiser && written.has(Keywords::EXTERN) {
            return Ok(());
        }
        self.program[variable].flags |= VariableFlags::DEFINED;
        let earlier = self.tables.variables.get(&variable).and_then(|info| info.definition);
        match earlier.filter(|earlier| earlier.item.definition != Definition::None) {
            // An explicit specialisation comes before the template's definition is read.
            Some(_) if !has_initialiser || self.scopes[written.scope].is_templated => {}
            Some(earlier) => return Err(self.redefinition(name, written.at(), self.loc(earlier.at()))),
            None => {
                self.tables
                    .variables
                    .insert(variable, VariableInfo { definition: Some(written), ..VariableInfo::default() });
            }
        }
        Ok(())
    }

    fn mark_if_readable(&mut self, variable: VariableId) {
        let Variable { ty, flags, storage, .. } = self[variable];
        let is_fixed = ty.is_const() || (self.context.is_c && storage == Storage::Constant);
        let is_readable = flags.contains(VariableFlags::CONSTEXPR)
            || (is_fixed && !ty.is_volatile() && (self.context.is_c || self.is_discrete(ty)))
            || (self.is_reference(ty) && storage != Storage::Automatic);
        self.program[variable]
            .flags
            .set(VariableFlags::READABLE_IN_CONSTANTS, is_readable && storage != Storage::Shared);
    }

    /// Declares a variable in a block, and gives the statement that starts its life, if it needs one. A range-based
    /// loop brings its own initialiser.
    pub fn declare_local(
        &mut self,
        written: Written<'a>,
        value: Option<ExprId>,
    ) -> Result<Option<(VariableId, StmtId)>> {
        let at = written.at();
        let typed = self.written_type(written)?;
        if self.is_function(typed.ty) {
            return self.declare_function(written, Site::new(written.scope)).map(|_| None);
        }
        let owner = self.owner_of(written.scope);
        let mut variable = self.stated_variable(written, typed, owner)?;
        if written.has(Keywords::EXTERN) {
            return self.declare_static_variable(written, Site::new(written.scope)).map(|()| None);
        }
        let name = variable.name;
        if variable.storage != Storage::Automatic {
            variable.discriminator = self.next_discriminator(owner, name, Ty::NULLPTR);
            variable.linkage = if self.is_internal(owner) { Linkage::Internal } else { Linkage::Inline };
        }
        let variable = self.program.add_variable(variable);
        self.declare_local_name(name, Entity::Variable(variable), at)?;
        match value {
            Some(value) => {
                self.initialise_variable(variable, Initialiser::One(value.into(), Style::Copy), written)?
            }
            None => self.initialise_as_written(variable, written)?,
        }
        Ok(Some((variable, self.declaration_statement(variable, at))))
    }

    pub fn declare_local_name(&mut self, name: Name, entity: Entity<'a>, at: At) -> Result<()> {
        let key = DeclName::Identifier(name);
        if let Some(earlier) =
            self.scopes.all(self.context.scope, key).find(|it| !matches!(it.declared.entity, Entity::Tag(_)))
        {
            return Err(self.redefinition(key, at, self.loc(earlier.at)));
        }
        self.bind_local(name, entity, at);
        Ok(())
    }

    pub fn declaration_statement(&mut self, variable: VariableId, at: At) -> StmtId {
        let Variable { storage, initialiser, ty, .. } = self[variable];
        if storage == Storage::Automatic
            && !self.context.is_c
            && (initialiser.is_some() || self.destructor_of(ty).is_some())
        {
            let frame = self.frame();
            frame.guards.push((frame.guard, variable));
            frame.guard = GuardId::new(frame.guards.len() - 1);
        }
        self.statement_node(StmtKind::Declare(variable), at)
    }

    /// An anonymous union that is no member.
    pub fn declare_anonymous_variable(
        &mut self,
        class: ClassId,
        specifiers: &'a syn::Specifiers<'a>,
        site: Site,
    ) -> Result<Option<StmtId>> {
        if !self[class].is_union() || self.context.is_c {
            return Ok(None);
        }
        let at = specifiers.at;
        let item = self.keep(syn::InitDeclarator::new(syn::Declarator::empty(at)));
        let written = Written { specifiers, item, scope: site.scope };
        let (variable, statement) = match self.owner_of(site.scope) {
            Owner::Function(_) => {
                self.declare_local(written, None)?.map_or((VariableId::NONE, None), |it| (it.0, Some(it.1)))
            }
            owner => {
                let ty = self.class_type(class);
                let variable = self.stated_variable(written, ty.into(), owner)?;
                (self.new_static_variable(variable, written, site), None)
            }
        };
        let fields = self.named_fields(class);
        self.program[variable].name = fields.first().map_or(Name::NONE, |&field| self[field].name);
        for field in fields {
            self.bind(site, DeclName::Identifier(self[field].name), Entity::Part(variable, field), at);
        }
        Ok(statement)
    }

    /// Analyses what follows a declarator, and gives it to `initialise`.
    pub fn with_initialiser<T>(
        &mut self,
        definition: Definition,
        initialise: impl FnOnce(&mut Self, Initialiser<'a, '_>) -> Result<T>,
    ) -> Result<T> {
        match definition {
            Definition::Direct(open) if self.token(open).kind == Kind::OpenParen => {
                let written = self.parse_list(open)?;
                let operands = self.operands(written)?;
                initialise(self, Initialiser::List(&operands))
            }
            Definition::Assigned(at) | Definition::Direct(at) => {
                let written = self.parse_initialiser(at)?;
                let style = if definition == Definition::Direct(at) { Style::Direct } else { Style::Copy };
                let operand = self.operand(written)?;
                initialise(self, Initialiser::One(operand, style))
            }
            _ => initialise(self, Initialiser::None),
        }
    }

    pub fn initialise_as_written(&mut self, variable: VariableId, written: Written<'a>) -> Result<()> {
        let is_constant = written.has(Keywords::CONSTEXPR | Keywords::CONSTINIT);
        let result = self.adjusted(
            |context| context.is_constant |= is_constant,
            |sema| {
                sema.with_initialiser(written.item.definition, |sema, initialiser| {
                    sema.initialise_variable(variable, initialiser, written)
                })
            },
        );
        if result.is_err() && self.has_placeholder(self[variable].ty) {
            self.program[variable].ty = Ty::UNKNOWN;
        }
        result
    }

    pub fn initialise_variable(
        &mut self,
        variable: VariableId,
        initialiser: Initialiser<'a, '_>,
        written: Written<'a>,
    ) -> Result<()> {
        let at = written.at();
        let mut ty = self[variable].ty;
        if self.has_placeholder(ty) {
            let space = ty.space();
            ty = self.deduce_variable_type(ty.in_space(AddressSpace::GENERIC), initialiser, written)?;
            ty = if self.is_reference(ty) { ty } else { ty.in_space(space) };
            self.program[variable].ty = ty;
        }
        if self.without_reference(ty).is_unknown() {
            return Ok(());
        }
        self.mark_if_readable(variable);
        if self[variable].storage == Storage::Shared && !matches!(initialiser, Initialiser::None) {
            fail!(self, at, "a variable in local memory cannot have an initialiser");
        }
        let is_set_by_host = self[variable].flags.contains(VariableFlags::VISIBLE_TO_HOST)
            || self[variable].storage == Storage::Shared;
        if matches!(initialiser, Initialiser::None)
            && ty.is_const()
            && !is_set_by_host
            && !self.context.is_c
            && self.leaves_value_unset(ty, at)?
        {
            fail!(self, at, "a constant needs an initialiser");
        }
        let value = self.initialise(ty, initialiser, at)?;
        if matches!(self[ty], TypeKind::UnboundedArray(_)) {
            ty = self[value].ty.plain().within(ty);
            self.program[variable].ty = ty;
        }
        self.require_object(ty, at)?;
        if self[variable].storage == Storage::Automatic && self.size_of(ty) > MAX_PRIVATE_BYTES {
            fail!(self, at, "this has {} bytes, and private memory is smaller than 2 GiB", self.size_of(ty));
        }
        if self[variable].align != 0
            && written.attributes().any(|it| self.attribute_kind(it) == Some(AttributeKind::Aligned))
        {
            self.program[variable].align = self[variable].align.max(self.align_of(ty));
        }
        if matches!(self[value].kind, ExprKind::Uninitialised) && !written.has(Keywords::CONSTEXPR) {
            return Ok(());
        }
        self.extend_temporaries(variable, value);
        self.program[variable].initialiser = value;
        self.evaluate_variable(variable, written)
    }

    /// Gives a variable its value, if it has one that is known.
    fn evaluate_variable(&mut self, variable: VariableId, written: Written<'a>) -> Result<()> {
        let Variable { flags, storage, ty, initialiser, .. } = self[variable];
        let is_local = storage == Storage::Automatic;
        if is_local && self.is_reference(ty) && self.has_constant_address(initialiser) {
            self.program[variable].flags |= VariableFlags::READABLE_IN_CONSTANTS;
        } else if is_local && !flags.contains(VariableFlags::READABLE_IN_CONSTANTS) {
            return Ok(());
        }
        let is_required = written.has(Keywords::CONSTEXPR | Keywords::CONSTINIT);
        let mode = match storage {
            _ if self.context.is_c && is_local => Mode::Speculative,
            _ if is_required || is_local => Mode::Strict,
            _ => Mode::Folding,
        };
        if storage == Storage::Shared {
            return self.require_empty_construction(variable, written.at());
        }
        let failure = match wavesmith_cxx_eval::evaluate_initialiser(self, variable, mode) {
            Ok(value) => {
                let is_fixed = (ty.is_const() || self.is_reference(ty)) && !self.has_mutable_part(ty);
                if is_local && !self.is_reference(ty) && self.destructor_of(ty).is_none() {
                    self.program[variable].initialiser =
                        self.constant_node(self[initialiser].ty, value.clone(), written.at());
                }
                let is_unmarked = storage == Storage::Host
                    || (storage == Storage::Global && !flags.contains(VariableFlags::VISIBLE_TO_HOST));
                if self.is_hip() && is_unmarked && (is_fixed || flags.contains(VariableFlags::CONSTEXPR)) {
                    self.program[variable].storage =
                        if is_fixed { Storage::Constant } else { Storage::Global };
                }
                self.program[variable].value = Some(value);
                return Ok(());
            }
            Err(failure) => failure,
        };
        let may_run = is_local
            || storage == Storage::Host
            || (matches!(self[variable].owner, Owner::Function(_)) && !self.context.is_c);
        if !is_required && (may_run || self.require_empty_construction(variable, written.at()).is_ok()) {
            return Ok(());
        }
        let name = self.spelled(self[variable].name);
        Err(self.evaluation_error(failure, written.at(), &format!("the initialiser of `{name}`")))
    }

    /// Whether default initialisation is sure to give some of an object no value.
    pub fn leaves_value_unset(&mut self, ty: Ty, at: At) -> Result<bool> {
        let element = self.innermost_element(ty);
        let Some(class) = self.class_of(element) else {
            return Ok(self.is_scalar(element) || self.vector(element).is_some());
        };
        let has_scalar = |sema: &Self| {
            sema[class].fields.iter().any(|&field| {
                !sema[field].is_mutable && sema[field].name.is_some() && sema.is_scalar(sema[field].ty)
            })
        };
        Ok(self.try_complete(class, at)? && self.has_trait(class, Traits::PLAIN) && has_scalar(self))
    }

    /// Whether a place is a static variable, or lies at a fixed offset in one.
    fn has_constant_address(&self, mut place: ExprId) -> bool {
        loop {
            place = match self[place].kind {
                ExprKind::Field(whole, _)
                | ExprKind::Reinterpret(whole)
                | ExprKind::ToBase { operand: whole, .. } => whole,
                ExprKind::Element(whole, index) if self.known_integer(index).is_some() => whole,
                ExprKind::Variable(variable) if self.is_reference(self[variable].ty) => {
                    return self[variable].value.is_some();
                }
                ExprKind::Variable(variable) => {
                    return !self[variable].is_local() && self[variable].storage != Storage::Shared;
                }
                _ => return false,
            }
        }
    }

    pub fn has_mutable_part(&self, ty: Ty) -> bool {
        self.class_of(self.innermost_element(ty))
            .is_some_and(|class| self[class].flags.contains(ClassFlags::HAS_MUTABLE))
    }

    /// No code runs before a kernel, so only a constructor that does nothing is allowed. It is dropped.
    fn require_empty_construction(&mut self, variable: VariableId, at: At) -> Result<()> {
        if !self.does_nothing(self[variable].initialiser, at)? {
            fail!(self, at, "a variable on the device cannot have a constructor that does something");
        }
        self.program[variable].initialiser = ExprId::NONE;
        Ok(())
    }

    fn does_nothing(&mut self, initialiser: ExprId, at: At) -> Result<bool> {
        match self[initialiser].kind {
            ExprKind::Uninitialised => Ok(true),
            ExprKind::Array { elements, rest } if elements.is_empty() && rest.is_some() => {
                self.does_nothing(rest, at)
            }
            ExprKind::Construct { constructor, arguments, .. } if arguments.is_empty() => {
                self.require_function(constructor, at)?;
                let Some(body) = self[constructor].body.clone() else { return Ok(false) };
                let is_dynamic =
                    self.class_of(self[initialiser].ty).is_some_and(|class| self[class].layout.is_dynamic);
                let mut is_empty = !is_dynamic
                    && matches!(self[body.statement].kind, StmtKind::Block(list) if list.is_empty());
                for &(_, part) in &body.initialisers {
                    is_empty = is_empty && self.deeper(|sema| sema.does_nothing(part, at))?;
                }
                Ok(is_empty)
            }
            _ => Ok(false),
        }
    }
}
