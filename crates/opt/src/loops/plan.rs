//! Measures each loop, and decides whether to rotate it and how far to unroll it.

use wavesmith_ir::{Block, Effect, Flags, LoopId, Opcode, Space, Unroll, Value};
use wavesmith_ir_build::cost;

use super::escapes::Escapes;
use super::induction::{ExitTest, entry_edge, object_and_offset, scaling_of, step_of};
use crate::rewrite::Rewriter;

/// Limits on the size of a loop after unrolling, in instructions.
const FULL_SIZE: u64 = 400;
const PARTIAL_SIZE: u64 = 160;
const REQUESTED_SIZE: u64 = 16_000;
const MAX_PARTIAL_COPIES: u64 = 32;
/// The same two, where a remainder loop is needed.
const UNASKED_SIZE: u64 = 48;
const MAX_REQUESTED_COPIES: u64 = 256;
/// The largest header that rotation may repeat.
const MAX_REPEATED_HEADER: u32 = 12;

#[derive(Clone, Copy, Default)]
pub struct Summary {
    /// The source of the only exit, if that is the header or the last block. Or that of the exit with the test.
    pub exiting: Block,
    pub test: Option<ExitTest>,
    /// The loop may also end before its test fails. It is then unrolled only in full, and only on request.
    pub may_end_early: bool,
    exits: u32,
    /// The size of one iteration, once inner loops are unrolled.
    size: u64,
    /// Whether it will still hold a loop, a call or inline assembly.
    pub is_complex: bool,
    /// Whether it has an operation that depends on which lanes run it together.
    is_convergent: bool,
    /// Whether it reads memory outside the workgroup, and whether it writes any.
    has_far_load: bool,
    has_write: bool,
    /// Unrolling may then let the alloca be promoted.
    indexes_alloca: bool,
    /// Whether a branch other than an exit depends on nothing but counters.
    has_folding_branch: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Plan {
    /// Unroll it away. Its exit test passes this many times.
    Full { passes: u64 },
    /// It stays a loop, with this many copies of its body.
    Keep { copies: u64, rotate: bool },
    /// A loop with this many copies of its body comes before it: see `remainder`.
    WithRemainder { copies: u64 },
}

#[derive(Default)]
pub struct Planner {
    summaries: Vec<Summary>,
    block_of: Vec<Block>,
    /// Whether a value is arithmetic on counters and constants, which unrolling folds away.
    folds: Vec<bool>,
}

impl Planner {
    pub fn summary(&self, id: LoopId) -> &Summary {
        &self.summaries[id.index()]
    }

