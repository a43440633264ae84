//! Internal to wavesmith, with no stable interface: ids, bit sets, diagnostics and soft float.

mod diagnostic;
pub mod float;
mod hex_float;
mod id;
mod observer;
mod sources;

pub use diagnostic::{Diagnostic, Loc, Result};
pub use observer::{Observer, Silent};
pub use sources::{SourceFile, Sources, decoded};
