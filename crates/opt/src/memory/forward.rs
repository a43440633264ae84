//! Removes the accesses that `redundant` has found. The values of locations travel as block parameters.

use wavesmith_ir::{Access, Block, Edge, Opcode, Value};
use wavesmith_support::Result;

use super::linear::Addresses;
use super::locations::{Location, Set, members};
use super::redundant::{Redundancy, Role};
use super::split::whole_address;
use crate::rewrite::{Hooks, Rewriter, label_of};

pub struct Forward<'a> {
    plan: &'a Redundancy,
    addresses: &'a Addresses,
    /// The new value of each location, where the plan says that it is known.
    held: [Value; Set::BITS as usize],
    block: Block,
}

impl<'a> Forward<'a> {
    pub fn new(plan: &'a Redundancy, addresses: &'a Addresses) -> Self {
        Self { plan, addresses, held: [Value::NONE; Set::BITS as usize], block: Block(0) }
    }

    pub fn run(mut self, rw: &mut Rewriter) -> Result<()> {
        let mut sunk = self.plan.sunk.chunk_by(|a, b| a.0 == b.0).peekable();
        rw.begin(&mut self);
        for block in rw.src.block_ids() {
            let stores = sunk.next_if(|stores| stores[0].0 == block);
            if rw.enter_block(&mut self, block) {
                rw.insts(&mut self, block)?;
                match stores {
                    Some(stores) => self.leave_loop(rw, block, stores),
                    None => rw.leave(&mut self, block),
                }
            }
        }
        rw.finish()
    }

    /// Copies the branch of `block`, with the `stores` on the edge that leaves the loop.
    fn leave_loop(&mut self, rw: &mut Rewriter, block: Block, stores: &[(Block, Value)]) {
        let region = rw.loops[rw.loops.loop_of(block)];
        let stays_if_true = region.contains(rw.src.edges(block)[0].target);
        let [stay, exit] = [!stays_if_true, stays_if_true].map(|side| rw.src.edges(block)[usize::from(side)]);
        let branch = *rw.src.terminator(block);
        rw.out.loc = branch.loc;
        let mut args = Vec::new();
        self.args(rw, &stay, &mut args);
        let after = rw.out.new_label();
        let staying = (label_of(stay.target), &args[..]);
        let condition = rw.get(branch.args[0]);
        if stays_if_true {
            rw.out.branch(condition, staying, (after, &[]));
        } else {
            rw.out.branch(condition, (after, &[]), staying);
        }
        if rw.out.enter(after, &mut args) {
            for &(_, store) in stores {
                rw.out.loc = rw.src[store].loc;
                rw.transfer(store);
            }
            rw.follow(self, &exit);
        }
    }

    /// The locations that `block` has parameters for.
    fn carried(&self, block: Block) -> Set {
        let facts = &self.plan.blocks[block.index()];
        facts.known_before & facts.wanted
    }

    fn load_before_loop(&mut self, rw: &mut Rewriter, index: usize) {
        let Location { site, ty, align_log2, .. } = self.plan.locations.all[index];
        let pointer = whole_address(rw, self.addresses, site.group, site.constant);
        self.held[index] = rw.out.load(ty, pointer, Access { align_log2, ..Access::default() });
    }
}

impl Hooks for Forward<'_> {
    fn inst(&mut self, rw: &mut Rewriter, value: Value) -> Result<Value> {
        let inst = rw.src[value];
        let (index, new) = match self.plan.roles[value.index()] {
            None => return Ok(rw.transfer(value)),
            Some(Role::RedundantLoad(index)) => return Ok(rw.out.bitcast(inst.ty, self.held[index])),
            Some(Role::DeadStore(index) | Role::SunkStore(index)) => (index, Value::NONE),
            Some(Role::Provides(index)) => (index, rw.transfer(value)),
        };
        self.held[index] = if inst.op == Opcode::Store { rw.get(inst.args[2]) } else { new };
        Ok(new)
    }

    fn args(&mut self, rw: &mut Rewriter, edge: &Edge, args: &mut Vec<Value>) {
        rw.live_args(edge, args);
        let carried = self.carried(edge.target);
        for index in members(carried & !self.plan.blocks[self.block.index()].known_after) {
            self.load_before_loop(rw, index);
        }
        args.extend(
            members(carried).map(|index| rw.out.bitcast(self.plan.locations.all[index].ty, self.held[index])),
        );
    }

    fn bind(&mut self, rw: &mut Rewriter, block: Block, values: &[Value]) {
        self.block = block;
        for (index, &value) in members(self.carried(block)).zip(rw.bind_live_params(block, values)) {
            self.held[index] = value;
        }
    }
}
