//! Merges guarded blocks that test the same condition, as masked loads and stores come in rows.
//!
//! A chain is a run of triangles, each a branch around one block. What stands between them runs
//! before all the guarded blocks, or after them all if it needs one's result. Guards that only read
//! are grouped by condition; a chain that writes must have one condition and nothing else between.

use std::ops::Range;

use smallvec::SmallVec;
use wavesmith_ir::{Block, Edge, Inst, Opcode, Value};
use wavesmith_ir_build::Lanes;
use wavesmith_support::Result;

use crate::rewrite::{Rewriter, Transfer, label_of};
use wavesmith_ir_build::cost::is_pure;

/// The results of a chain are all live at its end.
const MAX_RESULT_DWORDS: u32 = 32;
const MAX_TRIANGLES: usize = 64;

/// A block whose branch either enters the next block, or skips to the one after.
#[derive(Clone, Copy)]
struct Triangle {
    head: Block,
    /// The condition, and the outcome that enters.
    guard: (Value, bool),
    skip: Edge,
}

impl Triangle {
    fn at(rw: &Rewriter, head: Block) -> Option<Self> {
        let arm = Block(head.0 + 1);
        let join = Block(head.0 + 2);
        let &[yes, no] = rw.src.edges(head) else { return None };
        let (enter, skip) = if yes.target == arm { (yes, no) } else { (no, yes) };
        let is_shaped = (enter.target, skip.target, enter.arg_count) == (arm, join, 0)
            && rw.cfg.preds(arm) == [head]
            && rw.cfg.preds(join) == [head, arm]
            && rw.src.edges(arm).len() == 1;
        is_shaped.then(|| Self { head, guard: (rw.src.terminator(head).args[0], yes.target == arm), skip })
    }

    fn arm(&self) -> Block {
        Block(self.head.0 + 1)
    }
}

#[derive(Default)]
pub struct GuardMerger {
    triangles: Vec<Triangle>,
    chains: Vec<Range<usize>>,
    /// The number of the last attempt at a chain in which each value needed a guarded result.
    late_in: Vec<u32>,
    attempt: u32,
    attempts: Vec<u32>,
}

fn only_reads(inst: &Inst) -> bool {
    is_pure(inst) || inst.op == Opcode::Load && inst.access().is_plain()
}

fn live_insts(rw: &Rewriter, block: Block) -> impl Iterator<Item = Value> {
    rw.interior(block).map(Value).filter(|&value| rw.uses.is_live(value))
}

impl GuardMerger {
    /// Says whether any guards can merge.
    pub fn plan(&mut self, rw: &mut Rewriter) -> bool {
        self.triangles.clear();
        self.chains.clear();
        self.attempts.clear();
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
            if (1..chain.len())
                .any(|index| chain[..index].iter().any(|other| other.guard == chain[index].guard))
            {
                self.chains.push(first..end);
                self.attempts.push(self.attempt);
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
            let needs_result =
                args.chain(operands).chain([&triangle.guard.0]).any(|value| is_late(&self.late_in, value));
            if index > first && (needs_result || writes && !is_plain || dwords > MAX_RESULT_DWORDS) {
                return index;
            }
        }
        self.triangles.len().min(first + MAX_TRIANGLES)
    }

    pub fn run(&mut self, rw: &mut Rewriter) -> Result<()> {
        rw.begin(&mut Transfer);
        let mut chains = self.chains.iter().zip(&self.attempts).peekable();
        let mut block = Block(0);
        let mut is_entered = false;
        while block.index() < rw.src.blocks.len() {
            let chain = chains.next_if(|(chain, _)| self.triangles[chain.start].head == block);
            if std::mem::take(&mut is_entered) || rw.enter_block(&mut Transfer, block) {
                rw.insts(&mut Transfer, block)?;
                if let Some((chain, &attempt)) = chain {
                    let chain = &self.triangles[chain.clone()];
                    self.write_chain(rw, chain, attempt)?;
                    block = chain[chain.len() - 1].skip.target;
                    is_entered = true;
                    continue;
                }
                rw.leave(&mut Transfer, block);
            }
            block.0 += 1;
        }
        rw.finish()
    }

    /// Writes from the first branch to the parameters of the last join.
    fn write_chain(&self, rw: &mut Rewriter, chain: &[Triangle], attempt: u32) -> Result<()> {
        let copy_between = |rw: &mut Rewriter, late: bool| {
            for value in chain[1..]
                .iter()
                .flat_map(|triangle| rw.interior(triangle.head))
                .map(Value)
                .collect::<Lanes>()
            {
                if rw.uses.is_live(value)
                    && !rw.src[value].op.is_positionless()
                    && (self.late_in[value.index()] == attempt) == late
                {
                    rw.out.loc = rw.src[value].loc;
                    let new = rw.transfer(value);
                    rw.set(value, new);
                }
            }
        };
        copy_between(rw, false);
        let mut values = Vec::new();
        for (index, leader) in chain.iter().enumerate() {
            if chain[..index].iter().any(|other| other.guard == leader.guard) {
                continue;
            }
            let members: SmallVec<[_; 16]> =
                chain[index..].iter().filter(|other| other.guard == leader.guard).collect();
            let arm = label_of(leader.arm());
            let join = label_of(leader.skip.target);
            let condition = rw.get(leader.guard.0);
            values.clear();
            members.iter().for_each(|member| rw.live_args(&member.skip, &mut values));
            let sides = [(join, &values[..]), (arm, &[])];
            rw.out.loc = rw.src.terminator(leader.head).loc;
            rw.out.branch(condition, sides[usize::from(leader.guard.1)], sides[usize::from(!leader.guard.1)]);
            if rw.out.enter(arm, &mut values) {
                for member in &members {
                    rw.insts(&mut Transfer, member.arm())?;
                    rw.live_args(&{ rw.src.edges(member.arm())[0] }, &mut values);
                }
                rw.out.jump(join, &values);
            }
            rw.out.enter(join, &mut values);
            members.iter().fold(&values[..], |rest, member| rw.bind_live_params(member.skip.target, rest));
        }
        copy_between(rw, true);
        Ok(())
    }
}
