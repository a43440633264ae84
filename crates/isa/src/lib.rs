//! Internal to wavesmith, with no stable interface: processors, the instruction table, and its encoder, decoder and printer.

mod constant;
mod feature;
mod inst;
mod offset;
mod operand;
mod processor;
mod resources;
mod table;
mod target;
pub mod wait;

pub use constant::{inline_constant, inline_value};
pub use feature::Feature;
pub use inst::*;
pub use operand::Operand;
pub use processor::{Generation, InstructionSet, Processor};
pub use resources::Limit;
pub use table::*;
pub use target::{Setting, Target, TargetError, nearest};
