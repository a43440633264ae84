//! Internal to wavesmith, with no stable interface: processors, the instruction table, and its encoder, decoder and printer.

mod feature;
mod inst;
mod operand;
mod processor;
mod resources;
mod target;

pub use feature::Feature;
pub use inst::*;
pub use operand::Operand;
pub use processor::{Generation, InstructionSet, Processor};
pub use resources::Limit;
pub use target::{Setting, Target, TargetError, nearest};

/// One abstract instruction: a row of the table.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, Default)]
pub struct Op(pub u16);
