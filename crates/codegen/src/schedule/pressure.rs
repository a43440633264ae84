//! Register pressure: how many registers are live at once.

use std::ops::{Add, AddAssign, Sub, SubAssign};

use wavesmith_mir::Bank;

/// A number of scalar and a number of vector registers, either of which may be negative. AGPRs count as vector
/// registers.
///
/// The scheduler does little else than add and compare these. So they share a word, as `vector * 2^32 + scalar`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Pressure(i64);

impl Pressure {
    pub const ZERO: Self = Self(0);

    #[inline]
    pub const fn new(scalar: i32, vector: i32) -> Self {
        Self(((vector as i64) << 32) + scalar as i64)
    }

    /// One register of the bank.
    #[inline]
    pub fn of(bank: Bank) -> Self {
        if bank == Bank::Scalar { Self::new(1, 0) } else { Self::new(0, 1) }
    }

    #[inline]
    pub const fn scalar(self) -> i32 {
        self.0 as i32
    }

    #[inline]
    pub const fn vector(self) -> i32 {
        ((self.0 - self.scalar() as i64) >> 32) as i32
    }

    /// Whether it is higher than `limit` in either bank.
    #[inline]
    pub const fn exceeds(self, limit: Self) -> bool {
        const SIGNS: i64 = i64::MIN | 1 << 31;
        (limit.0 - self.0) & SIGNS != 0
    }

    /// The higher of the two in each bank.
    #[inline]
    pub fn max(self, other: Self) -> Self {
        Self::new(self.scalar().max(other.scalar()), self.vector().max(other.vector()))
    }

    /// Makes it at least `other`. A peak seldom rises, and a test is cheaper than a maximum.
    #[inline]
    pub fn raise(&mut self, other: Self) {
        if other.exceeds(*self) {
            *self = self.max(other);
        }
    }
}

impl Add for Pressure {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl Sub for Pressure {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

impl AddAssign for Pressure {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Pressure {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_banks_stay_apart_whatever_their_signs() {
        let numbers = [-100_000, -1, 0, 1, 100_000];
        let pairs = || numbers.into_iter().flat_map(|scalar| numbers.map(|vector| (scalar, vector)));
        for (a, b) in pairs().flat_map(|a| pairs().map(move |b| (a, b))) {
            let [first, second] = [a, b].map(|(scalar, vector)| Pressure::new(scalar, vector));
            let sum = first + second;
            assert_eq!((sum.scalar(), sum.vector()), (a.0 + b.0, a.1 + b.1));
            assert_eq!(first.exceeds(second), a.0 > b.0 || a.1 > b.1);
        }
    }
}
