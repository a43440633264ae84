//! Sends each kind of expression to its analysis.

use syn::ExprKind as Syntax;

use crate::prelude::*;

impl<'a> Sema<'a> {
    #[inline]
    pub fn value(&mut self, expr: &'a syn::Expr<'a>) -> Result<ExprId> {
        let operand = self.operand(expr)?;
        self.resolved(operand)
    }

    pub fn operand(&mut self, expr: &'a syn::Expr<'a>) -> Result<Operand<'a>> {
        match self.deeper(|sema| sema.operand_kind(expr)) {
            Err(Error::Hard(error)) if self.tolerates() => Ok(self.tolerate(expr, *error).into()),
            result => result,
        }
    }

    fn operand_kind(&mut self, expr: &'a syn::Expr<'a>) -> Result<Operand<'a>> {
        let at = expr.at;
        let value = match expr.kind {
            Syntax::Name(path) => return self.name(path),
            Syntax::Member { object, is_arrow, name } => return self.member(object, is_arrow, name),
            Syntax::Parenthesised(inner) => return self.operand(inner),
            Syntax::Braces(elements) => return self.braces(elements, at),
            Syntax::Prefix(Operator::Amp, operand) => return self.address_expression(operand, at),
            Syntax::Special(name, arguments) => return self.special(name, arguments, at),
            Syntax::Generic(control, associations) => {
                return self.generic_selection(control, associations, at);
            }
            Syntax::Number(text) => self.number_literal(text, at)?,
            Syntax::Character(text) => self.character_literal(text, at)?,
            Syntax::Strings(count) => self.string_literal(at, count)?,
            Syntax::Bool(value) => self.integer(Ty::BOOL, value.into(), at),
            Syntax::Nullptr => self.prvalue(ExprKind::Zero, Ty::NULLPTR, at),
            Syntax::This => self.this_value(at)?,
            Syntax::Prefix(operator, operand) => {
                let operand = self.operand(operand)?;
                self.prefix(operator, operand, at)?
            }
            Syntax::Postfix(operator, operand) => {
                let operand = self.value(operand)?;
                self.postfix(operator, operand, at)?
            }
            Syntax::Binary(operator, left, right) => {
                let (left, right) = (self.operand(left)?, self.operand(right)?);
                self.binary(operator, left, right, at)?
            }
            Syntax::Conditional(condition, then, otherwise) => {
                self.conditional(condition, then, otherwise, at)?
            }
            Syntax::Call(callee, arguments) => self.call(callee, arguments, at)?,
            Syntax::Launch(callee, arguments) => self.launch(callee, arguments, at)?,
            Syntax::Cast(style, id, operand) => self.cast_expression(style, id, operand, at)?,
            Syntax::Construct(id, arguments) => {
                let ty = self.type_id(id)?;
                self.functional_cast(ty, arguments, at)?
            }
            Syntax::Fold(fold) => self.fold(fold, at)?,
            Syntax::SizeOf(_) | Syntax::AlignOf(_) | Syntax::VecStep(_) | Syntax::SizeOfPack(_) => {
                self.size_query(expr)?
            }
            Syntax::Noexcept(operand) => {
                let (_, effects) = self.unevaluated(|sema| {
                    sema.with_effects(true, |sema| {
                        sema.value(operand).and_then(|value| sema.discarded(value, at))
                    })
                })?;
                self.integer(Ty::BOOL, (!effects.may_throw).into(), at)
            }
            Syntax::New(new) => self.new_expression(new, at)?,
            Syntax::Delete { operand, is_array, is_global } => {
                self.delete_expression(operand, is_array, is_global, at)?
            }
            Syntax::Lambda(lambda) => self.lambda(lambda, at)?,
            Syntax::Requires(parameters, requirements) => {
                let holds = self.requires_expression(parameters, requirements)?;
                self.integer(Ty::BOOL, holds.into(), at)
            }
            Syntax::Statements(open) => self.statement_expression(open)?,
            Syntax::Throw => {
                self.note_effects(Effects { may_throw: true, is_nontrivial: true });
                self.host_only("`throw`", Ty::VOID, at)
            }
            Syntax::HostOnly(what) => unsupported!(self, at, "{what} cannot be used in device code"),
            Syntax::Designated(..) | Syntax::Expansion(_) => fail!(self, at, "this cannot stand here"),
        };
        Ok(value.into())
    }

    /// The elements of a list, with its packs expanded.
    pub fn operands(&mut self, exprs: &'a [syn::Expr<'a>]) -> Result<Operands<'a>> {
        let mut operands = Operands::with_capacity(exprs.len());
        for expr in exprs {
            match expr.kind {
                Syntax::Expansion(pattern) => operands
                    .extend(self.expand(expr.at, |sema| sema.operand(pattern))?.into_iter().map(|it| it.0)),
                _ => operands.push(self.operand(expr)?),
            }
        }
        Ok(operands)
    }

    fn braces(&mut self, written: &'a [syn::Expr<'a>], at: At) -> Result<Operand<'a>> {
        if !written.iter().any(|element| matches!(element.kind, Syntax::Designated(..))) {
            let elements = self.operands(written)?;
            return Ok(Operand::Braces(self.keep(Braces {
                at,
                elements: self.keep_all(&elements),
                designators: &[],
            })));
        }
        let mut elements = Operands::new();
        let mut designators = Vec::new();
        for element in written {
            let (own, value) = if let Syntax::Designated(own, value) = element.kind {
                (own, value)
            } else {
                (&[][..], element)
            };
            let own =
                own.iter().map(|&designator| self.designator(designator)).collect::<Result<Vec<_>>>()?;
            designators.push(self.keep_all(&own));
            elements.push(self.operand(value)?);
        }
        Ok(Operand::Braces(self.keep(Braces {
            at,
            elements: self.keep_all(&elements),
            designators: self.keep_all(&designators),
        })))
    }

    fn designator(&mut self, written: syn::Designator<'a>) -> Result<Designator> {
        let mut index =
            |expr| self.constant_integer(expr).map(|index| u64::try_from(index).unwrap_or(u64::MAX));
        Ok(match written {
            syn::Designator::Field(name) => Designator::Field(name),
            syn::Designator::Elements(first, last) => {
                Designator::Elements(index(first)?, index(last.unwrap_or(first))?)
            }
        })
    }

    fn fold(&mut self, fold: &'a syn::Fold<'a>, at: At) -> Result<ExprId> {
        let (elements, initial, is_left_fold) = self.fold_parts(fold, at, Self::operand)?;
        let mut operands: Vec<Operand> = elements.into_iter().map(|element| element.0).collect();
        if !is_left_fold {
            operands.reverse();
        }
        let mut operands = initial.into_iter().chain(operands);
        let Some(mut result) = operands.next() else {
            return match fold.operator {
                Operator::And | Operator::Or => {
                    Ok(self.integer(Ty::BOOL, (fold.operator == Operator::And).into(), at))
                }
                Operator::Comma => self.value_initialised(Ty::VOID, at),
                _ => {
                    fail!(self, at, "a fold of `{}` over no elements has no value", fold.operator.spelling())
                }
            };
        };
        for operand in operands {
            let (left, right) = if is_left_fold { (result, operand) } else { (operand, result) };
            result = self.binary(fold.operator, left, right, at)?.into();
        }
        self.resolved(result)
    }

    /// The type of a type or of an expression, and the expression.
    pub fn type_of_argument(&mut self, argument: syn::Argument<'a>) -> Result<(Typed, ExprId)> {
        match argument {
            syn::Argument::Type(id) => Ok((self.typed_id(id)?, ExprId::NONE)),
            syn::Argument::Expr(expr) => {
                self.unevaluated(|sema| sema.value(expr)).map(|value| (self[value].ty.into(), value))
            }
            syn::Argument::Expansion(inner) => fail!(self, inner.at(), "an expansion cannot stand here"),
        }
    }

    fn size_query(&mut self, expr: &'a syn::Expr<'a>) -> Result<ExprId> {
        let at = expr.at;
        let argument = match expr.kind {
            Syntax::SizeOf(argument) | Syntax::AlignOf(argument) | Syntax::VecStep(argument) => argument,
            Syntax::SizeOfPack(name) => {
                return self
                    .named_pack(name, at)
                    .map(|(_, length)| self.integer(Ty::SIZE, length as i128, at));
            }
            _ => unreachable!("the caller has matched these"),
        };
        let (Typed { ty, align }, value) = self.type_of_argument(argument)?;
        let own_align = match value.is_some().then(|| self[value].kind) {
            Some(ExprKind::Field(_, field)) if self[field].width.is_some() => {
                fail!(self, at, "a bit field has no size of its own")
            }
            Some(ExprKind::Field(_, field)) => self[field].align,
            Some(ExprKind::Variable(variable)) => self[variable].align,
            _ => align,
        };
        let (ty, result) = match expr.kind {
            Syntax::SizeOf(_) => (Ty::SIZE, self.checked_size(ty, at)?),
            Syntax::AlignOf(_) if own_align != 0 => (Ty::SIZE, own_align.into()),
            Syntax::AlignOf(_) => (Ty::SIZE, self.checked_align(ty, at)?.into()),
            _ => (Ty::INT, self.vector(ty).map_or(1, |vector| vector.lanes.next_power_of_two().into())),
        };
        Ok(self.integer(ty, result.into(), at))
    }

    fn generic_selection(
        &mut self,
        control: &'a syn::Expr<'a>,
        associations: &'a [(Option<&'a syn::TypeId<'a>>, syn::Expr<'a>)],
        at: At,
    ) -> Result<Operand<'a>> {
        let ty = self.type_of_argument(syn::Argument::Expr(control))?.0.ty;
        let ty = self.decayed(ty);
        for (id, expr) in associations {
            if id.map(|id| self.type_id(id)).transpose()? == Some(ty) {
                return self.operand(expr);
            }
        }
        match associations.iter().find(|association| association.0.is_none()) {
            Some((_, default)) => self.operand(default),
            None => fail!(self, at, "no association has the type `{}`", self.show(ty)),
        }
    }
}
