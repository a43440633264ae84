//! The hash of the mnemonic index, shared with the build script that fills it.

pub const MNEMONIC_BUCKETS: usize = 1 << 13;

/// The first bucket to look in. Collisions go to the following ones.
pub fn mnemonic_hash(name: &[u8]) -> usize {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    let mix = |hash: u64, word: u64| (hash.rotate_left(23) ^ word).wrapping_mul(GOLDEN_RATIO);
    let (words, tail) = name.as_chunks();
    let hash = words.iter().fold(0, |hash, word| mix(hash, u64::from_le_bytes(*word)));
    let tail = tail.iter().fold(0, |word, byte| word << 8 | u64::from(*byte));
    (mix(hash, tail) >> (64 - MNEMONIC_BUCKETS.ilog2())) as usize
}
