//! The reader of LLVM bitcode.

mod attributes;
mod block;
mod call;
mod constants;
mod debug_locations;
mod function;
mod instruction;
mod metadata;
mod module;
mod parser;
mod stream;
mod tables;
mod types;

pub use module::{Wanted, is_bitcode, read, source_position, triple};
