//! Internal to wavesmith, with no stable interface: instruction selection, from legal `ir` to machine IR over
//! virtual registers.
//!
//! Selection is one forward pass over a function. Its invariants are these:
//!
//! - The value map gives each `ir` value a list of 32-bit *pieces*. Casts, extracts and builds only rearrange
//!   pieces, and emit nothing until an instruction needs them in one tuple.
//! - A pattern looks back through its operands. It leaves the instructions that it absorbs where they are, and
//!   dead code removal deletes them afterwards.
//! - A value goes to the scalar unit when it is uniform and its operands are in SGPRs. So a uniform value may
//!   live in a VGPR, and is read back where an SGPR is required.
//! - A value narrower than 32 bits has junk above its own bits.
//! - `scc` and `m0` never hold a value. They are set right before each instruction that reads them.
//!
//! Each module uses only those in the rows above it:
//!
//! | Module | Job |
//! |---|---|
//! | `analysis`, [`layout`] | what is settled before selection starts: the plan of `exec` masks, uses, modes, LDS |
//! | `context` | the value map, the builder and the rest of the state that every function gets as `cx` |
//! | `emit` | puts values in registers, and emits instructions whose operands are legal |
//! | `alu` | integer, float and boolean arithmetic |
//! | `control`, `dispatch` | branches, block parameters and loops over lanes; the ids and pointers of a dispatch |
//! | `memory` | addresses, loads, stores, atomics and the memory model |
//! | `vector`, `indexing`, `calls` | building and indexing vectors; the calling convention and inline assembly |
//! | `graphics` | shader stages, and the intrinsic families that only they use |
//! | `intrinsics` | the other intrinsic families, and the `match` that picks one |
//! | `instruction`, `function` | the `match` on an opcode, and the walk over the blocks |

mod alu;
mod analysis;
mod calls;
mod context;
mod control;
mod dead_code;
mod dispatch;
mod emit;
#[cfg(test)]
mod file_tests;
mod function;
mod graphics;
mod indexing;
mod instruction;
mod intrinsic_call;
mod intrinsics;
pub mod layout;
mod memory;
mod vector;

use wavesmith_mir::{Code, Needs, Opd};
use wavesmith_support::{Diagnostic, Result};

use crate::analysis::{Analyses, discard};
pub use crate::context::Request;
use crate::context::{Buffers, Context};
use crate::dead_code::DeadCode;

/// The memory of selection and of its analyses, kept from one function to the next.
#[derive(Default)]
pub struct Selection {
    analyses: Analyses,
    buffers: Buffers,
    dead_code: DeadCode,
}

impl Selection {
    /// Replaces `code` with the function's machine code, in which nothing is dead.
    pub fn run(&mut self, request: Request<'_>, code: &mut Code) -> Result<()> {
        self.select(request, code)?;
        self.remove_dead_code(request, code);
        Ok(())
    }

    fn select(&mut self, request: Request<'_>, code: &mut Code) -> Result<()> {
        let function = &request.module.functions[request.id.index()];
        let has_modes = request.inputs.needs.contains(Needs::WIDE_MODES);
        let with_branches = if has_modes { discard::add_branches(function) } else { None };
        let body = with_branches.as_ref().unwrap_or(&function.body);

        self.analyses.compute(request.module, function, body, request.target, has_modes);
        function::select(&mut Context::new(request, body, &self.analyses, &mut self.buffers, code))?;
        if code.units.len() > Opd::MAX_UNITS / 2 {
            return Err(Diagnostic::error(function.loc, "the function is too large to compile"));
        }
        Ok(())
    }

    fn remove_dead_code(&mut self, request: Request<'_>, code: &mut Code) {
        let has_modes = request.inputs.needs.contains(Needs::WIDE_MODES);
        self.dead_code.run(code, &mut self.buffers.insertions, request.target, has_modes);
    }
}
