//! The ranges of counters, and a way to give them to a body whose loops all stay as they are.
//!
//! That way sharpens facts where they lie. It gives up, and undoes its work, as soon as a sharper range might let
//! something fold. The walk that rewrites the body then does it all.

use wavesmith_ir::{Block, Body, Facts, Flags, Inst, Opcode::*, Value};
use wavesmith_ir_build::{decide, derive_facts, is_tracked};

use super::induction::{counter_facts, entry_edge, step_of};
use super::plan::{Plan, Planner, Summary};
use super::shrinking::may_shrink;
use crate::rewrite::{Rewriter, header_param_facts};
use crate::steady::is_steady;

/// A live integer parameter to which each iteration adds a constant.
pub struct Counter {
    param: Value,
    bits: u32,
    step: i64,
    flags: Flags,
}

impl Counter {
    pub fn of(rw: &Rewriter, header: Block, param: Value) -> Option<Self> {
        let ty = rw.src[param].ty;
        if !rw.uses.is_live(param) || !is_tracked(ty) {
            return None;
        }
        let (step, flags) = step_of(rw, header, param)?;
        Some(Self { param, bits: ty.bits(), step, flags })
    }

    /// Its values in a loop with this many `copies` of the body. `bound` is that of the exit test, which passes
    /// `passes` times if that is known.
    pub fn facts(
        &self,
        summary: &Summary,
        start: Facts,
        bound: Facts,
        passes: Option<u64>,
        copies: u64,
        rotate: bool,
    ) -> Facts {
        let Self { param, bits, step, flags } = *self;
        let passes = if summary.may_end_early { None } else { passes };
        let steps = passes.map(|passes| passes.saturating_sub(rotate.into()) / copies);
        let facts = counter_facts(bits, start, i128::from(step) * i128::from(copies), steps, flags);
        let test =
            summary.test.filter(|test| test.counter == param && passes.is_none() && !summary.may_end_early);
        let most = test.and_then(|test| {
            let limit = test.limit(bits, start, bound)?;
            match test.offset {
                0 if rotate => Some(limit),
                0 => Some(limit + step),
                offset => (offset == step).then_some(limit),
            }
        });
        most.map_or(facts, |most| {
            Facts::new(bits, facts.known_zeros(), start.signed_min(), most.max(start.signed_max()))
        })
    }
}

#[derive(Default)]
pub struct Ranges {
    is_sharper: Vec<bool>,
    /// Each value that has changed, with its former facts and flags.
    undo: Vec<(Value, Facts, Flags)>,
}

impl Ranges {
    /// False if the body has to be rewritten. Uses must have been counted.
    pub fn give_in_place(&mut self, rw: &mut Rewriter, planner: &Planner) -> bool {
        let stays = |id| {
            let plan = planner.plan(rw, id, planner.known_passes(rw, id));
            plan == Plan::Keep { copies: 1, rotate: false }
                && !planner.summary(id).may_end_early
                && !may_shrink(rw, rw.loops[id].header)
        };
        if rw.src.facts.len() < rw.src.insts.len() || !rw.loops.ids().all(stays) {
            return false;
        }
        self.undo.clear();
        self.is_sharper.clear();
        self.is_sharper.resize(rw.src.insts.len(), false);
        let is_done = rw.src.block_ids().all(|block| self.sharpen_block(rw, planner, block));
        if !is_done {
            for &(value, facts, flags) in &self.undo {
                rw.src.facts[value.index()] = facts;
                rw.src[value].flags = flags;
            }
        }
        is_done
    }

    fn sharpen_block(&mut self, rw: &mut Rewriter, planner: &Planner, block: Block) -> bool {
        for param in rw.src.params(block) {
            if !rw.uses.is_live(param) {
                continue;
            }
            let facts = if rw.loops.is_header(block) {
                let [first, next] =
                    [0, 1].map(|index| rw.incoming(block, param).nth(index).expect("a header has two edges"));
                if is_steady(&rw.src, param, first, next) {
                    return false;
                }
                is_tracked(rw.src[param].ty).then(|| of_header_param(rw, planner, block, param, next))
            } else if is_tracked(rw.src[param].ty)
                && rw.incoming(block, param).any(|arg| self.is_sharper[arg.index()])
            {
                rw.incoming(block, param).map(|arg| rw.src.facts(arg)).reduce(Facts::union)
            } else {
                None
            };
            if let Some(facts) = facts
                && !self.change(&mut rw.src, param, facts, Flags::empty())
            {
                return false;
            }
        }
        self.undo.is_empty() || rw.interior(block).map(Value).all(|value| self.sharpen(rw, value))
    }

    #[inline(always)]
    fn sharpen(&mut self, rw: &mut Rewriter, value: Value) -> bool {
        let inst = &rw.src[value];
        let is_sharper = |operand: &Value| self.is_sharper.get(operand.index()) == Some(&true);
        if !is_tracked(inst.ty) || !rw.uses.is_live(value) || !rw.src.operands(inst).iter().any(is_sharper) {
            return true;
        }
        if may_fold(&rw.src, inst) {
            return false;
        }
        let mut inst = *inst;
        let facts = derive_facts(&rw.src, &mut inst);
        self.change(&mut rw.src, value, facts, inst.flags)
    }

    /// False if `value` turns out to be a constant.
    fn change(&mut self, body: &mut Body, value: Value, facts: Facts, flags: Flags) -> bool {
        let old = (value, body.facts(value), body[value].flags);
        if old != (value, facts, flags) {
            self.undo.push(old);
            self.is_sharper[value.index()] = facts != body.facts(value);
            body.facts[value.index()] = facts;
            body[value].flags = flags;
        }
        facts.signed_min() != facts.signed_max()
    }
}

fn of_header_param(rw: &Rewriter, planner: &Planner, header: Block, param: Value, next: Value) -> Facts {
    let id = rw.loops.loop_of(header);
    let summary = planner.summary(id);
    let first = rw.arg(&entry_edge(rw, header), param);
    let Some(counter) = Counter::of(rw, header, param) else {
        return header_param_facts(&rw.src, param, first, next);
    };
    let bound = summary.test.map_or(Facts::UNKNOWN, |test| rw.src.facts(test.bound));
    counter.facts(summary, rw.src.facts(first), bound, planner.known_passes(rw, id), 1, false)
}

/// Whether sharper operands may make something simpler of an integer instruction, before lowering would.
fn may_fold(body: &Body, inst: &Inst) -> bool {
    let [a, b, _] = inst.args;
    match inst.op {
        Add | Sub | Mul | Shl | ZExt | SExt | Select => false,
        Or | Xor => body
            .constant(b)
            .is_some_and(|bits| inst.op == Xor || bits | body.facts(a).known_zeros() == u64::MAX),
        ICmp => decide(inst.int_cond(), body.facts(a), body.facts(b)).is_some(),
        _ => true,
    }
}
