//! DWARF: the source line of each instruction, and the calls that were inlined. It describes no variables or types.
//!
//! Each object gets one compilation unit. Every address and every offset into another section is a relocation, so
//! linking joins the units by laying their sections end to end.

mod calls;
mod lines;
mod sections;

pub use calls::LocatedFunction;
pub use lines::{LineTable, Row, Sequence, SourcePath};
