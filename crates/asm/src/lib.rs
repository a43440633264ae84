//! Internal to wavesmith, with no stable interface: the assembler and the listing writer.

mod descriptor;
mod listing;
mod operand;

pub use listing::listing;
