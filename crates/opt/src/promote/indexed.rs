//! Accesses with a variable index to an alloca that has become a vector of dwords.

use std::ops::Range;

use wavesmith_ir::{Inst, Opcode::*, Type, Value, low_mask};
use wavesmith_ir_build::{Builder, Lanes};

/// Where in its alloca a new pointer points.
pub fn byte_offset(b: &mut Builder, mut pointer: Value) -> Value {
    let mut offset = b.i32(0);
    while let Inst { op: op @ (PtrAdd | AddrSpaceCast), args: [base, step, _], .. } = b.body[pointer] {
        if op == PtrAdd {
            let step = b.resize(Type::I32, step, true);
            offset = b.op(Add, &[offset, step]);
        }
        pointer = base;
    }
    offset
}

/// The whole dwords that an access at `offset` can touch without leaving its alloca.
pub fn reach(b: &mut Builder, offset: Value, ty: Type, object_bytes: u32) -> Range<u32> {
    let facts = b.facts(offset);
    let last_inside = i64::from(object_bytes.saturating_sub(ty.bytes()));
    let step = 1 << facts.trailing_zeros().min(31);
    let last = facts.signed_max().clamp(0, last_inside / step * step) as u32;
    let first = facts.signed_min().clamp(0, last.into()) as u32;
    first / 4 * 4..(last + ty.bytes()).next_multiple_of(4).min(object_bytes)
}

/// Part of an alloca, and an access to it.
pub struct Window {
    pub bytes: Range<u32>,
    /// What those bytes hold.
    pub dwords: Value,
    /// From the start of the alloca.
    pub offset: Value,
}

impl Window {
    /// The lane that holds the access's dword number `dword`, of `count`.
    fn lane(&self, b: &mut Builder, dword: u32, count: u32) -> Value {
        if b.ty(self.dwords).lanes() == count {
            return b.i32(dword as i32);
        }
        let first = match b.with_constant(self.offset, Shl) {
            // Bits that the shift has lost would be out of bounds.
            Some((index, 2, _)) => index,
            _ => b.op_imm(LShr, self.offset, 2),
        };
        b.op_imm(Add, first, u64::from(dword).wrapping_sub((self.bytes.start / 4).into()))
    }

    fn read(&self, b: &mut Builder, dword: u32, count: u32) -> Value {
        let lane = self.lane(b, dword, count);
        if !b.ty(self.dwords).is_vector() {
            return self.dwords;
        }
        b.emit(Inst::new(ExtractDyn, Type::I32, &[self.dwords, lane]))
    }

    /// How many bits into its dword a narrow access starts.
    fn shift(&self, b: &mut Builder) -> Value {
        let byte = b.op_imm(And, self.offset, 3);
        b.op_imm(Shl, byte, 3)
    }

    pub fn load(&self, b: &mut Builder, ty: Type) -> Value {
        let parts: Lanes = (0..ty.dwords()).map(|dword| self.read(b, dword, ty.dwords())).collect();
        if ty.bytes() >= 4 {
            return b.concatenate(ty, &parts);
        }
        let shift = self.shift(b);
        let shifted = b.op(LShr, &[parts[0], shift]);
        let bits = b.cast(Trunc, Type::int(ty.bits()), shifted);
        b.bitcast(ty, bits)
    }

    /// Gives what the window holds afterwards.
    pub fn store(&self, b: &mut Builder, data: Value) -> Value {
        let data = if b.ty(data).bytes() < 4 { self.with_neighbours(b, data) } else { data };
        let ty = b.ty(self.dwords);
        let count = b.ty(data).dwords();
        (0..count).fold(self.dwords, |vector, dword| {
            let element = b.slice(data, dword * 4, Type::I32);
            let lane = self.lane(b, dword, count);
            if ty.is_vector() { b.emit(Inst::new(InsertDyn, ty, &[vector, element, lane])) } else { element }
        })
    }

    /// The dword around a narrow store, once that has happened.
    fn with_neighbours(&self, b: &mut Builder, data: Value) -> Value {
        let bits = b.ty(data).bits();
        let data = b.bitcast(Type::int(bits), data);
        let data = b.cast(ZExt, Type::I32, data);
        let mask = b.int(Type::I32, low_mask(bits));
        let shift = self.shift(b);
        let [data, mask] = [data, mask].map(|value| b.op(Shl, &[value, shift]));
        let others = b.not(mask);
        let old = self.read(b, 0, 1);
        let kept = b.op(And, &[old, others]);
        b.op(Or, &[kept, data])
    }
}
