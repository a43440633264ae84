//! Blocks, edges and local values.
//!
//! A phi becomes block parameters at once, and its incoming values become edge arguments when the
//! body ends. Any other use before a definition gets a placeholder, which is resolved then too.

use smallvec::SmallVec;
use wavesmith_ir::{Block, Convention, IntCond, Type, Value};
use wavesmith_ir_build::FunctionBuilder;
use wavesmith_support::Result;

use super::pointee::name_pointees;
use super::state::{ForwardReference, Incoming, Lower, Phi, PhiEntry, Scopes};
use super::{Ty, Typed};

impl Lower {
    /// Starts the body of `function` with its entry block open.
    pub(super) fn start_body(&mut self, function: usize, expected_insts: usize) {
        self.function = function;
        self.fork = None;
        self.scopes = Scopes::default();
        self.locals.clear();
        self.members.clear();
        self.pending.phis.clear();
        self.pending.entries.clear();
        self.pending.block_phis.clear();
        self.pending.forward.clear();
        if self.builder.body.insts.capacity() == 0 {
            self.builder.body = self.spare_bodies.pop().unwrap_or_default();
        }
        self.builder.start_function(expected_insts);
    }

    /// Whether the input's entry block is being read.
    #[inline]
    pub(super) fn in_entry(&self) -> bool {
        self.builder.origin_of(self.builder.current_block()) == FunctionBuilder::ENTRY
    }

    pub fn begin_block(&mut self, block: Block) -> Result<()> {
        self.require(!self.builder.in_block(), "the block before this one has no terminator")?;
        self.require(!self.builder.is_filled(block), "this block is defined twice")?;
        self.builder.begin_block(block);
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
        let placeholder = self.for_each_leaf(ty, |lower, leaf| lower.builder.placeholder(leaf.ty))?;
        self.pending.forward.push(ForwardReference { slot, placeholder, loc: self.builder.loc });
        Ok(placeholder)
    }

    /// Starts a phi, whose incoming values follow.
    #[inline]
    pub fn phi(&mut self, ty: Ty) -> Result<Typed> {
        let block = self.builder.current_block();
        self.require(!self.in_entry(), "the entry block cannot have a phi")?;
        let is_first = self.builder.accepts_params() && self.builder.origin_of(block) == block;
        self.require(is_first, "a phi must come before the other instructions of its block")?;
        let pending = &mut self.pending;
        let index = pending.phis.len() as u32;
        let entries = pending.entries.len()..pending.entries.len();
        pending.phis.push(Phi { ty, loc: self.builder.loc, entries });
        if pending.block_phis.len() <= block.index() {
            pending.block_phis.resize(block.index() + 1, 0..0);
        }
        let own = &mut pending.block_phis[block.index()];
        if own.start == own.end {
            own.start = index;
        }
        own.end = index + 1;
        self.for_each_leaf(ty, |lower, leaf| lower.builder.param(leaf.ty))
    }

    #[inline]
    pub fn add_incoming(&mut self, from: Block, value: Incoming) {
        self.pending.entries.push(PhiEntry { from, value });
        if let Some(phi) = self.pending.phis.last_mut() {
            phi.entries.end += 1;
        }
    }

    fn require_target(&self, target: Block) -> Result<()> {
        self.require(target != FunctionBuilder::ENTRY, "the entry block cannot be the target of a branch")
    }

    pub fn jump(&mut self, target: Block) -> Result<()> {
        if let Some(fork) = self.fork {
            return self.jump_after(fork, target);
        }
        self.require_target(target)?;
        self.builder.jump(target, &[]);
        Ok(())
    }

    pub fn branch(&mut self, condition: Typed, taken: Block, otherwise: Block) -> Result<()> {
        self.require_type(condition.ty, Type::I1.into())?;
        self.require_target(taken)?;
        self.require_target(otherwise)?;
        self.fork = None;
        self.builder.branch(condition.value, (taken, &[]), (otherwise, &[]));
        Ok(())
    }

