//! Internal to wavesmith, with no stable interface: processors, the instruction table, and its encoder,
//! decoder and printer.
//!
//! - One table, in `table/*.txt`, says what each instruction is. An [`Op`] is a row of it, and means the same
//!   on every chip. What is known about a row comes from its columns or from a match on [`op`]'s constants,
//!   never from the letters of its name.
//! - Each format's layout is written once and serves both directions, so [`encode`] and [`decode`] agree.
//! - A difference between chips is a named [`Feature`]. [`Generation`] only selects encodings and syntax.
//! - The tables are static data: nothing is built at start-up.

mod codec;
mod constant;
mod error;
mod feature;
mod form;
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
mod suggest;
pub mod symbol;
mod table;
mod target;
mod validate;
pub mod wait;

pub use codec::{Bits, MAX_INST_BYTES, Plain, decode, encode, encoded_len};
pub use constant::{inline_constant, inline_value};
pub use error::{EncodeError, Place, TargetError};
pub use feature::Feature;
pub use form::Form;
pub use inst::*;
pub use instruction_set::{Generation, InstructionSet};
pub use operand::Operand;
pub use os::Os;
pub use print::{Substitutes, print, print_operand, print_with};
pub use processor::Processor;
pub use resources::Limit;
pub use suggest::nearest;
pub use table::*;
pub use target::{Setting, Target};
pub use validate::{
    constant_bus_limit, decode_exactly, prefers_wide_pair, scales_blocks_of_16, validate, validate_and_encode,
};
