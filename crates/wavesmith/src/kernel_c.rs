//! Runs the front end of kernel C with a compilation's options.

use wavesmith_kernel_c::{Dialect, Report, Settings};
use wavesmith_support::{Diagnostic, Loc, Result, Sources};

use crate::{Emit, Language, Options, Source, Target};

/// Runs `stage` on the last of `sources`. If it fails, `report` keeps all errors but the last.
pub(crate) fn run<T>(
    stage: fn(&mut Sources, &Settings, &mut Report) -> Option<T>,
    (source, target, options): (&Source, &Target, &Options),
    sources: &mut Sources,
    report: &mut Report,
) -> Result<T> {
    let dialect = match source.language {
        Language::OpenCl => Dialect::OpenCl,
        Language::Hip => Dialect::Hip,
        Language::Llvm => return Err(Diagnostic::error(Loc::NONE, "only kernel C can be preprocessed")),
    };
    let settings = Settings {
        dialect,
        target: Some(&target.isa),
        macros: &options.macros,
        include_directories: &options.include_directories,
        includes: &options.includes,
        flags: &options.flags,
        whole_program: options.emit == Emit::CodeObject && options.libraries.is_empty(),
    };
    stage(sources, &settings, report)
        .ok_or_else(|| Box::new(report.errors.pop().expect("a failure has an error")))
}
