//! Runs a pass that inserts instructions while it carries some state along the linear edges.
//!
//! This is forward data-flow analysis. Blocks are visited in order, and when a back edge brings its header
//! something new, the loop is done again. States only grow, so that ends. Most loops take one or two rounds.

use wavesmith_mir::{Code, Inst, make_room, with_insertions};

/// Who starts a function, which decides what may be in flight at its first instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    Hardware,
    Caller,
}

pub trait Tracker {
    type State: Clone + Default;

    /// Adds to `into` whatever `from` has outstanding, and returns whether that changed it.
    fn merge(into: &mut Self::State, from: &Self::State) -> bool;

    /// Appends the block's instructions, with what they need, and leaves the state after them.
    fn block(&mut self, index: usize, state: &mut Self::State, insts: &[Inst], out: &mut Vec<Inst>);
}

pub fn run<T: Tracker>(code: &mut Code, tracker: &mut T) {
    let mut out = std::mem::take(&mut code.spare);
    make_room(&mut out, with_insertions(code.insts.len()));
    let mut entry_states = vec![T::State::default(); code.blocks.len()];
    let mut starts = vec![0; code.blocks.len() + 1];
    let mut state = T::State::default();
    let mut index = 0;
    while let Some(block) = code.blocks.get(index) {
        out.truncate(starts[index] as usize);
        state.clone_from(&entry_states[index]);
        tracker.block(index, &mut state, &code.insts[block.range()], &mut out);
        index += 1;
        starts[index] = out.len() as u32;
        for successor in block.linear_successors() {
            if T::merge(&mut entry_states[successor], &state) {
                index = index.min(successor);
            }
        }
    }
    for (block, bounds) in code.blocks.iter_mut().zip(starts.windows(2)) {
        block.start = bounds[0];
        block.end = bounds[1];
    }
    code.spare = std::mem::replace(&mut code.insts, out);
}
