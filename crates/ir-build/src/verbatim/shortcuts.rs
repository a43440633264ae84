//! Lets the search for a variable's value skip the blocks that cannot change it.
//!
//! A block whose edges are all known when it opens gets its nearest dominator as a parent. Every path from that parent
//! to the block runs through blocks that were filled between the two. So a variable that was not assigned in that time
//! has the same value in both. Other blocks, such as the headers of loops, are the roots of this forest.
//!
//! Each block also links to a far ancestor, as in Myers, "An Applicative Random-Access Stack" (1983), so that a climb
//! takes logarithmic time.

use wavesmith_ir::Block;

use super::state::{Ancestry, FunctionBuilder, Time, Variable};

impl FunctionBuilder {
    pub(super) fn opening_of(&self, block: Block) -> Time {
        Time(self.body.blocks[block.index()].start)
    }

    fn ancestry(&self, block: Block) -> Ancestry {
        self.state.blocks[block.index()].ancestry
    }

    /// Gives the open block, which is sealed, its place in the forest.
    pub(super) fn find_parent(&mut self) {
        let block = self.state.current;
        let Some(parent) = self.common_ancestor_of_predecessors(block) else { return };
        let near = self.ancestry(parent);
        let mut ancestry = Ancestry { parent, far: parent, distance: 1 };
        if near.far.is_some() && self.ancestry(near.far).distance == near.distance {
            ancestry.far = self.ancestry(near.far).far;
            ancestry.distance = 2 * near.distance + 1;
        }
        self.state.blocks[block.index()].ancestry = ancestry;
    }

    fn common_ancestor_of_predecessors(&self, block: Block) -> Option<Block> {
        let mut edge = self.state.edges.get(self.state.blocks[block.index()].latest_edge.index())?;
        let mut ancestor = edge.from;
        while let Some(earlier) = self.state.edges.get(edge.earlier.index()) {
            ancestor = self.common_ancestor(ancestor, earlier.from)?;
            edge = earlier;
        }
        Some(ancestor)
    }

    fn common_ancestor(&self, mut later: Block, mut earlier: Block) -> Option<Block> {
        while later != earlier {
            if self.opening_of(later) < self.opening_of(earlier) {
                std::mem::swap(&mut later, &mut earlier);
            }
            later = self.oldest_ancestor_since(later, self.opening_of(earlier));
            if later != earlier {
                later = self.ancestry(later).parent;
            }
            if later.is_none() {
                return None;
            }
        }
        Some(later)
    }

    /// The furthest of `block` and its ancestors that was not opened before `time`.
    fn oldest_ancestor_since(&self, mut block: Block, time: Time) -> Block {
        loop {
            let Ancestry { parent, far, .. } = self.ancestry(block);
            match [far, parent].into_iter().find(|&up| up.is_some() && self.opening_of(up) >= time) {
                Some(ancestor) => block = ancestor,
                None => return block,
            }
        }
    }

    /// The furthest of `block` and its ancestors at whose end `variable` has the value that it has in `block`.
    pub(super) fn skip_unassigning_blocks(&self, variable: Variable, block: Block) -> Block {
        let assignments = &self.state.variables.declared[variable.index()].assignments;
        let so_far = &assignments[..assignments.partition_point(|&time| time <= self.opening_of(block))];
        self.oldest_ancestor_since(block, so_far.last().copied().unwrap_or(Time(0)))
    }
}
