//! What the text and bitcode readers share: LLVM's types, constants, attributes and instructions,
//! and how each becomes `ir`.
//!
//! A reader declares every symbol first, and then drives [`Lower`] through one body at a time. Every
//! operand's type is checked here, so that the builder and later passes may trust it.

mod aggregate;
pub mod apart;
mod arithmetic;
pub mod attributes;
mod body;
mod call;
mod call_site;
pub mod constant;
pub mod debug_locations;
mod initializer;
pub mod intrinsic;
pub mod legacy;
mod materialize;
mod memory;
pub mod metadata;
mod operator;
mod pointee;
mod scopes;
mod signature;
mod state;
pub mod types;
mod value;
mod variadic;

pub use attributes::lossy;
pub use call_site::{Call, Callee};
pub use operator::{Cast, FAST_MATH, FIRST_INT_PREDICATE, FLOAT_PREDICATES};
pub use signature::{Parameter, Signature};
pub use state::{Incoming, Lower};
pub use types::{MAX_DEPTH, Ty};
pub use value::{Argument, Typed};
