//! The compiler as its users see it.

use std::path::PathBuf;
use std::time::Duration;

use annotate_snippets::Level;
use wavesmith_cxx::Report;
use wavesmith_support::Sources;

use crate::file_kind::with_kind_named;
use crate::guard::guarded;
use crate::pipeline::{Built, Pipeline};
use crate::trace::Trace;
use crate::{Diagnostic, Error, ErrorKind, Language, Options, Source, Target};
use crate::{front_end, unhonoured};

const MAX_WARNINGS: usize = 50;

/// Compiles one input at a time. It keeps memory between compilations, and no other state.
#[derive(Default)]
pub struct Compiler {
    pipeline: Pipeline,
}

/// What a compilation produced.
#[derive(Clone, Debug)]
pub struct Output {
    bytes: Vec<u8>,
    lowered_names: Vec<String>,
    warnings: Vec<Diagnostic>,
    included: Vec<PathBuf>,
    trace: String,
    pass_times: Vec<(&'static str, Duration)>,
}

impl Compiler {
    /// Allocates nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Compiles `source`. The same arguments always give the same bytes.
    pub fn compile(&mut self, source: &Source, target: &Target, options: &Options) -> Result<Output, Error> {
        let result = guarded("the compiler", || self.run(source, target, options));
        if result.as_ref().is_err_and(|error| error.kind() == ErrorKind::Internal) {
            *self = Self::new();
        }
        result
    }

    fn run(&mut self, source: &Source, target: &Target, options: &Options) -> Result<Output, Error> {
        front_end::flags(source.language, options)
            .map_err(|problem| Error::new(ErrorKind::Usage, problem))?;
        let mut sources = Sources::default();
        let mut report = Report::default();
        let mut trace = Trace::new(options);
        let built = trace.on(&source.name, |trace| {
            self.pipeline.run(source, target, options, &mut sources, &mut report, trace)
        });
        let Built { bytes, lowered_names } = match built {
            Ok(built) => built,
            Err(last) => {
                let errors = report.errors.into_iter().chain([*last]).collect();
                let errors = with_kind_named(errors, &sources, source.language.into());
                return Err(Error::located(errors, &sources).with_trace(&trace.text));
            }
        };
        let of_options = unhonoured::options(source.language, target, options);
        let mut warnings = Vec::from_iter(of_options.into_iter().map(Diagnostic::warning));
        let has_flag = |wanted: &str| options.flags.iter().any(|flag| flag == wanted);
        if has_flag("-w") {
            report.warnings.clear();
        }
        // The front end of kernel C weighs its own warnings, one name at a time.
        let severity = options.flags.iter().rfind(|flag| matches!(flag.as_str(), "-Werror" | "-Wno-error"));
        let is_fatal = source.language == Language::Llvm && severity.is_some_and(|flag| flag == "-Werror");
        if is_fatal && !report.warnings.is_empty() {
            return Err(Error::located(report.warnings, &sources));
        }
        let of_source = report
            .warnings
            .into_iter()
            .take(MAX_WARNINGS)
            .map(|warning| Diagnostic::new(Level::WARNING, warning, &sources));
        warnings.extend(of_source);
        if !options.print_after.is_empty() && trace.text.is_empty() {
            let names = options.print_after.join(" or ");
            return Err(Error::new(
                ErrorKind::Usage,
                format!("no pass named {names} ran; --time-passes lists them"),
            ));
        }
        Ok(Output {
            bytes,
            lowered_names,
            warnings,
            included: report.included,
            trace: trace.text,
            pass_times: trace.times,
        })
    }
}

impl std::fmt::Debug for Compiler {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Compiler").finish_non_exhaustive()
    }
}

impl Output {
    pub(crate) fn new(bytes: Vec<u8>, warnings: Vec<Diagnostic>, included: Vec<PathBuf>) -> Self {
        Self {
            bytes,
            lowered_names: Vec::new(),
            warnings,
            included,
            trace: String::new(),
            pass_times: Vec::new(),
        }
    }

    /// What is worth keeping of a batch until it is reported.
    #[cfg(feature = "cli")]
    pub(crate) fn without_bytes(self) -> Self {
        Self { bytes: Vec::new(), ..self }
    }

    /// The code object, the relocatable object or the assembly text.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The same bytes, owned.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// The symbol of each [`Options::name_expression`], in order.
    pub fn lowered_names(&self) -> &[String] {
        &self.lowered_names
    }

    /// What was doubtful in the input, up to the first 50.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// The files that `#include` read.
    pub fn included_files(&self) -> &[PathBuf] {
        &self.included
    }

    /// What [`Options::print_after`] asked for.
    pub fn trace(&self) -> &str {
        &self.trace
    }

    /// Each pass and its time over all functions, if [`Options::time_passes`] is set.
    pub fn pass_times(&self) -> impl Iterator<Item = (&str, Duration)> {
        self.pass_times.iter().copied()
    }
}
