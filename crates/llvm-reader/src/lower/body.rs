//! Blocks, edges and local values.
//!
//! A phi becomes block parameters at once, and its incoming values become edge arguments when the
//! body ends. Any other use before a definition gets a placeholder, which is replaced then too.

use wavesmith_ir::{Block, Inst, Opcode, Type, Unroll, Value};
use wavesmith_support::{Loc, Result};

use super::constant::ConstantId;
use super::{Lower, Ty, Typed};

#[derive(Clone, Copy)]
pub enum Incoming {
    Local(u32),
    Constant(ConstantId),
}

#[derive(Clone, Copy)]
struct Phi {
    ty: Ty,
    loc: Loc,
    first_incoming: usize,
    end_incoming: usize,
}

#[derive(Default)]
pub(super) struct Pending {
    phis: Vec<Phi>,
    incoming: Vec<(Block, Incoming)>,
    /// Each block's run of `phis`.
    block_phis: Vec<(u32, u32)>,
    /// For a [piece](super::split), the block that it is part of.
    wholes: Vec<Block>,
    /// The slot, its placeholder, and where it was used.
    forward: Vec<(u32, Typed, Loc)>,
}

const ENTRY: Block = Block(0);
const UNDEFINED: &str = "this value is not defined in the function";

impl Lower {
    /// Starts the body of `function` with its entry block open.
    pub(super) fn start_body(&mut self, function: usize, expected_insts: usize) {
        self.function = function;
        self.fork = None;
        self.body.clear();
        self.body.insts.reserve(expected_insts);
        self.locals.clear();
        self.members.clear();
        self.pending.phis.clear();
        self.pending.incoming.clear();
        self.pending.block_phis.clear();
        self.pending.wholes.clear();
        self.pending.forward.clear();
        self.block = self.add_block();
    }

    pub fn add_block(&mut self) -> Block {
        self.pending.block_phis.push((0, 0));
        self.pending.wholes.push(Block::NONE);
        self.body.add_block()
    }

    /// A block that is a further part of the open one.
    pub(super) fn add_piece(&mut self) -> Block {
        let piece = self.add_block();
        self.pending.wholes[piece.index()] = self.whole_of(self.block);
        piece
    }

    /// The block of the input that `block` is, or is a piece of.
    fn whole_of(&self, block: Block) -> Block {
        let whole = self.pending.wholes[block.index()];
        if whole.is_some() { whole } else { block }
    }

    #[inline]
    pub fn in_block(&self) -> bool {
        self.block.is_some()
    }

    pub(super) fn in_entry(&self) -> bool {
        self.whole_of(self.block) == ENTRY
    }

    pub fn begin_block(&mut self, block: Block) -> Result<()> {
        self.require(!self.in_block(), "the block before this one has no terminator")?;
        self.require(self.body.blocks[block.index()].end == 0, "this block is defined twice")?;
        let phis = self.pending.phis.len() as u32;
        self.pending.block_phis[block.index()] = (phis, phis);
        self.body.begin(block);
        self.block = block;
        Ok(())
    }

    /// The value in `slot`, which may be defined later.
    #[inline]
    pub fn local(&mut self, slot: u32, ty: Ty) -> Result<Typed> {
        match self.locals.get(slot as usize) {
            Some(&local) if local.ty == ty && local.value.is_some() => Ok(local),
            _ => self.forward_reference(slot, ty),
        }
    }

    #[cold]
    fn forward_reference(&mut self, slot: u32, ty: Ty) -> Result<Typed> {
        if let Some(local) = self.locals.get(slot as usize).filter(|local| local.value.is_some()) {
            return Err(self.mismatch(local.ty, ty));
        }
        let placeholder = self.for_each_leaf(ty, |lower, leaf, _, _| lower.emit(Opcode::Nop, leaf, &[]))?;
        self.pending.forward.push((slot, placeholder, self.loc));
        Ok(placeholder)
    }

