//! One walk over a function's body, which finds what lowering must know before it starts: the variables that need
//! memory, the labels that are in each variable's scope, and whether anything has a destructor.

use std::ops::Range;

use rustc_hash::FxHashSet;
use wavesmith_cxx_ast::{
    Body, Callee, Cast, ExprId, ExprKind, LabelId, List, Program, StmtId, StmtKind, VariableId,
};
use wavesmith_cxx_builtin::{Builtin, describe};

use crate::types::deeper;

/// How the body uses one of its variables.
#[derive(Clone, Default)]
pub struct Usage {
    pub needs_address: bool,
    /// It does not keep the value that its declaration gives it.
    pub is_assigned: bool,
    /// A jump may enter its scope without passing its declaration.
    pub is_bypassed: bool,
    is_initialised: bool,
    /// The positions of the labels in its scope.
    pub labels: Range<u32>,
}

#[derive(Clone, Copy, Default)]
pub struct Label {
    /// How many labels stand before it.
    pub position: u32,
    /// Only its `switch` jumps to it.
    pub is_case: bool,
    is_seen: bool,
}

#[derive(Default)]
pub struct Summary {
    /// Its parameters and automatic variables.
    pub locals: Vec<VariableId>,
    pub labels: Vec<Label>,
    /// The statements that hold a label to which something outside them may jump.
    pub entered: FxHashSet<StmtId>,
    pub has_goto_labels: bool,
    /// A `goto` leads backwards or a jump enters a loop, so some loop may have several entries.
    pub may_be_irreducible: bool,
    /// Whether some variable, temporary or argument has a destructor.
    pub has_destructors: bool,
    /// It calls `alloca`, so inlining it into a loop would overflow the stack.
    pub allocates: bool,
}

/// What is done with a glvalue.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    /// Read or discarded as a whole, which lowering does in each branch of a `?:`.
    Loaded,
    Read,
    Written,
    Address,
}

/// The labels in a statement that may be reached from outside it.
#[derive(Clone, Copy, Default)]
struct Entries {
    by_goto: bool,
    by_switch: bool,
}

impl std::ops::BitOr for Entries {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self { by_goto: self.by_goto || other.by_goto, by_switch: self.by_switch || other.by_switch }
    }
}

struct Walk<'a> {
    program: &'a Program,
    usages: &'a mut [Usage],
    summary: Summary,
    labels_seen: u32,
    in_scope: Vec<VariableId>,
    /// How many of those have a `goto` label in their scope, and how many were declared outside the innermost `switch`.
    bypassed_by_goto: usize,
    outside_switch: usize,
}

/// Also fills in the entries of `usages`, which is indexed by variable, for the body's own.
pub fn summarise(program: &Program, body: &Body, usages: &mut Vec<Usage>) -> Summary {
    usages.resize(program.variables.len(), Usage::default());
    let summary = Summary { labels: vec![Label::default(); body.label_count as usize], ..Summary::default() };
    let mut walk = Walk {
        program,
        usages,
        summary,
        labels_seen: 0,
        in_scope: Vec::new(),
        bypassed_by_goto: 0,
        outside_switch: 0,
    };
    for &parameter in &body.parameters {
        walk.summary.locals.push(parameter);
        walk.usages[parameter.index()].is_initialised = true;
    }
    for (_, initialiser) in &body.initialisers {
        walk.value(*initialiser);
    }
    walk.summary.has_goto_labels = walk.statement(body.statement).by_goto;
    walk.summary
}

