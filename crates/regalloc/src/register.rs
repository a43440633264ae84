//! Registers by their number within a bank, and sets of them.

use std::ops::Range;

/// The most that a bank has.
pub const REGISTERS: usize = 256;

/// In place of an operand code: the unit has no register yet.
pub const UNSET: u16 = u16::MAX;

/// The number, within its bank, of the register with this operand code.
#[inline]
pub fn number(code: u16) -> usize {
    usize::from(code) % REGISTERS
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Set([u64; 4]);

impl Set {
    #[inline]
    pub fn contains(&self, register: usize) -> bool {
        self.0[register / 64] >> (register % 64) & 1 != 0
    }

    #[inline]
    pub fn set(&mut self, register: usize, is_member: bool) {
        let word = &mut self.0[register / 64];
        *word = *word & !(1 << (register % 64)) | u64::from(is_member) << (register % 64);
    }

    #[inline]
    pub fn add(&mut self, registers: Range<usize>) {
        registers.for_each(|register| self.set(register, true));
    }

    #[inline]
    pub fn without(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & !other.0[word]))
    }

    #[inline]
    pub fn iter(self) -> impl Iterator<Item = usize> {
        (0..4).flat_map(move |word| {
            std::iter::successors(Some(self.0[word]), |bits| Some(bits & bits.wrapping_sub(1)))
                .take_while(|&bits| bits != 0)
                .map(move |bits| 64 * word + bits.trailing_zeros() as usize)
        })
    }

    #[inline]
    pub fn last(self) -> Option<usize> {
        (0..4).rev().find(|&word| self.0[word] != 0).map(|word| 64 * word + self.0[word].ilog2() as usize)
    }
}
