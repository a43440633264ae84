//! Declarations of functions.

use crate::prelude::*;

/// A function as one declarator states it.
pub struct Stated<'a> {
    pub written: Written<'a>,
    pub name: DeclName,
    pub prototype: Prototype,
    pub side: Side,
}

impl<'a> Sema<'a> {
    pub fn side_of(&self, written: Written<'a>, marks: Marks) -> Side {
        let is_implicitly_both = || {
            written.has(Keywords::CONSTEXPR | Keywords::CONSTEVAL)
                || written.item.definition == Definition::Defaulted
                || self.scopes[written.scope].is_library
        };
        match (marks.contains(Marks::DEVICE), marks.contains(Marks::HOST)) {
            _ if marks.contains(Marks::KERNEL) => Side::Kernel,
            _ if !self.is_hip() => Side::Device,
            (true, true) => Side::Both,
            _ if written.at().index() < self.tokens.len() && self.forced_host_device.at(written.at()) => {
                Side::Both
            }
            (true, false) => Side::Device,
            (false, false) if is_implicitly_both() => Side::Both,
            _ => Side::Host,
        }
    }

    /// Analyses a function's declarator in `written.scope`. Its specifiers are read in `outer`, which differs if its
    /// name is qualified.
    pub fn stated_function(&mut self, written: Written<'a>, outer: ScopeId) -> Result<Stated<'a>> {
        let side = self.side_of(written, self.marks_of(written));
        let change = |context: &mut Context| {
            context.scope = written.scope;
            context.is_tolerant = side == Side::Host;
            context.side = Some(side);
        };
        let (name, prototype) = self.adjusted(change, |sema| sema.name_and_prototype(written, outer))?;
        Ok(Stated { written, name, prototype, side })
    }

    fn name_and_prototype(&mut self, written: Written<'a>, outer: ScopeId) -> Result<(DeclName, Prototype)> {
        let declarator = &written.item.declarator;
        let mut name = self.declared_key(written);
        let base = match (declarator.name.map(|path| path.last.word), written.specifiers.ty) {
            (Some(Word::Conversion(id)), _) => {
                let ty = self.type_id(id)?;
                name = DeclName::Conversion(ty);
                ty.into()
            }
            (_, syn::TypeSpecifier::None) if !self.context.is_c && !matches!(name, DeclName::Operator(_)) => {
                Ty::VOID.into()
            }
            _ => {
                let change = |context: &mut Context| {
                    context.ignores_access |= outer != written.scope || written.has(Keywords::FRIEND);
                    context.scope = outer;
                };
                self.adjusted(change, |sema| sema.specified_type(written.specifiers))?
            }
        };
        let Some(suffix) = declarator.function() else {
            let ty = self.declared_type(base, declarator)?.ty;
            return Ok((name, Prototype { ty, scope: written.scope, defaults: Vec::new() }));
        };
        let result = self
            .derived_type(base, declarator, &declarator.derivations[..declarator.derivations.len() - 1])?
            .ty;
        let class = match self.owner_of(written.scope) {
            Owner::Class(class) if !written.has(Keywords::STATIC | Keywords::FRIEND) => {
                self.this_inside(class, suffix)
            }
            _ => None,
        };
        let mut prototype = self.prototype(result, suffix, class, declarator.at)?;
        if name == DeclName::Destructor && matches!(suffix.exceptions, syn::Exceptions::Unstated) {
            prototype.ty = self.changed_signature(prototype.ty, |signature| signature.is_noexcept = true);
        }
        Ok((name, prototype))
    }

    /// The class that `this` points to in the trailing result of a member.
    fn this_inside(&mut self, class: ClassId, suffix: &syn::FunctionSuffix) -> Option<Ty> {
        suffix.trailing_result?;
        match &self.class(class).closure {
            Some(closure) => closure.this,
            None => Some(self.class_type(class)),
        }
    }

    /// What a function that is declared at `site` belongs to, and the scope of the rest of its declaration.
    pub fn function_owner(&mut self, written: Written<'a>, site: Site) -> Result<(Owner, ScopeId)> {
        let lexical = self.owner_of(site.scope);
        let Some(path) = written.item.declarator.name.filter(|path| path.is_qualified()) else {
            let is_member = !written.has(Keywords::FRIEND) && !matches!(lexical, Owner::Function(_));
            return Ok((
                if is_member { lexical } else { Owner::Namespace(self.namespace_around(lexical)) },
                site.scope,
            ));
        };
        let qualifier =
            self.adjusted(|context| context.ignores_access = true, |sema| sema.qualifier(path))?;
        let owner = match qualifier {
            Qualifier::Namespace(namespace) => Owner::Namespace(namespace),
            Qualifier::Class(class) => Owner::Class(class),
            _ => fail!(self, path.last.at, "this qualifier is no class and no namespace"),
        };
        Ok((owner, self.reentered(site.scope, qualifier)))
    }

    /// The earlier declarations that one with this name may repeat.
    pub fn earlier_declarations(
        &mut self,
        written: Written<'a>,
        owner: Owner,
        site: Site,
    ) -> Result<Found<'a>> {
        let (name, at) = (self.declared_key(written), written.at());
        let is_qualified = written.item.declarator.name.is_some_and(|path| path.is_qualified());
        let table = self.table_of_owner(owner);
        let mut found = match owner {
            Owner::Namespace(namespace) if is_qualified => {
                self.look_up_anywhere_in(namespace, name, Filter::Any, at)?
            }
            _ if is_qualified || table != self.table_of(site.scope) => {
                self.declared_in(table, name, Filter::Any, at)
            }
            _ => self.scopes.all(table, name).map(|binding| binding.declared).collect(),
        };
        if let Owner::Namespace(namespace) = owner
            && self.namespace(namespace).hidden.is_some()
        {
            found.extend(
                self.scopes.all(self.namespace(namespace).hidden, name).map(|binding| binding.declared),
            );
        }
        let is_library = self.scopes[site.scope].is_library;
        found.retain(|declared| declared.is_library == is_library || is_qualified);
        Ok(found)
    }

