//! Ranges of integers, wide enough that arithmetic on 64-bit bounds is exact.

use wavesmith_ir::Facts;

/// Both bounds are included.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Interval {
    pub min: i128,
    pub max: i128,
}

impl Interval {
    #[inline]
    pub fn signed(facts: Facts) -> Self {
        Self { min: facts.signed_min().into(), max: facts.signed_max().into() }
    }

    #[inline]
    pub fn unsigned(facts: Facts) -> Self {
        Self { min: facts.unsigned_min().into(), max: facts.unsigned_max().into() }
    }

    pub fn is_empty(self) -> bool {
        self.min > self.max
    }

    pub fn intersection(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    #[inline]
    pub fn sum(self, other: Self) -> Self {
        Self { min: self.min + other.min, max: self.max + other.max }
    }

    #[inline]
    pub fn difference(self, other: Self) -> Self {
        Self { min: self.min - other.max, max: self.max - other.min }
    }

    #[inline]
    pub fn product(self, other: Self) -> Self {
        let [a, b, c, d] =
            [self.min * other.min, self.min * other.max, self.max * other.min, self.max * other.max];
        Self { min: a.min(b).min(c).min(d), max: a.max(b).max(c).max(d) }
    }
}
