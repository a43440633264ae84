//! Puts values in registers, and emits machine instructions whose operands obey the encodings.

pub mod blocks;
pub mod copy;
pub mod read;
pub mod salu;
pub mod symbol;
pub mod valu;
pub mod window;
