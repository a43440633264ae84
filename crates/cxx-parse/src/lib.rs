//! Internal to wavesmith, with no stable interface: the parser of HIP C++ and OpenCL C.
//!
//! - It parses one declaration or one statement at a time, into an untyped tree in an arena.
//! - Bodies, initialisers and default arguments are skipped, and stand in the tree as places in the token list.
//! - It changes nothing. Where the grammar depends on what a name means, it asks an [`Oracle`].
//! - The tree of a template is the same for all its instantiations, so they can share it.

mod attribute;
mod declaration;
mod declarator;
mod expression;
mod lambda;
mod name;
mod operator;
mod parser;
mod primary;
mod skip;
mod specifier;
mod statement;
pub mod syntax;
mod tag;
mod template;

pub use parser::{Chunk, Meaning, MemberUse, Oracle, Parser, Place, Special, SyntaxError, with_stack};