impl Walk<'_> {
    fn declare(&mut self, variable: VariableId) {
        let data = &self.program[variable];
        if !data.is_local() {
            if data.value.is_none() {
                self.value(data.initialiser);
            }
            return;
        }
        self.summary.has_destructors |= self.program.destructor_of(data.ty).is_some();
        self.summary.locals.push(variable);
        self.value(data.initialiser);
        let usage = &mut self.usages[variable.index()];
        usage.is_initialised = true;
        usage.is_assigned |= data.initialiser.is_none();
        usage.labels = self.labels_seen..self.labels_seen;
    }

    fn block(&mut self, statements: List<StmtId>, result: ExprId) -> Entries {
        let outer = self.in_scope.len();
        let mut entries = Entries::default();
        for &statement in &self.program[statements] {
            entries = entries | self.statement(statement);
        }
        self.value(result);
        self.close_scope(outer);
        entries
    }

    fn close_scope(&mut self, outer: usize) {
        self.bypassed_by_goto = self.bypassed_by_goto.min(outer);
        for variable in self.in_scope.drain(outer..) {
            self.usages[variable.index()].labels.end = self.labels_seen;
        }
    }

    fn label(&mut self, label: LabelId) -> Entries {
        let label = &mut self.summary.labels[label.index()];
        label.position = self.labels_seen;
        label.is_seen = true;
        self.labels_seen += 1;
        let bypassed = if label.is_case {
            let inside = &self.in_scope[self.outside_switch..];
            let marked = inside.iter().rposition(|variable| self.usages[variable.index()].is_bypassed);
            &inside[marked.unwrap_or(0)..]
        } else {
            &self.in_scope[std::mem::replace(&mut self.bypassed_by_goto, self.in_scope.len())..]
        };
        bypassed.iter().for_each(|variable| self.usages[variable.index()].is_bypassed = true);
        Entries { by_goto: !label.is_case, by_switch: label.is_case }
    }

    fn statement(&mut self, id: StmtId) -> Entries {
        if id.is_none() {
            return Entries::default();
        }
        let entries = deeper(|| self.statement_parts(id));
        if entries.by_goto || entries.by_switch {
            self.summary.entered.insert(id);
        }
        entries
    }

    fn statement_parts(&mut self, id: StmtId) -> Entries {
        let program = self.program;
        match program[id].kind {
            StmtKind::Expr(expr) => self.expression(expr, Use::Loaded),
            StmtKind::Return(expr) => self.value(expr),
            StmtKind::Declare(variable) => {
                self.declare(variable);
                self.in_scope.push(variable);
            }
            StmtKind::Block(statements) => return self.block(statements, ExprId::NONE),
            StmtKind::If(condition, yes, no) => {
                self.value(condition);
                return self.statement(yes) | self.statement(no);
            }
            StmtKind::Loop(parts) => {
                let outer = self.in_scope.len();
                self.statement(parts.declaration);
                self.value(parts.condition);
                let entries = self.statement(parts.body);
                self.expression(parts.step, Use::Loaded);
                self.close_scope(outer);
                self.summary.may_be_irreducible |= self.summary.entered.contains(&parts.body);
                return entries;
            }
            StmtKind::Switch { value, body, cases, default } => {
                self.value(value);
                for label in program[cases].iter().map(|case| case.label).chain([default]) {
                    if label.is_some() {
                        self.summary.labels[label.index()].is_case = true;
                    }
                }
                let outer = std::mem::replace(&mut self.outside_switch, self.in_scope.len());
                let entries = self.statement(body);
                self.outside_switch = outer;
                return Entries { by_switch: false, ..entries };
            }
            StmtKind::Label(label) => return self.label(label),
            StmtKind::Asm(asm) => {
                program[asm].outputs.iter().for_each(|output| self.expression(output.value, Use::Written));
                program[asm].inputs.iter().for_each(|input| self.value(input.value));
            }
            StmtKind::Goto(label) => {
                self.summary.may_be_irreducible |= self.summary.labels[label.index()].is_seen
            }
            StmtKind::Break | StmtKind::Continue | StmtKind::Contraction(_) => {}
        }
        Entries::default()
    }

    /// Visits a prvalue, or a glvalue whose address is needed.
    fn value(&mut self, id: ExprId) {
        self.expression(id, Use::Address);
    }

    fn values(&mut self, list: List<ExprId>) {
        self.program[list].iter().for_each(|&id| self.value(id));
    }

    fn arguments(&mut self, list: List<ExprId>) {
        for &id in &self.program[list] {
            let argument = &self.program[id];
            self.summary.has_destructors |=
                !argument.is_glvalue() && self.program.destructor_of(argument.ty).is_some();
            self.value(id);
        }
    }

    #[inline]
    fn expression(&mut self, id: ExprId, usage: Use) {
        if id.is_some() {
            deeper(|| self.expression_parts(id, usage));
        }
    }

    fn expression_parts(&mut self, id: ExprId, usage: Use) {
        use ExprKind::*;
        let target_use = if usage == Use::Address { Use::Address } else { Use::Written };
        let whole_use = if usage == Use::Loaded { Use::Read } else { usage };
        match self.program[id].kind {
            Int(_) | Float(_) | Constant(_) | Zero | Uninitialised | Text(_) | Function(_) | This
            | Invalid(_) => {}
            Variable(variable) => {
                let known = &mut self.usages[variable.index()];
                known.needs_address |= usage == Use::Address;
                known.is_assigned |= usage == Use::Written || !known.is_initialised;
            }
            Load(operand) | Cast(self::Cast::Void, operand) => self.expression(operand, Use::Loaded),
            Lane(vector, index) => {
                self.expression(vector, whole_use);
                self.value(index);
            }
            Swizzle(vector, _) => self.expression(vector, whole_use),
            Comma(first, second) => {
                self.expression(first, Use::Loaded);
                self.expression(second, usage);
            }
            Conditional(condition, yes, no) => {
                let branch_use = if usage == Use::Loaded { usage } else { Use::Address };
                self.value(condition);
                self.expression(yes, branch_use);
                self.expression(no, branch_use);
            }
            Assign { target, value } | Update { target, value, .. } => {
                self.value(value);
                self.expression(target, target_use);
            }
            Step { target, is_postfix, .. } => {
                self.expression(target, if is_postfix { Use::Written } else { target_use })
            }
            Temporary(value) => {
                self.summary.has_destructors |= self.program.destructor_of(self.program[value].ty).is_some();
                self.value(value);
            }
            Extended(variable, value) => {
                self.declare(variable);
                self.value(value);
            }
            Let(variable, value) => {
                self.declare(variable);
                self.value(value);
            }
            Call { callee, object, arguments, .. } => {
                if let Callee::Pointer(pointer) | Callee::MemberPointer(pointer) = callee {
                    self.value(pointer);
                }
                self.value(object);
                self.arguments(arguments);
            }
            Construct { arguments, .. } => self.arguments(arguments),
            Builtin(builtin, arguments) => {
                self.summary.allocates |=
                    matches!(describe(builtin), self::Builtin::Alloca | self::Builtin::AllocaAligned);
                self.arguments(arguments);
            }
            Record(parts) | Vector(parts) => self.values(parts),
            Array { elements, rest } => {
                self.values(elements);
                self.value(rest);
            }
            Statements(statements, result) => _ = self.block(statements, result),
            Field(a, _) | Deref(a) | Reinterpret(a) | AddressOf(a) | Decay(a) | Cast(_, a) | Unary(_, a) => {
                self.value(a)
            }
            ToBase { operand: a, .. } | ToDerived { operand: a, .. } | Union(_, a) | WithThis(a) => {
                self.value(a)
            }
            Element(a, b)
            | FieldThrough(a, b)
            | Binary(_, a, b)
            | Compare(_, a, b)
            | Distance(a, b)
            | And(a, b)
            | Or(a, b)
            | Offset { pointer: a, count: b, .. }
            | DestroyElements { pointer: a, count: b } => {
                self.value(a);
                self.value(b);
            }
            Select(a, b, c) | ConstructAt { pointer: a, count: b, value: c } => {
                [a, b, c].into_iter().for_each(|operand| self.value(operand))
            }
        }
    }
}
