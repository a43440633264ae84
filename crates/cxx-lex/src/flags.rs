//! The options that are spelled as clang's.

use std::path::PathBuf;

use wavesmith_support::Diagnostic;

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Dialect {
    #[default]
    OpenCl,
    Hip,
}

/// When a multiplication and an addition may be fused.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Contraction {
    Never,
    #[default]
    WithinExpression,
    Always,
}

#[derive(Default, Debug)]
pub struct Report {
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    /// The files that were read from disk.
    pub included: Vec<PathBuf>,
}

impl Report {
    /// More errors than this are not reported.
    pub const MAX_ERRORS: usize = 20;
}

#[derive(Clone, Default)]
pub struct Flags {
    pub dialect: Dialect,
    /// 120, 200 or 300, where one is asked for.
    pub opencl_version: Option<u32>,
    /// The year of the C++ standard, where one is asked for: 2011, 2014, 2017, 2020 or 2023.
    pub cxx_year: Option<u32>,
    /// Also checks the code that no kernel reaches.
    pub check_all: bool,
    /// Where none is asked for, see [`Flags::default_contraction`].
    pub contraction: Option<Contraction>,
    pub flush_denormals: bool,
    pub exact_divide_and_sqrt: bool,
    pub single_precision_constants: bool,
    pub uniform_workgroups: bool,
    /// `-ffast-math` or `-cl-fast-relaxed-math`, which also set the three below.
    pub relaxed_math: bool,
    pub finite_math: bool,
    pub no_signed_zeros: bool,
    pub unsafe_math: bool,
    pub unsafe_float_atomics: bool,
    /// The `-W…` options without their `-W`, in order, and `-w` as `no-everything`.
    warnings: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Severity {
    Ignored,
    Warning,
    Error,
}

impl Flags {
    pub fn is_hip(&self) -> bool {
        self.dialect == Dialect::Hip
    }

    pub fn has_cxx20(&self) -> bool {
        self.cxx_year >= Some(2020)
    }

    /// Whether OpenCL's unqualified pointers are generic.
    pub fn has_generic_space(&self) -> bool {
        self.opencl_version >= Some(200)
    }

    pub fn default_contraction(&self) -> Contraction {
        self.contraction.unwrap_or(if self.is_hip() {
            Contraction::Always
        } else {
            Contraction::WithinExpression
        })
    }

    /// How to treat the warning that clang calls `name`.
    pub fn severity(&self, name: &str, default: Severity) -> Severity {
        let (mut own, mut all_are_errors, mut is_exempt, mut silent) = (default, false, false, false);
        for option in &self.warnings {
            match (&**option, option.strip_suffix(name)) {
                ("error", _) => all_are_errors = true,
                ("no-error", _) => all_are_errors = false,
                ("no-everything", _) => silent = true,
                (_, Some("error=")) => own = Severity::Error,
                (_, Some("no-")) => own = Severity::Ignored,
                (_, Some("no-error=")) if own != Severity::Ignored => {
                    (own, is_exempt) = (Severity::Warning, true)
                }
                (_, Some("")) if own == Severity::Ignored => own = Severity::Warning,
                _ => {}
            }
        }
        match own {
            Severity::Warning if silent => Severity::Ignored,
            Severity::Warning if all_are_errors && !is_exempt => Severity::Error,
            _ => own,
        }
    }

    /// Files a warning in `report` as its severity says.
    pub fn warn(&self, report: &mut Report, name: &str, default: Severity, mut diagnostic: Diagnostic) {
        diagnostic.message = format!("{} [-W{name}]", diagnostic.message);
        match self.severity(name, default) {
            Severity::Ignored => {}
            Severity::Warning => report.warnings.push(diagnostic),
            Severity::Error => report.errors.push(diagnostic),
        }
    }
}
