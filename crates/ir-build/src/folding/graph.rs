//! The dominator tree of the blocks written so far, and the edges that wait for their targets.

use wavesmith_ir::{Block, Value};
use wavesmith_support::id;

id! {
    /// A place to jump to. Once entered, it is free to collect new edges.
    pub struct Label = "l"
}

/// Ends a list of waiting edges.
pub(super) const END: u32 = u32::MAX;

/// An edge to a label that has not been entered yet.
#[derive(Clone, Copy)]
pub(super) struct Waiting {
    pub edge: u32,
    pub from: Block,
    /// The edge that began to wait for the same label before this one.
    pub earlier: u32,
}

#[derive(Clone, Copy)]
pub(super) struct LabelData {
    /// The head of the list of edges that wait for the label.
    pub latest: u32,
    /// The loop header that jumps to the label go back to, if any.
    pub header: Block,
}

/// A block in the dominator tree.
#[derive(Clone, Copy, Default)]
pub(super) struct Node {
    pub idom: Block,
    /// Whether it dominates the current block.
    pub active: bool,
    /// The condition and its outcome, if the only way in is one side of a branch in `idom`.
    pub guard: Option<(Value, bool)>,
    /// The nearest block with a guard among its strict dominators.
    pub outer_guarded: Block,
}

#[derive(Default)]
pub(super) struct Flow {
    pub current: Block,
    pub nodes: Vec<Node>,
    pub labels: Vec<LabelData>,
    pub waiting: Vec<Waiting>,
    /// Holds the edges of the label that is being entered.
    pub incoming: Vec<Waiting>,
}

impl Flow {
    pub fn reset(&mut self, labels: usize) {
        self.current = Block::NONE;
        self.nodes.clear();
        self.waiting.clear();
        self.labels.clear();
        self.labels.resize(labels, LabelData { latest: END, header: Block::NONE });
    }

    #[inline(always)]
    pub fn dominates_current(&self, block: Block) -> bool {
        self.nodes[block.index()].active
    }

    pub fn common_dominator(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            let later = if a > b { &mut a } else { &mut b };
            *later = self.nodes[later.index()].idom;
        }
        a
    }

    /// Makes `block` current, and marks exactly its dominators as active.
    pub fn move_to(&mut self, block: Block) {
        let mut shared = block;
        while shared.is_some() && !self.nodes[shared.index()].active {
            self.nodes[shared.index()].active = true;
            shared = self.nodes[shared.index()].idom;
        }
        while self.current != shared {
            let node = &mut self.nodes[self.current.index()];
            node.active = false;
            self.current = node.idom;
        }
        self.current = block;
    }
}
