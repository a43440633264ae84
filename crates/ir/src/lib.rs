//! Internal to wavesmith, with no stable interface: the typed SSA form, its text and its analyses.
//!
//! - An instruction defines one [`Value`], which is its index in the [`Body`]. A block is a run of
//!   instructions: its parameters first, and its terminator last. Edges pass arguments, so there are no phis.
//! - There are no aggregates. A call with several results is followed directly by a `Result` for each.
//! - Constants and addresses of symbols have no position, so any instruction may use them.
//! - A front end may put blocks in any order. The analyses and [`verify`] need a reducible graph in reverse
//!   post-order, which the middle end's first pass makes.
//! - Every instruction that becomes code has a location. Passes copy locations, and never compare or hash them.

mod access;
mod cfg;
mod condition;
mod dominators;
mod facts;
mod family;
mod function;
mod ids;
mod inst;
mod intrinsic;
mod link;
mod loops;
mod module;
mod opcode;
mod payload;
pub mod prototype;
mod rounding;
mod symbols;
mod text;
mod types;
mod uniformity;
mod verify;
mod well_formed;

pub use access::*;
pub use cfg::Cfg;
pub use condition::{FloatCond, IntCond};
pub use dominators::Dominators;
pub use facts::{Facts, low_mask, sign_extend};
pub use family::{BufferAccess, BufferAddressing, Family};
pub use function::*;
pub use ids::{FunctionId, GlobalId};
pub use inst::*;
pub use intrinsic::{Effect, ImageForm, Intrinsic, Lanes};
pub use loops::{Loop, LoopId, Loops};
pub use module::*;
pub use opcode::Opcode;
pub use payload::{Payload, StackSlot};
pub use rounding::{ModeField, Rounding};
pub use text::{Details, Named, parse};
pub use types::*;
pub use uniformity::Uniformity;
pub use verify::{verify, verify_locations};
