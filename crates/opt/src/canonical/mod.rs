//! Puts any control-flow graph into canonical form, in place and without touching instructions.
//!
//! Afterwards every block is reachable, there is no switch, a branch's targets differ, and the graph
//! is reducible. Each loop is a run of blocks with one entry edge, from a jump, and one back edge,
//! from its last block. The order is a pre-order of the dominator tree in which the exits of a loop
//! wait until the loop is over. Loops are found as in Tarjan's "Testing Flow Graph Reducibility".

mod edges;
mod irreducible;
mod switch;

use wavesmith_ir::{Block, BlockData, Body, Cfg, Dominators, Opcode, Unroll};

use self::edges::{funnel, tidy_branch};

#[derive(Clone, Copy, Default)]
struct Node {
    /// The header of the innermost loop around it; for a header, of the loop around its own.
    outer: Block,
    is_header: bool,
    /// A union-find link, towards the header of the outermost loop found so far.
    representative: Block,
    /// The blocks that it dominates immediately are in two lists, linked by `next_sibling`.
    first_child: Block,
    /// For a header, the blocks that follow its loop.
    first_exit: Block,
    next_sibling: Block,
}

/// When the depth-first search entered and left a block, or 0 if it has not yet.
#[derive(Clone, Copy, Default)]
struct Span {
    entered: u32,
    left: u32,
}

#[derive(PartialEq)]
pub enum Graph {
    /// The same blocks have the same edges as last time, so its dominators and loops still hold.
    AsBefore,
    New,
}

fn targets_of(body: &Body) -> impl Iterator<Item = [Block; 2]> {
    body.block_ids().map(|block| match body.edges(block) {
        [] => [Block::NONE; 2],
        [only] => [only.target, Block::NONE],
        [yes, no, ..] => [yes.target, no.target],
    })
}

#[derive(Default)]
pub struct Canonicalizer {
    order: Vec<Block>,
    position: Vec<Block>,
    blocks: Vec<BlockData>,
    /// The stack of the depth-first search: each block, and how many of its edges are still to be followed.
    path: Vec<(Block, u32)>,
    spans: Vec<Span>,
    nodes: Vec<Node>,
    stack: Vec<Block>,
    dominators: Dominators,
    /// The last result: the targets of each block's edges, padded to two.
    targets: Vec<[Block; 2]>,
}

impl Canonicalizer {
    /// Leaves in `cfg` the predecessors of the result.
    pub fn run(&mut self, body: &mut Body, cfg: &mut Cfg) -> Graph {
        for block in body.block_ids() {
            if body.terminator(block).op == Opcode::Switch {
                switch::expand(body, block);
            }
        }
        for block in body.block_ids() {
            tidy_branch(body, block);
        }
        if targets_of(body).eq(self.targets.iter().copied()) {
            cfg.compute(body);
            return Graph::AsBefore;
        }
        if body.blocks.len() == 1 {
            cfg.compute(body)
        } else {
            self.arrange(body, cfg)
        }
        self.targets.clear();
        self.targets.extend(targets_of(body));
        Graph::New
    }

    /// Makes the next graph count as new.
    pub fn forget_graph(&mut self) {
        self.targets.clear();
    }

    fn arrange(&mut self, body: &mut Body, cfg: &mut Cfg) {
        if self.sort(body, cfg) && !self.find_loops(cfg) {
            irreducible::add_dispatch_headers(body, cfg);
            self.sort(body, cfg);
            self.find_loops(cfg);
        }
        if self.normalize_loops(body, cfg) {
            self.sort(body, cfg);
            self.find_loops(cfg);
        }
        self.lay_out(body, cfg);
    }

    /// Keeps the blocks of `self.order`, in that order.
    fn permute(&mut self, body: &mut Body, cfg: &mut Cfg) {
        self.position.clear();
        self.position.resize(body.blocks.len(), Block::NONE);
        self.blocks.clear();
        for (index, block) in self.order.iter().enumerate() {
            self.position[block.index()] = Block::new(index);
            self.blocks.push(body.blocks[block.index()]);
        }
        std::mem::swap(&mut self.blocks, &mut body.blocks);
        for index in body.blocks.iter().flat_map(|data| data.first_edge..data.first_edge + data.edge_count) {
            let edge = &mut body.edges[index as usize];
            edge.target = self.position[edge.target.index()];
        }
        cfg.compute(body);
    }

