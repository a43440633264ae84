//! The form of the index, which the build script writes and the crate reads.

/// The keys of one section never match those of another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Section {
    OpenCl,
    Hip,
    Device,
    Headers,
    /// A text is its file's name, a colon, and what follows the macro's name.
    Predefined,
}

/// A range of the index's one string, or of its one list of texts' numbers.
#[derive(Clone, Copy, Debug)]
pub struct Span(pub u32, pub u32);

#[derive(Clone, Copy, Debug)]
pub struct Key {
    pub section: Section,
    pub namespace: Span,
    pub name: Span,
    pub texts: Span,
}

/// A slot of the hash table, which has open addressing. Its tag answers most misses, so they touch no key.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    /// Zero if the slot is free.
    pub tag: u16,
    pub key: u16,
}

/// Where the search for a key starts, before masking, and the key's tag.
#[inline]
pub fn hash(section: Section, namespace: &[u8], name: &[u8]) -> (usize, u16) {
    const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
    let mix = |hash: u64, word: u64| (hash.rotate_left(29) ^ word).wrapping_mul(MULTIPLIER);
    let (words, rest) = name.as_chunks();
    let last = rest.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
    let seed = mix(section as u64 + 1, namespace.len() as u64);
    let hash = mix(words.iter().fold(seed, |hash, &word| mix(hash, u64::from_le_bytes(word))), last);
    ((hash >> 48) as usize, (hash >> 32) as u16 | 1)
}
