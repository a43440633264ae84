//! Internal to wavesmith, with no stable interface: ids, bit sets, diagnostics and soft float.

mod budget;
mod diagnostic;
pub mod float;
mod hex_float;
mod id;
mod observer;
mod sources;

pub use budget::{Budget, MAX_OBJECT_BYTES, MAX_ZERO_BYTES, object_too_large, zeros_too_large};
pub use diagnostic::{Diagnostic, Loc, Result};
pub use observer::{Observer, Silent};
pub use sources::{SourceFile, Sources, decoded};
