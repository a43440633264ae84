//! Plans how one wave runs a function whose lanes branch apart.
//!
//! Assumes a canonical body. The wave runs blocks in their order. Lanes that want a later block than
//! other lanes do are parked in that block's mask, and the wave goes to the first block where any
//! wait; with none waiting before its target, a branch is an ordinary jump. This is partial
//! linearisation (Moll and Hack, PLDI 2018), so it takes any reducible graph, clones nothing and leaves
//! uniform branches alone. The plan says what each block does to `exec` and to the masks, and
//! guarantees that a block with no lanes is skipped.
//!
//! A mask *covers* when it already holds every lane that can still reach its block. Parking in it is
//! then free, which is what makes an `if` or a loop with one exit cost one save and one restore.

mod waiting;

use smallvec::SmallVec;
use wavesmith_ir::{Block, Body, LoopId, Loops, Opcode, Uniformity};
use wavesmith_mir::refill;

use self::waiting::Waiting;

/// Indexes [`Flow::arrivals`].
pub type ArrivalId = usize;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Action {
    /// The block's mask becomes empty.
    Clear(Block),
    /// The active lanes become the block's mask if they are the `first` to wait for it, and otherwise join it.
    Park { at: Block, first: bool },
    /// `exec` becomes empty.
    Deactivate,
    /// `exec` becomes the block's mask.
    Resume(Block),
    /// `exec` gains the block's mask.
    Join(Block),
}

/// What a divergent branch does with the lanes for its farther target.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Saving {
    /// Their mask covers already, or they need none.
    Nothing,
    /// All the active lanes are parked, since the others will get there too.
    All { first: bool },
    /// Only the lanes for that target are parked.
    Leaving { first: bool },
}

/// An edge of the linear graph.
#[derive(Clone, Debug)]
pub struct Arrival {
    pub target: Block,
    /// Carried out before the branch.
    pub actions: SmallVec<[Action; 2]>,
    waiting: Waiting,
    /// Where the active lanes want to go, or `NONE` if there are none.
    bound_for: Block,
    /// Whether some lane is sure to be active.
    has_lanes: bool,
    /// The previous arrival at the same target.
    earlier: Option<ArrivalId>,
}

#[derive(Clone, Copy, Debug, Default)]
pub enum Exit {
    /// The wave never gets to this block.
    #[default]
    Absent,
    Jump(ArrivalId),
    /// The arrivals for a true and a false condition.
    Uniform([ArrivalId; 2]),
    /// The lanes for the nearer target stay active and go on by `then`. The others wait for `far`.
    Split {
        /// Whether the lanes that stay are those in which the condition fails.
        keeps_false: bool,
        far: Block,
        saving: Saving,
        then: ArrivalId,
    },
}

#[derive(Clone, Debug, Default)]
pub struct BlockPlan {
    /// Carried out when the wave comes from an earlier block.
    pub entry: SmallVec<[Action; 2]>,
    /// Taken when the block has no lanes.
    pub skip: Option<ArrivalId>,
    /// Carried out before the branch of a loop's preheader.
    pub before_loop: SmallVec<[Action; 2]>,
    pub exit: Exit,
    /// Taken by a split latch once no lane goes round again.
    pub loop_done: Option<ArrivalId>,
    /// Whether lanes from different edges meet here.
    pub gathers: bool,
    /// Whether every lane passes it exactly once, or has ended before.
    pub is_passed_by_all: bool,
    /// Whether every lane that has not ended is active here.
    pub is_alone: bool,
}

#[derive(Default)]
pub struct Flow {
    /// One for each block, and a last one for the exit, where every return goes.
    pub blocks: Vec<BlockPlan>,
    pub arrivals: Vec<Arrival>,
    /// For each block, the latest of the forward arrivals at it.
    last_arrival: Vec<Option<ArrivalId>>,
    /// For each block, the first later block that no path from it jumps over. That closes the region which it opens.
    closes: Vec<Block>,
    /// The exit of a kernel or a shader, which needs no mask since lanes end there. In a function it is `NONE`.
    maskless: Block,
}

impl Flow {
    pub fn exit_block(&self) -> Block {
        Block::new(self.blocks.len() - 1)
    }

    /// Where an edge to `target` really goes. In a kernel or a shader, a block that only returns stands for the exit.
    pub fn resolve(&self, body: &Body, target: Block) -> Block {
        let only_returns = || {
            let last = body.terminator(target);
            (last.op == Opcode::Unreachable || last.op == Opcode::Return && body.operands(last).is_empty())
                && body.values(target).rev().skip(1).all(|value| body[value].op.is_positionless())
        };
        if self.maskless.is_some() && only_returns() { self.maskless } else { target }
    }

