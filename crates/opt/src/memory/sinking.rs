//! Finds the loops out of which a store can be sunk.

use wavesmith_ir::{Block, Loop, LoopId};

use crate::rewrite::Rewriter;

/// The one block that leaves an innermost loop, if it has just one and that is the only way out.
pub fn only_exiting(rw: &Rewriter, id: LoopId) -> Option<Block> {
    let region: &Loop = &rw.loops[id];
    let mut blocks = (region.header.0..=region.last.0).map(Block);
    let is_simple = |block: Block| {
        let edges = rw.src.edges(block);
        let exits = edges.iter().filter(|edge| !region.contains(edge.target)).count();
        let wanted = if block == region.first_exiting { (2, 1) } else { (edges.len().max(1), 0) };
        rw.loops.loop_of(block) == id && (edges.len(), exits) == wanted
    };
    (region.first_exiting.is_some() && blocks.all(is_simple)).then_some(region.first_exiting)
}
