//! The loop forest of a canonical body, where each loop is a run of blocks from its header to the
//! source of its back edge.

use wavesmith_support::id;

use crate::{Block, Cfg};

id! {
    /// Loops are numbered in the order of their headers, so a parent comes before its children.
    pub struct LoopId = "loop"
}

#[derive(Clone, Copy, Debug)]
pub struct Loop {
    pub header: Block,
    pub last: Block,
    /// The first of its blocks from which an edge leaves it, or [`Block::NONE`].
    pub first_exiting: Block,
    pub parent: LoopId,
    /// 1 for an outermost loop.
    pub depth: u32,
}

impl Loop {
    #[inline]
    pub fn contains(&self, block: Block) -> bool {
        self.header <= block && block <= self.last
    }
}

#[derive(Clone, Debug, Default)]
pub struct Loops {
    loops: Vec<Loop>,
    innermost: Vec<LoopId>,
    /// Each loop's exits are a linked list in `exits`, which starts here.
    first_exits: Vec<u32>,
    exits: Vec<Exit>,
}

#[derive(Clone, Copy, Debug)]
struct Exit {
    target: Block,
    next: u32,
}

impl Loops {
    pub fn compute(&mut self, cfg: &Cfg) {
        self.loops.clear();
        self.innermost.clear();
        let mut current = LoopId::NONE;
        for block in (0..cfg.block_count()).map(Block::new) {
            while current.is_some() && self[current].last < block {
                current = self[current].parent;
            }
            if let Some(&last) = cfg.preds(block).last().filter(|&&pred| pred >= block) {
                let depth = if current.is_some() { self[current].depth + 1 } else { 1 };
                self.loops.push(Loop {
                    header: block,
                    last,
                    first_exiting: Block::NONE,
                    parent: current,
                    depth,
                });
                current = LoopId::new(self.loops.len() - 1);
            }
            self.innermost.push(current);
        }
        self.exits.clear();
        self.first_exits.clear();
        self.first_exits.resize(self.loops.len(), u32::MAX);
        if self.loops.is_empty() {
            return;
        }
        for block in (0..cfg.block_count()).map(Block::new) {
            for &pred in cfg.preds(block) {
                let mut id = self.innermost[pred.index()];
                while let Some(left) = self.loops.get_mut(id.index()).filter(|around| !around.contains(block))
                {
                    left.first_exiting = left.first_exiting.min(pred);
                    if left.last < block {
                        let next =
                            std::mem::replace(&mut self.first_exits[id.index()], self.exits.len() as u32);
                        self.exits.push(Exit { target: block, next });
                    }
                    id = left.parent;
                }
            }
        }
    }

    /// The later blocks to which edges lead out of the loop, once for each edge.
    pub fn exits(&self, id: LoopId) -> impl Iterator<Item = Block> {
        let exit = |index: u32| self.exits.get(index as usize);
        std::iter::successors(exit(self.first_exits[id.index()]), move |last| exit(last.next))
            .map(|exit| exit.target)
    }

    pub fn len(&self) -> usize {
        self.loops.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.loops.is_empty()
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = LoopId> + use<> {
        (0..self.loops.len()).map(LoopId::new)
    }

    /// The innermost loop around `block`, or [`LoopId::NONE`].
    #[inline]
    pub fn loop_of(&self, block: Block) -> LoopId {
        self.innermost[block.index()]
    }

    /// How many loops are around `block`.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        let id = self.loop_of(block);
        if id.is_some() { self[id].depth } else { 0 }
    }

    #[inline]
    pub fn is_header(&self, block: Block) -> bool {
        let id = self.loop_of(block);
        id.is_some() && self[id].header == block
    }
}

impl std::ops::Index<LoopId> for Loops {
    type Output = Loop;

    #[inline]
    fn index(&self, id: LoopId) -> &Loop {
        &self.loops[id.index()]
    }
}
