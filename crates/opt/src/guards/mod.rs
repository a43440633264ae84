//! Merges guarded blocks that test the same condition. Masked loads and stores make long rows of them.
//!
//! Assumes canonical control flow, and keeps the order of all accesses that may conflict.
//!
//! A *triangle* is a branch around one block, and a *chain* is a run of triangles. The code between them moves
//! before all the guarded blocks, or after them all if it needs a result of one. A chain that only reads is
//! grouped by condition. One that writes must have a single condition, and no access between its triangles.

use std::ops::Range;

use smallvec::SmallVec;
use wavesmith_ir::{Block, Edge, Inst, Opcode, Value};
use wavesmith_support::Result;

use crate::rewrite::{Rewriter, Transfer, label_of};
use wavesmith_ir_build::cost::is_pure;

/// The results of a chain are all live at its end.
const MAX_RESULT_DWORDS: u32 = 32;
const MAX_TRIANGLES: usize = 64;

/// A condition, and the outcome that enters the guarded block.
#[derive(Clone, Copy, PartialEq)]
struct Guard {
    condition: Value,
    outcome: bool,
}

/// A block whose branch either enters the next block, or skips to the one after.
#[derive(Clone, Copy)]
struct Triangle {
    head: Block,
    guard: Guard,
    skip: Edge,
}

impl Triangle {
    fn at(rw: &Rewriter, head: Block) -> Option<Self> {
        let arm = Block(head.0 + 1);
        let join = Block(head.0 + 2);
        let &[yes, no] = rw.src.edges(head) else { return None };
        let (enter, skip) = if yes.target == arm { (yes, no) } else { (no, yes) };
        let is_shaped = enter.target == arm
            && enter.arg_count == 0
            && skip.target == join
            && rw.cfg.preds(arm) == [head]
            && rw.cfg.preds(join) == [head, arm]
            && rw.src.edges(arm).len() == 1;
        is_shaped.then(|| Self {
            head,
            guard: Guard { condition: rw.src.terminator(head).args[0], outcome: yes.target == arm },
            skip,
        })
    }

    fn arm(&self) -> Block {
        Block(self.head.0 + 1)
    }
}

struct Chain {
    triangles: Range<usize>,
    attempt: u32,
}

#[derive(Default)]
pub struct GuardMerger {
    triangles: Vec<Triangle>,
    chains: Vec<Chain>,
    /// Counts the attempts to form a chain, so that `late_in` need not be cleared between them.
    attempt: u32,
    /// For each value, the last attempt in which it needed the result of a guarded block.
    late_in: Vec<u32>,
}

fn only_reads(inst: &Inst) -> bool {
    is_pure(inst) || inst.op == Opcode::Load && inst.access().is_plain()
}

fn live_insts(rw: &Rewriter, block: Block) -> impl Iterator<Item = Value> {
    rw.interior(block).map(Value).filter(|&value| rw.uses.is_live(value))
}

/// Whether an earlier triangle of the chain has the same guard as the one at `index`.
fn repeats_guard(chain: &[Triangle], index: usize) -> bool {
    chain[..index].iter().any(|earlier| earlier.guard == chain[index].guard)
}

impl GuardMerger {
    /// Says whether any guards can merge.
    pub fn plan(&mut self, rw: &mut Rewriter) -> bool {
        self.triangles.clear();
        self.chains.clear();
        self.triangles.extend(rw.src.block_ids().filter_map(|head| Triangle::at(rw, head)));
        if !self.triangles.windows(2).any(|pair| pair[0].skip.target == pair[1].head) {
            return false;
        }
        rw.count_uses();
        self.late_in.clear();
        self.late_in.resize(rw.src.insts.len(), 0);
        let mut first = 0;
        while first < self.triangles.len() {
            let end = self.chain_from(rw, first);
            let chain = &self.triangles[first..end];
            if (1..chain.len()).any(|index| repeats_guard(chain, index)) {
                self.chains.push(Chain { triangles: first..end, attempt: self.attempt });
            }
            first = end;
        }
        !self.chains.is_empty()
    }

