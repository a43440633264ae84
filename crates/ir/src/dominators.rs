//! The dominator tree of a reducible graph whose blocks are all reachable and lie in reverse post-order.
//!
//! Back edges cannot change the dominators of such a graph, so one sweep of Cooper, Harvey and
//! Kennedy's "A Simple, Fast Dominance Algorithm" is enough.

use crate::{Block, Cfg};

#[derive(Clone, Copy, Debug, Default)]
struct Node {
    idom: Block,
    /// An ancestor at a skew-binary distance, as in Myers's random-access stack.
    skip: Block,
    depth: u32,
    /// The subtree is `size` consecutive numbers of a pre-order, from `number` on.
    number: u32,
    size: u32,
    next_child_number: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Dominators {
    nodes: Vec<Node>,
}

impl Dominators {
    pub fn compute(&mut self, cfg: &Cfg) {
        let count = cfg.block_count();
        self.nodes.clear();
        self.nodes.resize(count, Node { skip: Block(0), size: 1, next_child_number: 1, ..Node::default() });
        for block in (1..count).map(Block::new) {
            // Latest first, so that a chain of early exits is climbed only once.
            let forward = cfg.preds(block).iter().rev().copied().filter(|&pred| pred < block);
            self.nodes[block.index()].idom = forward.reduce(|a, b| self.meet(a, b)).unwrap_or(Block(0));
            let idom = self.idom(block);
            let parent = self.nodes[idom.index()];
            let far = self.nodes[parent.skip.index()];
            let is_even = parent.depth - far.depth == far.depth - self.nodes[far.skip.index()].depth;
            let node = &mut self.nodes[block.index()];
            node.depth = parent.depth + 1;
            node.skip = if is_even { far.skip } else { idom };
        }
        for index in (1..count).rev() {
            let node = self.nodes[index];
            self.nodes[node.idom.index()].size += node.size;
        }
        for index in 1..count {
            let node = self.nodes[index];
            let parent = &mut self.nodes[node.idom.index()];
            let number = parent.next_child_number;
            parent.next_child_number += node.size;
            self.nodes[index] = Node { number, next_child_number: number + 1, ..node };
        }
    }

    /// [`Block::NONE`] for the entry.
    #[inline]
    pub fn idom(&self, block: Block) -> Block {
        self.nodes[block.index()].idom
    }

    /// A block dominates itself.
    #[inline]
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let a = &self.nodes[a.index()];
        self.nodes[b.index()].number.wrapping_sub(a.number) < a.size
    }

    /// The nearest block that dominates both, in logarithmic time.
    #[inline]
    pub fn common(&self, mut a: Block, b: Block) -> Block {
        while !self.dominates(a, b) {
            let node = &self.nodes[a.index()];
            a = if self.dominates(node.skip, b) { node.idom } else { node.skip };
        }
        a
    }

    /// Like [`Self::common`], but it needs only the parents, so it works while the tree is being built.
    fn meet(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            let later = if a > b { &mut a } else { &mut b };
            *later = self.idom(*later);
        }
        a
    }
}
