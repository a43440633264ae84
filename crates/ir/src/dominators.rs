//! The dominator tree of a reducible graph whose blocks are all reachable and lie in reverse post-order.
//!
//! Back edges cannot change the dominators of such a graph, so one sweep of Cooper, Harvey and
//! Kennedy's "A Simple, Fast Dominance Algorithm" is enough.

use crate::{Block, Cfg};

#[derive(Clone, Copy, Debug, Default)]
struct Node {
    idom: Block,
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
        self.nodes.resize(count, Node { idom: Block::NONE, number: 0, size: 1, next_child_number: 1 });
        for block in (1..count).map(Block::new) {
            // Latest first, so that a chain of early exits is climbed only once.
            let forward = cfg.preds(block).iter().rev().copied().filter(|&pred| pred < block);
            self.nodes[block.index()].idom = forward.reduce(|a, b| self.common(a, b)).unwrap_or(Block(0));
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

    /// The nearest block that dominates both.
    #[inline]
    pub fn common(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            if a > b {
                a = self.idom(a);
            } else {
                b = self.idom(b);
            }
        }
        a
    }
}
