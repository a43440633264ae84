//! Internal to wavesmith, with no stable interface: ids, diagnostics, source locations and soft float.
//!
//! - It knows nothing of IR or of any processor, so every other crate can use it.
//! - An error in the input is a [`Diagnostic`] with a location. A panic means a bug of our own.
//! - [`float`] rounds in software, so its results do not depend on the mode of the host.

mod budget;
mod diagnostic;
pub mod float;
mod hex_float;
mod id;
mod locations;
mod observer;
mod sources;
mod symbols;

pub use budget::{Budget, MAX_OBJECT_BYTES, MAX_ZERO_BYTES, object_too_large, zeros_too_large};
pub use diagnostic::{Diagnostic, Loc, Result};
pub use locations::{InlinedCall, Locations, Position, PositionId, ScopeId, SourceScope};
pub use observer::{Observer, Silent};
pub use sources::{SourceFile, Sources, decoded};
pub use symbols::{demangled, symbols_named};
