//! Looks up the mnemonic that the user wrote.

use wavesmith_isa::{Encoding, Target};

/// The encoding that a mnemonic's ending asks for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Suffix {
    None,
    E32,
    E64,
    Sdwa,
    Dpp,
    E64Dpp,
}

pub fn split_suffix(mnemonic: &str) -> (&str, Suffix) {
    let (len, suffix) = match mnemonic.as_bytes() {
        bytes if bytes.ends_with(b"_e32") => (4, Suffix::E32),
        bytes if bytes.ends_with(b"_e64") => (4, Suffix::E64),
        bytes if bytes.ends_with(b"_e64_dpp") => (8, Suffix::E64Dpp),
        bytes if bytes.ends_with(b"_dpp") => (4, Suffix::Dpp),
        bytes if bytes.ends_with(b"_sdwa") => (5, Suffix::Sdwa),
        _ => (0, Suffix::None),
    };
    (&mnemonic[..mnemonic.len() - len], suffix)
}

/// Whether `name` is written as half of a dual-issue pair.
pub fn is_dual(name: &str) -> bool {
    name.starts_with("v_dual_")
}

/// The instruction that `name`, which has no suffix, stands for on the target.
pub fn find(name: &str, target: &Target) -> Option<&'static Encoding> {
    if is_dual(name) {
        return target.instruction_set().by_dual_mnemonic(name);
    }
    let encoding = target.instruction_set().by_mnemonic(name)?;
    target.supports(encoding.op).then_some(encoding)
}
