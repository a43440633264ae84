//! `if`, `switch` and the loops.

use crate::prelude::*;

/// A statement, and the token after it.
pub type Analysed = Result<(StmtId, At)>;

impl<'a> Sema<'a> {
    /// Opens the scope of a statement's head, and runs its initialiser before `rest`.
    pub(super) fn with_header(
        &mut self,
        header: syn::Header,
        at: At,
        rest: impl FnOnce(&mut Self) -> Analysed,
    ) -> Analysed {
        self.scoped(|sema| {
            let Some(initialiser) = header.initialiser else { return rest(sema) };
            let mut statements = Vec::new();
            sema.strict_statement(initialiser, &mut statements)?;
            let (statement, next) = rest(sema)?;
            statements.push(statement);
            Ok((sema.block_node(&statements, at), next))
        })
    }

    /// The value of a condition before any conversion, and the declaration that it has, or none.
    fn condition(&mut self, at: At) -> Result<(ExprId, StmtId)> {
        match self.parse_shared(at, |parsed| &mut parsed.conditions, |parser| parser.condition())? {
            syn::Condition::Expr(expr) => Ok((self.value(expr)?, StmtId::NONE)),
            syn::Condition::Declaration(simple) => {
                match self.declare_local(Written::first_of(simple, self.context.scope), None)? {
                    Some((variable, statement)) => Ok((self.variable_node(variable, at), statement)),
                    None => fail!(self, at, "a condition must declare a variable"),
                }
            }
        }
    }

    fn after_declaration(&mut self, declaration: StmtId, statement: StmtId, at: At) -> StmtId {
        if declaration.is_some() { self.block_node(&[declaration, statement], at) } else { statement }
    }

    pub(super) fn if_statement(
        &mut self,
        header: syn::Header,
        is_constexpr: bool,
        at: At,
        body: At,
    ) -> Analysed {
        let start = header.condition.unwrap_or(at);
        let truth = |sema: &mut Self| {
            sema.condition(start)
                .and_then(|(value, declaration)| Ok((sema.condition_value(value, start)?, declaration)))
        };
        let (condition, declaration) = if is_constexpr { self.for_constant(truth)? } else { truth(self)? };
        let known = is_constexpr
            .then(|| self.evaluated_integer(condition, start))
            .transpose()?
            .map(|value| value != 0);
        let branch = |sema: &mut Self, at: At, is_taken_if: bool| match known {
            Some(holds) if holds != is_taken_if => sema.skip_statement(at).map(|next| (StmtId::NONE, next)),
            _ => sema.substatement(at),
        };
        let (then, mut next) = branch(self, body, true)?;
        let mut otherwise = StmtId::NONE;
        if self.token(next).kind == Kind::Else {
            (otherwise, next) = branch(self, next.next(), false)?;
        }
        let statement = match known.map(|holds| if holds { then } else { otherwise }) {
            Some(StmtId::NONE) => self.block_node(&[], at),
            Some(taken) => taken,
            None => self.statement_node(StmtKind::If(condition, then, otherwise), at),
        };
        Ok((self.after_declaration(declaration, statement, at), next))
    }

    /// Analyses what `break`, and perhaps `continue`, may leave.
    pub(super) fn breakable<T>(&mut self, is_loop: bool, analyse: impl FnOnce(&mut Self) -> T) -> T {
        let next_variable = VariableId::new(self.variables.len());
        let frame = self.frame();
        if !frame.can_break {
            frame.first_in_loop = next_variable;
        }
        let (could_break, could_continue) = (frame.can_break, frame.can_continue);
        frame.can_break = true;
        frame.can_continue |= is_loop;
        let result = analyse(self);
        self.frame().can_break = could_break;
        self.frame().can_continue = could_continue;
        result
    }

    pub(super) fn loop_statement(
        &mut self,
        header: syn::Header,
        step: Option<At>,
        unroll: Unroll,
        at: At,
        body: At,
    ) -> Analysed {
        let (mut condition, mut declaration) = (ExprId::NONE, StmtId::NONE);
        if let Some(start) = header.condition {
            (condition, declaration) = self.condition(start)?;
            condition = self.condition_value(condition, start)?;
        }
        let step = match step {
            Some(start) => self
                .parse_closed_expression(start)
                .and_then(|step| self.value(step))
                .and_then(|step| self.discarded(step, start))?,
            None => ExprId::NONE,
        };
        let (body, next) = self.breakable(true, |sema| sema.substatement(body))?;
        Ok((
            self.statement_node(
                StmtKind::Loop(Loop { declaration, condition, step, body, tests_first: true, unroll }),
                at,
            ),
            next,
        ))
    }

