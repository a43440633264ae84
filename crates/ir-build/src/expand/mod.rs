//! Generic operations that have no opcode, each built from those that have.
//!
//! They mean what LLVM's intrinsics of similar names mean, and apply to each element of a vector unless
//! they say otherwise. Each function states what it needs of its operands, and the front end checks that.
//! Those that branch take a [`FunctionBuilder`](crate::FunctionBuilder), and leave a new block open.

pub mod bits;
pub mod environment;
pub mod fixed_point;
pub mod float;
pub mod integer;
pub mod memory;
pub mod narrow_float;
pub mod vector;
pub mod wave;
