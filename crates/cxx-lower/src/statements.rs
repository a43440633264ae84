//! Statements. One that nothing reaches is skipped, unless it holds a label.

use wavesmith_cxx_ast::{
    self as ast, Case, ExprId, ExprKind, LabelId, List, Loop, StmtId, StmtKind, Ty, VariableId,
};
use wavesmith_ir::{Block, Flags, IntCond, Opcode, Unroll, Value};
use wavesmith_support::Result;

use crate::conditions::{Decision, Targets};
use crate::place::{Operand, Wanted};
use crate::state::{Exit, Lowering};
use crate::types::deeper;

fn unrolling(unroll: ast::Unroll) -> Unroll {
    match unroll {
        ast::Unroll::Unspecified => Unroll::Auto,
        ast::Unroll::Never | ast::Unroll::Times(0 | 1) => Unroll::Never,
        ast::Unroll::Full => Unroll::Full,
        ast::Unroll::Times(count) => Unroll::Times(count.try_into().unwrap_or(u16::MAX)),
    }
}

impl Lowering<'_> {
    fn holds_label(&self, id: StmtId) -> bool {
        self.frame.summary.entered.contains(&id)
    }

    pub fn statement(&mut self, id: StmtId) -> Result<()> {
        if id.is_none() {
            return Ok(());
        }
        let statement = self.program()[id];
        self.locate(statement.loc);
        match statement.kind {
            _ if self.frame.returned.is_some() => Ok(()),
            StmtKind::Label(label) => {
                self.label(label);
                Ok(())
            }
            StmtKind::Contraction(contraction) => {
                self.frame.float = self.float_mode(contraction, self.frame.is_library);
                Ok(())
            }
            StmtKind::Declare(variable) => self.declaration(variable),
            _ if !self.b.in_block() && !self.holds_label(id) => Ok(()),
            StmtKind::Expr(expr) => self.full_expression(|this| this.discard(expr)),
            StmtKind::Block(statements) => deeper(|| self.block(statements, |_| Ok(()))),
            StmtKind::If(condition, yes, no) => deeper(|| self.if_statement(condition, yes, no)),
            StmtKind::Loop(parts) => deeper(|| self.nested(|this| this.loop_statement(parts))),
            StmtKind::Switch { value, body, cases, default } => {
                deeper(|| self.nested(|this| this.switch(value, body, cases, default)))
            }
            StmtKind::Goto(label) => {
                self.unwind_to(self.depth_at(label)?)?;
                let target = self.label_block(label);
                self.b.jump(target, &[]);
                Ok(())
            }
            StmtKind::Break => self.leave(self.frame.on_break, &[]).map(|exit| self.frame.on_break = exit),
            StmtKind::Continue => {
                self.leave(self.frame.on_continue, &[]).map(|exit| self.frame.on_continue = exit)
            }
            StmtKind::Return(expr) => self.return_statement(expr),
            StmtKind::Asm(asm) => self.full_expression(|this| this.inline_asm(asm)),
        }
    }

    fn nested<T>(&mut self, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.frame.nesting += 1;
        let result = lower(self);
        self.frame.nesting -= 1;
        result
    }

    fn leave(&mut self, mut exit: Exit, arguments: &[Value]) -> Result<Exit> {
        self.unwind_to(exit.depth)?;
        self.jump(&mut exit.block, arguments);
        Ok(exit)
    }

    fn declaration(&mut self, variable: VariableId) -> Result<()> {
        if !self.b.in_block() {
            let is_bypassed =
                self.program()[variable].is_local() && self.usages[variable.index()].is_bypassed;
            return if is_bypassed { self.allocate(variable).map(drop) } else { Ok(()) };
        }
        let outer = std::mem::replace(&mut self.frame.declaring, variable);
        self.full_expression(|this| this.declare(variable))?;
        self.frame.declaring = outer;
        Ok(())
    }

    /// `last` runs inside the block's scope.
    fn block<T>(&mut self, statements: List<StmtId>, last: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let depth = self.depth();
        let float = self.frame.float;
        for index in 0..statements.len() {
            self.statement(self.program()[statements][index])?;
        }
        let result = last(self)?;
        self.frame.float = float;
        self.close_scope(depth)?;
        Ok(result)
    }

    pub fn statement_expression(
        &mut self,
        statements: List<StmtId>,
        result: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        self.nested(|this| {
            this.block(statements, |this| {
                if !this.b.in_block() {
                    // The result is lowered all the same, and may name variables whose declarations were skipped.
                    this.ensure_block();
                    for index in 0..statements.len() {
                        match this.program()[this.program()[statements][index]].kind {
                            StmtKind::Declare(variable) => this.declare(variable)?,
                            _ => continue,
                        }
                    }
                }
                result(this)
            })
        })
    }

    fn label_block(&mut self, label: LabelId) -> Block {
        let mut block = self.frame.labels[label.index()];
        self.frame.labels[label.index()] = self.make_block(&mut block);
        block
    }

    fn label(&mut self, label: LabelId) {
        if self.frame.summary.labels[label.index()].is_case {
            // A statement expression may be lowered again, as part of a default argument.
            let block = std::mem::take(&mut self.frame.labels[label.index()]);
            return self.join(block);
        }
        let mut block = self.label_block(label);
        self.jump(&mut block, &[]);
        self.b.begin_block(block);
    }

    fn if_statement(&mut self, condition: ExprId, yes: StmtId, no: StmtId) -> Result<()> {
        let mut targets = Targets::default();
        if self.b.in_block() {
            match self.decide_statement(condition)? {
                Decision::Known(holds) if !self.holds_label(yes) && !self.holds_label(no) => {
                    return self.statement(if holds { yes } else { no });
                }
                Decision::Known(holds) => {
                    self.jump(if holds { &mut targets.yes } else { &mut targets.no }, &[])
                }
                Decision::Branched(both) => targets = both,
            }
        }
        self.nested(|this| {
            this.join(targets.yes);
            this.statement(yes)?;
            if no.is_none() {
                this.join(targets.no);
                return Ok(());
            }
            let mut end = Block::NONE;
            this.jump(&mut end, &[]);
            this.join(targets.no);
            this.statement(no)?;
            this.join(end);
            Ok(())
        })
    }

    /// Goes on where the loop's condition holds, and leaves the loop elsewhere.
    fn loop_test(&mut self, condition: ExprId) -> Result<()> {
        if condition.is_none() || !self.b.in_block() {
            return Ok(());
        }
        let exit = self.frame.on_break;
        match self.decide_statement(condition)? {
            Decision::Known(true) => {}
            Decision::Known(false) => self.frame.on_break = self.leave(exit, &[])?,
            Decision::Branched(targets) => {
                if exit.block.is_none() && exit.depth == self.depth() {
                    self.frame.on_break.block = targets.no;
                } else {
                    self.join(targets.no);
                    self.frame.on_break = self.leave(exit, &[])?;
                }
                self.join(targets.yes);
            }
        }
        Ok(())
    }

    /// Whether it is the `do … while (0)` of a macro.
    fn runs_once(&self, parts: Loop) -> bool {
        let program = self.program();
        let mut condition = parts.condition;
        while condition.is_some()
            && let ExprKind::Cast(ast::Cast::Number, operand) = program[condition].kind
        {
            condition = operand;
        }
        !parts.tests_first && condition.is_some() && matches!(program[condition].kind, ExprKind::Int(0))
    }

    fn loop_statement(&mut self, parts: Loop) -> Result<()> {
        let loc = self.b.loc;
        let depth = self.depth();
        let outer_break = std::mem::replace(&mut self.frame.on_break, Exit { block: Block::NONE, depth });
        let mut header = Block::NONE;
        if !self.runs_once(parts) {
            self.make_block(&mut header);
            self.b.set_unroll(header, unrolling(parts.unroll));
            self.jump(&mut header, &[]);
            self.b.begin_block(header);
        }
        if parts.tests_first {
            self.statement(parts.declaration)?;
            self.loop_test(parts.condition)?;
        }
        let on_continue = Exit { block: Block::NONE, depth: self.depth() };
        let outer_continue = std::mem::replace(&mut self.frame.on_continue, on_continue);
        self.statement(parts.body)?;
        let on_continue = std::mem::replace(&mut self.frame.on_continue, outer_continue);
        self.join(on_continue.block);
        if parts.step.is_some() && self.b.in_block() {
            self.full_expression(|this| this.discard(parts.step))?;
        }
        self.close_scope(depth)?;
        if header.is_some() {
            if !parts.tests_first {
                self.loop_test(parts.condition)?;
            }
            self.b.loc = loc;
            self.jump(&mut header, &[]);
            self.b.seal(header);
        }
        let on_break = std::mem::replace(&mut self.frame.on_break, outer_break);
        self.join(on_break.block);
        Ok(())
    }

    fn switch(&mut self, value: ExprId, body: StmtId, cases: List<Case>, default: LabelId) -> Result<()> {
        let mut on_break = Exit { block: Block::NONE, depth: self.depth() };
        if self.b.in_block() {
            let loc = self.b.loc;
            let selector = self.full_expression(|this| this.value(value))?;
            self.b.loc = loc;
            self.dispatch(selector, self.program()[value].ty, cases, default, &mut on_break.block);
        }
        let outer = std::mem::replace(&mut self.frame.on_break, on_break);
        self.statement(body)?;
        let on_break = std::mem::replace(&mut self.frame.on_break, outer);
        self.join(on_break.block);
        Ok(())
    }

    fn is_in_case(&mut self, selector: Value, ty: Ty, case: Case) -> Value {
        let low = self.integer(case.low, ty);
        let above_low = self.integer_op(Opcode::Sub, Flags::empty(), selector, low);
        let span = self.bits(self.b.ty(selector), case.high.wrapping_sub(case.low).into());
        self.compare_integers(IntCond::Ule, above_low, span)
    }

    fn dispatch(&mut self, selector: Value, ty: Ty, cases: List<Case>, default: LabelId, end: &mut Block) {
        let needs_tests = self.b.constant(selector).is_some() || self.b.ty(selector).bits() > 64;
        let mut table = Vec::new();
        for index in 0..cases.len() {
            let case = self.program()[cases][index];
            if !needs_tests && case.low == case.high {
                table.push((self.integer(case.low, ty), self.label_block(case.label)));
                continue;
            }
            let matches = self.is_in_case(selector, ty, case);
            if self.b.constant(matches) == Some(0) {
                continue;
            }
            let mut target = self.label_block(case.label);
            if self.b.constant(matches).is_some() {
                return self.jump(&mut target, &[]);
            }
            let mut next = Block::NONE;
            self.branch(matches, &mut target, &mut next);
            self.join(next);
        }
        let default = if default.is_some() { self.label_block(default) } else { self.make_block(end) };
        if table.is_empty() { self.b.jump(default, &[]) } else { self.b.switch(selector, default, &table) }
    }

    fn result(&mut self, id: ExprId) -> Result<Operand> {
        let expr = self.program()[id];
        Ok(match self.frame.wanted {
            Wanted::Object(_) if self.frame.named_result.is_some() => Operand::Nothing,
            Wanted::Object(to) => self.initialise(to, id).map(|()| Operand::Nothing)?,
            Wanted::Loaded(ty) => Operand::Value(self.load(id, ast::Expr { ty, ..expr })?),
            Wanted::Operand if expr.ty.is_void() => self.discard(id).map(|()| Operand::Nothing)?,
            Wanted::Operand if expr.is_glvalue() => Operand::Place(self.place(id)?),
            Wanted::Operand => Operand::Value(self.value(id)?),
        })
    }

    fn return_statement(&mut self, expr: ExprId) -> Result<()> {
        let loc = self.b.loc;
        let result = if expr.is_some() {
            self.full_expression(|this| this.result(expr))?
        } else {
            self.missing_result()
        };
        self.b.loc = loc;
        let exit = self.frame.on_return;
        if self.frame.nesting == 0 && exit.block.is_none() && !self.frame.summary.has_goto_labels {
            self.unwind_to(exit.depth)?;
            self.frame.returned = Some(result);
            return Ok(());
        }
        let value = self.result_value(result)?;
        self.frame.on_return = self.leave(exit, value.is_some().then_some(value).as_slice())?;
        Ok(())
    }
}
