//! Expands block copies and fills: straight code for short constant sizes, and loops otherwise.

use wavesmith_ir::{Access, Inst, IntCond, Opcode::*, Space, Type, Value};
use wavesmith_ir_build::{Builder, Lanes};

use crate::lower::piece_type;

const MAX_STRAIGHT_BYTES: u64 = 512;
const CHUNK_BYTES: u64 = 16;

struct BlockCopy {
    to: Value,
    /// A pointer, or for a fill the byte.
    from: Value,
    access: Access,
}

impl BlockCopy {
    /// The address at `offset`, which is a multiple of `multiple`, and how to access it.
    fn locate(&self, b: &mut Builder, base: Value, offset: Value, multiple: u64) -> (Value, Access) {
        let offset = b.resize(b.offset_type(base), offset, false);
        let align_log2 = self.access.align_log2.min(multiple.trailing_zeros() as u8);
        (b.op(PtrAdd, &[base, offset]), Access { align_log2, ..self.access })
    }

    fn read(&self, b: &mut Builder, ty: Type, offset: Value, multiple: u64) -> Value {
        if b.ty(self.from).is_ptr() {
            let (pointer, access) = self.locate(b, self.from, offset, multiple);
            return b.load(ty, pointer, access);
        }
        let byte = b.resize(ty.element(), self.from, false);
        let lane = b.op_imm(Mul, byte, 0x0101_0101);
        b.build(ty, &Lanes::from_elem(lane, ty.lanes() as usize))
    }

    fn write(&self, b: &mut Builder, value: Value, offset: Value, multiple: u64) {
        let (pointer, access) = self.locate(b, self.to, offset, multiple);
        b.store(pointer, value, access);
    }

    fn straight(&self, b: &mut Builder, mut at: u64, end: u64, may_overlap: bool) {
        let mut delayed = Vec::new();
        while at < end {
            let bytes = 1 << (end - at).min(CHUNK_BYTES).ilog2();
            let offset = b.int(Type::I64, at);
            let value = self.read(b, piece_type(bytes as u32), offset, at);
            if may_overlap {
                delayed.push((value, offset, at));
            } else {
                self.write(b, value, offset, at);
            }
            at += bytes;
        }
        delayed.into_iter().for_each(|(value, offset, at)| self.write(b, value, offset, at));
    }

    /// Moves `start..end` in steps of `bytes`, from the end down where `backwards` holds.
    fn repeat(&self, b: &mut Builder, start: Value, end: Value, bytes: u64, backwards: Value) {
        let again = b.new_label();
        let done = b.new_label();
        let is_needed = b.icmp(IntCond::Ult, start, end);
        b.branch(is_needed, (again, &[]), (done, &[]));
        let mut values = Vec::new();
        if b.enter(again, &mut values) {
            let header = b.enter_loop(&[start], &mut values);
            b.loop_back(again, header);
            let next = b.op_imm(Add, values[0], bytes);
            let mirrored = b.op(Sub, &[end, next]);
            let offset = b.select(backwards, mirrored, values[0]);
            let value = self.read(b, piece_type(bytes as u32), offset, bytes);
            self.write(b, value, offset, bytes);
            let has_more = b.icmp(IntCond::Ult, next, end);
            b.branch(has_more, (again, &[next]), (done, &[]));
        }
        b.enter(done, &mut values);
    }
}

pub fn expand(b: &mut Builder, inst: &Inst) {
    let [to, from, size] = inst.args;
    let copy = BlockCopy { to, from, access: inst.access() };
    if let Some(size) = b.constant(size).filter(|&size| size <= MAX_STRAIGHT_BYTES) {
        return copy.straight(b, 0, size, inst.op == MemMove);
    }
    let size = b.resize(Type::I64, size, false);
    let zero = b.int(Type::I64, 0);
    let forwards = b.bool(false);
    if inst.op == MemMove {
        let common = if b.ty(to) == b.ty(from) { b.ty(to) } else { Type::ptr(Space::FLAT) };
        let [to, from] = [to, from].map(|pointer| b.cast(AddrSpaceCast, common, pointer));
        let backwards = b.icmp(IntCond::Ugt, to, from);
        let step = 1 << b.facts(size).trailing_zeros().min(CHUNK_BYTES.ilog2());
        return copy.repeat(b, zero, size, step, backwards);
    }
    let bulk = b.op_imm(And, size, !(CHUNK_BYTES - 1));
    copy.repeat(b, zero, bulk, CHUNK_BYTES, forwards);
    match b.constant(size) {
        Some(size) => copy.straight(b, size & !(CHUNK_BYTES - 1), size, false),
        None => copy.repeat(b, bulk, size, 1, forwards),
    }
}
