//! The built-in binary operators.

use crate::prelude::*;

fn binary_op(operator: Operator) -> Option<BinaryOp> {
    Some(match operator {
        Operator::Plus => BinaryOp::Add,
        Operator::Minus => BinaryOp::Subtract,
        Operator::Star => BinaryOp::Multiply,
        Operator::Slash => BinaryOp::Divide,
        Operator::Percent => BinaryOp::Remainder,
        Operator::Amp => BinaryOp::And,
        Operator::Pipe => BinaryOp::Or,
        Operator::Caret => BinaryOp::Xor,
        Operator::ShiftLeft => BinaryOp::ShiftLeft,
        Operator::ShiftRight => BinaryOp::ShiftRight,
        _ => return None,
    })
}

fn comparison(operator: Operator) -> Option<Comparison> {
    Some(match operator {
        Operator::Equal => Comparison::Equal,
        Operator::NotEqual => Comparison::NotEqual,
        Operator::Less => Comparison::Less,
        Operator::LessEqual => Comparison::LessEqual,
        Operator::Greater => Comparison::Greater,
        Operator::GreaterEqual => Comparison::GreaterEqual,
        _ => return None,
    })
}

impl<'a> Sema<'a> {
    pub(super) fn builtin_binary(
        &mut self,
        operator: Operator,
        left: ExprId,
        right: Operand<'a>,
        at: At,
    ) -> Result<ExprId> {
        if operator == Operator::Assign {
            return self.assignment(left, right, at);
        }
        let right = self.resolved(right)?;
        let result = match operator {
            Operator::Comma => return self.sequence(left, right, at),
            Operator::And | Operator::Or => return self.logical(operator, left, right, at),
            Operator::DotStar | Operator::ArrowStar => return self.field_through(operator, left, right, at),
            Operator::Subscript => self.subscript(left, right, at)?,
            _ if operator.is_assignment() => self.compound_assignment(operator, left, right, at)?,
            _ => {
                let (a, b) = (self.rvalue(left, at)?, self.rvalue(right, at)?);
                match binary_op(operator) {
                    Some(op) => self.arithmetic(op, a, b, at)?,
                    None => self.compare(comparison(operator), a, b, at)?,
                }
            }
        };
        result.ok_or_else(|| self.unsuited(operator, left, right, at))
    }

    #[cold]
    pub(super) fn unsuited(&self, operator: Operator, left: ExprId, right: ExprId, at: At) -> Error {
        error!(
            self,
            at,
            "`{}` cannot take `{}` and `{}`",
            operator.spelling(),
            self.show(self[left].ty.plain()),
            self.show(self[right].ty.plain())
        )
    }

    /// The usual arithmetic conversions, on two prvalues that are numbers or vectors.
    #[inline]
    pub(super) fn common_numbers(&mut self, left: ExprId, right: ExprId, at: At) -> Option<[ExprId; 2]> {
        match (self.promoted_type(left), self.promoted_type(right)) {
            (Some(a), Some(b)) => {
                Some([left, right].map(|value| self.cast_number(value, Ty::of(a.common(b)), at)))
            }
            _ if self.vector(self[left].ty).or(self.vector(self[right].ty)).is_some() => {
                self.common_vector(left, right, at)
            }
            _ => None,
        }
    }

    /// The scalar of a number, or of a vector's lanes.
    pub(super) fn lane_scalar(&self, ty: Ty) -> Option<Scalar> {
        self.number(ty).or(self.vector(ty).map(|vector| vector.element))
    }

