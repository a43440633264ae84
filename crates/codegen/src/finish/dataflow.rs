//! Runs a pass that inserts instructions while it carries some state along the linear edges.
//!
//! Blocks are visited in order. When a back edge brings its header something new, the loop is done
//! again. States only grow, so that ends, and most loops take one or two rounds.

use crate::mir::{Code, Inst};

pub trait Tracker {
    type State: Clone + Default;

    /// Adds to `into` whatever `from` has outstanding, and returns whether that changed it.
    fn merge(into: &mut Self::State, from: &Self::State) -> bool;

    /// Appends the block's instructions, with what they need, and leaves the state after them.
    fn block(&mut self, index: usize, state: &mut Self::State, insts: &[Inst], out: &mut Vec<Inst>);
}

pub fn run<T: Tracker>(code: &mut Code, tracker: &mut T) {
    let mut out = std::mem::take(&mut code.spare);
    let mut entries = vec![T::State::default(); code.blocks.len()];
    let mut starts = vec![0; code.blocks.len() + 1];
    let (mut index, mut state) = (0, T::State::default());
    while let Some(block) = code.blocks.get(index) {
        out.truncate(starts[index] as usize);
        state.clone_from(&entries[index]);
        tracker.block(index, &mut state, &code.insts[block.range()], &mut out);
        starts[index + 1] = out.len() as u32;
        let changed = block.linear_successors().filter(|&next| T::merge(&mut entries[next], &state));
        index = changed.fold(index + 1, usize::min);
    }
    for (block, ends) in code.blocks.iter_mut().zip(starts.windows(2)) {
        (block.start, block.end) = (ends[0], ends[1]);
    }
    code.spare = std::mem::replace(&mut code.insts, out);
}
