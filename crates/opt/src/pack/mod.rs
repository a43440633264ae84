//! Does pairs of like operations with one packed instruction. Assumes legal IR, and keeps it legal.
//!
//! `pairs` chooses the pairs. The walk then delays the first operation of each, and whatever uses it, until it
//! reaches the second. If an instruction that cannot move needs the first any earlier, the pair is given up.

mod pairs;

use pairs::{Pairs, is_packable};
use wavesmith_ir::{Block, Body, Inst, Opcode, Type, Value};
use wavesmith_isa::Feature;
use wavesmith_support::Result;

use crate::env::Env;
use crate::rewrite::{Rewriter, Transfer};
use wavesmith_ir_build::cost::is_pure;

#[derive(Default)]
pub struct Packer {
    pairs: Pairs,
    is_written: Vec<bool>,
    stack: Vec<Value>,
    /// The values of the current block that had to wait, in order.
    delayed: Vec<Value>,
}

impl Packer {
    /// Says whether anything can be packed.
    #[inline(never)]
    pub fn plan(&mut self, rw: &mut Rewriter, env: &Env) -> bool {
        let widest = if env.has(Feature::PackedFp32) { Type::F32 } else { Type::F16 };
        let may_pack = |ty: Type| ty == widest || ty == Type::F16 || ty == Type::I16;
        if !env.has(Feature::Vop3p)
            || rw.src.insts.iter().filter(|inst| may_pack(inst.ty) && is_packable(env, inst)).nth(1).is_none()
        {
            return false;
        }
        rw.count_uses();
        self.pairs.choose(rw, env)
    }

    #[inline(never)]
    pub fn run(&mut self, rw: &mut Rewriter) -> Result<()> {
        self.is_written.clear();
        self.is_written
            .extend(rw.src.insts.iter().map(|inst| inst.op.is_positionless() || inst.op == Opcode::Param));
        rw.begin(&mut Transfer);
        for block in rw.src.block_ids() {
            if rw.enter_block(&mut Transfer, block) {
                self.write_block(rw, block)?;
                rw.leave(&mut Transfer, block);
            }
        }
        rw.finish()
    }

    #[inline]
    fn is_waiting(&self, value: Value) -> bool {
        self.is_written.get(value.index()) == Some(&false)
    }

    fn write_block(&mut self, rw: &mut Rewriter, block: Block) -> Result<()> {
        if !self.pairs.lanes[rw.src.range(block)].iter().any(|lane| lane.is_packed) {
            self.is_written[rw.src.range(block)].fill(true);
            return rw.insts(&mut Transfer, block);
        }
        let range = rw.interior(block);
        for value in range.clone().map(Value) {
            if self.is_written[value.index()] || !rw.is_kept(value) {
                continue;
            }
            let inst = &rw.src[value];
            let lane = &self.pairs.lanes[value.index()];
            if !lane.is_packed && !self.needs_waiting(&rw.src, inst) {
                self.write_single(rw, value);
                continue;
            }
            let waits =
                if lane.is_packed { lane.partner > value } else { is_pure(inst) && inst.ty != Type::VOID };
            if waits {
                self.delayed.push(value);
            } else {
                self.force(rw, value, value.0);
            }
        }
        for index in 0..self.delayed.len() {
            if self.is_waiting(self.delayed[index]) {
                self.force(rw, self.delayed[index], range.end);
            }
        }
        self.delayed.clear();
        Ok(())
    }

    #[inline(always)]
    fn needs_waiting(&self, body: &Body, inst: &Inst) -> bool {
        let [a, b, c] = inst.args;
        if inst.op.is_pooled() {
            body.operands(inst).iter().any(|&operand| self.is_waiting(operand))
        } else {
            self.is_waiting(a) || self.is_waiting(b) || self.is_waiting(c)
        }
    }

    #[inline(always)]
    fn write_single(&mut self, rw: &mut Rewriter, value: Value) {
        self.is_written[value.index()] = true;
        rw.out.loc = rw.src[value].loc;
        let new = rw.transfer(value);
        rw.set(value, new);
    }

    #[inline(always)]
    fn push_waiting_operands(&mut self, body: &Body, user: Value) {
        for &operand in body.operands(&body[user]) {
            if self.is_waiting(operand) {
                self.stack.push(operand);
            }
        }
    }

    /// Writes `root` and all that it needs. The walk has come as far as `position`.
    fn force(&mut self, rw: &mut Rewriter, root: Value, position: u32) {
        self.stack.push(root);
        while let Some(&value) = self.stack.last() {
            if !self.is_waiting(value) {
                self.stack.pop();
                continue;
            }
            let lane = self.pairs.lanes[value.index()];
            let is_packed = lane.is_packed
                && self.is_waiting(lane.partner)
                && self.pairs.lanes[lane.partner.index()].needs < position;
            let depth = self.stack.len();
            self.push_waiting_operands(&rw.src, value);
            if is_packed {
                self.push_waiting_operands(&rw.src, lane.partner);
            }
            if self.stack.len() > depth {
                continue;
            }
            self.stack.pop();
            if is_packed {
                self.is_written[value.index()] = true;
                self.is_written[lane.partner.index()] = true;
                rw.out.loc = rw.src[value].loc;
                write_pair(rw, if lane.is_high { [lane.partner, value] } else { [value, lane.partner] });
            } else {
                self.write_single(rw, value);
            }
        }
    }
}

fn write_pair(rw: &mut Rewriter, pair: [Value; 2]) {
    let low = rw.mapped(pair[0]);
    let high = rw.mapped(pair[1]);
    let b = &mut rw.out;
    let mut inst = Inst { ty: low.ty.with_lanes(2), flags: low.flags & high.flags, ..low };
    for (arg, high) in inst.args.iter_mut().zip(high.args).filter(|(arg, _)| arg.is_some()) {
        *arg = b.build(inst.ty, &[*arg, high]);
    }
    if inst.op == Opcode::FSub {
        inst.op = Opcode::FAdd;
        inst.args[1] = b.op(Opcode::FNeg, &[inst.args[1]]);
    }
    let packed = b.emit(inst);
    for (value, lane) in pair.into_iter().zip(0..) {
        let new = rw.out.extract(packed, lane);
        rw.set(value, new);
    }
}
