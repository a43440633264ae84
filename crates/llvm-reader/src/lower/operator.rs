//! LLVM's casts, comparisons and fast-math flags.

use wavesmith_ir::{Flags, Opcode};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cast {
    Plain(Opcode),
    PtrToInt,
    IntToPtr,
}

/// LLVM numbers the float predicates from 0 and the integer ones from here.
pub const FIRST_INT_PREDICATE: u8 = 32;
pub const FLOAT_PREDICATES: [&str; 16] = [
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule",
    "une", "true",
];

/// What `fast` stands for.
pub const FAST_MATH: Flags = Flags::NNAN
    .union(Flags::NINF)
    .union(Flags::NSZ)
    .union(Flags::ARCP)
    .union(Flags::CONTRACT)
    .union(Flags::AFN)
    .union(Flags::REASSOC);
