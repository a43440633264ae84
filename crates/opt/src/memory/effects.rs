//! The few instructions that the analyses of memory look at, so that each need not scan the whole body.

use wavesmith_ir::{Block, Body, Value};

/// The accesses and calls of a body, in block order.
#[derive(Default)]
pub struct Effects {
    values: Vec<Value>,
    /// Where each block's values start, and after the last block their count.
    starts: Vec<u32>,
}

impl Effects {
    pub fn find(&mut self, body: &Body) {
        self.values.clear();
        self.starts.clear();
        self.starts.push(0);
        for block in body.block_ids() {
            for (value, inst) in body.insts_of(block) {
                if !inst.op.is_simple() && (inst.op.has_access() || inst.op.is_call()) {
                    self.values.push(value);
                }
            }
            self.starts.push(self.values.len() as u32);
        }
    }

    /// The position of the block's first value among all.
    #[inline]
    pub fn start_of(&self, block: Block) -> u32 {
        self.starts[block.index()]
    }

    #[inline]
    pub fn of(&self, block: Block) -> &[Value] {
        &self.values[self.starts[block.index()] as usize..self.starts[block.index() + 1] as usize]
    }
}