    pub fn plan(&mut self, body: &Body, loops: &Loops, uniformity: &Uniformity, is_entry: bool) {
        let exit = Block::new(body.blocks.len());
        self.maskless = if is_entry { exit } else { Block::NONE };
        refill(&mut self.blocks, exit.index() + 1, BlockPlan::default());
        refill(&mut self.last_arrival, exit.index() + 1, None);
        self.arrivals.clear();
        self.find_closers(body, loops);
        self.arrive(Block(0), Waiting::default(), true);
        let mut farthest = Block(0);
        for block in body.block_ids() {
            if self.last_arrival[block.index()].is_none() {
                continue;
            }
            self.blocks[block.index()].is_passed_by_all = farthest <= block && loops.loop_of(block).is_none();
            farthest = self.targets(body, block).filter(|&target| target != exit).fold(farthest, Block::max);
            let (waiting, has_lanes) = self.enter(block);
            self.blocks[block.index()].is_alone = waiting.first() >= exit;
            if !has_lanes && waiting.first().is_some() {
                self.blocks[block.index()].skip = Some(self.arrive(Block::NONE, waiting.clone(), false));
            }
            self.blocks[block.index()].exit = self.leave(body, loops, uniformity, block, waiting);
        }
        self.enter(exit);
    }

    fn targets(&self, body: &Body, block: Block) -> impl Iterator<Item = Block> {
        body.edges(block).iter().map(|edge| self.resolve(body, edge.target))
    }

    fn loop_exits(&self, body: &Body, loops: &Loops, id: LoopId) -> impl Iterator<Item = Block> {
        loops.exits(id).map(|target| self.resolve(body, target))
    }

    /// Fills [`Self::closes`], from the last block back.
    fn find_closers(&mut self, body: &Body, loops: &Loops) {
        let exit = self.exit_block();
        refill(&mut self.closes, exit.index(), exit);
        for block in body.block_ids().rev() {
            // Lanes that go round again may leave by any of the loop's exits.
            let first = body.edges(block).iter().map(|edge| edge.target).fold(block, Block::min);
            debug_assert!(first == block || loops.is_header(first));
            let again = (first < block).then(|| self.loop_exits(body, loops, loops.loop_of(first)));
            let farthest = self.targets(body, block).chain(again.into_iter().flatten()).max().unwrap_or(exit);
            let mut end = farthest.max(Block(block.0 + 1));
            let mut inner = Block(block.0 + 1);
            while inner < end {
                // A block that stands for the exit is never run, so it leads nowhere.
                let absent = self.resolve(body, inner) != inner;
                inner = if absent { Block(inner.0 + 1) } else { self.closes[inner.index()] };
                end = end.max(inner);
            }
            self.closes[block.index()] = end;
        }
    }

    /// Adds the linear edge that a wave takes when its active lanes are bound for a block.
    fn arrive(&mut self, bound_for: Block, waiting: Waiting, has_lanes: bool) -> ArrivalId {
        let target = waiting.first().min(bound_for).min(self.exit_block());
        let earlier = self.last_arrival[target.index()].replace(self.arrivals.len());
        self.arrivals.push(Arrival {
            target,
            actions: SmallVec::new(),
            waiting,
            bound_for,
            has_lanes,
            earlier,
        });
        self.arrivals.len() - 1
    }

    /// Adds the linear edge for an edge of the function. A back edge changes no mask, since the loop's preheader has
    /// prepared every mask that the loop parks lanes in.
    fn arrive_by(&mut self, from: Block, to: Block, waiting: Waiting, has_lanes: bool) -> ArrivalId {
        if to > from {
            return self.arrive(to, waiting, has_lanes);
        }
        let actions = SmallVec::new();
        self.arrivals.push(Arrival { target: to, actions, waiting, bound_for: to, has_lanes, earlier: None });
        self.arrivals.len() - 1
    }

    /// Notes that the active lanes wait for `at`. Returns the action for that, if one is needed.
    fn park(&self, waiting: &mut Waiting, at: Block) -> Option<Action> {
        if waiting.covers(at) {
            return None;
        }
        let first = !waiting.has(at);
        waiting.set(at, at == self.maskless);
        (at != self.maskless).then_some(Action::Park { at, first })
    }

