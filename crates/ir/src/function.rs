//! A function body: instructions in one buffer, each block a run of them.

use std::ops::Range;

use wavesmith_support::{Loc, id};

use crate::facts::Facts;
use crate::inst::{Inst, Value};
use crate::opcode::Opcode;
use crate::types::Type;

id! {
    pub struct Block = "b"
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct BlockData {
    /// Parameters come first and the terminator is last.
    pub start: u32,
    pub end: u32,
    pub params: u32,
    pub first_edge: u32,
    pub edge_count: u32,
    /// What the source asks of the loop that this block heads or branches back to.
    pub unroll: Unroll,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Unroll {
    #[default]
    Auto,
    Never,
    Full,
    Times(u16),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Edge {
    pub target: Block,
    /// The values of the target's parameters, in the pool.
    pub first_arg: u32,
    pub arg_count: u32,
    /// The constant that selects this edge of a switch.
    pub case: Value,
}

/// Block 0 is the entry and has no predecessor. A front end may fill blocks in any order and use a
/// value before it defines it; from the first pass on, blocks lie in reverse post-order.
#[derive(Clone, Debug, Default)]
pub struct Body {
    pub insts: Vec<Inst>,
    pub blocks: Vec<BlockData>,
    pub edges: Vec<Edge>,
    pub pool: Vec<Value>,
    /// One for each value once the middle end has run; front ends may leave it empty.
    pub facts: Vec<Facts>,
}

impl Body {
    /// Empties the body and keeps its memory.
    pub fn clear(&mut self) {
        self.insts.clear();
        self.blocks.clear();
        self.edges.clear();
        self.pool.clear();
        self.facts.clear();
    }

    pub fn shrink_to_fit(&mut self) {
        self.insts.shrink_to_fit();
        self.blocks.shrink_to_fit();
        self.edges.shrink_to_fit();
        self.pool.shrink_to_fit();
        self.facts.shrink_to_fit();
    }

    /// Empties the body and makes room for `count` instructions.
    pub fn clear_for(&mut self, count: usize) {
        self.clear();
        // Growing the buffer would copy what it once held.
        if self.insts.capacity() < count {
            self.insts = Vec::new();
            self.insts.reserve(count);
        }
    }

    #[inline]
    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default());
        Block::new(self.blocks.len() - 1)
    }

    /// Makes the next instruction the first of `block`.
    #[inline]
    pub fn begin(&mut self, block: Block) {
        self.blocks[block.index()].start = self.insts.len() as u32;
    }

    /// Adds a parameter to `block`, which has just begun.
    #[inline]
    pub fn push_param(&mut self, block: Block, ty: Type) -> Value {
        let params = &mut self.blocks[block.index()].params;
        let inst = Inst::new(Opcode::Param, ty, &[]).with_index(*params);
        *params += 1;
        self.push(inst)
    }

    #[inline(always)]
    pub fn push(&mut self, inst: Inst) -> Value {
        let value = Value::new(self.insts.len());
        self.insts.push(inst);
        value
    }

    /// Appends a copy of `inst` and its `facts`, and lets the caller change the copy where it lies.
    #[inline(always)]
    pub fn push_copy(&mut self, inst: &Inst, facts: &Facts, change: impl FnOnce(&mut Inst)) -> Value {
        // `push` would take each apart and put it together again.
        self.facts.extend_from_slice(std::slice::from_ref(facts));
        let index = self.insts.len();
        self.insts.extend_from_slice(std::slice::from_ref(inst));
        change(&mut self.insts[index]);
        Value::new(index)
    }

    /// Appends an instruction whose opcode [is pooled](Opcode::is_pooled).
    #[inline]
    pub fn push_pooled(&mut self, mut inst: Inst, operands: &[Value]) -> Value {
        inst.args = [Value::new(self.pool.len()), Value::new(operands.len()), Value::NONE];
        self.pool.extend_from_slice(operands);
        self.push(inst)
    }

    /// Appends a call, followed by its [results](Opcode::Result) if it has several, and gives them.
    pub fn push_call(
        &mut self,
        call: Inst,
        operands: &[Value],
        results: &[Type],
    ) -> impl Iterator<Item = Value> + use<> {
        let ty = if let &[only] = results { only } else { Type::VOID };
        let value = self.push_pooled(Inst { ty, ..call }, operands);
        if results.len() > 1 {
            for (index, &ty) in (0..).zip(results) {
                self.push(Inst::new(Opcode::Result, ty, &[value]).with_index(index).at(call.loc));
            }
        }
        (self.insts.len() - results.len()..self.insts.len()).map(Value::new)
    }

    /// A scalar constant, which is an earlier one if `recent` still knows that. Its entries are
    /// checked here, so it never needs clearing.
    #[inline(always)]
    pub fn shared_constant(&mut self, recent: &mut [Value; 32], ty: Type, bits: u64) -> Value {
        let hash = (bits ^ u64::from(ty.raw()) << 20).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 59;
        let entry = &mut recent[hash as usize];
        let is_same = |inst: &Inst| inst.bits() == bits && inst.ty == ty && inst.op == Opcode::Const;
        if !self.insts.get(entry.index()).is_some_and(is_same) {
            *entry = self.push(Inst::constant(ty, bits));
        }
        *entry
    }

    /// Ends `block`, whose terminator is the last instruction. Its edges are added next.
    #[inline]
    pub fn end(&mut self, block: Block) {
        let data = &mut self.blocks[block.index()];
        data.end = self.insts.len() as u32;
        data.first_edge = self.edges.len() as u32;
    }

    #[inline]
    pub fn push_edge(&mut self, from: Block, target: Block, args: &[Value], case: Value) {
        self.edges.push(Edge {
            target,
            first_arg: self.pool.len() as u32,
            arg_count: args.len() as u32,
            case,
        });
        if !args.is_empty() {
            self.pool.extend_from_slice(args);
        }
        self.blocks[from.index()].edge_count += 1;
    }

    pub fn end_with_jump(&mut self, block: Block, target: Block, args: &[Value], loc: Loc) {
        self.push(Inst::new(Opcode::Jump, Type::VOID, &[]).at(loc));
        self.end(block);
        self.push_edge(block, target, args, Value::NONE);
    }

    #[inline]
    pub fn block_ids(&self) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator + use<> {
        (0..self.blocks.len() as u32).map(Block)
    }

    /// Every value of the block, parameters and terminator included.
    #[inline]
    pub fn values(&self, block: Block) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + use<> {
        let data = &self.blocks[block.index()];
        (data.start..data.end).map(Value)
    }

    /// The same as indices.
    #[inline]
    pub fn range(&self, block: Block) -> Range<usize> {
        let data = &self.blocks[block.index()];
        data.start as usize..data.end as usize
    }

    /// Every value of the block, with its instruction.
    #[inline]
    pub fn insts_of(&self, block: Block) -> impl DoubleEndedIterator<Item = (Value, &Inst)> {
        let range = self.range(block);
        range.clone().map(Value::new).zip(&self.insts[range])
    }

    #[inline]
    pub fn params(&self, block: Block) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + use<> {
        let data = &self.blocks[block.index()];
        (data.start..data.start + data.params).map(Value)
    }

    #[inline]
    pub fn terminator(&self, block: Block) -> &Inst {
        &self.insts[self.blocks[block.index()].end as usize - 1]
    }

    #[inline]
    pub fn edge_range(&self, block: Block) -> Range<usize> {
        let data = &self.blocks[block.index()];
        data.first_edge as usize..(data.first_edge + data.edge_count) as usize
    }

    #[inline]
    pub fn edges(&self, block: Block) -> &[Edge] {
        &self.edges[self.edge_range(block)]
    }

    #[inline]
    pub fn edge_args(&self, edge: &Edge) -> &[Value] {
        &self.pool[edge.first_arg as usize..][..edge.arg_count as usize]
    }

    /// The operands, pooled or not. Inline ones include unused slots, as [`Value::NONE`].
    #[inline(always)]
    pub fn operands<'a>(&'a self, inst: &'a Inst) -> &'a [Value] {
        if inst.op.is_pooled() {
            &self.pool[inst.args[0].index()..][..inst.args[1].index()]
        } else {
            &inst.args
        }
    }

    /// Visits the [operands](Self::operands), with no loop for inline ones.
    #[inline(always)]
    pub fn for_each_operand(&self, inst: &Inst, mut visit: impl FnMut(Value)) {
        if inst.op.is_pooled() {
            return self.operands(inst).iter().copied().for_each(visit);
        }
        let [a, b, c] = inst.args;
        visit(a);
        visit(b);
        visit(c);
    }

    /// Whether any instruction passes `test`, which must be cheap. It is asked of all, which takes no branches.
    #[inline]
    pub fn has(&self, test: impl Fn(&Inst) -> bool) -> bool {
        self.insts.iter().fold(false, |found, inst| found | test(inst))
    }

    #[inline]
    pub fn facts(&self, value: Value) -> Facts {
        self.facts.get(value.index()).copied().unwrap_or_default()
    }

    /// The bits of `value`, if it is a constant.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<u64> {
        let inst = &self[value];
        (inst.op == Opcode::Const).then_some(inst.bits())
    }
}

impl std::ops::Index<Value> for Body {
    type Output = Inst;

    #[inline]
    fn index(&self, value: Value) -> &Inst {
        &self.insts[value.index()]
    }
}

impl std::ops::IndexMut<Value> for Body {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.insts[value.index()]
    }
}
