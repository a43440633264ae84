//! Which values are live, and how often each is used.
//!
//! Marks from the instructions with effects, so cycles of parameters that only feed each other are dead.

use std::ops::Range;

use wavesmith_ir::{Block, Body, Cfg, Edge, Opcode, Value};

use wavesmith_ir_build::cost::has_effect;

#[derive(Default)]
pub struct Uses {
    counts: Vec<u32>,
    /// The block of each parameter.
    owner: Vec<Block>,
    /// It is empty if there is no `Insert`.
    feeds_insert: Vec<bool>,
    stack: Vec<Value>,
}

impl Uses {
    #[inline]
    pub fn is_live(&self, value: Value) -> bool {
        self.counts[value.index()] != 0
    }

    /// An effect counts as one use.
    #[inline]
    pub fn count(&self, value: Value) -> u32 {
        self.counts[value.index()]
    }

    /// The count of each value.
    #[inline]
    pub fn counts(&self) -> &[u32] {
        &self.counts
    }

    /// Makes `value` count as dead, though its operands keep their uses.
    pub fn forget(&mut self, value: Value) {
        self.counts[value.index()] = 0;
    }

    /// Whether the one use of `value`, an `Insert`, is as the vector of another.
    #[inline]
    pub fn only_feeds_insert(&self, value: Value) -> bool {
        self.count(value) == 1 && self.feeds_insert.get(value.index()) == Some(&true)
    }

    /// Counts a use, and says whether it is the first.
    #[inline]
    fn add(&mut self, value: Value) -> bool {
        self.counts.get_mut(value.index()).is_some_and(|count| {
            *count += 1;
            *count == 1
        })
    }

    /// `roots` are live whatever uses them.
    pub fn compute(&mut self, body: &Body, cfg: &Cfg, roots: impl Iterator<Item = Value>) {
        self.counts.clear();
        self.counts.resize(body.insts.len(), 0);
        self.feeds_insert.clear();

        for root in roots.chain(body.params(Block(0))) {
            self.add(root);
        }
        // One backward sweep sees every use before its definition, except along back edges.
        let mut has_back_edges = false;
        for block in body.block_ids().rev() {
            for edge in body.edges(block) {
                has_back_edges |= edge.target <= block;
                if edge.target > block {
                    self.count_arguments(body, edge);
                }
            }
            count_in_block(body, block, &mut self.counts, &mut self.feeds_insert);
        }
        if has_back_edges {
            self.follow_back_edges(body, cfg);
        }
    }

    #[inline]
    fn count_arguments(&mut self, body: &Body, edge: &Edge) {
        let counts = &mut self.counts[..];
        for (param, arg) in (body.range(edge.target).start..).zip(body.edge_args(edge)) {
            if counts[param] != 0 {
                counts[arg.index()] += 1;
            }
        }
    }

    fn follow_back_edges(&mut self, body: &Body, cfg: &Cfg) {
        self.owner.resize(body.insts.len().max(self.owner.len()), Block::NONE);
        for block in body.block_ids() {
            self.owner[body.range(block)][..body.params(block).len()].fill(block);
            for edge in body.edges(block).iter().filter(|edge| edge.target <= block) {
                for (param, &arg) in body.params(edge.target).zip(body.edge_args(edge)) {
                    if self.is_live(param) {
                        self.stack.push(arg);
                    }
                }
            }
        }
        while let Some(value) = self.stack.pop() {
            if !self.add(value) {
                continue;
            }
            let inst = &body[value];
            if inst.op == Opcode::Param {
                let edges = cfg.pred_edges(self.owner[value.index()]).iter();
                self.stack.extend(
                    edges.map(|&edge| body.edge_args(&body.edges[edge as usize])[inst.index() as usize]),
                );
            } else {
                body.operands(inst)
                    .iter()
                    .filter(|operand| operand.is_some())
                    .for_each(|&operand| self.stack.push(operand));
            }
        }
    }
}

/// Counts the operands of the live instructions of one block.
#[inline(never)]
fn count_in_block(body: &Body, block: Block, counts: &mut [u32], feeds_insert: &mut Vec<bool>) {
    let add = |counts: &mut [u32], value: Value| {
        if let Some(count) = counts.get_mut(value.index()) {
            *count += 1;
        }
    };
    let Range { start, end: mut index } = body.range(block);
    let insts = &body.insts[..index];
    assert!(index <= counts.len());
    while index > start {
        index -= 1;
        let inst = &insts[index];
        let own = &mut counts[index];
        if inst.op.is_simple() && inst.op != Opcode::Insert {
            if *own != 0 {
                let [a, b, c] = inst.args;
                add(counts, a);
                add(counts, b);
                add(counts, c);
            }
            continue;
        }
        *own += u32::from(has_effect(inst));
        if *own == 0 {
            continue;
        }
        body.operands(inst).iter().for_each(|&operand| add(counts, operand));
        if inst.op == Opcode::Insert {
            feeds_insert.resize(counts.len(), false);
            feeds_insert[inst.args[0].index()] = true;
        }
    }
}
