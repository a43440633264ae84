//! Combines the atomics that the lanes of a wave make on one address, so that only the first lane makes one.
//!
//! Assumes canonical control flow and scalar arithmetic. The lanes count as having gone in order, so each gets
//! the old value combined with the operands of the lanes below it.

mod expand;

use wavesmith_ir::{
    AccessFlags, Block, Body, Convention, Function, Inst, IntCond, Intrinsic, Opcode, Space, Uniformity,
    Value,
};
use wavesmith_support::Result;

use self::expand::{Combination, Operation};
use crate::rewrite::{Hooks, Rewriter, Treatment};

/// How many dominating blocks are searched for a test that lets few lanes through.
const MAX_GUARD_DISTANCE: usize = 12;
const MAX_OPERAND_DEPTH: u32 = 4;
/// A lane's number, taken modulo this or more, is equal in too few lanes for combining to pay.
const MIN_LANE_PERIOD: u64 = 16;

#[derive(Default)]
pub struct Combiner {
    /// Sorted by value.
    chosen: Vec<(Value, Combination)>,
}

impl Combiner {
    /// Says whether there is anything to combine.
    pub fn plan(&mut self, rw: &mut Rewriter, uniformity: &mut Uniformity, function: &Function) -> bool {
        self.chosen.clear();
        // A pixel shader has helper lanes, which are active and yet must not write.
        let has_no_helpers =
            matches!(function.convention, Convention::Kernel | Convention::C | Convention::Cs);
        if !has_no_helpers || !rw.src.has(|inst| inst.op == Opcode::Atomic) {
            return false;
        }
        rw.count_uses();
        uniformity.compute(function, &rw.src, &rw.loops);
        for block in rw.src.block_ids() {
            let atomics = rw.src.values(block).filter(|&value| rw.src[value].op == Opcode::Atomic);
            self.chosen
                .extend(atomics.filter_map(|value| Some((value, choose(rw, uniformity, block, value)?))));
        }
        self.chosen.sort_unstable_by_key(|&(value, _)| value);
        !self.chosen.is_empty()
    }
}

impl Hooks for Combiner {
    #[inline]
    fn treatment(&self, _: &Body, inst: &Inst) -> Treatment {
        if inst.op == Opcode::Atomic { Treatment::Ask } else { Treatment::Transfer }
    }

    fn inst(&mut self, rw: &mut Rewriter, value: Value) -> Result<Value> {
        let Ok(index) = self.chosen.binary_search_by_key(&value, |&(value, _)| value) else {
            return Ok(rw.transfer(value));
        };
        let (_, combination) = self.chosen[index];
        let atomic = rw.mapped(value);
        Ok(combination.expand(&mut rw.out, atomic))
    }
}

fn choose(rw: &Rewriter, uniformity: &Uniformity, block: Block, value: Value) -> Option<Combination> {
    let atomic = &rw.src[value];
    let [pointer, _, operand] = atomic.args;
    let space = rw.src[pointer].ty.space();
    let is_candidate = matches!(space, Space::GLOBAL | Space::LOCAL)
        && !atomic.ty.is_vector()
        && matches!(atomic.ty.bits(), 32 | 64)
        && !atomic.access().flags.contains(AccessFlags::VOLATILE)
        && !uniformity.is_divergent_at(pointer, block);
    if !is_candidate || has_few_lanes(rw, uniformity, block) {
        return None;
    }
    let is_uniform = !uniformity.is_divergent_at(operand, block);
    // LDS takes conflicting integer atomics one after another faster than a loop over the lanes would.
    if space == Space::LOCAL && !is_uniform && atomic.ty.is_int() {
        return None;
    }
    // The atomic's effect counts as one use.
    let is_used = rw.uses.count(value) > 1;
    Some(Combination { operation: Operation::of(atomic.access().op)?, is_uniform, is_used })
}

/// Whether the program has chosen a lane already, as `if (threadIdx.x == 0)` does.
fn has_few_lanes(rw: &Rewriter, uniformity: &Uniformity, block: Block) -> bool {
    let outwards =
        std::iter::successors(Some(block), |&it| Some(rw.dominators.idom(it)).filter(|it| it.is_some()));
    outwards.take(MAX_GUARD_DISTANCE).any(|inner| {
        let [guard] = *rw.cfg.preds(inner) else { return false };
        let [yes, _] = *rw.src.edges(guard) else { return false };
        let condition = rw.src.terminator(guard).args[0];
        picks_lane(&rw.src, uniformity, condition, yes.target == inner, MAX_OPERAND_DEPTH)
    })
}

/// Whether `condition` has this `outcome` only where the lane's number equals some uniform value.
fn picks_lane(body: &Body, uniformity: &Uniformity, condition: Value, outcome: bool, depth: u32) -> bool {
    let inst = &body[condition];
    let [a, b, _] = inst.args;
    match (inst.op, outcome) {
        (Opcode::And, true) | (Opcode::Or, false) if depth > 0 => {
            [a, b].into_iter().any(|part| picks_lane(body, uniformity, part, outcome, depth - 1))
        }
        (Opcode::ICmp, _) if inst.int_cond() == if outcome { IntCond::Eq } else { IntCond::Ne } => {
            [(a, b), (b, a)].into_iter().any(|(own, other)| {
                !uniformity.is_divergent(other) && counts_lanes(body, own, MAX_OPERAND_DEPTH)
            })
        }
        _ => false,
    }
}

/// Whether `value` seems to rise from each lane to the next. A wrong guess costs only time.
fn counts_lanes(body: &Body, value: Value, depth: u32) -> bool {
    use Opcode::*;
    let inst = &body[value];
    let [a, b, _] = inst.args;
    let counts = |operand| depth > 0 && counts_lanes(body, operand, depth - 1);
    match inst.op {
        ZExt | SExt | Trunc => counts(a),
        Add | Or => counts(a) || counts(b),
        And | URem | SRem => counts(a) && body.constant(b).is_none_or(|mask| mask >= MIN_LANE_PERIOD - 1),
        _ => is_lane_number(inst.intrinsic()),
    }
}

fn is_lane_number(intrinsic: Option<Intrinsic>) -> bool {
    matches!(intrinsic, Some(Intrinsic::WORKITEM_ID_X | Intrinsic::MBCNT_LO | Intrinsic::MBCNT_HI))
}
