//! Functions, blocks and terminators.

use wavesmith_ir::{Block, Body, Inst, Opcode, Type, Unroll, Value};

use super::state::{BlockState, EdgeId, EdgeState, FunctionBuilder};

/// A point in the order in which instructions were made.
#[derive(Clone, Copy)]
pub struct Mark(u32);

impl FunctionBuilder {
    /// The first block of every function. No edge may lead to it.
    pub const ENTRY: Block = Block(0);

    /// Drops any unfinished body, and starts one of about `expected_insts` instructions with its entry
    /// block open.
    pub fn start_function(&mut self, expected_insts: usize) {
        self.body.clear_for(expected_insts);
        self.state.blocks.clear();
        self.state.edges.clear();
        self.state.has_placeholders = false;
        self.forget_variables();
        self.state.current = self.new_block();
        self.state.blocks[Self::ENTRY.index()].is_sealed = true;
    }

    /// Gives the body. Every block must have been filled, and every placeholder that is used resolved.
    pub fn finish(&mut self) -> Body {
        debug_assert!(self.body.block_ids().all(|block| self.is_filled(block)), "a block has no terminator");
        if self.state.has_placeholders {
            self.turn_phis_into_params();
            self.replace_placeholders();
        }
        std::mem::take(&mut self.body)
    }

    #[inline]
    pub fn new_block(&mut self) -> Block {
        self.state.blocks.push(BlockState::default());
        self.body.add_block()
    }

    /// Opens a block that has not been filled. The block before it must have its terminator.
    #[inline]
    pub fn begin_block(&mut self, block: Block) {
        debug_assert!(!self.in_block(), "the block before {block} has no terminator");
        debug_assert!(!self.is_filled(block), "{block} is filled twice");
        self.body.begin(block);
        self.state.current = block;
        if self.state.blocks[block.index()].is_sealed && !self.state.variables.declared.is_empty() {
            self.find_parent();
        }
    }

    /// Whether a block is open.
    #[inline]
    pub fn in_block(&self) -> bool {
        self.state.current.is_some()
    }

    /// The open block, or [`Block::NONE`] after a terminator.
    #[inline]
    pub fn current_block(&self) -> Block {
        self.state.current
    }

    /// Whether `block` has its terminator.
    #[inline]
    pub fn is_filled(&self, block: Block) -> bool {
        self.body.blocks[block.index()].end != 0
    }

    /// Whether nothing but parameters has been made since the open block began.
    #[inline]
    pub fn accepts_params(&self) -> bool {
        let data = &self.body.blocks[self.state.current.index()];
        self.body.insts.len() as u32 == data.start + data.params
    }

    /// Adds a parameter to the open block, which must still [accept](Self::accepts_params) one.
    #[inline]
    pub fn param(&mut self, ty: Type) -> Value {
        debug_assert!(self.accepts_params(), "parameters come first in a block");
        let param = self.body.push_param(self.state.current, ty);
        self.body[param].loc = self.loc;
        param
    }

    /// Asks how to unroll the loop that `block` heads or branches back to.
    pub fn set_unroll(&mut self, block: Block, unroll: Unroll) {
        self.body.blocks[block.index()].unroll = unroll;
    }

    /// Closes the open block, whose terminator has been appended, and gives it.
    #[inline]
    fn close_block(&mut self) -> Block {
        if !self.state.variables.touched.is_empty() {
            self.save_variables();
        }
        let block = std::mem::take(&mut self.state.current);
        self.body.end(block);
        block
    }

    #[inline]
    fn add_edge(&mut self, from: Block, target: Block, args: &[Value], case: Value) {
        let edge = EdgeId::new(self.body.edges.len());
        let state = &mut self.state.blocks[target.index()];
        debug_assert!(!state.is_sealed, "{target} is sealed, and takes no more edges");
        let earlier = std::mem::replace(&mut state.latest_edge, edge);
        self.state.edges.push(EdgeState { from, earlier });
        self.body.push_edge(from, target, args, case);
    }

    /// Ends the open block. `args` has a value for each [parameter](Self::param) of `target`.
    pub fn jump(&mut self, target: Block, args: &[Value]) {
        self.emit(Inst::new(Opcode::Jump, Type::VOID, &[]));
        let from = self.close_block();
        self.add_edge(from, target, args, Value::NONE);
    }

    /// Ends the open block with a jump to `yes` where `condition` holds, and to `no` elsewhere.
    pub fn branch(&mut self, condition: Value, yes: (Block, &[Value]), no: (Block, &[Value])) {
        self.emit(Inst::new(Opcode::Branch, Type::VOID, &[condition]));
        let from = self.close_block();
        for (target, args) in [yes, no] {
            self.add_edge(from, target, args, Value::NONE);
        }
    }

    /// Ends the open block with a jump to the case whose constant equals `selector`, or else to `default`.
    /// The selector has at most 64 bits, and the edges have no arguments.
    pub fn switch(&mut self, selector: Value, default: Block, cases: &[(Value, Block)]) {
        self.emit(Inst::new(Opcode::Switch, Type::VOID, &[selector]));
        let from = self.close_block();
        self.add_edge(from, default, &[], Value::NONE);
        for &(case, target) in cases {
            self.add_edge(from, target, &[], case);
        }
    }

    pub fn ret(&mut self, values: &[Value]) {
        self.emit_pooled(Inst::new(Opcode::Return, Type::VOID, &[]), values);
        self.close_block();
    }

    pub fn unreachable(&mut self) {
        self.emit(Inst::new(Opcode::Unreachable, Type::VOID, &[]));
        self.close_block();
    }

    #[inline]
    pub fn mark(&self) -> Mark {
        Mark(self.body.insts.len() as u32)
    }

    /// Whether all that was made after `mark` is constants and the like, which belong to no block.
    #[inline]
    pub fn is_positionless_since(&self, mark: Mark) -> bool {
        self.body.insts[mark.0 as usize..].iter().all(|inst| inst.op.is_positionless())
    }

    /// Replaces the arguments of the edge with index `edge`, while no block is open. Whatever was made after
    /// `mark` to compute them runs on the edge, in a new block if it needs one.
    #[inline]
    pub fn set_edge_args(&mut self, edge: usize, mark: Mark, args: &[Value]) {
        if self.is_positionless_since(mark) {
            let data = &mut self.body.edges[edge];
            data.first_arg = self.body.pool.len() as u32;
            data.arg_count = args.len() as u32;
            self.body.pool.extend_from_slice(args);
            return;
        }
        let middle = self.new_block();
        self.body.blocks[middle.index()].start = mark.0;
        self.end_forwarder(middle, self.body.edges[edge].target, args);
        self.body.edges[edge].target = middle;
        self.body.edges[edge].arg_count = 0;
    }

    /// Ends a block that was put on existing edges to `target`. Its own edge is no new predecessor.
    pub(super) fn end_forwarder(&mut self, block: Block, target: Block, args: &[Value]) {
        self.emit(Inst::new(Opcode::Jump, Type::VOID, &[]));
        self.body.end(block);
        self.state.edges.push(EdgeState::default());
        self.body.push_edge(block, target, args, Value::NONE);
    }
}
