//! Statements.

use wavesmith_cxx_ast::{Case, ExprId, LabelId, List, Loop, Scalar, StmtId, StmtKind, VariableId};

use crate::evaluator::Evaluator;
use crate::failure::{Outcome, refuse};

/// Where control goes after a statement.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Next,
    Break,
    Continue,
    Return,
}

impl Evaluator<'_> {
    pub fn run(&mut self, id: StmtId) -> Outcome<Flow> {
        if id.is_none() {
            return Ok(Flow::Next);
        }
        let statement = self.program()[id];
        self.step(statement.loc, |this| match this.frame.sought_label {
            None => this.execute(statement.kind),
            Some(label) => this.seek(statement.kind, label),
        })
    }

    pub fn run_all(&mut self, statements: List<StmtId>) -> Outcome<Flow> {
        for index in 0..statements.len() {
            let flow = self.run(self.program()[statements][index])?;
            if flow != Flow::Next {
                return Ok(flow);
            }
        }
        Ok(Flow::Next)
    }

    fn execute(&mut self, kind: StmtKind) -> Outcome<Flow> {
        match kind {
            StmtKind::Expr(expr) => self.full_expression(|this| this.discard(expr))?,
            StmtKind::Declare(variable) => self.declare(variable, self.program()[variable].initialiser)?,
            StmtKind::Block(statements) => return self.scope(|this| this.run_all(statements)),
            StmtKind::If(condition, then, otherwise) => {
                let branch = if self.test(condition)? { then } else { otherwise };
                return self.run(branch);
            }
            StmtKind::Loop(repeated) => return self.repeat(repeated),
            StmtKind::Switch { value, body, cases, default } => {
                return self.switch(value, body, cases, default);
            }
            StmtKind::Label(_) | StmtKind::Contraction(_) => {}
            StmtKind::Break => return Ok(Flow::Break),
            StmtKind::Continue => return Ok(Flow::Continue),
            StmtKind::Return(value) => {
                if value.is_some() {
                    self.full_expression(|this| this.set_result(value))?;
                }
                return Ok(Flow::Return);
            }
            StmtKind::Goto(_) => return refuse("it runs a `goto`"),
            StmtKind::Asm(_) => return refuse("it runs inline assembly"),
        }
        Ok(Flow::Next)
    }

    /// Skips a statement up to the label, if that is in it, and runs the rest.
    fn seek(&mut self, kind: StmtKind, label: LabelId) -> Outcome<Flow> {
        match kind {
            StmtKind::Label(found) if found == label => self.frame.sought_label = None,
            StmtKind::Declare(variable) => self.declare(variable, ExprId::NONE)?,
            StmtKind::Block(_) | StmtKind::Loop(_) => return self.execute(kind),
            StmtKind::If(_, then, otherwise) => {
                let flow = self.run(then)?;
                return if self.frame.sought_label.is_some() { self.run(otherwise) } else { Ok(flow) };
            }
            _ => {}
        }
        Ok(Flow::Next)
    }

    fn declare(&mut self, id: VariableId, initialiser: ExprId) -> Outcome<()> {
        let variable = &self.program()[id];
        if variable.is_local() {
            self.full_expression(|this| this.define(id, initialiser).map(drop))
        } else if variable.value.is_some() {
            Ok(())
        } else {
            refuse("it initialises a static variable")
        }
    }

    fn set_result(&mut self, value: ExprId) -> Outcome<()> {
        match self.frame.result_place.clone() {
            Some(place) => self.initialise(value, &place)?,
            None => self.frame.result = Some(self.operand(value)?),
        }
        Ok(())
    }

    fn test(&mut self, condition: ExprId) -> Outcome<bool> {
        if condition.is_none() { Ok(true) } else { self.full_expression(|this| this.condition(condition)) }
    }

    fn repeat(&mut self, repeated: Loop) -> Outcome<Flow> {
        let mut skips_test = !repeated.tests_first || self.frame.sought_label.is_some();
        loop {
            self.spend(1)?;
            match self.scope(|this| this.iteration(repeated, skips_test))? {
                Flow::Break => return Ok(Flow::Next),
                Flow::Return => return Ok(Flow::Return),
                Flow::Next | Flow::Continue => skips_test = false,
            }
        }
    }

    fn iteration(&mut self, repeated: Loop, skips_test: bool) -> Outcome<Flow> {
        if !skips_test {
            self.run(repeated.declaration)?;
            if !self.test(repeated.condition)? {
                return Ok(Flow::Break);
            }
        }
        let flow = self.run(repeated.body)?;
        if self.frame.sought_label.is_some() {
            return Ok(Flow::Break);
        }
        if matches!(flow, Flow::Next | Flow::Continue) && repeated.step.is_some() {
            self.full_expression(|this| this.discard(repeated.step))?;
        }
        Ok(flow)
    }

    fn switch(&mut self, value: ExprId, body: StmtId, cases: List<Case>, default: LabelId) -> Outcome<Flow> {
        let is_signed = self.program().representation(self.expr(value).ty).is_some_and(Scalar::is_signed);
        let extended = |bits: u64| if is_signed { i128::from(bits as i64) } else { i128::from(bits) };
        let value = self.full_expression(|this| this.integer(value))?;
        let found = self.program()[cases]
            .iter()
            .find(|case| (extended(case.low)..=extended(case.high)).contains(&value));
        let label = found.map_or(default, |case| case.label);
        if label.is_none() {
            return Ok(Flow::Next);
        }
        self.frame.sought_label = Some(label);
        let flow = self.run(body)?;
        if self.frame.sought_label.is_some() {
            return refuse("it jumps into a statement expression");
        }
        Ok(if flow == Flow::Break { Flow::Next } else { flow })
    }
}
