//! Internal to wavesmith, with no stable interface: constant evaluation of the typed tree.
//!
//! - It is an interpreter with the rules of C++20. An object is a tree of values, and a pointer is a path into one,
//!   so whatever would be undefined at run time is noticed, and is no constant.
//! - Starting an evaluation allocates nothing, and neither does arithmetic or a refusal.
//! - Each evaluation keeps within [`MAX_STEPS`], [`MAX_CALL_DEPTH`] and [`MAX_VALUES`].
//! - Equal values come out as equal [`Constant`]s, so that template arguments can be compared by their ids.
//! - Results do not depend on the host's floating-point mode or on its NaNs.

mod arithmetic;
mod bits;
mod builtins;
mod calls;
mod casts;
mod evaluator;
mod export;
mod failure;
mod glvalues;
mod initialisers;
mod memory;
mod place;
mod pointers;
mod prvalues;
mod statements;
mod value;

use wavesmith_cxx_ast::{Constant, Definitions, ExprId, VariableId};

use evaluator::Evaluator;
pub use failure::{Failure, MAX_CALL_DEPTH, MAX_STEPS, MAX_VALUES, Mode};

/// The value of a prvalue, or the address of a glvalue.
pub fn evaluate(definitions: &mut dyn Definitions, expr: ExprId, mode: Mode) -> Result<Constant, Failure> {
    let loc = definitions.program()[expr].loc;
    Evaluator::new(definitions, mode).constant(expr).map_err(|failure| failure.at(loc).in_mode(mode))
}

/// The value that a variable's initialiser gives it, which may hold the variable's own address. It also sets the `value`
/// of each static temporary whose life the variable extends.
pub fn evaluate_initialiser(
    definitions: &mut dyn Definitions,
    variable: VariableId,
    mode: Mode,
) -> Result<Constant, Failure> {
    let loc = definitions.program()[variable].loc;
    Evaluator::new(definitions, mode).initial_value(variable).map_err(|failure| failure.at(loc).in_mode(mode))
}
