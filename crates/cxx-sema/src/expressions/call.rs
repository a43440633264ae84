//! Calls.

use syn::ExprKind as Syntax;

use crate::prelude::*;

impl<'a> Sema<'a> {
    pub(super) fn call(
        &mut self,
        written: &'a syn::Expr<'a>,
        arguments: &'a [syn::Expr<'a>],
        at: At,
    ) -> Result<ExprId> {
        let callee = match (written.kind, written.without_parentheses().kind) {
            (kind, Syntax::Name(path)) => {
                return self.call_by_name(path, arguments, matches!(kind, Syntax::Name(_)), at);
            }
            (
                _,
                Syntax::Member {
                    object,
                    is_arrow,
                    name: path @ &Path { last: syn::Segment { word: Word::Destructor(named), .. }, .. },
                },
            ) => {
                let object = self.member_object(object, is_arrow, at)?;
                return self.destructor_call(object, path, named);
            }
            (_, Syntax::Binary(operator @ (Operator::DotStar | Operator::ArrowStar), object, pointer)) => {
                let (object, pointer) = (self.value(object)?, self.value(pointer)?);
                if self.is_member_function_access(operator, object, pointer) {
                    let arguments = self.operands(arguments)?;
                    return self.call_member_pointer(operator, object, pointer, &arguments, at);
                }
                self.binary(operator, object.into(), pointer.into(), at)?.into()
            }
            _ => self.operand(written)?,
        };
        let arguments = self.operands(arguments)?;
        self.call_operand(callee, &arguments, at)
    }

    fn call_by_name(
        &mut self,
        path: &'a Path<'a>,
        written: &'a [syn::Expr<'a>],
        is_bare: bool,
        at: At,
    ) -> Result<ExprId> {
        let looked_up = self.look_up_path(path, Filter::Any);
        let (qualifier, mut found) = match looked_up {
            Err(Error::Hard(_)) if self.tolerates() => return self.call_of_unknown(path, written, at),
            result => result?,
        };
        match found.first().map(|declared| declared.entity) {
            Some(Entity::Builtin(builtin)) => return self.call_builtin(builtin, written, at),
            Some(entity) if self.names_type(entity) => {
                let ty = self.named_type(path)?.ty;
                return self.functional_cast(ty, written, at);
            }
            None if self.tolerates() && !self.leads_to_kernel(path) && path.is_qualified() => {
                return self.call_of_unknown(path, written, at);
            }
            _ => {}
        }
        let arguments = self.operands(written)?;
        let name = self.key_of(path.last.word);
        let are_free_functions =
            found.iter().all(|declared| declared.overload().is_some() && declared.class.is_none());
        if is_bare && qualifier == Qualifier::None && are_free_functions && !self.context.is_c {
            self.add_associated(name, &arguments, at, &mut found)?;
            if found.is_empty() && self.context.is_quiet {
                return Err(Error::Soft);
            }
        }
        if found.is_empty() && self.tolerates() {
            self.pass_to_unknown(&arguments, at)?;
        }
        let callee = self.found_operand(path, qualifier, &found, ExprId::NONE)?;
        self.call_operand(callee, &arguments, at)
    }

    fn call_of_unknown(
        &mut self,
        path: &'a Path<'a>,
        written: &'a [syn::Expr<'a>],
        at: At,
    ) -> Result<ExprId> {
        // It may make an object of such a class, as `std::make_unique` does.
        for given in self.given_arguments(path.last.arguments.unwrap_or_default()).unwrap_or_default() {
            if let Given::Arg(Arg::Type(ty)) = given
                && self.type_leads(ty)
                && let Some(class) = self.class_of(ty)
                && self.try_complete(class, at)?
            {
                self.note_host_object(class);
            }
        }
        let arguments = self.operands(written)?;
        self.pass_to_unknown(&arguments, at)
    }

    pub fn call_operand(&mut self, callee: Operand<'a>, arguments: &[Operand<'a>], at: At) -> Result<ExprId> {
        let callee = match callee {
            Operand::Overloads(set) => {
                return self.call_overloads(&Overloads { is_addressed: false, ..*set }, arguments, at);
            }
            _ => self.resolved(callee)?,
        };
        match self[self[callee].ty] {
            TypeKind::Class(class) => self.call_object(callee, class, arguments, at),
            TypeKind::Unknown => self.pass_to_unknown(arguments, at),
            _ => self.call_pointer(callee, arguments, at),
        }
    }

    pub fn call_overloads(
        &mut self,
        set: &Overloads<'a>,
        arguments: &[Operand<'a>],
        at: At,
    ) -> Result<ExprId> {
        let mut object = set.object;
        let has_this = |declared: &Declared| match declared.overload() {
            Some(Overload::Function(function)) => self[function].flags.contains(FunctionFlags::HAS_THIS),
            Some(Overload::Template(template)) => self.shape(template).has_this,
            None => false,
        };
        // `this` is captured only if the function that is chosen needs it.
        let is_implicit = object.is_none()
            && set.naming_class.is_some()
            && set.candidates.iter().any(has_this)
            && self.has_object_for(set.naming_class);
        if let Some(this) = self.context.this.filter(|_| is_implicit) {
            object = self.node(ExprKind::Uninitialised, this, Category::Lvalue, at);
        }
        let (function, declared) = match self.only_candidate(set) {
            Some(only) => only,
            None => {
                let call = Call { object, template_arguments: set.arguments, ..Call::new(at, arguments) };
                let viable =
                    self.choose(set.candidates, &call, |sema| format!("`{}`", sema.show_name(set.name)))?;
                (viable.function, viable.declared)
            }
        };
        self.check_access(&declared, set.naming_class, set.name, at)?;
        if self[function].side == Side::Kernel
            && self.is_hip()
            && self.context.side.is_some_and(|side| side != Side::Host)
            && !self.context.is_tolerant
            && !self.context.is_unevaluated
        {
            fail!(self, at, "the kernel `{}` cannot be called", self.show_function(function));
        }
        if !self[function].flags.contains(FunctionFlags::HAS_THIS) {
            return self.call_function(function, set.object, arguments, false, at);
        }
        self.check_protected_object(&declared, set.object, set.name, at)?;
        if set.object.is_none() {
            if !is_implicit {
                fail!(self, at, "the member function `{}` needs an object", self.show_function(function));
            }
            object = self.implicit_object(set.naming_class, set.name, at)?;
        }
        let object = self.as_named_class(object, set.naming_class, at)?;
        self.call_function(function, object, arguments, !set.is_qualified, at)
    }

    /// The function, if there is nothing to choose from. In C the program's own hides those of the built-in headers.
    fn only_candidate(&mut self, set: &Overloads<'a>) -> Option<(FunctionId, Declared<'a>)> {
        let function = |declared: &Declared<'a>| {
            if let Some(Overload::Function(function)) = declared.overload() {
                Some((function, *declared))
            } else {
                None
            }
        };
        match set.candidates {
            _ if set.arguments.is_some() => None,
            [only] => function(only).filter(|only| {
                self.function(only.0).declarations.first().is_some_and(|it| it.item.requirement.is_none())
            }),
            all if self.context.is_c => all.iter().filter_map(function).find(|&(function, declared)| {
                !declared.is_library
                    && self[function].flags.contains(FunctionFlags::UNMANGLED)
                    && !matches!(self.function(function).origin, Origin::Undefined)
            }),
            _ => None,
        }
    }

    /// Calls a function that has been chosen. `object` is none, or of its class or one derived from that.
    pub fn call_function(
        &mut self,
        function: FunctionId,
        object: ExprId,
        arguments: &[Operand<'a>],
        may_be_virtual: bool,
        at: At,
    ) -> Result<ExprId> {
        self.require_count(function, arguments.len(), at)?;
        let has_this = self[function].flags.contains(FunctionFlags::HAS_THIS);
        let this = if has_this { self.object_argument(function, object, at)? } else { ExprId::NONE };
        let arguments = self.call_arguments(function, arguments, at)?;
        self.use_function(function, at)?;
        let flags = self[function].flags;
        if let (true, &[value]) = (flags.contains(FunctionFlags::TRIVIAL), &arguments[..]) {
            return Ok(self.node(
                ExprKind::Assign { target: this, value },
                self[this].ty,
                Category::Lvalue,
                at,
            ));
        }
        let is_virtual = may_be_virtual
            && flags.contains(FunctionFlags::VIRTUAL)
            && !flags.contains(FunctionFlags::FINAL)
            && !self.is_whole_object(this);
        let callee = if is_virtual { Callee::Virtual(function) } else { Callee::Direct(function) };
        let call = self.call_node(callee, this, &arguments, self.signature_of(function).result, at)?;
        let call = self.evaluated_if_immediate(function, call, at)?;
        if has_this { Ok(call) } else { self.after_object(object, call, at) }
    }

    /// Whether the dynamic type of a glvalue is sure to be its static one.
    fn is_whole_object(&self, mut object: ExprId) -> bool {
        while let ExprKind::Reinterpret(inner) = self[object].kind
            && self[inner].ty.plain() == self[object].ty.plain()
        {
            object = inner;
        }
        match self[object].kind {
            ExprKind::Variable(variable) => !self.is_reference(self[variable].ty),
            ExprKind::Temporary(_) => true,
            _ => self
                .class_of(self[object].ty)
                .is_some_and(|class| self[class].flags.contains(ClassFlags::FINAL)),
        }
    }

    fn object_argument(&mut self, function: FunctionId, object: ExprId, at: At) -> Result<ExprId> {
        if self.object_conversion(object, function).is_none() {
            fail!(
                self,
                at,
                "`{}` cannot be called on {}",
                self.show_prototype(function),
                self.describe(object.into())
            );
        }
        let class = self.class_type(self.class_of_member(function));
        let object = self.materialised(object, at)?;
        let object =
            self.adjusted(|context| context.ignores_access = true, |sema| sema.base_of(object, class, at))?;
        Ok(self.viewed_as(object, self[object].ty.in_space(AddressSpace::GENERIC), at))
    }

    pub(super) fn call_node(
        &mut self,
        callee: Callee,
        object: ExprId,
        arguments: &[ExprId],
        result: Ty,
        at: At,
    ) -> Result<ExprId> {
        let (ty, category) = self.result_of(result);
        if category == Category::Prvalue && self.is_class(ty) && !self.context.is_unevaluated {
            self.require_complete(ty, at)?;
        }
        let arguments = self.program.expr_list(arguments);
        Ok(self.node(ExprKind::Call { callee, object, arguments, is_right_to_left: false }, ty, category, at))
    }

    /// `kernel<<<…>>>(arguments)`, which only instantiates the kernel.
    pub(super) fn launch(
        &mut self,
        callee: &'a syn::Expr<'a>,
        arguments: &'a [syn::Expr<'a>],
        at: At,
    ) -> Result<ExprId> {
        self.adjusted(|context| context.side = Some(Side::Host), |sema| sema.call(callee, arguments, at))?;
        Ok(self.host_only("a kernel launch", Ty::VOID, at))
    }
}
