//! Declarations other than those of classes and templates.

mod dispatch;
mod enumeration;
mod function;
mod initialiser;
mod namespace;
mod pending;
mod redeclaration;
mod structured;
mod using;
mod variable;
pub use function::{Stated, has_this};
