//! Internal to wavesmith, with no stable interface: what machine code shows by itself.
//!
//! It finds each function's blocks, live registers and spills. It reads only the code and the kernel descriptors,
//! so it works for any compiler's output. Damaged code gives lines of bytes, never an error.

mod blocks;
mod flow;
mod functions;
mod high_vgprs;
mod liveness;
mod registers;
mod spills;

pub use self::blocks::Block;
pub use self::flow::{Flow, Line};
pub use self::functions::{Function, functions};
pub use self::registers::{Counts, RegisterFile};
pub use self::spills::Spill;
