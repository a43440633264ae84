//! Internal to wavesmith, with no stable interface: the typed SSA form and its analyses.

mod access;
mod cfg;
mod condition;
mod dominators;
pub mod evaluate;
mod facts;
mod function;
mod ids;
mod inst;
mod intrinsic;
mod link;
mod loops;
mod module;
mod payload;
mod print;
pub mod prototype;
mod rounding;
mod types;
mod uniformity;
mod verify;

pub use access::*;
pub use cfg::Cfg;
pub use condition::{FloatCond, IntCond};
pub use dominators::Dominators;
pub use facts::{Facts, low_mask, sign_extend};
pub use function::*;
pub use ids::{FunctionId, GlobalId};
pub use inst::*;
pub use intrinsic::{Effect, ImageForm, Intrinsic, Lanes};
pub use loops::{Loop, LoopId, Loops};
pub use module::*;
pub use payload::{Payload, StackSlot};
pub use rounding::{ModeField, Rounding};
pub use types::*;
pub use uniformity::Uniformity;
pub use verify::verify;
