//! Integer, float and boolean arithmetic.

pub mod bits;
pub mod boolean;
pub mod choose;
pub mod compare;
pub mod convert;
pub mod counts;
pub mod dpp;
pub mod float;
pub mod fused;
pub mod integer;
pub mod mixed;
pub mod modifiers;
pub mod narrow;
pub mod packed;
pub mod patterns;
pub mod sub_dword;
pub mod wide;
