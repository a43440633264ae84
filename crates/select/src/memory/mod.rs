//! Addresses, loads, stores, atomics and the memory model.

pub mod access;
pub mod address;
pub mod arguments;
pub mod atomic;
pub mod lds_pairs;
pub mod opcodes;
pub mod ordering;
pub mod policy;
pub mod scalar_load;
pub mod spaces;
pub mod stack;
pub mod texel;
