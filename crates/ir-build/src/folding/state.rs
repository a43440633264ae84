//! What the folding builder remembers about the body so far.

use wavesmith_ir::{Block, Value};

use super::graph::Flow;
use super::modes::Modes;
use super::table::Table;

/// An expansion that branches, which value numbering cannot see through.
pub(super) struct Expansion {
    pub operands: [Value; 3],
    pub results: [Value; 2],
}

/// The [strategy](crate::Strategy) that folds and value-numbers each instruction.
#[derive(Default)]
pub struct Folding {
    pub modes: Modes,
    /// Set once addresses have been analysed: integers are then narrowed, and vectors of narrow
    /// elements are handled a dword at a time.
    pub lowering: bool,
    /// Whether the latest body has an `Alloca`.
    pub has_allocas: bool,
    /// Whether it has a call of `bounded`.
    pub has_bounds: bool,
    /// The block in which each value stands. Those of the open block are not listed yet.
    pub(super) block_of: Vec<Block>,
    pub(super) table: Table,
    /// How many folds are in progress.
    pub(super) depth: u32,
    pub(super) expansions: Vec<Expansion>,
    pub(super) flow: Flow,
}
