//! Rewrites a block's operands into registers, with the loads, stores and moves that this needs.

mod block;
mod evict;
mod state;

pub use self::state::{State, Walk};
