//! The names and descriptions of the checks.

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

        static ENTRIES: [Entry; Check::ALL.len()] = [$($(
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
mod entry;

pub use entries::Check;
pub use entry::{Entry, FaultKind, Level};
