//! Writes a body again without its dead code, with each instruction in the block that was chosen for it.

use wavesmith_ir::{Block, Body, Edge, Facts, Function, Inst, Opcode, Value};
use wavesmith_support::{Result, bail_unsupported};

use crate::legal::is_legal_type;
use crate::rewrite::Rewriter;

/// Ends a list of arrivals.
const END: u32 = u32::MAX;

/// An instruction that moves to another block.
#[derive(Clone, Copy)]
struct Arrival {
    value: Value,
    /// It then comes before the block's own instructions, and otherwise after them.
    is_from_earlier_block: bool,
    next: u32,
}

#[derive(Default)]
pub struct Compactor {
    /// For each block, the head of the list of its arrivals.
    first_arrivals: Vec<u32>,
    arrivals: Vec<Arrival>,
    /// The new value of each old one.
    map: Vec<Value>,
}

struct Writer<'a> {
    src: &'a Body,
    out: &'a mut Body,
    map: &'a mut [Value],
    /// The first value of a type that no register holds.
    illegal: Value,
}

impl Writer<'_> {
    #[inline(always)]
    fn copy(&mut self, value: Value, inst: &Inst) {
        if !is_legal_type(inst.ty) && self.illegal.is_none() {
            self.illegal = value;
        }
        let new = |old: Value| self.map.get(old.index()).copied().unwrap_or(Value::NONE);
        let [a, b, c] = inst.args;
        let args = if inst.op.is_pooled() {
            let start = Value::new(self.out.pool.len());
            self.out.pool.extend(self.src.operands(inst).iter().map(|&operand| new(operand)));
            [start, b, c]
        } else {
            [new(a), new(b), new(c)]
        };
        let facts = self.src.facts.get(value.index()).unwrap_or(&Facts::UNKNOWN);
        self.map[value.index()] = self.out.push_copy(inst, facts, |inst| inst.args = args);
    }

    #[inline(never)]
    fn copy_one(&mut self, value: Value) {
        self.copy(value, &self.src[value]);
    }

    fn copy_params(&mut self, block: Block, counts: &[u32]) {
        for param in self.src.params(block).filter(|param| counts[param.index()] != 0) {
            let params = &mut self.out.blocks[block.index()].params;
            let inst = Inst::new(Opcode::Param, self.src[param].ty, &[]).with_index(*params);
            *params += 1;
            self.copy(param, &inst);
        }
    }

    /// Copies the instructions of `block` that have uses in `counts`. Results stay with theirs, used or not.
    #[inline(never)]
    fn copy_interior(&mut self, block: Block, counts: &[u32]) {
        let data = &self.src.blocks[block.index()];
        let range = (data.start + data.params) as usize..data.end as usize - 1;
        let insts = &self.src.insts[..range.end];
        let own_counts = &counts[..range.end];
        for index in range {
            let inst = &insts[index];
            let is_kept =
                own_counts[index] != 0 || inst.op == Opcode::Result && counts[inst.args[0].index()] != 0;
            if is_kept && !inst.op.is_positionless() {
                self.copy(Value::new(index), inst);
            }
        }
    }

    fn copy_edges(&mut self, block: Block, counts: &[u32]) {
        for edge in self.src.edges(block) {
            let first_arg = self.out.pool.len() as u32;
            for (param, arg) in self.src.params(edge.target).zip(self.src.edge_args(edge)) {
                if counts[param.index()] != 0 {
                    self.out.pool.push(self.map[arg.index()]);
                }
            }
            self.out.edges.push(Edge {
                first_arg,
                arg_count: self.out.pool.len() as u32 - first_arg,
                ..*edge
            });
            self.out.blocks[block.index()].edge_count += 1;
        }
    }
}

impl Compactor {
    pub fn clear(&mut self, body: &Body) {
        self.arrivals.clear();
        self.first_arrivals.clear();
        self.first_arrivals.resize(body.blocks.len(), END);
    }

    /// Moves an instruction from its `home` to `block`. Later instructions must be given first.
    pub fn relocate(&mut self, value: Value, home: Block, block: Block) {
        let next = std::mem::replace(&mut self.first_arrivals[block.index()], self.arrivals.len() as u32);
        self.arrivals.push(Arrival { value, is_from_earlier_block: home < block, next });
    }

    /// Replaces `rw.src`. It does not go through the builder, since nothing may be folded any more.
    ///
    /// Instructions keep their order within each block. Constants come after the function's parameters.
    pub fn write(&mut self, rw: &mut Rewriter, function: &Function) -> Result<()> {
        // At its home, an instruction that moves is as good as dead.
        self.arrivals.iter().for_each(|arrival| rw.uses.forget(arrival.value));
        let src = &rw.src;
        let counts = rw.uses.counts();
        if self.map.len() < src.insts.len() {
            self.map.resize(src.insts.len(), Value::NONE);
        }
        rw.out.body.clear_for(src.insts.len());
        rw.out.body.facts.reserve(src.insts.len());
        let mut writer = Writer { src, out: &mut rw.out.body, map: &mut self.map, illegal: Value::NONE };
        for block in src.block_ids() {
            writer.out.add_block();
            writer.out.begin(block);
            writer.copy_params(block, counts);
            if block == Block(0) {
                for (index, inst) in src.insts.iter().enumerate() {
                    if inst.op.is_positionless() && counts[index] != 0 {
                        writer.copy_one(Value::new(index));
                    }
                }
            }
            let mut next = self.arrivals.get(self.first_arrivals[block.index()] as usize);
            while let Some(arrival) = next.filter(|arrival| arrival.is_from_earlier_block) {
                writer.copy_one(arrival.value);
                next = self.arrivals.get(arrival.next as usize);
            }
            writer.copy_interior(block, counts);
            while let Some(arrival) = next {
                writer.copy_one(arrival.value);
                next = self.arrivals.get(arrival.next as usize);
            }
            writer.copy_one(Value::new(src.range(block).end - 1));
            writer.out.end(block);
            writer.copy_edges(block, counts);
        }
        if let Some(inst) = src.insts.get(writer.illegal.index()) {
            let loc = if inst.loc.is_some() { inst.loc } else { function.loc };
            bail_unsupported!(loc, "a value of type {} cannot be passed in registers", inst.ty);
        }
        std::mem::swap(&mut rw.src, &mut rw.out.body);
        Ok(())
    }
}
