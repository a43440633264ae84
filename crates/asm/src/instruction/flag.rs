//! The modifiers that have no value.

/// Whether `word` is a modifier that has no value. Each may be switched off with `no` before it.
pub fn is_flag(word: &str) -> bool {
    matches!(
        word.strip_prefix("no").unwrap_or(word),
        "glc"
            | "slc"
            | "dlc"
            | "scc"
            | "sc0"
            | "sc1"
            | "nt"
            | "nv"
            | "scale_offset"
            | "gds"
            | "lds"
            | "tfe"
            | "offen"
            | "idxen"
            | "addr64"
            | "unorm"
            | "da"
            | "r128"
            | "a16"
            | "d16"
            | "lwe"
            | "done"
            | "compr"
            | "vm"
            | "row_en"
            | "clamp"
            | "high"
            | "row_mirror"
            | "row_half_mirror"
            | "matrix_a_reuse"
            | "matrix_b_reuse"
    )
}
