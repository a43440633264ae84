//! Internal to wavesmith, with no stable interface: the typed tree to IR.
//!
//! - Only what the exports reach is lowered, and only then is its body asked for. The dead branch of a constant
//!   condition reaches nothing.
//! - Calls are inlined from the tree as they are met: see `bodies`. An IR function exists only for an export, for a
//!   function whose address is taken, and for one that is recursive, `noinline` or too large.
//! - A scalar or a vector whose address is never taken is an SSA value. Everything else local is an alloca, which
//!   is only loaded from and stored to piece by piece, so that the middle end's first pass promotes it.
//! - An expression always has an open block, though nothing may reach it. A statement may have none.
//! - Code from the built-in headers has the location of its call.
//!
//! | An expression that is | is lowered by | in |
//! |---|---|---|
//! | a glvalue | `place` | `objects` |
//! | a prvalue of class or array type | `initialise` | `initialise` |
//! | any other prvalue | `value` | `values` |

mod arithmetic;
mod asm;
mod bodies;
mod builtin;
mod calls;
mod cleanups;
mod conditions;
mod constants;
mod convention;
mod conversions;
mod copies;
mod emit;
mod functions;
mod initialise;
mod kernel;
mod members;
mod memory;
mod objects;
mod pieces;
mod place;
mod positions;
mod state;
mod statements;
mod summary;
mod symbols;
mod types;
mod values;
mod variables;
mod virtuals;

use wavesmith_cxx_ast::{Definitions, Symbol};
use wavesmith_cxx_lex::Report;
use wavesmith_ir::Module;
use wavesmith_support::{Diagnostic, Result};

use self::state::Lowering;
pub use self::state::Settings;

/// A module with `exports` and all that they reach.
pub fn lower(
    definitions: &mut dyn Definitions,
    exports: &[Symbol],
    settings: Settings,
) -> std::result::Result<Module, Vec<Diagnostic>> {
    let mut lowering = Lowering::new(definitions, settings);
    let mut errors = Vec::new();
    // An error in an inlined function is met once for each kernel that calls it.
    let mut goes_on_after = |outcome: Result<()>| {
        if let Err(error) = outcome
            && !errors
                .iter()
                .any(|earlier: &Diagnostic| earlier.loc == error.loc && earlier.message == error.message)
        {
            errors.push(*error);
        }
        errors.len() < Report::MAX_ERRORS
    };
    if exports.iter().all(|&symbol| goes_on_after(lowering.export(symbol))) {
        while let Some((routine, id)) = lowering.symbols.pending.pop_front()
            && goes_on_after(lowering.build(routine, id))
        {}
    }
    if errors.is_empty() { Ok(lowering.module) } else { Err(errors) }
}