    /// Starts a phi, whose incoming values follow.
    pub fn phi(&mut self, ty: Ty) -> Result<Typed> {
        let block = self.block;
        let data = self.body.blocks[self.block.index()];
        self.require(!self.in_entry(), "the entry block cannot have a phi")?;
        let is_first =
            self.body.insts.len() as u32 == data.start + data.params && self.whole_of(block) == block;
        self.require(is_first, "a phi must come before the other instructions of its block")?;
        let incoming = self.pending.incoming.len();
        self.pending.phis.push(Phi { ty, loc: self.loc, first_incoming: incoming, end_incoming: incoming });
        self.pending.block_phis[block.index()].1 += 1;
        self.for_each_leaf(ty, |lower, leaf, _, _| {
            let param = lower.body.push_param(block, leaf);
            lower.body[param].loc = lower.loc;
            param
        })
    }

    pub fn add_incoming(&mut self, from: Block, value: Incoming) {
        self.pending.incoming.push((from, value));
        if let Some(phi) = self.pending.phis.last_mut() {
            phi.end_incoming += 1;
        }
    }

    /// Ends the block, whose terminator has been pushed.
    fn terminate(&mut self, edges: impl IntoIterator<Item = (Block, Value)>) -> Result<()> {
        let block = std::mem::take(&mut self.block);
        self.fork = None;
        self.body.end(block);
        for (target, case) in edges {
            self.require(target != ENTRY, "the entry block cannot be the target of a branch")?;
            self.body.push_edge(block, target, &[], case);
        }
        Ok(())
    }

    pub fn jump(&mut self, target: Block) -> Result<()> {
        if let Some(fork) = self.fork {
            return self.jump_after(fork, target);
        }
        self.emit(Opcode::Jump, Type::VOID, &[]);
        self.terminate([(target, Value::NONE)])
    }

    pub fn branch(&mut self, condition: Typed, taken: Block, otherwise: Block) -> Result<()> {
        self.require_type(condition.ty, Type::I1.into())?;
        self.emit(Opcode::Branch, Type::VOID, &[condition.value]);
        self.terminate([(taken, Value::NONE), (otherwise, Value::NONE)])
    }

    pub fn switch(&mut self, value: Typed, default: Block, cases: &[(Block, Typed)]) -> Result<()> {
        let ty = value.ty.ir;
        self.require(ty.is_int() && !ty.is_vector(), "a switch needs an integer")?;
        let mut selector = value.value;
        let mut edges = vec![(default, Value::NONE)];
        for &(target, case) in cases {
            self.require_type(case.ty, value.ty)?;
            if ty.bits() <= 64 {
                self.require(self.body.constant(case.value).is_some(), "a case must be a constant")?;
                edges.push((target, case.value));
                continue;
            }
            // Constants have at most 64 bits, so a wider switch goes by the number of the matching case.
            if edges.len() == 1 {
                selector = self.scalar(Type::I32, 0);
            }
            let matches = self.test(wavesmith_ir::IntCond::Eq, value.value, case.value);
            let number = self.scalar(Type::I32, edges.len() as u64);
            selector = self.choose(matches, number, selector);
            edges.push((target, number));
        }
        self.emit(Opcode::Switch, Type::VOID, &[selector]);
        self.terminate(edges)
    }

    pub fn ret(&mut self, value: Typed) -> Result<()> {
        let results = self.leaves_of(&value).to_vec();
        let expected = &self.module.functions[self.function].results;
        let agrees = results.iter().map(|&result| self.type_of(result)).eq(expected.iter().copied());
        self.require(agrees, "this is not the type that the function returns")?;
        self.body.push_pooled(Inst::new(Opcode::Return, Type::VOID, &[]).at(self.loc), &results);
        self.terminate([])
    }

    pub fn unreachable(&mut self) -> Result<()> {
        self.emit(Opcode::Unreachable, Type::VOID, &[]);
        self.terminate([])
    }

    /// Records what `!llvm.loop` on the terminator of `block` asks for.
    pub(super) fn set_unroll(&mut self, block: Block, unroll: Unroll) {
        self.body.blocks[block.index()].unroll = unroll;
    }

    pub fn current_block(&self) -> Block {
        self.block
    }

