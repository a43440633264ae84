//! Declarations of variables, and where each lives.

use crate::prelude::*;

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

    pub(super) fn mark_if_readable(&mut self, variable: VariableId) {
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
}
