//! gfx12's temporal hints and scopes.

use crate::{CachePolicy, Encoding, Flags, op};

/// How far an access is coherent.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Scope {
    ComputeUnit,
    ShaderEngine,
    Device,
    System,
}

pub const SCOPE_NAMES: [&str; 4] = ["SCOPE_CU", "SCOPE_SE", "SCOPE_DEV", "SCOPE_SYS"];

impl CachePolicy {
    pub const fn from_scope(scope: Scope) -> Self {
        Self::from_bits_retain((scope as u8) << 3)
    }

    pub const fn scope(self) -> Scope {
        [Scope::ComputeUnit, Scope::ShaderEngine, Scope::Device, Scope::System]
            [(self.bits() >> 3 & 3) as usize]
    }

    pub const fn hint(self) -> u8 {
        self.bits() & Self::TH.bits()
    }
}

/// Which family of hints an instruction takes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Access {
    Load,
    Store,
    Atomic,
}

impl Access {
    pub fn of(encoding: &Encoding) -> Self {
        if encoding.is(Flags::ATOMIC) {
            Self::Atomic
        } else if encoding.is(Flags::STORE) || matches!(encoding.op, op::TENSOR_SAVE | op::TENSOR_STOP) {
            Self::Store
        } else {
            Self::Load
        }
    }
}

/// The hint whose name depends on the scope: at system scope it bypasses the caches.
const BYPASS: u8 = 3;

#[rustfmt::skip]
const HINTS: [(Access, &str, [&str; 8]); 3] = [
    (Access::Load, "TH_LOAD_", ["RT", "NT", "HT", "LU", "NT_RT", "RT_NT", "NT_HT", ""]),
    (Access::Store, "TH_STORE_", ["RT", "NT", "HT", "WB", "NT_RT", "RT_NT", "NT_HT", "NT_WB"]),
    (Access::Atomic, "TH_ATOMIC_", ["RT", "RETURN", "NT", "NT_RETURN", "CASCADE_RT", "", "CASCADE_NT", ""]),
];

/// The two parts of the name of `policy`'s hint, if it has one.
pub fn temporal_hint_name(access: Access, policy: CachePolicy) -> Option<[&'static str; 2]> {
    let (_, prefix, names) = HINTS[access as usize];
    let bypasses = access != Access::Atomic && policy.hint() == BYPASS && policy.scope() == Scope::System;
    let name = if bypasses { "BYPASS" } else { names[usize::from(policy.hint())] };
    (!name.is_empty()).then_some([prefix, name])
}

/// A hint's family and value, and whether it must have system scope or must not.
pub fn temporal_hint(name: &str) -> Option<(Access, u8, Option<bool>)> {
    let (access, rest, names) = HINTS
        .iter()
        .find_map(|&(access, prefix, names)| Some((access, name.strip_prefix(prefix)?, names)))?;
    match (access, rest) {
        (_, "") => None,
        (Access::Load | Access::Store, "BYPASS") => Some((access, BYPASS, Some(true))),
        (Access::Atomic, "RT_RETURN") => Some((access, 1, None)),
        _ => {
            let hint = names.iter().position(|name| *name == rest)? as u8;
            Some((access, hint, (hint == BYPASS && access != Access::Atomic).then_some(false)))
        }
    }
}