    /// Completes the body and hands it to its function.
    pub fn finish_body(&mut self) -> Result<()> {
        self.require(!self.in_block(), "the last block has no terminator")?;
        for block in self.body.block_ids() {
            for edge in self.body.edge_range(block) {
                self.connect(block, edge)?;
            }
        }
        let are_defined = self.body.blocks.iter().all(|block| block.end != 0);
        self.require(are_defined, "this function names a block that it does not define")?;
        if !self.pending.forward.is_empty() {
            self.resolve_forward_references()?;
        }
        let function = &mut self.module.functions[self.function];
        function.body = std::mem::take(&mut self.body);
        if function.convention == wavesmith_ir::Convention::Kernel {
            super::pointee::name_pointees(function, &self.types);
        }
        Ok(())
    }

    /// Gives an edge the arguments that its target's phis name.
    fn connect(&mut self, from: Block, edge: usize) -> Result<()> {
        let target = self.body.edges[edge].target;
        if self.body.blocks[target.index()].end == 0 {
            self.loc = self.body.terminator(from).loc;
            return Err(self.error("this branches to a block that is not defined"));
        }
        if self.whole_of(target) != target {
            return Ok(());
        }
        let from = self.whole_of(from);
        let (first_phi, end_phi) = self.pending.block_phis[target.index()];
        let first_inst = self.body.insts.len();
        let mut position = 0;
        let mut args = std::mem::take(&mut self.scratch);
        args.clear();
        for index in first_phi..end_phi {
            let phi = self.pending.phis[index as usize];
            self.loc = phi.loc;
            let incoming = &self.pending.incoming[phi.first_incoming..phi.end_incoming];
            // A block's phis nearly always list its predecessors in one order.
            if incoming.get(position).is_none_or(|entry| entry.0 != from) {
                let found = incoming.iter().position(|entry| entry.0 == from);
                position =
                    found.ok_or_else(|| self.error("this phi has no value for one of its predecessors"))?;
            }
            let value = match incoming[position].1 {
                Incoming::Constant(id) => self.constant(id)?,
                Incoming::Local(slot) => self.defined_local(slot)?,
            };
            self.require_type(value.ty, phi.ty)?;
            args.extend_from_slice(self.leaves_of(&value));
        }
        if self.body.insts[first_inst..].iter().all(|inst| inst.op.is_positionless()) {
            let data = &mut self.body.edges[edge];
            data.first_arg = self.body.pool.len() as u32;
            data.arg_count = args.len() as u32;
            self.body.pool.extend_from_slice(&args);
        } else {
            // A vector or an expression needs a place on the way, and the predecessor is full.
            let middle = self.add_block();
            self.body.blocks[middle.index()].start = first_inst as u32;
            self.emit(Opcode::Jump, Type::VOID, &[]);
            self.body.end(middle);
            self.body.push_edge(middle, target, &args, Value::NONE);
            self.body.edges[edge].target = middle;
        }
        self.scratch = args;
        Ok(())
    }

    fn defined_local(&self, slot: u32) -> Result<Typed> {
        let local = self.locals.get(slot as usize).filter(|local| local.value.is_some());
        local.copied().ok_or_else(|| self.error(UNDEFINED))
    }

    #[cold]
    fn resolve_forward_references(&mut self) -> Result<()> {
        let mut actual: Vec<Value> = (0..self.body.insts.len()).map(Value::new).collect();
        for index in 0..self.pending.forward.len() {
            let (slot, placeholder, loc) = self.pending.forward[index];
            self.loc = loc;
            let local = self.defined_local(slot)?;
            self.require_type(local.ty, placeholder.ty)?;
            for (old, new) in self.leaves_of(&placeholder).iter().zip(self.leaves_of(&local)) {
                actual[old.index()] = *new;
            }
        }
        // A cast that changes nothing makes one placeholder stand for another. Only unreachable code
        // can close a cycle of them.
        for _ in 0..=self.pending.forward.len().ilog2() {
            for index in 0..actual.len() {
                actual[index] = actual[actual[index].index()];
            }
        }
        let inline =
            self.body.insts.iter_mut().filter(|inst| !inst.op.is_pooled()).flat_map(|inst| &mut inst.args);
        for operand in inline.chain(&mut self.body.pool).filter(|operand| operand.is_some()) {
            *operand = actual[operand.index()];
        }
        for inst in self.body.insts.iter_mut().filter(|inst| inst.op == Opcode::Nop) {
            inst.op = Opcode::Undef;
        }
        Ok(())
    }
}