    pub fn declare_function(&mut self, mut written: Written<'a>, site: Site) -> Result<FunctionId> {
        let owner;
        (owner, written.scope) = self.function_owner(written, site)?;
        let stated = self.stated_function(written, site.scope)?;
        let key = self.declared_key(written);
        let earlier = self.earlier_declarations(written, owner, site)?;
        let is_qualified = written.item.declarator.name.is_some_and(|path| path.is_qualified())
            && owner != self.owner_of(site.scope);
        let function = match self.redeclared_function(&stated, owner, &earlier, site)? {
            Some(function) => self.redeclare_function(function, stated).map(|()| function)?,
            None if is_qualified => fail!(
                self,
                written.at(),
                "no earlier declaration matches this one of `{}`",
                self.show_name(stated.name)
            ),
            None => self.new_function(stated, owner, None, site)?,
        };
        if !is_qualified {
            self.bind_function(Overload::Function(function), key, owner, written, site);
        }
        self.export_function(function);
        Ok(function)
    }

    /// Makes a function or a template visible where it has just been declared.
    pub fn bind_function(
        &mut self,
        overload: Overload,
        key: DeclName,
        owner: Owner,
        written: Written<'a>,
        site: Site,
    ) {
        let entity = Entity::Overload(overload);
        let mut tables: SmallVec<[ScopeId; 2]> = smallvec![self.table_of(site.scope)];
        if let Owner::Namespace(namespace) = owner
            && tables[0] != self.namespace(namespace).scope
        {
            if let ScopeKind::Class(class) = self.scopes[tables[0]].kind {
                tables[0] = self.class(class).friend_scope;
            }
            if self.namespace(namespace).hidden.is_none() {
                self.namespace_mut(namespace).hidden = self.scopes.add(ScopeKind::Table, ScopeId::NONE);
            }
            tables.push(self.namespace(namespace).hidden);
        }
        for table in tables {
            if !self
                .scopes
                .all(table, key)
                .any(|binding| binding.declared.entity.is_same(&entity) && binding.at <= written.at())
            {
                self.bind_in(table, site, key, entity, written.at());
            }
        }
    }

    pub fn add_function(&mut self, function: Function, info: FunctionInfo<'a>) -> FunctionId {
        self.tables.functions.push(info);
        self.program.add_function(function)
    }

    pub fn new_function(
        &mut self,
        stated: Stated<'a>,
        owner: Owner,
        specialisation: Option<Specialisation>,
        site: Site,
    ) -> Result<FunctionId> {
        let Stated { written, name, side, .. } = stated;
        let is_member = matches!(owner, Owner::Class(_));
        let is_library = self.scopes[written.scope].is_library;
        let has_c_name = (site.has_c_linkage && !written.has(Keywords::STATIC)) || self.context.is_c;
        let is_unmangled = has_c_name
            && !is_member
            && specialisation.is_none()
            && !self.marks_of(written).contains(Marks::OVERLOADABLE);
        let is_explicit = match written.specifiers.explicit_if {
            Some(condition) => self.in_scope(written.scope, |sema| sema.constant_condition(condition))?,
            None => written.has(Keywords::EXPLICIT),
        };
        let mut flags = FunctionFlags::empty();
        flags.set(FunctionFlags::HAS_THIS, is_member && has_this(written, name));
        flags.set(FunctionFlags::UNMANGLED, is_unmangled && matches!(name, DeclName::Identifier(_)));
        flags.set(FunctionFlags::EXPLICIT, is_explicit);
        flags.set(FunctionFlags::LIBRARY, is_library);
        flags.set(FunctionFlags::VIRTUAL, written.has(Keywords::VIRTUAL));
        flags.set(FunctionFlags::FINAL, written.item.is_final);
        flags.set(FunctionFlags::PURE, matches!(written.item.definition, Definition::Assigned(_)));
        if written.item.definition == Definition::Defaulted {
            flags |= FunctionFlags::DEFAULTED | FunctionFlags::CONSTEXPR;
        }
        let is_defined_in_class =
            written.has_body() && matches!(self.owner_of(written.scope), Owner::Class(_));
        let linkage = if written.has(Keywords::STATIC) && !is_member {
            Linkage::Static
        } else if (self.is_internal(owner) && !is_unmangled)
            || specialisation.is_some_and(|it| self.has_internal_argument(it.args))
        {
            Linkage::Internal
        } else if is_library || is_defined_in_class || specialisation.is_some() || self.is_in_template(owner)
        {
            Linkage::Inline
        } else {
            Linkage::External
        };
        let (loc, ty) = (self.loc(written.at()), stated.prototype.ty);
        let function = Function {
            name,
            owner,
            loc,
            ty,
            specialisation,
            linkage,
            side,
            flags,
            symbol: Name::NONE,
            overrides: Vec::new(),
            body: None,
        };
        let function = self.add_function(
            function,
            FunctionInfo { prototype: stated.prototype.scope, ..FunctionInfo::default() },
        );
        if let DeclName::Identifier(name) = name
            && is_unmangled
            && self.is_hip()
            && !is_library
        {
            self.tables.c_symbols.entry(name).or_insert(Symbol::Function(function));
        }
        self.redeclare_function(function, stated)?;
        Ok(function)
    }

