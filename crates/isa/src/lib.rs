//! Internal to wavesmith, with no stable interface: processors, the instruction table, and its encoder, decoder and printer.

mod codec;
mod constant;
mod error;
mod feature;
pub mod image;
mod inst;
mod instruction_set;
mod layout;
mod offset;
mod operand;
mod os;
mod print;
mod processor;
mod resources;
pub mod symbol;
mod table;
mod target;
mod validate;
pub mod wait;

pub use codec::{MAX_INST_BYTES, decode, encode, encoded_len};
pub use constant::{inline_constant, inline_value};
pub use error::{EncodeError, Place};
pub use feature::Feature;
pub use inst::*;
pub use instruction_set::{Generation, InstructionSet};
pub use operand::Operand;
pub use os::Os;
pub use print::{Substitutes, print, print_operand, print_with};
pub use processor::Processor;
pub use resources::Limit;
pub use table::*;
pub use target::{Setting, Target, TargetError, nearest};
pub use validate::{
    constant_bus_limit, decode_exactly, prefers_wide_pair, scales_blocks_of_16, validate, validate_and_encode,
};
