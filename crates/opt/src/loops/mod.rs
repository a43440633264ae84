//! Rotates and unrolls loops, and gives their counters ranges, in one walk.
//!
//! Only a loop with one exit, in its header or its last block, is changed. The walk goes back over
//! its blocks once for each copy, and takes the exit from one place only, so the values that leave the
//! loop need no repair. A loop is rotated by repeating its header, which must be pure: as the guard,
//! at the top of the body, as the test at the bottom, and after the exit.

mod induction;

use induction::{Test, counter_facts, entry_edge, step_of};
use wavesmith_ir::{Block, Facts, Flags, Loop, LoopId, Opcode, Unroll, Value};
use wavesmith_ir_build::{Label, Lanes};
use wavesmith_support::Result;

use crate::rewrite::{Hooks, Rewriter, Transfer, label_of};
use wavesmith_ir_build::cost;

/// Limits on the size of a loop after unrolling, in instructions.
const FULL_SIZE: u64 = 400;
const PARTIAL_SIZE: u64 = 160;
const REQUESTED_SIZE: u64 = 16_000;
const MAX_PARTIAL_COPIES: u64 = 32;
const MAX_REPEATED_HEADER: u32 = 12;

#[derive(Clone, Copy, Default)]
struct Summary {
    /// The source of the only exit, if that is the header or the last block.
    exiting: Block,
    exits: u32,
    test: Option<Test>,
    /// Of one iteration, once inner loops are unrolled.
    size: u64,
    /// Whether it will still hold a loop, a call or inline assembly.
    is_complex: bool,
    indexes_alloca: bool,
    /// Whether a branch other than an exit depends on nothing but counters.
    has_folding_branch: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Plan {
    /// The test passes this many times.
    Full(u64),
    Keep {
        copies: u64,
        rotate: bool,
    },
}

/// A loop that the walk is in.
struct Frame {
    id: LoopId,
    plan: Plan,
    /// How many copies have been finished.
    done: u64,
    header: Block,
    /// Of a rotated loop: the top of its body, and its exit.
    top: Label,
    exit: Label,
}

/// Within a loop, integers gain ranges and may be the same in every copy.
struct Refold;

impl Hooks for Refold {
    #[inline]
    fn inst(&mut self, rw: &mut Rewriter, value: Value) -> Result<Value> {
        Ok(if rw.src[value].ty.is_int() { rw.copy(value) } else { rw.transfer(value) })
    }
}

#[derive(Default)]
pub struct LoopOptimizer {
    summaries: Vec<Summary>,
    frames: Vec<Frame>,
    block_of: Vec<Block>,
    /// Whether a value is arithmetic on counters and constants, which unrolling folds away.
    folds: Vec<bool>,
}

impl LoopOptimizer {
    pub fn run(&mut self, rw: &mut Rewriter) -> Result<()> {
        rw.count_uses();
        self.summarize(rw);
        self.frames.clear();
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
                    rw.enter(&mut Transfer, label_of(block), block);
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

    fn summarize(&mut self, rw: &Rewriter) {
        let body = &rw.src;
        self.summaries.clear();
        self.summaries.resize(rw.loops.len(), Summary::default());
        self.block_of.clear();
        self.block_of.resize(body.insts.len(), Block(0));
        self.folds.clear();
        self.folds.resize(body.insts.len(), false);
        for block in body.block_ids().filter(|&block| rw.loops.loop_of(block).is_some()) {
            self.measure(rw, block);
            for edge in body.edges(block) {
                let mut id = rw.loops.loop_of(block);
                let innermost = id;
                while id.is_some() && !rw.loops[id].contains(edge.target) {
                    let region = &rw.loops[id];
                    let summary = &mut self.summaries[id.index()];
                    summary.exits += 1;
                    let is_simple = summary.exits == 1
                        && id == innermost
                        && (block == region.header || block == region.last);
                    summary.exiting = if is_simple { block } else { Block::NONE };
                    id = region.parent;
                }
            }
        }
        for id in rw.loops.ids().rev() {
            let region = &rw.loops[id];
            let exiting = self.summaries[id.index()].exiting;
            let is_outside = |value: Value| {
                body[value].op.is_positionless() || !region.contains(self.block_of[value.index()])
            };
            let test = exiting.is_some().then(|| Test::find(rw, region, exiting, is_outside)).flatten();
            self.summaries[id.index()].test = test;
            if region.parent.is_some() {
                let passes = test.and_then(|test| {
                    let start = body.constant(rw.arg(&entry_edge(rw, region.header), test.counter))?;
                    test.passes(body[test.counter].ty.bits(), start, body.constant(test.bound)?)
                });
                let inner = self.summaries[id.index()];
                let plan = self.plan(rw, id, passes);
                let outer = &mut self.summaries[region.parent.index()];
                let (Plan::Full(passes) | Plan::Keep { copies: passes, .. }) = plan;
                let copies = passes + u64::from(plan == Plan::Full(passes) && exiting == region.last);
                outer.size += inner.size * copies;
                outer.is_complex |= inner.is_complex || plan != Plan::Full(passes);
                outer.indexes_alloca |= inner.indexes_alloca;
            }
        }
    }

    fn measure(&mut self, rw: &Rewriter, block: Block) {
        use Opcode::*;
        let summary = &mut self.summaries[rw.loops.loop_of(block).index()];
        for value in rw.src.values(block).filter(|&value| rw.uses.is_live(value)) {
            let inst = &rw.src[value];
            self.block_of[value.index()] = block;
            let folds = |index: usize| {
                let arg = inst.args[index];
                arg.is_none() || self.folds[arg.index()] || rw.src[arg].op == Const
            };
            let is_folded = match inst.op {
                Param => rw.loops.is_header(block) && step_of(rw, block, value).is_some(),
                Branch => folds(0),
                SExt | ZExt => inst.ty.bits() == 64 && folds(0),
                op => {
                    (op.is_integer_arithmetic() || matches!(op, PtrAdd | ICmp | Select))
                        && folds(0)
                        && folds(1)
                }
            };
            // Address arithmetic mostly ends up in the offsets of accesses.
            let is_address = match inst.op {
                PtrAdd => true,
                Add => folds(0) || folds(1),
                SExt | ZExt | Shl | Mul => inst.ty.bits() == 64,
                _ => false,
            };
            let is_fused = inst.op == FMul && inst.flags.contains(Flags::CONTRACT);
            self.folds[value.index()] = is_folded;
            summary.size += if is_folded || is_address || is_fused { 0 } else { cost::size(inst).into() };
            summary.has_folding_branch |= inst.op == Branch
                && is_folded
                && rw
                    .src
                    .edges(block)
                    .iter()
                    .all(|edge| rw.loops.depth(edge.target) >= rw.loops.depth(block));
            summary.is_complex |= matches!(inst.op, Call | CallIndirect | InlineAsm);
            summary.indexes_alloca |= inst.op == PtrAdd
                && rw.src[inst.args[0]].op == Alloca
                && !rw.src[inst.args[1]].op.is_positionless();
        }
    }

    fn plan(&self, rw: &Rewriter, id: LoopId, passes: Option<u64>) -> Plan {
        let region = &rw.loops[id];
        let summary = &self.summaries[id.index()];
        let tests_first = summary.exiting == region.header && region.header != region.last;
        let is_repeatable = || {
            let mut live = rw.interior(region.header).map(Value).filter(|&value| rw.uses.is_live(value));
            let size = live.try_fold(0, |sum, value| Some(sum + cost::of_speculating(&rw.src[value])?));
            size.is_some_and(|size| size <= MAX_REPEATED_HEADER)
        };
        let rotate = tests_first && is_repeatable();
        let Some(passes) = passes.filter(|&passes| passes < u64::from(u32::MAX)) else {
            return Plan::Keep { copies: 1, rotate };
        };
        let trips = passes + u64::from(!tests_first);
        let size = summary.size.max(1);
        let (full_size, most_copies) = match rw.src.blocks[region.header.index()].unroll {
            Unroll::Never => (0, 1),
            Unroll::Full => (REQUESTED_SIZE, 1),
            Unroll::Times(times) if u64::from(times) >= trips => (REQUESTED_SIZE, 1),
            Unroll::Times(times) => (0, u64::from(times).min(REQUESTED_SIZE / size)),
            Unroll::Auto if summary.is_complex => (FULL_SIZE / 2, 1),
            Unroll::Auto => (
                FULL_SIZE
                    * if summary.indexes_alloca { 4 } else { 1 + u64::from(summary.has_folding_branch) },
                (PARTIAL_SIZE / size).min(MAX_PARTIAL_COPIES),
            ),
        };
        if trips <= 1 || trips.saturating_mul(size) <= full_size {
            return Plan::Full(passes);
        }
        let copies =
            (1..=most_copies).rev().find(|&copies| trips.is_multiple_of(copies) && (rotate || !tests_first));
        Plan::Keep { copies: copies.unwrap_or(1), rotate }
    }

    /// Enters the first copy of the header. False if the guard shows that the loop never runs.
    fn start(&mut self, rw: &mut Rewriter, id: LoopId) -> Result<bool> {
        let region = rw.loops[id];
        let label = label_of(region.header);
        let entry = entry_edge(rw, region.header);
        let passes = self.summaries[id.index()].test.and_then(|test| {
            let start = rw.get(rw.arg(&entry, test.counter));
            let bound = rw.get(test.bound);
            test.passes(rw.out.ty(start).bits(), rw.out.constant(start)?, rw.out.constant(bound)?)
        });
        let plan = self.plan(rw, id, passes);
        let mut frame = Frame { id, plan, done: 0, header: Block::NONE, top: label, exit: Label::NONE };
        if let Plan::Keep { copies, rotate } = plan {
            if rotate {
                frame.top = rw.out.new_label();
                frame.exit = rw.out.new_label();
                repeat_test(rw, &region, &frame)?;
                if !rw.out.is_reached(frame.top) {
                    return leave_rotated(rw, &region, &frame).map(|()| false);
                }
            }
            frame.header = rw.enter_loop(&mut Transfer, frame.top, region.header);
            rw.out.loop_back(frame.top, if rotate || copies == 1 { frame.header } else { Block::NONE });
            self.bound_counters(rw, &frame, passes, copies, rotate);
        } else {
            rw.enter(&mut Transfer, label, region.header);
        }
        self.frames.push(frame);
        Ok(true)
    }

    fn bound_counters(
        &self,
        rw: &mut Rewriter,
        frame: &Frame,
        passes: Option<u64>,
        copies: u64,
        rotate: bool,
    ) {
        let header = rw.loops[frame.id].header;
        let summary = &self.summaries[frame.id.index()];
        let entry = entry_edge(rw, header);
        let steps = passes.map(|passes| passes.saturating_sub(rotate.into()) / copies);
        for param in rw.src.params(header) {
            let Some((step, flags)) = step_of(rw, header, param).filter(|_| rw.uses.is_live(param)) else {
                continue;
            };
            let new = rw.get(param);
            let start = rw.get(rw.arg(&entry, param));
            let bits = rw.out.ty(new).bits();
            let start = rw.out.facts(start);
            let mut facts = counter_facts(bits, start, i128::from(step) * i128::from(copies), steps, flags);
            if let Some(test) = summary.test.filter(|test| test.counter == param && passes.is_none()) {
                let bound = rw.get(test.bound);
                let most = test.limit(bits, start, rw.out.facts(bound)).and_then(|limit| match test.offset {
                    0 if rotate => Some(limit),
                    0 => Some(limit + step),
                    offset => (offset == step).then_some(limit),
                });
                if let Some(most) = most {
                    facts = Facts::new(
                        bits,
                        facts.known_zeros(),
                        start.signed_min(),
                        most.max(start.signed_max()),
                    );
                }
            }
            rw.out.assume(new, facts);
        }
    }

    fn leave(&self, rw: &mut Rewriter, block: Block) {
        let frame = self.frames.last().filter(|frame| self.summaries[frame.id.index()].exiting == block);
        let stays = frame.and_then(|frame| match frame.plan {
            Plan::Full(passes) => Some(frame.done < passes),
            Plan::Keep { copies, rotate } => (rotate || frame.done + 1 < copies).then_some(true),
        });
        match frame.zip(stays) {
            Some((frame, stays)) => follow_side(rw, &{ rw.loops[frame.id] }, block, stays),
            None => rw.leave(&mut Transfer, block),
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
                leave_rotated(rw, &region, frame)?;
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
fn follow_side(rw: &mut Rewriter, region: &Loop, block: Block, stays: bool) {
    let edges = rw.src.edges(block);
    let edge = edges[usize::from(region.contains(edges[0].target) != stays)];
    rw.out.loc = rw.src.terminator(block).loc;
    rw.follow(&mut Transfer, &edge);
}

/// Writes the header as a test that passes its parameters to the top of the loop or to the exit.
fn repeat_test(rw: &mut Rewriter, region: &Loop, frame: &Frame) -> Result<()> {
    if !rw.enter(&mut Transfer, label_of(region.header), region.header) {
        return Ok(());
    }
    rw.insts(&mut Refold, region.header)?;
    let mut params: Lanes = rw.live_params(region.header).collect();
    params.iter_mut().for_each(|param| *param = rw.get(*param));
    let condition = rw.get(rw.src.terminator(region.header).args[0]);
    let sides = [0, 1].map(|side| {
        if region.contains(rw.src.edges(region.header)[side].target) { frame.top } else { frame.exit }
    });
    rw.out.loc = rw.src.terminator(region.header).loc;
    rw.out.branch(condition, (sides[0], &params), (sides[1], &params));
    Ok(())
}

fn leave_rotated(rw: &mut Rewriter, region: &Loop, frame: &Frame) -> Result<()> {
    if rw.enter(&mut Transfer, frame.exit, region.header) {
        rw.insts(&mut Refold, region.header)?;
        follow_side(rw, region, region.header, false);
    }
    Ok(())
}