    /// Sorts the reachable blocks into reverse post-order, and says whether there is a cycle.
    fn sort(&mut self, body: &mut Body, cfg: &mut Cfg) -> bool {
        self.spans.clear();
        self.spans.resize(body.blocks.len(), Span::default());
        self.order.clear();
        self.spans[0].entered = 1;
        self.path.push((Block(0), body.blocks[0].edge_count));
        let mut time = 1;
        let mut has_cycle = false;
        while let Some((block, unvisited)) = self.path.last_mut() {
            time += 1;
            if *unvisited == 0 {
                self.spans[block.index()].left = time;
                self.order.push(*block);
                self.path.pop();
                continue;
            }
            // The last edge is searched first, so that the first one's target comes first.
            *unvisited -= 1;
            let target = body.edges(*block)[*unvisited as usize].target;
            let span = &mut self.spans[target.index()];
            if span.entered == 0 {
                span.entered = time;
                self.path.push((target, body.blocks[target.index()].edge_count));
            } else {
                has_cycle |= span.left == 0;
            }
        }
        self.order.reverse();
        if self.order.len() == body.blocks.len() && self.order.is_sorted() {
            cfg.compute(body)
        } else {
            self.permute(body, cfg)
        }
        self.nodes.clear();
        self.nodes.resize(body.blocks.len(), Node::default());
        has_cycle
    }

    fn representative(&mut self, block: Block) -> Block {
        let mut root = block;
        while self.nodes[root.index()].representative.is_some() {
            root = self.nodes[root.index()].representative;
        }
        let mut step = block;
        while step != root {
            step = std::mem::replace(&mut self.nodes[step.index()].representative, root);
        }
        root
    }

    /// Finds the loop forest of the sorted graph. False if it is irreducible.
    fn find_loops(&mut self, cfg: &Cfg) -> bool {
        for header in (0..self.nodes.len()).rev().map(Block::new) {
            self.stack.clear();
            self.stack.extend(cfg.preds(header).iter().filter(|&&pred| pred >= header));
            self.nodes[header.index()].is_header = !self.stack.is_empty();
            let Span { entered, left } = self.spans[self.order[header.index()].index()];
            while let Some(block) = self.stack.pop() {
                let block = self.representative(block);
                if block == header {
                    continue;
                }
                if !(entered..left).contains(&self.spans[self.order[block.index()].index()].entered) {
                    // The block is no descendant of the header, so the cycle has another entry.
                    return false;
                }
                let node = &mut self.nodes[block.index()];
                node.outer = header;
                node.representative = header;
                self.stack.extend_from_slice(cfg.preds(block));
            }
        }
        true
    }

    /// The header of the innermost loop that contains `block`.
    fn header_of(&self, block: Block) -> Block {
        let node = &self.nodes[block.index()];
        if node.is_header { block } else { node.outer }
    }

    /// Gives each loop one entry edge and one back edge, and says whether that took new blocks.
    fn normalize_loops(&mut self, body: &mut Body, cfg: &Cfg) -> bool {
        let count = body.blocks.len();
        for header in body.block_ids().filter(|header| self.nodes[header.index()].is_header) {
            let preds = cfg.preds(header);
            let edges = cfg.pred_edges(header);
            let entries = preds.partition_point(|&pred| pred < header);
            for latch in &preds[entries..] {
                if body.blocks[latch.index()].unroll != Unroll::Auto {
                    body.blocks[header.index()].unroll = body.blocks[latch.index()].unroll;
                }
            }
            if entries != 1 || body.terminator(preds[0]).op != Opcode::Jump {
                funnel(body, &edges[..entries], header, body.terminator(preds[0]).loc);
            }
            if preds.len() - entries != 1 || self.header_of(preds[entries]) != header {
                funnel(body, &edges[entries..], header, body.terminator(preds[entries]).loc);
            }
        }
        body.blocks.len() != count
    }

    /// Puts the blocks into their final order.
    fn lay_out(&mut self, body: &mut Body, cfg: &mut Cfg) {
        self.dominators.compute(cfg);
        // Children are linked earliest first, so that a stack filled from a list pops them in order.
        for block in body.block_ids().skip(1) {
            let own_loop = self.nodes[block.index()].outer;
            let mut parent = self.dominators.idom(block);
            let mut left = self.header_of(parent);
            let mut is_exit = false;
            while left != own_loop {
                parent = left;
                is_exit = true;
                left = self.nodes[left.index()].outer;
            }
            let node = &mut self.nodes[parent.index()];
            let list = if is_exit { &mut node.first_exit } else { &mut node.first_child };
            self.nodes[block.index()].next_sibling = std::mem::replace(list, block);
        }
        self.order.clear();
        self.stack.clear();
        self.stack.push(Block(0));
        while let Some(block) = self.stack.pop() {
            self.order.push(block);
            let node = self.nodes[block.index()];
            for mut child in [node.first_exit, node.first_child] {
                while child.is_some() {
                    self.stack.push(child);
                    child = self.nodes[child.index()].next_sibling;
                }
            }
        }
        if !self.order.is_sorted() {
            self.permute(body, cfg);
        }
    }
}
