//! Reads the fields of resources and samplers.

use crate::bits::low_bits;
use crate::catalog::Check;
use crate::fault::Trap;

pub(super) fn unimplemented(what: impl std::fmt::Display) -> Box<Trap> {
    Trap::new(Check::Unimplemented, format!("the emulator does not implement {what}"))
}

/// `len` bits of a descriptor, from bit `low` on.
pub(super) fn field(words: &[u32], low: usize, len: u32) -> u32 {
    let word = |index: usize| u64::from(words.get(index).copied().unwrap_or(0));
    ((word(low / 32) | word(low / 32 + 1) << 32) >> (low % 32) & low_bits(len)) as u32
}
