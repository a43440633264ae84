//! How to compile.

use std::path::PathBuf;

use crate::Source;

/// What a compilation gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Emit {
    /// A linked code object (`.hsaco`), ready for a runtime to load.
    #[default]
    CodeObject,
    /// A relocatable ELF object, for a linker.
    Object,
    /// Assembly text that `llvm-mc` also accepts.
    Assembly,
    /// The text of kernel C after the preprocessor.
    Preprocessed,
    /// No bytes: the input is only read and checked.
    Nothing,
}

/// The settings of a compilation, other than its target.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub(crate) emit: Emit,
    pub(crate) libraries: Vec<Source<'static>>,
    pub(crate) parallel: bool,
    pub(crate) verify: bool,

    pub(crate) print_after: Vec<String>,
    pub(crate) time_passes: bool,
    /// Each macro's name and body, or no body to undefine it.
    pub(crate) macros: Vec<(String, Option<String>)>,
    pub(crate) include_directories: Vec<PathBuf>,
    pub(crate) includes: Vec<PathBuf>,
    /// Each name and text.
    pub(crate) headers: Vec<(String, Vec<u8>)>,
    pub(crate) name_expressions: Vec<String>,
    pub(crate) line_markers: bool,
    /// Those of kernel C.
    pub(crate) flags: Vec<String>,
    /// `-O0` was the last optimisation level given.
    pub(crate) asks_for_no_optimization: bool,
    /// What the last `-g` or `-g0` said. With neither, only LLVM IR has line tables, from its own debug information.
    pub(crate) debug_information: Option<bool>,
    pub(crate) code_object_version: Option<u8>,
    pub(crate) panic_after: Option<String>,
}

impl Options {
    /// Gives a linked code object, compiled on the calling thread.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the kind of output.
    #[must_use]
    pub fn emit(self, emit: Emit) -> Self {
        Self { emit, ..self }
    }

    /// Adds a module that defines what the input only declares, such as ROCm's `ocml.bc`. Only what
    /// is reached is kept.
    #[must_use]
    pub fn link(mut self, library: Source<'static>) -> Self {
        self.libraries.push(library);
        self
    }

    /// Compiles a module's functions on the current `rayon` thread pool. The output is the same.
    #[must_use]
    pub fn parallel(self, parallel: bool) -> Self {
        Self { parallel, ..self }
    }

    /// Makes code for the emulator alone, in which it can see what optimisation would hide: an access that leaves its
    /// LDS or private variable, and a variable that has no value yet. The flag `--instrument` does the same.
    #[must_use]
    pub fn instrument(self) -> Self {
        self.flag("--instrument")
    }

    pub(crate) fn instruments(&self) -> bool {
        self.flags.iter().any(|flag| flag == "--instrument")
    }

    /// Defines a macro for kernel C. The name may have parameters, as in `F(x)`.
    #[must_use]
    pub fn define(mut self, name: &str, body: &str) -> Self {
        self.macros.push((name.into(), Some(body.into())));
        self
    }

    /// Undefines a macro that is predefined or was defined before.
    #[must_use]
    pub fn undefine(mut self, name: &str) -> Self {
        self.macros.push((name.into(), None));
        self
    }

    /// Adds a directory for `#include` to search.
    #[must_use]
    pub fn include_directory(mut self, directory: impl Into<PathBuf>) -> Self {
        self.include_directories.push(directory.into());
        self
    }

    /// Reads a file before the source, as if that began by including it.
    #[must_use]
    pub fn include(mut self, file: impl Into<PathBuf>) -> Self {
        self.includes.push(file.into());
        self
    }

    /// Adds a header that is in no file. `#include` finds it before any other of that name.
    #[must_use]
    pub fn header(mut self, name: &str, text: impl Into<Vec<u8>>) -> Self {
        self.headers.push((name.into(), text.into()));
        self
    }

    /// Instantiates and exports the kernel or variable of HIP that an expression such as `scale<float>` names.
    /// [`Output::lowered_names`](crate::Output::lowered_names) gives its symbol.
    #[must_use]
    pub fn name_expression(mut self, expression: &str) -> Self {
        self.name_expressions.push(expression.into());
        self
    }

    /// Makes [`Emit::Preprocessed`] say which file and line its text comes from.
    #[must_use]
    pub fn line_markers(self, line_markers: bool) -> Self {
        Self { line_markers, ..self }
    }

    /// Adds an option that is spelled as for clang: `-DNAME=BODY`, `-UNAME`, `-IDIR`, `-std=…`, `-cl-…`, `-W…`,
    /// `-ffast-math`, `-ffp-contract=…`, `-munsafe-fp-atomics`, `-mcode-object-version=N` and their kin, or
    /// `--check-all`. There is one optimisation level, so `-O1` to `-O3` change nothing, and `-O0` gives a
    /// warning. `-g` adds line tables to kernel C, and `-g0` drops those of LLVM IR. Compiling fails if an option is unknown.
    ///
    /// `-fpanic-after=PASS` makes an [`ErrorKind::Internal`](crate::ErrorKind::Internal), for tests of
    /// what handles errors.
    #[must_use]
    pub fn flag(mut self, flag: &str) -> Self {
        match (flag.split_at_checked(2), flag.split_once('=')) {
            (Some(("-D", name)), None) if !name.is_empty() => return self.define(name, "1"),
            (Some(("-D", _)), Some((name, body))) => return self.define(&name[2..], body),
            (Some(("-U", name)), _) if !name.is_empty() => return self.undefine(name),
            (Some(("-I", directory)), _) if !directory.is_empty() => {
                return self.include_directory(directory);
            }
            (Some(("-O", level @ ("" | "0" | "1" | "2" | "3" | "s" | "z" | "g"))), _) => {
                self.asks_for_no_optimization = level == "0"
            }
            (Some(("-O", "fast")), _) => return self.flag("-O3").flag("-ffast-math"),
            (
                Some((
                    "-g",
                    level @ ("" | "0" | "1" | "2" | "3" | "gdb" | "line-tables-only" | "mlt" | "dwarf"
                    | "dwarf-4" | "dwarf-5"),
                )),
                _,
            ) => self.debug_information = Some(level != "0"),
            _ if flag == "-create-library" => return self.emit(Emit::Object),
            _ if flag == "-cl-opt-disable" => self.asks_for_no_optimization = true,
            (_, Some(("-mcode-object-version", version @ ("4" | "5" | "6")))) => {
                self.code_object_version = version.parse().ok()
            }
            (_, Some(("-fpanic-after", pass))) => self.panic_after = Some(pass.into()),
            _ => self.flags.push(flag.into()),
        }
        self
    }

    /// Whether any multiplication of LLVM IR may be fused with an addition.
    pub(crate) fn contracts(&self) -> bool {
        self.flags.iter().rev().find_map(|flag| flag.strip_prefix("-ffp-contract=")) == Some("fast")
    }

    /// Records the code after the pass of this name, or after `all`, in [`Output::trace`](crate::Output::trace).
    /// The names of passes, and the text, may change in any release.
    #[must_use]
    pub fn print_after(mut self, pass: &str) -> Self {
        self.print_after.push(pass.into());
        self
    }

    /// Fills [`Output::pass_times`](crate::Output::pass_times).
    #[must_use]
    pub fn time_passes(self, time_passes: bool) -> Self {
        Self { time_passes, ..self }
    }

    /// Checks the result of every pass, which helps to find a fault of wavesmith's.
    #[must_use]
    pub fn verify(self, verify: bool) -> Self {
        Self { verify, ..self }
    }
}