    pub fn switch(&mut self, value: Typed, default: Block, cases: &[(Block, Typed)]) -> Result<()> {
        self.require(value.is_scalar_int(), "a switch needs an integer")?;
        self.require_target(default)?;
        let mut selector = value.value;
        let mut edges = Vec::with_capacity(cases.len());
        for &(target, case) in cases {
            self.require_type(case.ty, value.ty)?;
            self.require_target(target)?;
            if value.ty.ir.bits() <= 64 {
                self.require(self.builder.constant(case.value).is_some(), "a case must be a constant")?;
                edges.push((case.value, target));
                continue;
            }
            // Constants have at most 64 bits, so a wider switch goes by the number of the matching case.
            if edges.is_empty() {
                selector = self.builder.i32(0);
            }
            let matches = self.builder.icmp(IntCond::Eq, value.value, case.value);
            let number = self.builder.int(Type::I32, edges.len() as u64 + 1);
            selector = self.builder.select(matches, number, selector);
            edges.push((number, target));
        }
        self.fork = None;
        self.builder.switch(selector, default, &edges);
        Ok(())
    }

    pub fn ret(&mut self, value: Typed) -> Result<()> {
        let results = SmallVec::<[Value; 4]>::from_slice(self.leaves_of(&value));
        let expected = &self.module.functions[self.function].results;
        let agrees = results.iter().map(|&result| self.builder.ty(result)).eq(expected.iter().copied());
        self.require(agrees, "this is not the type that the function returns")?;
        self.fork = None;
        self.builder.ret(&results);
        Ok(())
    }

    pub fn unreachable(&mut self) -> Result<()> {
        self.fork = None;
        self.builder.unreachable();
        Ok(())
    }

    /// Completes the body and hands it to its function.
    pub fn finish_body(&mut self) -> Result<()> {
        self.require(!self.builder.in_block(), "the last block has no terminator")?;
        for block in self.builder.body.block_ids() {
            for edge in self.builder.body.edge_range(block) {
                self.connect(block, edge)?;
            }
        }
        let are_defined = self.builder.body.block_ids().all(|block| self.builder.is_filled(block));
        self.require(are_defined, "this function names a block that it does not define")?;
        self.resolve_forward_references()?;
        self.finish_scopes();
        let function = &mut self.module.functions[self.function];
        function.body = self.builder.finish();
        if function.convention == Convention::Kernel {
            name_pointees(function, &self.types);
        }
        Ok(())
    }

    /// Gives an edge the arguments that its target's phis name.
    fn connect(&mut self, from: Block, edge: usize) -> Result<()> {
        let target = self.builder.body.edges[edge].target;
        if !self.builder.is_filled(target) {
            self.builder.loc = self.builder.body.terminator(from).loc;
            return Err(self.error("this branches to a block that is not defined"));
        }
        let phis = self.pending.block_phis.get(target.index()).cloned().unwrap_or_default();
        if phis.is_empty() {
            return Ok(());
        }
        // An expansion may have split the predecessor, which the phis know by its first part.
        let from = self.builder.origin_of(from);
        let mark = self.builder.mark();
        let mut position = 0;
        let mut args = std::mem::take(&mut self.scratch);
        args.clear();
        for index in phis {
            let phi = &self.pending.phis[index as usize];
            let ty = phi.ty;
            self.builder.loc = phi.loc;
            let entries = &self.pending.entries[phi.entries.clone()];
            // A block's phis nearly always list its predecessors in one order.
            if entries.get(position).is_none_or(|entry| entry.from != from) {
                let found = entries.iter().position(|entry| entry.from == from);
                position =
                    found.ok_or_else(|| self.error("this phi has no value for one of its predecessors"))?;
            }
            let value = match entries[position].value {
                Incoming::Constant(id) => self.constant(id)?,
                Incoming::Local(slot) => self.defined_local(slot)?,
            };
            self.require_type(value.ty, ty)?;
            self.append_leaves(&mut args, value);
        }
        self.builder.set_edge_args(edge, mark, &args);
        self.scratch = args;
        Ok(())
    }

    #[inline]
    fn defined_local(&self, slot: u32) -> Result<Typed> {
        let local = self.locals.get(slot as usize).filter(|local| local.value.is_some());
        local.copied().ok_or_else(|| self.error("this value is not defined in the function"))
    }

    fn resolve_forward_references(&mut self) -> Result<()> {
        for index in 0..self.pending.forward.len() {
            let ForwardReference { slot, placeholder, loc } = self.pending.forward[index];
            self.builder.loc = loc;
            let local = self.defined_local(slot)?;
            self.require_type(local.ty, placeholder.ty)?;
            for leaf in 0..self.leaves_of(&local).len() {
                let stand_in = self.leaves_of(&placeholder)[leaf];
                let value = self.leaves_of(&local)[leaf];
                self.builder.resolve(stand_in, value);
            }
        }
        Ok(())
    }
}
