//! The operators with one operand.

use crate::prelude::*;

impl<'a> Sema<'a> {
    pub fn prefix(&mut self, operator: Operator, operand: Operand<'a>, at: At) -> Result<ExprId> {
        if self.may_overload(operand)
            && let Some(call) = self.overloaded(operator, &[operand], at)?
        {
            return Ok(call);
        }
        let value = self.resolved(operand)?;
        self.builtin_prefix(operator, value, at)
    }

    pub(super) fn postfix(&mut self, operator: Operator, operand: ExprId, at: At) -> Result<ExprId> {
        if self.may_overload(operand.into()) {
            let zero = self.integer(Ty::INT, 0, at);
            if let Some(call) = self.overloaded(operator, &[operand.into(), zero.into()], at)? {
                return Ok(call);
            }
        }
        self.step(operator, operand, true, at)
    }

    pub(super) fn builtin_prefix(&mut self, operator: Operator, operand: ExprId, at: At) -> Result<ExprId> {
        let value = match operator {
            Operator::Amp => return self.address_of(operand, at),
            Operator::Increment | Operator::Decrement => return self.step(operator, operand, false, at),
            _ => self.rvalue(operand, at)?,
        };
        let ty = self[value].ty;
        let op = match (operator, self.lane_scalar(ty), self.vector(ty)) {
            (Operator::Bang, _, Some(vector)) => {
                return Ok(self.compared_with_zero(Comparison::Equal, value, vector, at));
            }
            (Operator::Bang, ..) => {
                let truth = self.condition_value(value, at)?;
                return Ok(self.truth_value(ExprKind::Unary(UnaryOp::Not, truth), at));
            }
            (Operator::Star, ..) if self.is_pointer(ty) => return self.dereference(value, at),
            (Operator::Plus, ..) if self.is_pointer(ty) => return Ok(value),
            (Operator::Plus, Some(_), _) => return Ok(self.promoted(value, at)),
            (Operator::Minus, Some(_), _) => UnaryOp::Negate,
            (Operator::Tilde, Some(scalar), _) if !scalar.is_float() => UnaryOp::Complement,
            _ => fail!(self, at, "`{}` cannot take `{}`", operator.spelling(), self.show(ty.plain())),
        };
        let value = self.promoted(value, at);
        let ty = self[value].ty;
        Ok(match (op, self[value].kind, ty.scalar()) {
            (UnaryOp::Negate, ExprKind::Float(bits), Some(scalar)) => {
                self.prvalue(ExprKind::Float(bits ^ scalar.format().sign_bit()), ty, at)
            }
            (UnaryOp::Negate, ExprKind::Int(bits @ ..=0x7fff_ffff), Some(scalar)) => {
                self.integer(ty, scalar.wrap(-i128::from(bits)), at)
            }
            _ => self.prvalue(ExprKind::Unary(op, value), ty, at),
        })
    }

    pub fn dereference(&mut self, pointer: ExprId, at: At) -> Result<ExprId> {
        match self.pointee(self[pointer].ty) {
            Some(target) if !target.is_void() || self.context.is_c => {
                Ok(self.node(ExprKind::Deref(pointer), target, Category::Lvalue, at))
            }
            _ => fail!(self, at, "`{}` points to no object", self.show(self[pointer].ty)),
        }
    }

    pub(super) fn step(
        &mut self,
        operator: Operator,
        target: ExprId,
        is_postfix: bool,
        at: At,
    ) -> Result<ExprId> {
        self.require_assignable(target, at)?;
        let ty = self[target].ty;
        match self[ty] {
            TypeKind::Pointer(element) => self.require_step(element, at)?,
            TypeKind::Scalar(Scalar::Bool) | TypeKind::Enum(_) if self.context.is_c => {}
            TypeKind::Scalar(scalar) if scalar != Scalar::Bool => {}
            TypeKind::Vector(_) => {}
            _ => fail!(self, at, "`{}` cannot take `{}`", operator.spelling(), self.show(ty.plain())),
        }
        let kind = ExprKind::Step { target, is_decrement: operator == Operator::Decrement, is_postfix };
        Ok(if is_postfix {
            self.prvalue(kind, ty.plain(), at)
        } else {
            self.node(kind, ty, Category::Lvalue, at)
        })
    }

    /// `&operand`, which may be a pointer to a member.
    pub(super) fn address_expression(&mut self, written: &'a syn::Expr<'a>, at: At) -> Result<Operand<'a>> {
        if let syn::ExprKind::Name(path) = written.kind
            && path.is_qualified()
            && let (qualifier, found) = self.look_up_path(path, Filter::Any)?
            && let Some(declared @ &Declared { entity: Entity::Field(field), .. }) = found.first()
        {
            self.check_access(
                declared,
                self.naming_class(qualifier, declared),
                DeclName::Identifier(self[field].name),
                at,
            )?;
            return self.field_pointer(field, at).map(Operand::from);
        }
        match self.operand(written)? {
            Operand::Overloads(set) => {
                Ok(Operand::Overloads(self.keep(Overloads { is_addressed: true, ..*set })))
            }
            operand => self.prefix(Operator::Amp, operand, at).map(Operand::from),
        }
    }

    fn field_pointer(&mut self, field: FieldId, at: At) -> Result<ExprId> {
        let member = self[field].ty;
        if self[field].width.is_some() || self.is_reference(member) {
            fail!(self, at, "there are no pointers to a member that is a bit field or a reference");
        }
        let path = self.field_path(field);
        let adjustment = path[..path.len() - 1].iter().map(|&holder| self[holder].offset() as i64).sum();
        let class = self.class_type(self[path[0]].class);
        let ty = self.program.ty(TypeKind::MemberPointer { class, member });
        Ok(self.constant_node(
            ty,
            Constant::MemberPointer(MemberPointer { member: Member::Field(field), adjustment }),
            at,
        ))
    }

    pub fn address_of(&mut self, place: ExprId, at: At) -> Result<ExprId> {
        let is_lane = matches!(self[place].kind, ExprKind::Lane(..)) && self.in_library();
        if self[place].category != Category::Lvalue || (self.is_unaddressable(place) && !is_lane) {
            fail!(self, at, "this has no address");
        }
        self.note_address_taken(place, at)?;
        let pointer = self.program.pointer_to(self[place].ty);
        Ok(self.prvalue(ExprKind::AddressOf(place), pointer, at))
    }
}
