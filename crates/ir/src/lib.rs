//! Internal to wavesmith, with no stable interface: the typed SSA form and its analyses.

mod access;
mod function;
mod inst;
mod intrinsic;
mod module;
mod types;

pub use access::*;
pub use function::*;
pub use inst::*;
pub use intrinsic::{Effect, Intrinsic, Lanes};
pub use module::*;
pub use types::*;
