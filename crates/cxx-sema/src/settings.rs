//! What an analysis takes and gives.

use wavesmith_cxx_ast::Symbol;
use wavesmith_cxx_lex::Flags;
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
    /// The assembly that stands outside functions.
    pub assembly: String,
}
