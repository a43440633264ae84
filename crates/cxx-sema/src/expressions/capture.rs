//! What a lambda's body sees of the function around it.

use syn::CaptureMode;

use crate::prelude::*;

/// In a closure's list of captures, this stands for `this`.
pub const THIS: VariableId = VariableId::NONE;

impl Sema<'_> {
    /// The closure, if the function is a lambda's call operator.
    fn closure_of(&self, function: FunctionId) -> Option<(ClassId, &Closure)> {
        let class = Some(function)
            .filter(|function| function.is_some())
            .map(|function| self.class_of_member(function))
            .filter(|class| class.is_some())?;
        Some((
            class,
            self.class(class)
                .closure
                .as_deref()
                .filter(|_| self[function].name == DeclName::Operator(Operator::Call))?,
        ))
    }

    pub fn this_value(&mut self, at: At) -> Result<ExprId> {
        let Some(class) = self.context.this else { fail!(self, at, "there is no `this` here") };
        let pointer = self.program.pointer_to(class);
        let Some((closure, _)) =
            self.closure_of(self.context.function).filter(|_| !self.context.is_unevaluated)
        else {
            return Ok(self.prvalue(ExprKind::This, pointer, at));
        };
        let Some(captured) = self.captured(closure, THIS, at)? else {
            fail!(self, at, "`this` is not captured")
        };
        if self.is_pointer(self[captured].ty) {
            self.rvalue(captured, at)
        } else {
            self.address_of(captured, at)
        }
    }

    /// A local variable of another function than the current one.
    pub(super) fn outer_variable(&mut self, variable: VariableId, at: At) -> Result<ExprId> {
        let Variable { ty, flags, ref value, .. } = self[variable];
        let constant = value
            .clone()
            .filter(|_| flags.contains(VariableFlags::READABLE_IN_CONSTANTS) && !self.has_mutable_part(ty));
        let closure = self.closure_of(self.context.function);
        // A constant needs no capture. Any object with its value will do.
        if let Some(constant) = constant {
            let value = self.program.constant(constant);
            if self.is_reference(ty) {
                return Ok(self.argument_value(ty, value, at));
            }
            let object = self.constant_object(
                ty.in_space(if self.is_hip() { AddressSpace::GENERIC } else { AddressSpace::CONSTANT }),
                value,
            );
            let stand_in = self.variable_node(object, at);
            self.tables.uncaptured.insert(stand_in, variable);
            return Ok(stand_in);
        }
        let captured = closure
            .map(|closure| closure.0)
            .map(|closure| self.captured(closure, variable, at))
            .transpose()?;
        captured.flatten().ok_or_else(|| {
            let error = error!(
                self,
                at,
                "`{}` belongs to an enclosing function, and is not captured",
                self.spelled(self[variable].name)
            );
            error.noted(self[variable].loc, || "it is declared here".into())
        })
    }

    /// The address of a place is about to be taken. If it lies in a stand-in for a constant, that is captured after all.
    #[inline]
    pub fn note_address_taken(&mut self, mut place: ExprId, at: At) -> Result<()> {
        if self.tables.uncaptured.is_empty() || self.context.is_constant || self.context.is_unevaluated {
            return Ok(());
        }
        while let ExprKind::Field(whole, _)
        | ExprKind::Element(whole, _)
        | ExprKind::ToBase { operand: whole, .. } = self[place].kind
        {
            place = whole;
        }
        // Nobody can tell where an empty object lies, and its uses must stay constant.
        let is_empty = self.class_of(self[place].ty).is_some_and(|class| self[class].layout.is_empty);
        if let Some(variable) = self.tables.uncaptured.remove(&place).filter(|_| !is_empty)
            && let Some((closure, _)) = self.closure_of(self.context.function)
            && let Some(captured) = self.captured(closure, variable, at)?
        {
            self.program[place].kind = self[captured].kind;
        }
        Ok(())
    }

    /// The closure's field for a variable, which a default capture adds while the body is read.
    fn captured(&mut self, class: ClassId, variable: VariableId, at: At) -> Result<Option<ExprId>> {
        let Some(field) = self.capture_implicitly(class, variable, at) else { return Ok(None) };
        let own = self.class_type(class).with(self.signature_of(self.context.function).qualifiers);
        let pointer = self.program.pointer_to(own);
        let this = self.prvalue(ExprKind::This, pointer, at);
        let object = self.dereference(this, at)?;
        self.field_of(object, field, at).map(Some)
    }

    pub(super) fn capture_implicitly(
        &mut self,
        class: ClassId,
        variable: VariableId,
        at: At,
    ) -> Option<FieldId> {
        let closure = self.class(class).closure.as_ref()?;
        if let Some(&(_, field)) = closure.captures.iter().find(|capture| capture.0 == variable) {
            return Some(field);
        }
        let mode = closure.default.filter(|_| self.class(class).progress == Progress::Running)?;
        self.add_capture(class, variable, if variable == THIS { CaptureMode::Reference } else { mode }, at)
    }

    pub(super) fn add_capture(
        &mut self,
        class: ClassId,
        variable: VariableId,
        mode: CaptureMode,
        at: At,
    ) -> Option<FieldId> {
        let closure = self.class(class).closure.as_ref()?;
        let ty = match (variable, mode) {
            (THIS, CaptureMode::Copy) => closure.this?.plain(),
            (THIS, CaptureMode::Reference) => {
                let this = closure.this?;
                self.program.pointer_to(this)
            }
            (_, CaptureMode::Copy) if !self.is_function(self.without_reference(self[variable].ty)) => {
                self.without_reference(self[variable].ty).in_space(AddressSpace::GENERIC)
            }
            _ => self.lvalue_reference(self.type_seen_in(closure.enclosing, variable)),
        };
        Some(self.add_captured_field(class, variable, ty, at))
    }

    pub(super) fn add_captured_field(
        &mut self,
        class: ClassId,
        variable: VariableId,
        ty: Ty,
        at: At,
    ) -> FieldId {
        let field = self.add_field(
            class,
            Name::NONE,
            ty,
            at,
            FieldInfo { access: Access::Private, initialiser: Definition::None },
        );
        self.class_mut(class).closure.iter_mut().for_each(|closure| closure.captures.push((variable, field)));
        field
    }

    /// A variable is `const` inside a lambda that has copied it and is not `mutable`.
    fn type_seen_in(&self, mut function: FunctionId, variable: VariableId) -> Ty {
        let ty = self.without_reference(self[variable].ty);
        while let Some((_, closure)) =
            self.closure_of(function).filter(|_| self[variable].owner != Owner::Function(function))
        {
            let field = closure.captures.iter().find(|capture| capture.0 == variable);
            if field.map_or(closure.default == Some(CaptureMode::Copy), |capture| {
                !self.is_reference(self[capture.1].ty)
            }) {
                return self
                    .qualified(ty, self.signature_of(function).qualifiers)
                    .in_space(AddressSpace::GENERIC);
            }
            function = closure.enclosing;
        }
        ty
    }
}
