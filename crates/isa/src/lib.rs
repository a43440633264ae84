//! Internal to wavesmith, with no stable interface: processors, the instruction table, and its encoder, decoder and printer.

mod inst;
mod operand;

pub use inst::*;
pub use operand::Operand;

/// One abstract instruction: a row of the table.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, Default)]
pub struct Op(pub u16);
