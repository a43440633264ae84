//! Defines `__ocml_*` and `__ockl_*` functions from the built-in device library.

use wavesmith_cxx_lex::{At, Contraction, Flags, Kind, Name, Report, Token, Unit};
use wavesmith_cxx_library::Library;
use wavesmith_cxx_sema::Settings;
use wavesmith_ir::Module;
use wavesmith_support::{Loc, Sources};

use crate::compile::translate;

pub fn is_device_function(symbol: &str) -> bool {
    ["__ocml_", "__ockl_", "__printf_"].iter().any(|prefix| symbol.starts_with(prefix))
        && Library::Device.declarations(b"", symbol.as_bytes()).next().is_some()
}

/// A module with those of `wanted` that the library has, each located where it was declared.
///
/// It comes from an empty program, with a name expression for each.
pub fn device_library(wanted: &[(&str, Loc)]) -> Module {
    let mut unit = Unit::default();
    for &(symbol, loc) in wanted.iter().filter(|(symbol, _)| is_device_function(symbol)) {
        unit.name_expressions.push(At::new(unit.tokens.len()));
        let name = unit.names.intern(symbol.as_bytes());
        unit.tokens.extend([Token::new(Kind::Identifier, name, loc), Token::new(Kind::End, Name::NONE, loc)]);
    }
    let mut flags = Flags::default();
    flags.opencl_version = Some(200);
    flags.exact_divide_and_sqrt = true;
    flags.contraction = Some(Contraction::Never);
    let sources = &Sources::default();
    let settings =
        Settings { flags: &flags, target: None, sources, library: Library::Device, whole_program: false };
    let mut report = Report::default();
    let Some(mut module) = translate(unit, settings, false, &mut report).map(|compiled| compiled.module)
    else {
        panic!("the device library does not compile: {:?}", report.errors)
    };
    for function in &mut module.functions {
        if let Some(&(_, loc)) = wanted.iter().find(|(symbol, _)| *symbol == function.name) {
            function.loc = loc;
            function.linkage = wavesmith_ir::Linkage::External;
        } else if let Some(&(_, loc)) = wanted.first() {
            function.loc = loc;
        }
        function.body.insts.iter_mut().for_each(|inst| inst.loc = function.loc);
    }
    module
}
