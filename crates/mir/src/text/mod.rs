//! The text form of machine code, for `--print-after` and for file tests.
//!
//! ```text
//! frame size:16 align:4
//! tuple %v4 variable
//! m0: linear:1 logical:1
//!   %v[0:1] = global_load_b64 %v2, _, %s[8:9] offset:16
//!   %v4 = v_add_f32 %v0, 0x40490fdb neg:1
//! ```
//!
//! - `%v0` is a unit and `v0` a register. `_` is an empty slot, and a hexadecimal number is the literal.
//! - A `tuple` line is needed only for a tuple that has a property, or that no operand names as a whole.
//! - After an instruction's sources come its payload, its modifiers and its marks. `&` glues it to the next.
//! - `{:#}` also prints each instruction's location, as `at:N`. A `;` starts a comment.

mod names;
mod parse;
mod payload;
mod print;

pub use parse::parse;
