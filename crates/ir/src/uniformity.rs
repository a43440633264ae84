//! Which values may differ between the lanes of a wave.
//!
//! Assumes a canonical body: blocks in reverse post-order, each loop one run of them with its back
//! edge last. The back end runs blocks in that order, and lanes that want a later block than other
//! lanes do wait there (Moll and Hack, "Partial Control-Flow Linearization"). Only where lanes wait
//! can they meet from different edges, so only there do parameters diverge. The analysis starts from
//! "all uniform" and sweeps until the back edges bring nothing new.
//!
//! A value that is uniform in a divergent loop is divergent after it, since lanes leave in different
//! iterations: [`Uniformity::is_divergent_at`] accounts for that.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::{Block, Body, Convention, Edge, Function, Inst, Lanes, LoopId, Loops, Opcode, Space, Value};

/// A chain of loop parameters can need one sweep for each link. After this many sweeps, every loop parameter
/// is taken to be divergent.
const MAX_SWEEPS: u32 = 12;

#[derive(Default)]
pub struct Uniformity {
    divergent: Vec<bool>,
    /// For each value, the last block of the innermost divergent loop around it, or `NONE`. It is empty if no loop
    /// is divergent.
    uniform_until: Vec<Block>,
    /// For each block, whether some lanes wait there while others run earlier blocks.
    waited_at: Vec<bool>,
    divergent_loops: Vec<bool>,
    /// For each loop, the last block of the innermost divergent loop that is or contains it.
    loop_until: Vec<Block>,
    /// The blocks at which lanes are waiting at this point of the sweep.
    waiting: BinaryHeap<Reverse<Block>>,
}

impl Uniformity {
    /// `body` stands in for the function's own, which a pass may have taken out.
    pub fn compute(&mut self, function: &Function, body: &Body, loops: &Loops) {
        self.divergent.clear();
        self.divergent.resize(body.insts.len(), false);
        self.uniform_until.clear();

        self.divergent_loops.clear();
        self.divergent_loops.resize(loops.len(), false);
        self.loop_until.resize(loops.len(), Block::NONE);
        for (value, param) in body.params(Block(0)).zip(&function.params) {
            self.divergent[value.index()] = function.convention != Convention::Kernel && !param.inreg;
        }
        let mut sweeps = 0;
        while self.sweep(body, loops) {
            sweeps += 1;
            if sweeps == MAX_SWEEPS {
                for value in loops.ids().flat_map(|id| body.params(loops[id].header)) {
                    self.divergent[value.index()] = true;
                }
            }
        }
    }

    /// Whether lanes may disagree on `value` where it is defined.
    #[inline]
    pub fn is_divergent(&self, value: Value) -> bool {
        self.divergent[value.index()]
    }

    /// Whether lanes may disagree on `value` when they use it in `block`.
    #[inline]
    pub fn is_divergent_at(&self, value: Value, block: Block) -> bool {
        self.divergent[value.index()] | self.has_left_loop(value, block)
    }

    /// Whether a use in `block` lies after a divergent loop that defines `value`.
    #[inline]
    pub fn has_left_loop(&self, value: Value, block: Block) -> bool {
        has_left_loop(&self.uniform_until, value, block)
    }

    /// Whether lanes may leave the loop in different iterations.
    #[inline]
    pub fn is_divergent_loop(&self, id: LoopId) -> bool {
        self.divergent_loops[id.index()]
    }

    /// Whether `block` ends in a branch on which lanes may disagree.
    #[inline]
    pub fn has_divergent_branch(&self, body: &Body, block: Block) -> bool {
        let last = body.terminator(block);
        matches!(last.op, Opcode::Branch | Opcode::Switch) && self.is_divergent_at(last.args[0], block)
    }

    /// Returns whether something changed that earlier blocks depend on.
    fn sweep(&mut self, body: &Body, loops: &Loops) -> bool {
        self.waited_at.clear();
        self.waited_at.resize(body.blocks.len(), false);
        self.waiting.clear();
        let mut changed = false;
        for block in body.block_ids() {
            if self.waiting.peek() == Some(&Reverse(block)) {
                self.waiting.pop();
            }
            if loops.is_header(block) && self.is_divergent_loop(loops.loop_of(block)) {
                // Lanes that left in earlier iterations already wait when the header runs.
                loops.exits(loops.loop_of(block)).for_each(|exit| self.wait_at(exit));
            }
            self.visit_values(body, loops, block);
            let splits = self.has_divergent_branch(body, block);
            let first_waiting = self.waiting.peek().map_or(Block::NONE, |&Reverse(next)| next);
            for edge in body.edges(block) {
                let mut id = loops.loop_of(block);
                while id.is_some() && !loops[id].contains(edge.target) {
                    if splits || first_waiting <= loops[id].last {
                        changed |= !std::mem::replace(&mut self.divergent_loops[id.index()], true);
                    }
                    id = loops[id].parent;
                }
                let backward = edge.target <= block;
                // The nearer side of a split goes on at once, unless others have waited longer.
                let farther = splits && body.edges(block).iter().any(|other| other.target < edge.target);
                if !backward && (farther || first_waiting < edge.target) {
                    self.wait_at(edge.target);
                }
                changed |= self.pass_arguments(body, edge, edge.target.max(block)) && backward;
            }
        }
        changed
    }