    /// Adds what one more declaration says.
    pub fn redeclare_function(&mut self, function: FunctionId, stated: Stated<'a>) -> Result<()> {
        let Stated { written, prototype, side, .. } = stated;
        let is_replayed = self.scopes[written.scope].is_templated && self[function].specialisation.is_none();
        if is_replayed && self.function(function).is_explicit_specialisation {
            return Ok(());
        }
        if self[function].side == Side::Host || side == Side::Kernel {
            self.program[function].side = side;
        }
        let defaults = &mut self.function_mut(function).defaults;
        if defaults.is_empty() {
            *defaults = prototype.defaults;
        } else {
            defaults.iter_mut().zip(prototype.defaults).for_each(|(old, new)| *old = old.or(new));
        }
        if let Some(symbol) = written.item.symbol {
            let text = self.constant_text(symbol)?;
            self.program[function].symbol = self.program.names.intern(text.as_bytes());
        }
        self.add_declaration(function, written)
    }

    /// Adds a declaration's specifiers, its attributes and its definition.
    pub fn add_declaration(&mut self, function: FunctionId, written: Written<'a>) -> Result<()> {
        let marks = self.marks_of(written);
        let is_inline = written.has(Keywords::INLINE | Keywords::CONSTEXPR | Keywords::CONSTEVAL);
        let declared = &mut self.program[function];
        for (holds, flag) in [
            (written.has(Keywords::CONSTEXPR | Keywords::CONSTEVAL), FunctionFlags::CONSTEXPR),
            (written.has(Keywords::CONSTEVAL), FunctionFlags::CONSTEVAL),
            (written.item.definition == Definition::Deleted, FunctionFlags::DELETED),
            (marks.contains(Marks::ALWAYS_INLINE), FunctionFlags::ALWAYS_INLINE),
            (marks.contains(Marks::NO_INLINE), FunctionFlags::NO_INLINE),
            (marks.contains(Marks::NO_RETURN), FunctionFlags::NO_RETURN),
            (marks.contains(Marks::USED), FunctionFlags::USED),
        ] {
            declared.flags.set(flag, holds || declared.flags.contains(flag));
        }
        if declared.linkage == Linkage::External && declared.side != Side::Kernel && is_inline {
            declared.linkage = Linkage::Inline;
        } else if declared.linkage == Linkage::External && marks.contains(Marks::WEAK) {
            declared.linkage = Linkage::Weak;
        }
        self.function_mut(function).declarations.push(written);
        if !written.has_body() {
            return Ok(());
        }
        if !matches!(self.function(function).origin, Origin::Undefined) {
            return Err(self.redefinition(self[function].name, written.at(), self[function].loc));
        }
        self.program[function].loc = self.loc(written.at());
        self.function_mut(function).origin = match written.item.definition {
            Definition::Defaulted => self.defaulted_origin(function, written.at())?,
            _ => Origin::Written(written),
        };
        Ok(())
    }

    /// Adds a function that has been defined to the exports, if others may use it.
    pub fn export_function(&mut self, function: FunctionId) {
        let Function { side, linkage, flags, .. } = self[function];
        let is_visible = matches!(linkage, Linkage::External | Linkage::Weak) && !self.settings.whole_program;
        let is_wanted = side == Side::Kernel
            || (side != Side::Host && (is_visible || flags.contains(FunctionFlags::USED)));
        if is_wanted
            && !flags.contains(FunctionFlags::DELETED)
            && !matches!(self.function(function).origin, Origin::Undefined)
        {
            self.tables.exports.push(Symbol::Function(function));
        }
    }
}

/// Whether a member function has an object.
pub fn has_this(written: Written, name: DeclName) -> bool {
    use Operator::{Delete, DeleteArray, New, NewArray};
    !written.has(Keywords::STATIC)
        && !matches!(name, DeclName::Operator(New | NewArray | Delete | DeleteArray))
}
