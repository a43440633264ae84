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
    /// 100, 110, 120, 200 or 300, where one is asked for.
    pub opencl_version: Option<u32>,
    /// The year of the C++ standard, where one is asked for: 2011, 2014, 2017, 2020 or 2023.
    pub cxx_year: Option<u32>,
    /// Also checks the code that no kernel reaches.
    pub check_all: bool,
    /// The code is for the emulator, which should see the use of a variable that has no value.
    pub instrument: bool,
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

/// The year of the standard that `-std=` calls `name`.
fn cxx_year(name: &str) -> Option<u32> {
    match name.strip_prefix("c++").or(name.strip_prefix("gnu++"))? {
        "11" | "0x" => Some(2011),
        "14" | "1y" => Some(2014),
        "17" | "1z" => Some(2017),
        "20" | "2a" => Some(2020),
        "23" | "2b" => Some(2023),
        _ => None,
    }
}

/// The version that `-cl-std=` calls `name`.
fn opencl_version(name: &str) -> Result<u32, String> {
    match &*name.to_ascii_uppercase() {
        "CL" | "CL1.0" => Ok(100),
        "CL1.1" => Ok(110),
        "CL1.2" => Ok(120),
        "CL2.0" => Ok(200),
        "CL3.0" => Ok(300),
        other if other.starts_with("CLC++") => {
            Err("C++ for OpenCL is not supported; OpenCL C and HIP C++ are".into())
        }
        _ => Err(format!(
            "unknown version '{name}' of OpenCL C; CL1.0, CL1.1, CL1.2, CL2.0 and CL3.0 are known"
        )),
    }
}

impl Flags {
    /// Takes one option, or says what is wrong with it.
    pub fn set(&mut self, flag: &str) -> Result<(), String> {
        let unknown = || format!("unknown option '{flag}'");
        match flag {
            "--instrument" => self.instrument = true,
            "--check-all" => self.check_all = true,
            "-ffp-contract=off" => self.contraction = Some(Contraction::Never),
            "-ffp-contract=on" => self.contraction = Some(Contraction::WithinExpression),
            "-ffp-contract=fast" | "-ffp-contract=fast-honor-pragmas" | "-cl-mad-enable" => {
                self.contraction = Some(Contraction::Always)
            }
            "-cl-denorms-are-zero" | "-fgpu-flush-denormals-to-zero" | "-fcuda-flush-denormals-to-zero" => {
                self.flush_denormals = true
            }
            "-fno-gpu-flush-denormals-to-zero" | "-fno-cuda-flush-denormals-to-zero" => {
                self.flush_denormals = false
            }
            "-cl-fp32-correctly-rounded-divide-sqrt" => self.exact_divide_and_sqrt = true,
            "-cl-single-precision-constant" => self.single_precision_constants = true,
            "-cl-uniform-work-group-size" => self.uniform_workgroups = true,
            "-cl-no-signed-zeros" | "-cl-no-signed-zeroes" | "-fno-signed-zeros" => {
                self.no_signed_zeros = true
            }
            "-fsigned-zeros" => self.no_signed_zeros = false,
            "-cl-finite-math-only" | "-ffinite-math-only" => self.finite_math = true,
            "-fno-finite-math-only" | "-fhonor-infinities" | "-fhonor-nans" => self.finite_math = false,
            "-cl-unsafe-math-optimizations" | "-funsafe-math-optimizations" => self.set_unsafe_math(true),
            "-fno-unsafe-math-optimizations" => self.set_unsafe_math(false),
            "-cl-fast-relaxed-math" | "-ffast-math" => self.set_relaxed_math(true),
            "-fno-fast-math" => self.set_relaxed_math(false),
            "-munsafe-fp-atomics" => self.unsafe_float_atomics = true,
            "-mno-unsafe-fp-atomics" => self.unsafe_float_atomics = false,
            // Arguments are always described, and the others only permit what wavesmith does not need.
            "-cl-kernel-arg-info"
            | "-cl-strict-aliasing"
            | "-cl-no-subgroup-ifp"
            | "-enable-link-options" => {}
            _ if flag.starts_with("-cl-std=") => {
                self.opencl_version = Some(opencl_version(&flag["-cl-std=".len()..])?)
            }
            "-w" => self.warnings.push("no-everything".into()),
            // These only look like warnings: they hand options to the preprocessor, the assembler or the linker.
            _ if ["-Wp,", "-Wa,", "-Wl,"].iter().any(|start| flag.starts_with(start)) => {
                return Err(unknown());
            }
            _ => match flag.strip_prefix("-std=").or(flag.strip_prefix("--std=")) {
                Some(name) => {
                    let problem = || format!("unknown standard '{name}'; c++11 to c++23 are known");
                    self.cxx_year = Some(cxx_year(name).ok_or_else(problem)?);
                }
                None => self.warnings.push(flag.strip_prefix("-W").ok_or_else(unknown)?.into()),
            },
        }
        Ok(())
    }

    fn set_unsafe_math(&mut self, is_on: bool) {
        self.unsafe_math = is_on;
        self.no_signed_zeros = is_on;
    }

    fn set_relaxed_math(&mut self, is_on: bool) {
        self.relaxed_math = is_on;
        self.finite_math = is_on;
        self.set_unsafe_math(is_on);
    }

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

    /// Whether HIP takes what only C allows: narrowing in braces, mixed pointer types and copies of volatile structs.
    /// `-w` asks for that, so that kernels written in C compile as HIP.
    pub fn tolerates_c(&self) -> bool {
        self.warnings.iter().any(|option| option == "no-everything")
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
