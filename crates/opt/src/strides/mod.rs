//! Strength reduction of uniform addresses: `base + counter * size` becomes a pointer that each iteration advances.
//!
//! Assumes that counters have their ranges. It takes only the offsets that need 64 bits, since a narrower one is a
//! single instruction already. A divergent address is left alone, as its pointer would hold two VGPRs.

use wavesmith_ir::{
    Block, Body, Edge, Flags, Function, Opcode::*, Space, Type, Uniformity, Value, sign_extend,
};
use wavesmith_support::Result;

use crate::loops::step_of;
use crate::rewrite::{Hooks, Rewriter};

/// Each takes two SGPRs throughout its loop.
const MAX_POINTERS: usize = 4;

/// `base + sext(counter) * scale`, where `counter` is a parameter of `header`.
#[derive(Clone, Copy, PartialEq)]
struct Stride {
    header: Block,
    base: Value,
    counter: Value,
    scale: i64,
    /// What an iteration adds to the counter.
    step: i64,
}

#[derive(Default)]
pub struct Strides {
    /// Sorted by header.
    strides: Vec<Stride>,
    /// The new pointer of each.
    pointers: Vec<Value>,
    /// Sorted. Each address that is replaced, with its stride and the bytes that it lies beyond that.
    addresses: Vec<(Value, Stride, i64)>,
    block: Block,
}

/// `offset` as a value, a constant that is added to it without wrapping, and the scale of their sum.
fn scaled_sum(body: &Body, mut offset: Value) -> Option<(Value, i64, i64)> {
    let second = |value: Value| Some(sign_extend(body.constant(body[value].args[1])?, body[value].ty.bits()));
    let mut scale = 1;
    if matches!(body[offset].op, Shl | Mul) {
        let amount = second(offset)?;
        scale = if body[offset].op == Shl { 1i64.checked_shl(amount.try_into().ok()?)? } else { amount };
        offset = body[offset].args[0];
    }
    let inner = body[offset].args[0];
    if body[offset].op == SExt || body[offset].op == ZExt && body.facts(inner).is_non_negative() {
        offset = inner;
    }
    let inst = &body[offset];
    let is_sum = match inst.op {
        Add => inst.ty == Type::I64 || inst.flags.contains(Flags::NSW),
        Or => inst.flags.contains(Flags::EXACT),
        _ => false,
    };
    Some(if is_sum { (inst.args[0], second(offset)?, scale) } else { (offset, 0, scale) })
}

/// The stride that `address`, in the loop of `header`, follows, and how far it lies beyond that.
fn stride_of(rw: &Rewriter, header: Block, address: Value) -> Option<(Stride, i64)> {
    let body = &rw.src;
    let [base, offset, _] = body[address].args;
    let data = &body.blocks[header.index()];
    let is_outside = base.0 < data.start || body[base].op.is_positionless();
    if !is_outside || ![Space::GLOBAL, Space::CONSTANT].map(Type::ptr).contains(&body[address].ty) {
        return None;
    }
    let facts = body.facts(offset);
    if facts.fits_unsigned(32) || facts.fits_signed(32) {
        return None;
    }
    let (counter, constant, scale) = scaled_sum(body, offset)?;
    if !(data.start..data.start + data.params).contains(&counter.0) {
        return None;
    }
    let (step, flags) = step_of(rw, header, counter)?;
    let never_wraps = body[counter].ty == Type::I64 || flags.contains(Flags::NSW);
    never_wraps.then_some((Stride { header, base, counter, scale, step }, constant.wrapping_mul(scale)))
}

impl Strides {
    pub fn plan(&mut self, rw: &mut Rewriter, uniformity: &mut Uniformity, function: &Function) -> bool {
        self.addresses.clear();
        self.strides.clear();
        if rw.loops.is_empty() {
            return false;
        }
        for block in rw.src.block_ids().filter(|&block| rw.loops.depth(block) > 0) {
            let header = rw.loops[rw.loops.loop_of(block)].header;
            for (address, _) in rw.src.insts_of(block).filter(|(_, inst)| inst.op == PtrAdd) {
                self.addresses
                    .extend(stride_of(rw, header, address).map(|(stride, bytes)| (address, stride, bytes)));
            }
        }
        if self.addresses.is_empty() {
            return false;
        }
        rw.count_uses();
        uniformity.compute(function, &rw.src, &rw.loops);
        self.addresses.retain(|&(address, ..)| rw.uses.is_live(address) && !uniformity.is_divergent(address));
        self.addresses.sort_by_key(|&(_, stride, _)| stride.header);
        for &(_, stride, _) in &self.addresses {
            let peers = &self.strides[self.of(stride.header)];
            if peers.len() < MAX_POINTERS && !peers.contains(&stride) {
                self.strides.push(stride);
            }
        }
        self.addresses.sort_unstable_by_key(|&(address, ..)| address);
        self.pointers.resize(self.strides.len(), Value::NONE);
        self.block = Block(0);
        !self.strides.is_empty()
    }

    /// The places in `strides` of those of one loop.
    fn of(&self, header: Block) -> std::ops::Range<usize> {
        self.strides.partition_point(|it| it.header < header)
            ..self.strides.partition_point(|it| it.header <= header)
    }
}

impl Hooks for Strides {
    fn inst(&mut self, rw: &mut Rewriter, value: Value) -> Result<Value> {
        if rw.src[value].op == PtrAdd
            && let Ok(index) = self.addresses.binary_search_by_key(&value, |&(address, ..)| address)
            && let (_, stride, bytes) = self.addresses[index]
            && let Some(place) = self.of(stride.header).find(|&place| self.strides[place] == stride)
        {
            return Ok(rw.out.pointer_add_imm(self.pointers[place], bytes));
        }
        Ok(rw.transfer(value))
    }

    fn args(&mut self, rw: &mut Rewriter, edge: &Edge, args: &mut Vec<Value>) {
        rw.live_args(edge, args);
        for place in self.of(edge.target) {
            let Stride { base, counter, scale, step, .. } = self.strides[place];
            args.push(if edge.target <= self.block {
                rw.out.pointer_add_imm(self.pointers[place], step.wrapping_mul(scale))
            } else {
                let [base, first] = [base, rw.arg(edge, counter)].map(|old| rw.get(old));
                let first = rw.out.resize(Type::I64, first, true);
                let offset = rw.out.op_imm(Mul, first, scale as u64);
                rw.out.op(PtrAdd, &[base, offset])
            });
        }
    }

    fn bind(&mut self, rw: &mut Rewriter, block: Block, values: &[Value]) {
        self.block = block;
        let places = self.of(block);
        self.pointers[places].copy_from_slice(rw.bind_live_params(block, values));
    }
}
