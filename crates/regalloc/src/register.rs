//! Registers by their number within a bank, and sets of them.

use std::ops::Range;

use wavesmith_isa::Operand;

/// The most that a bank has.
pub const REGISTERS: usize = 1024;
const WORDS: usize = REGISTERS / 64;

/// How long a table must be, for a bank of which `limit` registers are given out. Most chips have no more than 256.
#[inline]
pub fn table_len(limit: usize) -> usize {
    if limit > 256 { REGISTERS } else { 256 }
}

/// In place of an operand code: the unit has no register yet.
pub const UNSET: u16 = u16::MAX;

/// The number, within its bank, of the register with this operand code.
#[inline]
pub fn number(code: u16) -> usize {
    usize::from(code.checked_sub(Operand::VGPR0).unwrap_or(code)) % REGISTERS
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Set([u64; WORDS]);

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
    pub fn word(&self, index: usize) -> u64 {
        self.0[index]
    }

    #[inline]
    pub fn iter(self) -> impl Iterator<Item = usize> {
        Subset { registers: REGISTERS, word: move |index| self.0[index] }.iter()
    }
}

/// A set whose words are worked out when they are needed, and only as far as the bank goes.
#[derive(Clone, Copy)]
pub struct Subset<F> {
    pub registers: usize,
    pub word: F,
}

impl<F: Fn(usize) -> u64 + Copy> Subset<F> {
    #[inline]
    pub fn contains(self, register: usize) -> bool {
        register < self.registers && (self.word)(register / 64) >> (register % 64) & 1 != 0
    }

    #[inline]
    pub fn without(self, other: &Set) -> Subset<impl Fn(usize) -> u64 + Copy> {
        Subset { registers: self.registers, word: move |index| (self.word)(index) & !other.word(index) }
    }

    #[inline]
    pub fn iter(self) -> impl Iterator<Item = usize> {
        let mut next_word = 0;
        let mut bits = 0u64;
        std::iter::from_fn(move || {
            while bits == 0 {
                if next_word == self.registers / 64 {
                    return None;
                }
                bits = (self.word)(next_word);
                next_word += 1;
            }
            let register = 64 * (next_word - 1) + bits.trailing_zeros() as usize;
            bits &= bits - 1;
            Some(register)
        })
    }

    #[inline]
    pub fn last(self) -> Option<usize> {
        let last_of = |index| Some(64 * index + (self.word)(index).checked_ilog2()? as usize);
        (0..self.registers / 64).rev().find_map(last_of)
    }
}
