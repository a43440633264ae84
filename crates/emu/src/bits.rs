//! Bits and bit fields.

/// The bit of `op_sel` that belongs to the destination. Each source has the bit of its own index.
pub(crate) const OP_SEL_DESTINATION: usize = 3;

/// Whether bit `index` of a modifier's mask is set.
#[inline]
pub(crate) fn bit(mask: u8, index: usize) -> bool {
    mask >> index & 1 != 0
}

#[inline]
pub(crate) fn sign_extend(value: u64, bits: u32) -> i64 {
    if bits == 0 { 0 } else { (value << (64 - bits.min(64))) as i64 >> (64 - bits.min(64)) }
}

#[inline]
pub(crate) fn low_bits(count: u32) -> u64 {
    1u64.unbounded_shl(count).wrapping_sub(1)
}
