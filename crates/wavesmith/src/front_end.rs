//! Runs the front end of HIP and OpenCL C with a compilation's options.

use wavesmith_cxx::{Dialect, Flags, Report, Settings};
use wavesmith_support::{Diagnostic, Loc, Result};

use crate::{Emit, Language, Options, Target};

/// Reads the options that are spelled as clang's.
pub(crate) fn flags(language: Language, options: &Options) -> std::result::Result<Flags, String> {
    let mut flags = Flags::default();
    flags.dialect = if language == Language::Hip { Dialect::Hip } else { Dialect::OpenCl };
    options.flags.iter().try_for_each(|flag| flags.set(flag))?;
    Ok(flags)
}

/// Runs a stage of the front end. If it fails, `report` keeps all errors but the last.
pub(crate) fn run<'s, T>(
    language: Language,
    target: &Target,
    options: &'s Options,
    report: &mut Report,
    stage: impl FnOnce(&Settings<'_, 's>, &mut Report) -> Option<T>,
) -> Result<T> {
    let settings = Settings {
        flags: &flags(language, options).map_err(|problem| Diagnostic::error(Loc::NONE, problem))?,
        target: Some(&target.isa),
        macros: &options.macros,
        include_directories: &options.include_directories,
        includes: &options.includes,
        headers: &options.headers,
        name_expressions: &options.name_expressions,
        whole_program: matches!(options.emit, Emit::CodeObject | Emit::Nothing)
            && options.libraries.is_empty(),
        debug_information: options.debug_information == Some(true),
    };
    stage(&settings, report).ok_or_else(|| Box::new(report.errors.pop().expect("a failure has an error")))
}
