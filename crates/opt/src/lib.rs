//! Internal to wavesmith, with no stable interface: the middle end, which turns any IR into the
//! [legal] IR that the back end takes.
//!
//! - Between passes, control flow is canonical: see `canonical`.
//! - A pass seldom edits a body. It streams the live instructions into the folding builder, so every pass
//!   also folds constants, numbers values and removes dead code. See `rewrite`.
//! - A pass takes linear time or works in a bounded window, and keeps its buffers from one function to the next.
//! - Every instruction keeps a source location, and no pass looks at one.

mod bounds;
mod call_spaces;
mod canonical;
mod combine;
mod constants;
mod dynamic_lane;
mod env;
#[cfg(test)]
mod file_tests;
mod guards;
mod in_place;
mod inline;
pub mod legal;
mod loops;
mod lower;
mod marks;
mod memory;
mod mode_changes;
mod pack;
mod passes;
mod place;
mod promote;
mod references;
mod reshape;
mod retype;
mod rewrite;
mod runner;
mod signature;
mod simplify;
mod steady;
mod strides;
mod uses;

use wavesmith_ir::{Function, Module};
use wavesmith_isa::Target;
use wavesmith_support::{Observer, Result};

use self::passes::{
    BOUNDS, COMBINE, EXPOSED_LOOPS, GUARDS, HOST_POINTERS, IN_PLACE, LOOPS, LOWER, MARKS, Memory, PACK,
    PLACE, PROMOTE, PROMOTE_INDEXED, PROMOTE_UNROLLED, REFERENCES, TABLES,
};
use self::passes::{RESHAPE, RETYPE, SIMPLIFY, STRIDES};
use self::runner::Step;

/// The passes over a whole module, in order. `--print-after` and `--time-passes` call them all `inline`.
const MODULE_PASSES: [fn(&mut Module); 6] = [
    inline::run, // First, so that the others see only the code that stays.
    constants::fold_loads,
    memory::align_lds_variables,
    mode_changes::state_roundings,
    call_spaces::narrow_signatures,
    signature::split_signatures,
];

/// The passes over one function, in order. `then` names a pass that follows if the first has changed anything.
const FUNCTION_PASSES: &[Step] = &[
    Step::once(SIMPLIFY),
    Step::repeated(PROMOTE),
    Step::once(IN_PLACE).then(PROMOTE),
    Step::once(REFERENCES).then(PROMOTE),
    Step::once(TABLES),
    Step::once(RESHAPE),
    Step::once(MARKS),
    Step::once(RETYPE).then(RESHAPE),
    Step::once(LOOPS).then(TABLES),
    Step::once(BOUNDS),
    Step::repeated(PROMOTE_UNROLLED).then(RESHAPE),
    Step::repeated(EXPOSED_LOOPS).then(TABLES),
    Step::repeated(PROMOTE_INDEXED).then(RESHAPE),
    Step::repeated(HOST_POINTERS).then(RESHAPE),
    Step::once(GUARDS).then(RESHAPE),
    Step::once(STRIDES),
    Step::once(COMBINE),
    Step::once(LOWER),
    Step::once(PACK).then(RESHAPE),
    Step::once(PLACE),
];

/// The memory of every pass, kept from one function to the next.
#[derive(Default)]
pub struct Optimizer {
    memory: Memory,
}

impl Optimizer {
    /// The work that spans functions: inlining, and dropping unused functions and globals.
    pub fn prepare(module: &mut Module, observer: &mut dyn Observer) {
        runner::run_on_module("inline", &MODULE_PASSES, module, observer);
    }

    /// Whether to make code for the emulator, with checks of bounds and with uninitialised values that it can follow.
    pub fn set_instrumenting(&mut self, is_on: bool) {
        self.memory.checks_bounds = is_on;
        self.memory.promoter.marks_uninitialised = is_on;
    }

    /// Turns one defined function into legal IR. It does not read the bodies in `module`.
    pub fn optimize(
        &mut self,
        function: &mut Function,
        module: &Module,
        target: &Target,
        observer: &mut dyn Observer,
    ) -> Result<()> {
        runner::run_on_function(FUNCTION_PASSES, &mut self.memory, function, module, target, observer)?;
        if observer.verifies() {
            let verdict = legal::verify(&function.body, &env::Env::new(function, target));
            runner::require(verdict, &function.body);
        }
        Ok(())
    }
}
