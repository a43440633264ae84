//! Rotates and unrolls loops, and gives their counters ranges, in one walk.
//!
//! Assumes canonical control flow and scalar arithmetic. Only a loop with one exit, in its header or its last
//! block, is changed, or one that asks to be unrolled in full: see `escapes`. Afterwards such a loop tests at
//! the bottom, if its header was cheap to repeat.
//!
//! If every loop stays as it is, `ranges` mostly spares the walk.
//!
//! To unroll, the walk goes back over the loop's blocks once for each copy. It takes the exit from one copy
//! only, so the values that leave the loop need no repair. See `remainder` for an unknown trip count.
//!
//! To rotate, it writes the header, which must be pure, four times: as the guard, at the top of the body, as
//! the test at the bottom, and after the exit. Whatever a copy does not need is dead.

mod escapes;
mod induction;
mod plan;
mod ranges;
mod remainder;
mod shrinking;

use wavesmith_ir::{Block, Body, Inst, Loop, LoopId, Unroll, Value};
use wavesmith_ir_build::{Label, Lanes};
use wavesmith_support::Result;

use self::escapes::Escapes;
use self::induction::entry_edge;
pub use self::induction::step_of;
use self::plan::{Plan, Planner};
use self::ranges::{Counter, Ranges};
use crate::rewrite::{Hooks, Rewriter, Transfer, Treatment, label_of};

/// A loop that the walk is in.
struct Frame {
    id: LoopId,
    plan: Plan,
    /// How many copies have been finished.
    done: u64,
    /// The header in the output, if it stays a loop.
    header: Block,
    /// Where the back edge leads.
    top: Label,
    /// Where the guard and the bottom test of a rotated loop leave it.
    exit: Label,
}

/// Folds integer operations again. In a loop their operands gain ranges, or may be the same in every copy.
struct Refold;

impl Hooks for Refold {
    #[inline]
    fn treatment(&self, _: &Body, inst: &Inst) -> Treatment {
        if inst.ty.is_int() && inst.op.is_simple() {
            Treatment::Renumber
        } else if inst.ty.is_int() {
            Treatment::Fold
        } else {
            Treatment::Transfer
        }
    }

    #[inline]
    fn inst(&mut self, rw: &mut Rewriter, value: Value) -> Result<Value> {
        Ok(if rw.src[value].ty.is_int() { rw.copy(value) } else { rw.transfer(value) })
    }
}

#[derive(Default)]
pub struct LoopOptimizer {
    planner: Planner,
    escapes: Escapes,
    ranges: Ranges,
    /// The loops that the walk is in, outermost first.
    frames: Vec<Frame>,
    /// The loop that starts next is the remainder of the one that has just ended.
    is_remainder_next: bool,
    /// Whether the latest walk left loops within one that it unrolled away. Their counts may now be known.
    pub has_exposed_loops: bool,
}

impl LoopOptimizer {
    #[inline(never)]
    pub fn run(&mut self, rw: &mut Rewriter) -> Result<()> {
        rw.count_uses();
        self.escapes.clear();
        self.planner.summarize(rw, &mut self.escapes);
        self.escapes.finish();
        self.frames.clear();
        self.has_exposed_loops = false;
        if self.ranges.give_in_place(rw, &self.planner) {
            return Ok(());
        }
        rw.begin(&mut Transfer);
        let mut block = Block(0);
        while block.index() < rw.src.blocks.len() {
            let id = rw.loops.loop_of(block);
            if block == Block(0) || rw.out.is_reached(label_of(block)) {
                let is_new =
                    rw.loops.is_header(block) && self.frames.last().is_none_or(|frame| frame.id != id);
                if is_new && !self.start(rw, id)? {
                    block = Block(rw.loops[id].last.0 + 1);
                    continue;
                }
                if !is_new {
                    rw.enter(&mut self.escapes, label_of(block), block);
                }
                if self.frames.is_empty() {
                    rw.insts(&mut Transfer, block)?
                } else {
                    rw.insts(&mut Refold, block)?
                }
                self.leave(rw, block);
            }
            block = self.next_block(rw, block)?;
        }
        rw.finish()
    }

