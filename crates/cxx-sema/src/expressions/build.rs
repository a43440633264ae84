//! Makes nodes, and changes the category of a value.

use wavesmith_support::float::Round;

use crate::prelude::*;

impl Sema<'_> {
    #[inline]
    pub fn node(&mut self, kind: ExprKind, ty: Ty, category: Category, at: At) -> ExprId {
        let loc = self.loc(at);
        self.program.add_expr(Expr { kind, ty, category, loc })
    }

    #[inline]
    pub fn prvalue(&mut self, kind: ExprKind, ty: Ty, at: At) -> ExprId {
        self.node(kind, ty, Category::Prvalue, at)
    }

    #[inline]
    pub fn integer(&mut self, ty: Ty, value: i128, at: At) -> ExprId {
        let is_wide = self.representation(ty).is_some_and(|scalar| scalar.bytes() > 8);
        let kind = if is_wide {
            ExprKind::Constant(self.program.constant(Constant::Int(value)))
        } else {
            ExprKind::Int(value as u64)
        };
        self.prvalue(kind, ty, at)
    }

    /// `0` as it is written. Only that is a null pointer, so only that is a [`ExprKind::Zero`] of an integer type.
    pub fn literal_zero(&mut self, at: At) -> ExprId {
        self.prvalue(ExprKind::Zero, Ty::INT, at)
    }

    /// The value of a node that is an integer constant itself.
    #[inline]
    pub fn known_integer(&self, value: ExprId) -> Option<i128> {
        match self[value].kind {
            ExprKind::Int(bits) => Some(self.representation(self[value].ty)?.wrap(bits.into())),
            ExprKind::Zero if self.is_discrete(self[value].ty) => Some(0),
            _ => None,
        }
    }

    pub fn constant_node(&mut self, ty: Ty, value: Constant, at: At) -> ExprId {
        let kind = match value {
            Constant::Int(value) if self.is_discrete(ty) => return self.integer(ty.plain(), value, at),
            Constant::Zero if self.is_discrete(ty) => ExprKind::Int(0),
            Constant::Float(bits) => ExprKind::Float(bits),
            value => ExprKind::Constant(self.program.constant(value)),
        };
        self.prvalue(kind, ty.plain(), at)
    }

    /// A value as a function that returns `ty` would give it, which is never evaluated.
    pub fn imagined(&mut self, ty: Ty, at: At) -> ExprId {
        let (ty, category) = self.result_of(ty);
        self.node(ExprKind::Uninitialised, ty, category, at)
    }

    pub fn variable_node(&mut self, variable: VariableId, at: At) -> ExprId {
        self.node(
            ExprKind::Variable(variable),
            self.without_reference(self[variable].ty),
            Category::Lvalue,
            at,
        )
    }

    pub fn function_node(&mut self, function: FunctionId, at: At) -> ExprId {
        self.node(ExprKind::Function(function), self[function].ty, Category::Lvalue, at)
    }

    /// An automatic variable that the program does not name.
    pub fn hidden_variable(&mut self, ty: Ty, initialiser: ExprId, at: At) -> VariableId {
        let owner = if self.context.function.is_some() {
            Owner::Function(self.context.function)
        } else {
            self.owner_of(self.context.scope)
        };
        let ty = if self.is_hip() || self.is_reference(ty) { ty } else { ty.in_space(AddressSpace::PRIVATE) };
        self.program.add_variable(Variable {
            initialiser,
            ..Variable::new(Name::NONE, owner, self.loc(at), ty, Storage::Automatic)
        })
    }

    /// Evaluates `value` once, and lets `body` use it any number of times.
    pub fn with_shared(
        &mut self,
        value: ExprId,
        at: At,
        body: impl FnOnce(&mut Self, ExprId) -> Result<ExprId>,
    ) -> Result<ExprId> {
        let value = if self.is_aggregate(self[value].ty) { self.materialised(value, at)? } else { value };
        let ty =
            if self[value].is_glvalue() { self.lvalue_reference(self[value].ty) } else { self[value].ty };
        let variable = self.hidden_variable(ty, value, at);
        let mut shared = self.variable_node(variable, at);
        if !self[value].is_glvalue() {
            shared = self.rvalue(shared, at)?;
        }
        let result = body(self, shared)?;
        Ok(self.node(ExprKind::Let(variable, result), self[result].ty, self[result].category, at))
    }

    pub fn cast_node(&mut self, cast: Cast, value: ExprId, ty: Ty, at: At) -> ExprId {
        if self[value].ty == ty && !self[value].is_glvalue() {
            value
        } else {
            self.prvalue(ExprKind::Cast(cast, value), ty, at)
        }
    }

    /// Converts a prvalue to another number or enumeration. A literal is converted at once.
    #[inline]
    pub fn cast_number(&mut self, value: ExprId, ty: Ty, at: At) -> ExprId {
        if self[value].ty == ty {
            return value;
        }
        match (self.known_integer(value), self.representation(ty), self[value].kind) {
            (Some(number), Some(Scalar::Bool), _) => self.integer(ty, (number != 0).into(), at),
            (Some(number), Some(scalar), _) if !scalar.is_float() => {
                self.integer(ty, scalar.wrap(number), at)
            }
            (Some(number), Some(scalar), _) => {
                let bits = scalar.format().from_integer(
                    number < 0,
                    number.unsigned_abs() as u64,
                    Round::NearestEven,
                );
                self.prvalue(ExprKind::Float(bits), ty, at)
            }
            // C gives a comparison the type `int`, and most are wanted as a `bool` again.
            (_, Some(Scalar::Bool), ExprKind::Cast(Cast::Number, inner)) if self[inner].ty == ty => inner,
            _ => self.prvalue(ExprKind::Cast(Cast::Number, value), ty, at),
        }
    }

    /// Reads an object that is no class. An array or a function gives its address.
    #[inline]
    pub fn rvalue(&mut self, value: ExprId, at: At) -> Result<ExprId> {
        let Expr { kind, ty, category, .. } = self[value];
        if category == Category::Prvalue && !self.is_array(ty) {
            return Ok(value);
        }
        match (self[ty], kind) {
            (TypeKind::Class(_) | TypeKind::Void | TypeKind::Unknown, _) => Ok(value),
            (TypeKind::Array(..) | TypeKind::UnboundedArray(_), _) => {
                let (array, ty) = (self.materialised(value, at)?, ty);
                let pointer = self.decayed(if category == Category::Prvalue { self[array].ty } else { ty });
                Ok(self.prvalue(ExprKind::Decay(array), pointer, at))
            }
            (TypeKind::Function(_), _) => {
                let pointer = self.program.pointer_to(ty);
                Ok(self.prvalue(ExprKind::AddressOf(value), pointer, at))
            }
            (_, ExprKind::Variable(variable))
                if self[variable].flags.contains(VariableFlags::READABLE_IN_CONSTANTS) =>
            {
                self.read_constant(variable, value, at)
            }
            _ => Ok(self.prvalue(ExprKind::Load(value), ty.plain(), at)),
        }
    }

    fn read_constant(&mut self, variable: VariableId, place: ExprId, at: At) -> Result<ExprId> {
        let ty = self[place].ty.plain();
        if !self.context.is_unevaluated
            && !self.is_reference(self[variable].ty)
            && !self[variable].ty.is_volatile()
        {
            self.require_variable(variable, at)?;
            if let Some(value @ (Constant::Int(_) | Constant::Float(_))) = self[variable].value.clone() {
                return Ok(self.constant_node(ty, value, at));
            }
        }
        Ok(self.prvalue(ExprKind::Load(place), ty, at))
    }

    /// A glvalue, which for a prvalue is a temporary.
    pub fn materialised(&mut self, value: ExprId, at: At) -> Result<ExprId> {
        let Expr { ty, category, .. } = self[value];
        if category != Category::Prvalue {
            return Ok(value);
        }
        self.require_object(ty, at)?;
        let ty = if self.is_hip() { ty } else { ty.in_space(AddressSpace::PRIVATE) };
        Ok(self.node(ExprKind::Temporary(value), ty, Category::Xvalue, at))
    }

    pub fn as_xvalue(&mut self, place: ExprId, at: At) -> ExprId {
        self.node(ExprKind::Reinterpret(place), self[place].ty, Category::Xvalue, at)
    }

    /// A `void` that evaluates the value for its effects.
    pub fn discarded(&mut self, mut value: ExprId, at: At) -> Result<ExprId> {
        let Expr { kind, ty, category, .. } = self[value];
        if ty.is_void() && category == Category::Prvalue {
            return Ok(value);
        }
        if self.is_aggregate(ty) {
            value = self.materialised(value, at)?;
        } else if ty.is_volatile()
            && matches!(
                kind,
                ExprKind::Variable(_) | ExprKind::Deref(_) | ExprKind::Field(..) | ExprKind::Element(..)
            )
        {
            value = self.rvalue(value, at)?;
        }
        Ok(self.prvalue(ExprKind::Cast(Cast::Void, value), Ty::VOID, at))
    }

    /// `first, second`.
    pub fn sequence(&mut self, first: ExprId, second: ExprId, at: At) -> Result<ExprId> {
        let first = self.discarded(first, at)?;
        Ok(self.node(ExprKind::Comma(first, second), self[second].ty, self[second].category, at))
    }

    /// The object of a static member is still evaluated, unless it is none or only a name.
    pub fn after_object(&mut self, object: ExprId, value: ExprId, at: At) -> Result<ExprId> {
        let mut whole = object;
        while whole.is_some() {
            match self[whole].kind {
                ExprKind::Variable(_) | ExprKind::This | ExprKind::Zero | ExprKind::Uninitialised => break,
                ExprKind::Field(inner, _)
                | ExprKind::Deref(inner)
                | ExprKind::Temporary(inner)
                | ExprKind::ToBase { operand: inner, .. } => whole = inner,
                ExprKind::Load(inner) if !self[inner].ty.is_volatile() => whole = inner,
                _ => return self.sequence(object, value, at),
            }
        }
        let is_destroyed = object.is_some()
            && matches!(self[object].kind, ExprKind::Temporary(_))
            && self.destructor_of(self[object].ty).is_some();
        if is_destroyed { self.sequence(object, value, at) } else { Ok(value) }
    }

    /// What only the host can do. It is an error only if device code reaches it.
    pub fn host_only(&mut self, what: &str, ty: Ty, at: At) -> ExprId {
        let error = self.diagnostic(at, format!("{what} cannot be used in device code"));
        let error = self.program.add_error(*error);
        self.prvalue(ExprKind::Invalid(error), ty, at)
    }
}