    /// Where the chain that starts with triangle `first` ends.
    fn chain_from(&mut self, rw: &Rewriter, first: usize) -> usize {
        self.attempt += 1;
        let body = &rw.src;
        let attempt = self.attempt;
        let mut writes = false;
        // Whether the chain has a single guard, and no load between its triangles.
        let mut is_plain = true;
        let mut dwords = 0;
        for index in first..self.triangles.len().min(first + MAX_TRIANGLES) {
            let triangle = self.triangles[index];
            let is_late =
                |late_in: &[u32], value: &Value| value.is_some() && late_in[value.index()] == attempt;
            if index > first {
                if self.triangles[index - 1].skip.target != triangle.head {
                    return index;
                }
                body.params(triangle.head).for_each(|param| self.late_in[param.index()] = attempt);
                for value in live_insts(rw, triangle.head) {
                    if !only_reads(&body[value]) {
                        return index;
                    }
                    is_plain &= is_pure(&body[value]);
                    if body.operands(&body[value]).iter().any(|operand| is_late(&self.late_in, operand)) {
                        self.late_in[value.index()] = attempt;
                    }
                }
            }
            is_plain &= triangle.guard == self.triangles[first].guard;
            writes |= live_insts(rw, triangle.arm()).any(|value| !only_reads(&body[value]));
            dwords += rw.live_params(triangle.skip.target).map(|param| body[param].ty.dwords()).sum::<u32>();
            let args = [&triangle.skip, &body.edges(triangle.arm())[0]]
                .into_iter()
                .flat_map(|edge| body.edge_args(edge));
            let operands = live_insts(rw, triangle.arm()).flat_map(|value| body.operands(&body[value]));
            let needs_result = args
                .chain(operands)
                .chain([&triangle.guard.condition])
                .any(|value| is_late(&self.late_in, value));
            if index > first && (needs_result || writes && !is_plain || dwords > MAX_RESULT_DWORDS) {
                return index;
            }
        }
        self.triangles.len().min(first + MAX_TRIANGLES)
    }

    pub fn run(&mut self, rw: &mut Rewriter) -> Result<()> {
        rw.begin(&mut Transfer);
        let mut chains = self.chains.iter().peekable();
        let mut block = Block(0);
        let mut is_entered = false;
        while block.index() < rw.src.blocks.len() {
            let chain = chains.next_if(|chain| self.triangles[chain.triangles.start].head == block);
            if std::mem::take(&mut is_entered) || rw.enter_block(&mut Transfer, block) {
                rw.insts(&mut Transfer, block)?;
                if let Some(chain) = chain {
                    let triangles = &self.triangles[chain.triangles.clone()];
                    self.write_chain(rw, triangles, chain.attempt)?;
                    block = triangles[triangles.len() - 1].skip.target;
                    is_entered = true;
                    continue;
                }
                rw.leave(&mut Transfer, block);
            }
            block.0 += 1;
        }
        rw.finish()
    }

    /// Copies the chosen instructions of those that stand between the triangles.
    fn copy_between(&self, rw: &mut Rewriter, chain: &[Triangle], is_chosen: impl Fn(Value) -> bool) {
        for triangle in &chain[1..] {
            for value in rw.interior(triangle.head).map(Value) {
                if rw.uses.is_live(value) && !rw.src[value].op.is_positionless() && is_chosen(value) {
                    rw.out.loc = rw.src[value].loc;
                    let new = rw.transfer(value);
                    rw.set(value, new);
                }
            }
        }
    }

    /// Writes from the first branch to the parameters of the last join.
    fn write_chain(&self, rw: &mut Rewriter, chain: &[Triangle], attempt: u32) -> Result<()> {
        self.copy_between(rw, chain, |value| self.late_in[value.index()] != attempt);
        let mut values = Vec::new();
        for (index, leader) in chain.iter().enumerate() {
            if repeats_guard(chain, index) {
                continue;
            }
            let members: SmallVec<[_; 16]> =
                chain[index..].iter().filter(|other| other.guard == leader.guard).collect();
            let arm = label_of(leader.arm());
            let join = label_of(leader.skip.target);
            let condition = rw.get(leader.guard.condition);
            values.clear();
            members.iter().for_each(|member| rw.live_args(&member.skip, &mut values));
            rw.out.loc = rw.src.terminator(leader.head).loc;
            if leader.guard.outcome {
                rw.out.branch(condition, (arm, &[]), (join, &values));
            } else {
                rw.out.branch(condition, (join, &values), (arm, &[]));
            }
            if rw.out.enter(arm, &mut values) {
                for member in &members {
                    rw.insts(&mut Transfer, member.arm())?;
                    let onward = rw.src.edges(member.arm())[0];
                    rw.live_args(&onward, &mut values);
                }
                rw.out.jump(join, &values);
            }
            rw.out.enter(join, &mut values);
            let mut unbound = &values[..];
            for member in &members {
                unbound = rw.bind_live_params(member.skip.target, unbound);
            }
        }
        self.copy_between(rw, chain, |value| self.late_in[value.index()] == attempt);
        Ok(())
    }
}
