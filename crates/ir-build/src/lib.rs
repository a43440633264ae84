//! Internal to wavesmith, with no stable interface: the builder that front ends and passes write IR through.
//!
//! There is one [`Builder`], with one vocabulary of instructions, and a [`Strategy`] decides what happens
//! to each instruction that it is given:
//!
//! | | [`FunctionBuilder`], for front ends | [`Builder`], for passes |
//! |---|---|---|
//! | Strategy | [`Verbatim`] | [`Folding`] |
//! | Instructions | appended as they are | folded, value-numbered and given known bits and ranges |
//! | Blocks | filled in any order | entered in reverse post-order |
//! | Uses before definitions | placeholders and [`Variable`]s | none |
//!
//! A front end does not fold, because folding needs dominance, which is known only once the whole graph
//! is. The first pass folds every instruction anyway.
//!
//! # Invariants
//!
//! - Every instruction gets the location in [`Builder::loc`]. Constants are shared, so theirs means nothing.
//! - The builder trusts its caller's types. A front end checks its input first, so nothing here fails.
//! - [`evaluate`] is the only code that computes with constants.
//! - [`expand`] holds the operations that have no opcode, each as a sequence of those that have.
//! - Nothing recurses without a bound, and buffers are kept from one function to the next.
//!
//! # Example
//!
//! This builds `int sum(int n) { int total = 0; while (n != 0) total += n--; return total; }`.
//!
//! ```
//! use wavesmith_ir::{IntCond, Opcode, Type};
//! use wavesmith_ir_build::FunctionBuilder;
//!
//! let mut b = FunctionBuilder::default();
//! b.start_function(0);
//! let argument = b.param(Type::I32);
//! let n = b.declare(Type::I32);
//! let total = b.declare(Type::I32);
//! let zero = b.i32(0);
//! b.set(n, argument);
//! b.set(total, zero);
//! let [header, step, exit] = [(); 3].map(|()| b.new_block());
//! b.jump(header, &[]);
//!
//! b.begin_block(header);
//! let count = b.get(n);
//! let goes_on = b.icmp_imm(IntCond::Ne, count, 0);
//! b.branch(goes_on, (step, &[]), (exit, &[]));
//!
//! b.begin_block(step);
//! b.seal(step);
//! let before = b.get(total);
//! let after = b.op(Opcode::Add, &[before, count]);
//! let fewer = b.op_imm(Opcode::Sub, count, 1);
//! b.set(total, after);
//! b.set(n, fewer);
//! b.jump(header, &[]);
//! b.seal(header);
//!
//! b.begin_block(exit);
//! b.seal(exit);
//! let result = b.get(total);
//! b.ret(&[result]);
//! let body = b.finish();
//!
//! // The loop carries both variables.
//! assert_eq!(body.edge_args(&body.edges(step)[0]), [fewer, after]);
//! ```

mod builder;
pub mod cost;
pub mod evaluate;
pub mod expand;
mod folding;
mod shorthand;
mod strategy;
mod verbatim;

pub use builder::Builder;
pub use evaluate::{float_format, holds};
pub use folding::{Folding, Label, Lanes, Modes, decide, derive_facts, has_regular_elements, is_tracked};
pub use shorthand::{int_like, offset_type_of};
pub use strategy::Strategy;
pub use verbatim::{FunctionBuilder, Mark, Variable, Verbatim};
