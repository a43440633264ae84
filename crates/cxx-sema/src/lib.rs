//! Internal to wavesmith, with no stable interface: the semantic analysis of HIP C++ and OpenCL C.

use wavesmith_cxx_ast::{Definitions, Symbol};
use wavesmith_cxx_lex::{Flags, Report, Unit};
use wavesmith_cxx_library::Library;
use wavesmith_isa::Target;
use wavesmith_support::Sources;

#[derive(Clone, Copy)]
pub struct Settings<'a> {
    pub flags: &'a Flags,
    pub target: Option<&'a Target>,
    pub sources: &'a Sources<'a>,
    pub library: Library,
    /// Nothing will be linked with the result, so only kernels and HIP's variables are exported.
    pub whole_program: bool,
}

#[derive(Default, Debug)]
pub struct Exports {
    /// What the code object defines even if nothing in it refers to it, in the order of the source.
    pub symbols: Vec<Symbol>,
    /// What each of the unit's name expressions names. They are among the symbols.
    pub name_expressions: Vec<Symbol>,
}

/// Reads the unit's declarations, and then lets `generate` ask for the definitions that it needs. That happens unless
/// there are errors, which go to `report` along with those that `generate` gives.
pub fn analyse<T>(
    _unit: Unit,
    _settings: Settings,
    _report: &mut Report,
    _generate: impl FnOnce(&mut dyn Definitions, &Exports) -> Result<T, Vec<wavesmith_support::Diagnostic>>,
) -> Option<T> {
    todo!()
}

/// Answers `__has_attribute` and `__has_cpp_attribute`.
pub fn is_known_attribute(_name: &str) -> bool {
    todo!()
}

/// Answers `__has_builtin` for the builtins and type traits that have a syntax of their own.
pub fn is_special_builtin(_name: &str) -> bool {
    todo!()
}
