//! Carries values out of a loop that is unrolled though it has several exits.
//!
//! Each copy of such a loop may leave it, so a value that is used afterwards has several definitions. Every block
//! that is immediately dominated from within a loop that it is not in, a *gate*, gets a parameter for each such value
//! that dominates it and may still be used. This is loop-closed SSA form, made as the walk goes.

use wavesmith_ir::{Block, Edge, LoopId, Value};

use crate::env::{MAX_VECTOR_DWORDS, has_regular_elements};
use crate::rewrite::{Hooks, Rewriter};

/// A loop from which more values escape stays as it is, which bounds the time for each gate.
const MAX_ESCAPING: usize = 512;

#[derive(Default)]
pub struct Escapes {
    /// For each value, the last block that uses it.
    last_use: Vec<Block>,
    /// Each gate with each value that it gets a parameter for. It is sorted before the walk.
    params: Vec<(Block, Value)>,
}

impl Escapes {
    pub fn clear(&mut self) {
        self.last_use.clear();
        self.params.clear();
    }

    fn find_last_uses(&mut self, rw: &Rewriter) {
        let body = &rw.src;
        self.last_use.resize(body.insts.len(), Block(0));
        for block in body.block_ids() {
            let live = body.values(block).filter(|&value| rw.uses.is_live(value));
            let operands = live
                .flat_map(|value| body.operands(&body[value]))
                .chain(body.operands(body.terminator(block)));
            for used in operands.chain(body.edges(block).iter().flat_map(|edge| body.edge_args(edge))) {
                if used.is_some() {
                    self.last_use[used.index()] = block;
                }
            }
        }
    }

    /// Arranges for the loop's values to be carried out of it. False if they cannot be.
    pub fn close(&mut self, rw: &Rewriter, id: LoopId) -> bool {
        if self.last_use.is_empty() {
            self.find_last_uses(rw);
        }
        let body = &rw.src;
        let region = &rw.loops[id];
        let mut escaping = Vec::new();
        for block in (region.header.0..=region.last.0).map(Block) {
            let escapes = |value: &Value| {
                self.last_use[value.index()] > region.last
                    && rw.uses.is_live(*value)
                    && !body[*value].op.is_positionless()
            };
            escaping.extend(body.values(block).filter(escapes).map(|value| (block, value)));
        }
        let fits_param = |&(_, value): &(Block, Value)| {
            let ty = body[value].ty;
            !ty.is_vector() || has_regular_elements(ty) && ty.dwords() <= MAX_VECTOR_DWORDS && !ty.is_ptr()
        };
        if escaping.len() > MAX_ESCAPING || !escaping.iter().all(fits_param) {
            return false;
        }
        let end = escaping.iter().map(|&(_, value)| self.last_use[value.index()].0).max().unwrap_or(0);
        for gate in (region.last.0 + 1..=end).map(Block) {
            let around = rw.loops.loop_of(rw.dominators.idom(gate));
            if around.is_some() && !rw.loops[around].contains(gate) {
                let passes = |&&(block, value): &&(Block, Value)| {
                    gate <= self.last_use[value.index()] && rw.dominators.dominates(block, gate)
                };
                self.params.extend(escaping.iter().filter(passes).map(|&(_, value)| (gate, value)));
            }
        }
        true
    }

    pub fn finish(&mut self) {
        self.params.sort_unstable();
        self.params.dedup();
    }

    fn params_of(&self, block: Block) -> impl Iterator<Item = Value> {
        let first = self.params.partition_point(|&(gate, _)| gate < block);
        self.params[first..].iter().take_while(move |&&(gate, _)| gate == block).map(|&(_, value)| value)
    }
}

impl Hooks for Escapes {
    fn args(&mut self, rw: &mut Rewriter, edge: &Edge, args: &mut Vec<Value>) {
        rw.live_args(edge, args);
        args.extend(self.params_of(edge.target).map(|value| rw.get(value)));
    }

    fn bind(&mut self, rw: &mut Rewriter, block: Block, values: &[Value]) {
        for (value, &new) in self.params_of(block).zip(rw.bind_live_params(block, values)) {
            rw.set(value, new);
        }
    }
}