    /// Uses must have been counted.
    pub fn summarize(&mut self, rw: &Rewriter, escapes: &mut Escapes) {
        let body = &rw.src;
        self.summaries.clear();
        self.summaries.resize(rw.loops.len(), Summary::default());
        self.block_of.clear();
        self.block_of.resize(body.insts.len(), Block(0));
        self.folds.clear();
        self.folds.resize(body.insts.len(), false);
        for block in body.block_ids().filter(|&block| rw.loops.loop_of(block).is_some()) {
            self.measure(rw, block);
            self.count_exits(rw, block);
        }
        // Inner loops come first, since their plans decide the size of the loop around them.
        for id in rw.loops.ids().rev() {
            self.find_exit_test(rw, id);
            if self.summary(id).test.is_none() {
                self.find_latest_exit(rw, id, escapes);
            }
            if rw.loops[id].parent.is_some() {
                self.add_to_parent(rw, id);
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
                Param => {
                    rw.loops.is_header(block)
                        && (step_of(rw, block, value).is_some() || scaling_of(rw, block, value).is_some())
                }
                Branch => folds(0),
                SExt | ZExt => inst.ty.bits() == 64 && folds(0),
                PtrAdd | ICmp | Select => folds(0) && folds(1),
                op => op.is_integer_arithmetic() && folds(0) && folds(1),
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
            if !(is_folded || is_address || is_fused) {
                summary.size += u64::from(cost::size(inst));
            }
            match inst.op {
                Branch if is_folded => {
                    let depth = rw.loops.depth(block);
                    let stays = rw.src.edges(block).iter().all(|edge| rw.loops.depth(edge.target) >= depth);
                    summary.has_folding_branch |= stays;
                }
                Call | CallIndirect | InlineAsm => {
                    summary.is_complex = true;
                    summary.is_convergent = true;
                }
                Intrinsic => {
                    summary.is_convergent |=
                        !matches!(inst.effect(), Some(Effect::Pure | Effect::Read | Effect::Write))
                }
                Load => {
                    summary.has_far_load |=
                        !matches!(rw.src[inst.args[0]].ty.space(), Space::LOCAL | Space::PRIVATE)
                }
                Store | Atomic | CmpXchg => summary.has_write = true,
                Param if is_folded && inst.ty.is_ptr() => {
                    let (object, _) = object_and_offset(&rw.src, rw.arg(&entry_edge(rw, block), value));
                    summary.indexes_alloca |= rw.src[object].op == Alloca;
                }
                PtrAdd if rw.src[inst.args[0]].op == Alloca => {
                    summary.indexes_alloca |= !rw.src[inst.args[1]].op.is_positionless();
                }
                _ => {}
            }
        }
    }

    fn count_exits(&mut self, rw: &Rewriter, block: Block) {
        let innermost = rw.loops.loop_of(block);
        for edge in rw.src.edges(block) {
            let mut id = innermost;
            while id.is_some() && !rw.loops[id].contains(edge.target) {
                let region = &rw.loops[id];
                let summary = &mut self.summaries[id.index()];
                summary.exits += 1;
                let is_at_an_end = id == innermost && (block == region.header || block == region.last);
                summary.exiting = if summary.exits == 1 && is_at_an_end { block } else { Block::NONE };
                id = region.parent;
            }
        }
    }

    fn test_of(&self, rw: &Rewriter, id: LoopId, exiting: Block, condition: Value) -> Option<ExitTest> {
        let region = &rw.loops[id];
        let is_outside = |value: Value| {
            rw.src[value].op.is_positionless() || !region.contains(self.block_of[value.index()])
        };
        ExitTest::find(rw, region, exiting, condition, is_outside)
    }

    fn find_exit_test(&mut self, rw: &Rewriter, id: LoopId) {
        let exiting = self.summary(id).exiting;
        if exiting.is_some() {
            self.summaries[id.index()].test =
                self.test_of(rw, id, exiting, rw.src.terminator(exiting).args[0]);
        }
    }

    /// Looks for a test with a constant bound that ends the loop at the latest, if the loop asks to be unrolled.
    fn find_latest_exit(&mut self, rw: &Rewriter, id: LoopId, escapes: &mut Escapes) {
        let body = &rw.src;
        let region = &rw.loops[id];
        if body.blocks[region.header.index()].unroll != Unroll::Full {
            return;
        }
        for exiting in [region.header, region.last] {
            let [yes, no] = *body.edges(exiting) else { continue };
            let both = match (region.contains(yes.target), region.contains(no.target)) {
                (true, false) => Opcode::And,
                (false, true) => Opcode::Or,
                _ => continue,
            };
            let condition = body.terminator(exiting).args[0];
            let parts = if body[condition].op == both { &body[condition].args[..2] } else { &[condition] };
            let mut tests = parts.iter().filter_map(|&part| self.test_of(rw, id, exiting, part));
            if let Some(test) = tests.find(|test| body.constant(test.bound).is_some())
                && escapes.close(rw, id)
            {
                let summary = &mut self.summaries[id.index()];
                *summary = Summary { exiting, test: Some(test), may_end_early: true, ..*summary };
                return;
            }
        }
    }

    /// How often the exit test passes, if that is known without unrolling any other loop.
    pub fn known_passes(&self, rw: &Rewriter, id: LoopId) -> Option<u64> {
        let test = self.summary(id).test?;
        test.passes(&rw.src, rw.arg(&entry_edge(rw, rw.loops[id].header), test.counter), test.bound)
    }

    fn add_to_parent(&mut self, rw: &Rewriter, id: LoopId) {
        let region = &rw.loops[id];
        let inner = *self.summary(id);
        let passes = self.known_passes(rw, id);
        let plan = self.plan(rw, id, passes);
        let copies = match plan {
            Plan::Full { passes } => passes + u64::from(inner.exiting == region.last),
            Plan::Keep { copies, .. } => copies,
            Plan::WithRemainder { copies } => copies + 1,
        };
        let outer = &mut self.summaries[region.parent.index()];
        outer.size += inner.size * copies;
        outer.is_complex |= inner.is_complex || !matches!(plan, Plan::Full { .. });
        outer.is_convergent |= inner.is_convergent;
        outer.indexes_alloca |= inner.indexes_alloca;
    }

    pub fn may_rotate(&self, rw: &Rewriter, id: LoopId) -> bool {
        let region = &rw.loops[id];
        let summary = self.summary(id);
        let tests_first = summary.exiting == region.header && region.header != region.last;
        tests_first && summary.exits == 1 && is_cheap_to_repeat(rw, region.header)
    }

    /// `passes` is how often the exit test passes, if that is known.
    pub fn plan(&self, rw: &Rewriter, id: LoopId, passes: Option<u64>) -> Plan {
        let region = &rw.loops[id];
        let summary = self.summary(id);
        let tests_first = summary.exiting == region.header && region.header != region.last;
        let rotate = self.may_rotate(rw, id);
        let request = rw.src.blocks[region.header.index()].unroll;
        let Some(passes) = passes.filter(|&passes| passes < u64::from(u32::MAX)) else {
            let copies = summary.copies_before_remainder(rw, request);
            return if copies > 1 {
                Plan::WithRemainder { copies }
            } else {
                Plan::Keep { copies: 1, rotate }
            };
        };
        let trips = passes + u64::from(!tests_first);
        let size = summary.size.max(1);
        if trips <= 1 || trips.saturating_mul(size) <= summary.full_unrolling_limit(request, trips) {
            return Plan::Full { passes };
        }
        let most_copies = match request {
            _ if summary.may_end_early || tests_first && !rotate => 1,
            Unroll::Times(times) if u64::from(times) < trips => u64::from(times).min(REQUESTED_SIZE / size),
            Unroll::Auto if !summary.is_complex => (PARTIAL_SIZE / size).min(MAX_PARTIAL_COPIES),
            _ => 1,
        };
        // Only a divisor of the trip count needs no remainder loop.
        let most = (1..=most_copies).rev().find(|&copies| trips.is_multiple_of(copies)).unwrap_or(1);
        // With a power of two the counter's low bits are known in each copy, so more folds.
        let power = 1 << most.ilog2();
        let copies = if request == Unroll::Auto && trips.is_multiple_of(power) { power } else { most };
        Plan::Keep { copies, rotate }
    }
}

impl Summary {
    /// How far to unroll a loop with an unknown trip count. Without a request it pays only where the loads of
    /// several iterations can then be under way together.
    fn copies_before_remainder(&self, rw: &Rewriter, request: Unroll) -> u64 {
        // Lanes with different counts would no longer meet at a barrier. And once an alloca is promoted, the
        // count may turn out to be known.
        if self.is_convergent
            || self.indexes_alloca
            || self.may_end_early
            || !self.test.is_some_and(|test| test.is_predictable(rw))
        {
            return 1;
        }
        let size = self.size.max(1);
        let most = match request {
            Unroll::Times(times) => {
                return u64::from(times).min(REQUESTED_SIZE / size).min(MAX_REQUESTED_COPIES);
            }
            _ if self.is_complex => 1,
            Unroll::Full => (PARTIAL_SIZE / size).min(8),
            Unroll::Auto if self.has_far_load && !self.has_write => (UNASKED_SIZE / size).min(4),
            _ => 1,
        };
        1 << most.max(1).ilog2()
    }

    /// How many instructions the loop may become, if it is unrolled away.
    fn full_unrolling_limit(&self, request: Unroll, trips: u64) -> u64 {
        match request {
            Unroll::Full => REQUESTED_SIZE,
            Unroll::Times(times) if u64::from(times) >= trips => REQUESTED_SIZE,
            Unroll::Never | Unroll::Times(_) => 0,
            Unroll::Auto if self.is_complex => FULL_SIZE / 2,
            Unroll::Auto if self.indexes_alloca => FULL_SIZE * 4,
            Unroll::Auto if self.has_folding_branch => FULL_SIZE * 2,
            Unroll::Auto => FULL_SIZE,
        }
    }
}

fn is_cheap_to_repeat(rw: &Rewriter, header: Block) -> bool {
    let mut live = rw.interior(header).map(Value).filter(|&value| rw.uses.is_live(value));
    let size = live.try_fold(0, |sum, value| Some(sum + cost::of_speculating(&rw.src[value])?));
    size.is_some_and(|size| size <= MAX_REPEATED_HEADER)
}
