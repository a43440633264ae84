//! Typed statements. Each expression in one is a full expression.

use wavesmith_cxx_lex::{Contraction, Name};
use wavesmith_support::Loc;

use crate::ids::{AsmId, ExprId, LabelId, List, StmtId, VariableId};

#[derive(Clone, Copy, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub loc: Loc,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Unroll {
    #[default]
    Unspecified,
    Never,
    Full,
    Times(u32),
}

/// The values from `low` to `high` lead to the label. They are held as in [`ExprKind::Int`](crate::ExprKind::Int).
#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub low: u64,
    pub high: u64,
    pub label: LabelId,
}

#[derive(Clone, Copy, Debug)]
pub struct Loop {
    /// A `Declare` that runs before each test, and whose variable lives until the end of the step, or none.
    pub declaration: StmtId,
    /// A `bool`, or none for always.
    pub condition: ExprId,
    /// A `void`, or none.
    pub step: ExprId,
    pub body: StmtId,
    /// False for `do`.
    pub tests_first: bool,
    pub unroll: Unroll,
}

/// The branches of an `If` and the bodies of a `Loop` and a `Switch` declare nothing, unless they are blocks.
#[derive(Clone, Copy, Debug)]
pub enum StmtKind {
    /// A `void`.
    Expr(ExprId),
    /// Starts the life of an automatic variable, which ends with the enclosing block. For a static variable that
    /// has no constant value, it runs the initialiser the first time.
    Declare(VariableId),
    Block(List<StmtId>),
    /// A `bool` and two branches, of which the second may be none.
    If(ExprId, StmtId, StmtId),
    Loop(Loop),
    /// The value is an integer of at least 32 bits. The labels are in the body, and `default` may be none.
    Switch {
        value: ExprId,
        body: StmtId,
        cases: List<Case>,
        default: LabelId,
    },
    /// It stands in a block's list, before the statement that it labels.
    Label(LabelId),
    /// It enters the scope of no variable with an initialiser or a destructor, except in C.
    Goto(LabelId),
    Break,
    Continue,
    /// A prvalue of the result's type, which may be `void`; a glvalue for a reference; or none.
    Return(ExprId),
    Asm(AsmId),
    /// A pragma, which holds until the end of the enclosing block.
    Contraction(Contraction),
}

#[derive(Debug)]
pub struct AsmOperand {
    /// The name in brackets, or none.
    pub name: Name,
    pub constraint: String,
    /// An output is an lvalue, and an input a prvalue. An input that is a constant has been folded.
    pub value: ExprId,
}

/// GNU inline assembly, as it is written.
#[derive(Debug)]
pub struct Asm {
    pub text: String,
    pub is_volatile: bool,
    /// It has no colon, so a `%` in its text is only that.
    pub is_basic: bool,
    pub outputs: Vec<AsmOperand>,
    pub inputs: Vec<AsmOperand>,
    pub clobbers: Vec<String>,
}
