//! The text form, for `--print-after` and for file tests. A module parses back from what it prints.
//!
//! ```text
//! g0 = global "tile" linkage=internal space=3 size=256 align=4 init=undef
//! fn0 = function "scale" (p1 noalias, i32) -> (f32) attributes={convergent}
//! b0(v0: p1, v1: i32):
//!   v2: p1 = ptradd inbounds v0, i64 4
//!   v3: i1 = icmp slt v1, 0
//!   branch v3 b1 b2(0.0)
//! b1:
//!   v4: f32 = load v2 align 4 at "k.hip":7:12 in "get" at "k.hip":20:3 in "scale"
//!   v5: f32 = @rcp v4
//!   jump b2(v5)
//! b2(v6: f32):
//!   return v6
//! ```
//!
//! - Functions (`fn0`), globals (`g0`), inline assembly (`asm0`), signatures (`sig0`) and blocks (`b0`) are
//!   numbered in order. A value may have any number. The printer numbers them afresh.
//! - A property is the name of a field of the Rust type, and is left out while it has its default.
//! - Constants stand where they are used. One that is not an `i1`, `i32` or `f32` follows its type.
//! - `unused p1 g0` is an address that no instruction uses. It still keeps its symbol in the module.
//! - `@` marks an intrinsic, `_` an absent operand and `;` a comment.
//! - [`Details`] adds what is known of each value, as `[0..255 zeros 0x3]`, and debug locations. A location
//!   lists an instruction's own position, and then each call that it was inlined into.

mod cursor;
mod names;
mod parse;
mod parse_body;
mod print;
mod properties;

pub use names::Named;
pub use parse::parse;
pub use print::Details;
