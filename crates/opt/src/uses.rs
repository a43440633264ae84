//! Which values are live, and how often each is used.
//!
//! Marks from the instructions with effects, so cycles of parameters that only feed each other are dead.

use wavesmith_ir::{Block, Body, Cfg, Opcode, Value};

use wavesmith_ir_build::cost::has_effect;

#[derive(Default)]
pub struct Uses {
    counts: Vec<u32>,
    /// The block of each parameter.
    owner: Vec<Block>,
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

    /// Whether the one use of `value`, an `Insert`, is as the vector of another.
    pub fn only_feeds_insert(&self, value: Value) -> bool {
        self.count(value) == 1 && self.feeds_insert[value.index()]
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
        self.feeds_insert.resize(body.insts.len(), false);
        for root in roots.chain(body.params(Block(0))) {
            self.add(root);
        }
        // One backward sweep sees every use before its definition, except along back edges.
        let mut has_back_edges = false;
        for block in body.block_ids().rev() {
            for edge in body.edges(block) {
                has_back_edges |= edge.target <= block;
                for (param, &arg) in body.params(edge.target).zip(body.edge_args(edge)) {
                    if edge.target > block && self.is_live(param) {
                        self.add(arg);
                    }
                }
            }
            for value in body.values(block).rev() {
                let inst = &body[value];
                if has_effect(inst) {
                    self.add(value);
                }
                if self.is_live(value) {
                    if inst.op == Opcode::Insert {
                        self.feeds_insert[inst.args[0].index()] = true;
                    }
                    for &operand in body.operands(inst) {
                        self.add(operand);
                    }
                }
            }
        }
        if has_back_edges {
            self.follow_back_edges(body, cfg);
        }
    }

    fn follow_back_edges(&mut self, body: &Body, cfg: &Cfg) {
        self.owner.resize(body.insts.len(), Block::NONE);
        for block in body.block_ids() {
            body.params(block).for_each(|param| self.owner[param.index()] = block);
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
                self.stack.extend_from_slice(body.operands(inst));
            }
        }
    }
}