    /// Enters the first copy of the header. False if the guard shows that the loop never runs.
    fn start(&mut self, rw: &mut Rewriter, id: LoopId) -> Result<bool> {
        let region = rw.loops[id];
        let label = label_of(region.header);
        let entry = entry_edge(rw, region.header);
        let passes = self.planner.summary(id).test.and_then(|test| {
            let start = rw.get(rw.arg(&entry, test.counter));
            let bound = rw.get(test.bound);
            test.passes(&rw.out.body, start, bound)
        });
        let is_remainder = std::mem::take(&mut self.is_remainder_next);
        // Within a loop that is unrolled away, the count may be known by the next walk.
        let may_learn_count = self.frames.iter().any(|frame| matches!(frame.plan, Plan::Full { .. }));
        let mut plan = self.planner.plan(rw, id, passes);
        if is_remainder || may_learn_count && matches!(plan, Plan::WithRemainder { .. }) {
            plan = Plan::Keep { copies: 1, rotate: self.planner.may_rotate(rw, id) };
        }
        let mut frame = Frame { id, plan, done: 0, header: Block::NONE, top: label, exit: Label::NONE };
        if let Plan::Keep { copies, rotate } = plan {
            if rotate {
                frame.top = rw.out.new_label();
                frame.exit = rw.out.new_label();
                repeat_test(rw, &region, &frame)?;
                if !rw.out.is_reached(frame.top) {
                    leave_rotated(rw, &mut self.escapes, &region, &frame)?;
                    return Ok(false);
                }
            }
            frame.header = rw.enter_loop(&mut Transfer, frame.top, region.header);
            rw.out.loop_back(frame.top, if rotate || copies == 1 { frame.header } else { Block::NONE });
            self.bound_counters(rw, &frame, passes, copies, rotate);
        } else if let Plan::WithRemainder { copies } = plan {
            frame.top = rw.out.new_label();
            frame.exit = rw.out.new_label();
            self.test_for_room(rw, &frame, copies);
            if !rw.out.is_reached(frame.top) {
                self.go_to_remainder(rw, region.header, frame.exit);
                return self.start(rw, id);
            }
            frame.header = rw.enter_loop(&mut Transfer, frame.top, region.header);
            rw.out.loop_back(frame.top, frame.header);
            self.bound_counters(rw, &frame, None, copies, true);
        } else {
            rw.enter(&mut Transfer, label, region.header);
        }
        match plan {
            Plan::Full { .. } => self.has_exposed_loops |= self.planner.summary(id).is_complex,
            Plan::Keep { copies: 1, .. } if !is_remainder => {}
            // A later walk must not unroll it further.
            _ => rw.out.body.blocks[frame.header.index()].unroll = Unroll::Never,
        }
        self.frames.push(frame);
        Ok(true)
    }

    /// Goes from the header to the top of the unrolled loop if all its copies will run, and else to its exit.
    fn test_for_room(&self, rw: &mut Rewriter, frame: &Frame, copies: u64) {
        let header = rw.loops[frame.id].header;
        let summary = self.planner.summary(frame.id);
        if let Some(test) = summary.test
            && rw.enter(&mut Transfer, label_of(header), header)
        {
            let params = new_params(rw, header);
            rw.out.loc = rw.src.terminator(summary.exiting).loc;
            test.branch_on_room(rw, copies, &params, frame.top, frame.exit);
        }
    }

    /// Leads the exit of an unrolled loop to its header again. False if nothing takes that exit.
    fn go_to_remainder(&mut self, rw: &mut Rewriter, header: Block, exit: Label) -> bool {
        self.is_remainder_next = rw.enter(&mut Transfer, exit, header);
        if self.is_remainder_next {
            let params = new_params(rw, header);
            rw.out.jump(label_of(header), &params);
        }
        self.is_remainder_next
    }

    /// Gives each counter of the new header its range.
    fn bound_counters(
        &self,
        rw: &mut Rewriter,
        frame: &Frame,
        passes: Option<u64>,
        copies: u64,
        rotate: bool,
    ) {
        let header = rw.loops[frame.id].header;
        let summary = self.planner.summary(frame.id);
        let entry = entry_edge(rw, header);
        shrinking::bound_shrinking(rw, header);
        for param in rw.src.params(header) {
            let Some(counter) = Counter::of(rw, header, param) else { continue };
            let new = rw.get(param);
            let start = rw.get(rw.arg(&entry, param));
            let bound = summary.test.map_or(Value::NONE, |test| rw.get(test.bound));
            let [start, bound] = [start, bound].map(|value| rw.out.body.facts(value));
            rw.out.assume(new, counter.facts(summary, start, bound, passes, copies, rotate));
            rw.set(param, new);
        }
    }

