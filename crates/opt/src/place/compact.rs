//! Writes a body again without its dead code, with each instruction in the block that was chosen for it.

use wavesmith_ir::{Block, Function, Opcode, Value};
use wavesmith_support::{Result, bail_unsupported};

use crate::legal::is_legal_type;
use crate::rewrite::Rewriter;

#[derive(Default)]
pub struct Compactor {
    /// The old values in their new order.
    order: Vec<Value>,
    /// For each block, where its next instruction goes in `order`.
    cursors: Vec<u32>,
    /// The new value of each old one.
    map: Vec<Value>,
}

impl Compactor {
    /// A stable counting sort by block. Constants come after the function's parameters, and terminators last.
    pub fn sort(&mut self, rw: &Rewriter, block_of: impl Fn(Value) -> Block) {
        let body = &rw.src;
        let kept = |block: Block| rw.interior(block).map(Value).filter(|&value| rw.is_kept(value));
        let terminator = |block: Block| Value(rw.interior(block).end);
        let positionless = (0..body.insts.len())
            .map(Value::new)
            .filter(|&value| rw.uses.is_live(value) && body[value].op.is_positionless());
        self.order.clear();
        self.order.extend(rw.live_params(Block(0)).chain(positionless));
        if body.blocks.len() == 1 {
            self.order.extend(kept(Block(0)).chain([terminator(Block(0))]));
            return;
        }
        self.cursors.clear();
        self.cursors.resize(body.blocks.len(), 0);
        for value in body.block_ids().flat_map(kept) {
            self.cursors[block_of(value).index()] += 1;
        }
        for block in body.block_ids() {
            if block != Block(0) {
                self.order.extend(rw.live_params(block));
            }
            let count = std::mem::replace(&mut self.cursors[block.index()], self.order.len() as u32);
            self.order.resize(self.order.len() + count as usize + 1, terminator(block));
        }
        for value in body.block_ids().flat_map(kept) {
            let cursor = &mut self.cursors[block_of(value).index()];
            self.order[*cursor as usize] = value;
            *cursor += 1;
        }
    }

    /// Replaces `rw.src`. It does not go through the builder, since nothing may be folded any more.
    pub fn write(&mut self, rw: &mut Rewriter, function: &Function) -> Result<()> {
        self.map.resize(rw.src.insts.len(), Value::NONE);
        for (index, old) in self.order.iter().enumerate() {
            self.map[old.index()] = Value::new(index);
        }
        let new = |old: Value| self.map.get(old.index()).copied().unwrap_or(Value::NONE);
        let src = &rw.src;
        let out = &mut rw.out.body;
        out.clear();
        out.facts.extend(self.order.iter().map(|&old| src.facts(old)));
        let mut block = out.add_block();
        for &old in &self.order {
            let mut inst = src[old];
            if !is_legal_type(inst.ty) {
                let loc = if inst.loc.is_some() { inst.loc } else { function.loc };
                bail_unsupported!(loc, "a value of type {} cannot be passed in registers", inst.ty);
            }
            if inst.op == Opcode::Param {
                out.push_param(block, inst.ty);
                continue;
            }
            if inst.op.is_pooled() {
                let start = Value::new(out.pool.len());
                out.pool.extend(src.operands(&inst).iter().map(|&operand| new(operand)));
                inst.args[0] = start;
            } else {
                inst.args = inst.args.map(new);
            }
            out.push(inst);
            if !inst.op.is_terminator() {
                continue;
            }
            out.end(block);
            for edge in src.edges(block) {
                out.push_edge(block, edge.target, &[], Value::NONE);
                let args = src.params(edge.target).zip(src.edge_args(edge));
                out.pool.extend(args.filter(|&(param, _)| rw.uses.is_live(param)).map(|(_, &arg)| new(arg)));
                let last = out.edges.len() - 1;
                out.edges[last].arg_count = out.pool.len() as u32 - out.edges[last].first_arg;
            }
            if out.blocks.len() < src.blocks.len() {
                block = out.add_block();
                out.begin(block);
            }
        }
        std::mem::swap(&mut rw.src, &mut rw.out.body);
        Ok(())
    }
}
