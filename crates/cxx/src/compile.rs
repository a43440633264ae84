//! The stages of the front end, in order.

use std::path::PathBuf;

use wavesmith_cxx_abi::Form;
use wavesmith_cxx_ast::{Program, Symbol};
use wavesmith_cxx_lex::{self as lex, Flags, Input, LineMarkers, Report, Unit};
use wavesmith_cxx_sema as sema;
use wavesmith_ir::Module;
use wavesmith_isa::Target;
use wavesmith_support::Sources;

use crate::built_ins::Environment;

#[derive(Clone, Copy)]
pub struct Settings<'a, 's> {
    pub flags: &'a Flags,
    /// With none, every builtin is accepted and no processor's macros are defined.
    pub target: Option<&'a Target>,
    /// Each macro's name and body, or no body to undefine it.
    pub macros: &'a [(String, Option<String>)],
    pub include_directories: &'a [PathBuf],
    /// Files to read before the main one.
    pub includes: &'a [PathBuf],
    /// Headers in memory, each with its name.
    pub headers: &'s [(String, Vec<u8>)],
    /// Kernels and variables to instantiate and export, as C++ names them.
    pub name_expressions: &'a [String],
    /// Nothing will be linked with the result, so only kernels and HIP's variables are exported.
    pub whole_program: bool,
    /// Fills the module's table of locations.
    pub debug_information: bool,
}

pub struct Compiled {
    pub module: Module,
    /// The symbol of each name expression.
    pub lowered_names: Vec<String>,
}

impl<'a, 's> Settings<'a, 's> {
    fn environment(&self) -> Environment<'a> {
        Environment { flags: self.flags, target: self.target }
    }

    fn input(&self, built_ins: &'a Environment) -> Input<'a, 's> {
        Input {
            flags: self.flags,
            built_ins,
            macros: self.macros,
            include_directories: self.include_directories,
            prelude: if self.flags.is_hip() { &["hip/hip_runtime.h", "assert.h"] } else { &[] },
            includes: self.includes,
            headers: self.headers,
            name_expressions: self.name_expressions,
        }
    }
}

/// Compiles the last file of `sources`, and adds the files that it includes. There is a module unless there are
/// errors.
pub fn compile<'s>(
    sources: &mut Sources<'s>,
    settings: &Settings<'_, 's>,
    report: &mut Report,
) -> Option<Compiled> {
    let environment = settings.environment();
    let unit = lex::preprocess(sources, &settings.input(&environment), report)?;
    let Settings { flags, target, whole_program, .. } = *settings;
    translate(
        unit,
        sema::Settings { flags, target, sources, library: environment.library(), whole_program },
        settings.debug_information,
        report,
    )
}

/// The text of the last file of `sources` after preprocessing.
pub fn preprocess<'s>(
    sources: &mut Sources<'s>,
    settings: &Settings<'_, 's>,
    markers: LineMarkers,
    report: &mut Report,
) -> Option<Vec<u8>> {
    lex::preprocessed_text(sources, &settings.input(&settings.environment()), markers, report)
}

pub(crate) fn translate(
    unit: Unit,
    settings: sema::Settings,
    debug_information: bool,
    report: &mut Report,
) -> Option<Compiled> {
    let sema::Settings { flags, target, sources, whole_program, .. } = settings;
    let debug_sources = debug_information.then_some(sources);
    let compiled = sema::analyse(unit, settings, report, |definitions, exports| {
        let settings = wavesmith_cxx_lower::Settings { flags, target, whole_program, debug_sources };
        let mut module = wavesmith_cxx_lower::lower(definitions, &exports.symbols, settings)?;
        module.module_asm.clone_from(&exports.assembly);
        let names = exports.name_expressions.iter().map(|&symbol| symbol_name(definitions.program(), symbol));
        Ok(Compiled { module, lowered_names: names.collect() })
    });
    // `-Werror` makes errors that stop nothing.
    compiled.filter(|_| report.errors.is_empty())
}

fn symbol_name(program: &Program, symbol: Symbol) -> String {
    match symbol {
        Symbol::Function(function) => wavesmith_cxx_abi::function_name(program, function, Form::Complete),
        Symbol::Variable(variable) => wavesmith_cxx_abi::variable_name(program, variable),
    }
}
