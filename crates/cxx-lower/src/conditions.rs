//! The operators that may skip an operand, and the branches on conditions.
//!
//! An operand that is cheap and harmless is evaluated anyway, and a select takes the branch's place.

use wavesmith_cxx_ast::{BinaryOp, Cast, Expr, ExprId, ExprKind, Ty, UnaryOp};
use wavesmith_ir::{Block, Value};
use wavesmith_support::Result;

use crate::state::Lowering;
use crate::types::deeper;

/// The most operators and operands that are evaluated needlessly.
const MAX_SPECULATED: u32 = 32;

/// The blocks that a condition leads to. Each is none until something jumps to it.
#[derive(Clone, Copy, Default)]
pub struct Targets {
    pub yes: Block,
    pub no: Block,
}

impl Targets {
    fn swapped(self) -> Self {
        Self { yes: self.no, no: self.yes }
    }

    fn for_outcome(&mut self, holds: bool) -> &mut Block {
        if holds { &mut self.yes } else { &mut self.no }
    }
}

pub enum Decision {
    /// The condition is constant, and a block is open.
    Known(bool),
    /// Both blocks are reached, and none is open.
    Branched(Targets),
}

impl Lowering<'_> {
    /// Whether a prvalue, or the read of a glvalue, has no effects, cannot fault and fits the budget.
    fn is_harmless(&self, id: ExprId, budget: &mut u32) -> bool {
        use ExprKind::*;
        let program = self.program();
        let expr = &program[id];
        let Some(rest) = budget.checked_sub(1) else { return false };
        *budget = rest;
        let mut all = |operands: &[ExprId]| operands.iter().all(|&operand| self.is_harmless(operand, budget));
        match expr.kind {
            Conditional(condition, yes, no) => all(&[condition, yes, no]),
            _ if expr.is_glvalue() => {
                !expr.ty.is_volatile() && self.root_home(id).is_some_and(|home| self.is_local(home))
            }
            Int(_) | Float(_) | Zero => true,
            Constant(_) => program.pointee(expr.ty).is_none(),
            Binary(BinaryOp::Divide | BinaryOp::Remainder, left, right) => {
                matches!(program[right].kind, Int(divisor) if divisor.is_power_of_two()) && all(&[left])
            }
            Cast(self::Cast::Void | self::Cast::Null, _) => false,
            Load(a) | Unary(_, a) | Cast(_, a) | Swizzle(a, _) => all(&[a]),
            Binary(_, a, b) | Compare(_, a, b) | And(a, b) | Or(a, b) => all(&[a, b]),
            Offset { pointer, count, .. } => all(&[pointer, count]),
            Select(a, b, c) => all(&[a, b, c]),
            Vector(parts) => all(&program[parts]),
            _ => false,
        }
    }

    pub fn may_speculate(&self, operands: &[ExprId]) -> bool {
        let mut budget = MAX_SPECULATED;
        operands.iter().all(|&operand| self.is_harmless(operand, &mut budget))
    }

    /// Lowers a part of an expression that may not run.
    pub fn in_branch<T>(&mut self, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.frame.branches += 1;
        let result = lower(self);
        self.frame.branches -= 1;
        result
    }

    /// Jumps to one of `targets` on each path where the condition is not constant. If a path is left on which it is,
    /// that path's block stays open, and this gives its value there.
    fn test(&mut self, id: ExprId, targets: &mut Targets) -> Result<Option<bool>> {
        let expr = self.program()[id];
        match expr.kind {
            ExprKind::And(left, right) | ExprKind::Or(left, right) if !self.may_speculate(&[right]) => {
                deeper(|| self.test_both(matches!(expr.kind, ExprKind::And(..)), left, right, targets))
            }
            ExprKind::Unary(UnaryOp::Not, operand) => {
                let mut swapped = targets.swapped();
                let known = deeper(|| self.test(operand, &mut swapped))?;
                *targets = swapped.swapped();
                Ok(known.map(|holds| !holds))
            }
            ExprKind::Cast(Cast::Number, operand) if self.is_truth_value(operand) => {
                deeper(|| self.test(operand, targets))
            }
            _ => {
                let value = self.value(id)?;
                Ok(self.test_value(value, targets))
            }
        }
    }

    /// Whether it is a `bool`, or the `int` that C makes of one.
    fn is_truth_value(&self, id: ExprId) -> bool {
        let program = self.program();
        match program[id].kind {
            ExprKind::Cast(Cast::Number, operand) if program[id].ty == Ty::INT => {
                program[operand].ty == Ty::BOOL
            }
            _ => program[id].ty == Ty::BOOL,
        }
    }

    fn test_value(&mut self, value: Value, targets: &mut Targets) -> Option<bool> {
        let known = self.b.constant(value).map(|bits| bits != 0);
        if known.is_none() {
            self.branch(value, &mut targets.yes, &mut targets.no);
        }
        known
    }

    /// `goes_on` is the value of `left` for which `right` is evaluated.
    fn test_both(
        &mut self,
        goes_on: bool,
        left: ExprId,
        right: ExprId,
        targets: &mut Targets,
    ) -> Result<Option<bool>> {
        let mut first = *targets;
        *first.for_outcome(goes_on) = Block::NONE;
        let known = self.test(left, &mut first)?;
        let second = *first.for_outcome(goes_on);
        *targets.for_outcome(!goes_on) = *first.for_outcome(!goes_on);
        if known == Some(!goes_on) {
            if second.is_none() {
                return Ok(known);
            }
            self.jump(targets.for_outcome(!goes_on), &[]);
        }
        self.join(second);
        self.in_branch(|this| this.test(right, targets))
    }

    fn conclude(&mut self, known: Option<bool>, mut targets: Targets) -> Decision {
        let Some(holds) = known else { return Decision::Branched(targets) };
        if targets.for_outcome(!holds).is_none() {
            self.join(*targets.for_outcome(holds));
            return Decision::Known(holds);
        }
        self.jump(targets.for_outcome(holds), &[]);
        Decision::Branched(targets)
    }

    fn decide(&mut self, condition: ExprId) -> Result<Decision> {
        let mut targets = Targets::default();
        let known = self.test(condition, &mut targets)?;
        Ok(self.conclude(known, targets))
    }

    /// The same for a full expression, whose temporaries are destroyed before the branch.
    pub fn decide_statement(&mut self, condition: ExprId) -> Result<Decision> {
        if !self.frame.summary.has_destructors {
            return self.decide(condition);
        }
        let value = self.full_expression(|this| this.value(condition))?;
        let mut targets = Targets::default();
        let known = self.test_value(value, &mut targets);
        Ok(self.conclude(known, targets))
    }

    /// Lowers the arm of an expression that the condition picks, or both. They give a value, or both none.
    pub fn conditional(
        &mut self,
        condition: ExprId,
        mut arm: impl FnMut(&mut Self, bool) -> Result<Value>,
    ) -> Result<Value> {
        match self.decide(condition)? {
            Decision::Known(holds) => arm(self, holds),
            Decision::Branched(Targets { yes, no }) => self.in_branch(|this| this.both_arms(yes, no, arm)),
        }
    }

    /// `&&` if `goes_on`, and else `||`.
    pub fn logical(&mut self, goes_on: bool, left: ExprId, right: ExprId, expr: Expr) -> Result<Value> {
        let early = self.b.bool(!goes_on);
        if !self.may_speculate(&[right]) {
            return self.conditional(
                left,
                |this, holds| if holds == goes_on { this.value(right) } else { Ok(early) },
            );
        }
        let first = self.value(left)?;
        if self.b.constant(first) == Some((!goes_on).into()) {
            return Ok(early);
        }
        let second = self.value(right)?;
        self.locate(expr.loc);
        if self.b.constant(second) == Some((!goes_on).into()) {
            return Ok(early);
        }
        Ok(if goes_on { self.select(first, second, early) } else { self.select(first, early, second) })
    }

    /// The value of a `?:`. If its arms are glvalues, `expr` is the read of it.
    pub fn conditional_value(&mut self, condition: ExprId, arms: [ExprId; 2], expr: Expr) -> Result<Value> {
        let arm = |this: &mut Self, holds: bool| {
            let arm = arms[usize::from(!holds)];
            if this.program()[arm].is_glvalue() { this.load(arm, expr) } else { this.value(arm) }
        };
        if expr.ty.is_void() || !self.may_speculate(&arms) {
            return self.conditional(condition, arm);
        }
        let condition = self.value(condition)?;
        if let Some(known) = self.b.constant(condition) {
            return arm(self, known != 0);
        }
        let yes = arm(self, true)?;
        let no = arm(self, false)?;
        self.locate(expr.loc);
        Ok(self.b.select(condition, yes, no))
    }
}
