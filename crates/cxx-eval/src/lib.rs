//! Internal to wavesmith, with no stable interface: constant evaluation of the typed tree.

use wavesmith_cxx_ast::{Constant, Definitions, ExprId, VariableId};
use wavesmith_support::{Diagnostic, Loc};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Mode {
    /// The rules of C++: `__builtin_is_constant_evaluated()` is true.
    Strict,
    /// As `Strict`, but it also takes what a linker can work out, such as casts of addresses, and lets signed
    /// arithmetic wrap. It is for C, and for the initialisers of device variables.
    Folding,
    /// An attempt to save work at run time, which gives up after a few thousand steps. It fails at
    /// `__builtin_is_constant_evaluated()`.
    Speculative,
}

#[derive(Debug)]
pub enum Failure {
    /// It is no constant expression. This is common, and costs no allocation. `call` is the outermost call that led there.
    NotConstant { loc: Loc, call: Loc, reason: &'static str },
    /// A limit was passed, or a definition that it needs has an error.
    Error(Box<Diagnostic>),
}

/// The value of a prvalue, or the address of a glvalue.
pub fn evaluate(_definitions: &mut dyn Definitions, _expr: ExprId, _mode: Mode) -> Result<Constant, Failure> {
    todo!()
}

/// The value that a variable's initialiser gives it, which may hold the variable's own address. It also sets the `value`
/// of each static temporary whose life the variable extends.
pub fn evaluate_initialiser(
    _definitions: &mut dyn Definitions,
    _variable: VariableId,
    _mode: Mode,
) -> Result<Constant, Failure> {
    todo!()
}
