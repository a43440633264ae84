//! Conditionals and loops in the middle of a block. Values leave them through variables.

use wavesmith_ir::{Block, Value};

use super::state::FunctionBuilder;

impl FunctionBuilder {
    /// The block that was open before conditionals and loops split it, if `block` is one of its later
    /// parts. Otherwise `block` itself.
    #[inline]
    pub fn origin_of(&self, block: Block) -> Block {
        let origin = self.state.blocks[block.index()].origin;
        if origin.is_some() { origin } else { block }
    }

    /// A further part of the open block.
    fn new_part(&mut self) -> Block {
        let part = self.new_block();
        self.state.blocks[part.index()].origin = self.origin_of(self.state.current);
        part
    }

    fn seal_and_begin(&mut self, block: Block) {
        self.seal(block);
        self.begin_block(block);
    }

    /// Runs what `then` builds only where `condition` holds. `then` must leave a block open.
    pub fn if_then(&mut self, condition: Value, then: impl FnOnce(&mut Self)) {
        let inside = self.new_part();
        let join = self.new_part();
        self.branch(condition, (inside, &[]), (join, &[]));
        self.seal_and_begin(inside);
        then(self);
        self.jump(join, &[]);
        self.seal_and_begin(join);
    }

    /// Runs what `step` builds once, and again while the condition that it gives holds.
    pub fn do_while(&mut self, step: impl FnOnce(&mut Self) -> Value) {
        let header = self.new_part();
        let exit = self.new_part();
        self.jump(header, &[]);
        self.begin_block(header);
        let goes_on = step(self);
        self.branch(goes_on, (header, &[]), (exit, &[]));
        self.seal(header);
        self.seal_and_begin(exit);
    }
}
