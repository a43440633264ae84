//! The names and descriptions of the checks.

use crate::fault::FaultKind;

/// Declares [`Check`] and its entries from one list.
macro_rules! checks {
    ($($topic:literal {
        $($check:ident($name:literal, $kind:ident, $level:ident) { $($field:ident: $text:literal,)* })*
    })*) => {
        /// A rule that a kernel can break.
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
        pub enum Check {
            $($($check,)*)*
        }

        impl Check {
            pub const ALL: &[Self] = &[$($(Self::$check,)*)*];
        }

        pub(super) static ENTRIES: [Entry; Check::ALL.len()] = [$($(
            Entry {
                name: $name,
                topic: $topic,
                kind: FaultKind::$kind,
                level: Level::$level,
                $($field: $text,)*
            },
        )*)*];
    };
}

mod entries;

pub use entries::Check;

/// What breaking a rule does to a run that has not allowed it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Level {
    /// A warning, or in a strict run a fault. For the rules that LLVM's code often breaks.
    Warning,
    Fault,
    /// A fault that cannot be allowed, because the wave has no way to go on.
    Stop,
}

pub struct Entry {
    pub name: &'static str,
    pub topic: &'static str,
    pub kind: FaultKind,
    pub level: Level,
    pub chips: &'static str,
    pub triggered_by: &'static str,
    pub mitigated_by: &'static str,
    pub source: &'static str,
}

impl Check {
    pub fn entry(self) -> &'static Entry {
        &entries::ENTRIES[self as usize]
    }

    pub fn name(self) -> &'static str {
        self.entry().name
    }
}