    /// Writes the terminator of `block`. An exit test whose outcome the plan knows becomes a jump.
    fn leave(&mut self, rw: &mut Rewriter, block: Block) {
        let frame = self.frames.last().filter(|frame| self.planner.summary(frame.id).exiting == block);
        let Some(frame) = frame else { return rw.leave(&mut self.escapes, block) };
        let region = rw.loops[frame.id];
        match frame.plan {
            Plan::Full { passes } if frame.done < passes && self.planner.summary(frame.id).may_end_early => {
                rw.leave(&mut self.escapes, block)
            }
            Plan::Full { passes } => follow_side(rw, &mut self.escapes, &region, block, frame.done < passes),
            Plan::Keep { copies, rotate } if rotate || frame.done + 1 < copies => {
                follow_side(rw, &mut self.escapes, &region, block, true)
            }
            Plan::WithRemainder { .. } => follow_side(rw, &mut self.escapes, &region, block, true),
            Plan::Keep { .. } => rw.leave(&mut self.escapes, block),
        }
    }

    /// The block to write after `block`: the next one, or the header again for another copy.
    fn next_block(&mut self, rw: &mut Rewriter, block: Block) -> Result<Block> {
        let following = Block(block.0 + 1);
        let Some(frame) = self.frames.last_mut().filter(|frame| rw.loops[frame.id].last == block) else {
            return Ok(following);
        };
        let region = rw.loops[frame.id];
        let goes_on = rw.out.is_reached(label_of(region.header));
        frame.done += 1;
        match frame.plan {
            Plan::Keep { copies, rotate: true } if frame.done == copies || !goes_on => {
                repeat_test(rw, &region, frame)?;
                leave_rotated(rw, &mut self.escapes, &region, frame)?;
            }
            Plan::WithRemainder { copies } if frame.done == copies || !goes_on => {
                let frame = self.frames.pop().expect("it was the last frame");
                self.test_for_room(rw, &frame, copies);
                return Ok(if self.go_to_remainder(rw, region.header, frame.exit) {
                    region.header
                } else {
                    following
                });
            }
            _ if goes_on => {
                if frame.plan == (Plan::Keep { copies: frame.done + 1, rotate: false }) {
                    rw.out.loop_back(frame.top, frame.header);
                }
                return Ok(region.header);
            }
            _ => rw.out.loop_back(frame.top, Block::NONE),
        }
        self.frames.pop();
        Ok(following)
    }
}

/// Ends `block` with the side of its branch that stays in the loop, or the one that leaves.
fn follow_side(rw: &mut Rewriter, escapes: &mut Escapes, region: &Loop, block: Block, stays: bool) {
    let edges = rw.src.edges(block);
    let edge = edges[usize::from(region.contains(edges[0].target) != stays)];
    rw.out.loc = rw.src.terminator(block).loc;
    rw.follow(escapes, &edge);
}

/// What the live parameters of `header` stand for in the copy that is being written.
fn new_params(rw: &mut Rewriter, header: Block) -> Lanes {
    let mut params: Lanes = rw.live_params(header).collect();
    params.iter_mut().for_each(|param| *param = rw.get(*param));
    params
}

/// Writes the header as a test that passes its parameters to the top of the loop or to the exit.
fn repeat_test(rw: &mut Rewriter, region: &Loop, frame: &Frame) -> Result<()> {
    if !rw.enter(&mut Transfer, label_of(region.header), region.header) {
        return Ok(());
    }
    rw.insts(&mut Refold, region.header)?;
    let params = new_params(rw, region.header);
    let condition = rw.get(rw.src.terminator(region.header).args[0]);
    let sides = [0, 1].map(|side| {
        if region.contains(rw.src.edges(region.header)[side].target) { frame.top } else { frame.exit }
    });
    rw.out.loc = rw.src.terminator(region.header).loc;
    rw.out.branch(condition, (sides[0], &params), (sides[1], &params));
    Ok(())
}

fn leave_rotated(rw: &mut Rewriter, escapes: &mut Escapes, region: &Loop, frame: &Frame) -> Result<()> {
    if rw.enter(&mut Transfer, frame.exit, region.header) {
        rw.insts(&mut Refold, region.header)?;
        follow_side(rw, escapes, region, region.header, false);
    }
    Ok(())
}
