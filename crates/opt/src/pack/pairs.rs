//! Chooses the pairs of operations that one packed instruction will do.
//!
//! This is Larsen and Amarasinghe's superword-level parallelism. A tree of pairs grows from two neighbouring
//! lanes of a `Build` towards their operands, and is kept if it saves more instructions than the moves that it
//! needs. A forward sweep then pairs what needs no move at all.
//!
//! Two partners have the same *level*: the longest chain of packable operations that leads to each. Neither can
//! then depend on the other, so merging them cannot make a cycle.

use wavesmith_ir::{Block, Body, Inst, Opcode::*, Type, Value};

use wavesmith_isa::op::V_CVT_PK_F16_F32;

use crate::env::Env;
use crate::rewrite::Rewriter;
use wavesmith_ir_build::cost::is_pure;

/// How many unpaired operations the forward sweep compares each one with.
const WINDOW: usize = 12;

#[derive(Clone, Copy, Default)]
pub struct Lane {
    /// The value that will share its register or register pair.
    pub partner: Value,
    pub is_high: bool,
    /// Whether one instruction makes both.
    pub is_packed: bool,
    /// The latest instruction with a fixed position that it needs.
    pub needs: u32,
    level: u32,
    was_rejected: bool,
}

#[derive(Default)]
pub struct Pairs {
    pub lanes: Vec<Lane>,
    work: Vec<(Value, Value)>,
    tree: Vec<(Value, Value)>,
    /// The live operations of the current block that could be packed, and its `Build`s.
    packable: Vec<Value>,
    builds: Vec<Value>,
    waiting: Vec<Value>,
    found: bool,
    /// Whether one instruction rounds two `f32` values to a pair of `f16`.
    rounds_pairs: bool,
}

#[inline(always)]
pub fn is_packable(env: &Env, inst: &Inst) -> bool {
    env.packs(if inst.op == FSub { FAdd } else { inst.op }, inst.ty)
}

#[inline]
fn uncast(body: &Body, value: Value) -> &Inst {
    let inst = &body[value];
    if inst.op == Bitcast { &body[inst.args[0]] } else { inst }
}

/// What it takes to get two values into one register or register pair.
#[derive(PartialEq)]
enum Fit {
    /// An instruction can read the two as they are.
    Ready,
    /// The allocator is free to put them side by side.
    Free,
    Moves(i32),
}

impl Pairs {
    /// Says whether there are any. Uses must have been counted.
    pub fn choose(&mut self, rw: &Rewriter, env: &Env) -> bool {
        let body = &rw.src;
        self.lanes.clear();
        self.lanes.resize(body.insts.len(), Lane::default());
        self.found = false;
        self.rounds_pairs = env.target.supports(V_CVT_PK_F16_F32);
        for block in body.block_ids() {
            self.survey(rw, env, block);
            if self.packable.len() < 2 {
                continue;
            }
            self.measure(rw, block);
            while let Some(value) = self.builds.pop() {
                for pair in body.operands(&body[value]).chunks_exact(2) {
                    let [low, high] = [pair[0], pair[1]]
                        .map(|lane| if body[lane].op == Bitcast { body[lane].args[0] } else { lane });
                    self.grow(rw, env, block, low, high);
                }
            }
            self.waiting.clear();
            for index in 0..self.packable.len() {
                let value = self.packable[index];
                if body[value].op != FNeg && self.lanes[value.index()].partner.is_none() {
                    self.sweep(body, value);
                }
            }
        }
        self.found
    }

    fn survey(&mut self, rw: &Rewriter, env: &Env, block: Block) {
        self.packable.clear();
        self.builds.clear();
        for (value, inst) in rw.src.insts_of(block) {
            if inst.op == Build && rw.uses.is_live(value) {
                self.builds.push(value);
            } else if is_packable(env, inst) && rw.uses.is_live(value) {
                self.packable.push(value);
                self.lanes[value.index()].level = 1;
            }
        }
    }

    /// Finds the level and the needs of each value. A packable one has the level 1 so far.
    #[inline(never)]
    fn measure(&mut self, rw: &Rewriter, block: Block) {
        let range = rw.src.range(block);
        let start = range.start as u32;
        let lanes = &mut self.lanes[range.clone()];
        for (index, inst) in rw.src.insts[range].iter().enumerate() {
            let mut level = 0;
            let mut needs = if is_pure(inst) { 0 } else { start + index as u32 };
            rw.src.for_each_operand(inst, |operand| {
                if let Some(operand) = lanes.get(operand.0.wrapping_sub(start) as usize) {
                    level = level.max(operand.level);
                    needs = needs.max(operand.needs);
                }
            });
            lanes[index].level += level;
            lanes[index].needs = needs;
        }
    }

    #[inline(always)]
    fn are_alike(&self, body: &Body, low: Value, high: Value) -> bool {
        let a = &self.lanes[low.index()];
        let b = &self.lanes[high.index()];
        let are_free = a.partner.is_none() && b.partner.is_none();
        low != high
            && are_free
            && a.level == b.level
            && body[low].op == body[high].op
            && body[low].ty == body[high].ty
    }

