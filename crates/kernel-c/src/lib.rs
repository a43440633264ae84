//! Internal to wavesmith, with no stable interface: the front end of OpenCL C and HIP.
//!
//! The preprocessor turns the files into one list of tokens. The parser then checks types and emits
//! `ir` in a single pass, with no syntax tree. Built-in functions are short texts in `library/`,
//! which are parsed only when they are used, once for each type; templates could work the same way.

mod builtin;
mod emit;
mod flags;
mod fold;
mod lex;
mod literal;
mod mangle;
mod parse;
mod preprocess;
mod table;
mod token;
mod types;

use std::path::PathBuf;

use wavesmith_ir::Module;
use wavesmith_isa::Target;
use wavesmith_support::{Diagnostic, Sources};

pub use builtin::BuiltinInfo;
pub use parse::{device_library, is_device_function};

/// More errors than this are not reported.
const MAX_ERRORS: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Dialect {
    #[default]
    OpenCl,
    Hip,
}

#[derive(Clone, Copy, Default)]
pub struct Settings<'a> {
    pub dialect: Dialect,
    /// With none, every builtin is accepted and no processor's macros are defined.
    pub target: Option<&'a Target>,
    /// Each macro's name and body, or no body to undefine it.
    pub macros: &'a [(String, Option<String>)],
    pub include_directories: &'a [PathBuf],
    /// Files to read before the main one.
    pub includes: &'a [PathBuf],
    /// Options such as `-cl-std=CL2.0`, spelled as for clang.
    pub flags: &'a [String],
    /// Nothing will be linked with the result, so only kernels and HIP's variables are exported.
    pub whole_program: bool,
}

#[derive(Default, Debug)]
pub struct Report {
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    /// The files that were read from disk.
    pub included: Vec<PathBuf>,
}

/// Says what is wrong with an option for [`Settings::flags`], if anything.
pub fn check_flag(flag: &str) -> Result<(), String> {
    flags::Flags::default().set(flag)
}

/// Compiles the last file of `sources`, and adds the files that it includes. There is a module
/// unless there are errors.
pub fn compile(sources: &mut Sources, settings: &Settings, report: &mut Report) -> Option<Module> {
    let unit = preprocess::run(sources, settings, report)?;
    Some(parse::run(unit, settings, report)).filter(|_| report.errors.is_empty())
}

/// The text of the last file of `sources` after preprocessing.
pub fn preprocess(sources: &mut Sources, settings: &Settings, report: &mut Report) -> Option<Vec<u8>> {
    preprocess::run(sources, settings, report).map(|unit| unit.text())
}