    /// Says whether a parameter has become divergent. The arguments count as used in `block`.
    #[inline]
    fn pass_arguments(&mut self, body: &Body, edge: &Edge, block: Block) -> bool {
        let divergent = &mut self.divergent[..];
        let mut changed = false;
        for (param, &arg) in (body.range(edge.target).start..).zip(body.edge_args(edge)) {
            if !divergent[param] && (divergent[arg.index()] || has_left_loop(&self.uniform_until, arg, block))
            {
                divergent[param] = true;
                changed = true;
            }
        }
        changed
    }

    fn wait_at(&mut self, block: Block) {
        if !std::mem::replace(&mut self.waited_at[block.index()], true) {
            self.waiting.push(Reverse(block));
        }
    }

    fn visit_values(&mut self, body: &Body, loops: &Loops, block: Block) {
        let id = loops.loop_of(block);
        if loops.is_header(block) {
            let outer = self.loop_until.get(loops[id].parent.index()).copied().unwrap_or(Block::NONE);
            self.loop_until[id.index()] = if self.is_divergent_loop(id) { loops[id].last } else { outer };
        }
        let until = self.loop_until.get(id.index()).copied().unwrap_or(Block::NONE);
        let range = body.range(block);
        // The terminator stands for the whole block.
        if until.is_some() && self.uniform_until.get(range.end - 1) != Some(&until) {
            self.uniform_until.resize(body.insts.len(), Block::NONE);
            for (own, inst) in self.uniform_until[range.clone()].iter_mut().zip(&body.insts[range]) {
                *own = if inst.op.is_positionless() { Block::NONE } else { until };
            }
        }
        if self.waited_at[block.index()] {
            self.divergent[body.range(block)][..body.params(block).len()].fill(true);
        }
        match &self.uniform_until[..] {
            [] => spread(body, block, &mut self.divergent, |_| false),
            until => spread(body, block, &mut self.divergent, |value| has_left_loop(until, value, block)),
        }
    }
}

#[inline]
fn has_left_loop(uniform_until: &[Block], value: Value, block: Block) -> bool {
    uniform_until.get(value.index()).is_some_and(|&until| block > until)
}

/// Carries divergence from operands to results within one block.
#[inline(never)]
fn spread(body: &Body, block: Block, divergent: &mut [bool], has_left_loop: impl Fn(Value) -> bool) {
    let range = body.range(block);
    let insts = &body.insts[..range.end];
    assert!(range.end <= divergent.len());
    for index in range {
        if divergent[index] {
            continue;
        }
        let inst = &insts[index];
        let diverges = |arg: Value| divergent.get(arg.index()) == Some(&true) || has_left_loop(arg);
        let [a, b, c] = inst.args;
        divergent[index] = match lanes(body, inst) {
            Lanes::Uniform => false,
            Lanes::Divergent => true,
            Lanes::Operands if inst.op.is_pooled() => body.operands(inst).iter().any(|&arg| diverges(arg)),
            Lanes::Operands => diverges(a) || diverges(b) || diverges(c),
        };
    }
}

#[inline(always)]
fn lanes(body: &Body, inst: &Inst) -> Lanes {
    match inst.op {
        // Each lane has its own private memory, at the same addresses.
        Opcode::Load if matches!(body[inst.args[0]].ty.space(), Space::PRIVATE | Space::FLAT) => {
            Lanes::Divergent
        }
        Opcode::Atomic | Opcode::CmpXchg | Opcode::Call | Opcode::CallIndirect | Opcode::InlineAsm => {
            Lanes::Divergent
        }
        // On gfx1250 the flat address holds the lane's number.
        Opcode::AddrSpaceCast if body[inst.args[0]].ty.space() == Space::PRIVATE => Lanes::Divergent,
        Opcode::Intrinsic if inst.intrinsic() == Some(crate::Intrinsic::ADDRSPACECAST_NONNULL) => {
            Lanes::Divergent
        }
        Opcode::DynAlloca => Lanes::Uniform,
        _ => inst.intrinsic().map_or(Lanes::Operands, |intrinsic| intrinsic.lanes()),
    }
}
