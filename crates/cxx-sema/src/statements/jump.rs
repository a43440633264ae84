//! `goto`, labels and `return`.

use crate::prelude::*;

impl<'a> Sema<'a> {
    fn named_label(&mut self, name: Name) -> &mut Label {
        let frame = self.frame();
        let id = frame.labels.get(&name).map_or(LabelId::NONE, |label| label.id);
        let id = if id.is_some() { id } else { frame.new_label() };
        frame.labels.entry(name).or_insert(Label { id, target: None, sources: Vec::new() })
    }

    pub(super) fn label(&mut self, name: Name, at: At) -> Result<StmtId> {
        let guard = self.frame().guard;
        let label = self.named_label(name);
        let id = label.id;
        if let Some(earlier) = label.target.replace(Jump { at, guard }) {
            return Err(self.redefinition(DeclName::Identifier(name), at, self.loc(earlier.at)));
        }
        Ok(self.statement_node(StmtKind::Label(id), at))
    }

    pub(super) fn goto(&mut self, name: Name, at: At) -> StmtId {
        let guard = self.frame().guard;
        let label = self.named_label(name);
        label.sources.push(Jump { at, guard });
        let id = label.id;
        self.statement_node(StmtKind::Goto(id), at)
    }

    /// Fails if the jump enters the scope of a variable without running its initialiser.
    pub(super) fn check_jump(&mut self, from: Jump, target: GuardId) -> Result<()> {
        let guards = &self.frame().guards;
        let mut passed =
            std::iter::successors(Some(from.guard), |guard| guards.get(guard.index()).map(|it| it.0));
        let Some(&(_, variable)) =
            guards.get(target.index()).filter(|_| !passed.any(|guard| guard == target))
        else {
            return Ok(());
        };
        let error = self.diagnostic(
            from.at,
            format!("this jumps past the initialisation of `{}`", self.spelled(self[variable].name)),
        );
        Err(error.note(self[variable].loc, "it is declared here").into())
    }

    pub fn check_labels(&mut self) -> Result<()> {
        let mut labels: Vec<_> = std::mem::take(&mut self.frame().labels).into_iter().collect();
        labels.sort_by_key(|(_, label)| label.id);
        for (name, label) in labels {
            for source in label.sources {
                let Some(target) = label.target else {
                    fail!(self, source.at, "there is no label `{}`", self.spelled(name))
                };
                self.check_jump(source, target.guard)?;
            }
        }
        Ok(())
    }

    /// `written` is the syntax of the operand, if it has any.
    pub fn return_operand(
        &mut self,
        operand: Option<Operand<'a>>,
        written: Option<&'a syn::Expr<'a>>,
        at: At,
    ) -> Result<StmtId> {
        let function = self.context.function;
        if let Some(declared) = self.frame().placeholder {
            self.deduce_result(declared, operand, written, at)?;
        }
        let ty = self.signature_of(function).result;
        let place = written.map_or(at, |written| written.at);
        let value = match operand {
            None if ty.is_void() || ty.is_unknown() => ExprId::NONE,
            None => self
                .warn("return-mismatch", Severity::Error, at, "this function must return a value".into())
                .map(|()| ExprId::NONE)?,
            Some(operand) if ty.is_void() => {
                let value = self.resolved(operand)?;
                if !self[value].ty.is_void() && !self[value].ty.is_unknown() {
                    self.warn(
                        "return-mismatch",
                        Severity::Error,
                        at,
                        "this function returns nothing".into(),
                    )?;
                }
                self.discarded(value, at)?
            }
            Some(operand) => self.returned_value(operand, ty, place)?,
        };
        Ok(self.statement_node(StmtKind::Return(value), at))
    }

    fn deduce_result(
        &mut self,
        declared: Ty,
        operand: Option<Operand<'a>>,
        written: Option<&syn::Expr>,
        at: At,
    ) -> Result<()> {
        let function = self.context.function;
        let ty = match operand {
            None => Ty::VOID,
            Some(Operand::Braces(_)) => fail!(self, at, "a result cannot be deduced from braces"),
            Some(operand) => {
                self.deduce_placeholder(declared, Initialiser::One(operand, Style::Copy), written, at)?
            }
        };
        let earlier = self.signature_of(function).result;
        if earlier == declared || earlier.is_unknown() {
            self.set_result(function, ty);
        } else if earlier != ty && !ty.is_unknown() {
            fail!(
                self,
                at,
                "this returns `{}`, but an earlier `return` gave `{}`",
                self.show(ty),
                self.show(earlier)
            );
        }
        Ok(())
    }

    pub fn set_result(&mut self, function: FunctionId, result: Ty) {
        self.program[function].ty =
            self.changed_signature(self[function].ty, |signature| signature.result = result);
    }

    /// A local variable that is returned is moved if it can be, and may be made in the place of the result.
    fn returned_value(&mut self, operand: Operand<'a>, ty: Ty, at: At) -> Result<ExprId> {
        let local = operand.value().and_then(|value| match self[value].kind {
            ExprKind::Variable(variable)
                if self[variable].is_local() && !self.is_reference(ty) && self.is_class(self[value].ty) =>
            {
                Some((variable, value))
            }
            _ => None,
        });
        let local = local.filter(|&(variable, value)| {
            !matches!(self[self[variable].ty], TypeKind::LvalueReference(_)) && !self[value].ty.is_volatile()
        });
        let is_in_place = |&(variable, _): &(VariableId, ExprId)| {
            let Variable { storage, ty: own, align, flags, .. } = self[variable];
            storage == Storage::Automatic
                && own.plain() == ty.plain()
                && align == 0
                && !flags.contains(VariableFlags::CONSTEXPR)
        };
        let in_place = local.filter(is_in_place).map(|it| it.0);
        // One that a loop may make again would never be destroyed.
        let is_destroyed = self.destructor_of(ty).is_some();
        let frame = self.frame();
        let in_place = in_place
            .filter(|&variable| !(is_destroyed && frame.can_break && variable >= frame.first_in_loop));
        frame.returned = match (frame.returned, in_place) {
            (Returned::Nothing, Some(variable)) => Returned::Always(variable),
            (Returned::Always(earlier), Some(variable)) if earlier == variable => frame.returned,
            _ => Returned::Various,
        };
        if let Some((_, value)) = local.filter(|_| !self.context.is_c) {
            let moved = self.as_xvalue(value, at);
            if let Some(value) = self.attempt(|sema| sema.convert(moved.into(), ty, at))? {
                return Ok(value);
            }
        }
        self.convert(operand, ty, at)
    }
}
