//! Finds what a misspelled name probably meant.

/// The candidate that is spelled most like `name`.
pub fn nearest(name: &str, candidates: impl Iterator<Item = &'static str>) -> &'static str {
    let name = name.to_ascii_lowercase();
    let shared_prefix = |other: &str| name.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count();
    candidates
        .min_by_key(|other| (strsim::damerau_levenshtein(&name, other), usize::MAX - shared_prefix(other)))
        .unwrap_or_default()
}
