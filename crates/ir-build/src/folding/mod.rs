//! The strategy of passes. As it inserts an instruction it folds it, looks for an equal one in a dominating
//! block (value numbering), and works out its known bits and range, which are called its facts.
//!
//! It assumes that blocks are written in reverse post-order. It guarantees that no fold turns a legal
//! operation into an illegal one, so passes after lowering use it too.

mod compare;
mod convert;
mod facts;
mod float;
mod flow;
mod graph;
mod insert;
mod integer;
mod interval;
mod modes;
mod number;
mod reload;
mod state;
mod table;
mod vector;

pub use compare::decide;
pub use facts::{derive_facts, is_tracked};
pub use graph::Label;
pub use modes::Modes;
pub use state::Folding;
pub use vector::{Lanes, has_regular_elements};
