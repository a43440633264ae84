//! Statements.

mod asm;
mod block;
mod control;
mod jump;
mod range;
mod recovery;