    /// The operands of an operator that gives a number or a vector. The first has the type of the result.
    fn arithmetic_operands(
        &mut self,
        op: BinaryOp,
        left: ExprId,
        right: ExprId,
        at: At,
    ) -> Result<Option<[ExprId; 2]>> {
        let is_integer =
            |value: ExprId| self.lane_scalar(self[value].ty).is_some_and(|scalar| !scalar.is_float());
        let takes_floats =
            matches!(op, BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply | BinaryOp::Divide);
        let are_integers = is_integer(left) && is_integer(right);
        if !takes_floats && !are_integers {
            return Ok(None);
        }
        if matches!(op, BinaryOp::Divide | BinaryOp::Remainder)
            && is_integer(left)
            && self.known_integer(right) == Some(0)
            && !self.context.is_unevaluated
            && !self.scopes[self.context.scope].is_templated
        {
            self.warn("division-by-zero", Severity::Warning, at, "this divides by zero".into())?;
        }
        if !matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight) {
            return Ok(self.common_numbers(left, right, at));
        }
        Ok(match (self.vector(self[left].ty), self.vector(self[right].ty)) {
            (None, None) => Some([left, right].map(|value| self.promoted(value, at))),
            (Some(a), Some(b)) => (a.lanes == b.lanes).then_some([left, right]),
            (None, Some(_)) if self.context.is_c => None,
            _ => self.common_vector(left, right, at),
        })
    }

    pub fn promoted(&mut self, value: ExprId, at: At) -> ExprId {
        self.promoted_type(value).map_or(value, |scalar| self.cast_number(value, Ty::of(scalar), at))
    }

    fn arithmetic(&mut self, op: BinaryOp, left: ExprId, right: ExprId, at: At) -> Result<Option<ExprId>> {
        let [a, b] = [left, right].map(|value| self[value].ty);
        match (op, self.pointee(a), self.pointee(b)) {
            (_, None, None) => {
                let operands = self.arithmetic_operands(op, left, right, at)?;
                Ok(operands
                    .map(|[left, right]| self.prvalue(ExprKind::Binary(op, left, right), self[left].ty, at)))
            }
            (BinaryOp::Add | BinaryOp::Subtract, Some(_), None) if self.is_integral(b) => {
                self.offset(left, right, op == BinaryOp::Subtract, at).map(Some)
            }
            (BinaryOp::Add, None, Some(_)) if self.is_integral(a) => {
                self.offset(right, left, false, at).map(Some)
            }
            (BinaryOp::Subtract, Some(x), Some(y))
                if x.plain() == y.plain() || (self.context.is_c && self.size_of(x) == self.size_of(y)) =>
            {
                self.require_step(x, at)?;
                let pointers = if x.plain() == y.plain() {
                    self.common_pointers(left, right, at)?
                } else {
                    Some([left, self.cast_node(Cast::Pointer, right, a, at)])
                };
                Ok(pointers
                    .map(|[left, right]| self.prvalue(ExprKind::Distance(left, right), Ty::DIFFERENCE, at)))
            }
            _ => Ok(None),
        }
    }

    /// With no comparison it is `<=>`.
    fn compare(
        &mut self,
        comparison: Option<Comparison>,
        left: ExprId,
        right: ExprId,
        at: At,
    ) -> Result<Option<ExprId>> {
        let [a, b] = [left, right].map(|value| self[value].ty);
        let is_ordered = !matches!(comparison, Some(Comparison::Equal | Comparison::NotEqual));
        let operands = match self.common_numbers(left, right, at) {
            _ if a == b && self.enum_of(a).is_some() => Some([left, right]),
            None if is_ordered && !self.context.is_c && !(self.is_pointer(a) && self.is_pointer(b)) => None,
            None if self.context.is_c && self.is_pointer(a) && self.is_integral(b) => {
                Some([left, self.cast(CastStyle::C, a, right.into(), at)?])
            }
            None => self.common_pointers(left, right, at)?,
            numbers => numbers,
        };
        let Some([left, right]) = operands else { return Ok(None) };
        let ty = self[left].ty;
        Ok(Some(match (comparison, self.vector(ty)) {
            (None, Some(_)) => return Ok(None),
            (None, None) => self.three_way(left, right, at)?,
            (Some(comparison), Some(vector)) => {
                let mask = self.mask_type(vector);
                self.prvalue(ExprKind::Compare(comparison, left, right), mask, at)
            }
            (Some(comparison), None) if ty == Ty::NULLPTR => {
                let result = self.integer(Ty::BOOL, (comparison == Comparison::Equal).into(), at);
                let result = self.sequence(right, result, at)?;
                self.sequence(left, result, at)?
            }
            (Some(comparison), None) => self.truth_value(ExprKind::Compare(comparison, left, right), at),
        }))
    }

    /// A `bool`, which in C is an `int`.
    #[inline]
    pub(super) fn truth_value(&mut self, kind: ExprKind, at: At) -> ExprId {
        let value = self.prvalue(kind, Ty::BOOL, at);
        if self.context.is_c { self.prvalue(ExprKind::Cast(Cast::Number, value), Ty::INT, at) } else { value }
    }

    /// A `bool`, as a condition converts to it.
    pub fn condition_value(&mut self, value: ExprId, at: At) -> Result<ExprId> {
        let ty = self[value].ty;
        if self.vector(ty).is_some() || ty.is_void() || (self.context.is_c && self.is_class(ty)) {
            fail!(self, at, "a condition cannot have the type `{}`", self.show(ty.plain()));
        }
        if ty.scalar().is_some() {
            return self.convert(value.into(), Ty::BOOL, at);
        }
        self.initialise(Ty::BOOL, Initialiser::One(value.into(), Style::Direct), at)
    }

    fn logical(&mut self, operator: Operator, left: ExprId, right: ExprId, at: At) -> Result<ExprId> {
        if self.vector(self[left].ty).or(self.vector(self[right].ty)).is_none() {
            let (left, right) = (self.condition_value(left, at)?, self.condition_value(right, at)?);
            return Ok(self.truth_value(
                if operator == Operator::And {
                    ExprKind::And(left, right)
                } else {
                    ExprKind::Or(left, right)
                },
                at,
            ));
        }
        let (a, b) = (self.rvalue(left, at)?, self.rvalue(right, at)?);
        let operands =
            self.common_vector(a, b, at).ok_or_else(|| self.unsuited(operator, left, right, at))?;
        let vector = self.vector(self[operands[0]].ty).expect("both are vectors now");
        let [a, b] = operands.map(|value| self.compared_with_zero(Comparison::NotEqual, value, vector, at));
        let op = if operator == Operator::And { BinaryOp::And } else { BinaryOp::Or };
        Ok(self.prvalue(ExprKind::Binary(op, a, b), self[a].ty, at))
    }

    fn subscript(&mut self, left: ExprId, right: ExprId, at: At) -> Result<Option<ExprId>> {
        let (whole, index) = if self.is_integral(self[left].ty) { (right, left) } else { (left, right) };
        if !self.is_integral(self[index].ty) {
            return Ok(None);
        }
        let index = self.rvalue(index, at)?;
        let index = self.count(index, at);
        let ty = self[whole].ty;
        Ok(Some(match self[ty] {
            TypeKind::Array(..) | TypeKind::UnboundedArray(_) => {
                let array = self.materialised(whole, at)?;
                let element = self.element(self[array].ty).unwrap_or(ty);
                self.require_step(element, at)?;
                self.node(ExprKind::Element(array, index), element, self[array].category, at)
            }
            TypeKind::Vector(vector) => self.node(
                ExprKind::Lane(whole, index),
                Ty::of(vector.element).within(ty),
                self[whole].category,
                at,
            ),
            TypeKind::Pointer(_) => {
                let pointer = self.rvalue(whole, at)?;
                let pointer = self.offset(pointer, index, false, at)?;
                self.dereference(pointer, at)?
            }
            _ => return Ok(None),
        }))
    }

    fn field_through(
        &mut self,
        operator: Operator,
        mut object: ExprId,
        pointer: ExprId,
        at: At,
    ) -> Result<ExprId> {
        if operator == Operator::ArrowStar {
            object = self.builtin_prefix(Operator::Star, object, at)?;
        }
        let (object, pointer, member) = self.through_member_pointer(object, pointer, at)?;
        if self.is_function(member) {
            fail!(self, at, "a member function must be called");
        }
        Ok(self.node(
            ExprKind::FieldThrough(object, pointer),
            member.within(self[object].ty),
            self[object].category,
            at,
        ))
    }

    /// Fails unless the value is an object that may be changed.
    pub fn require_assignable(&mut self, target: ExprId, at: At) -> Result<()> {
        let Expr { ty, category, .. } = self[target];
        if ty.is_const() || ty.space() == AddressSpace::CONSTANT {
            fail!(self, at, "this is constant, so it cannot be changed");
        }
        if category != Category::Lvalue || self.is_array(ty) || self.is_function(ty) {
            fail!(self, at, "this cannot be assigned to");
        }
        Ok(())
    }

    fn assignment(&mut self, target: ExprId, source: Operand<'a>, at: At) -> Result<ExprId> {
        self.require_assignable(target, at)?;
        let ty = self[target].ty;
        let value =
            match source.value().filter(|&source| self.is_class(ty) && self[source].ty.plain() == ty.plain())
            {
                Some(source) => self.require_complete(ty, at).and_then(|()| self.materialised(source, at))?,
                None if self.is_class(ty) => return Err(self.inconvertible(source, ty, at)),
                None => self.convert(source, ty.plain(), at)?,
            };
        Ok(self.node(ExprKind::Assign { target, value }, ty, Category::Lvalue, at))
    }

    fn compound_assignment(
        &mut self,
        operator: Operator,
        target: ExprId,
        right: ExprId,
        at: At,
    ) -> Result<Option<ExprId>> {
        self.require_assignable(target, at)?;
        let ty = self[target].ty;
        let Some(op) = operator.without_assignment().and_then(binary_op) else { return Ok(None) };
        let right = self.rvalue(right, at)?;
        let (value, computation) = match self.pointee(ty) {
            Some(element)
                if matches!(op, BinaryOp::Add | BinaryOp::Subtract) && self.is_integral(self[right].ty) =>
            {
                self.require_step(element, at)?;
                (self.count(right, at), ty.plain())
            }
            None if self.enum_of(ty).is_none() || self.context.is_c => {
                let old = self.prvalue(ExprKind::Load(target), ty.plain(), at);
                let Some([old, value]) = self.arithmetic_operands(op, old, right, at)? else {
                    return Ok(None);
                };
                if self.vector(self[old].ty).is_some() && self[old].ty != ty.plain() {
                    return Ok(self.vector(ty).map(|_| {
                        let value = self.cast_node(Cast::Bits, value, ty.plain(), at);
                        self.node(
                            ExprKind::Update { op, target, value, computation: ty.plain() },
                            ty,
                            Category::Lvalue,
                            at,
                        )
                    }));
                }
                (value, self[old].ty)
            }
            _ => return Ok(None),
        };
        Ok(Some(self.node(ExprKind::Update { op, target, value, computation }, ty, Category::Lvalue, at)))
    }
}
