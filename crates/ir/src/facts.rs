//! What is known of an integer of at most 64 bits: its zero bits and its signed range.

use crate::types::Type;

/// The low `bits` bits.
#[inline]
pub const fn low_mask(bits: u32) -> u64 {
    if bits >= 64 { u64::MAX } else { (1 << bits) - 1 }
}

/// The low `bits` bits of `value`, from 1 to 64, as a signed number.
#[inline]
pub const fn sign_extend(value: u64, bits: u32) -> i64 {
    (value << (64 - bits)) as i64 >> (64 - bits)
}

/// Facts speak of the bits of the value's type, not of what a register holds above them.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Facts {
    /// The bits that are zero once the value is zero-extended.
    zeros: u64,
    min: i64,
    max: i64,
}

impl Default for Facts {
    fn default() -> Self {
        Self::UNKNOWN
    }
}

impl Facts {
    pub const UNKNOWN: Self = Self { zeros: 0, min: i64::MIN, max: i64::MAX };

    /// Whether values of this type have facts. Others are always [`Self::UNKNOWN`].
    #[inline]
    pub const fn apply_to(ty: Type) -> bool {
        // The scalar integer types are numbered by their widths.
        ty.raw().wrapping_sub(Type::I1.raw()) < 64
    }

    /// Any value of `ty`.
    #[inline]
    pub const fn of_type(ty: Type) -> Self {
        if Self::apply_to(ty) { Self::any(ty.bits()) } else { Self::UNKNOWN }
    }

    /// Any value of `bits` bits.
    #[inline]
    pub const fn any(bits: u32) -> Self {
        Self { zeros: !low_mask(bits), min: i64::MIN >> (64 - bits), max: i64::MAX >> (64 - bits) }
    }

    #[inline]
    pub const fn constant(value: u64, bits: u32) -> Self {
        let signed = sign_extend(value, bits);
        Self { zeros: !value, min: signed, max: signed }
    }

    /// A value of `bits` bits within `min..=max` and with `zeros` clear; each sharpens the other.
    #[inline(always)]
    pub fn new(bits: u32, zeros: u64, min: i64, max: i64) -> Self {
        let any = Self::any(bits);
        let mut zeros = zeros | any.zeros;
        let mut min = min.max(any.min);
        let mut max = max.min(any.max);
        if zeros >> (bits - 1) & 1 != 0 {
            min = min.max(0);
        }
        max = max.min(!zeros as i64 & any.max);
        if min > max {
            // Only poison has an empty range.
            return any;
        }
        if min >= 0 {
            zeros |= !(u64::MAX >> 1 >> (max << 1 | 1).leading_zeros());
        }
        Self { zeros, min, max }
    }

    /// What holds of a value that is one of two.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { zeros: self.zeros & other.zeros, min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    #[inline]
    pub const fn known_zeros(self) -> u64 {
        self.zeros
    }

    #[inline]
    pub const fn trailing_zeros(self) -> u32 {
        self.zeros.trailing_ones()
    }

    /// The trailing zeros as a mask.
    #[inline]
    pub const fn low_zeros(self) -> u64 {
        self.zeros & !self.zeros.wrapping_add(1)
    }

    #[inline]
    pub const fn signed_min(self) -> i64 {
        self.min
    }

    #[inline]
    pub const fn signed_max(self) -> i64 {
        self.max
    }

    #[inline]
    pub const fn unsigned_min(self) -> u64 {
        if self.min >= 0 || self.max < 0 { self.min as u64 & self.possible_width() } else { 0 }
    }

    #[inline]
    pub const fn unsigned_max(self) -> u64 {
        if self.min >= 0 || self.max < 0 { self.max as u64 & self.possible_width() } else { !self.zeros }
    }

    /// The bits up to the highest that may be set.
    #[inline]
    const fn possible_width(self) -> u64 {
        low_mask(64 - self.zeros.leading_ones())
    }

    #[inline]
    pub const fn is_non_negative(self) -> bool {
        self.min >= 0
    }

    /// Whether the value is the zero extension of its low `bits` bits.
    #[inline]
    pub const fn fits_unsigned(self, bits: u32) -> bool {
        self.zeros | low_mask(bits) == u64::MAX
    }

    /// Whether the value is the sign extension of its low `bits` bits.
    #[inline]
    pub const fn fits_signed(self, bits: u32) -> bool {
        self.min >= i64::MIN >> (64 - bits) && self.max <= i64::MAX >> (64 - bits)
    }
}