    fn fit(&self, body: &Body, low: Value, high: Value) -> Fit {
        let a = uncast(body, low);
        let b = uncast(body, high);
        let lane = &self.lanes[low.index()];
        let is_single = body[low].ty == Type::F32;
        let is_tied = |value: Value, inst: &Inst| {
            self.lanes[value.index()].partner.is_some() || matches!(inst.op, Extract | Const)
        };
        match (a.op, b.op) {
            _ if low == high || lane.partner == high && !lane.is_high => Fit::Ready,
            (Const, Const) if !is_single => Fit::Ready,
            (FpTrunc, FpTrunc) if !is_single && self.rounds_pairs => Fit::Ready,
            (Extract, Extract)
                if a.args[0] == b.args[0] && a.index().is_multiple_of(2) && b.index() == a.index() + 1 =>
            {
                Fit::Ready
            }
            _ if !is_single => Fit::Moves(1),
            _ => match i32::from(is_tied(low, a)) + i32::from(is_tied(high, b)) {
                0 => Fit::Free,
                _ => Fit::Moves(2),
            },
        }
    }

    #[inline]
    fn pair_up(&mut self, low: Value, high: Value, is_packed: bool) {
        for (value, mate) in [(low, high), (high, low)] {
            let lane = &mut self.lanes[value.index()];
            lane.partner = mate;
            lane.is_high = value == high;
            lane.is_packed = is_packed;
        }
    }

    /// Grows a tree from one pair, and undoes it unless it pays.
    fn grow(&mut self, rw: &Rewriter, env: &Env, block: Block, low: Value, high: Value) {
        let body = &rw.src;
        let ty = body[low].ty;
        if !matches!(ty, Type::F32 | Type::F16 | Type::I16) || ty != body[high].ty {
            return;
        }
        // Narrow lanes would have needed packing here anyway.
        let mut gain = i32::from(ty != Type::F32);
        let mut packs = false;
        self.tree.clear();
        self.work.push((low, high));
        while let Some((low, high)) = self.work.pop() {
            let is_candidate = |value: Value| {
                rw.interior(block).contains(&value.0) && !self.lanes[value.index()].was_rejected
            };
            if is_packable(env, &body[low])
                && is_candidate(low)
                && is_candidate(high)
                && self.are_alike(body, low, high)
            {
                self.pair_up(low, high, true);
                self.tree.push((low, high));
                gain += i32::from(body[low].op != FNeg);
                packs = true;
                for (a, b) in body[low].args.into_iter().zip(body[high].args) {
                    if a.is_some() {
                        self.work.push((a, b));
                    }
                }
                continue;
            }
            match self.fit(body, low, high) {
                Fit::Ready => {}
                Fit::Free => {
                    self.pair_up(low, high, false);
                    self.tree.push((low, high));
                }
                Fit::Moves(count) => gain -= count,
            }
        }
        self.found |= packs && gain > 0;
        if packs && gain <= 0 {
            for value in self.tree.iter().flat_map(|&(low, high)| [low, high]) {
                let lane = &mut self.lanes[value.index()];
                lane.partner = Value::NONE;
                lane.is_packed = false;
                lane.was_rejected = true;
            }
            // The `Build` still ties these two together.
            if ty == Type::F32 {
                self.pair_up(low, high, false);
            }
        }
    }

    /// How many operand pairs are ready, if none needs a move.
    fn score(&self, body: &Body, low: Value, high: Value) -> Option<u32> {
        let operands =
            body[low].args.into_iter().zip(body[high].args).filter(|(operand, _)| operand.is_some());
        operands
            .map(|(a, b)| match self.fit(body, a, b) {
                Fit::Ready => Some(if a == b { 1 } else { 2 }),
                Fit::Free => Some(0),
                Fit::Moves(_) => None,
            })
            .sum()
    }

    /// Pairs `value` with the recent operation whose operands fit its own best.
    fn sweep(&mut self, body: &Body, value: Value) {
        let mut best = None;
        for &other in self.waiting.iter().rev().take(WINDOW) {
            if self.are_alike(body, other, value) {
                for (low, high) in [(value, other), (other, value)] {
                    best = best.max(self.score(body, low, high).map(|score| (score, other, high, low)));
                }
            }
        }
        let Some((_, _, high, low)) = best else {
            return self.waiting.push(value);
        };
        self.pair_up(low, high, true);
        for (a, b) in body[low].args.into_iter().zip(body[high].args) {
            if a.is_some() && self.fit(body, a, b) == Fit::Free {
                self.pair_up(a, b, false);
            }
        }
        self.waiting.retain(|&other| other != low.min(high));
        self.waiting.drain(..self.waiting.len().saturating_sub(WINDOW));
        self.found = true;
    }
}