    pub(super) fn do_statement(&mut self, unroll: Unroll, at: At, body: At) -> Analysed {
        let (body, tail) = self.breakable(true, |sema| sema.substatement(body))?;
        let open = self
            .parse(tail, |parser| parser.expect(Kind::While).and_then(|_| parser.expect(Kind::OpenParen)))?;
        let condition =
            self.parse_closed_expression(open.next()).and_then(|condition| self.value(condition))?;
        let condition = self.condition_value(condition, open.next())?;
        let end = self.parse(self.token(open).partner().next(), |parser| parser.expect(Kind::Semicolon))?;
        let statement = Loop {
            declaration: StmtId::NONE,
            condition,
            step: ExprId::NONE,
            body,
            tests_first: false,
            unroll,
        };
        Ok((self.statement_node(StmtKind::Loop(statement), at), end.next()))
    }

    pub(super) fn switch_statement(&mut self, header: syn::Header, at: At, body: At) -> Analysed {
        let start = header.condition.unwrap_or(at);
        let (mut value, declaration) = self.condition(start)?;
        if self[value].ty.is_unknown() {
            value = self.convert(value.into(), Ty::DIFFERENCE, start)?;
        }
        let value = self.integer_operand(value, start)?;
        let scalar = self
            .promoted_type(value)
            .or(self.representation(self[value].ty).map(Scalar::promoted))
            .unwrap_or(Scalar::Int);
        if scalar.bytes() > 8 {
            unsupported!(self, start, "a `switch` on more than 64 bits is not supported");
        }
        let value = self.cast_number(value, Ty::of(scalar), start);
        let switch = Switch {
            ty: Ty::of(scalar),
            guard: self.frame().guard,
            cases: Vec::new(),
            default: LabelId::NONE,
        };
        let outer = self.frame().switch.replace(switch);
        let result = self.breakable(false, |sema| sema.substatement(body));
        let Switch { mut cases, default, .. } =
            std::mem::replace(&mut self.frame().switch, outer).expect("it was set above");
        let (body, next) = result?;
        cases.sort_by_key(|(case, at)| (scalar.wrap(case.low.into()), *at));
        if let Some(pair) = cases
            .windows(2)
            .find(|pair| scalar.wrap(pair[0].0.high.into()) >= scalar.wrap(pair[1].0.low.into()))
        {
            return Err(self
                .diagnostic(pair[1].1, "this case is there twice".into())
                .note(self.loc(pair[0].1), "the other is here")
                .into());
        }
        let cases = self.program.case_list(&cases.iter().map(|case| case.0).collect::<Vec<_>>());
        let statement = self.statement_node(StmtKind::Switch { value, body, cases, default }, at);
        Ok((self.after_declaration(declaration, statement, at), next))
    }

    /// A new label of the enclosing `switch`, and the type of its cases.
    fn switch_label(&mut self, at: At) -> Result<(LabelId, Ty)> {
        let Some(&Switch { ty, guard, .. }) = self.frame().switch.as_ref() else {
            fail!(self, at, "this label is not inside a `switch`")
        };
        let here = self.frame().guard;
        self.check_jump(Jump { at, guard }, here)?;
        Ok((self.frame().new_label(), ty))
    }

    pub(super) fn case(
        &mut self,
        low: &'a syn::Expr<'a>,
        high: Option<&'a syn::Expr<'a>>,
        at: At,
    ) -> Result<StmtId> {
        let (label, ty) = self.switch_label(at)?;
        let scalar = ty.scalar().unwrap_or(Scalar::Int);
        let low = scalar.wrap(self.constant_integer(low)?);
        let high =
            high.map(|high| self.constant_integer(high)).transpose()?.map_or(low, |high| scalar.wrap(high));
        if let Some(switch) = self.frame().switch.as_mut().filter(|_| low <= high) {
            switch.cases.push((Case { low: low as u64, high: high as u64, label }, at));
        }
        Ok(self.statement_node(StmtKind::Label(label), at))
    }

    pub(super) fn default_label(&mut self, at: At) -> Result<StmtId> {
        let (label, _) = self.switch_label(at)?;
        if self
            .frame()
            .switch
            .as_mut()
            .is_some_and(|switch| std::mem::replace(&mut switch.default, label).is_some())
        {
            fail!(self, at, "this `switch` has two defaults");
        }
        Ok(self.statement_node(StmtKind::Label(label), at))
    }
}
