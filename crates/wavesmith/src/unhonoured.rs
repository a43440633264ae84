//! Finds the options that are accepted but not obeyed, so that none is dropped silently.

use wavesmith_isa::Feature;

use crate::{Language, Options, Target};

/// Gives a warning for each. Options that cannot change the output, such as a macro for LLVM IR, get none.
pub(crate) fn options(language: Language, target: &Target, options: &Options) -> Vec<String> {
    let mut warnings = Vec::new();
    let mut warn = |option: &str, reason: &str| warnings.push(format!("{option} is not honoured: {reason}"));
    if options.asks_for_no_optimization {
        warn("-O0", "wavesmith always optimises");
    }
    if target.isa.has(Feature::EnableFlatScratch) && !target.isa.has(Feature::ArchitectedFlatScratch) {
        warn("+enable-flat-scratch", "on this processor, buffer instructions reach private memory");
    }
    if target.asks_for_aligned_access {
        warn("-unaligned-access-mode", "wavesmith may still use unaligned accesses");
    }
    if language == Language::Llvm {
        let changes_code = |flag: &&String| {
            ["-cl-", "-f", "-m"].iter().any(|start| flag.starts_with(start))
                && !flag.starts_with("-ffp-contract=")
        };
        for flag in options.flags.iter().filter(changes_code) {
            warn(flag, "it is for kernel C, and LLVM IR has attributes for its own settings");
        }
        if !options.includes.is_empty() {
            warn("-include", "it is for kernel C; --link adds definitions to LLVM IR");
        }
    }
    warnings
}
