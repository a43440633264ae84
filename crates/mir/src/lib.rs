//! Internal to wavesmith, with no stable interface: the machine IR, and the conventions that its code follows.
//!
//! One form serves before and after register allocation. Its invariants are these:
//!
//! - Before allocation, an operand is a run of *units*, which are 32-bit virtual registers. Units come in
//!   *tuples* that get consecutive registers, but each has its own live range.
//! - A unit is defined once, before its uses, unless it is marked as a variable. Block parameters and the
//!   masks of waiting lanes are variables.
//! - There are two control-flow graphs. Vector units live along the *logical* edges, which one lane follows.
//!   Scalar units live along the *linear* edges, which the whole wave follows.
//! - `scc` and `m0` are never allocated. Their writer is *glued* to their reader, and no pass parts the two.
//! - Every instruction has the source location of the IR instruction that it serves.
//!
//! [`verify`] checks what it can of that. [`Code`] prints as text, and [`parse`] reads it back.

pub mod abi;
mod alias;
mod builder;
mod code;
mod commute;
pub mod frame;
mod hint;
pub mod inputs;
mod inst;
mod lanes;
pub mod limits;
pub mod liveness;
mod needs;
mod operand;
mod payload;
pub mod stage;
pub mod symbol;
mod text;
mod verify;

pub use alias::Alias;
pub use builder::{Builder, stamp};
pub use code::{AsmCall, AsmOperand, Block, Code, NO_BLOCK, Unit, make_room, refill, with_insertions};
pub use commute::commuted;
pub use frame::Frame;
pub use hint::{Group, Work};
pub use inst::{Inst, Kind, Marks};
pub use lanes::LaneOps;
pub use needs::Needs;
pub use operand::{Bank, Opd};
pub use payload::{
    Dpp16, ImageControls, ImageFlags, Payload, Remark, SDWA_SIGNED, Waits, Window, WmmaControls,
};
pub use text::parse;
pub use verify::verify;
