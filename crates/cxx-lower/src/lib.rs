//! Internal to wavesmith, with no stable interface: the typed tree to IR.

use wavesmith_cxx_ast::{Definitions, Symbol};
use wavesmith_cxx_lex::Flags;
use wavesmith_ir::Module;
use wavesmith_isa::Target;
use wavesmith_support::Diagnostic;

#[derive(Clone, Copy)]
pub struct Settings<'a> {
    pub flags: &'a Flags,
    /// With none, every builtin is accepted.
    pub target: Option<&'a Target>,
    /// Nothing will be linked with the result, so all that is not exported is internal.
    pub whole_program: bool,
}

/// A module with `exports` and all that they reach.
pub fn lower(
    _definitions: &mut dyn Definitions,
    _exports: &[Symbol],
    _settings: Settings,
) -> Result<Module, Vec<Diagnostic>> {
    todo!()
}
