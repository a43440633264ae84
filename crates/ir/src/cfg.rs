//! The predecessors of each block.

use crate::{Block, Body};

/// Reusable: [`Cfg::compute`] keeps the memory of the last body.
#[derive(Clone, Debug, Default)]
pub struct Cfg {
    /// Where each block's entries start, and after the last block their count.
    starts: Vec<u32>,
    preds: Vec<Block>,
    edges: Vec<u32>,
}

impl Cfg {
    pub fn compute(&mut self, body: &Body) {
        self.starts.clear();
        self.starts.resize(body.blocks.len() + 1, 0);
        for block in body.block_ids() {
            for edge in body.edges(block) {
                self.starts[edge.target.index()] += 1;
            }
        }
        let mut total = 0;
        for start in &mut self.starts {
            total += *start;
            *start = total;
        }
        self.preds.resize(total as usize, Block::NONE);
        self.edges.resize(total as usize, 0);
        for block in body.block_ids().rev() {
            for edge in body.edge_range(block).rev() {
                let slot = &mut self.starts[body.edges[edge].target.index()];
                *slot -= 1;
                self.preds[*slot as usize] = block;
                self.edges[*slot as usize] = edge as u32;
            }
        }
    }

    #[inline]
    pub fn block_count(&self) -> usize {
        self.starts.len() - 1
    }

    /// In ascending order, once for each edge.
    #[inline]
    pub fn preds(&self, block: Block) -> &[Block] {
        &self.preds[self.starts[block.index()] as usize..self.starts[block.index() + 1] as usize]
    }

    /// The indices in [`Body::edges`] that go with [`Cfg::preds`].
    #[inline]
    pub fn pred_edges(&self, block: Block) -> &[u32] {
        &self.edges[self.starts[block.index()] as usize..self.starts[block.index() + 1] as usize]
    }
}
