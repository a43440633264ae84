//! The options that are spelled as clang's.

use wavesmith_ir::Flags as FloatFlags;

#[derive(Clone, Default)]
pub struct Flags {
    /// 120, 200 or 300, where one is asked for.
    pub opencl_version: Option<u32>,
    pub flush_denormals: bool,
    pub exact_divide_and_sqrt: bool,
    pub single_precision_constants: bool,
    pub uniform_workgroups: bool,
    pub relaxed_math: bool,
    /// What every floating-point operation may assume.
    pub float: FloatFlags,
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
    pub fn set(&mut self, flag: &str) -> Result<(), String> {
        let finite = FloatFlags::NNAN | FloatFlags::NINF;
        let unsafe_math =
            FloatFlags::NSZ | FloatFlags::ARCP | FloatFlags::CONTRACT | FloatFlags::AFN | FloatFlags::REASSOC;
        match flag {
            "-cl-std=CL1.0" | "-cl-std=CL1.1" | "-cl-std=CL1.2" => self.opencl_version = Some(120),
            "-cl-std=CL2.0" => self.opencl_version = Some(200),
            "-cl-std=CL3.0" => self.opencl_version = Some(300),
            "-cl-denorms-are-zero" => self.flush_denormals = true,
            "-cl-fp32-correctly-rounded-divide-sqrt" => self.exact_divide_and_sqrt = true,
            "-cl-single-precision-constant" => self.single_precision_constants = true,
            "-cl-uniform-work-group-size" => self.uniform_workgroups = true,
            "-cl-mad-enable" => self.float |= FloatFlags::CONTRACT,
            "-cl-no-signed-zeros" => self.float |= FloatFlags::NSZ,
            "-cl-finite-math-only" => self.float |= finite,
            "-cl-unsafe-math-optimizations" => self.float |= unsafe_math,
            "-cl-fast-relaxed-math" => (self.float, self.relaxed_math) = (finite | unsafe_math, true),
            "-cl-kernel-arg-info" | "-cl-strict-aliasing" => {}
            // These only look like warnings: they hand options to the preprocessor, the assembler or the linker.
            _ if ["-Wp,", "-Wa,", "-Wl,"].iter().any(|start| flag.starts_with(start)) => {
                return Err(format!("unknown option '{flag}'"));
            }
            "-w" => self.warnings.push("no-everything".into()),
            _ => self
                .warnings
                .push(flag.strip_prefix("-W").ok_or_else(|| format!("unknown option '{flag}'"))?.into()),
        }
        Ok(())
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
    pub fn warn(
        &self,
        report: &mut crate::Report,
        name: &str,
        default: Severity,
        mut diagnostic: wavesmith_support::Diagnostic,
    ) {
        diagnostic.message = format!("{} [-W{name}]", diagnostic.message);
        match self.severity(name, default) {
            Severity::Ignored => {}
            Severity::Warning => report.warnings.push(diagnostic),
            Severity::Error => report.errors.push(diagnostic),
        }
    }
}
