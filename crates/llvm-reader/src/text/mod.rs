//! The parser of LLVM's text form.
//!
//! Nearly all text is spelled as LLVM prints it. A function named `common_…` or `known_…` reads only that spelling, and
//! consumes nothing otherwise. Its caller then takes the general way, which alone reports errors.

mod attributes;
mod call;
mod constant;
mod cursor;
mod debug_locations;
mod dialect;
mod float;
mod function;
mod instruction;
mod keywords;
mod memory;
mod metadata;
mod module;
mod names;
mod outline;
mod parallel;
mod parser;
mod types;
mod value;
mod window;

pub use metadata::source_position;
pub use module::{read, triple};
pub use parser::Tables;