    /// Reconciles the arrivals at `block`. Returns who still waits, and whether `block` surely has lanes.
    fn enter(&mut self, block: Block) -> (Waiting, bool) {
        let last = self.last_arrival[block.index()];
        let ids: SmallVec<[ArrivalId; 4]> =
            std::iter::successors(last, |&id| self.arrivals[id].earlier).collect();
        if block == self.maskless || ids.is_empty() {
            return (Waiting::default(), true);
        }
        // The lanes of one destination may stay in `exec` along the edges, to be dealt with here once.
        let carried = ids.iter().map(|&id| self.arrivals[id].bound_for).min().unwrap_or(Block::NONE);
        let mut has_lanes = true;
        let mut paths = SmallVec::<[Waiting; 2]>::new();
        for &id in &ids {
            let Arrival { bound_for, .. } = self.arrivals[id];
            let mut waiting = std::mem::take(&mut self.arrivals[id].waiting);
            if bound_for.is_some() && bound_for != carried {
                let parking = self.park(&mut waiting, bound_for);
                self.arrivals[id].actions.extend(parking.into_iter().chain([Action::Deactivate]));
            }
            has_lanes &= waiting.covers(block) || bound_for == block && self.arrivals[id].has_lanes;
            paths.push(waiting);
        }
        // A mask that only some of the paths have is cleared on the others.
        let mut merged = paths[0].clone();
        paths[1..].iter().for_each(|path| merged.join(path));
        for (&id, path) in ids.iter().zip(&paths) {
            for at in merged.missing_from(path).into_iter().filter(|&at| at != self.maskless) {
                self.arrivals[id].actions.push(Action::Clear(at));
                merged.set(at, false);
            }
        }
        let gathers = merged.first() == block;
        let mut entry = SmallVec::new();
        if gathers {
            merged.remove_first();
            if carried == block {
                entry.push(Action::Join(block));
            } else {
                if carried.is_some() {
                    entry.extend(self.park(&mut merged, carried));
                }
                entry.push(Action::Resume(block));
            }
        }
        let plan = &mut self.blocks[block.index()];
        plan.entry = entry;
        plan.gathers = gathers;
        (merged, has_lanes)
    }

    /// Plans the branch at the end of `block`.
    fn leave(
        &mut self,
        body: &Body,
        loops: &Loops,
        uniformity: &Uniformity,
        block: Block,
        mut waiting: Waiting,
    ) -> Exit {
        let targets: SmallVec<[Block; 2]> = self.targets(body, block).collect();
        match targets[..] {
            [] => Exit::Jump(self.arrive(self.exit_block(), waiting, true)),
            [yes, no] if yes != no && !uniformity.has_divergent_branch(body, block) => Exit::Uniform([
                self.arrive_by(block, yes, waiting.clone(), true),
                self.arrive_by(block, no, waiting, true),
            ]),
            [yes, no] if yes != no => {
                let near = yes.min(no);
                let far = yes.max(no);
                let first = !waiting.has(far);
                let saving = if far == self.maskless || waiting.covers(far) {
                    Saving::Nothing
                } else if near > block && self.closes[block.index()] == far && waiting.first() >= far {
                    Saving::All { first }
                } else {
                    Saving::Leaving { first }
                };
                waiting.set(far, !matches!(saving, Saving::Leaving { .. }));
                if near <= block {
                    self.blocks[block.index()].loop_done =
                        Some(self.arrive(Block::NONE, waiting.clone(), false));
                }
                let then = self.arrive_by(block, near, waiting, false);
                Exit::Split { keeps_false: no < yes, far, saving, then }
            }
            [to, ..] => {
                let enters_loop = to > block && to < self.exit_block() && loops.is_header(to);
                if enters_loop && uniformity.is_divergent_loop(loops.loop_of(to)) {
                    let exits = self.loop_exits(body, loops, loops.loop_of(to)).collect();
                    self.prepare_loop(block, exits, &mut waiting);
                }
                Exit::Jump(self.arrive_by(block, to, waiting, true))
            }
        }
    }

    /// Gives every exit of a divergent loop a mask that the iterations add to.
    fn prepare_loop(&mut self, preheader: Block, mut exits: SmallVec<[Block; 4]>, waiting: &mut Waiting) {
        exits.sort_unstable();
        exits.dedup();
        let mut actions = SmallVec::new();
        for &exit in &exits {
            if exit == self.maskless || exits.len() == 1 && waiting.first() >= exit {
                actions.extend(self.park(waiting, exit));
                waiting.set(exit, true);
            } else if !waiting.has(exit) {
                actions.push(Action::Clear(exit));
                waiting.set(exit, false);
            }
        }
        self.blocks[preheader.index()].before_loop = actions;
    }
}
