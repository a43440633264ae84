//! Internal to wavesmith, with no stable interface: the semantic analysis of HIP C++ and OpenCL C.
//!
//! - It works on demand. A declaration is filed under its name, and analysed when a lookup first finds it. A body is
//!   analysed when evaluation or lowering asks for it.
//! - A lookup sees only what is declared before the name's own token, so it does not matter when it happens.
//! - An instantiation analyses the template's syntax in a scope that binds the parameters. Nothing is substituted.
//! - A failure in the immediate context of a substitution is a value that costs nothing to make.
//! - Host code is analysed only to find the kernels that it instantiates: see `host`.

#[macro_use]
mod failure;

mod classes;
mod conversions;
mod declarations;
mod definitions;
mod expressions;
mod host;
mod model;
mod names;
mod parsing;
mod prelude;
mod sema;
mod settings;
mod statements;
mod templates;
mod types;
mod unit;

pub use model::attribute::is_known_attribute;
pub use model::special::is_special_builtin;
pub use settings::{Exports, Settings};
pub use unit::analyse;
