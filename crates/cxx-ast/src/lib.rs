//! Internal to wavesmith, with no stable interface: the typed tree of HIP C++ and OpenCL C.
//!
//! - A [`Program`] owns everything in flat tables, and nodes name each other by `u32` ids.
//! - Types, template arguments and dependent expressions are interned, so equal ones have equal ids.
//!   There are no typedefs: every type is canonical.
//! - Bodies hold nothing implicit or dependent. Each conversion, copy and temporary is a node, and a
//!   template has a body only for each of its instantiations.
//! - A body exists only once something has asked for it, through [`Definitions`].

mod constant;
mod declarations;
mod expressions;
mod ids;
mod image;
mod interner;
mod operator;
mod print;
mod program;
mod scalar;
mod statements;
mod templates;
mod types;

pub use constant::{Address, AddressBase, Constant, Member, MemberPointer, Step};
pub use declarations::*;
pub use expressions::*;
pub use ids::*;
pub use image::{ImageAccess, ImageShape};
pub use operator::{DeclName, Operator};
pub use program::{Definitions, Program, Text};
pub use scalar::Scalar;
pub use statements::*;
pub use templates::*;
pub use types::*;
